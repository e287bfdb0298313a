#include "snapshot/snapshot.h"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/whole_file.h"
#include "cli/commands/commands.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "decide/engine.h"
#include "report/text/words.h"
#include "snapshot/anonymize.h"

namespace ebb::cli {
namespace {

/// Each verdict in order, without names, so that a cluster and its anonymous copy give the same.
std::vector<std::string> NamelessVerdicts(const Loaded& loaded, std::int32_t threads) {
  const Plan plan = decide::Engine(threads).Decide(
      {loaded.cluster, loaded.policy, loaded.history, loaded.now}, decide::kExplain);
  std::vector<std::string> verdicts;
  for (const NodeVerdictPtr& node : plan.nodes) {
    std::string& verdict = verdicts.emplace_back(NameOf(node->reason));
    if (node->replaced) verdict += "replaced";
    for (const Blocker& blocker : node->blockers) verdict += NameOf(blocker.reason);
  }
  for (const GroupVerdict& group : plan.groups) verdicts.push_back(std::to_string(group.floor));
  // A group with a common name keeps it, and may so change its place among the others.
  std::sort(verdicts.end() - std::ssize(plan.groups), verdicts.end());
  for (const PendingVerdict& pod : plan.pending) {
    verdicts.push_back(fmt::format("{} {}", static_cast<int>(pod.outcome), pod.fits->size()));
  }
  return verdicts;
}

class SnapshotCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "snapshot",
            .summary = "Save the cluster in one small file, to keep or to share",
            .description =
                "The file holds the objects, groups, flags and time, so `-f FILE` alone gives the "
                "same verdicts. It never holds a Secret or a container's environment. With "
                "`--anonymize`, names become numbers, and the file can go on a public bug report.",
            .examples = {{"The live cluster, as it is now", "snapshot --out cluster.json.gz"},
                         {"For a bug report", "snapshot --anonymize --out report.json.gz"},
                         {"A large dump, cut down", "snapshot -f dump.json --out small.json"}},
            .shared = kClusterFlags};
  }

  config::FlagTable Flags() override {
    return {{"out", config::Bind(path_, "FILE"),
             "the file to write, compressed if its name ends in `.gz`; `-` is standard output"},
            {"anonymize", config::Bind(anonymize_),
             "replace names, labels and addresses, and keep every verdict"}};
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    if (path_.empty()) return BadInput("name the file to write, as in --out snapshot.json.gz");
    EBB_LET(input, Load(invocation));
    const Loaded& loaded = KeepUntilExit(std::move(input));
    PrintWarnings(loaded.provenance.warnings);
    std::string bytes = TextFor(loaded);
    EBB_LET(same, HasSameVerdicts(bytes, loaded, invocation.threads));
    if (!same)
      PrintWarning("some verdicts on the snapshot differ from those on the cluster itself");
    if (path_ == "-") return Print(bytes).map([] { return Outcome::kDone; });
    if (path_.ends_with(".gz")) {
      const ProgressLine line("Compressing the snapshot");
      EBB_LET(compressed, snapshot::Gzipped(bytes));
      bytes = std::move(compressed);
    }
    EBB_TRY(WriteFileAtomically(path_, bytes));
    std::cerr << fmt::format("Wrote {}: {}, {}, {} KiB{}.\n", report::Safe(path_),
                             report::Count(std::ssize(loaded.cluster.Hosts()), "node"),
                             report::Count(std::ssize(loaded.cluster.pods()), "pod"),
                             report::Number((std::ssize(bytes) + 1023) / 1024),
                             anonymize_ ? ", anonymized" : "");
    return Outcome::kDone;
  }

 private:
  [[nodiscard]] std::string TextFor(const Loaded& loaded) const {
    const ProgressLine line("Taking the snapshot");
    snapshot::Snapshot taken = snapshot::Take(loaded.cluster, loaded.policy, loaded.now);
    taken.ailments = loaded.provenance.autoscaler.ailments;
    std::ranges::copy(loaded.provenance.karpenter.ailments, std::back_inserter(taken.ailments));
    if (anonymize_) taken = snapshot::Anonymize(taken);
    return snapshot::TextOf(taken);
  }

  /// Reads the snapshot back as `explain -f` would.
  static Result<bool> HasSameVerdicts(std::string_view text, const Loaded& original,
                                      std::int32_t threads) {
    const ProgressLine line("Checking the snapshot");
    EBB_LET(read, ingest::LoadText(text, "the snapshot"));
    EBB_LET(copy, Interpret({std::move(read)}, {.files = {"the snapshot"}}));
    return NamelessVerdicts(copy, threads) == NamelessVerdicts(original, threads);
  }

  std::string path_;
  bool anonymize_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSnapshotCommand() { return std::make_unique<SnapshotCommand>(); }

}  // namespace ebb::cli
