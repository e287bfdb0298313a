#include "report/text/words.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "model/objects/well_known.h"

namespace ebb::report {
namespace {

/// At most `decimals` places, without trailing zeros.
std::string Decimal(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

bool CountsBytes(const Symbol& resource) {
  return resource == known::kMemory || resource == "ephemeral-storage" ||
         resource.view().starts_with("hugepages-");
}

std::string BinarySize(std::int64_t bytes) {
  constexpr std::array<std::string_view, 6> kUnits = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return Decimal(value, 1).append(kUnits[unit]);
}

}  // namespace

std::string Number(std::int64_t value) {
  std::string text = std::to_string(value);
  const std::size_t first = value < 0 ? 1 : 0;
  for (std::size_t at = text.size(); at > first + 3;) {
    at -= 3;
    text.insert(at, 1, ',');
  }
  return text;
}

std::string Count(std::int64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  if (plural.empty()) return fmt::format("{} {}s", Number(count), noun);
  return fmt::format("{} {}", Number(count), plural);
}

std::string_view Agree(std::int64_t count, std::string_view one, std::string_view many) {
  return count == 1 ? one : many;
}

std::string Join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += separator;
    text += items[i];
  }
  return text;
}

std::string SomeOf(const std::vector<std::string>& first, std::size_t total) {
  if (total > first.size()) {
    const std::string rest = Number(static_cast<std::int64_t>(total - first.size()));
    return first.empty() ? rest : fmt::format("{} and {} more", Join(first, ", "), rest);
  }
  if (first.size() < 2) return Join(first, "");
  return Join({first.begin(), first.end() - 1}, ", ") + " and " + first.back();
}

std::string ListOf(const std::vector<std::string>& items, std::size_t limit) {
  // "and 1 more" takes as much room as the name.
  if (items.empty() || items.size() - 1 <= limit) return SomeOf(items, items.size());
  return SomeOf({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(limit)}, items.size());
}

std::vector<std::string> Strings(const std::vector<Symbol>& symbols) {
  std::vector<std::string> strings;
  strings.reserve(symbols.size());
  for (const Symbol& symbol : symbols) strings.push_back(symbol.str());
  return strings;
}

std::vector<std::string> KindNames(KindSet kinds) {
  std::vector<std::string> names;
  for (const KindInfo& info : AllKinds()) {
    if (kinds.Has(info.kind)) names.emplace_back(info.name);
  }
  std::ranges::sort(names);
  return names;
}

std::string Capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string Percent(double fraction) { return Decimal(fraction * 100, 1) + "%"; }

std::string BareAmount(const Symbol& resource, std::int64_t amount) {
  if (CountsBytes(resource)) return BinarySize(amount);
  if (resource != known::kCpu) return Number(amount);
  if (amount > 0 && amount < 1000) return fmt::format("{}m", amount);
  return Decimal(static_cast<double>(amount) / 1000, 3);
}

std::string_view ResourceName(const Symbol& resource) {
  return resource == known::kCpu ? "CPU" : resource.view();
}

std::string Amount(const Symbol& resource, std::int64_t amount) {
  return fmt::format("{} {}", BareAmount(resource, amount), ResourceName(resource));
}

std::string Cores(std::int64_t millicores) {
  if (millicores % 1000 == 0 || millicores >= 100'000) {
    return Count((millicores + 500) / 1000, "core");
  }
  return Decimal(static_cast<double>(millicores) / 1000, 2) + " cores";
}

std::string Money(double amount) {
  if (amount == 0) return "0";
  if (std::abs(amount) >= 100 && std::abs(amount) < 1e18) return Number(std::llround(amount));
  return fmt::format("{:.2f}", amount);
}

std::string Roughly(Duration duration) {
  const std::int64_t seconds = (std::max<std::int64_t>(duration.count(), 0) + 500) / 1000;
  const auto two_units = [](std::int64_t large, char unit, std::int64_t small, char next) {
    if (small == 0) return fmt::format("{}{}", large, unit);
    return fmt::format("{}{}{}{}", large, unit, small, next);
  };
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 600) return two_units(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 3600) return fmt::format("{}m", seconds / 60);
  if (seconds < 86'400) return two_units(seconds / 3600, 'h', seconds / 60 % 60, 'm');
  return two_units(seconds / 86'400, 'd', seconds / 3600 % 24, 'h');
}

std::string Spoken(const ObjectRef& ref) {
  return fmt::format("{} {}", ref.kind, ref.key.ToString());
}

}  // namespace ebb::report
