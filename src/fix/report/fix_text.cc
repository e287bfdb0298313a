#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "explain/autoscaler_report.h"
#include "explain/describer.h"
#include "explain/disagreement_report.h"
#include "fix/report/change_passages.h"
#include "fix/report/change_sentences.h"
#include "fix/report/fix_report.h"
#include "fix/report/held_passages.h"
#include "fix/report/karpenter_report.h"
#include "fix/report/values_report.h"
#include "fix/report/waiting_report.h"
#include "report/sentences/node_problems.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

Tone ToneOf(Risk risk) {
  return risk == Risk::kLow ? Tone::kGood : risk == Risk::kMedium ? Tone::kWarning : Tone::kBad;
}

class FixText {
 public:
  FixText(const FixReport& report, Printer& out)
      : report_(report),
        set_(report.remedy.chosen),
        out_(out),
        limit_(report.in_full ? SIZE_MAX : 4) {}

  void Write() {
    if (set_.waiting.empty()) {
      Answer();
    } else {
      WriteWaiting(report_, limit_, out_);
    }
    std::size_t number = 0;
    for (const ChangePassage& passage :
         PassagesOf(set_, report_.wording, report_.in_full ? SIZE_MAX : kMostPassages, limit_)) {
      PrintPassage(++number, passage);
    }
    PrintValues(set_, report_.folder, out_);
    if (!set_.exposed.empty()) out_.Heading("Protected pods at risk");
    for (const Exposure& exposure : set_.exposed) {
      out_.Bullet({{Capitalized(Describe(exposure)) + ".", Tone::kBad}});
    }
    Stays();
    WriteStuck(report_, out_);
    SickNodes();
    Advice();
    Alternatives();
    Footer();
  }

 private:
  static constexpr std::size_t kIndent = 3;

  [[nodiscard]] std::vector<std::string> Released(const ProvedSet& set, bool anyway) const {
    std::vector<std::string> names;
    for (const Release& release : set.releases) {
      const bool later = anyway && (release.replacement || release.not_before != Time());
      if (release.anyway == anyway && !later) names.push_back(release.node->name.str());
    }
    return names;
  }

  [[nodiscard]] std::string NodesNamed(const std::vector<std::string>& names) const {
    return names.size() <= limit_ ? ListOf(names) : Count(std::ssize(names), "node");
  }

  /// With no name, the nodes that `fix` did not look at.
  [[nodiscard]] std::string NonBlockingPods() const {
    std::map<std::string_view, std::int64_t> counts;
    for (const NodeVerdictPtr& verdict : report_.plan.nodes) {
      ++counts[verdict->replaced      ? "will be replaced"
               : verdict->removable() ? "can go already"
                                      : WordsOf(verdict->reason).brief];
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [words, count] : counts)
      parts.push_back(fmt::format("{}: {}", words, Number(count)));
    return fmt::format("The cluster has {} ({}). Name a node to look for {} that releases it.",
                       Count(std::ssize(report_.plan.nodes), "node"), Join(parts, ", "),
                       HasKarpenterNodes(report_.plan) ? "another instance family or a setting"
                                                       : "a flag or a lower minimum");
  }

  /// Pods that wait are something to fix, whatever the nodes need.
  [[nodiscard]] std::string Idle(bool pods_wait) const {
    const std::string text = NothingToDo(report_);
    constexpr std::string_view kAllWell = "Nothing to fix: ";
    return pods_wait && text.starts_with(kAllWell) ? Capitalized(text.substr(kAllWell.size()))
                                                   : text;
  }

