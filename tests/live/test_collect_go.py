"""Collecting from real Go programs: the bundle's content, and doing no harm."""

import fcntl
import json
import os
import re
import signal
import stat
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pytest

from support import services
from support.collecting import Bundle, collect, collecting, debug, on_schedule
from support.programs import DEBUG, raise_priority, report, run, triage
from support.servers import clean_environment, free_ports, wait_until

shares_bookshelf = pytest.mark.xdist_group("bookshelf")


def requests_of(service):
    """Ends the awkward service, and gives what it was asked for."""
    service.process.kill()
    return service.process.stdout.read().split()


def unpack(bundle, folder):
    run("tar", "-xzf", bundle.path, "-C", folder)
    (top,) = folder.glob("cprof-debug-*Z")
    return top


@pytest.fixture(scope="module")
def bookshelf():
    with services.start("bookshelf", "-hot-handler", preexec_fn=raise_priority) as service:
        yield service


@pytest.fixture(scope="module")
def bundle(bookshelf, tmp_path_factory):
    return on_schedule(lambda: collect(tmp_path_factory.mktemp("go"), bookshelf.address, "--interval=2s", duration="4s",
                                       preexec_fn=raise_priority))


@shares_bookshelf
def test_every_snapshot_has_every_profile_the_metrics_and_the_host(bundle):
    folders = sorted({name.split("/")[0] for name in bundle.named("*/heap.prof")})
    assert len(folders) == 3
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ", name) for name in folders)
    for name in "goroutine.prof heap.prof mutex.prof block.prof metrics.prom expvar.json system.json".split():
        assert bundle.named(f"*/{name}") == [f"{folder}/{name}" for folder in folders]
    assert b"main.(*library).clerk" in bundle.files[bundle.named("*/goroutine.txt")[0]]
    assert len(bundle.named("*/goroutine.txt")) == 1
    assert "bookshelf_requests_total" in bundle.json("*/expvar.json")


@shares_bookshelf
def test_the_manifest_and_the_index_describe_the_run(bundle, bookshelf):
    assert {key: bundle.manifest[key] for key in ("format", "duration_s", "interval_s", "outcome", "failed")} == {
        "format": 1, "duration_s": 4, "interval_s": 2, "outcome": "complete", "failed": []}
    assert [bundle.target[key] for key in ("address", "service", "folder")] == [bookshelf.address, "go", ""]
    assert bundle.json("index.json") == {"Version": 1, "AgentVersion": "", "Interval": "2s", "Duration": "4s",
                                         "Targets": ["pprof", "metrics", "logs", "host", "agent", "members"]}
    assert stat.S_IMODE(bundle.path.stat().st_mode) == 0o600
    assert len(re.findall(r"snapshot \d of 3", bundle.messages)) == len(bundle.named("*/system.json"))
    assert "\r" not in bundle.messages


@shares_bookshelf
def test_a_local_target_s_process_is_found(bundle, bookshelf):
    assert bundle.target["local"]
    assert bundle.json("*/system.json")["process"]["pid"] == bookshelf.pid


@shares_bookshelf
def test_tar_pprof_and_trace_open_the_files(bundle, tmp_path):
    top = unpack(bundle, tmp_path)
    assert "handleSearch" in services.go("tool", "pprof", "-top", "-cum", top / "profile.prof").stdout
    for name in ("goroutine", "heap", "mutex", "block"):
        assert "Type:" in services.go("tool", "pprof", "-top", top / bundle.named(f"*/{name}.prof")[0]).stdout
    assert services.go("tool", "trace", "-pprof=sched", top / "trace.out", encoding=None).stdout[:2] == b"\x1f\x8b"


@shares_bookshelf
def test_the_merged_cpu_profile_is_the_sum_of_the_intervals(bundle, tmp_path):
    top = unpack(bundle, tmp_path)
    parts, (merged,) = bundle.entries("cpu"), bundle.entries("cpu", derived=True)
    assert merged["path"] == "profile.prof" and parts
    assert merged["duration_s"] == pytest.approx(sum(part["duration_s"] for part in parts), abs=0.01)

    def table(*entries):
        options = ["-top", "-nodefraction=0", "-unit=ms"]
        listing = services.go("tool", "pprof", *options, *[top / entry["path"] for entry in entries]).stdout
        return sorted(listing[listing.index("Showing"):].splitlines())
    assert table(merged) == table(*parts)


