#include "http/curl_options.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace ebb::http {
namespace {

constexpr std::array<const char*, 5> kMethodNames = {"GET", "POST", "PUT", "PATCH", "DELETE"};

void Append(CurlList& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

bool SetBlob(CURL* handle, CURLoption option, std::string bytes) {
  if (bytes.empty()) return true;
  curl_blob blob{bytes.data(), bytes.size(), CURL_BLOB_COPY};
  return curl_easy_setopt(handle, option, &blob) == CURLE_OK;
}

/// Only these are trusted, for the server and its proxy, whatever paths are built into libcurl.
bool SetTrust(CURL* handle, const Trust& trust) {
  const char* const file = trust.file.empty() ? nullptr : trust.file.c_str();
  // Newer versions take null for their own folder. `pem` overrides their own file.
  const char* const folder = trust.folder.empty() ? "/dev/null" : trust.folder.c_str();
  curl_easy_setopt(handle, CURLOPT_CAINFO, file);
  curl_easy_setopt(handle, CURLOPT_PROXY_CAINFO, file);
  curl_easy_setopt(handle, CURLOPT_CAPATH, folder);
  curl_easy_setopt(handle, CURLOPT_PROXY_CAPATH, folder);
  return SetBlob(handle, CURLOPT_CAINFO_BLOB, trust.pem) &&
         SetBlob(handle, CURLOPT_PROXY_CAINFO_BLOB, trust.pem);
}

/// The static programs hold no GSSAPI, LDAP or RTMP.
void LimitProtocols(CURL* handle) {
#if LIBCURL_VERSION_NUM >= 0x075500
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS, static_cast<long>(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
  curl_easy_setopt(handle, CURLOPT_SOCKS5_AUTH, CURLAUTH_BASIC);
}

Result<> SetTls(CURL* handle, const Endpoint& endpoint, const Identity& identity) {
  curl_easy_setopt(handle, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, endpoint.insecure ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, endpoint.insecure ? 0L : 2L);
  const Trust own{.pem = endpoint.certificate_authority};
  const Trust& trust = own.empty() ? endpoint.system_trust : own;
  if (trust.empty() && endpoint.url.scheme == "https" && !endpoint.insecure) {
    return Fail(ErrorCode::kRefused,
                fmt::format("cannot trust the certificate of {}: found no certificate authority; "
                            "install ca-certificates, or name a bundle in SSL_CERT_FILE",
                            endpoint.url.ToString()));
  }
  if (SetTrust(handle, trust) && SetBlob(handle, CURLOPT_SSLCERT_BLOB, identity.certificate) &&
      SetBlob(handle, CURLOPT_SSLKEY_BLOB, identity.key)) {
    return {};
  }
  return BadInput("this libcurl cannot take certificates from memory; build with its OpenSSL form");
}

void SetRoute(CURL* handle, const Endpoint& endpoint, const Request& request, CurlLists& lists) {
  Url url = endpoint.url;
  if (!endpoint.tls_server_name.empty() && url.scheme == "https") {
    // libcurl verifies the name in the URL, so the real address goes in as a detour.
    Append(lists.routes, fmt::format("::{}:{}", url.host, url.port));
    url.host = endpoint.tls_server_name;
  }
  curl_easy_setopt(handle, CURLOPT_CONNECT_TO, lists.routes.get());
  curl_easy_setopt(handle, CURLOPT_URL, (url.ToString() + request.path).c_str());
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  // Both are always set, or libcurl reads the environment by rules of its own.
  curl_easy_setopt(handle, CURLOPT_PROXY, endpoint.proxy.c_str());
  curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
  curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 15L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, 10L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, 2L);
  // On loopback, compressing costs the server more than it saves.
  if (endpoint.compression && !endpoint.url.IsLoopback()) {
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
  }
}

Result<> SetHeaders(CURL* handle, const Endpoint& endpoint, const Identity& identity,
                    const Request& request, CurlLists& lists) {
  std::vector<std::pair<std::string, std::string>> headers = {
      {"Host", endpoint.url.Authority()},
      {"User-Agent", EBB_USER_AGENT},
      {"Accept", std::string(request.accept)},
      {"Content-Type", request.body.empty() ? "" : std::string(request.content_type)},
      {"Expect", ""}};
  headers.insert(headers.end(), identity.headers.begin(), identity.headers.end());
  for (const auto& [name, value] : headers) {
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
      return BadInput(fmt::format("the value for the {} header holds a line break", name));
    }
    // libcurl leaves out a header without a value, even one that it would add itself.
    Append(lists.headers, fmt::format("{}:{}{}", name, value.empty() ? "" : " ", value));
  }
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, lists.headers.get());
  return {};
}

}  // namespace

Result<CurlLists> Configure(CURL* handle, const Endpoint& endpoint, const Identity& identity,
                            const Request& request) {
  CurlLists lists;
  LimitProtocols(handle);
  SetRoute(handle, endpoint, request, lists);
  EBB_TRY(SetTls(handle, endpoint, identity));
  EBB_TRY(SetHeaders(handle, endpoint, identity, request, lists));
  if (request.method != Method::kGet) {
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST,
                     kMethodNames.at(static_cast<std::size_t>(request.method)));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  return lists;
}

}  // namespace ebb::http
