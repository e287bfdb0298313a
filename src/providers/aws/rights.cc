#include "providers/aws/rights.h"

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "providers/aws/activities.h"
#include "providers/aws/lowering.h"

namespace ebb::providers::aws {
namespace {

const std::array<std::string, 5> kWriteRights = {
    "autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup",
    "autoscaling:SetInstanceProtection", "autoscaling:CreateOrUpdateTags",
    "autoscaling:DeleteTags"};

/// `arn:aws:sts::1:assumed-role/R/session` has the policies of `arn:aws:iam::1:role/R`.
std::string PrincipalOf(const std::string& arn) {
  const std::vector<std::string_view> parts = Split(arn, ':');
  if (parts.size() < 6 || !parts[5].starts_with("assumed-role/")) return arn;
  return fmt::format("arn:{}:iam::{}:role/{}", parts[1], parts[4], Split(parts[5], '/')[1]);
}

Query SimulationOf(const std::string& principal, const Asg& group) {
  Query query{Service::kIam,
              "SimulatePrincipalPolicy",
              {{"PolicySourceArn", principal}, {"ResourceArns.member.1", group.arn}}};
  AddList(query.parameters, "ActionNames.member", kWriteRights);
  int index = 0;
  const auto add = [&](const std::string& key, const char* type, const std::string& value) {
    const std::string entry = fmt::format("ContextEntries.member.{}.ContextKey", ++index);
    query.parameters.insert(
        query.parameters.end(),
        {{entry + "Name", key}, {entry + "Type", type}, {entry + "Values.member.1", value}});
  };
  // The simulator does not look the group up, and policies choose groups by their tags.
  for (const auto& [key, value] : group.tags) {
    add("aws:ResourceTag/" + key, "string", value);
    add("autoscaling:ResourceTag/" + key, "string", value);
  }
  add("aws:TagKeys", "stringList", fmt::format("{}at", kProtectionTag));
  return query;
}

}  // namespace

Access InspectAccess(Client& client, std::span<const Asg* const> groups) {
  const Result<Caller> caller = client.WhoAmI();
  const Result<std::string> region = client.Region();
  Access access{.identity = caller ? fmt::format("{}, by {}", caller->arn, caller->source)
                                   : "unknown: " + caller.error().message,
                .scope = region ? "region " + *region : ""};
  std::set<std::string> missing;
  std::set<std::string> unchecked;
  const auto note = [&](const char* right, const auto& answer) {
    if (!answer) (LacksRight(answer.error()) ? missing : unchecked).insert(right);
  };
  note("ec2:DescribeInstances",
       client.Read({Service::kEc2, "DescribeInstances", {{"MaxResults", "5"}}}));
  if (!groups.empty()) {
    note("autoscaling:DescribeScalingActivities", ReadActivities(client, *groups.front()));
  }
  bool simulated = caller && !groups.empty();
  for (const Asg* group : groups) {
    if (!simulated) break;
    const Result<Xml> answer = client.Read(SimulationOf(PrincipalOf(caller->arn), *group));
    simulated = answer && answer->List("EvaluationResults").size() >= kWriteRights.size();
    for (const Xml& result : answer.value_or(Xml()).List("EvaluationResults")) {
      if (result.Text("EvalDecision") == "allowed") continue;
      // A condition on something that it was not told may hold in a real call.
      const bool sure = result.List("MissingContextValues").empty();
      (sure ? missing : unchecked).insert(result.Text("EvalActionName"));
    }
  }
  if (!simulated) unchecked.insert(kWriteRights.begin(), kWriteRights.end());
  std::erase_if(unchecked, [&](const std::string& right) { return missing.contains(right); });
  access.missing_rights.assign(missing.begin(), missing.end());
  access.unchecked_rights.assign(unchecked.begin(), unchecked.end());
  return access;
}

}  // namespace ebb::providers::aws
