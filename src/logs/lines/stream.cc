#include "logs/lines/stream.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::logs {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;
/// A ConfigMap holds at most 1 MiB, which quoting and indentation add to.
constexpr std::size_t kMaxDocumentBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxProblemsNamed = 3;

/// What a web page makes of klog's runs of spaces.
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::string WithPlainSpaces(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find(kNoBreakSpace)) != std::string_view::npos;) {
    plain.append(line.substr(0, at)).push_back(' ');
    line.remove_prefix(at + kNoBreakSpace.size());
  }
  return plain.append(line);
}

/// Tells `[{` from the `[pod/name/container]` of `kubectl logs --prefix`.
bool OpensJson(std::string_view line) {
  line = Trim(line);
  if (!line.starts_with('{') && !line.starts_with('[')) return false;
  const std::string_view rest = Trim(line.substr(1));
  return rest.empty() || rest.find_first_of(line[0] == '{' ? "\"" : "{[\"") == 0;
}

/// A shell's prompt or a command, which ends the output of the command before it.
bool IsPrompt(std::string_view line) {
  if (line.empty() || IsBlank(line[0]) ||
      StartsWithAny(line, {"{", "}", "]", "\"", "[{", "[\"", "- "})) {
    return false;
  }
  if (line == "$" || line == "%" ||
      StartsWithAny(line, {"$ ", "% ", "❯", "➜", "PS ", "kubectl ", "oc ", "gcloud "})) {
    return true;
  }
  const std::size_t end = line.find_first_of("$#%>");
  if (end == std::string_view::npos || Contains(line.substr(0, end), ": ")) return false;
  return Contains(line.substr(0, end), "@") || (end > 0 && Trim(line.substr(end)) == "$") ||
         StartsWithAny(Trim(line.substr(end + 1)), {"kubectl ", "k ", "oc ", "gcloud ", "cat "});
}

}  // namespace

Stream::Stream(SummaryBuilder& builder, KlogCalendar calendar)
    : unwrapper_(builder, calendar), json_(kMaxDocumentBytes, [this](std::string_view value) {
        if (!unwrapper_.ReadJson(value)) Complain(line_, "the JSON is not valid");
      }) {}

void Stream::Feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.substr(0, kMaxLineBytes).find('\n');
    const bool ends_line = end != std::string_view::npos;
    const std::string_view piece = bytes.substr(0, ends_line ? end : kMaxLineBytes);
    bytes.remove_prefix(piece.size() + (ends_line ? 1 : 0));
    if (ends_line && partial_.empty()) {
      TakePiece(piece, true);
      continue;
    }
    partial_ += piece;
    if (ends_line || partial_.size() >= kMaxLineBytes) {
      TakePiece(std::exchange(partial_, {}), ends_line);
    }
  }
}

void Stream::TakePiece(std::string_view piece, bool ends_line) {
  if (std::exchange(continued_, !ends_line)) {
    if (json_.inside()) json_.Feed(piece);
  } else {
    if (piece.ends_with('\r')) piece.remove_suffix(1);
    // A bare carriage return ends a line too.
    for (std::size_t end = 0; (end = piece.find('\r')) != std::string_view::npos;) {
      StartLine(piece.substr(0, end), true);
      piece.remove_prefix(end + 1);
    }
    StartLine(piece, ends_line);
  }
  if (ends_line && json_.in_string()) AbandonJson(line_);
}

void Stream::StartLine(std::string_view line, bool whole) {
  ++line_;
  std::string respaced;
  if (line.find(kNoBreakSpace) != std::string_view::npos) line = respaced = WithPlainSpaces(line);
  if (json_.inside()) {
    // A record that was cut short must not swallow those after it.
    const std::optional<KlogLine> klog = FindKlog(line);
    const bool new_record = (klog && klog->prefix.empty()) || IsPrompt(line) ||
                            (one_line_json_ && line.starts_with("{\""));
    one_line_json_ = false;
    if (!new_record) return json_.Feed(line);
    AbandonJson(line_ - 1);
  }
  if (line == "---" || line.starts_with("```")) return EndDocument();
  in_gcloud_entry_ = in_gcloud_entry_ || line.starts_with("insertId: ");
  // In a YAML document, an indented brace is part of a text.
  if (!in_gcloud_entry_ && OpensJson(line) && (document_.empty() || !line.starts_with(' '))) {
    EndDocument();
    if (whole && line.ends_with('}') && unwrapper_.ReadJson(line)) return;
    one_line_json_ = line.starts_with("{\"") && !line.ends_with('[');
    return json_.Feed(line);
  }
  if (!in_gcloud_entry_ && unwrapper_.ReadLine(line)) return EndDocument();
  if (IsPrompt(line)) return EndDocument();
  if (document_.size() > kMaxDocumentBytes && line.starts_with("- ")) {
    // The items of a large List are read a batch at a time.
    EndDocument();
    document_ = "items:\n";
  }
  if (document_.empty()) document_line_ = line_;
  if ((document_.empty() && Trim(line).empty()) || document_.size() > 2 * kMaxDocumentBytes) return;
  document_.append(line).push_back('\n');
}

void Stream::AbandonJson(std::size_t line) {
  Complain(line, "the JSON is cut short");
  json_.Abandon();
}

void Stream::EndDocument() {
  in_gcloud_entry_ = false;
  if (document_.empty()) return;
  if (const Result<> read = unwrapper_.ReadDocument(document_); !read) {
    Complain(document_line_, "in the document that starts here, " + read.error().message);
  }
  document_.clear();
}

void Stream::Complain(std::size_t line, std::string_view cause) {
  if (++problem_count_ <= kMaxProblemsNamed) {
    problems_.push_back(fmt::format("line {}: {}", line, cause));
  }
}

std::vector<std::string> Stream::Finish() {
  if (!partial_.empty()) TakePiece(std::exchange(partial_, {}), true);
  if (json_.inside()) AbandonJson(line_);
  EndDocument();
  if (problem_count_ > kMaxProblemsNamed) {
    problems_.push_back(
        fmt::format("{} more places could not be read", problem_count_ - kMaxProblemsNamed));
  }
  if (const std::optional<Instant> assumed = unwrapper_.Finish()) {
    problems_.push_back(
        fmt::format("its times have no date, so the first is taken as {}; --now sets the day",
                    FormatTime(std::chrono::floor<Duration>(*assumed))));
  }
  return std::move(problems_);
}

}  // namespace ebb::logs
