#include "fix/edit/read_cluster_patch.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fix/edit/fix_folder.h"
#include "fix/edit/server_checks.h"
#include "ingest/syntax/yaml.h"
#include "ingest/write/object_writer.h"

namespace ebb::edit {
namespace {

/// Istio's setting has this name in Helm values, in an IstioOperator and in the ConfigMap.
Json InjectedAnnotations(const Json& document) {
  if (!document.is_object()) return {};
  if (const Json& found = At(document, "injectedAnnotations"); found.is_object()) return found;
  if (TextAt(document, "metadata.name").starts_with("istio-sidecar-injector")) {
    const auto config = ingest::YamlDocumentToJson(TextAt(document, "data.config"));
    return config ? InjectedAnnotations(Json::parse(*config, nullptr, false)) : Json();
  }
  for (const Json& part : document) {
    if (Json found = InjectedAnnotations(part); !found.is_null()) return found;
  }
  return {};
}

/// Whether the API would accept it as a new object, so that what it lacks is meant to be absent.
bool IsWholeManifest(const Json& document, Kind kind) {
  const Json& spec = At(document, "spec");
  if (kind == Kind::kNode)
    return document.contains("spec") && !At(document, "status.allocatable").is_null();
  if (kind == Kind::kPdb) {
    return spec.contains("selector") &&
           spec.contains("minAvailable") != spec.contains("maxUnavailable");
  }
  if (kind == Kind::kNodePool) {
    return !At(spec, "template.spec.nodeClassRef").is_null() &&
           !At(spec, "template.spec.requirements").is_null();
  }
  const Json& containers =
      At(spec, kind == Kind::kPod       ? "containers"
               : kind == Kind::kCronJob ? "jobTemplate.spec.template.spec.containers"
                                        : "template.spec.containers");
  const bool has_images =
      containers.is_array() && !containers.empty() &&
      std::ranges::all_of(containers, [](const Json& one) { return one.contains("image"); });
  if (kind == Kind::kPod || kind == Kind::kJob || kind == Kind::kCronJob) return has_images;
  return has_images && spec.contains("selector");
}

bool HasPods(Kind kind) { return kind == Kind::kPod || InfoOf(kind).has_pod_template; }

/// What the API server would hold once the document is applied to `old`.
Json Applied(Json old, Json document, Kind kind, bool whole, bool recreated) {
  if (kind != Kind::kNode) document.erase("status");
  if (kind == Kind::kPod) {
    if (!recreated) document.erase("spec");  // A pod's spec cannot change.
    if (whole) old["metadata"].erase("annotations");
  } else if (whole) {
    const Json replicas = At(old, "spec.replicas");
    old["spec"] = Json::object();
    if (!replicas.is_null()) old["spec"]["replicas"] = replicas;
  }
  return Patched(std::move(old), document);
}

/// A node that a person describes has joined, and is ready.
Result<Json> Joined(const Json& node) {
  const Json capacity = At(node, "status.capacity");
  const Json allocatable = At(node, "status.allocatable");
  if (!capacity.is_object() && !allocatable.is_object()) {
    return BadInput("there is no such node, and a new one needs status.capacity");
  }
  const Json defaults = {
      {"metadata", {{"labels", {{"kubernetes.io/hostname", At(node, "metadata.name")}}}}},
      {"status",
       {{"capacity", Patched({{"pods", "110"}}, capacity.is_object() ? capacity : allocatable)},
        {"allocatable",
         Patched({{"pods", "110"}}, allocatable.is_object() ? allocatable : capacity)},
        {"conditions", Json::array({{{"type", "Ready"}, {"status", "True"}}})}}}};
  return Patched(defaults, node);
}

/// Kubeflow makes a StatefulSet of the same name, whose pods get the Notebook's own annotations.
Json PatchFromNotebook(const Json& notebook) {
  Json pod = Json::object();
  for (const auto& [from, to] : {std::pair("metadata.annotations", "/metadata/annotations"),
                                 std::pair("spec.template.spec", "/spec")}) {
    if (const Json& part = At(notebook, from); part.is_object()) pod[Json::json_pointer(to)] = part;
  }
  return {{"spec", {{"template", std::move(pod)}}}};
}

class ClusterPatchReader {
 public:
  explicit ClusterPatchReader(const Cluster& cluster) : cluster_(cluster) {}

