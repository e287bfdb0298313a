#include "observe/outlook.h"

#include <variant>

#include "model/overloaded.h"
#include "observe/happening_words.h"

namespace ebb::observe {

void Outlook::Apply(Time at, const ports::Happening& happening) {
  const auto set_wait = [&](const NodePtr& node, std::string waits) {
    if (const auto found = removals.find(node->name); found != removals.end()) {
      found->second.waits = std::move(waits);
    }
  };
  std::visit(Overloaded{
                 [&](const ports::LeadershipChanged& change) { leading = change.leading; },
                 [&](const ports::Heartbeat& beat) { leading = beat.leading; },
                 [&](const ports::Trouble& trouble) {
                   troubles[{trouble.with, trouble.subject}] = trouble;
                 },
                 [&](const ports::Recovered& over) { troubles.erase({over.with, over.subject}); },
                 [&](const ports::RemovalStarted& started) {
                   removals[started.removal.node->name] = {started.removal.group, at};
                 },
                 [&](const ports::RemovalWaiting& wait) { set_wait(wait.node, WaitsFor(wait)); },
                 [&](const ports::PodEvicted& evicted) { set_wait(evicted.node, {}); },
                 [&](const ports::NodeRemoved& removed) { set_wait(removed.node, {}); },
                 [&](const ports::RemovalAborted& aborted) { removals.erase(aborted.node->name); },
                 [](const auto&) {},
             },
             happening);
  if (leading) return;
  plan = nullptr;
  removals.clear();
}

void Outlook::Apply(const ports::Decision& decision) {
  leading = true;
  plan = std::make_shared<const Plan>(decision.plan);
  if (*policy != decision.policy) policy = std::make_shared<const Policy>(decision.policy);
  // A removal lasts until its Node object has gone.
  std::erase_if(removals,
                [&](const auto& entry) { return plan->FindNode(entry.first) == nullptr; });
}

}  // namespace ebb::observe
