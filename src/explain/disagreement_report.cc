#include "explain/disagreement_report.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string NodesInWords(const std::vector<Symbol>& nodes) {
  return nodes.size() <= 2 ? ListOf(Strings(nodes)) : Count(std::ssize(nodes), "node");
}

std::vector<std::string> FlagsOf(const Account& account) {
  std::vector<std::string> flags;
  for (const Reconsidered& setting : account.settings) {
    flags.push_back(fmt::format("--{}={}", setting.assumed.flag, setting.value));
  }
  return flags;
}

/// `false, by the defaults of GKE`.
std::string AssumedValue(const Setting& setting) {
  const std::string basis = setting.source == Source::kManagedService
                                ? "by the defaults of " + setting.origin
                            : setting.source == Source::kNodes    ? "after the cluster's version"
                            : setting.source == Source::kSnapshot ? "as in the snapshot"
                                                                  : "the default";
  return fmt::format("{}, {}", setting.value, basis);
}

/// What it shows, to follow "it".
std::string Shown(const Disagreement& found, const Plan& plan) {
  const std::string names = NodesInWords(found.nodes);
  const std::string lasted = found.lasted ? " for " + Roughly(*found.lasted) : "";
  switch (found.sign) {
    case Disagreement::Sign::kUnmarked:
      if (!found.no_candidates) {
        return fmt::format("has marked other nodes as unneeded, but not {}", names);
      }
      return fmt::format("has had no candidate{}, though ebb finds nothing that holds {}", lasted,
                         names);
    case Disagreement::Sign::kMarked: {
      const NodeVerdict& first = *plan.FindNode(found.nodes.front());
      const bool some = found.some_of && found.nodes.size() > 1;
      return fmt::format("has counted {}{} as unneeded{}, though ebb finds {} held ({})",
                         some ? "some of " : "", names, lasted,
                         Agree(std::ssize(found.nodes), "it", "them"),
                         WordsOf(first.blockers.front().reason).brief);
    }
    case Disagreement::Sign::kOverdue:
      return fmt::format("has counted {} as unneeded{}, and has not removed {}", names, lasted,
                         Agree(std::ssize(found.nodes), "it", "them"));
  }
  return {};
}

std::string Opening(const Disagreement& found, const Plan& plan) {
  const std::string names = NodesInWords(found.nodes);
  const bool marked = found.sign == Disagreement::Sign::kMarked;
  switch (found.standing) {
    case Disagreement::Standing::kFirm:
      return fmt::format("The autoscaler disagrees with ebb: it {}.", Shown(found, plan));
    case Disagreement::Standing::kLikely: {
      std::vector<std::string> flags;
      for (const Reconsidered& setting : found.accounts.front().settings) {
        flags.push_back("--" + setting.assumed.flag);
      }
      return fmt::format("Cannot tell: {} {} it, which the input does not show. The autoscaler {}.",
                         ListOf(flags), Agree(std::ssize(flags), "decides", "decide"),
                         Shown(found, plan));
    }
    case Disagreement::Standing::kRecent:
      return fmt::format(
          "The autoscaler does not count {} as unneeded yet. The cluster has just changed, which "
          "it can take {} to notice: ask again then.",
          names, Roughly(found.patience));
    case Disagreement::Standing::kWhatIf:
      return fmt::format(
          "This rests on your flags. The autoscaler's status shows that it {} {} as unneeded, as "
          "ebb predicts without them.",
          marked ? "counts" : "does not count", names);
  }
  return {};
}

std::string AccountSentence(const Disagreement& found, const Account& account, Time now) {
  const bool whole = found.some_of || account.nodes.size() == found.nodes.size();
  std::string text = fmt::format("{} would account for {}", Join(FlagsOf(account), " "),
                                 whole ? "that" : NodesInWords(account.nodes));
  if (account.example.reason != Reason::kNone) {
    text += ": " + Statement(account.example, {account.policy, now});
  }
  std::vector<std::string> assumed;
  for (const Reconsidered& setting : account.settings) {
    assumed.push_back(AssumedValue(setting.assumed));
  }
  return fmt::format("{}. ebb assumed {}.", text, Join(assumed, "; and "));
}

