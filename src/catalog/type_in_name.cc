#include "catalog/type_in_name.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace ebb::catalog {
namespace {

constexpr std::size_t kMostWordsInType = 6;

std::vector<std::string> WordsOfName(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char c : Lower(name)) {
    if (IsDigit(c) || (c >= 'a' && c <= 'z')) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

}  // namespace

void TypeInName::Add(std::span<const InstanceType> types) {
  for (const InstanceType& type : types) {
    const std::vector<std::string> words = WordsOfName(type.name.view());
    const auto add = [&](std::span<const std::string> spelt) {
      const auto [entry, added] =
          by_letters_.try_emplace(fmt::to_string(fmt::join(spelt, "")), &type);
      if (!added && entry->second != &type) entry->second = nullptr;
    };
    add(words);
    // An AKS pool's name is too short for `Standard`. Without a version, the rest could be
    // anything.
    if (type.cloud == Cloud::kAzure && words.size() > 2) add(std::span(words).subspan(1));
  }
}

const InstanceType* TypeInName::Find(std::string_view name) const {
  const std::vector<std::string> words = WordsOfName(name);
  const InstanceType* only = nullptr;
  for (std::size_t first = 0; first < words.size(); ++first) {
    const InstanceType* longest = nullptr;
    std::size_t its_last = first;
    std::string letters;
    for (std::size_t last = first; last < std::min(words.size(), first + kMostWordsInType);
         ++last) {
      const auto found = by_letters_.find(letters += words[last]);
      if (found == by_letters_.end()) continue;
      longest = found->second;
      its_last = last;
    }
    if (longest == nullptr) continue;
    if (only != nullptr && only != longest) return nullptr;
    only = longest;
    first = its_last;
  }
  return only;
}

bool IsNamedSpot(std::string_view name) {
  return std::ranges::any_of(WordsOfName(name), [](const std::string& word) {
    return IsAnyOf(word, {"spot", "preemptible"});
  });
}

}  // namespace ebb::catalog
