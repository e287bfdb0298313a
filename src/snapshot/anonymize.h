#pragma once

#include "snapshot/snapshot.h"

namespace ebb::snapshot {

/// Replaces every name that is not public with a numbered one, in the same order, and drops the
/// text that has no such stand-in. Amounts, counts and times stay.
Snapshot Anonymize(const Snapshot& snapshot);

}  // namespace ebb::snapshot