  Result<> Read(const Json& document, bool is_patch) {
    const std::string kind = TextAt(document, "kind");
    if (TextAt(document, "apiVersion") == "ebb/v1") {
      ++understood_;
      if (kind == kFixKind) {
        EBB_TRY(ReadChangeList(At(document, "previews")));
        return ReadFixIndex(document, read_.cluster_patch);
      }
      if (kind == "Remedy") return ReadChangeList(At(document, "changes"));
      return BadInput(fmt::format("a document of kind {} describes no change", kind));
    }
    if (const Json injected = InjectedAnnotations(document); !injected.is_null()) {
      ++understood_;
      for (const auto& [key, value] : injected.items()) {
        read_.cluster_patch.injected = read_.cluster_patch.injected.With(
            key, value.is_string() ? value.get<std::string>() : Dump(value));
      }
      return {};
    }
    if (kind == "Kustomization" || kind == "Component") return {};
    const auto ref = RefIn(document);
    if (!ref) return BadInput("a manifest or a patch needs kind and metadata.name");
    if (const auto known = KindNamed(kind)) return ReadObject(document, *ref, *known, is_patch);
    if (kind == "Notebook") {
      return ReadObject(PatchFromNotebook(document), {"StatefulSet", ref->key}, Kind::kStatefulSet,
                        true);
    }
    unknown_kinds_.insert(kind);
    return {};
  }

  Result<ReadChanges> Finish(std::vector<std::string> warnings) && {
    const std::string unknown = fmt::format("{}", fmt::join(unknown_kinds_, ", "));
    if (understood_ == 0) {
      return BadInput(unknown.empty() ? "there is no manifest or patch in it"
                                      : "ebb cannot tell the effect of " + unknown);
    }
    if (!unknown.empty()) {
      warnings.push_back(
          fmt::format("The what-if leaves out the kinds that ebb does not read: {}.", unknown));
    }
    if (has_new_pods_) {
      warnings.emplace_back(
          "The what-if leaves out the new pods that controllers made, and so what admission added "
          "to them; to judge a dump as it is, give it with -f.");
    }
    read_.warnings.insert(read_.warnings.begin(), warnings.begin(), warnings.end());
    return std::move(read_);
  }

 private:
  Result<> ReadChangeList(const Json& changes) {
    for (const Json& change : changes) {
      EBB_LET(ref, ParseRef(TextAt(change, "target")));
      const std::string& name = ref.key.name.str();
      const Json& patch = At(change, change.contains("preview") ? "preview" : "patch");
      const auto kind = KindNamed(ref.kind.view());
      Json index = {{"replace", At(change, "replaces")}};
      if (patch.is_object() && kind) {
        EBB_TRY(ReadObject(patch, ref, *kind, true, change.contains("preview")));
      } else if (change.contains("object")) {
        EBB_TRY(Read(change["object"], false));
      } else if (ref.kind == "Flag") {
        index["flags"][name] = At(change, "value");
      } else if (change.contains("max")) {
        index["maximums"][name] = change["max"];
      } else if (change.contains("template")) {
        index["templates"][name] = change["template"];
      } else if (ref.kind == "NodeGroup") {
        index["minimums"][name] = At(change, "min");
      } else if (!change.contains("replaces")) {
        index["delete"].push_back(ref.ToString());
      }
      EBB_TRY(ReadFixIndex(index, read_.cluster_patch));
    }
    return {};
  }

  /// Charts and bases often leave the namespace to the tool that installs them.
  Result<Symbol> NamespaceOf(const ObjectRef& ref, Kind kind) {
    if (!InfoOf(kind).namespaced) return Symbol();
    if (!ref.key.ns.empty()) return ref.key.ns;
    const auto [entry, fresh] = namespaces_by_name_.try_emplace(kind);
    if (fresh) {
      for (const Object& object : cluster_.Objects(kind)) {
        entry->second[KeyOf(object).name].push_back(KeyOf(object).ns);
      }
    }
    const std::vector<Symbol>& found = Lookup(entry->second, ref.key.name);
    if (found.size() == 1) return found.front();
    if (found.empty() || std::ranges::count(found, Symbol("default")) > 0) return Symbol("default");
    return BadInput(fmt::format("{} exists in the namespaces {}; give metadata.namespace",
                                ref.ToString(), fmt::join(found, ", ")));
  }

