#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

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
  [[nodiscard]] bool empty() const { return markup_.empty(); }

 private:
  explicit Html(std::string markup) : markup_(std::move(markup)) {}
  static std::string Escaped(std::string_view text);

  template <typename T>
  static auto Piece(const T& value) {
    if constexpr (std::same_as<T, Html>) {
      return std::string_view(value.markup_);
    } else if constexpr (std::integral<T> || std::floating_point<T>) {
      return value;
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return Escaped(value);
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

/// One page, with the styles of `assets/page.css` (light and dark). Unless it is served, it is
/// self-contained, and has a policy that forbids all network access.
struct Page {
  using Append = std::function<void(const Html&)>;

  std::string title;
  /// The content of `<body>`.
  Html body;
  /// Files in `src/report/assets`, by name: `.css` become styles, `.js` scripts, and `.html` is
  /// added to the body. The build embeds every file in that folder.
  std::vector<std::string_view> assets;
  /// Markup that scripts find as the text of the element with the id `annex`. It comes last, so
  /// that the page can be read before it has loaded.
  std::function<void(const Append&)> annex;
  /// If set, the page loads its styles and its script from this name with `.css` and `.js`, and
  /// leaves the policy to its server.
  std::string_view served_as;
};

void WritePage(const Page& page, std::ostream& out);

/// The content of these files in `src/report/assets`, one after another.
std::string JoinAssets(std::initializer_list<std::string_view> names);

}  // namespace ebb::report
