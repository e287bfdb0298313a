#include "config/label_expression.h"

#include <array>
#include <cctype>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace ebb::config {
namespace {

class LabelExpressionParser {
 public:
  explicit LabelExpressionParser(std::string_view text) : text_(text) {}

  Result<LabelTest> Whole() {
    EBB_LET(test, Either(0));
    SkipSpace();
    if (at_ < text_.size()) return Expected("&&, || or the end");
    return std::move(test);
  }

 private:
  using Op = LabelTest::Op;
  static constexpr int kDeepest = 64;

  static bool IsWordPart(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  }
  static LabelTest Not(LabelTest test) { return {.op = Op::kNone, .parts = {std::move(test)}}; }

  [[nodiscard]] tl::unexpected<Error> Expected(std::string_view what) const {
    return BadInput(fmt::format("at column {}: expected {}", at_ + 1, what));
  }

  void SkipSpace() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
  }

  /// Takes one of the tokens, if it comes next.
  bool Take(std::initializer_list<std::string_view> tokens) {
    SkipSpace();
    for (const std::string_view token : tokens) {
      const std::size_t end = at_ + token.size();
      if (!text_.substr(at_).starts_with(token)) continue;
      if (IsWordPart(token.back()) && end < text_.size() && IsWordPart(text_[end])) continue;
      at_ = end;
      return true;
    }
    return false;
  }

  bool AtText() {
    SkipSpace();
    return at_ < text_.size() && (text_[at_] == '\'' || text_[at_] == '"');
  }

  Result<std::string> Text() {
    if (!AtText()) return Expected("a quoted text");
    const char quote = text_[at_];
    std::string text;
    for (++at_; at_ < text_.size() && text_[at_] != quote; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
      text += text_[at_];
    }
    if (at_ == text_.size()) return Expected("the closing quote");
    ++at_;
    return text;
  }

  Result<> AllLabels() {
    if (!Take({"metadata.labels"})) return Expected("metadata.labels");
    return {};
  }

  Result<std::string> LabelKey() {
    EBB_TRY(AllLabels());
    if (Take({"["})) {
      EBB_LET(key, Text());
      if (!Take({"]"})) return Expected("]");
      return std::move(key);
    }
    if (!Take({"."})) return Expected(".NAME or ['NAME']");
    const std::size_t start = at_;
    while (at_ < text_.size() && IsWordPart(text_[at_])) ++at_;
    if (at_ == start) return Expected("a label's name");
    return std::string(text_.substr(start, at_ - start));
  }

  Result<LabelTest> OneOf(const Symbol& key) {
    if (!Take({"["})) return Expected("a list, as in ['a', 'b']");
    LabelTest any{.op = Op::kAny};
    while (!Take({"]"})) {
      if (!any.parts.empty() && !Take({","})) return Expected(", or ]");
      EBB_LET(value, Text());
      any.parts.push_back({Op::kEquals, key, std::move(value)});
    }
    return any;
  }

  /// `'key' in metadata.labels`, or `'value' == metadata.labels.key`.
  Result<LabelTest> TextFirst() {
    EBB_LET(text, Text());
    const bool differs = Take({"!="});
    if (differs || Take({"=="})) {
      EBB_LET(key, LabelKey());
      LabelTest equals{Op::kEquals, key, std::move(text)};
      return differs ? Not(std::move(equals)) : equals;
    }
    const bool negated = Take({"not"});
    if (!Take({"in"})) return Expected("in, not in, == or !=");
    EBB_TRY(AllLabels());
    LabelTest has{Op::kHas, text};
    return negated ? Not(std::move(has)) : has;
  }

  Result<LabelTest> LabelFirst() {
    struct Comparison {
      std::string_view token;
      Op op;
      bool or_equal = false;
      bool negated = false;
    };
    static constexpr auto kComparisons = std::to_array<Comparison>({
        {"==", Op::kEquals},
        {"!=", Op::kEquals, false, true},
        {"<=", Op::kLess, true},
        {">=", Op::kLess, false, true},
        {"<", Op::kLess},
        {">", Op::kLess, true, true},
        {"contains", Op::kContains},
        {"startsWith", Op::kStartsWith},
        {"endsWith", Op::kEndsWith},
        {"matches", Op::kMatches},
    });
    EBB_LET(key, LabelKey());
    if (Take({"in"})) return OneOf(key);
    if (Take({"not"})) return Take({"in"}) ? OneOf(key).map(Not) : Expected("in");
    for (const Comparison& comparison : kComparisons) {
      if (!Take({comparison.token})) continue;
      EBB_LET(operand, Text());
      LabelTest test{comparison.op, key, operand};
      if (comparison.or_equal)
        test = {.op = Op::kAny, .parts = {test, {Op::kEquals, key, operand}}};
      return comparison.negated ? Not(std::move(test)) : test;
    }
    return Expected("a comparison, such as ==, != or in");
  }

  Result<LabelTest> Single(int depth) {
    if (depth > kDeepest) return Expected("less nesting");
    if (Take({"!", "not"})) return Single(depth + 1).map(Not);
    if (Take({"true"})) return LabelTest{.op = Op::kAll};
    if (Take({"false"})) return LabelTest{.op = Op::kAny};
    if (!Take({"("})) return AtText() ? TextFirst() : LabelFirst();
    EBB_LET(inner, Either(depth + 1));
    if (!Take({")"})) return Expected(")");
    return std::move(inner);
  }

  Result<LabelTest> Either(int depth) {
    LabelTest any{.op = Op::kAny, .parts = {{.op = Op::kAll}}};
    while (true) {
      EBB_LET(part, Single(depth));
      any.parts.back().parts.push_back(std::move(part));
      if (Take({"||", "or"})) {
        any.parts.push_back({.op = Op::kAll});
      } else if (!Take({"&&", "and"})) {
        return any;
      }
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Result<LabelTest> ParseLabelExpression(std::string_view text) {
  return LabelExpressionParser(text).Whole();
}

}  // namespace ebb::config
