#include "explain/heal_report.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/sentences/heal_sentences.h"
#include "report/sentences/node_problems.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr auto kHealActionNames = std::to_array<std::string_view>({"replace", "drain", "cordon"});
constexpr auto kReplacementNames = std::to_array<std::string_view>({"none", "first", "afterwards"});

std::vector<const Heal*> SelectedHeals(const Explanation& explanation) {
  std::vector<const Heal*> heals;
  if (explanation.plan.heals.empty()) return heals;
  HashSet<Symbol> selected;
  for (const NodeVerdict* verdict : SelectedNodes(explanation.plan, explanation.selection)) {
    selected.insert(verdict->node->name);
  }
  for (const Heal& heal : explanation.plan.heals) {
    if (selected.contains(heal.node->name)) heals.push_back(&heal);
  }
  return heals;
}

void SuggestHealing(const Explanation& explanation, Printer& out) {
  std::set<std::string> conditions;
  for (const NodeVerdict* verdict : SelectedNodes(explanation.plan, explanation.selection)) {
    if (verdict->node->IsControlPlane() || verdict->karpenter) continue;
    for (std::string& fault : FaultsOf(*verdict->node)) conditions.insert(std::move(fault));
    const NodeCondition* ready = verdict->node->FindCondition(known::kReady);
    if (verdict->state == NodeState::kUnready && ready != nullptr && ready->status != "True") {
      conditions.insert(fmt::format("Ready={},5m", ready->status));
    }
  }
  if (conditions.empty()) return;
  std::vector<std::string> flags;
  flags.reserve(conditions.size());
  for (const std::string& condition : conditions)
    flags.push_back(ShellWord("--heal-condition=" + condition));
  out.Paragraph(
      {"Healing is off. To see what it would do, add ", {Join(flags, " "), Tone::kCommand}});
}

void PrintHeal(const Heal& heal, const Explanation& explanation, std::size_t limit, Printer& out) {
  const Wording wording{explanation.policy, explanation.plan.now};
  const std::string course = CourseOf(heal, explanation.plan, wording);
  out.Bullet({{heal.node->name.str(), Tone::kStrong},
              fmt::format(" {}, and {}.", SymptomOf(heal, wording), StatusOf(heal, wording)),
              course.empty() ? "" : " " + Capitalized(course) + "."});
  const std::vector<std::string> holds = HoldsOf(heal, explanation.plan, wording);
  for (std::size_t index = 0; index < std::min(holds.size(), limit); ++index) {
    out.Bullet({{"Held: " + holds[index] + ".", Tone::kWarning}}, 2);
  }
  if (holds.size() > limit) out.Bullet({fmt::format("and {} more", holds.size() - limit)}, 2);
}

void WriteMoves(const std::vector<Move>& unsorted, JsonWriter& json) {
  std::vector<Move> moves = unsorted;
  std::ranges::sort(moves, {}, [](const Move& move) { return move.pod->key; });
  json.Array("moves", moves, [&](const Move& move) {
    json.BeginObject(Layout::kLine)
        .Field("pod", move.pod->key)
        .FieldOrNull("to", move.to.view())
        .EndObject();
  });
}

template <typename Finding>
void WriteHealFindings(std::string_view key, const std::vector<Finding>& findings,
                       const Wording& wording, JsonWriter& json) {
  json.Array(key, findings, [&](const Finding& finding) {
    json.BeginObject(Layout::kLine).Field("reason", NameOf(finding.reason));
    if (finding.pod) json.Field("pod", finding.pod->key).Field("workload", finding.workload);
    json.Field("message", Statement(finding, wording)).EndObject();
  });
}

}  // namespace

void PrintHeals(const Explanation& explanation, std::size_t limit, Printer& out) {
  std::vector<const Heal*> heals = SelectedHeals(explanation);
  if (!explanation.policy.heal.enabled()) SuggestHealing(explanation, out);
  if (heals.empty()) return;
  out.Heading("Healing");
  // The breaker's own sentence has said why, for all of them.
  std::vector<std::string> halted;
  std::erase_if(heals, [&](const Heal* heal) {
    if (heal->step != Heal::Step::kHalted) return false;
    halted.push_back(heal->node->name.str());
    return !NeedsAttention(*heal);
  });
  if (!halted.empty()) {
    out.Bullet(
        {fmt::format("{} {} not healed while the breaker is tripped: see --reason HealingHalted.",
                     ListOf(halted, limit), Agree(std::ssize(halted), "is", "are"))});
  }
  for (const ScaleUp& up : explanation.plan.scale_ups) {
    if (halted.empty() || up.cause != ScaleUp::Cause::kReplacement) continue;
    out.Bullet({fmt::format("The group {} grows from {} to {}, for the pods of dead nodes.",
                            up.group, up.from, up.to)});
  }
  std::ranges::stable_partition(heals, [](const Heal* heal) { return NeedsAttention(*heal); });
  for (std::size_t index = 0; index < std::min(heals.size(), limit); ++index) {
    PrintHeal(*heals[index], explanation, limit, out);
  }
  if (heals.size() > limit) out.Bullet({fmt::format("and {} more", heals.size() - limit)});
}

