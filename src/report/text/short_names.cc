#include "report/text/short_names.h"

#include <cstddef>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

namespace ebb::report {
namespace {

constexpr std::string_view kElision = "…";
/// A name up to this length is read at a glance.
constexpr std::size_t kShortEnough = 24;
/// Kubernetes makes its hashes and random suffixes of these.
constexpr std::string_view kGeneratedLetters = "bcdfghjklmnpqrstvwxz2456789";

bool MadeOf(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

/// Takes the last word and its dash off `text`.
std::string_view TakeLastWord(std::string_view& text) {
  const std::size_t dash = text.rfind('-');
  if (dash == std::string_view::npos) return {};
  const std::string_view word = text.substr(dash + 1);
  text = text.substr(0, dash);
  return word;
}

/// Of `CLUSTER-POOL`. Both may have dashes, and GKE may have cut either short.
std::string_view GkePoolIn(std::string_view both, const Node& node) {
  static const Symbol kPoolLabel = "cloud.google.com/gke-nodepool";
  const std::string_view pool = node.labels.Get(kPoolLabel).view();
  for (auto at = both.find('-'); at < both.size() - 1; at = both.find('-', at + 1)) {
    if (pool.starts_with(both.substr(at + 1))) return both.substr(at + 1);
  }
  return both;
}

/// Depends on no other node, so a node's short name stays the same as others come and go.
std::string Abbreviated(const Node& node) {
  const std::string_view name = node.name.view();
  if (name.ends_with(".internal")) return std::string(name.substr(0, name.find('.')));
  if (name.size() <= kShortEnough) return {};
  std::string_view head = name;
  std::string_view tail = TakeLastWord(head);
  const std::string_view hash = TakeLastWord(head);
  const bool cloud_hash = head.size() > 4 && hash.size() == 8 && MadeOf(hash, "0123456789abcdef");
  if (cloud_hash && (head.starts_with("gke-") || head.starts_with("gk3-"))) {
    head = GkePoolIn(head.substr(4), node);
  } else if (cloud_hash && head.starts_with("aks-")) {
    head.remove_prefix(4);
    if (tail.starts_with("vmss")) tail.remove_prefix(4);
  } else if (tail.size() != 5 || hash.size() < 5 || !MadeOf(tail, kGeneratedLetters) ||
             !MadeOf(hash, kGeneratedLetters)) {
    return {};
  }
  return fmt::format("{}{}{}", head, kElision, tail);
}

}  // namespace

ShortNames::ShortNames(const Cluster& cluster) {
  std::unordered_map<std::string, int> meanings;
  for (const NodeGroup& group : cluster.groups()) ++meanings[group.name.str()];
  for (const NodePtr& node : cluster.Nodes()) {
    ++meanings[node->name.str()];
    std::string name = Abbreviated(*node);
    if (name.empty()) continue;
    ++meanings[name];
    short_.emplace(node->name, std::move(name));
  }
  std::erase_if(short_, [&](const auto& entry) { return meanings.at(entry.second) > 1; });
}

const std::string& ShortNames::Of(const Symbol& node) const {
  const auto found = short_.find(node);
  return found == short_.end() ? node.str() : found->second;
}

Symbol ShortNames::Whole(std::string_view short_name) const {
  std::string wanted(short_name);
  if (const std::size_t dots = wanted.find("..."); dots != std::string::npos) {
    wanted.replace(dots, 3, kElision);
  }
  for (const auto& [node, name] : short_) {
    if (name == wanted) return node;
  }
  return {};
}

}  // namespace ebb::report