  void Answer() {
    const bool idle = set_.changes.empty();
    const bool halted = idle && !report_.plan.gates.empty();
    const std::string pending = report_.named ? "" : PendingSummary(report_);
    std::vector<Span> spans;
    if (idle && !pending.empty()) spans.emplace_back(pending + " ", Tone::kStrong);
    if (halted) {
      spans.emplace_back("No change to a workload releases a node while scale-down is stopped.",
                         Tone::kStrong);
    } else {
      spans.emplace_back(idle ? Idle(!pending.empty()) : Promise(set_, limit_),
                         idle ? Tone::kStrong : Tone::kGood);
    }
    const bool contested = Contests(report_.disagreements);
    if (const auto anyway = Released(set_, true); !anyway.empty() && !contested) {
      spans.emplace_back(fmt::format(" {} can go already.", NodesNamed(anyway)));
    }
    if (const std::string replacing = ReplacementWords(set_, true, limit_); !replacing.empty())
      spans.emplace_back(fmt::format(" Karpenter will {} as it is.", replacing));
    for (const bool anyway : {false, true}) {
      const std::string waits = WaitWords(set_, anyway, report_.wording.now, limit_);
      if (!waits.empty()) spans.emplace_back(" " + waits);
    }
    if (!idle && !pending.empty()) spans.emplace_back(" " + pending, Tone::kWarning);
    out_.Paragraph(spans);
    std::vector<std::string> more{SideEffects(set_, limit_), DescribeFloors(set_.floors)};
    if (halted) {
      for (const Blocker& gate : report_.plan.gates)
        more.push_back(Capitalized(Statement(gate, report_.wording)) + ".");
    } else if (idle && !contested && !report_.named && set_.held.empty() && set_.releases.empty() &&
               !report_.plan.nodes.empty() && report_.remedy.stuck.empty()) {
      more.push_back(NonBlockingPods());
    }
    for (const std::string& text : more) {
      if (!text.empty()) out_.Paragraph({text});
    }
  }

  void PrintPassage(std::size_t number, const ChangePassage& passage) {
    out_.Gap();
    out_.Numbered(number, {{passage.headline, Tone::kStrong}});
    if (!passage.targets.empty()) out_.Paragraph({{passage.targets, Tone::kFaint}}, kIndent);
    if (!passage.cause.empty()) out_.Paragraph({passage.cause}, kIndent);
    out_.Paragraph({{RiskLabel(passage.risk) + ":", ToneOf(passage.risk)}, " " + passage.effect},
                   kIndent);
    if (!passage.evictable.empty()) out_.Paragraph({passage.evictable}, kIndent);
    for (const Change* change : passage.changes) {
      if (change->IsForPendingPod()) WriteHandSteps(report_, set_, *change, kIndent, out_);
    }
    for (const std::string& caution : passage.cautions)
      out_.Paragraph({{caution, Tone::kWarning}}, kIndent);
  }

  /// No change to a workload is the fix for these.
  void SickNodes() {
    HashSet<Symbol> held;
    for (const Held& it : set_.held) held.insert(it.node);
    std::vector<std::string> names;
    for (const NodeVerdictPtr& verdict : report_.plan.nodes) {
      const Symbol& name = verdict->node->name;
      const bool meant = !report_.named || held.contains(name);
      const bool sick = verdict->state == NodeState::kUnready || !FaultsOf(*verdict->node).empty();
      if (meant && sick && !verdict->removable() && !verdict->karpenter)
        names.push_back(name.str());
    }
    if (names.empty()) return;
    out_.Heading("Unhealthy nodes");
    out_.Paragraph({fmt::format(
        "{} {} not ready, or {} a fault. Drain such a node with ebb drain NODE, and delete its "
        "machine at the provider; ebb run --heal-condition does both by itself.",
        NodesNamed(names), Agree(std::ssize(names), "is", "are"),
        Agree(std::ssize(names), "reports", "report"))});
  }

  void PrintUnproved(const std::vector<HandStep>& steps, std::size_t indent) {
    for (const HandStep& step : steps) {
      out_.Paragraph({{&step == steps.data() ? "Unproved: " : "", Tone::kStrong}, step.text},
                     indent);
      if (!step.command.empty()) out_.Line({{step.command, Tone::kCommand}}, indent + 2);
    }
  }

