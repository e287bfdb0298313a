#include "kube/event_writer.h"

#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "kube/documents.h"
#include "kube/paths.h"

namespace ebb::kube {
namespace {

constexpr std::size_t kMaxRememberedEvents = 4096;

Json EventDocument(const ports::Event& event, const ObjectKey& key, const std::string& now) {
  return {{"apiVersion", "v1"},
          {"kind", "Event"},
          {"metadata", {{"namespace", key.ns.str()}, {"name", key.name.str()}}},
          {"involvedObject",
           {{"apiVersion", event.api_version.str()},
            {"kind", event.about.kind.str()},
            {"namespace", event.about.key.ns.str()},
            {"name", event.about.key.name.str()},
            {"uid", event.uid}}},
          {"type", event.warning ? "Warning" : "Normal"},
          {"reason", event.reason},
          {"message", event.message},
          {"source", {{"component", event.component}}},
          {"reportingComponent", event.component},
          {"firstTimestamp", now},
          {"lastTimestamp", now},
          {"count", 1}};
}

/// The object's name, short enough to take the time that makes it unique.
std::string EventName(std::string_view about) {
  about = about.substr(0, 230);
  while (about.ends_with('.') || about.ends_with('-')) about.remove_suffix(1);
  return fmt::format("{}.{:x}", about, std::chrono::system_clock::now().time_since_epoch().count());
}

}  // namespace

Result<> EventWriter::Write(const Client& client, const ports::Event& event) {
  const Symbol ns = event.about.key.ns.empty() ? Symbol("default") : event.about.key.ns;
  const std::string now = FormatTime(WallTime());
  std::string identity = fmt::format("{} {} {} {} {}", event.about.ToString(), event.uid,
                                     event.warning, event.reason, event.message);
  if (const auto found = recorded_.find(identity); found != recorded_.end()) {
    Recorded& first = found->second;
    const auto patched =
        SendJson(client, http::Method::kPatch, ObjectPath("v1", "events", {ns, first.name}),
                 {{"count", ++first.count}, {"lastTimestamp", now}}, kMergePatch);
    if (patched) return {};
    // It has expired, or may not be patched: a new one serves too.
    if (patched.error().code != ErrorCode::kNotFound && !IsForbidden(patched.error())) {
      return Fail(patched.error());
    }
  }
  const std::string name = EventName(event.about.key.name.view());
  EBB_TRY(SendJson(client, http::Method::kPost, CollectionPath("v1", "events", ns.view()),
                   EventDocument(event, {ns, name}, now)));
  if (recorded_.size() >= kMaxRememberedEvents) recorded_.clear();
  recorded_[std::move(identity)] = {name};
  return {};
}

Result<bool> MayRecordEvents(const Client& client) {
  constexpr std::string_view kVersion = "authorization.k8s.io/v1";
  const Json wanted = {{"verb", "create"}, {"resource", "events"}};
  EBB_LET(review, SendJson(client, http::Method::kPost,
                           CollectionPath(kVersion, "selfsubjectaccessreviews"),
                           {{"apiVersion", kVersion},
                            {"kind", "SelfSubjectAccessReview"},
                            {"spec", {{"resourceAttributes", wanted}}}}));
  return FlagAt(review, "status.allowed");
}

}  // namespace ebb::kube
