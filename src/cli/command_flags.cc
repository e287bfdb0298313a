#include "cli/command_flags.h"

#include <algorithm>
#include <array>
#include <thread>

#include <fmt/format.h>

namespace ebb::cli {
namespace {

using config::Bind;

constexpr std::int32_t kMostThreads = 1024;

constexpr auto kMostUsedFlags = std::to_array<std::string_view>({
    "nodes",
    "node-group-label",
    "price",
    "catalog",
    "consolidation",
    "scale-down-utilization-threshold",
    "skip-nodes-with-system-pods",
    "skip-nodes-with-local-storage",
});

config::Binding BindVersion(std::optional<AutoscalerVersion>& version) {
  return {"X.Y[.Z]|ebb",
          [&version](std::string_view text) {
            return AutoscalerVersion::Parse(text).map([&](auto parsed) { version = parsed; });
          },
          [] { return std::vector<std::string>(); }};
}

config::Binding BindOverride(std::optional<bool>& value) {
  return {"",
          [&value](std::string_view text) {
            return config::ParseFlagBool(text).map([&](bool parsed) { value = parsed; });
          },
          [] { return std::vector<std::string>(); }};
}

/// kubectl takes a bare number for seconds.
config::Binding BindTimeout(Duration& timeout) {
  config::Binding binding = Bind(timeout);
  binding.set = [set = binding.set](std::string_view text) {
    const bool bare = config::ParseFlagInt(text, 0, INT32_MAX).has_value();
    return set(bare ? fmt::format("{}s", text) : std::string(text));
  };
  return binding;
}

config::FlagTable ConnectionFlags(kube::ConnectionOptions& to) {
  return {
      {"kubeconfig", Bind(to.kubeconfig, "FILE"),
       "the kubeconfig, instead of `$KUBECONFIG` or `~/.kube/config`"},
      {"context", Bind(to.context, "NAME"), "the kubeconfig context"},
      {"cluster", Bind(to.cluster, "NAME"), "the kubeconfig cluster"},
      {"user", Bind(to.user, "NAME"), "the kubeconfig user"},
      {"server", Bind(to.server, "URL"), "the API server", 's'},
      {.name = "kubernetes", .value = Bind(to.server, "URL"), .alias_of = "server"},
      {"certificate-authority", Bind(to.certificate_authority, "FILE"), "the CA to trust"},
      {"tls-server-name", Bind(to.tls_server_name, "NAME"), "the name in the server's certificate"},
      {"insecure-skip-tls-verify", BindOverride(to.insecure_skip_tls_verify),
       "trust any certificate"},
      {"token", Bind(to.token, "TOKEN"), "a bearer token"},
      {"client-certificate", Bind(to.client_certificate, "FILE"), "a certificate to log in with"},
      {"client-key", Bind(to.client_key, "FILE"), "the key of that certificate"},
      {"as", Bind(to.as, "USER"), "the user to impersonate"},
      {"as-group", Bind(to.as_groups, "GROUP"), "a group to impersonate"},
      {"as-uid", Bind(to.as_uid, "UID"), "the UID to impersonate"},
      {"request-timeout", BindTimeout(to.request_timeout),
       "how long one request may take; a minute if 0"},
  };
}

}  // namespace

bool Invocation::Has(std::string_view flag) const {
  return std::ranges::count(flags, flag, &config::FlagUse::name) > 0;
}

CommandFlags::CommandFlags(std::string program, Command& command) : info_(command.Info()) {
  invocation_.program = std::move(program);
  invocation_.threads = 0;
  const SharedFlags& shared = info_.shared;
  if (!shared.version) invocation_.version = AutoscalerVersion();

  config::FlagTable own = command.Flags();
  if (!info_.formats.empty()) {
    invocation_.format = config::ChoiceAt(0, info_.formats);
    own.push_back({"output", config::BindChoice(invocation_.format, info_.formats),
                   "the output format", 'o'});
  }
  AddSection("Flags", std::move(own));
  AddSection("Common flags", CommonFlags());
  if (shared.connection) AddSection("Connection flags", ConnectionFlags(invocation_.connection));

  config::FlagTable settings;
  if (shared.version) {
    settings.push_back({"autoscaler-version", BindVersion(invocation_.version),
                        "apply the rules and defaults of this cluster-autoscaler, 1.21 to 1.36, or "
                        "ebb's own; `X.Y` means its last patch; detected if not given"});
  }
  AddSection("Autoscaler settings", std::move(settings));
  autoscaler_start_ = table_.size();
  if (!shared.autoscaler) return;
  config::Append(table_, config::AutoscalerFlags(scratch_));
  for (const std::string_view name : kMostUsedFlags) {
    sections_.back().flags.push_back(*config::FindFlag(table_, name));
  }
}

void CommandFlags::AddSection(std::string_view title, config::FlagTable flags) {
  Section section{title};
  for (config::Flag& flag : flags) {
    if (config::FindFlag(table_, flag.name) != nullptr) continue;
    table_.push_back(flag);
    section.flags.push_back(std::move(flag));
  }
  sections_.push_back(std::move(section));
}

config::FlagTable CommandFlags::CommonFlags() {
  const SharedFlags& shared = info_.shared;
  config::FlagTable flags;
  if (shared.input) {
    flags.push_back(
        {"filename", Bind(invocation_.files, "PATH"),
         "read this file, folder or archive, and no live cluster; `-` is standard input", 'f'});
    flags.push_back({"complete", Bind(invocation_.complete),
                     "treat the input as whole: an object that it lacks does not exist"});
  }
  if (shared.now) {
    flags.push_back(
        {"now", Bind(invocation_.now),
         "judge at this RFC 3339 time; by default the present, or the newest time in the files"});
  }
  if (shared.autoscaler) {
    flags.push_back(
        {"threads", Bind(invocation_.threads, 0, kMostThreads),
         "how many threads to use, one for each core if 0; the result is the same for any number"});
  }
  flags.push_back({"help", Bind(help_), "show this text", 'h'});
  return flags;
}

bool CommandFlags::AsksForHelp(std::span<const std::string> arguments) const {
  const config::CommandLine line = config::SplitCommandLine(table_, arguments);
  return std::ranges::count(line.flags, config::FlagUse{"help", "true"}) > 0;
}

Result<Invocation> CommandFlags::Parse(std::span<const std::string> arguments) {
  EBB_LET(line, config::ParseCommandLine(table_, arguments));
  if (info_.operands.empty() && !line.operands.empty()) {
    const std::string& operand = line.operands.front();
    return BadInput(fmt::format("{} takes only flags, and \"{}\" is none{}", info_.name, operand,
                                config::ParseFlagBool(operand)
                                    ? fmt::format("; write a switch as --name={}", operand)
                                    : ""));
  }
  for (const config::FlagUse& use : line.flags) {
    const auto position = config::FindFlag(table_, use.name) - table_.data();
    if (std::cmp_greater_equal(position, autoscaler_start_)) {
      invocation_.autoscaler_flags.push_back(use);
    }
  }
  EBB_TRY(config::CheckFlagCombination(invocation_.autoscaler_flags));
  if (invocation_.threads == 0) {
    invocation_.threads =
        std::clamp(static_cast<std::int32_t>(std::thread::hardware_concurrency()), 1, kMostThreads);
  }
  invocation_.flags = std::move(line.flags);
  invocation_.operands = std::move(line.operands);
  return invocation_;
}

}  // namespace ebb::cli
