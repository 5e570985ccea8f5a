# shellcheck shell=bash
# Set-up that the scripts share. Nothing here touches the network unless something is missing.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Compilers and libraries for other systems, which all checkouts share.
build_cache=${XDG_CACHE_HOME:-$HOME/.cache}/jitprobe-build
# That of RHEL 8 and Rocky Linux 8.
export oldest_glibc=2.28

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

has_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }

has_header() { echo "#include <$1>" | c++ -std=c++20 -E -x c++ - >/dev/null 2>&1; }

has_nvcc() {
  has nvcc || [[ -x "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" || -x .toolchain/bin/nvcc ]]
}

# Debian's own interpreter comes first, since its packages bring the modules.
python_with_pytest() {
  local python
  for python in /usr/bin/python3 python3; do
    "$python" -c 'import pytest' 2>/dev/null && echo "$python" && return
  done
  return 1
}

apt_install() {
  (($# > 0)) || return 0
  has apt-get || fail "install these Debian packages, or their equals: $*"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=600 \
      "$@" >/dev/null
}

# apt_with deb|deb-src[/RELEASE] ARGUMENT...
# Runs apt-get on lists of its own, from this machine's archives, so it needs no root and changes no
# setting. With a release, it reads that one in place of this machine's; so with $apt_architecture.
apt_with() {
  local architecture=${apt_architecture:-$(dpkg --print-architecture)}
  local state=$build_cache/apt/${1//\//-}-$architecture kind=${1%/*} release="\$(RELEASE)"
  [[ $1 != */* ]] || release=${1#*/}
  local options=(-qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o APT::Sandbox::User="$(id -un)"
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o Dir::State::status=/dev/null)
  mkdir -p "$state/lists/partial"
  apt-get indextargets --format "\$(LABEL) $kind \$(REPO_URI) $release \$(COMPONENT)" \
    'Created-By: Packages' | grep -E '^(Debian|Ubuntu) ' |
    cut -d' ' -f2- | sort -u >"$state/sources.list"
  apt-get "${options[@]}" update && apt-get "${options[@]}" "${@:2}"
}

# unpack_debs FOLDER deb[/RELEASE] PACKAGE...
unpack_debs() {
  [[ ! -d $1 ]] || return 0
  mkdir -p "$1.part"
  (cd "$1.part" && apt_with "$2" download "${@:3}" &&
    for package in *.deb; do dpkg-deb -x "$package" . && rm "$package"; done) && mv "$1.part" "$1"
}

# install_from_conda FOLDER PACKAGE...
install_from_conda() {
  [[ ! -d $1 ]] || return 0
  has micromamba || fail "this needs micromamba, to install ${*:2} from conda-forge"
  micromamba create -y -q -p "$1" -c conda-forge "${@:2}"
}

# The same, for what the tests can do without.
try_install_from_conda() {
  has micromamba || return 0
  install_from_conda "$@" || true
}

# The old glibc that scripts/build-libraries installs with the compiler for this processor.
sysroot_of() { echo "$build_cache/compiler-$1/$1-conda-linux-gnu/sysroot"; }

# Each argument is PROGRAM=PACKAGE or HEADER=PACKAGE.
install_missing() {
  local need missing=()
  for need in "$@"; do
    case "${need%=*}" in
      *.h | *.hpp) has_header "${need%=*}" ;;
      *) has "${need%=*}" ;;
    esac || missing+=("${need#*=}")
  done
  apt_install "${missing[@]}"
}

install_python_modules() {
  local module missing=()
  for module in "$@"; do
    "$(python_with_pytest)" -c "import $module" 2>/dev/null || missing+=("python3-${module/xdist/pytest-xdist}")
  done
  # They go to Debian's interpreter, which then has to run the tests too.
  ((${#missing[@]} == 0)) || apt_install python3-pytest "${missing[@]}"
}

# The toolkit is optional: without it the build leaves out the CUPTI source and the CUDA programs.
install_toolkit() {
  has_nvcc && return
  if has micromamba; then
    micromamba create -y -q -p "$PWD/.toolchain" -c conda-forge 'cuda-version=12.9' \
      cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-driver-dev cuda-cupti-dev \
      cuda-nvtx-dev && return
  elif apt-cache show nvidia-cuda-toolkit >/dev/null 2>&1; then
    apt_install nvidia-cuda-toolkit libcupti-dev && return
  fi
  echo "No CUDA toolkit could be installed; going on without the parts that need it."
}

# Real libraries of CUDA 10 and 11, about 4 GB. Without them, their tests say that they were skipped.
install_old_toolkits() {
  local version
  for version in 10.2 11.2 11.8; do
    try_install_from_conda "$PWD/.toolchain/old/$version" --no-deps "cudatoolkit=$version"
  done
}

# A real library that needs JIT on any recent GPU, for the tests of `bake`.
install_lightgbm() {
  try_install_from_conda "$PWD/.toolchain/lightgbm" --no-deps 'lightgbm=4.4.0=cuda_py3.11*'
}

# Every CPython whose stacks jitprobe reads. Without them, their tests say that they were skipped.
install_pythons() {
  local version
  for version in 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do
    try_install_from_conda "$PWD/.toolchain/python/$version" "python=$version"
  done
  for version in 3.13 3.14 3.15; do
    try_install_from_conda "$PWD/.toolchain/python/${version}t" "python=$version.*=*_cp${version/./}t"
  done
  for version in 3.10 3.12; do
    try_install_from_conda "$PWD/.toolchain/python/uvloop-$version" "python=$version" uvloop
  done
}

# NVIDIA's reader of fat binaries, which not every toolkit has. It checks what `bake` writes.
install_cuobjdump() {
  try_install_from_conda "$PWD/.toolchain/cuobjdump" 'cuda-cuobjdump=13'
}

# The declarations of the newest calls that the probe watches, to check its table against.
install_newest_driver_header() {
  try_install_from_conda "$PWD/.toolchain/newest-driver" --no-deps 'cuda-cudart-dev_linux-64=13.2'
}

# Without them, or where they cannot start a container, the tests say that they were skipped.
install_container_tools() {
  install_missing podman=podman runc=runc catatonit=catatonit slirp4netns=slirp4netns sudo=sudo
  try_install_from_conda "$PWD/.toolchain/apptainer" apptainer
  has docker || try_install_from_conda "$PWD/.toolchain/docker" docker-cli
}

# kubectl, and the client whose classes are generated from Kubernetes' schema.
install_kubernetes_tools() {
  try_install_from_conda "$PWD/.toolchain/kubernetes" kubernetes-client python-kubernetes
}

install_build_tools() {
  install_missing c++=g++ cmake=cmake make=make
  install_missing CLI/Version.hpp=libcli11-dev fmt/core.h=libfmt-dev \
    nlohmann/json_fwd.hpp=nlohmann-json3-dev lz4.h=liblz4-dev zstd.h=libzstd-dev \
    archive.h=libarchive-dev rapidjson/rapidjson.h=rapidjson-dev utf8proc.h=libutf8proc-dev \
    toml++/toml.h=libtomlplusplus-dev \
    elfutils/libdw.h=libdw-dev zlib.h=zlib1g-dev nettle/sha2.h=nettle-dev
}

install_gpu_test_tools() {
  install_build_tools
  install_missing gtest/gtest.h=libgtest-dev
  install_python_modules pytest
  install_toolkit
}

install_test_tools() {
  install_gpu_test_tools
  install_missing gdb=gdb pgrep=procps mpirun=openmpi-bin clang++=clang ld.lld=lld
  [[ -n "$(find "$(clang++ -print-resource-dir)" -name 'libclang_rt.tsan*' -print -quit)" ]] ||
    apt_install libclang-rt-dev
  install_missing chromium=chromium chromedriver=chromium-driver cmark-gfm=cmark-gfm zsh=zsh \
    fish=fish man=man-db dpkg-shlibdeps=dpkg-dev file=file
  install_python_modules jsonschema selenium xdist
  install_missing patchelf=patchelf llvm-strip=llvm
  install_container_tools
  install_kubernetes_tools
  install_pythons
  install_cuobjdump
  install_newest_driver_header
}

# build TARGET [CMAKE-OPTION...]
build() {
  cmake -S . -B build --log-level=NOTICE "${@:2}"
  cmake --build build --parallel "$(nproc)" --target "$1"
}

run_pytest() { "$(python_with_pytest)" -m pytest -q "$@"; }
