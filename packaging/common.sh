# shellcheck shell=bash
# What the commands in this folder share. Each sources it first.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for those that source this
version=$(sed -n 's/^project(cprof VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
packages=$root/build/packages

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    exit 2
}

# choose_architecture [arm64] sets `architecture` (Debian's name), `machine` (the kernel's), the compiler and the options
# for CMake. The default is this machine's own.
# shellcheck disable=SC2034 # for those that source this
choose_architecture() {
    architecture=$(dpkg --print-architecture)
    machine=$(uname -m)
    cross_options=()
    export CC=gcc AR=ar
    [[ ${1:-$architecture} != "$architecture" ]] || return 0
    [[ $1 == arm64 ]] || fail "$1 is not supported; the only other architecture that can be built is arm64"
    architecture=arm64
    machine=aarch64
    cross_options=(--toolchain "$root/cmake/Arm64.cmake")
    export CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar
}

# Prints SOURCE=VERSION for an installed package of the chosen architecture.
source_of() { dpkg-query --show --showformat '${source:Package}=${source:Version}' "$1:$architecture"; }

build_release() {
    say "Building cprof in $root/build/release"
    quietly cmake -S "$root" -B "$root/build/release" -G Ninja -DCMAKE_BUILD_TYPE=Release
    quietly cmake --build "$root/build/release"
}

# make_package GENERATOR SUFFIX prints the path of what CPack has made.
make_package() {
    local staging=$root/build/release/cpack made
    rm -rf "$staging"
    quietly cpack --config "$root/build/release/CPackConfig.cmake" -G "$1" -B "$staging"
    mkdir -p "$packages"
    made=("$staging"/*."$2")
    mv "${made[0]}" "$packages"
    echo "$packages/${made[0]##*/}"
}

if [[ ${1-} == -h || ${1-} == --help ]]; then
    sed -n '2,/^$/{/shellcheck/d;s/^# \?//p}' "$0"
    exit
fi
