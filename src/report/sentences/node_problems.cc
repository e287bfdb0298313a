#include "report/sentences/node_problems.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "model/objects/well_known.h"

namespace ebb::report {
namespace {

/// Conditions have no declared polarity (`EtcdIsVoter=True` is fine), so their names must tell.
bool IsFault(const NodeCondition& condition) {
  constexpr std::array<std::string_view, 10> kFaultWords = {
      "Pressure", "Unavailable", "Deadlock", "Readonly",  "ReadOnly",
      "Corrupt",  "Frequent",    "Problem",  "Unhealthy", "Error"};
  const std::string_view type = condition.type.view();
  if (condition.status == "False") return type.ends_with("Ready") || type.ends_with("Healthy");
  return condition.status == "True" && std::ranges::any_of(kFaultWords, [&](std::string_view word) {
           return type.find(word) != std::string_view::npos;
         });
}

}  // namespace

std::vector<std::string> FaultsOf(const Node& node) {
  std::vector<std::string> faults;
  for (const NodeCondition& condition : node.conditions) {
    if (condition.type == known::kReady || !IsFault(condition)) continue;
    faults.push_back(fmt::format("{}={}", condition.type, condition.status));
  }
  return faults;
}

}  // namespace ebb::report
