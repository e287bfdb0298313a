// Pods that wait for a node, or on one.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "explain/pending/pending_words.h"
#include "explain/pending/pod_scope.h"
#include "explain/pending/unstarted_pods.h"
#include "model/plan/pending_cause.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kPendingInOverview = 3;

Html PodAge(const PageContext& page, const Pod& pod) {
  if (pod.created == Time()) return {};
  return Html::Of(R"(<span class="tally">{} old</span>)", TimeSince(page, pod.created));
}

Html PendingBody(const PendingWords& words) {
  Html body = Paragraphs({words.cause});
  body += Paragraphs({words.remedy}, "remedy");
  return body += Paragraphs({words.disagreement}, "warning");
}

Html PendingItem(const PageContext& page, const Pod& pod, std::string_view title,
                 const PendingWords& words) {
  return Html::Of(
      R"(<div class="item" data-key="{}"><div class="heading"><h3>{}</h3>{}</div>{}</div>)",
      pod.key.ToString(), LinkTo("pod/" + pod.key.ToString(), title), PodAge(page, pod),
      PendingBody(words));
}

std::vector<PodPtr> StalledOnPage(const PageContext& page) {
  const Selection& selection = page.explanation.selection;
  if (!selection.everything() || IsAboutPods(selection)) return {};
  return StalledPods(page.explanation);
}

Html StalledItems(const PageContext& page, std::size_t most) {
  const std::vector<PodPtr> pods = StalledOnPage(page);
  Html items;
  for (std::size_t at = 0; at < std::min(pods.size(), most); ++at) {
    const Pod& pod = *pods[at];
    PendingWords words = WhyNotStarted(page.explanation, pod);
    words.cause = fmt::format("It is on {} but has not started. {}",
                              page.summary.short_names.Of(pod.node), words.cause);
    items += PendingItem(page, pod, "Pod " + pod.key.ToString(), words);
  }
  return items += LeftOut(pods.size(), most, "such pod");
}

}  // namespace

Html PendingItems(const PageContext& page, std::span<const PendingBatch> batches,
                  std::size_t most) {
  Html items;
  for (const auto& [example, pods] : batches.first(std::min(batches.size(), most))) {
    items += PendingItem(
        page, *example->pod,
        pods == 1 ? "Pod " + example->pod->key.ToString()
                  : fmt::format("{} of {}", Count(pods, "pod"), Spoken(example->workload)),
        WordsOn(page.explanation, *example));
  }
  return items += LeftOut(batches.size(), most, "workload");
}

Html PendingSection(const PageContext& page) {
  Html items = PendingItems(page, page.pending(), kPendingInOverview);
  items += StalledItems(page, kPendingInOverview);
  return Section("Pending pods", Card(items), "pending",
                 page.pending().size() > kPendingInOverview ? "All pending pods" : "");
}

Html PendingView(const PageContext& page) {
  const Cluster& cluster = page.explanation.cluster;
  if (!cluster.Lists(Kind::kNode) || !cluster.Lists(Kind::kPod)) {
    return Absence("Cannot tell which pods are Pending.", page.describer.Answer());
  }
  std::int64_t pods = 0;
  for (const PendingBatch& batch : page.pending()) pods += batch.pods;
  return Html::Of(
      R"({}<div class="narrow">{}{}</div>)",
      Absence(pods == 0 ? "No pod waits for a node."
                        : Count(pods, "pod waits", "pods wait") + " for a node.",
              pods == 0 ? "" : "Those that nothing will help come first."),
      Card(PendingItems(page, page.pending(), kLongestListOnPage)),
      Section("On a node, and not started", Card(StalledItems(page, kLongestListOnPage))));
}

Html PendingDetail(const PageContext& page, const PendingVerdict& pending) {
  const Pod& pod = *pending.pod;
  PendingWords words = WordsOn(page.explanation, pending);
  const std::size_t details = words.details.size();
  words.details.resize(std::min(details, kNamesOnPage));
  Html more = ListItems(words.details, "faint");
  more += LeftOut(details, kNamesOnPage, "detail");
  if (CauseOf(pending).kind != PendingCause::Kind::kNone) {
    more += Html::Of(R"(<p class="faint">To look for a proved fix:</p><div class="code">)"
                     R"(<pre>{}</pre><button class="chip">Copy</button></div>)",
                     page.describer.Command("fix", {pod.key.ToString()}));
  }
  return Html::Of(R"(<header class="changing"><span class="tag">pending</span>{}<h1>Pod {}</h1>)"
                  R"(<p class="act"><span class="faint">{}</span>{}</p></header>{}{})",
                  LinkTo("namespace/" + pod.key.ns.str(), pod.key.ns.view()), pod.key.ToString(),
                  pending.workload.key == pod.key ? "" : "Of " + Spoken(pending.workload),
                  PodAge(page, pod), PendingBody(words), more);
}

}  // namespace ebb::report
