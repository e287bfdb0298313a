#include "explain/guide/reason_guide.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "model/plan/reason.h"

namespace ebb::report {
namespace {

using ::testing::HasSubstr;

Result<std::string> GuideTo(std::string_view name) {
  std::ostringstream out;
  return WriteReasonGuide(name, {}, out).map([&] { return out.str(); });
}

TEST(ReasonGuide, HasARemedyForEveryReasonAndHazard) {
  std::vector<std::string_view> names(kHazardNames.begin(), kHazardNames.end());
  for (const ReasonInfo& info : kReasons) {
    if (info.reason != Reason::kNone) names.push_back(info.name);
  }
  for (const std::string_view name : names) {
    EXPECT_THAT(GuideTo(name).value_or(""), HasSubstr("\n- ")) << name;
  }
}

TEST(ReasonGuide, IgnoresCaseAndSuggestsTheNearestName) {
  EXPECT_EQ(GuideTo("not-enough-pdb").value(), GuideTo("NotEnoughPdb").value());
  EXPECT_THAT(GuideTo("localstorage").error().message, HasSubstr("LocalStorageRequested?"));
  EXPECT_THAT(GuideTo("NotUnderutilised").error().message, HasSubstr("NotUnderutilized?"));
}

}  // namespace
}  // namespace ebb::report
