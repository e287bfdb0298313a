#include "kube/paths.h"

#include <fmt/format.h>

#include "http/url.h"

namespace ebb::kube {

std::string CollectionPath(std::string_view api_version, std::string_view resource,
                           std::string_view ns) {
  const bool core = api_version.find('/') == std::string_view::npos;
  const std::string scope = ns.empty() ? "" : "namespaces/" + http::Escape(ns) + "/";
  return fmt::format("/{}/{}/{}{}", core ? "api" : "apis", api_version, scope, resource);
}

std::string CollectionPath(Kind kind, std::string_view ns) {
  const KindInfo& info = InfoOf(kind);
  return CollectionPath(info.api_version, info.resource, info.namespaced ? ns : "");
}

std::string ObjectPath(std::string_view api_version, std::string_view resource,
                       const ObjectKey& key) {
  return CollectionPath(api_version, resource, key.ns.view()) + "/" + http::Escape(key.name.view());
}

std::string ObjectPath(Kind kind, const ObjectKey& key) {
  return CollectionPath(kind, key.ns.view()) + "/" + http::Escape(key.name.view());
}

std::string WithQuery(std::string path, std::string_view name, std::string_view value) {
  const char separator = path.find('?') == std::string::npos ? '?' : '&';
  path += fmt::format("{}{}={}", separator, name, http::Escape(value));
  return path;
}

}  // namespace ebb::kube
