#include "report/text/money.h"

#include <cmath>

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string MarkedMoney(const Bill& bill, std::string_view figure) {
  if (bill.priced == 0 && bill.unpriced > 0) return "?";
  const bool negative = figure.starts_with('-');
  const bool dollars = bill.priced > 0 && bill.listed == bill.priced;
  const std::string amount = fmt::format("{}{}{}", negative ? "-" : "", dollars ? "$" : "",
                                         figure.substr(negative ? 1 : 0));
  if (bill.upper_bounds > 0) {
    return fmt::format("at most {}{}", amount, bill.unpriced > 0 ? " plus an unknown sum" : "");
  }
  if (bill.unpriced > 0) return "at least " + amount;
  return bill.estimated > 0 ? "about " + amount : amount;
}

}  // namespace

std::string MoneyOn(const Bill& bill, double amount) { return MarkedMoney(bill, Money(amount)); }

std::string Money(const Bill& bill) { return MoneyOn(bill, bill.hourly * kHoursPerMonth); }

std::string HourlyMoney(const Price& price) {
  Bill bill;
  bill.Add(price);
  return MarkedMoney(bill,
                     price.hourly >= 1 ? Money(price.hourly) : fmt::format("{:.3g}", price.hourly));
}

std::optional<double> MonthlyOf(const Bill& bill) {
  if (bill.priced == 0 && bill.unpriced > 0) return std::nullopt;
  return std::round(bill.hourly * kHoursPerMonth * 100) / 100;
}

std::string_view NameOf(PriceSource source) {
  switch (source) {
    case PriceSource::kFlag:
      return "flag";
    case PriceSource::kProvider:
      return "provider";
    case PriceSource::kCatalog:
      return "catalog";
  }
  return {};
}

}  // namespace ebb::report
