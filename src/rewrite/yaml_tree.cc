#include "rewrite/yaml_tree.h"

#include <yaml.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "ingest/input/input_limits.h"

namespace ebb::edit {
namespace {

/// libyaml's marks count characters, and leave out a byte-order mark.
class ByteOffsets {
 public:
  explicit ByteOffsets(std::string_view text)
      : text_(text), byte_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  /// Quick, because each mark is near the one before.
  std::size_t Of(const yaml_mark_t& mark) {
    for (; character_ < mark.index && byte_ < text_.size(); ++character_) {
      ++byte_;
      while (byte_ < text_.size() && Continues(text_[byte_])) ++byte_;
    }
    for (; character_ > mark.index; --character_) {
      --byte_;
      while (byte_ > 0 && Continues(text_[byte_])) --byte_;
    }
    return byte_;
  }

 private:
  static bool Continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

  std::string_view text_;
  std::size_t byte_;
  std::size_t character_ = 0;
};

class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view text) : offsets_(text), open_(1) {}

  void Take(const yaml_event_t& event) {
    YamlNode node{.begin = offsets_.Of(event.start_mark),
                  .end = offsets_.Of(event.end_mark),
                  .line = event.start_mark.line + 1};
    if (event.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event.data.scalar;
      node.anchored = scalar.anchor != nullptr;
      node.text.assign(scalar.value, scalar.value + scalar.length);
      open_.back().children.push_back(std::move(node));
    } else if (event.type == YAML_ALIAS_EVENT) {
      node.type = YamlNode::Type::kAlias;
      open_.back().children.push_back(std::move(node));
    } else if (event.type == YAML_MAPPING_START_EVENT) {
      node.type = YamlNode::Type::kMap;
      node.flow = event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
      node.anchored = event.data.mapping_start.anchor != nullptr;
      open_.push_back(std::move(node));
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
      node.type = YamlNode::Type::kList;
      node.flow = event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
      node.anchored = event.data.sequence_start.anchor != nullptr;
      open_.push_back(std::move(node));
    } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
      YamlNode closed = std::move(open_.back());
      open_.pop_back();
      closed.end = closed.flow || closed.children.empty() ? node.end : closed.children.back().end;
      open_.back().children.push_back(std::move(closed));
    }
  }

  [[nodiscard]] std::size_t depth() const { return open_.size() - 1; }
  std::vector<YamlNode> Documents() && { return std::move(open_.front().children); }

 private:
  ByteOffsets offsets_;
  /// The stream itself, then each container that has not ended.
  std::vector<YamlNode> open_;
};

const YamlNode* ItemWith(const YamlNode& list, std::string_view value) {
  const auto found = std::ranges::find_if(list.children, [value](const YamlNode& item) {
    return std::ranges::any_of(item.children,
                               [value](const YamlNode& part) { return part.text == value; });
  });
  return found == list.children.end() ? nullptr : &*found;
}

}  // namespace

const YamlNode* YamlNode::FindKey(std::string_view key) const {
  if (type != Type::kMap) return nullptr;
  for (std::size_t after = children.size(); after >= 2; after -= 2) {
    if (children[after - 2].text == key) return &children[after - 2];
  }
  return nullptr;
}

const YamlNode* YamlNode::Find(std::string_view key) const {
  const YamlNode* found = FindKey(key);
  return found == nullptr ? nullptr : found + 1;
}

Result<std::vector<YamlNode>> ParseYamlTrees(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return BadInput("it is not UTF-8");
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser,
                                                                            yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  TreeBuilder builder(text);
  for (bool more = true; more;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      return BadInput(fmt::format("it is not plain UTF-8 YAML or JSON ({})",
                                  parser.problem == nullptr ? "out of memory" : parser.problem));
    }
    builder.Take(event);
    more = event.type != YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
    if (builder.depth() > ingest::kMaxDepth) return BadInput("it is nested too deeply");
  }
  return std::move(builder).Documents();
}

WrittenObjects::WrittenObjects(std::span<const YamlNode> documents) {
  for (const YamlNode& document : documents) Add(document);
}

void WrittenObjects::Add(const YamlNode& node) {
  if (const YamlNode* items = node.type == YamlNode::Type::kList ? &node : node.Find("items")) {
    for (const YamlNode& item : items->children) Add(item);
  } else if (const YamlNode* metadata = node.Find("metadata")) {
    const YamlNode* kind = node.Find("kind");
    const YamlNode* name = metadata->Find("name");
    const bool named = name != nullptr && name->type != YamlNode::Type::kAlias;
    objects_[{kind != nullptr ? Word(kind->text) : Word(), named ? Word(name->text) : Word()}]
        .push_back(&node);
  }
}

const YamlNode* WrittenObjects::Find(const Origin& origin) const {
  std::vector<const YamlNode*> near;
  for (const Word& kind : {Word(origin.ref.kind.view()), Word()}) {
    for (const Word& name : {Word(origin.ref.key.name.view()), Word()}) {
      const auto found = objects_.find({kind, name});
      if (found == objects_.end()) continue;
      const auto first_from = [&](std::size_t line) {
        return std::ranges::lower_bound(found->second, line, {}, &YamlNode::line);
      };
      const auto next = first_from(origin.line);
      if (next != found->second.end()) near.push_back(*next);
      if (next != found->second.begin()) near.push_back(*first_from((*std::prev(next))->line));
    }
  }
  if (near.empty()) return nullptr;
  return std::ranges::min(near, {}, [&](const YamlNode* it) {
    return std::pair(std::max(it->line, origin.line) - std::min(it->line, origin.line), it->begin);
  });
}

std::size_t LineOf(const YamlNode& object, const FieldPath& field) {
  const YamlNode* node = &object;
  std::size_t line = object.line;
  for (const std::string& step : field) {
    const bool in_list = node->type == YamlNode::Type::kList;
    const YamlNode* found = in_list ? ItemWith(*node, step) : node->FindKey(step);
    if (found == nullptr) break;
    line = found->line;
    node = in_list ? found : found + 1;
  }
  return line;
}

}  // namespace ebb::edit
