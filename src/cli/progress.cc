#include "cli/progress.h"

#include <chrono>
#include <cstdio>

#include <fmt/format.h>

#include "cli/io/terminal.h"
#include "http/pause.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

using ProgressClock = std::chrono::steady_clock;

/// A command that is done by then shows nothing; several short waits add up to a long one.
const ProgressClock::time_point kFirstProgress =
    ProgressClock::now() + std::chrono::milliseconds(300);
constexpr Duration kProgressInterval{100};
constexpr const char* kEraseLine = "\r\x1b[K";

/// A line that wraps cannot be erased.
std::string CutToWidth(std::string line, int columns) {
  const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; };
  while (!line.empty() && std::cmp_greater_equal(report::DisplayWidth(line), columns)) {
    while (continues(line.back())) line.pop_back();
    line.pop_back();
  }
  return line;
}

}  // namespace

ProgressLine::ProgressLine(std::string text) : text_(std::move(text)) {
  const Terminal terminal = StandardError();
  if (!terminal.interactive) return;
  due_ = true;
  painter_ = std::jthread(
      [this, terminal](const std::stop_token& stop) { Redraw(stop, terminal.columns); });
}

void ProgressLine::Show(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ = std::move(text);
  due_ = false;
}

void ProgressLine::Redraw(const std::stop_token& stop, int columns) {
  const ProgressClock::time_point start = ProgressClock::now();
  std::string shown;
  while (http::Pause(kProgressInterval, stop)) {
    std::unique_lock lock(mutex_);
    std::string line = report::Safe(text_);
    due_ = true;
    lock.unlock();
    const ProgressClock::time_point now = ProgressClock::now();
    if (line.empty() || now < kFirstProgress) continue;
    const auto passed = std::chrono::floor<std::chrono::seconds>(now - start);
    if (passed.count() > 0) line += fmt::format(" ({})", report::Roughly(passed));
    if (line == shown) continue;
    shown = line;
    // Not `std::cerr`, which would flush `std::cout` from this thread.
    std::fputs((kEraseLine + CutToWidth(line, columns)).c_str(), stderr);
  }
  if (!shown.empty()) std::fputs(kEraseLine, stderr);
}

}  // namespace ebb::cli
