"""What is done on a second thread gives the same result as on one. tests/threads runs this under ThreadSanitizer."""

import gzip
import io
import random
import re
import tarfile

import pytest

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


def test_calls_that_two_threads_count_add_up(tmp_path):
    lines = [f"main;a{number % 150};b{number // 150};leaf {number + 1}\n" for number in range(150 * 150)]
    (tmp_path / "large.folded").write_text("".join(lines))
    rows = triage("peek", tmp_path / "large.folded", "^main$", "--format=tsv").stdout.splitlines()[1:]
    assert sorted(rows) == sorted(f"{sum(range(a + 1, len(lines) + 1, 150))}\tmain\ta{a}" for a in range(150))


def test_rules_that_load_beside_the_bundle_judge_as_those_that_load_first(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    (tmp_path / "none.yaml").write_text("rules: []\n")
    first = report(tmp_path / "shop", "--rules", tmp_path / "none.yaml")["findings"]
    beside = report(tmp_path / "shop")["findings"]
    assert beside and [finding["title"] for finding in beside] == [finding["title"] for finding in first]


@pytest.mark.parametrize("damage", [None, "cut off", "fails its checksum"])
def test_an_archive_that_is_inflated_ahead_gives_every_file_and_then_its_damage(tmp_path, damage):
    chance, tar = random.Random(1), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        for number in range(14):
            files = {f"{number}.bin": chance.randbytes(1 << 20) if number % 2 else bytes(1 << 20),
                     f"{number}.folded": f"main;work{number} 1\n".encode()}
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    packed = b"".join(gzip.compress(part, 1) for part in (tar.getvalue()[:11 << 20], tar.getvalue()[11 << 20:]))
    damaged = {None: packed, "cut off": packed[:-100_000], "fails its checksum": packed[:-8] + bytes(8)}
    (tmp_path / "large.tar.gz").write_bytes(damaged[damage])
    shown = triage("folded", tmp_path / "large.tar.gz", "--target=all")
    assert set(re.findall(r"work(\d+) 1", shown.stdout)) == set(map(str, range(13 if damage == "cut off" else 14)))
    assert damage in shown.stderr if damage else shown.stderr == ""
