#!/usr/bin/env bash
# The quick checks, which need no build. All of them run, even after one has failed.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1

status=0
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
check() {
  echo "-- $1"
  xargs -0 -r "$@" || status=1
}

check clang-format-19 --dry-run --Werror < <(files '*.cc' '*.h')
check shellcheck -x < <(files '*.sh' .ci/run)
check flake8 < <(files '*.py')
# Test functions need no annotations; their helpers and the tools do.
check mypy < <(files '*.py' ':!:*/test_*.py' ':!:*/conftest.py')
PATH=$PWD/.tools/bin:$PATH
if command -v actionlint >/dev/null || [[ -n ${CI:-} ]]; then
  check actionlint < <(files '.github/workflows/*')
else
  echo "-- actionlint is skipped: install micromamba, then run scripts/install-tools.sh lint"
fi
echo "-- layers"
scripts/check_layers.py || status=1
exit "$status"
