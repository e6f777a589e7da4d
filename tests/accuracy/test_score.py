"""The scorer, on reports whose marks are known."""

import json

import pytest

from support.programs import ROOT, run

SCORE = ROOT / "tests/accuracy/score"
HEALTHY = {"healthy": True, "expect": [], "also_ok": []}
HOT = {"healthy": False, "expect": [{"kind": "cpu-hot", "culprit": r"\.search$"}], "also_ok": ["gc-pressure"]}
HOT_LEAD = {**HOT, "lead_is_enough": True}
TWO = {**HOT, "expect": [*HOT["expect"], {"kind": ["fd-growth", "goroutine-pileup"], "culprit": ""}]}


def finding(kind, culprit=None, severity="warning"):
    return {"kind": kind, "culprit": culprit, "severity": severity}


SEARCH = finding("cpu-hot", "main.search")
LEAD = finding("cpu-hot", "main.search", severity="info")


@pytest.mark.parametrize("truth, verdict, findings, outcome", [
    (HEALTHY, "healthy", [finding("cpu-hot", severity="info")], "ok"),
    (HEALTHY, "warning", [SEARCH], "not quiet"),
    (HEALTHY, "insufficient", [], "not quiet"),
    (HOT, "warning", [SEARCH, finding("gc-pressure")], "ok"),
    (HOT, "warning", [finding("gc-pressure"), SEARCH], "not first"),
    (HOT, "warning", [finding("cpu-hot", "main.serve")], "not first, not found"),
    (HOT, "warning", [SEARCH, finding("heap-growth")], "not clean"),
    (HOT, "healthy", [], "not first, not found"),
    (TWO, "warning", [finding("fd-growth"), SEARCH], "ok"),
    (TWO, "warning", [SEARCH], "not found"),
])
def test_a_report_gets_its_marks(tmp_path, truth, verdict, findings, outcome):
    assert_outcome(tmp_path, "bundle.tar.gz", truth, verdict, findings, outcome)


@pytest.mark.parametrize("truth, verdict, findings, outcome", [
    (HEALTHY, "insufficient", [LEAD], "ok"),
    (HEALTHY, "warning", [SEARCH], "not quiet"),
    (HOT, "insufficient", [LEAD], "not first, not found"),
    (HOT_LEAD, "insufficient", [LEAD], "ok"),
    (HOT_LEAD, "insufficient", [finding("gc-pressure", severity="info"), LEAD], "not first, not found"),
])
def test_a_report_on_a_lone_file_gets_its_marks(tmp_path, truth, verdict, findings, outcome):
    (tmp_path / "input").mkdir()
    assert_outcome(tmp_path, "input/cpu.pprof", truth, verdict, findings, outcome)


def assert_outcome(tmp_path, input_name, truth, verdict, findings, outcome):
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    # The stand-in for cprof-triage prints its input, so the input is the report.
    (tmp_path / input_name).write_text(json.dumps({"verdict": verdict, "findings": findings}))
    echo = tmp_path / "echo"
    echo.write_text('#!/bin/sh\ncat "$3"\n')
    echo.chmod(0o755)

    printed = run(SCORE, "--triage", echo, tmp_path, status=int(outcome != "ok")).stdout
    assert f" {outcome:22} " in printed


def test_a_folder_without_cases_is_not_a_pass(tmp_path):
    assert "no case" in run(SCORE, tmp_path, status=2).stderr
