#include "fix/repo/build.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/repo/transform.h"
#include "model/kind.h"
#include "rewrite/yaml_documents.h"

namespace ebb::repo {
namespace {

constexpr std::array<std::string_view, 3> kKustomizationNames = {
    "kustomization.yaml", "kustomization.yml", "Kustomization"};

using Resources = std::vector<Resource>;

bool IsRemote(std::string_view entry) {
  const std::string_view host = entry.substr(0, entry.find('/'));
  return Contains(host, ":") || (host != entry && Contains(host, ".") && !host.starts_with('.'));
}

/// The stand-in for all that a remote base holds has no kind.
bool IsStandIn(const Resource& resource) { return !resource.object.contains("kind"); }

/// Call it after anything that may rename the resource.
void NoteKey(Resource& resource) {
  const ObjectKey key = RefOfManifest(resource.object).key;
  if (resource.keys.empty() || resource.keys.back() != key) resource.keys.push_back(key);
}

/// kustomize gives one to a NodePool too, and the server drops it again.
bool TakesNamespace(const Resource& resource) {
  const std::optional<Kind> kind = KindNamed(TextAt(resource.object, "kind"));
  return !kind || InfoOf(*kind).namespaced;
}

void Rename(const std::string& ns, const std::string& prefix, const std::string& suffix,
            Resources& resources) {
  for (Resource& resource : resources) {
    if (IsAnyOf(TextAt(resource.object, "kind"), {"Namespace", "CustomResourceDefinition"}))
      continue;
    Json& metadata = MapAt(resource.object, "metadata");
    if (!ns.empty() && TakesNamespace(resource)) metadata["namespace"] = ns;
    NoteKey(resource);
    metadata["name"] = prefix + TextAt(metadata, "name") + suffix;
    NoteKey(resource);
  }
}

void Label(const Json& pairs, bool templates, bool selectors, const std::vector<Json>& fields,
           Resources& resources) {
  for (Resource& resource : resources) {
    if (templates || selectors) AddToTemplate(resource.object, "labels", pairs);
    if (selectors) AddToSelectors(resource.object, pairs);
    for (const Json& field : fields) {
      if (IsTarget(field, resource))
        AddPairs(resource.object, TextAt(field, "path"), pairs, FlagAt(field, "create"));
    }
  }
}

bool HasBeenNamed(const Resource& resource, const std::string& name) {
  return std::ranges::any_of(resource.keys, [&](const ObjectKey& key) { return key.name == name; });
}

/// A patch with no `target` names its object by any name and namespace that it has had.
bool IsNamedBy(const ObjectRef& ref, const Resource& resource) {
  const auto space = [](const ObjectKey& key) { return key.ns.empty() ? "default" : key.ns.str(); };
  return ref.kind == TextAt(resource.object, "kind") &&
         std::ranges::any_of(resource.keys, [&](const ObjectKey& key) {
           return key.name == ref.key.name && (!resource.manifest || space(key) == space(ref.key));
         });
}

class Builder {
 public:
  Builder(Checkout& checkout, const Assumed& assumed) : checkout_(checkout), assumed_(assumed) {}

  Build Run(const Root& root) && {
    Resources resources;
    if (IsKustomization(root.file)) {
      Kustomize(root.file, resources);
    } else {
      ReadObjects(root.file, resources);
    }
    if (root.deployer) Deploy(*root.deployer, resources);
    for (Resource& resource : resources) {
      if (IsStandIn(resource)) {
        build_.remotes.push_back(std::move(resource));
      } else {
        const ObjectRef ref = RefOfManifest(resource.object);
        build_.resources.emplace(ref, std::move(resource));
      }
    }
    return std::move(build_);
  }

 private:
  void Doubt(const Path& file, std::string_view words) {
    build_.doubts.insert(fmt::format("{}: {}", checkout_.NameOf(file), words));
  }

  /// The places of a file's documents.
  std::vector<Place> Open(const Path& file) {
    build_.files.insert(file);
    const SourceFile& source = checkout_.Read(file);
    if (!source.fault.empty()) Doubt(file, source.fault);
    std::vector<Place> places;
    for (std::size_t at = 0; at < source.documents.size(); ++at) places.push_back({file, at});
    return places;
  }

  /// The same for the string at `place`.
  std::vector<Place> OpenEmbedded(const Place& place) {
    const auto documents = edit::DocumentsOf(TextOf(checkout_.ValueAt(place)));
    if (!documents)
      Doubt(place.file, "an inline patch cannot be read: " + documents.error().message);
    std::vector<Place> places;
    for (std::size_t at = 0; documents && at < documents->size(); ++at)
      places.push_back({place.file, place.document, place.pointer, at});
    return places;
  }

  /// For a string that is either a file's name or its content.
  std::vector<Place> OpenEither(const Place& place) {
    const std::string text = TextOf(checkout_.ValueAt(place));
    return Contains(text, ":") ? OpenEmbedded(place)
                               : Open(Resolved(place.file.parent_path(), text));
  }

