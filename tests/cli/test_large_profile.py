"""What is done to read a large profile in little memory changes no result."""

import random

import pytest

from support import made_up
from support.programs import triage
from support.protobuf import message


def test_strings_between_samples_are_still_there_for_later_labels(tmp_path):
    head = message((1, message((1, 1), (2, 2))), (4, message((1, 1), (4, message((1, 1))))),
                   (5, message((1, 1), (2, 3))), *((6, text) for text in (b"", b"samples", b"count", b"f", b"route")))
    filler = message((2, message((1, b"\1" * 100), (2, 0)))) * 6000
    routes = b"".join(filler + message((6, f"/route/{number}".encode())) for number in range(3))
    labelled = [(2, message((1, 1), (2, 7), (3, message((1, 4), (2, 5 + number))))) for number in range(3)]
    (tmp_path / "cpu.pb").write_bytes(head + routes + filler + message(*labelled))
    shown = triage("tags", tmp_path / "cpu.pb").stdout
    assert [f"/route/{number}" in shown for number in range(3)] == [True] * 3


@pytest.mark.parametrize("values", [range(3), range(-2, 3), (1, 2**62)], ids=["usual", "of both signs", "huge"])
def test_top_adds_a_lone_file_up_as_it_does_the_stacks_in_a_folder(tmp_path, values):
    chance = random.Random(1)
    frames = [(f"main.f{number % 7}", "a.go", number) for number in range(20)]
    samples = [(chance.choices(frames, k=chance.randrange(9)), chance.choices(values, k=2),
                {"route": chance.choice("ab")}) for _ in range(300)]
    (tmp_path / "cpu.prof").write_bytes(made_up.pprof(["samples/count", "cpu/nanoseconds"], samples))
    for options in [], ["--sample-index=samples"], ["--lines"], ["--focus=f3"]:
        alone, in_folder = (triage("top", path, "--format=tsv", *options).stdout
                            for path in (tmp_path / "cpu.prof", tmp_path))
        assert alone == in_folder and alone.count("main.f") >= 7
