#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/time.h"
#include "http/trust.h"
#include "http/url.h"

namespace ebb::http {

/// A server: how to reach it, how to verify it, and how messages speak of it.
struct Endpoint {
  Url url;
  /// Empty for none. It may hold a password.
  std::string proxy;
  /// For a request that sets none.
  Duration timeout = std::chrono::seconds(30);
  bool compression = true;

  /// PEM. If set, the system's certificate authorities are not trusted.
  std::string certificate_authority;
  Trust system_trust;
  /// The name to verify, if it is not the URL's host.
  std::string tls_server_name;
  bool insecure = false;

  /// As in "cannot reach the server at URL".
  std::string name = "the server";
  /// As in "cannot use the certificates".
  std::string certificates_name = "the certificates";
  /// What to do when the server's certificate is not trusted.
  std::string trust_advice = "check the system's certificate authorities";
};

/// Who asks.
struct Identity {
  /// By name and value. One with an empty value is left out.
  std::vector<std::pair<std::string, std::string>> headers;
  /// PEM.
  std::string certificate;
  std::string key;
};

}  // namespace ebb::http