  void AddObjects(const Place& place, const Json& value, const Json& list, Resources& resources) {
    const std::string kind = TextAt(value, "kind");
    if (value.is_array()) {
      for (std::size_t at = 0; at < value.size(); ++at)
        AddObjects(place / at, value[at], list, resources);
    } else if (kind.ends_with("List") && value.contains("items")) {
      AddObjects(place / "items", value["items"], value, resources);
    } else if (!TextAt(value, "metadata.name").empty()) {
      Resource resource{.object = value, .manifest = place};
      const std::string of_list = TextAt(list, "kind");
      if (kind.empty() && of_list.size() <= 4) return;
      if (kind.empty()) resource.object["kind"] = of_list.substr(0, of_list.size() - 4);
      NoteKey(resource);
      resources.push_back(std::move(resource));
    }
  }

  void ReadObjects(const Path& file, Resources& resources) {
    for (const Place& place : Open(file))
      AddObjects(place, checkout_.ValueAt(place), {}, resources);
  }

  void AddRemote(const std::string& address, const std::string& ns, Resources& resources) {
    Json stand_in = {{"metadata", {{"name", "*"}, {"namespace", ns}}}};
    NoteKey(resources.emplace_back(Resource{.object = std::move(stand_in), .remote = address}));
    for (auto [it, end] = assumed_.equal_range(address); it != end; ++it)
      NoteKey(resources.emplace_back(Resource{.object = it->second, .remote = address}));
  }

  void Include(const Path& folder, const std::string& entry, Resources& resources) {
    const Path path = Resolved(folder, entry);
    if (const auto nested = KustomizationIn(checkout_, path)) {
      Resources own;
      Kustomize(*nested, own);
      for (Resource& resource : own) resources.push_back(std::move(resource));
    } else if (!checkout_.Has(path) && IsRemote(entry)) {
      AddRemote(entry, {}, resources);
    } else {
      ReadObjects(path, resources);
    }
  }

  /// A component works on all that has been gathered so far.
  void AddComponents(const Path& folder, const Place& place, Resources& resources) {
    const Json settings = checkout_.ValueAt(place);
    for (const Json& entry : ListAt(settings, "components")) {
      if (const auto file = KustomizationIn(checkout_, Resolved(folder, TextOf(entry)))) {
        Kustomize(*file, resources);
      } else {
        Doubt(place.file, fmt::format("the component {} is not in the repository", TextOf(entry)));
      }
    }
  }

  void Kustomize(const Path& file, Resources& resources) {
    if (!open_.insert(file).second) return Doubt(file, "it includes itself");
    const Place place{file};
    Open(file);
    const Json settings = checkout_.ValueAt(place);
    const std::size_t inherited = resources.size();
    for (const char* list : {"resources", "bases"}) {
      for (const Json& entry : ListAt(settings, list))
        Include(file.parent_path(), TextOf(entry), resources);
    }
    for (const Json& chart : ListAt(settings, "helmCharts")) {
      AddRemote(fmt::format("the chart {} {}", TextAt(chart, "name"), TextAt(chart, "releaseName")),
                TextAt(chart, "namespace"), resources);
    }
    AddComponents(file.parent_path(), place, resources);
    for (std::size_t at = inherited; at < resources.size(); ++at)
      resources[at].stops.push_back({file, resources[at].keys.back()});
    Transform(place, resources);
    open_.erase(file);
  }

  void Deploy(const Deployer& deployer, Resources& resources) {
    build_.files.insert(deployer.settings.file);
    AddComponents(deployer.folder, deployer.settings, resources);
    Transform(deployer.settings, resources);
    for (Resource& resource : resources) {
      if (resource.keys.back().ns.empty() && !deployer.default_namespace.empty() &&
          TakesNamespace(resource))
        MapAt(resource.object, "metadata")["namespace"] = deployer.default_namespace;
      NoteKey(resource);
    }
  }

  /// In kustomize's own order.
  void Transform(const Place& place, Resources& resources) {
    const Json settings = checkout_.ValueAt(place);
    const auto each = [&](const char* list, const auto& visit) {
      for (std::size_t at = 0; at < ListAt(settings, list).size(); ++at) visit(place / list / at);
    };
    const auto patch = [&](const Place& entry) { PatchEntry(entry, resources); };
    each("patchesStrategicMerge", [&](const Place& entry) {
      for (const Place& text : OpenEither(entry)) Patch(text, {}, resources);
    });
    each("patches", patch);
    Rename(TextAt(settings, settings.contains("targetNamespace") ? "targetNamespace" : "namespace"),
           TextAt(settings, "namePrefix"), TextAt(settings, "nameSuffix"), resources);
    for (const Json& labels : ListAt(settings, "labels")) {
      std::vector<Json> fields = ListAt(labels, "fields");
      fields.push_back({{"path", "metadata/labels"}, {"create", true}});
      Label(At(labels, "pairs"), FlagAt(labels, "includeTemplates"),
            FlagAt(labels, "includeSelectors"), fields, resources);
    }
    Label(At(settings, "commonLabels"), true, true, {}, resources);
    for (Resource& resource : resources) {
      AddPairs(resource.object, "metadata/labels", At(settings, "commonLabels"), true);
      AddPairs(resource.object, "metadata/annotations", At(settings, "commonAnnotations"), true);
      AddToTemplate(resource.object, "annotations", At(settings, "commonAnnotations"));
    }
    each("patchesJson6902", patch);
    each("replicas", [&](const Place& entry) { SetReplicas(entry, resources); });
    if (!ListAt(settings, "replacements").empty())
      Doubt(place.file, "ebb does not run its replacements");
    each("transformers", [&](const Place& entry) {
      for (const Place& transformer : OpenEither(entry)) RunTransformer(transformer, resources);
    });
  }

