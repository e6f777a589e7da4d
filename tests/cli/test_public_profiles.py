"""Other projects' profiles, with the figures that ../shared/public/SOURCES.md gives for them."""

import pytest

from support.programs import TRIAGE, report, run, shared, triage
from support.tables import top

# Each file's totals, by sample type.
TOTALS = {
    "pprof/go-no-samples.prof": {"cpu": 0},
    "pprof/ebpf-labels.pb.gz": {"samples": 462},
    "pprof/partly-named.pb.gz": {"samples": 121},
    "pprof/stripped.pprof": {"samples": 907},
    "pprof/unnamed-type.pprof": {"": 1575655},
    "pprof/non-packed.pprof": {"samples": 1, "cpu": 10000000},
    "legacy/cppbench.cpu": {"samples": 712, "cpu": 7120000000},
    "legacy/cppbench.heap": {"objects": 41063, "space": 80935293},
    "legacy/cppbench.growth": {"objects": 85, "space": 178257920},
    "legacy/cppbench.contention": {"contentions": 3500, "delay": 690508213},
    "legacy/go.crc32.cpu": {"samples": 211, "cpu": 2110000000},
    "legacy/gobench.heap": {
        "inuse_objects": 11445,
        "inuse_space": 7721316,
        "alloc_objects": 83134,
        "alloc_space": 350314738,
    },
    "legacy/go.godoc.thread": {"threadcreate": 7},
    "legacy/go-goroutine-debug1.txt": {"goroutine": 10},
    "goroutines/waitsince.txt": {"goroutine": 9},
    "goroutines/ancestors.txt": {"goroutine": 3},
    "goroutines/cgo.txt": {"goroutine": 3},
    "goroutines/frameselided_goroutine.txt": {"goroutine": 2},
    "goroutines/go121_createdby.txt": {"goroutine": 2},
    "goroutines/lockedm.txt": {"goroutine": 1},
    "goroutines/windows.txt": {"goroutine": 1},
    "goroutines/sigquit-pasted.md": {"goroutine": 20},
    "perf/cycles-instructions.txt": {"instructions": 333, "cycles": 111},
    "perf/dd.txt": {"samples": 11, "cpu": 111111110},
    "perf/iperf-pidtid.txt": {"cpu-clock": 201},
    "perf/java.txt": {"cycles": 46},
    "perf/java-faults.txt": {"samples": 23, "page-faults": 200},
    "perf/js.txt": {"cpu-clock": 2},
    "perf/rust.txt": {"samples": 58, "cycles:u": 6850637},
    "perf/cpp-std-function.txt": {"samples": 46, "cycles:uppp": 80567950},
    "perf/go.txt": {"samples": 5, "cpu": 1250000},
    "perf/single-line.txt": {"cycles:u_samples": 1, "cycles_samples": 1},
    "perf/with-header.txt": {"samples": 136, "cpu": 136136136},
    "folded/vertx.txt": {"samples": 285},
    "folded/austin.txt": {"samples": 186 + 105},
    "folded/fractional.txt": {"samples": 31 + 6 + 1 + 19 + 3 + 274},
}

# Those that are not CPU profiles. One of no known kind is just "profile".
KINDS = {
    "heap": "go-alloc-delta.pb.gz go-big-heap.pprof go-heap-plain.pb node-heap.pb.gz"
    " cppbench.heap cppbench.growth gobench.heap jemalloc.heap",
    "allocs": "go-alloc.pb.gz java-alloc.pb",
    "block": "go-block.pprof",
    "mutex": "cppbench.contention",
    "goroutine": "go-goroutine.pb.gz go-goroutine-debug1.txt",
    "threadcreate": "go.godoc.thread",
    "wall": "go-fgprof.pb.gz node-wall.pb.gz austin.txt",
    "profile": "unnamed-type.pprof java-faults.txt",
}

REFUSED = {
    "pprof/dotnet-id-zero.pb.gz": "reserved id 0",
    "gotrace/go1.10-http.trace": "Go 1.10",
    "nettrace/core21.netperf.zip": "netperf format",
}


def public(name):
    return shared(f"public/{name}")


def test_every_table_agrees_with_pprof():
    run(shared("tools/parity"), "--triage", TRIAGE, shared("public"), timeout=600)


@pytest.mark.parametrize("name", TOTALS)
def test_totals(name):
    for sample_type, total in TOTALS[name].items():
        table = top(public(name), "--sample-index", sample_type)
        assert (table.type, table.total, table.said) == (sample_type, total, "")


def test_kinds():
    wanted = {name: kind for kind, names in KINDS.items() for name in names.split()}
    files = [
        path
        for folder in ("pprof", "legacy", "perf", "folded")
        for path in public(folder).iterdir()
        if path.suffix not in (".tsv", ".expected") and f"{folder}/{path.name}" not in REFUSED
    ]
    found = {path.name: triage("top", path, errors="replace").stdout.split()[0] for path in files}
    assert found == {path.name: wanted.get(path.name, "cpu") for path in files}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause(name):
    assert REFUSED[name] in triage("top", public(name), status=2).stderr


def test_unnamed_frames_are_called_what_pprof_calls_them():
    table = top(public("pprof/partly-named.pb.gz"))
    assert (table.flat["[[vdso]]"], table.flat["<unknown>"]) == (61, 1)


def test_frames_without_their_files_are_used_and_reported():
    table = top(public("goroutines/partial_stack.txt"))
    assert table.flat == {"main.main": 2}
    assert "lines are missing" in table.said


def test_jemalloc_counts_each_stack_once():
    text = public("legacy/jemalloc.heap").read_text()
    unsampled = text.replace("heap_v2/1048576", "heap_v2/1", 1)
    assert top("-", "--sample-index", "objects", input=unsampled).total == 66836
    assert top("-", input=unsampled).total == 154861406650 < top("-", input=text).total


def test_perf_names_are_demangled():
    assert {"alpha", "beta", "gamma", "delta"} <= top(public("perf/with-header.txt")).cum.keys()
    rust = top(public("perf/rust.txt")).cum
    assert "emulator::main" in rust
    assert [name for name in rust if "$" in name] == []


def test_traces_open_and_leave_the_first_place_to_a_cpu_profile():
    for path in public("gotrace").iterdir():
        if f"gotrace/{path.name}" not in REFUSED:
            assert report(path)["problems"] == [] and top(path, "--profile=sched").total > 0
    assert top(public("folded/vertx.txt"), public("gotrace/go1.25-json.trace")).said == ""
