#include <algorithm>

#include <fmt/format.h>

#include "config/flag_tables.h"

namespace ebb::config {
namespace {

/// In the order of `Expander`.
constexpr std::string_view kExpanderWords =
    "least-waste|least-nodes|most-pods|priority|price|random";

Binding BindExpanders(std::vector<Expander>& expanders) {
  const auto set = [&expanders](std::string_view text) -> Result<> {
    std::vector<Expander> parsed;
    for (const std::string_view word : SplitFlagList(text, ',')) {
      if (word == "grpc") return BadInput("ebb has no grpc expander");
      EBB_LET(position, ParseChoice(word, kExpanderWords));
      const auto expander = static_cast<Expander>(position);
      if (std::ranges::count(parsed, expander) > 0) {
        return BadInput(fmt::format("{} is named twice", word));
      }
      parsed.push_back(expander);
    }
    if (parsed.empty()) return BadInput("it must name an expander");
    expanders = std::move(parsed);
    return {};
  };
  const auto get = [&expanders] {
    std::string text;
    for (const Expander expander : expanders) {
      if (!text.empty()) text += ',';
      text += ChoiceAt(static_cast<std::size_t>(expander), kExpanderWords);
    }
    return std::vector{text};
  };
  return {"NAME,...", set, get};
}

Binding BindNameList(std::vector<Symbol>& names) {
  Binding binding = Bind(names, "NAME,...");
  binding.set = [&names](std::string_view text) -> Result<> {
    for (const std::string_view name : SplitFlagList(text, ',')) names.emplace_back(name);
    return {};
  };
  return binding;
}

}  // namespace

FlagTable ScaleUpFlags(ScaleUpPolicy& up) {
  BalancePolicy& balance = up.balance;
  return {
      {"expander", BindExpanders(up.expanders),
       "how to choose a group: least-waste, least-nodes, most-pods, priority, price, random"},
      {"max-nodes-per-scaleup", Bind(up.max_nodes_per_scale_up), "most nodes in one scale-up"},
      {"new-pod-scale-up-delay", Bind(up.new_pod_delay),
       "how old a pending pod must be to get a new node"},
      {"scale-up-from-zero", Bind(up.from_zero), "act even when no node is ready"},
      {"enforce-node-group-min-size", Bind(up.enforce_min_size),
       "grow a group that is below its minimum"},
      {"force-ds", Bind(up.force_daemonsets),
       "assume that a new node runs every DaemonSet, even those that the group's live nodes lack"},
      {"scale-from-unschedulable", Bind(up.from_unschedulable),
       "grow a group even if its template node is cordoned"},
      {"enable-csi-node-aware-scheduling", Bind(up.csi_aware),
       "apply volume attach limits to new nodes"},
      {"node-info-cache-expire-time", Bind(up.template_lifetime),
       "how long a template learned from a node is kept"},
      {"bypassed-scheduler-names", BindNameList(up.bypassed_schedulers),
       "do not wait for these schedulers to give up on a pod"},
      {"allowed-scheduler-names", BindNameList(up.allowed_schedulers),
       "grow only for the pods of these schedulers"},

      {"balance-similar-node-groups", Bind(balance.enabled),
       "keep similar groups the same size, as they grow and shrink"},
      {"balancing-ignore-label", Bind(balance.ignored_labels, "KEY"),
       "a label in which similar groups may differ"},
      {"balancing-label", Bind(balance.labels, "KEY"), "compare groups by these labels alone"},
      {"memory-difference-ratio", Bind(balance.memory_difference),
       "how far similar groups may differ in memory capacity"},
      {"max-allocatable-difference-ratio", Bind(balance.allocatable_difference),
       "how far they may differ in allocatable resources"},
      {"max-free-difference-ratio", Bind(balance.free_difference),
       "how far they may differ in free resources"},

      {"max-node-provision-time", Bind(up.max_provision_time),
       "how long a machine may take to join"},
      {"initial-node-group-backoff-duration", Bind(up.initial_backoff),
       "how long a group backs off after a failed scale-up"},
      {"max-node-group-backoff-duration", Bind(up.max_backoff), "the longest backoff"},
      {"node-group-backoff-reset-timeout", Bind(up.backoff_reset),
       "how long until failures are forgotten"},
      {"force-delete-unregistered-nodes", Bind(up.force_delete_unregistered),
       "delete machines that never joined, even below the minimum"},
      {"force-delete-failed-nodes", Bind(up.force_delete_failed),
       "delete machines that failed to start, even below the minimum"},
  };
}

FlagTable HealthFlags(HealthPolicy& health) {
  return {
      {"ok-total-unready-count", Bind(health.ok_unready_count),
       "scaling never stops for this many unready nodes, or fewer"},
      {"max-total-unready-percentage", Bind(health.max_unready_percentage, 0, 100),
       "past that count, scaling stops when more than this percentage of nodes is unready"},
      {"max-node-startup-time", Bind(health.max_startup_time),
       "how long a new node counts as starting, not as unready"},
      {"startup-taint", Bind(health.startup_taints, "KEY"), "a taint of nodes that are starting"},
      {.name = "ignore-taint",
       .value = Bind(health.startup_taints, "KEY"),
       .alias_of = "startup-taint"},
      {"startup-taint-prefix", Bind(health.startup_taint_prefixes, "PREFIX"),
       "a prefix of the keys of startup taints"},
      {"status-taint", Bind(health.status_taints, "KEY"), "a taint that new nodes will not have"},
      {"gpu-label", Bind(health.gpu_label, "KEY"),
       "the label of nodes that have or will have a GPU; the provider's if not given"},
  };
}

}  // namespace ebb::config
