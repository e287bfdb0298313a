#include "fix/repo/workspace.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <system_error>

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::repo {
namespace {

/// The first object that differs without leave.
std::optional<ObjectRef> SideEffect(std::size_t root, const Build& before, const Build& after,
                                    const Workspace::Allows& allows) {
  for (const auto& [ref, resource] : before.resources) {
    if (after.resources.count(ref) != before.resources.count(ref)) return ref;
  }
  for (const auto& [ref, resource] : after.resources) {
    const Json& object = resource.object;
    const auto [first, last] = before.resources.equal_range(ref);
    const bool same =
        std::any_of(first, last, [&](const auto& it) { return it.second.object == object; });
    if (!same && !allows(root, object)) return ref;
  }
  return std::nullopt;
}

}  // namespace

std::string Workspace::NameOf(std::size_t root) const {
  return NameOfRoot(checkout_, survey_.roots[root]);
}

const Resource& Workspace::ResourceOf(const Match& match) const {
  return survey_.builds[match.roots.front()].resources.find(match.ref)->second;
}

Build Workspace::Rebuild(std::size_t root) {
  return BuildRoot(checkout_, survey_.roots[root], assumed_);
}

Result<Resource> Workspace::Rebuild(const Match& match) {
  Build build = Rebuild(match.roots.front());
  const auto found = build.resources.find(match.ref);
  if (found == build.resources.end()) return BadInput("the edit would take it out of the build");
  return std::move(found->second);
}

void Workspace::Assume(const std::string& address, Json object) {
  const auto [first, last] = assumed_.equal_range(address);
  const ObjectRef ref = RefOfManifest(object);
  const bool known = std::any_of(first, last, [&](const auto& it) {
    const ObjectRef other = RefOfManifest(it.second);
    return other.kind == ref.kind && other.key.name == ref.key.name;
  });
  if (known) return;
  assumed_.emplace(address, std::move(object));
  for (std::size_t root = 0; root < survey_.roots.size(); ++root) {
    if (std::ranges::count(survey_.builds[root].remotes, address, &Resource::remote) > 0)
      survey_.builds[root] = Rebuild(root);
  }
}

void Workspace::AddRoot(Root root) {
  survey_.roots.push_back(std::move(root));
  survey_.builds.push_back(Rebuild(survey_.roots.size() - 1));
}

Result<> Workspace::Attempt(const std::function<Result<>()>& edit, const Allows& allows) {
  Checkout::Drafts before = checkout_.drafts();
  Result<> outcome = edit();
  if (outcome) outcome = Confirm(before, allows);
  if (!outcome) checkout_.Revert(std::move(before));
  return outcome;
}

Result<> Workspace::Confirm(const Checkout::Drafts& before, const Allows& allows) {
  std::vector<Path> edited;
  for (const auto& [path, draft] : checkout_.drafts()) {
    if (!before.contains(path) || before.at(path) != draft) edited.push_back(path);
  }
  std::map<std::size_t, Build> rebuilt;
  for (std::size_t root = 0; root < survey_.roots.size(); ++root) {
    const Build& old = survey_.builds[root];
    if (std::ranges::none_of(edited, [&](const Path& it) { return old.files.contains(it); }))
      continue;
    const Build& fresh = rebuilt[root] = Rebuild(root);
    for (const std::string& doubt : fresh.doubts) {
      if (!old.doubts.contains(doubt)) return BadInput("the edit would break " + doubt);
    }
    if (const auto ref = SideEffect(root, old, fresh, allows)) {
      return BadInput(
          fmt::format("the edit would also change {} in {}", report::Spoken(*ref), NameOf(root)));
    }
  }
  for (auto& [root, build] : rebuilt) survey_.builds[root] = std::move(build);
  return {};
}

Path FreeFile(const Checkout& checkout, const Path& folder, const std::string& stem) {
  // Names come from the cluster, so only harmless characters reach a path.
  constexpr std::size_t kLongest = 200;
  std::string name = stem.substr(0, kLongest);
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    c = byte < 128 && std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : '-';
  }
  Path path = folder / (name + ".yaml");
  std::error_code ignored;
  for (int index = 2; checkout.Has(path) || exists(std::filesystem::symlink_status(path, ignored));
       ++index)
    path = folder / fmt::format("{}-{}.yaml", name, index);
  return path;
}

Result<> Enlist(Checkout& checkout, const Path& kustomization, const char* list,
                const Json& entry) {
  if (!checkout.ValueAt({kustomization}).is_object())
    return BadInput(checkout.NameOf(kustomization) + " is empty, or no kustomization");
  const Place place = Place{kustomization} / list;
  Json entries = checkout.ValueAt(place);
  if (!entries.is_null() && !entries.is_array())
    return BadInput(fmt::format("{}: {} is not a list", checkout.NameOf(kustomization), list));
  entries.push_back(entry);
  return checkout.Set(place, entries);
}

}  // namespace ebb::repo
