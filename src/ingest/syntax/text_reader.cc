#include "ingest/syntax/text_reader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "ingest/input/input_limits.h"
#include "ingest/input/window.h"
#include "ingest/objects/field_allowlist.h"
#include "ingest/syntax/json_splitter.h"
#include "ingest/syntax/line_forms.h"
#include "ingest/syntax/yaml_converter.h"
#include "ingest/syntax/yaml_scalar.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

/// Enough of a line, and of what follows it, to tell its form.
constexpr std::size_t kLineLookahead = 4096;
constexpr std::size_t kFileLookahead = std::size_t{64} << 10U;
constexpr std::string_view kTextStatusStart = "Cluster-autoscaler status at";

/// The lines of one YAML document, as valid UTF-8.
class YamlSection final : public ByteSource {
 public:
  explicit YamlSection(Window& input) : input_(input) {}

  Result<std::size_t> Read(char* to, std::size_t capacity) override {
    if (given_ == text_.size()) Gather();
    if (const auto& error = input_.error(); error && text_.empty()) return Fail(*error);
    const std::size_t count = text_.copy(to, capacity, given_);
    given_ += count;
    return count;
  }

  void SkipRest() {
    do {
      Gather();
    } while (!text_.empty());
  }

 private:
  void Gather() {
    text_.clear();
    given_ = 0;
    while (text_.size() < 4 * kLineLookahead) {
      const std::string_view ahead = input_.Peek(kLineLookahead).substr(0, kLineLookahead);
      if (ahead.empty() || (at_line_start_ && EndsYaml(ahead))) break;
      std::size_t size = std::min(FirstLine(ahead).size() + 1, ahead.size());
      // A piece of a long line must not end within a character.
      for (int back = 0; back < 4 && size > kLineLookahead - 4 && ahead[size - 1] != '\n'; ++back) {
        if ((ahead[--size] & 0xC0) != 0x80) break;
      }
      at_line_start_ = ahead[size - 1] == '\n';
      text_ += ahead.substr(0, size);
      input_.Skip(size, at_line_start_ ? 1 : 0);
    }
    if (!simdjson::validate_utf8(text_)) text_ = RepairUtf8(text_);
  }

  Window& input_;
  std::string text_;
  std::size_t given_ = 0;
  bool at_line_start_ = false;
};

class TextReader {
 public:
  TextReader(Window& input, FileSink& sink)
      : input_(input), sink_(sink), yaml_(sink, YamlConverter::Mode::kObjects) {}

  Result<> Run() {
    Result<> outcome;
    while (outcome && !input_.Peek(kLineLookahead).empty()) {
      outcome = ReadNext(input_.view().substr(0, kLineLookahead));
    }
    // A broken stream is the cause of whatever then looked wrong.
    if (const auto& error = input_.error()) return sink_.Unreadable(*error);
    if (!outcome) return sink_.Unreadable(outcome.error());
    if (!found_data_ && instead_of_data_) return sink_.Unreadable(*instead_of_data_);
    return {};
  }

 private:
  Result<> ReadNext(std::string_view ahead) {
    const std::string_view line = FirstLine(ahead);
    const std::string_view content = Trim(line);
    if (ahead.starts_with(kUtf8Mark)) {
      input_.Skip(kUtf8Mark.size(), 0);
    } else if (content.empty()) {
      const std::size_t ends = line.size() < ahead.size() ? 1 : 0;
      input_.Skip(line.size() + ends, ends);
    } else if (content.starts_with('#') || IsBareMarker(line)) {
      after_marker_ |= line.starts_with("---");
      return SkipLine(ahead);
    } else {
      return ReadContent(ahead, std::exchange(after_marker_, false));
    }
    return {};
  }

  static bool IsBareMarker(std::string_view line) {
    if (!IsDocumentMarker(line)) return false;
    const std::string_view rest = Trim(line.substr(3));
    return line.starts_with('.') || rest.empty() || rest.starts_with('#');
  }

  Result<> ReadContent(std::string_view ahead, bool after_marker) {
    if (StartsJson(ahead)) {
      found_data_ = true;
      return SplitJson(input_, sink_);
    }
    if (ahead.starts_with("==== START logs")) return SkipLogs();
    if (ahead.starts_with(kTextStatusStart)) return ReadTextStatus();
    if (StartsDescription(ahead)) return Fail(Printed("what `kubectl describe` prints"));
    if (IsJsonFragment(ahead) && !IsProseAboveFence(ahead)) {
      return Fail(AtLine(input_.line(),
                         "this is part of a JSON document whose start is missing, "
                         "or which has one closing bracket too many"));
    }
    const bool yaml = IsDocumentMarker(ahead) || StartsYaml(ahead) || after_marker;
    if (yaml && (IsDocumentMarker(ahead) || !EndsYaml(ahead)) && !IsProseAboveFence(ahead)) {
      return ReadYaml();
    }
    return SkipRemark(ahead);
  }

