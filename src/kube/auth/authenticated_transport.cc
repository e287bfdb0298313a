#include "kube/auth/authenticated_transport.h"

#include <utility>

#include "http/redirects.h"
#include "http/trust.h"
#include "http/url.h"

namespace ebb::kube {
namespace {

http::Endpoint EndpointOf(const Connection& connection) {
  const ClusterEntry& cluster = connection.cluster;
  return {.url = connection.url,
          .proxy = connection.proxy,
          .timeout = connection.timeout,
          .compression = !cluster.disable_compression,
          .certificate_authority = cluster.authority.data,
          .system_trust = cluster.authority.empty() ? http::TrustFromEnvironment() : http::Trust{},
          .tls_server_name = cluster.tls_server_name,
          .insecure = cluster.insecure,
          .name = "the API server",
          .certificates_name = "the kubeconfig's certificates",
          .trust_advice = "check the kubeconfig's certificate-authority and tls-server-name"};
}

http::Identity IdentityOf(const UserEntry& user, const Credential& credential) {
  http::Identity identity{.headers = {{"Authorization", credential.authorization},
                                      {"Impersonate-User", user.as},
                                      {"Impersonate-Uid", user.as_uid}},
                          .certificate = credential.certificate,
                          .key = credential.key};
  for (const std::string& group : user.as_groups) {
    identity.headers.emplace_back("Impersonate-Group", group);
  }
  for (const auto& [name, values] : user.as_extra) {
    for (const std::string& value : values) {
      identity.headers.emplace_back("Impersonate-Extra-" + http::Escape(name), value);
    }
  }
  return identity;
}

}  // namespace

AuthenticatedTransport::AuthenticatedTransport(Connection connection)
    : connection_(std::move(connection)),
      server_(connection_.url.ToString()),
      credentials_(connection_),
      transport_(EndpointOf(connection_)) {}

Result<http::Answer> AuthenticatedTransport::Exchange(const http::Call& call,
                                                      bool follow_redirects) {
  for (bool first = true;; first = false) {
    EBB_LET(credential, credentials_.Current(call.stop));
    const http::Identity identity = IdentityOf(connection_.user, *credential);
    EBB_LET(answer, follow_redirects ? http::ExchangeFollowing(transport_, identity, call)
                                     : transport_.Exchange(identity, call));
    // A 401 did nothing, so even a write may be sent again with a newer credential.
    if (answer.status != 401 || !credentials_.Rejected(credential) || !first) return answer;
  }
}

}  // namespace ebb::kube
