#pragma once

#include <string>

namespace ebb::http {

/// Certificate authorities. Each part may be empty.
struct Trust {
  std::string pem;
  /// The path of a bundle, if there is no `pem`.
  std::string file;
  /// Its files are named by OpenSSL's hashes.
  std::string folder;

  [[nodiscard]] bool empty() const { return pem.empty() && file.empty() && folder.empty(); }
};

/// The system's, by Go's rules: `SSL_CERT_FILE` replaces its bundle, and the folders in
/// `SSL_CERT_DIR`, whose files need no hashed names, replace its folder. What cannot be read is
/// passed over.
Trust TrustFromEnvironment();

}  // namespace ebb::http
