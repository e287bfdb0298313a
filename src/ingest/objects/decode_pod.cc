#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/objects/decoder.h"
#include "ingest/text.h"
#include "model/denial.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

bool IsShapeSetting(Key key) {
  return key == "tolerations" || key == "nodeSelector" || key == "topologySpreadConstraints" ||
         key == "priority" || key == "priorityClassName" || key == "schedulerName" ||
         key == "terminationGracePeriodSeconds" || key == "restartPolicy" || key == "hostNetwork" ||
         key == "hostUsers" || key == "overhead" || key == "resources";
}

/// The node in the affinity that the DaemonSet controller writes; absent for any other affinity.
Field PinnedNodeOf(const Field& required) {
  Field fields;
  for (const Field part : required["nodeSelectorTerms"].OnlyItem().Members()) {
    if (part.key() == "matchFields") {
      fields = part;
    } else if (!part.Items().empty()) {
      return {};
    }
  }
  const Field test = fields.OnlyItem();
  if (test["key"].Text() != "metadata.name" || test["operator"].Text() != "In") return {};
  return test["values"].OnlyItem();
}

/// Kubernetes 1.35 names a group within its Workload, and may have several replicas of it.
Symbol PodGroupOf(const Field& workload_ref) {
  std::string name(workload_ref["name"].Text());
  for (const std::string_view part : {"podGroup", "podGroupReplicaKey"}) {
    if (const std::string_view text = workload_ref[part].Text(); !text.empty()) {
      name += fmt::format("/{}", text);
    }
  }
  return name;
}

/// The Vertical Pod Autoscaler and its like size new pods as well as running ones, and say so.
bool IsSizedAtAdmission(const Field& annotations) {
  for (const Field entry : annotations.Members()) {
    if (ContainsAny(Lower(entry.key()), {"vpa", "resource-adjustment", "rightsiz", "cast.ai",
                                         "perfectscale", "scaleops", "stormforge"})) {
      return true;
    }
  }
  return false;
}

/// From Kubernetes 1.33 on, any change to a pod's spec raises its generation, and so does its
/// deletion. Only managed fields, which kubectl leaves out of a dump, tell a resize for certain.
bool WasResized(const Metadata& metadata, const Shape& shape) {
  const std::optional<std::int64_t> generation = metadata.generation.Int64();
  if (!(generation ? *generation > 1 : shape.IsResizing()) || metadata.deleted ||
      IsSizedAtAdmission(metadata.annotations)) {
    return false;
  }
  for (const Field entry : metadata.managed_fields.Items()) {
    if (entry["subresource"].Text() == "resize") return true;
  }
  return metadata.managed_fields.Items().empty();
}

/// Reads a pod's own values in one pass, and sets aside the fields that its shape is made from.
class PodPass {
 public:
  PodPass(Decoder& decoder, Pod& pod)
      : decoder_(decoder), pod_(pod), source_(decoder.NewShapeSource()) {}

  void ReadSpec(const Field& spec) {
    for (const Field member : spec.Members()) {
      if (member) ReadSpecMember(member);
    }
  }

  void ReadStatus(const Field& status) {
    Field phase;
    Field conditions;
    for (const Field member : status.Members()) {
      const Key key = member.key();
      if (key == "phase") phase = member;
      if (key == "conditions") conditions = member;
      if (key == "nominatedNodeName") pod_.nominated_node = decoder_.Name(member);
      if (key == "resourceClaimStatuses") {
        for (const Field claim : member.Items()) ReadClaimStatus(claim);
      }
      if (key == "extendedResourceClaimStatus" && member) {
        pod_.claims.push_back({.claim = member["resourceClaimName"].Text()});
      }
      if (key == "startTime") ReadStart(member);
      if (key == "allocatedResources") source_.pod_status.allocated = member;
      if (key == "resources") source_.pod_status.enacted = member["requests"];
      if (key == "containerStatuses" || key == "initContainerStatuses") {
        for (const Field container : member.Items()) ReadContainerStatus(container);
      }
    }
    pod_.phase = PhaseOf(phase);
    // With no status at all, a bound pod counts as healthy, so that PDBs still protect it.
    pod_.ready = !phase && !conditions && !pod_.node.empty();
    for (const Field condition : conditions.Items()) ReadCondition(condition);
    if (gated_) pod_.scheduling_state = SchedulingState::kGated;
  }

  void Finish(bool undefaulted) {
    source_.undefaulted = undefaulted;
    if (source_.pod_affinity || source_.pod_anti_affinity) source_.labels = pod_.labels;
    pod_.shape = decoder_.ShapeOf(source_);
  }

