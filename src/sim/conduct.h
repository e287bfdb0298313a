#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/kind.h"
#include "model/symbol.h"
#include "model/time.h"

namespace ebb::sim {

/// What the world has seen of one replica since it started: what it read, wrote and said.
struct Conduct {
  std::string identity;
  /// When the Lease last took its renewal; unset if it holds none.
  std::optional<Time> renewed;
  /// Watches that have not listed yet, or that it was told are broken.
  std::set<Kind> out_of_sync;
  /// By node: when it began its last read that was answered.
  HashMap<Symbol, Time> node_read;
  HashMap<Symbol, Time> pods_read;
  std::optional<Time> all_nodes_read;
  /// Nodes that it has tainted, taken over or evicted from, and has not said that it gave up.
  std::set<Symbol> removing;
  std::set<Symbol> evicting;

  // Each is set while something is wrong, and the replica has not said so.
  std::optional<Time> provider_unreported;
  std::optional<Time> watch_unreported;
  std::map<Symbol, Time> drain_unreported;
  // What it has said.
  bool leading = false;
  Time role_since;
  bool provider_trouble = false;
  std::set<std::string> watch_troubles;
  std::set<Symbol> drain_troubles;
  Time last_word;
};

}  // namespace ebb::sim
