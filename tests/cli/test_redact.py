"""cprof-debug redact."""

import gzip
import hashlib
import io
import json
import tarfile
import zipfile

import pytest

from support.leaks import assert_manifest_true, inflated, members
from support.programs import DEBUG, run, shared, triage
from support.servers import clean_environment

LOG = b"[INFO] customer 4711 logged in: password=hunter2\r\nno final newline"
MASKED = b"[INFO] customer **** logged in: password=*******\r\nno final newline"


def redact(*arguments, **options):
    return run(DEBUG, "redact", *arguments, "--redact", r"customer (\d+)", env=clean_environment(), **options)


def tar_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(content), 1772359200
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


HEAD = {"format": 1, "tool": {"name": "cprof-debug"}, "redactions": {"password": 2}}
FILES = {"files": [{"path": "a/app.log", "size": len(LOG), "sha256": hashlib.sha256(LOG).hexdigest()}]}


def test_our_manifest_stays_first_and_true(tmp_path):
    manifest = json.dumps(HEAD | FILES).encode()
    (tmp_path / "in").write_bytes(tar_of({"top/a/app.log": LOG, "top/manifest.json": manifest}))
    done = redact(tmp_path / "in", "-o", tmp_path / "out")
    assert "redacted 2 secrets (1 password, 1 pattern)" in done.stderr
    files = members(tmp_path / "out")
    assert list(files) == ["manifest.json", "a/app.log"] and files["a/app.log"] == MASKED
    assert assert_manifest_true(files)["redactions"] == {"password": 3, "pattern": 1}
    with tarfile.open(tmp_path / "out") as tar:
        assert tar.getmember("top/a/app.log").mtime == 1772359200
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_a_partial_folder_keeps_its_journal(tmp_path):
    (tmp_path / "b.partial/a").mkdir(parents=True)
    (tmp_path / "b.partial/a/app.log").write_bytes(LOG)
    (tmp_path / "b.partial/manifest.json").write_text(f'{json.dumps(HEAD)}\n{json.dumps(FILES)}\n{{"cut')
    redact(tmp_path / "b.partial", "-o", tmp_path / "out")
    _, second = map(json.loads, members(tmp_path / "out")["manifest.json"].splitlines())
    assert second["files"][0]["sha256"] == hashlib.sha256(MASKED).hexdigest()


def test_archives_within_archives_are_opened_and_names_made_safe(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("top/manifest.json", '{"theirs":  1}')
        archive.writestr("top/inner.tar.gz", tar_of({"../../customer 4711.log.gz": gzip.compress(LOG)}))
    redact(tmp_path / "in.zip", "-o", tmp_path / "out")
    files = members(tmp_path / "out")
    assert gzip.decompress(files.pop("inner.tar.gz/customer ****.log.gz")) == MASKED
    assert files == {"manifest.json": b'{"theirs":  1}'}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_single_file_streams_through(encoding):
    done = redact("-", "-o", "-", input=LOG.decode().encode(encoding), encoding=None)
    assert done.stdout == MASKED.decode().encode(encoding)


def test_a_cut_off_archive_gives_what_it_had(tmp_path):
    noise = b"".join(hashlib.sha256(bytes([i, j])).hexdigest().encode() + b"\n" for i in range(99) for j in range(99))
    (tmp_path / "in").write_bytes(tar_of({"top/app.log": LOG, "top/big.gz": gzip.compress(noise)})[:-9000])
    assert "cut off" in redact(tmp_path / "in", "-o", tmp_path / "out", status=1).stderr
    files = members(tmp_path / "out")
    assert files["app.log"] == MASKED
    assert len(inflated(files["big.gz"])) > len(noise) / 2 and noise.startswith(inflated(files["big.gz"]))


@pytest.mark.parametrize("arguments, words", [
    (["in"], "usage:"), (["in", "-o", "new", "--what"], "no option --what"),
    (["missing", "-o", "new"], "No such file"),
    (["in", "-o", "in"], "--force"), (["in", "-o", "empty"], "is a folder"), (["empty", "-o", "new"], "no file in it"),
    (["in", "-o", "new", "--redact", "("], "not a regular expression"), (["in", "-o", "no/new"], "No such file"),
])
def test_a_mistake_gets_one_sentence_and_writes_nothing(tmp_path, arguments, words):
    (tmp_path / "in").write_bytes(LOG)
    (tmp_path / "empty").mkdir()
    (message,) = redact(*arguments, cwd=tmp_path, status=2).stderr.splitlines()
    assert words in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "in"] and (tmp_path / "in").read_bytes() == LOG


def test_a_file_may_be_redacted_in_place(tmp_path):
    (tmp_path / "in").write_bytes(LOG)
    redact(tmp_path / "in", "-o", tmp_path / "in", "--force")
    assert (tmp_path / "in").read_bytes() == MASKED


@pytest.mark.parametrize("case", ["consul-04", "vault-02"])
def test_a_vendors_bundle_without_secrets_comes_out_as_it_went_in(tmp_path, case):
    (bundle,) = shared(f"incidents/{case}").glob("*.tar.gz")
    redact(bundle, "-o", tmp_path / "out")
    before, after = members(bundle), members(tmp_path / "out")
    assert [(name, content[:2], inflated(content)) for name, content in after.items()] == [
        (name, content[:2], inflated(content)) for name, content in before.items()]


def test_series_that_differ_only_in_a_masked_label_stay_apart(tmp_path):
    for minute in range(3):
        snapshot = tmp_path / f"in/2026-03-01T10-0{minute}-00Z"
        snapshot.mkdir(parents=True)
        (snapshot / "metrics.prom").write_text("# TYPE errors_total counter\n" + "".join(
            f'errors_total{{who="customer {number}",token="made-up-{token}"}} {minute * rise}\n'
            for number, token, rise in [(11, "a", 6000), (12, "a", 60), (12, "b", 0)][::(-1) ** minute]))
    redact(tmp_path / "in", "-o", tmp_path / "out.tar.gz")
    values = {}
    for line in triage("metrics", tmp_path / "out.tar.gz", "--format=tsv").stdout.splitlines():
        if "errors_total" in line:
            values.setdefault(line.split("\t")[1], []).append(int(line.split("\t")[-1]))
    assert sorted(values.values()) == [[0, 0, 0], [0, 60, 120], [0, 6000, 12000]]
    assert "made-up" not in str(values)
