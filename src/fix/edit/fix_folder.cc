#include "fix/edit/fix_folder.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "fix/edit/component.h"
#include "fix/edit/ownership.h"
#include "fix/edit/scripts.h"
#include "fix/model/values.h"
#include "ingest/manifests.h"
#include "ingest/write/object_writer.h"
#include "rewrite/block_style.h"

namespace ebb::edit {
namespace {

namespace fs = std::filesystem;
using FileTexts = std::map<std::string, std::string>;

/// Names come from the cluster, so only harmless characters reach a path or a script.
std::string FileNameFor(const ObjectRef& ref, std::set<std::string>& taken) {
  constexpr std::size_t kLongest = 200;
  std::string stem = ref.ToString().substr(0, kLongest);
  for (char& c : stem) {
    const auto byte = static_cast<unsigned char>(c);
    c = byte < 128 && std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : '-';
  }
  std::string name = stem + ".yaml";
  for (int index = 2; !taken.insert(name).second; ++index) {
    name = fmt::format("{}-{}.yaml", stem, index);
  }
  return name;
}

/// Both kubectl and kustomize find a patch's target by the identity in it.
std::string PatchFile(const Step& step, const Json& patch) {
  Json document = patch;
  document.merge_patch(step.identity);
  return ToYaml(document);
}

Json IndexOf(const FixFolder& folder) {
  Json index = {{"apiVersion", "ebb/v1"}, {"kind", kFixKind}};
  if (!folder.applied_to.empty()) index["appliedTo"] = folder.applied_to;
  ClusterPatch by_hand;
  std::set<ObjectKey> replaced;
  for (const Change& change : folder.changes) {
    for (const PodPtr& pod : change.replaces) replaced.insert(pod->key);
    if (change.by_hand) {
      index["previews"].push_back({{"target", change.target.ToString()},
                                   {"preview", Json::parse(change.json, nullptr, false)}});
    } else if (!change.IsAutomatic()) {
      by_hand.Add(change);
    }
  }
  for (const Step& step : folder.steps) {
    if (!step.owners.is_null()) index["owners"][step.target.ToString()] = Dump(step.owners);
  }
  for (const auto& [name, value] : by_hand.flags) index["flags"][name] = value;
  for (const auto& [group, minimum] : by_hand.minimums) index["minimums"][group.str()] = minimum;
  for (const auto& [group, maximum] : by_hand.maximums) index["maximums"][group.str()] = maximum;
  for (const auto& [group, edit] : by_hand.templates) {
    Json& described = index["templates"][group.str()];
    for (const auto& [key, value] : edit.labels) described["labels"][key.str()] = value.str();
    for (const auto& [name, amount] : edit.resources)
      described["resources"][name.str()] = amount.ToString();
  }
  for (const ObjectKey& pod : replaced) index["replace"].push_back(pod.ToString());
  for (const auto& [ref, node] : by_hand.objects) index["nodes"].push_back(ingest::ToJson(node));
  for (const ObjectRef& ref : by_hand.deletions) index["delete"].push_back(ref.ToString());
  return index;
}

FileTexts FilesOf(const FixFolder& folder) {
  FileTexts files{{"README.md", folder.readme}};
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const Step& step : folder.steps) {
    const std::string& name = names.emplace_back(FileNameFor(step.target, taken));
    if (step.creates) {
      files["create/" + name] = ToYaml(step.body);
    } else {
      files["patches/" + name] = PatchFile(step, step.body);
      files["undo/" + name] = PatchFile(step, step.undo);
    }
  }
  for (const ReleaseValues* values : ValuesOf(folder.changes)) files[values->file] = values->yaml;
  const bool incomplete = !std::ranges::all_of(folder.changes, &Change::IsAutomatic);
  Scripts scripts = ScriptsFor(folder.steps, names, incomplete);
  files["apply.sh"] = std::move(scripts.apply);
  files["undo.sh"] = std::move(scripts.undo);
  files["kustomization.yaml"] = ComponentOf(folder.steps, names);
  Json index = IndexOf(folder);
  for (const auto& [name, text] : files) index["files"].push_back(name);
  files[std::string(kFixIndex)] = "# Read by ebb; not for kubectl.\n" + ToYaml(index);
  return files;
}

Result<Json> ReadOneDocument(const fs::path& file) {
  const std::vector<std::string> paths{file.string()};
  EBB_LET(manifests, ingest::ReadManifests(paths));
  if (manifests.objects.size() != 1) return BadInput(paths[0] + ": expected one document");
  return Json::parse(manifests.objects[0].json, nullptr, false);
}

/// From the record of `--apply`, or else from the note of `apply.sh`.
Json RecordedOwners(const Step& step, const Json& index, const fs::path& note) {
  const Json& recorded = MemberOf(MemberOf(index, "owners"), step.target.ToString());
  std::string text = recorded.is_string() ? recorded.get<std::string>() : "";
  if (text.empty()) {
    std::ifstream lines(note);
    std::getline(std::getline(lines, text), text);
  }
  // ebb's own parser limits the nesting.
  if (!ingest::ReadManifestText(text, note.string())) return {};
  const Json entries = Json::parse(text, nullptr, false);
  return entries.is_array() ? OwnersOf(step, entries) : Json();
}

/// The entries of an earlier fix, which a new one replaces.
Result<std::vector<fs::path>> Replaceable(const fs::path& path) {
  std::error_code error;
  Json index;
  if (fs::exists(path / kFixIndex, error))
    index = ReadOneDocument(path / kFixIndex).value_or(Json());
  if (!TextAt(index, "appliedTo").empty()) {
    return BadInput(fmt::format(
        "{} is the undo record of a fix that was applied; name another folder", path.string()));
  }
  const Json& listed = At(index, "files");
  std::vector<fs::path> entries;
  for (fs::recursive_directory_iterator it(path, error), end; !error && it != end;
       it.increment(error)) {
    const std::string name = it->path().lexically_relative(path).generic_string();
    const bool ours =
        it->is_directory(error)
            ? index.is_object()
            : ((name == kFixIndex || name.starts_with(kOwnerNotes)) && index.is_object()) ||
                  std::count(listed.begin(), listed.end(), name) > 0;
    if (!ours) {
      return BadInput(fmt::format(
          "{} holds {}, which ebb did not write; name a new or empty folder", path.string(), name));
    }
    if (it.depth() == 0) entries.push_back(it->path());
  }
  if (error) return BadInput(fmt::format("cannot read {}: {}", path.string(), error.message()));
  return entries;
}

Result<> WriteAll(const fs::path& root, const FileTexts& files) {
  std::error_code ignored;  // The write reports a missing folder, and `sh` needs no mode.
  for (const auto& [name, text] : files) {
    const fs::path file = root / name;
    fs::create_directories(file.parent_path(), ignored);
    EBB_TRY(WriteFileAtomically(file.string(), text));
    if (name.ends_with(".sh")) {
      fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add, ignored);
    }
  }
  return {};
}

