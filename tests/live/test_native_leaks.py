"""Heap profiles of native processes, and the leaks that triage finds in them."""

import ctypes
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import redis, services
from support.collecting import Bundle, Collection, collect, collecting, debug
from support.programs import DEBUG, ROOT, from_debian, need_root, refusing, report, run, triage
from support.servers import clean_environment, wait_until

SOURCE = ROOT / "tests/services/native/hoard.cc"
BUILDS = {"bare": ["-fomit-frame-pointer"], "framed": ["-fno-omit-frame-pointer"], "static": ["-static"],
          "plugin": ["-DPLUGIN", "-shared", "-fPIC"]}
WAYS = ["malloc", "calloc", "realloc", "aligned_alloc", "memalign", "posix_memalign", "new", "aligned_new", "mmap",
        "mremap", "coroutine"]
MIB = 1 << 20
FEW_CALLS = {"FEW_CALLS": "1"}  # so that tracing stays within its budget


def hoard(kind="bare"):
    return services.build_native(SOURCE, kind, *BUILDS[kind])


@contextmanager
def started(*command, **options):
    """It and its children are killed when the block ends."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, encoding="utf-8", start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def sampling(folder, *command, interval="1s", env=None, program=DEBUG, **options):
    output = folder / "bundle.tar.gz"
    variables = clean_environment(**{"XDG_CACHE_HOME": str(folder), **(env or {})})
    with started(program, "--capture=heap", "--interval", interval, "--output", output, "--", *command, env=variables,
                 **options) as process:
        yield Collection(process, output)


def read_until(process, wanted):
    while (line := process.stdout.readline()) != f"{wanted}\n":
        assert line, f"it ended without saying {wanted!r}"


def more_snapshots(collection, count):
    goal = len(collection.has("*/heap.prof")) + count
    wait_until(lambda: len(collection.has("*/heap.prof")) >= goal, "heap profiles")


def after_steps(folder, *command, **options):
    """The bundle, with a snapshot from after the command's last step."""
    with sampling(folder, *command, **options) as collection:
        read_until(collection.process, "done")
        more_snapshots(collection, 2)
        collection.process.stdin.close()
        return collection.finish()


def last_stacks(bundle, sample_type="inuse_space"):
    last = bundle.path.with_name("heap.prof")
    last.write_bytes(bundle.files[bundle.named("*/heap.prof")[-1]])
    lines = triage("folded", last, "--sample-index", sample_type).stdout.splitlines()
    return Counter({stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)})


def under(stacks, pattern):
    return sum(value for stack, value in stacks.items() if re.search(pattern, stack))


