#include "fit/attachments.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ebb::fit {
namespace {

/// The CSI driver that an in-tree disk is migrated to; empty if there is none.
const Symbol& DriverOf(DiskType type) {
  static const std::array<Symbol, 6> kDrivers = {"ebs.csi.aws.com",
                                                 "pd.csi.storage.gke.io",
                                                 "disk.csi.azure.com",
                                                 "cinder.csi.openstack.org",
                                                 "",
                                                 ""};
  return kDrivers.at(static_cast<std::size_t>(type));
}

/// The same for a storage class's provisioner; any other is a driver already.
Symbol DriverOf(const Symbol& provisioner) {
  static const std::array<std::pair<Symbol, DiskType>, 4> kInTree = {
      {{"kubernetes.io/aws-ebs", DiskType::kAwsEbs},
       {"kubernetes.io/gce-pd", DiskType::kGcePd},
       {"kubernetes.io/azure-disk", DiskType::kAzureDisk},
       {"kubernetes.io/cinder", DiskType::kCinder}}};
  for (const auto& [name, type] : kInTree) {
    if (name == provisioner) return DriverOf(type);
  }
  return provisioner;
}

bool Clash(const InlineDisk& a, const InlineDisk& b) {
  if (a.type != b.type || a.id != b.id) return false;
  if (a.type == DiskType::kAzureDisk || a.type == DiskType::kCinder) return false;
  return a.type == DiskType::kAwsEbs || !a.read_only || !b.read_only;
}

}  // namespace

void AddAttachments(const Cluster& cluster, const Pod& pod, std::vector<Attachment>& attachments) {
  const auto add = [&](const Attachment& attachment) {
    if (attachment.driver.empty()) return;
    if (std::ranges::find(attachments, attachment) == attachments.end()) {
      attachments.push_back(attachment);
    }
  };
  for (const InlineDisk& disk : pod.shape->disks) add({DriverOf(disk.type), {{}, disk.id}});
  for (const ClaimUse& use : pod.claims) {
    const ClaimPtr& claim = Lookup(cluster.claims(), {pod.key.ns, use.claim});
    if (!claim) continue;
    if (const VolumePtr& volume = Lookup(cluster.volumes(), claim->volume)) {
      add({volume->driver, {{}, volume->name}});
    } else if (const auto& storage = Lookup(cluster.storage_classes(), claim->storage_class)) {
      add({DriverOf(storage->provisioner), claim->key});
    }
  }
}

std::vector<ObjectKey> ExclusiveClaims(const Cluster& cluster, const Pod& pod) {
  std::vector<ObjectKey> exclusive;
  for (const ClaimUse& use : pod.claims) {
    const ClaimPtr& claim = Lookup(cluster.claims(), {pod.key.ns, use.claim});
    if (claim && std::ranges::any_of(claim->access_modes, [](const Symbol& mode) {
          return mode == "ReadWriteOncePod";
        })) {
      exclusive.push_back(claim->key);
    }
  }
  return exclusive;
}

std::optional<Miss> DiskMiss(const Shape& shape, const std::vector<Resident*>& neighbours) {
  for (const InlineDisk& wanted : shape.disks) {
    for (const Resident* neighbour : neighbours) {
      for (const InlineDisk& held : neighbour->cohort->shape->disks) {
        if (Clash(wanted, held)) return Miss{Filter::kDiskConflict, &wanted.id};
      }
    }
  }
  return std::nullopt;
}

std::optional<Miss> AttachLimitMiss(const Cluster& cluster, const std::vector<Attachment>& wanted,
                                    const Symbol& node, const std::vector<Resident*>& neighbours) {
  if (wanted.empty()) return std::nullopt;
  const CsiNodePtr& csi_node = Lookup(cluster.csi_nodes(), node);
  if (!csi_node || csi_node->attach_limits.empty()) return std::nullopt;
  std::vector<Attachment> held;
  for (const Resident* neighbour : neighbours) AddAttachments(cluster, *neighbour->pod, held);
  for (const auto& limit : csi_node->attach_limits) {
    const auto fresh = std::ranges::count_if(wanted, [&](const Attachment& each) {
      return each.driver == limit.first && std::ranges::find(held, each) == held.end();
    });
    if (fresh > 0 &&
        fresh + std::ranges::count(held, limit.first, &Attachment::driver) > limit.second) {
      return Miss{Filter::kAttachLimit, &limit.first, limit.second};
    }
  }
  return std::nullopt;
}

}  // namespace ebb::fit
