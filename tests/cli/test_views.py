"""What holds for every view, whatever it prints."""

import os
import re
import subprocess
import unicodedata

import pytest

from support import made_up
from support.programs import TRIAGE, triage

VIEWS = [
    "top", "top --by line", "tree", "peek .", "list .", "traces --lines", "tags", "goroutines", "metrics",
    "logs --templates", "ls",
]
UNFITTED = ["logs", "folded", "top --format tsv", "tree --format tsv", "metrics --format tsv", "ls --format tsv",
            "goroutines --format json", "export --format speedscope", "top --target nobody"]
TRICKS = "\x1b]0;title\x07\x1b[2J\x9b1m\u202e\x08\x7f"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Two targets with control characters, wide characters and a stray byte in all that a view may print."""
    folder = tmp_path_factory.mktemp("hostile")
    text = f"x{TRICKS}注文{'长' * 60}"
    for target in (folder / f"a{TRICKS}", folder / f"b{TRICKS}"):
        target.mkdir()
        frames = [(f"main.{text}\r\n\t\udcff{depth}", f"/src/{text}.go", 3) for depth in range(3)]
        profile = made_up.pprof([f"{text}/{text}", "cpu/nanoseconds"], [(frames, [1, 5], {text: text})])
        (target / f"cpu{TRICKS}.prof").write_bytes(profile)
        (target / "dump.txt").write_text(made_up.dump().replace("worker", text).replace("Start", text))
        (target / "metrics.prom").write_text(made_up.metrics(0).replace("200", text))
        (target / f"{TRICKS}.log").write_text(made_up.log(1, made_up.START).replace("lock", text))
        (target / f"{TRICKS}.bin").write_bytes(b"\0\1\2")
    return folder


def columns(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


@pytest.mark.parametrize("view", VIEWS + UNFITTED)
def test_control_characters_are_shown_and_not_sent(view, hostile):
    name, *options = view.split()
    done = triage(name, hostile, *options, status=2 if "nobody" in view else 0, encoding=None)
    printed = (done.stdout + done.stderr).decode()
    assert "x1b" in (done.stderr if "nobody" in view else done.stdout).decode()
    assert re.findall("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", printed) == []


@pytest.mark.parametrize("width", [40, 80])
@pytest.mark.parametrize("view", VIEWS)
def test_lines_fit_the_terminal(view, width, hostile):
    name, *options = view.split()
    printed = triage(name, hostile, *options, env=dict(os.environ, COLUMNS=str(width))).stdout
    assert width - 10 < max(map(columns, printed.splitlines())) <= width


def test_the_version_is_printed():
    assert re.fullmatch(r"cprof-triage \d+\.\d+\.\d+\n", triage("--version").stdout)


@pytest.mark.parametrize("view", ["top", "logs", "export"])
def test_a_closed_pipe_is_no_error(view, hostile):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([TRIAGE, view, hostile, "--quiet"], stdout=writing, stderr=subprocess.PIPE, timeout=120)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_profile_cannot_name_a_file_outside_the_source_folder(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "private.txt").write_text("not for the ticket\n")
    paths = ["../private.txt", "x/../../private.txt", str(tmp_path / "private.txt")]
    samples = [([(f"f{number}", path, 1)], [1]) for number, path in enumerate(paths)]
    (tmp_path / "cpu.prof").write_bytes(made_up.pprof(["samples/count"], samples))
    printed = triage("list", tmp_path / "cpu.prof", "f", "--source", tmp_path / "src").stdout
    assert printed.count("not under --source") == 3
    assert "ticket" not in printed


@pytest.mark.parametrize("view", VIEWS)
def test_the_largest_numbers_overflow_nothing(view, tmp_path):
    most = 2**63 - 1
    samples = [([("a", "f", 2**32 - 1), "b"], [value], {"bytes": value}) for value in (most, most, -most - 1, -1)]
    made_up.write_shop(tmp_path, steps=1)
    for number, (at, seconds) in enumerate([(most // 10**9, most // 10**9), (-most // 10**9 + 1, 0), (1, 0)]):
        for kind in ("cpu/nanoseconds", "goroutine/count"):
            (tmp_path / f"{kind[:3]}{number}.prof").write_bytes(made_up.pprof([kind], samples, at, seconds))
    name, *options = view.split()
    assert triage(name, tmp_path, *options).stdout


def test_the_lighter_callers_share_a_row_on_a_terminal(tmp_path):
    samples = [([f"caller{weight}", "leaf"], [weight]) for weight in range(1, 21)]
    (tmp_path / "cpu.prof").write_bytes(made_up.pprof(["samples/count"], samples))
    narrowed = triage("peek", tmp_path / "cpu.prof", "leaf", env=dict(os.environ, COLUMNS="80")).stdout
    assert re.search(r"← caller9\n +36 +17.1% +← 8 more", narrowed)
    assert "← caller1\n" in triage("peek", tmp_path / "cpu.prof", "leaf", "-n", "0").stdout
