#include "cli/commands/fix_picks.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string_view>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/report/change_passages.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

using PickedChanges = std::set<const Change*>;

/// `word` is `Kind/namespace/name`, `namespace/name`, `Kind/name` or `name`.
bool NamesTarget(std::string_view word, const ObjectRef& target) {
  const std::string kind = target.kind.str();
  return IsAnyOf(Lower(word),
                 {Lower(target.ToString()), Lower(target.key.ToString()),
                  Lower(kind + "/" + target.key.name.str()), Lower(target.key.name.view())});
}

Result<PickedChanges> ChangesNamed(std::string_view word, const ProvedSet& set,
                                   const report::Wording& wording) {
  if (const auto number = ParseInteger(word)) {
    const auto passages = report::PassagesOf(set, wording, report::kMostPassages, 1);
    if (*number < 1 || *number > std::ssize(passages)) {
      return BadInput(
          fmt::format("this fix has {}", report::Count(std::ssize(passages), "numbered change")));
    }
    const std::vector<const Change*>& changes = passages[*number - 1].changes;
    return PickedChanges(changes.begin(), changes.end());
  }
  PickedChanges picked;
  std::set<std::string> named;
  std::set<std::string> all;
  for (const Change& change : set.changes) {
    all.insert(change.target.ToString());
    if (!NamesTarget(word, change.target)) continue;
    picked.insert(&change);
    named.insert(change.target.ToString());
  }
  const auto list = [](const std::set<std::string>& targets) {
    return report::ListOf({targets.begin(), targets.end()}, 8);
  };
  if (named.size() > 1) return BadInput("that is ambiguous: this fix changes " + list(named));
  if (all.empty()) return BadInput("this fix has no change");
  if (named.empty()) return BadInput("no change has that target; this fix changes " + list(all));
  return picked;
}

Result<PickedChanges> ChangesNamed(std::string_view flag, const std::vector<std::string>& values,
                                   const ProvedSet& set, const report::Wording& wording) {
  PickedChanges picked;
  for (const std::string& value : values) {
    for (const std::string_view word : Split(value, ',')) {
      Result<PickedChanges> more = ChangesNamed(Trim(word), set, wording);
      if (!more) return Fail(more.error().In(fmt::format("--{}={}", flag, word)));
      picked.merge(*more);
    }
  }
  return picked;
}

}  // namespace

Result<std::vector<Change>> PickChanges(const Picks& picks, const ProvedSet& set,
                                        const report::Wording& wording) {
  EBB_LET(only, ChangesNamed("only", picks.only, set, wording));
  EBB_LET(skipped, ChangesNamed("skip", picks.skip, set, wording));
  std::vector<Change> kept;
  for (const Change& change : set.changes) {
    if ((picks.only.empty() || only.contains(&change)) && !skipped.contains(&change))
      kept.push_back(change);
  }
  if (std::ranges::count(kept, Tactic::kStopFirst, &Change::tactic) == std::ssize(kept))
    return BadInput("--only and --skip leave no change that stands by itself");
  return kept;
}

Result<> CheckSkipped(const Picks& picks, const ProvedSet& whole, const ProvedSet& narrowed,
                      const report::Wording& wording) {
  EBB_LET(skipped, ChangesNamed("skip", picks.skip, whole, wording));
  for (const Change& change : narrowed.changes) {
    const bool unwanted = std::ranges::any_of(skipped, [&](const Change* it) {
      return it->tactic == Tactic::kStopFirst && it->target == change.target;
    });
    if (unwanted && change.tactic == Tactic::kStopFirst) {
      return BadInput(
          fmt::format("the rollout of {0} would not end without its change of strategy; --skip={0} "
                      "leaves it alone",
                      change.target.ToString()));
    }
  }
  return {};
}

}  // namespace ebb::cli
