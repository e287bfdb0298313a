#include "cli/input.h"

#include <fmt/format.h>

#include "cli/paths.h"
#include "cli/progress.h"
#include "ingest/pasted_report.h"
#include "kube/read_cluster.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

Result<Input> ReadFiles(const Invocation& invocation, Paste* paste) {
  ProgressLine line(ProgressOn("Reading", invocation.files));
  const auto show = [&line](const ingest::Progress& progress) {
    if (!line.Due()) return;
    const std::string done = progress.total_bytes == 0
                                 ? fmt::format("{} MiB", progress.bytes >> 20U)
                                 : fmt::format("{}%", progress.bytes * 100 / progress.total_bytes);
    line.Show(fmt::format("Reading {} of {}", done, progress.file));
  };
  EBB_LET(read,
          ingest::Load(invocation.files, {.read = WhatToKeep(invocation),
                                          .threads = static_cast<unsigned>(invocation.threads),
                                          .on_progress = show,
                                          .paste = paste}));
  const bool skipped = paste != nullptr && !ingest::HasReport(*paste);
  for (const std::string& file : skipped ? paste->files : std::vector<std::string>()) {
    read.warnings.push_back(file + ": skipped a printout, since the other files hold objects");
  }
  return Input{std::move(read)};
}

Result<Input> ReadLive(const Invocation& invocation) {
  EBB_LET(client, kube::Client::Connect(invocation.connection));
  // No text before the first answer, since a login may be asking on the terminal.
  ProgressLine line;
  kube::ReadOptions options{.keep = WhatToKeep(invocation)};
  options.progress = [&line](Kind kind, std::size_t count) {
    if (!line.Due()) return;
    line.Show(fmt::format("Read {} {}", report::Number(static_cast<std::int64_t>(count)),
                          InfoOf(kind).resource));
  };
  EBB_LET(live, kube::ReadCluster(client, options));
  return Input{{.cluster = std::move(live.cluster),
                .warnings = std::move(live.warnings),
                .server_version = std::move(live.server_version)},
               live.forbidden,
               std::move(live.marks)};
}

}  // namespace

ingest::ReadOptions WhatToKeep(const Invocation& invocation) {
  ingest::ReadOptions keep;
  for (const config::FlagUse& use : invocation.autoscaler_flags) {
    if (use.name == "status-config-map-name") keep.config_map_names.push_back(use.value);
  }
  return keep;
}

Result<Input> ReadInput(const Invocation& invocation, Paste* paste) {
  return invocation.files.empty() ? ReadLive(invocation) : ReadFiles(invocation, paste);
}

}  // namespace ebb::cli
