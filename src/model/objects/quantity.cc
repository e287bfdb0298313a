#include "model/objects/quantity.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb {
namespace {

constexpr std::int64_t kBillion = 1'000'000'000;
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"",   "Ki", "Mi", "Gi",
                                                             "Ti", "Pi", "Ei"};
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "",  "k",
                                                               "M", "G", "T", "P", "E"};

struct Scale {
  std::int64_t power_of_ten = 0;
  int power_of_two = 0;
};

std::optional<Scale> ScaleOf(std::string_view suffix) {
  if (const auto index = EnumNamed<int>(kDecimalSuffixes, suffix)) return Scale{*index * 3 - 9, 0};
  if (const auto index = EnumNamed<int>(kBinarySuffixes, suffix)) return Scale{0, *index * 10};
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  const auto exponent = ParseInteger(suffix.substr(1));
  if (!exponent || *exponent < INT32_MIN || *exponent > INT32_MAX) return std::nullopt;
  return Scale{*exponent, 0};
}

}  // namespace

Result<Quantity> Quantity::Parse(std::string_view text) {
  const auto bad = [&] {
    return BadInput(fmt::format("\"{}\" is not a quantity such as 500m, 2 or 4Gi", text));
  };
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789."));
  if (number.empty() || number == "." || std::ranges::count(number, '.') > 1) return bad();
  const auto scale = ScaleOf(rest.substr(number.size()));
  if (!scale) return bad();

  // Digits past this bound only round up. With a binary suffix it leaves room for the shift.
  const Wide precision = Wide{1} << (120 - scale->power_of_two);
  Wide value = 0;
  std::int64_t exponent = scale->power_of_ten + 9;
  bool in_fraction = false;
  bool inexact = false;
  for (const char c : number) {
    if (c == '.') {
      in_fraction = true;
    } else if (value < precision) {
      value = value * 10 + (c - '0');
      exponent -= in_fraction ? 1 : 0;
    } else {
      inexact |= c != '0';
      exponent += in_fraction ? 0 : 1;
    }
  }
  value = (value + (inexact ? 1 : 0)) << scale->power_of_two;
  const Wide cap = Wide{INT64_MAX} * kBillion;
  for (; exponent > 0 && value != 0 && value < cap; --exponent) value *= 10;
  for (; exponent < 0 && value > 1; ++exponent) value = (value + 9) / 10;
  value = std::min(value, cap);
  return Quantity(negative ? -value : value);
}

Quantity Quantity::FromMilli(std::int64_t milli) { return Quantity(Wide{milli} * 1'000'000); }
Quantity Quantity::FromUnits(std::int64_t units) { return Quantity(Wide{units} * kBillion); }

std::int64_t Quantity::RoundedUp(std::int64_t divisor) const {
  const Wide rounded = (nanos_ + (nanos_ < 0 ? 1 - divisor : divisor - 1)) / divisor;
  return static_cast<std::int64_t>(std::clamp<Wide>(rounded, -kLargest, kLargest));
}

std::int64_t Quantity::Milli() const { return RoundedUp(1'000'000); }
std::int64_t Quantity::Units() const { return RoundedUp(kBillion); }

std::string Quantity::ToString() const {
  if (nanos_ == 0) return "0";
  Wide value = nanos_;
  std::size_t index = 0;
  for (; index < 3 && value % 1000 == 0; ++index) value /= 1000;
  if (index < 3) return fmt::format("{}{}", value, kDecimalSuffixes[index]);
  for (index = 0; index + 1 < kBinarySuffixes.size() && value % 1024 == 0; ++index) value /= 1024;
  return fmt::format("{}{}", value, kBinarySuffixes[index]);
}

}  // namespace ebb
