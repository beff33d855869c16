#!/usr/bin/env bash
# Usage: bench/python/run.sh [--preset NAME] [--conda] [--seed=N]
#
# Builds the Python package, and measures it beside rocksdict. Fails if a value is wrong or a target
# is missed.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

parse_options "$@"
prepare_python || fail "the Python package cannot be built"
build warmstone_python
tools=$build_dir/beside-rocksdict
install_with_pip "$tools" rocksdict==0.3.29
"${CXX:-c++}" -shared -fPIC -O2 "$root/bench/programs/table_reads.cc" -o "$tools/table_reads.so"

PYTHONPATH=$build_dir/python exec "$tools/bin/python" -B "$root/bench/python/beside_rocksdict.py" \
  --counter="$tools/table_reads.so" --scratch="$tools" "${other_arguments[@]}"
