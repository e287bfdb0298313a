#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "base/system/places.h"
#include "http/trust.h"
#include "kube/sandbox.h"

namespace ebb::kube {
namespace {

using Trusting = test::Sandbox;

TEST_F(Trusting, TheEnvironmentReplacesTheSystemsBundleAndFolder) {
  const auto pem = [](const std::string& body) {
    return "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n";
  };
  EXPECT_EQ(http::TrustFromEnvironment().pem, "");
  EXPECT_EQ(http::TrustFromEnvironment().file, SystemCertificateBundle());

  setenv("SSL_CERT_FILE", Write("bundle", "# Ours\n" + pem("a") + pem("b")).c_str(), 1);
  EXPECT_EQ(http::TrustFromEnvironment().pem, pem("a") + pem("b"));
  EXPECT_EQ(http::TrustFromEnvironment().file, "");
  EXPECT_EQ(http::TrustFromEnvironment().folder, SystemCertificateFolder());

  Write("certs/any-name", pem("c"));
  Write("certs/notes", "no certificate");
  setenv("SSL_CERT_DIR", (home() + "/gone:" + home() + "/certs").c_str(), 1);
  EXPECT_EQ(http::TrustFromEnvironment().pem, pem("a") + pem("b") + pem("c"));
  EXPECT_EQ(http::TrustFromEnvironment().folder, "");
}

}  // namespace
}  // namespace ebb::kube
