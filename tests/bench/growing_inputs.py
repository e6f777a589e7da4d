"""Synthetic bundles that can be scaled along one dimension, to measure how time and memory grow with it."""

import json
import random

import large_inputs
from support import made_up


def stacks(count):
    chance = random.Random(2)
    return [[made_up.SERVE] + [(f"example.com/app/p{n % 40}.F{n}", f"/app/f{n % 400}.go", n) for n in
                               chance.choices(range(2000), k=12)] for _ in range(count)]


def write_snapshots(folder, snapshots, walks):
    for step in range(snapshots):
        at = made_up.START + 30 * step
        snapshot = folder / large_inputs.clock(30 * step, "%Y-%m-%dT%H-%M-%SZ")
        snapshot.mkdir(parents=True)
        for name, types, values, seconds in [
            ("profile", ["samples/count", "cpu/nanoseconds"], [1, 10**7], 30),
            ("heap", ["alloc_space/bytes", "inuse_space/bytes"], [(step + 1) << 20, (1 << 19) + step], 0),
            ("goroutine", ["goroutine/count"], [2], 0),
        ]:
            samples = [(walk, values) for walk in walks]
            (snapshot / f"{name}.prof").write_bytes(made_up.pprof(types, samples, at, seconds))


def with_snapshots(folder, count):
    write_snapshots(folder, count, stacks(2000))


def with_stacks(folder, count):
    write_snapshots(folder, 1, stacks(count))


def with_log_lines(folder, count):
    large_inputs.write(folder / "service.log", large_inputs.log_lines(count))


def with_series(folder, count):
    large_inputs.write(folder / "metrics.json", large_inputs.metrics(count))


def with_targets(folder, count):
    """A bundle of `count` targets that run the same program but have different stacks."""
    walks = stacks(50 * count)
    for number in range(count):
        write_snapshots(folder / "targets" / f"node-{number}", 3, walks[number::count])
    targets = [{"name": f"node-{n}", "service": "go", "folder": f"targets/node-{n}"} for n in range(count)]
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "targets": targets, "files": []}))


# For each dimension: the function that writes the bundle, and the smaller of the two sizes.
DIMENSIONS = {"snapshots": (with_snapshots, 5), "stacks": (with_stacks, 10_000), "log lines": (with_log_lines, 100_000),
              "series": (with_series, 2000), "targets": (with_targets, 30)}
