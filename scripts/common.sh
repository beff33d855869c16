# shellcheck shell=bash
# What the scripts share: messages, options, installing packages and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
script=$(realpath "$0")
preset=release
toolchain=system
cmake_options=()

# environment.yml lists the same for conda-forge.
packages=(g++ cmake ninja-build pkgconf librocksdb-dev rocksdb-tools libzstd-dev libxxhash-dev
  libssl-dev liburing-dev libcxxopts-dev libfmt-dev nlohmann-json3-dev catch2 libbenchmark-dev jq)
nanobind_package='nanobind>=3.1,<4' # As in pyproject.toml.
mypy_package='mypy==2.5.*'

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf '%s: %s\n' "${script##*/}" "$*" >&2 && exit 1; }
have() { command -v "$1" >/dev/null; }

# The comment at the top of the running script.
usage() { sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$script"; }

# Takes --preset NAME, --conda and --help, and leaves the rest in other_arguments.
parse_options() {
  other_arguments=()
  while (($# > 0)); do
    case $1 in
      --preset=*) preset=${1#*=} ;;
      --preset)
        (($# > 1)) || { usage >&2 && exit 2; }
        preset=$2 && shift
        ;;
      --conda) toolchain=conda ;;
      -h | --help) usage && exit ;;
      *) other_arguments+=("$1") ;;
    esac
    shift
  done
}

# Debian 12, Ubuntu 24.04 and all that is newer or derived from them have glibc 2.36 or later.
apt_is_new_enough() {
  have apt-get && have dpkg &&
    dpkg --compare-versions "$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)" ge 2.36
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# Catch2 3 is packaged as libcatch2-dev, and Catch2 2 as catch2.
package_name() {
  if [[ $1 == catch2 && -n $(apt-cache -qq show libcatch2-dev 2>/dev/null) ]]; then
    echo libcatch2-dev
  else
    echo "$1"
  fi
}

install_with_apt() {
  local package missing=() names=() as_root=()
  for package in "$@"; do
    is_installed "$package" || is_installed "$(package_name "$package")" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing the missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  if ((EUID == 0)) || { have sudo && sudo true; }; then
    # One broken source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq || true
    for package in "${missing[@]}"; do names+=("$(package_name "$package")"); done
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
      --no-install-recommends -o DPkg::Lock::Timeout=120 "${names[@]}" && return
  fi
  say "Could not install them. As root, run: apt-get install ${missing[*]}"
  return 1
}

conda_program() { type -P micromamba || type -P mamba || type -P conda; }

use_conda() {
  local prefix=${WARMSTONE_CONDA_PREFIX:-$root/build/conda-env} conda
  if [[ -z ${WARMSTONE_CONDA_PREFIX-} ]] && ! cmp -s {"$root","$prefix"}/environment.yml; then
    conda=$(conda_program) || fail "conda-forge needs micromamba, mamba or conda on the PATH"
    say "Installing from conda-forge into $prefix:" \
      "$(sed -n '/^dependencies:/,$ s/^  - \([^ ]*\).*/\1/p' "$root/environment.yml" | paste -s -d ' ')"
    rm -rf "$prefix"
    MAMBA_ALWAYS_YES=true CONDA_ALWAYS_YES=true \
      "$conda" env create --quiet --prefix "$prefix" --file "$root/environment.yml"
    cp "$root/environment.yml" "$prefix"
  fi
  export PATH=$prefix/bin:$PATH CXX=$prefix/bin/c++ CMAKE_PREFIX_PATH=$prefix
  toolchain=conda
}

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -x c++ -E - &>/dev/null
}

# Whether what a Debian package provides is there, on any system.
is_provided() {
  case $1 in
    g++) have "${CXX:-c++}" ;;
    cmake | jq) have "$1" ;;
    ninja-build) have ninja ;;
    pkgconf) have pkg-config ;;
    librocksdb-dev) has_header rocksdb/db.h ;;
    libzstd-dev) has_header zstd.h ;;
    libssl-dev) has_header openssl/core_names.h ;;
    libxxhash-dev) has_header xxhash.h ;;
    libcxxopts-dev) has_header cxxopts.hpp ;;
    libfmt-dev) has_header fmt/format.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    catch2) has_header catch2/catch.hpp || has_header catch2/catch_all.hpp ;;
    *) true ;; # Optional.
  esac
}

# Makes the Debian packages named, or their equals, available: by apt, else from conda-forge.
provide() {
  local package missing=()
  if [[ $toolchain == system ]] && apt_is_new_enough && install_with_apt "$@"; then return; fi
  if [[ $toolchain == conda ]] || conda_program >/dev/null; then
    use_conda
    return
  fi
  for package in "$@"; do is_provided "$package" || missing+=("$package"); done
  ((${#missing[@]} == 0)) || fail "these are missing (by their Debian names): ${missing[*]}.
Install them, or install micromamba, mamba or conda, and run this again."
}

# Makes a virtual environment in the directory, with what the rest of the arguments tell pip.
install_with_pip() {
  local environment=$1 wanted=${*:2}
  [[ $(cat "$environment/installed" 2>/dev/null) != "$wanted" ]] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || { apt_is_new_enough && install_with_apt python3-venv; } ||
    { say "Python 3.10 or later is missing, or its module venv" && return 1; }
  say "Installing $wanted into $environment"
  python3 -m venv --clear "$environment" &&
    "$environment/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2 &&
    echo "$wanted" >"$environment/installed"
}

has_python_headers() {
  [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h ]]
}

# Installs what is missing, and sets build_dir.
prepare() {
  provide "${packages[@]}"
  build_dir=$root/build/$preset
  [[ $toolchain == system ]] || build_dir=$root/build/conda-$preset
}

# Has the next build take in the Python package.
prepare_python() {
  prepare
  cmake_options=(-DWARMSTONE_BUILD_PYTHON=OFF)
  has_python_headers || { apt_is_new_enough && install_with_apt python3-dev; } || return 1
  install_with_pip "$build_dir/python-env" "$nanobind_package" "$mypy_package" pytest || return 1
  cmake_options=(-DWARMSTONE_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$build_dir/python-env/bin/python")
}

# Prepares, configures, and builds the target given.
build() {
  prepare
  say "Building in $build_dir"
  cmake -S "$root" -B "$build_dir" --preset "$preset" --log-level=NOTICE "${cmake_options[@]}" >&2
  cmake --build "$build_dir" --parallel "$(nproc)" --target "$1" >&2
}
