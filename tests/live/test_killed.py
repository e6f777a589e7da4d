"""A few of the moments that tests/soak/kill tries."""

from support import killing


def test_triage_reads_all_that_was_complete():
    tally = killing.soak(seed=1, count=10, jobs=2)
    assert tally["a spool"] and tally["complete files"]
