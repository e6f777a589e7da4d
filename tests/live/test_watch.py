"""cprof-debug --watch."""

import itertools
import os
import pty
import re
import signal
import subprocess
import time
from datetime import datetime

import pytest

from support import cgroups, mill, mock, servers, services
from support.collecting import Bundle, debug
from support.programs import DEBUG, raise_priority, report, triage
from support.reports import valid_lines
from support.watching import from_afar, spike, watching

QUICK = ["--check-every", "100ms", "--interval", "250ms", "--keep", "1m", "--duration", "1s"]
ONCE = [*QUICK, "--max-bundles", 1]
LIGHT = ["--capture", "heap,goroutine"]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def sides(bundle, kind):
    """How many files of that kind are from before the trigger, and from after."""
    before = [entry["start"] < bundle.manifest["trigger"]["time"] for entry in bundle.entries(kind)]
    return sum(before), len(before) - sum(before)


def metrics(text_of):
    """A service whose metrics are a function of how often they have been asked for."""
    return mock.serve({"/metrics": lambda request: request.answer(200, text_of(request.number))})


@pytest.mark.alone
@pytest.mark.parametrize("way", ["here", "afar", "pid"])
def test_a_spike_is_caught_and_its_function_named(tmp_path, way):
    with services.start("squall", "-busy", "1ms", preexec_fn=raise_priority) as service:
        target = {"here": [service.address], "afar": [from_afar(service.address)], "pid": ["--pid", service.pid]}[way]
        with watching(tmp_path, *target, "--when", "cpu > 15%", "--interval", "1s", "--duration", "6s",
                      "--max-bundles", 1) as watch:
            watch.wait_for_snapshots(4)
            began = time.time()
            spike(service, "cpu", 600)
            watch.wait_for_message("is met")
            time.sleep(3)  # the spike ends in the middle of the capture
            spike(service, "end", 0)
            bundle = watch.next_bundle()
            watch.finish()
    trigger = bundle.manifest["trigger"]
    assert began < seconds(trigger["time"]) and trigger["cores"] >= 0.15
    assert min(sides(bundle, "thread" if way == "pid" else "goroutine")) >= 3 and sides(bundle, "cpu")[0] == 0
    (found,) = valid_lines(triage("--format", "json", bundle.path).stdout)
    assert (found["findings"][0]["culprit"], found["findings"][0]["kind"]) == ("main.rebuildIndex", "cpu-hot")
    assert found["bundle"]["trigger"]["condition"] == "cpu > 15%" and found["problems"] == []
    assert f"Trigger: cpu > 15%, at {trigger['time'][11:19]} UTC (cpu = " in triage(bundle.path).stdout
    assert "watch_cpu" in triage("metrics", bundle.path).stdout


def test_a_spike_that_only_one_check_sees_is_caught(tmp_path):
    with metrics(lambda number: f"depth {9 if number == 3 else 0}\n") as server, watching(
            tmp_path, server.address, "--when", 'last(metric("depth")) > 5', "--duration", "1s", *LIGHT) as watch:
        bundle = watch.next_bundle()
    assert bundle.manifest["trigger"]["readings"].endswith(" = 9")


def test_a_passing_pileup_is_caught_against_the_recent_past_with_no_metrics(tmp_path):
    with services.start("squall", "-no-metrics") as service, watching(
            tmp_path, service.address, "--when", "goroutines > 20 * usual.goroutines", "--check-every", "100ms",
            "--interval", "500ms", "--duration", "10m") as watch:
        watch.wait_for_snapshots(12)  # however slow the machine, that is time for the five readings of the usual
        spike(service, "goroutines", 600)
        watch.wait_until(lambda: list(tmp_path.glob("*/*/goroutine.txt")))
        spike(service, "end", 0)
        watch.wait_for_snapshots(len(watch.snapshots()) + 3)
        watch.finish(signal=signal.SIGTERM)
    bundle = watch.next_bundle()
    first = report(bundle.path)["findings"][0]
    assert first["culprit"] == "main.postEntry" and first["severity"] != "info"


