#include "cli/commands/paste.h"

#include <iostream>

#include "cli/io/terminal.h"
#include "cli/load.h"
#include "discover/guess.h"
#include "explain/guess_report.h"

namespace ebb::cli {

Result<> WriteGuess(const Paste& paste, const Invocation& invocation) {
  EBB_LET(settings, SettingsOf(invocation));
  EBB_LET(guess, discover::GuessFrom(paste, settings, invocation.operands));
  if (invocation.format == "json") {
    report::WriteJson(guess, std::cout);
  } else {
    report::WriteText(guess, invocation.program, StyleFor(invocation.format), std::cout);
  }
  return {};
}

}  // namespace ebb::cli
