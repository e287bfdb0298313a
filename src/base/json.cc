#include "base/json.h"

#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/nesting.h"
#include "base/text.h"

namespace ebb {

Result<Json> ParseJson(std::string_view text) {
  if (NestsTooDeep(text)) {
    return Fail(ErrorCode::kFailed,
                fmt::format("the answer nests deeper than the limit of {}", kMaxNesting));
  }
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return Fail(ErrorCode::kFailed, "the answer is not JSON");
  return json;
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& MemberOf(const Json& json, std::string_view key) {
  static const Json kAbsent;
  const auto found = json.find(key);
  return found == json.end() ? kAbsent : *found;
}

const Json& At(const Json& json, std::string_view path) {
  const Json* current = &json;
  for (const std::string_view key : Split(path, '.')) current = &MemberOf(*current, key);
  return *current;
}

std::string TextOf(const Json& json) {
  const auto* text = json.get_ptr<const Json::string_t*>();
  return text != nullptr ? *text : "";
}

std::string TextAt(const Json& json, std::string_view path) { return TextOf(At(json, path)); }

std::optional<std::int64_t> IntegerAt(const Json& json, std::string_view path) {
  const Json& value = At(json, path);
  if (!value.is_number_integer()) return std::nullopt;
  return value.get<std::int64_t>();
}

bool FlagAt(const Json& json, std::string_view path) {
  const auto* flag = At(json, path).get_ptr<const Json::boolean_t*>();
  return flag != nullptr && *flag;
}

const std::vector<Json>& ListAt(const Json& json, std::string_view path) {
  static const Json::array_t kEmpty;
  const auto* list = At(json, path).get_ptr<const Json::array_t*>();
  return list != nullptr ? *list : kEmpty;
}

Json OnlyFields(const Json& json, const std::vector<std::string_view>& paths) {
  Json copy = Json::object();
  for (const std::string_view path : paths) {
    if (const Json& value = At(json, path); !value.is_null()) MapAt(copy, path) = value;
  }
  return copy;
}

Json& MapAt(Json& json, std::string_view path) {
  Json* current = &json;
  for (const std::string_view name : Split(path, '.')) {
    if (!current->is_object()) *current = Json::object();
    current = &(*current)[std::string(name)];
  }
  if (!current->is_object()) *current = Json::object();
  return *current;
}

}  // namespace ebb