def test_it_fires_before_the_cgroup_s_limit_and_names_who_took_the_memory(tmp_path):
    with cgroups.memory_limit(100 << 20) as processes, services.start("squall") as service:
        processes.write_text(str(service.pid))
        with watching(tmp_path, service.address, "--when", "memory > 50% * memory_limit", *ONCE) as watch:
            watch.wait_for_snapshots(2)
            spike(service, "memory", 5.5)
            bundle = watch.next_bundle()
        spike(service, "memory", 600)
        assert service.process.wait(timeout=90) == -signal.SIGKILL
    assert "50% * memory_limit = 50.0 MiB" in bundle.manifest["trigger"]["readings"]
    assert report(bundle.path)["findings"][0]["culprit"] == "main.fillCache"


def test_only_the_last_snapshots_are_kept_and_nothing_dear_is_asked_for(tmp_path):
    with mock.serve() as server, watching(tmp_path, server.address, "--when", "not up", *ONCE, "--keep", "1s") as watch:
        watch.wait_for_snapshots(12)
        assert len(watch.snapshots()) < 12
        assert not any(re.search("seconds=|gc=1|debug=2|leak", request.path) for request in server.requests)
        watch.process.send_signal(signal.SIGUSR1)
        bundle = watch.next_bundle()
    assert 1 <= sides(bundle, "system")[0] <= 6 and sides(bundle, "cpu")[1]
    assert bundle.manifest["start"] <= min(entry["start"] for entry in bundle.manifest["files"])
    assert "Trigger: SIGUSR1, at" in triage(bundle.path).stdout


def test_a_killed_watch_leaves_what_it_kept_and_a_stopped_one_nothing(tmp_path):
    with mock.serve() as server:
        with watching(tmp_path / "killed", server.address, "--when", "not up", *QUICK, "--keep", "2s") as watch:
            watch.wait_for_snapshots(12)
            watch.wait_until(lambda: list(watch.folder.glob("*/*/heap.prof")))
        (spool,) = watch.folder.iterdir()
        assert "main.work" in triage("top", "--profile", "heap", spool).stdout
        with watching(tmp_path / "stopped", server.address, "--when", "not up", *QUICK) as watch:
            watch.finish(signal=signal.SIGTERM)
    assert list(watch.folder.iterdir()) == [] and "stopped after 0 bundles" in watch.messages


def test_a_signal_after_the_trigger_finishes_the_bundle_and_the_watch(tmp_path):
    with mock.serve() as server, watching(tmp_path, server.address, "--when", "up", "--duration", "10m") as watch:
        watch.wait_for_message("is met")
        watch.finish(signal=signal.SIGINT, status=(0, 1))
    assert watch.next_bundle().manifest["outcome"] == "interrupted"


def test_a_sustained_condition_starts_over_after_a_break(tmp_path):
    breaks = []

    def queue(number):
        if number in (3, 6):
            breaks.append(time.time())
        return f"depth {0 if number in (3, 6) else 9}\n"

    with metrics(queue) as server, watching(tmp_path, server.address, "--when", 'last(metric("depth")) > 5 for 3s',
                                            *ONCE, *LIGHT) as watch:
        trigger = watch.next_bundle().manifest["trigger"]
    assert seconds(trigger["time"]) - seconds(trigger["since"]) >= 2.9
    assert seconds(trigger["since"]) > max(moment for moment in breaks if moment < seconds(trigger["time"])) - 0.01


def requests_total(number):
    return (f'# TYPE hits_total counter\nhits_total{{code="200"}} {1000 * number}\n'
            f'hits_total{{code="503"}} {50 if number < 3 else 0 if number < 6 else 7}\n')


def latencies(number):
    slow = 100 * (number >= 6)
    return f'wait_bucket{{le="1"}} {100 * number}\nwait_bucket{{le="3"}} {100 * number + slow}\n'


