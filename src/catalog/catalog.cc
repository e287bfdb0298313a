#include "catalog/catalog.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/lists.h"
#include "catalog/type_table.h"

namespace ebb::catalog {
namespace {

/// What GCE asks for a custom type, over the same cores and memory in a predefined one.
constexpr double kCustomPremium = 1.05;

/// Lists give a millionth at most, and a product of doubles would print far more.
double InMillionths(double price) { return std::round(price * 1e6) / 1e6; }

/// Two types with equal cores tell what their family asks for memory, and so for a core.
std::optional<double> CustomPrice(const InstanceType& custom, const InstanceType& standard,
                                  const InstanceType& highmem,
                                  std::optional<double> InstanceType::* column) {
  const std::optional<double>& low = standard.*column;
  const std::optional<double>& high = highmem.*column;
  if (!low || !high || !standard.has_shape() || highmem.memory_mib <= standard.memory_mib)
    return {};
  const double per_mib =
      (*high - *low) / static_cast<double>(highmem.memory_mib - standard.memory_mib);
  const double per_millicore = (*low - per_mib * static_cast<double>(standard.memory_mib)) /
                               static_cast<double>(standard.millicores);
  if (per_mib < 0 || per_millicore < 0) return {};
  return kCustomPremium * (per_millicore * static_cast<double>(custom.millicores) +
                           per_mib * static_cast<double>(custom.memory_mib));
}

/// `[FAMILY-]custom-CORES-MIB[-ext]`. Extended memory has a price of its own, which no list gives.
std::optional<InstanceType> CustomType(const Catalog& catalog, const Symbol& name) {
  std::vector<std::string_view> parts = Split(name.view(), '-');
  if (parts.front() == "custom") parts.insert(parts.begin(), "n1");
  const bool extended = parts.back() == "ext";
  if (parts.size() != (extended ? 5U : 4U) || parts[1] != "custom") return {};
  const std::int64_t cores = ParseInteger(parts[2]).value_or(0);
  const std::int64_t memory = ParseInteger(parts[3]).value_or(0);
  const InstanceType* standard = catalog.Find(fmt::format("{}-standard-4", parts[0]));
  const InstanceType* highmem = catalog.Find(fmt::format("{}-highmem-4", parts[0]));
  if (standard == nullptr || highmem == nullptr || std::min(cores, memory) <= 0 ||
      std::max(cores, memory) > INT32_MAX) {
    return {};
  }
  InstanceType custom{.name = name,
                      .cloud = Cloud::kGce,
                      .millicores = cores * 1000,
                      .memory_mib = memory,
                      .arch = standard->arch};
  if (extended) return custom;
  custom.on_demand = CustomPrice(custom, *standard, *highmem, &InstanceType::on_demand);
  custom.spot = CustomPrice(custom, *standard, *highmem, &InstanceType::spot);
  return custom;
}

}  // namespace

class Catalog::Rows {
 public:
  explicit Rows(std::vector<InstanceType> types) : types_(std::move(types)) {
    by_lower_name_.reserve(types_.size());
    for (std::size_t at = 0; at < types_.size(); ++at) {
      by_lower_name_.emplace(Lower(types_[at].name.view()), at);
    }
  }

  template <Cloud kCloud>
  static const Rows* BuiltIn() {
    static const Rows kRows(ReadTypeTable(ListOf(kCloud).csv, ListOf(kCloud).cloud).value());
    return &kRows;
  }

  [[nodiscard]] std::span<const InstanceType> types() const { return types_; }
  [[nodiscard]] const InstanceType* Find(const Symbol& name) const {
    const auto found = by_lower_name_.find(Lower(name.view()));
    return found == by_lower_name_.end() ? nullptr : &types_[found->second];
  }

 private:
  std::vector<InstanceType> types_;
  HashMap<std::string, std::size_t> by_lower_name_;
};

Catalog Catalog::BuiltIn() { return {}; }

Result<Catalog> Catalog::Parse(std::string_view csv, std::string_view file) {
  EBB_LET(types, ReadTypeTable(csv, file));
  Catalog catalog;
  catalog.rows_ = std::make_shared<const Rows>(std::move(types));
  return catalog;
}

Catalog Catalog::WithPrices(const std::map<Symbol, double>& prices) const {
  Catalog copy = *this;
  for (const auto& [type, price] : prices) {
    const InstanceType* row = Find(type);
    copy.given_[row != nullptr ? row->name : type] = price;
  }
  return copy;
}

Catalog Catalog::WithPinned(std::map<Symbol, Price> prices) const {
  Catalog copy = *this;
  copy.pinned_ = std::move(prices);
  return copy;
}

bool Catalog::built_in() const { return rows_ == nullptr; }

const Catalog::Rows* Catalog::RowsOf(Cloud cloud) const {
  if (rows_) return rows_.get();
  switch (cloud) {
    case Cloud::kAws:
      return Rows::BuiltIn<Cloud::kAws>();
    case Cloud::kGce:
      return Rows::BuiltIn<Cloud::kGce>();
    case Cloud::kAzure:
      return Rows::BuiltIn<Cloud::kAzure>();
    case Cloud::kOther:
      break;
  }
  return nullptr;
}

std::span<const InstanceType> Catalog::TypesOf(Cloud cloud) const {
  const Rows* rows = RowsOf(cloud);
  return rows != nullptr ? rows->types() : std::span<const InstanceType>();
}

const InstanceType* Catalog::Find(const Symbol& name) const {
  const Rows* rows = RowsOf(CloudOfType(name.view()));
  return rows != nullptr ? rows->Find(name) : nullptr;
}

std::optional<InstanceType> Catalog::Describe(const Symbol& name) const {
  const InstanceType* row = Find(name);
  return row != nullptr ? *row : CustomType(*this, name);
}

std::optional<Price> Catalog::GivenPriceOf(const Symbol& type) const {
  if (given_.empty()) return {};
  auto found = given_.find(type);
  if (const InstanceType* row = found == given_.end() ? Find(type) : nullptr)
    found = given_.find(row->name);
  if (found == given_.end()) return {};
  return Price{found->second, PriceSource::kFlag};
}

std::optional<Price> Catalog::PriceOf(const Symbol& type, const Symbol& region,
                                      CapacityType capacity) const {
  if (const std::optional<Price> price = GivenPriceOf(type)) return price;
  const InstanceType* row = Find(type);
  const std::optional<InstanceType> custom =
      row == nullptr ? CustomType(*this, type) : std::nullopt;
  if (custom) row = &*custom;
  if (row == nullptr) return {};
  const bool spot = capacity == CapacityType::kSpot && row->spot;
  const std::optional<double>& hourly = spot ? row->spot : row->on_demand;
  if (!hourly) return {};
  Price price{.hourly = *hourly,
              .source = PriceSource::kCatalog,
              .listed = built_in(),
              .estimated = custom.has_value(),
              .upper_bound = capacity != CapacityType::kOnDemand && !spot};
  if (built_in() && region != ListOf(row->cloud).region) {
    price.hourly *= RegionFactor(row->cloud, region).value_or(1);
    price.estimated = true;
  }
  if (price.estimated) price.hourly = InMillionths(price.hourly);
  return price;
}

}  // namespace ebb::catalog
