#include "ingest/pasted_report.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/kinds/codec.h"
#include "ingest/objects/field_allowlist.h"
#include "model/karpenter_events.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

using LineWords = std::span<const std::string_view>;

std::vector<std::string_view> WordsOfLine(std::string_view line) {
  constexpr std::string_view kBlanks = " \t\r";
  std::vector<std::string_view> words;
  for (std::size_t at = line.find_first_not_of(kBlanks); at != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_of(kBlanks, at), line.size());
    words.push_back(line.substr(at, end - at));
    at = line.find_first_not_of(kBlanks, end);
  }
  return words;
}

/// The text from the first word to the last, with its own spacing.
std::string_view TextOfWords(LineWords words) {
  if (words.empty()) return {};
  return {words.front().begin(), words.back().end()};
}

std::int32_t PastedNumber(std::string_view word) {
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(ParseInteger(word).value_or(0), 0, INT32_MAX));
}

bool IsAgeCell(std::string_view word) {
  return ParseAge(word) || word == "<unknown>" || word == "<invalid>";
}

/// Reads `5m`, or `5m (x12 over 1h)`, off the front of the words.
void TakeAge(LineWords& words, ClusterEvent& event) {
  event.first = event.last = kPastedAt - ParseAge(words.front()).value_or(Duration(0));
  words = words.subspan(1);
  if (words.size() < 3 || !words[0].starts_with("(x") || !words[2].ends_with(')')) return;
  event.count = std::max(1, PastedNumber(words[0].substr(2)));
  if (const auto age = ParseAge(words[2].substr(0, words[2].size() - 1))) {
    event.first = kPastedAt - *age;
  }
  words = words.subspan(3);
}

/// `pod/web-1`, or `Pod/web-1`.
ObjectRef ObjectInCell(std::string_view cell, const Symbol& ns) {
  const std::string kind = Lower(cell.substr(0, cell.find('/')));
  const auto info =
      std::ranges::find(kKinds, kind, [](const KindInfo& row) { return Lower(row.name); });
  if (info == kKinds.end()) return {kind, {ns, BaseName(cell)}};
  return {info->name, {info->namespaced ? ns : Symbol(), BaseName(cell)}};
}

class PastedReportReader {
 public:
  explicit PastedReportReader(Paste& paste) : paste_(paste) {}

  void Add(std::string_view line) {
    const std::vector<std::string_view> words = WordsOfLine(line);
    if (in_status_ && AddToStatus(line, words)) return;
    if (words.empty()) return;
    paste_.karpenter = paste_.karpenter || Contains(line, "karpenter.sh/nodepool=");
    if (std::exchange(after_status_key_, words[0] == "status:") && words[0] == "----") {
      in_status_ = true;
      described_.kind = "ConfigMap";
      paste_.status.clear();
    } else if (!AddEvent(words)) {
      if (Contains(line, "kubectl ")) return AddCommand(words);
      if (Contains(line, "LAST SEEN")) wide_ = Contains(line, "SUBOBJECT");
      AddField(words, /*indented=*/IsBlank(line.front()));
    }
  }

 private:
  bool AddToStatus(std::string_view line, LineWords words) {
    in_status_ = words.empty() || !IsAnyOf(words[0], {"BinaryData", "Events:", "```"});
    if (in_status_) (paste_.status += line.substr(0, line.find('\r'))) += '\n';
    return in_status_;
  }

  void AddCommand(LineWords words) {
    described_ = {};
    const auto flag = std::ranges::find_if(
        words, [](std::string_view word) { return IsAnyOf(word, {"-n", "--namespace"}); });
    if (words.end() - flag > 1) described_.key.ns = flag[1];
  }

