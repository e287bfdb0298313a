#include "fix/repo/rebase.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/edit/merge_patch.h"
#include "model/objects/quantity.h"

namespace ebb::repo {
namespace {

tl::unexpected<Error> Diverged(const std::string& field) {
  return BadInput(fmt::format(
      "the repository and the cluster differ in its {}; deploy the repository, and run this again",
      field));
}

/// Quotes do not count, nor how an amount is spelt, as `1` or as `1000m`.
bool SameValue(const Json& a, const Json& b) {
  const auto text = [](const Json& it) { return it.is_string() ? TextOf(it) : Dump(it); };
  if (text(a) == text(b)) return true;
  const Result<Quantity> first = Quantity::Parse(text(a));
  const Result<Quantity> second = Quantity::Parse(text(b));
  return first && second && *first == *second;
}

/// Whether the source and the live object would have the same here, if one came from the other.
bool IsComparable(const std::string& field, const Json& own, const Json& old) {
  // The server adds to `rollingUpdate`.
  if (own.is_object()) return old.is_object() && field != "rollingUpdate";
  // ebb may not have read a field, but it reads each annotation that it sets.
  return !own.is_null() && (!old.is_null() || Contains(field, "/"));
}

Json ItemNamed(const Json& list, const Json& name) {
  for (const Json& item : list) {
    if (!name.is_null() && MemberOf(item, "name") == name) return item;
  }
  return {};
}

bool HasItem(const Json& list, const Json& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

std::vector<Json> ItemsOnlyIn(const Json& list, const Json& other) {
  std::vector<Json> items;
  for (const Json& item : list) {
    if (!HasItem(other, item)) items.push_back(item);
  }
  return items;
}

/// Makes in `own` the removals and additions that lead from `old` to `fresh`.
Result<Json> MergedList(const std::string& field, Json own, const Json& old, const Json& fresh) {
  const std::vector<Json> removed = ItemsOnlyIn(old, fresh);
  const std::vector<Json> added = ItemsOnlyIn(ItemsOnlyIn(fresh, old), own);
  std::size_t next = 0;
  for (const Json& item : removed) {
    const auto found = std::find(own.begin(), own.end(), item);
    if (found == own.end()) {
      if (!added.empty()) return Diverged(field);
    } else if (next < added.size()) {
      *found = added[next++];
    } else {
      own.erase(found);
    }
  }
  for (; next < added.size(); ++next) own.push_back(added[next]);
  return own;
}

/// The value that a patch needs for a list; `given` is the one for the live object.
Result<Json> RebasedList(const std::string& field, const Json& given, const Json& old,
                         const Json& own) {
  const Json fresh = edit::FieldsSetBy(given);
  if (!own.is_null() && !own.is_array()) return Diverged(field);
  const Json patched = MemberOf(edit::Patched({{field, own}}, {{field, given}}), field);
  if (patched != fresh) {
    // It merges by name, and would add a container that the source does not have.
    if (patched.size() != own.size()) return Diverged(field);
    for (const Json& item : given) {
      const Json& name = MemberOf(item, "name");
      EBB_TRY(Rebased(item, ItemNamed(old, name), ItemNamed(own, name)));
    }
    return given;
  }
  // The server gives a budget to a NodePool that has none.
  if (own == old || own == fresh || (own.is_null() && field == "budgets")) return given;
  EBB_LET(merged, MergedList(field, own.is_null() ? Json::array() : own, old, fresh));
  if (merged.empty()) return Json();
  for (const Json& item : given) {
    if (item.contains("$patch")) merged.push_back(item);
  }
  return std::move(merged);
}

}  // namespace

Result<Json> Rebased(const Json& patch, const Json& live, const Json& source) {
  Json rebased = Json::object();
  for (const auto& [field, value] : patch.items()) {
    const Json& old = MemberOf(live, field);
    const Json& own = MemberOf(source, field);
    if (value.is_null() && own.is_null()) continue;
    if (value.is_object() && field != "selector") {
      EBB_LET(part, Rebased(value, old, own));
      if (!part.empty()) rebased[field] = std::move(part);
    } else if (value.is_array() || old.is_array()) {
      EBB_LET(list, RebasedList(field, value, old, own));
      rebased[field] = std::move(list);
    } else {
      if (Contains(TextOf(own), "${"))
        return BadInput(fmt::format("its {} is {}; change that variable", field, TextOf(own)));
      if (IsComparable(field, own, old) && !SameValue(own, old) && !SameValue(own, value))
        return Diverged(field);
      rebased[field] = value;
    }
  }
  return rebased;
}

}  // namespace ebb::repo
