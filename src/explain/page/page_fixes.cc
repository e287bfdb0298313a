#include "explain/page/page_fixes.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "explain/page/kubectl_commands.h"
#include "fix/edit/steps.h"
#include "fix/report/change_passages.h"
#include "fix/report/change_sentences.h"
#include "fix/report/fix_report.h"
#include "fix/report/held_passages.h"
#include "fix/report/values_report.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kFixesOnPage = 12;
constexpr std::size_t kNamesInFix = 8;

std::string FixCommandFor(const Explanation& explanation) {
  std::string command = explanation.program + " fix";
  const Selection& selection = explanation.selection;
  for (const auto& words :
       {Strings(selection.nodes), Strings(selection.groups), explanation.input_arguments}) {
    for (const std::string& word : words) command += " " + ShellWord(word);
  }
  return command + " --out fix";
}

Html CodeToCopy(const std::string& code) {
  if (code.empty()) return {};
  return Html::Of("<div class=\"code\"><pre>{}</pre><button class=\"chip\">Copy</button></div>",
                  code);
}

/// A new budget needs no chart, so it is shown as a manifest too.
bool BelongsInValues(const Change* change) {
  return change->before && change->values && !change->values->keys.empty();
}

/// Gives each object one command with all its changes, so that its pods restart only once.
class FixCommands {
 public:
  FixCommands(const ProvedSet& set, const Explanation& explanation) {
    for (const edit::Step& step : edit::StepsOf(set.changes)) {
      by_target_[step.target].command = KubectlCommandFor(step, explanation.input_arguments);
    }
  }

  /// Those that no earlier passage has shown.
  Html Of(const ChangePassage& passage, std::size_t number) {
    std::vector<std::string> commands;
    std::vector<std::string> notes;
    for (const Change* change : passage.changes) {
      if (!change->IsAutomatic()) continue;
      Entry& entry = by_target_[change->target];
      if (entry.passage == 0) {
        entry.passage = number;
        commands.push_back(entry.command);
      } else if (entry.passage != number && notes.size() < kNamesInFix) {
        notes.push_back(fmt::format("The patch of {} under {} makes this change too.",
                                    Spoken(change->target), entry.passage));
      }
    }
    Html code = CodeToCopy(Join(commands, "\n"));
    if (!commands.empty() && std::ranges::all_of(passage.changes, BelongsInValues)) {
      code =
          Html::Of("<details><summary>As a patch, which may not last</summary>{}</details>", code);
    }
    code += Paragraphs(notes, "faint");
    return code;
  }

 private:
  struct Entry {
    std::string command;
    /// The number of the one that shows it; 0 until then.
    std::size_t passage = 0;
  };

  std::map<ObjectRef, Entry> by_target_;
};

Html ChangeCards(const FixReport& report) {
  const ProvedSet& set = report.remedy.chosen;
  FixCommands commands(set, *report.explanation);
  Html cards;
  std::size_t number = 0;
  for (const ChangePassage& passage : PassagesOf(set, report.wording, kFixesOnPage, kNamesInFix)) {
    ++number;
    cards +=
        Html::Of("<article class=\"card\"><h3>{}. {}</h3>{}<p><b>{}:</b> {}</p>{}{}{}</article>\n",
                 number, passage.headline, Paragraphs({passage.targets}, "faint"),
                 RiskLabel(passage.risk), passage.effect, Paragraphs({passage.evictable}),
                 Paragraphs(passage.cautions, "warning"), commands.Of(passage, number));
  }
  return cards;
}

Html ValuesCards(const ProvedSet& set) {
  Html cards;
  for (const ReleaseValues* values : ValuesOf(set.changes)) {
    const ValuesPassage passage = PassageOnValues(*values, "");
    cards += Html::Of("<article class=\"card\"><h3>{}</h3>{}{}{}{}{}</article>\n", passage.title,
                      CodeToCopy(values->yaml),
                      Paragraphs({passage.basis}, passage.unchecked ? "warning" : "faint"),
                      Paragraphs(passage.cautions, "warning"), Paragraphs(passage.steps),
                      CodeToCopy(passage.command));
  }
  return cards;
}

Html StillHeldList(const FixReport& report) {
  std::size_t left_out = 0;
  std::vector<std::string> lines;
  for (const HeldPassage& passage : HeldPassages(report, kNamesInFix, left_out)) {
    lines.push_back(passage.text);
  }
  if (lines.empty()) return {};
  if (left_out > 0) lines.push_back(fmt::format("and {} more", left_out));
  return Html::Of("<p>Still held:</p>{}", ListItems(lines));
}

}  // namespace

Html FixesOnPage(const Remedy& remedy, const Explanation& explanation) {
  const ProvedSet& set = remedy.chosen;
  const Selection& selection = explanation.selection;
  const FixReport report{.remedy = remedy,
                         .plan = explanation.plan,
                         .wording = {explanation.policy, explanation.plan.now},
                         .provenance = explanation.provenance,
                         .named = !selection.nodes.empty() || !selection.groups.empty(),
                         .explanation = &explanation,
                         .disagreements = explanation.disagreements};
  if (set.changes.empty()) {
    return Html::Of("<section><h2>No fix</h2><p>{}</p>{}</section>\n", NothingToDo(report),
                    StillHeldList(report));
  }
  std::vector<std::string> advice;
  for (const ThinProtection& thin : remedy.advice) {
    if (advice.size() < kNamesInFix) advice.push_back(Capitalized(Describe(thin)) + ".");
  }
  return Html::Of(
      "<section><h2>A proved fix</h2>{}{}{}{}{}"
      "<p class=\"faint\">The same as files, with a script that undoes them:</p>{}</section>\n",
      Paragraphs(
          {Promise(set, kNamesInFix), SideEffects(set, kNamesInFix), DescribeFloors(set.floors)}),
      ChangeCards(report), ValuesCards(set), StillHeldList(report), Paragraphs(advice, "warning"),
      CodeToCopy(FixCommandFor(explanation)));
}

}  // namespace ebb::report