def resident(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def by_way(stacks):
    return {way: under(stacks, rf"hoard::by_{way}\b") for way in WAYS}


def memory_findings(bundle):
    found = report(bundle.path)
    assert "heap-growth" not in [entry["rule"] for entry in found["skipped"]]
    return [(each["rule"], each["culprit"]) for each in found["findings"] if each["kind"].endswith("-growth")]


def until_it_has_taken(collection, size):
    """By bytes and not by time, so that a busy machine changes nothing."""
    def total():
        newest = max(collection.has("*/heap.prof"))
        return int(triage("top", newest, "--sample-index=alloc_space", "--format=tsv").stdout.split()[3])
    more_snapshots(collection, 1)
    goal = total() + size
    more_snapshots(collection, 4)
    wait_until(lambda: total() >= goal, "the command to allocate")
    return collection.finish(signal=signal.SIGTERM)


@pytest.mark.parametrize("build, way, site", [
    ("bare", "new", "remember_sessions"), ("framed", "new", "remember_sessions"), ("bare", "mmap", "map_segment"),
    ("framed", "malloc", "copy_request"), ("bare", "thread", "copy_request"), ("bare", "cache", None),
    ("framed", "cache", None),
])
def test_a_leak_is_named_by_its_site_and_a_full_cache_is_none(tmp_path, build, way, site):
    with sampling(tmp_path, hoard(build), way) as collection:
        bundle = until_it_has_taken(collection, 1024 * MIB)
    assert memory_findings(bundle) == ([("heap-growth", f"hoard::{site}")] if site else [])
    stacks = last_stacks(bundle, "alloc_space")
    assert under(stacks, r"^(_start|\w*clone3?);") == sum(stacks.values())


@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_each_way_to_allocate_is_counted_once(tmp_path, allocator):
    preload = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {allocator}" exec "$@"', "sh"]
    bundle = after_steps(tmp_path, *preload, hoard(), "every", 1)
    assert "cannot be preloaded" not in bundle.messages
    assert by_way(last_stacks(bundle)) == dict.fromkeys(WAYS, 16 * MIB)
    assert under(last_stacks(bundle), "render_page") == 0
    assert by_way(last_stacks(bundle, "alloc_space"))["realloc"] == 48 * MIB
    assert by_way(last_stacks(bundle, "inuse_objects"))["new"] == 1


def test_small_allocations_are_estimated_without_bias(tmp_path):
    """About 500 samples: a quarter is more than five standard errors."""
    with sampling(tmp_path, hoard(), "malloc") as collection:
        bundle = until_it_has_taken(collection, 4096 * MIB)
    allocated = last_stacks(bundle, "alloc_space")
    mapped = under(allocated, "render_page;(hoard::)?map_pages")
    assert under(allocated, "copy_request") == pytest.approx(mapped / 4, rel=0.25)
    assert under(last_stacks(bundle, "inuse_objects"), "copy_request") * 4096 == pytest.approx(mapped / 4, rel=0.25)


@pytest.mark.parametrize("words, grows", [(("set", "key:__rand_int__"), False), (("rpush", "list"), True)])
def test_redis_is_quiet_while_it_replaces_values_and_not_when_a_list_grows(tmp_path, words, grows):
    command = [from_debian("redis-server"), "--port", 0, "--unixsocket", tmp_path / "socket", "--save", ""]
    with sampling(tmp_path, *command) as collection, redis.load(redis.Redis(tmp_path / "socket"), *words, "x" * 100):
        bundle = until_it_has_taken(collection, 256 * MIB)
    assert bool(memory_findings(bundle)) == grows
    assert under(last_stacks(bundle, "alloc_space"), ";aeMain;.*;processInputBuffer") > 128 * MIB


def test_a_library_that_is_loaded_later_is_named(tmp_path):
    bundle = after_steps(tmp_path, hoard(), "plugin", 100, env={"PLUGIN": str(hoard("plugin"))})
    stacks = last_stacks(bundle)
    assert under(stacks, "^_start;.*;plugin_step$") > 0.5 * sum(stacks.values())


def test_a_cpp_plugin_of_a_c_program_still_gets_its_exceptions(tmp_path):
    script = f"import ctypes; [ctypes.CDLL('{hoard('plugin')}').plugin_step() for _ in range(200)]; print('done')"
    bundle = after_steps(tmp_path, sys.executable, "-uc", f"{script}; import sys; sys.stdin.read()")
    assert bundle.manifest["command"]["exit_status"] == 0
    assert under(last_stacks(bundle), "plugin_step$") > 8 * MIB


def test_a_child_is_followed_and_what_it_held_goes_with_it(tmp_path):
    bundle = after_steps(tmp_path, "sh", "-c", '"$0" mmap 200 </dev/null >/dev/null; "$0" every 1; exit', hoard())
    assert by_way(last_stacks(bundle))["malloc"] == 16 * MIB
    assert under(last_stacks(bundle), "map_segment") == 0


def test_a_command_that_ends_before_a_snapshot_shows_what_it_never_released(tmp_path):
    with sampling(tmp_path, hoard(), "malloc", interval="1m") as collection:
        read_until(collection.process, "ready")
        pid = int(Path(f"/proc/{collection.process.pid}/task/{collection.process.pid}/children").read_text())
        wait_until(lambda: resident(pid) > 32 * MIB, "the leak")
        os.kill(pid, signal.SIGKILL)
        bundle = collection.finish()
    assert len(bundle.named("*/heap.prof")) == 1
    assert under(last_stacks(bundle), "copy_request") > 4 * MIB


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_the_command_forks_and_executes_on_without_its_collector(tmp_path, fate):
    script = 'echo waiting; read go; "$0" spawn 200 </dev/null 2>&1; echo "status $?"'
    with sampling(tmp_path, "sh", "-c", script, hoard()) as collection:
        process = collection.process
        read_until(process, "waiting")
        process.send_signal(fate)
        print(file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(3)] == ["ready\n", "done\n", "status 0\n"]
        if fate == signal.SIGSTOP:
            process.send_signal(signal.SIGCONT)
            assert "samples were lost" in collection.finish().said("notes", "heap")


def sandboxed():
    return services.build_native(ROOT / "tests/services/native/sandboxed.cc", "plain")


def test_a_command_with_a_strict_seccomp_filter_is_sampled_and_survives(tmp_path):
    bundle = after_steps(tmp_path, sandboxed(), "allocate")
    assert bundle.manifest["command"]["exit_status"] == 0
    stacks = last_stacks(bundle)
    assert under(stacks, "(sandboxed::descend;){7}sandboxed::keep$") == 32 * MIB
    assert under(stacks, "sandboxed::in_coroutine;sandboxed::keep$") == 16 * MIB
    assert under(stacks, "^_start;.*sandboxed::in_child;sandboxed::keep$") == 16 * MIB
    parent = str(bundle.manifest["command"]["pid"])
    assert "in_child" not in triage("folded", tmp_path / "heap.prof", "--tag-focus", f"pid={parent}").stdout


def test_a_program_that_is_executed_under_a_seccomp_filter_is_left_alone(tmp_path):
    bundle = collect(tmp_path, "--capture=heap", "--", sandboxed(), "exec", "sleep", "600", duration="2s", status=1,
                     env={"XDG_CACHE_HOME": str(tmp_path)})
    assert bundle.manifest["command"]["signal"] == signal.SIGTERM
    assert "under a seccomp filter" in bundle.said("absent", "heap")


def test_a_filter_that_the_collector_has_too_does_not_prevent_sampling(tmp_path):
    bundle = after_steps(tmp_path, hoard(), "every", 1, preexec_fn=refusing("bpf"))
    assert by_way(last_stacks(bundle))["malloc"] == 16 * MIB


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only on x86-64 can an address be told from other data")
def test_data_on_the_stack_stays_out_of_the_memory_that_workers_share(tmp_path):
    with sampling(tmp_path, sandboxed(), "allocate") as collection:
        read_until(collection.process, "done")
        pid = collection.process.pid
        span = re.search(r"^(\w+)-(\w+) .*/SYSV", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
        start, end = (int(address, 16) for address in span.groups())
        with open(f"/proc/{pid}/mem", "rb") as memory:
            memory.seek(start)
            shared = memory.read(end - start)
    assert (16 * MIB).to_bytes(8, "little") in shared and b"PRIVATE!" not in shared


def test_a_program_that_is_built_for_musl_still_runs(tmp_path):
    (tmp_path / "main.c").write_text("#include <stdlib.h>\nint main(void) { return calloc(1, 1 << 24) ? 7 : 1; }")
    run(from_debian("musl-gcc"), "-o", "main", "main.c", cwd=tmp_path)
    with sampling(tmp_path, tmp_path / "main") as collection:
        bundle = collection.finish(status=1)
    assert bundle.manifest["command"]["exit_status"] == 7
    assert "not built for 64-bit glibc" in bundle.said("absent", "heap")


def test_a_sanitized_program_still_starts(tmp_path):
    bundle = Bundle(tmp_path / "b", debug("-o", tmp_path / "b", "--capture=heap", "--", DEBUG, "--version",
                                          env={"XDG_CACHE_HOME": str(tmp_path)}).stderr)
    assert bundle.manifest["command"]["exit_status"] == 0


def test_a_static_program_is_said_to_be_out_of_reach(tmp_path):
    with sampling(tmp_path, hoard("static"), "every", 1) as collection:
        collection.process.stdin.close()
        bundle = collection.finish(status=1)
    assert "linked statically" in bundle.said("absent", "heap")
    assert not bundle.named("*/heap.prof")


def test_without_the_capture_nothing_is_preloaded(tmp_path):
    assert "LD_PRELOAD" not in debug("-o", tmp_path / "b.tar.gz", "--capture=host", "--", "env").stdout


def test_the_library_is_not_put_where_others_could_replace_it(tmp_path):
    (tmp_path / "cprof").mkdir()
    (tmp_path / "cprof").chmod(0o777)
    with sampling(tmp_path, "sh", "-c", 'echo "$LD_PRELOAD"') as collection:
        library = Path(collection.process.stdout.readline().strip())
    assert library.is_file() and tmp_path not in library.parents


def test_a_lone_copy_of_the_collector_needs_no_privilege():
    need_root("to change users")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, 65534, 65534)
        bundle = after_steps(folder, shutil.copy(hoard(), folder), "every", 1, program=shutil.copy(DEBUG, folder),
                             user=65534, group=65534, extra_groups=[])
        assert by_way(last_stacks(bundle)) == dict.fromkeys(WAYS, 16 * MIB)


def need_uprobes():
    need_root("for uprobes")
    if not Path("/sys/bus/event_source/devices/uprobe").exists():
        pytest.skip("needs a kernel with uprobes")


@contextmanager
def tracing(folder, *command, **options):
    need_uprobes()
    with started(*command, **options) as process:
        read_until(process, "ready")
        with collecting(folder, "--pid", process.pid, "--trace-allocations", "--capture=heap",
                        "--interval=1s") as collection:
            collection.wait_for_message("microseconds longer")
            yield process, collection


def first_byte_of_malloc(pid):
    """We have the same C library, so the function is as far into our mapping of it as into the process's."""
    def libc_start(process):
        return int(re.search(r"^(\w+)-.*/libc\.so", Path(f"/proc/{process}/maps").read_text(), re.MULTILINE)[1], 16)
    offset = ctypes.cast(ctypes.CDLL("libc.so.6").malloc, ctypes.c_void_p).value - libc_start("self")
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(libc_start(pid) + offset)
        return memory.read(1)


@pytest.mark.parametrize("build, way, site", [
    ("bare", "new", "remember_sessions"), ("framed", "thread", "copy_request"), ("bare", "cache", None),
])
def test_a_leak_in_a_running_process_is_named(tmp_path, build, way, site):
    with tracing(tmp_path, hoard(build), way, env=FEW_CALLS) as (process, collection):
        bundle = until_it_has_taken(collection, 1024 * MIB)
        assert process.poll() is None
    assert memory_findings(bundle) == ([("heap-growth", f"hoard::{site}")] if site else [])
    assert "calls were traced" in bundle.said("notes", "heap")


@pytest.mark.parametrize("build, allocator", [("bare", ""), ("static", ""), ("bare", "libjemalloc.so.2")])
def test_each_way_to_allocate_is_traced_once(tmp_path, build, allocator):
    with tracing(tmp_path, hoard(build), "every", 1, "later", env={"LD_PRELOAD": allocator}) as (process, collection):
        print(file=process.stdin, flush=True)
        read_until(process, "done")
        more_snapshots(collection, 2)
        found = by_way(last_stacks(collection.finish(signal=signal.SIGTERM)))
    ways = [way for way in WAYS if not (allocator and way.endswith("new"))]
    assert [found[way] for way in ways] == [16 * MIB] * len(ways)


def test_only_the_target_is_probed_it_can_fork_and_the_probes_go_with_the_collector(tmp_path):
    env = {**FEW_CALLS, "PATH": os.defpath}
    with tracing(tmp_path, hoard(), "spawn", 20, "later", env=env) as (process, collection):
        untouched = first_byte_of_malloc(os.getpid())
        assert first_byte_of_malloc(process.pid) != untouched
        print(file=process.stdin, flush=True)
        read_until(process, "done")
        collection.process.kill()
        wait_until(lambda: first_byte_of_malloc(process.pid) == untouched, "the probes to go")
        process.stdin.close()
        assert process.wait(timeout=60) == 0


def test_tracing_lets_go_of_a_busy_server_while_the_run_goes_on(tmp_path):
    need_uprobes()
    with started(hoard(), "busy", 10**12) as process:
        read_until(process, "ready")
        untouched = first_byte_of_malloc(process.pid)
        with collecting(tmp_path, "--pid", process.pid, "--trace-allocations", "--capture=heap,cpu") as collection:
            collection.wait_for_message("trace it under less load")
            wait_until(lambda: first_byte_of_malloc(process.pid) == untouched, "the probes to go")
            assert collection.process.poll() is None
            bundle = collection.finish(signal=signal.SIGTERM)
    assert re.search("it is not traced|tracing was ended", bundle.said("absent", "heap") + bundle.said("notes", "heap"))


def test_a_leak_is_named_although_the_budget_ends_before_the_second_snapshot(tmp_path):
    need_uprobes()
    with started(hoard(), "new", env=FEW_CALLS) as process:
        read_until(process, "ready")
        with collecting(tmp_path, "--pid", process.pid, "--trace-allocations", "--capture=heap", "--interval=20s",
                        duration="20s") as collection:
            collection.wait_for_message("tracing was ended")
            bundle = collection.finish(signal=signal.SIGTERM)
    assert memory_findings(bundle) == [("heap-growth", "hoard::remember_sessions")]


def test_tracing_without_privilege_says_what_it_takes():
    need_root("to change users")
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as folder, started("cat", **nobody) as process:
        os.chown(folder, 65534, 65534)
        done = run(shutil.copy(DEBUG, folder), "--pid", process.pid, "--trace-allocations", "--duration=1s", cwd=folder,
                   status=1, **nobody)
    assert "run as root, or with CAP_SYS_ADMIN" in done.stderr


@pytest.mark.parametrize("rest", [[], ["--", "true"], ["--pid", os.getpid(), "--capture=cpu"]])
def test_the_flag_is_refused_where_it_would_do_nothing(tmp_path, rest):
    assert "takes a --pid" in debug("--dry-run", "--trace-allocations", *rest, status=2, cwd=tmp_path).stderr


def test_growth_without_a_heap_profile_suggests_tracing(tmp_path):
    with started(hoard(), "malloc") as process:
        read_until(process, "ready")
        with collecting(tmp_path, "--pid", process.pid, "--capture=cpu,host", "--interval=1s") as collection:
            wait_until(lambda: collection.has("*/system.json"), "the first snapshot")
            goal = resident(process.pid) + 64 * MIB
            wait_until(lambda: resident(process.pid) > goal, "the leak")
            count = max(len(collection.has("*/system.json")) + 1, 5)
            wait_until(lambda: len(collection.has("*/system.json")) >= count, "more snapshots")
            bundle = collection.finish(signal=signal.SIGTERM, status=(0, 1))
    advice = {finding["rule"]: finding["advice"] for finding in report(bundle.path)["findings"]}
    assert "--trace-allocations" in advice["native-rss-growth"]
