#include "web/proof.h"

#include <exception>
#include <future>
#include <utility>

#include "base/system/calls.h"
#include "decide/engine.h"
#include "explain/page/page_fixes.h"
#include "fix/edit/steps.h"
#include "fix/fix.h"
#include "fix/helm/find_values.h"

namespace ebb::web {
namespace {

struct Abandoned : std::exception {};

}  // namespace

Proof::Proof(const live::Answer& answer, std::vector<Symbol> nodes)
    : cluster_(answer.explanation.cluster),
      policy_(answer.explanation.policy),
      history_(answer.history),
      now_(answer.explanation.plan.now),
      provenance_(answer.explanation.provenance),
      input_arguments_(answer.explanation.input_arguments),
      program_(answer.explanation.program),
      disagreements_(answer.explanation.disagreements),
      nodes_(std::move(nodes)) {
  if (nodes_.empty()) return;
  const HashSet<Symbol> asked(nodes_.begin(), nodes_.end());
  for (Disagreement& it : disagreements_) {
    std::erase_if(it.nodes, [&](const Symbol& node) { return !asked.contains(node); });
  }
  std::erase_if(disagreements_, [](const Disagreement& it) { return it.nodes.empty(); });
}

std::optional<report::Html> Proof::Run(const std::function<bool()>& abandoned) const {
  std::future<report::Html> found = std::async(std::launch::async, [&] {
    LowerThreadPriority();
    return Search([&] {
      if (abandoned()) throw Abandoned();
    });
  });
  try {
    return found.get();
  } catch (const Abandoned&) {
    return std::nullopt;
  }
}

report::Html Proof::Search(const std::function<void()>& before_trial) const {
  const decide::DecisionInput input{cluster_, policy_, history_, now_};
  decide::Engine engine;
  // The answer's own plan may have floors from an earlier cluster.
  const Plan plan = engine.Decide(input, decide::kExplain);
  Remedy remedy = fix::FindFix(
      input, plan, {.nodes = nodes_, .alternatives = false, .before_trial = before_trial}, engine);
  edit::RenderPatches(remedy);
  helm::GuessValues(remedy.chosen, cluster_);
  return report::FixesOnPage(remedy, {cluster_,
                                      policy_,
                                      plan,
                                      provenance_,
                                      {.nodes = nodes_},
                                      input_arguments_,
                                      program_,
                                      disagreements_});
}

}  // namespace ebb::web
