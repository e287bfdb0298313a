#include "fix/edit/scripts.h"

#include <algorithm>
#include <cstddef>

#include <fmt/format.h>

namespace ebb::edit {
namespace {

constexpr std::string_view kChangeFunction = R"sh(
# Notes who owns the object's fields, for undo.sh, and patches it.
change() {
  file="$here/patches/$1" note="$here/.owners/$1" type=$2
  shift 2
  owners=$(kubectl "$@" get -f "$file" --show-managed-fields \
    -o 'jsonpath={.metadata.uid} {.metadata.generation}{"\n"}{.metadata.managedFields}')
  case $owners in
  *'"manager":"ebb-fix"'*) ;;
  *) { mkdir -p "$here/.owners" && printf '%s\n' "$owners" >"$note"; } || true ;;
  esac
  kubectl "$@" patch --field-manager=ebb-fix --type="$type" -f "$file" --patch-file "$file"
}

)sh";

constexpr std::string_view kAwaitFunction = R"sh(
# A controller that has not seen its new template would make the same pod again.
await_controller() {
  file="$here/patches/$1"
  shift
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    seen=$(kubectl "$@" get -f "$file" \
      -o 'jsonpath={.status.observedGeneration} {.metadata.generation}')
    [ "${seen% *}" != "${seen#* }" ] || break
    sleep 1
  done
}

)sh";

constexpr std::string_view kRestoreFunction = R"sh(
# Patches the object back, and gives up its fields, so that a server-side apply meets no conflict.
# They return to their owners if nothing but apply.sh has changed the object since its note.
restore() {
  file="$here/undo/$1" note="$here/.owners/$1" type=$2
  shift 2
  was=$(kubectl "$@" get -f "$file" -o 'jsonpath={.metadata.uid} {.metadata.generation}')
  kubectl "$@" patch --field-manager=ebb-fix --type="$type" -f "$file" --patch-file "$file"
  # A controller's write can reorder the entries between the reading and the patch.
  for _ in 1 2 3; do
    if release "$@" 2>/dev/null; then return 0; fi
  done
  release "$@"
}

release() {
  managers=$(kubectl "$@" get -f "$file" --show-managed-fields \
    -o 'jsonpath={range .metadata.managedFields[*]}{.manager}{"\n"}{end}') || return 1
  line=$(printf '%s\n' "$managers" | sed -n '/^ebb-fix$/{=;q;}')
  [ -n "$line" ] || return 0
  entry="/metadata/managedFields/$((line - 1))" generation=${was#* }
  edit="{\"op\":\"remove\",\"path\":\"$entry\"}"
  if [ -f "$note" ] && [ "$(sed -n 1p "$note")" = "${was% *} $((${generation:-0} - 1))" ]; then
    edit="{\"op\":\"replace\",\"path\":\"/metadata/managedFields\",\"value\":$(sed -n 2p "$note")}"
  fi
  kubectl "$@" patch -f "$file" --type=json >/dev/null \
    -p "[{\"op\":\"test\",\"path\":\"$entry/manager\",\"value\":\"ebb-fix\"},$edit]"
}

)sh";

std::string Script(std::string_view purpose, std::string_view function, const std::string& commands,
                   bool incomplete) {
  return fmt::format(
      "#!/bin/sh\n# {} Arguments, such as --context=NAME, go to kubectl.\nset -eu\n"
      "here=$(dirname \"$0\")\n{}{}{}",
      purpose, function, commands,
      incomplete ? "echo \"Some changes are made by hand: see $here/README.md\" >&2\n" : "");
}

/// The selector spares a pod that has found a node since. Only valid names reach the script.
std::string Deletions(const Step& step, const std::string& file) {
  if (step.replaces.empty()) return {};
  std::string commands = fmt::format("await_controller {} \"$@\"\n", file);
  for (const PodPtr& pod : step.replaces) {
    const std::string names = pod->key.ns.str() + pod->key.name.str();
    if (names.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos)
      continue;
    commands += fmt::format(
        "kubectl \"$@\" --namespace={} delete pod "
        "--field-selector=metadata.name={},spec.nodeName=\n",
        pod->key.ns, pod->key.name);
  }
  return commands;
}

}  // namespace

Scripts ScriptsFor(std::span<const Step> steps, std::span<const std::string> names,
                   bool incomplete) {
  std::string apply;
  std::string undo;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const std::string& name = names[index];
    if (!steps[index].creates) {
      const std::string_view type = IsCustomResource(steps[index]) ? "merge" : "strategic";
      apply += fmt::format("change {} {} \"$@\"\n{}", name, type, Deletions(steps[index], name));
      undo += fmt::format("restore {} {} \"$@\"\n", name, type);
      continue;
    }
    // On the server's side, it refuses to overwrite a namesake that a partial dump did not show.
    apply += fmt::format(
        "kubectl \"$@\" apply --server-side --field-manager=ebb-fix -f \"$here/create/{}\"\n",
        name);
    undo += fmt::format("kubectl \"$@\" delete --ignore-not-found -f \"$here/create/{}\"\n", name);
  }
  const bool patches = !std::ranges::all_of(steps, &Step::creates);
  std::string functions(patches ? kChangeFunction : "");
  if (std::ranges::any_of(steps, [](const Step& step) { return !step.replaces.empty(); })) {
    functions += kAwaitFunction.substr(1);
  }
  return {Script("Makes the changes in this folder.", functions, apply, incomplete),
          Script("Takes the changes in this folder back.", patches ? kRestoreFunction : "", undo,
                 incomplete)};
}

}  // namespace ebb::edit
