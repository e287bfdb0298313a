#include "ingest/declarations.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "ingest/objects/object_reader.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace declarations {
namespace {

using Path = std::filesystem::path;

const Json& FieldOf(const Json& object, const FieldPath& path) {
  const Json* field = &object;
  for (const std::string& key : path) field = &MemberOf(*field, key);
  return *field;
}

bool HasKind(const Manifest& manifest) {
  return !TextAt(Json::parse(manifest.json, nullptr, false), "kind").empty();
}

/// What the kustomizations among the files say of the other files.
class Overlays {
 public:
  explicit Overlays(const Manifests& manifests) {
    for (const Manifest& manifest : manifests.objects) {
      const Path file(manifest.file);
      if (file.stem() != "kustomization" && file.stem() != "Kustomization") continue;
      Add(Json::parse(manifest.json, nullptr, false), file.parent_path());
      any_ = true;
    }
  }

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] bool IsPatch(const Path& file) const {
    return patches_.contains(file.lexically_normal());
  }
  [[nodiscard]] std::string NamespaceOf(const Path& file) const {
    const auto found = namespaces_.find(file.lexically_normal());
    return found == namespaces_.end() ? std::string() : found->second;
  }

 private:
  void Add(const Json& kustomization, const Path& folder) {
    const auto file_of = [&folder](const Json& item) {
      return (folder / TextOf(item.is_object() ? At(item, "path") : item)).lexically_normal();
    };
    for (const char* list : {"patches", "patchesStrategicMerge"}) {
      for (const Json& item : At(kustomization, list)) patches_.insert(file_of(item));
    }
    for (const Json& item : At(kustomization, "resources")) {
      namespaces_[file_of(item)] = TextAt(kustomization, "namespace");
    }
  }

  bool any_ = false;
  std::set<Path> patches_;
  std::map<Path, std::string> namespaces_;
};

/// Rewrites a custom kind as the built-in one that its controller stands for.
void ResolveCustomKind(Json& object, Declared& declared) {
  const std::string api = TextAt(object, "apiVersion");
  const Symbol& kind = declared.origin.ref.kind;
  if (kind == "Rollout" && api.starts_with("argoproj.io/") && At(object, "spec").is_object()) {
    object["kind"] = "Deployment";
    object["spec"].erase("strategy");
  } else if (kind == "Notebook" && api.starts_with("kubeflow.org/") &&
             FieldOf(object, declared.pod_spec).is_object()) {
    // The controller hands the Notebook's own labels and annotations to its pod.
    Json metadata = {{"labels", At(object, "metadata.labels")},
                     {"annotations", At(object, "metadata.annotations")}};
    if (!metadata["labels"].is_object()) metadata["labels"] = Json::object();
    metadata["labels"]["notebook-name"] = declared.origin.ref.key.name.str();
    object["kind"] = "StatefulSet";
    object["spec"]["replicas"] = 1;
    object["spec"]["selector"] = {{"matchLabels", metadata["labels"]}};
    object["spec"]["template"]["metadata"] = std::move(metadata);
    declared.pod_metadata = {"metadata"};
  } else {
    return;
  }
  object["apiVersion"] = "apps/v1";
}

bool HasPods(std::string_view kind) {
  constexpr std::string_view kKinds[] = {
      "Pod",       "Deployment", "ReplicaSet", "StatefulSet",
      "DaemonSet", "Job",        "CronJob",    "ReplicationController"};
  return std::ranges::find(kKinds, kind) != std::end(kKinds);
}

bool IsNodePool(const Json& object) {
  return TextAt(object, "kind") == "NodePool" && TextAt(object, "apiVersion") == "karpenter.sh/v1";
}

/// A kind that `lint` does not read, and that would pass for clean, though it cannot exist.
bool IsMisspelt(const std::string& kind, std::string_view api) {
  if (api.starts_with("apps/") || api.starts_with("batch/"))
    return !kind.empty() && kind != "ControllerRevision";
  return (api == "v1" && Lower(kind) == "pod") ||
         (api.starts_with("policy/") && Lower(kind) == "poddisruptionbudget");
}

Declared::Extent ExtentOf(const Json& object, const Declared& declared) {
  using enum Declared::Extent;
  const std::string kind = TextAt(object, "kind");
  if (kind == "PodDisruptionBudget") {
    return At(object, "spec.selector").is_null() ? kPatch : kWhole;
  }
  if (!HasPods(kind)) return kWhole;
  const Json& containers = At(FieldOf(object, declared.pod_spec), "containers");
  if (!containers.is_array() || containers.empty()) return kPatch;
  if (declared.live || !At(object, "spec.selector").is_null()) return kWhole;
  const bool has_images = std::ranges::all_of(
      containers, [](const Json& container) { return container.contains("image"); });
  if (!has_images) return kPatch;
  const bool needs_selector = kind != "Pod" && kind != "Job" && kind != "CronJob";
  return needs_selector && At(FieldOf(object, declared.pod_metadata), "labels").is_null() ? kBase
                                                                                          : kWhole;
}

