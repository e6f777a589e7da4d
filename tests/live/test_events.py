"""Real services that are killed, frozen or crashed during a run. Each event is named with its time."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, nullcontext
from datetime import datetime, timezone

import pytest

from support import cgroups, services
from support.cases import alarms
from support.collecting import collect, collecting
from support.programs import report
from support.servers import wait_until

LIGHT = ("--capture=cpu,goroutine,heap,metrics,host", "--interval=1s")
FROM_AFAR = ("--capture=cpu,goroutine,heap,metrics", "--interval=1s")
DAY = 24 * 3600


def wait_for_snapshots(collection, count, name="goroutine.prof"):
    wait_until(lambda: len(collection.has(f"**/{name}")) >= count, f"{count} snapshots")


def wait_for_manifest(collection, words, count=1):
    wait_until(lambda: (collection.partial / "manifest.json").read_text().count(words) >= count, words)


def finish(collection):
    return report(collection.finish(status=(0, 1), signal=signal.SIGINT).path)


def with_effects(finding):
    return [finding, *(each for effect in finding["effects"] for each in with_effects(effect))]


def only_alarm(found):
    """These tests share the machine with others, whose load is no part of what they check."""
    (finding,) = [each for each in alarms(found) if not each["kind"].startswith("host-")]
    return finding


def assert_timed(finding, earliest, latest):
    """The title has a time between those two. It is in whole seconds, and a snapshot's start may stand for it."""
    clock = datetime.strptime(re.search(r"\d\d:\d\d:\d\d", finding["title"])[0], "%H:%M:%S")
    since_midnight = (clock - datetime(1900, 1, 1)).total_seconds()
    assert (since_midnight - int(earliest) + 1) % DAY <= latest - int(earliest) + 1, (
        finding["title"], datetime.fromtimestamp(earliest, timezone.utc))


def test_a_killed_service_is_one_finding_and_one_problem(tmp_path):
    with services.start("idle") as service, collecting(tmp_path, service.address, *LIGHT) as collection:
        wait_for_snapshots(collection, 2)
        before = time.time()
        service.process.kill()
        wait_for_manifest(collection, '"ended"')
        after = time.time()
        wait_for_manifest(collection, "Connection refused", 6)
        found = finish(collection)
    finding = only_alarm(found)
    assert (found["verdict"], finding["rule"], len(found["problems"])) == ("critical", "process-ended", 1)
    assert_timed(finding, before, after)


def test_without_a_view_of_its_process_it_has_stopped_answering(tmp_path):
    with services.start("idle") as service, collecting(tmp_path, service.address, *FROM_AFAR) as collection:
        wait_for_snapshots(collection, 2)
        before = time.time()
        service.process.kill()
        wait_for_manifest(collection, "Connection refused", 6)
        after = time.time()
        finding = only_alarm(finish(collection))
    assert (finding["rule"], finding["severity"]) == ("not-answering", "critical")
    assert_timed(finding, before, after)


def test_a_service_that_comes_back_has_restarted(tmp_path):
    with services.start("idle") as first, collecting(tmp_path, first.address, *LIGHT) as collection:
        wait_for_snapshots(collection, 2)
        before = time.time()
        first.process.kill()
        first.process.wait()
        wait_for_manifest(collection, "Connection refused", 2)
        after = time.time()
        with services.start("idle", "-listen", first.address):
            wait_for_snapshots(collection, len(collection.has("*/goroutine.prof")) + 2)
            finding = only_alarm(finish(collection))
    assert (finding["rule"], finding["severity"]) == ("restart", "critical")
    assert_timed(finding, before, after)


def test_a_crash_explains_the_death_and_the_outage(tmp_path):
    log = tmp_path / "stderr.log"
    with (log.open("w") as stderr, services.start("idle", stderr=stderr) as service,
          collecting(tmp_path, service.address, "--interval=1s", "--capture=-trace", "--log-file", log) as collection):
        wait_for_snapshots(collection, 1)
        before = time.time()
        service.process.send_signal(signal.SIGSEGV)
        wait_for_manifest(collection, '"ended"')
        after = time.time()
        wait_for_manifest(collection, "Connection refused", 2)
        finding = only_alarm(finish(collection))
    assert finding["kind"] == "crash" and "SIGSEGV" in finding["title"]
    (death,) = [each for each in with_effects(finding) if each["rule"] == "process-ended"]
    assert_timed(death, before, after)


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def stopper(pid):
    return nullcontext(lambda: stopped(pid))


