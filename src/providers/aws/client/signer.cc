#include "providers/aws/client/signer.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/text.h"
#include "http/url.h"

namespace ebb::providers::aws {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string Hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

// These fail only without memory, or without SHA-256 in libcrypto.
std::string HexSha256(std::string_view text) {
  Digest digest{};
  if (SHA256(Bytes(text), text.size(), digest.data()) == nullptr) std::abort();
  return Hex(digest);
}

template <typename Key>
Digest Hmac(const Key& key, std::string_view text) {
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Bytes(text), text.size(),
           digest.data(), nullptr) == nullptr) {
    std::abort();
  }
  return digest;
}

std::string EscapeAllBut(char kept, std::string_view text) {
  std::string escaped;
  for (const std::string_view part : Split(text, kept)) escaped += http::Escape(part) + kept;
  escaped.pop_back();
  return escaped;
}

/// What is escaped in the path is escaped again.
std::string CanonicalPath(std::string_view path, bool normalize) {
  std::string text(path.empty() ? "/" : path);
  if (normalize) {
    // A path of only slashes would stay as it is.
    text = std::filesystem::path("/./" + text).lexically_normal().string();
  }
  return EscapeAllBut('/', text);
}

std::string CanonicalQuery(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string_view pair : Split(query, '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    pairs.emplace_back(EscapeAllBut('%', pair.substr(0, equals)),
                       EscapeAllBut('%', pair.substr(std::min(equals + 1, pair.size()))));
  }
  std::ranges::sort(pairs);
  std::string text;
  for (const auto& [name, value] : pairs) text += (text.empty() ? "" : "&") + name + "=" + value;
  return text;
}

std::map<std::string, std::string> CanonicalHeaders(const Headers& headers) {
  std::map<std::string, std::string> merged;
  for (const auto& [name, value] : headers) {
    const auto [entry, first] = merged.try_emplace(Lower(name));
    std::string& text = entry->second;
    if (!first) text += ',';
    for (const char c : Trim(value)) {
      if (!IsBlank(c) || !text.ends_with(' ')) text += IsBlank(c) ? ' ' : c;
    }
  }
  return merged;
}

}  // namespace

Headers Sign(const Signable& request, const Keys& keys, const SigningScope& scope) {
  std::string stamp = FormatTime(scope.time);
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  Headers added = {{"X-Amz-Date", stamp}};
  if (!keys.session_token.empty()) added.emplace_back("X-Amz-Security-Token", keys.session_token);

  Headers all = request.headers;
  all.insert(all.end(), added.begin(), added.end());
  std::string lines;
  std::string names;
  for (const auto& [name, value] : CanonicalHeaders(all)) {
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string_view target = request.target;
  const std::size_t mark = std::min(target.find('?'), target.size());
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method,
                  CanonicalPath(target.substr(0, mark), scope.normalizes_path),
                  CanonicalQuery(target.substr(std::min(mark + 1, target.size()))), lines, names,
                  HexSha256(request.body));

  const std::string day = stamp.substr(0, 8);
  const std::string path = fmt::format("{}/{}/{}/aws4_request", day, scope.region, scope.service);
  const Digest key = Hmac(Hmac(Hmac(Hmac("AWS4" + keys.secret, day), scope.region), scope.service),
                          "aws4_request");
  const Digest signature =
      Hmac(key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, stamp, path, HexSha256(canonical)));
  added.emplace_back("Authorization",
                     fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                                 keys.id, path, names, Hex(signature)));
  return added;
}

}  // namespace ebb::providers::aws
