#include "explain/page/widgets.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "fix/model/remedy.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// What wants attention comes first.
constexpr std::array<Fate, kFateCount> kFatesInBar = {
    Fate::kHeld,    Fate::kGoes,   Fate::kReplaced, Fate::kChanging, Fate::kUndecided,
    Fate::kUnknown, Fate::kNeeded, Fate::kBusy,     Fate::kOutside};

double PercentOfBar(double share) {
  return std::isfinite(share) ? std::clamp(share, 0.0, 1.0) * 100 : 0;
}

std::int64_t UnixSecondsOf(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

std::string AddressOf(std::string_view path) {
  std::string address = "#/";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || std::string_view("-._~/").find(c) != std::string_view::npos) {
      address += c;
    } else {
      address += fmt::format("%{:02X}", byte);
    }
  }
  return address;
}

Html LinkTo(std::string_view path, std::string_view text) {
  return Html::Of(R"(<a href="{}">{}</a>)", AddressOf(path), text);
}

Html LinkToNode(const PageContext& page, const Symbol& node) {
  return LinkTo("node/" + node.str(), page.summary.short_names.Of(node));
}

Html Section(std::string_view heading, const Html& content, std::string_view path,
             std::string_view more) {
  if (content.empty()) return {};
  return Html::Of(
      R"(<section data-key="{0}"><div class="heading"><h2>{0}</h2>{1}</div>{2}</section>)", heading,
      more.empty() ? Html() : LinkTo(path, more), content);
}

Html Card(const Html& content) {
  return content.empty() ? Html() : Html::Of(R"(<div class="card">{}</div>)", content);
}

Html Absence(std::string_view heading, std::string_view text) {
  return Html::Of("<header><h1>{}</h1>{}</header>", heading,
                  Paragraphs({std::string(text)}, "lead"));
}

Html LeftOut(std::size_t total, std::size_t shown, std::string_view noun) {
  if (total <= shown) return {};
  return Html::Of(R"(<p class="faint rest">and {}</p>)",
                  Count(static_cast<std::int64_t>(total - shown), fmt::format("more {}", noun)));
}

Html PassageBody(const Passage& passage) {
  Html body = Paragraphs({passage.lead});
  body += ListItems(passage.evidence);
  body += Paragraphs({passage.sequel});
  body += ListItems(passage.members, "faint");
  body += Paragraphs({passage.quote}, "faint");
  return body += Paragraphs(passage.cautions, "warning");
}

Html Passages(const std::vector<Passage>& passages) {
  Html html;
  for (const Passage& passage : passages) {
    html +=
        Html::Of(R"(<div class="item"><h3>{}</h3>{}</div>)", passage.title, PassageBody(passage));
  }
  return html;
}

std::string_view LegendOf(Fate fate) {
  constexpr std::array<std::string_view, kFateCount> kLegends = {
      "can go",         "held",         "needed",         "busy",       "starting or leaving",
      "not autoscaled", "pods unknown", "to be replaced", "cannot tell"};
  return kLegends[static_cast<std::size_t>(fate)];
}

std::string SizeOf(const Cost& cost) {
  return Worth({.millicores = cost.millicores, .gpus = cost.gpus});
}

std::string MonthlyOrSize(const Cost& cost) {
  return cost.bill.priced > 0 ? Money(cost.bill) + " a month" : SizeOf(cost);
}

Html Figure(const Cost& cost) {
  // The number may have words on both sides: `at most $96 plus an unknown sum a month`.
  const std::string text = MonthlyOrSize(cost);
  const std::size_t start = text.find_first_of("$0123456789");
  const std::size_t end = text.find(' ', start);
  return Html::Of("{}<b>{}</b>{}", text.substr(0, start), text.substr(start, end - start),
                  text.substr(end));
}

Html Tile(std::string_view tone, std::string_view path, std::string_view label, const Html& figure,
          std::string_view note) {
  const Html content = Html::Of(
      R"(<span class="label">{}</span><span class="figure">{}</span><span class="faint">{}</span>)",
      label, figure, note);
  if (path.empty()) return Html::Of(R"(<div class="tile {}">{}</div>)", tone, content);
  return Html::Of(R"(<a class="tile {}" href="{}">{}</a>)", tone, AddressOf(path), content);
}

Html TimeSince(const PageContext& page, Time since) {
  return Html::Of(R"(<time data-since="{}">{}</time>)", UnixSecondsOf(since),
                  Roughly(page.explanation.plan.now - since));
}

Html TimeUntil(const PageContext& page, Time due) {
  return Html::Of(R"(<time data-due="{}">in {}</time>)", UnixSecondsOf(due),
                  Roughly(due - page.explanation.plan.now));
}

// Bars are SVG, since the content policy allows no style attribute.
Html Bar(double share, double mark) {
  const Html line = mark > 0 && mark < 1
                        ? Html::Of(R"(<rect class="mark" x="{:.0f}%" width="1" height="100%"/>)",
                                   PercentOfBar(mark))
                        : Html();
  return Html::Of(
      R"(<svg class="bar" aria-hidden="true"><rect width="{:.0f}%" height="100%"/>{}</svg>)",
      std::max(PercentOfBar(share), 2.0), line);
}

Html FateBar(const PageContext& page, const NodeSet& nodes, bool linked) {
  if (nodes.empty()) return {};
  std::array<Cost, kFateCount> by_fate;
  double whole = 0;
  for (const std::size_t index : nodes) {
    const NodeSummary& node = page.summary.nodes[index];
    by_fate[static_cast<std::size_t>(node.fate)] += node.cost;
    whole += node.cost.weight;
  }
  Html bar;
  Html legend;
  double start = 0;
  for (const Fate fate : kFatesInBar) {
    const Cost& cost = by_fate[static_cast<std::size_t>(fate)];
    if (cost.nodes == 0) continue;
    const double width = PercentOfBar(cost.weight / whole);
    bar += Html::Of(R"(<rect class="{}" x="{:.1f}%" width="{:.1f}%" height="100%"/>)", NameOf(fate),
                    start, width);
    start += width;
    const std::string words = fmt::format("{} {}", Number(cost.nodes), LegendOf(fate));
    legend += Html::Of(
        R"(<li class="{}">{}</li>)", NameOf(fate),
        linked ? LinkTo(fmt::format("nodes/{}", NameOf(fate)), words) : Html::Of("{}", words));
  }
  return Html::Of(
      R"(<div class="fates"><svg class="bar" aria-hidden="true">{}</svg><ul>{}</ul></div>)", bar,
      legend);
}

Html FixSlot(const PageContext& page, std::string_view path) {
  if (page.facts.live) {
    return Html::Of(R"(<div class="fix" data-fix="{}"></div>)", AddressOf(path));
  }
  if (page.facts.remedy == nullptr || page.facts.remedy->chosen.changes.empty()) return {};
  return Html::Of(
      R"(<p class="fix"><a class="chip" href="#/fix">See the fix for all causes</a></p>)");
}

}  // namespace ebb::report
