"""However a bundle is packed, it reads the same; and damage costs only what it touches."""

import bz2
import gzip
import lzma
import os
import random
import subprocess
import tarfile
import zipfile

import pytest

from support.attachments import (
    consul, encoded, folder, log, members, points, profile, save, tar, under, unpacked, zipped,
)
from support.programs import from_debian, run, triage
from support.tables import top

FILES = under("consul-debug-1/", consul())


def shuffled(files):
    return dict(random.Random(1).sample(list(files.items()), len(files)))


def zstd(content):
    return run(from_debian("zstd"), "-c", input=content, encoding=None).stdout


def streamed_zip(files):
    """As a zip is written to a pipe: each file's size follows its data."""
    class Pipe(bytearray):
        def write(self, data):
            self.extend(data)
            return len(data)

        def flush(self):
            pass

    out = Pipe()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, encoded(content))
    return bytes(out)


PACKINGS = {
    "gzip": lambda: gzip.compress(tar(FILES)),
    "gzip twice": lambda: gzip.compress(gzip.compress(tar(FILES))),
    "zstd": lambda: zstd(tar(FILES)),
    "xz": lambda: lzma.compress(tar(FILES)),
    "bzip2": lambda: bz2.compress(tar(FILES)),
    "zip": lambda: zipped(FILES),
    "stored zip": lambda: zipped(FILES, zipfile.ZIP_STORED),
    "streamed zip": lambda: streamed_zip(FILES),
    "tar in a zip": lambda: zipped({"ticket/bundle.tgz": gzip.compress(tar(FILES))}),
    "zip in a tar": lambda: tar({"bundle.zip": zipped(FILES)}),
    "no top folder": lambda: tar(consul()),
    "more top folders": lambda: tar(under("/home/ann/tïcket 7/renamed/", consul())),
    "dot prefixes": lambda: tar(under("./", FILES)),
    "backslashes": lambda: zipped({path.replace("/", "\\"): content for path, content in FILES.items()}),
    "another order": lambda: tar(shuffled(FILES)),
    "macOS": lambda: zipped({**FILES, "__MACOSX/consul-debug-1/._profile.prof": b"\0\5\26\7",
                             "consul-debug-1/._profile.prof": b"\0\5\26\7", ".DS_Store": b"\0"}),
}


def account(path, **options):
    done = triage("ls", path, **options)
    return done.stdout.split(" · ", 1)[1], done.stderr


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    listing, said = account(unpacked(tmp_path_factory.mktemp("plain"), FILES))
    assert listing.startswith("consul layout · 11 files · 30s from 2026-03-01T10:00:00Z\n") and not said
    return listing, said


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_changes_nothing(packing, plain, tmp_path):
    assert account(save(tmp_path / "attachment.txt", PACKINGS[packing]())) == plain


@pytest.mark.parametrize("packing", ["gzip", "zip"])
def test_a_pipe_is_read_and_its_log_read_again(packing, plain, tmp_path):
    path = save(tmp_path / "bundle", PACKINGS[packing]())
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert account("-", stdin=cat.stdout) == plain
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert triage("logs", "-", stdin=cat.stdout).stdout == FILES["consul-debug-1/consul.log"]


def test_loose_files_are_one_bundle_and_a_missing_one_is_a_problem(tmp_path):
    paths = [save(tmp_path / f"{name}/cpu", profile("cpu", second, seconds=5)) for name, second in (("a", 0), ("b", 5))]
    table = top(*paths, tmp_path / "gone")
    assert table.total == 200
    assert "gone: No such file or directory" in table.said


@pytest.mark.parametrize("packing", ["gzip", "zstd", "xz", "zip"])
def test_a_download_cut_short_keeps_what_arrived(packing, tmp_path):
    files = {**FILES, "consul-debug-1/z.bin": random.Random(1).randbytes(600_000)}
    compress = {"gzip": gzip.compress, "zstd": zstd, "xz": lzma.compress}.get(packing)
    whole = compress(tar(files)) if compress else zipped(files)
    table = top(save(tmp_path / "bundle", whole[:-100_000]))
    assert table.total == 100
    assert "cut off" in table.said


def test_a_bundle_cut_anywhere_is_refused_or_partly_read_and_never_passes_for_whole(tmp_path):
    whole = gzip.compress(tar(FILES), mtime=0)
    for length in range(1, len(whole), 61):
        done = triage("ls", save(tmp_path / "bundle", whole[:length]), status=(0, 2))
        assert "cut off" in done.stdout + done.stderr or length < 3


def test_a_cut_log_keeps_its_lines_and_a_cut_number_is_not_used(tmp_path):
    text = log("one", "two")
    assert members(save(tmp_path / "a", tar({"a.log": text})[:512 + len(text) - 20]))["a.log"].content == "2 lines"
    text = "# TYPE a gauge\na 1 1772359200000\nb 1234\n"
    assert points(save(tmp_path / "b", tar({"m": text})[:512 + len(text) - 3])) == [("", "10:00:00.000", 1)]


