// What holds nodes: the ranking, one cause in full, and the fix.

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/page/page_fixes.h"
#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "fix/report/change_passages.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kCausesInOverview = 5;
constexpr std::size_t kMembersInCard = 3;
constexpr std::size_t kNodeRowsInCause = 30;
/// Telling which pods are not the cause takes a look at each pod of each held node.
constexpr std::int64_t kMostNodesToAcquit = 200;

/// What stands between backticks is a flag, a key or a command.
Html WithCodeMarked(std::string_view text) {
  Html html;
  bool code = false;
  for (const std::string_view piece : Split(text, '`')) {
    html += code ? Html::Of("<code>{}</code>", piece) : Html::Of("{}", piece);
    code = !code;
  }
  return html;
}

/// The brief of that one reason describes a node that is not held.
std::string_view TagOf(Reason reason) {
  return reason == Reason::kNotUnderutilized ? "utilization threshold" : WordsOf(reason).brief;
}

/// When the oldest of these workloads' pods that hold nodes for this reason was created.
std::optional<Time> OldestHoldingPod(const PageContext& page, Reason reason,
                                     std::span<const Holder> holders) {
  std::optional<Time> oldest;
  for (const Holder& holder : holders) {
    for (const std::size_t node : holder.nodes) {
      for (const Blocker& blocker : page.summary.nodes[node].verdict->blockers) {
        if (blocker.reason != reason || !blocker.pod || blocker.workload != holder.workload ||
            blocker.pod->created == Time()) {
          continue;
        }
        oldest = std::min(oldest.value_or(kNever), blocker.pod->created);
      }
    }
  }
  return oldest;
}

/// `Held for 3d4h · $91 so far`, of the cause or of one workload's part in it. Where ebb has not
/// seen it begin, the age of its pods is the best hint.
Html AgeAndCost(const PageContext& page, const Cause& cause, const Holder* holder = nullptr) {
  const Reason reason = cause.example.reason;
  Html line;
  if (const Holds* const holds = page.facts.holds) {
    const Tally tally =
        holder != nullptr ? holds->Of(reason, holder->workload) : holds->Of(cause, page.summary);
    const Bill& bill = (holder != nullptr ? holder->cost : cause.cost).bill;
    line = Html::Of(R"(<span title="Since {}{}">Held for {}{}{}</span>)", FormatTime(tally.since),
                    tally.at_least ? ", when ebb began to watch" : "",
                    tally.at_least ? "at least " : "", TimeSince(page, tally.since),
                    bill.priced > 0 ? fmt::format(" · {} so far", MoneyOn(bill, tally.cost)) : "");
    if (!tally.at_least) return line;
  }
  const std::span<const Holder> holders =
      holder != nullptr ? std::span(holder, 1) : std::span(cause.holders);
  if (const std::optional<Time> oldest = OldestHoldingPod(page, reason, holders)) {
    line += Html::Of("{}Oldest pod: {}", line.empty() ? "" : " · ", TimeSince(page, *oldest));
  }
  return line;
}

Html RankedCauses(const PageContext& page, std::size_t most) {
  const std::vector<Cause>& causes = page.summary.causes;
  Html cards;
  for (std::size_t index = 0; index < std::min(causes.size(), most); ++index) {
    const Cause& cause = causes[index];
    Passage passage = page.describer.PassageOn(cause);
    passage.title = page.describer.Headline(cause);
    // The detail has them all.
    if (cause.example.pod &&
        (cause.holders.size() <= 2 || passage.members.size() > kMembersInCard)) {
      passage.members.clear();
    }
    cards += CauseCard(page, {index}, passage, causes.front().cost);
  }
  return cards;
}

/// The way to a fix for all causes at once.
Html FixOffer(const PageContext& page) {
  const Remedy* const remedy = page.facts.remedy;
  if (page.facts.live) {
    if (page.summary.causes.size() < 2) return {};
    return Html::Of(R"(<div class="card offer"><p>Find the changes that release these nodes.</p>)"
                    R"(<a class="chip primary" href="#/fix" data-prove>)"
                    "Prove a fix for all</a></div>");
  }
  if (remedy == nullptr) return {};
  if (remedy->chosen.changes.empty()) {
    return Html::Of(R"(<div class="card offer"><p>ebb has proved no fix for these.</p>)"
                    R"(<a class="chip" href="#/fix">See why</a></div>)");
  }
  return Html::Of(R"(<div class="card offer"><p>{}</p><a class="chip primary" href="#/fix">)"
                  "See the proved fix</a></div>",
                  Promise(remedy->chosen, 3));
}

Html HolderTable(const PageContext& page, const Cause& cause) {
  Html rows;
  for (std::size_t at = 0; at < std::min(cause.holders.size(), kLongestListOnPage); ++at) {
    const Holder& holder = cause.holders[at];
    const ObjectKey& key = holder.workload.key;
    rows += Html::Of(
        R"(<tr><td>{} {}/{}<td class="number">{}<td class="number">{})", holder.workload.kind,
        LinkTo("namespace/" + key.ns.str(), key.ns.view()), key.name,
        holder.nodes.size() == 1 ? LinkToNode(page, page.summary.nodes[holder.nodes.front()].name())
                                 : Html::Of("{}", Count(holder.cost.nodes, "node")),
        MonthlyOrSize(holder.cost));
  }
  if (rows.empty()) return {};
  return Html::Of(
      R"(<table><tr><th>Workload<th class="number">Holds<th class="number">Worth{}</table>{})",
      rows, LeftOut(cause.holders.size(), kLongestListOnPage, "workload"));
}

}  // namespace

