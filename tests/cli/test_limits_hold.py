"""Past a limit, the refusal is quick, costs little memory, and names the option that raises it."""

import gzip
import json
import random
import zipfile

import go_trace_seeds
import nettrace_seeds
import pytest

from support.attachments import log, profile, save, tar, zipped
from support.limits import adjustable, capped
from support.programs import DEBUG, triage
from support.protobuf import message

GOOD = {"a/cpu.prof": profile("cpu", 0)}
DUMP = "goroutine 1 [running]:\nmain.main()\n\t/main.go:1 +0x1\n\n"


def packed(content, times):
    return packed(gzip.compress(content), times - 1) if times else content


def pprof(stacks, inlined=1):
    """Location N is line N of main.work, `inlined` times over."""
    ids = sorted({id for stack in stacks for id in stack})
    return message(
        (1, message((1, 1), (2, 2))),
        *[(2, message((1, bytes(stack)), (2, 1))) for stack in stacks],
        *[(4, message((1, id), *[(4, message((1, id), (2, id)))] * inlined)) for id in ids],
        *[(5, message((1, id), (2, 3))) for id in ids],
        *[(6, text) for text in (b"", b"cpu", b"nanoseconds", b"main.work")])


def distinct_stacks(count, depth):
    choose = random.Random(1).choices
    return [choose(range(1, 100), k=depth) for _ in range(count)]


def bundle(files):
    return tar({**GOOD, **files})


def aliases(levels):
    return "anchors:\n  - &a0 [1]\n" + "".join(f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels))


LS, RULES = ["ls", "FILE"], ["rules", "check", "FILE"]

# The command, its input, a lower limit where the usual one takes long to reach, and one that lets the input through.
CASES = {
    "memory": (LS, lambda: bundle({"b": pprof(distinct_stacks(4000, 50), inlined=50)}), "24MiB", "1GiB"),
    "input-size": (LS, lambda: gzip.compress(bundle({"b": bytes(9 << 20)})), "8MiB", "16MiB"),
    "ratio": (LS, lambda: packed(bundle({"b": bytes(9 << 20)}), 2), "20", "100"),
    "files": (LS, lambda: bundle({str(n): "" for n in range(100)}), "100", "101"),
    "nesting": (LS, lambda: bundle({"b": packed(b"x", 8)}), None, "9"),
    "path-size": (LS, lambda: bundle({"b" * 1025: ""}), None, "1025"),
    "folder-depth": (LS, lambda: bundle({"b/" * 65 + "c": ""}), None, "65"),
    "pipe-size": (["logs", "-"], lambda: log("up") * 1000, "10KiB", "1MiB"),
    "line-size": (LS, lambda: log("up", "down", "a" * (1 << 20)), None, "2MiB"),
    "profile-size": (LS, lambda: gzip.compress(pprof([[1] * 99] * 20000)), "1MiB", "4MiB"),
    "profile-growth": (LS, lambda: pprof([[1] * 50] * 200, inlined=1000), None, "1000"),
    "stack-depth": (LS, lambda: pprof([[1] * 65537]), None, "65537"),
    "dumps": (LS, lambda: DUMP * 10001, None, "10001"),
    "crashes": (LS, lambda: "fatal error: a\nfatal error: b\nfatal error: c\n", "2", "3"),
    "series": (LS, lambda: "# TYPE a gauge\n" + "".join(f'a{{n="{n}"}} 1\n' for n in range(200)), "100", "201"),
    "trace-goroutines": (LS, lambda: go_trace_seeds.traces()[0], "1", "100"),
    "trace-stacks": (LS, lambda: go_trace_seeds.traces()[0], "300", "1MiB"),
    "nettrace-size": (LS, lambda: next(nettrace_seeds.traces()), "10", "1MiB"),
    "nettrace-seconds": (LS, lambda: next(nettrace_seeds.traces()), "1", "1000"),
    "json-size": (LS, lambda: bundle({"b.json": {"a": "a" * (2 << 20)}}), "2MiB", "3MiB"),
    "json-depth": (LS, lambda: bundle({"b.json": '{"a":' * 501 + "1" + "}" * 501}), None, "501"),
    "yaml-size": (RULES, lambda: "#" * (4 << 20) + "\n", None, "5MiB"),
    "yaml-depth": (RULES, lambda: "anchors: " + "[" * 70 + "]" * 70, None, "80"),
    "yaml-values": (RULES, lambda: aliases(19), None, "9000000"),
    "regex-steps": (["top", "FILE", "--hide", "(a+)+$"], lambda: f"main;{'a' * 21}b 1\nmain;b 1\n", None, "99000000"),
    "redacted-size": (["redact", "FILE", "-o", "copy"], lambda: log("up") * 1000, "10KiB", "1MiB"),
}


