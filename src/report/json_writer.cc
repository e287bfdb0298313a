#include "report/json_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/utf8.h"

namespace ebb::report {
namespace {

constexpr std::size_t kJsonBlockSize = std::size_t{64} * 1024;

}  // namespace

JsonWriter& JsonWriter::BeginDocument(std::string_view kind) {
  return BeginObject().Field("apiVersion", "ebb/v1").Field("kind", kind);
}

void JsonWriter::NewLine() {
  buffer_ += '\n';
  buffer_.append(2 * levels_.size(), ' ');
}

void JsonWriter::BeginValue() {
  if (std::exchange(after_key_, false) || levels_.empty()) return;
  Level& level = levels_.back();
  if (!level.empty) buffer_ += ',';
  if (!level.one_line) {
    NewLine();
  } else if (!level.empty && !embedded_) {
    buffer_ += ' ';
  }
  level.empty = false;
}

JsonWriter& JsonWriter::EndValue() {
  if (levels_.empty() && !embedded_) buffer_ += '\n';
  if (levels_.empty() || buffer_.size() >= kJsonBlockSize) {
    out_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    buffer_.clear();
  }
  return *this;
}

JsonWriter& JsonWriter::Open(char bracket, Layout layout) {
  BeginValue();
  buffer_ += bracket;
  const bool inside_line = !levels_.empty() && levels_.back().one_line;
  levels_.push_back({.one_line = embedded_ || inside_line || layout == Layout::kLine});
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (!level.empty && !level.one_line) NewLine();
  buffer_ += bracket;
  return EndValue();
}

void JsonWriter::Escape(std::string_view text) {
  const auto needs_care = [this](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte < 0x20 || byte >= 0x7F || c == '"' || c == '\\' || (c == '<' && embedded_);
  };
  while (true) {
    std::size_t plain = 0;
    while (plain < text.size() && !needs_care(text[plain])) ++plain;
    buffer_ += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return;

    const CodePoint point = FirstCodePoint(text);
    if (point.length == 0) {
      buffer_ += "\\ufffd";
    } else if (point.value == '"' || point.value == '\\') {
      buffer_.append({'\\', text[0]});
    } else if (point.value == '\n') {
      buffer_ += "\\n";
    } else if (point.value < 0xA0) {
      buffer_ += fmt::format("\\u{:04x}", static_cast<unsigned>(point.value));
    } else {
      buffer_ += text.substr(0, point.length);
    }
    text.remove_prefix(std::max<std::size_t>(point.length, 1));
  }
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  BeginValue();
  buffer_ += '"';
  Escape(key);
  buffer_ += embedded_ ? "\":" : "\": ";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  BeginValue();
  buffer_ += json;
  return EndValue();
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  BeginValue();
  buffer_ += '"';
  Escape(text);
  buffer_ += '"';
  return EndValue();
}

JsonWriter& JsonWriter::Value(const ObjectKey& key) {
  BeginValue();
  buffer_ += '"';
  if (!key.ns.empty()) {
    Escape(key.ns.view());
    buffer_ += '/';
  }
  Escape(key.name.view());
  buffer_ += '"';
  return EndValue();
}

JsonWriter& JsonWriter::Value(Time time) {
  return time >= kNever ? Null() : Value(FormatTime(time));
}

JsonWriter& JsonWriter::Value(double number) {
  return std::isfinite(number) ? Raw(fmt::format("{}", number)) : Null();
}

}  // namespace ebb::report
