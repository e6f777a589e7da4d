"""An archive's oddities do no harm, and a file that is not what the manifest lists is reported."""

import gzip
import hashlib
import io
import os
import tarfile

import pytest

from support.attachments import encoded, log, members, profile, save, tar, under, unpacked, zipped
from support.limits import capped
from support.programs import TRIAGE, from_debian, report, run, triage

FILES = {"a.log": log("one", "two"), "1/heap.prof": profile("heap", 0), "notes.bin": b"\1\2" * 99_999}


def manifest(**more):
    entries = [{"path": path, "size": len(encoded(content)), "sha256": hashlib.sha256(encoded(content)).hexdigest()}
               for path, content in FILES.items()]
    return {"manifest.json": {"format": 1, "tool": {"name": "cprof-debug"}, "files": entries, **more}}


def mismatches(path):
    return [problem["file"] for problem in report(path)["problems"] if "checksum" in problem["message"]]


PACKINGS = {
    "tar.gz": lambda path, files: save(path, gzip.compress(tar(under("renamed/", files)))),
    "manifest last": lambda path, files: save(path, tar(dict(reversed(files.items())))),
    "vendor's name": lambda path, files: save(path, tar(under("consul-debug-1/", dict(reversed(files.items()))))),
    "zip": lambda path, files: save(path, zipped(files)),
    "folder": unpacked,
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_changed_file_is_reported_and_still_used(packing, tmp_path):
    pack, listed = PACKINGS[packing], manifest(outcome="complete")
    assert report(pack(tmp_path / "whole", {**listed, **FILES}))["problems"] == []
    changes = {"a.log": log("one"), "1/heap.prof": profile("heap", 0, 99), "notes.bin": FILES["notes.bin"][:-1] + b"x"}
    changed = pack(tmp_path / "changed", {**listed, **changes})
    assert mismatches(changed) == sorted(FILES)
    assert "99 B" in triage("top", changed).stdout


def test_a_manifest_that_comes_last_is_heeded_behind_large_files_and_in_a_pipe(tmp_path):
    changed = {**FILES, "a.log": log("eno", "two"), **manifest(outcome="complete")}
    large = save(tmp_path / "large", gzip.compress(tar({"0.bin": b"\1" * (65 << 20), **changed}), 1))
    assert mismatches(large) == ["a.log"]
    small = save(tmp_path / "small", tar(under("vault-debug-1/", changed)))
    piped = run("sh", "-c", 'cat "$1" | "$0" -', TRIAGE, small)
    assert "a.log: its checksum" in piped.stdout


def test_a_folder_is_verified_at_any_size(tmp_path):
    folder = unpacked(tmp_path, {**manifest(outcome="complete"), **FILES, "a.log": log("eno", "two"), "0.bin": ""})
    os.truncate(folder / "0.bin", 1 << 40)
    assert mismatches(folder) == ["a.log"]


def test_a_file_that_grew_before_the_collector_was_killed_is_no_mismatch(tmp_path):
    files = {**manifest(), **FILES, "a.log": log("one", "two", "three"), "notes.bin": b"\2\1" * 99_999}
    assert mismatches(unpacked(tmp_path, files)) == ["notes.bin"]


def archive_of(*entries):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, kind, content in entries:
            entry = tarfile.TarInfo(name)
            entry.type = kind
            if kind == tarfile.REGTYPE:
                entry.size = len(content)
            else:
                entry.linkname = content
            archive.addfile(entry, io.BytesIO(content.encode()))
    return out.getvalue()


def test_paths_that_lead_out_links_and_devices_are_only_names(tmp_path):
    kept = save(tmp_path / "kept.log", log("kept"))
    path = save(tmp_path / "inside/bundle.tar", archive_of(
        (str(kept), tarfile.REGTYPE, log("absolute")), ("../kept.log", tarfile.REGTYPE, log("above")),
        ("soft", tarfile.SYMTYPE, str(kept)), ("hard", tarfile.LNKTYPE, str(kept)),
        ("character", tarfile.CHRTYPE, ""), ("block", tarfile.BLKTYPE, ""), ("pipe", tarfile.FIFOTYPE, "")))
    lines = triage("logs", path, cwd=path.parent).stdout
    assert "absolute" in lines and "above" in lines and log("kept") not in lines
    assert sum("never followed" in member.note for member in members(path).values()) == 5
    assert kept.read_text() == log("kept") and sorted(tmp_path.rglob("*")) == [path.parent, path, kept]


def test_of_files_with_one_path_the_last_counts_in_every_view(tmp_path):
    path = save(tmp_path / "bundle.tar", archive_of(
        ("a.log", tarfile.REGTYPE, log("older")), ("a.log", tarfile.SYMTYPE, "b"),
        ("./a.log", tarfile.REGTYPE, log("last"))))
    assert triage("logs", path).stdout == log("last")
    assert "older" not in triage("logs", "--templates", path).stdout


@pytest.mark.parametrize("form", ["gnu", "pax"])
def test_the_holes_of_a_sparse_file_cost_nothing(form, tmp_path):
    os.truncate(save(tmp_path / "a.log", log("before the hole") * 999), 1 << 40)
    run(from_debian("tar"), "--sparse", f"--format={form}", "-cf", "bundle.tar", "a.log", cwd=tmp_path)
    assert "before the hole" in capped("logs", tmp_path / "bundle.tar", megabytes=200).stdout
