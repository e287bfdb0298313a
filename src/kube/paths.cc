#include "kube/paths.h"

#include <cctype>

#include <fmt/core.h>

namespace ebb::kube {

std::string CollectionPath(std::string_view api_version, std::string_view resource,
                           std::string_view ns) {
  const bool core = api_version.find('/') == std::string_view::npos;
  const std::string scope = ns.empty() ? "" : "namespaces/" + Escape(ns) + "/";
  return fmt::format("/{}/{}/{}{}", core ? "api" : "apis", api_version, scope, resource);
}

std::string CollectionPath(Kind kind, std::string_view ns) {
  const KindInfo& info = InfoOf(kind);
  return CollectionPath(info.api_version, info.resource, info.namespaced ? ns : "");
}

std::string ObjectPath(std::string_view api_version, std::string_view resource,
                       const ObjectKey& key) {
  return CollectionPath(api_version, resource, key.ns.view()) + "/" + Escape(key.name.view());
}

std::string ObjectPath(Kind kind, const ObjectKey& key) {
  return CollectionPath(kind, key.ns.view()) + "/" + Escape(key.name.view());
}

std::string WithQuery(std::string path, std::string_view name, std::string_view value) {
  const char separator = path.find('?') == std::string::npos ? '?' : '&';
  path += fmt::format("{}{}={}", separator, name, Escape(value));
  return path;
}

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || std::string_view("-._~").find(c) != std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

}  // namespace ebb::kube
