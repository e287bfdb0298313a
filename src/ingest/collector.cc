#include "ingest/collector.h"

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "base/prefetch.h"
#include "ingest/clock_skew.h"
#include "ingest/input/unicode_source.h"
#include "ingest/snapshot_header.h"
#include "ingest/text.h"

namespace ebb::ingest {

void Collector::Expect(std::uint64_t bytes) {
  constexpr std::uint64_t kSmallPodBytes = 3000;
  constexpr std::uint64_t kMostPods = 1'000'000;
  loaded_.cluster.ReservePods(std::min(bytes / kSmallPodBytes, kMostPods));
}

Result<> Collector::Collect(Batch& batch) {
  // Another core made these objects. Asking for them all at once spares a wait for each.
  for (const Batch::Entry& entry : batch.entries) {
    const PodPtr* pod = entry.object ? std::get_if<PodPtr>(&*entry.object) : nullptr;
    if (pod == nullptr) continue;
    PrefetchLine(&(*pod)->key.name.str());
    PrefetchLine(&(*pod)->node.str());
    PrefetchLine(&(*pod)->phase);
  }
  // Likewise for the indexes: these look-ups do not depend on one another, as additions do.
  const Cluster& cluster = loaded_.cluster;
  for (const Batch::Entry& entry : batch.entries) {
    const PodPtr* pod = entry.object ? std::get_if<PodPtr>(&*entry.object) : nullptr;
    // An empty table need not have a bucket.
    if (pod == nullptr || cluster.pods().empty()) continue;
    const std::size_t bucket = cluster.pods().bucket((*pod)->key);
    if (const auto first = cluster.pods().begin(bucket); first != cluster.pods().end(bucket)) {
      PrefetchWhole(*first);
    }
    const std::span<const PodPtr> neighbours = cluster.PodsOn((*pod)->node);
    PrefetchLine(neighbours.data() + neighbours.size());
  }
  for (Batch::Entry& entry : batch.entries) {
    Result<> outcome = Take(entry, batch.TextOf(entry));
    if (!outcome) outcome = Unreadable(outcome.error());
    if (!outcome) return outcome;
  }
  return {};
}

// A dump with a part missing could make a node look empty, so only a file that was merely found,
// and has shown no object, may be passed over; and then only if nothing says it is part of a dump.
Result<> Collector::Unreadable(const Error& error) {
  const std::optional<Kind> kind = KindOfFile(current_.file.name);
  // No verdict reads these, and a bundle often has its events as a table.
  const bool needed = kind && kind != Kind::kEvent && kind != Kind::kLease;
  const bool part_of_dump = current_.objects > 0 || !current_.held.empty() ||
                            error.message.ends_with(kUnknownEncoding) ||
                            (needed && !Contains(error.message, "kubectl"));
  if (current_.file.named || part_of_dump) return Fail(error.In(current_.file.NameInMessages()));
  if (!Contains(error.message, "kubectl reported")) Warn(error.message + "; skipped");
  return {};
}

Result<> Collector::Take(Batch::Entry& entry, std::string_view text) {
  using Step = Batch::Step;
  switch (entry.step) {
    case Step::kNamedFile:
    case Step::kFoundFile:
      current_ = {.file = {std::string(text), entry.step == Step::kNamedFile}};
      return {};
    case Step::kEndFile:
      return EndFile();
    case Step::kWarning:
      Warn(text);
      return {};
    case Step::kUnreadable:
      return BadInput(std::string(text));
    case Step::kBeginList: {
      EBB_LET(head, decoder_.parser().ParseInPlace(text, entry.line));
      if (head["apiVersion"]) ++current_.objects;
      return CheckSnapshotVersion(head);
    }
    case Step::kEndList:
      return EndList(text, entry.line);
    case Step::kValue:
      return TakeValue(entry, text);
    case Step::kDecoded:
      Keep(entry.kind, std::move(entry.object));
      return {};
    case Step::kGuessed:
      current_.held.push_back({.guess = std::move(entry.object), .line = entry.line});
      return {};
  }
  return {};
}

Result<> Collector::TakeValue(const Batch::Entry& entry, std::string_view json) {
  EBB_LET(value, decoder_.parser().ParseInPlace(json, entry.line));
  if (entry.list && entry.list->kind.empty() && value.Probe("metadata") && !value["kind"]) {
    current_.held.push_back({.json = std::string(json), .line = entry.line});
    return {};
  }
  return Add(value, entry.list ? *entry.list : ItemType(), entry.line);
}

Result<> Collector::EndList(std::string_view json, std::size_t line) {
  EBB_LET(list, decoder_.parser().ParseInPlace(json, line));
  const ItemType type = ItemType::OfList(list);
  EBB_TRY(IsSnapshot(list) ? AddSnapshot(list, line) : AddList(Outline::Of(list), line));
  for (Held& held : std::exchange(current_.held, {})) {
    if (!held.guess) {
      EBB_LET(value, decoder_.parser().Parse(held.json, held.line));
      EBB_TRY(Add(value, type, held.line));
    } else if (const Kind kind = KindOf(*held.guess);
               type.kind.empty() || ResolveKind(type.api_version, type.kind) == kind) {
      Keep(kind, std::move(held.guess));
    }
  }
  return {};
}

Result<> Collector::EndFile() {
  found_objects_ |= current_.objects > 0;
  if (current_.objects == 0 && current_.file.named) {
    return BadInput(current_.strays == 0
                        ? "it holds no JSON or YAML; an autoscaler's log is read by `ebb logs`"
                        : "it holds no Kubernetes object: nothing in it has a `kind`");
  }
  if (current_.objects > 0 && current_.strays > 0) {
    Warn(AtLine(current_.first_stray_line,
                current_.strays == 1
                    ? "skipped a value that has no `kind`"
                    : fmt::format("skipped {} values that have no `kind`", current_.strays))
             .message);
  }
  return {};
}

Result<> Collector::Add(const Field& value, const ItemType& type, std::size_t line) {
  if (!value) return {};
  if (value.is_list()) {
    for (const Field item : value.Items()) EBB_TRY(Add(item, type, line));
    return {};
  }
  Outline outline = Outline::Of(value);
  if (IsSnapshot(value)) return AddSnapshot(value, line);
  if (outline.kind.ends_with("List") || (outline.kind.empty() && outline.items.is_list())) {
    return AddList(outline, line);
  }
  outline.Assume(type);
  if (outline.kind.empty()) return AddUntyped(outline, line);
  if (outline.kind == "Status" && outline.status.TextIfAny() == "Failure") {
    return Fail(AtLine(line, "the API server answered with an error instead of objects: " +
                                 Excerpt(value["message"].TextIfAny(), 300)));
  }
  if (const std::optional<Kind> kind = ResolveKind(outline.api_version, outline.kind)) {
    return AddAs(outline, *kind, line);
  }
  Keep({}, {});
  return {};
}

Result<> Collector::AddList(const Outline& list, std::size_t line) {
  const ItemType type = ItemType::OfList(list.root);
  const std::optional<Kind> kind = ResolveKind(type.api_version, type.kind);
  if (!list.kind.empty()) Keep(kind, {});
  // Rancher's support bundles write every empty string as "null".
  const std::string_view next_page = list.metadata.Probe("continue").TextIfAny();
  if (!next_page.empty() && next_page != "null") {
    loaded_.paged = true;
    loaded_.pods_paged = loaded_.pods_paged || kind == Kind::kPod || list.kind == "List";
    Warn(AtLine(line,
                "this list is one page of a longer one; objects on pages that the input "
                "lacks are missing")
             .message);
  }
  if (list.items && !list.items.is_list() && (kind || list.kind == "List")) {
    return Fail(AtLine(line, "`items` is not a list"));
  }
  return list.items.is_list() ? Add(list.items, type, line) : Result<>();
}

Result<> Collector::AddUntyped(const Outline& value, std::size_t line) {
  const Field& root = value.root;
  std::optional<Kind> kind = GuessKind(value);
  if (!kind && value.metadata.Probe("uid")) kind = KindOfFile(current_.file.name);
  if (kind) return AddAs(value, *kind, line);
  if (root.Probe("type") && root["object"].Probe("kind")) return AddWatchEvent(root, line);
  if (root.Probe("autoscalerStatus") || root.Probe("clusterWide")) {
    Keep(Kind::kConfigMap, WrapStatus(decoder_, simdjson::minify(root.element())));
    return {};
  }
  // `kubectl version`, a support bundle's cluster_version.json, and the server's /version.
  for (const Field& version : {root.Probe("serverVersion"), root.Probe("info"), root}) {
    if (!version.Probe("gitVersion").is_text()) continue;
    loaded_.server_version = version["gitVersion"].Text();
    ++current_.objects;
    return {};
  }
  if (current_.strays++ == 0) current_.first_stray_line = line;
  return {};
}

Result<> Collector::AddAs(const Outline& object, Kind kind, std::size_t line) {
  ++current_.objects;
  Result<std::optional<Object>> decoded = decoder_.Decode(object, kind);
  if (!decoded) return Fail(AtLine(line, decoded.error().message));
  Keep(kind, std::move(*decoded));
  return {};
}

Result<> Collector::AddWatchEvent(const Field& event, std::size_t line) {
  const std::string_view type = event["type"].TextIfAny();
  if (type == "BOOKMARK") return {};
  if (type != "DELETED") return Add(event["object"], {}, line);
  const Outline object = Outline::Of(event["object"]);
  if (const std::optional<Kind> kind = ResolveKind(object.api_version, object.kind)) {
    loaded_.cluster.Erase(*kind, {object.metadata.Probe("namespace").TextIfAny(),
                                  object.metadata.Probe("name").TextIfAny()});
  }
  return {};
}

Result<> Collector::AddSnapshot(const Field& header, std::size_t line) {
  ++current_.objects;
  EBB_TRY(CheckSnapshotVersion(header));
  Result<SnapshotHeader> read = DecodeSnapshotHeader(decoder_, header);
  if (!read) return Fail(AtLine(line, read.error().message));
  loaded_.cluster.MarkListed(read->listed);
  loaded_.saved = std::move(read->settings);
  return {};
}

void Collector::Keep(std::optional<Kind> kind, std::optional<Object> object) {
  ++current_.objects;
  if (object) {
    loaded_.cluster.Upsert(std::move(*object));
  } else if (kind && !loaded_.cluster.Lists(*kind)) {
    KindSet kinds;
    kinds.Add(*kind);
    loaded_.cluster.MarkListed(kinds);
  }
}

void Collector::Warn(std::string_view message) {
  constexpr std::size_t kMostWarnings = 20;
  if (loaded_.warnings.size() < kMostWarnings) {
    loaded_.warnings.push_back(fmt::format("{}: {}", current_.file.NameInMessages(), message));
  } else {
    ++warnings_left_out_;
  }
}

void Collector::ForgetOriginals() {
  const auto forget = [&](const auto& objects) {
    for (const auto& [key, object] : std::decay_t<decltype(objects)>(objects)) {
      if (object->original.json.empty()) continue;
      auto copy = *object;
      copy.original = {};
      loaded_.cluster.Erase(KindOf(object), KeyOf(object));  // Or the equal copy is ignored.
      loaded_.cluster.Upsert(Freeze(std::move(copy)));
    }
  };
  forget(loaded_.cluster.workloads());
  forget(loaded_.cluster.pdbs());
}

Result<Loaded> Collector::Finish(const std::string& input) && {
  if (!found_objects_) {
    const std::string why = loaded_.warnings.empty() ? "" : " (" + loaded_.warnings.front() + ")";
    return BadInput(fmt::format("{}: found no Kubernetes object in JSON or YAML{}", input, why));
  }
  if (warnings_left_out_ > 0) {
    loaded_.warnings.push_back(fmt::format("{}: {} more like these", input, warnings_left_out_));
  }
  if (loaded_.saved) ForgetOriginals();
  loaded_.newest = loaded_.saved ? loaded_.saved->now : decoder_.newest();
  if (!loaded_.saved && loaded_.newest) {
    if (auto skew = DescribeClockSkew(loaded_.cluster, decoder_.heartbeats(), *loaded_.newest)) {
      loaded_.warnings.push_back(std::move(*skew));
    }
  }
  return std::move(loaded_);
}

}  // namespace ebb::ingest
