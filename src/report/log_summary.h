#pragma once

#include <ostream>

#include "model/log_summary.h"
#include "report/terminal.h"

namespace ebb::report {

void WriteText(const LogSummary& summary, Printer& printer);
void WriteJson(const LogSummary& summary, std::ostream& out);

}  // namespace ebb::report
