#include "ingest/objects/decoder.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "ingest/kinds/codec.h"
#include "ingest/objects/field_allowlist.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

std::string NameInMessages(const Outline& object, Kind kind) {
  const std::string_view ns = object.metadata.Probe("namespace").TextIfAny();
  const std::string_view name = object.metadata.Probe("name").TextIfAny();
  if (name.empty()) return std::string(InfoOf(kind).name);
  return fmt::format("{} {}{}{}", InfoOf(kind).name, Excerpt(ns), ns.empty() ? "" : "/",
                     Excerpt(name));
}

}  // namespace

Result<std::optional<Object>> Decoder::Decode(const Outline& object, Kind kind) {
  static const Symbol kDefault = "default";
  Metadata metadata = MetadataOf(object.metadata);
  metadata.kind = kind;
  // No verdict reads an event, so one that is of no use refuses no dump.
  if (metadata.key.name.empty() && kind != Kind::kEvent) object.root.Require("metadata.name");
  if (!InfoOf(kind).namespaced) {
    metadata.key.ns = {};
  } else if (metadata.key.ns.empty()) {
    metadata.key.ns = kDefault;
  }
  std::optional<Object> decoded = CodecOf(kind).decode(*this, object, std::move(metadata));
  if (const Result<> sound = parser_.TakeFault(); !sound) {
    return Fail(sound.error().In(NameInMessages(object, kind)));
  }
  return decoded;
}

Metadata Decoder::MetadataOf(const Field& metadata) {
  Metadata result;
  Field name_prefix;
  for (const Field member : metadata.Members()) {
    const Key key = member.key();
    // Names are unique, so they would only push others out of the cache.
    if (key == "name") result.key.name = member.Text(Use::kName);
    if (key == "generateName") name_prefix = member;
    if (key == "namespace") result.key.ns = Name(member);
    if (key == "uid") result.uid = member.Text(Use::kUid);
    if (key == "resourceVersion") result.resource_version = member.Text(Use::kNone);
    if (key == "labels") result.labels = member;
    if (key == "annotations") result.annotations = member;
    if (key == "ownerReferences") result.owners = member;
    if (key == "generation") result.generation = member;
    if (key == "managedFields") result.managed_fields = member;
    if (key == "deletionTimestamp") result.deleted = TimeOf(member);
    if (key == "creationTimestamp") {
      result.created = TimeOf(member, Use::kCreated).value_or(Time());
    }
  }
  if (result.key.name.empty()) result.key.name = name_prefix.Text();
  Observe(result.created);
  for (const Field owner : result.owners.Items()) {
    if (result.controller.empty() && owner["controller"].Bool()) result.controller = OwnerOf(owner);
  }
  return result;
}

Owner Decoder::OwnerOf(const Field& reference) {
  Owner owner;
  for (const Field member : reference.Members()) {
    if (member.key() == "apiVersion") owner.api_version = Name(member);
    if (member.key() == "kind") owner.kind = Name(member);
    if (member.key() == "name") owner.name = Name(member);
  }
  return owner;
}

Owner Decoder::AnyOwner(const Metadata& metadata) {
  const auto owners = metadata.owners.Items();
  return !metadata.controller.empty() || owners.empty() ? metadata.controller
                                                        : OwnerOf(*owners.begin());
}

Symbol Decoder::Name(std::string_view text) { return text.empty() ? Symbol() : names_.Get(text); }

std::vector<Symbol> Decoder::Names(const Field& list) {
  std::vector<Symbol> names;
  for (const Field item : list.Items()) names.push_back(Name(item));
  return names;
}

Labels Decoder::LabelMap(const Field& map) {
  entries_.clear();
  for (const Field entry : map.Members()) entries_.push_back(entry);
  return MakeLabels(entries_);
}

Labels Decoder::Annotations(const Field& map) {
  entries_.clear();
  for (const Field entry : map.Members()) {
    if (KeepsAnnotationKey(entry.key())) entries_.push_back(entry);
  }
  return MakeLabels(entries_);
}

Labels Decoder::AllAnnotations(const Field& map) {
  entries_.clear();
  for (const Field entry : map.Members()) {
    if (entry.key() != kLastAppliedAnnotation) entries_.push_back(entry);
  }
  return MakeLabels(entries_);
}

bool Decoder::KeepsAnnotationKey(std::string_view key) {
  if (const bool* known = annotation_keys_.Find(key)) return *known;
  const bool kept = KeepsAnnotation(key) || std::ranges::count(options_.annotation_keys, key) > 0;
  annotation_keys_.Keep(key, kept);
  return kept;
}

