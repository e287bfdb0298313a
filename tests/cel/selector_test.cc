#include "cel/selector.h"

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace ebb::cel {
namespace {

Outcome OnGpu(std::string_view expression) {
  using Type = DeviceAttribute::Type;
  const Device gpu{
      .name = "gpu-0",
      .attributes = {{.name = "product", .text = "NVIDIA A100-SXM4"},
                     {.name = "index", .type = Type::kInt, .number = 2},
                     {.name = "gpu.example.com/sriov", .type = Type::kBool, .number = 1},
                     {.name = "version", .type = Type::kVersion, .text = "550.54.15"},
                     {.name = "links", .type = Type::kOther},
                     {.name = "resource.kubernetes.io/pcieRoot", .text = "pci0"}},
      .capacity = {{.name = "memory", .value = Quantity::Parse("40Gi").value()}}};
  return Selector(expression).Evaluate("gpu.example.com", gpu);
}

/// In each expression, `A` has the device's attributes and `C` its capacity.
void ExpectAll(Outcome outcome, std::initializer_list<std::string_view> expressions) {
  for (const std::string_view expression : expressions) {
    EXPECT_EQ(OnGpu(fmt::format("cel.bind(A, device.attributes['gpu.example.com'], "
                                "cel.bind(C, device.capacity['gpu.example.com'], {}))",
                                expression)),
              outcome)
        << expression;
  }
}

std::string Repeated(std::string_view text, int times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST(CelSelector, EvaluatesWhatDriversWrite) {
  ExpectAll(Outcome::kTrue,
            {"device.driver == 'gpu.example.com' && A.index == 2", "A.sriov", "A['sriov'] == true",
             "A.product.lowerAscii().matches('^.*a100.*$') && (A.index == 0 || A.index == 2)",
             "A.version.compareTo(semver('550.9.0')) >= 0", "A.version == semver('550.54.15+a')",
             "C.memory.isGreaterThan(quantity('40G'))", "C.memory == quantity('40960Mi')",
             "A.product.startsWith('NVIDIA')", "has(A.sriov) && !has(A.rdma)",
             "device.attributes['resource.kubernetes.io'].pcieRoot == 'pci0'",
             "!device.allowMultipleAllocations"});
  ExpectAll(Outcome::kFalse,
            {"device.driver == 'gpu'", "C.memory.isLessThan(quantity('40Gi'))",
             "A.version.isGreaterThan(semver('550.54.15'))", "A.product.matches('^A100')",
             "has(A.pcieRoot)", "has(device.attributes['other.example.com'].index)"});
}

TEST(CelSelector, HasListsConditionsAndTheCommonFunctionsOnText) {
  ExpectAll(Outcome::kTrue,
            {"A.index in [0, 2,]", "'memory' in C", "'gpu.example.com' in device.attributes",
             "A.sriov ? A.index > 1 : A.absent", "false ? 1 : false ? 2 : true",
             "A.product.contains('A100') && A.product.endsWith('4')", "matches(A.product, 'A1')",
             "size('größe') == 5", "[1, 2].size() == 2", "size(A) == 5", "'a' < 'b'",
             "size(device.attributes) == 2", "C.memory in [quantity('40Gi')]", "-1 < 0x10",
             "-9223372036854775808 <= 9223372036854775807", "false < true"});
  ExpectAll(Outcome::kFalse, {"A.index in ['2']", "'other.example.com' in device.attributes",
                              "'index' in C", "A.absent in []"});
}

TEST(CelSelector, ReadsEveryKindOfString) {
  ExpectAll(Outcome::kTrue,
            {R"('a\'b' == "a'b")", R"(r'\d' == '\\d')", R"('\x41\101\u0041\U00000041' == 'AAAA')",
             "'''a\n'b''' == 'a\\n\\'b'", "// a comment\n'//' != ''", R"('\xe9' == 'é')"});
}

TEST(CelSelector, BindsTighterAndThanOrAndTheInnermostName) {
  ExpectAll(Outcome::kTrue,
            {"true || true && false", "!false && !!true", "1 < 2 == true", "cel.bind(A, 1, A == 1)",
             "cel.bind(a, 1, cel.bind(a, a == 1, a) && a == 1)", "cel.bind(inner, true, inner)"});
}

TEST(CelSelector, FailsOnAnAbsentNameOrAWrongType) {
  ExpectAll(Outcome::kError,
            {"A.absent == 1", "A.absent != 1", "device.attributes['other.example.com'].index == 2",
             "C.index == quantity('2')", "A.index", "!A.index", "A.product > 1",
             "A.index.startsWith('2')", "A.index ? true : true", "A.version == '550.54.15'",
             "A.version.isLessThan(quantity('1'))", "A.index.compareTo(2) == 0", "1 in A.index",
             "C.memory == quantity('lots')", "A.version == semver('550')", "1 in [1, A.absent]"});
  ExpectAll(Outcome::kFalse, {"A.index == '2'", "'550.54.15' == A.version"});
  ExpectAll(Outcome::kTrue, {"A.version != '550.54.15'"});
}

TEST(CelSelector, PassesOverAnErrorOnlyWhereTheOtherSideDecides) {
  ExpectAll(Outcome::kTrue,
            {"A.absent || true", "true || A.absent", "A.index || true", "cel.bind(a, A.no, true)"});
  ExpectAll(Outcome::kFalse, {"A.absent && false", "false && A.absent"});
  ExpectAll(Outcome::kError, {"A.absent && true", "false || A.absent", "true && A.index"});
}

TEST(CelSelector, DoesNotGuessAtAValueThatItCannotRead) {
  ExpectAll(Outcome::kUnsupported,
            {"A.links == 1", "A.links || A.absent", "A.absent || A.links", "device.future",
             "A == A", "[1] == [1]", "[true][0]", "A.version in ['550.54.15']"});
  ExpectAll(Outcome::kTrue, {"has(A.links)", "A.links || true"});
}

TEST(CelSelector, NamesWhatIsBeyondTheSubset) {
  for (const auto& [expression, beyond] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"true || device.attributes.exists(d, d == 'a')", "the function `exists`"},
           {"1 + 1 == 2", "`+` at byte 3"},
           {"device.attributes['a'].?b", "`?` at byte 24"},
           {"1.5 > 1", "a number with a fraction"},
           {"1u > 1", "`1u` at byte 1"},
           {"9223372036854775808 > 1", "`9223372036854775808` at byte 1"},
           {"device.driver != null", "`null`"},
           {"semver('v1', true) == semver('1.0.0')", "`semver` with this number of arguments"},
           {"'a'.matches(device.driver)", "`matches` with a pattern that is computed"},
           {"'a'.matches('(')", "`matches` with a pattern that is faulty or too large"},
           {"'\xff' == ''", "the text at byte 2"},
           {"'open", "an expression that breaks off"},
           {"", "an expression that breaks off"}}) {
    EXPECT_EQ(Selector(expression).beyond(), beyond);
    EXPECT_EQ(OnGpu(expression), Outcome::kUnsupported) << expression;
  }
}

TEST(CelSelector, BoundsDepthAndSizeButNotTheLengthOfAChain) {
  for (const std::string& deep :
       {Repeated("(", 5000), Repeated("[", 5000), "device" + Repeated(".a", 5000),
        "true" + Repeated("==true", 1500), Repeated("true?true:", 1000) + "true"}) {
    EXPECT_EQ(Selector(deep).beyond(), "nesting more than 64 deep");
  }
  EXPECT_EQ(Selector(Repeated(" ", 10240) + "true").beyond(), "more than 10240 bytes");
  EXPECT_EQ(OnGpu(Repeated("false || ", 1000) + "true"), Outcome::kTrue);
}

}  // namespace
}  // namespace ebb::cel
