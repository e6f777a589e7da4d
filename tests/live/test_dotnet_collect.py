"""cprof-debug --pid on real .NET runtimes."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import dotnet
from support.collecting import collect, collecting, debug
from support.programs import DEBUG, from_debian, need_root, refusing, report, run, triage
from support.servers import wait_until

PATIENT = ("--patience", "60s")
BRIEF = ("--trace-duration=500ms", *PATIENT)


def folded(path, kind):
    return triage("folded", path, f"--profile={kind}").stdout


def total(path, kind):
    return int(triage("top", path, f"--profile={kind}", "--format=tsv").stdout.split("\n")[0].split()[-1])


def unpacked(bundle, pattern, folder):
    files = [folder / name.replace("/", "-") for name in bundle.named(pattern)]
    for file, name in zip(files, bundle.named(pattern)):
        file.write_bytes(bundle.files[name])
    return files


def open_files(pid):
    return [os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir()]


def switches(pid):
    return sum(int(path.read_text().split()[2]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def socket_of(pid):
    return next(Path(f"/proc/{pid}/cwd").resolve().glob("dotnet-diagnostic-*"))


def ask(ferry, *paths):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: dotnet.get(ferry, path), paths))


def wait_for_a_burst(collection):
    wait_until(lambda: any(b"!FastSerialization" in file.read_bytes() and file.read_bytes().endswith(b"\6\1")
                           for file in collection.has("*/samples.nettrace")), "a burst")


@pytest.mark.parametrize("runtime", dotnet.RUNTIMES)
def test_a_bundle_has_profiles_series_and_valid_traces_without_secrets(tmp_path, runtime):
    secrets = "argument-hunter2", "thrown-hunter2"
    with dotnet.start("--db-password", secrets[0], runtime=runtime) as ferry:
        dotnet.get(ferry, "/shares/start")
        with collecting(tmp_path, "--pid", ferry.pid, *BRIEF, preexec_fn=dotnet.as_in_a_container) as collection:
            wait_for_a_burst(collection)
            ask(ferry, f"/vouchers?code=Password%3D{secrets[1]}", "/tickets", *["/passengers"] * 12)
            counters = collection.has("*/counters.nettrace")[0]
            wait_until(lambda: counters.read_bytes().count("exception-count".encode("utf-16-le")) > 3, "counters")
            bundle = collection.finish(signal=signal.SIGINT)
        assert dotnet.get(ferry, "/sailings/3")["number"] == 3
    assert (bundle.target["service"], bundle.target["version"].split(".")[0]) == ("dotnet", str(runtime))
    assert "The runtime's own samples are used" in bundle.messages
    for kind, method in {"cpu": "Shares.", "thread": "Program.EndWithInput", "allocs": "Tickets.Issue",
                         "block": "PassengerList.Append", "exception": "Vouchers.Redeem"}.items():
        assert f"Ferry.{method}" in folded(bundle.path, kind), kind
    for name in ("cpu_usage", "gc_heap_size", "gc_pause_seconds_total", "threadpool_thread_count",
                 "exception_count_total", "threadpool_queue_length", "monitor_lock_contention_count_total"):
        assert f"\ndotnet_{name} " in bundle.files["metrics.prom"].decode()
    assert report(bundle.path)["problems"] == []

    traces = b"".join(bundle.files[name] for name in bundle.named("*.nettrace"))
    for secret, name in zip(secrets, ("--db-password ", "Password=")):
        assert not bundle.holds(secret) and secret.encode("utf-16-le") not in traces
        assert (name + "*" * len(secret)).encode("utf-16-le") in traces
    assert "Ferry.Program.EndWithInput" in folded(unpacked(bundle, "*/samples.nettrace", tmp_path)[-1], "wall")
    events = unpacked(bundle, "*/events.nettrace", tmp_path)
    assert sum(total(file, "exception") for file in events) == total(bundle.path, "exception") == 25


def test_captures_choose_the_files(tmp_path):
    with dotnet.start() as ferry:
        plan = debug("--pid", ferry.pid, "--dry-run").stdout
        bundle = collect(tmp_path, "--pid", ferry.pid, "--capture=thread", *PATIENT, duration="2s")
    assert "samples.nettrace" in plan and "offcpu.prof" not in plan
    assert {entry["kind"] for entry in bundle.manifest["files"]} == {"thread", "wall", "record"}


def test_a_burst_ends_at_its_size(tmp_path):
    with dotnet.start("--announcers=200") as ferry, \
            collecting(tmp_path, "--pid", ferry.pid, "--trace-duration=10m", "--capture=trace", *PATIENT) as collection:
        wait_for_a_burst(collection)
        bundle = collection.finish(signal=signal.SIGINT)
    assert "samples.nettrace was ended early, at 4.0 MiB" in bundle.said("notes", "trace")


def test_a_process_in_a_container_is_reached_and_its_perf_map_is_removed(tmp_path):
    need_root("for namespaces")
    # The temporary folder is an absolute link, which leads to the right place only in the container.
    script = 'mount -t tmpfs none /mnt; mkdir /mnt/real; ln -s /mnt/real /mnt/link; cp -r "${2%/*}" /mnt/app;' \
             'cd /mnt; mount -t tmpfs none /tmp; TMPDIR=/mnt/link exec "$1" /mnt/app/Ferry.dll'
    container = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script, "-"]
    with dotnet.start(runtime=8, prefix=container) as ferry:
        pid = Path(f"/proc/{ferry.pid}/task/{ferry.pid}/children").read_text().strip()
        perf_map = Path(f"/proc/{pid}/root/tmp/perf-1.map")
        with collecting(tmp_path, "--pid", pid, *BRIEF) as collection:
            wait_for_a_burst(collection)
            ask(ferry, *["/routes"] * 20)
            assert "Ferry.Program::Main" in perf_map.read_text()
            assert not [name for name in open_files(pid) if "perf-" in name]
            bundle = collection.finish(signal=signal.SIGINT)
        assert not list(perf_map.parent.glob("perf*"))
    assert "Ferry.RoutePlanner.Search" in folded(bundle.path, "cpu")


def test_another_users_file_is_not_made_the_perf_map(tmp_path):
    need_root("for namespaces")
    script = 'mount -t tmpfs none /mnt; cp -r "${2%/*}" /mnt/app; cd /mnt; mount -t tmpfs none /tmp;' \
             'echo theirs >/tmp/perf-$$.map; chown 65534 /tmp/perf-$$.map; TMPDIR=/mnt exec "$1" /mnt/app/Ferry.dll'
    with dotnet.start(runtime=8, prefix=["unshare", "--mount", "sh", "-c", script, "-"]) as ferry:
        collect(tmp_path, "--pid", ferry.pid, "--capture=cpu", *PATIENT)
        assert Path(f"/proc/{ferry.pid}/root/tmp/perf-{ferry.pid}.map").read_text() == "theirs\n"


def test_a_perf_map_that_was_on_stays_on(tmp_path):
    mapping = {"DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapJitDumpPath": str(tmp_path)}
    with dotnet.start(runtime=8, env=mapping) as ferry:
        collect(tmp_path, "--pid", ferry.pid, *PATIENT)
        assert str(tmp_path / f"perf-{ferry.pid}.map") in open_files(ferry.pid)


def test_with_diagnostics_off_the_kernels_samples_are_kept(tmp_path):
    need_root("for perf events")
    with dotnet.start(env={"DOTNET_EnableDiagnostics_IPC": "0", "DOTNET_PerfMapEnabled": "3"}) as ferry:
        dotnet.get(ferry, "/shares/start")
        try:
            bundle = collect(tmp_path, "--pid", ferry.pid, "--capture=cpu", duration="2s", status=1)
        finally:
            for name in "perf", "perfinfo":
                Path(f"/tmp/{name}-{ferry.pid}.map").unlink(missing_ok=True)
    assert re.search("diagnostics are turned off.*DOTNET_EnableDiagnostics=0", bundle.messages)
    assert re.search(r";Ferry\.Shares\.Run[; ]", folded(bundle.path, "cpu"))


def test_another_users_socket_is_named_as_such():
    need_root("to be another user")
    with tempfile.TemporaryDirectory() as folder, dotnet.start() as ferry:
        os.chmod(folder, 0o777)
        done = run(shutil.copy(DEBUG, folder), "--pid", ferry.pid, "-d", "1s", "-o", "b.tar.gz", cwd=folder, status=1,
                   user=65534, group=65534, extra_groups=[])
        assert triage("ls", f"{folder}/b.tar.gz").stdout.count("system.json") > 1
    assert "socket belongs to another user (uid 0); run as that user, or as root" in done.stderr


@pytest.mark.parametrize("swap, message", [("socket", "another process listens"), ("link", "no longer its own"),
                                           ("nothing", "has been deleted")])
def test_only_the_processs_own_socket_is_spoken_to(tmp_path, swap, message):
    with dotnet.start() as ferry, socket.socket(socket.AF_UNIX) as other:
        path = socket_of(ferry.pid)
        path.unlink()
        other.bind(str(path if swap == "socket" else path.with_name("other")))
        other.listen()
        if swap == "link":
            path.symlink_to(path.with_name("other"))
        assert message in collect(tmp_path, "--pid", ferry.pid, "--capture=metrics,host", status=1).messages
        other.setblocking(False)
        if swap == "socket":
            assert other.accept()[0].recv(100) == b""
        with pytest.raises(BlockingIOError):
            other.accept()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_process_that_exits_in_mid_trace_keeps_its_names(tmp_path, ending):
    with dotnet.start() as ferry, \
            collecting(tmp_path, "--pid", ferry.pid, *BRIEF, preexec_fn=dotnet.as_in_a_container) as collection:
        wait_for_a_burst(collection)
        ask(ferry, "/vouchers?code=WINTER")
        events = collection.has("*/events.nettrace")[0]
        wait_until(lambda: "WINTER".encode("utf-16-le") in events.read_bytes(), "the exception")
        ferry.process.send_signal(ending)
        collection.wait_for_message("exited in mid-trace; what had arrived is kept")
        bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert re.search(r"System\.Threading\..*;Ferry\.Vouchers\.Redeem", folded(bundle.path, "exception"))
    assert len(bundle.failed) == 1, json.dumps(bundle.failed)


def test_a_killed_collector_leaves_traces_that_are_read_and_a_process_that_is_not_traced(tmp_path):
    with dotnet.start() as ferry:
        with collecting(tmp_path, "--pid", ferry.pid, *BRIEF) as collection:
            wait_for_a_burst(collection)
        wait_until(lambda: sum(str(socket_of(ferry.pid)) in line for line in open("/proc/net/unix")) == 1,
                   "the runtime to end its traces")
    assert "Ferry.Program.EndWithInput" in folded(collection.partial, "thread")


def test_a_runtime_that_never_answers_does_not_hold_the_run_up(tmp_path):
    with dotnet.start() as ferry:
        ferry.process.send_signal(signal.SIGSTOP)
        bundle = collect(tmp_path, "--pid", ferry.pid, status=1)
        ferry.process.send_signal(signal.SIGCONT)
        assert dotnet.get(ferry, "/sailings/3")["number"] == 3
    assert "never answered" in bundle.messages and bundle.named("*/system.json")


@pytest.mark.alone
def test_without_bpf_a_service_that_switches_threads_often_is_sampled_in_bursts(tmp_path):
    need_root("to have perf events")
    with dotnet.start() as ferry:
        with subprocess.Popen([from_debian("wrk"), "-t1", "-c4", "-d60s", f"{ferry.url}/sailings/7"],
                              stdout=subprocess.DEVNULL) as load:
            try:
                wait_until(lambda: switches(ferry.pid) > 200_000, "the load")
                busy = collect(tmp_path, "--pid", ferry.pid, "--capture=cpu", duration="8s", preexec_fn=refusing("bpf"))
            finally:
                load.kill()
    assert "it is sampled a part of the time" in busy.said("notes", "cpu")
    assert "Kestrel" in folded(busy.path, "cpu")
