#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "catalog/instance_type.h"
#include "explain/describer.h"
#include "explain/karpenter/pools.h"
#include "explain/pending/pending_batches.h"
#include "explain/pending/pending_words.h"
#include "explain/pending/unstarted_pods.h"
#include "model/objects/well_known.h"
#include "report/sentences/group_sentences.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string TemplateOrigin(const NodeTemplate& node_template, Time now) {
  switch (node_template.source) {
    case TemplateSource::kLiveNode:
      return "copied from " + node_template.learned_from.str();
    case TemplateSource::kUnhealthyNode:
      return fmt::format("copied from {}, which is not healthy", node_template.learned_from);
    case TemplateSource::kRemembered:
      return fmt::format("remembered from {}, {} ago", node_template.learned_from,
                         Roughly(now - node_template.learned_at));
    case TemplateSource::kProvider:
      return "the provider's template";
    case TemplateSource::kCatalog:
      return fmt::format("the catalog's {}; the group may add labels and taints",
                         node_template.node->labels.Get(catalog::kInstanceTypeLabel));
  }
  return {};
}

}  // namespace

std::string Describer::WhyFloor(const GroupSummary& node_summary) const {
  const GroupVerdict& group = *node_summary.verdict;
  const std::int32_t minimum = std::max(group.min.value_or(0), group.provider_min.value_or(0));
  if (group.karpenter && group.floor == 0) return group.size == 0 ? "no nodes" : "all can go";
  if (group.size < minimum) return "below its minimum";
  if (group.floor <= minimum) {
    return group.floor == group.size ? "at its minimum" : "reaches its minimum";
  }
  if (!explanation_.plan.gates.empty() && !group.karpenter)
    return std::string(WordsOf(explanation_.plan.gates[0].reason).brief);
  std::map<Fate, std::int64_t> counts;
  for (const Survivor& survivor : group.survivors) {
    const NodeVerdict* const verdict = explanation_.plan.FindNode(survivor.node);
    if (verdict != nullptr) ++counts[FateOfStayingNode(*verdict, survivor.reason)];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [fate, count] : counts) {
    parts.push_back(fmt::format("{} {}", Number(count),
                                fate == Fate::kChanging ? "starting or leaving" : NameOf(fate)));
  }
  return Join(parts, ", ");
}

std::vector<std::string> Describer::GroupCautions(const GroupVerdict& group) const {
  if (group.karpenter) return PoolCautions(explanation_, group);
  std::vector<std::string> cautions = report::CautionsOn(group, explanation_.plan);
  if (group.target < group.min.value_or(0) && !explanation_.policy.scale_up.enforce_min_size) {
    cautions.push_back(
        fmt::format("Group {} is below its minimum of {}, and grows only for pending pods unless "
                    "--enforce-node-group-min-size is set.",
                    group.name, *group.min));
  }
  if (std::string advice = CapacityAdvice(explanation_.cluster, group); !advice.empty()) {
    cautions.push_back(std::move(advice));
  }
  return cautions;
}

std::string Describer::Template(const GroupVerdict& group) const {
  if (group.karpenter) return PoolTerms(group);
  if (!group.node_template || !group.node_template->node) {
    return "Nothing in the input tells what a new node of this group would offer.";
  }
  const Node& node = *group.node_template->node;
  std::vector<std::string> offers{Amount(known::kCpu, node.allocatable.cpu),
                                  Amount(known::kMemory, node.allocatable.memory)};
  for (const Symbol& gpu : known::kGpus) {
    if (const std::int64_t count = node.allocatable.Get(gpu)) offers.push_back(Amount(gpu, count));
  }
  for (const Taint& taint : node.taints) offers.push_back("the taint " + taint.ToString());
  return fmt::format(
      "A new node would have {}, and run {} ({}).{}", ListOf(offers),
      Count(std::ssize(group.node_template->pods), "node agent"),
      TemplateOrigin(*group.node_template, wording_.now),
      group.price ? fmt::format(" It would cost {} an hour.", HourlyMoney(*group.price)) : "");
}

std::vector<Passage> Describer::Pending(std::size_t most, std::size_t& left_out) const {
  std::vector<Passage> passages;
  std::vector<std::vector<std::string>> workloads;
  std::vector<bool> several;
  HashMap<std::string, std::size_t> by_lead;
  left_out = 0;
  if (!explanation_.cluster.Lists(Kind::kNode)) return passages;
  const auto add = [&](const PendingWords& words, std::string name, std::int64_t pods) {
    Passage passage{.lead = words.Message()};
    if (!words.remedy.empty()) passage.lead += " " + words.remedy;
    // Workloads with one answer share it.
    const auto shared = by_lead.find(passage.lead);
    const std::size_t index = shared != by_lead.end() ? shared->second : passages.size();
    if (index == passages.size()) {
      if (passages.size() == most) {
        left_out += static_cast<std::size_t>(pods);
        return;
      }
      by_lead.emplace(passage.lead, index);
      passages.push_back(std::move(passage));
      workloads.emplace_back();
      several.push_back(false);
    }
    workloads[index].push_back(std::move(name));
    several[index] = workloads[index].size() > 1 || pods > 1;
  };
  for (const auto& [pending, pods] : PendingBatchesOf(explanation_)) {
    add(WordsOn(explanation_, *pending),
        pods == 1 ? "Pod " + pending->pod->key.ToString()
                  : fmt::format("{} of {}", Count(pods, "pod"), Spoken(pending->workload)),
        pods);
  }
  if (explanation_.selection.everything()) {
    for (const PodPtr& pod : StalledPods(explanation_)) {
      PendingWords words = WhyNotStarted(explanation_, *pod);
      words.cause = fmt::format("It is on {} but has not started. {}", pod->node, words.cause);
      add(words, "Pod " + pod->key.ToString(), 1);
    }
  }
  for (std::size_t i = 0; i < passages.size(); ++i) {
    passages[i].title = ListOf(workloads[i], limit_) + (several[i] ? ", each" : "");
  }
  return passages;
}

}  // namespace ebb::report
