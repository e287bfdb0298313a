#include "kube/transport.h"

#include <utility>

#include "kube/session.h"

namespace ebb::kube {

Transport::Transport(Connection connection)
    : connection_(std::move(connection)),
      server_(connection_.url.ToString()),
      credentials_(connection_) {}

Transport::~Transport() = default;

Result<Answer> Transport::Exchange(const Call& call) {
  for (bool first = true;; first = false) {
    EBB_LET(credential, credentials_.Current(call.stop));
    EBB_LET(answer, ExchangeAs(*credential, call));
    // A 401 did nothing, so even a write may be sent again with a newer credential.
    if (answer.status != 401 || !credentials_.Rejected(credential) || !first) return answer;
  }
}

Result<Answer> Transport::ExchangeAs(const Credential& credential, const Call& call) {
  std::unique_ptr<Session> session;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    session = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!session) session = std::make_unique<Session>();
  auto answer = session->Perform(connection_, credential, call);

  const std::scoped_lock lock(mutex_);
  if (!answer && answer.error().code == ErrorCode::kUnreachable) {
    idle_.clear();  // Whatever cut this connection has probably cut those too.
  } else {
    idle_.push_back(std::move(session));
  }
  return answer;
}

}  // namespace ebb::kube
