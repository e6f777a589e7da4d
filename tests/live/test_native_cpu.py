"""CPU profiles of native processes: the targets, whole stacks, and what is left without privilege."""

import gzip
import math
import os
import platform
import re
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import mill, redis, services
from support.collecting import Bundle, collect, collecting, debug
from support.mill import Stacks
from support.programs import DEBUG, from_debian, need_root, report, run
from support.servers import wait_until

CPU = ("--capture=cpu", "--frequency=499")
HOT = "main;(mill::hot;)?mill::serve;mill::checksum;mill::mix"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


@pytest.fixture(autouse=True)
def privilege():
    need_root("to sample the kernel and to change users")


def of_command(folder, *command, options=CPU, **more):
    """The command decides how much CPU time there is, so a busy machine changes nothing."""
    output = folder / "bundle.tar.gz"
    return Bundle(output, debug("--output", output, *options, "--", *command, **more).stderr)


def cpu_seconds(pid):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def let_run(collection, *pids, seconds=0.4):
    collection.wait_for_message("snapshot 1 of")
    goals = {pid: cpu_seconds(pid) + seconds for pid in pids}
    wait_until(lambda: all(cpu_seconds(pid) > goal for pid, goal in goals.items()), "the processes to run")


def of_pid(folder, pid, *options, seconds=0.4):
    with collecting(folder, "--pid", pid, *(options or CPU)) as collection:
        let_run(collection, pid, seconds=seconds)
        return collection.finish(signal=signal.SIGTERM)


def labels(bundle):
    return services.go("tool", "pprof", "-tags", "-symbolize=none", unpacked(bundle)).stdout


def unpacked(bundle):
    path = bundle.path.with_name("profile.prof")
    path.write_bytes(bundle.files["profile.prof"])
    return path


def findings(bundle):
    """Judged as if it had had a core to itself, which on a busy machine it has not."""
    path, duration = unpacked(bundle), Stacks(bundle.path).total
    varint = bytes(duration >> shift & 0x7f | 0x80 for shift in range(0, 56, 7)) + b"\0"
    path.write_bytes(gzip.decompress(path.read_bytes()) + b"\x50" + varint)  # a later duration_nanos wins
    return [(found["kind"], found["culprit"]) for found in report(path)["findings"] if found["severity"] != "info"]


@pytest.mark.parametrize("kind", ["bare", "framed"])
@pytest.mark.parametrize("mode, culprit", [("hot", "mill::checksum"), ("spin", "mill::await_ready"), ("routed", None),
                                           ("even", None)])
def test_triage_names_the_function(tmp_path, kind, mode, culprit):
    with mill.start(mill.build(kind), mode) as process:
        bundle = of_pid(tmp_path, process.pid, seconds=1)
    assert Stacks(bundle.path).whole() > 0.99
    assert findings(bundle) == ([("cpu-hot", culprit)] if culprit else [])


@pytest.mark.parametrize("mode, spins", [("flag", True), ("hot", False)])
def test_a_spin_is_told_from_work_without_debugging_information(tmp_path, mode, spins):
    run("strip", "--strip-debug", "-o", tmp_path / "mill", mill.build())
    with mill.start(tmp_path / "mill", mode) as process:
        stacks = Stacks(of_pid(tmp_path, process.pid).path)
    assert stacks.share(r"mill::await_flag;\[spin\]$") > 0.7 if spins else stacks.share(r"\[spin\]") == 0


def test_a_process_at_rest_is_healthy(tmp_path):
    with mill.start(mill.build(), "idle") as process:
        bundle = collect(tmp_path, "--pid", process.pid, *CPU, duration="2s")
    assert report(bundle.path)["findings"] == []
    assert Stacks(bundle.path).share("mill::idle") > 0.9


@pytest.mark.parametrize("mode, stack", [
    ("hot", f"^_start;.*;{HOT}"),
    ("handler", "^_start;.*;mill::handler;.*raise;.*;mill::serve;mill::checksum"),
    ("clock", "^_start;.*;mill::read_clock;[^;]*clock_gettime;"),
    ("spin", "^_start;.*;mill::await_ready;[^;]*sched_yield"),
])
def test_stacks_are_whole_without_frame_pointers(tmp_path, mode, stack):
    stacks = Stacks(of_command(tmp_path, mill.build(), mode, 0.5).path)
    assert stacks.share(stack) > 0.6
    assert 0.3e9 < stacks.total < 1e9


def test_kernel_frames_have_names(tmp_path):
    assert Stacks(of_command(tmp_path, mill.build(), "spin", 0.5).path).share("sched_yield;.*;schedule") > 0


