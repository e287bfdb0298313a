#include "discover/autoscaler.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <tuple>

#include <fmt/format.h>

#include "base/text.h"
#include "config/autoscaler_flags.h"
#include "discover/shell_words.h"

namespace ebb::discover {
namespace {

/// `cluster-autoscaler` of `registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.7`.
std::string_view ImageName(std::string_view image) {
  const std::string_view base = BaseName(image.substr(0, image.find('@')));
  return base.substr(0, base.find(':'));
}

/// As the kubelet does it: `$$` is `$`, and an unknown variable stays as written.
std::string Expand(std::string_view text, const Labels& environment) {
  std::string expanded;
  while (!text.empty()) {
    const std::size_t close = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    if (close != std::string_view::npos) {
      const Symbol* value = environment.Find(text.substr(2, close - 2));
      expanded += value != nullptr ? value->view() : text.substr(0, close + 1);
      text.remove_prefix(close + 1);
    } else {
      expanded += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
    }
  }
  return expanded;
}

bool NamesAutoscaler(std::string_view word) {
  return !word.starts_with('-') && BaseName(word) == "cluster-autoscaler";
}

bool RunsEbb(const Program& program) {
  return ImageName(program.image) == "ebb" ||
         (!program.arguments.empty() && BaseName(program.arguments.front()) == "ebb");
}

bool HasAnyFlag(std::span<const std::string> words, std::initializer_list<std::string_view> flags) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return IsAnyOf(word.substr(0, word.find('=')), flags); });
}

/// ebb's other commands, and a trial, run beside an autoscaler.
bool EbbScales(std::span<const std::string> words) {
  if (!words.empty() && BaseName(words.front()) == "ebb") words = words.subspan(1);
  if (!words.empty() && IsAnyOf(words.front(), {"explain", "fix", "lint", "logs", "snapshot",
                                                "simulate", "drain", "serve"})) {
    return false;
  }
  return std::ranges::none_of(words, [](std::string_view word) {
    return IsAnyOf(word,
                   {"draino", "/draino", "--dry-run", "--dry-run=true", "--cloud-provider=none"});
  });
}

/// These sit beside an autoscaler, are named after it, and may share some of its flags.
bool NamesCompanion(std::string_view name) {
  return ContainsAny(name, {"operator", "adapter", "grpc", "priority", "proportional"});
}

/// The command tells most, then the flags. Images are renamed freely, so their name comes last.
bool RunsAutoscaler(const Program& program) {
  const std::vector<std::string> words = ArgumentsOf(program);
  if (RunsEbb(program)) return EbbScales(words);
  // A proportional scaler's, and all that a snapshot keeps of its command.
  if (HasAnyFlag(words, {"--target", "--configmap", "--default-params"})) return false;
  const bool has_command = !words.empty() && !words.front().starts_with('-');
  const std::string_view command = has_command ? BaseName(words.front()) : std::string_view();
  const std::string_view image = ImageName(program.image);
  const bool has_own_flags =
      HasAnyFlag(words, {"--cloud-provider", "--nodes", "--node-group-auto-discovery"});
  if (command == "cluster-autoscaler") {
    // Further on in a companion's command line, the word may be only an operand.
    return NamesAutoscaler(program.arguments.front()) || has_own_flags || !NamesCompanion(image);
  }
  if (NamesCompanion(command) || NamesCompanion(image)) return false;
  if (has_own_flags) return true;
  const bool may_start_it = !has_command || std::ranges::any_of(words, [](std::string_view word) {
    return word.ends_with(".sh") || ContainsAny(BaseName(word), {"autoscaler", "entrypoint"});
  });
  return may_start_it && Contains(image, "cluster-autoscaler");
}

struct FoundProgram {
  WorkloadPtr workload;
  const Program* program = nullptr;

