#include "providers/aws/client/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/text.h"
#include "base/whole_file.h"

namespace ebb::providers::aws {
namespace {

constexpr std::int64_t kMostAttempts = 100;

std::string SharedFile(const char* variable, std::string_view name) {
  const std::string named = Environment(variable);
  return named.empty() ? fmt::format("{}/.aws/{}", Environment("HOME"), name) : named;
}

/// As in the SDKs, a file that cannot be opened is empty: a pod's home is often closed to its user.
Result<std::vector<cloud::IniSection>> ReadSharedFile(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return {};
  return cloud::ReadIni(path);
}

Result<std::vector<cloud::IniSection>> ReadOverrides(const std::string& path) {
  auto sections = cloud::ReadIni(path);
  if (!sections) return BadInput("--cloud-config: " + sections.error().message);
  std::erase_if(*sections, [](const auto& section) { return section.name != "serviceoverride"; });
  std::set<std::pair<std::string, std::string>> seen;
  for (const cloud::IniSection& section : *sections) {
    const std::string place = fmt::format("--cloud-config: {}: line {}", path, section.line);
    for (const std::string_view key : {"Service", "Region", "URL"}) {
      if (Trim(section.Get(key)).empty()) {
        return BadInput(fmt::format("{}: this ServiceOverride has no {}", place, key));
      }
    }
    if (!seen.emplace(Trim(section.Get("Service")), Trim(section.Get("Region"))).second) {
      return BadInput(fmt::format("{}: a second ServiceOverride for {} in {}", place,
                                  section.Get("Service"), section.Get("Region")));
    }
  }
  return sections;
}

}  // namespace

Result<Settings> Settings::Load(const std::string& cloud_config) {
  const std::string config_path = SharedFile("AWS_CONFIG_FILE", "config");
  const std::string credentials_path = SharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  EBB_LET(config, ReadSharedFile(config_path));
  EBB_LET(credentials, ReadSharedFile(credentials_path));

  Settings settings;
  settings.files = fmt::format("{} or {}", config_path, credentials_path);
  const auto add = [&settings](const std::string& name, const cloud::IniSection& section) {
    for (const auto& [key, value] : section.values) settings.profiles[name].values[key] = value;
    settings.profiles.try_emplace(name);
  };
  for (const cloud::IniSection& section : config) {
    if (section.name == "default") add(section.name, section);
    if (section.name == "profile") add(section.subsection, section);
  }
  for (const cloud::IniSection& section : credentials) add(section.heading, section);

  for (const char* variable : {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}) {
    if (Environment(variable).empty()) continue;
    settings.profile = Environment(variable);
    if (settings.profiles.contains(settings.profile)) break;
    return BadInput(fmt::format("{} names the profile {}, which is not in {}", variable,
                                settings.profile, settings.files));
  }
  const std::string services = settings.profiles[settings.profile].Get("services");
  for (const cloud::IniSection& section : config) {
    if (section.name == "services" && section.subsection == services) settings.services = section;
  }
  if (!cloud_config.empty()) {
    EBB_LET(overrides, ReadOverrides(cloud_config));
    settings.overrides = std::move(overrides);
  }
  if (const std::string path = settings.Get("AWS_CA_BUNDLE", "ca_bundle"); !path.empty()) {
    auto bundle = ReadWholeFile(path);
    if (!bundle) return BadInput("AWS_CA_BUNDLE: " + bundle.error().message);
    settings.certificate_authority = std::move(*bundle);
  }
  if (const std::string text = settings.Get("AWS_MAX_ATTEMPTS", "max_attempts"); !text.empty()) {
    const std::int64_t attempts = ParseInteger(text).value_or(-1);
    if (attempts < 0) return BadInput(fmt::format("AWS_MAX_ATTEMPTS: \"{}\" is not a count", text));
    if (attempts > 0) settings.max_attempts = static_cast<int>(std::min(attempts, kMostAttempts));
  }
  return settings;
}

std::string Settings::Get(const char* variable, std::string_view key) const {
  const std::string value(Trim(Environment(variable)));
  const auto chosen = profiles.find(profile);
  return value.empty() && chosen != profiles.end() ? chosen->second.Get(key) : value;
}

bool Settings::IsOn(const char* variable, std::string_view key) const {
  return Lower(Get(variable, key)) == "true";
}

std::string Settings::Region() const {
  const std::string region(Trim(Environment("AWS_REGION")));
  return region.empty() ? Get("AWS_DEFAULT_REGION", "region") : region;
}

}  // namespace ebb::providers::aws
