#include "model/objects/selector.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace ebb {
namespace {

constexpr std::array<std::string_view, 6> kOperatorNames = {"In",           "NotIn", "Exists",
                                                            "DoesNotExist", "Gt",    "Lt"};

bool Compares(const Requirement& requirement, const Symbol* value) {
  if (value == nullptr || requirement.values.size() != 1) return false;
  const auto have = ParseInteger(value->view());
  const auto bound = ParseInteger(requirement.values[0].view());
  return have && bound && (requirement.op == Operator::kGt ? *have > *bound : *have < *bound);
}

}  // namespace

std::string_view NameOf(Operator op) { return kOperatorNames.at(static_cast<std::size_t>(op)); }

std::optional<Operator> OperatorNamed(std::string_view name) {
  return EnumNamed<Operator>(kOperatorNames, name);
}

bool Requirement::Accepts(const Symbol* value) const {
  switch (op) {
    case Operator::kIn:
      return value != nullptr && std::ranges::find(values, *value) != values.end();
    case Operator::kNotIn:
      return value == nullptr || std::ranges::find(values, *value) == values.end();
    case Operator::kExists:
      return value != nullptr;
    case Operator::kDoesNotExist:
      return value == nullptr;
    case Operator::kGt:
    case Operator::kLt:
      return Compares(*this, value);
  }
  return false;
}

std::string Requirement::ToString() const {
  const std::string list = fmt::format("{}", fmt::join(values, ","));
  switch (op) {
    case Operator::kIn:
      return values.size() == 1 ? fmt::format("{}={}", key, list)
                                : fmt::format("{} in ({})", key, list);
    case Operator::kNotIn:
      return values.size() == 1 ? fmt::format("{}!={}", key, list)
                                : fmt::format("{} notin ({})", key, list);
    case Operator::kExists:
      return key.str();
    case Operator::kDoesNotExist:
      return "!" + key.str();
    case Operator::kGt:
      return fmt::format("{}>{}", key, list);
    case Operator::kLt:
      return fmt::format("{}<{}", key, list);
  }
  return {};
}

Selector Selector::Of(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) {
    selector.requirements.push_back({key, Operator::kIn, {value}});
  }
  return selector;
}

bool Selector::Matches(const Labels& labels) const {
  return std::ranges::all_of(requirements, [&](const auto& each) { return each.Matches(labels); });
}

const Requirement* Selector::Anchor() const {
  const auto found = std::ranges::find(requirements, Operator::kIn, &Requirement::op);
  return found == requirements.end() ? nullptr : &*found;
}

std::string Selector::ToString() const {
  std::string text;
  for (const Requirement& requirement : requirements) {
    if (!text.empty()) text += ',';
    text += requirement.ToString();
  }
  return text;
}

bool NodeSelector::Matches(const Symbol& node_name, const Labels& labels) const {
  return std::ranges::any_of(terms, [&](const NodeTerm& term) {
    return (!term.labels.empty() || !term.fields.empty()) &&
           std::ranges::all_of(term.labels, [&](auto& each) { return each.Matches(labels); }) &&
           std::ranges::all_of(term.fields, [&](auto& each) { return each.Accepts(&node_name); });
  });
}

}  // namespace ebb
