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
