"""An address that gives no Go profiles: the service is dead, or is no Go service."""

import os
import signal
import socket
import subprocess
import time

from support import cgroups, mock, redis, services
from support.clusters import own_network
from support.collecting import Bundle, collect, collecting, debug
from support.programs import from_debian, report
from support.servers import free_ports, wait_until
from support.watching import watching

PANIC = """panic: assignment to entry in nil map

goroutine 7 [running]:
main.(*cart).add(0xc000010000)
\t/src/cart.go:12 +0x2d
created by main.main
\t/src/main.go:30 +0x45
"""


def dead_address():
    return f"127.0.0.1:{free_ports(1)[0]}"


def gone_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def crash_log(folder, hours_ago=0):
    log = folder / "app.log"
    written = time.time() - hours_ago * 3600
    log.write_text(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(written)) + " INFO serving\n" + PANIC)
    os.utime(log, (written, written))
    return log


def findings(bundle, kind):
    return [finding for finding in report(bundle.path)["findings"] if finding["kind"] == kind]


def test_a_service_that_died_last_night_gives_a_bundle_with_its_log_at_once(tmp_path):
    (tmp_path / "app.conf").write_text("workers = 4\n")
    output = tmp_path / "bundle.tar.gz"
    done = debug(dead_address(), "--log-file", crash_log(tmp_path, 9), "--include", tmp_path / "app.conf", "-o", output,
                 status=1)
    bundle = Bundle(output, done.stderr)
    assert bundle.files["logs/app.log"].decode().endswith(PANIC) and "included/app.conf" in bundle.files
    assert bundle.target["service"] == "" and bundle.manifest["duration_s"] == 2 and bundle.named("*/system.json")
    assert all(entry["time"][:4] == bundle.manifest["start"][:4] for entry in bundle.failed)
    assert findings(bundle, "panic")[0]["culprit"] == "main.(*cart).add"


def test_a_pid_that_is_gone_gives_its_log(tmp_path):
    bundle = collect(tmp_path, "--pid", gone_pid(), "--log-file", crash_log(tmp_path), status=1)
    assert "there is no process" in bundle.said("failed", "") and PANIC.encode() in bundle.files["logs/app.log"]


def test_a_dead_service_with_nothing_left_names_the_way_out(tmp_path):
    done = debug(dead_address(), status=2, cwd=tmp_path)
    assert "--log-file, --unit or --include collect what is left" in done.stderr


def test_with_no_target_a_log_that_stays_silent_is_read_back(tmp_path):
    with own_network():
        bundle = collect(tmp_path, "--log-file", crash_log(tmp_path))
    assert PANIC.encode() in bundle.files["logs/app.log"]


def test_a_watch_whose_process_ends_takes_its_log(tmp_path):
    (tmp_path / "out").mkdir()
    with services.start("awkward") as service:
        with watching(tmp_path / "out", "--pid", service.pid, "--when", "rss > 1TiB", "--interval=500ms",
                      "--log-file", crash_log(tmp_path)) as watch:
            watch.wait_for_snapshots(2)  # so that the first has its thread profile
            service.process.kill()
            service.process.wait()
            watch.finish()
    assert PANIC.encode() in watch.next_bundle().files["logs/app.log"]


def test_the_kernel_s_lines_on_an_oom_kill_come_during_the_run_and_after_it(tmp_path):
    with cgroups.memory_limit(256 << 20) as procs:
        with services.start("awkward", "-leak=20", preexec_fn=lambda: procs.write_text(str(os.getpid()))) as service:
            with collecting(tmp_path, service.address, "--capture=logs,heap", "--interval=200ms") as collection:
                collection.wait_for_message("snapshot 2 of")
                cgroups.leave_headroom(procs, 8 << 20)
                assert service.process.wait(timeout=60) == -9
                during = collection.finish(status=(0, 1), signal=signal.SIGINT)
    assert during.files["kernel.log"].count(b"Killed process") == 1 and b"(awkward)" in during.files["kernel.log"]
    assert findings(during, "oom-kill")

    (tmp_path / "app.log").write_text("serving\n")
    after = collect(tmp_path, service.address, "--log-file", tmp_path / "app.log", status=1)
    assert during.files["kernel.log"].splitlines()[-1].partition(b" kernel: ")[2] in after.files["kernel.log"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def assert_profiled_as_process(bundle, pid):
    assert bundle.target["service"] == "" and bundle.target["local"] and " go " not in bundle.messages
    assert bundle.json("*/system.json")["process"]["pid"] == pid
    assert bundle.entries("thread") and bundle.entries("cpu") and not bundle.named("*/goroutine.prof")


def test_a_port_that_speaks_no_http_is_profiled_as_its_process(tmp_path):
    (port,) = free_ports(1)
    with redis.running(from_debian("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "",
                       cwd=tmp_path) as process:
        wait_until(lambda: is_listening(port), "Redis to listen")
        assert_profiled_as_process(collect(tmp_path, f"127.0.0.1:{port}"), process.pid)


def test_a_web_server_is_profiled_as_its_master_and_workers(tmp_path):
    (port,) = free_ports(1)
    temporary = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        "daemon off; pid nginx.pid; worker_processes 2; events {} "
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; return 404; }} }}")
    with redis.running(from_debian("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr") as process:
        wait_until(lambda: is_listening(port), "nginx to listen")
        bundle = collect(tmp_path, f"127.0.0.1:{port}")
    assert_profiled_as_process(bundle, process.pid)
    assert "process_tree" in bundle.json("*/system.json")


def test_a_go_program_without_pprof_is_profiled_from_outside_and_keeps_its_metrics(tmp_path):
    with services.start("awkward", "-pprof=false") as service:
        bundle = collect(tmp_path, service.address)
    assert_profiled_as_process(bundle, service.pid)
    assert bundle.named("*/metrics.prom")


def test_an_address_whose_process_is_out_of_sight_is_not_called_go(tmp_path):
    with mock.serve(base={"*": mock.answer(404)}) as server:
        bundle = collect(tmp_path, f"http://{server.address}/behind-a-proxy", status=1)
    assert bundle.target["service"] == "" and "profiling is off" in bundle.messages
