#pragma once

#include <string>

#include "base/result.h"
#include "catalog/catalog.h"

namespace ebb::cli {

/// The catalog that `--catalog` names, or the built-in one if `path` is empty.
Result<catalog::Catalog> ReadCatalog(const std::string& path);

}  // namespace ebb::cli
