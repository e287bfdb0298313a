#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "ingest/objects/decoder.h"

namespace ebb::ingest {

Symbol ApiVersionOf(Decoder& decoder, const Outline& object, Kind kind) {
  return decoder.Name(object.api_version.empty() ? InfoOf(kind).api_version : object.api_version);
}

std::optional<CountOrPercent> CountOrPercentOf(const Field& field, std::int32_t most_percent) {
  if (!field) return std::nullopt;
  std::string_view text = field.Text();
  CountOrPercent amount{.percent = text.ends_with('%')};
  if (amount.percent) text.remove_suffix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount.value);
  if (error != std::errc() || end != text.end() || amount.value < 0 ||
      (amount.percent && amount.value > most_percent)) {
    field.Reject("a number of pods, or a percentage such as 50%");
  }
  return amount;
}

Taint TaintOf(Decoder& decoder, const Field& taint) {
  const TaintEffect effect = TaintEffectNamed(taint["effect"].Text()).value_or(TaintEffect::kAny);
  if (effect == TaintEffect::kAny) {
    taint["effect"].Reject("NoSchedule, PreferNoSchedule or NoExecute");
    taint.Require("effect");
  }
  return {decoder.Name(taint["key"]), decoder.Name(taint["value"]), effect,
          decoder.TimeOf(taint["timeAdded"])};
}

std::vector<Symbol> SpecManagersOf(Decoder& decoder, const Outline& object) {
  std::vector<Symbol> managers;
  const Field entries = object.metadata.Probe("managedFields");
  if (!entries.is_list()) return managers;
  for (const Field entry : entries.Items()) {
    const Field fields = entry.Probe("fieldsV1");
    // Whatever scales a workload does not write it.
    if (!entry.Probe("subresource").TextIfAny().empty() || (fields && !fields.Probe("f:spec")))
      continue;
    const std::string_view name = entry.Probe("manager").TextIfAny();
    if (!name.empty()) managers.push_back(decoder.Name(name));
  }
  return managers;
}

std::string MembersAsJson(const Field& map, std::initializer_list<std::string_view> keys) {
  std::string members;
  for (const std::string_view key : keys) {
    const Field member = map.Probe(key);
    if (!member) continue;
    members += fmt::format(R"({}"{}":{})", members.empty() ? "" : ",", key,
                           std::string(simdjson::minify(member.element())));
  }
  return "{" + members + "}";
}

// The annotation predates the field, and still wins over it.
Symbol StorageClassOf(Decoder& decoder, const Outline& object, const Metadata& metadata) {
  const Field annotation = metadata.annotations["volume.beta.kubernetes.io/storage-class"];
  return decoder.Name(annotation ? annotation : object.spec["storageClassName"]);
}

}  // namespace ebb::ingest
