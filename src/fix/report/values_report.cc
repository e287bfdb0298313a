#include "fix/report/values_report.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/report/change_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

using ValuesBasis = ReleaseValues::Basis;
constexpr std::size_t kNamesInValues = 6;

bool IsAddonValues(const ReleaseValues& values) {
  return values.manager.tool == Manager::Tool::kAddon;
}

std::string OwnerOfValues(const ReleaseValues& values) {
  if (IsAddonValues(values)) return "the EKS add-on " + values.release.name.str();
  return Spoken(values.manager);
}

std::string ValuesPath(const ReleaseValues& values, const std::string& folder) {
  if (folder.empty()) return std::string(BaseName(values.file));
  return (std::filesystem::path(folder) / values.file).lexically_normal().string();
}

/// Empty where Flux or Argo CD runs Helm, and would undo an upgrade by hand.
std::string UpgradeCommand(const ReleaseValues& values, const std::string& folder) {
  const std::string name = ShellWord(values.release.name.view());
  const std::string file = ValuesPath(values, folder);
  if (IsAddonValues(values)) {
    return fmt::format(
        "aws eks update-addon --cluster-name CLUSTER --addon-name {} --configuration-values {}",
        name, ShellWord("file://" + file));
  }
  if (values.manager.tool != Manager::Tool::kHelm) return {};
  std::string command = "helm upgrade " + name;
  if (values.chart_arguments.empty()) {
    command += " CHART" + (values.version.empty() ? "" : " --version " + ShellWord(values.version));
  }
  for (const std::string& word : values.chart_arguments) command += " " + ShellWord(word);
  command += " -n " + ShellWord(values.release.ns.view());
  if (values.value_files.empty()) command += " --reuse-values";
  for (const std::string& given : values.value_files) command += " -f " + ShellWord(given);
  return command + " -f " + ShellWord(file);
}

std::string WhereValuesGo(const ReleaseValues& values, const std::string& folder) {
  if (values.manager.tool == Manager::Tool::kFlux) {
    return "Add them under spec.values of the HelmRelease, in its repository.";
  }
  if (values.manager.tool == Manager::Tool::kArgoCd) {
    return "Add them to the application's values file, or under spec.source.helm.valuesObject.";
  }
  const std::string file = ValuesPath(values, folder);
  if (IsAddonValues(values)) {
    return fmt::format(
        "An update replaces the add-on's whole configuration, so {} what it has now, and run:",
        folder.empty() ? "save them as " + file + " with" : "add to " + file);
  }
  return fmt::format("Add them to the values that you keep. To upgrade now{}:",
                     folder.empty() ? ", save them as " + file + " and run" : "");
}

std::string BasisWords(const ReleaseValues& values) {
  const std::string chart = values.chart + (values.version.empty() ? "" : " " + values.version);
  if (values.basis == ValuesBasis::kRendered)
    return fmt::format("Confirmed by rendering {}.", chart);
  const std::string from_table =
      fmt::format("The keys are from ebb's table, checked against {}.", values.checked);
  if (IsAddonValues(values)) {
    return from_table + " aws eks describe-addon-configuration lists those of your version.";
  }
  return fmt::format(
      "{}{} To prove them, add --chart CHART and your --values.",
      values.basis == ValuesBasis::kTable
          ? from_table
          : "Unchecked: the keys follow the usual conventions, and your chart may have others.",
      values.chart.empty()
          ? ""
          : fmt::format(" If {} is a subchart of yours, put them under its name.", values.chart));
}

std::string DriftWords(const ReleaseValues& values) {
  if (values.drift.empty()) return {};
  std::vector<std::string> fields;
  for (const Drift& drift : values.drift) {
    fields.push_back(fmt::format("{} of {}", drift.field, Spoken(drift.object)));
  }
  if (values.value_files.empty()) {
    return fmt::format(
        "Not proved: the chart's defaults differ from the cluster in {}. Give the release's own "
        "values with --values; helm get values -o yaml prints them.",
        ListOf(fields, kNamesInValues));
  }
  return fmt::format(
      "The upgrade also changes {}, where your chart and values differ from the cluster.",
      ListOf(fields, kNamesInValues));
}

template <typename Items, typename Name>
std::vector<std::string> NamesIn(const Items& items, const Name& name) {
  std::vector<std::string> names;
  for (const auto& item : items) names.push_back(name(item));
  return names;
}

std::string ProofWords(const RenderedProof& proof) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view verb, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(fmt::format("{} {}", verb, ListOf(names, kNamesInValues)));
  };
  const auto spoken = [](const ObjectRef& ref) { return Spoken(ref); };
  add("release", Strings(proof.released));
  add("place the pods of", NamesIn(proof.placed, spoken));
  add("do not release", Strings(proof.held));
  add("do not place the pods of", NamesIn(proof.pending, spoken));
  add("leave no node for",
      NamesIn(proof.stranded, [](const PodPtr& pod) { return pod->key.ToString(); }));
  add("stall the rollout of", NamesIn(proof.stalled, spoken));
  add("put at risk the protected pod",
      NamesIn(proof.exposed, [](const Exposure& it) { return it.pod->key.ToString(); }));
  if (parts.empty()) return "The rendered manifests harm no other pod.";
  return fmt::format("{}: the rendered manifests {}.", proof.holds() ? "Proved" : "Not proved",
                     Join(parts, "; they "));
}

