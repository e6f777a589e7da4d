"""Each fault of a servlet on Jetty, from collection to finding; and that attaching does no harm.

With CPROF_ALL_JDKS=1, every fault runs on conda-forge's JDK as well as on Debian's.
"""

import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import runtimes
from support.collecting import collect, debug
from support.dotnet import Clients, Fault, Rate, traffic
from support.programs import from_debian, need_root, raise_priority, report

pytestmark = pytest.mark.alone

JDKS = ["debian", "conda"] if os.environ.get("CPROF_ALL_JDKS") else ["debian"]
HEALTHY = [Rate("/stock", 30)]
WAITING = {
    "deadlock": Fault([Clients("/restock", 2), Clients("/reserve", 2)], ("thread-deadlock",), r"\.(restock|reserve)$"),
    "convoy": Fault([Clients("/ledger", 20)], ("lock-queue",), r"\.appendToLedger$"),
    "exhausted pool": Fault([Clients("/scan", 20)], ("thread-backlog",), r"\.scanParcel$"),
    "slow dependency": Fault([Clients("/quote", 30)], ("slow-dependency",), r"\.askCarrier$"),
}
HOT_METHOD = Fault([Clients("/route", 2)], ("hot-handler", "hot-loop"), r"\.planRoute$")


def capture(folder, depot, loads, duration="6s", warm_up=2, **options):
    need_root("for perf events")
    folder.mkdir(exist_ok=True)
    with traffic(depot, HEALTHY + loads):
        time.sleep(warm_up)
        return collect(folder, "--pid", depot.pid, "--capture=-host", duration=duration,
                       preexec_fn=raise_priority, **options)


def check(bundle, fault):
    """A fault's `kinds` are rules here."""
    found = report(bundle.path)
    first = (found["findings"] or [{}])[0]
    assert first.get("rule") in fault.kinds and re.search(fault.culprit, first["culprit"]), found["findings"]
    assert found["verdict"] in ("warning", "critical") and found["problems"] == []


def output_of(depot):
    """Ends the service, which must have survived, and returns what it printed after its address."""
    assert depot.process.poll() is None
    depot.process.kill()
    return depot.process.stdout.read()


@pytest.fixture(scope="module", params=JDKS)
def waiting(request, tmp_path_factory):
    """These take little CPU, so they run side by side. The carrier takes connections, and never answers."""
    folder = tmp_path_factory.mktemp("waiting")
    with socket.create_server(("127.0.0.1", 0), backlog=500) as carrier:
        def run(name):
            with runtimes.jetty(jdk=request.param, arguments=[f"http://127.0.0.1:{carrier.getsockname()[1]}"]) as depot:
                return capture(folder / name, depot, WAITING[name].traffic)

        with ThreadPoolExecutor(len(WAITING)) as pool:
            return dict(zip(WAITING, pool.map(run, WAITING)))


@pytest.mark.parametrize("name", WAITING)
def test_a_wait_is_named_by_its_method(waiting, name):
    check(waiting[name], WAITING[name])


@pytest.mark.parametrize("jdk", ["debian", "conda"])
def test_a_hot_method_is_named_without_frame_pointers(tmp_path, jdk):
    with runtimes.jetty(jdk=jdk) as depot:
        check(capture(tmp_path, depot, HOT_METHOD.traffic, warm_up=4), HOT_METHOD)
        assert not list(Path("/tmp").glob(f"perf-{depot.pid}.map")) + list(Path("/tmp").glob(f".attach_pid{depot.pid}"))
        assert output_of(depot) == ""


@pytest.mark.parametrize("jdk", JDKS)
def test_a_full_heap_is_named(tmp_path, jdk):
    """A JVM in this state may leave a request unanswered, which the collector reports with status 1."""
    with runtimes.jetty(jdk=jdk) as depot:
        runtimes.get(depot, "/fill")
        bundle = capture(tmp_path, depot, [Clients("/report", 2)], warm_up=0, status=(0, 1))
    first = report(bundle.path)["findings"][0]
    assert first["kind"] == "gc-pressure" and "heap is full" in first["title"], first