Labels Decoder::MakeLabels(const std::vector<Field>& entries) {
  if (entries.empty()) return {};
  fingerprint_.Clear();
  for (const Field& entry : entries) {
    fingerprint_.AddText(entry.key());
    fingerprint_.AddText(entry.Text());
  }
  if (const Labels* known = labels_.Find(fingerprint_.view())) return *known;
  std::vector<Label> pairs;
  pairs.reserve(entries.size());
  for (const Field& entry : entries) pairs.emplace_back(Name(entry.key()), Name(entry));
  Labels labels(std::move(pairs));
  labels_.Keep(fingerprint_.view(), labels);
  return labels;
}

ShapeSource& Decoder::NewShapeSource() {
  shape_source_.Clear();
  return shape_source_;
}

Shared<Shape> Decoder::ShapeOf(const ShapeSource& source) {
  const std::string_view key = source.Spell();
  if (const Shared<Shape>* known = shapes_.Find(key)) return *known;
  Shared<Shape> shape = MakeShape(DecodeShape(*this, source));
  // The next object with the same fault must be refused too.
  if (!parser_.has_fault()) shapes_.Keep(key, shape);
  return shape;
}

std::optional<Time> Decoder::TimeOf(const Field& field, Use use) {
  const std::string_view text = field.Text(use);
  if (text.empty() || text == "null") return std::nullopt;
  if (text == last_time_text_) return last_time_;
  const std::optional<Time> time = ParseTime(text);
  if (!time) {
    field.Reject("a time such as 2026-01-05T09:30:00Z");
    return std::nullopt;
  }
  last_time_text_ = text;
  last_time_ = *time;
  return time;
}

void Decoder::Observe(Time time) {
  if (time <= newest_.value_or(Time())) return;
  newest_ = time;
  newest_text_ = FormatTime(time);
}

void Decoder::Observe(std::string_view text) {
  if (text.empty()) return;
  if (text.size() == newest_text_.size() && text.back() == 'Z' && text <= newest_text_) return;
  if (const std::optional<Time> time = ParseTime(text)) Observe(*time);
}

void Decoder::ObserveConditions(const Field& conditions) {
  for (const Field condition : conditions.Items()) {
    for (const Field member : condition.Members()) {
      if (member.key().EndsWith("Time")) Observe(member);
    }
  }
}

ResourceList Decoder::ResourcesOf(const Field& map) {
  ResourceList list;
  for (const Field entry : map.Members()) {
    Symbol name = Name(entry.key());
    const auto at = std::ranges::lower_bound(list, name, {}, &ResourceList::value_type::first);
    if (at != list.end() && at->first == name) {
      at->second = entry.Amount();
    } else {
      list.emplace(at, std::move(name), entry.Amount());
    }
  }
  return list;
}

std::optional<Requirement> Decoder::RequirementOf(const Field& expression) {
  const std::optional<Operator> op = OperatorNamed(expression["operator"].Text());
  if (!op) return std::nullopt;
  return Requirement{Name(expression["key"]), *op, Names(expression["values"])};
}

std::optional<Selector> Decoder::SelectorOf(const Field& selector) {
  if (!selector) return std::nullopt;
  Selector result = Selector::Of(LabelMap(selector["matchLabels"]));
  for (const Field expression : selector["matchExpressions"].Items()) {
    if (std::optional<Requirement> requirement = RequirementOf(expression)) {
      result.requirements.push_back(std::move(*requirement));
    } else {
      expression["operator"].Reject("In, NotIn, Exists or DoesNotExist");
      expression.Require("operator");
    }
  }
  return result;
}

std::optional<NodeTerm> Decoder::NodeTermOf(const Field& source) {
  NodeTerm term;
  for (const Field part : source.Members()) {
    const bool fields = part.key() == "matchFields";
    if (part && !fields && part.key() != "matchExpressions") return std::nullopt;
    for (const Field expression : part.Items()) {
      std::optional<Requirement> requirement = RequirementOf(expression);
      if (!requirement) return std::nullopt;
      (fields ? term.fields : term.labels).push_back(std::move(*requirement));
    }
  }
  return term;
}

std::optional<NodeSelector> Decoder::NodeSelectorOf(const Field& selector) {
  if (!selector) return std::nullopt;
  NodeSelector result;
  for (const Field source : selector["nodeSelectorTerms"].Items()) {
    std::optional<NodeTerm> term = NodeTermOf(source);
    if (!term) return std::nullopt;
    result.terms.push_back(std::move(*term));
  }
  return result;
}

}  // namespace ebb::ingest