@pytest.mark.parametrize("kind", ["bare", "framed"])
def test_frame_pointers_lead_on_where_the_copy_of_the_stack_ends(tmp_path, kind):
    bundle = of_command(tmp_path, mill.build(kind), "deep", 0.4)
    stacks = Stacks(bundle.path)
    assert stacks.share("(mill::descend;){10}") > 0.8
    assert (stacks.share(r"main;(mill::deep;)?(mill::descend;){41}mill::(hot|serve)") > 0.7) == (kind == "framed")
    assert "stack.cut" in labels(bundle)


@pytest.mark.parametrize("mode, stack, label", [("thread", "start_thread;.*;mill::checksum", "late worker"),
                                                ("child", "main;.*mill::checksum", "mill"),
                                                ("plugin", "^_start;.*;mill::plugin;plugin_work", "mill")])
def test_what_starts_in_mid_run_is_sampled(tmp_path, mode, stack, label):
    with mill.start(mill.build(), mode, 0.5, env={"MILL_PLUGIN": mill.build("plugin")}) as process, \
            collecting(tmp_path, "--pid", process.pid, *CPU, "--interval=500ms") as collection:
        collection.wait_for_message("snapshot 1 of")
        process.communicate(b"\n")
        collection.wait_for_message(f"process {process.pid} has ended")
        bundle = collection.finish(signal=signal.SIGTERM)
    assert Stacks(bundle.path).share(stack) > 0.8
    assert re.search(rf"thread:.*\n.*: {label}\n", labels(bundle))


def test_several_processes_and_their_children(tmp_path):
    with mill.start(mill.build(), "spin") as first, mill.start("sh", "-c", f"{mill.build()} hot; true") as shell:
        child = int(Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text())
        with collecting(tmp_path, "--pid", first.pid, "--pid", shell.pid, *CPU) as collection:
            let_run(collection, first.pid, child)
            bundle = collection.finish(signal=signal.SIGTERM)
    for target, stack in zip(bundle.manifest["targets"], ("await_ready", HOT), strict=True):
        assert Stacks(bundle.path, "--target", target["name"]).share(stack) > 0.8


def test_all_processes_keeps_to_its_pid_namespace(tmp_path):
    script = f"""{DEBUG} --all-processes {' '.join(CPU)} --output bundle.tar.gz 2>said &
                 until grep -q 'snapshot 1 of' said; do sleep 0.1; done
                 {mill.build()} hot 0.6; kill $!; wait $!"""
    with mill.start(mill.build(), "spin"):
        run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script, cwd=tmp_path)
    bundle = Bundle(tmp_path / "bundle.tar.gz")
    assert Stacks(bundle.path).share(HOT) > 0.6
    assert not bundle.holds("await_ready")
    names = re.search(r"process:.*\n((?:.+\n)+)", labels(bundle))[1]
    assert {"mill"} <= set(re.findall(r": (.*)", names)) <= {"mill", "bash", "grep", "sleep"}


def test_a_stripped_program_is_named_later(tmp_path):
    run("strip", "-o", tmp_path / "mill", mill.build())
    bundle = of_command(tmp_path, tmp_path / "mill", "hot", 0.4)
    assert Stacks(bundle.path).share(r"^\[mill\];__libc_start_main.*;\[mill\]$") > 0.7
    assert Stacks(bundle.path, "--binary", mill.build()).share(HOT) > 0.7


def test_a_deleted_program_has_its_names(tmp_path):
    with mill.start(shutil.copy(mill.build(), tmp_path), "hot") as process:
        (tmp_path / "mill").unlink()
        shutil.copy("/bin/true", tmp_path / "mill")
        assert Stacks(of_pid(tmp_path, process.pid).path).share(HOT) > 0.8


