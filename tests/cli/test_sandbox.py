"""Whatever parses a bundle is in the sandbox, and what the user names still works from inside it."""

import os
import re

import pytest

from support.attachments import consul, profile, save, tar, unpacked
from support.programs import DEBUG, ROOT, TRIAGE, from_debian, run, triage

EVERYTHING = "a.tar b.tar private write create chmod socket execute signal"


@pytest.fixture(scope="module")
def trespasser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trespass")
    shown = triage("ls", "--sandbox=show", save(folder / "cpu", profile("cpu", 0))).stderr
    if "not available" in shown:
        pytest.skip(f"needs a kernel with seccomp and Landlock: {shown}")
    assert "seccomp forbids" in shown and re.search(r"Landlock \d+ confines", shown)
    run(from_debian("cc"), "-shared", "-fPIC", "-D_GNU_SOURCE", ROOT / "tests/cli/fixtures/trespass.c",
        "-o", folder / "trespass.so")
    return {**os.environ, "LD_PRELOAD": str(folder / "trespass.so"),
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


@pytest.fixture
def could(trespasser, tmp_path):
    """What each process that read an archive was able to do."""
    unpacked(tmp_path, {"a.tar": tar(consul()), "b.tar": tar(consul()), "private": "", "program": "no program"})
    (tmp_path / "program").chmod(0o755)

    def attempt(*arguments, program=TRIAGE):
        done = run(program, *arguments, cwd=tmp_path, env=trespasser, input="top > out\n")
        return sorted(re.findall(r"^could: ?(.*)", done.stderr, re.MULTILINE))
    return attempt


def test_without_the_sandbox_everything_works(could):
    assert could("a.tar", "--sandbox=off") == [EVERYTHING]


@pytest.mark.parametrize("command", [
    "a.tar", "a.tar -o out.html --sandbox=require", "top a.tar", "peek a.tar .", "logs a.tar", "ls a.tar",
    "flame a.tar -o out.svg", "export a.tar -o out", "shell a.tar", "rules explain 1 a.tar",
])
def test_a_parser_can_only_read_its_input(could, command):
    assert could(*command.split()) == ["a.tar"]


def test_a_worker_can_only_read_its_own_bundle(could):
    assert could("a.tar", "b.tar", "--reports", "reports") == ["a.tar", "b.tar"]


def test_redact_can_only_read_its_input(could, tmp_path):
    assert could("redact", "a.tar", "-o", "copy", program=DEBUG) == ["a.tar"]
    assert "consul layout" in triage("ls", tmp_path / "copy").stdout


def test_the_shell_reads_and_writes_what_a_line_names(tmp_path):
    unpacked(tmp_path, {"now": profile("cpu", 9, 100), "file": profile("cpu", 0, 30), "in/cpu": profile("cpu", 0, 45)})
    lines = "base=file\ntop > one\nbase in\ntop --format tsv -o two\ntop --base file >three\n"
    triage("shell", "now", input=lines, cwd=tmp_path)
    assert [re.search(r"\b(\d+)(ns|\t)", (tmp_path / name).read_text())[1] for name in ("one", "two", "three")] == [
        "70", "55", "70"]


def test_a_batch_follows_no_link_out_of_its_folder(tmp_path):
    unpacked(tmp_path, {"elsewhere": profile("cpu", 0), "tickets/1": profile("cpu", 0)})
    (tmp_path / "tickets/2").symlink_to("1")
    (tmp_path / "tickets/3").symlink_to("../elsewhere")
    done = triage("--batch", "tickets", "--format=json", cwd=tmp_path)
    assert re.findall(r'"path":"(.*?)"', done.stdout) == ["tickets/1", "tickets/2"]
    assert "tickets/3: it is a link out of the folder" in done.stderr
