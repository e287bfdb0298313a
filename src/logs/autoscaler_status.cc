#include "logs/autoscaler_status.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/flag.h"
#include "ingest/syntax/yaml.h"

namespace ebb::logs {
namespace {

constexpr std::string_view kStatusHeading = "Cluster-autoscaler status at ";

/// RFC 3339, or Go's long form: `2026-01-05 09:30:00.25 +0000 UTC m=+12.5`.
std::optional<Time> ParseStatusTime(std::string_view text) {
  const std::vector<std::string_view> words = Split(text, ' ');
  const std::optional<Time> time =
      words.size() >= 3 && words[2].size() == 5
          ? ParseTime(fmt::format("{}T{}{}:{}", words[0], words[1], words[2].substr(0, 3),
                                  words[2].substr(3)))
          : ParseTime(text);
  // Go's zero time stands for none.
  return time && *time > Time() ? time : std::nullopt;
}

/// The number in `key=12`, where the key starts a word.
std::optional<std::int32_t> StatusCount(std::string_view detail, std::string_view key) {
  for (const char before : {' ', '('}) {
    const std::size_t at = detail.find(fmt::format("{}{}=", before, key));
    if (at == std::string_view::npos) continue;
    const std::string_view rest = detail.substr(at + key.size() + 2);
    const auto count =
        config::ParseFlagInt(rest.substr(0, rest.find_first_not_of("0123456789")), 0, INT32_MAX);
    if (count) return static_cast<std::int32_t>(*count);
  }
  return std::nullopt;
}

void ReadHealthDetail(std::string_view detail, StatusSection& section) {
  const auto count = [&](std::string_view key) { return StatusCount(detail, key).value_or(0); };
  section.counts = {.registered = count("registered"),
                    .ready = count("ready"),
                    .starting = count("notStarted"),
                    .unready = count("unready"),
                    .resource_unready = count("resourceUnready"),
                    .long_unregistered = count("longUnregistered")};
  section.target = StatusCount(detail, "cloudProviderTarget");
  section.min = StatusCount(detail, "minSize");
  section.max = StatusCount(detail, "maxSize");
}

AutoscalerStatus ReadTextStatus(std::string_view text) {
  AutoscalerStatus status{.text_format = true, .state = "Initializing"};
  StatusSection* section = &status.cluster;
  StatusBlock* block = nullptr;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (line.starts_with(kStatusHeading)) {
      status.time = ParseStatusTime(line.substr(kStatusHeading.size()));
      continue;
    }
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view label = line.substr(0, colon);
    const std::string_view value = Trim(line.substr(colon + 1));
    const auto open = [&](StatusBlock& next) {
      block = &next;
      next.status = value.substr(0, value.find(' '));
    };
    if (label == "Name") {
      section = &status.groups.emplace_back();
      section->name = value;
      block = nullptr;
    } else if (label == "Health") {
      status.state = "Running";
      open(section->health);
      ReadHealthDetail(value, *section);
    } else if (label == "ScaleUp") {
      open(section->scale_up);
    } else if (label == "ScaleDown") {
      open(section->scale_down);
      section->candidates = StatusCount(value, "candidates").value_or(0);
    } else if (label == "LastTransitionTime" && block != nullptr) {
      block->since = ParseStatusTime(value);
    }
  }
  return status;
}

/// A place in the YAML status, where anything may be absent or of another type.
class StatusField {
 public:
  explicit StatusField(const nlohmann::json* value) : value_(value) {}

  StatusField operator[](const char* key) const {
    if (value_ == nullptr || !value_->contains(key)) return StatusField(nullptr);
    return StatusField(&value_->at(key));
  }
  [[nodiscard]] std::string Text() const {
    if (value_ == nullptr) return {};
    if (value_->is_number_integer()) return std::to_string(value_->get<std::int64_t>());
    return value_->is_string() ? value_->get<std::string>() : std::string();
  }
  [[nodiscard]] std::optional<std::int32_t> Count() const {
    const auto count = config::ParseFlagInt(Text(), 0, INT32_MAX);
    return count ? std::optional(static_cast<std::int32_t>(*count)) : std::nullopt;
  }
  [[nodiscard]] StatusBlock Block() const {
    return {(*this)["status"].Text(), ParseStatusTime((*this)["lastTransitionTime"].Text())};
  }

 private:
  const nlohmann::json* value_;
};

StatusSection ReadYamlSection(StatusField field) {
  const StatusField health = field["health"];
  const StatusField counts = health["nodeCounts"];
  const StatusField registered = counts["registered"];
  const StatusField backoff = field["scaleUp"]["backoffInfo"];
  const auto count = [](StatusField number) { return number.Count().value_or(0); };
  return {.name = field["name"].Text(),
          .health = health.Block(),
          .scale_up = field["scaleUp"].Block(),
          .scale_down = field["scaleDown"].Block(),
          .counts = {.registered = count(registered["total"]),
                     .ready = count(registered["ready"]),
                     .starting = count(registered["notStarted"]),
                     .unready = count(registered["unready"]["total"]),
                     .resource_unready = count(registered["unready"]["resourceUnready"]),
                     .suspended = count(registered["suspended"]),
                     .being_deleted = count(registered["beingDeleted"]),
                     .unregistered = count(counts["unregistered"]),
                     .long_unregistered = count(counts["longUnregistered"])},
          .target = health["cloudProviderTarget"].Count(),
          .min = health["minSize"].Count(),
          .max = health["maxSize"].Count(),
          .candidates = count(field["scaleDown"]["candidates"]),
          .backoff_code = backoff["errorCode"].Text(),
          .backoff_message = backoff["errorMessage"].Text()};
}

Result<AutoscalerStatus> ReadYamlStatus(std::string_view text) {
  EBB_LET(json, ingest::YamlDocumentToJson(text));
  const nlohmann::json document = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!document.contains("autoscalerStatus") && !document.contains("clusterWide") &&
      !document.contains("nodeGroups")) {
    return BadInput("it is in neither of cluster-autoscaler's status formats");
  }
  const StatusField root(&document);
  AutoscalerStatus status{.time = ParseStatusTime(root["time"].Text()),
                          .state = root["autoscalerStatus"].Text(),
                          .message = root["message"].Text(),
                          .cluster = ReadYamlSection(root["clusterWide"])};
  if (const auto groups = document.find("nodeGroups");
      groups != document.end() && groups->is_array()) {
    for (const nlohmann::json& group : *groups) {
      status.groups.push_back(ReadYamlSection(StatusField(&group)));
    }
  }
  return status;
}

}  // namespace

Result<AutoscalerStatus> ParseAutoscalerStatus(std::string_view text) {
  const auto starts_text_format = [](std::string_view line) {
    line = Trim(line);
    return line.starts_with(kStatusHeading) || line == "Cluster-wide:";
  };
  if (std::ranges::any_of(Split(text, '\n'), starts_text_format)) {
    return ReadTextStatus(text);
  }
  return ReadYamlStatus(text);
}

}  // namespace ebb::logs
