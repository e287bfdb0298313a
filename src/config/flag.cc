#include "config/flag.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::config {
namespace {

template <typename T, typename Parse, typename Format>
Binding BindSingle(T& variable, std::string_view placeholder, Parse parse, Format format) {
  return {placeholder,
          [&variable, parse](std::string_view text) -> Result<> {
            EBB_LET(value, parse(text));
            variable = static_cast<T>(value);
            return {};
          },
          [&variable, format] { return std::vector<std::string>{format(variable)}; }};
}

Result<Duration> ParseFlagDuration(std::string_view text, Duration min) {
  EBB_LET(duration, ParseDuration(text));
  if (duration < min) return BadInput("it must be at least " + FormatDuration(min));
  return duration;
}

template <typename Number>
bool ReadWholeNumber(std::string_view text, Number& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc() && stop == end;
}

}  // namespace

void Append(FlagTable& table, FlagTable more) {
  table.insert(table.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

const Flag* FindFlag(const FlagTable& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Flag::name);
  return found == table.end() ? nullptr : &*found;
}

Result<bool> ParseFlagBool(std::string_view text) {
  for (const std::string_view word : {"true", "True", "TRUE", "t", "T", "1"}) {
    if (text == word) return true;
  }
  for (const std::string_view word : {"false", "False", "FALSE", "f", "F", "0"}) {
    if (text == word) return false;
  }
  return BadInput("it must be true or false");
}

Result<std::int64_t> ParseFlagInt(std::string_view text, std::int64_t min, std::int64_t max) {
  std::int64_t number = 0;
  if (!ReadWholeNumber(text, number)) {
    return BadInput(fmt::format("\"{}\" is not a whole number", text));
  }
  if (number < min) return BadInput(fmt::format("it must be at least {}", min));
  if (number > max) return BadInput(fmt::format("it must be at most {}", max));
  return number;
}

Result<double> ParseFlagNumber(std::string_view text, double min, double max) {
  double number = 0;
  if (!ReadWholeNumber(text, number) || !std::isfinite(number)) {
    return BadInput(fmt::format("\"{}\" is not a number", text));
  }
  if (number < min) return BadInput(fmt::format("it must be at least {}", min));
  if (number > max) return BadInput(fmt::format("it must be at most {}", max));
  return number;
}

std::vector<std::string_view> SplitFlagList(std::string_view text, char separator) {
  return text.empty() ? std::vector<std::string_view>() : Split(text, separator);
}

Result<std::size_t> ParseChoice(std::string_view word, std::string_view choices) {
  const std::vector<std::string_view> words = SplitFlagList(choices, '|');
  std::string listed;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == word) return i;
    if (i > 0) listed += i + 1 == words.size() ? " or " : ", ";
    listed += words[i];
  }
  return BadInput("it must be " + listed);
}

std::string ChoiceAt(std::size_t position, std::string_view choices) {
  return std::string(SplitFlagList(choices, '|').at(position));
}

Binding Bind(bool& variable) {
  return BindSingle(variable, "", ParseFlagBool, [](bool on) { return on ? "true" : "false"; });
}

Binding Bind(std::int32_t& variable, std::int32_t min, std::int32_t max) {
  return BindSingle(
      variable, "N", [=](std::string_view text) { return ParseFlagInt(text, min, max); },
      [](std::int32_t number) { return std::to_string(number); });
}

Binding Bind(std::uint64_t& variable) {
  return BindSingle(
      variable, "N",
      [](std::string_view text) -> Result<std::uint64_t> {
        std::uint64_t number = 0;
        if (!ReadWholeNumber(text, number)) return BadInput("it must be a whole number from 0");
        return number;
      },
      [](std::uint64_t number) { return std::to_string(number); });
}

Binding Bind(double& variable, double min, double max) {
  return BindSingle(
      variable, "NUMBER", [=](std::string_view text) { return ParseFlagNumber(text, min, max); },
      [](double number) { return fmt::format("{}", number); });
}

Binding Bind(Duration& variable, Duration min) {
  return BindSingle(
      variable, "DURATION", [=](std::string_view text) { return ParseFlagDuration(text, min); },
      FormatDuration);
}

Binding Bind(std::optional<Duration>& variable) {
  return {"DURATION",
          [&variable](std::string_view text) -> Result<> {
            EBB_LET(duration, ParseFlagDuration(text, Duration(0)));
            variable = duration;
            return {};
          },
          [&variable] {
            return variable ? std::vector{FormatDuration(*variable)} : std::vector<std::string>();
          }};
}

Binding Bind(std::optional<Time>& variable) {
  return {"TIME",
          [&variable](std::string_view text) -> Result<> {
            variable = ParseTime(text);
            if (variable) return {};
            return BadInput("it must be an RFC 3339 time, such as 2026-01-31T09:30:00Z");
          },
          [&variable] {
            return variable ? std::vector{FormatTime(*variable)} : std::vector<std::string>();
          }};
}

Binding Bind(std::string& variable, std::string_view placeholder) {
  return BindSingle(
      variable, placeholder, [](std::string_view text) { return Result<std::string_view>(text); },
      [](const std::string& text) { return text; });
}

Binding Bind(Symbol& variable, std::string_view placeholder) {
  return BindSingle(
      variable, placeholder, [](std::string_view text) { return Result<std::string_view>(text); },
      [](const Symbol& symbol) { return symbol.str(); });
}

Binding Bind(std::vector<std::string>& variable, std::string_view placeholder) {
  return {placeholder,
          [&variable](std::string_view text) -> Result<> {
            variable.emplace_back(text);
            return {};
          },
          [&variable] { return variable; }, true};
}

Binding Bind(std::vector<Symbol>& variable, std::string_view placeholder) {
  return {placeholder,
          [&variable](std::string_view text) -> Result<> {
            variable.emplace_back(text);
            return {};
          },
          [&variable] {
            std::vector<std::string> texts;
            texts.reserve(variable.size());
            for (const Symbol& symbol : variable) texts.push_back(symbol.str());
            return texts;
          },
          true};
}

Binding BindChoice(std::string& variable, std::string_view choices) {
  return BindSingle(
      variable, choices,
      [choices](std::string_view word) -> Result<std::string_view> {
        EBB_TRY(ParseChoice(word, choices));
        return word;
      },
      [](const std::string& word) { return word; });
}

}  // namespace ebb::config
