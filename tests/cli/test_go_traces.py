"""Go execution traces that others took: public ones, Go's own samples, and those in vendors' bundles."""

import tarfile

import pytest

from support import services, traces
from support.programs import report, shared, triage
from support.tables import top


@pytest.mark.parametrize("name", ["go1.11-stress", "go1.21-json", "go1.25-json"])
def test_public_traces_agree_with_go_tool_trace(name, tmp_path):
    assert traces.differences(shared(f"public/gotrace/{name}.trace"), tmp_path) == []


def test_an_old_trace_with_cpu_samples_agrees(tmp_path):
    root = services.go("env", "GOROOT", toolchain="conda").stdout.strip()
    samples = f"{root}/src/internal/trace/internal/tracev1/testdata"
    assert traces.differences(f"{samples}/fmt_1_21_pprof_good", tmp_path) == []


@pytest.mark.parametrize("case", ["consul-01", "nomad-04", "vault-02"])
def test_vendors_traces_agree_and_each_counts_at_its_own_time(case, tmp_path):
    bundle = next(shared(f"incidents/{case}").glob("*.tar.gz"))
    with tarfile.open(bundle) as archive:
        members = [member for member in archive if "/trace" in member.name]
        (tmp_path / "trace").write_bytes(archive.extractfile(members[0]).read())
    assert traces.differences(tmp_path / "trace", tmp_path) == []
    assert len(members) == 5
    parts = [top(bundle, "--profile=sched", f"--snapshot={number}").total for number in range(1, 6)]
    assert top(bundle, "--profile=sched").total == sum(parts)
    points = triage("metrics", bundle, "go_trace_running", "--format=tsv").stdout.splitlines()
    times = [point.split("\t")[2] for point in points]
    assert len(set(times)) > 150 and {time[:10] for time in times} == {report(bundle)["bundle"]["start"][:10]}


def test_a_trace_of_a_later_go_is_named_and_the_rest_is_used(tmp_path):
    whole = shared("public/gotrace/go1.25-json.trace").read_bytes()
    (tmp_path / "trace.out").write_bytes(whole.replace(b"go 1.25", b"go 1.99", 1))
    (tmp_path / "cpu.folded").write_text("main;work 5\n")
    (problem,) = report(tmp_path)["problems"]
    assert problem["file"].endswith("trace.out") and "Go 1.99" in problem["message"]
    assert top(tmp_path).total == 5


def test_the_same_trace_gives_the_same_page():
    trace = shared("faults/html-not-deterministic/trace.out")
    assert len({triage(trace, "--format=html").stdout for _ in range(4)}) == 1
