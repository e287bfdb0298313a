// Rule 8: a replica never goes quiet.

#include "model/overloaded.h"
#include "sim/checker.h"

namespace ebb::sim {
namespace {

/// How long something may be wrong before the replica must have said so.
constexpr Duration kTimeToSpeak = std::chrono::minutes(1);

}  // namespace

void Checker::ProviderAnswered(Conduct& replica, Time asked, bool well) {
  if (asked < replica.role_since) return;  // An earlier term's call is nobody's any more.
  if (well) {
    replica.provider_unreported.reset();
  } else if (!replica.provider_trouble && !replica.provider_unreported) {
    replica.provider_unreported = stage_.agenda.now();
  }
}

void Checker::WatchChanged(Conduct& replica, Kind kind, bool in_sync) {
  if (in_sync) {
    replica.out_of_sync.erase(kind);
    if (replica.out_of_sync.empty()) replica.watch_unreported.reset();
    return;
  }
  replica.out_of_sync.insert(kind);
  if (replica.watch_troubles.empty() && !replica.watch_unreported) {
    replica.watch_unreported = stage_.agenda.now();
  }
}

void Checker::EvictionRefused(Conduct& replica, const Symbol& node) {
  if (!replica.drain_troubles.contains(node)) {
    replica.drain_unreported.try_emplace(node, stage_.agenda.now());
  }
}

void Checker::Heard(Conduct& replica, const ports::Happening& happening) {
  replica.last_word = stage_.agenda.now();
  const auto told_of = [&](const NodePtr& node) {
    replica.drain_troubles.insert(node->name);
    replica.drain_unreported.erase(node->name);
  };
  std::visit(Overloaded{[&](const ports::LeadershipChanged& change) {
                          replica.leading = change.leading;
                          replica.role_since = stage_.agenda.now();
                          replica.provider_unreported.reset();
                          replica.drain_unreported.clear();
                          replica.removing.clear();
                        },
                        [&](const ports::Trouble& trouble) {
                          if (trouble.with == ports::Dependency::kProvider) {
                            replica.provider_trouble = true;
                            replica.provider_unreported.reset();
                          } else if (trouble.with == ports::Dependency::kWatch) {
                            replica.watch_troubles.insert(trouble.subject);
                            replica.watch_unreported.reset();
                          }
                        },
                        [&](const ports::Recovered& news) {
                          if (news.with == ports::Dependency::kProvider) {
                            replica.provider_trouble = false;
                          } else if (news.with == ports::Dependency::kWatch) {
                            replica.watch_troubles.erase(news.subject);
                          }
                        },
                        [&](const ports::ScaleUpStarted& started) {
                          stated_causes_[started.scale_up.group] = started.scale_up.cause;
                        },
                        [&](const ports::RemovalStarted& started) {
                          if (started.resumed) replica.removing.insert(started.removal.node->name);
                        },
                        [&](const ports::RemovalWaiting& waiting) { told_of(waiting.node); },
                        [&](const ports::EvictionFailed& failure) { told_of(failure.node); },
                        [&](const ports::NodeRemoved& removed) { told_of(removed.node); },
                        [&](const ports::RemovalAborted& aborted) {
                          told_of(aborted.node);
                          replica.removing.erase(aborted.node->name);
                        },
                        [](const auto&) {}},
             happening);
}

void Checker::CheckVoice(Conduct& replica) {
  const Time overdue = stage_.agenda.now() - kTimeToSpeak;
  if (replica.last_word + policy_.scan_interval < overdue)
    Report(Breach::kSilent, replica.identity);
  if (!replica.leading) return;
  if (replica.provider_unreported.value_or(kNever) < overdue) {
    Report(Breach::kSilentAboutProvider, replica.identity);
  }
  if (replica.watch_unreported.value_or(kNever) < overdue) {
    Report(Breach::kSilentAboutWatch, replica.identity);
  }
  for (const auto& [node, since] : replica.drain_unreported) {
    if (since < overdue && cluster_.FindNode(node)) Report(Breach::kSilentAboutDrain, node.view());
  }
}

}  // namespace ebb::sim
