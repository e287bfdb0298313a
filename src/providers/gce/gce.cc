#include "providers/gce/gce.h"

#include <algorithm>
#include <any>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "providers/cloud/provider.h"
#include "providers/gce/compute.h"
#include "providers/gce/credentials.h"
#include "providers/gce/mig.h"
#include "providers/gce/node_template.h"
#include "providers/gce/settings.h"
#include "providers/gce/writer.h"

namespace ebb::providers::gce {
namespace {

using cloud::Reading;

constexpr const char* kManagers = "instanceGroupManagers";

/// Why the cloud took a machine away; empty for an operation of another kind.
std::string InterruptionOf(const Operation& operation) {
  if (!IsAnyOf(operation.type,
               {"compute.instances.preempted", "compute.instances.terminateOnHostMaintenance"})) {
    return {};
  }
  return operation.type + (operation.status_message.empty() ? "" : ": " + operation.status_message);
}

Result<cloud::Client> ApiClient(cloud::Context& context, Credentials& credentials, std::string name,
                                std::string url) {
  cloud::ClientOptions options{
      .name = std::move(name), .url = std::move(url), .read_fault = ReadFault};
  cloud::UseBearer(credentials.token(), options);
  return cloud::Client::Make(context, std::move(options));
}

class Migs final : public cloud::GroupApi {
 public:
  Migs(cloud::Context& context, Settings settings, catalog::Catalog catalog,
       std::unique_ptr<Credentials> credentials, cloud::Client client)
      : context_(context),
        settings_(std::move(settings)),
        catalog_(std::move(catalog)),
        credentials_(std::move(credentials)),
        compute_(context, std::move(client)),
        writer_(context.clock(), compute_),
        project_(settings_.project),
        location_(settings_.location) {}

  [[nodiscard]] cloud::Traits traits() const override {
    return {.gpu_label = "cloud.google.com/gke-accelerator",
            .named = settings_.named,
            .delete_batch = 1000,
            .deletes_repeat_safely = true,
            .list_interval = std::chrono::seconds(20)};
  }

  Result<std::vector<Reading>> List() override {
    EBB_LET(searched, ZonesToSearch());
    // By project and scope.
    std::set<std::pair<std::string, std::string>> places = searched;
    for (const GroupSpec& spec : settings_.named) {
      EBB_LET(manager, ParseGroupUrl(spec.name.view()));
      places.emplace(manager.project, manager.scope);
    }
    std::vector<Reading> readings;
    for (const auto& place : places) {
      Link manager{place.first, place.second, kManagers, ""};
      const auto visit = [&](const Json& item) {
        manager.name = TextAt(item, "name");
        if (std::ranges::count(settings_.named, Symbol(GroupId(manager)), &GroupSpec::name) > 0 ||
            (searched.contains(place) && DiscoveryOf(manager) != nullptr)) {
          readings.push_back(Complete(ReadingOf(manager, item)));
        }
      };
      EBB_TRY(compute_.List(http::Method::kGet, manager.Place() + "/" + kManagers, kListGroups,
                            "items", visit));
    }
    return readings;
  }

  Result<Reading> Read(const Symbol& group) override {
    const Result<Link> manager = ParseGroupUrl(group.view());
    if (!manager) return Fail(ErrorCode::kNotFound, manager.error().message);
    EBB_LET(resource, compute_.Get(manager->Path(), kGetGroup));
    return Complete(ReadingOf(*manager, resource));
  }

  Result<> ReadInstances(Reading& reading) override {
    Mig& mig = std::any_cast<Mig&>(reading.detail);
    std::vector<Member> members;
    EBB_TRY(compute_.List(http::Method::kPost, mig.link.Path() + "/listManagedInstances",
                          kListGroups, "managedInstances",
                          [&](const Json& item) { members.push_back(MemberFrom(mig, item)); }));
    // The standby pool is no part of the size.
    std::int32_t standby = mig.standby;
    std::erase_if(members, [&](const Member& member) { return member.stopped && standby-- > 0; });
    reading.group.instances.emplace();
    for (const Member& member : members) reading.group.instances->push_back(member.instance);
    mig.members = std::move(members);
    return {};
  }

