#include "fix/helm/chart.h"

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "fix/edit/steps.h"
#include "ingest/input/input_files.h"
#include "ingest/input/window.h"
#include "ingest/manifests.h"
#include "ingest/syntax/yaml.h"
#include "model/kind.h"

namespace ebb::helm {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostValuesBytes = std::size_t{4} << 20U;

/// From `shop/charts/redis/templates/master.yaml`.
std::vector<std::string> SubchartIn(std::string_view source) {
  const std::vector<std::string_view> parts = Split(source, '/');
  std::vector<std::string> keys;
  for (std::size_t at = 1; at + 1 < parts.size() && parts[at] == "charts"; at += 2) {
    keys.emplace_back(parts[at + 1]);
  }
  return keys;
}

Result<Rendering> ReadRendering(std::string_view text, const Symbol& ns) {
  EBB_LET(manifests, ingest::ReadManifestText(text, "its output"));
  constexpr std::string_view kSource = "# Source: ";
  const std::vector<std::string_view> lines = Split(text, '\n');
  Rendering rendering;
  std::string_view source;
  std::size_t line = 0;
  for (const ingest::Manifest& manifest : manifests.objects) {
    for (; line < manifest.line && line < lines.size(); ++line) {
      if (lines[line].starts_with(kSource)) source = lines[line].substr(kSource.size());
    }
    Json object = Json::parse(manifest.json, nullptr, false);
    std::optional<ObjectRef> ref = edit::RefIn(object);
    const auto kind = ref ? KindNamed(ref->kind.view()) : std::nullopt;
    if (!kind || !InfoOf(*kind).namespaced) continue;
    if (ref->key.ns.empty()) ref->key.ns = ns;
    object["metadata"]["namespace"] = ref->key.ns.str();
    rendering.insert_or_assign(*ref, Rendered{std::move(object), SubchartIn(source)});
  }
  return rendering;
}

}  // namespace

void Overlay(Json& base, const Json& values) {
  if (!base.is_object() || !values.is_object()) {
    base = values;
    return;
  }
  for (const auto& [key, value] : values.items()) Overlay(base[key], value);
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (!root_.empty()) fs::remove_all(root_, ignored);
}

Result<fs::path> Scratch::NewFolder() {
  std::error_code error;
  if (root_.empty()) {
    std::string name = (fs::temp_directory_path(error) / "ebb-helm-XXXXXX").string();
    if (!error && mkdtemp(name.data()) == nullptr) error = {errno, std::generic_category()};
    if (!error) root_ = name;
  }
  fs::path folder = root_ / std::to_string(++folders_);
  if (!error) fs::create_directory(folder, error);
  if (error) return BadInput("cannot make a temporary folder for helm: " + error.message());
  return folder;
}

Result<Chart> Chart::Open(const std::string& reference, const std::string& version,
                          const std::string& kube_version, Scratch& scratch) {
  Chart chart;
  EBB_LET(folder, scratch.NewFolder());
  chart.folder_ = folder;
  chart.path_ = reference;
  chart.kube_version_ = kube_version;
  if (std::error_code ignored; !fs::exists(reference, ignored)) {
    if (StartsWithAny(reference, {".", "/"}) || !Contains(reference, "/")) {
      return BadInput("there is no such folder or archive");
    }
    EBB_TRY(chart.Pull(version));
  }
  EBB_TRY(chart.ReadMetadata());
  chart.ReadSubcharts();
  return chart;
}

Result<std::string> Chart::RunHelm(std::vector<std::string> arguments) const {
  const std::string verb = arguments.front();
  arguments.insert(arguments.begin(), "helm");
  const Subprocess program{.arguments = std::move(arguments),
                           .limit = std::chrono::minutes(2),
                           .max_output_bytes = kMaxFileBytes,
                           .error_file = (folder_ / "errors").string()};
  Result<std::string> output = OutputOf(program, {});
  if (output) return output;
  if (output.error().code == ErrorCode::kNotFound) {
    return BadInput("helm is not on PATH; install it, or leave out --chart for unproved values");
  }
  const std::string errors = ReadWholeFile(program.error_file).value_or("");
  std::string words;
  for (const std::string_view line : Split(errors, '\n')) {
    if (Trim(line).empty() || line.starts_with("Use --debug")) continue;
    words.append(words.empty() ? "" : " ").append(Trim(line));
  }
  return BadInput(
      fmt::format("helm {} failed: {}", verb, words.empty() ? output.error().message : words));
}