std::vector<std::string> HealLines(const Explanation& explanation) {
  std::vector<std::string> lines;
  for (const Heal* heal : SelectedHeals(explanation)) {
    if (heal->step == Heal::Step::kHalted && !NeedsAttention(*heal)) continue;
    lines.push_back(
        fmt::format("{} {}.", heal->node->name,
                    Describe(*heal, explanation.plan, {explanation.policy, explanation.plan.now})));
  }
  return lines;
}

void WriteHeals(const Explanation& explanation, JsonWriter& json) {
  const Wording wording{explanation.policy, explanation.plan.now};
  json.Array("heals", SelectedHeals(explanation), [&](const Heal* heal) {
    json.BeginObject().Field("node", heal->node->name).FieldOrNull("group", heal->group.view());
    json.Field("condition", fmt::format("{}={}", heal->condition.type, heal->condition.status));
    json.Field("since", heal->since).Field("step", NameOf(heal->step)).Field("until", heal->until);
    json.Field("action", kHealActionNames.at(static_cast<std::size_t>(heal->action)));
    json.Field("replacement", kReplacementNames.at(static_cast<std::size_t>(heal->replacement)));
    json.Field("message", Describe(*heal, explanation.plan, wording));
    WriteHealFindings("holds", heal->blockers, wording, json);
    WriteMoves(heal->moves, json);
    json.EndObject();
  });
}

void WriteText(const DrainPreview& preview, const Policy& policy, Time now, const Style& style,
               std::ostream& out) {
  const Wording wording{policy, now};
  Printer printer(out, style);
  const Symbol& name = preview.node->name;
  if (preview.holds.empty()) {
    printer.Paragraph({{fmt::format("{} can be drained: {} to evict.", name,
                                    Count(std::ssize(preview.moves), "pod")),
                        Tone::kGood}});
  } else {
    printer.Paragraph({{fmt::format("{} cannot be drained.", name), Tone::kBad}});
  }
  for (const Blocker& hold : preview.holds)
    printer.Bullet({Capitalized(Statement(hold, wording)) + "."});

  Table table{.columns = {{"POD"}, {"GOES TO"}}};
  for (const Move& move : preview.moves) {
    const bool held = std::ranges::count(preview.holds, move.pod, &Blocker::pod) > 0;
    table.rows.push_back({move.pod->key.ToString(),
                          held ? Span("held", Tone::kWarning)
                          : move.pod->controller.empty()
                              ? Span("nowhere: nothing starts it again", Tone::kWarning)
                          : move.to.empty() ? Span("pending, unless there is room", Tone::kWarning)
                                            : Span(move.to.str())});
  }
  for (const PodPtr& pod : preview.staying) {
    table.rows.push_back(
        {pod->key.ToString(),
         Span(pod->IsMirror() ? "stays: a static pod" : "stays: a DaemonSet's", Tone::kFaint)});
  }
  printer.Gap();
  if (!table.rows.empty()) printer.Print(table);
  if (!preview.hazards.empty()) printer.Heading("Watch out");
  for (const Hazard& hazard : preview.hazards)
    printer.Bullet({Capitalized(Statement(hazard, wording)) + "."});
  if (preview.overrides.empty()) return;
  printer.Gap();
  printer.Paragraph(
      {"To evict these pods all the same, add ", {Join(preview.overrides, " "), Tone::kCommand}});
}

void WriteJson(const DrainPreview& preview, const Policy& policy, Time now, bool drained,
               std::ostream& out) {
  const Wording wording{policy, now};
  JsonWriter json(out);
  json.BeginDocument("Drain").Field("node", preview.node->name);
  json.Field("drainable", preview.holds.empty()).Field("drained", drained);
  WriteHealFindings("holds", preview.holds, wording, json);
  WriteHealFindings("hazards", preview.hazards, wording, json);
  WriteMoves(preview.moves, json);
  json.Array("staying", preview.staying, [&](const PodPtr& pod) { json.Value(pod->key); });
  json.EndObject();
}

}  // namespace ebb::report
