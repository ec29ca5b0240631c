# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Drivers and CUDA are left alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${HARNESS_PRESET:-default}
build=$root/build
[[ $preset == default ]] || build=$root/build-$preset

build_packages=(g++ cmake ninja-build ccache pkg-config libboost-dev libcli11-dev libfmt-dev
  libhwy-dev libopenblas-dev libssl-dev libyaml-cpp-dev nlohmann-json3-dev doctest-dev
  libopenmpi-dev openmpi-bin libicu-dev libpcre2-dev
  libsimdjson-dev libsqlite3-dev zlib1g-dev libzip-dev)

if [[ $preset == sanitize || $preset == fuzz ]]; then # Clang builds these in half of GCC's time
  build_packages+=(clang-19 libclang-rt-19-dev llvm-19)
  export CC=${CC:-clang-19} CXX=${CXX:-clang++-19}
fi

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

install_packages() {
  has_apt || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "That needs root, and there is no sudo." >&2 && return 1; }
    as_root=(sudo)
  fi
  # One unreachable source fails the update, and the others may still have the packages.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Further arguments are packages that the caller needs as well.
configure() {
  install_packages "${build_packages[@]}" "$@"
  [[ ! -f $build/build.ninja ]] || return 0
  cmake -S "$root" --preset "$preset" ${HARNESS_WERROR:+"-DHARNESS_WERROR=$HARNESS_WERROR"} >&2 && return
  has_apt || echo "Install your system's versions of these Debian packages: ${build_packages[*]} $*" >&2
  return 1
}

# Sets $PYTHON to one that has PyTorch, unless it is set. The presets share the environment.
install_pytorch() {
  [[ -z ${PYTHON:-} ]] || return 0
  local tools=$root/build-pytorch
  if [[ ! -f $tools/installed ]]; then
    echo "Installing with pip, into $tools: torch transformers timm pytest" >&2
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet torch==2.11.0 transformers==5.27.1 timm==1.0.32 pytest >&2
    touch "$tools/installed"
  fi
  export PYTHON=$tools/bin/python
}

# One job for each core, since some files take a gigabyte to compile.
build_targets() {
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}
