#include "http/trust.h"

#include <filesystem>
#include <set>
#include <string_view>
#include <system_error>

#include "base/host.h"
#include "base/system/places.h"
#include "base/text.h"
#include "base/whole_file.h"

namespace ebb::http {
namespace {

/// Leaves out the keys and other text that may lie beside them.
void AddCertificates(const std::string& path, std::set<std::string>& certificates) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  const std::string text = ReadWholeFile(path).value_or("");
  for (std::size_t begin = text.find(kBegin); begin != std::string::npos;) {
    const std::size_t end = text.find(kEnd, begin);
    if (end == std::string::npos) break;
    certificates.insert(text.substr(begin, end + kEnd.size() - begin) + "\n");
    begin = text.find(kBegin, end);
  }
}

}  // namespace

Trust TrustFromEnvironment() {
  const std::string file = Environment("SSL_CERT_FILE");
  const std::string folders = Environment("SSL_CERT_DIR");
  Trust trust{.folder = folders.empty() ? SystemCertificateFolder() : ""};
  if (file.empty() && folders.empty()) {
    trust.file = SystemCertificateBundle();
    return trust;
  }
  // A system's folder holds each several times, and every connection parses them all.
  std::set<std::string> certificates;
  AddCertificates(file.empty() ? SystemCertificateBundle() : file, certificates);
  for (const std::string_view folder : Split(folders, ':')) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      AddCertificates(entry->path().string(), certificates);
    }
  }
  for (const std::string& certificate : certificates) trust.pem += certificate;
  return trust;
}

}  // namespace ebb::http
