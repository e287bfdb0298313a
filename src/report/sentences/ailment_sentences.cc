#include "report/sentences/ailment_sentences.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "model/denial.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string TimeSince(Time since, Time now) { return Roughly(std::max(now - since, Duration(0))); }

/// A clause and its full stop, with what the cluster says between them.
std::string Quoting(const std::string& clause, std::string_view words) {
  if (words.empty()) return clause + ".";
  return fmt::format("{}: {}{}", clause, words, words.ends_with('.') ? "" : ".");
}

std::string LastRunOf(const Ailment& ailment, Time now) {
  const Restarts& restarts = ailment.restarts;
  if (restarts.count == 0) return {};
  std::string text = "It has restarted " + Count(restarts.count, "time");
  if (restarts.last > Time()) text += fmt::format(", last {} ago", TimeSince(restarts.last, now));
  if (!restarts.reason.empty()) {
    text += fmt::format(", after {} (exit code {})", restarts.reason, restarts.exit_code);
  }
  return " " + Quoting(text, ailment.words);
}

std::string KubectlOn(std::string_view verb, const ObjectRef& object) {
  if (object.key.name.empty()) return {};
  return fmt::format("kubectl {} {}{}", verb,
                     ShellWord(Lower(object.kind.view()) + "/" + object.key.name.str()),
                     object.key.ns.empty() ? "" : " -n " + ShellWord(object.key.ns.view()));
}

NextStep ReadingTheLog(std::string_view why, const SelfReport& report) {
  if (report.workload.kind.empty()) {
    return {fmt::format("{} If your provider runs it, check that autoscaling is on, and read the "
                        "log there.",
                        why),
            {}};
  }
  return {std::string(why), KubectlOn("logs", report.workload) + " | ebb logs -"};
}

}  // namespace

std::string AdviceOnGrowth(const std::string& code, const std::string& words) {
  const std::string error = code + " " + words;
  const std::string lower = Lower(error);
  if (NamesMissingRight(error)) return "Grant the autoscaler's cloud identity that right.";
  if (ContainsAny(lower, {"ip_space", "ip space", "freeaddresses", "subnetisfull"})) {
    return "Free addresses in the group's subnet, or give it a larger one.";
  }
  if (ContainsAny(lower, {"quota", "limitexceeded", "limit exceeded", "limit_exceeded"})) {
    return "Raise that quota at the provider, or let the pods use another group.";
  }
  if (ContainsAny(lower,
                  {"stockout", "capacity", "exhausted", "out of resources", "skunotavailable",
                   "allocationfailed", "unavailable", "cannot-be-fulfilled"})) {
    return "The provider has no such machines now: let the pods use another machine type or zone.";
  }
  if (ContainsAny(lower, {"timeout", "timed out", "failed to register"})) {
    return "Look at the provider whether the machines were created; if so, their boot log tells "
           "why they did not join.";
  }
  return "Look at the group's activity at the provider for the cause.";
}

std::string ProviderError(const std::string& code, const std::string& words) {
  if (words.empty() || code.empty() || Contains(words, code)) return words.empty() ? code : words;
  return fmt::format("{} ({})", words, code);
}

std::string DescribeReported(const Backoff& backoff) {
  const bool unhealthy = backoff.error_code == kReportedUnhealthyCode;
  std::string error = ProviderError(unhealthy ? "" : backoff.error_code, backoff.message);
  if (error.ends_with('.')) error.pop_back();
  return fmt::format(
      "{}{}{}",
      unhealthy ? "the autoscaler calls it unhealthy" : "it backs off after a failed scale-up",
      error.empty() ? "" : ": ", error);
}

