#include "cli/controller/wiring.h"

#include <exception>
#include <optional>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/controller/allocator.h"
#include "cli/controller/controller_page.h"
#include "cli/controller/process_identity.h"
#include "cli/io/catalog_flag.h"
#include "cli/program.h"
#include "cli/stop_signal.h"
#include "control/controller.h"
#include "kube/cluster_api.h"
#include "kube/paths.h"
#include "observe/telemetry.h"

namespace ebb::cli {
namespace {

/// A wrong address or login is better told once, with an exit status, than retried for ever.
Result<> CheckAccess(const kube::Client& client) {
  EBB_TRY(client.Get(kube::WithQuery(kube::CollectionPath(Kind::kNode), "limit", "1")));
  return {};
}

std::vector<std::string> ProtectingAnnotations(const HealPolicy& heal) {
  std::vector<std::string> keys;
  if (!heal.draino) return keys;
  for (const auto& [key, value] : heal.draino->protected_annotations) keys.push_back(key.str());
  return keys;
}

providers::Setup ProviderSetup(const config::Settings& settings, kube::Client client,
                               ports::EventLoop& loop, const ports::WriteFence& fence) {
  const Policy& policy = settings.policy;
  const ProviderOptions& options = settings.run.provider;
  return {.client = std::move(client),
          .loop = loop,
          .fence = fence,
          .cloud_config = options.config,
          .cloud_config_authoritative = options.clusterapi_config_authoritative,
          .auto_discovery = options.auto_discovery,
          .defaults = {.utilization_threshold = policy.scale_down.utilization_threshold,
                       .gpu_utilization_threshold = policy.scale_down.gpu_utilization_threshold,
                       .unneeded_time = policy.scale_down.unneeded_time,
                       .unready_time = policy.scale_down.unready_time,
                       .max_provision_time = policy.scale_up.max_provision_time,
                       .max_startup_time = policy.health.max_startup_time,
                       .ignore_daemonsets_utilization =
                           policy.scale_down.ignore_daemonsets_utilization},
          .named_groups = settings.groups.specs,
          .regional = options.regional,
          .static_instance_list = options.aws_static_instance_list};
}

void LogStart(observe::Log& log, const Invocation& invocation, const config::Settings& settings,
              const kube::Client& client, bool dry_run) {
  const std::string& provider = settings.run.provider.name;
  log.Info(fmt::format("ebb {} on {}, {}{}", Version(), client.server(),
                       provider == "none" ? "healing only" : "with the " + provider + " provider",
                       !dry_run                      ? ""
                       : settings.policy.heal.draino ? "; dry run: only events are written"
                                                     : "; dry run: nothing is written"));
  const std::vector<std::string> inert = config::TuningFlagsAmong(invocation.autoscaler_flags);
  if (inert.empty()) return;
  log.Info(fmt::format("These flags tune cluster-autoscaler's internals, and have no effect: --{}",
                       fmt::join(inert, ", --")));
}

}  // namespace

control::Options ControllerOptions(const Invocation& invocation, const config::Settings& settings) {
  return {.election = settings.run.election,
          .identity = UniqueIdentity(),
          .groups = settings.groups,
          .status_config_map = settings.run.status_name,
          .own_pod = OwnPod(),
          .heals_only = settings.run.provider.name == "none",
          .seed = std::random_device()(),
          .threads = static_cast<unsigned>(invocation.threads),
          .frequent_loops = settings.run.frequent_loops};
}

Result<> RunController(const Invocation& invocation, const config::Settings& settings,
                       ProviderFactory make_provider, control::Options options,
                       const SurveyReader& on_survey) {
  ReturnFreedMemoryPromptly();
  EBB_LET(types, ReadCatalog(settings.groups.catalog));
  options.catalog = std::make_shared<catalog::Catalog>(types.WithPrices(settings.groups.prices));
  EBB_LET(client, kube::Client::Connect(invocation.connection));
  ports::EventLoop loop;
  ports::WriteFence fence(loop);
  EBB_TRY(CheckAccess(client));
  providers::Setup setup = ProviderSetup(settings, client, loop, fence);
  setup.catalog = types;
  setup.on_survey = on_survey;
  EBB_LET(provider, make_provider(setup));
  // A dry run never opens the fence, yet Draino's records events.
  ports::WriteFence no_fence(loop);
  no_fence.Open();
  const bool draino_dry_run = options.dry_run && settings.policy.heal.draino;
  const auto api = kube::MakeClusterApi(
      client, loop, draino_dry_run ? no_fence : fence,
      {.config_map_namespace = settings.policy.own_namespace.str(),
       .keep = {.annotation_keys = ProtectingAnnotations(settings.policy.heal)},
       .lease_timeout = options.election.renew_deadline * 2 / 5});

  observe::Log log(loop, settings.run.log_format, settings.run.verbosity);
  observe::Telemetry telemetry(
      {settings.run, settings.policy, options.dry_run, std::string(Version()), options.heals_only},
      *api, loop, log);
  EBB_TRY(telemetry.Serve());
  LogStart(log, invocation, settings, client, options.dry_run);

  ports::Observers observers({&telemetry});
  std::optional<ControllerPage> page;
  if (!settings.run.page_address.empty()) {
    EBB_TRY(page.emplace(invocation, log).Open(settings.run.page_address, observers));
  }

  control::Controller controller({loop, *api, *provider, observers, fence}, settings.policy,
                                 std::move(options));
  const StopSignal signal([&] {
    log.Info("Stopping");
    loop.Post([&] { controller.Stop(); });
  });
  const auto run = [&] {
    for (Duration sleep = controller.Step(); !controller.stopped(); sleep = controller.Step()) {
      loop.RunFor(sleep);
    }
  };
  try {
    run();
  } catch (const std::exception& error) {
    log.Write({observe::LogLevel::kError, fmt::format("Stopping on an error: {}", error.what())});
    controller.Abort();
    run();
    throw;
  }
  return {};
}

}  // namespace ebb::cli
