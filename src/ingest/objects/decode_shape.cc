#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/objects/decoder.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

/// Runs once for each distinct shape, so it favours plainness over speed.
class ShapeDecoder {
 public:
  ShapeDecoder(Decoder& decoder, const ShapeSource& source) : decoder_(decoder), source_(source) {}

  Shape Decode() && {
    for (const Field& setting : source_.settings) ReadSetting(setting);
    rules_.affinity = decoder_.NodeSelectorOf(source_.node_affinity);
    if (source_.node_affinity && !rules_.affinity) shape_.unsupported.emplace_back("nodeAffinity");
    shape_.node_rules = Shared<NodeRules>(std::move(rules_));
    for (const Field preference : source_.preferred_nodes.Items()) {
      shape_.preferences.nodes.push_back(
          {preference["weight"].Int32().value_or(1),
           decoder_.NodeTermOf(preference["preference"]).value_or(NodeTerm())});
    }
    ReadTerms(source_.pod_affinity, shape_.affinity, shape_.preferences.affinity);
    ReadTerms(source_.pod_anti_affinity, shape_.anti_affinity, shape_.preferences.anti_affinity);
    for (const ShapeSource::VolumeFields& volume : source_.volumes) ReadVolume(volume);
    for (const bool init : {true, false}) {
      for (const ShapeSource::ContainerFields& container : source_.containers) {
        if (container.init == init) ReadContainer(container);
      }
    }
    ReadPodRequests();
    ReadResize();
    if (restarts_all_) shape_.features.push_back(known::kRestartAllContainers);
    if (shape_.host_network && !host_users_) {
      shape_.features.push_back(known::kUserNamespacesHostNetwork);
    }
    std::vector<Symbol>& unsupported = shape_.unsupported;
    unsupported.insert(unsupported.end(), source_.unsupported.begin(), source_.unsupported.end());
    std::ranges::sort(unsupported);
    unsupported.erase(std::ranges::unique(unsupported).begin(), unsupported.end());
    return std::move(shape_);
  }

 private:
  void ReadSetting(const Field& setting) {
    const Key key = setting.key();
    if (key == "nodeSelector") rules_.selector = decoder_.LabelMap(setting);
    if (key == "priority") shape_.priority = setting.Int32();
    if (key == "priorityClassName") shape_.priority_class = decoder_.Name(setting);
    if (key == "hostNetwork") shape_.host_network = setting.Bool();
    if (key == "overhead") shape_.overhead = decoder_.ResourcesOf(setting);
    if (key == "resources") pod_resources_ = setting;
    if (key == "hostUsers") host_users_ = setting.Bool();
    if (key == "schedulerName" && setting.Text() != "default-scheduler") {
      shape_.scheduler = decoder_.Name(setting);
    }
    if (key == "terminationGracePeriodSeconds") {
      // Bounded so that adding it to a time cannot overflow.
      shape_.grace_period =
          std::chrono::seconds(std::clamp<std::int64_t>(setting.Int64().value_or(0), 0, INT32_MAX));
    }
    if (key == "restartPolicy") {
      if (setting.Text() == "OnFailure") shape_.restart_policy = RestartPolicy::kOnFailure;
      if (setting.Text() == "Never") shape_.restart_policy = RestartPolicy::kNever;
    }
    if (key == "tolerations") {
      for (const Field toleration : setting.Items()) ReadToleration(toleration);
    }
    if (key == "topologySpreadConstraints") {
      for (const Field constraint : setting.Items()) ReadSpread(constraint);
    }
  }

  void ReadToleration(const Field& toleration) {
    if (!toleration) return;
    const std::string_view op_name = toleration["operator"].Text();
    const auto op = op_name.empty() ? TolerationOperator::kEqual : TolerationOperatorNamed(op_name);
    const auto effect = TaintEffectNamed(toleration["effect"].Text());
    if (!op || !effect || toleration["expression"]) {
      shape_.unsupported.emplace_back("tolerations");
      return;
    }
    rules_.tolerations.push_back({decoder_.Name(toleration["key"]), *op,
                                  decoder_.Name(toleration["value"]), *effect,
                                  toleration["tolerationSeconds"].Int64()});
  }

