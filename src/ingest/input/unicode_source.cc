#include "ingest/input/unicode_source.h"

#include <algorithm>
#include <cstddef>
#include <cwchar>
#include <locale>
#include <string>
#include <string_view>

#include "ingest/text.h"

namespace ebb::ingest {
namespace {

class Utf16Source final : public ByteSource {
 public:
  /// `input` is past the byte-order mark.
  Utf16Source(Window& input, bool big_endian) : input_(input), big_endian_(big_endian) {}

  Result<std::size_t> Read(char* to, std::size_t capacity) override {
    if (unread_.empty()) EBB_TRY(Convert());
    const std::size_t count = unread_.copy(to, capacity);
    unread_.remove_prefix(count);
    return count;
  }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;

  void PeekUnits() {
    const std::string_view bytes = input_.Peek(kBlockBytes).substr(0, kBlockBytes);
    units_.resize(bytes.size() / 2);
    for (std::size_t at = 0; at < units_.size(); ++at) {
      const auto first = static_cast<unsigned char>(bytes[2 * at]);
      const auto second = static_cast<unsigned char>(bytes[2 * at + 1]);
      units_[at] = static_cast<char16_t>(big_endian_ ? first << 8U | second : second << 8U | first);
    }
  }

  Result<> Convert() {
    // Not iconv, whose modules a static program does not have.
    using ToUtf8 = std::codecvt<char16_t, char, std::mbstate_t>;
    PeekUnits();
    std::mbstate_t state{};
    const char16_t* from = nullptr;
    char* to = nullptr;
    const bool invalid =
        std::use_facet<ToUtf8>(std::locale::classic())
            .out(state, units_.data(), units_.data() + units_.size(), from, block_.data(),
                 block_.data() + block_.size(), to) == ToUtf8::error;
    unread_ = {block_.data(), to};
    input_.Skip(2 * static_cast<std::size_t>(from - units_.data()), CountLines(unread_));
    // The text before a fault is given first, and the next call meets the fault again.
    if (!unread_.empty()) return {};
    if (invalid) return Fail(AtLine(input_.line(), "the UTF-16 text is damaged"));
    if (const auto& error = input_.error()) return Fail(*error);
    return {};
  }

  Window& input_;
  const bool big_endian_;
  std::u16string units_;
  /// Two bytes become at most three.
  std::string block_ = std::string(kBlockBytes / 2 * 3, '\0');
  std::string_view unread_;
};

/// Fails only when read, since each reader has its own way with a folder's unreadable files.
class UnreadableSource final : public ByteSource {
 public:
  Result<std::size_t> Read(char* /*to*/, std::size_t /*capacity*/) override {
    return Fail(AtLine(1, kUnknownEncoding));
  }
};

}  // namespace

std::unique_ptr<ByteSource> DecodeWideText(Window& input) {
  const std::string_view head = input.Peek(4).substr(0, 4);
  const bool utf32 = head == std::string_view("\xFF\xFE\0\0", 4);
  if (StartsWithAny(head, {"\xFF\xFE", "\xFE\xFF"}) && !utf32) {
    input.Skip(2, 0);
    return std::make_unique<Utf16Source>(input, /*big_endian=*/head.front() == '\xFE');
  }
  // A log that was truncated under its writer starts with nothing but zeros, and is still read.
  if (const auto zeros = std::ranges::count(head, '\0'); zeros > 0 && zeros < 4) {
    return std::make_unique<UnreadableSource>();
  }
  if (head.starts_with(kUtf8Mark)) input.Skip(kUtf8Mark.size(), 0);
  return nullptr;
}

}  // namespace ebb::ingest
