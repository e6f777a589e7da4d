"""The portable collector and triage on another processor or kernel. `arm64` and `old-kernel` run this."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from platforms import vm
from support import services
from support.programs import ROOT

ARCHITECTURE = os.environ["CPROF_VM_ARCHITECTURE"]
IS_ARM64 = ARCHITECTURE == "arm64"
HOT = "main;(mill::hot;)?mill::serve;mill::checksum"
COLLECT = "cprof-debug --output b.tar.gz"


@pytest.fixture(scope="module")
def boot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vm")
    root = shutil.copytree(os.environ["CPROF_VM_ROOT"], folder / "root", symlinks=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOARCH", ARCHITECTURE)
        services.go("build", "-o", root / "bin", "./bookshelf", toolchain="conda", cwd=ROOT / "tests/services")
    initramfs = vm.make_initramfs(root, folder / "initramfs")
    return lambda *options: vm.boot(ARCHITECTURE, Path(os.environ["CPROF_VM_KERNEL"]), initramfs, *options)


@pytest.fixture(scope="module")
def machine(boot):
    with boot() as booted:
        yield booted


def start(command):
    """Script lines that start `command`, read its first line into $line, and end it when the script ends."""
    return f"""
        mkfifo output
        {command} >output &
        pid=$!
        trap 'kill -9 $pid' EXIT
        exec 3<output
        read -r line <&3
    """


def report(machine, script):
    """Triage's report on the bundle that `script` collects, and the collector's messages."""
    result = machine.run(f"{{\n{script}\n}} >&2; cprof-triage --format json b.tar.gz")
    return json.loads(result.stdout), result.stderr


def alarms(found):
    return [(finding["kind"], finding["culprit"]) for finding in found["findings"] if finding["severity"] != "info"]


def stacks(machine, script, profile):
    """Each stack's value, and the collector's messages."""
    result = machine.run(f"{{\n{script}\n}} >&2; cprof-triage folded b.tar.gz --profile {profile}")
    rows = (line.rsplit(" ", 1) for line in result.stdout.splitlines())
    values = {stack: int(value) for stack, value in rows}
    for stack in sorted(values, key=values.get, reverse=True)[:10]:
        print(values[stack], stack)
    return values, result.stderr


def cpu_stacks(machine, command):
    """Samples `command` for two seconds of its CPU time, however slow the emulation is."""
    script = start(command) + f"""
        {COLLECT} --pid $pid --capture cpu --frequency 199 --duration 10m 2>messages &
        collector=$!
        until grep -q 'snapshot 1 of' messages; do sleep 0.2; done
        ticks() {{ awk '{{ print $14 + $15 }}' /proc/$pid/stat; }}
        goal=$(($(ticks) + 200))
        until [ $(ticks) -gt $goal ]; do sleep 0.5; done
        kill $collector
        wait $collector"""
    return stacks(machine, script, "cpu")[0]


def share(values, pattern):
    return sum(value for stack, value in values.items() if re.search(pattern, stack)) / sum(values.values())


def test_the_machine_is_the_one_that_the_manual_names(machine):
    assert re.match(r"6\.1\..* aarch64$" if IS_ARM64 else r"5\.10\..* x86_64$", machine.run("uname -rm").stdout)


def test_a_go_service_is_collected_over_http_and_diagnosed(machine):
    found, _ = report(machine, start("bookshelf -goroutine-pileup") + f"""
        count() {{ wget -qO- "http://$line/debug/pprof/goroutine?debug=1" | awk 'NR == 1 {{ print $NF }}'; }}
        until [ $(count) -gt 500 ]; do sleep 1; done
        {COLLECT} $line --duration 10s""")
    assert "goroutine-pileup" in dict(alarms(found))


@pytest.mark.parametrize("packer", ["cat", "gzip", "bzip2"])
def test_an_archive_is_masked_inside_the_sandbox(machine, packer):
    result = machine.run(f"""
        mkdir dump; echo 'level=info password=hunter2hunter2 done' >dump/app.log
        tar c dump | {packer} >in
        cprof-debug redact in -o out.tar.gz >&2
        tar xzOf out.tar.gz dump/app.log""")
    assert re.fullmatch(r"level=info password=\S+ done\n", result.stdout) and "hunter2" not in result.stdout


def test_the_sandbox_forbids_what_the_kernel_can_and_says_so(machine):
    result = machine.run("""
        mkdir dump; echo '2026-01-02T03:04:05Z [INFO] started' >dump/app.log
        tar cf a.tar dump; cp a.tar b.tar; touch private; echo 'no program' >program; chmod +x program
        for sandbox in off show; do LD_PRELOAD=/lib/trespass.so cprof-triage ls a.tar --sandbox=$sandbox; done""")
    unconfined, confined = re.findall(r"^could: ?(.*)", result.stderr, re.MULTILINE)
    assert unconfined == "a.tar b.tar private write create chmod socket execute signal"
    assert "seccomp forbids" in result.stderr
    if IS_ARM64:
        assert confined == "a.tar" and re.search(r"Landlock \d+ confines", result.stderr)
    else:
        assert confined == "a.tar b.tar private" and re.search("Landlock.* not available", result.stderr)


@pytest.mark.parametrize("program", ["mill", "mill-framed", *["mill-signed"] * IS_ARM64])
@pytest.mark.parametrize("mode, stack", [
    ("hot", f"^_start;.*;{HOT}"),
    ("handler", "^_start;.*;mill::handler;.*raise;.*;mill::serve;mill::checksum"),
    ("clock", "^_start;.*;mill::read_clock;[^;]*clock_gettime;"),
    ("spin", "^_start;.*;mill::await_ready;[^;]*sched_yield"),
], ids=["hot", "handler", "clock", "spin"])
def test_native_stacks_are_whole(machine, program, mode, stack):
    values = cpu_stacks(machine, f"{program} {mode}")
    assert share(values, stack) > 0.3
    assert share(values, "^_start;") > 0.98


def test_frame_pointers_continue_a_stack_that_is_deeper_than_its_copy(machine):
    values = cpu_stacks(machine, "mill-framed deep")
    assert share(values, r"main;(mill::deep;)?(mill::descend;){41}mill::(hot|serve)") > 0.7


def test_a_go_program_is_unwound_without_its_port(machine):
    values = cpu_stacks(machine, "bookshelf -hot-handler")
    in_handler = {stack: value for stack, value in values.items() if "handleSearch" in stack}
    assert share(in_handler, r"^runtime\.goexit;.*\(\*conn\)\.serve;") > 0.9


def test_blocked_time_has_whole_stacks(machine):
    values, _ = stacks(machine, f"{start('depot contention')} {COLLECT} --pid $pid --duration 5s", "offcpu")
    assert share(values, "_M_run;.*depot::.*mutex") > 0.3


def test_a_deadlock_is_found(machine):
    found, _ = report(machine, f"{start('depot deadlock')} {COLLECT} --pid $pid --duration 5s")
    assert "deadlock" in found["findings"][0]["rule"], found["findings"]


def test_a_commands_allocations_are_sampled(machine):
    values, _ = stacks(machine, f"{COLLECT} --capture heap -- hoard malloc 500", "heap")
    assert share(values, "^_start;.*;hoard::copy_request") > 0.8


def test_a_running_process_s_allocations_are_traced(machine):
    script = f"{start('hoard malloc')} {COLLECT} --pid $pid --capture heap --trace-allocations --duration 5s"
    values, _ = stacks(machine, script, "heap")
    assert share(values, "hoard::copy_request") > 0.5


def test_a_user_whom_the_kernel_refuses_perf_events_is_told_and_gets_the_rest(machine):
    """Debian's kernels refuse them by default."""
    script = start("su nobody -c 'exec depot deadlock'")
    script += f"""su nobody -c "{COLLECT} --pid $pid --duration 3s" || [ $? = 1 ]"""
    found, messages = report(machine, script)
    assert "perf_event_paranoid" in messages
    assert "deadlock" in found["findings"][0]["rule"], found["findings"]


def test_a_kernel_without_tracing_pressure_or_cgroups_costs_those_captures_only(boot):
    """Lockdown turns off tracefs. Uprobes can't be turned off, so the file that announces them is hidden."""
    with boot("lockdown=confidentiality", "psi=0", "cgroup_disable=memory,cpu,io") as machine:
        machine.run("mount -t tmpfs none /sys/bus/event_source/devices/uprobe/")
        script = f"{start('hoard malloc')} {COLLECT} --pid $pid --trace-allocations --duration 10s || [ $? = 1 ]"
        values, messages = stacks(machine, script, "cpu")
    assert share(values, "^_start;.*;hoard::serve") > 0.5
    assert "heap: tracing allocations takes Linux 5.0 with CONFIG_UPROBE_EVENTS" in messages