  void Stays() {
    if (set_.held.empty()) return;
    out_.Heading(fmt::format("Still held ({})", Count(std::ssize(set_.held), "node")));
    std::size_t left_out = 0;
    for (const HeldPassage& passage :
         HeldPassages(report_, std::max<std::size_t>(limit_, 8), left_out)) {
      out_.Bullet({passage.text});
      PrintUnproved(UnprovedSteps(report_, *passage.first), 2);
    }
    if (left_out > 0) out_.Paragraph({"-o json lists the rest."});
    if (std::ranges::count(set_.held, Held::Why::kProtected, &Held::why) > 0)
      out_.Paragraph({{"--allow-protected lets a fix evict protected pods.", Tone::kFaint}});
  }

  void Advice() {
    std::vector<ThinProtection> advice = report_.remedy.advice;
    std::erase_if(advice, [&](const ThinProtection& thin) {
      return std::ranges::count(set_.exposed, thin.pod, &Exposure::pod) > 0;
    });
    const std::vector<HandStep> of_pools = PoolAdvice(report_);
    if (advice.empty() && of_pools.empty()) return;
    out_.Heading("Advice");
    for (const HandStep& step : of_pools) out_.Bullet({{step.text, Tone::kWarning}});
    for (const ThinProtection& thin : std::span(advice).first(std::min(advice.size(), limit_))) {
      out_.Bullet({{Capitalized(Describe(thin)) + ".", Tone::kWarning}});
      out_.Paragraph({"That may restart it. This does not, and lasts as long as the pod: ",
                      {MarkingCommand(thin), Tone::kCommand}},
                     2);
    }
    if (advice.size() > limit_) {
      out_.Paragraph(
          {fmt::format("The same goes for {} more; -o json lists them.", advice.size() - limit_)});
    }
  }

  static std::string DriftNote(const ProvedSet& set) {
    const auto drifts =
        std::ranges::find_if(set.changes, [](const Change& it) { return !it.drifts.empty(); });
    return drifts == set.changes.end() ? "" : " " + Capitalized(DescribeRisk(*drifts)) + ".";
  }

  void Alternatives() {
    if (report_.remedy.alternatives.empty() || report_.command.empty()) return;
    const bool unproved =
        IsUnproved(set_) || std::ranges::any_of(report_.remedy.alternatives, IsUnproved);
    out_.Heading(fmt::format("Alternatives{} (choose one with --alternative N)",
                             unproved ? "" : ", also proved"));
    std::size_t number = 0;
    for (const ProvedSet& set : report_.remedy.alternatives) {
      std::vector<std::string> parts;
      for (const ChangePassage& passage : PassagesOf(set, report_.wording, 2, limit_))
        parts.push_back(passage.headline);
      const std::size_t total = parts.size();
      parts.resize(std::min<std::size_t>(total, 3));
      const Risk risk = std::ranges::max(set.changes, {}, &Change::risk).risk;
      const auto released = Released(set, false);
      out_.Numbered(
          ++number,
          {Join(parts, ". ") + (total > parts.size() ? ", and more. " : ". "),
           {RiskLabel(risk) + ".", ToneOf(risk)},
           {std::ranges::any_of(set.changes, &Change::set_back) ? " It will be set back." : "",
            Tone::kWarning},
           {DriftNote(set), Tone::kBad},
           !unproved         ? ""
           : IsUnproved(set) ? " Unproved."
                             : " Proved.",
           released == Released(set_, false) ? "" : " Releases " + NodesNamed(released) + "."});
    }
  }

  /// A group can stop short although each of its nodes could go alone.
  void HintAtGroups() {
    for (const GroupVerdict& group : report_.plan.groups) {
      const bool stuck = std::ranges::any_of(group.survivors, [&](const Survivor& survivor) {
        return survivor.reason == Reason::kNoPlaceToMovePods &&
               report_.plan.FindNode(survivor.node)->removable();
      });
      if (!stuck || group.karpenter || group.floor != 1 || group.min.value_or(0) > 0) continue;
      out_.Gap();
      out_.Paragraph(
          {fmt::format("The last node of {} will stay once the others have gone. Name "
                       "the group to fix that too.",
                       group.name)});
    }
  }

