#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.h"
#include "cel/expression.h"
#include "cel/scanner.h"

namespace ebb::cel {
namespace {

/// The API server's own limit.
constexpr std::size_t kLongestSource = 10 * 1024;
constexpr int kDeepest = 64;
constexpr std::int64_t kPatternBytes = 256 * 1024;

struct Function {
  std::string_view name;
  Op op;
  /// With the receiver.
  std::size_t operands;
  bool is_method;
};

constexpr std::array<Function, 13> kFunctions = {{{"size", Op::kSize, 1, false},
                                                  {"size", Op::kSize, 1, true},
                                                  {"lowerAscii", Op::kLowerAscii, 1, true},
                                                  {"startsWith", Op::kStartsWith, 2, true},
                                                  {"endsWith", Op::kEndsWith, 2, true},
                                                  {"contains", Op::kContains, 2, true},
                                                  {"matches", Op::kMatches, 2, false},
                                                  {"matches", Op::kMatches, 2, true},
                                                  {"quantity", Op::kQuantity, 1, false},
                                                  {"semver", Op::kSemver, 1, false},
                                                  {"compareTo", Op::kCompareTo, 2, true},
                                                  {"isLessThan", Op::kIsLessThan, 2, true},
                                                  {"isGreaterThan", Op::kIsGreaterThan, 2, true}}};

/// A sign comes before those that it starts with.
constexpr std::array<std::pair<std::string_view, Op>, 7> kRelations = {{{"==", Op::kEqual},
                                                                        {"!=", Op::kNotEqual},
                                                                        {"<=", Op::kLessOrEqual},
                                                                        {"<", Op::kLess},
                                                                        {">=", Op::kGreaterOrEqual},
                                                                        {">", Op::kGreater},
                                                                        {"in", Op::kIn}}};

tl::unexpected<Error> Beyond(std::string what) {
  return Fail(ErrorCode::kUnsupported, std::move(what));
}

tl::unexpected<Error> TooDeep() {
  return Beyond(fmt::format("nesting more than {} deep", kDeepest));
}

Result<Expression> Join(Op op, std::vector<Expression> operands) {
  Expression joined{.op = op, .operands = std::move(operands)};
  for (const Expression& operand : joined.operands) {
    joined.height = std::max(joined.height, operand.height + 1);
  }
  if (joined.height > kDeepest) return TooDeep();
  return joined;
}

/// Moves them, which a list in braces cannot.
template <typename... Parts>
std::vector<Expression> Operands(Parts&... parts) {
  std::vector<Expression> operands;
  (operands.push_back(std::move(parts)), ...);
  return operands;
}

Result<> CompilePattern(Expression& call) {
  const Expression& argument = call.operands.back();
  const auto* text = std::get_if<std::string>(&argument.literal);
  if (text == nullptr) return Beyond("`matches` with a pattern that is computed");
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kPatternBytes);
  call.pattern = std::make_shared<const RE2>(*text, options);
  if (!call.pattern->ok()) return Beyond("`matches` with a pattern that is faulty or too large");
  return {};
}

/// Recursive descent, with a method for each rule of CEL's grammar.
class Parser {
 public:
  explicit Parser(std::string_view source) : scanner_(source) {}

  Result<Expression> Whole() {
    Result<Expression> whole = Nested();
    if (whole && !scanner_.AtEnd()) return scanner_.Unexpected();
    return whole;
  }

 private:
  Result<Expression> Nested() {
    if (++depth_ > kDeepest) return TooDeep();
    Result<Expression> nested = Conditional();
    --depth_;
    return nested;
  }

  Result<Expression> Conditional() {
    EBB_LET(condition, Chain(Op::kOr));
    if (!scanner_.Take("?")) return std::move(condition);
    EBB_LET(chosen, Chain(Op::kOr));
    EBB_TRY(scanner_.Expect(":"));
    EBB_LET(otherwise, Nested());
    return Join(Op::kConditional, Operands(condition, chosen, otherwise));
  }

  Result<Expression> Chain(Op op) {
    std::vector<Expression> terms;
    do {
      EBB_LET(term, op == Op::kOr ? Chain(Op::kAnd) : Relation());
      terms.push_back(std::move(term));
    } while (scanner_.Take(op == Op::kOr ? "||" : "&&"));
    if (terms.size() == 1) return std::move(terms.front());
    return Join(op, std::move(terms));
  }

  Result<Expression> Relation() {
    Result<Expression> left = Unary();
    while (left) {
      const auto found =
          std::ranges::find_if(kRelations, [&](const auto& it) { return scanner_.Take(it.first); });
      if (found == kRelations.end()) break;
      EBB_LET(right, Unary());
      left = Join(found->second, Operands(*left, right));
    }
    return left;
  }