std::vector<std::string> IgnoredRules(const Json& object, const Declared& declared) {
  std::vector<std::string> rules;
  for (const FieldPath& metadata : {FieldPath{"metadata"}, declared.pod_metadata}) {
    const std::string list =
        TextOf(FieldOf(object, Extended(metadata, {"annotations", "ebb.dev/lint-ignore"})));
    for (const std::string_view rule : Split(list, ',')) {
      if (!Trim(rule).empty() && std::ranges::find(rules, Trim(rule)) == rules.end()) {
        rules.emplace_back(Trim(rule));
      }
    }
  }
  return rules;
}

/// All but the object and its extent.
Declared Outline(const Json& object, const Manifest& manifest) {
  const std::string kind = TextAt(object, "kind");
  FieldPath pod;
  if (kind == "CronJob") pod = {"spec", "jobTemplate"};
  if (kind != "Pod") pod = Extended(pod, {"spec", "template"});
  const ObjectKey key{TextAt(object, "metadata.namespace"), TextAt(object, "metadata.name")};
  return {.origin = {manifest.file, manifest.line, {kind, key}},
          .live = !TextAt(object, "metadata.uid").empty(),
          .generated = std::ranges::any_of(
              At(object, "metadata.ownerReferences"),
              [](const Json& owner) { return At(owner, "controller") == true; }),
          .pod_metadata = Extended(pod, {"metadata"}),
          .pod_spec = Extended(pod, {"spec"})};
}

class Reader {
 public:
  Reader(const Overlays& overlays, std::string default_namespace)
      : overlays_(overlays), default_namespace_(std::move(default_namespace)) {}

  /// Unset for an object that `lint` has no use for.
  Result<std::optional<Declared>> Read(Json& object, const Manifest& manifest) {
    if (!At(object, "metadata").is_object()) return std::nullopt;
    FillName(object, manifest.file);
    Declared declared = Outline(object, manifest);
    ResolveCustomKind(object, declared);
    const std::string kind = TextAt(object, "kind");
    if (!HasPods(kind) && kind != "PodDisruptionBudget" && kind != "Namespace" &&
        kind != "HorizontalPodAutoscaler" && !IsNodePool(object)) {
      if (IsMisspelt(kind, TextAt(object, "apiVersion")))
        return BadInput(fmt::format("there is no kind {}", Excerpt(kind)));
      return std::nullopt;
    }
    declared.ignored = IgnoredRules(object, declared);
    declared.extent =
        overlays_.IsPatch(manifest.file) ? Declared::Extent::kPatch : ExtentOf(object, declared);
    Result<std::optional<Object>> read = reader_.Read(object.dump());
    if (!read && declared.extent != Declared::Extent::kPatch) return Fail(read.error());
    if (!read || !*read) return std::nullopt;
    declared.object = **std::move(read);
    return declared;
  }

 private:
  void FillName(Json& object, const Path& file) const {
    Json& metadata = object["metadata"];
    if (TextAt(metadata, "name").empty() && metadata.contains("generateName")) {
      metadata["name"] = TextAt(metadata, "generateName");
    }
    if (TextAt(object, "kind") == "Namespace" || IsNodePool(object)) return;
    if (const std::string set = overlays_.NamespaceOf(file); !set.empty()) {
      metadata["namespace"] = set;
    } else if (TextAt(metadata, "namespace").empty()) {
      metadata["namespace"] = default_namespace_;
    }
  }

  const Overlays& overlays_;
  std::string default_namespace_;
  ObjectReader reader_;
};

}  // namespace
}  // namespace declarations

Result<Declarations> Declare(const Manifests& manifests, std::span<const std::string> named_files,
                             const std::string& default_namespace,
                             const DeclarationVisitor& visit) {
  if (std::ranges::none_of(manifests.objects, declarations::HasKind)) {
    return BadInput(fmt::format(
        "the input holds no Kubernetes object{}; for a chart, pipe in the output of helm template",
        manifests.warnings.empty() ? "" : " (" + manifests.warnings.front() + ")"));
  }
  const declarations::Overlays overlays(manifests);
  declarations::Reader reader(overlays, default_namespace);
  Declarations all{.has_overlays = overlays.any(), .warnings = manifests.warnings};
  for (const Manifest& manifest : manifests.objects) {
    Json object = Json::parse(manifest.json, nullptr, false);
    Result<std::optional<Declared>> declared = reader.Read(object, manifest);
    if (declared) {
      visit(object, *declared ? &**declared : nullptr);
      if (*declared) all.objects.push_back(**std::move(declared));
      continue;
    }
    const Error error = declared.error().In(fmt::format("{}:{}", manifest.file, manifest.line));
    if (std::ranges::find(named_files, manifest.file) != named_files.end()) return Fail(error);
    all.warnings.push_back("skipped " + error.message);
  }
  return all;
}

}  // namespace ebb::ingest
