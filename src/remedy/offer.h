#pragma once

#include <vector>

#include "remedy/search.h"

namespace ebb::remedy {

/// Says of a proved set all that a person needs to judge it. `unchanged` has the removals over the
/// whole cluster without any change.
ProvedSet Offer(Prover& prover, const Found& found, const std::vector<Removal>& unchanged);

}  // namespace ebb::remedy
