"""Faults that a real server won't produce on demand. Each must leave a valid bundle with a true manifest."""

import fcntl
import itertools
import json
import os
import re
import signal
import subprocess
import termios
import threading
import time
from contextlib import contextmanager
from datetime import datetime

import pytest

from support import mock, services
from support.collecting import Bundle, collect, collecting, debug
from support.programs import DEBUG, need_root, report, run, triage
from support.servers import clean_environment, wait_until

HEAP = "/debug/pprof/heap"
CPU = "/debug/pprof/profile"
GOROUTINE = "/debug/pprof/goroutine"
MUTEX = "/debug/pprof/mutex"
TRACE = "/debug/pprof/trace"
MONITOR = "/v1/agent/monitor"
WHOLE = mock.profile("inuse_space", "bytes", range(1, 5000))
FILLER = (b"#" + b"x" * 998 + b"\n") * 1000
PAGE = "<!DOCTYPE html><html><body>Please sign in</body></html>"


def cut_off(request):
    request.answer(200, WHOLE[:len(WHOLE) // 2], length=len(WHOLE))
    request.hang_up()


def without_end(request):
    request.stream(itertools.repeat(FILLER))


def dripping(request):
    request.stream(WHOLE[i:i + 1] for i in range(len(WHOLE)) if not request.server.closing.wait(0.2))


@pytest.mark.parametrize("route, reason", [
    (mock.answer(401, "who are you?"), "refused (HTTP 401)"),
    (mock.answer(403), "refused (HTTP 403)"),
    (mock.answer(429, "slow down", Retry_After=3600), "HTTP 429: slow down"),
    (mock.answer(500, "out of\nluck \x1b[31m"), "HTTP 500: out of luck"),
    (mock.answer(200, PAGE), "the answer is a web page"),
    (mock.answer(200, "Could not enable profiling"), "the answer is not a whole profile"),
    (mock.answer(200), "the answer is empty"),
    (mock.answer(200, WHOLE[:-20]), "cut off"),
    (mock.answer(302, Location="https://sso.invalid/in?s=1"), "a redirect to sso.invalid:443, which is never followed"),
    (cut_off, "closed in the middle of the answer"),
    (mock.Request.hang_up, "closed with no answer"),
], ids=["401", "403", "429", "500", "html", "text", "empty", "short", "redirect", "cut-off", "hang-up"])
def test_a_bad_answer_costs_that_capture_only_and_is_never_stored(tmp_path, route, reason):
    with mock.serve({HEAP: route}) as server:
        bundle = collect(tmp_path, server.address, "--capture=heap,goroutine", "--interval=1s", status=1)
    assert reason in bundle.said("failed", "heap") and reason in bundle.messages and "\x1b" not in bundle.messages
    assert {entry["capture"] for entry in bundle.failed} == {"heap"}
    assert not bundle.named("*heap*") and len(bundle.named("*/goroutine.prof")) == 2


def test_a_refusal_is_told_once_and_is_final_when_it_has_lasted(tmp_path):
    with mock.serve({HEAP: mock.answer(403), CPU: mock.answer(403)}) as server:
        with collecting(tmp_path, server.address, "--capture=cpu,heap,mutex", "--interval=500ms") as collection:
            collection.wait_for_message("refused (HTTP 403): cpu and heap. Pass a token")
            wait_until(lambda: server.count(MUTEX) > 26, "the refusal to have lasted")
            asked, snapshots = server.count(HEAP), server.count(MUTEX)
            wait_until(lambda: server.count(MUTEX) > snapshots + 2, "more snapshots")
            bundle = collection.finish(status=1, signal=signal.SIGINT)
        assert server.count(HEAP) == asked and server.count(CPU) <= 5
    assert bundle.messages.count("refused") == 1


def failing_at_first(status, route, times=1):
    return lambda request: route(request) if request.number > times else request.answer(status, "not now")


@pytest.mark.parametrize("status", [403, 503])
def test_one_error_on_each_endpoint_costs_no_file(tmp_path, status):
    routes = {**mock.GO, "/metrics": mock.answer(200, "up 1\n"), TRACE: mock.answer(200, b"go 1.99 trace\0\0\0")}
    failing = {path: failing_at_first(status, routes[path]) for path in ("/metrics", GOROUTINE, HEAP, CPU, TRACE)}
    with mock.serve(failing) as server:
        bundle = collect(tmp_path, server.address, "--interval=3s", duration="3s")
    assert [len(bundle.named(f"*/{name}")) for name in ("metrics.prom", "goroutine.prof", "heap.prof")] == [2, 2, 2]
    assert bundle.named("*/goroutine.txt") and bundle.entries("cpu") and "trace.out" in bundle.files


@pytest.mark.parametrize("status", [403, 404, 500, 503])
def test_an_endpoint_that_fails_for_a_whole_snapshot_is_asked_at_the_next(tmp_path, status):
    routes = {"/metrics": failing_at_first(status, mock.answer(200, "up 1\n"), 2),
              GOROUTINE: failing_at_first(status, mock.goroutines, 2)}
    with mock.serve(routes) as server, collecting(tmp_path, server.address, "--interval=300ms") as collection:
        wait_until(lambda: collection.has("*/metrics.prom") and collection.has("*/goroutine.txt"), "both files")


def test_metrics_that_stay_unavailable_are_a_failure(tmp_path):
    with mock.serve({"/metrics": mock.answer(503, "too many requests")}) as server:
        bundle = collect(tmp_path, server.address, "--capture=metrics", status=1)
    assert "HTTP 503: too many requests" in bundle.said("failed", "metrics")


def test_one_503_hides_neither_the_product_nor_its_log(tmp_path):
    routes = {"/": failing_at_first(503, mock.answer(200, "Consul Agent")),
              MONITOR: failing_at_first(403, lambda request: request.stream([b"a line\n"]))}
    with mock.serve(routes) as server, collecting(tmp_path, server.address, "--capture=logs") as collection:
        wait_until(lambda: collection.has("consul.log"), "the log")
        assert collection.finish(signal=signal.SIGINT).failed == []


def test_a_reply_that_is_truncated_where_only_the_close_ends_it_is_not_stored(tmp_path):
    def metrics(request):
        text = f"process_cpu_seconds_total 123456.{request.number}\n"
        request.answer_until_close(text[:-6] if request.number == 2 else text)

    def half_of(service):
        def route(request):
            body = services.get(service, request.path)
            is_truncated = request.route == TRACE or "debug" in request.query
            request.answer_until_close(body[:len(body) // 2].rstrip() if is_truncated else body)
        return route
    with services.start("awkward") as service:
        with mock.serve({"/metrics": metrics, GOROUTINE: half_of(service), TRACE: half_of(service)}) as server:
            bundle = collect(tmp_path, server.address, "--interval=1s", duration="2s", status=1)
    assert {entry["capture"] for entry in bundle.failed} == {"metrics", "dump", "trace"}
    assert all("closed in the middle of the answer" in entry["reason"] for entry in bundle.failed)
    assert not bundle.named("*/goroutine.txt") and "trace.out" not in bundle.files
    assert all(bundle.files[name].endswith(b"\n") for name in bundle.named("*/metrics.prom"))
    assert "restarted" not in triage(bundle.path, status=(0, 1)).stdout


def test_a_whole_reply_that_only_the_close_ends_is_stored(tmp_path):
    with services.start("awkward", toolchain="conda") as service:
        def relay(request):
            request.answer_until_close(services.get(service, request.path))
        with mock.serve({"/metrics": relay, GOROUTINE: relay, TRACE: relay}) as server:
            bundle = collect(tmp_path, server.address)
    assert bundle.named("*/metrics.prom") and bundle.named("*/goroutine.txt") and "trace.out" in bundle.files


def test_a_late_last_profile_of_a_target_that_answers_is_no_failure(tmp_path):
    def late_at_the_end(request):
        (mock.hang if request.number > 1 else mock.GO[MUTEX])(request)
    with mock.serve({MUTEX: late_at_the_end}) as server:
        bundle = collect(tmp_path, server.address, "--capture=mutex,block", "--interval=1s", "--patience=2s")
    assert "had not arrived when the run ended" in bundle.said("absent", "mutex") and bundle.failed == []


@contextmanager
def full_pipe():
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    yield writer
    os.close(reader)
    os.close(writer)


@contextmanager
def stopped_terminal():
    screen, terminal = os.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    yield terminal
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("blocked", [full_pipe, stopped_terminal])
def test_a_blocked_standard_error_does_not_hold_up_the_run(tmp_path, blocked):
    with mock.serve() as server, blocked() as fd:
        done = subprocess.run([DEBUG, server.address, "-d", "1s", "-o", "b.tgz"], stdout=subprocess.PIPE, stderr=fd,
                              cwd=tmp_path, env=clean_environment(TERM="xterm"), timeout=60, check=True)
    assert done.stdout == b"b.tgz\n" and Bundle(tmp_path / "b.tgz").manifest["outcome"] == "complete"


def test_sigterm_is_obeyed_while_both_outputs_are_blocked(tmp_path):
    with mock.serve() as server, full_pipe() as fd:
        with subprocess.Popen([DEBUG, server.address, "-o", "b.tgz"], stdout=fd, stderr=fd, cwd=tmp_path,
                              env=clean_environment()) as process:
            try:
                wait_until(lambda: list(tmp_path.glob("b.tgz.partial/*/heap.prof")), "a heap profile")
                process.terminate()
                assert process.wait(timeout=60) == 0
            finally:
                process.kill()
    assert Bundle(tmp_path / "b.tgz").manifest["outcome"] == "interrupted"


def test_429_is_asked_again_after_a_pause(tmp_path):
    times = []

    def busy_once(request):
        times.append(time.monotonic())
        request.answer(*((429, "") if request.number == 1 else (200, WHOLE)), Retry_After=2)
    with mock.serve({HEAP: busy_once}) as server:
        bundle = collect(tmp_path, server.address, "--capture=heap", "--interval=3s", "--no-gc", duration="3s")
    assert len(bundle.named("*/heap.prof")) == 2 and times[1] - times[0] >= 2


def test_a_server_that_answers_everything_with_a_page_has_no_profiles(tmp_path):
    with mock.serve(base={"*": mock.answer(200, PAGE)}) as server:
        bundle = collect(tmp_path, server.address, "--service=go", status=1)
    assert {name.split("/")[-1] for name in bundle.files} == {"system.json", "index.json"}
    assert "no profile was collected" in bundle.said("failed", "") and not bundle.target["local"]


def test_a_server_that_accepts_and_hangs_is_the_incident(tmp_path):
    with mock.serve(base={"*": mock.hang}) as server:
        bundle = collect(tmp_path, server.address, "--service=go", status=1)
        assert server.count(HEAP) == 1
    assert "accepts connections, but gave no answer within 3s" in bundle.messages.splitlines()[0]
    assert len(bundle.named("*/system.json")) >= 2 and "still no answer" in bundle.said("failed", "cpu")


def test_patience_waits_for_a_server_that_is_only_slow(tmp_path):
    def slow(request):
        request.wait(3.5 if request.route == "/debug/pprof/" else 0)
        mock.GO.get(request.route, mock.GO["*"])(request)
    with mock.serve(base={"*": slow}) as server:
        assert collect(tmp_path, server.address, "--service=go", "--capture=heap", "--patience=1m").entries("heap")


def test_a_dripping_answer_is_dropped_and_ctrl_c_twice_does_not_wait_for_it(tmp_path):
    with mock.serve({HEAP: dripping}) as server, collecting(tmp_path, server.address) as collection:
        wait_until(lambda: collection.has("*/heap.prof.part"), "the first bytes")
        assert not collection.has("*/heap.prof")
        collection.process.send_signal(signal.SIGINT)
        collection.wait_for_message("interrupted")
        bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert "still arriving" in bundle.said("failed", "heap") and not bundle.named("*heap*")


def test_an_answer_without_end_is_cut_at_the_limit_and_not_asked_again(tmp_path):
    with mock.serve({"/metrics": mock.answer(200, "up 1\n"), HEAP: without_end}) as server:
        with collecting(tmp_path, server.address, "--capture=heap,metrics", "--interval=500ms", "-q") as collection:
            collection.wait_for_message("heap: the answer passed the limit of 64.0 MiB")
            snapshots = server.count("/metrics")
            wait_until(lambda: server.count("/metrics") > snapshots + 1, "more snapshots")
            bundle = collection.finish(status=1, signal=signal.SIGINT)
        assert server.count(HEAP) == 1
    assert not bundle.named("*heap*")


@pytest.mark.parametrize("refuse, status", [
    (mock.answer(400, {"errors": ["seconds 4 exceeds max request duration of 2"]}), 0),
    (lambda request: request.wait(1.1) or request.answer(504, PAGE), 1),
    (lambda request: request.wait(1.1) or request.hang_up(), 1),
], ids=["cap", "gateway-timeout", "bare-eof"])
def test_a_cap_shorter_than_the_profile_gets_shorter_ones(tmp_path, refuse, status):
    def capped(request):
        (refuse if int(request.query["seconds"]) > 2 else mock.cpu_profile)(request)
    with mock.serve({CPU: capped}) as server, collecting(tmp_path, server.address, "--interval=5s") as collection:
        wait_until(lambda: collection.has("*/profile.prof"), "a shorter profile")
        bundle = collection.finish(status=status, signal=signal.SIGINT)
    assert "the next are of 2s at most" in bundle.said("notes", "cpu")


def test_a_file_that_came_at_the_second_attempt_is_not_called_missing(tmp_path):
    def fails_at_first(request):
        mock.cpu_profile(request) if request.number > 1 else request.answer(500, "not yet")
    with mock.serve({CPU: fails_at_first}) as server, collecting(tmp_path, server.address) as collection:
        wait_until(lambda: server.count(CPU) > 1, "the second attempt")
        bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert [problem["message"] for problem in report(bundle.path)["problems"]] == [
        "one attempt to collect it failed: HTTP 500: not yet"]


def test_a_server_that_ignores_seconds_is_not_asked_in_a_tight_loop(tmp_path):
    with mock.serve({CPU: mock.answer(200, mock.profile("cpu", "nanoseconds", seconds=0.001))}) as server:
        collect(tmp_path, server.address, "--capture=cpu", duration="2s")
        assert server.count(CPU) <= 3


def test_empty_profiles_are_valid_and_merge_with_their_sample_types(tmp_path):
    def empty_at_first(request):
        mock.cpu_profile(request, [] if request.number == 1 else [30_000_000])
    with mock.serve({CPU: empty_at_first}) as server, collecting(tmp_path, server.address, "--interval=1s") as running:
        wait_until(lambda: len(running.has("*/profile.prof")) >= 2, "two profiles")
        bundle = running.finish(signal=signal.SIGINT)
    assert bundle.named("*/mutex.prof") and bundle.named("*/block.prof")
    (tmp_path / "merged").write_bytes(bundle.files["profile.prof"])
    listing = services.go("tool", "pprof", "-top", "-unit=ms", tmp_path / "merged").stdout
    assert "Type: cpu" in listing and f"of {30 * (len(bundle.entries('cpu')) - 1)}ms total" in listing


def test_goroutineleak_is_taken_once_where_it_is_offered(tmp_path):
    with mock.serve({"/debug/pprof/goroutineleak": mock.answer(200, mock.profile("goroutineleak"))}) as server:
        assert len(collect(tmp_path, server.address).entries("goroutineleak")) == 1
        assert server.count("/debug/pprof/goroutineleak") == 1


def test_every_metrics_window_is_kept_once_as_it_was_last_seen(tmp_path):
    served = []

    def window(request):
        # Each lasts for two polls, and the key comes last, as in some products.
        served.append(request)
        name = f"2026-03-01 10:00:{10 * ((len(served) - 1) // 2):02} +0000 UTC"
        request.answer(200, {"Padding": "x" * 70_000, "Poll": len(served), "Timestamp": name})
    with mock.serve({"/v1/metrics": window, "/v1/agent/health": mock.answer(200, {"server": {"ok": True}})}) as server:
        metrics = server.routes["/v1/metrics"]
        server.routes["/v1/metrics"] = lambda request: (mock.answer(415) if request.query else metrics)(request)
        bundle = collect(tmp_path, server.address, "--capture=metrics", "--interval=9s", duration="9s")
    polls = [int(number) for number in re.findall(rb'"Poll": (\d+)', bundle.files["metrics.json"])]
    stamps = re.findall(rb'"Timestamp": "([^"]+)"', bundle.files["metrics.json"])
    assert len(stamps) == len(set(stamps)) >= 2
    assert polls[-1] == len(served) and len(polls) < polls[-1]


def test_a_log_stream_that_ends_is_opened_again_and_the_gap_is_noted(tmp_path):
    def lines(request):
        yield [b"one\ntwo, cut o", b"three\n"][request.number > 1]
        if request.number > 1:
            request.wait()
    with mock.serve({MONITOR: lambda request: request.stream(lines(request))}) as server:
        with collecting(tmp_path, server.address, "--service=consul", "--capture=logs") as collection:
            wait_until(lambda: any(b"three" in log.read_bytes() for log in collection.has("consul.log")), "the line")
            bundle = collection.finish(signal=signal.SIGINT)
    assert bundle.files["consul.log"] == b"one\ntwo, cut o\nthree\n"
    assert "there is a gap" in bundle.said("notes", "logs")


def test_a_log_that_is_refused_as_the_run_stops_is_not_called_quiet(tmp_path):
    stopped, refused = threading.Event(), threading.Event()

    def refuse_once_stopped(request):
        stopped.wait(120)
        request.answer(403)
        refused.set()
    with mock.serve({MONITOR: refuse_once_stopped}) as server:
        with collecting(tmp_path, server.address, "--service=consul", "--capture=logs") as collection:
            wait_until(lambda: server.count(MONITOR), "the request")
            # When it continues, the signal and the refusal are both waiting.
            collection.process.send_signal(signal.SIGSTOP)
            os.waitpid(collection.process.pid, os.WUNTRACED)
            collection.process.send_signal(signal.SIGINT)
            stopped.set()
            assert refused.wait(120)
            bundle = collection.finish(status=(0, 1), signal=signal.SIGCONT)
    assert "refused (HTTP 403)" in bundle.said("failed", "logs")


def test_a_log_may_be_quiet_for_longer_than_any_request_s_timeout(tmp_path):
    def lines(request):
        request.wait(31)
        yield b"at last\n"
        request.wait()
    with mock.serve({MONITOR: lambda request: request.stream(lines(request))}) as server:
        with collecting(tmp_path, server.address, "--service=consul", "--capture=logs") as collection:
            wait_until(lambda: collection.has("consul.log"), "the line")
            bundle = collection.finish(signal=signal.SIGINT)
        assert server.count(MONITOR) == 1
    assert bundle.files["consul.log"] == b"at last\n" and bundle.notes == []


def test_a_log_without_end_is_kept_up_to_the_limit(tmp_path):
    with mock.serve({MONITOR: without_end}) as server:
        with collecting(tmp_path, server.address, "--service=consul", "--capture=logs") as collection:
            collection.wait_for_message("the log passed the limit of 64.0 MiB")
            bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert 64 << 20 <= len(bundle.files["consul.log"]) < 65 << 20


def test_many_targets_behind_one_address_stay_under_its_limit(tmp_path):
    def agent(request):
        request.wait(0.02)
        mock.GO.get(request.route, mock.GO["*"])(request)
    with mock.serve(base={"*": agent}) as server:
        targets = [f"http://{server.address}?node={number}" for number in range(120)]
        bundle = collect(tmp_path, *targets, "--service=go", "--capture=heap,goroutine", "--interval=2s", duration="2s")
        assert server.max_connections <= 48
    assert len({name.split("/")[1] for name in bundle.named("targets/*/heap.prof")}) == 120


def test_snapshots_keep_their_order_when_the_clock_is_set_back(tmp_path):
    shim, mark = tmp_path / "clock.so", tmp_path / "stepped"
    run("cc", "-shared", "-fPIC", "-x", "c", "-o", shim, "-", input=f"""
        #include <sys/syscall.h>
        #include <time.h>
        #include <unistd.h>
        int clock_gettime(clockid_t clock, struct timespec *now) {{
            int status = syscall(SYS_clock_gettime, clock, now);
            if (clock == CLOCK_REALTIME && syscall(SYS_faccessat, 0, "{mark}", F_OK) == 0)
                now->tv_sec -= 3600;
            return status;
        }}""")
    stepping = {"LD_PRELOAD": shim, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    with mock.serve() as server, collecting(tmp_path, server.address, "--interval=200ms", env=stepping) as collection:
        collection.wait_for_message("snapshot 1 of")
        mark.touch()
        before = len(collection.has("*/system.json"))
        wait_until(lambda: len(collection.has("*/system.json")) > before + 2, "more snapshots")
        bundle = collection.finish(signal=signal.SIGINT)
    assert "set back by 1h" in bundle.said("notes", "")
    assert [entry["path"] for entry in bundle.entries("system")] == bundle.named("*/system.json")
    times = [json.loads(bundle.files[name])["time"] for name in bundle.named("*/system.json")]
    assert times == sorted(set(times))
    assert datetime.fromisoformat(bundle.manifest["end"][:-1]) > datetime.fromisoformat(bundle.manifest["start"][:-1])


def on_a_small_disk(folder, script, *arguments):
    """Runs a shell script in a folder of 4 MiB, which only it can see, and copies out what it leaves there."""
    need_root("to mount a small disk")
    (folder / "disk").mkdir()
    whole = f"mount -t tmpfs -o size=4m none disk && cd disk && {{ {script}; }}; code=$?; cp -r . ../left; exit $code"
    return run("unshare", "--mount", "sh", "-c", whole, DEBUG, *arguments, cwd=folder, env=clean_environment(),
               status=1)


def test_the_collector_stops_before_it_fills_the_disk(tmp_path):
    with mock.serve({"/metrics": lambda request: request.answer(200, FILLER)}) as server:
        done = on_a_small_disk(tmp_path, '"$0" "$@"', server.address, "-d", "3s", "-o", "b.tgz", "--capture=metrics")
    bundle = Bundle(tmp_path / "left/b.tgz")
    assert "the disk is nearly full" in bundle.said("failed", "metrics") and "the disk is nearly full" in done.stderr
    assert bundle.named("*/metrics.prom")


def test_included_files_leave_room_for_the_run_s_own_evidence(tmp_path):
    (tmp_path / "saved").mkdir()
    for number in range(60):
        (tmp_path / f"saved/{number}").write_bytes(FILLER[:50_000])
    with mock.serve({"/metrics": mock.answer(200, FILLER[:100_000])}) as server:
        on_a_small_disk(tmp_path, '"$0" "$@"', server.address, "-d", "2s", "-i", "1s", "-o", "b.tgz", "--include",
                        tmp_path / "saved", "--capture=metrics")
    bundle = Bundle(tmp_path / "left/b.tgz")
    assert bundle.named("included/*") and not bundle.said("failed", "metrics")


def test_when_someone_else_fills_the_disk_the_folder_becomes_the_bundle(tmp_path):
    script = """"$0" "$@" & until [ -n "$(find . -name metrics.prom)" ]; do sleep 0.1; done
        cat /dev/zero >filler 2>/dev/null; kill $!; wait $!"""
    with mock.serve({"/metrics": mock.answer(200, "# " + os.urandom(400_000).hex() + "\n")}) as server:
        done = on_a_small_disk(tmp_path, script, server.address, "-o", "b.tgz")
    assert done.stdout == "b.tgz.partial\n" and "No space left on device" in done.stderr
    assert Bundle(tmp_path / "left/b.tgz.partial").named("*/metrics.prom")
    assert "main.work" in triage("top", tmp_path / "left/b.tgz.partial", "--profile=heap").stdout


def test_a_second_run_does_not_take_the_folder_of_one_that_is_under_way(tmp_path):
    with mock.serve() as server, collecting(tmp_path, server.address) as collection:
        collection.wait_for_message("snapshot 1 of")
        assert "another run is writing" in debug(server.address, "-o", collection.output, "--force", status=2).stderr
        assert collection.finish(signal=signal.SIGINT).named("*/system.json")