def test_a_damaged_member_costs_only_itself(tmp_path):
    files = consul()
    files[f"{folder(0)}/heap.prof"] = files[f"{folder(0)}/heap.prof"][:40]
    files[f"{folder(10)}/heap.prof"] = "Could not enable CPU profiling: cpu profiling already in use\n"
    files["mutex.prof"] = ""
    files["block.prof"] = {"errors": ["permission denied"]}
    files["inner.zip"] = zipped({"noise": random.Random(1).randbytes(999)})[:500]
    table = top("--profile", "heap", save(tmp_path / "bundle", tar(files)))
    assert table.total == 1020
    listing = triage("ls", tmp_path / "bundle").stdout
    for words in ("the compressed data is cut off", '"Could not enable CPU profiling: cpu profiling already in use"',
                  "mutex.prof: it is not a profile: it is empty", '"permission denied"',
                  "inner.zip: files may be missing"):
        assert words in listing


def test_a_damaged_tar_header_costs_only_its_file(tmp_path):
    whole = bytearray(tar({"a.log": log("a"), "b.log": log("b"), "c.log": log("c")}))
    whole[1024 + 150] ^= 1
    done = triage("logs", save(tmp_path / "bundle", bytes(whole)))
    assert log("a") in done.stdout and log("c") in done.stdout
    assert "a part of the archive is damaged" in done.stderr


def packed_times(count):
    content = profile("cpu", 0)
    for _ in range(count):
        content = gzip.compress(content)
    return content


@pytest.mark.parametrize("content, words", [
    (None, "No such file or directory"),
    (b"", "it is empty"),
    (b"%PDF-1.7\n", "it is a PDF document"),
    (b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip archive; unpack it"),
    (random.Random(1).randbytes(5000), "binary data in no known format"),
    ("It was the best of services, it was the worst of services.\n" * 50, "text in no known format"),
    ({"name": "left-pad", "version": "1.0.0"}, "it is JSON, but holds no profile, metrics or log"),
    (log("up", "down").encode("utf-16-le"), "UTF-16 text without a byte-order mark"),
    (tar({"README": "hello", "a.json": {"a": 1}}), "no profile, metrics or log among its 2 files"),
    (tar({"a/" * 70 + "cpu": profile("cpu", 0)}), "too many folders deep"),
    (zipped({}), "there are no files in it"),
    (gzip.compress(tar(FILES))[:30], "cut off"),
    (packed_times(20), "packed too many times"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_what_cannot_be_read_gets_one_sentence(content, words, tmp_path):
    path = tmp_path / "attachment"
    if content is not None:
        save(path, content)
    done = triage("top", path, status=2)
    assert done.stderr.startswith(f"cprof-triage: {path}: ") and done.stderr.count("\n") == 1
    assert words in done.stderr and not done.stdout


def test_an_encrypted_zip_says_so(tmp_path):
    save(tmp_path / "cpu.prof", profile("cpu", 0))
    run(from_debian("zip"), "-P", "word", "bundle.zip", "cpu.prof", cwd=tmp_path)
    assert "encrypted; unpack it with its password" in triage("top", tmp_path / "bundle.zip", status=2).stderr


def test_links_and_pipes_are_not_followed_and_nothing_is_extracted(tmp_path):
    outside = save(tmp_path / "outside/secret.log", log("secret"))
    inside = unpacked(tmp_path / "inside", {"a.log": log("own")})
    (inside / "file.log").symlink_to(outside)
    (inside / "folder").symlink_to(outside.parent)
    os.mkfifo(inside / "pipe")
    with tarfile.open(tmp_path / "bundle.tar", "w") as archive:
        archive.add(inside, "../escaped")
    before = sorted(tmp_path.rglob("*"))
    for path in (inside, tmp_path / "bundle.tar"):
        assert triage("logs", path, cwd=inside).stdout == log("own")
        assert [name for name, member in members(path).items() if "never followed" in member.note] == [
            "file.log", "folder", "pipe"]
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r"),
])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end, tmp_path):
    texts = {"a.log": log("took 5µs"), "m.prom": '# TYPE a gauge\na{b="µ"} 1\n', "m.json": consul()["metrics.json"]}
    clean = unpacked(tmp_path / "clean", texts)
    saved = unpacked(tmp_path / "saved", {path: text.replace("\n", line_end).encode(encoding)
                                          for path, text in texts.items()})
    for view in (["logs"], ["metrics", "--format", "tsv"]):
        expected, found = triage(*view, clean), triage(*view, saved)
        assert "µ" in found.stdout and (found.stdout, found.stderr) == (expected.stdout, "")
