#include <algorithm>
#include <cctype>
#include <string>

#include "decide/drain_rules.h"
#include "model/text.h"
#include "model/well_known.h"

namespace ebb::decide {
namespace {

using Fault = AnnotationProblem::Fault;

/// The last part of a key or a value, in lower case, without separators or stray quotes.
std::string Essence(std::string_view text) {
  std::string essence;
  for (const unsigned char c : text.substr(text.rfind('/') + 1)) {
    if (std::isalnum(c) != 0) essence += static_cast<char>(std::tolower(c));
  }
  return essence;
}

/// Whether `key` is a try at `right`, and no other tool's own key.
bool IsAttemptAt(const Symbol& key, const Symbol& right) {
  constexpr std::size_t kShortest = 9;
  const std::string_view text = key.view();
  if (text.size() < kShortest || key == right) return key == right;
  // Most keys hold none of these, which spares the costly comparison.
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (!has("scal") && !has("vict") && !has("afe")) return false;
  const std::string essence = Essence(text);
  const std::string wanted = Essence(right.view());
  return essence.ends_with(wanted) || EditDistance(essence, wanted) <= 2;
}

Symbol RightEvictionValue(const Symbol& value) {
  const std::string essence = Essence(value.view());
  if (essence == "true" || essence == "yes" || essence == "1") return known::kTrue;
  if (essence == "oncompletion") return known::kOnCompletion;
  return known::kFalse;  // Where the intent is unclear, the advice must not expose the pod.
}

/// Reports a key that is absent from `annotations`, though a near miss of it is there or is a
/// label.
void FindMisplaced(const Labels& annotations, const Labels& labels, const Symbol& right,
                   std::vector<AnnotationProblem>& problems) {
  if (annotations.Has(right)) return;
  const auto right_label = [&](const Label& written) {
    return Label(
        right, right == known::kSafeToEvict ? RightEvictionValue(written.second) : written.second);
  };
  for (const Label& entry : annotations) {
    if (IsAttemptAt(entry.first, right)) {
      problems.push_back({Fault::kMisspeltKey, entry, right_label(entry)});
    }
  }
  for (const Label& entry : labels) {
    if (IsAttemptAt(entry.first, right)) {
      problems.push_back({Fault::kIsLabel, entry, right_label(entry)});
    }
  }
}

void FindOnWorkload(const Cluster& cluster, const Pod& pod,
                    std::vector<AnnotationProblem>& problems) {
  if (pod.controller.empty()) return;
  const WorkloadPtr& workload = Lookup(cluster.workloads(), cluster.WorkloadOf(pod));
  if (!workload) return;
  for (const Symbol* right : {&known::kSafeToEvict, &known::kSafeLocalVolumes}) {
    if (pod.annotations.Has(*right)) continue;
    for (const Label& entry : workload->annotations) {
      if (!IsAttemptAt(entry.first, *right)) continue;
      const Symbol value =
          *right == known::kSafeToEvict ? RightEvictionValue(entry.second) : entry.second;
      problems.push_back({Fault::kOnWorkload, entry, {*right, value}, workload->ref});
    }
  }
}

void CheckEvictionValue(const Rules& rules, const Pod& pod,
                        std::vector<AnnotationProblem>& problems) {
  const Symbol* value = pod.annotations.Find(known::kSafeToEvict);
  if (value == nullptr || *value == known::kTrue || *value == known::kFalse) return;
  const Label written(known::kSafeToEvict, *value);
  if (*value != known::kOnCompletion) {
    problems.push_back({Fault::kWrongValue, written, {written.first, RightEvictionValue(*value)}});
  } else if (!rules.on_completion_annotation) {
    problems.push_back({Fault::kVersionTooEarly, written, {written.first, known::kFalse}});
  }
}

/// A name that matches no volume matters only while some volume still blocks.
void CheckVolumeList(const Policy& policy, const Pod& pod,
                     std::vector<AnnotationProblem>& problems) {
  const Symbol* value = pod.annotations.Find(known::kSafeLocalVolumes);
  if (value == nullptr) return;
  const std::optional<LocalStorage> blocking = BlockingStorage(policy, pod);
  if (!blocking) return;
  const Label written(known::kSafeLocalVolumes, *value);
  if (!policy.rules.local_volumes_annotation) {
    problems.push_back({Fault::kVersionTooEarly, written, {known::kSafeToEvict, known::kTrue}});
    return;
  }
  const auto& volumes = pod.shape->local_volumes;
  const auto names = Split(value->view(), ',');
  const auto is_volume = [&](std::string_view name) {
    return std::ranges::any_of(volumes, [&](const LocalVolume& each) { return each.name == name; });
  };
  if (std::ranges::all_of(names, is_volume)) return;
  // Only the volumes that the list was plainly meant to name; if there is none, all that block.
  std::string meant;
  std::string all;
  for (const LocalVolume& volume : volumes) {
    const auto near = [&](std::string_view name) {
      return is_volume(name) ? volume.name == name
                             : EditDistance(Trim(name), volume.name.view()) <= 2;
    };
    const bool named = std::ranges::any_of(names, near);
    if (named) meant += volume.name.str() + ',';
    if (named || std::ranges::find(blocking->volumes, volume) != blocking->volumes.end()) {
      all += volume.name.str() + ',';
    }
  }
  std::string& right = meant.empty() ? all : meant;
  right.pop_back();
  problems.push_back({Fault::kUnknownVolume, written, {written.first, right}});
}

}  // namespace

std::vector<AnnotationProblem> IneffectiveAnnotations(const Cluster& cluster, const Policy& policy,
                                                      const Pod& pod) {
  std::vector<AnnotationProblem> problems;
  FindMisplaced(pod.annotations, pod.labels, known::kSafeToEvict, problems);
  FindMisplaced(pod.annotations, pod.labels, known::kSafeLocalVolumes, problems);
  FindOnWorkload(cluster, pod, problems);
  CheckEvictionValue(policy.rules, pod, problems);
  CheckVolumeList(policy, pod, problems);
  return problems;
}

std::vector<AnnotationProblem> IneffectiveAnnotations(const Node& node) {
  std::vector<AnnotationProblem> problems;
  FindMisplaced(node.annotations, node.labels, known::kScaleDownDisabled, problems);
  const Symbol& value = node.annotations.Get(known::kScaleDownDisabled);
  if (!value.empty() && value != known::kTrue && RightEvictionValue(value) == known::kTrue) {
    problems.push_back({Fault::kWrongValue,
                        {known::kScaleDownDisabled, value},
                        {known::kScaleDownDisabled, known::kTrue}});
  }
  return problems;
}

}  // namespace ebb::decide
