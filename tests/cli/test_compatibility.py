"""What users kept from an earlier release still works, and a later release's bundle is read as far as it can be."""

import json
import tarfile

from support import services
from support.attachments import save, tar
from support.programs import DEBUG, ROOT, report, run, triage
from support.tables import top

KEPT = ROOT / "tests/fixtures/format-1"


def test_a_format_1_bundle_is_read_whole():
    found = report(KEPT / "bundle.tar.gz")
    assert (found["bundle"]["layout"], found["bundle"]["duration_s"], found["problems"]) == ("cprof", 4, [])
    assert [target["service"] for target in found["bundle"]["targets"]] == ["bookshelf"]
    assert top(KEPT / "bundle.tar.gz").total == 670_000_000


def test_a_rule_file_still_fires_and_passes_its_cases():
    first = report(KEPT / "bundle.tar.gz", "--rules", KEPT / "rules.yaml")["findings"][0]
    assert (first["rule"], first["culprit"]) == ("bookshelf-search", "main.(*library).handleSearch")
    assert "passed" in triage("rules", "test", KEPT / "rules.yaml").stdout


def test_a_service_file_still_collects(tmp_path):
    with services.start("bookshelf") as service:
        run(DEBUG, service.address, "--service", KEPT / "service.yaml", "--duration=1s", "--capture=goroutine,metrics",
            "--output", tmp_path / "bundle.tar.gz")
    assert [target["service"] for target in report(tmp_path / "bundle.tar.gz")["bundle"]["targets"]] == ["bookshelf"]


def test_a_later_format_is_read_with_a_message(tmp_path):
    with tarfile.open(KEPT / "bundle.tar.gz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive}
    name = next(iter(files))
    manifest = {**json.loads(files[name]), "format": 2, "novelty": {"a": [1]}}
    manifest["files"].append({"path": "novel.bin", "kind": "novel"})
    later = save(tmp_path / "later", tar({**files, name: manifest, name.replace("manifest.json", "novel.bin"): b"\1"}))
    (problem,) = report(later)["problems"]
    assert "has format 2 and was read as format 1" in problem["message"]
    assert top(later).total == 670_000_000