  Result<cloud::Description> Describe(const Reading& reading) override {
    const Mig& mig = MigOf(reading);
    if (mig.templates.empty() || mig.zones.empty()) {
      return Fail(ErrorCode::kFailed, "it names no instance template or no zone");
    }
    const std::string region = RegionOf(mig.zones.front());
    const Json overrides = ParseJson(mig.overrides).value_or(Json());
    cloud::Description description;
    std::optional<cloud::Blueprint> least;
    for (const Link& link : mig.templates) {
      EBB_LET(resource, compute_.Get(link.Path(), kGetTemplate));
      const auto in_template = [&](const Error& error) {
        return Fail(error.In("instance template " + link.name));
      };
      const Result<InstanceTemplate> from = InstanceTemplate::From(resource, overrides);
      if (!from) return in_template(from.error());
      for (const std::string& name :
           mig.machine_types.empty() ? std::vector{from->machine_type} : mig.machine_types) {
        EBB_LET(type, TypeOf(mig, name));
        const auto node = NodeOf(*from, type, mig.zones.size() == 1 ? mig.zones.front() : region);
        if (!node) return in_template(node.error());
        if (least) {
          least->KeepCommon(*node);
        } else {
          least = *node;
          description = DescriptionOf(*from, type, region);
        }
      }
    }
    description.node = least->Build(reading.group.name);
    return description;
  }

  Result<std::map<std::string, std::string>> FindInterrupted(
      const Reading& reading, std::span<const std::string> ids) override {
    // A repaired machine keeps its name, so an old preemption says nothing of a new fault.
    const Time since = context_.clock().Now() - std::chrono::minutes(10);
    const Mig& mig = MigOf(reading);
    const std::set<std::string_view> asked(ids.begin(), ids.end());
    std::map<std::string, std::string> taken;
    for (const std::string& zone : mig.zones) {
      EBB_LET(operations, compute_.RecentOperations({mig.link.project, "zones/" + zone, "", ""}));
      for (const Operation& operation : operations) {
        const std::string why = InterruptionOf(operation);
        if (why.empty() || !operation.target || operation.inserted < since) continue;
        const std::string id = ProviderId(*operation.target);
        if (asked.contains(id)) taken.emplace(id, why);
      }
    }
    return taken;
  }

  Result<> Raise(const Reading& reading, std::int32_t to, const std::string& request_id) override {
    return writer_.Raise(reading, to, request_id);
  }
  /// A group lists even the machines that it has yet to make, and those are deleted by name.
  Result<> Lower(const Reading& /*reading*/, std::int32_t /*to*/) override {
    return Fail(ErrorCode::kFailed,
                "the group lists fewer machines than its size, and a resize would let Compute "
                "Engine choose which to delete");
  }
  Result<> Delete(const Reading& reading, std::span<const std::string> ids) override {
    return writer_.Delete(reading, ids);
  }

  Access Inspect(std::span<const Reading> groups) override {
    std::map<std::string, std::set<std::string>> needed;
    const auto need = [&](const Link& place) {
      needed[place.project].insert({kGetGroup, kListGroups, kUpdateGroup, kGetTemplate,
                                    kGetMachineType, "compute.zoneOperations.list",
                                    OperationRight(place, "get"), OperationRight(place, "list")});
    };
    for (const Reading& reading : groups) need(MigOf(reading).link);
    for (const GroupSpec& spec : settings_.named) need(ParseGroupUrl(spec.name.view()).value());
    const bool searches = !settings_.discovery.empty() && !project_.empty();
    if (searches) need({project_, "zones/" + location_, "", ""});
    if (searches && settings_.regional) needed[project_].insert(kGetRegion);

    Access access{.identity = credentials_->Identity()};
    for (const auto& [project, rights] : needed) {
      access.scope += (access.scope.empty() ? "project " : ", project ") + project;
      const Result<Json> held = TestRights(project, rights);
      if (!held) access.unchecked_rights = {kUpdateGroup};
      for (const std::string& right : held ? rights : std::set<std::string>()) {
        if (std::ranges::count(ListAt(*held, "permissions"), right, TextOf) == 0) {
          access.missing_rights.push_back(right);
        }
      }
    }
    if (searches) {
      access.scope += settings_.regional ? ", searching the zones of " + RegionOf(location_)
                                         : ", searching only the zone " + location_;
    }
    return access;
  }