Html CauseCard(const PageContext& page, const Stake& stake, const Passage& passage,
               const Cost& most) {
  const Cause& cause = page.summary.causes[stake.cause];
  const Cost& cost = stake.holder != nullptr ? stake.holder->cost : cause.cost;
  const std::string& path = page.PathOfCause(stake.cause);
  return Html::Of(
      R"(<article class="card cause held" data-key="{0}"><div class="worth">)"
      R"(<span class="tag">{1}</span>{2}<span class="figure">{3}</span></div><h3>{4}</h3>{5})"
      R"(<div class="act"><span class="tally">{6}</span>)"
      R"(<a class="chip" href="{7}" data-prove>{8}</a></div></article>)"
      "\n",
      path, TagOf(cause.example.reason), Bar(cost.weight / most.weight), Figure(cost),
      LinkTo(path, passage.title), PassageBody(passage), AgeAndCost(page, cause, stake.holder),
      AddressOf(path), page.facts.live ? "Prove a fix" : "Remedies");
}

Html CausesSection(const PageContext& page) {
  const std::int64_t total = std::ssize(page.summary.causes);
  if (total == 0) return {};
  Html cards = FixOffer(page);
  return Section("What holds nodes, the most costly first",
                 cards += RankedCauses(page, kCausesInOverview), "causes",
                 page.summary.causes.size() > kCausesInOverview
                     ? fmt::format("All {}", Count(total, "cause"))
                     : "");
}

Html CausesView(const PageContext& page) {
  const std::size_t total = page.summary.causes.size();
  const Cost& held = page.summary.Of(Fate::kHeld);
  if (total == 0) return Absence("No cause is listed.", page.describer.Answer());
  const std::string acquitted =
      held.nodes <= kMostNodesToAcquit ? page.describer.NonBlockingPods() : "";
  return Html::Of(
      R"({}<div class="narrow">{}{}{}{}</div>)",
      Absence(fmt::format("{} {} {}.", Count(std::ssize(page.summary.causes), "cause"),
                          total == 1 ? "holds" : "hold", Count(held.nodes, "node")),
              fmt::format("That is {}. A node with several causes counts for each, and goes only "
                          "when all are mended.",
                          Worth(held))),
      FixOffer(page), RankedCauses(page, kLongestListOnPage),
      LeftOut(total, kLongestListOnPage, "cause"), Paragraphs({acquitted}, "faint"));
}

Html CauseDetail(const PageContext& page, std::size_t index) {
  const Cause& cause = page.summary.causes[index];
  const ReasonWords& words = WordsOf(cause.example.reason);
  Passage passage = page.describer.PassageOn(cause);
  if (cause.example.pod) passage.members.clear();
  Html remedies;
  for (const std::string_view remedy : words.remedies) {
    if (!remedy.empty()) remedies += Html::Of("<li>{}</li>", WithCodeMarked(remedy));
  }
  return Html::Of(
      R"(<header class="held"><span class="tag">{}</span><h1>{}</h1>)"
      R"(<p class="act"><span class="figure">{}</span>)"
      R"(<span class="tally">{}</span></p></header>{}{}{}{}{})",
      TagOf(cause.example.reason), page.describer.Headline(cause), Figure(cause.cost),
      AgeAndCost(page, cause), PassageBody(passage), FixSlot(page, page.PathOfCause(index)),
      Section("Workloads", HolderTable(page, cause)),
      Section("Nodes", NodeMap(page, cause.nodes, kNodeRowsInCause)),
      Section(fmt::format("About {}", NameOf(cause.example.reason)),
              Html::Of("<p>{}</p><p>The usual remedies, the safest first:</p><ul>{}</ul>",
                       WithCodeMarked(words.meaning), remedies)));
}

Html FixDetail(const PageContext& page) {
  if (page.summary.causes.empty()) return Absence("There is nothing to fix.", "");
  const Remedy* const remedy = page.facts.remedy;
  return Html::Of(
      "{}{}", Absence("Release the held nodes", ""),
      remedy != nullptr ? FixesOnPage(*remedy, page.explanation) : FixSlot(page, "overview"));
}

}  // namespace ebb::report
