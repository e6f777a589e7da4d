# shellcheck shell=bash
# What the proofs share. tests/fresh-root runs each inside a fresh Debian, as a user with sudo.
set -euxo pipefail

apt_install() {
    sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# The collector may find that a busy machine has made it late, which is status 1.
collect() { cprof-debug --duration 5s "$@" || (($? == 1)); }

collect_from_etcd() {
    local socket=unix://localhost:2379 peer=unix://localhost:2380 etcd
    apt-get download -qq etcd-server
    dpkg-deb --extract etcd-server_*.deb etcd
    # These URLs name sockets in the current folder, so that no port of the machine is taken.
    etcd/usr/bin/etcd --enable-pprof --listen-client-urls $socket --advertise-client-urls $socket \
        --listen-peer-urls $peer --initial-advertise-peer-urls $peer --initial-cluster default=$peer 2>etcd.log &
    etcd=$!
    timeout 120 bash -c 'until grep -q "serving .*client" etcd.log; do sleep 0.2; done'
    collect "unix://$PWD/localhost:2379" --output etcd.tar.gz
    kill $etcd
}

# Each grep reads to the end, so that what it reads from is not cut short.
triage_etcd() {
    cprof-triage etcd.tar.gz | tee etcd.txt
    grep -q '^etcd 3\.' etcd.txt
    cprof-triage top etcd.tar.gz --profile goroutine --cum -n 0 | grep 'etcdserver.(\*EtcdServer).run' >/dev/null
    cprof-triage etcd.tar.gz -o etcd.html
    grep -qi '<!doctype html' etcd.html
}

profile_a_process() {
    local busy
    bash -c 'while :; do :; done' &
    busy=$!
    collect --pid $busy --output busy.tar.gz
    kill $busy
    cprof-triage top busy.tar.gz --profile cpu --cum | grep execute_command >/dev/null
}

use_cprof() {
    ((EUID != 0))
    collect_from_etcd
    triage_etcd
    profile_a_process
}

read_the_manual_and_complete() {
    apt_install man-db bash-completion zsh
    man cprof-debug | grep -e --duration >/dev/null
    man cprof-triage | grep -e --baseline >/dev/null
    bash -c '. /usr/share/bash-completion/bash_completion; __load_completion cprof-triage && complete -p cprof-triage'
}

# remove_cleanly COMMAND...
remove_cleanly() {
    sudo cprof-debug --output /tmp/root.tar.gz -- sleep 1 || (($? == 1))
    ls /var/cache/cprof/libcprof-heap-*
    sudo "$@"
    [[ ! $(sudo find /usr /var/cache /etc -name 'cprof*' -o -name '_cprof*') ]]
}