/// Where no likely setting accounts for it.
std::string OtherCauses(const Disagreement& found) {
  if (found.sign == Disagreement::Sign::kOverdue) {
    return found.paused ? "Each scale-up, in any group, pauses scale-down for "
                          "--scale-down-delay-after-add, and there has just been one. If they are "
                          "frequent, shorten it or set --scale-down-delay-type-local."
                        : "Its --scale-down-unneeded-time or --scale-down-delay-after-add may be "
                          "longer than ebb takes it to be, or its removals fail.";
  }
  std::vector<std::string> causes;
  if (!found.assumed.empty() && found.sign == Disagreement::Sign::kUnmarked) {
    causes.push_back(
        fmt::format("{} objects, which the input lacks", ListOf(KindNames(found.assumed))));
  }
  for (const Account& account : found.accounts) causes.push_back(Join(FlagsOf(account), " "));
  causes.emplace_back("a group's own options at the provider");
  return fmt::format("Cannot tell why. It could be {}.", Join(causes, ", or "));
}

bool HasLikelyAccount(const Disagreement& found) {
  return !found.accounts.empty() && found.accounts.front().likely;
}

/// Where the autoscaler's true settings, or its own reasons, are to be had.
std::vector<Span> WayToFindOut(const Disagreement& found, const std::string& program) {
  if (!found.workload.kind.empty()) {
    return {{fmt::format(
                 "kubectl -n {} logs {} | {} logs", ShellWord(found.workload.key.ns.view()),
                 ShellWord(Lower(found.workload.kind.view()) + "/" + found.workload.key.name.str()),
                 program),
             Tone::kCommand}};
  }
  if (found.service == "AKS") {
    return {{"az aks show -g GROUP -n CLUSTER --query autoScalerProfile", Tone::kCommand}};
  }
  if (found.service == "GKE") {
    return {{fmt::format("gcloud logging read logName:cluster-autoscaler-visibility --format=json "
                         "| {} logs",
                         program),
             Tone::kCommand}};
  }
  return {
      fmt::format("see the autoscaler's image and arguments, or your provider's settings for "
                  "it; or give its log to {} logs",
                  program)};
}

}  // namespace

bool Contests(std::span<const Disagreement> disagreements) {
  return std::ranges::any_of(disagreements, &Disagreement::contests);
}

std::vector<std::string> SentencesOn(const Disagreement& disagreement, const Plan& plan) {
  std::vector<std::string> sentences{Opening(disagreement, plan)};
  if (!disagreement.contests()) return sentences;
  const std::vector<Account>& accounts = disagreement.accounts;
  std::string why = HasLikelyAccount(disagreement)
                        ? AccountSentence(disagreement, accounts.front(), plan.now)
                        : OtherCauses(disagreement);
  for (std::size_t other = 1; HasLikelyAccount(disagreement) && other < accounts.size(); ++other) {
    why += fmt::format(" {} would do as well.", Join(FlagsOf(accounts[other]), " "));
  }
  if (disagreement.sign != Disagreement::Sign::kOverdue) {
    why += fmt::format(" If something has changed within {}, ask again first.",
                       Roughly(disagreement.patience));
  }
  sentences.push_back(std::move(why));
  return sentences;
}

void PrintDisagreements(std::span<const Disagreement> disagreements, const Plan& plan,
                        const std::string& program, const std::string& command, Printer& out) {
  for (const Disagreement& found : disagreements) {
    if (!found.contests()) continue;
    const std::vector<std::string> sentences = SentencesOn(found, plan);
    out.Paragraph({{sentences.front(), Tone::kBad}, " " + sentences.back()});
    std::vector<Span> way = WayToFindOut(found, program);
    way.insert(way.begin(), "To find out: ");
    out.Paragraph(way, 0, 2);
    if (HasLikelyAccount(found)) {
      out.Paragraph({"If it is so: ",
                     {command + " " + Join(FlagsOf(found.accounts.front()), " "), Tone::kCommand}},
                    0, 2);
    }
    out.Gap();
  }
}

void WriteDisagreements(std::span<const Disagreement> disagreements, const Plan& plan,
                        JsonWriter& json) {
  static constexpr auto kSigns = std::to_array<std::string_view>({"unmarked", "marked", "overdue"});
  static constexpr auto kStandings =
      std::to_array<std::string_view>({"firm", "likely", "recent", "whatIf"});
  json.Array("disagreements", disagreements, [&](const Disagreement& found) {
    json.BeginObject().Field("sign", kSigns.at(static_cast<std::size_t>(found.sign)));
    json.Field("standing", kStandings.at(static_cast<std::size_t>(found.standing)));
    json.Field("nodes", found.nodes).Field("message", Join(SentencesOn(found, plan), " "));
    json.Array("accounts", found.accounts, [&](const Account& account) {
      json.BeginObject(Layout::kLine).Field("flags", FlagsOf(account));
      json.Field("nodes", account.nodes).Field("likely", account.likely).EndObject();
    });
    json.EndObject();
  });
}

}  // namespace ebb::report