 private:
  void ReadStart(const Field& time) {
    decoder_.Observe(time);
    if (!pod_.annotations.Has(known::kDoNotDisrupt)) return;
    pod_.started = ParseTime(time.TextIfAny()).value_or(Time());
  }

  void ReadSpecMember(const Field& member) {
    const Key key = member.key();
    if (key == "nodeName") {
      pod_.node = decoder_.Name(member.Text(Use::kNode));
    } else if (key == "containers" || key == "initContainers") {
      for (const Field container : member.Items()) ReadContainer(container, key != "containers");
    } else if (key == "volumes") {
      for (const Field volume : member.Items()) ReadVolume(volume);
    } else if (key == "affinity") {
      ReadAffinity(member);
    } else if (key == "schedulingGroup") {
      pod_.pod_group = decoder_.Name(member["podGroupName"]);
    } else if (key == "workloadRef") {
      pod_.pod_group = PodGroupOf(member);
    } else if (key == "schedulingGates") {
      for (const Field gate : member.Items()) {
        if (!std::exchange(gated_, true)) pod_.scheduling_gate = decoder_.Name(gate["name"]);
      }
    } else if (key == "resourceClaims") {
      for (const Field claim : member.Items()) ReadClaim(claim);
    } else if (key == kUnsupportedField) {
      for (const Field name : member.Items()) source_.unsupported.push_back(name.Text());
    } else if (IsShapeSetting(key)) {
      source_.settings.push_back(member);
    }
  }

  void ReadContainer(const Field& container, bool init) {
    ShapeSource::ContainerFields& fields = source_.containers.emplace_back();
    fields.init = init;
    for (const Field member : container.Members()) {
      const Key key = member.key();
      if (key == "name") fields.name = member;
      if (key == "restartPolicy") fields.restart_policy = member;
      if (key == "restartPolicyRules") fields.restart_rules = member;
      if (key == "resources") fields.resources = member;
      if (key == "ports") fields.ports = member;
      if (key == "volumeMounts") fields.mounts = member;
    }
  }

  void ReadVolume(const Field& volume) {
    ShapeSource::VolumeFields fields;
    for (const Field member : volume.Members()) {
      if (member) (member.key() == "name" ? fields.name : fields.source) = member;
    }
    const Key type = fields.source.key();
    if (type == "projected" || type == "configMap" || type == "secret" || !volume) return;
    if (type == "persistentVolumeClaim") {
      pod_.pvcs.push_back({.claim = fields.source["claimName"].Text()});
    } else if (type == "ephemeral") {
      pod_.pvcs.push_back({fmt::format("{}-{}", pod_.key.name, fields.name.Text()), true});
    } else if (IsAnyOf(type, {"", "emptyDir", "hostPath"}) || FindDiskSpelling(type) != nullptr) {
      source_.volumes.push_back(fields);
    }
  }

  void ReadClaim(const Field& claim) {
    ClaimUse use{decoder_.Name(claim["name"]), decoder_.Name(claim["resourceClaimName"]),
                 decoder_.Name(claim["resourceClaimTemplateName"])};
    if (use.name.empty() || use.claim.empty() == use.claim_template.empty()) {
      source_.unsupported.emplace_back("resourceClaims");
    } else {
      pod_.claims.push_back(std::move(use));
    }
  }

  void ReadClaimStatus(const Field& status) {
    const auto use = std::ranges::find(pod_.claims, decoder_.Name(status["name"]), &ClaimUse::name);
    if (use == pod_.claims.end() || use->claim_template.empty()) return;
    use->claim = status["resourceClaimName"].Text();
    if (use->claim.empty()) pod_.claims.erase(use);  // It turned out to need none.
  }

  void ReadAffinity(const Field& affinity) {
    for (const Field member : affinity.Members()) {
      const Key key = member.key();
      if (key == "nodeAffinity") {
        source_.node_affinity = member[kRequiredTerms];
        source_.preferred_nodes = member[kPreferredTerms];
      }
      if (key == "podAffinity") source_.pod_affinity = member;
      if (key == "podAntiAffinity") source_.pod_anti_affinity = member;
    }
    if (pod_.controller.kind != known::kDaemonSet) return;
    pod_.pinned_node = decoder_.Name(PinnedNodeOf(source_.node_affinity).Text(Use::kPinnedNode));
    if (!pod_.pinned_node.empty()) source_.node_affinity = {};
  }

  [[nodiscard]] PodPhase PhaseOf(const Field& phase) const {
    const std::string_view name = phase.Text();
    if (name == "Running") return PodPhase::kRunning;
    if (name == "Pending") return PodPhase::kPending;
    if (name == "Succeeded") return PodPhase::kSucceeded;
    if (name == "Failed") return PodPhase::kFailed;
    if (!name.empty()) return PodPhase::kUnknown;
    return pod_.node.empty() ? PodPhase::kPending : PodPhase::kRunning;
  }

