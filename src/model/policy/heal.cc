#include "model/policy/heal.h"

#include <tuple>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb {

Result<HealCondition> HealCondition::Parse(std::string_view text) {
  const std::vector<std::string_view> halves = Split(text, ',');
  const std::vector<std::string_view> names = Split(halves.front(), '=');
  const std::string_view type = names.front();
  if (halves.size() > 2 || names.size() > 2 || type.empty() ||
      type.find_first_of(" \t\n;") != std::string_view::npos) {
    return BadInput("expected TYPE[=STATUS][,DURATION], as in Ready=Unknown,10m");
  }
  HealCondition condition{.type = type, .status = names.size() > 1 ? names.back() : "True"};
  if (condition.status != "True" && condition.status != "False" && condition.status != "Unknown") {
    return BadInput(
        fmt::format("the status is \"{}\"; it must be True, False or Unknown", condition.status));
  }
  if (condition.type == "Ready" && condition.status == "True") {
    return BadInput("every healthy node has Ready=True; give Ready=False or Ready=Unknown");
  }
  if (halves.size() == 1) return condition;
  EBB_LET(duration, ParseDuration(halves.back()));
  if (duration < Duration(0)) return BadInput("the duration may not be negative");
  condition.duration = duration;
  return condition;
}

std::string HealCondition::ToString() const {
  return fmt::format("{}={},{}", type, status, FormatDuration(duration));
}

bool LabelTest::operator==(const LabelTest& other) const {
  return std::tie(op, key, operand, parts) ==
         std::tie(other.op, other.key, other.operand, other.parts);
}

}  // namespace ebb
