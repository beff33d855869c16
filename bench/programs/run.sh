#!/usr/bin/env bash
# Usage: bench/programs/run.sh [--preset NAME] [--seed=N] [MEASUREMENT...]
#
# Installs what is missing, measures unmodified programs under `warmstone run`, and fails if a value
# is wrong or a bound is missed. It takes the measurements given, or all:
#
#   rocksdict     Python, with buffered reads, direct reads and blob files
#   java          RocksJava
#   myrocks       MariaDB's RocksDB engine
#   db_bench      RocksDB's own benchmark, also by --fs_uri
#   slow_disk     MyRocks' requests a second on an emulated disk
#   pass_through  what the library adds to a read of any other file
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

here=$root/bench/programs
tools=$root/build/programs

install_rocksjava() {
  local version=9.10.0
  have javac || install_with_apt default-jdk-headless
  [[ ! -f $tools/java/rocksdbjni-$version.jar ]] || return 0
  have mvn || install_with_apt maven
  say "Installing rocksdbjni $version into $tools/java"
  rm -rf "$tools/java"
  mvn --quiet --batch-mode dependency:copy -Dartifact=org.rocksdb:rocksdbjni:$version \
    -DoutputDirectory="$tools/java" >&2
}

# The plug-in is only unpacked: installing it would also start a server for the whole system.
install_myrocks() {
  local version
  install_with_apt mariadb-server-core mariadb-client-core libsnappy1v5
  version=$(dpkg-query -W -f '${Version}' mariadb-server-core)
  [[ $(cat "$tools/myrocks/installed" 2>/dev/null) != "$version" ]] || return 0
  say "Unpacking mariadb-plugin-rocksdb $version into $tools/myrocks"
  rm -rf "$tools/myrocks" && mkdir "$tools/myrocks"
  (cd "$tools/myrocks" && apt-get download -qq "mariadb-plugin-rocksdb=$version" && dpkg -x ./*.deb .)
  echo "$version" >"$tools/myrocks/installed"
}

parse_options "$@"
flags=() names=()
for argument in "${other_arguments[@]}"; do
  case $argument in
    --seed=*) flags+=("$argument") ;;
    rocksdict | java | myrocks | db_bench | slow_disk | pass_through) names+=("$argument") ;;
    *) usage >&2 && exit 2 ;;
  esac
done
((${#names[@]} > 0)) || names=(rocksdict java myrocks db_bench slow_disk pass_through)

build warmstone_tool
mkdir -p "$tools"
"${CXX:-c++}" -shared -fPIC -O2 "$here/table_reads.cc" -o "$tools/libtable_reads.so"
install_with_pip "$tools/python" rocksdict==0.3.29 'PyMySQL==1.*'
for name in "${names[@]}"; do
  case $name in
    java) install_rocksjava ;;
    myrocks | slow_disk) install_myrocks ;;
    db_bench) build warmstone ;;
    pass_through) "${CXX:-c++}" -std=c++20 -O2 "$here/$name.cc" -o "$tools/$name" -ldl ;;
  esac
done

exec "$tools/python/bin/python" "$here/measure_programs.py" \
  --warmstone="$build_dir/bin/warmstone" --tools="$tools" "${flags[@]}" "${names[@]}"