  void AddField(LineWords words, bool indented) {
    if (words.size() < 2) return;
    const std::string_view key = words[0];
    // Volumes have a name too, further in. A ticket may indent all the lines.
    if (key == "Name:" && (!indented || described_.key.name.empty() || after_events_)) {
      described_ = {.key = {{}, words[1]}};
      after_events_ = false;
    }
    if (key == "Namespace:" && described_.kind.empty()) described_.key.ns = words[1];
    if (described_.key.name.empty()) return;
    after_events_ |= key == "Events:" || (key == "Type" && words[1] == "Reason");
    if (key == "Roles:") described_.kind = "Node";
    if (key == "Kind:" && !indented && IsAnyOf(words[1], {"NodeClaim", "NodePool"})) {
      described_.kind = words[1];
    }
    if (key == "Node:" && described_.kind.empty()) {
      described_.kind = known::kPod;
      const std::string_view node = words[1].substr(0, words[1].find('/'));
      paste_.pods.push_back({.ns = described_.key.ns.str(),
                             .name = described_.key.name.str(),
                             .node = std::string(node == "<none>" ? "" : node)});
      described_pod_ = paste_.pods.size() - 1;
    } else if (described_.kind == known::kPod && !after_events_) {
      AddPodField(words, paste_.pods[described_pod_]);
    }
  }

  void AddPodField(LineWords words, PastedPod& pod) {
    const std::string_view key = words[0];
    if (key == "Status:" && pod.status.empty()) pod.status = words[1];
    if (key == "State:") {
      waiting_ = words[1] == "Waiting";
      last_state_ = false;
      restarts_ = {};
    } else if (key == "Last") {
      waiting_ = false;
      last_state_ = true;
    } else if (key == "Reason:") {
      if (waiting_ && IsAnyOf(pod.status, {"Running", "Pending", "PodInitializing"})) {
        pod.status = words[1];
      }
      if (last_state_) restarts_.reason = words[1];
    } else if (key == "Exit" && last_state_) {
      restarts_.exit_code = PastedNumber(words.back());
    } else if (key == "Ready:") {
      ++pod.containers;
      pod.ready += words[1] == "True" ? 1 : 0;
    } else if (key == "Restart") {
      restarts_.count = PastedNumber(words.back());
      if (restarts_.count > pod.restarts.count) pod.restarts = restarts_;
      waiting_ = last_state_ = false;
    }
  }

  /// False for a line that is no event on scheduling or scaling.
  bool AddEvent(LineWords words) {
    const auto type = std::ranges::find_if(
        words, [](std::string_view word) { return IsAnyOf(word, {"Normal", "Warning"}); });
    if (words.end() - type < 4 || !IsScalingReason(type[1])) return false;
    ClusterEvent event{.about = described_,
                       .reason = type[1],
                       .warning = *type == "Warning",
                       .first = kPastedAt,
                       .last = kPastedAt};
    LineWords rest(type + 2, words.end());
    if (IsAgeCell(rest.front())) {
      ReadDescribed(rest, event);
    } else if (Contains(rest.front(), "/")) {
      ReadListed({words.begin(), type}, rest, event);
    } else {
      return false;
    }
    event.message = TextOfWords(rest);
    paste_.karpenter = paste_.karpenter || IsFromKarpenter(event);
    paste_.events.push_back(std::move(event));
    return true;
  }

  /// `TYPE REASON AGE FROM MESSAGE`.
  void ReadDescribed(LineWords& rest, ClusterEvent& event) {
    after_events_ = true;
    TakeAge(rest, event);
    // Some schedulers leave the column blank, and a message of theirs starts with a number.
    if (!rest.empty() && !IsDigit(rest.front().front())) {
      event.source = rest.front();
      rest = rest.subspan(1);
    }
    if (!event.about.kind.empty()) return;
    const bool of_node =
        event.reason == "ScaleDownFailed" ||
        (IsKarpenterEventReason(event.reason.view()) && event.reason != "Nominated");
    event.about.kind = of_node ? Symbol("Node") : known::kPod;
  }

