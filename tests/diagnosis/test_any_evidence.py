"""Whatever a bundle's profiles, metrics and records hold, the diagnosis ends with a report."""

import json
import random

import pytest

from support import cases, made_up
from support.programs import report

NAMES = [
    *cases.HTTP, *cases.SELECT, "sync.(*Mutex).Lock", "sync.(*RWMutex).RLock", "sync.(*RWMutex).Lock", "runtime.main",
    "sync.(*Mutex).Unlock", "database/sql.(*DB).conn", "net.(*conn).Read", "runtime.gcBgMarkWorker", "time.Sleep",
    "a.(*T).One", "a.(*T).Two", "a.(*T).Two.func1", "a.(*U[x.y]).One", "b/vendor/c.F", "main.main", "p._S_M_Handler",
    "", ".", "]", "(*", "a/", "x::", "::y(", "n::T::m(int)", "func1", ".func1", "\x1b[2J",
]  # fmt: skip
NUMBERS = [0, 0, 1, 1, 9, 500, 10**6, 10**9, 10**11, -1, -(2**63), 2**63 - 1]
TYPES = {
    "profile": ["samples/count", "cpu/nanoseconds"],
    "heap": ["alloc_space/bytes", "inuse_space/bytes"],
    "goroutine": ["goroutine/count"],
    "mutex": ["contentions/count", "delay/nanoseconds"],
}


def odd_profile(chance, types, stacks, step):
    kept = types[chance.randrange(2) if chance.random() < 0.1 and len(types) > 1 else 0:]
    samples = [(stack, [chance.choice(NUMBERS) for _ in kept]) for stack in stacks if chance.random() < 0.8]
    at = chance.choice([made_up.START + 30 * step] * 6 + [0, 1, 9 * 10**9])
    return made_up.pprof(kept, samples, at, chance.choice([0, 0, 30, 9 * 10**9]) if "cpu/nanoseconds" in kept else 0)


def odd_host(chance):
    def odd():
        return chance.choice(NUMBERS + [1e308, -1e308, "NaN", "inf", None, [], {}])

    rows = [{key: odd() for key in ("name", "pid", "cores", "busy_s", "reads", "used_bytes", "inodes")}, odd()]
    figures = {key: odd() for key in ("cpu_s", "threads", "rss_bytes", "started_after_boot_s", "cores", "idle_s")}
    return json.dumps({"uptime_s": odd(), "process": figures, "cpu": figures, "disks": rows, "filesystems": rows,
                       "busiest": {"processes": rows}})  # fmt: skip


@pytest.mark.parametrize("seed", range(25))
def test_odd_evidence_is_judged_without_a_crash(seed, tmp_path):
    chance = random.Random(seed)
    frames = [(name, "x.go", chance.randrange(3)) for name in NAMES * 2]
    stacks = [chance.choices(frames, k=chance.choice([0, 1, 2, 3, 5, 8, 40])) for _ in range(30)]
    files = {"manifest.json": cases.process(threads=[1])["manifest.json"]}
    for step in range(chance.randint(1, 6)):
        files |= {f"{cases.folder(step)}/{name}.prof": odd_profile(chance, TYPES[name], stacks, step) for name in TYPES}
        files[f"{cases.folder(step)}/system.json"] = odd_host(chance)
    assert report(cases.write(tmp_path, files))["verdict"] in ("healthy", "insufficient", "warning", "critical")
