#include "providers/aws/client/xml.h"

#include <utility>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "base/text.h"

namespace ebb::providers::aws {

Xml::Xml(std::shared_ptr<const pugi::xml_document> document, pugi::xml_node_struct* node)
    : document_(std::move(document)), node_(node) {}

Result<Xml> Xml::Parse(std::string_view text) {
  auto document = std::make_shared<pugi::xml_document>();
  const pugi::xml_parse_result parsed =
      document->load_buffer(text.data(), text.size(),
                            pugi::parse_default | pugi::parse_embed_pcdata, pugi::encoding_utf8);
  if (!parsed) {
    return Fail(ErrorCode::kFailed, fmt::format("the answer is not XML: {} at byte {}",
                                                Lower(parsed.description()), parsed.offset));
  }
  pugi::xml_node_struct* root = document->document_element().internal_object();
  return Xml(std::move(document), root);
}

std::string_view Xml::name() const { return pugi::xml_node(node_).name(); }

Xml Xml::At(std::string_view path) const {
  const pugi::xml_node found =
      pugi::xml_node(node_).first_element_by_path(std::string(path).c_str());
  return {document_, found.internal_object()};
}

std::string Xml::Text(std::string_view path) const {
  return pugi::xml_node(At(path).node_).text().get();
}

std::optional<std::int64_t> Xml::Integer(std::string_view path) const {
  return ParseInteger(Trim(Text(path)));
}

std::vector<Xml> Xml::List(std::string_view path) const {
  std::vector<Xml> elements;
  for (const pugi::xml_node& child : pugi::xml_node(At(path).node_).children()) {
    if (child.type() == pugi::node_element) {
      elements.push_back(Xml(document_, child.internal_object()));
    }
  }
  return elements;
}

}  // namespace ebb::providers::aws
