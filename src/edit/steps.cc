#include "edit/steps.h"

#include "ingest/object_reader.h"
#include "ingest/object_writer.h"

namespace ebb::edit {
namespace {

void SpellChange(Change& change) {
  Json document;
  if (const auto* create = std::get_if<edits::Create>(&change.edit)) {
    document = ingest::ToJson(create->object);
  } else if (change.action() == Action::kPatch && change.before) {
    document = PatchBetween(ingest::ToJson(*change.before),
                            ingest::ToJson(Edited(*change.before, change.edit)));
  } else {
    return;
  }
  change.json = OneLine(document);
}

}  // namespace

Json IdentityOf(const Json& object) {
  Json identity = {{"apiVersion", ValueAt(object, "apiVersion")},
                   {"kind", ValueAt(object, "kind")},
                   {"metadata", {{"name", ValueAt(object, "metadata.name")}}}};
  const std::string ns = StringAt(object, "metadata.namespace");
  if (!ns.empty()) identity["metadata"]["namespace"] = ns;
  return identity;
}

std::optional<ObjectRef> RefIn(const Json& document) {
  const ObjectRef ref{
      StringAt(document, "kind"),
      {StringAt(document, "metadata.namespace"), StringAt(document, "metadata.name")}};
  return ref.kind.empty() || ref.key.name.empty() ? std::nullopt : std::optional(ref);
}

Result<std::optional<Object>> ReadDocument(const Json& document) {
  thread_local ingest::ObjectReader reader;
  return reader.Read(OneLine(document));
}

std::vector<Step> StepsOf(std::span<const Change> changes) {
  Amendment amendment;
  std::map<ObjectRef, Object> before;
  for (const Change& change : changes) {
    if (!change.IsAutomatic()) continue;
    amendment.Add(change);
    if (change.before) before.emplace(change.target, *change.before);
  }
  std::vector<Step> steps;
  for (const auto& [target, object] : amendment.objects) {
    const Json after = ingest::ToJson(object);
    Step& step =
        steps.emplace_back(Step{target, IdentityOf(after), !before.contains(target), after});
    if (step.creates) continue;
    const Json old = ingest::ToJson(before.at(target));
    step.body = PatchBetween(old, after);
    step.undo = Reversal(step.body, old);
  }
  return steps;
}

void Spell(Remedy& remedy) {
  for (Change& change : remedy.chosen.changes) SpellChange(change);
  for (ProvedSet& set : remedy.alternatives) {
    for (Change& change : set.changes) SpellChange(change);
  }
}

}  // namespace ebb::edit
