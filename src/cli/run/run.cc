#include <iostream>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "cli/controller/no_provider.h"
#include "cli/controller/wiring.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/run/cleanup.h"
#include "cli/run/provider_choice.h"
#include "cli/run/run.h"
#include "cli/run/survey_report.h"
#include "discover/groups/named_groups.h"
#include "discover/platform.h"

namespace ebb::cli {
namespace {

class RunCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    static const std::string kDescription = fmt::format(
        "Replaces cluster-autoscaler. It takes the same command line, and the same Lease, so the "
        "two never act at once. It runs until SIGTERM, and then hands over to another replica.\n"
        "`--cloud-provider` is required: {}.\n"
        "With `--heal-condition`, it also replaces sick nodes. With `--cloud-provider=none`, it "
        "scales nothing, and only cordons and drains them.",
        ScalingProviderNames());
    return {.name = "run",
            .summary = "Scale the cluster's node groups up and down, to zero",
            .description = kDescription,
            .examples = {{"See what it would do, beside a running autoscaler",
                          "run --cloud-provider=clusterapi --dry-run"},
                         {"Scale the Auto Scaling groups that have a tag",
                          "run --cloud-provider=aws --node-group-auto-discovery=asg:tag=ebb  # "
                          "needs a real cloud"},
                         {"Scale through a provider service",
                          "run --cloud-provider=externalgrpc --cloud-config=grpc.yaml"},
                         {"One group only, within these limits",
                          "run --cloud-provider=kwok --nodes=0:5:workers"},
                         {"After uninstalling, lift the taints and cordons that it left",
                          "run --cleanup"}},
            .shared = {.connection = true, .autoscaler = true}};
  }

  config::FlagTable Flags() override {
    return {{"dry-run", config::Bind(dry_run_), "log what it would do, and write nothing"},
            {"cleanup", config::Bind(cleanup_),
             "remove the marks that a stopped ebb left on nodes and pods, and exit; give it the "
             "flags that it ran with"}};
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    EBB_LET(settings, SettingsOf(invocation));
    if (cleanup_) {
      EBB_LET(client, kube::Client::Connect(invocation.connection));
      EBB_TRY(CleanUp(client, settings, dry_run_));
      return Outcome::kDone;
    }
    EBB_LET(make_provider, ProviderNamed(settings.run.provider.name));
    if (make_provider == MakeNoProvider && !settings.policy.heal.enabled()) {
      return BadInput("--cloud-provider=none only heals, so it needs a --heal-condition");
    }
    discover::IgnoreProvidersPoolLabels(settings);
    control::Options options = ControllerOptions(invocation, settings);
    options.dry_run = dry_run_;
    options.only_named_groups = !discover::FindsItsOwnGroups(settings.run.provider.name);
    if (IsCloud(settings.run.provider.name)) options.groups.specs.clear();
    SurveyReader print_survey;
    if (dry_run_) {
      print_survey = [&settings](const providers::Survey& survey) {
        report::Printer out(std::cout, OutputStyle());
        PrintSurvey(survey, settings.groups, out);
        std::cout.flush();
      };
    }
    EBB_TRY(RunController(invocation, settings, make_provider, std::move(options), print_survey));
    return Outcome::kDone;
  }

 private:
  bool dry_run_ = false;
  bool cleanup_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace ebb::cli
