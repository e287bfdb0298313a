#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "providers/externalgrpc/endpoint.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace ebb::providers::externalgrpc {

/// Blocking calls to the provider's server, each within the endpoint's deadline. After a call that
/// got no answer the next one connects afresh, so neither a back-off nor a hung connection delays
/// the server's return.
class Channel {
 public:
  /// `config_path` is read again for each new connection, since certificates are renewed.
  Channel(std::string config_path, Endpoint endpoint, std::stop_token stop);

  /// `kUnsupported` if the server lacks the call.
  template <typename Answer, typename Question>
  Result<Answer> Call(std::string_view method, const Question& question) {
    EBB_LET(bytes, Exchange(method, question.SerializeAsString()));
    Answer answer;
    if (answer.ParseFromString(bytes)) return answer;
    return Fail(Error{ErrorCode::kFailed, "the provider's answer cannot be decoded"}.In(method));
  }

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 private:
  Result<std::string> Exchange(std::string_view method, const std::string& question);

  const std::string config_path_;
  Endpoint endpoint_;
  const std::stop_token stop_;
  std::shared_ptr<grpc::Channel> channel_;
};

/// Fails with `kBadInput`.
Result<Endpoint> LoadEndpoint(const std::string& config_path);

}  // namespace ebb::providers::externalgrpc
