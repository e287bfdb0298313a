#pragma once

#include <string>

#include "ingest/load.h"
#include "model/kind.h"

namespace ebb::ingest {

class Decoder;
class Field;

/// The format that ebb writes. It reads this one and every earlier one.
inline constexpr int kSnapshotVersion = 1;

/// A snapshot is a list of objects with these members beside its `items`.
struct SnapshotHeader {
  SavedSettings settings;
  KindSet listed;
};

/// A JSON map that starts with the kind and version, so a reader meets them before the items.
std::string SnapshotHeaderText(const SnapshotHeader& header);

bool IsSnapshot(const Field& document);
/// Fails for a snapshot in a newer format.
Result<> CheckSnapshotVersion(const Field& document);
Result<SnapshotHeader> DecodeSnapshotHeader(Decoder& decoder, const Field& document);

}  // namespace ebb::ingest