Result<> Chart::Pull(const std::string& version) {
  EBB_TRY(
      RunHelm({"pull", "--destination=" + folder_.string(), "--version=" + version, "--", path_}));
  std::error_code error;
  for (fs::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    if (it->path().filename() == "errors") continue;
    path_ = it->path().string();
    pulled_ = true;
    return {};
  }
  return BadInput("helm pull gave no archive");
}

Result<> Chart::ReadMetadata() {
  const auto show = [&](const char* part) {
    return RunHelm({"show", part, "--", path_}).and_then(ingest::ParseYamlMap);
  };
  EBB_LET(metadata, show("chart"));
  EBB_LET(defaults, show("values"));
  name_ = TextAt(metadata, "name");
  version_ = TextAt(metadata, "version");
  names_[name_] = name_;
  if (defaults.is_object()) defaults_ = std::move(defaults);
  return {};
}

// helm shows only the top chart's values. What cannot be read here only means fewer keys to try.
void Chart::ReadSubcharts() {
  std::map<fs::path, Json> documents;
  const auto read = [&](const ingest::InputFile& file, ingest::ByteSource& bytes) -> Result<> {
    ingest::Window window(bytes);
    documents[file.name] = ingest::ParseYamlMap(window.Peek(kMostValuesBytes)).value_or(Json());
    return {};
  };
  const auto wants = [](std::string_view path) {
    return IsAnyOf(BaseName(path), {"Chart.yaml", "values.yaml"}) || path.ends_with(".tgz");
  };
  std::ignore = ingest::ForEachFile({&path_, 1}, {.visit = read, .wants = wants});
  for (const auto& [file, content] : documents) {
    if (file.filename() != "Chart.yaml") continue;
    const std::string own = TextAt(content, "name");
    names_[own] = own;
    for (const Json& needed : ListAt(content, "dependencies")) {
      const std::string chart = TextAt(needed, "name");
      names_[needed.contains("alias") ? TextAt(needed, "alias") : chart] = chart;
    }
    const auto values = documents.find(file.parent_path() / "values.yaml");
    if (values != documents.end()) subchart_defaults_[own] = values->second;
  }
}

Json Chart::Defaults(const std::vector<std::string>& subchart) const {
  Json values = defaults_;
  for (const std::string& key : subchart) {
    const auto name = names_.find(key);
    const auto own = subchart_defaults_.find(name == names_.end() ? key : name->second);
    Json inner = own == subchart_defaults_.end() ? Json::object() : own->second;
    if (const Json& given = MemberOf(values, key); given.is_object()) Overlay(inner, given);
    values = std::move(inner);
  }
  return values;
}

Result<Rendering> Chart::Render(const ObjectKey& release, const std::vector<Json>& values) const {
  // Without a cluster, helm knows API groups but no kinds, and many charts ask for this one.
  std::vector<std::string> arguments{"template", "--no-hooks", "--namespace=" + release.ns.str(),
                                     "--api-versions=policy/v1/PodDisruptionBudget"};
  if (!kube_version_.empty()) arguments.push_back("--kube-version=" + kube_version_);
  for (const Json& layer : values) {
    const std::string file = (folder_ / fmt::format("{}.json", arguments.size())).string();
    EBB_TRY(WriteFileAtomically(file, Dump(layer)));
    arguments.push_back("--values=" + file);
  }
  arguments.insert(arguments.end(), {"--", release.name.str(), path_});
  EBB_LET(text, RunHelm(std::move(arguments)));
  return ReadRendering(text, release.ns);
}

}  // namespace ebb::helm