  void RunTransformer(const Place& place, Resources& resources) {
    const Json config = checkout_.ValueAt(place);
    const std::string kind = TextAt(config, "kind");
    if (kind == "LabelTransformer") {
      Label(At(config, "labels"), false, false, ListAt(config, "fieldSpecs"), resources);
    } else if (kind == "NamespaceTransformer" && !FlagAt(config, "unsetOnly")) {
      Rename(TextAt(config, "metadata.namespace"), {}, {}, resources);
    } else if (IsAnyOf(kind,
                       {"PrefixTransformer", "SuffixTransformer", "PrefixSuffixTransformer"})) {
      Rename({}, TextAt(config, "prefix"), TextAt(config, "suffix"), resources);
    } else if (kind == "PatchTransformer" && !place.embedded) {
      PatchEntry(place, resources);
    } else if (kind != "ImageTagTransformer") {
      Doubt(place.file, fmt::format("ebb does not run its {}", kind));
    }
  }

  void SetReplicas(const Place& place, Resources& resources) {
    const Json entry = checkout_.ValueAt(place);
    for (Resource& resource : resources) {
      if (IsAnyOf(TextAt(resource.object, "kind"),
                  {"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"}) &&
          HasBeenNamed(resource, TextAt(entry, "name"))) {
        resource.layers.push_back({Layer::Form::kReplicas, place / "count", resource.object});
        MapAt(resource.object, "spec")["replicas"] = At(entry, "count");
      }
    }
  }

  void PatchEntry(const Place& place, Resources& resources) {
    const Json entry = checkout_.ValueAt(place);
    const std::string file = entry.is_string() ? TextOf(entry) : TextAt(entry, "path");
    for (const Place& text : file.empty() ? OpenEmbedded(place / "patch")
                                          : Open(Resolved(place.file.parent_path(), file))) {
      Patch(text, At(entry, "target"), resources);
    }
  }

  void Patch(const Place& place, const Json& target, Resources& resources) {
    const Json patch = checkout_.ValueAt(place);
    const ObjectRef named = target.is_object()
                                ? ObjectRef{TextAt(target, "kind"), {{}, TextAt(target, "name")}}
                                : RefOfManifest(patch);
    bool found = false;
    for (Resource& resource : resources) {
      if (IsStandIn(resource)) continue;
      if (target.is_object() ? !IsTarget(target, resource) : !IsNamedBy(named, resource)) continue;
      found = true;
      resource.layers.push_back(
          {patch.is_array() ? Layer::Form::kJsonPatch : Layer::Form::kMergePatch, place,
           resource.object});
      if (patch.is_array()) {
        ApplyOperations(place.file, patch, resource);
      } else {
        resource.object = MergePatched(resource.object, patch);
      }
      NoteKey(resource);
    }
    std::erase_if(resources, [](const Resource& it) { return !it.object.is_object(); });
    if (!found) build_.sought.insert({named.kind, {{}, named.key.name}});
  }

  void ApplyOperations(const Path& file, const Json& operations, Resource& resource) {
    for (const Json& operation : operations) {
      // An assumed object is the live one, to whose lists the patch has added already.
      const std::string path = TextAt(operation, "path");
      const bool item = path.ends_with("/-") || ParseInteger(BaseName(path)).has_value();
      if (!resource.manifest && item) continue;
      Result<Json> patched = JsonPatched(resource.object, Json::array({operation}));
      if (patched) {
        resource.object = *std::move(patched);
      } else if (resource.manifest) {
        Doubt(file, "a patch does not apply: " + patched.error().message);
      }
    }
  }

  Checkout& checkout_;
  const Assumed& assumed_;
  /// The kustomizations that are being built.
  std::set<Path> open_;
  Build build_;
};

}  // namespace

Build BuildRoot(Checkout& checkout, const Root& root, const Assumed& assumed) {
  return Builder(checkout, assumed).Run(root);
}

bool IsKustomization(const Path& file) {
  return std::ranges::count(kKustomizationNames, file.filename().string()) > 0;
}

std::optional<Path> KustomizationIn(const Checkout& checkout, const Path& folder) {
  for (const std::string_view name : kKustomizationNames) {
    if (checkout.Has(folder / name)) return folder / name;
  }
  return std::nullopt;
}

ObjectRef RefOfManifest(const Json& object) {
  return {TextAt(object, "kind"),
          {TextAt(object, "metadata.namespace"), TextAt(object, "metadata.name")}};
}

}  // namespace ebb::repo
