#include "report/price_basis.h"

#include <vector>

#include <fmt/format.h>

#include "catalog/lists.h"
#include "catalog/pricing.h"
#include "model/objects/well_known.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kNamedInPriceNote = 3;

std::string_view SellerOf(catalog::Cloud cloud) {
  if (cloud == catalog::Cloud::kAws) return "AWS";
  return cloud == catalog::Cloud::kGce ? "Google Cloud" : "Azure";
}

std::string SomeInPriceNote(const std::set<std::string>& names) {
  return ListOf({names.begin(), names.end()}, kNamedInPriceNote);
}

std::string_view OriginOfPrice(const Price& price) {
  if (price.source == PriceSource::kFlag) return "--price";
  if (price.source == PriceSource::kProvider) return "its provider";
  return price.listed ? "list price" : "--catalog";
}

}  // namespace

PriceBasis::PriceBasis(const Cluster& cluster) {
  for (const Host* host : cluster.Hosts()) Add(*host->node, catalog::PriceOf(cluster, *host->node));
}

void PriceBasis::Add(const Node& node, const std::optional<Price>& price) {
  bill_.Add(price);
  if (price && price->source != PriceSource::kCatalog) return;
  const catalog::Purchase purchase = catalog::PurchaseOf(node.labels);
  if (!price) {
    if (!purchase.type.empty()) unpriced_.insert(purchase.type.str());
    return;
  }
  from_catalog_ = true;
  // An anonymous snapshot has prices, and no longer tells of which cloud.
  const catalog::Cloud cloud = catalog::CloudOfType(purchase.type.view());
  if (cloud == catalog::Cloud::kOther) return;
  if (price->listed) clouds_.insert(cloud);
  if (!price->estimated) return;
  if (price->listed && purchase.region != catalog::ListOf(cloud).region) {
    estimated_.insert(purchase.region.empty() ? "nodes that name no region"
                                              : purchase.region.str());
  } else {
    estimated_.insert(node.labels.Get(known::kOs) == "windows" ? "Windows" : purchase.type.str());
  }
}

std::string PriceBasis::Total() const {
  if (!from_catalog_) return {};
  const std::int64_t nodes = bill_.priced + bill_.unpriced;
  return fmt::format(
      "{} {} a month.",
      nodes == 1 ? "The node costs" : fmt::format("The {} nodes cost", Number(nodes)),
      Money(bill_));
}

std::string PriceBasis::Lists() const {
  std::vector<std::string> lists;
  for (const catalog::Cloud cloud : clouds_) {
    const catalog::PriceList& list = catalog::ListOf(cloud);
    lists.push_back(fmt::format("{} {} of {}", SellerOf(cloud), list.region, list.date));
  }
  return lists.empty() ? "" : fmt::format(" ({})", ListOf(lists));
}

std::string PriceBasis::Note() const {
  if (!from_catalog_) return {};
  std::string note =
      bill_.listed == 0
          ? "Costs are by the prices of --catalog."
          : fmt::format("Costs are list prices in US dollars{}, without discounts or disks.",
                        Lists());
  if (bill_.listed > 0 && bill_.listed < bill_.priced) {
    note += " Your own prices name no currency, and are added as they are.";
  }
  if (bill_.estimated > 0) {
    note += estimated_.empty()
                ? " Some are estimated."
                : fmt::format(" Those for {} are estimated.", SomeInPriceNote(estimated_));
  }
  if (bill_.upper_bounds > 0) {
    note += fmt::format(" For {}, the on-demand price stands in as an upper bound.",
                        Count(bill_.upper_bounds, "spot or reserved node"));
  }
  if (bill_.unpriced > 0) {
    note += fmt::format(" The price of {} is unknown{}; give it with --price.",
                        Count(bill_.unpriced, "node"),
                        unpriced_.empty() ? "" : " (" + SomeInPriceNote(unpriced_) + ")");
  }
  return note;
}

void PriceBasis::Write(JsonWriter& json) const {
  if (bill_.priced == 0) return;
  json.Key("prices").BeginObject().FieldOrNull("currency",
                                               bill_.listed == bill_.priced ? "USD" : "");
  json.Array("lists", clouds_, [&](catalog::Cloud cloud) {
    const catalog::PriceList& list = catalog::ListOf(cloud);
    json.BeginObject(Layout::kLine).Field("cloud", list.cloud).Field("region", list.region);
    json.Field("date", list.date).EndObject();
  });
  json.FieldOrNull("message", Note()).EndObject();
}

std::string PriceFact(const Cluster& cluster, const Node& node) {
  const catalog::Purchase purchase = catalog::PurchaseOf(node.labels);
  const std::optional<Price> price = catalog::PriceOf(cluster, node);
  std::string fact;
  if (!purchase.type.empty()) {
    fact = fmt::format("Its type is {}{}{}. ", purchase.type,
                       purchase.capacity == catalog::CapacityType::kSpot ? ", spot" : "",
                       purchase.region.empty() ? "" : ", in " + purchase.region.str());
  }
  if (price) {
    Bill bill;
    bill.Add(price);
    return fact + fmt::format("It costs {} an hour, {} a month ({}).", HourlyMoney(*price),
                              Money(bill), OriginOfPrice(*price));
  }
  if (fact.empty()) return {};
  const auto type = cluster.catalog() ? cluster.catalog()->Describe(purchase.type) : std::nullopt;
  return fact + (type && catalog::HasAttachedGpus(node, *type)
                     ? "Its price is unknown, since no list has its GPUs (--price)."
                     : "Its price is unknown (--price).");
}

void WritePrice(const std::optional<Price>& price, JsonWriter& json) {
  json.Field("price", price ? std::optional(price->hourly) : std::nullopt);
  json.FieldOrNull("priceSource", price ? NameOf(price->source) : "");
  if (price && price->estimated) json.Field("priceEstimated", true);
  if (price && price->upper_bound) json.Field("priceUpperBound", true);
}

void WriteBill(const Bill& bill, JsonWriter& json) {
  if (bill.priced == 0) return;
  json.Field("monthly", MonthlyOf(bill)).Field("priced", bill.priced);
  if (bill.estimated > 0) json.Field("estimated", true);
  if (bill.upper_bounds > 0) json.Field("upperBound", true);
}

}  // namespace ebb::report
