#include "observe/status/status_text.h"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "observe/event_words.h"
#include "observe/events/event_subjects.h"
#include "report/json_writer.h"
#include "report/sentences/heal_sentences.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

constexpr std::size_t kLongestErrorMessage = 500;
constexpr std::size_t kLongestStatusMessage = 2000;

/// A JSON string is a YAML string too.
std::string YamlQuoted(std::string_view text) {
  std::ostringstream out;
  report::JsonWriter(out, report::JsonWriter::Format::kEmbedded).Value(text);
  return std::move(out).str();
}

/// Plain where YAML reads it back as the same string, because scripts grep for `name: workers`.
std::string YamlName(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_plain = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.' || c == '/';
  };
  std::string lower(name);
  for (char& c : lower) c = is_letter(c) ? static_cast<char>(c | ' ') : c;
  const bool typed =
      std::string_view(" y n yes no on off true false null ").find(" " + lower + " ") !=
      std::string_view::npos;
  const bool plain = !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_plain);
  return plain && !typed ? std::string(name) : YamlQuoted(name);
}

/// All that keeps ebb from working as it should.
std::string StatusMessage(const StatusSnapshot& snapshot, Time now) {
  std::vector<std::string> parts;
  for (const auto& [key, trouble] : snapshot.troubles) parts.push_back(Describe(trouble));
  if (snapshot.plan) {
    for (const Blocker& gate : snapshot.plan->gates) {
      parts.push_back(report::Capitalized(report::Describe(gate, {*snapshot.policy, now})));
    }
    for (const Heal& heal : snapshot.plan->heals) {
      if (!report::NeedsAttention(heal)) continue;
      // Without the condition's age, which would rewrite the status every minute.
      const report::Wording wording{*snapshot.policy, now};
      const std::vector<std::string> holds = report::HoldsOf(heal, *snapshot.plan, wording);
      parts.push_back(fmt::format("The sick node {} {}{}", heal.node->name,
                                  report::StatusOf(heal, wording),
                                  holds.empty() ? "" : ": " + holds.front()));
    }
  }
  for (const auto& [node, wait] : snapshot.waits) {
    parts.push_back(
        fmt::format("The {} of node {} waits for {}",
                    snapshot.removals.contains(node) || wait.aborted ? "removal" : "drain", node,
                    WaitsFor(wait, {*snapshot.policy, now})));
  }
  return Publishable(report::Join(parts, ". "), kLongestStatusMessage);
}

bool IsGrowing(const GroupVerdict& group) { return group.upcoming > 0; }

}  // namespace

std::string GoTime(Time time) {
  const std::string stamp = FormatTime(time);
  std::string fraction = fmt::format(".{:03}", time.time_since_epoch().count() % 1000);
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return fmt::format("{} {}{} +0000 UTC", stamp.substr(0, 10), stamp.substr(11, 8), fraction);
}

class StatusText::Writer {
 public:
  Writer(const Transitions& before, Time now, Time probed, std::string& text)
      : before_(before), now_(now), probed_(FormatTime(probed)), text_(text) {}

  void Cluster(const Plan& plan) {
    const bool halted = std::ranges::find(plan.gates, Reason::kClusterUnhealthy,
                                          &Blocker::reason) != plan.gates.end();
    text_ += "clusterWide:\n";
    Block({}, "health", halted ? "Unhealthy" : "Healthy", Counts(plan.counts));
    Block({}, "scaleUp", std::ranges::any_of(plan.groups, IsGrowing) ? "InProgress" : "NoActivity");
    ScaleDown({}, std::ssize(plan.unneeded));
  }

  void Group(const GroupVerdict& group, std::int64_t candidates) {
    text_ += fmt::format("- name: {}\n", YamlName(group.name.view()));
    Block(group.name, "health", group.healthy ? "Healthy" : "Unhealthy",
          Counts(group.counts) +
              fmt::format("    cloudProviderTarget: {}\n    minSize: {}\n    maxSize: {}\n",
                          group.target,
                          std::max(group.min.value_or(0), group.provider_min.value_or(0)),
                          group.max.value_or(INT32_MAX)));
    if (group.backoff && !IsGrowing(group) && group.healthy) {
      Block(group.name, "scaleUp", "Backoff",
            fmt::format("    backoffInfo:\n      errorCode: {}\n      errorMessage: {}\n",
                        YamlName(Publishable(group.backoff->error_code, kLongestErrorMessage)),
                        YamlQuoted(Publishable(group.backoff->message, kLongestErrorMessage))));
    } else {
      const std::string_view idle = group.healthy ? "NoActivity" : "Unhealthy";
      Block(group.name, "scaleUp", IsGrowing(group) ? "InProgress" : idle);
    }
    ScaleDown(group.name, candidates);
  }

  Transitions TakeTransitions() { return std::move(after_); }

 private:
  static std::string Counts(const NodeCounts& counts) {
    std::string text = fmt::format(
        "    nodeCounts:\n      registered:\n        total: {}\n        ready: {}\n"
        "        notStarted: {}\n        suspended: {}\n",
        counts.registered, counts.ready, counts.starting, counts.suspended);
    if (counts.being_deleted > 0) {
      text += fmt::format("        beingDeleted: {}\n", counts.being_deleted);
    }
    if (counts.unready > 0) {
      text += fmt::format("        unready:\n          total: {}\n          resourceUnready: {}\n",
                          counts.unready, counts.resource_unready);
    }
    return text + fmt::format("      longUnregistered: {}\n      unregistered: {}\n",
                              counts.long_unregistered, counts.unregistered);
  }

  void ScaleDown(const Symbol& group, std::int64_t candidates) {
    if (candidates == 0) return Block(group, "scaleDown", "NoCandidates");
    Block(group, "scaleDown", "CandidatesPresent", fmt::format("    candidates: {}\n", candidates));
  }

  void Block(const Symbol& group, std::string_view name, std::string_view status,
             const std::string& details = {}) {
    const auto old = before_.find({group, name});
    const Time since =
        old != before_.end() && old->second.first == status ? old->second.second : now_;
    after_[{group, name}] = {status, since};
    text_ += fmt::format(
        "  {}:\n    status: {}\n{}    lastProbeTime: \"{}\"\n    lastTransitionTime: \"{}\"\n",
        name, status, details, probed_, FormatTime(since));
  }

  const Transitions& before_;
  Transitions after_;
  Time now_;
  std::string probed_;
  std::string& text_;
};

std::string StatusText::Render(const StatusSnapshot& snapshot, Time now, Time probed) {
  std::string text = fmt::format("time: {}\nautoscalerStatus: {}\n", GoTime(probed),
                                 snapshot.plan ? "Running" : "Initializing");
  if (const std::string message = StatusMessage(snapshot, now); !message.empty()) {
    text += fmt::format("message: {}\n", YamlQuoted(message));
  }
  if (!snapshot.plan) return text;

  const Plan& plan = *snapshot.plan;
  HashMap<Symbol, std::int64_t> candidates;
  for (const Unneeded& unneeded : plan.unneeded) {
    if (const NodeVerdict* const verdict = plan.FindNode(unneeded.node))
      ++candidates[verdict->group];
  }
  Writer writer(transitions_, now, probed, text);
  writer.Cluster(plan);
  if (!plan.groups.empty()) text += "nodeGroups:\n";
  for (const GroupVerdict& group : plan.groups) writer.Group(group, candidates[group.name]);
  transitions_ = writer.TakeTransitions();
  return text;
}

}  // namespace ebb::observe