  void ReadSpread(const Field& constraint) {
    if (!constraint) return;
    shape_.spread.push_back({.topology_key = decoder_.Name(constraint["topologyKey"]),
                             .max_skew = constraint["maxSkew"].Int32().value_or(1),
                             .min_domains = constraint["minDomains"].Int32().value_or(1),
                             .selector = decoder_.SelectorOf(constraint["labelSelector"]),
                             .match_label_keys = decoder_.Names(constraint["matchLabelKeys"]),
                             .hard = constraint["whenUnsatisfiable"].Text() != "ScheduleAnyway",
                             .honor_affinity = constraint["nodeAffinityPolicy"].Text() != "Ignore",
                             .honor_taints = constraint["nodeTaintsPolicy"].Text() == "Honor"});
  }

  void ReadTerms(const Field& affinity, std::vector<AffinityTerm>& required,
                 std::vector<PodPreference>& preferred) {
    for (const Field term : affinity[kRequiredTerms].Items()) required.push_back(TermOf(term));
    for (const Field term : affinity[kPreferredTerms].Items()) {
      preferred.push_back({term["weight"].Int32().value_or(1), TermOf(term["podAffinityTerm"])});
    }
  }

  AffinityTerm TermOf(const Field& source) {
    AffinityTerm term{.selector = decoder_.SelectorOf(source["labelSelector"]),
                      .namespaces = decoder_.Names(source["namespaces"]),
                      .namespace_selector = decoder_.SelectorOf(source["namespaceSelector"]),
                      .topology_key = decoder_.Name(source["topologyKey"])};
    if (term.selector) {
      MergeLabelKeys(source["matchLabelKeys"], Operator::kIn, *term.selector);
      MergeLabelKeys(source["mismatchLabelKeys"], Operator::kNotIn, *term.selector);
    }
    return term;
  }

  // The API server does this when it creates a pod, so the selector may have the key already.
  void MergeLabelKeys(const Field& keys, Operator op, Selector& selector) {
    for (const Symbol& key : decoder_.Names(keys)) {
      const Symbol* value = source_.labels.Find(key);
      const auto is_merged = [&](const Requirement& r) { return r.key == key && r.op == op; };
      if (value != nullptr && std::ranges::none_of(selector.requirements, is_merged)) {
        selector.requirements.push_back({key, op, {*value}});
      }
    }
  }

  void ReadVolume(const ShapeSource::VolumeFields& volume) {
    const Field& source = volume.source;
    if (const DiskSpelling* disk = FindDiskSpelling(source.key())) {
      std::string id(source[disk->id].Text());
      if (disk->type == DiskType::kRbd) {
        id = fmt::format("{}/{}", source["pool"] ? source["pool"].Text() : "rbd", id);
      }
      shape_.disks.push_back({disk->type, id, source["readOnly"].Bool()});
      return;
    }
    LocalVolume local{.name = decoder_.Name(volume.name)};
    if (source.key() == "hostPath") local.medium = LocalMedium::kHostPath;
    if (source["medium"].Text() == "Memory") local.medium = LocalMedium::kMemory;
    shape_.local_volumes.push_back(std::move(local));
  }

  ResourceList RequestsOf(const Field& resources) {
    ResourceList requests = decoder_.ResourcesOf(resources["requests"]);
    if (!source_.undefaulted) return requests;
    for (auto& limit : decoder_.ResourcesOf(resources["limits"])) {
      const auto at =
          std::ranges::lower_bound(requests, limit.first, {}, &ResourceList::value_type::first);
      if (at == requests.end() || at->first != limit.first) requests.insert(at, std::move(limit));
    }
    return requests;
  }