def said(*arguments, **options):
    done = capped(*arguments, **{"status": (0, 2), **options})
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_names_the_option_and_the_option_lifts_it(name, tmp_path):
    command, make, lower, higher = CASES[name]
    path = save(tmp_path / "FILE", make())
    options = {"cwd": tmp_path, **({"program": DEBUG} if command[0] == "redact" else {})}
    if "-" in command:
        options["input"] = path.read_text()
    assert f"; --max {name}=" in said(*command, *(["--max", f"{name}={lower}"] if lower else []), **options)
    assert "--max" not in said(*command, "--max", f"{name}={higher}", status=0, **options)


def test_every_limit_has_a_case():
    assert list(CASES) == list(adjustable())


def test_a_deep_stack_in_text_is_cut_with_a_message(tmp_path):
    assert "deep stacks were cut short" in said("top", save(tmp_path / "a", "a;b 1\n" * 9 + "a;" * 70000 + "b 1\n"))


def test_a_pattern_that_a_profile_brings_is_given_up_once_it_is_slow(tmp_path):
    names = [f"{'a' * 40}{number}".encode() for number in range(20_000)]
    ids = range(1, len(names) + 1)
    path = save(tmp_path / "a", message(
        (1, message((1, 1), (2, 2))), *[(2, message((1, id), (2, 1))) for id in ids],
        *[(4, message((1, id), (4, message((1, id))))) for id in ids],
        *[(5, message((1, id), (2, id + 3))) for id in ids],
        *[(6, text) for text in (b"", b"cpu", b"nanoseconds", b"(a|aa)+[b-z]", *names)], (7, 3)))
    done = capped("top", path)
    assert "--max regex-steps=N" in done.stderr and names[-1].decode() in done.stdout


def test_a_terabyte_in_a_few_kilobytes_is_given_up_and_the_rest_is_used(tmp_path):
    head = bundle({})[:1024]
    header = bytearray(tar({"zeros": ""})[:512])
    header[124:136] = b"\x80" + (1 << 40).to_bytes(11, "big")
    header[148:156] = b"%06o\0 " % (sum(header[:148]) + 8 * 32 + sum(header[156:]))
    inner = gzip.compress(gzip.compress(bytes(1 << 24)) * 256)
    content = gzip.compress(packed(head + header, 2) + inner * 256)
    done = capped("top", save(tmp_path / "bomb", content), megabytes=200)
    assert "main.work" in done.stdout and "--max ratio=N" in done.stderr


@pytest.mark.parametrize("name", ["zeros", "__MACOSX/zeros"])
def test_what_a_zip_holds_counts_even_where_nobody_reads_it(name, tmp_path):
    path = save(tmp_path / "bomb", zipped({**GOOD, name: bytes(9 << 20)}, zipfile.ZIP_BZIP2))
    assert "--max ratio=N" in said("top", path, "--max", "ratio=20", status=0)


def test_a_folder_in_a_zip_has_no_data_to_inflate(tmp_path):
    files = {"a/": "", **GOOD, "b/": bytes(9 << 20)}
    done = capped("top", save(tmp_path / "bomb", zipped(files)))
    assert "main.work" in done.stdout and "the archive is damaged" in done.stderr


def test_json_that_would_fill_the_memory_leaves_it_to_the_profiles(tmp_path):
    files = {f"{n}.json": '{"a":[' + "0," * 200_000 + "0]}" for n in range(40)}
    done = capped("top", save(tmp_path / "b", tar({**files, **GOOD})), "--max", "memory=100MiB", megabytes=400)
    assert "main.work" in done.stdout and "its JSON would take too much memory" in done.stderr


def test_small_files_add_up(tmp_path):
    files = {f"b/{n}.json": '{"a":[' + "0," * 5000 + "0]}" for n in range(2000)}
    path = save(tmp_path / "b", bundle(files))
    found = json.loads(capped("--format", "json", path, "--max", "memory=50MiB", megabytes=300).stdout)
    assert any("the rest was left out: it takes too much memory" in each["message"] for each in found["problems"])


def test_what_no_reader_sees_coming_ends_the_program_at_twice_the_limit(tmp_path):
    path = save(tmp_path / "a", pprof([[1]]) + message((2, message(*[(3, message((1, 1), (3, 1)))] * 10**6))))
    done = capped("top", path, "--max", "memory=10MiB", status=2, megabytes=300)
    assert "far too much memory (the limit is 10.0 MiB; --max memory=SIZE" in done.stderr


@pytest.mark.parametrize("value, words", [
    ("memry=1G", "with one of memory, "), ("memory", "takes a size"), ("files=0", "1 or more"),
    ("files=1k", "whole number"), ("nesting=101", "100 at most"),
])
def test_a_wrong_limit_is_explained(value, words):
    assert words in triage("ls", "--max", value, "bundle", status=2).stderr
