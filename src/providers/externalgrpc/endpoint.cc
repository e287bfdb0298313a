#include "providers/externalgrpc/endpoint.h"

#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "http/url.h"
#include "ingest/syntax/yaml.h"

namespace ebb::providers::externalgrpc {
namespace {

Result<std::string> AddressOf(const Json& json) {
  std::string address = TextAt(json, "address");
  if (address.starts_with(':')) address.insert(0, "localhost");
  const auto port = ParseInteger(address.substr(address.rfind(':') + 1));
  if (port > 0 && address.find(':') != std::string::npos &&
      address.find('/') == std::string::npos && http::Url::Parse("http://" + address)) {
    return address;
  }
  return BadInput(fmt::format("`address` is \"{}\"; it must be HOST:PORT", address));
}

Result<std::string> PemOf(const Json& json, std::string_view key) {
  const std::string path = TextAt(json, key);
  if (path.empty())
    return BadInput(fmt::format("TLS with a client certificate needs `{}` too", key));
  auto text = ReadWholeFile(path);
  if (!text) return BadInput(text.error().In(key).message);
  if (text->find("-----BEGIN ") != std::string::npos) return text;
  return BadInput(fmt::format("{}: {} is not PEM", key, path));
}

/// Any other key may be one of TLS, misspelt.
Result<> CheckMeantToBePlain(const Json& json) {
  for (const auto& entry : json.items()) {
    const std::string& key = entry.key();
    const Json& value = entry.value();
    if (key == "address" || key == "grpc_timeout" || value.is_null() || value == "") continue;
    return BadInput(
        fmt::format("`{}` is not understood, and the link would be plain text; TLS takes `cacert`, "
                    "and for a client certificate also `cert` and `key`",
                    key));
  }
  return {};
}

}  // namespace

Result<Endpoint> ParseEndpoint(std::string_view yaml) {
  EBB_LET(json, ingest::ParseYamlMap(yaml));
  EBB_LET(address, AddressOf(json));
  Endpoint endpoint{.address = std::move(address)};
  if (!At(json, "grpc_timeout").is_null()) {
    endpoint.timeout = ParseDuration(TextAt(json, "grpc_timeout")).value_or(Duration(0));
    if (endpoint.timeout <= Duration(0)) return BadInput("`grpc_timeout` must be a time like 5s");
  }
  const auto has = [&](std::string_view key) { return !TextAt(json, key).empty(); };
  if (has("cert") || has("key")) {
    EBB_LET(certificate, PemOf(json, "cert"));
    EBB_LET(key, PemOf(json, "key"));
    endpoint.certificate = std::move(certificate);
    endpoint.key = std::move(key);
  } else if (!has("cacert")) {
    EBB_TRY(CheckMeantToBePlain(json));
    return endpoint;
  }
  EBB_LET(authority, PemOf(json, "cacert"));
  endpoint.authority = std::move(authority);
  return endpoint;
}

}  // namespace ebb::providers::externalgrpc