  Result<Expression> Unary() {
    bool negated = false;
    while (scanner_.Take("!")) negated = !negated;
    EBB_LET(operand, Member());
    if (!negated) return std::move(operand);
    return Join(Op::kNot, Operands(operand));
  }

  Result<Expression> Member() {
    Result<Expression> member = Primary();
    while (member) {
      if (scanner_.Take(".")) {
        member = Selection(*member);
      } else if (scanner_.Take("[")) {
        EBB_LET(key, Nested());
        EBB_TRY(scanner_.Expect("]"));
        member = Join(Op::kIndex, Operands(*member, key));
      } else {
        break;
      }
    }
    return member;
  }

  Result<Expression> Selection(Expression& receiver) {
    EBB_LET(name, scanner_.TakeName());
    if (scanner_.Take("(")) return Call(name, Operands(receiver));
    Expression key{.literal = std::string(name)};
    return Join(Op::kIndex, Operands(receiver, key));
  }

  Result<Expression> Primary() {
    if (scanner_.AtInteger()) {
      EBB_LET(number, scanner_.TakeInteger());
      return Expression{.literal = number};
    }
    if (scanner_.AtString()) {
      EBB_LET(text, scanner_.TakeString());
      return Expression{.literal = std::move(text)};
    }
    if (scanner_.Take("(")) {
      EBB_LET(inner, Nested());
      EBB_TRY(scanner_.Expect(")"));
      return std::move(inner);
    }
    if (scanner_.Take("[")) {
      std::vector<Expression> items;
      EBB_TRY(Items("]", items));
      return Join(Op::kList, std::move(items));
    }
    EBB_LET(name, scanner_.TakeName());
    if (scanner_.Take("(")) return name == "has" ? Has() : Call(name, {});
    return Named(name);
  }

  Result<Expression> Named(std::string_view name) {
    if (IsAnyOf(name, {"true", "false"})) return Expression{.literal = name == "true"};
    for (std::size_t index = variables_.size(); index-- > 0;) {
      if (variables_[index] == name) return Expression{.op = Op::kVariable, .variable = index};
    }
    if (name == "device") return Expression{.op = Op::kDevice};
    if (name == "cel" && scanner_.Take(".") && scanner_.Take("bind")) return Bind();
    return Beyond(fmt::format("`{}`", name));
  }

  Result<Expression> Bind() {
    EBB_TRY(scanner_.Expect("("));
    EBB_LET(name, scanner_.TakeName());
    EBB_TRY(scanner_.Expect(","));
    EBB_LET(value, Nested());
    EBB_TRY(scanner_.Expect(","));
    variables_.push_back(name);
    EBB_LET(body, Nested());
    variables_.pop_back();
    EBB_TRY(scanner_.Expect(")"));
    return Join(Op::kBind, Operands(value, body));
  }

  Result<Expression> Has() {
    EBB_LET(selection, Nested());
    EBB_TRY(scanner_.Expect(")"));
    if (selection.op != Op::kIndex) return Beyond("`has` of what is no field");
    selection.op = Op::kHas;
    return std::move(selection);
  }

  /// `operands` holds the receiver, if there is one.
  Result<Expression> Call(std::string_view name, std::vector<Expression> operands) {
    const auto function = std::ranges::find_if(kFunctions, [&](const Function& it) {
      return it.name == name && it.is_method != operands.empty();
    });
    if (function == kFunctions.end()) return Beyond(fmt::format("the function `{}`", name));
    EBB_TRY(Items(")", operands));
    if (operands.size() != function->operands) {
      return Beyond(fmt::format("`{}` with this number of arguments", name));
    }
    EBB_LET(call, Join(function->op, std::move(operands)));
    if (call.op == Op::kMatches) EBB_TRY(CompilePattern(call));
    return std::move(call);
  }

  Result<> Items(std::string_view closer, std::vector<Expression>& items) {
    while (!scanner_.Take(closer)) {
      EBB_LET(item, Nested());
      items.push_back(std::move(item));
      if (!scanner_.Take(",")) return scanner_.Expect(closer);
    }
    return {};
  }

  Scanner scanner_;
  int depth_ = 0;
  /// Those in scope, outermost first.
  std::vector<std::string_view> variables_;
};

}  // namespace

Result<Expression> Parse(std::string_view source) {
  if (source.size() > kLongestSource) {
    return Beyond(fmt::format("more than {} bytes", kLongestSource));
  }
  return Parser(source).Whole();
}

}  // namespace ebb::cel
