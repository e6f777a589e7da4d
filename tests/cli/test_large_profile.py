"""A large profile's memory is given up while it is read, which must not cost the strings between its samples."""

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
