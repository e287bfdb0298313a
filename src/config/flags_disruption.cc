#include <algorithm>
#include <bitset>
#include <chrono>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <absl/time/time.h>
#include <fmt/format.h>

#include "base/system/places.h"
#include "base/text.h"
#include "config/flag_tables.h"

namespace ebb::config {
namespace {

constexpr std::string_view kWindowForm = "[DAYS] HH:MM-HH:MM [ZONE]";

Binding BindSteer(std::optional<Steer>& steer) {
  static constexpr std::string_view kChoices = "off|soft|hard";
  return {kChoices,
          [&steer](std::string_view word) {
            return ParseChoice(word, kChoices).map([&](std::size_t position) {
              steer = static_cast<Steer>(position);
            });
          },
          [&steer] {
            return steer ? std::vector{ChoiceAt(static_cast<std::size_t>(*steer), kChoices)}
                         : std::vector<std::string>();
          }};
}

Result<std::size_t> ParseWeekday(std::string_view name) {
  return ParseChoice(Lower(name), "mon|tue|wed|thu|fri|sat|sun").map_error([&](const Error& error) {
    return error.In(fmt::format("the day \"{}\"", name));
  });
}

/// `Mon-Fri`, `Sat,Sun`, `Fri-Mon`.
Result<std::bitset<7>> ParseWeekdays(std::string_view text) {
  std::bitset<7> days;
  for (const std::string_view range : SplitFlagList(text, ',')) {
    const std::size_t dash = range.find('-');
    EBB_LET(first, ParseWeekday(range.substr(0, dash)));
    EBB_LET(last, ParseWeekday(dash == std::string_view::npos ? range : range.substr(dash + 1)));
    for (std::size_t day = first; day != last; day = (day + 1) % days.size()) days.set(day);
    days.set(last);
  }
  return days;
}

Result<Duration> ParseTimeOfDay(std::string_view text) {
  const std::vector<std::string_view> parts = SplitFlagList(text, ':');
  if (parts.size() == 2 && parts[1].size() == 2) {
    const std::int64_t hour = ParseInteger(parts[0]).value_or(-1);
    const std::int64_t minute = ParseInteger(parts[1]).value_or(-1);
    if (hour >= 0 && minute >= 0 && (hour < 24 ? minute < 60 : hour == 24 && minute == 0)) {
      return std::chrono::hours(hour) + std::chrono::minutes(minute);
    }
  }
  return BadInput(fmt::format("\"{}\" is no time from 00:00 to 24:00", text));
}

Result<absl::TimeZone> FindTimeZone(const std::string& name) {
  if (name == "UTC") return absl::UTCTimeZone();
  const std::vector<std::string> folders = TimeZoneFolders();
  if (folders.empty()) {
    return BadInput(
        fmt::format("cannot look up \"{}\": this system has no time zones; install "
                    "tzdata, or name their folder in TZDIR",
                    name));
  }
  // A snapshot must not make ebb open any other file.
  if (!name.starts_with('/') && name.find_first_of(".:") == std::string::npos &&
      name != "localtime") {
    for (const std::string& folder : folders) {
      std::error_code ignored;
      const std::filesystem::path file = std::filesystem::absolute(folder, ignored) / name;
      if (absl::TimeZone zone; absl::LoadTimeZone(file.string(), &zone)) return zone;
    }
  }
  return BadInput(fmt::format(
      "no time zone is named \"{}\"; use a name such as Europe/Berlin, from the tzdata package",
      name));
}

/// Every change of the zone's clocks in this century.
Result<std::vector<std::pair<Time, Duration>>> ReadTimeZone(const std::string& name) {
  EBB_LET(zone, FindTimeZone(name));
  absl::Time time = absl::FromCivil(absl::CivilYear(2000), absl::UTCTimeZone());
  const absl::Time end = absl::FromCivil(absl::CivilYear(2100), absl::UTCTimeZone());
  std::vector<std::pair<Time, Duration>> offsets{
      {Time(), std::chrono::seconds(zone.At(time).offset)}};
  absl::TimeZone::CivilTransition change;
  while (time < end && zone.NextTransition(time, &change)) {
    const absl::Time next = zone.At(change.to).trans;
    if (next <= time) break;
    time = next;
    offsets.emplace_back(Duration(absl::ToUnixMillis(time)),
                         std::chrono::seconds(zone.At(time).offset));
  }
  return offsets;
}

Result<DisruptionWindow> ParseWindow(std::string_view text) {
  std::vector<std::string_view> words = SplitFlagList(text, ' ');
  std::erase(words, "");
  const auto hours = std::ranges::find_if(
      words, [](std::string_view word) { return word.find(':') != std::string_view::npos; });
  const auto ends = SplitFlagList(hours == words.end() ? "" : *hours, '-');
  if (ends.size() != 2 || hours - words.begin() > 1 || words.end() - hours > 2) {
    return BadInput(
        fmt::format("it must be {}, as in \"Mon-Fri 22:00-06:00 Europe/Berlin\"", kWindowForm));
  }
  EBB_LET(days, ParseWeekdays(hours == words.begin() ? "mon-sun" : words.front()));
  EBB_LET(start, ParseTimeOfDay(ends[0]));
  EBB_LET(end, ParseTimeOfDay(ends[1]));
  if (start == end || start == std::chrono::days(1)) {
    return BadInput("it never opens; a whole day is 00:00-24:00");
  }
  EBB_LET(offsets, ReadTimeZone(std::string(hours + 1 == words.end() ? "UTC" : words.back())));
  return DisruptionWindow{std::string(text), days, start, end, std::move(offsets)};
}

Binding BindWindows(std::vector<DisruptionWindow>& windows) {
  const auto set = [&windows](std::string_view text) {
    return ParseWindow(text).map([&](auto window) { windows.push_back(std::move(window)); });
  };
  const auto get = [&windows] {
    std::vector<std::string> texts(windows.size());
    std::ranges::transform(windows, texts.begin(), &DisruptionWindow::text);
    return texts;
  };
  return {"WINDOW", set, get, true};
}

/// `2`, or `cpu=8,memory=32Gi`.
Result<SpareCapacity> ParseSpareCapacity(std::string_view text) {
  constexpr double kMostNodes = 10'000;
  if (text.find('=') == std::string_view::npos) {
    return ParseFlagNumber(text, 0, kMostNodes).map([](double nodes) {
      return SpareCapacity{nodes};
    });
  }
  ResourceList list;
  for (const std::string_view entry : SplitFlagList(text, ',')) {
    const std::vector<std::string_view> parts = SplitFlagList(entry, '=');
    if (parts.size() != 2 || parts[0].empty() || parts[1].starts_with('-')) {
      return BadInput(fmt::format("\"{}\" must be RESOURCE=AMOUNT, as in memory=32Gi", entry));
    }
    EBB_LET(amount, Quantity::Parse(parts[1]));
    list.emplace_back(parts[0], amount);
  }
  return SpareCapacity{.resources = Resources::From(list)};
}

std::string SpellSpareCapacity(const SpareCapacity& spare) {
  std::string text;
  for (const auto& [resource, amount] : spare.resources.ToList()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", resource, amount.ToString());
  }
  return text.empty() ? fmt::format("{}", spare.nodes) : text;
}

Binding BindSpareCapacity(std::map<Symbol, SpareCapacity>& spares) {
  const auto set = [&spares](std::string_view text) -> Result<> {
    const std::size_t colon = text.rfind(':');  // A group's name may be a URL.
    if (colon == std::string_view::npos || colon == 0) {
      return BadInput("it must be GROUP:NODES, or as in GROUP:cpu=8,memory=32Gi");
    }
    EBB_LET(spare, ParseSpareCapacity(text.substr(colon + 1)));
    spares[text.substr(0, colon)] = std::move(spare);
    return {};
  };
  const auto get = [&spares] {
    std::vector<std::string> texts;
    texts.reserve(spares.size());
    for (const auto& [group, spare] : spares) {
      texts.push_back(fmt::format("{}:{}", group, SpellSpareCapacity(spare)));
    }
    return texts;
  };
  return {"GROUP:AMOUNT", set, get, true};
}

/// With less, a node would expire before it has taken over from the last.
Binding BindMaxAge(Duration& age) {
  Binding binding = Bind(age);
  binding.set = [&age, set = binding.set](std::string_view text) -> Result<> {
    EBB_TRY(set(text));
    if (age == Duration(0) || age >= std::chrono::hours(1)) return {};
    return BadInput("it must be 0, or at least 1h; 30 days are 720h");
  };
  return binding;
}

}  // namespace

FlagTable DisruptionFlags(DisruptionPolicy& policy) {
  return {
      {"consolidation-min-saving", Bind(policy.min_saving, 0, 1),
       "the share of the replaced nodes' price that a replacement must save"},
      {"steer", BindSteer(policy.steer),
       "keep new pods off nodes that should empty; by default `soft` with `--consolidation=cost`, "
       "else `off`"},
      {"surge-before-eviction", Bind(policy.surge),
       "start a pod's successor before the eviction, if it is a single replica or its budget "
       "allows no eviction"},
      {"surge-timeout", Bind(policy.surge_timeout, std::chrono::seconds(1)),
       "how long a drain waits for that successor to be ready"},
      {"wait-for-jobs", Bind(policy.job_wait),
       "close a node to new pods while protected jobs younger than this finish; 0 is off"},
      {"disruption-window", BindWindows(policy.windows),
       "when drains may start, as in `\"Mon-Fri 22:00-06:00 Europe/Berlin\"`"},
      {"max-evictions-per-workload-per-hour", Bind(policy.max_evictions_per_hour),
       "most pods of one workload that scale-down evicts in an hour; 0 is unlimited"},
      {"spare-capacity", BindSpareCapacity(policy.spare),
       "room that a group keeps free: a number of nodes, or resources such as `cpu=8,memory=32Gi`"},
      {"return-to-preferred-group", Bind(policy.return_to_preferred),
       "replace nodes with those of a group that `--expander=priority` ranks higher"},
      {"max-node-age", BindMaxAge(policy.max_node_age),
       "replace nodes that are older than this, one at a time; 0 is off"},
  };
}

}  // namespace ebb::config
