#include "control/state/stored_launches.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace ebb::control {
namespace {

/// As text, since tools that edit JSON round large numbers.
std::string ClassKey(PodClass kind) { return fmt::format("{:x}", kind); }

/// Any other text names a class that has no pod.
PodClass ClassFromKey(const std::string& key) {
  PodClass kind = 0;
  std::from_chars(key.data(), key.data() + key.size(), kind, 16);
  return kind;
}

std::int32_t PositiveCount(const Json& json) {
  constexpr std::int32_t kMost = 1'000'000;
  return std::clamp(json.get<std::int32_t>(), 1, kMost);
}

}  // namespace

Json EncodeLaunches(const GroupHistory& group) {
  Json json;
  for (const Reservation& each : group.reserved) {
    Json entry = {{"nodes", each.nodes}};
    for (const auto& [kind, count] : each.pods) entry["pods"][ClassKey(kind)] = count;
    json["reserved"].push_back(std::move(entry));
  }
  for (const auto& [kind, since] : group.launched_for) {
    json["boughtFor"][ClassKey(kind)] = FormatTime(since);
  }
  return json;
}

void DecodeLaunches(const Json& json, GroupHistory& group) {
  for (const Json& entry : MemberOf(json, "reserved")) {
    Reservation& each = group.reserved.emplace_back(Reservation{PositiveCount(entry.at("nodes"))});
    for (const auto& pods : MemberOf(entry, "pods").items()) {
      each.pods[ClassFromKey(pods.key())] = PositiveCount(pods.value());
    }
  }
  for (const auto& entry : MemberOf(json, "boughtFor").items()) {
    const auto since = ParseTime(entry.value().get<std::string>());
    if (since) group.launched_for[ClassFromKey(entry.key())] = *since;
  }
}

Json EncodeUnserved(const std::map<PodClass, UnservedPods>& unserved) {
  Json json;
  for (const auto& [kind, record] : unserved) {
    Json& entry = json[ClassKey(kind)] = Json::object();
    for (const Symbol& group : record.groups) entry["groups"].push_back(group.str());
    if (record.backoff != Backoff()) entry["backoff"] = EncodeBackoff(record.backoff);
  }
  return json;
}

std::map<PodClass, UnservedPods> DecodeUnserved(const Json& json) {
  std::map<PodClass, UnservedPods> unserved;
  for (const auto& entry : json.items()) {
    UnservedPods& record = unserved[ClassFromKey(entry.key())];
    for (const Json& group : MemberOf(entry.value(), "groups")) {
      record.groups.emplace(group.get<std::string>());
    }
    if (entry.value().contains("backoff")) record.backoff = DecodeBackoff(entry.value()["backoff"]);
  }
  return unserved;
}

}  // namespace ebb::control
