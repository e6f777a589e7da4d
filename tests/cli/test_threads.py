"""Work on other threads gives the same result as on one. tests/threads runs this under ThreadSanitizer."""

import gzip
import hashlib
import io
import os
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


def digest(text):
    """pytest takes minutes to show how two long outputs differ."""
    return hashlib.sha256(text.encode()).hexdigest()


def use_one_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def large_profile(types, step):
    """Over 256 KiB when inflated, the size from which a file is decoded on another thread."""
    chance = random.Random(step)
    samples = [([f"main.f{chance.randrange(300)}" for _ in range(30)], [1 + chance.randrange(9999)] * len(types))
               for _ in range(5000)]
    return made_up.pprof(types, samples, at=made_up.START + 30 * step)


@pytest.fixture(scope="module")
def large_files(tmp_path_factory):
    """More files than the decode queue holds, with every shape of evidence."""
    folder = tmp_path_factory.mktemp("large")
    for step in range(2):
        (folder / f"heap-{step}.prof").write_bytes(large_profile(["inuse_space/bytes"], step))
    for step in range(18):
        series = "".join(f'queue_length{{step="{step}",padding="{"x" * 500}{number}"}} {number} 1772359200000\n'
                         for number in range(600))
        (folder / f"metrics-{step}.prom").write_text(series)
    lines = "2026-03-01T10:00:00.000Z [WARN] http: slow: method=GET url=/v1/cart latency=2s\n" * 4000
    (folder / "app.log.gz").write_bytes(gzip.compress((lines + "panic: out of stock\n\n" + made_up.dump()).encode()))
    (folder / "cpu.folded").write_text("".join(f"main;{'step;' * 60}work{number} 1\n" for number in range(1000)))
    (folder / "config.json").write_text('{"padding": "%s"}' % ("x" * 300_000))
    return folder


@pytest.mark.parametrize("view", [["traces", "--profile=heap"], ["folded"], ["goroutines"], ["metrics"],
                                  ["logs", "--templates"], ["requests"], ["--format=json"]], ids=" ".join)
def test_large_files_give_the_same_output_on_one_cpu_and_on_all(large_files, view):
    on_all = triage(*view, large_files)
    on_one = triage(*view, large_files, preexec_fn=use_one_cpu)
    assert on_all.stdout and on_all.stderr == on_one.stderr
    assert digest(on_all.stdout) == digest(on_one.stdout)
    if view == ["--format=json"]:
        assert "out of stock" in on_all.stdout
    else:
        # Files that the user names are decoded one after another, into the bundle's own pool.
        names = sorted(path.name for path in large_files.iterdir())
        assert digest(triage(*view, *names, cwd=large_files).stdout) == digest(on_all.stdout)


@pytest.fixture(scope="module")
def many_stacks(tmp_path_factory):
    """Enough distinct stacks for attribution, the wait graphs and the sums by function to be split among threads."""
    folder, chance = tmp_path_factory.mktemp("stacks"), random.Random(1)

    def path():
        return [made_up.SERVE, *(made_up.cart(f"step{chance.randrange(200)}", 5) for _ in range(3))]
    cpu = [([*path(), made_up.cart(f"leaf{number % 7}", 9)], [10_000_000]) for number in range(21_000)]
    (folder / "cpu.prof").write_bytes(made_up.pprof(["cpu/nanoseconds"], cpu, at=made_up.START, seconds=60))
    waiters = [([*path(), made_up.cart("Add", 21), made_up.LOCK, made_up.PARK], [1]) for _ in range(1500)]
    holder = ([made_up.SERVE, made_up.cart("Add", 23), made_up.RECEIVE, made_up.PARK], [1])
    for step in range(5):
        snapshot = made_up.pprof(["goroutine/count"], [*waiters[:1100 + 100 * step], holder], made_up.START + 15 * step)
        (folder / f"goroutine-{step}.prof").write_bytes(snapshot)
    return folder


@pytest.mark.parametrize("view, expected", [(["--format=json"], "wait behind cart.Add"), (["tree"], "cart.leaf6"),
                                            (["folded"], "cart.leaf6 10000000")], ids=["json", "tree", "folded"])
def test_many_stacks_give_the_same_output_on_one_cpu_and_on_all(many_stacks, view, expected):
    on_all = triage(*view, many_stacks).stdout
    assert re.search(expected, on_all)
    assert digest(on_all) == digest(triage(*view, many_stacks, preexec_fn=use_one_cpu).stdout)


@pytest.mark.parametrize("form", ["two members", "bad checksum"])
def test_a_large_gzip_file_that_cannot_be_inflated_at_once_is_streamed(tmp_path, form):
    first, second = (f"2026-03-01T10:00:00.000Z [INFO] {word}\n".encode() * 10_000 for word in ("early", "later"))
    whole = gzip.compress(first + second)
    files = {"two members": gzip.compress(first) + gzip.compress(second),
             "bad checksum": whole[:-8] + bytes(4) + whole[-4:]}
    (tmp_path / "app.log.gz").write_bytes(files[form])
    shown = triage("logs", "--templates", tmp_path)
    assert len(re.findall(r"10,000 .*(early|later)", shown.stdout)) == 2
    assert ("fails its checksum" in shown.stderr) == (form == "bad checksum")


def test_files_that_are_inflated_on_other_threads_count_towards_the_input_size(tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.log.gz").write_bytes(gzip.compress(b"2026-03-01T10:00:00Z [INFO] done\n" * 20_000))
    problems = report(tmp_path, "--max", "input-size=2MB")["problems"]
    assert any("too large when unpacked" in problem["message"] for problem in problems)
