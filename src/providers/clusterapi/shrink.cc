#include "providers/clusterapi/shrink.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace ebb::providers::clusterapi {
namespace {

constexpr std::string_view kTrustAnnotation = "ebb.dev/deletes-marked-machines";
/// The infrastructures whose controllers read `delete-machine`. Those of AWS, GCP and OCI do not.
constexpr std::array<std::string_view, 3> kPoolsThatReadMarks = {
    "AzureMachinePool", "DevMachinePool", "DockerMachinePool"};

bool IsRival(const Machine& machine) {
  return machine.may_go_unmarked && !machine.deleting && !machine.mark;
}

std::int32_t CountLive(const Scalable& scalable) {
  return static_cast<std::int32_t>(
      std::ranges::count(scalable.machines, false, &Machine::deleting));
}

tl::unexpected<Error> NotNow(const Scalable& scalable, std::string_view why) {
  return Fail(ErrorCode::kConflict,
              fmt::format("{} {}, so a lower count could remove another machine",
                          scalable.ref.ToString(), why));
}

/// `replicas` is the count to start from.
Result<Shrink> PlanFrom(const Scalable& scalable, std::int32_t replicas,
                        const std::vector<const Machine*>& to_delete) {
  if (scalable.rolling_out) return NotNow(scalable, "is rolling out");
  EBB_TRY(CheckMarksAreRead(scalable));
  Shrink shrink;
  std::vector<const Machine*> marked_others;
  std::int32_t marked = 0;
  for (const Machine& machine : scalable.machines) {
    if (machine.deleting) continue;
    const bool meant = std::ranges::find(to_delete, &machine) != to_delete.end();
    if (!meant && IsRival(machine)) {
      return NotNow(scalable, fmt::format("has the unhealthy or starting Machine {}, which Cluster "
                                          "API before 1.9 ranks with a marked one",
                                          machine.key.name));
    }
    if (machine.mark) ++marked;
    if (machine.mark && !meant) marked_others.push_back(&machine);
    if (!machine.mark && meant) shrink.mark.push_back(&machine);
  }
  const std::int32_t live = CountLive(scalable);
  const std::int32_t surplus = live - replicas;
  if (surplus < 0) return NotNow(scalable, "has machines still to create");
  if (surplus > marked) return NotNow(scalable, "is already shrinking");
  // With no surplus, no mark is about to be acted on.
  if (surplus == 0) {
    const auto own = std::ranges::stable_partition(marked_others, [](const Machine* other) {
      return !other->mark.value_or("").starts_with(kOwnMark);
    });
    shrink.unmark.assign(own.begin(), own.end());
    marked_others.erase(own.begin(), own.end());
  }
  if (!marked_others.empty() && surplus < marked) {
    return NotNow(scalable, fmt::format("has a delete-machine annotation on Machine {}",
                                        marked_others.front()->key.name));
  }
  shrink.replicas = live + static_cast<std::int32_t>(shrink.unmark.size()) - marked -
                    static_cast<std::int32_t>(shrink.mark.size());
  return shrink;
}

}  // namespace

std::vector<const Machine*> IdleForeignMarks(const Scalable& scalable) {
  std::vector<const Machine*> marked;
  if (CountLive(scalable) > scalable.replicas) return marked;
  for (const Machine& machine : scalable.machines) {
    if (!machine.deleting && machine.mark && !machine.mark->starts_with(kOwnMark)) {
      marked.push_back(&machine);
    }
  }
  return marked;
}

std::vector<const Machine*> UnhealthyUnmarked(const Scalable& scalable) {
  std::vector<const Machine*> unhealthy;
  for (const Machine& machine : scalable.machines) {
    if (IsRival(machine) && !machine.node_name.empty()) unhealthy.push_back(&machine);
  }
  return unhealthy;
}

std::string WhyMarksAreIgnored(const Scalable& scalable) {
  if (scalable.ref.kind != "MachinePool") return {};
  if (scalable.machines.empty() && !ListAt(scalable.document, "spec.providerIDList").empty()) {
    return "it has no Machine objects to name";
  }
  if (const Symbol* word = scalable.annotations.Find(kTrustAnnotation)) {
    return *word == "true" ? "" : fmt::format("its {} is \"{}\"", kTrustAnnotation, *word);
  }
  if (scalable.annotations.Has("cluster.x-k8s.io/replicas-managed-by")) {
    return "its replicas are managed by something else";
  }
  const std::string kind = TextAt(scalable.document, "spec.template.spec.infrastructureRef.kind");
  if (std::ranges::count(kPoolsThatReadMarks, kind) > 0) return {};
  return fmt::format(
      "its infrastructure, {}, is not known to delete the marked Machine (if it does, annotate "
      "the pool {}=true)",
      kind.empty() ? "which it does not name" : kind, kTrustAnnotation);
}

Result<> CheckMarksAreRead(const Scalable& scalable) {
  const std::string why = WhyMarksAreIgnored(scalable);
  if (why.empty()) return {};
  return Fail(ErrorCode::kUnsupported,
              fmt::format("{} cannot shrink: {}", scalable.ref.ToString(), why));
}

Result<Shrink> PlanDeletion(const Scalable& scalable,
                            const std::vector<const Machine*>& to_delete) {
  if (to_delete.empty()) return Shrink{.replicas = scalable.replicas};
  return PlanFrom(scalable, scalable.replicas, to_delete);
}

Result<Shrink> PlanAbandonment(const Scalable& scalable, std::vector<const Machine*> without_node,
                               std::int32_t to) {
  const std::int32_t live = CountLive(scalable);
  // A pool's instances can exist before their Machines do.
  const auto instances = std::ssize(ListAt(scalable.document, "spec.providerIDList"));
  if (instances > std::max<std::ptrdiff_t>(to, std::ssize(scalable.machines))) {
    return Fail(ErrorCode::kFailed,
                fmt::format("{} has more than {} machines", scalable.ref.ToString(), to));
  }
  if (to >= live) return Shrink{.replicas = to};
  const std::int32_t from = std::min(scalable.replicas, live);
  const auto excess = static_cast<std::size_t>(from - to);
  if (live > scalable.replicas) {
    // The marked ones are the present surplus, and go anyway.
    std::erase_if(without_node, [](const Machine* machine) { return machine->mark.has_value(); });
  }
  if (without_node.size() < excess) {
    return Fail(ErrorCode::kFailed, fmt::format("{} has more than {} machines with a node",
                                                scalable.ref.ToString(), to));
  }
  without_node.resize(excess);
  return PlanFrom(scalable, from, without_node);
}

}  // namespace ebb::providers::clusterapi