@pytest.mark.parametrize("jdk", JDKS)
def test_a_busy_healthy_service_is_quiet(tmp_path, jdk):
    with runtimes.jetty(jdk=jdk) as depot:
        bundle = capture(tmp_path, depot, [Clients("/stock", 8)], warm_up=3)
    assert "java.lang.String" in [entry["name"] for entry in bundle.json("*/classes.json")["classes"]]
    found = report(bundle.path)
    assert (found["verdict"], found["problems"]) == ("healthy", []), found


def test_with_attach_off_no_signal_is_sent_and_the_report_says_what_is_missing(tmp_path):
    with runtimes.jetty("-XX:+DisableAttachMechanism") as depot:
        bundle = capture(tmp_path, depot, WAITING["deadlock"].traffic, duration="2s", warm_up=1, status=1)
        assert output_of(depot) == ""
    assert "-XX:+DisableAttachMechanism" in bundle.messages and bundle.named("*/jvm.prom")
    assert report(bundle.path)["verdict"] != "healthy"


@pytest.mark.parametrize("flag", ["-Xrs", "-XX:-UsePerfData"])
def test_dumps_are_taken_without_signal_handlers_or_counters(tmp_path, flag):
    with runtimes.jetty(flag) as depot:
        assert collect(tmp_path, "--pid", depot.pid, "--capture=thread").named("*/threads.txt")
        assert output_of(depot) == ""


def test_a_dry_run_names_the_signal_and_does_not_send_it():
    with runtimes.jetty() as depot:
        plan = debug("--pid", depot.pid, "--dry-run").stdout
        assert not Path(f"/tmp/.java_pid{depot.pid}").exists()
    assert "SIGQUIT" in plan and "threads.txt" in plan and "nettrace" not in plan


def test_a_jvm_that_sigquit_would_kill_is_not_signalled(tmp_path):
    with runtimes.jetty("-Xrs") as depot:
        Path(f"/tmp/.java_pid{depot.pid}").unlink()
        bundle = collect(tmp_path, "--pid", depot.pid, "--capture=thread", status=1)
        assert runtimes.get(depot, "/stock") == "ok"
    assert "SIGQUIT" in bundle.messages


def test_a_program_that_only_looks_like_a_jvm_is_not_signalled(tmp_path):
    """Its own handler ends it, as a graceful shutdown would."""
    script = ("import pathlib, runpy, signal, sys; pathlib.Path('/proc/self/comm').write_text('VM Thread');"
              f"signal.signal({signal.SIGQUIT.value}, lambda *_: sys.exit()); runpy.run_path(sys.argv[1])")
    with runtimes.start(sys.executable, "-c", script, runtimes.SOURCES / "depot.py") as service:
        collect(tmp_path, "--pid", service.pid, "--capture=thread", status=1)
        assert runtimes.get(service, "/stock") == "7"


def test_another_users_jvm_in_a_container_is_attached_to(tmp_path):
    need_root("for namespaces")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        entries = [Path(entry) for entry in runtimes.class_path().split(":")]
        copies = [(shutil.copytree if entry.is_dir() else shutil.copy)(entry, f"{folder}/{entry.name}")
                  for entry in entries]
        as_nobody = 'mount -t tmpfs tmpfs /tmp && exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"'
        with runtimes.start("unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", as_nobody, "-",
                            from_debian("java"), "-Xmx64m", "-cp", ":".join(copies), "com.example.depot.Depot",
                            cwd="/") as outer:
            pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
            try:
                bundle = collect(tmp_path, "--pid", pid, "--capture=thread,metrics")
                assert re.search(rf"^ *{pid} +Java ", debug("ps").stdout, re.M)
            finally:
                os.kill(pid, signal.SIGKILL)
    assert b"org.eclipse.jetty" in bundle.files[bundle.named("*/threads.txt")[0]] and bundle.named("*/jvm.prom")
