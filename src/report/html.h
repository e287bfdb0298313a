#pragma once

#include <concepts>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "report/json_writer.h"

namespace ebb::report {

/// Markup. Only a format literal can add a tag: every argument that is not `Html` is escaped.
class Html {
 public:
  Html() = default;

  /// `Html::Of("<li title=\"{}\">{}</li>", title, body)`.
  template <std::size_t N, typename... Args>
  static Html Of(const char (&format)[N], const Args&... args) {  // NOLINT(*-avoid-c-arrays)
    return Html(fmt::format(fmt::runtime(format), Piece(args)...));
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  explicit Html(std::string markup) : markup_(std::move(markup)) {}
  static std::string Escaped(std::string_view text);

  template <typename T>
  static auto Piece(const T& value) {
    if constexpr (std::same_as<T, Html>) {
      return value.markup_;
    } else if constexpr (std::integral<T> || std::floating_point<T>) {
      return value;
    } else {
      return Escaped(fmt::format("{}", value));
    }
  }

  std::string markup_;
};

/// A `<p>` for each text that is not empty.
Html Paragraphs(const std::vector<std::string>& texts, std::string_view classes = {});
/// A `<ul>`; nothing for no items.
Html ListItems(const std::vector<std::string>& items, std::string_view classes = {});

/// One self-contained page. It has the styles of `assets/page.css` (light and dark), and a policy
/// that forbids all network access.
struct Page {
  std::string title;
  /// The content of `<body>`.
  Html body;
  /// Files in `src/report/assets`, by name: `.css` become styles, `.js` scripts, and `.html` is
  /// added to the body. The build embeds every file in that folder.
  std::vector<std::string_view> assets;
  /// Writes one JSON value, which scripts find in the element with the id `data`.
  std::function<void(JsonWriter&)> data;
};

void WritePage(const Page& page, std::ostream& out);

}  // namespace ebb::report
