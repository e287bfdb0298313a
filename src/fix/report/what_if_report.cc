#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "fix/report/change_sentences.h"
#include "fix/report/fix_report.h"
#include "fix/report/karpenter_report.h"
#include "fix/report/waiting_report.h"
#include "model/plan/karpenter_verdict.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

bool CanGo(const NodeVerdictPtr& verdict) { return verdict && verdict->can_go(); }

bool Flips(const WhatIf::NodeChange& change) {
  return CanGo(change.before) != CanGo(change.after) ||
         (change.before && change.after && change.before->replaced != change.after->replaced);
}

std::string HeldBefore(const NodeVerdict& verdict) {
  if (verdict.replaced) return "to be replaced";
  std::vector<std::string> causes;
  for (const Blocker& blocker : CausesOf(verdict)) {
    const std::string cause(WordsOf(blocker.reason).brief);
    if (std::ranges::count(causes, cause) == 0) causes.push_back(cause);
  }
  return ListOf(causes);
}

Span VerdictChange(const WhatIf::NodeChange& change, const Wording& wording) {
  if (!change.after) return "is deleted";
  if (!change.before) return "is added";
  if (CanGo(change.after)) {
    if (CanGo(change.before)) return "can still go; what becomes of its pods changes";
    return {fmt::format("can now go (was: {})", HeldBefore(*change.before)), Tone::kGood};
  }
  std::string why = Describe(*change.after, wording);
  if (change.after->replaced) return "now " + why;
  if (change.after->karpenter && change.after->state == NodeState::kBeingDeleted) return why;
  if (change.before->replaced) return {"is no longer replaced: " + why, Tone::kWarning};
  if (CanGo(change.before)) return {"can no longer go: " + why, Tone::kWarning};
  return "still stays: " + why;
}

}  // namespace

std::vector<std::string> WarningsOf(const WhatIf& what_if) {
  std::vector<std::string> warnings;
  warnings.reserve(what_if.exposed.size());
  for (const Exposure& exposure : what_if.exposed) {
    warnings.push_back(fmt::format("With these changes, {}.", Describe(exposure)));
  }
  std::vector<std::string> stranded;
  stranded.reserve(what_if.stranded.size());
  for (const PodPtr& pod : what_if.stranded) stranded.push_back(pod->key.ToString());
  if (!stranded.empty()) {
    warnings.push_back(
        fmt::format("With these changes, no node has a place for {}.", ListOf(stranded, 5)));
  }
  for (const ObjectRef& workload : what_if.stalled) {
    warnings.push_back(fmt::format(
        "With these changes, the rollout of {} does not end: a new pod cannot get ready while the "
        "old ones run.",
        Spoken(workload)));
  }
  return warnings;
}

void WriteWhatIf(const WhatIf& what_if, const Wording& wording, const Style& style,
                 std::ostream& out) {
  constexpr std::size_t kMostLines = 12;
  Printer printer(out, style);
  std::vector<WhatIf::NodeChange> nodes = what_if.nodes;
  const auto lesser = std::ranges::stable_partition(nodes, Flips);
  const auto flipped = std::ssize(nodes) - std::ssize(lesser);
  for (const Waiting& waiting :
       std::span(what_if.placed).first(std::min(what_if.placed.size(), kMostLines))) {
    printer.Paragraph({{Describe(waiting, {}), Tone::kGood}});
  }
  printer.Paragraph(
      {{flipped == 0
            ? what_if.placed.empty() ? "No verdict changes." : "No node's verdict changes."
            : fmt::format("{} {}.", Count(flipped, "verdict"), Agree(flipped, "changes", "change")),
        Tone::kStrong},
       what_if.restarts > 0
           ? fmt::format(" The changes restart {}.", Count(what_if.restarts, "pod"))
           : ""});
  for (const std::string& drift : DriftWarnings(what_if))
    printer.Paragraph({{drift, Tone::kWarning}});
  if (const std::string floors = DescribeFloors(what_if.floors); !floors.empty()) {
    printer.Paragraph({floors});
  }
  for (const auto& change : std::span(nodes).first(std::min(nodes.size(), kMostLines))) {
    printer.Bullet({change.node.str() + " ", VerdictChange(change, wording)});
  }
  if (nodes.size() > kMostLines) {
    printer.Paragraph({fmt::format("-o json lists {} more.", nodes.size() - kMostLines)});
  }
  const std::vector<std::string> warnings = WarningsOf(what_if);
  if (!warnings.empty()) printer.Heading("Danger");
  for (const std::string& warning : warnings) printer.Bullet({{warning, Tone::kBad}});
  printer.Heading("The cluster after the changes");
  printer.Gap();
}

void WriteWhatIf(const WhatIf& what_if, JsonWriter& json) {
  json.Key("whatIf").BeginObject();
  json.Array("nodes", what_if.nodes, [&](const WhatIf::NodeChange& change) {
    json.BeginObject(Layout::kLine).Field("name", change.node);
    for (const auto& [key, verdict] :
         {std::pair("before", change.before), std::pair("after", change.after)}) {
      json.Key(key);
      if (!verdict) {
        json.Null();
        continue;
      }
      json.BeginObject().Field("removable", verdict->removable());
      if (verdict->karpenter) json.Field("action", NameOf(verdict->karpenter->action));
      json.Field("reason", NameOf(verdict->reason)).EndObject();
    }
    json.EndObject();
  });
  WriteFloors(what_if.floors, json);
  WriteExposures(what_if.exposed, json);
  json.Array("stranded", what_if.stranded, [&](const PodPtr& pod) { json.Value(pod->key); });
  json.Array("stalled", what_if.stalled, [&](const ObjectRef& it) { json.Value(it.ToString()); });
  json.Key("placed").BeginArray(Layout::kLine);
  for (const Waiting& waiting : what_if.placed) {
    for (const PodPtr& pod : waiting.pods) json.Value(pod->key);
  }
  json.EndArray();
  json.Key("drifts").BeginArray();
  for (const auto& [pool, drift] : what_if.drifts) {
    json.BeginObject(Layout::kLine).Field("pool", pool).Field("nodes", drift.nodes);
    json.Field("wholePool", drift.whole_pool).EndObject();
  }
  json.EndArray();
  json.Field("restarts", what_if.restarts).EndObject();
}

}  // namespace ebb::report
