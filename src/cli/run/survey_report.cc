#include "cli/run/survey_report.h"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

std::string PriceLine(const NodeGroup& group, const GroupFlags& flags) {
  for (const Symbol& name : {group.name, group.instance_type}) {
    if (const auto given = flags.prices.find(name); given != flags.prices.end()) {
      return report::HourlyMoney({given->second}) + " an hour, by --price";
    }
  }
  if (!group.price) return "unknown; give --price";
  const Price price{*group.price, group.price_source, flags.catalog.empty()};
  return fmt::format("{} an hour, by the {}", report::HourlyMoney(price),
                     group.price_source == PriceSource::kCatalog ? "catalog" : "cloud");
}

std::string AllocatableLine(const Resources& usable) {
  std::vector<std::string> parts;
  for (const auto& [resource, quantity] : usable.ToList()) {
    parts.push_back(report::Amount(resource, usable.Get(resource)));
  }
  return report::Join(parts, ", ");
}

void PrintSurveyedGroup(const NodeGroup& group, const GroupFlags& flags, report::Printer& out) {
  out.Gap();
  out.Line({{"Group " + group.name.str(), report::Tone::kStrong}});
  report::Table table{.columns = {{}, {}}};
  const auto add = [&table](const char* name, const std::string& text) {
    if (!text.empty()) table.rows.push_back({name, text});
  };
  add("Size", fmt::format("{}, from {} to {}", group.Target(), group.Minimum(), group.Maximum()));
  add("Type", group.instance_type.str());
  add("Price", PriceLine(group, flags));
  if (const NodePtr& node = group.template_node) {
    std::vector<std::string> labels;
    for (const auto& [key, value] : node->labels.Without(known::kHostname)) {
      labels.push_back(fmt::format("{}={}", key, value));
    }
    std::vector<std::string> taints;
    for (const Taint& taint : node->taints) taints.push_back(taint.ToString());
    add("Allocatable", AllocatableLine(node->allocatable));
    add("Labels", report::Join(labels, ", "));
    add("Taints", report::Join(taints, ", "));
  } else {
    add("Template", "none, so it cannot grow from 0 until ebb has seen one of its nodes");
  }
  out.Print(table, 2);
}

void PrintSurveyedList(const char* heading, const std::vector<std::string>& items,
                       report::Printer& out) {
  if (items.empty()) return;
  out.Heading(heading);
  for (const std::string& item : items) out.Bullet({item}, 2);
}

}  // namespace

void PrintSurvey(const providers::Survey& survey, const GroupFlags& flags, report::Printer& out) {
  const providers::Access& access = survey.access;
  out.Line({"Identity: " + access.identity});
  if (!access.scope.empty()) out.Line({"Scope: " + access.scope});
  for (const NodeGroup& group : survey.groups) PrintSurveyedGroup(group, flags, out);
  PrintSurveyedList("Missing rights", access.missing_rights, out);
  PrintSurveyedList("Rights that a dry run cannot check", access.unchecked_rights, out);
  PrintSurveyedList("Warnings", survey.warnings, out);
  out.Gap();
}

}  // namespace ebb::cli
