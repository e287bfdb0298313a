#pragma once

#include <string_view>

#include "model/heal.h"
#include "model/result.h"

namespace ebb::ingest {

/// Reads Draino's `--node-label-expr`: the part of the expr language that tests `metadata.labels`
/// against texts. The error gives the column.
Result<LabelTest> ParseLabelExpression(std::string_view text);

}  // namespace ebb::ingest
