#include "providers/gce/credentials.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "http/url.h"
#include "providers/cloud/config_file.h"
#include "providers/gce/compute.h"

namespace ebb::providers::gce {
namespace {

using Fetched = Result<cloud::Expiring<std::string>>;

constexpr const char* kComputeScope = "https://www.googleapis.com/auth/compute";
/// It lets a dry run test its rights.
constexpr const char* kReadScope = "https://www.googleapis.com/auth/cloud-platform.read-only";

std::string Base64Url(std::string_view bytes) {
  std::string text = EncodeBase64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

Result<std::string> SignRs256(const std::string& pem, std::string_view text) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), &BIO_free);
  // Without this, OpenSSL would ask the terminal for an encrypted key's password.
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr), &EVP_PKEY_free);
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1) {
    return BadInput("private_key is not an RSA key in PEM");
  }
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                       &EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(key.get()), '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1) {
    return BadInput("private_key cannot sign");
  }
  return signature.substr(0, size);
}

Result<> CheckCredentials(const Json& file) {
  const auto require = [&](std::initializer_list<std::string_view> fields) -> Result<> {
    for (const std::string_view field : fields) {
      if (TextAt(file, field).empty()) return BadInput(fmt::format("{} is missing", field));
    }
    return {};
  };
  const std::string type = TextAt(file, "type");
  if (type == "external_account") {
    return require({"audience", "subject_token_type", "token_url", "credential_source.file"});
  }
  if (type != "service_account") {
    return BadInput("its type is neither service_account nor external_account");
  }
  EBB_TRY(require({"client_email", "private_key", "token_uri"}));
  EBB_TRY(SignRs256(TextAt(file, "private_key"), "test"));
  return {};
}

/// It is read for each token, so that a rotated key needs no restart.
Result<Json> ReadCredentials(const std::string& path) {
  const auto wrong = [](const Error& error) {
    return BadInput("GOOGLE_APPLICATION_CREDENTIALS: " + error.message);
  };
  const Result<Json> file = cloud::ReadJsonObject(path);
  if (!file) return wrong(file.error());
  if (const Result<> checked = CheckCredentials(*file); !checked) {
    return wrong(checked.error().In(path));
  }
  return *file;
}

/// Google's token services answer in OAuth's form, and its other APIs in their own.
cloud::Fault ReadTokenFault(const cloud::Response& response) {
  const bool oauth = At(ParseJson(response.body).value_or(Json()), "error").is_string();
  return oauth ? cloud::ReadOAuthFault(response) : ReadFault(response);
}

Result<cloud::Client> TokenService(cloud::Context& context, const std::string& url,
                                   const std::string& bearer = "") {
  std::optional<http::Url> origin = http::Url::Parse(url);
  if (origin) origin->path.clear();
  cloud::ClientOptions options{.name = "the token service",
                               .url = origin ? origin->ToString() : "",
                               .read_fault = ReadTokenFault};
  if (!bearer.empty()) {
    options.authorize = [bearer](const cloud::Request&, const http::Url&) {
      return Result<cloud::Pairs>(cloud::Pairs{{"Authorization", "Bearer " + bearer}});
    };
  }
  return cloud::Client::Make(context, std::move(options));
}

Fetched Grant(cloud::Context& context, const std::string& url, const cloud::Pairs& form,
              const std::string& secret) {
  EBB_LET(service, TokenService(context, url));
  return cloud::FetchToken(service, {.method = http::Method::kPost,
                                     .path = http::RequestTarget(url),
                                     .body = cloud::EncodeForm(form),
                                     .content_type = cloud::kForm,
                                     .secrets = {secret}});
}

/// Gets one token with another, as `token-url` and impersonation do.
Fetched Trade(cloud::Context& context, const std::string& url, const std::string& bearer,
              const std::string& body, const std::string& right) {
  EBB_LET(service, TokenService(context, url, bearer));
  EBB_LET(answer, service.SendForJson({.method = http::Method::kPost,
                                       .path = http::RequestTarget(url),
                                       .body = body,
                                       .right = right,
                                       .secrets = {body}}));
  const std::string token = TextAt(answer, "accessToken");
  const std::optional<Time> expires = ParseTime(TextAt(answer, "expireTime"));
  if (token.empty() || !expires) {
    return Fail(ErrorCode::kFailed, "the token service gave no accessToken and expireTime");
  }
  // A skewed clock must not make each call fetch a token.
  return cloud::Expiring<std::string>{
      token, std::max<Duration>(*expires - context.clock().Now(), std::chrono::seconds(30))};
}