  /// `[NAMESPACE] AGE TYPE REASON OBJECT [SOURCE] MESSAGE [FIRST-SEEN COUNT NAME]`.
  void ReadListed(LineWords before, LineWords& rest, ClusterEvent& event) const {
    const bool has_namespace = before.size() > 1 && IsAgeCell(before[1]);
    event.about = ObjectInCell(rest.front(), has_namespace ? before[0] : described_.key.ns);
    before = before.subspan(has_namespace ? 1 : 0);
    if (!before.empty()) TakeAge(before, event);
    rest = rest.subspan(1);
    if (!wide_ || rest.size() < 5) return;
    const LineWords tail = rest.last(3);
    event.first = kPastedAt - ParseAge(tail[0]).value_or(kPastedAt - event.last);
    event.count = std::max(1, PastedNumber(tail[1]));
    // The source is a component, or `component, instance`.
    const std::size_t source = rest.front().ends_with(',') ? 2 : 1;
    rest = rest.subspan(source, rest.size() - source - tail.size());
  }

  Paste& paste_;
  /// As far as the lines so far tell.
  ObjectRef described_;
  std::size_t described_pod_ = 0;
  /// Of the container that is being described.
  Restarts restarts_;
  bool waiting_ = false;
  bool last_state_ = false;
  bool after_events_ = false;
  bool after_status_key_ = false;
  bool in_status_ = false;
  bool wide_ = false;
};

/// By name; empty for a name that several namespaces have.
HashMap<Symbol, Symbol> NamespacesOfPods(const Cluster& cluster) {
  HashMap<Symbol, Symbol> namespaces;
  for (const auto& [key, pod] : cluster.pods()) {
    const auto [entry, fresh] = namespaces.try_emplace(key.name, key.ns);
    if (!fresh) entry->second = {};
  }
  return namespaces;
}

}  // namespace

std::optional<Duration> ParseAge(std::string_view text) {
  constexpr std::size_t kLongestAge = 8;
  if (text.empty() || text.size() > kLongestAge || !IsDigit(text.front())) return std::nullopt;
  Duration age{0};
  for (const auto& [unit, days] : {std::pair('y', 365), std::pair('d', 1)}) {
    const std::size_t end = text.find(unit);
    if (end == std::string_view::npos) continue;
    const std::optional<std::int64_t> number = ParseInteger(text.substr(0, end));
    if (!number || *number < 0 || *number > 9999) return std::nullopt;
    age += std::chrono::days(*number * days);
    text.remove_prefix(end + 1);
  }
  if (text.empty()) return age;
  const Result<Duration> rest = ParseDuration(text);
  return rest && text != "0" ? std::optional(age + *rest) : std::nullopt;
}

void ReadPastedReport(std::string_view text, Paste& paste) {
  PastedReportReader reader(paste);
  // An event's message has at most a thousand characters.
  constexpr std::size_t kLongestLine = 4096;
  for (const std::string_view line : Split(text, Contains(text, "\n") ? '\n' : '\r')) {
    reader.Add(line.substr(0, kLongestLine));
  }
}

void AddPastedReport(const Paste& paste, Time time, Cluster& cluster) {
  const ObjectKey status{known::kKubeSystem, kStatusConfigMap};
  if (!paste.status.empty() && !cluster.config_maps().contains(status)) {
    cluster.Upsert(Freeze(ConfigMap{.key = status, .data = {{"status", paste.status}}}));
  }
  if (paste.events.empty()) return;
  const HashMap<Symbol, Symbol> namespaces = NamespacesOfPods(cluster);
  for (std::size_t index = 0; index < paste.events.size(); ++index) {
    ClusterEvent event = paste.events[index];
    // Of two with one age, the later line is the newer.
    event.key = {"default", fmt::format("pasted-{:08}", index)};
    event.first += time - kPastedAt;
    event.last += time - kPastedAt;
    ObjectKey& about = event.about.key;
    if (event.about.kind == known::kPod) {
      if (about.ns.empty()) about.ns = Lookup(namespaces, about.name);
      // The time is a guess, so it must not make this seem the event of an earlier pod.
      if (const PodPtr& pod = Lookup(cluster.pods(), about)) {
        event.last = std::max(event.last, pod->created);
      }
    }
    cluster.Upsert(Freeze(std::move(event)));
  }
}

}  // namespace ebb::ingest
