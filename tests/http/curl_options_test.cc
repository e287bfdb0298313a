#include <string>
#include <string_view>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "http/transport.h"

namespace ebb::http {
namespace {

/// Each is refused before anything connects.
std::string RefusalOf(const std::string& scheme) {
  Url url = Url::Parse("https://127.0.0.1:1").value();
  url.scheme = scheme;
  const Request request{.path = "/"};
  const Receiver ignore = [](std::string_view) { return Result<>(); };
  return Transport({.url = url}).Exchange({}, {request, ignore}).error().message;
}

TEST(CurlOptions, ASystemWithoutAuthoritiesIsToldWhatToInstall) {
  EXPECT_THAT(RefusalOf("https"), testing::HasSubstr("install ca-certificates"));
}

TEST(CurlOptions, OnlyHttpIsSpoken) {
  EXPECT_THAT(RefusalOf("ldap"), testing::HasSubstr("Protocol \"ldap\""));
}

}  // namespace
}  // namespace ebb::http
