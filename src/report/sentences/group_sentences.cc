#include "report/sentences/group_sentences.h"

#include <fmt/format.h>

#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {

std::vector<std::string> CautionsOn(const GroupVerdict& group, const Plan& plan) {
  std::vector<std::string> cautions;
  const auto add = [&](const std::string& predicate) {
    cautions.push_back(fmt::format("Group {} {}.", group.name, predicate));
  };
  if (group.provider_min.value_or(0) > group.min.value_or(0)) {
    add(fmt::format("has a minimum of {} at its provider, which overrides the flag's {}",
                    group.provider_min.value_or(0), group.min.value_or(0)));
  }
  if (!group.healthy && plan.gates.empty()) {
    add(fmt::format("will not grow, because {} of its {} {} not ready", group.counts.unready,
                    Count(group.counts.registered, "node"),
                    Agree(group.counts.unready, "is", "are")));
  }
  if (group.backoff) {
    add("will not grow: " +
        Describe({.group = group.name, .cause = GroupRefusal::Cause::kBackoff}, plan));
  }
  if (!group.lost_at_zero.empty()) {
    add(fmt::format(
        "may not come back from zero: its nodes have {}, and the provider's template does not",
        ListOf(Strings(group.lost_at_zero), 5)));
  }
  if (!group.mismatched_instances.empty()) {
    add(fmt::format(
        "has machines whose ids match no node's providerID, such as {}; ebb deletes none of them",
        group.mismatched_instances.front()));
  }
  return cautions;
}

}  // namespace ebb::report
