#include "cli/commands/follow.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cli/io/terminal.h"
#include "cli/load.h"
#include "live/cluster_mirror.h"
#include "live/cpu_budget.h"

namespace ebb::cli {
namespace {

constexpr Duration kFilePoll{250};
/// The autoscaler's health also shows in its pods, and changes with time.
constexpr Duration kMostBetweenDiscoveries = std::chrono::seconds(10);
constexpr int kDiscoverOneIn = 200;

using FileStamp = std::tuple<std::string, std::filesystem::file_time_type, std::uintmax_t>;

std::vector<FileStamp> StampsOf(const std::vector<std::string>& paths) {
  std::vector<FileStamp> stamps;
  std::error_code ignored;
  const auto stamp = [&](const std::filesystem::path& path) {
    stamps.emplace_back(path.string(), std::filesystem::last_write_time(path, ignored),
                        std::filesystem::file_size(path, ignored));
  };
  for (const std::string& path : paths) {
    stamp(path);
    std::error_code failed;
    for (std::filesystem::recursive_directory_iterator entry(path, failed), end;
         !failed && entry != end; entry.increment(failed)) {
      stamp(entry->path());
    }
  }
  std::ranges::sort(stamps);
  return stamps;
}

/// Reads the files again once they have changed, and have stopped changing.
class FileSource final : public live::Source {
 public:
  FileSource(const Invocation& invocation, const ports::Clock& clock)
      : invocation_(invocation), clock_(clock) {}

  Result<> Read() {
    read_ = seen_;
    EBB_LET(loaded, Load(invocation_));
    fresh_ = std::move(loaded);
    return {};
  }

  State Advance() override {
    if (clock_.Elapsed() >= poll_at_) {
      poll_at_ = clock_.Elapsed() + kFilePoll;
      const std::vector<FileStamp> before = std::exchange(seen_, StampsOf(invocation_.files));
      if (seen_ == before && seen_ != read_) {
        stale_.reset();
        if (const Result<> read = Read(); !read) stale_ = {clock_.Now(), read.error().message};
      }
    }
    return {fresh_.has_value(), stale_};
  }

  Result<> CatchUp() override {
    if (fresh_) loaded_ = *std::exchange(fresh_, std::nullopt);
    return {};
  }

  [[nodiscard]] const Loaded& subject() const override { return loaded_; }
  [[nodiscard]] bool ages() const override { return false; }

 private:
  const Invocation& invocation_;
  const ports::Clock& clock_;
  std::vector<FileStamp> seen_ = StampsOf(invocation_.files);
  std::vector<FileStamp> read_;
  Duration poll_at_{0};
  Loaded loaded_;
  std::optional<Loaded> fresh_;
  std::optional<live::Staleness> stale_;
};

/// Finding the settings reads every pod, so a large cluster's are found again only when they may
/// have changed.
class LiveSource final : public live::Source {
 public:
  LiveSource(const Invocation& invocation, ports::EventLoop& loop, kube::Client client,
             Loaded loaded, live::Reading reading, kube::ListMarks marks)
      : invocation_(invocation),
        clock_(loop),
        loaded_(std::move(loaded)),
        mirror_(std::move(client), loop, loaded_.cluster, std::move(reading),
                {.keep = WhatToKeep(invocation), .marks = std::move(marks)}) {}

  State Advance() override { return mirror_.Advance(); }

  Result<> CatchUp() override {
    const live::Reading& reading = mirror_.reading();
    const Input input{{.warnings = reading.warnings, .server_version = reading.server_version},
                      reading.forbidden};
    if (!mirror_.CatchUp() && clock_.Elapsed() < discover_at_) {
      loaded_.now = TimeOf(input, invocation_);
      return {};
    }
    const live::CpuTimer timer;
    EBB_TRY(Reinterpret(input, invocation_, loaded_).map_error([this](const Error& error) {
      discover_at_ = Duration(0);
      return error.In("the autoscaler's settings cannot be read");
    }));
    discover_at_ =
        clock_.Elapsed() + std::min(timer.used() * kDiscoverOneIn, kMostBetweenDiscoveries);
    return {};
  }

  [[nodiscard]] const Loaded& subject() const override { return loaded_; }

 private:
  const Invocation& invocation_;
  const ports::Clock& clock_;
  Loaded loaded_;
  live::ClusterMirror mirror_;
  Duration discover_at_{0};
};

}  // namespace

Invocation WithItsContext(Invocation invocation) {
  if (!invocation.files.empty() || !invocation.connection.context.empty()) return invocation;
  const Result<kube::Client> client = kube::Client::Connect(invocation.connection);
  if (client && !client->context().empty()) {
    invocation.connection.context = client->context();
    invocation.flags.push_back({"context", client->context()});
  }
  return invocation;
}

Result<std::unique_ptr<live::Source>> OpenSource(const Invocation& invocation,
                                                 ports::EventLoop& loop) {
  if (std::ranges::count(invocation.files, "-") > 0) {
    return BadInput("files are read again when they change, which standard input does not allow");
  }
  if (!invocation.files.empty()) {
    auto source = std::make_unique<FileSource>(invocation, loop);
    EBB_TRY(source->Read());
    return source;
  }
  // First, since the current context may change during a long read.
  EBB_LET(client, kube::Client::Connect(invocation.connection));
  EBB_LET(input, ReadInput(invocation));
  live::Reading reading{input.read.cluster.listed(), input.forbidden, input.read.warnings,
                        input.read.server_version};
  kube::ListMarks marks = std::move(input.marks);
  EBB_LET(loaded, Interpret(std::move(input), invocation));
  return std::make_unique<LiveSource>(invocation, loop, std::move(client), std::move(loaded),
                                      std::move(reading), std::move(marks));
}

void TellStaleness(const std::optional<live::Staleness>& stale) {
  if (stale) return PrintWarning("the answer is stale: " + stale->cause);
  std::cerr << "The answer is current again.\n";
}

}  // namespace ebb::cli
