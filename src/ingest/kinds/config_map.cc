#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/kinds/make_codec.h"
#include "ingest/objects/field_allowlist.h"
#include "ingest/objects/priorities.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

using nlohmann::json;

/// Reads the start of `text` as RFC 3339, or as Go's `2026-01-05 09:30:00.25 +0100 CET`.
std::optional<Time> LeadingTime(std::string_view text) {
  constexpr std::size_t kDate = 10;
  constexpr std::size_t kDateAndClock = 19;
  if (text.size() <= kDateAndClock) return std::nullopt;
  if (text[kDate] == 'T') return ParseTime(text.substr(0, text.find_first_of("\"' \r\n")));
  const std::string_view zone = text.substr(std::min(text.find(' ', kDate + 1), text.size()));
  if (zone.size() < 6) return std::nullopt;
  return ParseTime(fmt::format("{}T{}{}:{}", text.substr(0, kDate), text.substr(kDate + 1, 8),
                               zone.substr(1, 3), zone.substr(4, 2)));
}

// Every time in either format of the status is one at which something happened.
void ObserveStatus(Decoder& decoder, std::string_view status) {
  for (const std::string_view label : {"Time:", "time:", "Time\":", "time\":", "status at"}) {
    for (std::size_t at = status.find(label); at != std::string_view::npos;
         at = status.find(label, at + 1)) {
      std::string_view rest = status.substr(at + label.size(), 100);
      rest.remove_prefix(std::min(rest.find_first_not_of(" \"'"), rest.size()));
      if (const std::optional<Time> time = LeadingTime(rest)) decoder.Observe(*time);
    }
  }
}

bool HasOwnKey(const Field& map) {
  for (const Field entry : map.Members()) {
    if (Contains(entry.key(), "ebb.dev/") || entry.key() == kStatusUpdatedAnnotation) return true;
  }
  return false;
}

std::optional<ConfigMap> DecodeConfigMap(Decoder& decoder, const Outline& object,
                                         const Metadata& metadata) {
  const std::string& name = metadata.key.name.str();
  const bool whole = KeepsWholeConfigMap(name) || name == kStatusConfigMap ||
                     HasOwnKey(metadata.labels) || HasOwnKey(metadata.annotations) ||
                     std::ranges::count(decoder.options().config_map_names, name) > 0;
  ConfigMap map{.key = metadata.key, .uid = std::string(metadata.uid)};
  for (const Field entry : object.root["data"].Members()) {
    if (!whole && !KeepsConfigMapEntry(name, entry.key())) continue;
    map.data[std::string(entry.key())] = entry.Text();
    if (entry.key() == "status") ObserveStatus(decoder, entry.Text());
    if (entry.key() == "priorities") map.priorities = ReadPriorities(entry.Text());
  }
  if (!whole && map.data.empty()) return std::nullopt;
  map.labels = decoder.LabelMap(metadata.labels);
  map.annotations = decoder.Annotations(metadata.annotations);
  if (const auto updated = LeadingTime(map.annotations.Get(kStatusUpdatedAnnotation).view())) {
    decoder.Observe(*updated);
  }
  return map;
}

json WriteConfigMap(const ConfigMap& map) {
  json out = Envelope(Kind::kConfigMap, map.key, map.labels, map.annotations);
  Put(out, "data", json(map.data));
  return out;
}

/// Its text can name anything.
std::optional<ConfigMap> MaskConfigMap(Masks& /*masks*/, const ConfigMap& /*map*/) {
  return std::nullopt;
}

}  // namespace

ConfigMapPtr WrapStatus(Decoder& decoder, std::string status) {
  ObserveStatus(decoder, status);
  ConfigMap map{.key = {known::kKubeSystem, kStatusConfigMap}};
  map.data["status"] = std::move(status);
  return Freeze(std::move(map));
}

template <>
Codec CodecOf<ConfigMap>() {
  return MakeCodec<ConfigMap, DecodeConfigMap, WriteConfigMap, MaskConfigMap>();
}

}  // namespace ebb::ingest