def test_a_newer_go_s_trace_opens_too(tmp_path):
    with services.start("bookshelf", toolchain="conda") as service:
        top = unpack(collect(tmp_path, service.address), tmp_path)
    parsed = services.go("tool", "trace", "-pprof=sched", top / "trace.out", toolchain="conda", encoding=None)
    assert parsed.stdout[:2] == b"\x1f\x8b"


def test_capture_takes_only_what_it_names(tmp_path):
    with services.start("awkward") as service:
        bundle = collect(tmp_path, service.address, "--service", "go", "--capture", "heap,mutex", "--no-gc")
        assert set(requests_of(service)) == {"/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/heap?debug=1",
                                             "/debug/pprof/mutex"}
    assert {name.split("/")[-1] for name in bundle.files} == {"heap.prof", "memstats.json", "mutex.prof", "index.json"}


def test_capture_can_leave_the_dump_out(tmp_path):
    with services.start("awkward") as service:
        bundle = collect(tmp_path, service.address, "--capture=-dump")
        assert not [path for path in requests_of(service) if "debug=2" in path]
    assert bundle.named("*/goroutine.prof") and "trace.out" in bundle.files


def test_a_hundred_thousand_goroutines_are_counted_and_not_dumped(tmp_path):
    with services.start("awkward", "-goroutines=100000") as service:
        bundle = collect(tmp_path, service.address, "--capture=goroutine,dump", "--interval=1s")
        assert not [path for path in requests_of(service) if "debug=2" in path]
    assert re.search(r"dumping 100,0\d\d goroutines .* --dump-limit is 10,000", bundle.said("absent", "dump"))
    assert report(bundle.path)["findings"][0]["culprit"] == "main.park.func1"


@pytest.mark.parametrize("flags, forced", [([], [2, 5, 8]), (["--no-gc"], [])])
def test_a_quiet_heap_is_collected_only_for_three_observations_spread_over_the_run(tmp_path, flags, forced):
    asked = []

    def capture():
        with services.start("awkward", "-quiet-heap", preexec_fn=raise_priority) as service:
            # Before its first collection, a heap profile shows every change.
            services.get(service, "/debug/pprof/heap?gc=1")
            bundle = collect(tmp_path, service.address, "--capture=heap,goroutineleak", "--interval=750ms", *flags,
                             duration="6s", preexec_fn=raise_priority)
            asked[:] = requests_of(service)[1:]
        return bundle

    bundle = on_schedule(capture)
    notes, heaps = bundle.said("notes", "heap"), bundle.named("*/heap.prof")
    assert asked.count("/debug/pprof/heap?gc=1") == len(notes.splitlines()) == len(forced)
    assert asked.count("/debug/pprof/goroutineleak") == (1 if forced else 0)
    assert [number for number, name in enumerate(heaps) if name in notes] == forced


def test_a_trace_that_grows_too_large_is_ended_early_and_whole(tmp_path):
    with services.start("awkward", "-chatter") as service:
        with collecting(tmp_path, service.address, "--capture=trace", "--trace-duration=60s") as collection:
            wait_until(lambda: collection.has("trace.out"), "the trace")
            bundle = collection.finish(signal=signal.SIGINT)
    assert "passed 16.0 MiB" in bundle.said("notes", "trace")
    assert 16 << 20 < len(bundle.files["trace.out"]) < 64 << 20
    assert "main.chatter" in triage("top", bundle.path, "--profile=activity").stdout
    assert not report(bundle.path)["problems"]
    assert services.go("tool", "trace", "-pprof=sched", unpack(bundle, tmp_path) / "trace.out", encoding=None).stdout


def test_a_write_timeout_gets_shorter_profiles_that_are_merged(tmp_path):
    with services.start("awkward", "-write-timeout=2s") as service:
        bundle = collect(tmp_path, service.address, "--interval=4s", "--capture=cpu", duration="4s")
    assert "exceeds server's WriteTimeout" in bundle.said("notes", "cpu")
    parts, (merged,) = bundle.entries("cpu"), bundle.entries("cpu", derived=True)
    assert [part["path"].split("/")[1] for part in parts[:2]] == ["profile.prof", "profile-2.prof"]
    assert merged["duration_s"] == pytest.approx(sum(part["duration_s"] for part in parts), abs=0.01)