  void ReadContainer(const ShapeSource::ContainerFields& fields) {
    Container container{.name = decoder_.Name(fields.name),
                        .requests = RequestsOf(fields.resources)};
    if (fields.init) {
      const bool sidecar = fields.restart_policy.Text() == "Always";
      container.role = sidecar ? ContainerRole::kSidecar : ContainerRole::kInit;
    }
    for (const Field rule : fields.restart_rules.Items()) {
      restarts_all_ = restarts_all_ || rule["action"].Text() == "RestartAllContainers";
    }
    if (container.role != ContainerRole::kInit) {
      for (const Field port : fields.ports.Items()) ReadPort(port, fields.init);
    }
    for (LocalVolume& volume : shape_.local_volumes) {
      bool mounted = false;
      for (const Field mount : fields.mounts.Items()) {
        if (volume.name != mount["name"].Text(Use::kMount)) continue;
        mounted = true;
        volume.at_data_path = volume.at_data_path || source_.IsAtDataPath(mount);
      }
      if (mounted) volume.containers.push_back(container.name);
    }
    shape_.containers.push_back(std::move(container));
  }

  void ReadPort(const Field& port, bool of_sidecar) {
    std::int32_t number = port["hostPort"].Int32().value_or(0);
    if (number == 0 && shape_.host_network && source_.undefaulted) {
      number = port["containerPort"].Int32().value_or(0);
    }
    if (number <= 0) return;
    const std::string_view protocol = port["protocol"].Text();
    const std::string_view ip = port["hostIP"].Text();
    shape_.host_ports.push_back(
        {number, protocol == "TCP" ? "" : protocol, ip == "0.0.0.0" ? "" : ip, of_sidecar});
  }

  void ReadPodRequests() {
    shape_.pod_requests = RequestsOf(pod_resources_);
    // A pod-level limit stands in only for a resource that no container asks for.
    std::erase_if(shape_.pod_requests, [&](const auto& entry) {
      return !pod_resources_["requests"][entry.first.view()] &&
             std::ranges::any_of(shape_.containers, [&](const Container& container) {
               return Resources::From(container.requests).Get(entry.first) > 0;
             });
    });
    ResourceList held = decoder_.ResourcesOf(source_.pod_status.allocated);
    RaiseTo(held, decoder_.ResourcesOf(source_.pod_status.enacted));
    for (const auto& [name, wanted] : shape_.pod_requests) {
      const auto found = std::ranges::find(held, name, &ResourceList::value_type::first);
      shape_.pod_allocated.emplace_back(name, found != held.end() ? found->second : wanted);
    }
    if (shape_.pod_allocated == shape_.pod_requests) shape_.pod_allocated.clear();
  }

  void ReadResize() {
    shape_.resize_infeasible = source_.resize_infeasible;
    bool resizing = shape_.resize_infeasible;
    for (const ShapeSource::StatusFields& status : source_.statuses) {
      const auto container =
          std::ranges::find(shape_.containers, decoder_.Name(status.name), &Container::name);
      if (container == shape_.containers.end()) continue;
      container->allocated = decoder_.ResourcesOf(status.allocated);
      container->enacted = decoder_.ResourcesOf(status.enacted);
      for (const ResourceList* held : {&container->allocated, &container->enacted}) {
        resizing |= !held->empty() && *held != container->requests;
      }
    }
    if (resizing) return;
    for (Container& container : shape_.containers) container.allocated = container.enacted = {};
  }

  Decoder& decoder_;
  const ShapeSource& source_;
  Shape shape_;
  NodeRules rules_;
  Field pod_resources_;
  bool host_users_ = true;
  bool restarts_all_ = false;
};

}  // namespace

Shape DecodeShape(Decoder& decoder, const ShapeSource& source) {
  return ShapeDecoder(decoder, source).Decode();
}

}  // namespace ebb::ingest
