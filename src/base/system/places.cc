#include "base/system/places.h"

#include <unistd.h>

#include <initializer_list>

#include "base/host.h"

namespace ebb {
namespace {

std::vector<std::string> ReadableAmong(const std::string& root,
                                       std::initializer_list<std::string> paths) {
  std::vector<std::string> found;
  for (const std::string& path : paths) {
    if (!path.empty() && access((root + path).c_str(), R_OK) == 0) found.push_back(root + path);
  }
  return found;
}

std::string FirstReadable(const std::string& root, std::initializer_list<std::string> paths) {
  const std::vector<std::string> found = ReadableAmong(root, paths);
  return found.empty() ? "" : found.front();
}

}  // namespace

std::string SystemCertificateBundle(const std::string& root) {
  return FirstReadable(root, {
                                 "/etc/ssl/certs/ca-certificates.crt",  // Debian, Arch, NixOS
                                 "/etc/pki/tls/certs/ca-bundle.crt",    // Fedora
                                 "/etc/ssl/ca-bundle.pem",              // openSUSE
                                 "/etc/pki/tls/cacert.pem",             // OpenELEC
                                 "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL
                                 "/etc/ssl/cert.pem",  // Alpine, macOS
                             });
}

std::string SystemCertificateFolder(const std::string& root) {
  return FirstReadable(root, {"/etc/ssl/certs", "/etc/pki/tls/certs"});
}

std::vector<std::string> TimeZoneFolders(const std::string& root) {
  return ReadableAmong(root, {Environment("TZDIR"), "/usr/share/zoneinfo",
                              "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo"});
}

}  // namespace ebb
