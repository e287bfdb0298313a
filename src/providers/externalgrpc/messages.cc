#include "providers/externalgrpc/messages.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "ingest/node_template.h"

namespace ebb::providers::externalgrpc {
namespace {

using Pairs = google::protobuf::RepeatedPtrField<wire::Pair>;
using Amounts = google::protobuf::RepeatedPtrField<wire::TemplateNode::Amount>;

constexpr int kCreatingState = 2;
constexpr int kDeletingState = 3;
constexpr int kOutOfResourcesClass = 1;

void AddPairs(const Labels& labels, Pairs& pairs) {
  for (const auto& [key, value] : labels) {
    wire::Pair& pair = *pairs.Add();
    pair.set_key(key.str());
    pair.set_value(value.str());
  }
}

/// Claudie's adapter escapes keys as in a JSON pointer. No real key has a `~`.
Labels LabelsFrom(const Pairs& pairs) {
  std::vector<Label> labels;
  for (const wire::Pair& pair : pairs) {
    labels.emplace_back(absl::StrReplaceAll(pair.key(), {{"~1", "/"}, {"~0", "~"}}), pair.value());
  }
  return Labels(std::move(labels));
}

Result<Resources> ResourcesFrom(const Amounts& amounts) {
  ResourceList list;
  for (const auto& amount : amounts) {
    const auto quantity = Quantity::Parse(amount.quantity().text());
    if (!quantity) return Fail(quantity.error().In(amount.resource()));
    list.emplace_back(amount.resource(), *quantity);
  }
  return Resources::From(list);
}

void SetSeconds(Duration duration, wire::Seconds& out) {
  out.set_seconds(duration.count() / 1000);
  out.set_nanos(static_cast<std::int32_t>(duration.count() % 1000) * 1'000'000);
}

void SetBoth(Duration duration, wire::Nanoseconds& old_form, wire::Seconds& new_form) {
  old_form.set_count(std::chrono::nanoseconds(duration).count());
  SetSeconds(duration, new_form);
}

/// Null forms are absent. A server that edits our defaults hands back the form that it does not
/// know unchanged, so the one that differs is its own.
std::optional<Duration> OverrideOf(const wire::Nanoseconds* old_form, const wire::Seconds* new_form,
                                   std::optional<Duration> flag) {
  constexpr std::int64_t kCentury = std::int64_t{100} * 365 * 24 * 3600;
  if (new_form != nullptr) {
    const Duration value((std::clamp<std::int64_t>(new_form->seconds(), -1, kCentury) * 1000) +
                         (new_form->nanos() / 1'000'000));
    if (value != flag && value >= Duration(0)) return value;
  }
  if (old_form != nullptr) {
    const Duration value(old_form->count() / 1'000'000);
    if (value != flag && value >= Duration(0)) return value;
  }
  return std::nullopt;
}

std::optional<double> OverrideOf(double threshold, std::optional<double> flag) {
  if (threshold != flag && threshold >= 0) return threshold;
  return std::nullopt;
}

template <typename Message>
const Message* IfPresent(bool present, const Message& message) {
  return present ? &message : nullptr;
}

}  // namespace

wire::NodeRef ToWire(const Node& node) {
  wire::NodeRef ref;
  ref.set_provider_id(node.provider_id);
  ref.set_name(node.name.str());
  AddPairs(node.labels, *ref.mutable_labels());
  AddPairs(node.annotations, *ref.mutable_annotations());
  return ref;
}

wire::NodeRef ToWire(const ports::Machine& machine, const Instance* instance) {
  if (machine.node) return ToWire(*machine.node);
  const bool failed = instance != nullptr && !instance->error_code.empty();
  return ToWire(Node{.name = machine.instance_id,
                     .annotations = {{"k8s.io/cluster-autoscaler/fake-node-reason",
                                      failed ? "create-error" : "unregistered"}},
                     .provider_id = machine.instance_id});
}

wire::Options ToWire(const GroupOptions& defaults) {
  wire::Options out;
  out.set_utilization_threshold(defaults.utilization_threshold.value_or(0));
  out.set_gpu_utilization_threshold(defaults.gpu_utilization_threshold.value_or(0));
  out.set_zero_or_max(defaults.zero_or_max);
  out.set_ignore_daemonsets_utilization(defaults.ignore_daemonsets_utilization.value_or(false));
  if (defaults.unneeded_time) {
    SetBoth(*defaults.unneeded_time, *out.mutable_old_unneeded_time(),
            *out.mutable_unneeded_time());
  }
  if (defaults.unready_time) {
    SetBoth(*defaults.unready_time, *out.mutable_old_unready_time(), *out.mutable_unready_time());
  }
  if (defaults.max_provision_time) {
    SetBoth(*defaults.max_provision_time, *out.mutable_old_max_provision_time(),
            *out.mutable_max_provision_time());
  }
  return out;
}

wire::PriceQuestion HourOf(const Node& node, Time now) {
  wire::PriceQuestion question;
  *question.mutable_node() = ToWire(node);
  const Duration start = std::chrono::floor<std::chrono::seconds>(now.time_since_epoch());
  SetSeconds(start, *question.mutable_start());
  SetSeconds(start + std::chrono::hours(1), *question.mutable_end());
  *question.mutable_old_start() = question.start();
  *question.mutable_old_end() = question.end();
  return question;
}

std::vector<Instance> FromWire(const wire::Instances& instances) {
  std::vector<Instance> list;
  for (const auto& entry : instances.entries()) {
    Instance& instance = list.emplace_back(Instance{.id = entry.id()});
    const auto& status = entry.status();
    if (status.state() == kDeletingState) instance.state = InstanceState::kDeleting;
    if (status.state() != kCreatingState) continue;
    instance.state = InstanceState::kCreating;
    if (status.failure().code().empty()) continue;
    instance.error_code = status.failure().code();
    instance.error_message = status.failure().text();
    instance.out_of_capacity = status.failure().error_class() == kOutOfResourcesClass;
  }
  return list;
}

Result<NodePtr> FromWire(const wire::Template& answer, const Symbol& group) {
  const wire::TemplateNode& source = answer.node().has_status() ? answer.node() : answer.old_node();
  if (!source.has_status()) return nullptr;
  EBB_LET(capacity, ResourcesFrom(source.status().capacity()));
  EBB_LET(allocatable, ResourcesFrom(source.status().allocatable()));
  Node node{.labels = LabelsFrom(source.metadata().labels()),
            .annotations = LabelsFrom(source.metadata().annotations()),
            .capacity = std::move(capacity),
            .allocatable = std::move(allocatable)};
  for (const auto& taint : source.spec().taints()) {
    const TaintEffect effect = TaintEffectNamed(taint.effect()).value_or(TaintEffect::kAny);
    if (effect == TaintEffect::kAny) {
      return BadInput(fmt::format("taint {} has the effect \"{}\"", taint.key(), taint.effect()));
    }
    node.taints.push_back({taint.key(), taint.value(), effect});
  }
  // A Go server may send them in any order, which must not read as a new definition.
  std::ranges::sort(node.taints, {}, &Taint::Fields);
  node = *ingest::AsTemplate(std::move(node), group);
  // `--scale-from-unschedulable` decides whether this counts.
  node.unschedulable = source.spec().unschedulable();
  return std::make_shared<const Node>(std::move(node));
}

GroupOptions FromWire(const wire::Options& options, const GroupOptions& defaults) {
  GroupOptions own{
      .utilization_threshold =
          OverrideOf(options.utilization_threshold(), defaults.utilization_threshold),
      .gpu_utilization_threshold =
          OverrideOf(options.gpu_utilization_threshold(), defaults.gpu_utilization_threshold),
      .unneeded_time = OverrideOf(
          IfPresent(options.has_old_unneeded_time(), options.old_unneeded_time()),
          IfPresent(options.has_unneeded_time(), options.unneeded_time()), defaults.unneeded_time),
      .unready_time = OverrideOf(
          IfPresent(options.has_old_unready_time(), options.old_unready_time()),
          IfPresent(options.has_unready_time(), options.unready_time()), defaults.unready_time),
      .max_provision_time = OverrideOf(
          IfPresent(options.has_old_max_provision_time(), options.old_max_provision_time()),
          IfPresent(options.has_max_provision_time(), options.max_provision_time()),
          defaults.max_provision_time),
      .zero_or_max = options.zero_or_max()};
  // False and unknown look alike on the wire. The field is older than the new durations, so a
  // server that sends one of those knows it.
  const bool ignore = options.ignore_daemonsets_utilization();
  const bool known = ignore || options.has_unneeded_time() || options.has_unready_time();
  if (known && ignore != defaults.ignore_daemonsets_utilization.value_or(false)) {
    own.ignore_daemonsets_utilization = ignore;
  }
  return own;
}

}  // namespace ebb::providers::externalgrpc
