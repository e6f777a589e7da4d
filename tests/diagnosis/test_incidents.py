"""Captures of real services whose faults are known."""

import random
import shlex

import pytest

from support import attachments, rewriting
from support.programs import TRIAGE, report, run, shared

SHOP = "example.com/shop"
SHOP_CASES = [f"shop-{number:02}" for number in range(1, 24)]
VENDOR_CASES = ["consul-01", "consul-04", "etcd-02", "nomad-02", "vault-05"]


def bundle_of(case):
    return shared(f"incidents/{case}/bundle.tar.gz")


@pytest.mark.parametrize("cases", ["incidents", "servers", "field", "goker"])
def test_every_incident_is_named_first_and_every_healthy_case_is_quiet(cases):
    arguments = ["--triage", TRIAGE, "--max-noisy", "0", shared(cases)]
    scored = run(shared("tools/score"), *arguments, status=(0, 1), timeout=600)
    assert scored.returncode == 0, [line for line in scored.stdout.splitlines() if not line.endswith(" ok")]


def essence(findings, rename=lambda text: text, with_words=True):
    """All that is found, without the names of files, which hold times."""
    return [
        {
            "rule": finding["rule"],
            "severity": finding["severity"],
            "culprit": rename(finding["culprit"]),
            "trend": finding["trend"],
            "lines": len(finding["evidence"]),
            "words": with_words
            and [finding["title"], finding["stack"], [line["text"] for line in finding["evidence"]]],
            "effects": essence(finding["effects"], rename, with_words),
        }
        for finding in findings
    ]


def findings_in(files, tmp_path):
    return report(attachments.save(tmp_path / "changed.tar", attachments.tar(files)))["findings"]


@pytest.mark.parametrize("case", SHOP_CASES)
def test_renaming_the_application_changes_only_the_names(case, tmp_path):
    rename = rewriting.renamer(SHOP)
    renamed = findings_in(rewriting.renamed(rewriting.read(bundle_of(case)), rename), tmp_path)
    assert SHOP not in str(renamed)
    assert essence(renamed, with_words=False) == essence(report(bundle_of(case))["findings"], rename, with_words=False)


@pytest.mark.parametrize("case", VENDOR_CASES + SHOP_CASES[::2])
def test_the_clock_and_the_order_of_samples_and_members_change_nothing(case, tmp_path):
    changed = rewriting.shuffled(rewriting.shifted(rewriting.read(bundle_of(case)), days=-1535), random.Random(case))
    assert essence(findings_in(changed, tmp_path)) == essence(report(bundle_of(case))["findings"])


@pytest.mark.parametrize("case", ["consul-01", "nomad-02", "shop-01", "shop-02", "shop-03", "shop-04", "shop-12"])
def test_a_findings_command_runs_and_shows_its_culprit(case):
    finding = report(bundle_of(case))["findings"][0]
    program, *arguments = shlex.split(finding["reproduce"])
    shown = run(TRIAGE, *arguments).stdout
    assert program == "cprof-triage"
    assert (finding["culprit"].rpartition("/")[2] or "process_open_fds") in shown