 private:
  Result<std::set<std::pair<std::string, std::string>>> ZonesToSearch() {
    std::set<std::pair<std::string, std::string>> zones;
    if (settings_.discovery.empty()) return zones;
    EBB_TRY(Learn(project_, "project/project-id", "project-id"));
    EBB_TRY(Learn(location_, "instance/zone", "local-zone"));
    if (!settings_.regional) {
      zones.emplace(project_, "zones/" + location_);
      return zones;
    }
    EBB_LET(region,
            compute_.Get(fmt::format("projects/{}/regions/{}", project_, RegionOf(location_)),
                         kGetRegion));
    for (const Json& zone : ListAt(region, "zones")) {
      zones.emplace(project_, fmt::format("zones/{}", BaseName(TextOf(zone))));
    }
    return zones;
  }

  Result<> Learn(std::string& value, const std::string& path, std::string_view setting) const {
    if (!value.empty()) return {};
    const Result<std::string> told = credentials_->Metadata(path);
    if (!told) return Fail(told.error().In(fmt::format("--cloud-config gives no {}", setting)));
    value = BaseName(*told);
    return {};
  }

  [[nodiscard]] const Discovery* DiscoveryOf(const Link& manager) const {
    const auto found = std::ranges::find_if(
        settings_.discovery, [&](const Discovery& spec) { return spec.Finds(manager.name); });
    return found == settings_.discovery.end() ? nullptr : &*found;
  }

  Reading Complete(Reading reading) {
    if (const Discovery* spec = DiscoveryOf(MigOf(reading).link);
        spec != nullptr &&
        std::ranges::count(settings_.named, reading.group.name, &GroupSpec::name) == 0) {
      reading.group.min = spec->min;
      reading.group.max = spec->max;
    }
    writer_.Follow(reading);
    return reading;
  }

  Result<MachineType> TypeOf(const Mig& mig, const std::string& name) {
    if (const std::optional<MachineType> custom = MachineType::Custom(name)) return *custom;
    if (const auto known = types_.find(name); known != types_.end()) return known->second;
    EBB_LET(resource,
            compute_.Get(fmt::format("projects/{}/zones/{}/machineTypes/{}", mig.link.project,
                                     mig.zones.front(), http::Escape(name)),
                         kGetMachineType));
    return types_[name] = MachineType::From(resource);
  }

  [[nodiscard]] cloud::Description DescriptionOf(const InstanceTemplate& from,
                                                 const MachineType& type,
                                                 const std::string& region) const {
    cloud::Description description{.instance_type = type.name,
                                   .spot = from.spot,
                                   .price = PriceWithGpus(from, type, region, catalog_),
                                   .options = GroupOptions()};
    for (const auto& [name, value] : from.env.options) {
      if (const Result<> set = cloud::SetOption(*description.options, name, value); !set) {
        description.warnings.push_back(
            fmt::format("{} in autoscaling_options is ignored: {}", name, set.error().message));
      }
    }
    return description;
  }

  Result<Json> TestRights(const std::string& project, const std::set<std::string>& rights) {
    EBB_LET(client,
            ApiClient(context_, *credentials_, "Resource Manager", settings_.resource_manager_url));
    return client.SendForJson({.method = http::Method::kPost,
                               .path = fmt::format("/v1/projects/{}:testIamPermissions", project),
                               .body = Dump({{"permissions", rights}})});
  }

  cloud::Context& context_;
  const Settings settings_;
  const catalog::Catalog catalog_;
  const std::unique_ptr<Credentials> credentials_;
  const Compute compute_;
  Writer writer_;
  // Only the thread that refreshes uses these.
  std::string project_;
  std::string location_;
  std::map<std::string, MachineType> types_;
};

}  // namespace

Made Make(const Setup& setup) {
  return cloud::MakeProvider(
      setup, [&](cloud::Context& context) -> Result<std::unique_ptr<cloud::GroupApi>> {
        EBB_LET(settings, Settings::Read(setup));
        EBB_LET(credentials, Credentials::Make(context, settings));
        EBB_LET(client, ApiClient(context, *credentials, "Compute Engine", settings.compute_url));
        return std::make_unique<Migs>(context, std::move(settings), setup.catalog,
                                      std::move(credentials), std::move(client));
      });
}

}  // namespace ebb::providers::gce