Fetched FromKey(cloud::Context& context, const Json& file) {
  const std::string url = TextAt(file, "token_uri");
  // Google refuses an assertion from the future.
  const auto issued =
      std::chrono::floor<std::chrono::seconds>(context.clock().Now()).time_since_epoch().count() -
      10;
  const Json header = {{"alg", "RS256"}, {"typ", "JWT"}, {"kid", TextAt(file, "private_key_id")}};
  const Json claims = {{"iss", TextAt(file, "client_email")},
                       {"aud", url},
                       {"scope", fmt::format("{} {}", kComputeScope, kReadScope)},
                       {"iat", issued},
                       {"exp", issued + 3600}};
  const std::string text = Base64Url(Dump(header)) + "." + Base64Url(Dump(claims));
  EBB_LET(signature, SignRs256(TextAt(file, "private_key"), text));
  const std::string assertion = text + "." + Base64Url(signature);
  return Grant(
      context, url,
      {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", assertion}},
      assertion);
}

Fetched FromFederation(cloud::Context& context, const Json& file) {
  EBB_LET(text, ReadWholeFile(TextAt(file, "credential_source.file")));
  std::string subject(Trim(text));
  if (TextAt(file, "credential_source.format.type") == "json") {
    subject = TextOf(MemberOf(ParseJson(text).value_or(Json()),
                              TextAt(file, "credential_source.format.subject_token_field_name")));
  }
  EBB_LET(federated,
          Grant(context, TextAt(file, "token_url"),
                {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                 {"audience", TextAt(file, "audience")},
                 {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                 {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                 {"subject_token_type", TextAt(file, "subject_token_type")},
                 {"subject_token", subject}},
                subject));
  const std::string account = TextAt(file, "service_account_impersonation_url");
  if (account.empty()) return federated;
  return Trade(context, account, federated.value,
               Dump({{"scope", Json::array({kComputeScope, kReadScope})}}),
               "iam.serviceAccounts.getAccessToken");
}

cloud::Request MetadataRequest(const std::string& path) {
  return {.path = "/" + path, .headers = {{"Metadata-Flavor", "Google"}}};
}

}  // namespace

Result<std::unique_ptr<Credentials>> Credentials::Make(cloud::Context& context,
                                                       const Settings& settings) {
  if (!settings.token_url.empty()) {
    if (!TokenService(context, settings.token_url)) {
      return BadInput("--cloud-config: token-url is not an http or https URL");
    }
  } else if (!settings.credentials_file.empty()) {
    EBB_TRY(ReadCredentials(settings.credentials_file));
  }
  EBB_LET(metadata, cloud::Client::Make(context, {.name = "the metadata server",
                                                  .url = settings.metadata_url,
                                                  .accept = "*/*",
                                                  .direct = true,
                                                  .timeout = std::chrono::seconds(10)}));
  return std::make_unique<Credentials>(context, settings, metadata);
}

Credentials::Credentials(cloud::Context& context, Settings settings, cloud::Client metadata)
    : context_(context),
      settings_(std::move(settings)),
      metadata_(std::move(metadata)),
      token_(context.clock(), [this]() -> Fetched {
        Fetched token = Fetch();
        if (token) return token;
        // A caller would take `kNotFound` to mean its own resource.
        const bool passing = token.error().code == ErrorCode::kUnreachable ||
                             token.error().code == ErrorCode::kThrottled;
        return Fail(passing ? token.error().code : ErrorCode::kRefused,
                    "signing in to Google Cloud: " + token.error().message);
      }) {}

Fetched Credentials::Fetch() const {
  if (settings_.token_url.empty() && !settings_.credentials_file.empty()) {
    EBB_LET(file, ReadCredentials(settings_.credentials_file));
    return TextAt(file, "type") == "service_account" ? FromKey(context_, file)
                                                     : FromFederation(context_, file);
  }
  EBB_LET(own,
          cloud::FetchToken(metadata_, MetadataRequest("instance/service-accounts/default/token")));
  if (settings_.token_url.empty()) return own;
  return Trade(context_, settings_.token_url, own.value, settings_.token_body, "");
}

std::string Credentials::Identity() const {
  if (!settings_.token_url.empty()) return "the account behind token-url";
  if (settings_.credentials_file.empty()) {
    const Result<std::string> email = Metadata("instance/service-accounts/default/email");
    return email ? *email + ", from the metadata server" : "unknown: " + email.error().message;
  }
  const Result<Json> file = ReadCredentials(settings_.credentials_file);
  if (!file) return "unknown: " + file.error().message;
  if (TextAt(*file, "type") == "service_account") {
    return TextAt(*file, "client_email") + ", from the key " + settings_.credentials_file;
  }
  const std::string url = TextAt(*file, "service_account_impersonation_url");
  return fmt::format(
      "{}, by workload identity federation",
      url.empty() ? TextAt(*file, "audience") : std::string(Split(BaseName(url), ':').front()));
}

Result<std::string> Credentials::Metadata(const std::string& path) const {
  EBB_LET(answer, metadata_.Send(MetadataRequest(path)));
  return std::string(Trim(answer.body));
}

}  // namespace ebb::providers::gce