Result<> ReadSizes(const Json& given, std::string_view what,
                   std::map<Symbol, std::int32_t>& sizes) {
  for (const auto& [group, size] : given.items()) {
    if (!size.is_number_unsigned() || size > INT32_MAX) {
      return BadInput(fmt::format("the {} of {} is not a number of nodes", what, group));
    }
    sizes[group] = size.get<std::int32_t>();
  }
  return {};
}

}  // namespace

Result<> WriteFixFolder(const fs::path& path, const FixFolder& folder) {
  std::error_code error;
  const auto failure = [&] {
    return BadInput(fmt::format("cannot write {}: {}", path.string(), error.message()));
  };
  fs::create_directories(path, error);
  if (error) return failure();
  const fs::path staging = path / ".ebb-staging";
  fs::remove_all(staging, error);
  EBB_LET(old, Replaceable(path));
  const FileTexts files = FilesOf(folder);
  if (auto written = WriteAll(staging, files); !written) {
    fs::remove_all(staging, error);
    return written;
  }
  for (const fs::path& entry : old) {
    if (!error) fs::remove_all(entry, error);
  }
  std::set<fs::path> entries;
  for (const auto& [name, text] : files) entries.insert(*fs::path(name).begin());
  for (const fs::path& entry : entries) {
    if (!error) fs::rename(staging / entry, path / entry, error);
  }
  std::error_code ignored;
  fs::remove_all(staging, ignored);
  if (error) return failure();
  return {};
}