@pytest.mark.parametrize("mode, stack", [("hot", HOT), ("jit", r"^_start;.*;mill::jit;price \(orders.js:12\)")])
def test_a_container_has_its_own_files(tmp_path, mode, stack):
    if mode == "jit" and platform.machine() != "x86_64":
        pytest.skip("needs x86-64, whose code the program generates")
    script = f"""exec 3<{mill.build()}; mount -t tmpfs none /tmp && cd /tmp && cat <&3 >mill && chmod +x mill &&
                 objcopy --only-keep-debug mill mill.debug &&
                 objcopy --strip-all --add-gnu-debuglink=mill.debug mill && exec ./mill {mode}"""
    with mill.start("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script) as outer:
        inner = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        assert Stacks(of_pid(tmp_path, inner).path).share(stack) > 0.8


def test_code_that_replaces_other_code_gets_its_own_name(tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64, whose code the program generates")
    script = f"exec 3<{mill.build()}; mount -t tmpfs none /tmp && exec /proc/self/fd/3 jit"
    with mill.start("unshare", "--mount", "sh", "-c", script) as process, \
            collecting(tmp_path, "--pid", process.pid, *CPU) as collection:
        let_run(collection, process.pid, seconds=0.2)
        perf_map = Path(f"/proc/{process.pid}/root/tmp/perf-{process.pid}.map")
        start = int(perf_map.read_text().split()[0], 16)
        with perf_map.open("a") as file:
            print(f"{start - 16:x} 100 JS:*total cart.js:7", file=file)
        let_run(collection, process.pid, seconds=1)
        stacks = Stacks(collection.finish(signal=signal.SIGTERM).path)
    assert stacks.share("cart.js") > stacks.share("orders.js") > 0


def test_a_stripped_go_program_needs_no_port(tmp_path):
    (tmp_path / "main.go").write_text("""package main
        var sum uint64
        //go:noinline
        func leaf() { for i := uint64(0); i < 1e6; i++ { sum = sum*31 + i } }
        //go:noinline
        func caller() { leaf(); sum++ }
        func main() { for i := 0; i < 300; i++ { caller() } }""")
    services.go("build", "-ldflags=-s -w", "main.go", cwd=tmp_path)
    stacks = Stacks(of_command(tmp_path, tmp_path / "main").path)
    assert stacks.share("^runtime.goexit[^;]*;runtime.main;main.main;main.caller;main.leaf") > 0.8


def test_stack_memory_stays_out_of_the_bundle(tmp_path):
    bundle = of_command(tmp_path, mill.build(), "secret", 0.4)
    assert Stacks(bundle.path).share("mill::secret;") > 0.8
    assert not bundle.holds("PRIVATE!")
    raw = services.go("tool", "pprof", "-raw", "-symbolize=none", unpacked(bundle)).stdout
    assert b"PRIVATE"[::-1].hex()[:-2] not in raw and "0xffff" not in raw


def test_lost_samples_are_counted(tmp_path):
    with mill.start(mill.build(), "hot") as process, \
            collecting(tmp_path, "--pid", process.pid, "--capture=cpu", "--frequency=2000") as collection:
        let_run(collection, process.pid, seconds=0.1)
        collection.process.send_signal(signal.SIGSTOP)
        let_run(collection, process.pid, seconds=0.2 * (os.cpu_count() + 2))
        collection.process.send_signal(signal.SIGCONT)
        wait_until(lambda: "State:\tS" in Path(f"/proc/{collection.process.pid}/status").read_text(), "it to catch up")
        let_run(collection, process.pid)
        bundle = collection.finish(signal=signal.SIGTERM)
    assert re.search(r"[\d,]{3,} samples were lost", bundle.said("notes", "cpu"))


def test_a_killed_collector_leaves_its_evidence_and_a_running_process(tmp_path):
    with mill.start(mill.build(), "hot") as process:
        with collecting(tmp_path, "--pid", process.pid, "--frequency=499", "--interval=500ms") as collection:
            let_run(collection, process.pid)
            kept = len(collection.has("*/profile.prof"))
            wait_until(lambda: len(collection.has("*/profile.prof")) > kept + 1, "two more intervals")
        assert Stacks(collection.partial).share(HOT) > 0.8
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert "State:\tR" in status and "TracerPid:\t0" in status


@pytest.fixture
def public():
    """A folder that any user can work in, with the two programs."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        shutil.copy(DEBUG, name)
        shutil.copy(mill.build(), name)
        yield Path(name)


def test_a_user_gets_user_time(public):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2")
    done = run("./cprof-debug", *CPU, "-o", "b.tar.gz", "--", "./mill", "hot", 0.4, cwd=public, **NOBODY)
    assert "time in the kernel is left out; it takes root, CAP_PERFMON" in done.stderr
    assert Stacks(public / "b.tar.gz").share(f"^_start;.*{HOT}") > 0.7


def test_without_perf_events_threads_still_have_their_times(public):
    with mill.start(mill.build(), "thread") as process:
        process.stdin.close()
        done = run("./cprof-debug", *CPU, "-o", "b.tar.gz", "-d", "2s", "--pid", process.pid, cwd=public, status=1,
                   **NOBODY)
    assert re.search("perf events are refused.*PERFMON.*no functions", done.stderr)
    assert Stacks(public / "b.tar.gz").share(r"^\[thread late worker\];\[user\]$") > 0.7


@pytest.mark.parametrize("script, ending", [("exit 7", {"exit_status": 7}), ("kill -9 $$", {"signal": 9})])
def test_a_commands_end_is_recorded(tmp_path, script, ending):
    manifest = of_command(tmp_path, "/bin/sh", "-c", script).manifest
    command = manifest["command"]
    assert command == {"program": "/bin/sh", "pid": command["pid"], "end": command["end"], "interrupted": False,
                       **ending}
    assert manifest["outcome"] == "complete"


def test_signals_are_passed_on(tmp_path):
    script = "trap 'echo poked >&2' USR1; trap 'exit 5' INT; echo waiting >&2; while :; do sleep 0.05; done"
    with collecting(tmp_path, *CPU, "--", "sh", "-c", script,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as collection:
        collection.wait_for_message("waiting")
        collection.process.send_signal(signal.SIGUSR1)
        collection.wait_for_message("poked")
        assert "interrupted" not in collection.messages
        assert collection.finish(signal=signal.SIGINT).manifest["command"]["exit_status"] == 5


def test_a_duration_ends_the_command(tmp_path):
    assert collect(tmp_path, *CPU, "--", "sleep", "600").manifest["command"]["signal"] == signal.SIGTERM


def test_a_command_starts_as_from_a_shell(tmp_path):
    script = "grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n; echo $CPROF_TOKEN"
    done = debug(*CPU, "-q", "-o", "-", "--", "sh", "-c", script, env={"CPROF_TOKEN": "ours-alone"}, encoding=None,
                 cwd=tmp_path)
    assert done.stderr.decode() == run("sh", "-c", script).stdout
    assert done.stdout.startswith(b"\x1f\x8b")


def test_a_command_that_cannot_start(tmp_path):
    assert "no-such: there is no such program" in debug("--", "no-such", status=2, cwd=tmp_path).stderr
    assert "start /bin/sh" in debug("--dry-run", "--", "/bin/sh", "-c", ">started", cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "script").write_text("#!/no/such/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    assert "script can't be started" in of_command(tmp_path, tmp_path / "script", status=1).messages


def test_redis_under_load(tmp_path):
    with redis.server(tmp_path / "redis") as server, redis.load(server):
        wait_until(lambda: server.commands() > 10000, "the load")
        stacks = Stacks(of_pid(tmp_path, server.pid, seconds=1).path)
    assert stacks.whole() > 0.99
    assert stacks.share("main;aeMain;.*readQueryFromClient;.*;setCommand") > 0.05


MIXED = [("set", "key:__rand_int__", "value"), ("get", "key:__rand_int__"), ("incr", "count:__rand_int__"),
         ("hset", "hash", "__rand_int__", "value"), ("sadd", "set", "__rand_int__")]


@pytest.mark.parametrize("commands, expected", [
    (MIXED, []),
    ([MIXED[0], ("keys", "*99*")], [("cpu-hot", "keysCommand")]),
], ids=["mixed", "keys"])
def test_a_saturated_redis_is_blamed_only_for_a_costly_command(tmp_path, commands, expected):
    with redis.server(tmp_path / "redis") as server, ExitStack() as loads:
        for command in commands:
            before = server.commands()
            loads.enter_context(redis.load(server, *command))
            wait_until(lambda: server.commands() > before + (10000 if command[0] == "set" else 1), "the load")
        assert findings(of_pid(tmp_path, server.pid, seconds=1)) == expected


def test_shares_agree_with_perf(tmp_path):
    """Both watch the same run. perf's output has no inlined calls, so our stacks are cut back to real frames."""
    perf = from_debian("perf")
    run(perf, "record", "-q", "-N", "-e", "cpu-clock", "-F", 727, "--call-graph", "dwarf", "-m", "16M",
        "-o", "perf.data", DEBUG, "--capture=cpu", "--frequency=997", "-o", "bundle.tar.gz", "--",
        mill.build(), "even", 2, cwd=tmp_path)
    script = run(perf, "script", "-i", tmp_path / "perf.data", "--comms=mill", "--no-inline",
                 "-F", "comm,tid,time,event,ip,sym,dso")
    (tmp_path / "perf.txt").write_text(script.stdout)
    theirs, bundle = Stacks(tmp_path / "perf.txt"), Bundle(tmp_path / "bundle.tar.gz")
    ours = real_leaves(unpacked(bundle))
    total = sum(ours.values())
    for name, count in mill.canonical(theirs.leaves()).most_common(10):
        share = (count + ours[name]) / (theirs.total + total)
        error = math.sqrt(share * (1 - share) * (1 / theirs.total + 1 / total))
        print(f"{count / theirs.total:6.1%} {ours[name] / total:6.1%} ± {error:.1%}  {name}")
        assert abs(count / theirs.total - ours[name] / total) < 5 * error, (name, ours.most_common(15))
    reach_main, whole = theirs.share("(^|;)main;"), Stacks(bundle.path).whole()
    print(f"of perf's {theirs.total} stacks, {reach_main:.1%} reach main; of our {total}, {whole:.1%} reach _start")
    assert whole > reach_main - 0.005 > 0


def real_leaves(profile):
    table = services.go("tool", "pprof", "-top", "-noinlines", "-nodefraction=0", "-symbolize=none",
                        "-sample_index=samples", profile).stdout
    return mill.canonical({name: int(flat) for flat, name in re.findall(r"^ *(\d+) .*%  (.*)$", table, re.MULTILINE)})
