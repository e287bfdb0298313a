#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "base/text.h"
#include "model/objects/selector.h"

namespace ebb {
namespace {

/// Reads kubectl's selector syntax from left to right.
class SelectorScanner {
 public:
  explicit SelectorScanner(std::string_view text) : rest_(Trim(text)) {}

  [[nodiscard]] bool AtEnd() const { return rest_.empty(); }

  bool Take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_ = Trim(rest_.substr(token.size()));
    return true;
  }

  Result<Requirement> TakeRequirement() {
    const bool absent = Take("!");
    Requirement requirement{TakeWord(), absent ? Operator::kDoesNotExist : Operator::kExists, {}};
    if (requirement.key.empty()) return Expected("a label key");
    if (absent || AtEnd() || rest_.starts_with(',')) return requirement;

    static constexpr std::array<std::pair<std::string_view, Operator>, 5> kSigns = {
        {{"==", Operator::kIn},
         {"=", Operator::kIn},
         {"!=", Operator::kNotIn},
         {">", Operator::kGt},
         {"<", Operator::kLt}}};
    for (const auto& [sign, op] : kSigns) {
      if (!Take(sign)) continue;
      requirement.op = op;
      requirement.values = {TakeWord()};
      const bool compares = op == Operator::kGt || op == Operator::kLt;
      if (compares && !ParseInteger(requirement.values[0].view())) return Expected("an integer");
      return requirement;
    }
    requirement.op = Take("not") ? Operator::kNotIn : Operator::kIn;
    if (!Take("in")) return Expected("=, !=, in or notin");
    if (!Take("(")) return Expected("(");
    requirement.values = {TakeWord()};
    while (Take(",")) requirement.values.emplace_back(TakeWord());
    if (!Take(")")) return Expected(")");
    return requirement;
  }

  [[nodiscard]] tl::unexpected<Error> Expected(std::string_view what) const {
    return BadInput(AtEnd() ? fmt::format("expected {} at the end", what)
                            : fmt::format("expected {} at \"{}\"", what, rest_));
  }

 private:
  std::string_view TakeWord() {
    const auto in_word = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
    };
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    Take(word);
    return word;
  }

  std::string_view rest_;
};

}  // namespace

Result<Selector> Selector::Parse(std::string_view text) {
  const auto bad = [&](const Error& error) {
    return Fail(error.In(fmt::format("the selector \"{}\"", text)));
  };
  Selector selector;
  SelectorScanner scanner(text);
  while (!scanner.AtEnd()) {
    if (!selector.requirements.empty() && !scanner.Take(",")) {
      return bad(scanner.Expected("a comma").value());
    }
    auto requirement = scanner.TakeRequirement();
    if (!requirement) return bad(requirement.error());
    selector.requirements.push_back(std::move(*requirement));
  }
  return selector;
}

}  // namespace ebb
