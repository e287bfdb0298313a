#include "report/sentences/sentences.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kCausesInOneLine = 3;

template <typename Finding>
std::string Say(const Sentence<Finding>& sentence, const Finding& finding, const Wording& wording) {
  const auto* text = std::get_if<std::string_view>(&sentence);
  return text != nullptr ? std::string(*text) : std::get<1>(sentence)(finding, wording);
}

}  // namespace

std::string Spoken(const AutoscalerVersion& version) {
  return version.is_ebb() ? "ebb" : "cluster-autoscaler " + version.ToString();
}

std::string Describe(const TotalLimit& limit) {
  if (limit.resource == "nodes") return fmt::format("--max-nodes-total={}", limit.limit);
  if (limit.resource == known::kCpu) {
    return fmt::format("the limit of {} in --cores-total", Count(limit.limit, "core"));
  }
  if (limit.resource == known::kMemory) {
    return fmt::format("the limit of {} GiB in --memory-total", Number(limit.limit));
  }
  return fmt::format("the limit of {} {} in --gpu-total", limit.limit, limit.resource);
}

std::string Describe(const Blocker& blocker, const Wording& wording) {
  const ReasonWords& words = WordsOf(blocker.reason);
  std::string text = Say(blocker.pod ? words.of_pod : words.of_node, blocker, wording);
  if (!text.empty()) return text;
  return fmt::format("{} ({})", blocker.pod ? "holds its node" : "stays", words.brief);
}

std::string Describe(const Hazard& hazard, const Wording& wording) {
  return Say(WordsOf(hazard.reason).sentence, hazard, wording);
}

std::string Statement(const Blocker& blocker, const Wording& wording) {
  std::string predicate = Describe(blocker, wording);
  if (InfoOf(blocker.reason).scope == ReasonScope::kCluster) return predicate;
  return fmt::format("{} {}", blocker.pod ? "pod " + blocker.pod->key.ToString() : "the node",
                     predicate);
}

std::string Statement(const Hazard& hazard, const Wording& wording) {
  return fmt::format("{} {}", hazard.pod ? "pod " + hazard.pod->key.ToString() : "the node",
                     Describe(hazard, wording));
}

std::string Describe(const NodeVerdict& verdict, const Wording& wording) {
  if (verdict.replaced) return "will be replaced by Karpenter";
  if (verdict.removable()) {
    const auto refused = std::ranges::find_if(verdict.hazards, FailsDrain, &Hazard::reason);
    if (refused != verdict.hazards.end()) return Statement(*refused, wording);
    if (verdict.moves.empty()) return "can go: no pod has to move";
    return fmt::format("can go: {} can move", Count(std::ssize(verdict.moves), "pod"));
  }
  std::vector<const Blocker*> causes;
  for (const Blocker& blocker : verdict.blockers) {
    const bool repeated = std::ranges::any_of(causes, [&](const Blocker* other) {
      return other->reason == blocker.reason && other->workload == blocker.workload;
    });
    if (!repeated) causes.push_back(&blocker);
    if (blocker.reason == Reason::kNotAutoscaled) break;
  }
  std::vector<std::string> clauses;
  for (const Blocker* cause : causes) {
    if (clauses.size() == kCausesInOneLine) {
      clauses.push_back("and " + Count(std::ssize(causes) - std::ssize(clauses), "more cause"));
      break;
    }
    clauses.push_back(cause->pod ? Spoken(cause->workload) + " " + Describe(*cause, wording)
                                 : Statement(*cause, wording));
  }
  return clauses.empty() ? std::string(WordsOf(verdict.reason).brief) : Join(clauses, "; ");
}

}  // namespace ebb::report
