#include "ingest/objects/object_reader.h"

#include <utility>

#include <fmt/format.h>

#include "ingest/objects/decoder.h"
#include "ingest/objects/replica_reader.h"
#include "ingest/syntax/json_splitter.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

Result<std::optional<Object>> DecodeWithHint(Decoder& decoder, const Field& root,
                                             std::optional<Kind> hint) {
  if (!root.is_map()) return BadInput("expected an object");
  const Outline outline = Outline::Of(root);
  if (outline.kind.empty() && !hint) return BadInput("the object has no kind");
  // A server may keep a kind in a group of its own, as with Cluster API's.
  const bool as_hinted = hint && (outline.kind.empty() || outline.kind == InfoOf(*hint).name);
  const std::optional<Kind> kind =
      as_hinted ? hint : ResolveKind(outline.api_version, outline.kind);
  if (!kind) return std::nullopt;
  return decoder.Decode(outline, *kind);
}

/// Parses item by item, which keeps the parser as small as one object.
class PageSink final : public DocumentSink {
 public:
  PageSink(Decoder& decoder, Kind kind) : decoder_(decoder), replicas_(decoder), kind_(kind) {}

  Result<> Value(std::string_view json, std::size_t line) override {
    if (!in_list_) return EndList(json, line);
    if (PodPtr pod = replicas_.Read(json)) {
      page.objects.emplace_back(std::move(pod));
      return {};
    }
    EBB_LET(root, decoder_.parser().Parse(json, line));
    Outline outline = Outline::Of(root);
    if (outline.api_version.empty()) outline.api_version = api_version_;
    EBB_LET(object, decoder_.Decode(outline, kind_));
    replicas_.Follow(object);
    if (object) page.objects.push_back(std::move(*object));
    return {};
  }

  Result<> BeginList(std::string_view json, std::size_t line) override {
    EBB_LET(root, decoder_.parser().Parse(json, line));
    api_version_ = root["apiVersion"].TextIfAny();
    in_list_ = true;
    return {};
  }

  Result<> EndList(std::string_view json, std::size_t line) override {
    EBB_LET(root, decoder_.parser().Parse(json, line));
    // Taking some other answer for an empty list would make every object seem deleted.
    if (!in_list_ && !root["kind"].TextIfAny().ends_with("List")) {
      return BadInput("the answer is not a list");
    }
    page.continue_token = root["metadata"]["continue"].Text();
    page.resource_version = root["metadata"]["resourceVersion"].Text();
    return decoder_.parser().TakeFault();
  }

  ListPage page;

 private:
  Decoder& decoder_;
  ReplicaReader replicas_;
  Kind kind_;
  std::string api_version_;
  bool in_list_ = false;
};

std::optional<WatchEventType> WatchEventTypeNamed(std::string_view name) {
  if (name == "ADDED") return WatchEventType::kAdded;
  if (name == "MODIFIED") return WatchEventType::kModified;
  if (name == "DELETED") return WatchEventType::kDeleted;
  if (name == "BOOKMARK") return WatchEventType::kBookmark;
  if (name == "ERROR") return WatchEventType::kError;
  return std::nullopt;
}

}  // namespace

struct ObjectReader::State {
  Decoder decoder;
};

ObjectReader::ObjectReader(ReadOptions options) : state_(new State{Decoder(std::move(options))}) {}
ObjectReader::ObjectReader(ObjectReader&&) noexcept = default;
ObjectReader& ObjectReader::operator=(ObjectReader&&) noexcept = default;
ObjectReader::~ObjectReader() = default;

Result<std::optional<Object>> ObjectReader::Read(std::string_view json, std::optional<Kind> hint) {
  EBB_LET(root, state_->decoder.parser().Parse(json));
  return DecodeWithHint(state_->decoder, root, hint);
}

Result<ListPage> ObjectReader::ReadPage(std::string_view json, Kind kind) {
  if (!Trim(json).starts_with('{')) return BadInput("the answer is not a list in JSON");
  MemorySource source(json);
  Window input(source);
  PageSink sink(state_->decoder, kind);
  EBB_TRY(SplitJson(input, sink));
  return std::move(sink.page);
}

Result<WatchEvent> ObjectReader::ReadEvent(std::string_view line, Kind kind) {
  Decoder& decoder = state_->decoder;
  EBB_LET(root, decoder.parser().Parse(line));
  const std::optional<WatchEventType> type = WatchEventTypeNamed(root["type"].Text());
  if (!type)
    return BadInput(fmt::format("not a watch event: type \"{}\"", Excerpt(root["type"].Text())));
  const Field object = root["object"];
  const Field metadata = object["metadata"];
  WatchEvent event{.type = *type,
                   .key = {decoder.Name(metadata["namespace"]), metadata["name"].Text()},
                   .resource_version = std::string(metadata["resourceVersion"].Text())};
  if (type == WatchEventType::kError) {
    event.code = object["code"].Int32().value_or(0);
    event.reason = object["reason"].Text();
    event.message = object["message"].Text();
  } else if (type != WatchEventType::kBookmark) {
    EBB_LET(decoded, DecodeWithHint(decoder, object, kind));
    event.object = std::move(decoded);
  }
  EBB_TRY(decoder.parser().TakeFault());
  return event;
}

}  // namespace ebb::ingest
