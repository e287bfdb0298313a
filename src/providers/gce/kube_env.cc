#include "providers/gce/kube_env.h"

#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "ingest/node_template.h"
#include "ingest/syntax/yaml.h"

namespace ebb::providers::gce {
namespace {

constexpr std::string_view kResourceLabel = "clusterautoscaler-nodetemplate-resources.";

/// An entry without `between` has an empty value.
TextMap SplitPairs(std::string_view text, char separator = ',', char between = '=') {
  TextMap pairs;
  for (const std::string_view entry : Split(text, separator)) {
    const std::size_t at = entry.find(between);
    const std::string_view key = Trim(entry.substr(0, at));
    if (key.empty()) continue;
    pairs[std::string(key)] = at == std::string_view::npos ? "" : Trim(entry.substr(at + 1));
  }
  return pairs;
}

std::string ScalarText(const Json& value) {
  return value.is_number() ? Dump(value) : TextOf(value);
}

TextMap PairsOf(const Json& map) {
  TextMap pairs;
  if (!map.is_object()) return pairs;
  for (const auto& [key, value] : map.items()) pairs[key] = ScalarText(value);
  return pairs;
}

std::string ValueOr(const TextMap& pairs, const std::string& key,
                    const std::string& otherwise = "") {
  const auto found = pairs.find(key);
  return found == pairs.end() ? otherwise : found->second;
}

Result<Json> YamlItem(const TextMap& metadata, const std::string& key) {
  Result<Json> item = ingest::ParseYamlMap(ValueOr(metadata, key));
  // The parser's own message could quote a secret.
  if (!item) return BadInput(fmt::format("the metadata item {} is not a YAML map", key));
  return item;
}

TextMap KubeletFlags(const Json& env) {
  std::string line = TextAt(env, "KUBELET_ARGS") + " " + TextAt(env, "KUBELET_TEST_ARGS");
  std::erase_if(line, [](char c) { return c == '"' || c == '\''; });
  return SplitPairs(line, ' ');
}

Result<std::vector<Taint>> SplitTaints(std::string_view text) {
  std::vector<Taint> taints;
  for (const std::string_view entry : Split(text, ',')) {
    if (Trim(entry).empty()) continue;
    const auto halves = Split(Trim(entry), ':');
    const auto pair = Split(halves[0], '=');
    EBB_TRY(ingest::SetTaint(taints, pair[0], pair.size() > 1 ? pair[1] : "",
                             halves.size() == 2 ? halves[1] : ""));
  }
  return taints;
}

}  // namespace

Result<KubeEnv> ReadKubeEnv(const TextMap& metadata) {
  EBB_LET(env, YamlItem(metadata, "kube-env"));
  EBB_LET(file, YamlItem(metadata, "kubelet-config"));
  const TextMap vars = SplitPairs(TextAt(env, "AUTOSCALER_ENV_VARS"), ';');
  const TextMap flags = KubeletFlags(env);
  const auto list = [&](const char* var, const char* key, const char* flag) {
    return ValueOr(vars, var, ValueOr(flags, flag) + "," + TextAt(env, key));
  };
  const auto amounts = [&](const char* var, const char* flag, const char* field, char between) {
    TextMap given = SplitPairs(ValueOr(vars, var));
    if (given.empty()) given = SplitPairs(ValueOr(flags, flag), ',', between);
    return given.empty() ? PairsOf(At(file, field)) : given;
  };

  EBB_LET(taints, SplitTaints(list("node_taints", "NODE_TAINTS", "--register-with-taints")));
  KubeEnv read{
      .taints = std::move(taints),
      .os = ValueOr(vars, "os", "linux"),
      .distribution = ValueOr(vars, "os_distribution", "cos"),
      .arch = ValueOr(vars, "arch"),
      .kube_reserved = amounts("kube_reserved", "--kube-reserved", "kubeReserved", '='),
      .system_reserved = amounts("system_reserved", "--system-reserved", "systemReserved", '='),
      .extended_resources = SplitPairs(ValueOr(vars, "extended_resources")),
      .eviction = amounts("evictionHard", "--eviction-hard", "evictionHard", '<'),
      .local_ssds = ParseInteger(ValueOr(vars, "ephemeral_storage_local_ssd_count")).value_or(0),
      .storage_on_boot_disk = ValueOr(vars, "BLOCK_EPH_STORAGE_BOOT_DISK") != "true",
      .options = SplitPairs(ValueOr(vars, "autoscaling_options"))};
  if (!IsAnyOf(read.os, {"linux", "windows"})) {
    return BadInput("os in AUTOSCALER_ENV_VARS is neither linux nor windows");
  }

  read.labels = SplitPairs(list("node_labels", "NODE_LABELS", "--node-labels"));
  for (const auto& [key, value] : read.labels) {
    if (key.starts_with(kResourceLabel)) {
      read.extended_resources[key.substr(kResourceLabel.size())] = value;
    }
  }
  for (const std::string& limit :
       {ValueOr(flags, "--max-pods"), ScalarText(At(file, "maxPods")),
        ScalarText(At(env, "MAX_PODS_PER_NODE")),
        ValueOr(read.labels, "cloud.google.com/gke-max-pods-per-node")}) {
    if (!read.max_pods && ParseInteger(limit) > 0) read.max_pods = ParseInteger(limit);
  }
  return read;
}

}  // namespace ebb::providers::gce
