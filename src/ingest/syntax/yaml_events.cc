#include "ingest/syntax/yaml_events.h"

#include <algorithm>

#include <fmt/format.h>

#include "ingest/input/input_limits.h"
#include "ingest/text.h"

namespace ebb::ingest {

YamlEvents::YamlEvents(ByteSource& source, std::size_t first_line)
    : source_(source), first_line_(first_line) {
  yaml_parser_initialize(&parser_);
  yaml_parser_set_input(&parser_, &Supply, this);
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

int YamlEvents::Supply(void* self, unsigned char* to, std::size_t capacity, std::size_t* count) {
  YamlEvents& events = *static_cast<YamlEvents*>(self);
  char* text = reinterpret_cast<char*>(to);
  // libyaml gathers a scalar of any length before it reports it.
  const Result<std::size_t> read =
      events.bytes_read() - events.bytes_at_event_ > kMaxObjectBytes
          ? Fail(TooLarge(events.first_line_ + events.parser_.mark.line))
          : events.source_.Read(text, capacity);
  if (!read) {
    events.source_error_ = read.error();
    return 0;
  }
  *count = *read;
  if (*read > 0) {
    events.block_offset_ += events.block_.size();
    events.lines_before_block_ += CountLines(events.block_);
    events.block_.assign(text, *read);
  }
  return 1;
}

Result<const yaml_event_t*> YamlEvents::Next() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) == 0) return Fail(Diagnose());
  bytes_at_event_ = bytes_read();
  return &event_;
}

Error YamlEvents::Diagnose() const {
  if (source_error_) return *source_error_;
  std::string cause = "invalid YAML: ";
  cause += parser_.problem != nullptr ? parser_.problem : "out of memory";
  if (parser_.error == YAML_READER_ERROR) {
    const std::size_t at = std::max(parser_.problem_offset, block_offset_) - block_offset_;
    return AtLine(first_line_ + lines_before_block_ + CountLines(block_.substr(0, at)), cause);
  }
  if (parser_.context != nullptr) {
    cause +=
        fmt::format(" {} from line {}", parser_.context, first_line_ + parser_.context_mark.line);
  }
  if (ContainsAny(block_, {"{{ ", "{{-", "{{."}))
    cause += "; if this is a template, render it first";
  return AtLine(first_line_ + parser_.problem_mark.line, cause);
}

}  // namespace ebb::ingest
