#include "fix/helm/keys.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "fix/model/addons.h"

namespace ebb::helm {
namespace {

using KeyPath = std::vector<std::string>;
/// From a field, or a dotted part of one, to its key.
using KeyMap = std::map<std::string, KeyPath>;

/// Each costs a run of helm.
constexpr std::size_t kMostKeysTried = 8;

Json Nested(const KeyPath& path, Json value) {
  for (auto key = path.rbegin(); key != path.rend(); ++key) {
    Json outer = Json::object();
    outer[*key] = std::move(value);
    value = std::move(outer);
  }
  return value;
}

const Json& ValueAt(const Json& values, const KeyPath& path) {
  const Json* value = &values;
  for (const std::string& key : path) value = &MemberOf(*value, key);
  return *value;
}

bool HasEntry(const Json& list, const Json& entry) {
  return std::any_of(list.begin(), list.end(),
                     [&](const Json& it) { return SameValue(it, entry); });
}

/// A list in values replaces the one before it, and a template may add entries of its own. So each
/// list becomes the one in `current`, changed just as the object's is.
Json KeepingEntries(const Json& value, const Json& before, const Json& current) {
  if (value.is_object()) {
    Json kept = value;
    for (const auto& [key, member] : value.items()) {
      kept[key] = KeepingEntries(member, MemberOf(before, key), MemberOf(current, key));
    }
    return kept;
  }
  if (!value.is_array() || !(current.is_array() || current.is_null())) return value;
  Json list = Json::array();
  for (const Json& entry : current) {
    if (HasEntry(value, entry) || !HasEntry(before, entry)) list.push_back(entry);
  }
  for (const Json& entry : value) {
    if (!HasEntry(before, entry) && !HasEntry(list, entry)) list.push_back(entry);
  }
  return list;
}

/// `current` is null to give lists whole.
bool Place(const std::string& field, const Json& value, const Json& before, const KeyMap& key_map,
           const Json* current, Candidate& candidate) {
  if (const auto found = key_map.find(field); found != key_map.end()) {
    const KeyPath& path = found->second;
    candidate.keys.push_back(fmt::format("{}", fmt::join(path, ".")));
    Json placed =
        current == nullptr ? value : KeepingEntries(value, before, ValueAt(*current, path));
    // A null would bring the chart's default back.
    if (placed.is_null() && before.is_array()) placed = Json::array();
    return AddValues(candidate.values, Nested(path, std::move(placed)));
  }
  return value.is_object() && !value.empty() &&
         std::ranges::all_of(value.items(), [&](const auto& part) {
           return Place(field + "." + part.key(), part.value(), MemberOf(before, part.key()),
                        key_map, current, candidate);
         });
}

std::optional<Candidate> Placed(const FieldEdit& edit, const KeyMap& key_map,
                                const Json* current = nullptr) {
  Candidate candidate{Json::object(), {}};
  if (!Place(edit.field, edit.value, edit.before, key_map, current, candidate)) return std::nullopt;
  return candidate;
}

/// `switches` are the values beside the limit that make the chart render a budget.
FieldEdit WithSwitches(FieldEdit edit, const Json& switches) {
  if (edit.field != "budget") return edit;
  if (edit.before.is_null()) {
    Json value = switches;
    Overlay(value, edit.value);
    edit.value = std::move(value);
  } else if (edit.value.is_null()) {
    for (const auto& [key, value] : switches.items()) {
      if (value == true) edit.value[key] = false;
    }
  }
  return edit;
}

Json SwitchesIn(const Json& budget) {
  Json switches = Json::object();
  for (const char* key : {"enabled", "create"}) {
    if (budget.contains(key)) switches[key] = true;
  }
  if (!SameValue(At(budget, "minAvailable"), Json())) switches["minAvailable"] = nullptr;
  return switches;
}

std::optional<Candidate> ByRow(const Json& row, FieldEdit edit, const Json* current) {
  const bool adds_or_deletes =
      edit.field == "budget" && (edit.before.is_null() || edit.value.is_null());
  if (!edit.container.empty() || (adds_or_deletes && !row.contains("newBudget")))
    return std::nullopt;
  KeyMap key_map;
  for (const auto& [field, key] : At(row, "values").items()) {
    const std::string dotted = TextOf(key);
    for (const std::string_view part : Split(dotted, '.')) key_map[field].emplace_back(part);
  }
  if (edit.field == "tolerations" && edit.value.is_array() && current == nullptr) {
    std::erase_if(edit.value.get_ref<Json::array_t&>(), [&](const Json& entry) {
      return HasEntry(At(row, "ownTolerations"), At(entry, "key")) && HasEntry(edit.before, entry);
    });
  }
  return Placed(WithSwitches(std::move(edit), At(row, "newBudget")), key_map, current);
}

std::string CamelCase(std::string_view name) {
  std::string key;
  bool upper = false;
  for (const char c : name) {
    if (c != '-') key += upper ? static_cast<char>(std::toupper(static_cast<unsigned char>(c))) : c;
    upper = c == '-';
  }
  return key;
}

std::string ComponentKey(const ManagedChange& change) {
  const Symbol& component = change.labels.Get("app.kubernetes.io/component");
  return CamelCase((component.empty() ? change.labels.Get("component") : component).view());
}

void FindKeys(const Json& values, const std::string& key, KeyPath& path,
              std::vector<KeyPath>& found) {
  if (!values.is_object()) return;
  for (const auto& [name, value] : values.items()) {
    path.push_back(name);
    if (name == key) found.push_back(path);
    FindKeys(value, key, path, found);
    path.pop_back();
  }
}

/// Higher for a key under sections that are named like the workload, and lower under any other.
int Likeness(const KeyPath& path, const ManagedChange& change, const FieldEdit& edit) {
  const std::string names = Lower(CamelCase(change.workload.key.name.view()) + " " +
                                  ComponentKey(change) + " " + CamelCase(edit.container));
  int score = 0;
  for (std::size_t at = 0; at + 1 < path.size(); ++at) {
    score += Contains(names, Lower(CamelCase(path[at]))) ? 2 : -1;
  }
  return score;
}

/// The fields or parts of fields, each with a key that the chart has or may well take.
std::vector<std::pair<std::string, KeyPath>> KeysToTry(const ManagedChange& change,
                                                       const FieldEdit& edit, const Json& current) {
  std::vector<std::pair<std::string, KeyPath>> keys;
  for (const auto& [field, names] : ValueConventions().items()) {
    if (field != edit.field && !field.starts_with(edit.field + ".")) continue;
    for (const Json& name : names) {
      KeyPath root;
      std::vector<KeyPath> found;
      FindKeys(current, TextOf(name), root, found);
      for (KeyPath& path : found) keys.emplace_back(field, std::move(path));
    }
  }
  std::ranges::stable_sort(keys, std::greater(),
                           [&](const auto& key) { return Likeness(key.second, change, edit); });
  keys.resize(std::min(keys.size(), kMostKeysTried));
  // Many charts read keys that their values only mention in a comment.
  for (const Json& name : MemberOf(ValueConventions(), edit.field)) {
    const std::string component = ComponentKey(change);
    if (!component.empty()) keys.emplace_back(edit.field, KeyPath{component, TextOf(name)});
    keys.emplace_back(edit.field, KeyPath{TextOf(name)});
  }
  return keys;
}

/// Helm takes a null out only with a default, so one over the user's own key may reach the schema
/// or the manifest. This moves such nulls from `values` to the result.
Json TakeNulls(Json& values, const Json& defaults, const Json& given) {
  Json unset = Json::object();
  if (!values.is_object()) return unset;
  for (const auto& [key, own] : given.items()) {
    if (!given.is_object() || !values.contains(key)) continue;
    if (values[key].is_null()) {
      unset[key] = nullptr;
      if (!defaults.contains(key)) values.erase(key);
    } else if (Json inner = TakeNulls(values[key], MemberOf(defaults, key), own); !inner.empty()) {
      unset[key] = std::move(inner);
    }
  }
  return unset;
}

}  // namespace

Candidate Candidate::Under(const std::vector<std::string>& subchart) const {
  Candidate nested{Nested(subchart, values), keys, unset.empty() ? unset : Nested(subchart, unset)};
  if (subchart.empty()) return nested;
  for (std::string& key : nested.keys) key = fmt::format("{}.{}", fmt::join(subchart, "."), key);
  return nested;
}

bool AddValues(Json& values, const Json& more) {
  if (!values.is_object() || !more.is_object()) return values == more;
  Json merged = values;
  for (const auto& [key, value] : more.items()) {
    if (!merged.contains(key)) {
      merged[key] = value;
    } else if (!AddValues(merged[key], value)) {
      return false;
    }
  }
  values = std::move(merged);
  return true;
}

std::optional<Candidate> FromTable(const ManagedChange& change, const FieldEdit& edit) {
  return ByRow(*change.row, edit, nullptr);
}

std::optional<Candidate> FromConvention(const ManagedChange& change, const FieldEdit& edit,
                                        bool one_of_many) {
  const Json& names = MemberOf(ValueConventions(), edit.field);
  if (names.empty()) return std::nullopt;
  KeyPath path;
  if (one_of_many && !ComponentKey(change).empty()) path.push_back(ComponentKey(change));
  if (!edit.container.empty()) path.push_back(CamelCase(edit.container));
  path.push_back(TextOf(names.front()));
  return Placed(WithSwitches(edit, {{"enabled", true}}), {{edit.field, path}});
}

std::vector<Candidate> FromChart(const ManagedChange& change, const FieldEdit& edit,
                                 const Json& defaults, const Json& given) {
  Json current = defaults;
  Overlay(current, given);
  std::vector<Candidate> candidates;
  const auto add = [&](std::optional<Candidate> candidate) {
    if (!candidate || std::ranges::count(candidates, candidate->values, &Candidate::values) > 0)
      return;
    candidates.push_back(*candidate);
    candidate->unset = TakeNulls(candidate->values, defaults, given);
    if (!candidate->unset.empty()) candidates.push_back(std::move(*candidate));
  };
  add(ByRow(*change.row, edit, &current));
  add(ByRow(*change.row, edit, nullptr));
  for (const auto& [field, path] : KeysToTry(change, edit, current)) {
    const KeyMap key_map{{field, path}};
    const FieldEdit switched = WithSwitches(edit, SwitchesIn(ValueAt(current, path)));
    add(Placed(switched, key_map, &current));
    add(Placed(switched, key_map));
    if (ValueAt(current, path).empty())
      add(Placed(WithSwitches(edit, {{"enabled", true}}), key_map));
  }
  return candidates;
}

}  // namespace ebb::helm
