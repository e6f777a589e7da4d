"""The captures in the repository keep their score."""

import re

from support.programs import ROOT, TRIAGE, run

CAPTURES = ROOT / "tests/accuracy/captures"


def test_every_cause_is_named_first_and_every_healthy_capture_is_quiet():
    scored = run(ROOT / "tests/accuracy/score", "--triage", TRIAGE, CAPTURES, status=(0, 1), timeout=300)
    lines = scored.stdout.splitlines()[:-1]
    assert len(lines) == len(list(CAPTURES.glob("*/truth.json"))) > 0
    assert [line for line in lines if line.split()[1] != "ok"] == []


def test_cross_validation_counts_each_case_once():
    cases = [CAPTURES / name for name in ("jetty-02", "jetty-04", "gitea-02")]
    done = run(ROOT / "tests/accuracy/cross-validate", "--triage", TRIAGE, "--sets", "2", "--spread", "1", *cases)
    assert re.search(r"gitea +1.0 of 1\njetty +2.0 of 2\nleft out: first 2.0/2, quiet 1.0/1\n", done.stdout)
