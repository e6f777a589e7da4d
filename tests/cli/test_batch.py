"""Many bundles in one call. A named pipe that nobody writes to holds a worker for as long as a test needs."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest

from support.programs import TRIAGE, triage
from support.reports import valid_lines, write_busy


@contextmanager
def batch(*arguments, **options):
    command = [TRIAGE, "--batch", "--format=json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def workers_of(process):
    """Its first child is the sandbox's helper."""
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[1:]]


def paths(text):
    return [each["bundle"]["path"] for each in valid_lines(text)]


@pytest.fixture
def tickets(tmp_path):
    os.mkfifo(tmp_path / "1")
    for name in "23":
        write_busy(tmp_path / name, "main.work")
    return tmp_path


def test_reports_come_in_the_order_given_though_the_first_ends_last(tickets):
    with batch("1", "2", "3", "--jobs=3", "--reports=out", cwd=tickets) as process:
        wait_for(lambda: len(list(tickets.glob("out/*"))) == 2 and len(workers_of(process)) == 1)
        (tickets / "1").write_bytes((tickets / "2").read_bytes())
        assert paths(process.communicate(timeout=60)[0]) == ["1", "2", "3"]
        assert process.returncode == 0


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSEGV])
def test_a_worker_that_dies_costs_only_its_bundle(tickets, blow):
    with batch("1", "2", "3", "--jobs=1", cwd=tickets) as process:
        os.kill(wait_for(lambda: workers_of(process))[0], blow)
        out, said = process.communicate(timeout=60)
    assert (paths(out), process.returncode) == (["2", "3"], 2)
    assert "cprof-triage: 1: its worker" in said


def test_a_worker_that_hangs_is_given_up(tickets):
    done = triage("--batch", ".", "--timeout=5s", "--format=json", "--index", cwd=tickets, status=2)
    cause, failed = valid_lines(done.stdout, "group")
    assert [each["path"] for each in cause["bundles"]] == ["./2", "./3"]
    assert failed["bundles"] == [{"path": "./1", "error": "it was given up after 5s; --timeout allows longer"}]


def test_workers_end_with_their_parent(tickets):
    def has_ended(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
        except (FileNotFoundError, ProcessLookupError):
            return True

    with batch("1", cwd=tickets) as process:
        (worker,) = wait_for(lambda: workers_of(process))
        process.kill()
    assert wait_for(lambda: has_ended(worker))


def test_the_output_does_not_depend_on_the_number_of_workers(tmp_path):
    for number in range(6):
        write_busy(tmp_path / str(number), f"main.work{number % 3}", cores=number / 2)
    for form in ("text", "markdown", "json"):
        assert len({triage("--batch", tmp_path, "--format", form, "--jobs", jobs).stdout for jobs in (1, 5)}) == 1


def test_memory_stays_flat(tmp_path):
    """Each report is 10 KB, so keeping those of the later 300 bundles would show."""
    profile = write_busy(tmp_path / "cpu", "main." + "w" * 1800)
    os.mkfifo(tmp_path / "gate-1")
    os.mkfifo(tmp_path / "gate-2")
    environment = dict(os.environ, ASAN_OPTIONS="quarantine_size_mb=0:thread_local_quarantine_size_kb=0")
    inputs = [profile] * 30 + ["gate-1"] + [profile] * 300 + ["gate-2"]
    sizes = []
    with batch(*inputs, "--jobs=1", cwd=tmp_path, env=environment) as process:
        for gate, lines in (("gate-1", 30), ("gate-2", 301)):
            assert all(len(process.stdout.readline()) > 10_000 for _ in range(lines))
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]))
            (tmp_path / gate).write_bytes(profile.read_bytes())
    assert sizes[1] - sizes[0] < 1500


def test_the_index_links_to_each_report_and_a_second_run_passes_over_both(tmp_path):
    for name in ("a/x y).prof", "b/x y).prof"):
        write_busy(tmp_path / name, f"main.{name[0]}")
    for _ in range(2):
        triage("--batch", "a", "b", "--reports", "a/all (new)", "-o", "b/index.md", cwd=tmp_path)
    links = re.findall(r"\[report\]\(([^)]*)\)", (tmp_path / "b/index.md").read_text())
    titles = [re.search(r"### 1\..*`(.*)`", (tmp_path / "b" / unquote(link)).read_text())[1] for link in links]
    assert sorted(titles) == ["main.a", "main.b"]
    for link in links:
        assert (tmp_path / "b" / unquote(link)).read_text().endswith("[All bundles](../../b/index.md)\n")


def test_the_index_gives_each_bundle_its_own_severity_and_figures(tmp_path):
    rule = {"id": "busy", "kind": "cpu-hot", "for": "cpu.operations", "when": "cores > 0.01",
            "critical": "cores > 0.04", "culprit": "{function}", "title": "{function} uses {cores} cores"}
    (tmp_path / "rules.yaml").write_text(json.dumps({"rules": [rule]}))
    for name, cores in (("low", 0.02), ("high", 0.05)):
        write_busy(tmp_path / "all" / name, "main.work", cores=cores)
    arguments = ("--batch", "all", "--rules", "rules.yaml")
    for form in ("text", "markdown", "html"):
        index = triage(*arguments, "--format", form, cwd=tmp_path).stdout
        assert "2 bundles, 1 critical and 1 warning" in index
        assert re.search(r"all/low.*warning: .*uses 0\.02 cores", index)
        assert re.search(r"all/high.*critical: .*uses 0\.05 cores", index)
    group = json.loads(triage(*arguments, "--format=json", "--index", cwd=tmp_path).stdout)
    assert [(bundle["severity"], bundle["title"]) for bundle in group["bundles"]] == [
        ("critical", "main.work uses 0.05 cores"), ("warning", "main.work uses 0.02 cores")]


def test_the_worst_outcome_is_the_exit_status(tmp_path):
    write_busy(tmp_path / "calm", "main.work", cores=0.01)
    write_busy(tmp_path / "hot", "main.work")
    triage("--batch", tmp_path, status=0)
    triage("--batch", tmp_path, "--fail-on=critical", status=1)
    (tmp_path / "empty").touch()
    done = triage("--batch", tmp_path, "--fail-on=critical", "--format=json", status=2)
    assert [json.loads(line)["verdict"] for line in done.stdout.splitlines()] == ["insufficient", "critical"]
