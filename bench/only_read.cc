// only_read vector|yaml FILE: the least that any reader of a dump must do, on one thread.
// `vector` splits a JSON list into items with ebb's own splitter, and validates each with
// simdjson. `yaml` takes libyaml's events.

#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <simdjson.h>
#include <yaml.h>

#include "ingest/input/input_files.h"
#include "ingest/syntax/json_splitter.h"

namespace ebb::ingest {
namespace {

class Validator final : public DocumentSink {
 public:
  Result<> Value(std::string_view json, std::size_t /*line*/) override {
    padded_.reserve(json.size() + simdjson::SIMDJSON_PADDING);
    padded_.assign(json);
    if (parser_.parse(padded_).error() != simdjson::SUCCESS) return BadInput("invalid JSON");
    return {};
  }
  Result<> BeginList(std::string_view /*json*/, std::size_t /*line*/) override { return {}; }
  Result<> EndList(std::string_view /*json*/, std::size_t /*line*/) override { return {}; }

 private:
  simdjson::dom::parser parser_;
  std::string padded_;
};

Result<> SplitWithVectors(const InputFile& /*file*/, ByteSource& text) {
  Window input(text);
  Validator validator;
  return SplitJson(input, validator);
}

Result<> TakeYamlEvents(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return BadInput(path + ": cannot be opened");
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_file(&parser, file);
  bool ended = false;
  for (yaml_event_t event; !ended && yaml_parser_parse(&parser, &event) != 0;) {
    ended = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  std::fclose(file);
  if (!ended) return BadInput(path + ": invalid YAML");
  return {};
}

Result<> OnlyRead(std::span<const std::string> arguments) {
  const std::string method = arguments.size() == 2 ? arguments[0] : "";
  if (method == "vector") return ForEachFile(arguments.last(1), {.visit = SplitWithVectors});
  if (method == "yaml") return TakeYamlEvents(arguments[1]);
  return BadInput("usage: only_read vector|yaml FILE");
}

}  // namespace
}  // namespace ebb::ingest

int main(int argc, char** argv) {
  const auto outcome = ebb::ingest::OnlyRead(std::vector<std::string>(argv + 1, argv + argc));
  if (!outcome) fmt::print(stderr, "{}\n", outcome.error().message);
  return outcome ? 0 : 2;
}
