#include "report/sentences/toleration.h"

#include <fmt/format.h>

namespace ebb::report {

std::string TolerationOf(const Taint& taint) {
  const std::string test =
      taint.value.empty() ? "operator: Exists" : fmt::format("value: \"{}\"", taint.value);
  return fmt::format("{{key: {}, {}, effect: {}}}", taint.key, test, NameOf(taint.effect));
}

}  // namespace ebb::report
