#pragma once

#include <curl/curl.h>

#include "kube/transport.h"

namespace ebb::kube {

/// One connection that is kept between requests, for one thread at a time.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Result<Answer> Perform(const Connection& connection, const Credential& credential,
                         const Call& call);

 private:
  CURL* handle_;
  /// Unlike a lone handle, this can be woken from another thread.
  CURLM* driver_;
};

}  // namespace ebb::kube
