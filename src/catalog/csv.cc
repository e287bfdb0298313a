#include "catalog/csv.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::catalog {
namespace {

class CsvScanner {
 public:
  CsvScanner(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  Result<std::vector<CsvRecord>> Records() {
    std::vector<CsvRecord> records;
    while (!rest_.empty()) {
      CsvRecord record{line_};
      if (rest_.front() == '#' && !StartsWithAny(rest_, {"#DIV/0!", "#N/A", "#NAME?", "#NULL!",
                                                         "#NUM!", "#REF!", "#VALUE!"})) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      }
      do {
        EBB_LET(cell, Cell());
        record.cells.push_back(std::move(cell));
      } while (Take(separator_));
      Take('\r');
      Take('\n');
      ++line_;
      if (!std::ranges::all_of(record.cells, &std::string::empty)) {
        records.push_back(std::move(record));
      }
    }
    return records;
  }

 private:
  bool Take(char c) {
    const bool found = rest_.starts_with(c);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  Result<std::string> Cell() {
    std::string cell;
    while (Take(' ')) continue;
    for (bool quoted = Take('"'); quoted;) {
      const std::size_t quote = rest_.find('"');
      if (quote == std::string_view::npos) {
        return BadInput(fmt::format("{}: a quote opens here and never closes", line_));
      }
      cell += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      quoted = Take('"');
      if (quoted) cell += '"';
    }
    line_ += static_cast<std::size_t>(std::ranges::count(cell, '\n'));
    const auto ends = [&](char c) { return c == separator_ || c == '\r' || c == '\n'; };
    const std::string_view bare(rest_.begin(), std::ranges::find_if(rest_, ends));
    rest_.remove_prefix(bare.size());
    return std::string(Trim(cell += bare));
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

}  // namespace

Result<std::vector<CsvRecord>> SplitCsv(std::string_view text, char separator) {
  return CsvScanner(text, separator).Records();
}

}  // namespace ebb::catalog
