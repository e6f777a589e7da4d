"""Execution traces of running programs: what they say, and that it is what `go tool trace` says."""

import re
import urllib.request

import pytest

from support import servers, services, traces
from support.collecting import collect
from support.programs import report, triage
from support.tables import top

pytestmark = pytest.mark.xdist_group("traces")

BOTH_GOS = pytest.mark.parametrize("toolchain", services.TOOLCHAINS)


def fetch(service, folder, path="/debug/pprof/trace?seconds=2"):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(service.url + path, timeout=120) as reply:
        (folder / "trace.out").write_bytes(reply.read())
    return folder / "trace.out"


def all_findings(findings):
    return [each for finding in findings for each in (finding, *all_findings(finding["effects"]))]


@BOTH_GOS
def test_with_mutex_profiling_off_the_lock_and_its_holder_are_named(toolchain, tmp_path):
    with services.start("toll", "-fault=lock", toolchain=toolchain) as toll:
        bundle = collect(tmp_path, toll.address, "--capture=-host", "--trace-duration=2s", "--patience=60s",
                         duration="3s")
    assert top(bundle.path, "--profile=mutex").total == 0
    trace = tmp_path / "trace.out"
    trace.write_bytes(bundle.files["trace.out"])
    for evidence in (bundle.path, trace):
        (finding,) = [each for each in report(evidence)["findings"] if each["severity"] != "info"]
        assert finding["culprit"] == "main.(*Tariff).Revise"
        said = [line["text"] for line in finding["evidence"] if line["file"].endswith("trace.out")]
        assert any("main.(*Tariff)" in line and "trace" in line for line in said), finding
    assert traces.differences(trace, tmp_path) == []
    woken = triage("tags", trace, "--profile=wakeup", "--focus=Revise").stdout
    assert "(*Tariff).Price" in woken and "(*Mutex).Lock" in woken


@BOTH_GOS
@pytest.mark.parametrize("fault, rule, culprit", [
    ("starve", "scheduler-starvation", "main.audit"),
    ("syscall", "slow-syscall", "main.stampLogbook"),
])
def test_a_trace_alone_names_the_fault(fault, rule, culprit, toolchain, tmp_path):
    with services.start("toll", f"-fault={fault}", toolchain=toolchain) as toll:
        trace = fetch(toll, tmp_path)
    assert (rule, culprit) in {(each["rule"], each["culprit"]) for each in all_findings(report(trace)["findings"])}


# How much of each there is depends on the CPU that the program gets, so only who comes first is certain.
@pytest.mark.parametrize("fault, table, culprit", [
    ("pause", "trace.pauses", "main.watchForLeaks"),
    ("assist", "trace.assists", "main.printReceipts"),
    ("churn", "trace.spawns", "main.countAxles"),
])
def test_the_runtimes_work_is_put_down_to_its_cause(fault, table, culprit, tmp_path):
    with services.start("toll", f"-fault={fault}", toolchain="conda") as toll:
        trace = fetch(toll, tmp_path, "/debug/pprof/trace?seconds=1")
    assert triage("rules", "explain", f"pick({table}, own, function)", trace).stdout.strip() == culprit


def test_a_flight_recorders_snapshot_agrees_and_a_cut_one_gives_its_whole_part(tmp_path):
    with services.start("toll", toolchain="conda") as toll:
        trace = fetch(toll, tmp_path, "/recording")
    assert traces.differences(trace, tmp_path) == []
    whole = report(trace)
    assert (whole["verdict"], whole["problems"]) == ("insufficient", [])
    cut = tmp_path / "cut.out"
    cut.write_bytes(trace.read_bytes()[:-100])
    (problem,) = report(cut)["problems"]
    assert re.search("cut off after .* were used", problem["message"])
    assert 0 < top(cut, "--profile=activity", "--sample-index=other").total
    assert report(cut)["bundle"]["duration_s"] < whole["bundle"]["duration_s"]


@pytest.mark.parametrize("product", ["consul", "vault", "nomad"])
def test_real_servers_traces_agree(product, tmp_path):
    with getattr(servers, product)(tmp_path / product) as server:
        variables = {"VAULT_TOKEN": server.token} if product == "vault" else {}
        bundle = collect(tmp_path, server.url, "--capture=trace,cpu", "--patience=60s", duration="2s", env=variables)
    (tmp_path / "trace.out").write_bytes(bundle.files["trace.out"])
    assert traces.differences(tmp_path / "trace.out", tmp_path) == []
    assert top(bundle.path, "--profile=sched").total > 0
