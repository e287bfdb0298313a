#include "lint/edit/yaml_rewrite.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ingest/manifests.h"
#include "rewrite/yaml_splice.h"
#include "rewrite/yaml_tree.h"

namespace ebb::edit {
namespace {

struct ParsedObject {
  std::size_t line = 1;
  nlohmann::json value;
};

struct PlannedEdit {
  const ManifestEdit* edit = nullptr;
  std::vector<Splice> splices;
};

Result<std::vector<ParsedObject>> ParseObjects(std::string_view text) {
  EBB_LET(manifests, ingest::ReadManifestText(text, "the file"));
  std::vector<ParsedObject> objects;
  objects.reserve(manifests.objects.size());
  for (const ingest::Manifest& manifest : manifests.objects) {
    objects.push_back({manifest.line, nlohmann::json::parse(manifest.json, nullptr, false)});
  }
  return objects;
}

bool IsAt(const ParsedObject& object, const Origin& origin) {
  static const nlohmann::json::json_pointer kName("/metadata/name");
  return object.line == origin.line && object.value.is_object() &&
         object.value.value("kind", nlohmann::json()) == origin.ref.kind.str() &&
         (!object.value.contains(kName) || object.value[kName] == origin.ref.key.name.str());
}

/// Makes the edit to the parsed object. False if something else is where its annotations belong.
bool EditParsed(const ManifestEdit& edit, nlohmann::json& object) {
  nlohmann::json* map = &object;
  for (const std::string& key : edit.annotations) {
    map = &(*map)[key];
    if (map->is_null()) *map = nlohmann::json::object();
    if (!map->is_object()) return false;
  }
  for (const AnnotationEdit& entry : edit.entries) {
    map->erase(entry.replaces.str());
    (*map)[entry.entry.first.str()] = entry.entry.second.str();
  }
  return true;
}

/// The text with these edits, if it means just what they mean.
Result<std::string> SpliceAndCompare(std::string_view text, std::vector<ParsedObject> expected,
                                     std::span<const PlannedEdit> plans) {
  constexpr std::string_view kDiffers = "the edit would change more than its annotations";
  std::vector<Splice> splices;
  for (const PlannedEdit& plan : plans) {
    const auto object = std::ranges::find_if(
        expected, [&](const ParsedObject& parsed) { return IsAt(parsed, plan.edit->origin); });
    if (object == expected.end() || !EditParsed(*plan.edit, object->value)) {
      return BadInput(std::string(kDiffers));
    }
    splices.insert(splices.end(), plan.splices.begin(), plan.splices.end());
  }
  EBB_LET(result, Spliced(text, std::move(splices)));
  const Result<std::vector<ParsedObject>> actual = ParseObjects(result);
  if (!actual ||
      !std::ranges::equal(*actual, expected, {}, &ParsedObject::value, &ParsedObject::value)) {
    return BadInput(std::string(kDiffers));
  }
  return std::move(result);
}

Result<PlannedEdit> PlanEdit(std::string_view text, const Result<WrittenObjects>& written,
                             std::span<const ParsedObject> objects, const ManifestEdit& edit) {
  if (!written) return Fail(written.error());
  const YamlNode* object = written->Find(edit.origin);
  const auto before = std::ranges::find_if(
      objects, [&](const ParsedObject& parsed) { return IsAt(parsed, edit.origin); });
  if (object == nullptr || before == objects.end())
    return BadInput("it is not written as a plain object");
  nlohmann::json after = before->value;
  if (!EditParsed(edit, after)) return BadInput("its annotations are not a map");
  EBB_LET(splices, SplicesBetween(text, *object, before->value, after));
  return PlannedEdit{&edit, std::move(splices)};
}

}  // namespace

Rewritten Rewrite(std::string_view text, std::span<const ManifestEdit> edits) {
  Rewritten rewritten{.text = std::string(text)};
  const auto refuse = [&rewritten](const ManifestEdit& edit, const Error& error) {
    rewritten.refusals.push_back(fmt::format("{}:{}: {} was not edited: {}", edit.origin.file,
                                             edit.origin.line, edit.origin.ref.ToString(),
                                             error.message));
  };
  const Result<std::vector<YamlNode>> documents = ParseYamlTrees(text);
  const Result<WrittenObjects> written =
      documents.map([](const std::vector<YamlNode>& roots) { return WrittenObjects(roots); });
  const std::vector<ParsedObject> before = ParseObjects(text).value_or(std::vector<ParsedObject>());
  std::vector<PlannedEdit> plans;
  for (const ManifestEdit& edit : edits) {
    Result<PlannedEdit> plan = PlanEdit(text, written, before, edit);
    if (plan) {
      plans.push_back(*std::move(plan));
    } else {
      refuse(edit, plan.error());
    }
  }
  Result<std::string> result = SpliceAndCompare(text, before, plans);
  if (!result) {
    std::erase_if(plans, [&](const PlannedEdit& plan) {
      const Result<std::string> alone = SpliceAndCompare(text, before, std::span(&plan, 1));
      if (!alone) refuse(*plan.edit, alone.error());
      return !alone;
    });
    result = SpliceAndCompare(text, before, plans);
  }
  for (const PlannedEdit& plan : plans) {
    if (result) rewritten.edited.push_back(plan.edit->origin);
    if (!result) refuse(*plan.edit, result.error());
  }
  if (result) rewritten.text = *std::move(result);
  return rewritten;
}

void Locate(std::string_view text, std::span<Finding> findings) {
  const Result<std::vector<YamlNode>> documents = ParseYamlTrees(text);
  if (!documents) return;
  const WrittenObjects written(*documents);
  for (Finding& finding : findings) {
    const YamlNode* object = written.Find(finding.origin);
    if (object != nullptr) finding.line = LineOf(*object, finding.field);
  }
}

}  // namespace ebb::edit
