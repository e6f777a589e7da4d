"""One bundle's report: its formats, its schema, its fingerprints and its length."""

import fcntl
import os
import pty
import struct
import subprocess
import termios

import jsonschema
import pytest

from support import made_up
from support.programs import TRIAGE, report, shared, triage
from support.reports import SCHEMA, valid_lines, write_busy


def test_the_schema_is_one_and_refuses_a_wrong_report(tmp_path):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    text = triage(write_busy(tmp_path / "cpu.prof", "main.work"), "--format=json").stdout
    assert valid_lines(text)
    for wrong in (text.replace('"verdict"', '"outcome"'), text.replace('"culprit"', '"extra":1,"culprit"')):
        with pytest.raises(jsonschema.ValidationError):
            valid_lines(wrong)


def test_every_incident_gives_a_valid_report_that_fits_a_screen(tmp_path):
    bundles = [str(path) for path in sorted(shared("incidents").glob("*/bundle.tar.gz"))]
    baseline = shared("incidents/shop-01/bundle.tar.gz")
    reports = valid_lines(triage(*bundles, "--format=json", "--baseline", baseline, timeout=900).stdout)
    assert [each["bundle"]["path"] for each in reports] == bundles
    assert any(each["changes"] for each in reports)
    assert [each["changes"] for each in reports if "shop-01" in each["bundle"]["path"]] == [[]]
    triage(*bundles, "--reports", tmp_path, timeout=900)
    lengths = [len(path.read_text().splitlines()) for path in tmp_path.iterdir()]
    assert len(lengths) == len(bundles) and max(lengths) <= 36


@pytest.mark.parametrize("name, start", [("r.md", "## "), ("R.JSON", "{"), ("r.jsonl", "{"), ("r.log", "cpu.prof")])
def test_the_extension_chooses_the_format_unless_one_is_named(tmp_path, name, start):
    write_busy(tmp_path / "cpu.prof", "main.work")
    assert triage("cpu.prof", "-o", name, cwd=tmp_path).stdout == ""
    assert (tmp_path / name).read_text().startswith(start)
    triage("cpu.prof", "-o", name, "--format", "text", cwd=tmp_path)
    assert (tmp_path / name).read_text().startswith("cpu.prof")


def test_the_baseline_is_not_written_over(tmp_path):
    good, bad = (write_busy(tmp_path / name, "main.work") for name in ("good", "bad"))
    assert "is an input" in triage(bad, "--baseline", good, "-o", good, status=2).stderr


SAME_BUG = [
    ["example.com/shop/db.Scan", "example.com/shop/db.Scan.func1", "example.com/shop/db.Scan.func12.3",
     "example.com/shop/v2/db.Scan", "example.com/app/vendor/example.com/shop/db.Scan",
     "example.com/shop/db.Scan-range1", "example.com/shop/db.Scan[go.shape.[]int]",
     "example.com/shop/db.Scan[...].func2"],
    ["example.com/shop/db.Scan2"],
    ["example.com/shop/db.(*Tx).Scan", "example.com/shop/db.(*Tx[go.shape.string]).Scan"],
    ["example.com/shop/db.function1"],
    ["example.com/yaml%2ev2.Parse", "example.com/yaml%2ev3.Parse"],
    ["db::Scan()::{lambda()#1}::operator()", "db::Scan()::{lambda()#4}::operator()"],
    ["scan_rows", "scan_rows.constprop.0", "scan_rows.isra.3.cold"],
    ["Shop.Db+<>c__DisplayClass3_0.<Scan>b__0", "Shop.Db+<>c__DisplayClass7_1.<Scan>b__2"],
]


def test_a_fingerprint_names_the_bug_and_not_the_occasion(tmp_path):
    names = [name for group in SAME_BUG for name in group]
    for number, name in enumerate(names):
        write_busy(tmp_path / f"host-{number}", name, cores=0.7 + number, at=made_up.START + 3600 * number)
    findings = [each["findings"][0] for each in valid_lines(triage("--batch", tmp_path, "--format=json").stdout)]
    groups = {}
    for name, finding in zip(names, findings):
        groups.setdefault(finding["fingerprint"], []).append(name)
    assert list(groups.values()) == SAME_BUG
    assert findings[0]["fingerprint"] == "251e572790470282", "teams keep fingerprints, so they may never change"


def test_a_panic_is_told_by_its_message_without_its_values(tmp_path):
    def fingerprint(client, message):
        (tmp_path / "app.log").write_text(f"2026/01/05 09:00:00 http: panic serving {client}: {message}\n" * 3)
        return report(tmp_path / "app.log")["findings"][0]["fingerprint"]

    first = fingerprint("10.0.0.9:51234", "index out of range [3] with length 3")
    assert first == fingerprint("10.7.0.1:40000", "index out of range [12] with length 5")
    assert first != fingerprint("10.0.0.9:51234", "assignment to entry in nil map")


def on_screen(columns, rows, *arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"} | {"NO_COLOR": "1"}
    with subprocess.Popen([TRIAGE, *arguments], stdout=theirs, env=environment), open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        try:
            while chunk := screen.read(4096):
                shown += chunk
        except OSError:  # how a terminal says that the program has gone
            pass
    return shown.decode().splitlines()


@pytest.mark.parametrize("columns, rows", [(80, 24), (100, 30), (200, 50)])
def test_many_findings_and_changes_fit_the_screen(tmp_path, columns, rows):
    for host in range(10):
        made_up.write_shop(tmp_path / f"fleet/web-{host}")
        write_busy(tmp_path / f"fleet/worker-{host}/profile.prof", f"main.job{'s' * host}")
    good = write_busy(tmp_path / "good.prof", "main.idle", cores=0.1)
    assert len(report(tmp_path / "fleet")["findings"]) >= 10
    lines = on_screen(columns, rows, tmp_path / "fleet", "--baseline", good)
    assert rows / 2 < sum(max(1, -(-len(line) // columns)) for line in lines) < rows
    assert all(part in "\n".join(lines) for part in ("1. worker-", "Next:", "See:", "changes since", "more, which"))


def test_a_fault_that_targets_share_is_told_once_in_every_format(tmp_path):
    for host in range(7):
        made_up.write_shop(tmp_path / f"fleet/web-{host}")
    whole = report(tmp_path / "fleet")
    jsonschema.validate(whole, SCHEMA)
    assert len(whole["findings"]) == len(report(tmp_path / "fleet/web-0")["findings"])
    first = whole["findings"][0]
    assert [finding["target"] for finding in [first, *first["alike"]]] == [f"web-{host}" for host in range(7)]
    text = triage(tmp_path / "fleet").stdout
    assert "1. All 7 targets: " in text
    assert "those of web-0. The same is on web-1, web-2, web-3, web-4 and 2 more" in text
    assert "web-6" in triage(tmp_path / "fleet", "--format=markdown").stdout
    explained = triage("rules", "explain", first["rule"], tmp_path / "fleet").stdout
    assert explained.count(first["title"]) == 7


def test_a_lone_trace_of_a_later_go_is_explained(tmp_path):
    (tmp_path / "trace.out").write_bytes(b"go 1.99 trace\0\0\0" + bytes(20))
    for view in ((), ("top",)):
        said = triage(*view, tmp_path / "trace.out", status=2).stderr
        assert "Go 1.99" in said and "go tool trace" in said and "not a bundle" not in said
