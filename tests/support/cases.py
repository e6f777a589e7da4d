"""Builds bundles from a description of their stacks, and queries the reports on them."""

import json

from support import attachments, made_up, rewriting
from support.attachments import unpacked

INTERVAL = 30
HTTP = ["net/http.(*conn).serve", "net/http.serverHandler.ServeHTTP", "net/http.HandlerFunc.ServeHTTP"]
SELECT = ["runtime.selectgo", "runtime.gopark"]


def folder(step):
    return attachments.folder(INTERVAL * step)


def cpu(seconds, samples):
    """One profile over `seconds`, of (stack, CPU seconds) pairs. Stacks have their root first."""
    rows = [(stack, [round(spent * 100), round(spent * 100) * 10**7]) for stack, spent in samples]
    return {"profile.prof": made_up.pprof(["samples/count", "cpu/nanoseconds"], rows, made_up.START, seconds)}


def snapshots(name, types, samples, values):
    steps = range(len(samples[0][1]))
    return {
        f"{folder(step)}/{name}.prof": made_up.pprof(
            types, [(stack, values(series, step)) for stack, series in samples], made_up.START + INTERVAL * step
        )
        for step in steps
    }


def goroutines(samples):
    """A profile for each count in the (stack, counts) pairs."""
    return snapshots("goroutine", ["goroutine/count"], samples, lambda counts, step: [counts[step]])


def heap(samples):
    """A heap profile for each size in the (stack, MiB in use) pairs. Every snapshot follows a garbage collection."""

    def values(sizes, step):
        return [int((max(sizes) + step) * made_up.MIB), int(sizes[step] * made_up.MIB)]

    return snapshots("heap", ["alloc_space/bytes", "inuse_space/bytes"], samples, values)


def retimed(profile, step):
    """The same profile, fetched again in a later snapshot."""
    now = (made_up.START + INTERVAL * step) * made_up.SECOND
    changed = rewriting.change(
        {"": profile}, lambda fields: [(n, now if n == rewriting.TIME else v) for n, v in fields]
    )
    return changed[""]


def metrics(**series):
    steps = range(len(next(iter(series.values()))))
    return {
        f"{folder(step)}/metrics.prom": "".join(
            f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}\n{name} {values[step]}\n"
            for name, values in series.items()
        )
        for step in steps
    }


def process(local=True, **series):
    """A system.json for each value, with the manifest that says whose machine that is."""
    manifest = {
        "format": 1,
        "tool": {"name": "cprof-debug", "version": "0"},
        "targets": [{"name": "one", "service": "go", "version": "", "folder": "", "local": local}],
    }
    return {"manifest.json": json.dumps(manifest)} | {
        f"{folder(step)}/system.json": json.dumps(
            {"uptime_s": INTERVAL * step, "process": {name: values[step] for name, values in series.items()}}
        )
        for step in range(len(next(iter(series.values()))))
    }


def dump(groups):
    """A goroutine dump of (count, state, stack) triples. A frame is a name, or (name, line)."""

    def frame(name, line=1):
        return f"{name}(0x1)\n\t/build/x.go:{line} +0x1d\n"

    stacks = [
        f"[{state}]:\n" + "".join(frame(*([f] if isinstance(f, str) else f)) for f in reversed(stack)) + "\n"
        for count, state, stack in groups
        for _ in range(count)
    ]
    return {"goroutine.txt": "".join(f"goroutine {number + 1} {stack}" for number, stack in enumerate(stacks))}


def write(tmp_path, *parts):
    return unpacked(tmp_path / "bundle", {path: content for part in parts for path, content in part.items()})


def alarms(report):
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


def words(finding):
    return "\n".join([finding["title"], *(line["text"] for line in finding["evidence"])])


def skipped(report):
    return {item["rule"]: item["reason"] for item in report["skipped"]}
