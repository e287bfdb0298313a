#include "remedy/proposer.h"

#include <algorithm>

namespace ebb::remedy {
namespace {

/// Whether a change is risky for the very reason that the user has accepted.
bool OverridesProtection(const Change& change, const Wards& wards) {
  return change.tactic == Tactic::kUnmark || change.tactic == Tactic::kNameVolumes ||
         change.tactic == Tactic::kMarkSafe ||
         (change.cause.pod && wards.Has(change.cause.pod->key));
}

}  // namespace

void Proposer::Ban(const Change& change, const std::optional<Exposure>& exposure,
                   bool whole_workload) {
  banned_[{change.target, change.tactic}] = exposure;
  if (whole_workload) banned_workloads_[change.cause.workload] = exposure;
}

bool Proposer::Permits(const Change& change) const {
  if (change.tactic == strategy_.preferred) return true;
  if (change.tactic == Tactic::kSetFlag || change.tactic == Tactic::kUntaint) return false;
  if (change.action() == Action::kManual && !strategy_.manual) return false;
  return change.risk != Risk::kHigh ||
         (prover_.request().allow_protected && OverridesProtection(change, prover_.wards()));
}

tl::expected<Option, Held> Proposer::Choose(const Problem& problem) {
  Held held{.node = problem.node->name, .cause = problem.cause};
  if (const auto why = Hopeless(problem)) {
    held.why = *why;
    return tl::unexpected(held);
  }
  Options options;
  if (const auto ban = banned_workloads_.find(problem.cause.workload);
      problem.cause.pod && ban != banned_workloads_.end()) {
    held.exposure = ban->second;
  } else {
    options = CandidatesFor(problem);
  }
  std::ranges::stable_partition(
      options, [&](const Option& option) { return option.front().tactic == strategy_.preferred; });
  Option chosen;
  for (Option& option : options) {
    const bool banned = std::ranges::any_of(option, [&](const Change& change) {
      const auto ban = banned_.find({change.target, change.tactic});
      if (ban != banned_.end() && ban->second) held.exposure = ban->second;
      return ban != banned_.end();
    });
    if (banned) continue;
    if (chosen.empty() && std::ranges::all_of(option, [&](auto& it) { return Permits(it); })) {
      chosen = std::move(option);
    } else {
      passed_over_.insert(option.front().tactic);
    }
  }
  if (!chosen.empty()) return chosen;
  if (held.exposure) held.why = Held::Why::kProtected;
  return tl::unexpected(held);
}

tl::expected<std::vector<Change>, Held> Proposer::Propose(const Trial& trial, const Symbol& node) {
  const Stay stay = prover_.WhyStays(trial, node);
  if (stay.causes.empty()) return tl::unexpected(Held{.node = node, .why = Held::Why::kNoGain});
  const Request& request = prover_.request();
  const bool named = std::ranges::count(request.nodes, node) > 0;
  const auto ward = request.allow_protected ? std::nullopt : prover_.wards().On(node);
  const NodePtr& subject = trial.verdicts.at(node)->node;
  std::vector<Change> changes;
  // The node's own causes come first, and are the better explanation where nothing lifts them.
  for (const Blocker& cause : stay.causes) {
    if (ward && cause.pod) break;
    auto option = Choose({prover_.census(), stay.cluster, trial.world.policy, prover_.homes(),
                          subject, cause, stay.causes, named, request.allow_protected});
    if (!option) {
      Held held = option.error();
      if (stay.after_others && held.why == Held::Why::kNoCandidate) {
        held.why = Held::Why::kAfterOthers;
      }
      return tl::unexpected(held);
    }
    std::ranges::move(*option, std::back_inserter(changes));
  }
  if (ward) return tl::unexpected(Held{node, Held::Why::kProtected, stay.causes.front(), ward});
  return changes;
}

}  // namespace ebb::remedy
