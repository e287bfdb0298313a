// What a search finds. In a file, `assets/file_source.js` filters the index in the same way.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "explain/pending/pod_scope.h"

namespace ebb::report {
namespace {

constexpr std::size_t kMostSearchHits = 101;

struct SearchEntry {
  std::string path;
  std::string label;
  std::string note;

  [[nodiscard]] Html Line() const {
    return Html::Of("<li>{} <span>{}</span></li>\n", LinkTo(path, label), note);
  }
};

/// Stops once `visit` returns false.
void VisitSearchEntries(const PageContext& page,
                        const std::function<bool(const SearchEntry&)>& visit) {
  for (const auto& [name, pods] : page.pod_counts()) {
    if (!visit({"namespace/" + name.str(), name.str(), "namespace"})) return;
  }
  for (const GroupSummary& group : page.summary.groups) {
    const std::string& name = group.verdict->name.str();
    if (!visit({"group/" + name, name, "group"})) return;
  }
  for (std::size_t index = 0; index < page.summary.causes.size(); ++index) {
    const Cause& cause = page.summary.causes[index];
    const Reason reason = cause.example.reason;
    if (!visit({page.PathOfCause(index), page.describer.Headline(cause),
                fmt::format("cause: {} ({})", WordsOf(reason).brief, NameOf(reason))})) {
      return;
    }
  }
  for (const NodeSummary& node : page.summary.nodes) {
    const Symbol& group = node.verdict->group;
    const std::string& name = page.summary.short_names.Of(node.name());
    if (!visit({"node/" + node.name().str(), name,
                fmt::format("{} node{}{} {}", node.fate == Fate::kHeld ? "held" : "the",
                            node.name() == name ? "" : " " + node.name().str(),
                            group.empty() ? "" : " of " + group.str(), NodeAnswer(node))})) {
      return;
    }
  }
  const PodScope scope(page.explanation.selection);
  for (const PendingVerdict& pending : page.explanation.plan.pending) {
    const std::string key = pending.pod->key.ToString();
    if (scope.Has(*pending.pod) && !visit({"pod/" + key, key, "pending pod"})) return;
  }
}

}  // namespace

Html SearchIndex(const PageContext& page) {
  Html lines;
  VisitSearchEntries(page, [&](const SearchEntry& entry) {
    lines += entry.Line();
    return true;
  });
  return lines;
}

Html SearchHits(const PageContext& page, std::string_view words) {
  const std::string lowered = Lower(words);
  const std::vector<std::string_view> wanted = Split(lowered, ' ');
  const auto has_words = [&](std::string_view text) {
    return std::ranges::all_of(wanted, [&](std::string_view word) { return Contains(text, word); });
  };
  Html lines;
  std::size_t hits = 0;
  VisitSearchEntries(page, [&](const SearchEntry& entry) {
    if (!has_words(Lower(entry.label + " " + entry.note))) return true;
    lines += entry.Line();
    return ++hits < kMostSearchHits;
  });
  // The API server allows only lower case in a pod's name.
  std::string key;
  for (const NodeSummary& node : page.summary.nodes) {
    if (hits == kMostSearchHits) break;
    std::vector<std::string> found;
    for (const PodPtr& pod : page.explanation.cluster.PodsOn(node.name())) {
      key.assign(pod->key.ns.view()).append("/").append(pod->key.name.view());
      if (has_words(key)) found.push_back(key);
    }
    std::ranges::sort(found);
    found.resize(std::min(found.size(), kMostSearchHits - hits));
    hits += found.size();
    for (const std::string& pod : found) {
      lines += SearchEntry{"pod/" + pod, pod, "pod on " + node.name().str()}.Line();
    }
  }
  return lines;
}

}  // namespace ebb::report