Result<FixFolder> ReadFixFolder(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path / kFixIndex, error)) {
    return BadInput(fmt::format("{} is not a folder that ebb fix wrote: it has no {}",
                                path.string(), kFixIndex));
  }
  EBB_LET(index, ReadOneDocument(path / kFixIndex));
  FixFolder folder{.applied_to = TextAt(index, "appliedTo")};
  for (const Json& entry : At(index, "files")) {
    const fs::path file = entry.is_string() ? entry.get<std::string>() : "";
    const bool creates = file.parent_path() == "create";
    if (!creates && file.parent_path() != "patches") continue;
    EBB_LET(body, ReadOneDocument(path / file));
    const auto ref = RefIn(body);
    if (!ref || !KindNamed(ref->kind.view())) {
      return BadInput((path / file).string() + ": names no object of a kind that ebb changes");
    }
    Step& step = folder.steps.emplace_back(Step{*ref, IdentityOf(body), creates, body});
    if (creates) continue;
    EBB_LET(undo, ReadOneDocument(path / "undo" / file.filename()));
    step.undo = std::move(undo);
    step.owners = RecordedOwners(step, index, path / kOwnerNotes / file.filename());
  }
  return folder;
}

Result<ObjectRef> ParseRef(std::string_view text) {
  const auto parts = Split(text, '/');
  if (parts.size() == 2) return ObjectRef{parts[0], {{}, parts[1]}};
  if (parts.size() == 3) return ObjectRef{parts[0], {parts[1], parts[2]}};
  return BadInput(fmt::format("\"{}\" is not of the form Kind/namespace/name", text));
}

Result<> ReadFixIndex(const Json& index, ClusterPatch& cluster_patch) {
  for (const auto& [name, value] : At(index, "flags").items()) {
    cluster_patch.flags[name] = value.is_string() ? value.get<std::string>() : Dump(value);
  }
  EBB_TRY(ReadSizes(At(index, "minimums"), "minimum", cluster_patch.minimums));
  EBB_TRY(ReadSizes(At(index, "maximums"), "maximum", cluster_patch.maximums));
  for (const auto& [group, described] : At(index, "templates").items()) {
    edits::GroupTemplate& edit = cluster_patch.templates[group];
    for (const auto& [key, value] : At(described, "labels").items())
      edit.labels = edit.labels.With(key, TextOf(value));
    for (const auto& [name, text] : At(described, "resources").items()) {
      EBB_LET(amount, Quantity::Parse(text.is_string() ? TextOf(text) : Dump(text)));
      EntryFor(edit.resources, name) = amount;
    }
  }
  for (const Json& name : At(index, "replace")) {
    EBB_LET(ref, ParseRef("Pod/" + TextOf(name)));
    cluster_patch.replaced.insert(ref.key);
  }
  for (const Json& node : At(index, "nodes")) {
    EBB_LET(object, ReadDocument(node));
    if (object) cluster_patch.objects.insert_or_assign(RefOf(*object), *object);
  }
  for (const Json& text : At(index, "delete")) {
    EBB_LET(ref, ParseRef(text.is_string() ? text.get<std::string>() : Dump(text)));
    cluster_patch.deletions.push_back(ref);
  }
  return {};
}

}  // namespace ebb::edit