  Result<> ReadYaml() {
    found_data_ = true;
    YamlSection section(input_);
    const Result<> outcome = yaml_.Convert(section, input_.line());
    if (outcome || input_.error()) return {};
    EBB_TRY(sink_.Unreadable(outcome.error()));
    section.SkipRest();
    return {};
  }

  Result<> SkipLogs() {
    constexpr std::string_view kEnd = "==== END logs";
    const std::size_t start = input_.line();
    while (!input_.Peek(kEnd.size()).empty()) {
      // A log's last line need not have ended.
      const std::string_view line = FirstLine(input_.Peek(kFileLookahead));
      const bool ends = Contains(line, kEnd);
      input_.SkipLine();
      if (ends) return {};
    }
    return Fail(AtLine(start, "these logs never end; the input was probably cut short"));
  }

  Result<> ReadTextStatus() {
    found_data_ = true;
    const std::size_t line = input_.line();
    const std::string_view status = input_.Peek(kMaxObjectBytes / 16);
    std::string json = fmt::format(
        R"({{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"namespace":"kube-system",)"
        R"("name":"{}"}},"data":{{"status":)",
        kStatusConfigMap);
    AppendJsonString(status, json);
    input_.Skip(status.size(), CountLines(status));
    return sink_.Value(json + "}}", line);
  }

  [[nodiscard]] Error Printed(std::string_view what) const {
    return AtLine(input_.line(),
                  fmt::format("this is {}, which leaves out what ebb needs; save the objects with "
                              "`kubectl get ... -o json`",
                              what));
  }

  /// Where no line feed ends the lines, the first would take the whole file with it.
  Result<> SkipLine(std::string_view ahead) {
    if (!Contains(ahead, "\n") && Contains(Trim(ahead), "\r")) {
      return Fail(AtLine(input_.line(),
                         "the lines end with a carriage return alone; convert them with "
                         "tr '\\r' '\\n'"));
    }
    input_.SkipLine();
    return {};
  }

  Result<> SkipRemark(std::string_view ahead) {
    const std::string_view line = FirstLine(ahead);
    if (Contains(line, std::string_view("\0", 1))) {
      return Fail(AtLine(input_.line(), "this is binary data, not JSON or YAML"));
    }
    if (IsKubectlError(line)) {
      const Error failure = AtLine(input_.line(), "kubectl reported: " + Excerpt(Trim(line), 300));
      EBB_TRY(sink_.Warn(failure.message));
      if (!instead_of_data_) instead_of_data_ = failure;
    } else if (IsTableHead(line) && !instead_of_data_) {
      instead_of_data_ = Printed("a table");
    } else if (line.starts_with("\x1b[") && !instead_of_data_) {
      instead_of_data_ = AtLine(input_.line(), "the text has a terminal's colour codes");
    }
    return SkipLine(ahead);
  }

  Window& input_;
  FileSink& sink_;
  YamlConverter yaml_;
  bool after_marker_ = false;
  bool found_data_ = false;
  /// What to say if the file has nothing better.
  std::optional<Error> instead_of_data_;
};

bool HasDataExtension(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  return EndsWithAny(Lower(path), {".json", ".yaml", ".yml", ".jsonl", ".ndjson"});
}

/// For a file that the user did not name.
bool LooksLikeObjects(std::string_view path, std::string_view head) {
  if (head.starts_with(kTextStatusStart)) return true;
  if (HasDataExtension(path)) {
    return IsKubectlError(head) || Trim(head).empty() ||
           ContainsAny(head, {"apiVersion", "metadata", "kind", "gitVersion", "clusterWide"});
  }
  const std::string_view name = BaseName(path);
  return (name.ends_with(".txt") || !Contains(name, ".")) &&
         (StartsJson(head) || StartsWithAny(head, {"apiVersion:", "kind:", "---"})) &&
         Contains(head, "apiVersion");
}

}  // namespace

FileVisitor DocumentVisitor(FileSink& sink) {
  return {.visit = [&sink](const InputFile& file, ByteSource& text) -> Result<> {
            Window input(text);
            const std::string_view head = input.Peek(kFileLookahead);
            const bool damaged = input.error() && HasDataExtension(file.name);
            if (!file.named && !damaged && !LooksLikeObjects(file.name, head)) return {};
            EBB_TRY(sink.BeginFile(file));
            if (Trim(head).empty() && head.size() < kFileLookahead && !input.error()) {
              EBB_TRY(file.named ? sink.Unreadable({ErrorCode::kBadInput, "it is empty"})
                                 : sink.Warn("it is empty"));
            }
            EBB_TRY(TextReader(input, sink).Run());
            return sink.EndFile();
          },
          .wants =
              [](std::string_view path) {
                return !EndsWithAny(path, {".log", ".log.gz", "logs.txt"});
              }};
}

}  // namespace ebb::ingest
