#pragma once

#include "providers/setup.h"

namespace ebb::providers::kwok {

/// Creates and deletes Node objects with no machine behind them, for tests.
Made Make(const Setup& setup);

}  // namespace ebb::providers::kwok
