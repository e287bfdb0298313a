#include "providers/gce/names.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"

namespace ebb::providers::gce {
namespace {

constexpr std::string_view kRequestMark = "ebb0";

/// A project of a domain is `example.com:name`.
bool IsSegment(std::string_view text) {
  return !text.empty() && text.front() != '.' && std::ranges::all_of(text, [](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || c == '-' || c == '.' || c == ':';
  });
}

}  // namespace

std::optional<Link> Link::Parse(std::string_view url) {
  const std::vector<std::string_view> all = Split(url, '/');
  const auto start = std::ranges::find(all, "projects");
  const std::vector<std::string_view> parts(start, all.end());
  const bool global = parts.size() == 5 && parts[2] == "global";
  const bool local =
      parts.size() == 6 && IsAnyOf(parts[2], {"zones", "regions"}) && IsSegment(parts[3]);
  if (!(global || local) || !IsSegment(parts[1]) || !IsSegment(parts.back())) return {};
  return Link{std::string(parts[1]), global ? "global" : fmt::format("{}/{}", parts[2], parts[3]),
              std::string(parts[parts.size() - 2]), std::string(parts.back())};
}

std::string Link::Place() const { return fmt::format("projects/{}/{}", project, scope); }

std::string Link::Path() const { return fmt::format("{}/{}/{}", Place(), collection, name); }

Result<Link> ParseGroupUrl(std::string_view url) {
  std::optional<Link> link = Link::Parse(url);
  if (!link || link->scope == "global" ||
      !IsAnyOf(link->collection, {"instanceGroups", "instanceGroupManagers"})) {
    return BadInput(fmt::format(
        "\"{}\" is not https://HOST/projects/PROJECT/zones/ZONE/instanceGroups/NAME", url));
  }
  link->collection = "instanceGroupManagers";
  return *link;
}

std::string GroupId(const Link& manager) {
  return fmt::format("https://www.googleapis.com/compute/v1/{}/instanceGroups/{}", manager.Place(),
                     manager.name);
}

std::string ProviderId(const Link& instance) {
  return fmt::format("gce://{}/{}/{}", instance.project, BaseName(instance.scope), instance.name);
}

std::string RegionOf(std::string_view location) {
  const bool zone = std::ranges::count(location, '-') > 1;
  return std::string(zone ? location.substr(0, location.rfind('-')) : location);
}

Result<Discovery> Discovery::Parse(std::string_view spec) {
  const auto wrong = [&](std::string_view why) {
    return BadInput(fmt::format("--node-group-auto-discovery={}: {}", spec, why));
  };
  if (!spec.starts_with("mig:")) return wrong("gce takes mig:namePrefix=PREFIX,min=N,max=N");
  Discovery found;
  for (const std::string_view entry : Split(spec.substr(4), ',')) {
    const std::vector<std::string_view> pair = Split(entry, '=');
    if (pair.size() != 2 || !IsAnyOf(pair[0], {"namePrefix", "min", "max"})) {
      return wrong(fmt::format("\"{}\" is not namePrefix=PREFIX, min=N or max=N", entry));
    }
    if (pair[0] == "namePrefix") {
      found.pattern = pair[1].empty() ? "" : fmt::format("^{}.+", pair[1]);
      continue;
    }
    const std::int64_t size = ParseInteger(pair[1]).value_or(-1);
    if (size < 0 || size > INT32_MAX) return wrong(fmt::format("{} is not a size", pair[0]));
    (pair[0] == "min" ? found.min : found.max) = static_cast<std::int32_t>(size);
  }
  if (found.pattern.empty()) return wrong("namePrefix is missing");
  if (!RE2(found.pattern, RE2::Quiet).ok()) return wrong("namePrefix is not a regular expression");
  if (found.max < std::max(found.min, 1)) return wrong("max must be at least 1, and at least min");
  return found;
}

bool Discovery::Finds(const std::string& name) const { return RE2::FullMatch(name, pattern); }

std::string RequestId(std::uint64_t seed, std::uint64_t detail) {
  const std::string a = fmt::format("{:016x}", Random(seed).Next());
  const std::string b = fmt::format("{:016x}", Random(MixHash(seed, detail)).Next());
  return fmt::format("{}{}-{}-4{}-8{}-{}", kRequestMark, a.substr(0, 4), a.substr(4, 4),
                     a.substr(8, 3), a.substr(11, 3), b.substr(0, 12));
}

bool IsOwnRequest(std::string_view request_id) { return request_id.starts_with(kRequestMark); }

std::string InstanceName(std::string_view base, std::string_view request_id, std::uint64_t index) {
  constexpr std::string_view kLetters = "0123456789bcdfghjklmnpqrstvwxz";
  constexpr std::size_t kLongestName = 63;
  // `vm-###` asks the group for running numbers, which only it can give.
  std::string name = fmt::format("{}-", base.substr(0, base.find("-#")));
  // Google draws four letters. With more, a large group's names do not meet.
  const std::size_t length = std::min(name.size() + 6, kLongestName);
  Random random(MixHash(HashText(request_id.substr(0, request_id.rfind('-'))), index));
  while (name.size() < length) name += random.Pick(kLetters);
  return name;
}

}  // namespace ebb::providers::gce
