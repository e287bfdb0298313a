#include "sim/change_trace.h"

#include <string>

namespace ebb::sim {
namespace {

std::string TracedState(const NodePtr& node) {
  if (!node) return "gone";
  std::string state = node->IsReady() ? "ready" : "unready";
  if (node->unschedulable) state += " cordoned";
  for (const Taint& taint : node->taints) state += " " + taint.key.str();
  return state;
}

std::string TracedState(const PodPtr& pod) {
  if (!pod) return "gone";
  if (pod->node.empty()) return fmt::format("pending cpu={}m", pod->requests().cpu);
  const char* stage = pod->ready ? "ready" : "unready";
  if (pod->deleted) stage = "terminating";
  if (pod->IsFinished()) stage = "finished";
  return fmt::format("{} node={}", stage, pod->node);
}

template <typename Pointer>
void TraceKind(Stage& stage, std::string_view kind) {
  stage.store.On<Pointer>([&stage, kind](const Pointer& before, const Pointer& after) {
    const std::string state = TracedState(after);
    if (state == TracedState(before)) return;
    stage.trace(stage.agenda.elapsed(),
                fmt::format("{} {} {}", kind, KeyOf(after ? after : before).ToString(), state));
  });
}

}  // namespace

void TraceChanges(Stage& stage) {
  TraceKind<NodePtr>(stage, "node");
  TraceKind<PodPtr>(stage, "pod");
}

}  // namespace ebb::sim