  Result<> ReadObject(Json document, ObjectRef ref, Kind kind, bool is_patch,
                      bool recreated = false) {
    ++understood_;
    EBB_LET(ns, NamespaceOf(ref, kind));
    ref.key.ns = ns;
    const auto earlier = read_.cluster_patch.objects.find(ref);
    const std::optional<Object> old =
        earlier != read_.cluster_patch.objects.end() ? earlier->second : FindObject(cluster_, ref);
    // A dump has what controllers generate, which follows from their own manifests.
    const bool generated = !At(document, "metadata.ownerReferences").empty();
    if (generated && (kind == Kind::kReplicaSet || (kind == Kind::kPod && !old))) {
      has_new_pods_ = has_new_pods_ || kind == Kind::kPod;
      return {};
    }
    if (At(document, "$patch") == "delete") {
      read_.cluster_patch.deletions.push_back(ref);
      return {};
    }
    const bool whole = !is_patch && IsWholeManifest(document, kind);
    if (old) {
      document = Applied(ingest::ToJson(*old), std::move(document), kind, whole, recreated);
    } else if (is_patch ||
               (!whole && (HasPods(kind) || kind == Kind::kPdb || kind == Kind::kNodePool))) {
      return BadInput(fmt::format("it patches {}, which is not in the cluster", ref.ToString()));
    } else if (kind == Kind::kNode) {
      EBB_LET(joined, Joined(document));
      document = std::move(joined);
    }
    EBB_TRY(CheckAsServerWould(document, kind).map_error([&](const Error& error) {
      return error.In("the API server would refuse " + ref.ToString());
    }));
    if (!ns.empty())
      document = Patched(std::move(document), {{"metadata", {{"namespace", ns.str()}}}});
    EBB_LET(object, ReadDocument(document));
    if (!object) return {};
    NoteUnmodelled(old, *object);
    read_.cluster_patch.objects.insert_or_assign(ref, *object);
    return {};
  }

  void NoteUnmodelled(const std::optional<Object>& old, const Object& object) {
    const auto* workload = std::get_if<WorkloadPtr>(&object);
    if (workload == nullptr) return;
    const std::string name = (*workload)->ref.ToString();
    const Kind kind = KindOf(object);
    if (old && std::get<WorkloadPtr>(*old)->programs != (*workload)->programs) {
      read_.warnings.push_back(fmt::format(
          "The what-if leaves out the new arguments of {}; give them as flags instead.", name));
    } else if (!old && !cluster_.Lists(kind)) {
      read_.warnings.push_back(
          fmt::format("The input has no {} objects, so the what-if cannot tell what {} changes.",
                      InfoOf(kind).name, name));
    }
  }

  const Cluster& cluster_;
  ReadChanges read_;
  std::size_t understood_ = 0;
  bool has_new_pods_ = false;
  std::set<std::string> unknown_kinds_;
  std::map<Kind, HashMap<Symbol, std::vector<Symbol>>> namespaces_by_name_;
};

}  // namespace

Result<ReadChanges> ReadClusterPatch(const ingest::Manifests& manifests, const Cluster& cluster) {
  namespace fs = std::filesystem;
  std::set<fs::path> fixes;
  for (const ingest::Manifest& manifest : manifests.objects) {
    const fs::path file = manifest.file;
    if (file.filename() == kFixIndex) fixes.insert(file.parent_path());
  }
  ClusterPatchReader reader(cluster);
  for (const ingest::Manifest& manifest : manifests.objects) {
    const fs::path file = manifest.file;
    const fs::path folder = file.parent_path();
    const bool in_fix = fixes.contains(folder.parent_path());
    if ((in_fix && (folder.filename() == "undo" || folder.filename() == "values")) ||
        file.stem() == "kustomization")
      continue;
    const auto read = reader.Read(Json::parse(manifest.json, nullptr, false),
                                  in_fix && folder.filename() == "patches");
    if (!read) return Fail(read.error().In(fmt::format("{}:{}", manifest.file, manifest.line)));
  }
  return std::move(reader).Finish(manifests.warnings);
}

Result<ReadChanges> ReadClusterPatch(std::span<const std::string> paths, const Cluster& cluster) {
  EBB_LET(manifests, ingest::ReadManifests(paths));
  return ReadClusterPatch(manifests, cluster);
}

}  // namespace ebb::edit
