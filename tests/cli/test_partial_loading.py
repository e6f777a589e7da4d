"""A view decodes only the kinds of profile that it can show."""

import gzip
import json

from support import made_up
from support.programs import triage

# A sample that refers to location 99. It is noticed only if the samples are decoded.
BAD_SAMPLE = b"\x12\x04\x08\x63\x10\x01"


def test_the_samples_of_other_kinds_are_not_decoded(tmp_path):
    made_up.write_shop(tmp_path)
    cpu = next(tmp_path.glob("*/profile.prof"))
    cpu.write_bytes(gzip.compress(gzip.decompress(cpu.read_bytes()) + BAD_SAMPLE))
    for view in (["top", "--profile=heap"], ["goroutines"], ["metrics"], ["timeline"]):
        assert triage(*view, tmp_path).stderr == ""
    assert "refers to a location" in triage("top", "--profile=cpu", tmp_path).stderr
    assert "refers to a location" in triage("ls", tmp_path).stdout


def test_a_skipped_profile_is_still_offered_and_still_dates_the_metrics_beside_it(tmp_path):
    for step in range(2):
        (tmp_path / f"heap-{step}.prof").write_bytes(made_up.heap(step, made_up.START + 30 * step))
        (tmp_path / f"metrics-{step}.prom").write_text(f"# TYPE jobs_total counter\njobs_total {300 * step}\n")
    assert "it has heap" in triage("top", "--profile=cpu", tmp_path, status=2).stderr
    assert triage("metrics", tmp_path).stdout.split()[-2:] == ["10", "jobs_total"]  # its rate


def test_the_timeline_has_a_restart_that_only_the_heap_profiles_show(tmp_path):
    for position, step in enumerate([1, 2, 0]):
        (tmp_path / f"heap-{position}.prof").write_bytes(made_up.heap(step, made_up.START + 30 * position))
    assert "restart" in triage("timeline", tmp_path).stdout


def test_a_profile_that_the_manifest_names_differently_is_decoded(tmp_path):
    (tmp_path / "a.prof").write_bytes(made_up.cpu(0, made_up.START))
    manifest = {"format": 1, "targets": [], "outcome": "complete", "files": [{"path": "a.prof", "kind": "wall"}]}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert "json.Marshal" in triage("top", "--profile=wall", tmp_path).stdout
