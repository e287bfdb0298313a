#include "model/shape.h"

#include <algorithm>
#include <utility>

#include "model/well_known.h"

namespace ebb {
namespace {

// Sums stay exact until the end, because the scheduler rounds a pod's total only once.

Quantity& EntryFor(ResourceList& list, const Symbol& name) {
  const auto found = std::ranges::find(list, name, &ResourceList::value_type::first);
  return found != list.end() ? found->second : list.emplace_back(name, Quantity()).second;
}

void AddTo(ResourceList& total, const ResourceList& more) {
  for (const auto& [name, quantity] : more) {
    Quantity& entry = EntryFor(total, name);
    entry = entry + quantity;
  }
}

void RaiseTo(ResourceList& total, const ResourceList& floor) {
  for (const auto& [name, quantity] : floor) {
    Quantity& entry = EntryFor(total, name);
    entry = std::max(entry, quantity);
  }
}

/// During a resize a container holds the most of what it asks for, was given, and runs with.
ResourceList HeldBy(const Container& container, bool infeasible) {
  const bool resizing = !container.allocated.empty() || !container.enacted.empty();
  ResourceList held = resizing && infeasible ? ResourceList() : container.requests;
  RaiseTo(held, container.allocated);
  RaiseTo(held, container.enacted);
  return held;
}

/// The larger of what the pod needs while it runs and while it starts.
ResourceList PeakOf(const Shape& shape, bool sidecars_keep_running) {
  ResourceList running;
  ResourceList starting;
  for (const Container& container : shape.containers) {
    ResourceList held = HeldBy(container, shape.resize_infeasible);
    if (container.role == ContainerRole::kRegular ||
        (container.role == ContainerRole::kSidecar && sidecars_keep_running)) {
      AddTo(running, held);
    } else {
      AddTo(held, running);  // Only sidecars come before an init container.
      RaiseTo(starting, held);
    }
  }
  RaiseTo(running, starting);
  for (const auto& [name, quantity] : shape.pod_requests) {
    if (name == known::kCpu || name == known::kMemory || name.view().starts_with("hugepages-")) {
      EntryFor(running, name) = quantity;
    }
  }
  AddTo(running, shape.overhead);
  return running;
}

Demand DemandOf(const Shape& shape) {
  Demand demand;
  demand.requests = Resources::From(PeakOf(shape, true));
  ResourceList regular;
  bool has_sidecar = false;
  for (const Container& container : shape.containers) {
    if (container.role == ContainerRole::kRegular) AddTo(regular, container.requests);
    has_sidecar |= container.role == ContainerRole::kSidecar;
  }
  demand.containers_only = Resources::From(regular);
  demand.sidecars_as_init = has_sidecar ? Resources::From(PeakOf(shape, false)) : demand.requests;
  return demand;
}

}  // namespace

Shared<Shape> MakeShape(Shape shape) {
  shape.demand = DemandOf(shape);
  return Shared<Shape>(std::move(shape));
}

}  // namespace ebb
