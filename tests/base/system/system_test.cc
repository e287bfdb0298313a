#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/system/calls.h"
#include "base/system/places.h"
#include "kube/sandbox.h"

namespace ebb {
namespace {

using SystemPlaces = test::Sandbox;

TEST_F(SystemPlaces, CertificatesAreFoundWhereEachSystemKeepsThem) {
  EXPECT_EQ(SystemCertificateBundle(home()), "");
  EXPECT_EQ(SystemCertificateFolder(home()), "");
  // Each comes before those that are already there.
  for (const char* const path :
       {"etc/ssl/cert.pem", "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/ssl/ca-bundle.pem", "etc/pki/tls/certs/ca-bundle.crt"}) {
    const std::string bundle = Write(path, "");
    EXPECT_EQ(SystemCertificateBundle(home()), bundle);
  }
  EXPECT_EQ(SystemCertificateFolder(home()), home() + "/etc/pki/tls/certs");
}

TEST_F(SystemPlaces, TzdirComesBeforeTheSystemsTimeZones) {
  setenv("TZDIR", "/mine", 1);
  EXPECT_THAT(TimeZoneFolders(home()), testing::IsEmpty());
  Write("etc/zoneinfo/UTC", "");
  Write("mine/UTC", "");
  EXPECT_THAT(TimeZoneFolders(home()),
              testing::ElementsAre(home() + "/mine", home() + "/etc/zoneinfo"));
  unsetenv("TZDIR");
  EXPECT_THAT(TimeZoneFolders(home()), testing::ElementsAre(home() + "/etc/zoneinfo"));
}

TEST(SystemCalls, NoChildInheritsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_TRUE(OpenPipe(ends));
  for (const int end : ends) {
    EXPECT_EQ(fcntl(end, F_GETFD), FD_CLOEXEC);
    close(end);
  }
}

TEST(SystemCalls, ResidentMemoryIsInBytes) { EXPECT_GT(ResidentBytes().value_or(0), 1 << 20); }

}  // namespace
}  // namespace ebb
