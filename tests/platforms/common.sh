# shellcheck shell=bash
# What the checks in this folder share. Each sources it first.

# shellcheck source=packaging/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../packaging/common.sh"

((EUID == 0)) || fail "this needs root; run it with sudo"
cd "$root" || exit

# Downloads and builds are kept here, so a second run is quick.
cache=${CPROF_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cprof-tests}/platforms
mkdir -p "$cache"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

debian_mirror() {
    local mirror
    # shellcheck disable=SC2016 # apt fills this in
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || fail "apt knows no Debian mirror here; run apt-get update, on Debian"
    echo "$mirror"
}

# make_debian SUITE installs that release of Debian in $cache/SUITE.
make_debian() {
    local debian=$cache/$1
    [[ ! -f $debian/complete ]] || return 0
    command -v debootstrap >/dev/null || fail "this needs debootstrap; run apt-get install debootstrap"
    say "Installing Debian $1 in $debian"
    rm -rf --one-file-system "$debian"
    quietly debootstrap --variant=minbase "$1" "$debian" "$(debian_mirror)"
    echo force-unsafe-io >"$debian/etc/dpkg/dpkg.cfg.d/throwaway"
    touch "$debian/complete"
}

# in_debian SUITE SCRIPT runs SCRIPT there, in /src. That is this checkout, with $cache/SUITE/build as its build folder.
in_debian() {
    local debian=$cache/$1
    mkdir -p "$debian"/{src,build} build
    cp /etc/hosts /etc/resolv.conf "$debian/etc"
    cp --recursive --dereference /etc/apt/apt.conf.d "$debian/etc/apt"
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount --pid --fork --kill-child bash -ec '
        mount --rbind "$1" "$1"
        mount -t proc proc "$1/proc"
        mount --rbind /dev "$1/dev"
        mount --rbind /sys "$1/sys"
        mount --bind -o ro . "$1/src"
        mount --bind "$1/build" "$1/src/build"
        chroot "$1" env --ignore-environment --chdir=/src HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
            DEBIAN_FRONTEND=noninteractive CMAKE_BUILD_PARALLEL_LEVEL="$CMAKE_BUILD_PARALLEL_LEVEL" \
            bash -euo pipefail -c "$2"' - "$debian" "$2"
}

# test_with_libraries BUILD LOADER LIBRARY_PATH [PYTEST ARGUMENT...] runs tests on copies of the programs in BUILD/bin
# that use that loader and those libraries, the C library included. The default tests are those nearest to libraries.
test_with_libraries() {
    local build=$1 loader=$2 library_path=$3 program
    shift 3
    local defaults=(tests/live/test_{collect_reaching,collect_faults,deliver,fleet_kubernetes,native_cpu}.py
        tests/cli/test_{archive_safety,containers,sandbox}.py)
    packaging/install-deps test platforms
    tests/install-servers >/dev/null
    say "Testing with these libraries"
    "$loader" --library-path "$library_path" --list "$build/bin/cprof-debug" |
        awk '/lib(c|curl|nettle|archive|dw)[.-]/ { print $3 }' | xargs realpath

    # Some tests run as nobody, who may be unable to enter the cache. So for the tests it is also mounted on /mnt.
    mkdir -p "$build/tested"
    for program in cprof-debug cprof-triage; do
        patchelf --set-interpreter "${loader/"$cache"//mnt}" --force-rpath --set-rpath "${library_path//"$cache"//mnt}" \
            --output "$build/tested/$program" "$build/bin/$program"
        chmod +x "$build/tested/$program"
    done
    # shellcheck disable=SC2016 # the inner shell expands these
    CPROF_BIN=$build/tested unshare --mount bash -c 'mount --bind "$0" /mnt && exec "$@"' "$cache" \
        /usr/bin/python3 -m pytest --numprocesses 4 --dist loadgroup --override-ini "testpaths=${defaults[*]}" "$@"
}

# test_in_vm ARCHITECTURE SUITE [PYTEST ARGUMENT...] builds the portable collector, triage and the tests' programs in
# Debian 12, and runs in_vm.py with the oldest kernel that SUITE has for ARCHITECTURE.
test_in_vm() {
    local architecture=$1 suite=$2
    shift 2
    packaging/install-deps test platforms
    tests/install-servers >/dev/null
    make_debian bookworm
    in_debian bookworm "tests/platforms/build-guest $architecture"

    local kernel=$cache/$suite/build/vmlinuz-$architecture
    if [[ ! -f $kernel ]]; then
        make_debian "$suite"
        say "Fetching the $architecture kernel of Debian $suite"
        in_debian "$suite" "tests/platforms/fetch-kernel $architecture build/${kernel##*/}"
    fi
    CPROF_VM_ARCHITECTURE=$architecture CPROF_VM_KERNEL=$kernel CPROF_VM_ROOT=$cache/bookworm/build/guest/$architecture/root \
        /usr/bin/python3 -m pytest tests/platforms/in_vm.py "$@"
}