std::string Describe(const Ailment& ailment, Time now) {
  using enum Ailment::Sign;
  const std::string who = ailment.karpenter ? "Karpenter" : "The autoscaler";
  const std::string down = who + " is not running";
  const std::string name = ailment.subject.key.ToString();
  const std::string age = ailment.since ? TimeSince(*ailment.since, now) : "";
  const std::string lasting = age.empty() ? "" : " for " + age;
  const std::string ago = age.empty() ? "" : fmt::format(" {} ago", age);
  const std::string group = ailment.group.empty() ? "a group" : "group " + ailment.group.str();
  const std::string error = ProviderError(ailment.reason, ailment.words);
  const std::string node = name.empty() ? "a node" : name;
  switch (ailment.sign) {
    case kScaledToZero:
      return fmt::format("{}: {} is scaled to zero.", down, Spoken(ailment.subject));
    case kNoPod:
      return Quoting(fmt::format("{}, as {} has no pod", down, Spoken(ailment.subject)),
                     ailment.words);
    case kUnscheduled:
      return Quoting(fmt::format("{}, as its pod {} has been Pending{}", down, name, lasting),
                     ailment.words);
    case kCrashing:
      return fmt::format("{}: its pod {} keeps crashing{}.{}", down, name,
                         ailment.reason.empty() ? "" : " (" + ailment.reason + ")",
                         LastRunOf(ailment, now));
    case kNotReady:
      return Quoting(fmt::format("{}, as its pod {} has been not ready{}{}", down, name, lasting,
                                 ailment.reason.empty() ? "" : " (" + ailment.reason + ")"),
                     ailment.words);
    case kLeaseExpired:
      if (!ailment.since) {
        return fmt::format(
            "The autoscaler's pod runs but does not scale: it has not got its Lease {}.", name);
      }
      return fmt::format("{}: no replica has renewed its Lease {}{}.", down, name, lasting);
    case kStatusStale:
      return fmt::format(
          "The autoscaler is down or stuck: its status {} is stale. It was last written{}, and a "
          "working autoscaler writes it in every loop.",
          name, ago);
    case kInitializing:
      return Quoting(fmt::format("The autoscaler is not scaling, as its status has said "
                                 "Initializing{}",
                                 age.empty() ? " since it started" : lasting),
                     ailment.words);
    case kClusterUnhealthy:
      return fmt::format(
          "The autoscaler has stopped all scaling: its status has called the cluster unhealthy{}.",
          lasting);
    case kNoGroups:
      return fmt::format(
          "The autoscaler runs but has found no node group, so nothing grows or shrinks: its "
          "status lists none.{}",
          ailment.words.empty() ? "" : fmt::format(" It looks for {}.", ailment.words));
    case kRestarting:
      return fmt::format("{}'s pod {} keeps restarting, which resets its timers.{}", who, name,
                         LastRunOf(ailment, now));
    case kDenied:
      return Quoting(ailment.subject.kind == "Node"
                         ? fmt::format("The autoscaler lacked a right to remove {}{}", node, ago)
                         : "The autoscaler lacks a right",
                     ailment.words);
    case kBackoff:
      return Quoting(
          fmt::format("{} cannot grow, as the autoscaler backs off after a scale-up that "
                      "failed{}",
                      Capitalized(group), ago),
          error);
    case kGroupUnhealthy:
      return Quoting(
          fmt::format("{} cannot grow, as the autoscaler has called it unhealthy{}, with "
                      "too many nodes unready or missing",
                      Capitalized(group), lasting),
          error);
    case kScaleUpFailed:
      if (ailment.karpenter) return Quoting("Karpenter failed to launch a node" + ago, error);
      return Quoting(fmt::format("A scale-up of {} failed{}, and may fail again", group, ago),
                     error);
    case kRemovalFailed:
      return Quoting(fmt::format("The autoscaler failed to remove {}{}", node, ago), ailment.words);
  }
  return {};
}

NextStep NextStepFor(const Ailment& ailment, const SelfReport& report) {
  using enum Ailment::Sign;
  const ObjectRef& subject = ailment.subject;
  const bool denied = NamesMissingRight(ailment.words);
  const std::string grant = Contains(ailment.words, "is forbidden")
                                ? "Grant that right in the autoscaler's role."
                                : "Grant the autoscaler's cloud identity that right.";
  switch (ailment.sign) {
    case kScaledToZero:
      return {"Start it again, unless it is meant to be off.",
              KubectlOn("scale", subject) + " --replicas=1"};
    case kNoPod:
      return {"Mend what keeps its pod from being created.", KubectlOn("describe", subject)};
    case kUnscheduled:
      return {"It cannot add a node for itself: make room, or let it run on a node that exists.",
              KubectlOn("describe", subject)};
    case kCrashing:
    case kRestarting:
      if (ailment.restarts.reason == "OOMKilled") {
        return {"Raise its memory request and limit.", KubectlOn("describe", subject)};
      }
      return {denied ? grant : "The log of its last run has the cause.",
              KubectlOn("logs", subject) + " --previous"};
    case kNotReady:
      return {Contains(ailment.reason, "Image") ? "Check its image's name and the right to pull it."
                                                : "Look at the pod's events, and at its node.",
              KubectlOn("describe", subject)};
    case kLeaseExpired:
      if (ailment.karpenter) return {"Its log tells why.", KubectlOn("logs", report.workload)};
      return ReadingTheLog("Its log tells why; it may lack the right to write the Lease.", report);
    case kStatusStale:
      return ReadingTheLog("Its log tells why; most often its calls to the cloud fail.", report);
    case kInitializing:
      if (denied) return {grant, {}};
      return ReadingTheLog("Its log tells why; most often it lacks the right to list a kind.",
                           report);
    case kClusterUnhealthy:
      return {"Repair or delete the nodes that are not ready.", "kubectl get nodes"};
    case kNoGroups:
      return {
          "Check that the groups have the tags or annotations that "
          "--node-group-auto-discovery asks for, or name them with --nodes. If the status was cut "
          "short, give all of it.",
          {}};
    case kDenied:
      return {grant, {}};
    case kGroupUnhealthy:
      if (ailment.words.empty()) {
        return {"Repair or delete its machines that are not ready or have not joined.", {}};
      }
      [[fallthrough]];
    case kBackoff:
    case kScaleUpFailed:
      return {AdviceOnGrowth(ailment.reason, ailment.words), {}};
    case kRemovalFailed:
      return {"It will try again, and fail while that cause lasts.",
              KubectlOn("describe", subject)};
  }
  return {};
}

}  // namespace ebb::report
