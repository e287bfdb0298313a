#pragma once

#include <optional>
#include <span>
#include <vector>

#include "edit/merge_patch.h"
#include "model/remedy.h"

namespace ebb::edit {

/// One request to the API: all the changes to one object, so that its pods restart only once.
struct Step {
  ObjectRef target;
  /// `apiVersion`, `kind`, and the name in `metadata`.
  Json identity;
  bool creates = false;
  /// The new object, or a patch.
  Json body;
  /// For a patch: the one that takes it back.
  Json undo;
};

/// For those of the changes that ebb can make itself, sorted by target.
std::vector<Step> StepsOf(std::span<const Change> changes);

/// Fills each change's `json`.
void Spell(Remedy& remedy);

Json IdentityOf(const Json& object);
/// Unset unless the document has a kind and a name.
std::optional<ObjectRef> RefIn(const Json& document);
/// The model's view of a document; unset for one that ebb does not keep.
Result<std::optional<Object>> ReadDocument(const Json& document);

}  // namespace ebb::edit
