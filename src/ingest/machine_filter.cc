#include "ingest/machine_filter.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::ingest {

Result<MachineFilter> MachineFilter::Parse(const std::vector<std::string>& flags) {
  constexpr std::string_view kScheme = "clusterapi:";
  MachineFilter filter;
  for (const std::string_view flag : flags) {
    const auto wrong = BadInput(fmt::format(
        "--node-group-auto-discovery={}: expected clusterapi:namespace=N,clusterName=C,LABEL=VALUE",
        flag));
    if (!flag.starts_with(kScheme)) return wrong;
    Term& term = filter.terms_.emplace_back();
    for (const std::string_view pair : Split(flag.substr(kScheme.size()), ',')) {
      if (pair.empty()) continue;
      const auto parts = Split(pair, '=');
      if (parts.size() != 2 || parts[0].empty()) return wrong;
      if (parts[0] == "namespace") {
        term.ns = parts[1];
      } else if (parts[0] == "clusterName") {
        term.cluster = parts[1];
      } else {
        term.labels.requirements.push_back({.key = parts[0], .values = {parts[1]}});
      }
    }
  }
  if (flags.empty()) filter.terms_.emplace_back();
  return filter;
}

bool MachineFilter::Term::Selects(const Symbol& its_ns, const Symbol& its_cluster,
                                  const Labels& its_labels) const {
  return (ns.empty() || ns == its_ns) && (cluster.empty() || cluster == its_cluster) &&
         labels.Matches(its_labels);
}

bool MachineFilter::Selects(const Symbol& ns, const Symbol& cluster, const Labels& labels) const {
  return std::ranges::any_of(terms_,
                             [&](const Term& term) { return term.Selects(ns, cluster, labels); });
}

bool MachineFilter::SelectsByCluster(const Symbol& ns, const Symbol& cluster,
                                     const Labels& labels) const {
  return std::ranges::any_of(terms_, [&](const Term& term) {
    return !term.cluster.empty() && term.Selects(ns, cluster, labels);
  });
}

std::set<Symbol> MachineFilter::Namespaces() const {
  std::set<Symbol> namespaces;
  for (const Term& term : terms_) namespaces.insert(term.ns);
  if (namespaces.contains(Symbol())) return {Symbol()};
  return namespaces;
}

}  // namespace ebb::ingest
