"""Builds small synthetic bundles like those that customers attach, and parses the output of `ls` for them."""

import gzip
import io
import json
import tarfile
import time
import zipfile
from collections import namedtuple

from support.programs import triage
from support.protobuf import message

START = 1772359200  # 2026-03-01T10:00:00Z

SAMPLE_TYPES = {
    "cpu": ("cpu", "nanoseconds"),
    "heap": ("inuse_space", "bytes"),
    "allocs": ("alloc_space", "bytes"),
    "goroutine": ("goroutine", "count"),
    "mutex": ("delay", "nanoseconds"),
}


def stamp(second, form="%Y-%m-%dT%H:%M:%SZ"):
    return time.strftime(form, time.gmtime(START + second))


def folder(second):
    return stamp(second, "%Y-%m-%dT%H-%M-%SZ")


def profile(kind, second, value=100, seconds=0):
    """A gzipped pprof file with one sample in main.work, or none for a value of 0."""
    strings = ["", *SAMPLE_TYPES[kind], "main.work"]
    return gzip.compress(mtime=0, data=message(
        (1, message((1, 1), (2, 2))),
        *([(2, message((1, 1), (2, value)))] if value else []),
        (4, message((1, 1), (4, message((1, 1))))),
        (5, message((1, 1), (2, 3))),
        *[(6, text.encode()) for text in strings],
        (9, int((START + second) * 1000) * 10**6),
        (10, seconds * 10**9),
    ))


def window(second, counted=None, service="consul"):
    """One reply of go-metrics."""
    counters = [{"Name": f"{service}.rpc", "Count": counted, "Sum": counted, "Rate": counted / 10}] if counted else []
    return {"Timestamp": stamp(second, "%Y-%m-%d %H:%M:%S +0000 UTC"), "Gauges": [], "Counters": counters,
            "Samples": [{"Name": f"{service}.gc", "Count": 1, "Sum": 2, "Rate": 0.2, "Mean": 2, "Max": 2}]}


def log(*messages):
    return "".join(f"{stamp(second)} [INFO]  {text}\n" for second, text in enumerate(messages))


def consul(name="node-1"):
    """The files of a current `consul debug`."""
    files = {
        "agent.json": {"Config": {"Datacenter": "dc1", "NodeName": name, "Version": "1.15.3"}},
        "index.json": {"Version": 1, "AgentVersion": "1.15.3", "Interval": "10s", "Duration": "30s"},
        "consul.log": log("agent: started", "agent: synced"),
        "metrics.json": "".join(json.dumps(window(second, 5)) + "\n" for second in (0, 10, 20)),
        "profile.prof": profile("cpu", 0, seconds=30),
    }
    for second in (0, 10, 20):
        files[f"{folder(second)}/heap.prof"] = profile("heap", second + 0.25, 1000 + second)
        files[f"{folder(second)}/metrics.prom"] = f"# TYPE up gauge\nup {second}\n"
    return files


def under(prefix, files):
    return {prefix + path: content for path, content in files.items()}


def encoded(content):
    if not isinstance(content, (bytes, str)):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def tar(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(encoded(content))
            archive.addfile(entry, io.BytesIO(encoded(content)))
    return out.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(path, encoded(content))
    return out.getvalue()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(content))
    return path


def unpacked(top, files):
    for path, content in files.items():
        save(top / path, content)
    return top


Member = namedtuple("Member", "size target time format content note")


def members(*inputs, **options):
    rows = [line.split("\t") for line in triage("ls", "--format", "tsv", *inputs, **options).stdout.splitlines()]
    return {path: Member(*rest) for path, *rest in rows}


def points(*arguments):
    """(target, time of day, value) for each point of the series that match."""
    rows = [line.split("\t") for line in triage("metrics", "--format", "tsv", *arguments).stdout.splitlines()]
    return [(target, moment[11:-1], float(value)) for target, _, moment, value in rows]
