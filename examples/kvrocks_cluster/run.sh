#!/usr/bin/env bash
# Usage: examples/kvrocks_cluster/run.sh [--drills | --slow-disk] [--seed N]
#                                        [--warmstone PATH | --preset NAME] [--conda]
#
# Installs what is missing, starts a Kvrocks cluster of three nodes on loopback, shows its disk
# reads without and with flash, and stops it. Every value that is read is checked.
#
#   --drills          Go on to kill a node, compact, damage and wipe flash, migrate slots and add
#                     a replica. Fails if a bound is missed.
#   --slow-disk       Go on to measure Gets a second on emulated slow disks.
#   --seed N          Of the values, the requests and the damage; 1 unless given.
#   --warmstone PATH  The warmstone tool. It is built unless given.
#   --preset NAME     One of CMakePresets.json's, to build it with; release unless given.
#   --conda           Take the compiler and the libraries from conda-forge.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

kvrocks_version=2.14.0
tools=$root/build/kvrocks-cluster

install_kvrocks() {
  local prefix=$1 conda
  [[ ! -f $prefix/installed ]] || return 0
  conda=$(conda_program) || fail "installing Kvrocks needs micromamba, mamba or conda on the PATH"
  say "Installing Kvrocks $kvrocks_version from conda-forge into $prefix"
  rm -rf "$prefix"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "kvrocks=$kvrocks_version" >&2
  touch "$prefix/installed"
}

parse_options "$@"
set -- "${other_arguments[@]}"
warmstone='' seed=1 mode=()
while (($# > 0)); do
  case $1 in
    --drills | --slow-disk) mode+=("$1") ;;
    --seed=* | --warmstone=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --seed) seed=${2-} && shift ;;
    --warmstone) warmstone=${2:-none} && shift ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift || { usage >&2 && exit 2; }
done
[[ $seed =~ ^[0-9]+$ && ${#mode[@]} -le 1 ]] || { usage >&2 && exit 2; }

if [[ -z $warmstone ]]; then
  build warmstone_tool
  warmstone=$build_dir/bin/warmstone
fi
have "$warmstone" || fail "$warmstone is not a program"

mkdir -p "$tools"
install_kvrocks "$tools/kvrocks-$kvrocks_version"
install_with_pip "$tools/venv" redis==8.2.1 hiredis==3.5.0
counter=$tools/table_reads.so counter_source=$root/bench/programs/table_reads.cc
[[ $counter -nt $counter_source ]] ||
  "${CXX:-c++}" -shared -fPIC -O2 -o "$counter" "$counter_source"

PYTHONPATH=$root/examples exec "$tools/venv/bin/python" -B -u -m kvrocks_cluster "${mode[@]}" \
  --seed="$seed" --warmstone="$warmstone" --counter="$counter" --scratch="$tools" \
  --kvrocks="$tools/kvrocks-$kvrocks_version/bin/kvrocks"
