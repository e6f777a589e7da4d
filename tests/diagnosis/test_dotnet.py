"""Real .NET traces: public ones with other readers' results, and captures of services whose faults are known."""

import gzip
import re
import shlex

import pytest

from support.programs import TRIAGE, report, run, shared, triage
from support.tables import top


def public(name):
    return shared(f"public/nettrace/{name}")


def incident(number):
    return shared(f"incidents/dotnet-{number:02}/capture.nettrace.gz")


def folded(text):
    return {stack: int(value) for stack, _, value in (line.rpartition(" ") for line in text.splitlines())}


def test_sampled_time_is_what_another_reader_found():
    expected = re.sub(r"[\w-]+!|\([^)]*\)", "", public("net5-single-thread.nettrace.expected").read_text())
    found = triage("folded", public("net5-single-thread.nettrace")).stdout
    assert folded(found) == pytest.approx(folded(expected), abs=1000)


@pytest.mark.parametrize("kind, sample_type, event", [
    ("wall", "samples", "Thread/Sample"),
    ("block", "contentions", "Contention/Start"),
    ("allocs", "samples", "GC/AllocationTick"),
])
def test_a_windows_trace_has_as_many_events_as_perfview_counts(kind, sample_type, event):
    expected = re.search(rf"/{event}, (\d+),", public("core3-win.nettrace.zip.expected").read_text("utf-8"))
    table = top(public("core3-win.nettrace.zip"), "--profile", kind, "--sample-index", sample_type)
    assert table.total == int(expected[1])
    assert "rundown" in table.said


@pytest.mark.parametrize("name", ["net5-webapp.nettrace", "mixed-samples.nettrace.zip"])
def test_a_whole_trace_has_every_name(name):
    table = top(public(name))
    assert table.said == "" and table.total > 0
    assert [function for function in table.cum if re.search(r"unknown|>[bd]__|`", function)] == []


def test_a_trace_of_other_events_says_what_it_lacks():
    assert "no samples" in triage("ls", public("net5-arraytypes.nettrace.zip")).stdout


def test_an_idle_web_application_is_quiet_and_its_memory_is_unseen():
    found = report(public("net5-webapp.nettrace"))
    assert (found["verdict"], found["uncovered"]) == ("insufficient", ["memory"])


def test_every_incident_is_named_first_and_every_healthy_case_is_quiet():
    scored = run(shared("tools/score"), "--triage", TRIAGE, "--only", "^dotnet", shared("incidents"), timeout=600)
    assert re.search(r"first (\d+)/\1, found \1/\1, noisy 0/\1, quiet (\d+)/\2, failed 0", scored.stdout)


def test_sleepers_that_are_flagged_like_busy_threads_take_no_cpu():
    assert top(incident(2), "--profile", "wall").cum["Storefront.Mailer.PollBounces"] > 100e9
    assert top(incident(2)).cum.get("Storefront.Mailer.PollBounces", 0) < 0.1e9


@pytest.mark.parametrize("number", [1, 3, 4, 5, 7])
def test_a_findings_command_shows_its_culprit(number):
    finding = report(incident(number))["findings"][0]
    assert finding["culprit"] in triage(*shlex.split(finding["reproduce"])[1:]).stdout


def test_half_a_trace_is_used_and_says_why_names_are_missing(tmp_path):
    whole = gzip.decompress(incident(4).read_bytes())
    (tmp_path / "half").write_bytes(whole[: len(whole) // 2])
    found = report(tmp_path / "half")
    assert re.search("cut off, so its first .* rundown", found["problems"][0]["message"])
    assert found["findings"][0]["kind"] == "exception-storm"
