#include "model/annotations/heal_mark.h"

#include <array>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "base/text.h"
#include "model/objects/well_known.h"

namespace ebb {
namespace {

constexpr auto kHealPhaseNames =
    std::to_array<std::string_view>({"cordoned", "draining", "drained", "failed"});

std::optional<HealMark> ParseHealMark(std::string_view text) {
  std::map<std::string_view, std::string_view> fields;
  for (const std::string_view field : Split(text, ' ')) {
    const std::size_t equals = field.find('=');
    if (equals != std::string_view::npos)
      fields[field.substr(0, equals)] = field.substr(equals + 1);
  }
  const auto phase = EnumNamed<HealMark::Phase>(kHealPhaseNames, fields["phase"]);
  const Result<HealCondition> condition = HealCondition::Parse(fields["condition"]);
  const std::optional<Time> since = ParseTime(fields["since"]);
  if (fields["by"].empty() || !phase || !condition || !since) return std::nullopt;
  return HealMark{.healer = fields["by"],
                  .phase = *phase,
                  .condition = *condition,
                  .since = *since,
                  .own_cordon = fields["cordon"] == "own",
                  .drain_began = ParseTime(fields["drain"]),
                  .lease = fields["lease"]};
}

std::optional<HealMark> MarkLeftByDraino(const Node& node) {
  const Symbol* listed = node.annotations.Find(kDrainoConditions);
  if (listed == nullptr || !node.unschedulable) return std::nullopt;
  const Result<HealCondition> condition = HealCondition::Parse(Split(listed->view(), ';').front());
  if (!condition) return std::nullopt;
  const NodeCondition* scheduled = node.FindCondition("DrainScheduled");
  return HealMark{.healer = kDrainoHealer,
                  .condition = *condition,
                  .since = scheduled != nullptr ? scheduled->since : node.created,
                  .own_cordon = true};
}

}  // namespace

std::string HealMark::ToString() const {
  return fmt::format("by={} phase={} condition={} since={} cordon={}{}{}", healer,
                     kHealPhaseNames.at(static_cast<std::size_t>(phase)), condition.ToString(),
                     FormatTime(since), own_cordon ? "own" : "found",
                     drain_began ? " drain=" + FormatTime(*drain_began) : "",
                     lease.empty() ? "" : " lease=" + lease.str());
}

std::optional<HealMark> HealMarkOf(const Node& node) {
  const Symbol* text = node.annotations.Find(kHealAnnotation);
  return text != nullptr ? ParseHealMark(text->view()) : MarkLeftByDraino(node);
}

bool OptsOutOfHealing(const Node& node) {
  return node.annotations.Get(kHealDisabled) == known::kTrue ||
         node.labels.Get(kHealDisabled) == known::kTrue;
}

}  // namespace ebb
