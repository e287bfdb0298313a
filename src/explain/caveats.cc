#include "explain/caveats.h"

#include <vector>

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kCaveatNames = 5;

std::vector<std::string> KindWords(KindSet kinds, std::string_view KindInfo::* word) {
  std::vector<std::string> words;
  for (const KindInfo& info : AllKinds()) {
    if (kinds.Has(info.kind)) words.emplace_back(info.*word);
  }
  return words;
}

std::string DescribeGap(const PodGap& gap) {
  const std::string names = ListOf(gap.names, kCaveatNames);
  switch (gap.sign) {
    case PodGap::Sign::kFewNamespaces:
      return "pods only in " + names;
    case PodGap::Sign::kEmptyNamespace:
      return "workloads but no pods in " + names;
    case PodGap::Sign::kBareNodes:
      return "no pods at all on " + names;
    case PodGap::Sign::kPaged:
      return "only a page of a list";
  }
  return {};
}

}  // namespace

std::string Describe(const Caveat& caveat) {
  using enum Caveat::Topic;
  const auto& [topic, subject, detail, names] = caveat;
  const std::string listed = ListOf(names, kCaveatNames);
  const auto count = static_cast<std::int64_t>(names.size());
  switch (topic) {
    case kVersionFromCluster:
      return fmt::format(
          "{}, so the rules of cluster-autoscaler {} are assumed, after the cluster's own version; "
          "set --autoscaler-version if it is another",
          detail.empty() ? "no autoscaler Deployment was found"
                         : fmt::format("the image {} names no version", detail),
          subject);
    case kVersionUnknown:
      return "neither the autoscaler's version nor the cluster's was found, so ebb's own rules "
             "apply; set --autoscaler-version for those of a cluster-autoscaler release";
    case kVersionOutsideTable:
      return fmt::format("ebb does not know cluster-autoscaler {}, so the rules of {} are assumed",
                         subject, detail);
    case kKarpenterVersionAssumed:
      return fmt::format(
          "the input does not tell the version of {}, so the rules of Karpenter {} are assumed; "
          "set --karpenter-version if it is another",
          subject, detail);
    case kKarpenterOutsideTable:
      return fmt::format("ebb does not know Karpenter {}, so the rules of {} are assumed", subject,
                         detail);
    case kSeveralAutoscalers:
      return fmt::format("there are several autoscalers: settings come from {}, not from {}",
                         subject, listed);
    case kAutoscalerRemote:
      return fmt::format(
          "settings come from {}, but its --kubeconfig may point to another cluster; if so, give "
          "this cluster's own settings as flags",
          subject);
    case kDefaultsLeftOut:
      return fmt::format(
          "this looks like {0}, but with --autoscaler-version the defaults of {0} do not apply; "
          "for its own autoscaler add --skip-nodes-with-local-storage=false",
          subject);
    case kArgumentIgnored:
      return fmt::format("an argument of {} is left out of the verdicts: {}", subject, detail);
    case kUnreadable:
      return fmt::format("{} cannot be read: {}", subject, detail);
    case kLimitsInvalid:
      return fmt::format(
          "the size annotations of {} are no valid minimum and maximum; while that lasts, "
          "cluster-autoscaler sees no group at all",
          subject);
    case kGroupsUnmatched:
      return fmt::format(
          "no node could be matched to {} of {}; name the groups with --node-group-label=KEY and "
          "--nodes=MIN:MAX:NAME",
          listed, subject);
    case kLimitsUnknown:
      return fmt::format(
          "the limits of {} {} are unknown, so the minimum is taken as 0; give them with "
          "--nodes=MIN:MAX:NAME, or add the ConfigMap cluster-autoscaler-status to a dump",
          Agree(count, "group", "groups"), listed);
    case kAssumedGroup:
      return fmt::format(
          "no node group label was found, so the workers form one assumed group, \"{}\"; name the "
          "label with --node-group-label",
          subject);
    case kLabelAbsent:
      return fmt::format("no node has the label {}{}", subject,
                         detail.empty() ? "" : fmt::format("; did you mean {}?", detail));
    case kUngroupedWorkers:
      return fmt::format("{} {} no group label, so {} taken as not autoscaled", listed,
                         Agree(count, "has", "have"), Agree(count, "it is", "they are"));
    case kOtherManager:
      return fmt::format("{} manages {} by rules of its own, which ebb does not judge: {}", subject,
                         Count(count, "node"), listed);
    case kPriceUnused:
      return fmt::format("--price names {}, and there is no such group or instance type", subject);
    case kCatalogUnread:
      return fmt::format(
          "{} takes its prices from {}, which is not in the input; give a copy with --catalog",
          subject, detail);
    case kHiddenProfile:
      return fmt::format(
          "GKE's {} profile removes nodes sooner, by thresholds that are not published; the "
          "default ones are assumed",
          subject);
    case kScaleUpInProgress:
      return fmt::format(
          "the autoscaler's status shows a scale-up under way, so it removes no node before {}",
          detail);
    case kCandidatesWait:
      return fmt::format(
          "the autoscaler's status counts {} as unneeded, and by its timer none goes before {}",
          subject == "1" ? "1 node" : subject + " nodes", detail);
    case kReadinessUnknown:
      return "taken as not ready, for want of a Ready condition: " + listed;
    case kNodesAbsent:
      return fmt::format(
          "pods run on {}, which the input lacks, so there may be more room and larger groups than "
          "the verdicts assume; save all nodes with kubectl get nodes -o json",
          listed);
    case kForeignProviderIds:
      return fmt::format(
          "the {} provider finds a node's machine by a spec.providerID that starts with {}, and "
          "there is none such on {}. The autoscaler never scales down such a node, and may delete "
          "its machine as unregistered. Run the cloud's controller manager, or give the kubelet "
          "--provider-id",
          subject, detail, listed);
  }
  return {};
}

