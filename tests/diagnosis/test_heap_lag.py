"""Heap profiles that are older than their snapshots, with the memstats.json that says so."""

import json
import re

import pytest

from support import attachments
from support.attachments import START
from support.made_up import MIB, pprof
from support.programs import report


def write(folder, collections, live, allocated, own_rate=0):
    """Snapshots at 0s to 120s, of a process with collections at those times. The functions give MiB by the time."""
    for now in range(0, 121, 30):
        *_, as_of, last = [time for time in collections if time <= now]
        rows = [(["main.main", "main.store"], [live(as_of) * MIB] * 2),
                (["main.main", "main.serve"], [(allocated(as_of) - live(as_of)) * MIB, 0])]
        own = own_rate * now
        snapshot = folder / attachments.folder(now)
        snapshot.mkdir()
        rows = [(stack, [round(value) for value in values]) for stack, values in rows]
        (snapshot / "heap.prof").write_bytes(pprof(["alloc_space/bytes", "inuse_space/bytes"], rows, START + now))
        (snapshot / "memstats.json").write_text(json.dumps({
            "profile_age_s": now - as_of, "profile_stale": True, "last_gc_age_s": now - last,
            "first_gc_age_s": now - collections[0], "total_alloc_bytes": (allocated(now) + own) * MIB,
            "heap_alloc_bytes": (live(last) + allocated(now) - allocated(last) + own) * MIB,
            "own_alloc_bytes": own * MIB}))


def leaks(folder):
    return [found for found in report(folder)["findings"] if found["kind"] == "heap-growth" and found["culprit"]]


@pytest.mark.parametrize("collections", [[-160, -80, -40, 40], [-160, -120, -20], [-160, -60, -10, 50, 110]],
                         ids=["one-during", "none-during", "two-during"])
def test_a_leak_is_brought_up_to_the_end_of_the_capture(tmp_path, collections):
    def size(time):
        return 5 * (time + 160)
    write(tmp_path, collections, size, size)
    (leak,) = leaks(tmp_path)
    assert leak["culprit"] == "main.store" and re.search(r"\b5\.0 MiB/s", leak["title"])
    assert leak["trend"][-1] == pytest.approx(size(120) * MIB, rel=0.01)


def test_a_cache_that_filled_before_the_last_collection_is_not_extrapolated(tmp_path):
    write(tmp_path, [-160, -120, -80, -1], lambda time: 5 * (min(time, -80) + 160), lambda time: 5 * (time + 160))
    assert not leaks(tmp_path)


def test_a_load_at_the_start_is_not_extrapolated(tmp_path):
    def loaded(time):
        return 200 * (min(time, -15) + 20)
    write(tmp_path, [-20, -19, -18, -16], loaded, lambda time: loaded(time) + 2 * (time + 20))
    assert not leaks(tmp_path)


def test_the_capture_s_own_allocations_do_not_confirm_a_trend(tmp_path):
    def loaded(time):
        return 20 * (min(time, -10) + 20)
    write(tmp_path, [-20, -15, -11], loaded, loaded, own_rate=20)
    assert not leaks(tmp_path)


def test_the_gain_of_a_moment_is_not_extrapolated(tmp_path):
    """Two collections in quick succession, during a load whose rest the profiles never show."""
    def loaded(time):
        return 23 + 8 * (min(time, -0.07) + 0.1) if time < 0 else 70
    write(tmp_path, [-0.1, -0.07, 1], loaded, lambda time: loaded(time) + 8 * max(time, 0))
    assert not leaks(tmp_path)
