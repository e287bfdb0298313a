#include <chrono>
#include <cstdlib>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/controller/draino.h"
#include "cli/controller/no_provider.h"
#include "cli/controller/wiring.h"
#include "config/flags_heal.h"
#include "config/label_expression.h"
#include "decide/disrupt/heal/diagnosis.h"
#include "model/annotations/heal_mark.h"

namespace ebb::cli {
namespace {

/// `dry-run` can also be given as `DRAINO_DRY_RUN`.
std::string VariableOf(std::string_view flag) {
  std::string name = "DRAINO_";
  for (const char c : flag) name += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return name;
}

class DrainoCommand : public Command {
 public:
  DrainoCommand() {
    HealPolicy& heal = settings_.policy.heal;
    heal.healer = kDrainoHealer;
    heal.drain_delay = std::chrono::seconds(11);
    heal.drain_buffer = std::chrono::minutes(10);
    heal.recovery_time = std::chrono::seconds(10);
    settings_.run.provider.name = "none";
    settings_.run.address = ":10002";
    settings_.run.election.lease_name = kDrainoHealer;
    settings_.run.write_status = false;
    settings_.run.status_name = {};
  }

  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "draino",
            .operands = "CONDITION...",
            .summary = "Cordon and drain sick nodes, with Draino's command line",
            .description =
                "Replaces Draino, and keeps its flags, events, node condition and metrics. A "
                "CONDITION is `TYPE` or `TYPE=STATUS,DURATION`. Each flag can also be set by a "
                "`DRAINO_*` variable, and each switch turned off with `--no-FLAG`.\n"
                "It deletes no node. A drain that leaves a pod running is reported as failed. A "
                "breaker stops all cordons when too many nodes look sick.",
            .examples = {{"Drain deadlocked nodes, and those that are silent for ten minutes",
                          "draino KernelDeadlock Ready=Unknown,10m"},
                         {"Only record events, for the labelled nodes",
                          "draino --dry-run --node-label=draino-enabled=true BadCondition"}},
            .shared = {.connection = true}};
  }

  config::FlagTable Flags() override {
    config::FlagTable table = OwnFlags();
    for (config::Flag flag : OwnFlags()) {
      if (!flag.value.placeholder.empty()) continue;
      flag.value.set = [set = flag.value.set](std::string_view text) {
        return config::ParseFlagBool(text).and_then(
            [&](bool on) { return set(on ? "false" : "true"); });
      };
      flag.value.get = [] { return std::vector<std::string>{"false"}; };
      table.push_back({.name = negations_.emplace_back(fmt::format("no-{}", flag.name)),
                       .value = std::move(flag.value),
                       .help = "turn that switch off"});
    }
    return table;
  }

  Result<Outcome> Run(const Invocation& given) override {
    EBB_TRY(ReadEnvironment(given));
    EBB_TRY(Settle(given.operands));
    Invocation invocation = given;
    if (!kubeconfig_.empty()) invocation.connection.kubeconfig = kubeconfig_;
    if (!master_.empty()) invocation.connection.server = master_;
    control::Options options = ControllerOptions(invocation, settings_);
    options.dry_run = dry_run_;
    Result<> served = RunController(invocation, settings_, MakeNoProvider, std::move(options));
    if (served) return Outcome::kDone;
    constexpr std::string_view kAddress = "--address";
    std::string& message = served.error().message;
    if (const auto at = message.find(kAddress); at != std::string::npos) {
      message.replace(at, kAddress.size(), "--listen");
    }
    return Fail(served.error());
  }

 private:
  config::FlagTable OwnFlags() {
    using config::Bind;
    HealPolicy& heal = settings_.policy.heal;
    ElectionOptions& election = settings_.run.election;
    const Duration instant(1);
    config::FlagTable table = {
        {"debug", Bind(debug_), "log more, as text instead of JSON", 'd'},
        {"listen", Bind(settings_.run.address, "HOST:PORT"),
         "where to serve /metrics and /healthz"},
        {"kubeconfig", Bind(kubeconfig_, "FILE"),
         "the kubeconfig, instead of `$KUBECONFIG` or the pod's account"},
        {"master", Bind(master_, "URL"), "the API server"},
        {"dry-run", Bind(dry_run_), "record events, and cordon and drain nothing"},
        {"max-grace-period", Bind(max_grace_, std::chrono::seconds(1)),
         "the longest that a pod gets to stop"},
        {"eviction-headroom", Bind(headroom_),
         "a refused eviction is retried for `--max-grace-period` plus this"},
        {"drain-buffer", Bind(heal.drain_buffer), "least time between the starts of two drains"},
        {"node-label", Bind(labels_, "KEY=VALUE"),
         "only nodes with all of these labels; `KEY=` matches any value"},
        {"node-label-expr", Bind(expression_, "EXPRESSION"),
         "only nodes whose `metadata.labels` match this expression"},
        {"namespace", Bind(settings_.policy.own_namespace, "NAME"), "where the Lease is"},
        {"leader-elect", Bind(election.enabled), "act only while holding the Lease"},
        {"leader-election-token-name", Bind(election.lease_name, "NAME"), "the name of the Lease"},
        {"leader-election-lease-duration", Bind(election.lease_duration, std::chrono::seconds(1)),
         "how long a standby waits for a silent leader"},
        {"leader-election-renew-deadline", Bind(election.renew_deadline, instant),
         "how long a leader goes on writing when it cannot renew the Lease"},
        {"leader-election-retry-period", Bind(election.retry_period, instant),
         "time between attempts on the Lease"},
        {"skip-drain", Bind(skip_drain_), "only cordon"},
        {"evict-daemonset-pods", Bind(rules_.evict_daemonset_pods), "evict the pods of DaemonSets"},
        {"evict-statefulset-pods", Bind(rules_.evict_statefulset_pods),
         "evict the pods of StatefulSets"},
        {"evict-emptydir-pods", Bind(rules_.evict_emptydir_pods),
         "evict pods that have an emptyDir volume"},
        {"evict-unreplicated-pods", Bind(rules_.evict_unreplicated_pods),
         "evict pods that have no controller"},
        {"protected-pod-annotation", Bind(annotations_, "KEY[=VALUE]"),
         "leave pods with this annotation running"},
        {"heal-drain-delay", Bind(heal.drain_delay),
         "the wait between the cordon and the first eviction"},
    };
    config::Append(table, config::HealLimitFlags(heal));
    return table;
  }

