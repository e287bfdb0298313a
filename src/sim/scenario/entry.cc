#include "sim/scenario/entry.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "config/flag_parser.h"
#include "sim/scenario/scenario.h"

namespace ebb::sim {
namespace {

std::string Alternatives(std::string_view word, const std::vector<std::string_view>& known) {
  const std::string_view nearest = config::NearestName(word, known);
  return nearest.empty() ? fmt::format("use one of {}", fmt::join(known, ", "))
                         : fmt::format("did you mean \"{}\"?", nearest);
}

}  // namespace

void Entry::Refuse(std::string_view problem) const {
  if (error_) return;
  error_ = Error{ErrorCode::kBadInput, std::string(problem)};
  if (!place_.empty()) error_ = error_->In(place_);
}

Entry Entry::Within(const nlohmann::json* value, std::string_view place) const {
  const bool joined = place_.empty() || place.empty() || place.starts_with('[');
  return {value, fmt::format("{}{}{}", place_, joined ? "" : ".", place), error_};
}

void Entry::Allow(const std::vector<std::string_view>& fields) const {
  for (const auto& [name, value] : Fields()) {
    if (std::ranges::count(fields, name) == 0) {
      Refuse(fmt::format("unknown field \"{}\"; {}", name, Alternatives(name, fields)));
    }
  }
}

Entry Entry::operator[](std::string_view field) const {
  const std::string key(field);
  return Within(is_map() && value_->contains(key) ? &value_->at(key) : nullptr, field);
}

Entry Entry::Need(std::string_view field) const {
  Entry entry = (*this)[field];
  if (!entry.present()) Refuse(fmt::format("\"{}\" is missing", field));
  return entry;
}

std::vector<Entry> Entry::Items() const {
  std::vector<Entry> items;
  if (present() && !is_list()) Refuse("must be a list");
  for (std::size_t index = 0; is_list() && index < value_->size(); ++index) {
    const nlohmann::json& item = (*value_)[index];
    const bool named = item.is_object() && item.contains("name") && item["name"].is_string();
    const std::string label = named ? item["name"].get<std::string>() : std::to_string(index);
    items.push_back(Within(&item, "[" + label + "]"));
  }
  return items;
}

std::vector<std::pair<std::string, Entry>> Entry::Fields() const {
  std::vector<std::pair<std::string, Entry>> fields;
  if (present() && !is_map()) Refuse("must be a map of fields");
  if (!is_map()) return fields;
  for (const auto& [name, value] : value_->items()) fields.emplace_back(name, Within(&value, name));
  return fields;
}

std::vector<std::pair<Duration, Entry>> Entry::Timed() const {
  std::map<Duration, Entry> by_time;
  for (const auto& [key, value] : Fields()) {
    if (!by_time.emplace(value.LengthOf(key), value).second) value.Refuse("this time comes twice");
  }
  return {by_time.begin(), by_time.end()};
}

std::pair<Entry, Entry> Entry::Ends() const {
  if (!is_list()) return {*this, *this};
  const std::vector<Entry> items = Items();
  if (items.size() == 2) return {items[0], items[1]};
  Refuse("must be one value, or [low, high]");
  return {*this, *this};
}

std::string Entry::Text(std::string_view fallback) const {
  if (is_map() || is_list()) Refuse("must be a single value");
  if (!present() || value_->is_structured()) return std::string(fallback);
  return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

Symbol Entry::Name(std::string_view fallback) const {
  constexpr std::size_t kLongestName = 63;
  const std::string name = Text(fallback);
  const auto allowed = [](char c) { return IsDigit(c) || (c >= 'a' && c <= 'z') || c == '-'; };
  if (present() &&
      (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, allowed))) {
    Refuse("must be 1 to 63 lower-case letters, digits and dashes");
  }
  return name;
}

std::size_t Entry::Choice(const std::vector<std::string_view>& choices) const {
  const std::string word = Text(choices.front());
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return found - choices.begin();
  Refuse(fmt::format("\"{}\" is not known; {}", word, Alternatives(word, choices)));
  return 0;
}

bool Entry::Flag() const {
  if (present() && !value_->is_boolean()) Refuse("must be true or false");
  return present() && *value_ == true;
}

double Entry::Number(double fallback, double max) const {
  if (!present()) return fallback;
  const double number = value_->is_number() ? value_->get<double>() : -1;
  if (number >= 0 && number <= max) return number;
  Refuse(fmt::format("must be a number from 0 to {}", max));
  return fallback;
}

std::int32_t Entry::Count(std::int32_t fallback, std::int32_t min, std::int32_t max) const {
  if (!present()) return fallback;
  const double number = value_->is_number() ? value_->get<double>() : -1;
  if (number >= min && number <= max && number == std::floor(number)) {
    return static_cast<std::int32_t>(number);
  }
  Refuse(fmt::format("must be a whole number from {} to {}", min, max));
  return fallback;
}

Duration Entry::LengthOf(const std::string& text) const {
  const Result<Duration> length = ParseDuration(text);
  if (length && *length >= Duration(0) && *length <= kLongestSimulation) return *length;
  Refuse(fmt::format("\"{}\" is not a duration of up to a year, such as 90s, 1h30m or 168h", text));
  return {};
}

Duration Entry::Length(Duration fallback) const { return present() ? LengthOf(Text()) : fallback; }

Quantity Entry::Amount(Quantity fallback) const {
  if (!present()) return fallback;
  const Result<Quantity> amount = Quantity::Parse(Text());
  if (amount && *amount >= Quantity()) return *amount;
  Refuse(fmt::format("\"{}\" is not an amount, such as 2, 500m or 4Gi", Text()));
  return fallback;
}

std::vector<Label> Entry::Pairs() const {
  std::vector<Label> pairs;
  for (const auto& [key, value] : Fields()) pairs.emplace_back(key, value.Text());
  return pairs;
}

}  // namespace ebb::sim
