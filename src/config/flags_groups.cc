#include <algorithm>

#include <fmt/format.h>

#include "config/flag_tables.h"

namespace ebb::config {
namespace {

Result<Range> ParseFlagRange(std::string_view min, std::string_view max, std::int64_t largest) {
  EBB_LET(low, ParseFlagInt(min, 0, largest));
  EBB_LET(high, ParseFlagInt(max, 0, largest));
  if (high < low) return BadInput("the maximum is below the minimum");
  return Range{low, high};
}

Binding BindGroupSpecs(std::vector<GroupSpec>& specs) {
  const auto set = [&specs](std::string_view text) -> Result<> {
    const std::vector<std::string_view> parts = SplitFlagList(text, ':');
    if (parts.size() < 3 || parts[2].empty()) return BadInput("it must be MIN:MAX:NAME");
    EBB_LET(range, ParseFlagRange(parts[0], parts[1], INT32_MAX));
    // The name may be a URL, with colons of its own.
    const GroupSpec spec{text.substr(parts[0].size() + parts[1].size() + 2),
                         static_cast<std::int32_t>(range.min),
                         static_cast<std::int32_t>(range.max)};
    const auto known = std::ranges::find(specs, spec.name, &GroupSpec::name);
    if (known == specs.end()) {
      specs.push_back(spec);
    } else if (*known != spec) {
      return BadInput("this group already has other limits");
    }
    return {};
  };
  const auto get = [&specs] {
    std::vector<std::string> texts;
    texts.reserve(specs.size());
    for (const GroupSpec& spec : specs) {
      texts.push_back(fmt::format("{}:{}:{}", spec.min, spec.max, spec.name));
    }
    return texts;
  };
  return {"MIN:MAX:NAME", set, get, true};
}

Binding BindPrices(std::map<Symbol, double>& prices) {
  const auto set = [&prices](std::string_view text) -> Result<> {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string_view::npos || equals == 0) {
      return BadInput("it must be GROUP=PER_HOUR, or an instance type in place of the group");
    }
    EBB_LET(price, ParseFlagNumber(text.substr(equals + 1), 0, 1e9));
    prices[text.substr(0, equals)] = price;
    return {};
  };
  const auto get = [&prices] {
    std::vector<std::string> texts;
    texts.reserve(prices.size());
    for (const auto& [group, price] : prices) texts.push_back(fmt::format("{}={}", group, price));
    return texts;
  };
  return {"GROUP=PER_HOUR", set, get, true};
}

Binding BindTotal(Range& range) {
  const auto set = [&range](std::string_view text) -> Result<> {
    const std::vector<std::string_view> parts = SplitFlagList(text, ':');
    if (parts.size() != 2) return BadInput("it must be MIN:MAX");
    // Below this bound, GiB fit 64 bits as bytes.
    EBB_LET(parsed, ParseFlagRange(parts[0], parts[1], std::int64_t{1} << 32U));
    range = parsed;
    return {};
  };
  return {"MIN:MAX", set,
          [&range] { return std::vector{fmt::format("{}:{}", range.min, range.max)}; }};
}

Binding BindGpuTotals(std::map<Symbol, Range>& gpus) {
  const auto set = [&gpus](std::string_view text) -> Result<> {
    const std::vector<std::string_view> parts = SplitFlagList(text, ':');
    if (parts.size() != 3 || parts[0].empty()) return BadInput("it must be TYPE:MIN:MAX");
    EBB_LET(range, ParseFlagRange(parts[1], parts[2], INT32_MAX));
    gpus[parts[0]] = range;
    return {};
  };
  const auto get = [&gpus] {
    std::vector<std::string> texts;
    texts.reserve(gpus.size());
    for (const auto& [type, range] : gpus) {
      texts.push_back(fmt::format("{}:{}:{}", type, range.min, range.max));
    }
    return texts;
  };
  return {"TYPE:MIN:MAX", set, get, true};
}

}  // namespace

FlagTable NodeGroupFlags(GroupFlags& groups) {
  return {
      {"nodes", BindGroupSpecs(groups.specs),
       "a node group's size limits; groups that are not named then keep their size, unless `run` "
       "finds them through clusterapi, externalgrpc or a cloud's auto-discovery"},
      {"node-group-label", Bind(groups.label, "KEY"),
       "the node label that holds a group's name; detected if not given"},
      {"price", BindPrices(groups.prices),
       "the hourly price of one node of a group, or of an instance type"},
      {"catalog", Bind(groups.catalog, "FILE"),
       "instance types and prices as CSV, in place of the built-in ones"},
  };
}

FlagTable LimitFlags(TotalLimits& totals) {
  return {
      {"max-nodes-total", Bind(totals.max_nodes), "most nodes in the cluster; 0 is unlimited"},
      {"cores-total", BindTotal(totals.cores), "bounds on the cluster's cores"},
      {"memory-total", BindTotal(totals.memory_gib), "bounds on the cluster's memory, in GiB"},
      {"gpu-total", BindGpuTotals(totals.gpus), "bounds on the cluster's GPUs of one type"},
  };
}

}  // namespace ebb::config