  Result<> ReadEnvironment(const Invocation& invocation) {
    for (const config::Flag& flag : OwnFlags()) {
      const std::string variable = VariableOf(flag.name);
      const char* value =
          std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any
      if (value == nullptr || invocation.Has(flag.name) ||
          invocation.Has(fmt::format("no-{}", flag.name)))
        continue;
      const auto lines =
          flag.value.repeats ? Split(value, '\n') : std::vector<std::string_view>{value};
      for (const std::string_view line : lines) {
        if (line.empty()) continue;
        if (const Result<> set = flag.value.set(line); !set) return Fail(set.error().In(variable));
      }
    }
    return {};
  }

  Result<> ChooseNodes() {
    if (!labels_.empty() && !expression_.empty())
      return BadInput("give --node-label or --node-label-expr, not both");
    for (const std::string& label : labels_) {
      const std::size_t equals = label.find('=');
      if (equals == std::string::npos || equals == 0) {
        return BadInput(
            fmt::format("--node-label={}: it must be KEY=VALUE, or KEY= for any value", label));
      }
      const std::string value = label.substr(equals + 1);
      rules_.nodes.parts.push_back({value.empty() ? LabelTest::Op::kHas : LabelTest::Op::kEquals,
                                    label.substr(0, equals), value});
    }
    if (expression_.empty()) return {};
    return config::ParseLabelExpression(expression_)
        .and_then(
            [&](LabelTest test) { return decide::CheckLabelTest(rules_.nodes = std::move(test)); })
        .map_error([](const Error& error) { return error.In("--node-label-expr"); });
  }

  Result<> Settle(const std::vector<std::string>& conditions) {
    Policy& policy = settings_.policy;
    if (conditions.empty())
      return BadInput("draino needs at least one condition, as in KernelDeadlock");
    for (const std::string& text : conditions) {
      const Result<HealCondition> condition = HealCondition::Parse(text);
      if (!condition) return Fail(condition.error().In("condition " + text));
      policy.heal.conditions.push_back(*condition);
    }
    EBB_TRY(ChooseNodes());
    for (const std::string& annotation : annotations_) {
      const std::size_t equals = annotation.find('=');
      auto& [key, value] =
          rules_.protected_annotations.emplace_back(annotation.substr(0, equals), std::nullopt);
      if (equals != std::string::npos) value = annotation.substr(equals + 1);
    }
    const ElectionOptions& election = settings_.run.election;
    if (election.renew_deadline >= election.lease_duration ||
        election.retry_period >= election.renew_deadline) {
      return BadInput(
          "--leader-election-retry-period, -renew-deadline and -lease-duration must each be "
          "shorter than the next");
    }
    policy.heal.draino = rules_;
    policy.heal.action = skip_drain_ ? HealAction::kCordon : HealAction::kDrain;
    policy.drain.max_grace = std::chrono::ceil<std::chrono::seconds>(max_grace_);
    policy.drain.max_eviction_time = max_grace_ + headroom_;
    settings_.run.log_format = debug_ ? LogFormat::kText : LogFormat::kJson;
    settings_.run.verbosity = debug_ ? 2 : 0;
    return {};
  }

  config::Settings settings_{DefaultPolicy({})};
  DrainoRules rules_;
  bool debug_ = false;
  bool dry_run_ = false;
  bool skip_drain_ = false;
  std::string kubeconfig_;
  std::string master_;
  Duration max_grace_ = std::chrono::minutes(8);
  Duration headroom_ = std::chrono::seconds(30);
  std::vector<std::string> labels_;
  std::string expression_;
  std::vector<std::string> annotations_;
  /// A flag does not own its name.
  std::deque<std::string> negations_;
};

}  // namespace

std::unique_ptr<Command> MakeDrainoCommand() { return std::make_unique<DrainoCommand>(); }

}  // namespace ebb::cli
