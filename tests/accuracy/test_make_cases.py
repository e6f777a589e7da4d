"""The whole set of cases takes hours to make. One case keeps the tools and the broker working."""

import json
import re

from support.programs import ROOT, run

MAKE_CASES = ROOT / "tests/accuracy/make-cases"


def test_a_case_has_a_bundle_and_a_truth_that_pprof_measured(tmp_path):
    run(MAKE_CASES, tmp_path, "sluice-07", timeout=900)
    assert (tmp_path / "sluice-07/bundle.tar.gz").stat().st_size > 0
    [cause] = json.loads((tmp_path / "sluice-07/truth.json").read_text())["expect"]
    assert re.search(cause["culprit"], "example.com/services/sluice/broker.(*subscription).pump")
    counts = [int(count) for count in re.findall(r"\d+", cause["evidence"])]
    assert counts[-1] - counts[0] >= 200


def test_an_unknown_case_is_refused(tmp_path):
    assert "no case is called sluice-99" in run(MAKE_CASES, tmp_path, "sluice-99", status=2).stderr
