#include "config/flags_heal.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace ebb::config {
namespace {

constexpr std::string_view kWaivable =
    "local-storage|system-pods|unreplicated|few-replicas|annotated|notebooks";
/// In the order of `kWaivable`.
constexpr std::array kWaivableReasons = {
    Reason::kLocalStorageRequested, Reason::kUnmovableKubeSystemPod,   Reason::kNotReplicated,
    Reason::kMinReplicasReached,    Reason::kNotSafeToEvictAnnotation, Reason::kRunningNotebook};

/// A flag that repeats, for values that read and write themselves.
template <typename Value>
Binding BindEachParsed(std::vector<Value>& values, std::string_view placeholder) {
  const auto set = [&values](std::string_view text) {
    return Value::Parse(text).map([&](Value parsed) { values.push_back(std::move(parsed)); });
  };
  const auto get = [&values] {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Value& value : values) texts.push_back(value.ToString());
    return texts;
  };
  return {placeholder, set, get, true};
}

Binding BindShare(Fraction& share) {
  const auto set = [&share](std::string_view text) -> Result<> {
    std::vector<std::string_view> parts = Split(text, '/');
    if (text.ends_with('%')) parts = {text.substr(0, text.size() - 1), "100"};
    const auto numerator = ParseInteger(parts.front());
    const auto denominator = ParseInteger(parts.back());
    if (parts.size() != 2 || !numerator || !denominator || *numerator < 0 || *denominator < 1 ||
        *numerator > *denominator || *denominator > INT32_MAX) {
      return BadInput("it must be a fraction of at most one, as in 1/3 or 40%");
    }
    share = {static_cast<std::int32_t>(*numerator), static_cast<std::int32_t>(*denominator)};
    return {};
  };
  return {"FRACTION", set, [&share] {
            return std::vector{fmt::format("{}/{}", share.numerator, share.denominator)};
          }};
}

}  // namespace

Binding BindWaivers(std::vector<Reason>& waived) {
  const auto set = [&waived](std::string_view text) -> Result<> {
    std::vector<Reason> reasons;
    for (const std::string_view word : SplitFlagList(text, ',')) {
      EBB_LET(position, ParseChoice(word, kWaivable));
      reasons.push_back(kWaivableReasons.at(position));
      // A pod whose controller is gone is as bare as one that never had one.
      if (reasons.back() == Reason::kNotReplicated) reasons.push_back(Reason::kControllerNotFound);
    }
    waived = std::move(reasons);
    return {};
  };
  const auto get = [&waived] {
    std::vector<std::string> words;
    for (const Reason reason : waived) {
      if (const std::string word = WaiverOf(reason); !word.empty()) words.push_back(word);
    }
    words.erase(std::ranges::unique(words).begin(), words.end());
    return std::vector{fmt::format("{}", fmt::join(words, ","))};
  };
  return {"KIND,...", set, get};
}

std::string WaiverOf(Reason reason) {
  if (reason == Reason::kControllerNotFound) reason = Reason::kNotReplicated;
  const auto position = std::ranges::find(kWaivableReasons, reason) - kWaivableReasons.begin();
  return position < std::ssize(kWaivableReasons) ? ChoiceAt(position, kWaivable) : "";
}

FlagTable HealLimitFlags(HealPolicy& heal) {
  return {
      {"heal-recovery-time", Bind(heal.recovery_time),
       "how long a condition must have been gone before the cordon is lifted"},
      {"heal-retry-delay", Bind(heal.retry_delay, std::chrono::seconds(1)),
       "the wait after a failed drain"},
      {"heal-max-parallel", Bind(heal.max_parallel, 1), "most heals at a time"},
      {"heal-max-cordoned", Bind(heal.max_cordoned), "most sick nodes that are cordoned at a time"},
      {"heal-breaker-count", Bind(heal.breaker_count),
       "this many nodes may always look sick without tripping the breaker, which stops all "
       "healing"},
      {"heal-breaker-share", BindShare(heal.breaker_share),
       "past that count, the breaker trips when more than this share looks sick"},
  };
}

FlagTable HealFlags(HealPolicy& heal) {
  FlagTable table = {
      {"heal-condition", BindEachParsed(heal.conditions, "TYPE[=STATUS][,DURATION]"),
       "heal nodes that have had this condition for so long"},
      {"heal-node-selector", BindEachParsed(heal.selectors, "SELECTOR"),
       "heal only nodes that match one of these; by default, all but the control plane"},
      {"heal-action", BindEnum(heal.action, "replace|drain|cordon"), "how far a heal goes"},
      {"heal-keep-count", Bind(heal.keep_count), "buy a replacement even when none is needed"},
      {"heal-evict", BindWaivers(heal.waived),
       "let a heal evict these pods too: local-storage, system-pods, unreplicated, few-replicas, "
       "annotated, notebooks"},
      {"heal-drain-delay", Bind(heal.drain_delay),
       "the wait between the cordon and the first purchase or eviction"},
      {"heal-drain-buffer", Bind(heal.drain_buffer), "least time between the starts of two drains"},
      {"heal-deadline", Bind(heal.deadline), "how long pods may hold up a heal; 0 is for ever"},
      {"heal-deadline-evicts", Bind(heal.deadline_evicts),
       "at the deadline evict protected pods, instead of giving up"},
      {"heal-max-parallel-per-group", Bind(heal.max_parallel_per_group, 1),
       "most heals at a time in one group"},
      {"heal-breaker-replacements", Bind(heal.breaker_replacements),
       "the breaker trips when this many replacements fall sick; 0 is never"},
      {"heal-breaker-window", Bind(heal.breaker_window, std::chrono::minutes(1)),
       "the time within which sick replacements are counted"},
      {"heal-rescue-nodes", Bind(heal.rescue_nodes),
       "while the breaker is tripped, add up to this many nodes for the pods of dead ones"},
      {"heal-name", Bind(heal.healer, "NAME"),
       "the name in its marks on nodes, so that two healers leave each other's nodes alone"},
  };
  Append(table, HealLimitFlags(heal));
  return table;
}

void SettleHealing(std::span<const FlagUse> flags, Settings& settings) {
  if (settings.run.provider.name != "none") return;
  static const Symbol kOwnName = "ebb-heal";
  const auto given = [&](std::string_view name) {
    return std::ranges::count(flags, name, &FlagUse::name) > 0;
  };
  HealPolicy& heal = settings.policy.heal;
  heal.action = std::max(heal.action, HealAction::kDrain);
  if (!given("heal-name")) heal.healer = kOwnName;
  if (!given("leader-elect-resource-name") && !given("lease-resource-name")) {
    settings.run.election.lease_name = kOwnName;
  }
  if (!given("status-config-map-name")) settings.run.status_name = "ebb-heal-status";
}

Result<> CheckHealing(const HealPolicy& heal) {
  if (heal.deadline_evicts && heal.deadline == Duration(0)) {
    return BadInput("--heal-deadline-evicts needs a --heal-deadline");
  }
  if (heal.healer.empty() || heal.healer.view().find(' ') != std::string_view::npos) {
    return BadInput("--heal-name must be one word");
  }
  return {};
}

}  // namespace ebb::config