@pytest.mark.parametrize("text_of, condition, readings", [
    (requests_total, """increase(metric("hits_total", 'code=~"5.."')) != 0""", ") = 7"),
    (latencies, 'quantile(metric("wait"), 75%) > 1s', ") = 2"),
    (lambda number: f'wait{{quantile="0.99"}} {number}\n', 'quantile(metric("wait"), 99%) >= 6', ") = 6"),
    (lambda number: f"process_resident_memory_bytes {number << 20}\n", "rss >= earlier.rss + 5MiB", "rss = 6.0 MiB"),
    (lambda number: f"go_goroutines {number}\n", 'most(metric("goroutines")) == 6 and up', ") = 6, up = "),
    (lambda number: "# HELP x " + "y" * 100_000 + f"\nlast_line {number}", 'last(metric("last_line")) > 5', ") = 6"),
])
def test_conditions_on_metrics(tmp_path, text_of, condition, readings):
    with metrics(text_of) as server, watching(tmp_path, server.address, "--when", "false", "--when", condition, *ONCE,
                                              *LIGHT) as watch:
        trigger = watch.next_bundle().manifest["trigger"]
    assert trigger["condition"] == condition and readings in trigger["readings"]


def test_consul_is_watched_by_its_own_metrics(tmp_path):
    with servers.consul(tmp_path / "consul") as consul, watching(
            tmp_path / "out", from_afar(consul.address), "--when", "goroutines > 10 and heap > 1MiB for 1s",
            *ONCE) as watch:
        bundle = watch.next_bundle()
        watch.finish()
    assert bundle.named("*/metrics.json") and {"metrics.json", "agent.json", "watch.prom"} <= set(bundle.files)
    assert report(bundle.path)["problems"] == []


def test_one_of_several_targets_triggers_a_bundle_of_all(tmp_path):
    with metrics(lambda _: "go_goroutines 5\n") as calm, metrics(lambda _: "go_goroutines 500\n") as sick, \
            mock.serve() as mute, watching(tmp_path, calm.address, sick.address, mute.address, "--when",
                                           "goroutines > 100 for 1s", *ONCE, *LIGHT) as watch:
        bundle = watch.next_bundle()
    assert len(bundle.manifest["targets"]) == 3 and f"{mute.address}: it does not show goroutines" in watch.messages
    assert f"goroutines > 100 for 1s on 127.0.0.1-{sick.server_port}," in triage(bundle.path).stdout


def test_what_the_target_does_not_show_is_said_at_the_start(tmp_path):
    with mock.serve() as server:
        said = debug(server.address, "--when", "cpu > 80%", *QUICK, status=2, cwd=tmp_path).stderr
        assert "it does not show cpu" in said and "process_cpu_seconds_total" in said and not list(tmp_path.iterdir())
        with watching(tmp_path, server.address, "--when", 'last(metric("late")) > 0', *ONCE, *LIGHT) as watch:
            watch.wait_for_message("it shows no metric late")
            server.routes["/metrics"] = mock.answer(200, "late 1\n")
            watch.next_bundle()


def test_a_process_is_watched_with_its_children(tmp_path):
    with mill.start("sh", "-c", '"$0" hot; :', mill.build()) as shell, watching(
            tmp_path, "--pid", shell.pid, "--when", "cpu > 2% and threads > 1", *ONCE, "--capture", "host") as watch:
        assert watch.next_bundle().manifest["trigger"]["cause"] == "condition"


def test_the_last_minutes_of_a_process_that_ends_are_written(tmp_path):
    with mill.start(mill.build(), "idle") as process, watching(tmp_path, "--pid", process.pid, "--when", "rss > 1TiB",
                                                               *QUICK) as watch:
        watch.wait_for_snapshots(3)
        process.kill()
        watch.finish()
    bundle = watch.next_bundle()
    assert len(bundle.entries("thread")) >= 2 and "Trigger: the process ended" in triage(bundle.path).stdout


def test_a_process_that_ends_after_the_trigger_gets_no_second_bundle(tmp_path):
    with mill.start(mill.build(), "idle") as process, watching(
            tmp_path, "--pid", process.pid, "--when", "rss > 1KiB", *QUICK, "--duration", "6s") as watch:
        watch.wait_for_message("is met")
        process.kill()
        watch.finish(status=(0, 1))
    assert len(list(tmp_path.iterdir())) == 1 and "watching on" not in watch.messages


def flapping(turns):
    """In turn: the condition is true, twice; the answer times out; the connection breaks."""
    def answer(request):
        turn = next(turns) % 4
        if turn < 2:
            request.answer(200, "go_goroutines 500\n")
        else:
            request.wait(5 * (turn == 2))
            request.hang_up()
    return answer


