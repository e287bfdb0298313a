#include "ingest/syntax/yaml_converter.h"

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ingest/input/input_limits.h"
#include "ingest/syntax/json_members.h"
#include "ingest/syntax/yaml_events.h"
#include "ingest/syntax/yaml_scalar.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

std::string_view YamlText(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

/// Writes JSON in step with the events. Only a merge or a repeated key makes it go back.
class YamlToJsonPass {
 public:
  YamlToJsonPass(YamlEvents& events, DocumentSink& sink, bool objects, std::size_t bytes_before,
                 std::size_t& bytes_expanded)
      : events_(events),
        sink_(sink),
        objects_(objects),
        bytes_before_(bytes_before),
        bytes_expanded_(bytes_expanded) {}

  Result<> Run() {
    while (true) {
      EBB_LET(event, events_.Next());
      if (event->type == YAML_STREAM_END_EVENT) return {};
      EBB_TRY(Take(*event));
      if (json_.size() > kMaxObjectBytes) return Fail(TooLarge(value_line_));
    }
  }

 private:
  struct Span {
    std::size_t start = 0;
    std::size_t size = 0;
  };
  struct Frame {
    bool is_map = false;
    /// A list whose items are passed on one by one, and not kept.
    bool streams = false;
    bool awaits_value = false;
    bool awaits_merge = false;
    bool has_merged = false;
    std::size_t start = 0;
    std::size_t first_key = 0;
    std::string anchor;
  };

  Result<> Take(const yaml_event_t& event) {
    if (event.type == YAML_SCALAR_EVENT) return Scalar(event);
    if (event.type == YAML_MAPPING_START_EVENT) return Open(true, event.data.mapping_start.anchor);
    if (event.type == YAML_SEQUENCE_START_EVENT)
      return Open(false, event.data.sequence_start.anchor);
    if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT)
      return Close();
    if (event.type == YAML_ALIAS_EVENT) return Alias(YamlText(event.data.alias.anchor));
    anchors_.clear();
    return {};
  }

  [[nodiscard]] bool AwaitsKey() const {
    return !frames_.empty() && frames_.back().is_map && !frames_.back().awaits_value;
  }
  [[nodiscard]] std::string_view TextOf(Span span) const {
    return std::string_view(json_).substr(span.start, span.size);
  }
  [[nodiscard]] bool RootHas(std::string_view key) const {
    return std::ranges::any_of(keys_, [&](Span span) { return TextOf(span) == key; });
  }
  tl::unexpected<Error> Refuse(std::string_view cause) {
    return Fail(AtLine(events_.line(), cause));
  }
  tl::unexpected<Error> RefuseKey() {
    return Refuse("a map or list is used as a key; if this is a template, render it first");
  }

  void Separate() {
    if (json_.size() > frames_.back().start + 1) json_ += ',';
  }

  /// Returns where the node starts.
  std::size_t BeginNode() {
    if (frames_.empty()) document_line_ = events_.line();
    if (frames_.empty() || frames_.back().streams) {
      value_line_ = events_.line();
    } else if (!frames_.back().awaits_value) {
      Separate();
    }
    return json_.size();
  }

  Result<> Scalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool typed = scalar.tag == nullptr
                           ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                           : IsAnyOf(YamlText(scalar.tag),
                                     {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG});
    if (AwaitsKey() && text == "<<" && scalar.style == YAML_PLAIN_SCALAR_STYLE) {
      frames_.back().awaits_value = frames_.back().awaits_merge = true;
      return {};
    }
    if (AwaitsKey() && StartsNextObject(text)) {
      EBB_TRY(Close());
      EBB_TRY(Open(true, nullptr));
    }
    const std::size_t start = BeginNode();
    typed ? AppendPlainScalar(text, json_) : AppendJsonString(text, json_);
    return EndNode(start, YamlText(scalar.anchor));
  }

  // Outputs of kubectl that were appended to one file. With "the last key wins", all but one of
  // them would vanish.
  [[nodiscard]] bool StartsNextObject(std::string_view key) const {
    return objects_ && frames_.size() == 1 && IsAnyOf(key, {"apiVersion", "kind", "items"}) &&
           RootHas(fmt::format("\"{}\"", key)) && (in_list_ || RootHas(R"("metadata")"));
  }

  Result<> Alias(std::string_view name) {
    const auto found = anchors_.find(std::string(name));
    if (found == anchors_.end())
      return Refuse(fmt::format("the alias *{} has no anchor", Excerpt(name)));
    EBB_TRY(Charge(found->second.size()));
    const std::size_t start = BeginNode();
    json_ += found->second;
    return EndNode(start, "");
  }

  Result<> Charge(std::size_t bytes) {
    bytes_expanded_ += bytes;
    const std::size_t read = bytes_before_ + events_.bytes_read();
    if (bytes_expanded_ <= kMaxAliasBytes + kMaxAliasRatio * read) return {};
    return Refuse(fmt::format("aliases expand past the limit of {} MiB plus {} times the input",
                              kMaxAliasBytes >> 20U, kMaxAliasRatio));
  }

  Result<> Open(bool is_map, const yaml_char_t* anchor) {
    if (AwaitsKey()) return RefuseKey();
    if (frames_.size() >= kMaxDepth) return Fail(TooDeep(events_.line()));
    const bool items = frames_.size() == 1 && frames_[0].is_map && frames_[0].anchor.empty() &&
                       !frames_[0].awaits_merge && TextOf(keys_.back()) == R"("items")";
    const bool streams = objects_ && !is_map && anchor == nullptr && (items || frames_.empty());
    const std::size_t start = BeginNode();
    frames_.push_back({.is_map = is_map,
                       .streams = streams,
                       .start = start,
                       .first_key = keys_.size(),
                       .anchor = std::string(YamlText(anchor))});
    json_ += is_map ? '{' : '[';
    if (!streams || !items) return {};
    in_list_ = true;
    return sink_.BeginList(json_ + "]}", document_line_);
  }

  Result<> Close() {
    const Frame frame = std::move(frames_.back());
    frames_.pop_back();
    json_ += frame.is_map ? '}' : ']';
    // kubectl writes the kind after the items, and YAML has no other sign of a missing end.
    if (frames_.empty() && in_list_ && RootHas(R"("apiVersion")") && !RootHas(R"("kind")")) {
      return Refuse("the list ends without its `kind`; the input was probably cut short");
    }
    if (frame.has_merged || HasRepeatedKey(frame)) {
      json_.replace(frame.start, std::string::npos,
                    WithoutRepeatedKeys(std::string_view(json_).substr(frame.start)));
    }
    keys_.resize(frame.first_key);
    if (frames_.empty() && frame.streams) json_ = "null";
    return EndNode(frame.start, frame.anchor);
  }

  bool HasRepeatedKey(const Frame& frame) {
    const auto keys = std::span(keys_).subspan(frame.first_key);
    const auto text = [this](Span span) { return TextOf(span); };
    if (!std::ranges::is_sorted(keys, {}, text)) std::ranges::sort(keys, {}, text);
    return std::ranges::adjacent_find(keys, {}, text) != keys.end();
  }

  Result<> EndNode(std::size_t start, std::string_view anchor) {
    const std::string_view node = std::string_view(json_).substr(start);
    if (!anchor.empty()) {
      EBB_TRY(Charge(node.size()));
      anchors_[std::string(anchor)] = node;
    }
    if (frames_.empty()) return EndDocument();
    Frame& parent = frames_.back();
    if (parent.streams) {
      EBB_TRY(sink_.Value(node, value_line_));
      json_.resize(start);
      return {};
    }
    if (AwaitsKey()) return EndKey(start);
    parent.awaits_value = false;
    return std::exchange(parent.awaits_merge, false) ? Merge(start) : Result<>();
  }

  Result<> EndKey(std::size_t start) {
    if (json_[start] == '{' || json_[start] == '[') return RefuseKey();
    if (json_[start] != '"') json_.insert(start, 1, '"') += '"';
    keys_.push_back({start, json_.size() - start});
    json_ += ':';
    frames_.back().awaits_value = true;
    return {};
  }

  /// As in Kubernetes, merged members stand where `<<` does, and of several maps the first wins.
  Result<> Merge(std::size_t start) {
    const std::string value = json_.substr(start);
    json_.resize(start);
    std::vector<std::string_view> maps = {value};
    if (value.front() == '[') maps = PartsOf(value);
    std::ranges::reverse(maps);
    for (const std::string_view map : maps) {
      if (map.front() != '{') return Refuse("`<<` needs a map, or a list of maps");
      if (map.size() > 2) Separate();
      json_ += map.substr(1, map.size() - 2);
    }
    frames_.back().has_merged = true;
    return {};
  }

  Result<> EndDocument() {
    Result<> outcome;
    if (std::exchange(in_list_, false)) {
      outcome = sink_.EndList(json_, document_line_);
    } else if (json_ != "null") {
      outcome = sink_.Value(json_, document_line_);
    }
    json_.clear();
    return outcome;
  }

  YamlEvents& events_;
  DocumentSink& sink_;
  const bool objects_;
  const std::size_t bytes_before_;
  std::size_t& bytes_expanded_;

  std::string json_;
  std::vector<Frame> frames_;
  /// Of every open map.
  std::vector<Span> keys_;
  std::unordered_map<std::string, std::string> anchors_;
  bool in_list_ = false;
  std::size_t document_line_ = 1;
  std::size_t value_line_ = 1;
};

}  // namespace

Result<> YamlConverter::Convert(ByteSource& text, std::size_t first_line) {
  YamlEvents events(text, first_line);
  Result<> outcome =
      YamlToJsonPass(events, sink_, mode_ == Mode::kObjects, bytes_read_, bytes_expanded_).Run();
  bytes_read_ += events.bytes_read();
  return outcome;
}

}  // namespace ebb::ingest
