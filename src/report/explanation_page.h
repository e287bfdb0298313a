#pragma once

#include <ostream>

#include "model/remedy.h"
#include "report/explanation.h"

namespace ebb::report {

/// One self-contained page, with the changes that `remedy` chose, ready to copy.
void WriteHtml(const Explanation& explanation, const Remedy& remedy, std::ostream& out);

}  // namespace ebb::report
