"""What is done on a second thread gives the same result as on one. tests/threads runs this under ThreadSanitizer."""

import re

from support import made_up
from support.programs import report, triage


def test_a_log_of_many_batches_keeps_every_line_and_its_dump(tmp_path):
    lines = [f"2026-03-01T10:00:{number // 1000:02}.000Z [INFO] http: done: method=GET url=/v1/{name} latency=2ms\n"
             for number in range(20_000) for name in ("a", "b")]
    lines.insert(25_000, made_up.dump())
    lines.append("2026-03-01T10:00:59.000Z [ERROR] store: the very last line\n")
    (tmp_path / "app.log").write_text("".join(lines))
    shown = triage("logs", "--templates", tmp_path / "app.log").stdout
    assert re.search(r"40,000 .*http: done", shown) and "the very last line" in shown
    assert "cart.Add" in triage("goroutines", tmp_path / "app.log").stdout
    assert report(tmp_path / "app.log")["problems"] == []


def test_rules_that_load_beside_the_bundle_judge_as_those_that_load_first(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    (tmp_path / "none.yaml").write_text("rules: []\n")
    first = report(tmp_path / "shop", "--rules", tmp_path / "none.yaml")["findings"]
    beside = report(tmp_path / "shop")["findings"]
    assert beside and [finding["title"] for finding in beside] == [finding["title"] for finding in first]
