#include "ingest/mask/aliases.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "model/objects/well_known.h"

namespace ebb::ingest {

Symbol Aliases::Of(Role role, const Symbol& name) {
  static const Symbol kUnsealed = "unnamed";
  if (name.empty()) return name;
  return by_role_.at(static_cast<std::size_t>(role)).try_emplace(name, kUnsealed).first->second;
}

bool Aliases::Knows(Role role, const Symbol& name) const {
  return by_role_.at(static_cast<std::size_t>(role)).contains(name);
}

void Aliases::Seal() {
  constexpr std::array<std::string_view, kRoles> kStems = {
      "node",  "group",  "ns",        "pod", "app",   "budget",
      "claim", "volume", "container", "key", "value", "example.com/resource",
      "name"};
  for (std::size_t role = 0; role < kRoles; ++role) {
    std::vector<Symbol> names;
    for (const auto& [name, alias] : by_role_.at(role)) names.push_back(name);
    std::ranges::sort(names);
    const std::size_t digits = std::to_string(names.size()).size();
    for (std::size_t index = 0; index < names.size(); ++index) {
      // kube-system keeps its name, and so has to keep its place among the aliases.
      const bool early =
          static_cast<Role>(role) == Role::kNamespace && names[index] < known::kKubeSystem;
      by_role_.at(role)[names[index]] =
          fmt::format("{}{}-{:0{}}", early ? "a-" : "", kStems.at(role), index + 1, digits);
    }
  }
}

}  // namespace ebb::ingest
