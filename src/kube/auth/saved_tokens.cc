#include "kube/auth/saved_tokens.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/time.h"
#include "base/whole_file.h"
#include "ingest/syntax/yaml.h"

namespace ebb::kube {
namespace {

constexpr int kLockAttempts = 20;
constexpr Duration kLockPause{50};

/// A pipe cannot be read twice.
Result<std::string> RereadKubeconfig(const OidcProvider& provider) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(provider.file, ignored)) return ReadWholeFile(provider.file);
  return BadInput(fmt::format("the kubeconfig {} is not a plain file", provider.file));
}

/// The provider's `config` in a kubeconfig, or null.
Json* OidcConfigIn(Json& document, const OidcProvider& provider) {
  if (ListAt(document, "users").empty()) return nullptr;
  for (Json& entry : document["users"]) {
    const Json& config = At(entry, "user.auth-provider.config");
    if (TextAt(entry, "name") == provider.user && config.is_object() &&
        TextAt(config, "idp-issuer-url") == provider.issuer &&
        TextAt(config, "client-id") == provider.client_id) {
      return &MapAt(entry, "user.auth-provider.config");
    }
  }
  return nullptr;
}

Result<std::string> WithToken(const std::string& text, const OidcProvider& provider,
                              const std::string& key, const std::string& token) {
  EBB_LET(wanted, ingest::ParseYamlMap(text));
  Json* config = OidcConfigIn(wanted, provider);
  if (config == nullptr) {
    return BadInput(fmt::format("{} no longer has the user \"{}\"", provider.file, provider.user));
  }
  const std::string old = TextAt(*config, key);
  // An id token can be had again, so it is not worth the file's layout.
  if (old.empty() || old == token) return text;
  (*config)[key] = token;
  for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1)) {
    const std::size_t value = text.find(old, at + key.size());
    if (value == std::string::npos) break;
    std::string edited = text;
    edited.replace(value, old.size(), token);
    if (ingest::ParseYamlMap(edited).value_or(Json()) == wanted) return edited;
  }
  return Dump(wanted) + "\n";
}

Result<> RewriteTokens(const OidcProvider& provider, const OidcTokens& tokens) {
  EBB_LET(text, RereadKubeconfig(provider));
  EBB_LET(half, WithToken(text, provider, "refresh-token", tokens.refresh));
  EBB_LET(whole, WithToken(half, provider, "id-token", tokens.id));
  return whole == text ? Result<>() : WriteFileAtomically(provider.file, whole);
}

}  // namespace

std::optional<OidcTokens> ReadSavedTokens(const OidcProvider& provider) {
  Json document = ingest::ParseYamlMap(RereadKubeconfig(provider).value_or("")).value_or(Json());
  const Json* config = OidcConfigIn(document, provider);
  if (config == nullptr) return std::nullopt;
  return OidcTokens{TextAt(*config, "id-token"), TextAt(*config, "refresh-token")};
}

Result<> SaveTokens(const OidcProvider& provider, const OidcTokens& tokens) {
  const std::string lock = provider.file + ".lock";
  for (int attempt = 1;; ++attempt) {
    const int descriptor = open(lock.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0) {
      close(descriptor);
      break;
    }
    if (const int cause = errno; cause != EEXIST || attempt == kLockAttempts) {
      return BadInput(
          fmt::format("cannot create {}: {}", lock, std::generic_category().message(cause)));
    }
    std::this_thread::sleep_for(kLockPause);
  }
  Result<> written = RewriteTokens(provider, tokens);
  unlink(lock.c_str());
  return written;
}

}  // namespace ebb::kube
