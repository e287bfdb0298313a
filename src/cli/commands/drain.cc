#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.h"
#include "cli/commands/drain_progress.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "cli/stop_signal.h"
#include "config/flags_heal.h"
#include "control/disrupt/manual_drain.h"
#include "decide/engine.h"
#include "decide/rules/drain_toleration.h"
#include "decide/rules/pod_rules.h"
#include "explain/heal_report.h"
#include "kube/cluster_api.h"
#include "model/objects/well_known.h"
#include "report/sentences/heal_sentences.h"
#include "report/text/short_names.h"

namespace ebb::cli {
namespace {

class DrainCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "drain",
            .operands = "NODE",
            .summary = "Drain a node safely, after showing where each pod will go",
            .description =
                "Evicts nothing unless every pod may go and has a place on another node. It asks "
                "first, then cordons the node and evicts its pods within their disruption budgets. "
                "`--max-pod-eviction-time` limits the wait for a budget.\n"
                "The node stays cordoned, and is not deleted. If the drain is blocked or fails, "
                "ebb lifts the cordon that it set, and exits with 3.",
            .examples = {{"Drain a node", "drain worker-1"},
                         {"Only see where its pods would go", "drain worker-1 --dry-run"},
                         {"Without asking, and giving up emptyDir data",
                          "drain worker-1 --yes --evict=local-storage"}},
            .formats = "text|json",
            .shared = {.input = true, .now = true, .connection = true, .autoscaler = true}};
  }

  config::FlagTable Flags() override {
    return {
        {"yes", config::Bind(yes_), "do not ask before draining", 'y'},
        {"dry-run", config::Bind(dry_run_), "only show where the pods would go; `-f` implies this"},
        {"evict", config::BindWaivers(waived_),
         "evict these too: local-storage, system-pods, unreplicated, few-replicas, annotated, "
         "notebooks"},
        {"allow-pending", config::Bind(allow_pending_),
         "also evict pods that have no place, and so will be pending"}};
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    if (invocation.operands.size() != 1) return BadInput("drain takes the name of one node");
    EBB_LET(loaded, LoadWithPods(invocation));
    // Whoever scales the node, this drain is ebb's own.
    loaded.policy.karpenter.predicted = false;
    NoteMissingKinds(loaded);
    PrintWarnings(loaded.provenance.warnings);
    EBB_LET(node, NodeNamed(loaded.cluster, invocation.operands.front()));
    loaded.policy.heal = {.action = HealAction::kDrain, .waived = waived_};
    // A surge needs a controller that outlives a failure, to put its pod back.
    loaded.policy.disruption = {};
    // No priority is so low that the pod loses its protections.
    loaded.policy.expendable_cutoff = INT32_MIN;
    const report::DrainPreview preview = Preview(loaded, node);

    const bool json = invocation.format == "json";
    if (!json) report::WriteText(preview, loaded.policy, loaded.now, OutputStyle(), std::cout);
    std::cout.flush();
    const bool acts = !dry_run_ && invocation.files.empty();
    const Result<> drained = acts ? CarryOut(invocation, loaded.policy, preview) : Result<>();
    if (json) report::WriteJson(preview, loaded.policy, loaded.now, acts && drained, std::cout);
    if (!drained) return Fail(drained.error());
    if (acts && !json) {
      EBB_TRY(Print(fmt::format("\n{0} is drained. To use it again: kubectl uncordon {0}\n",
                                report::Safe(node->name.view()))));
    }
    return Outcome::kDone;
  }

 private:
  static Result<NodePtr> NodeNamed(const Cluster& cluster, const std::string& name) {
    if (NodePtr node = cluster.FindNode(name)) return node;
    if (NodePtr node = cluster.FindNode(report::ShortNames(cluster).Whole(name))) return node;
    const std::vector<NodePtr> nodes = cluster.Nodes();
    std::vector<std::string_view> names;
    names.reserve(nodes.size());
    for (const NodePtr& node : nodes) names.push_back(node->name.view());
    const std::string_view nearest = config::NearestName(name, names);
    return BadInput(fmt::format("there is no node \"{}\"{}", name,
                                nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest)));
  }

  [[nodiscard]] report::DrainPreview Preview(const Loaded& loaded, const NodePtr& node) const {
    const ProgressLine line("Finding places for the pods");
    History history;
    history.removals[node->name] = {
        .purpose = Purpose::kHeal, .drains = true, .may_strand = allow_pending_};
    decide::Recheck recheck = decide::Engine().RecheckRemoval(
        {loaded.cluster, loaded.policy, history, loaded.now}, node->name);
    report::DrainPreview preview{.node = node, .holds = std::move(recheck.blockers)};
    const auto on_node = loaded.cluster.PodsOn(node->name);
    std::vector<PodPtr> pods(on_node.begin(), on_node.end());
    std::ranges::sort(pods, {}, &Pod::key);
    for (const PodPtr& pod : pods) {
      if (pod->node != node->name || pod->IsFinished() || pod->deleted) continue;
      if (pod->IsDaemon() || pod->IsMirror()) {
        preview.staying.push_back(pod);
        continue;
      }
      const auto move = std::ranges::find(recheck.moves, pod, &Move::pod);
      preview.moves.push_back({pod, move == recheck.moves.end() ? Symbol() : move->to});
      for (Hazard& hazard :
           decide::JudgePod(loaded.cluster, loaded.policy, pod, loaded.now).hazards) {
        if (hazard.reason != HazardReason::kToleratesDrain) {
          preview.hazards.push_back(std::move(hazard));
        }
      }
      // This drain closes the node with a cordon alone.
      const Taint cordon{.key = known::kUnschedulable};
      if (const auto toleration = decide::TolerationOfDrain(*pod, {&cordon, 1})) {
        preview.hazards.push_back(
            {HazardReason::kToleratesDrain, pod, loaded.cluster.WorkloadOf(*pod), *toleration});
      }
    }
    preview.overrides = OverridesFor(preview.holds);
    return preview;
  }

  /// Nothing, if some blocker would remain.
  [[nodiscard]] std::vector<std::string> OverridesFor(const std::vector<Blocker>& blockers) const {
    std::set<std::string> waivers;
    bool strands = false;
    for (const Blocker& blocker : blockers) {
      if (blocker.reason == Reason::kNoPlaceToMovePods ||
          blocker.reason == Reason::kUnsupportedConstraint) {
        strands = true;
      } else if (waivers.insert(config::WaiverOf(blocker.reason)).first->empty()) {
        return {};
      }
    }
    std::vector<std::string> flags;
    if (!waivers.empty()) {
      for (const Reason reason : waived_) waivers.insert(config::WaiverOf(reason));
      flags.push_back(fmt::format("--evict={}", fmt::join(waivers, ",")));
    }
    if (strands) flags.emplace_back("--allow-pending");
    return flags;
  }

  [[nodiscard]] Result<> CarryOut(const Invocation& invocation, const Policy& policy,
                                  const report::DrainPreview& preview) const {
    const Symbol& name = preview.node->name;
    if (!preview.holds.empty()) {
      return Fail(ErrorCode::kRefused, fmt::format("{} is held, so nothing was changed", name));
    }
    if (!yes_ && !Confirm(fmt::format("Drain {}?", name))) {
      return BadInput(isatty(STDIN_FILENO) != 0
                          ? "nothing was changed"
                          : "nothing was changed: there is no terminal to ask on, so give --yes");
    }
    EBB_LET(client, kube::Client::Connect(invocation.connection));
    ports::EventLoop loop;
    ports::WriteFence fence(loop);
    fence.Open();
    const auto api = kube::MakeClusterApi(client, loop, fence,
                                          {.config_map_namespace = policy.own_namespace.str()});
    DrainProgress progress(preview.moves.size());
    control::ManualDrain drain(loop, *api, progress, policy,
                               {.purpose = Purpose::kHeal,
                                .nodes = {{preview.node}},
                                .keeps_machine = true,
                                .may_strand = allow_pending_});
    const StopSignal signal([&] { loop.Post([&] { drain.Stop(); }); });
    for (Duration sleep = drain.Step(); !drain.outcome(); sleep = drain.Step()) loop.RunFor(sleep);
    const ports::HealEvent outcome = drain.outcome().value_or(ports::HealEvent{});
    if (outcome.what != ports::HealEvent::What::kDrained)
      return Fail(FailureOf(outcome, policy, loop.Now()));
    if (!outcome.lingering.empty()) {
      PrintWarning("without a kubelet these stay terminating: " +
                   report::PodNames(outcome.lingering));
    }
    return {};
  }

  bool yes_ = false;
  bool dry_run_ = false;
  bool allow_pending_ = false;
  std::vector<Reason> waived_;
};

}  // namespace

std::unique_ptr<Command> MakeDrainCommand() { return std::make_unique<DrainCommand>(); }

}  // namespace ebb::cli
