// Stands in for RE2's header, whose class holds a std::string, with the calls that ebb makes.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "../bridge.h"

namespace re2 {

using StringPiece = std::string_view;

class RE2 {
 public:
  enum CannedOptions { Quiet, Latin1 };
  struct Options {
    Options(CannedOptions canned) : latin1(canned == Latin1) {}
    void set_max_mem(std::ptrdiff_t bytes) { max_memory = bytes; }

    bool latin1;
    std::ptrdiff_t max_memory = 0;
  };

  RE2(StringPiece pattern, Options options = Quiet)
      : pattern_(Compile(bridge::Pass(pattern), options.latin1, options.max_memory), bridge::Free) {
  }
  RE2(const std::string& pattern) : RE2(pattern, Quiet) {}
  RE2(const char* pattern) : RE2(pattern, Quiet) {}

  bool ok() const { return error().empty(); }
  std::string error() const { return std::string(View(ErrorOf(pattern_.get()))); }

  static bool FullMatch(StringPiece text, const RE2& pattern, auto... groups) {
    return pattern.Take(text, bridge::Anchor::kBoth, groups...);
  }
  static bool PartialMatch(StringPiece text, const RE2& pattern, auto... groups) {
    return pattern.Take(text, bridge::Anchor::kNone, groups...);
  }
  static bool Consume(StringPiece* text, const RE2& pattern, auto... groups) {
    return pattern.Take(*text, bridge::Anchor::kStart, groups...);
  }
  static bool FindAndConsume(StringPiece* text, const RE2& pattern, auto... groups) {
    return pattern.Take(*text, bridge::Anchor::kNone, groups...);
  }
  static void GlobalReplace(std::string* text, const RE2& pattern, StringPiece rewrite) {
    *text = View(ReplaceAll(pattern.pattern_.get(), bridge::Pass(*text), bridge::Pass(rewrite)));
  }

 private:
  /// Leaves in `text` what follows the match.
  bool Take(StringPiece& text, bridge::Anchor anchor, auto... groups) const {
    std::array<bridge::Text, 1 + sizeof...(groups)> found;
    if (!Match(pattern_.get(), bridge::Pass(text), anchor, found.data(), found.size())) {
      return false;
    }
    [[maybe_unused]] auto next = found.begin();
    ((*groups = View(*++next)), ...);
    text.remove_prefix(found[0].data + found[0].size - text.data());
    return true;
  }

  std::shared_ptr<bridge::Pattern> pattern_;
};

}  // namespace re2

using re2::RE2;