@pytest.mark.parametrize("pauser, kind, words", [
    (stopper, "stopped", "SIGSTOP"), (cgroups.freezer, "frozen", "cgroup"),
])
def test_a_pause_between_two_snapshots_is_seen(tmp_path, pauser, kind, words):
    with (services.start("idle") as service, pauser(service.pid) as paused,
          collecting(tmp_path, service.address, "--capture=goroutine,host") as collection):
        wait_for_snapshots(collection, 1)
        before = time.time()
        with paused():
            wait_for_manifest(collection, f'"{kind}"')
            after = time.time()
            time.sleep(1.2)
        wait_for_manifest(collection, '"resumed"')
        finding = only_alarm(finish(collection))
    assert (finding["rule"], finding["severity"]) == ("process-stopped", "critical") and words in finding["title"]
    assert_timed(finding, before, after)


def test_without_a_view_of_its_process_a_pause_shows_in_a_late_answer(tmp_path):
    with services.start("idle") as service, collecting(tmp_path, service.address, *FROM_AFAR) as collection:
        wait_for_snapshots(collection, 2)
        before = time.time()
        with stopped(service.pid):
            time.sleep(5.5)
            after = time.time()
        wait_for_snapshots(collection, len(collection.has("*/goroutine.prof")) + 2)
        finding = only_alarm(finish(collection))
    assert finding["rule"] == "late-answer"
    assert_timed(finding, before, after)


@pytest.mark.parametrize("script, rule, words", [
    ("kill -ABRT $$", "command-killed", "killed by SIGABRT"),
    ("exit 3", "command-failed", "exited with status 3"),
])
def test_how_a_command_ended_is_told(tmp_path, script, rule, words):
    before = time.time()
    bundle = collect(tmp_path, "--capture=host", "--", "sh", "-c", f"ulimit -c 0; sleep 0.3; {script}", duration="1m")
    finding = only_alarm(report(bundle.path))
    assert finding["rule"] == rule and words in finding["title"]
    assert_timed(finding, before, time.time())


def test_a_command_that_is_told_to_end_is_no_incident(tmp_path):
    with collecting(tmp_path, "--capture=host", "--", "sleep", "600") as collection:
        wait_for_snapshots(collection, 1, "system.json")
        bundle = collection.finish(signal=signal.SIGTERM)
    assert bundle.manifest["command"]["signal"] == signal.SIGTERM
    assert [each for each in alarms(report(bundle.path)) if each["kind"] == "crash"] == []


def test_an_oom_kill_explains_the_death(tmp_path):
    program = "import sys; sys.stdin.readline(); data = b'x' * (256 << 20)"
    with (cgroups.memory_limit(64 << 20) as members,
          subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as process):
        members.write_text(str(process.pid))
        with collecting(tmp_path, "--pid", process.pid, "--capture=host") as collection:
            wait_for_snapshots(collection, 1, "system.json")
            before = time.time()
            process.stdin.close()
            wait_for_manifest(collection, '"ended"')
            after = time.time()
            finding = only_alarm(finish(collection))
    assert [each["rule"] for each in with_effects(finding)] == ["oom-kill", "process-ended"]
    assert finding["severity"] == "critical" and "cgroup's count" in finding["evidence"][0]["text"]
    assert_timed(finding, before, after)


def test_a_process_at_the_lowest_priority_beside_a_busy_one_is_starved(tmp_path):
    def spinning(stack, nice):
        def prepare():
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
            os.nice(nice)
        process = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=prepare))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        spinning(stack, 0)
        bundle = collect(tmp_path, "--pid", spinning(stack, 10).pid, "--capture=host", "--interval=6s", duration="6s")
    found = report(bundle.path)
    rules = [each["rule"] for finding in alarms(found) for each in with_effects(finding)]
    assert found["verdict"] == "warning" and "cpu-starved" in rules