  [[nodiscard]] bool stopped() const { return workload->replicas == 0; }
  /// A management cluster also runs the autoscalers of other clusters, each with a kubeconfig.
  [[nodiscard]] bool remote() const {
    return std::ranges::any_of(ArgumentsOf(*program), [](const std::string& argument) {
      return argument.starts_with("--kubeconfig");
    });
  }
  [[nodiscard]] auto Rank() const { return std::tuple(stopped(), remote(), workload->ref); }
};

std::vector<FoundProgram> FindAutoscalers(const Cluster& cluster) {
  std::vector<FoundProgram> all_running;
  for (const auto& [ref, workload] : cluster.workloads()) {
    const auto program = std::ranges::find_if(workload->programs, RunsAutoscaler);
    if (program == workload->programs.end()) continue;
    // A ReplicaSet only repeats its Deployment, or an older revision of it.
    const ObjectRef owner{workload->owner.kind, {ref.key.ns, workload->owner.name}};
    if (ref.kind == "ReplicaSet" &&
        (workload->replicas == 0 || cluster.workloads().contains(owner))) {
      continue;
    }
    all_running.push_back({workload, &*program});
  }
  std::ranges::sort(all_running, {}, &FoundProgram::Rank);
  return all_running;
}

/// An error quotes the value, and one from the environment may be a secret.
Error WithoutVariables(const config::FlagUse& use, const Program& program, Error error) {
  for (const auto& [name, value] : program.environment) {
    if (value.empty() || !Contains(use.value, value.view())) continue;
    error.message = fmt::format("--{}: its value, with $({}), is not valid", use.name, name);
    break;
  }
  return error;
}

std::vector<config::FlagUse> UsableFlags(const FoundProgram& running,
                                         std::vector<Caveat>& caveats) {
  config::Settings scratch;
  const config::FlagTable table = config::AutoscalerFlags(scratch);
  config::CommandLine line = config::SplitCommandLine(table, ArgumentsOf(*running.program));
  std::vector<config::FlagUse> usable;
  for (config::FlagUse& use : line.flags) {
    if (const Result<> applied = config::ApplyFlag(table, use)) {
      usable.push_back(std::move(use));
    } else {
      line.problems.push_back(WithoutVariables(use, *running.program, applied.error()));
    }
  }
  for (const Error& problem : line.problems) {
    caveats.push_back(
        {Caveat::Topic::kArgumentIgnored, running.workload->ref.ToString(), problem.message});
  }
  return usable;
}

}  // namespace

std::vector<std::string> ArgumentsOf(const Program& program) {
  std::vector<std::string> words;
  words.reserve(program.arguments.size());
  for (const std::string& argument : program.arguments) {
    words.push_back(Expand(argument, program.environment));
  }
  if (const std::string* script = ScriptIn(words)) words = ShellWords(*script, program.environment);
  // What stands before the program, such as an init wrapper's flags, is not its own.
  const auto start = std::ranges::find_if(words, NamesAutoscaler);
  const bool is_value = start != words.end() && start != words.begin() &&
                        start[-1].starts_with("--") && start[-1].size() > 2;
  if (start != words.end() && !is_value) words.erase(words.begin(), start);
  return words;
}

std::optional<Autoscaler> FindAutoscaler(const Cluster& cluster, std::vector<Caveat>& caveats) {
  const std::vector<FoundProgram> all_running = FindAutoscalers(cluster);
  if (all_running.empty()) return std::nullopt;
  const FoundProgram& taken = all_running.front();
  const std::string name = taken.workload->ref.ToString();
  Caveat several{Caveat::Topic::kSeveralAutoscalers, name};
  for (const FoundProgram& other : std::span(all_running).subspan(1)) {
    if (!other.stopped()) several.names.push_back(other.workload->ref.ToString());
  }
  if (!several.names.empty()) caveats.push_back(std::move(several));
  if (taken.remote()) caveats.push_back({Caveat::Topic::kAutoscalerRemote, name});
  return Autoscaler{taken.workload->ref, taken.program->image, RunsEbb(*taken.program),
                    UsableFlags(taken, caveats)};
}

}  // namespace ebb::discover