  void ReadCondition(const Field& condition) {
    std::string_view type;
    Field status;
    std::string_view reason;
    Field changed;
    for (const Field member : condition.Members()) {
      const Key key = member.key();
      if (key == "type") type = member.Text();
      if (key == "status") status = member;
      if (key == "reason") reason = member.Text();
      if (key == "lastTransitionTime") changed = member;
      if (key.EndsWith("Time")) decoder_.Observe(member);
    }
    if (type == "Ready") {
      pod_.ready = ConditionStatusOf(status) == "True";
      if (!pod_.ready) pod_.unready_since = ParseTime(changed.TextIfAny()).value_or(Time());
    }
    if (type == "PodResizePending" && reason == "Infeasible") source_.resize_infeasible = true;
    if (type == "PodScheduled" && !reason.empty() && ConditionStatusOf(status) == "False") {
      pod_.scheduling_state =
          reason == "Unschedulable" ? SchedulingState::kUnschedulable : SchedulingState::kGated;
    }
  }

  void ReadContainerStatus(const Field& container) {
    ShapeSource::StatusFields fields;
    for (const Field member : container.Members()) {
      const Key key = member.key();
      if (key == "name") fields.name = member;
      if (key == "allocatedResources") fields.allocated = member;
      if (key == "resources") fields.enacted = member["requests"];
      if (key == "state") ReadContainerState(member);
      if (key == "restartCount") ReadRestarts(member.Int32().value_or(0), container);
    }
    if (fields.allocated || fields.enacted) source_.statuses.push_back(fields);
  }

  void ReadRestarts(std::int32_t count, const Field& container) {
    constexpr std::size_t kLongestMessage = 500;
    if (count <= pod_.restarts.count) return;
    const Field end = container["lastState"].Probe("terminated");
    pod_.restarts = {.count = count,
                     .exit_code = end["exitCode"].Int32().value_or(0),
                     .reason = decoder_.Name(end["reason"]),
                     .last = ParseTime(end["finishedAt"].TextIfAny()).value_or(Time())};
    // The message may be the end of a log, which can hold anything.
    for (const std::string_view line : Split(end["message"].TextIfAny(), '\n')) {
      if (NamesMissingRight(line)) pod_.restarts.message = Excerpt(line, kLongestMessage);
    }
  }

  void ReadContainerState(const Field& states) {
    for (const Field state : states.Members()) {
      for (const Field member : state.Members()) {
        if (member.key().EndsWith("At")) decoder_.Observe(member);
        // Behind a failing init container, the others only say that they wait for it.
        if (member.key() == "reason" && state.key() == "waiting" &&
            (pod_.waiting_reason.empty() || pod_.waiting_reason == "PodInitializing")) {
          pod_.waiting_reason = decoder_.Name(member);
        }
      }
    }
  }

  Decoder& decoder_;
  Pod& pod_;
  ShapeSource& source_;
  bool gated_ = false;
};

}  // namespace

Pod DecodePod(Decoder& decoder, const Outline& object, Metadata metadata) {
  Pod pod{.key = std::move(metadata.key),
          .uid = std::string(metadata.uid),
          .labels = decoder.LabelMap(metadata.labels),
          .annotations = decoder.Annotations(metadata.annotations),
          .controller = std::move(metadata.controller),
          .created = metadata.created,
          .deleted = metadata.deleted};
  // Without its spec a pod would seem to be on no node, and that node to be empty.
  if (!object.spec) object.root.Require("spec");
  PodPass pass(decoder, pod);
  pass.ReadSpec(object.spec);
  pass.ReadStatus(object.status);
  pass.Finish(/*undefaulted=*/pod.uid.empty());
  pod.resized = WasResized(metadata, *pod.shape);
  return pod;
}

PodPtr DecodeTemplate(Decoder& decoder, const Field& pod_template, const Workload& workload) {
  if (!pod_template) return nullptr;
  const Field metadata = pod_template["metadata"];
  Pod pod{.key = workload.ref.key,
          .labels = decoder.LabelMap(metadata["labels"]),
          .annotations = decoder.Annotations(metadata["annotations"]),
          .controller = {workload.api_version, workload.ref.kind, workload.ref.key.name}};
  PodPass pass(decoder, pod);
  pass.ReadSpec(pod_template["spec"]);
  pass.Finish(/*undefaulted=*/true);
  return Freeze(std::move(pod));
}

}  // namespace ebb::ingest
