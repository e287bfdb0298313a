#include "cli/load.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/io/catalog_flag.h"
#include "cli/progress.h"
#include "decide/engine.h"
#include "discover/discover.h"
#include "discover/health/self_report.h"
#include "explain/caveats.h"
#include "ingest/clock_skew.h"

namespace ebb::cli {
namespace {

/// The shared flags that say what is judged, beside the autoscaler's and `-f`.
constexpr auto kInputFlags = std::to_array<std::string_view>(
    {"complete", "now", "autoscaler-version", "kubeconfig", "context", "cluster", "user", "server",
     "kubernetes", "certificate-authority", "tls-server-name", "insecure-skip-tls-verify",
     "client-certificate", "client-key", "as", "as-group", "as-uid"});

Time TimeOfReading(const Invocation& invocation, const ingest::Loaded& read) {
  // Input without any time is judged at a fixed one, so that equal input gives equal bytes.
  if (!invocation.files.empty()) return read.newest.value_or(Time());
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

/// The user's file, else a snapshot's catalog, else the built-in one.
Result<catalog::Catalog> CatalogFor(const Invocation& invocation, const ingest::Loaded& read) {
  std::string path;
  for (const config::FlagUse& use : invocation.autoscaler_flags) {
    if (use.name == "catalog") path = use.value;
  }
  if (!path.empty() || !read.saved) return ReadCatalog(path);
  if (read.saved->catalog.empty())
    return catalog::Catalog::BuiltIn().WithPinned(read.saved->prices);
  EBB_LET(saved, catalog::Catalog::Parse(read.saved->catalog, "the snapshot's catalog"));
  return saved.WithPinned(read.saved->prices);
}

}  // namespace

Time TimeOf(const Input& input, const Invocation& invocation) {
  return invocation.now.value_or(TimeOfReading(invocation, input.read));
}

Result<> Reinterpret(const Input& input, const Invocation& invocation, Loaded& loaded) {
  const ingest::Loaded& read = input.read;
  const Time now = loaded.now = TimeOf(input, invocation);
  const auto tells_skew = [](const std::string& warning) {
    return warning.ends_with(ingest::kClockSkewAdvice);
  };
  std::optional<Time> read_at = std::min(now, TimeOfReading(invocation, read));
  std::vector<std::string> warnings = read.warnings;
  if (invocation.now) std::erase_if(warnings, tells_skew);
  if (std::ranges::any_of(warnings, tells_skew)) read_at.reset();
  Cluster& cluster = loaded.cluster;
  if (invocation.complete) {
    KindSet listed = KindSet::All();
    for (const KindInfo& info : AllKinds()) {
      if (input.forbidden.Has(info.kind)) listed.Remove(info.kind);
    }
    cluster.MarkListed(listed);
  }
  EBB_LET(found, discover::Discover(cluster, {.flags = invocation.autoscaler_flags,
                                              .version = invocation.version,
                                              .server_version = read.server_version,
                                              .saved = read.saved ? &*read.saved : nullptr,
                                              .now = now,
                                              .read_at = read_at}));
  cluster.SetGroups(std::move(found.groups));
  // Another catalog makes an engine judge every node anew.
  const catalog::Catalog& types = *cluster.catalog();
  const auto is_given = [&](const auto& entry) {
    return types.GivenPriceOf(entry.first) == Price{entry.second, PriceSource::kFlag};
  };
  if (!std::ranges::all_of(found.type_prices, is_given)) {
    cluster.SetCatalog(std::make_shared<catalog::Catalog>(types.WithPrices(found.type_prices)));
  }
  loaded.provenance = {.settings = std::move(found.settings),
                       .warnings = std::move(warnings),
                       .forbidden = input.forbidden,
                       .pods_paged = read.pods_paged,
                       .paged = read.paged,
                       .files = invocation.files,
                       .caveats = found.caveats,
                       .autoscaler = std::move(found.self_report),
                       .karpenter = std::move(found.karpenter_report)};
  for (const Caveat& caveat : found.caveats) {
    loaded.provenance.warnings.push_back(report::Describe(caveat));
  }
  loaded.policy = std::move(found.policy);
  loaded.history = discover::HistoryFrom(loaded.provenance.autoscaler, now);
  return {};
}

Result<Loaded> Interpret(Input input, const Invocation& invocation) {
  EBB_LET(types, CatalogFor(invocation, input.read));
  Loaded loaded{.cluster = std::move(input.read.cluster)};
  loaded.cluster.SetCatalog(std::make_shared<catalog::Catalog>(std::move(types)));
  EBB_TRY(Reinterpret(input, invocation, loaded));
  return loaded;
}

Result<Loaded> Load(const Invocation& invocation) {
  EBB_LET(input, ReadInput(invocation));
  const ProgressLine line(kFindingSettings);
  return Interpret(std::move(input), invocation);
}

Result<Loaded> LoadWithPods(const Invocation& invocation) {
  EBB_LET(loaded, Load(invocation));
  if (invocation.files.empty() || loaded.cluster.Lists(Kind::kPod)) return loaded;
  return BadInput(
      fmt::format("{}: there are no pods, so every node would only look empty; save them with "
                  "kubectl get nodes,pods -A -o json, or pass --complete if there are none",
                  fmt::join(invocation.files, ", ")));
}

void NoteMissingKinds(Loaded& loaded) {
  if (loaded.provenance.files.empty()) return;
  const ProgressLine line(kJudgingNodes);
  const decide::DecisionInput decision_input{loaded.cluster, loaded.policy, loaded.history,
                                             loaded.now};
  live::NoteMissingKinds(decide::Engine().Decide(decision_input, {}), loaded.cluster,
                         loaded.provenance);
}

Result<config::Settings> SettingsOf(const Invocation& invocation) {
  return config::SettingsFrom(invocation.version.value_or(AutoscalerVersion()),
                              invocation.autoscaler_flags);
}

std::vector<std::string> InputArguments(const Invocation& invocation) {
  std::vector<std::string> arguments;
  for (const std::string& file : invocation.files) arguments.insert(arguments.end(), {"-f", file});
  config::Settings scratch;
  const config::FlagTable decisions = config::DecisionFlags(scratch);
  for (const config::FlagUse& use : invocation.flags) {
    if (std::ranges::count(kInputFlags, use.name) > 0 ||
        config::FindFlag(decisions, use.name) != nullptr) {
      const bool bare = use.name == "complete" && use.value == "true";
      arguments.push_back(bare ? "--complete" : use.ToString());
    }
  }
  return arguments;
}

}  // namespace ebb::cli
