#include "catalog/csv_table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace ebb::catalog {
namespace {

/// In millicores or in bytes, it still fits 64 bits many times over.
constexpr double kLargestFigure = 1e9;

std::string ColumnMeantBy(std::string_view heading) {
  std::string name = Lower(heading);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

std::string ShownCell(std::string_view cell) {
  constexpr std::size_t kLongest = 40;
  const std::string_view start = FirstLine(cell).substr(0, kLongest);
  return fmt::format("\"{}{}\"", start, start == cell ? "" : "...");
}

}  // namespace

std::string_view CsvTable::Row::Text(std::size_t column) const {
  const std::optional<std::size_t>& place = table_.places_[column];
  if (!place) return {};
  const std::string_view cell = record_.cells[*place];
  return IsAnyOf(cell, {"-", "NA", "N/A", "n/a", "#N/A", "null", "NULL"}) ? "" : cell;
}

std::string CsvTable::Row::Shown(std::size_t column) const { return ShownCell(Text(column)); }

tl::unexpected<Error> CsvTable::Row::Refuse(std::size_t column, std::string_view wanted) const {
  return BadInput(fmt::format("{} is {}, but must be {}", table_.columns_[column],
                              Text(column).empty() ? "empty" : Shown(column), wanted));
}

Result<std::optional<double>> CsvTable::Row::Figure(std::size_t column) const {
  std::string text(Text(column));
  if (text.empty()) return std::nullopt;
  if (table_.decimal_comma_) std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool in_range = value >= 0 && value <= kLargestFigure;
  if (error == std::errc() && end == text.data() + text.size() && in_range) return value;
  return Refuse(column, "a plain number from 0 up, such as 0.25, or empty");
}

Result<std::optional<std::int64_t>> CsvTable::Row::Whole(std::size_t column) const {
  const std::string_view text = Text(column);
  const Result<std::optional<double>> value = Figure(column);
  if (value && !*value) return std::nullopt;
  // 16.000 may be sixteen or sixteen thousand.
  const bool grouped = text.size() > 4 && text.find_last_of(".,") == text.size() - 4;
  const double figure = value.value_or(std::nullopt).value_or(0);
  if (value && !grouped && figure == std::floor(figure)) return std::llround(figure);
  return Refuse(column, "a whole number with no separator or unit, or empty");
}

Result<CsvTable> CsvTable::Read(std::string_view csv, std::string_view file,
                                const CsvLayout& layout) {
  const auto is_header = [&](const CsvRecord& record) {
    return record.cells.size() > 1 &&
           std::ranges::any_of(record.cells, [&](const std::string& cell) {
             return ColumnMeantBy(cell) == layout.columns.front();
           });
  };
  std::optional<Error> broken;
  for (const char separator : {',', ';', '\t'}) {
    Result<std::vector<CsvRecord>> records = SplitCsv(csv, separator);
    if (!records) {
      if (!broken) broken = records.error();
      continue;
    }
    records->erase(records->begin(), std::ranges::find_if(*records, is_header));
    if (records->empty()) continue;
    CsvTable table;
    table.file_ = file;
    table.columns_ = layout.columns;
    table.decimal_comma_ = separator == ';';
    table.records_ = std::move(*records);
    EBB_TRY(table.ReadHeader());
    return table;
  }
  if (broken) return BadInput(fmt::format("{}:{}", file, broken->message));
  return BadInput(fmt::format("{}: no line names the columns; {} is CSV that starts with {}", file,
                              layout.what, fmt::join(layout.columns.first(layout.usual), ",")));
}

Result<> CsvTable::ReadHeader() {
  const std::vector<std::string>& headings = records_.front().cells;
  places_.resize(columns_.size());
  std::vector<std::string> others;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    std::string name = ColumnMeantBy(headings[at]);
    const auto column = std::ranges::find(columns_, std::string_view(name));
    if (column == columns_.end()) {
      others.push_back(std::move(name));
    } else if (std::exchange(places_[column - columns_.begin()], at)) {
      return RefuseHeader(fmt::format("there are two columns {}", name));
    }
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    for (const std::string& other : others) {
      if (Has(column) || EditDistance(other, columns_[column]) > 1) continue;
      return RefuseHeader(fmt::format("the column {} is unknown; did you mean {}?",
                                      ShownCell(other), columns_[column]));
    }
  }
  return {};
}

Result<> CsvTable::Need(std::initializer_list<std::size_t> columns) const {
  for (const std::size_t column : columns) {
    if (!Has(column))
      return RefuseHeader(fmt::format("the header lacks the column {}", columns_[column]));
  }
  return {};
}

tl::unexpected<Error> CsvTable::At(const CsvRecord& record, const Error& error) const {
  return Fail(error.In(fmt::format("{}:{}", file_, record.line)));
}

tl::unexpected<Error> CsvTable::RefuseHeader(std::string problem) const {
  return At(records_.front(), {ErrorCode::kBadInput, std::move(problem)});
}

Result<> CsvTable::ForEachRow(const std::function<Result<>(const Row&)>& read) const {
  const std::vector<std::string>& header = records_.front().cells;
  bool any = false;
  for (const CsvRecord& record : records_) {
    const std::vector<std::string>& cells = record.cells;
    // Lists that were joined end to end repeat their header.
    if (cells == header) continue;
    any = true;
    const auto filled = std::ranges::find_if_not(cells.rbegin(), cells.rend(), &std::string::empty);
    if (cells.size() < header.size() || cells.rend() - filled > std::ssize(header)) {
      return At(record,
                {ErrorCode::kBadInput, fmt::format("the header has {} cells, and this row has {}",
                                                   header.size(), cells.size())});
    }
    if (const Result<> done = read({*this, record}); !done) return At(record, done.error());
  }
  if (!any) return BadInput(fmt::format("{}: there is no row below the header", file_));
  return {};
}

}  // namespace ebb::catalog
