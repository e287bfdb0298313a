#include <algorithm>
#include <functional>
#include <iostream>
#include <iterator>
#include <optional>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "cli/commands/apply_fix.h"
#include "cli/commands/commands.h"
#include "cli/commands/disagreements.h"
#include "cli/commands/fix_picks.h"
#include "cli/commands/fix_subject.h"
#include "cli/commands/selection.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "explain/explanation.h"
#include "fix/edit/component.h"
#include "fix/fix.h"
#include "fix/helm/find_values.h"
#include "fix/model/set_back.h"
#include "fix/pending/pending_fix.h"
#include "fix/prove_again.h"
#include "fix/repo/repo_report.h"
#include "fix/report/fix_report.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

class FixCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "fix",
            .operands = "[NODE|GROUP|POD|WORKLOAD]...",
            .summary = "Find the smallest, safest changes that release nodes or let pods run",
            .description =
                "Tries changes on a copy of the cluster, and offers only those that work there. "
                "Only `--apply` and `--undo` write to the cluster.\n"
                "Name a node to release it, or a group to take it to its minimum. With no name, it "
                "releases every node that only pods hold. Name a pending pod, its workload or its "
                "namespace (`-n`) to let it run.\n"
                "Notebooks, StatefulSet pods, bare pods, running Jobs and pods marked "
                "`safe-to-evict: \"false\"` stay protected.",
            .examples = {{"What would take a group to its minimum", "fix worker"},
                         {"What would let a pending pod run", "fix shop/report-0"},
                         {"Patches for kubectl or kustomize, from a dump",
                          "fix -f dump.json --out fix"},
                         {"Edit the manifests in git, without the second change",
                          "fix --repo deploy --skip 2"},
                         {"See a diff, confirm it, and change the cluster", "fix worker --apply"},
                         {"Values for a Helm release, proved by rendering",
                          "fix --chart ./shop --values prod.yaml"},
                         {"At your own prices", "fix --price worker=0.38"}},
            .formats = "text|json|markdown",
            .shared = kClusterFlags};
  }

  config::FlagTable Flags() override {
    return {
        {"out", config::Bind(options_.folder, "DIR"),
         "write the manifests and patches there, with scripts to apply and undo them"},
        {"repo", config::Bind(repo_, "DIR"),
         "edit the manifests and kustomize trees there in place, and show the diff"},
        {"apply", config::Bind(apply_), "make the changes in the live cluster, and record an undo"},
        {"undo", config::Bind(undo_, "DIR"), "take back the fix that this folder records"},
        {"yes", config::Bind(options_.yes), "do not ask before `--apply` or `--undo` writes", 'y'},
        {"wait", config::Bind(options_.wait), "how long `--apply` waits to see that it worked"},
        NamespaceFlag(narrowing_),
        {"alternative", config::Bind(alternative_), "take this alternative, not the first choice"},
        {"only", config::Bind(picks_.only, "N|TARGET"),
         "take only these changes, by number or object name, and prove them again"},
        {"skip", config::Bind(picks_.skip, "N|TARGET"),
         "leave these changes out, and prove the rest again"},
        {"chart", config::Bind(charts_.charts, "[RELEASE=]CHART"),
         "render this chart with helm, to find its values and prove them"},
        {"values", config::Bind(charts_.values, "[RELEASE=]FILE"),
         "the Helm values that the release has now"},
        {"allow-protected", config::Bind(allow_protected_),
         "also offer changes that make protected pods evictable"},
        {"allow-set-back", config::Bind(allow_set_back_),
         "with `--apply`, also make changes that an add-on manager, an operator or a GitOps tool "
         "will revert"},
    };
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    EBB_TRY(CheckUsage(invocation));
    if (!undo_.empty()) return Undo(invocation);
    EBB_LET(input, LoadWithPods(invocation));
    Loaded& loaded = KeepUntilExit(std::move(input));
    // A part of a name may mean something else tomorrow, and nobody would see it.
    narrowing_.whole_names = options_.yes;
    EBB_LET(selection, Select(loaded.cluster, invocation.operands, narrowing_));
    EBB_LET(subject, SubjectOfFix(loaded.cluster, selection));
    decide::Engine& engine = KeepUntilExit(decide::Engine(invocation.threads));
    const decide::DecisionInput decision_input{loaded.cluster, loaded.policy, loaded.history,
                                               loaded.now};
    const Plan& plan = KeepUntilExit(WithProgress(kJudgingNodes, [&] {
      return engine.Decide(decision_input, {.floors = subject.pods.empty(), .fits = true});
    }));
    live::NoteMissingKinds(plan, loaded.cluster, loaded.provenance);
    fix::Request request{subject.nodes, subject.groups, allow_protected_};
    // A number is from the answer without --repo, so the search has to give that answer again.
    request.at_source = !repo_.empty() && picks_.empty() && alternative_ == 0;
    Remedy remedy = WithProgress(kSeekingFix, [&] {
      Remedy found =
          subject.pods.empty()
              ? fix::FindFix(decision_input, plan, request, engine)
              : fix::FindPendingFix(decision_input, plan,
                                    {subject.pods, allow_protected_, request.at_source}, engine);
      if (!subject.named()) found.stuck = fix::SurveyStuckPods(decision_input, plan, engine);
      return found;
    });
    std::ranges::copy(report::WarningsOf(remedy), std::back_inserter(loaded.provenance.warnings));
    PrintWarnings(loaded.provenance.warnings);
    EBB_TRY(ChooseAlternative(remedy));
    const auto prove_again = [&](const std::vector<Change>& kept) {
      const ProgressLine line("Proving the rest again");
      return subject.pods.empty()
                 ? fix::ProveAgain(decision_input, plan, request, remedy.chosen, kept, engine)
                 : fix::ProvePendingAgain(decision_input, plan, remedy.chosen, kept, engine);
    };
    if (!picks_.empty()) {
      const report::Wording wording{loaded.policy, loaded.now};
      EBB_LET(kept, PickChanges(picks_, remedy.chosen, wording));
      EBB_LET(narrowed, prove_again(kept));
      EBB_TRY(CheckSkipped(picks_, remedy.chosen, narrowed, wording));
      remedy.chosen = std::move(narrowed);
      remedy.alternatives.clear();
    }
    if (!repo_.empty()) EBB_TRY(NoteWhatLastsInRepo(invocation, loaded.cluster, remedy));
    if (apply_ && !allow_set_back_ &&
        std::ranges::any_of(remedy.chosen.changes, &Change::set_back)) {
      const std::string skipped = report::SkipWarning(remedy.chosen);
      PrintWarnings({skipped});
      loaded.provenance.warnings.push_back(skipped);
      std::vector<Change> lasting = remedy.chosen.changes;
      std::erase_if(lasting, std::mem_fn(&Change::set_back));
      EBB_LET(rest, prove_again(lasting));
      remedy.chosen = std::move(rest);
      remedy.alternatives.clear();
    }
    edit::RenderPatches(remedy);
    EBB_LET(unused, WithProgress("Finding the charts' values", [&] {
              return helm::FindValues(remedy, charts_, decision_input, plan, engine);
            }));
    PrintWarnings(unused);
    std::ranges::copy(unused, std::back_inserter(loaded.provenance.warnings));
    const report::Explanation explanation{
        loaded.cluster,    loaded.policy, plan,
        loaded.provenance, selection,     InputArguments(invocation),
        invocation.program};
    report::FixReport report{
        remedy,          plan,        {loaded.policy, loaded.now}, loaded.provenance,
        subject.named(), &explanation};
    report.disagreements = WithProgress(
        kJudgingNodes, [&] { return DisagreementsOf(invocation, loaded, plan, selection); });
    report.program = invocation.program;
    report.asked = SameCommand(invocation);
    report.prices = report::PriceBasis(loaded.cluster);
    EBB_TRY(Deliver(invocation, loaded.cluster, std::move(report)));
    return Outcome::kDone;
  }

 private:
  [[nodiscard]] Result<> CheckUsage(const Invocation& invocation) const {
    for (const auto& [flag, value] :
         {std::pair("out", options_.folder), std::pair("repo", repo_), std::pair("undo", undo_)}) {
      if (invocation.Has(flag) && value.empty())
        return BadInput(fmt::format("--{} needs a folder", flag));
    }
    const bool writes = apply_ || !undo_.empty();
    if (writes && (!invocation.files.empty() || invocation.now)) {
      return BadInput(
          "--apply and --undo work on the live cluster as it is, so they take neither -f "
          "nor --now; from a dump, use --out");
    }
    if (!undo_.empty() && (apply_ || !options_.folder.empty() || !invocation.operands.empty() ||
                           !narrowing_.ns.empty())) {
      return BadInput("--undo takes back a whole folder, so it takes no name, --apply or --out");
    }
    if (!undo_.empty() && (!repo_.empty() || !picks_.empty()))
      return BadInput("--undo takes back a whole folder, so it takes no --repo, --only or --skip");
    if (allow_set_back_ && !apply_) return BadInput("--allow-set-back goes with --apply");
    if (options_.yes && !writes) return BadInput("--yes goes with --apply or --undo");
    return {};
  }

  [[nodiscard]] Result<> ChooseAlternative(Remedy& remedy) const {
    if (alternative_ == 0) return {};
    if (alternative_ > std::ssize(remedy.alternatives)) {
      return BadInput(fmt::format("--alternative={}: this fix has {}", alternative_,
                                  report::Count(std::ssize(remedy.alternatives), "alternative")));
    }
    remedy.chosen = std::move(remedy.alternatives[alternative_ - 1]);
    remedy.alternatives.clear();
    return {};
  }

  /// A change to what Flux deploys lasts only if the repository takes it.
  [[nodiscard]] Result<> NoteWhatLastsInRepo(const Invocation& invocation, const Cluster& cluster,
                                             Remedy& remedy) const {
    const auto needs_source = [&](const Change& change) {
      return SetsBack(cluster, change, /*at_source=*/false) &&
             !SetsBack(cluster, change, /*at_source=*/true);
    };
    std::vector<Change>& changes = remedy.chosen.changes;
    if (std::ranges::none_of(changes, needs_source)) return {};
    edit::RenderPatches(remedy);
    const ProgressLine line("Reading " + repo_);
    EBB_LET(planned, repo::PlanRepoFix(repo_, cluster, changes, invocation.files));
    for (Change& change : changes) {
      if (!needs_source(change)) continue;
      const auto placed =
          std::ranges::lower_bound(planned.placements, change.target, {}, &repo::Placement::target);
      change.set_back = placed->state == repo::Placement::State::kLeft;
    }
    return {};
  }

  [[nodiscard]] std::string SameCommand(const Invocation& invocation) const {
    std::string command = invocation.program + " fix";
    for (const auto& words : {invocation.operands, InputArguments(invocation)}) {
      for (const std::string& word : words) command += " " + report::ShellWord(word);
    }
    for (const std::string& chart : charts_.charts)
      command += " --chart " + report::ShellWord(chart);
    for (const std::string& file : charts_.values)
      command += " --values " + report::ShellWord(file);
    if (!narrowing_.ns.empty()) command += " -n " + report::ShellWord(narrowing_.ns);
    if (allow_protected_) command += " --allow-protected";
    for (const std::string& pick : picks_.only) command += " --only=" + report::ShellWord(pick);
    for (const std::string& pick : picks_.skip) command += " --skip=" + report::ShellWord(pick);
    return alternative_ > 0 ? fmt::format("{} --alternative={}", command, alternative_) : command;
  }

  static std::string Readme(report::FixReport report) {
    report.in_full = true;
    report.folder = ".";
    std::ostringstream text;
    text << "# A fix proved by ebb\n\n";
    report::WriteText(report, {.markdown = true}, text);
    text
        << "\n`sh apply.sh` makes the changes with kubectl, and `sh undo.sh` takes them back. With "
           "kustomize, list this folder under `components:`.\n";
    return text.str();
  }

  [[nodiscard]] Result<> Deliver(const Invocation& invocation, const Cluster& cluster,
                                 report::FixReport report) const {
    const ProvedSet& set = report.remedy.chosen;
    const bool json = invocation.format == "json";
    const bool written = !apply_ && !options_.folder.empty();
    std::optional<repo::RepoFix> in_repo;
    if (!repo_.empty()) {
      const ProgressLine line("Reading " + repo_);
      EBB_LET(planned, repo::PlanRepoFix(repo_, cluster, set.changes, invocation.files));
      in_repo = std::move(planned);
    }
    edit::FixFolder folder;
    if (apply_ || written) folder = {edit::StepsOf(set.changes), set.changes, Readme(report)};
    edit::FindNamesakes(cluster, folder.steps);
    if (written) EBB_TRY(edit::WriteFixFolder(options_.folder, folder));
    if (!apply_ && !written && !in_repo) report.command = SameCommand(invocation);
    if (written) report.folder = options_.folder;
    const report::Style style =
        invocation.format == "markdown" ? report::Style{.markdown = true} : OutputStyle();
    if (!json) report::WriteText(report, style, std::cout);
    if (!json && written) SuggestScripts(invocation, set, style);
    std::string record;
    if (apply_) {
      EBB_LET(applied, ApplyFix(invocation, options_, set, std::move(folder)));
      record = applied;
    }
    // Last, so that an --apply which is declined leaves the files alone too.
    if (in_repo) EBB_TRY(repo::WriteEdits(in_repo->files));
    if (in_repo && !json) repo::WriteText(*in_repo, style, std::cout);
    if (!json) return {};
    report::WriteJson(report, std::cout, [&](report::JsonWriter& writer) {
      if (apply_) writer.Field("applied", !record.empty()).FieldOrNull("undo", record);
      if (in_repo) repo::WriteJson(*in_repo, writer);
    });
    return {};
  }

  void SuggestScripts(const Invocation& invocation, const ProvedSet& set,
                      const report::Style& style) const {
    const std::filesystem::path folder = options_.folder;
    std::string preview =
        invocation.program + " explain --with " + report::ShellWord(options_.folder);
    for (const std::string& word : InputArguments(invocation))
      preview += " " + report::ShellWord(word);
    report::Printer out(std::cout, style);
    out.Paragraph({fmt::format("Wrote {}{}.", options_.folder,
                               set.changes.empty() ? ", with no change in it" : "")});
    if (set.changes.empty()) return;
    out.Paragraph({"To preview: ", {preview, report::Tone::kCommand}}, 0, 2);
    if (std::ranges::none_of(set.changes, &Change::IsAutomatic)) return;
    for (const auto& [label, script] :
         {std::pair("To apply:   ", "apply.sh"), std::pair("To undo:    ", "undo.sh")}) {
      out.Paragraph(
          {label, {"sh " + report::ShellWord((folder / script).string()), report::Tone::kCommand}});
    }
  }

  Result<Outcome> Undo(const Invocation& invocation) {
    options_.folder = undo_;
    EBB_LET(restored, UndoFix(invocation, options_));
    if (invocation.format == "json") {
      report::JsonWriter(std::cout).BeginDocument("Undo").Field("restored", restored).EndObject();
    }
    return Outcome::kDone;
  }

  ApplyOptions options_;
  Picks picks_;
  std::string repo_;
  helm::ChartFlags charts_;
  Narrowing narrowing_;
  std::string undo_;
  bool apply_ = false;
  bool allow_protected_ = false;
  bool allow_set_back_ = false;
  std::int32_t alternative_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeFixCommand() { return std::make_unique<FixCommand>(); }

}  // namespace ebb::cli
