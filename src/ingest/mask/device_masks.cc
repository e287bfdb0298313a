#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "ingest/mask/masks.h"

// A selector can hold any private text, and its meaning does not survive an alias for each string.
// So each is evaluated here: a masked device has its outcomes, and a masked selector reads its own.

namespace ebb::ingest {
namespace {

constexpr std::string_view kMaskedDomain = "example.com";

/// An alias as an attribute's name, which must be an identifier.
std::string AsIdentifier(const Symbol& alias) {
  std::string text = alias.str();
  std::ranges::replace(text, '-', '_');
  return text;
}

Symbol MaskedAttributeName(const Symbol& alias) {
  return fmt::format("{}/{}", kMaskedDomain, AsIdentifier(alias));
}

}  // namespace

Symbol Masks::DeviceDriver(const Symbol& driver) {
  const Symbol alias = Name(Role::kOther, driver);
  return IsGpuDriver(driver) ? Symbol("gpu." + alias.str()) : alias;
}

ResourceList Masks::DeviceAmounts(ResourceList amounts) {
  for (auto& [name, amount] : amounts) name = Name(Role::kOther, name);
  return amounts;
}

std::vector<Symbol> Masks::DeviceSelectors(std::vector<Symbol> expressions) {
  for (Symbol& expression : expressions) {
    const cel::Selector& selector =
        device_selectors_.try_emplace(expression, expression.view()).first->second;
    const std::string outcome = fmt::format("device.attributes['{}'].{}", kMaskedDomain,
                                            AsIdentifier(Name(Role::kOther, expression)));
    expression = selector.supported() ? fmt::format("has({0}) && {0}", outcome) : "";
  }
  return expressions;
}

std::vector<DeviceAttribute> Masks::DeviceAttributes(const Symbol& driver, const Device& device) {
  using Type = DeviceAttribute::Type;
  std::vector<DeviceAttribute> masked;
  for (DeviceAttribute attribute : device.attributes) {
    // Asked for in any case, since a claim that is yet to be masked may constrain it.
    attribute.text = Name(Role::kValue, attribute.text);
    if (attribute.name == "parentUUID") masked.push_back(attribute);
    const Symbol full = Contains(attribute.name.view(), "/")
                            ? attribute.name
                            : Symbol(fmt::format("{}/{}", driver, attribute.name));
    if (!constrained_attributes_.contains(full)) continue;
    attribute.name = MaskedAttributeName(Name(Role::kOther, full));
    masked.push_back(std::move(attribute));
  }
  for (const auto& [expression, selector] : device_selectors_) {
    const cel::Outcome outcome = selector.Evaluate(driver, device);
    if (outcome == cel::Outcome::kFalse || !selector.supported()) continue;
    // A number where `&&` wants a bool is an error.
    const Type type = outcome == cel::Outcome::kTrue    ? Type::kBool
                      : outcome == cel::Outcome::kError ? Type::kInt
                                                        : Type::kOther;
    masked.push_back({MaskedAttributeName(Name(Role::kOther, expression)), type, 1});
  }
  return masked;
}

Shared<ClaimSpec> Masks::Of(const Shared<ClaimSpec>& spec) {
  ClaimSpec masked = *spec;
  for (DeviceRequest& request : masked.requests) {
    request.name = Name(Role::kOther, request.name);
    for (DeviceAlternative& way : request.alternatives) {
      way.name = Name(Role::kOther, way.name);
      way.device_class = Name(Role::kOther, way.device_class);
      way.selectors = DeviceSelectors(std::move(way.selectors));
      way.tolerations = Each(std::move(way.tolerations));
      way.capacity = DeviceAmounts(std::move(way.capacity));
    }
  }
  for (DeviceConstraint& constraint : masked.constraints) {
    constrained_attributes_.insert(constraint.attribute);
    constraint.attribute = MaskedAttributeName(Name(Role::kOther, constraint.attribute));
    for (Symbol& request : constraint.requests) {
      std::vector<std::string> parts;
      for (const std::string_view part : Split(request.view(), '/')) {
        parts.push_back(Name(Role::kOther, part).str());
      }
      request = fmt::format("{}", fmt::join(parts, "/"));
    }
  }
  return Shared<ClaimSpec>(std::move(masked));
}

}  // namespace ebb::ingest
