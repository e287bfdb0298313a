#pragma once

#include <string_view>

#include "cli/serve/serve.h"

namespace ebb::cli {

/// By the value of `--cloud-provider`.
Result<ProviderFactory> ProviderNamed(std::string_view name);

}  // namespace ebb::cli
