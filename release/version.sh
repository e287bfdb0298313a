#!/usr/bin/env bash
# Prints the project's version.
set -euo pipefail

awk '/^version: / { print $NF }' "$(dirname "$0")/../deploy/chart/Chart.yaml"
