// The program of `make demo`. With only `simulate`, it is built in a fraction of ebb's time.

#include <utility>

#include "cli/program.h"
#include "cli/simulate/simulate.h"

int main(int argc, char** argv) {
  ebb::cli::Commands commands;
  commands.push_back(ebb::cli::MakeSimulateCommand());
  return ebb::cli::Main({"ebb", std::move(commands)}, {argv, argv + argc});
}
