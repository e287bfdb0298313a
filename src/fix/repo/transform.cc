#include "fix/repo/transform.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.h"
#include "fix/edit/merge_patch.h"

namespace ebb::repo {
namespace {

bool MatchesPattern(const Json& target, std::string_view field, const std::string& text) {
  const std::string pattern = TextAt(target, field);
  if (pattern.empty() || pattern == text) return true;
  return pattern.find_first_of(".*+?|[(\\^$") != std::string::npos &&
         RE2::FullMatch(text, RE2(pattern, RE2::Quiet));
}

/// `selector` is as `kubectl -l` takes it.
bool MatchesSelector(const std::string& selector, const Json& labels) {
  static const RE2 kRequirement(
      R"(\s*(!?)\s*([\w./-]+)\s*(?:(==|=|!=)\s*([\w.-]*)|(in|notin)\s*\(([^)]*)\))?\s*(?:,|$))");
  re2::StringPiece rest(selector);
  std::string negated;
  std::string key;
  std::string comparison;
  std::string value;
  std::string membership;
  std::string values;
  while (RE2::Consume(&rest, kRequirement, &negated, &key, &comparison, &value, &membership,
                      &values)) {
    bool holds = labels.contains(key);
    if (holds && !(comparison.empty() && membership.empty())) {
      const std::string own = TextOf(labels[key]);
      holds = std::ranges::any_of(Split(membership.empty() ? value : values, ','),
                                  [&](std::string_view it) { return Trim(it) == own; });
    }
    if (holds == (!negated.empty() || comparison == "!=" || membership == "notin")) return false;
  }
  return rest.empty();
}

}  // namespace

bool IsTarget(const Json& target, const Resource& resource) {
  const Json& object = resource.object;
  if (!MatchesPattern(target, "kind", TextAt(object, "kind"))) return false;
  const std::string api = TextAt(object, "apiVersion");
  const std::size_t slash = api.find('/');
  const auto either = [&](std::string_view field, Symbol ObjectKey::* part) {
    const auto matches = [&](const ObjectKey& key) {
      return MatchesPattern(target, field, (key.*part).empty() ? "default" : (key.*part).str());
    };
    return matches(resource.keys.front()) || matches(resource.keys.back());
  };
  return MatchesPattern(target, "group", slash == std::string::npos ? "" : api.substr(0, slash)) &&
         MatchesPattern(target, "version", std::string(BaseName(api))) &&
         either("name", &ObjectKey::name) && either("namespace", &ObjectKey::ns) &&
         MatchesSelector(TextAt(target, "labelSelector"), At(object, "metadata.labels")) &&
         MatchesSelector(TextAt(target, "annotationSelector"), At(object, "metadata.annotations"));
}

Json MergePatched(const Json& object, Json patch) {
  if (MemberOf(patch, "$patch") == "delete") return {};
  patch.erase("apiVersion");
  patch.erase("kind");
  MapAt(patch, "metadata").erase("name");
  patch["metadata"].erase("namespace");
  // The API replaces a selector whole, but kustomize merges it unless it is told not to.
  if (const Json& given = At(patch, "spec.selector");
      given.is_object() && !given.contains("$patch")) {
    Json merged = At(object, "spec.selector");
    merged.merge_patch(given);
    patch["spec"]["selector"] = std::move(merged);
  }
  return edit::Patched(object, patch);
}

Result<Json> JsonPatched(const Json& object, const Json& operations) {
  Json patched = object;
  // kustomize keeps notes of its own there, so an operation always finds the map.
  MapAt(patched, "metadata.annotations");
  try {
    for (Json operation : operations) {
      // kustomize also replaces a key that a map lacks.
      if (operation.at("op") == "replace" &&
          !patched.contains(Json::json_pointer(TextAt(operation, "path")))) {
        operation["op"] = "add";
      }
      // And it copies an absent field as null.
      if (operation.at("op") == "copy" &&
          !patched.contains(Json::json_pointer(TextAt(operation, "from")))) {
        operation = {{"op", "add"}, {"path", operation.at("path")}, {"value", nullptr}};
      }
      patched = patched.patch(Json::array({operation}));
    }
  } catch (const Json::exception& error) {
    const std::string_view words = error.what();
    return BadInput(std::string(words.substr(words.find("] ") + 2)));
  }
  if (At(patched, "metadata.annotations").empty()) MapAt(patched, "metadata").erase("annotations");
  return patched;
}

void AddPairs(Json& object, std::string_view path, const Json& pairs, bool create) {
  if (!pairs.is_object() || pairs.empty()) return;
  if (object.is_array()) {
    for (Json& item : object) AddPairs(item, path, pairs, create);
    return;
  }
  if (create && object.is_null()) object = Json::object();
  if (!object.is_object()) return;
  if (path.empty()) {
    object.update(pairs);
    return;
  }
  const std::size_t slash = path.find('/');
  std::string key(path.substr(0, slash));
  const bool list = key.ends_with("[]");
  if (list) key.resize(key.size() - 2);
  if (!object.contains(key) && (list || !create)) return;
  AddPairs(object[key], slash == std::string_view::npos ? "" : path.substr(slash + 1), pairs,
           create);
}

void AddToTemplate(Json& object, std::string_view map, const Json& pairs) {
  const std::string kind = TextAt(object, "kind");
  const bool scheduled = kind == "CronJob";
  if (scheduled || IsAnyOf(kind, {"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job",
                                  "ReplicationController"})) {
    AddPairs(object,
             fmt::format("{}spec/template/metadata/{}", scheduled ? "spec/jobTemplate/" : "", map),
             pairs, true);
  }
}

void AddToSelectors(Json& object, const Json& pairs) {
  const std::string kind = TextAt(object, "kind");
  const bool spreads = kind == "Deployment" || kind == "StatefulSet";
  const bool required = spreads || kind == "ReplicaSet" || kind == "DaemonSet";
  if (required || kind == "Job" || kind == "PodDisruptionBudget")
    AddPairs(object, "spec/selector/matchLabels", pairs, required);
  if (!spreads) return;
  const auto add = [&](std::string_view terms) {
    AddPairs(object, fmt::format("spec/template/spec/{}/labelSelector/matchLabels", terms), pairs,
             false);
  };
  add("topologySpreadConstraints");
  for (const char* peers : {"podAffinity", "podAntiAffinity"}) {
    add(fmt::format("affinity/{}/requiredDuringSchedulingIgnoredDuringExecution", peers));
    add(fmt::format("affinity/{}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
                    peers));
  }
}

}  // namespace ebb::repo
