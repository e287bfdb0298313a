#pragma once

#include <map>
#include <string>

#include "control/node_change.h"

namespace ebb::control {

/// Sets and lifts the taint of nodes that wait for their jobs. Each plan says it afresh from the
/// taints that it sees, so nothing else is kept.
class Closures {
 public:
  explicit Closures(Context& context) : context_(context) {}

  void Start(const Plan& plan);
  void Advance();

 private:
  struct Work {
    bool closes = true;
    NodeChange change;
  };

  void Begin(const NodePtr& node, bool closes);

  Context& context_;
  std::map<Symbol, Work> work_;
  /// The mirror's version of each node that was dealt with, since it may not show that yet.
  std::map<Symbol, std::string> handled_;
};

}  // namespace ebb::control
