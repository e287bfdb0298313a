#include "report/text/terminal.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::report {
namespace {

constexpr std::size_t kColumnGap = 2;
/// A last column that would be narrower than this starts on a line of its own.
constexpr std::size_t kNarrowestColumn = 24;

std::string_view AnsiCode(Tone tone) {
  switch (tone) {
    case Tone::kPlain:
      return "";
    case Tone::kStrong:
      return "1";
    case Tone::kFaint:
      return "2";
    case Tone::kGood:
      return "1;32";
    case Tone::kWarning:
      return "33";
    case Tone::kBad:
      return "1;31";
    case Tone::kCommand:
      return "36";
  }
  return "";
}

/// A run of backticks that `text` does not contain.
std::string FenceFor(std::string_view text, std::size_t shortest) {
  std::string fence(shortest, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

std::string MarkdownEscaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|#&~$!@").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string MarkdownOf(const std::vector<Span>& spans) {
  std::string markdown;
  for (const Span& span : spans) {
    const std::string text = Safe(span.text);
    const std::size_t first = text.find_first_not_of(' ');
    if (first == std::string::npos) {
      markdown += text;
      continue;
    }
    // Emphasis must touch its words.
    const std::size_t end = text.find_last_not_of(' ') + 1;
    const std::string core = text.substr(first, end - first);
    markdown += text.substr(0, first);
    if (span.tone == Tone::kCommand && core.find_first_of("`|") == std::string::npos) {
      markdown += fmt::format("`{}`", core);
    } else if (span.tone == Tone::kStrong || span.tone == Tone::kGood || span.tone == Tone::kBad) {
      markdown += fmt::format("**{}**", MarkdownEscaped(core));
    } else {
      markdown += MarkdownEscaped(core);
    }
    markdown += text.substr(end);
  }
  return markdown;
}

std::vector<Span> TitlesOf(const Table& table) {
  std::vector<Span> titles;
  titles.reserve(table.columns.size());
  for (const Column& column : table.columns) titles.emplace_back(column.title, Tone::kFaint);
  return titles;
}

}  // namespace

std::vector<std::string> Wrap(std::string_view text, std::size_t width) {
  std::stringstream wrapped;
  Printer(wrapped, {.width = width}).Paragraph({std::string(text)});
  std::vector<std::string> lines;
  for (std::string line; std::getline(wrapped, line);) lines.push_back(line);
  return lines;
}

std::string Printer::Painted(std::string_view text, Tone tone) const {
  if (!style_.color || tone == Tone::kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", AnsiCode(tone), text);
}

void Printer::Emit(std::string_view line) {
  out_ << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  after_gap_ = false;
  after_bullet_ = false;
}

void Printer::Flow(std::string line, std::size_t column, const std::vector<Span>& spans,
                   std::size_t hang) {
  // A word can run across spans, as a name does into the comma after it.
  std::string word;
  std::size_t word_width = 0;
  std::size_t spaces = 0;
  bool line_has_word = false;
  const auto place_word = [&] {
    if (word.empty()) return;
    if (line_has_word && column + spaces + word_width > style_.width) {
      Emit(line);
      line.assign(hang, ' ');
      column = hang;
      spaces = 0;
    }
    line.append(spaces, ' ').append(word);
    column += spaces + word_width;
    line_has_word = true;
    word.clear();
    word_width = spaces = 0;
  };
  for (const Span& span : spans) {
    const std::string text = Safe(span.text);
    for (std::size_t at = 0; at < text.size();) {
      if (text[at] == ' ') {
        place_word();
        ++spaces;
        ++at;
        continue;
      }
      // A command stays on one line, so that it can be copied.
      const std::size_t end = span.tone == Tone::kCommand ? std::string::npos : text.find(' ', at);
      const std::string_view piece = std::string_view(text).substr(at, end - at);
      word += Painted(piece, span.tone);
      word_width += DisplayWidth(piece);
      at += piece.size();
    }
  }
  place_word();
  Emit(line);
}

void Printer::MarkdownBlock(std::string_view marker, const std::string& text, std::size_t indent) {
  const bool bullet = marker == "- ";
  if (!bullet || !after_bullet_) Gap();
  if (indent == 0) item_indent_ = 0;
  Emit(fmt::format("{:{}}{}{}", "", item_indent_, marker, text));
  after_bullet_ = bullet;
}

void Printer::Paragraph(const std::vector<Span>& spans, std::size_t indent, std::size_t hang) {
  if (style_.markdown) return MarkdownBlock("", MarkdownOf(spans), indent);
  Flow(std::string(indent, ' '), indent, spans, indent + hang);
}

void Printer::Bullet(const std::vector<Span>& spans, std::size_t indent) {
  if (style_.markdown) return MarkdownBlock("- ", MarkdownOf(spans), indent);
  Flow(std::string(indent, ' ') + "- ", indent + 2, spans, indent + 2);
}

void Printer::Numbered(std::size_t number, const std::vector<Span>& spans) {
  const std::string marker = fmt::format("{}. ", number);
  if (!style_.markdown) return Flow(marker, marker.size(), spans, marker.size());
  MarkdownBlock(marker, MarkdownOf(spans), 0);
  item_indent_ = marker.size();
}

void Printer::Line(const std::vector<Span>& spans, std::size_t indent) {
  std::string line;
  for (const Span& span : spans) {
    line += style_.markdown ? Safe(span.text) : Painted(Safe(span.text), span.tone);
  }
  if (!style_.markdown) return Emit(std::string(indent, ' ') + line);
  const std::string fence = FenceFor(line, 3);
  MarkdownBlock("", fence, indent);
  Emit(std::string(item_indent_, ' ') + line);
  Emit(std::string(item_indent_, ' ') + fence);
}

void Printer::Lines(std::string_view text, std::size_t indent) {
  const std::string fence = FenceFor(text, 3);
  if (style_.markdown) MarkdownBlock("", fence, indent);
  const std::string margin(style_.markdown ? item_indent_ : indent, ' ');
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : Split(text, '\n')) Emit(margin + Safe(line));
  if (style_.markdown) Emit(margin + fence);
}

void Printer::Gap() {
  if (!after_gap_) out_ << '\n';
  after_gap_ = true;
}

void Printer::Heading(std::string text) {
  Gap();
  if (style_.markdown) return MarkdownBlock("### ", MarkdownOf({std::move(text)}), 0);
  Paragraph({{std::move(text), Tone::kStrong}});
}

void Printer::MarkdownTable(const Table& table) {
  const auto emit_row = [&](const std::vector<Span>& cells) {
    std::string line = std::string(item_indent_, ' ') + "|";
    for (const Span& cell : cells) line += fmt::format(" {} |", MarkdownOf({cell}));
    Emit(line);
  };
  Gap();
  emit_row(TitlesOf(table));
  std::string rule = std::string(item_indent_, ' ') + "|";
  for (const Column& column : table.columns) rule += column.align_right ? " ---: |" : " --- |";
  Emit(rule);
  for (const std::vector<Span>& row : table.rows) emit_row(row);
}

void Printer::Print(const Table& table, std::size_t indent) {
  if (table.columns.empty()) return;
  if (style_.markdown) {
    if (indent == 0) item_indent_ = 0;
    return MarkdownTable(table);
  }
  const std::size_t count = table.columns.size();
  const std::vector<Span> titles = TitlesOf(table);
  std::vector<std::size_t> widths(count);
  const auto measure = [&](const std::vector<Span>& row) {
    for (std::size_t i = 0; i < std::min(count, row.size()); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(Safe(row[i].text)));
    }
  };
  measure(titles);
  for (const std::vector<Span>& row : table.rows) measure(row);

  const auto emit_row = [&](const std::vector<Span>& row) {
    std::string line(indent, ' ');
    std::size_t column = indent;
    for (std::size_t i = 0; i < std::min(count, row.size()); ++i) {
      const std::string text = Safe(row[i].text);
      const bool right = table.columns[i].align_right;
      if (i + 1 == count && !right) {
        const bool cramped = column + std::min(kNarrowestColumn, DisplayWidth(text)) > style_.width;
        if (!cramped || i == 0) return Flow(line, column, {row[i]}, column);
        Emit(line);
        return Paragraph({row[i]}, indent + 4);
      }
      const std::string padding(widths[i] - DisplayWidth(text), ' ');
      line += right ? padding + Painted(text, row[i].tone) : Painted(text, row[i].tone) + padding;
      line.append(kColumnGap, ' ');
      column += widths[i] + kColumnGap;
    }
    Emit(line);
  };
  if (std::ranges::any_of(titles, [](const Span& title) { return !title.text.empty(); })) {
    emit_row(titles);
  }
  for (const std::vector<Span>& row : table.rows) emit_row(row);
}

}  // namespace ebb::report
