#include "providers/gce/compute.h"

#include <algorithm>
#include <chrono>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "http/pause.h"

namespace ebb::providers::gce {
namespace {

std::string WithQuery(const std::string& path, cloud::Pairs query) {
  query.emplace_back("prettyPrint", "false");
  return fmt::format("/{}?{}", path, cloud::EncodeForm(query));
}

bool IsShortage(std::string_view code) {
  return ContainsAny(code, {"RESOURCE_POOL_EXHAUSTED", "INSUFFICIENT_CAPACITY", "QUOTA"});
}

}  // namespace

std::string OperationRight(const Link& resource, std::string_view verb) {
  return fmt::format("compute.{}Operations.{}", resource.IsZonal() ? "zone" : "region", verb);
}

cloud::Fault ReadFault(const cloud::Response& response) {
  cloud::Fault fault = cloud::FaultOfStatus(response.status);
  const Json body = ParseJson(response.body).value_or(Json());
  const std::vector<Json>& errors = ListAt(body, "error.errors");
  const std::string reason =
      errors.empty() ? TextAt(body, "error.status") : TextAt(errors.front(), "reason");
  if (const std::string message = TextAt(body, "error.message"); !message.empty()) {
    fault.message = reason.empty() ? message : reason + ": " + message;
  }
  // All of these but the last come as 403, like a missing right.
  if (IsAnyOf(reason, {"rateLimitExceeded", "userRateLimitExceeded", "RESOURCE_EXHAUSTED"})) {
    fault.code = ErrorCode::kThrottled;
  } else if (reason == "quotaExceeded") {
    fault.code = ErrorCode::kOutOfCapacity;
  } else if (reason == "accessNotConfigured") {
    fault.code = ErrorCode::kFailed;
  } else if (reason == "resourceNotReady") {
    fault.code = ErrorCode::kBusy;
  }
  return fault;
}

std::optional<cloud::LaunchFailure> ReadErrors(const std::vector<Json>& errors) {
  if (errors.empty()) return {};
  cloud::LaunchFailure failure;
  for (const Json& error : errors) {
    const std::string code = TextAt(error, "code");
    if (failure.code.empty() || (IsShortage(code) && !IsShortage(failure.code)))
      failure.code = code;
    const std::string message = TextAt(error, "message");
    if (Contains(failure.message, message)) continue;
    failure.message += (failure.message.empty() ? "" : "; ") + message;
  }
  if (failure.code.empty()) failure.code = "UNKNOWN";
  failure.out_of_capacity = IsShortage(failure.code);
  return failure;
}

Operation Operation::From(const Json& resource) {
  return {.target = Link::Parse(TextAt(resource, "targetLink")),
          .name = TextAt(resource, "name"),
          .type = TextAt(resource, "operationType"),
          .request_id = TextAt(resource, "clientOperationId"),
          .status_message = TextAt(resource, "statusMessage"),
          .done = TextAt(resource, "status") == "DONE",
          .inserted = ParseTime(TextAt(resource, "insertTime")).value_or(Time()),
          .failure = ReadErrors(ListAt(resource, "error.errors"))};
}

Result<Json> Compute::Get(const std::string& path, const std::string& right,
                          cloud::Pairs query) const {
  EBB_LET(answer, client_.SendForJson({.path = WithQuery(path, std::move(query)), .right = right}));
  if (!answer.is_object()) return Fail(ErrorCode::kFailed, path + " is not a JSON object");
  return std::move(answer);
}

Result<> Compute::List(http::Method method, const std::string& path, const std::string& right,
                       std::string_view field,
                       const std::function<void(const Json&)>& visit) const {
  std::set<std::string> tokens;
  for (cloud::Pairs query;;) {
    EBB_LET(page, client_.SendForJson(
                      {.method = method, .path = WithQuery(path, query), .right = right}));
    // An empty list is absent, so an answer of another kind could pass for one.
    const Json& entries = At(page, field);
    if (!page.is_object() || !(entries.is_null() || entries.is_array())) {
      return Fail(ErrorCode::kFailed, path + " is not a list");
    }
    for (const Json& entry : ListAt(page, field)) visit(entry);
    const std::string token = TextAt(page, "nextPageToken");
    if (token.empty()) return {};
    if (!tokens.insert(token).second) return Fail(ErrorCode::kFailed, path + " repeats a page");
    query = {{"pageToken", token}};
  }
}

Result<Operation> Compute::Write(const Link& manager, std::string_view method, const Json& body,
                                 const std::string& request_id) const {
  EBB_LET(answer,
          client_.SendForJson({.method = http::Method::kPost,
                               .path = WithQuery(fmt::format("{}/{}", manager.Path(), method),
                                                 {{"requestId", request_id}}),
                               .body = Dump(body),
                               .effect = cloud::Effect::kRepeatable,
                               .right = kUpdateGroup}));
  Operation operation = Operation::From(answer);
  if (operation.name.empty()) {
    return Fail(ErrorCode::kUnreachable, fmt::format("{} gave no operation", method));
  }
  // Not `wait`, which may take two minutes, while other writes queue.
  for (Duration gap(25); !operation.done && gap < std::chrono::seconds(2); gap *= 4) {
    if (!http::Pause(gap, context_.stop())) break;
    Result<Operation> later = Poll(manager, operation.name);
    if (!later) break;
    operation = std::move(*later);
  }
  return operation;
}

Result<Operation> Compute::Poll(const Link& resource, const std::string& operation) const {
  return Get(fmt::format("{}/operations/{}", resource.Place(), http::Escape(operation)),
             OperationRight(resource, "get"))
      .map(Operation::From);
}

Result<std::vector<Operation>> Compute::RecentOperations(const Link& resource) const {
  // One page. The API cannot both filter and sort.
  EBB_LET(page, Get(resource.Place() + "/operations", OperationRight(resource, "list"),
                    {{"orderBy", "creationTimestamp desc"},
                     {"fields",
                      "items(name,targetLink,operationType,clientOperationId,status,statusMessage,"
                      "insertTime,error)"}}));
  std::vector<Operation> operations;
  for (const Json& item : ListAt(page, "items")) operations.push_back(Operation::From(item));
  return operations;
}

}  // namespace ebb::providers::gce
