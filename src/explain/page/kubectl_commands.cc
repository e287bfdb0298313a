#include "explain/page/kubectl_commands.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "report/text/terminal.h"
#include "rewrite/block_style.h"

namespace ebb::report {
namespace {

/// kubectl has the same flags. Those that say who asks are left to the one who pastes.
bool NamesCluster(const std::string& argument) {
  return StartsWithAny(argument, {"--kubeconfig=", "--context=", "--cluster=", "--server="});
}

std::string PatchArguments(const edit::Step& step) {
  const bool custom = edit::IsCustomResource(step);
  std::string resource = Lower(step.target.kind.view());
  // Other projects have a NodePool too.
  if (const std::string version = TextAt(step.identity, "apiVersion"); custom) {
    resource += "." + version.substr(0, version.find('/'));
  }
  const ObjectKey& key = step.target.key;
  return fmt::format(
      "patch {}{}{} --patch-file /dev/stdin", ShellWord(resource + "/" + key.name.str()),
      key.ns.empty() ? "" : " -n " + ShellWord(key.ns.view()), custom ? " --type merge" : "");
}

}  // namespace

std::string KubectlCommandFor(const edit::Step& step,
                              const std::vector<std::string>& input_arguments) {
  std::string command = "kubectl ";
  for (const std::string& argument : input_arguments) {
    if (NamesCluster(argument)) command += ShellWord(argument) + " ";
  }
  // On the server's side, it refuses to overwrite a namesake that a partial dump did not show.
  command +=
      step.creates ? "apply --server-side --field-manager=ebb-fix -f -" : PatchArguments(step);
  // The quotes keep the shell from expanding anything. No line can be the end mark, since each
  // starts with a key or a dash, and line breaks in a string are escaped.
  return fmt::format("{} <<'EOF'\n{}EOF", command, edit::ToYaml(step.body));
}

}  // namespace ebb::report
