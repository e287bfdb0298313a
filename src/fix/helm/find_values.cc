#include "fix/helm/find_values.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "fix/edit/steps.h"
#include "fix/helm/given_charts.h"
#include "fix/helm/keys.h"
#include "fix/helm/rendered_proof.h"
#include "fix/model/addons.h"
#include "rewrite/block_style.h"

namespace ebb::helm {
namespace {

using Basis = ReleaseValues::Basis;

/// The values of one release, while they are found.
struct Draft {
  std::shared_ptr<ReleaseValues> release;
  Json values = Json::object();
  Json unset = Json::object();
};

/// The dotted keys of the nulls in `values`.
std::vector<std::string> NullKeys(const Json& values) {
  std::vector<std::string> keys;
  if (!values.is_object()) return keys;
  for (const auto& [key, value] : values.items()) {
    if (value.is_null()) keys.push_back(key);
    for (const std::string& inner : NullKeys(value)) keys.push_back(key + "." + inner);
  }
  return keys;
}

Result<Rendering> RenderWith(const GivenChart& given, const ObjectKey& release, const Json& values,
                             const Json& unset) {
  std::vector<Json> layers = given.values;
  for (Json& layer : layers) layer.merge_patch(unset);
  layers.push_back(values);
  return given.chart->Render(release, layers);
}

/// Names come from the cluster, so only harmless characters reach a path.
std::string FileFor(const ObjectKey& release, std::set<std::string>& taken) {
  constexpr std::size_t kLongest = 200;
  std::string stem = release.ToString().substr(0, kLongest);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  std::string file = fmt::format("values/{}.yaml", stem);
  for (int index = 2; !taken.insert(file).second; ++index) {
    file = fmt::format("values/{}-{}.yaml", stem, index);
  }
  return file;
}

/// Takes the values for a change only if `find` has some for each of its edits.
template <typename Find>
bool AddChange(const ManagedChange& managed, Draft& draft, const Find& find) {
  Json values = draft.values;
  Json unset = draft.unset;
  std::vector<std::string> keys;
  std::string advice = managed.edits.empty() ? AddonAdvice(*managed.row) : "";
  for (const FieldEdit& edit : managed.edits) {
    const std::optional<Candidate> found = find(edit, values);
    // The soft spread only softens the loss of the anti-affinity, and the proof judges the rest.
    if (!found && draft.release->basis == Basis::kRendered &&
        edit.field == "topologySpreadConstraints" &&
        managed.change->tactic == Tactic::kSoftenAntiAffinity) {
      advice = "No value renders the soft spread, so the values leave it out";
      continue;
    }
    if (!found || !AddValues(values, found->values)) {
      advice = AddonAdvice(*managed.row, edit.field);
      keys.clear();
      break;
    }
    Overlay(unset, found->unset);
    keys.insert(keys.end(), found->keys.begin(), found->keys.end());
  }
  const bool added = !keys.empty();
  if (added) {
    draft.values = std::move(values);
    draft.unset = std::move(unset);
  }
  // A budget of its own needs no chart.
  if (added || managed.change->before) {
    managed.change->values = std::make_shared<ChangeValues>(
        ChangeValues{draft.release, std::move(keys), std::move(advice)});
  }
  return added;
}

void GuessForRelease(const ManagedRelease& release, Draft& draft) {
  ReleaseValues& result = *draft.release;
  result.chart = LikelyTopChart(release);
  for (const ManagedChange& managed : release.changes) {
    const bool nested = managed.chart != result.chart && !managed.chart.empty();
    const bool in_table = !managed.row->is_null();
    const bool one_of_many = std::ranges::count(release.charts, managed.chart) > 1;
    const auto find = [&](const FieldEdit& edit, const Json&) -> std::optional<Candidate> {
      // A list from a snapshot may lack fields, and a budget is safer alone than on a guess.
      if (managed.change->by_hand || (!in_table && !managed.change->before)) return std::nullopt;
      const std::optional<Candidate> found =
          in_table ? FromTable(managed, edit) : FromConvention(managed, edit, one_of_many);
      return found && nested ? found->Under({managed.chart}) : found;
    };
    if (!nested) result.version = managed.version;
    if (!AddChange(managed, draft, find)) continue;
    if (nested || !in_table) result.basis = Basis::kConvention;
    if (in_table) result.checked = TextAt(*managed.row, "checked");
  }
}

/// How many workloads and budgets the values change. ConfigMaps may hold random text.
std::size_t CountChanged(const Rendering& before, const Rendering& after) {
  return std::ranges::count_if(after, [&](const auto& entry) {
    const auto old = before.find(entry.first);
    if (old == before.end()) return true;
    const auto was = edit::ReadDocument(old->second.manifest);
    const auto is = edit::ReadDocument(entry.second.manifest);
    return was && *was && is && *is && !DifferingFields(**was, **is).empty();
  });
}

/// The first candidate that makes the edit and touches no other object; else the first to make it.
std::optional<Candidate> Confirmed(const ManagedRelease& release, const GivenChart& given,
                                   const ManagedChange& managed, const FieldEdit& edit,
                                   const Json& chosen) {
  auto object = given.rendering.find(managed.change->target);
  if (!managed.change->before) object = given.rendering.find(managed.workload);
  if (object == given.rendering.end()) return std::nullopt;
  const std::vector<std::string>& subchart = object->second.subchart;
  Json users = Json::object();
  for (const Json& layer : given.values) {
    const Json* own = &layer;
    for (const std::string& key : subchart) own = &MemberOf(*own, key);
    if (own->is_object()) Overlay(users, *own);
  }
  std::optional<Candidate> wider;
  for (const Candidate& inner : FromChart(managed, edit, given.chart->Defaults(subchart), users)) {
    Candidate candidate = inner.Under(subchart);
    if (Json merged = chosen; !AddValues(merged, candidate.values)) continue;
    // A chart's schema may well refuse a wrong key.
    const Result<Rendering> rendering =
        RenderWith(given, release.key, candidate.values, candidate.unset);
    if (!rendering || !Shows(*rendering, *managed.change, edit)) continue;
    if (CountChanged(given.rendering, *rendering) <= 1) return candidate;
    if (!wider) wider = std::move(candidate);
  }
  return wider;
}

Result<Upgrade> RenderValues(const ManagedRelease& release, const GivenChart& given, Draft& draft) {
  ReleaseValues& result = *draft.release;
  result.basis = Basis::kRendered;
  result.chart = given.chart->name();
  result.version = given.chart->version();
  result.chart_arguments = {given.reference};
  if (given.chart->pulled()) result.chart_arguments.push_back("--version=" + result.version);
  result.value_files = given.value_files;
  Upgrade upgrade{.before = given.rendering, .whole = !given.values.empty()};
  for (const ManagedChange& managed : release.changes) {
    AddChange(managed, draft, [&](const FieldEdit& edit, const Json& chosen) {
      return Confirmed(release, given, managed, edit, chosen);
    });
    upgrade.targets.insert({managed.change->target, managed.workload});
  }
  Result<Rendering> after = RenderWith(given, release.key, draft.values, draft.unset);
  if (!after) return Fail(after.error().In("--chart " + given.reference + ", with the new values"));
  upgrade.after = std::move(*after);
  return upgrade;
}

/// The releases that were rendered, ready for one proof.
struct RenderedReleases {
  std::vector<Upgrade> upgrades;
  std::set<std::shared_ptr<ReleaseValues>> values;
};

/// `charts` is null for a set that is not rendered.
Result<RenderedReleases> FindForSet(ProvedSet& set, const Cluster& cluster, GivenCharts* charts) {
  RenderedReleases rendered;
  std::set<std::string> files;
  for (const ManagedRelease& release : ReleasesOf(cluster, set.changes)) {
    Draft draft{std::make_shared<ReleaseValues>(ReleaseValues{release.manager, release.key})};
    ReleaseValues& result = *draft.release;
    EBB_LET(given, charts == nullptr ? std::optional<GivenChart>() : charts->For(release));
    if (given) {
      EBB_LET(upgrade, RenderValues(release, *given, draft));
      result.drift = DriftOf(cluster, upgrade);
      // The real upgrade would reuse values that this rendering lacks.
      if (upgrade.whole || result.drift.empty()) {
        rendered.upgrades.push_back(std::move(upgrade));
        rendered.values.insert(draft.release);
      }
    } else {
      GuessForRelease(release, draft);
    }
    if (draft.values.empty()) continue;
    result.yaml = edit::ToYaml(draft.values);
    result.json = Dump(draft.values);
    result.removes = !NullKeys(draft.values).empty();
    result.unset = NullKeys(draft.unset);
    result.file = FileFor(release.key, files);
  }
  return rendered;
}

}  // namespace

void GuessValues(ProvedSet& set, const Cluster& cluster) {
  // Only rendering can fail.
  std::ignore = FindForSet(set, cluster, nullptr);
}

Result<std::vector<std::string>> FindValues(Remedy& remedy, const ChartFlags& flags,
                                            const decide::DecisionInput& input, const Plan& plan,
                                            decide::Engine& engine) {
  GivenCharts charts;
  EBB_TRY(charts.Read(flags, input.cluster));
  for (ProvedSet& set : remedy.alternatives) GuessValues(set, input.cluster);
  EBB_LET(rendered, FindForSet(remedy.chosen, input.cluster, &charts));
  if (rendered.upgrades.empty()) return charts.Unused();

  // A change to a rendered release counts only as far as its values make it.
  std::vector<const Change*> direct;
  for (const Change& change : remedy.chosen.changes) {
    const auto is_its = [&](const auto& values) { return values == change.values->release; };
    if (!change.values || std::ranges::none_of(rendered.values, is_its)) direct.push_back(&change);
  }
  Result<RenderedProof> proof =
      ProveUpgrades(rendered.upgrades, direct, remedy.chosen, input, plan, engine);
  if (!proof) return Fail(proof.error().In("--chart: the rendered manifests"));
  const auto shared = std::make_shared<const RenderedProof>(std::move(*proof));
  for (const std::shared_ptr<ReleaseValues>& values : rendered.values) values->proof = shared;
  return charts.Unused();
}

}  // namespace ebb::helm
