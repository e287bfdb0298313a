#include "cel/scanner.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"

namespace ebb::cel {
namespace {

bool IsWordPart(char c) {
  return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::optional<std::uint64_t> NumberInBase(std::string_view digits, int base) {
  std::uint64_t number = 0;
  const auto [end, fault] =
      std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  if (fault != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

}  // namespace

bool Scanner::AtInteger() const {
  const std::string_view digits = rest().substr(rest().starts_with('-') ? 1 : 0);
  return !digits.empty() && IsDigit(digits[0]);
}

bool Scanner::AtString() const {
  return StartsWithAny(rest(), {"'", "\"", "r'", "r\"", "R'", "R\""});
}

bool Scanner::Take(std::string_view token) {
  if (IsWordPart(token[0]) ? NextWord() != token : !rest().starts_with(token)) return false;
  Skip(token.size());
  return true;
}

Result<> Scanner::Expect(std::string_view token) {
  if (!Take(token)) return Unexpected();
  return {};
}

Result<std::string_view> Scanner::TakeName() {
  const std::string_view name = NextWord();
  if (name.empty() || IsDigit(name[0])) return Unexpected();
  Skip(name.size());
  return name;
}

Result<std::int64_t> Scanner::TakeInteger() {
  const bool negative = Take("-");
  const std::string_view word = NextWord();
  const auto size =
      word.starts_with("0x") ? NumberInBase(word.substr(2), 16) : NumberInBase(word, 10);
  if (!size || *size > std::uint64_t{INT64_MAX} + (negative ? 1 : 0)) return Unexpected();
  const std::string_view after = rest().substr(word.size());
  if (after.size() > 1 && after[0] == '.' && IsDigit(after[1])) {
    return Fail(ErrorCode::kUnsupported, "a number with a fraction");
  }
  Skip(word.size());
  return static_cast<std::int64_t>(negative ? 0 - *size : *size);
}

Result<std::string> Scanner::TakeString() {
  const bool raw = IsWordPart(rest()[0]);
  position_ += raw ? 1 : 0;
  const std::string_view quote = rest().substr(0, StartsWithAny(rest(), {"'''", R"(""")"}) ? 3 : 1);
  position_ += quote.size();
  std::string text;
  while (!rest().starts_with(quote)) {
    const std::size_t length = AtEnd() ? 0 : FirstCodePoint(rest()).length;
    if (length == 0 || rest()[0] == '\r' || (rest()[0] == '\n' && quote.size() == 1)) {
      return Unexpected();
    }
    if (rest()[0] == '\\' && !raw) {
      EBB_TRY(TakeEscape(text));
    } else {
      text += rest().substr(0, length);
      position_ += length;
    }
  }
  Skip(quote.size());
  return text;
}

Result<> Scanner::TakeEscape(std::string& text) {
  constexpr std::string_view kLetters = R"(abfnrtv\?"'`)";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?\"'`";
  if (rest().size() < 2) return Unexpected();
  const char letter = rest()[1];
  if (const std::size_t index = kLetters.find(letter); index != std::string_view::npos) {
    text += kMeanings[index];
    position_ += 2;
    return {};
  }
  const bool octal = letter >= '0' && letter <= '3';
  if (!octal && !Contains("xXuU", rest().substr(1, 1))) return Unexpected();
  const std::size_t length = letter == 'U' ? 10 : letter == 'u' ? 6 : 4;
  if (rest().size() < length) return Unexpected();
  const auto value = NumberInBase(rest().substr(0, length).substr(octal ? 1 : 2), octal ? 8 : 16);
  if (!value || *value > 0x10FFFF || (*value >= 0xD800 && *value <= 0xDFFF)) return Unexpected();
  AppendUtf8(static_cast<char32_t>(*value), text);
  position_ += length;
  return {};
}

tl::unexpected<Error> Scanner::Unexpected() const {
  if (AtEnd()) return Fail(ErrorCode::kUnsupported, "an expression that breaks off");
  const std::string_view token = NextWord().empty() ? rest().substr(0, 1) : NextWord();
  const bool printable = token[0] > ' ' && token[0] <= '~';
  return Fail(ErrorCode::kUnsupported,
              fmt::format("{} at byte {}", printable ? fmt::format("`{}`", token) : "the text",
                          position_ + 1));
}

std::string_view Scanner::NextWord() const {
  const std::string_view text = rest();
  return {text.begin(), std::ranges::find_if_not(text, IsWordPart)};
}

void Scanner::Skip(std::size_t bytes) {
  position_ += bytes;
  while (!AtEnd()) {
    if (rest().starts_with("//")) {
      position_ = std::min(source_.find('\n', position_), source_.size());
    } else if (IsBlank(rest()[0]) || rest()[0] == '\f') {
      ++position_;
    } else {
      return;
    }
  }
}

}  // namespace ebb::cel
