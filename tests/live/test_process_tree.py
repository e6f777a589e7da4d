"""system.json of a server with worker processes, and what it says of other processes."""

import signal
import sys
from contextlib import contextmanager

import pytest

from support import mill
from support.collecting import Bundle, collecting
from support.programs import DEBUG, need_root, report, run
from support.servers import clean_environment, wait_until

MIB = 1 << 20

# Like nginx: a master that listens, fills a cache and forks workers, and then does nothing.
PREFORK = """
import mmap, os, resource, socket, sys, time
scene = sys.argv[1]
listener = socket.create_server(("127.0.0.1", 0))
inherited = b"x" * (64 << 20)
shared = mmap.mmap(-1, 32 << 20)
started, announce = os.pipe()

def work(number):
    shared.write(inherited[:32 << 20])
    kept = []
    if scene == "near-limit" and number == 0:
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        kept += [socket.socket() for _ in range(185)]
    if scene == "sandboxed":
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    os.write(announce, b".")
    while scene == "leak" and len(kept) < 900:
        kept += [socket.socket(), b"y" * (256 << 10)]
        time.sleep(0.03)
    time.sleep(120)

for number in range(3):
    if os.fork() == 0:
        work(number)
    os.read(started, 1)
if scene == "sandboxed":
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
    if os.getuid() == 0:
        os.setuid(65534)
print("ready", flush=True)
time.sleep(120)
"""


@contextmanager
def watching(folder, scene):
    with mill.start(sys.executable, "-c", PREFORK, scene) as master, \
            collecting(folder, "--pid", master.pid, "--capture=cpu,host", "--interval=1s") as collection:
        yield collection


def after_snapshots(folder, scene, count):
    with watching(folder, scene) as collection:
        wait_until(lambda: len(collection.has("*/system.json")) >= count, "the snapshots")
        return collection.finish(signal=signal.SIGTERM, status=(0, 1))


def alarms(bundle):
    """Without those about the machine, which the other tests keep busy."""
    return {each["rule"]: each for each in report(bundle.path)["findings"]
            if each["severity"] != "info" and not each["kind"].startswith("host")}


def test_leaks_in_workers_are_found(tmp_path):
    found = alarms(after_snapshots(tmp_path, "leak", 5))
    effects = {effect["rule"] for finding in found.values() for effect in finding["effects"]}
    assert {"fd-growth", "native-rss-growth"} <= found.keys() | effects


def test_what_workers_share_counts_once_and_one_near_its_own_limit_is_named(tmp_path):
    bundle = after_snapshots(tmp_path, "near-limit", 1)
    snapshot = bundle.json("*/system.json")
    tree = snapshot["process_tree"]
    assert (tree["processes"], tree["tcp"]["listening"]) == (4, 1)
    assert 64 * MIB < tree["rss_anonymous_bytes"] < 96 * MIB
    assert tree["rss_shared_bytes"] == pytest.approx(32 * MIB, rel=0.01)
    worker = tree["nearest_descriptor_limit"]
    assert worker["limit"] == 200 and worker["pid"] != snapshot["process"]["pid"]
    finding = alarms(bundle)["fd-limit"]
    assert "of 200" in finding["title"] and f"process {worker['pid']}" in str(finding["evidence"]).replace(",", "")


def test_a_limit_of_zero_is_no_finding(tmp_path):
    bundle = after_snapshots(tmp_path, "sandboxed", 3)
    assert bundle.json("*/system.json")["process"]["limits"]["processes"] == 0
    assert alarms(bundle) == {}


def test_other_processes_are_named_without_their_arguments(tmp_path):
    need_root("for a PID namespace of its own")
    (tmp_path / "backup.sh").write_text("sh -c 'while :; do :; done' ChildWord &\nwhile :; do :; done\n")
    script = f"""
        bash backup.sh --to NeighbourWord &
        bash backup.sh TargetWord &
        {DEBUG} --pid $! --capture host --duration 2s --output bundle.tar.gz"""
    run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script + "; exit", cwd=tmp_path,
        env=clean_environment())
    bundle = Bundle(tmp_path / "bundle.tar.gz")
    assert not bundle.holds("NeighbourWord") and not bundle.holds("ChildWord")
    last = bundle.json(bundle.named("*/system.json")[-1])
    assert last["process"]["command"] == ["bash", "backup.sh", "TargetWord"]
    others = [(row.get("command"), row.get("descendant", False)) for row in last["busiest"]["processes"]]
    assert {(("bash", "backup.sh"), False), (("sh",), False), (("sh",), True)} <= {
        (tuple(command), descendant) for command, descendant in others if command}
