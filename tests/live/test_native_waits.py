"""Blocked time, thread snapshots and disk I/O of a real C++ program, from the collector to the finding."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import protobuf, services
from support.collecting import Bundle, collect, collecting
from support.programs import DEBUG, ROOT, from_debian, need_root, report, run, triage

BUILDS = ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]
ONE_AT_A_TIME = pytest.mark.xdist_group("disk")  # one scene's writes would hold up another's
DURATION_NANOS = 10  # the field of a pprof profile
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def depot(build):
    return services.build_native(ROOT / "tests/services/native/depot.cc", build.lstrip("-"), build)


@contextmanager
def started(*command, **options):
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


@pytest.fixture
def disk():
    """A folder that is on a disk even where /tmp is in memory."""
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        yield Path(folder)


def capture(tmp_path, scene, build=BUILDS[0], folder=".", duration="3s"):
    with started(depot(build), scene, folder) as process:
        bundle = collect(tmp_path, "--pid", process.pid, "--capture=-host", duration=duration)
        assert process.poll() is None
    return bundle


def alarms(bundle):
    return [finding for finding in report(bundle.path)["findings"] if finding["severity"] != "info"]


def named(bundle):
    return [(finding["rule"], finding["kind"], finding["culprit"]) for finding in alarms(bundle)]


def words(finding):
    return "\n".join(line["text"] for line in finding["evidence"])


def stacks(bundle, *options):
    """Each stack, root first, and its value."""
    lines = triage("folded", bundle.path, *options).stdout.splitlines()
    return [(stack.split(";"), int(value)) for stack, value in (line.rsplit(" ", 1) for line in lines)]


def findings_at_rate(rate, bundle, profile, sample_type, pattern):
    """The findings of the bundle's largest such profile, with its duration set so that the stacks that match `pattern`
    add up to `rate` a second. The real rate depends on the disk."""
    path = bundle.path.with_name(f"{profile}.prof")

    def matching_total(content):
        path.write_bytes(content)
        lines = triage("folded", path, "--sample-index", sample_type).stdout.splitlines()
        return sum(int(line.split()[-1]) for line in lines if re.search(pattern, line))

    contents = [gzip.decompress(bundle.files[name]) for name in bundle.named(f"*/{profile}.prof")]
    total, content = max((matching_total(content), content) for content in contents)
    assert total > 0
    path.write_bytes(content + protobuf.message((DURATION_NANOS, round(total / rate * 1e9))))  # the last one counts
    return {finding["rule"]: finding for finding in report(path)["findings"]}


def waits_of(bundle, function, profile="offcpu"):
    return {frames[-1] for frames, _ in stacks(bundle, "--profile", profile) if function in frames}


@pytest.mark.parametrize("build", BUILDS)
@ONE_AT_A_TIME
def test_a_healthy_program_is_quiet_and_its_waits_are_told_apart(tmp_path, disk, build):
    bundle = capture(tmp_path, "healthy", build, disk)
    assert named(bundle) == []
    assert report(bundle.path)["verdict"] == "insufficient"  # the capture leaves out the process's memory
    assert waits_of(bundle, "depot::await_order") == {"[condition]"}
    assert waits_of(bundle, "depot::ask_supplier") == {"[network]"}
    assert waits_of(bundle, "depot::doze") == {"[sleep]"}
    assert sum(count for _, count in stacks(bundle, "--profile", "thread")) == 48

    # One thread is blocked there from before the start to after the end.
    covered = sum(entry["duration_s"] for entry in bundle.entries("offcpu"))
    blocked = sum(value for frames, value in stacks(bundle, "--profile", "offcpu") if "depot::ask_supplier" in frames)
    assert blocked / 1e9 == pytest.approx(covered, rel=0.02)


@pytest.mark.parametrize("build", BUILDS)
def test_contention_is_named_by_the_caller_that_takes_the_lock(tmp_path, build):
    bundle = capture(tmp_path, "contention", build)
    assert named(bundle) == [("lock-contention", "lock-contention", "depot::reserve")]
    assert waits_of(bundle, "depot::reserve") == {"[lock]", "[sleep]"}


def check_deadlock(bundle):
    (finding,) = alarms(bundle)
    assert (finding["rule"], finding["severity"]) == ("thread-deadlock", "critical")
    assert finding["culprit"] in ("depot::restock", "depot::audit")
    assert all(name in words(finding) for name in ("depot::restock", "depot::audit", "(stocker)", "(auditor)"))
    assert "start_thread" in finding["stack"]


@pytest.mark.parametrize("build", BUILDS)
def test_a_deadlock_from_before_the_capture_is_found_with_its_owners(tmp_path, build):
    check_deadlock(capture(tmp_path, "deadlock", build, duration="1s"))


def test_a_deadlock_in_a_container_is_found_although_its_threads_know_other_ids(tmp_path):
    need_root("to make a PID namespace")
    with started("unshare", "--pid", "--kill-child", depot(BUILDS[0]), "deadlock") as process:
        check_deadlock(collect(tmp_path, "--pid", process.pid, "--capture=-host"))


@pytest.mark.parametrize("scene, rule", [("deadlock", "thread-deadlock"), ("contention", "lock-contention")])
def test_a_stripped_program_is_judged_all_the_same(tmp_path, scene, rule):
    run(from_debian("strip"), depot(BUILDS[0]), "-o", tmp_path / "bare")
    with started(tmp_path / "bare", scene) as process:
        bundle = collect(tmp_path, "--pid", process.pid, "--capture=-host", duration="2s")
    assert named(bundle) == [(rule, "lock-contention", "[bare]")]


def test_a_write_lock_that_is_held_across_a_call_is_blamed_on_its_holder(tmp_path):
    (finding,) = alarms(capture(tmp_path, "held", duration="4s"))
    assert (finding["rule"], finding["culprit"]) == ("lock-held", "depot::ask_supplier")
    assert "3 waiting in depot::quote" in finding["title"]


@pytest.mark.parametrize("build", BUILDS)
def test_a_pileup_is_named_by_where_its_threads_wait(tmp_path, build):
    bundle = capture(tmp_path, "pileup", build, duration="5s")
    assert named(bundle) == [("thread-pileup", "thread-pileup", "depot::await_order")]


def check_disk_wait(bundle, path):
    """The rule fires when 0.3 threads wait on average."""
    waits = (bundle, "offcpu", "off_cpu", r"depot::commit;.*\[disk\] ")
    assert "disk-wait" not in findings_at_rate(0.28e9, *waits)
    finding = findings_at_rate(0.32e9, *waits)["disk-wait"]
    assert (finding["kind"], finding["culprit"]) == ("disk-io", "depot::commit")
    assert path in words(finding)


@pytest.mark.parametrize("build", BUILDS)
@ONE_AT_A_TIME
def test_synchronous_writes_are_named_with_their_file(tmp_path, disk, build):
    need_root("to trace system calls")
    bundle = capture(tmp_path, "syncing", build, disk)
    check_disk_wait(bundle, f"{disk}/journal")


@pytest.mark.parametrize("build", BUILDS)
@ONE_AT_A_TIME
def test_heavy_writes_are_counted_and_timed_by_stack(tmp_path, disk, build):
    need_root("to trace system calls")
    bundle = capture(tmp_path, "writing", build, disk)
    calls, nanoseconds, size = (
        sum(value for frames, value in stacks(bundle, "--profile", "io", "--sample-index", index)
            if "depot::save_catalog" in frames) for index in ("calls", "io_time", "io_bytes"))
    assert calls > 0 and nanoseconds > 0
    assert calls * (8 << 20) / 2 <= size <= calls * (8 << 20)

    # The rule fires at 50 MiB a second.
    writes = (bundle, "io", "io_bytes", "depot::save_catalog")
    assert "disk-heavy" not in findings_at_rate(48 << 20, *writes)
    finding = findings_at_rate(52 << 20, *writes)["disk-heavy"]
    assert finding["culprit"] == "depot::save_catalog"
    assert f"{disk}/catalog" in words(finding)


def test_tracing_gives_way_to_sampling_where_threads_switch_often(tmp_path):
    need_root("to trace context switches")
    bundle = capture(tmp_path, "chatter")
    assert "blocked time is sampled from here on" in bundle.said("notes", "offcpu")
    last = tmp_path / "last.prof"
    last.write_bytes(bundle.files[bundle.named("*/offcpu.prof")[-1]])
    assert "depot::doze" in triage("top", "--cum", "--format", "tsv", last).stdout
    assert "not seen to use a disk" in bundle.said("absent", "io")


def test_a_command_is_followed_from_its_start(tmp_path):
    bundle = collect(tmp_path, "--capture=-host", "--", "sh", "-c", f"exec {depot(BUILDS[0])} contention >/dev/null",
                     duration="3s")
    assert named(bundle) == [("lock-contention", "lock-contention", "depot::reserve")]


def test_a_killed_collector_leaves_nothing_stopped(tmp_path):
    with started(depot(BUILDS[0]), "contention") as process:
        with collecting(tmp_path, "--pid", process.pid, "--interval", "200ms") as collection:
            deadline = time.monotonic() + 60
            while not collection.has("*/offcpu.prof"):
                assert time.monotonic() < deadline
                time.sleep(0.05)
        for status in Path(f"/proc/{process.pid}/task").glob("*/status"):
            assert "TracerPid:\t0\n" in status.read_text()
            assert "stop" not in status.read_text()
    assert "[lock]" in triage("top", "--profile", "offcpu", collection.partial).stdout


def test_a_caller_that_the_stack_hides_is_put_back_from_its_call(tmp_path):
    def sample(second, *frames):
        return f"mill 7 {second}.0: 1000000000 cpu-clock:\n" + "".join(f"\t{frame}\n" for frame in frames) + "\n"

    loop, library = "1200 mill::run+0x20 (/bin/mill)", "9000 strtod+0x8 (/lib/libc.so.6)"
    text = sample(1, "1400 mill::weigh+0x4 (/bin/mill)", loop) + "".join(sample(i, library, loop) for i in range(2, 11))
    (tmp_path / "perf.txt").write_text(text)
    assert report(tmp_path / "perf.txt")["findings"][0]["culprit"] == "mill::weigh"
    (tmp_path / "perf.txt").write_text(text.replace(f"{library}\n\t1200", f"{library}\n\t1280"))
    assert report(tmp_path / "perf.txt")["findings"][0]["culprit"] == "mill::run"


@contextmanager
def open_folder():
    """Copies of the programs, where any user can run them."""
    need_root("to run as another user")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o777)
        shutil.copy(DEBUG, folder)
        shutil.copy(depot(BUILDS[1]), f"{folder}/depot")
        yield Path(folder)


def collect_as_nobody(folder, process):
    done = run(folder / "cprof-debug", "--pid", process.pid, "--capture", "thread,offcpu,io", "--duration", "3s",
               "--output", folder / "bundle.tar.gz", **NOBODY)
    return Bundle(folder / "bundle.tar.gz", done.stderr)


def test_without_privilege_a_deadlock_is_found():
    with open_folder() as folder, started(folder / "depot", "deadlock", **NOBODY) as process:
        check_deadlock(collect_as_nobody(folder, process))


@ONE_AT_A_TIME
def test_without_privilege_disk_waits_are_sampled_and_the_rest_is_asked_for():
    with open_folder() as folder, started(folder / "depot", "syncing", folder, **NOBODY) as process:
        bundle = collect_as_nobody(folder, process)
        check_disk_wait(bundle, f"{folder}/journal")
        assert "takes root" in bundle.said("absent", "io") and "takes root" in bundle.messages


def test_another_users_threads_are_counted_and_the_capability_is_named():
    with open_folder() as folder, started(folder / "depot", "deadlock") as process:
        bundle = collect_as_nobody(folder, process)
        assert "CAP_SYS_PTRACE" in bundle.messages and "CAP_PERFMON" in bundle.said("notes", "offcpu")
        assert stacks(bundle, "--profile", "thread") == [(["[other]"], 3)]
        assert "lock-contention" in [skipped["rule"] for skipped in report(bundle.path)["skipped"]]
