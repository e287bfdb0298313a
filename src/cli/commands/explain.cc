#include <algorithm>
#include <iostream>
#include <optional>

#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/commands/disagreements.h"
#include "cli/commands/explain_check.h"
#include "cli/commands/follow.h"
#include "cli/commands/paste.h"
#include "cli/commands/selection.h"
#include "cli/commands/what_if.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "decide/engine.h"
#include "explain/explanation.h"
#include "explain/guide/reason_guide.h"
#include "explain/page/explanation_page.h"
#include "explain/pending/pod_scope.h"
#include "explain/plan_summary.h"
#include "fix/edit/steps.h"
#include "fix/fix.h"
#include "fix/helm/find_values.h"
#include "fix/report/fix_report.h"
#include "model/plan/pending_cause.h"

namespace ebb::cli {
namespace {

constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

/// Equal for two answers if someone who watches learns nothing from the second.
std::string GistOf(const report::Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const report::Selection& selection = explanation.selection;
  std::string gist;
  for (const SelfReport* own :
       {&explanation.provenance.autoscaler, &explanation.provenance.karpenter}) {
    for (const Ailment& it : own->ailments) {
      gist += fmt::format("{} {} {}\n", static_cast<int>(it.sign), it.subject.ToString(), it.group);
    }
  }
  for (const Disagreement& it : explanation.disagreements) {
    gist += fmt::format("{} {} {}\n", static_cast<int>(it.sign), static_cast<int>(it.standing),
                        it.nodes.size());
  }
  for (const NodeVerdict* verdict : report::SelectedNodes(plan, selection)) {
    gist += fmt::format("{} {} {} {}\n", verdict->node->name, NameOf(verdict->reason),
                        verdict->drain_fails(),
                        verdict->karpenter ? NameOf(report::FateOfStayingNode(*verdict)) : "");
    for (const Blocker& blocker : verdict->blockers) {
      gist += fmt::format("{} {}\n", NameOf(blocker.reason), blocker.workload.ToString());
    }
  }
  for (const report::NamedWorkload& workload : selection.workloads) {
    for (const PodPtr& pod : workload.pods) {
      gist += fmt::format("{} {} {} {}\n", pod->key.ToString(), pod->node,
                          static_cast<int>(pod->phase), pod->waiting_reason);
    }
  }
  for (const GroupVerdict& group : plan.groups) {
    if (report::IsAboutPods(selection) && selection.groups.empty()) break;
    gist += fmt::format("{} {} {}\n", group.name, group.size, group.floor);
  }
  const report::PodScope scope(selection);
  for (const PendingVerdict& pending : plan.pending) {
    if (!scope.Has(*pending.pod)) continue;
    gist += fmt::format("{} {} {}\n", pending.pod->key.ToString(),
                        static_cast<int>(pending.outcome), static_cast<int>(pending.cause->kind));
  }
  return gist;
}

Plan MakePlan(decide::Engine& engine, Loaded& loaded) {
  Plan plan =
      engine.Decide({loaded.cluster, loaded.policy, loaded.history, loaded.now}, decide::kExplain);
  live::NoteMissingKinds(plan, loaded.cluster, loaded.provenance);
  return plan;
}

report::Explanation ExplanationOf(const Invocation& invocation, const Loaded& loaded,
                                  const Plan& plan, const report::Selection& selection) {
  return {loaded.cluster,    loaded.policy, plan,
          loaded.provenance, selection,     InputArguments(invocation),
          invocation.program};
}

/// The page has the fixes too, since its reader cannot run another command.
void WritePage(const report::Explanation& explanation, const Loaded& loaded,
               decide::Engine& engine) {
  const report::Selection& selection = explanation.selection;
  Remedy remedy;
  const bool about_pods = report::IsAboutPods(selection);
  std::vector<Symbol> nodes = selection.nodes;
  if (about_pods) {
    nodes.clear();
    for (const NodeVerdict* it : report::SelectedNodes(explanation.plan, selection)) {
      nodes.push_back(it->node->name);
    }
  }
  if (!(selection.by_label || about_pods) || !nodes.empty()) {
    const ProgressLine line(kSeekingFix);
    remedy =
        fix::FindFix({loaded.cluster, loaded.policy, loaded.history, loaded.now}, explanation.plan,
                     {.nodes = nodes, .groups = selection.groups, .alternatives = false}, engine);
  }
  edit::RenderPatches(remedy);
  helm::GuessValues(remedy.chosen, loaded.cluster);
  report::WriteHtml(explanation, remedy, std::cout);
}

class ExplainCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "explain",
            .operands = "[NODE|GROUP|NAMESPACE/POD]...",
            .summary = "Say which nodes can go, what holds the rest, and why pods are pending",
            .description =
                "Reads the cluster that kubectl would use, or the files given with `-f`, and "
                "changes nothing. It detects the autoscaler's version, flags and node groups; a "
                "flag overrides what it finds.\n"
                "Name a node, a group, a pod or a workload to see it in full. A unique part of the "
                "name will do.",
            .examples = {{"The whole cluster", "explain"},
                         {"One node, in full", "explain worker-1"},
                         {"Why a pod is Pending", "explain shop/report-0"},
                         {"One workload, in full", "explain deploy/api -n shop"},
                         {"A dump saved with kubectl get ... -A -o json", "explain -f dump.json"},
                         {"A page to share", "explain -o html > report.html"},
                         {"What a cause means, and its remedies", "explain --reason NotEnoughPdb"},
                         {"What another threshold would do",
                          "explain --scale-down-utilization-threshold=0.7"},
                         {"Wait until a node can go", "explain worker-7 --watch --check"},
                         {"What a change would do, before it ships", "explain --with patch.yaml"},
                         {"Fail a CI job while a GPU node is stuck", "explain gpu --check"}},
            .formats = "text|json|markdown|html",
            .shared = kClusterFlags};
  }

  config::FlagTable Flags() override {
    const auto set_labels = [this](std::string_view text) {
      return Selector::Parse(text).map(
          [this](Selector parsed) { narrowing_.labels = std::move(parsed); });
    };
    return {
        {"selector",
         {"SELECTOR", set_labels, [] { return std::vector<std::string>(); }},
         "only the nodes with these labels, as in `pool=gpu,zone!=b`",
         'l'},
        NamespaceFlag(narrowing_),
        {"check", config::Bind(check_),
         "exit with 1 if an underused node is stuck or a named node cannot go, and with 2 if the "
         "input cannot tell"},
        {"reason", config::Bind(reason_, "REASON"),
         "describe a cause and its remedies, without reading a cluster; `--reason=list` names "
         "every cause"},
        {"with", config::Bind(with_, "PATH"),
         "judge the cluster as it would be after these manifests or patches; a folder from `fix "
         "--out` will do"},
        {"watch", config::Bind(watch_),
         "answer again whenever a verdict changes; with `--check`, stop once the check passes",
         'w'},
    };
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    EBB_TRY(CheckUsage(invocation));
    const auto done = [] { return Outcome::kDone; };
    if (invocation.Has("reason")) {
      return report::WriteReasonGuide(reason_, StyleFor(invocation.format), std::cout).map(done);
    }
    if (watch_) return Watch(invocation);
    Paste paste;
    const bool may_guess =
        !check_ && !narrowing_.labels && with_.empty() && invocation.format != "html";
    Result<Input> read = ReadInput(invocation, may_guess ? &paste : nullptr);
    if (!paste.files.empty() && paste.files.size() == invocation.files.size()) {
      return WriteGuess(paste, invocation).map(done);
    }
    EBB_TRY(read);
    EBB_LET(input, WithProgress(kFindingSettings,
                                [&] { return Interpret(std::move(*read), invocation); }));
    Loaded& loaded = KeepUntilExit(std::move(input));
    decide::Engine& engine = KeepUntilExit(decide::Engine(invocation.threads));
    EBB_LET(what_if, ApplyWhatIf(with_, loaded, engine));
    EBB_LET(selection, Select(loaded.cluster, invocation.operands, narrowing_));
    const Plan& plan =
        KeepUntilExit(WithProgress(kJudgingNodes, [&] { return MakePlan(engine, loaded); }));
    PrintWarnings(loaded.provenance.warnings);
    if (check_) EBB_TRY(CheckJudgeable(loaded.cluster));
    report::Explanation explanation = ExplanationOf(invocation, loaded, plan, selection);
    // The autoscaler has not seen the cluster of a what-if.
    if (!what_if) {
      const ProgressLine line(kJudgingNodes);
      explanation.disagreements = DisagreementsOf(invocation, loaded, plan, selection);
    }
    if (invocation.format == "html") {
      WritePage(explanation, loaded, engine);
    } else {
      EBB_TRY(Write(invocation, explanation, what_if));
    }
    if (!check_) return Outcome::kDone;
    const bool harms = what_if && !(what_if->exposed.empty() && what_if->stranded.empty() &&
                                    what_if->stalled.empty());
    const CheckResult checked = CheckOf(explanation);
    if (harms || checked.findings) return Outcome::kFindings;
    return checked.Decided().map(done);
  }

 private:
  /// What `--watch` carries from one answer to the next.
  struct Watching {
    decide::Engine engine;
    std::vector<std::string> names;
    std::optional<std::string> gist;
    std::vector<std::string> warnings;
    bool done = false;
  };

  [[nodiscard]] Result<> CheckUsage(const Invocation& invocation) const {
    const bool html = invocation.format == "html";
    if (watch_ && !with_.empty()) return BadInput("--with cannot be combined with --watch");
    if (watch_ && html) return BadInput("--watch cannot be combined with -o html");
    if (invocation.Has("reason") && (html || invocation.format == "json")) {
      return BadInput("--reason is written as text or markdown");
    }
    return {};
  }

  Result<Outcome> Watch(const Invocation& invocation) const {
    Watching watching{decide::Engine(invocation.threads), invocation.operands};
    ports::EventLoop loop;
    EBB_LET(source, OpenSource(invocation, loop));
    const auto answer = [&](const Loaded& loaded) {
      return Answer(invocation, loaded, watching).map([] { return Duration::max(); });
    };
    EBB_TRY(live::Follow(*source, loop, {answer, TellStaleness, [&] { return watching.done; }}));
    return Outcome::kDone;
  }

  Result<> Answer(const Invocation& invocation, const Loaded& loaded, Watching& watching) const {
    if (watching.gist && !watching.names.empty()) {
      DropVanished(loaded.cluster, watching.names);
      watching.done = watching.names.empty();
      if (watching.done) return {};
    }
    if (!watching.gist) {
      // A part of a name must go on meaning the same, whatever comes and goes.
      EBB_LET(named, Select(loaded.cluster, watching.names, {.ns = narrowing_.ns}));
      watching.names = WholeNames(named);
    }
    EBB_LET(selection, Select(loaded.cluster, watching.names, {narrowing_.labels}));
    selection.ns = narrowing_.ns;
    if (check_) EBB_TRY(CheckJudgeable(loaded.cluster));
    const Plan plan = watching.engine.Decide(
        {loaded.cluster, loaded.policy, loaded.history, loaded.now}, decide::kExplain);
    report::Explanation explanation = ExplanationOf(invocation, loaded, plan, selection);
    live::NoteMissingKinds(plan, loaded.cluster, explanation.provenance);
    explanation.disagreements = DisagreementsOf(invocation, loaded, plan, selection);
    const bool text = invocation.format == "text";
    const bool redraws = text && StandardOutput().interactive;
    const auto earlier_gist = std::exchange(watching.gist, GistOf(explanation));
    const CheckResult checked = check_ ? CheckOf(explanation) : CheckResult{.findings = true};
    // Nodes that a selector matched before have gone, which is what was waited for.
    const bool gone = earlier_gist && selection.by_label && selection.nodes.empty();
    watching.done = check_ && (gone || !checked.findings);
    if (earlier_gist == watching.gist && !redraws && !watching.done) return {};

    if (redraws) EBB_TRY(Print(kClearScreen));
    const auto earlier_warnings = std::exchange(watching.warnings, explanation.provenance.warnings);
    if (redraws || earlier_warnings != watching.warnings) PrintWarnings(watching.warnings);
    if (text) EBB_TRY(Print(fmt::format("--- {}\n", FormatTime(loaded.now))));
    EBB_TRY(Write(invocation, explanation));
    if (!gone) EBB_TRY(checked.Decided());
    return {};
  }

  static void DropVanished(const Cluster& cluster, std::vector<std::string>& names) {
    std::erase_if(names, [&](const std::string& name) {
      if (Select(cluster, {&name, 1}, {.whole_names = true})) return false;
      std::cerr << report::Safe(name) << " is gone\n";
      return true;
    });
  }

  static Result<> Write(const Invocation& invocation, const report::Explanation& explanation,
                        const std::optional<WhatIf>& what_if = {}) {
    if (invocation.format == "json") {
      report::WriteJson(explanation, std::cout, [&](report::JsonWriter& json) {
        if (what_if) report::WriteWhatIf(*what_if, json);
      });
    } else {
      const report::Style style = StyleFor(invocation.format);
      const report::Wording wording{explanation.policy, explanation.plan.now};
      if (what_if) report::WriteWhatIf(*what_if, wording, style, std::cout);
      report::WriteText(explanation, style, std::cout);
    }
    return Print("");
  }

  Narrowing narrowing_;
  std::vector<std::string> with_;
  std::string reason_;
  bool check_ = false;
  bool watch_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeExplainCommand() { return std::make_unique<ExplainCommand>(); }

}  // namespace ebb::cli