  void Footer() {
    if (!report_.named) HintAtGroups();
    const std::string prices = report_.prices.Note();
    if (set_.changes.empty() && prices.empty()) return;
    out_.Gap();
    if (!prices.empty()) out_.Paragraph({{prices, Tone::kFaint}});
    if (set_.changes.empty()) return;
    if (!IsUnproved(set_)) {
      out_.Paragraph(
          {{fmt::format("{} on a copy of the cluster, by the rules of {}.",
                        std::ranges::none_of(set_.changes,
                                             [](const Change& it) { return it.values != nullptr; })
                            ? "Proved"
                            : "The changes are proved",
                        RulesOfProof(report_)),
            Tone::kFaint}});
    }
    if (report_.command.empty()) return;
    out_.Paragraph({"To write the files: ", {report_.command + " --out fix", Tone::kCommand}}, 0,
                   2);
    if (report_.provenance.files.empty() &&
        std::ranges::any_of(set_.changes, &Change::IsAutomatic)) {
      out_.Paragraph({"To apply it:        ", {report_.command + " --apply", Tone::kCommand}}, 0,
                     2);
      if (std::ranges::any_of(set_.changes, &Change::set_back)) {
        out_.Paragraph(
            {{"That skips what will be set back, unless you add --allow-set-back.", Tone::kFaint}});
      }
    }
  }

  const FixReport& report_;
  const ProvedSet& set_;
  Printer& out_;
  /// How many names a list shows.
  std::size_t limit_;
};

}  // namespace

std::string DescribeFloors(std::span<const FloorChange> floors) {
  std::vector<std::string> parts;
  for (const FloorChange& floor : floors) {
    const bool moves = floor.before != floor.after;
    const bool priced = floor.bill_before.priced + floor.bill_after.priced > 0;
    if (!moves && !priced) continue;
    std::string part = moves
                           ? fmt::format("{} goes from {} to {}", floor.group, Number(floor.before),
                                         Count(floor.after, "node"))
                           : fmt::format("{} stays at {}", floor.group, Count(floor.after, "node"));
    if (priced) {
      part += fmt::format(" ({}{} a month)",
                          Money(floor.bill_before) != Money(floor.bill_after) || moves
                              ? Money(floor.bill_before) + " to "
                              : "",
                          Money(floor.bill_after));
    }
    parts.push_back(std::move(part));
  }
  if (parts.empty()) return {};
  return fmt::format("The floor (the size that scale-down reaches) of {}.", ListOf(parts, 6));
}

std::vector<std::string> WarningsOf(const Remedy& remedy) {
  std::vector<std::string> warnings;
  warnings.reserve(remedy.unread_scalers.size());
  for (const ProportionalScaler& scaler : remedy.unread_scalers) {
    warnings.push_back(fmt::format(
        "{} sets the replicas of {}, and the input lacks its ConfigMap, so fewer replicas were not "
        "tried; add -f sizes.json after: kubectl -n {} get configmap {} -o json > sizes.json",
        Spoken(scaler.deployment), Spoken(scaler.target), ShellWord(scaler.config.ns.view()),
        ShellWord(scaler.config.name.view())));
  }
  return warnings;
}

std::string SkipWarning(const ProvedSet& set) {
  std::vector<std::string> skipped;
  for (const Change& change : set.changes) {
    if (!change.set_back) continue;
    skipped.push_back(fmt::format("{} by {}", Spoken(change.target), Spoken(change.manager)));
  }
  const auto count = std::ssize(skipped);
  skipped.erase(std::ranges::unique(skipped).begin(), skipped.end());
  return fmt::format(
      "skipped {} that would be set back: {}; without --apply, ebb fix says where to make {}, and "
      "--allow-set-back applies {} anyway",
      Count(count, "change"), ListOf(skipped, 6), Agree(count, "it", "them"),
      Agree(count, "it", "them"));
}

void WriteText(const FixReport& report, const Style& style, std::ostream& out) {
  Printer printer(out, style);
  PrintAilments(report.provenance.autoscaler, report.plan, {}, printer);
  PrintAilments(report.provenance.karpenter, report.plan, {}, printer);
  PrintDisagreements(report.disagreements, report.plan, report.program, report.asked, printer);
  FixText(report, printer).Write();
}

}  // namespace ebb::report