const RenderedProof* ProofIn(const ProvedSet& set) {
  for (const Change& change : set.changes) {
    if (change.values && change.values->release->proof) return change.values->release->proof.get();
  }
  return nullptr;
}

std::string_view NameOfBasis(ValuesBasis basis) {
  return basis == ValuesBasis::kRendered ? "rendered"
         : basis == ValuesBasis::kTable  ? "table"
                                         : "convention";
}

}  // namespace

std::string ValuesAdvice(const Change& change) {
  if (!change.values) return {};
  const ChangeValues& values = *change.values;
  const std::string owner = OwnerOfValues(*values.release);
  if (!values.keys.empty()) {
    if (!change.before) {
      return fmt::format(
          "The values for {} below make this budget too. Use one way only, since two budgets on "
          "a pod stop its eviction",
          owner);
    }
    return fmt::format("{} manages it{}: set {} in its values, as below", Capitalized(owner),
                       IsAddonValues(*values.release) ? " and will set it back" : "",
                       ListOf(values.keys));
  }
  if (values.release->basis != ValuesBasis::kRendered) return {};
  return fmt::format(
      "{} manages it, and no value that ebb tried renders this: change the chart's template, or "
      "use a post-renderer",
      Capitalized(owner));
}

ValuesPassage PassageOnValues(const ReleaseValues& values, const std::string& folder) {
  ValuesPassage passage{
      .title = fmt::format("Values for {} (in {})", OwnerOfValues(values), values.release.ns),
      .basis = BasisWords(values),
      .unchecked = values.basis == ValuesBasis::kConvention,
      .command = UpgradeCommand(values, folder)};
  if (!values.drift.empty()) passage.cautions.push_back(DriftWords(values));
  if (!values.unset.empty()) {
    passage.cautions.push_back(
        fmt::format("First delete {} from {}.", ListOf(values.unset), ListOf(values.value_files)));
  } else if (values.removes && values.basis != ValuesBasis::kRendered) {
    passage.steps.emplace_back(
        "null removes a default. Where your own values set that key, delete it there and here.");
  }
  passage.steps.push_back(WhereValuesGo(values, folder));
  return passage;
}

void PrintValues(const ProvedSet& set, const std::string& folder, Printer& out) {
  for (const ReleaseValues* values : ValuesOf(set.changes)) {
    const ValuesPassage passage = PassageOnValues(*values, folder);
    out.Heading(passage.title);
    out.Lines(values->yaml, 2);
    out.Paragraph({{passage.basis, passage.unchecked ? Tone::kWarning : Tone::kPlain}});
    for (const std::string& caution : passage.cautions) out.Paragraph({{caution, Tone::kWarning}});
    for (const std::string& step : passage.steps) out.Paragraph({step});
    if (!passage.command.empty()) out.Line({{passage.command, Tone::kCommand}}, 2);
  }
  if (const RenderedProof* proof = ProofIn(set)) {
    const bool alone = std::ranges::all_of(set.changes, [](const Change& change) {
      return change.values && change.values->release->proof;
    });
    out.Gap();
    out.Paragraph({{ProofWords(*proof), proof->holds() ? Tone::kGood : Tone::kBad},
                   alone ? "" : " That counts the other changes as made."});
  }
}

void WriteValues(const ProvedSet& set, const std::string& folder, JsonWriter& json) {
  const std::vector<const ReleaseValues*> all = ValuesOf(set.changes);
  json.Array("values", all, [&](const ReleaseValues* values) {
    json.BeginObject().Field("release", values->release);
    json.Field("managedBy", Spoken(values->manager)).FieldOrNull("chart", values->chart);
    json.FieldOrNull("version", values->version).Field("basis", NameOfBasis(values->basis));
    json.Key("values").Raw(values->json).Field("yaml", values->yaml);
    json.Field("unset", values->unset).Field("file", ValuesPath(*values, folder));
    json.FieldOrNull("command", UpgradeCommand(*values, folder));
    json.Field("proved", values->proof && values->proof->holds());
    json.Array("drift", values->drift, [&](const Drift& drift) {
      json.BeginObject(Layout::kLine).Field("object", drift.object).Field("field", drift.field);
      json.EndObject();
    });
    json.EndObject();
  });
  if (const RenderedProof* proof = ProofIn(set)) {
    json.Key("rendered").BeginObject().Field("proved", proof->holds());
    json.Field("releases", proof->released).Field("held", proof->held);
    json.Field("message", ProofWords(*proof)).EndObject();
  }
}

}  // namespace ebb::report