std::string FetchCommand(KindSet kinds) {
  return fmt::format("kubectl get {} -A -o json > rest.json",
                     Join(KindWords(kinds, &KindInfo::resource), ","));
}

std::vector<std::string> DumpCommands(bool karpenter) {
  const std::string objects =
      "nodes,pods,pdb,deploy,rs,rc,sts,ds,jobs,cronjobs,hpa,pv,pvc,sc,csinodes,volumeattachments,"
      "csidrivers,csistoragecapacities,ns,events,leases";
  const std::string status = "configmap cluster-autoscaler-status -n kube-system";
  std::vector<std::string> commands{
      fmt::format("kubectl get {} -A -o json > dump.json", objects),
      fmt::format("kubectl get {} -o json --ignore-not-found >> dump.json", status),
      // Those of proportional autoscalers, which have any name, and none of the others.
      "kubectl get configmaps -A -o "
      "jsonpath='{.items[?(@.data.linear)]}{.items[?(@.data.ladder)]}' >> dump.json",
      // Last and apart, since kubectl fails on a server that has no devices.
      "kubectl get resourceslices,deviceclasses,resourceclaims,resourceclaimtemplates -A -o "
      "json >> dump.json"};
  // The category of its NodePools, NodeClaims and node classes.
  if (karpenter) commands.emplace_back("kubectl get karpenter -o json >> dump.json");
  return commands;
}

std::string DescribeMissing(KindSet kinds, const std::optional<PodGap>& gap,
                            const std::string& fetch_command) {
  std::vector<std::string> names = KindWords(kinds, &KindInfo::name);
  std::vector<std::string> lacks;
  if (!names.empty()) {
    const std::string last = names.back();
    names.pop_back();
    lacks.push_back(
        fmt::format("no {}{}{} objects", Join(names, ", "), names.empty() ? "" : " or ", last));
  }
  if (gap) lacks.push_back(DescribeGap(*gap));
  std::string text =
      fmt::format("the input has {}, so some verdicts are not certain", Join(lacks, ", and "));
  if (fetch_command.empty()) return text;
  // Karpenter's nodes show that there are others.
  if (kinds.Has(Kind::kNodePool) || kinds.Has(Kind::kNodeClaim)) {
    return fmt::format("{}; add -f rest.json after: {}", text, fetch_command);
  }
  return fmt::format("{}; pass --complete if there are no others, or add -f rest.json after: {}",
                     text, fetch_command);
}

}  // namespace ebb::report