def test_a_profiler_that_is_already_running_is_waited_for(tmp_path):
    with services.start("awkward", "-hold-profilers=2") as service:
        with collecting(tmp_path, service.address, "--capture=cpu,trace") as collection:
            collection.wait_for_message("cpu profiling already in use")
            wait_until(lambda: collection.has("trace.out"), "the trace")
            profiles = (line for line in service.process.stdout if "/profile" in line)
            assert len([next(profiles) for _ in range(3)]) == 3
            bundle = collection.finish(status=(0, 1), signal=signal.SIGINT)
    assert "there is a gap" in bundle.said("notes", "cpu")
    assert bundle.entries("cpu") and not bundle.said("failed", "trace")


def test_a_profiler_that_is_never_free_is_a_failure_and_no_profile(tmp_path):
    with services.start("awkward", "-hold-profilers=900") as service:
        bundle = collect(tmp_path, service.address, status=1)
    assert "cpu profiling already in use" in bundle.said("failed", "cpu")
    assert "already enabled" in bundle.said("failed", "trace")
    assert not bundle.named("*profile.prof") and "trace.out" not in bundle.files and bundle.named("*/heap.prof")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_bundle_with_the_running_profile(tmp_path, number):
    with services.start("awkward") as service:
        with collecting(tmp_path, service.address, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as running:
            wait_until(lambda: running.has("trace.out"), "the trace")
            bundle = running.finish(signal=number)
    assert bundle.manifest["outcome"] == "interrupted" and not running.partial.exists()
    (part,) = bundle.entries("cpu")
    assert 0 < part["duration_s"] < 29 and "profile.prof" in bundle.files


@shares_bookshelf
def test_under_nohup_a_hangup_is_ignored(tmp_path, bookshelf):
    with collecting(tmp_path, bookshelf.address, "--capture=heap", duration="2s",
                    preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as collection:
        collection.wait_for_message("snapshot 1 of")
        assert collection.finish(signal=signal.SIGHUP).manifest["outcome"] == "complete"


def test_after_kill_9_the_folder_holds_what_had_arrived(tmp_path):
    with services.start("bookshelf", "-hot-handler") as service:
        with collecting(tmp_path, service.address, "--interval=1s") as collection:
            wait_until(lambda: len(collection.has("*/profile.prof")) >= 2, "two CPU profiles")
    assert stat.S_IMODE(collection.partial.stat().st_mode) == 0o700 and not collection.output.exists()
    lines = [json.loads(line) for line in (collection.partial / "manifest.json").read_text().splitlines()]
    assert lines[0]["format"] == 1 and not [line for line in lines if "outcome" in line]
    files = [entry for line in lines for entry in line.get("files", [])]
    assert {"cpu", "heap", "goroutine", "system"} <= {entry["kind"] for entry in files}
    assert all((collection.partial / entry["path"]).stat().st_size == entry["size"] for entry in files)
    assert "handleSearch" in triage("top", collection.partial, "--format=tsv").stdout
    refusal = debug(service.address, "-o", collection.output, status=2).stderr
    assert "bundle.tar.gz.partial holds what an unfinished run has collected, and cprof-triage reads it" in refusal


def test_a_service_that_dies_and_restarts_costs_only_that_time(tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with services.start("bookshelf", "-listen", address) as first:
        with collecting(tmp_path, address, "--interval=1s") as collection:
            wait_until(lambda: collection.has("*/profile.prof"), "a CPU profile")
            first.process.kill()
            first.process.wait()
            collection.wait_for_message("can't connect: Connection refused")
            before = len(collection.has("*/profile.prof"))
            with services.start("bookshelf", "-listen", address) as second:
                wait_until(lambda: len(collection.has("*/profile.prof")) > before + 1, "profiles of the new process")
                bundle = collection.finish(status=1, signal=signal.SIGTERM)
    assert bundle.messages.count("Connection refused") == 1
    assert f"process {first.pid} is gone, and {second.pid} listens" in bundle.said("notes", "")
    assert json.loads(bundle.files[bundle.named("*/system.json")[-1]])["process"]["pid"] == second.pid


@pytest.mark.parametrize("after", [0, 1.2])
def test_a_service_that_dies_in_a_profile_is_neither_called_busy_nor_given_shorter_ones(tmp_path, after):
    with services.start("awkward") as service, collecting(tmp_path, service.address, "--capture=cpu") as collection:
        next(line for line in service.process.stdout if "/profile" in line)
        time.sleep(after)
        service.process.kill()
        collection.wait_for_message("cpu: can't connect: Connection refused")
        bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert "closed with no answer" in bundle.messages
    assert not bundle.holds("busy") and "at most" not in bundle.said("notes", "cpu")


def test_a_service_that_stops_dead_costs_the_grace_and_no_more(tmp_path):
    with services.start("bookshelf") as service:
        with collecting(tmp_path, service.address, "--interval=500ms") as collection:
            wait_until(lambda: collection.has("*/heap.prof"), "a heap profile")
            service.process.send_signal(signal.SIGSTOP)
            before = len(collection.has("*/system.json"))
            wait_until(lambda: len(collection.has("*/system.json")) > before + 2, "more snapshots")
            bundle = collection.finish(status=1, signal=signal.SIGTERM)
    assert "when the run ended" in bundle.said("failed", "heap")
    assert bundle.named("*/heap.prof") and len(bundle.named("*/system.json")) >= 3


@shares_bookshelf
def test_several_targets_each_get_a_folder_and_a_dead_one_costs_only_itself(tmp_path, bookshelf):
    dead = f"127.0.0.1:{free_ports(1)[0]}"
    with services.start("awkward") as other:
        bundle = collect(tmp_path, bookshelf.address, other.address, dead, bookshelf.url, status=1)
    targets = {target["address"]: target for target in bundle.manifest["targets"]}
    assert list(targets) == [bookshelf.address, other.address, dead]
    for address in (bookshelf.address, other.address):
        folder = targets[address]["folder"]
        assert folder == f"targets/{targets[address]['name']}"
        assert bundle.named(f"{folder}/profile.prof") and bundle.named(f"{folder}/*/system.json")
    assert {entry["target"] for entry in bundle.failed} == {targets[dead]["name"]}


@shares_bookshelf
def test_standard_output_under_another_name_gets_the_bundle_and_nothing_else(tmp_path, bookshelf):
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    done = run("sh", "-c", '"$@" >out', "sh", DEBUG, bookshelf.address, "-d", "1s", "-o", "stdout", "--force",
               "--capture=heap", cwd=tmp_path, env=clean_environment(TMPDIR=tmp_path))
    assert (tmp_path / "stdout").is_symlink() and Bundle(tmp_path / "out").named("*/heap.prof")
    assert f"the evidence is kept in {tmp_path}/cprof-debug-" in done.stderr


@shares_bookshelf
def test_the_bundle_can_be_streamed(tmp_path, bookshelf):
    done = debug(bookshelf.address, "-d", "1s", "-o", "-", "--capture=heap", "-q", encoding=None, cwd=tmp_path,
                 env={"TMPDIR": tmp_path})
    assert done.stderr == b"" and list(tmp_path.iterdir()) == []
    (tmp_path / "out").write_bytes(done.stdout)
    assert Bundle(tmp_path / "out").named("*/heap.prof")


@shares_bookshelf
def test_consul_debug_s_spellings_work(tmp_path, bookshelf):
    spelled = ["-duration=1s", "-interval=500ms", "-capture=heap", "-capture", "host", f"-http-addr={bookshelf.url}"]
    assert debug(*spelled, "-output=packed-gz", "-archive=T", cwd=tmp_path).stdout == "packed-gz.tar.gz\n"
    assert debug(*spelled, "-output=loose", "-archive=false", cwd=tmp_path).stdout == "loose\n"
    for name in ("packed-gz.tar.gz", "loose"):
        assert {entry["kind"] for entry in Bundle(tmp_path / name).manifest["files"]} == {"heap", "system", "record"}
    assert re.fullmatch(r"cprof-debug-[\dT-]+Z\.tar\.gz\n", debug(*spelled, cwd=tmp_path).stdout)


@shares_bookshelf
def test_a_terminal_gets_a_bar_that_is_cleared_at_the_end(tmp_path, bookshelf):
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 70, 0, 0))
    with subprocess.Popen([DEBUG, bookshelf.address, "-d", "2s", "--capture=heap", "-o", "b.tgz"], cwd=tmp_path,
                          stdout=terminal, stderr=terminal, env=clean_environment(TERM="xterm")):
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as output:
            while chunk := output.read(4096):
                shown += chunk
    bars = re.findall(r"\r(\[[#.]+\] +\d+%  [^\r\x1b]*)\x1b\[K", shown.decode())
    assert "snapshot 1 of 5" in bars[0] and bars[-1].count("#") > bars[0].count("#")
    assert max(len(bar) for bar in bars) < 70
    assert re.search(r"\r\x1b\[Kcprof-debug: redacted [^\r]*\r\nb.tgz\r\n$", shown.decode())
