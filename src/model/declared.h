#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/object.h"

namespace ebb {

/// The way to a field of an object. A step into a list names the item by one of its values.
using FieldPath = std::vector<std::string>;

inline FieldPath Extended(FieldPath path, const FieldPath& more) {
  path.insert(path.end(), more.begin(), more.end());
  return path;
}

/// Where an object is written.
struct Origin {
  /// `-` for standard input.
  std::string file;
  /// Of the object's start, from 1.
  std::size_t line = 1;
  /// With the kind as it is written, such as `Rollout`.
  ObjectRef ref;

  auto operator<=>(const Origin&) const = default;
};

/// An object as a manifest declares it.
struct Declared {
  enum class Extent : std::uint8_t {
    kWhole,
    kBase,   ///< It has its containers, but kustomize has yet to add its labels.
    kPatch,  ///< Only the fields that differ from another object's.
  };

  /// A Rollout is read as a Deployment, and a Notebook as a StatefulSet.
  Object object;
  Origin origin;
  Extent extent = Extent::kWhole;
  /// It comes from a cluster, so what is absent beside it may still exist.
  bool live = false;
  /// A controller writes it, so an edit would not last.
  bool generated = false;
  /// Where the metadata and the spec of its pods are.
  FieldPath pod_metadata;
  FieldPath pod_spec;
  /// The rules that its `ebb.dev/lint-ignore` annotation names.
  std::vector<std::string> ignored;
};

struct Declarations {
  std::vector<Declared> objects;
  /// A kustomization is among the files, so folders may be alternatives to each other.
  bool has_overlays = false;
  std::vector<std::string> warnings;
};

}  // namespace ebb