def assert_spaced(bundles, cool_down):
    for earlier, later in zip(bundles, bundles[1:]):
        assert seconds(later.manifest["trigger"]["time"]) - seconds(earlier.manifest["end"]) >= cool_down - 0.05


def test_the_cool_down_and_the_cap_hold_while_the_target_times_out_and_comes_back(tmp_path):
    with mock.serve({"/metrics": flapping(itertools.count())}) as server, watching(
            tmp_path, server.address, "--service", "go", "--when", "goroutines > 100", *QUICK, *LIGHT, "--patience",
            "1s", "--cool-down", "2s", "--max-bundles", 3) as watch:
        watch.finish(status=(0, 1))
    assert server.count("/metrics") > 8 and "--max-bundles is 3" in watch.messages
    bundles = [Bundle(path) for path in sorted(tmp_path.iterdir())]
    assert len(bundles) == 3
    assert_spaced(bundles, 2)


def test_the_cool_down_holds_across_restarts_of_the_target_and_of_the_watch(tmp_path):
    address = f"127.0.0.1:{servers.free_ports(1)[0]}"
    arguments = [address, "--when", "rss > 1MiB", *QUICK, *LIGHT, "--cool-down", "3s"]
    with services.start("squall", "-listen", address) as first:
        with watching(tmp_path, *arguments, "--max-bundles", 2) as watch:
            watch.next_bundle()
            first.process.kill()
            first.process.wait()
            with services.start("squall", "-listen", address):
                watch.finish(status=(0, 1))
                with watching(tmp_path, *arguments, "--max-bundles", 1) as again:
                    again.finish()
    bundles = [Bundle(path) for path in sorted(tmp_path.iterdir())]
    assert len(bundles) == 3 and "the service has restarted" in bundles[1].said("notes", "")
    assert_spaced(bundles, 3)


def test_the_disk_cap_holds_at_every_moment_and_for_the_next_watch(tmp_path):
    most, peak = 600_000, 0
    noise = {"/debug/vars": lambda request: request.answer(200, {"noise": os.urandom(20_000).hex(" ")})}
    arguments = ["--when", "up for 1s", *QUICK, "--capture", "heap,metrics", "--cool-down", "1ms", "--max-bundles", 0,
                 "--max-disk", most]
    with mock.serve({"/metrics": flapping(itertools.count()), **noise}) as server:
        with watching(tmp_path, server.address, *arguments, "--patience", "1s") as watch:
            while watch.process.poll() is None:
                used = subprocess.run(["find", tmp_path, "-type", "f", "-printf", "%s "], capture_output=True).stdout
                peak = max(peak, sum(map(int, used.split())))
                time.sleep(0.05)
            watch.finish(status=(0, 1))
        assert "the watch ends: the bundles take" in watch.messages and most / 4 < peak <= most
        assert sum("within --max-disk" in Bundle(path).said("failed", "metrics") for path in tmp_path.iterdir()) == 1
        (tmp_path / "cprof-debug-2026-03-01T10-00-00Z.tar.gz").write_bytes(bytes(most))
        again = debug(server.address, *arguments, "-o", tmp_path, status=2)
    assert "move them away" in again.stderr


def test_the_status_line_shows_the_figures_and_how_near_the_condition_is(tmp_path):
    screen, terminal = pty.openpty()
    with metrics(lambda _: "go_goroutines 600\nprocess_resident_memory_bytes 2097152\n") as server, subprocess.Popen(
            [DEBUG, server.address, "--when", "goroutines > 1000 for 1m"], stderr=terminal, cwd=tmp_path,
            env=servers.clean_environment(TERM="xterm")) as process:
        os.close(terminal)
        shown = b""
        while b"600" not in shown.rpartition(b"\x1b[K")[0].partition(b"after")[2]:
            shown += os.read(screen, 4096)
        process.terminate()
    os.close(screen)
    assert b"\r[######....]  60%  goroutines = 600 | when goroutines > 1000 for 1m | rss 2.0 M\x1b[K" in shown
