"""The seeds of each target: the files in seeds/, our own rule and product files, and what is put together here."""

import bz2
import gzip
import io
import json
import lzma
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

import binary_seeds  # noqa: E402
import go_trace_seeds  # noqa: E402
import nettrace_seeds  # noqa: E402
from support import exports, made_up  # noqa: E402
from support.protobuf import message  # noqa: E402

TIMES = ["2026-03-01T10-00-00Z", "2026-03-01T10-00-30Z", "2026-03-01T10-01-00Z"]
START = "2026-03-01T10:00:00Z"
METRICS = "# TYPE go_goroutines gauge\ngo_goroutines 5\n"
LOG = made_up.log(1, made_up.START)


def written(name):
    return [path.read_bytes() for path in sorted((ROOT / "tests/fuzz/seeds" / name).glob("*"))]


def as_bytes(content):
    content = content if isinstance(content, (bytes, str)) else json.dumps(content, separators=(",", ":"))
    return content if isinstance(content, bytes) else content.encode()


def parts(files, top=""):
    """Joins several files into one input, in the format that fuzz_next_part splits."""
    return b"\n--8<--".join(f"{top}{name}\n".encode() + as_bytes(content) for name, content in files.items())


def profile(make, step=0):
    return gzip.decompress(make(step, made_up.START + 30 * step))


def profiles():
    strings = ["", "contentions", "count", "/shop", "abcd", "main.f", "_Z1gv", "a.go", "token", "hunter2", "main\\.f"]
    every_field = message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, b"\1\2"), (2, b"\5"), (3, message((1, 8), (2, 9))), (3, message((1, 1), (3, 7), (4, 2))))),
        (3, message((1, 1), (2, 0x1000), (3, 0x2000), (4, 16), (5, 3), (6, 4), (7, 1))),
        (4, message((1, 1), (2, 1), (3, 0x1010), (4, message((1, 1), (2, 3))), (4, message((1, 2), (2, 4))))),
        (4, message((1, 2), (2, 1), (3, 0x1020))),
        (5, message((1, 1), (2, 5), (4, 7), (5, 1))), (5, message((1, 2), (2, 6), (3, 6))),
        *((6, string.encode()) for string in strings),
        (7, 10), (8, 6), (9, 1), (10, 2), (11, message((1, 1), (2, 2))), (12, 3), (13, 9), (14, 1))
    no_types = message(*[(2, b"")] * 4, (6, b""), (6, b""))
    return [every_field, no_types, *map(profile, (made_up.cpu, made_up.heap, made_up.goroutines))]


def tar(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.type = len(content), tarfile.REGTYPE if content else tarfile.SYMTYPE
            archive.addfile(entry, io.BytesIO(content))
        return out.getvalue() + bytes(1024)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return out.getvalue()


def packed(content, times=1):
    return packed(gzip.compress(content, mtime=0), times - 1) if times else content


def archives():
    files = {"a/./shop.log": LOG.encode(), "a\\metrics.gz": packed(METRICS.encode()), "../link": b""}
    texts = [LOG.replace("\n", end).encode(encoding) for encoding, end in
             (("utf-16", "\r\n"), ("utf-32", "\n"), ("utf-8-sig", "\r"))]
    strangers = [b"<html><title>502 Bad Gateway</title>", b"404 page not found\n", b"%PDF-1.4\0", b"\x7fELF\2\1\1\0"]
    return [tar(files), packed(tar(files)), zipped(files), tar({"in.zip": zipped(files), "x/" * 70: b"x"}),
            lzma.compress(LOG.encode(), preset=0), bz2.compress(LOG.encode(), 1), packed(b"a;b 1\n", 8),
            packed(LOG.encode()) * 2, *texts, *strangers]


MANIFEST = {
    "format": 1, "tool": {"name": "cprof"}, "start": START, "end": "2026-03-01T10:01:00Z", "duration_s": 60,
    "outcome": "complete", "redactions": {"token": 1},
    "targets": [{"name": "a", "service": "consul", "version": "1.15.3", "folder": "", "local": True}],
    "files": [{"path": "m.prom", "target": "a", "kind": "cpu", "start": START, "size": 5, "sha256": "00"}],
    "failed": [{"target": "a", "capture": "heap", "file": "heap.prof", "reason": "HTTP 403"}],
    "absent": [{"target": "a", "capture": "mutex", "reason": "off"}],
}


POD = {"metadata": {"name": "a", "namespace": "n", "ownerReferences": [{"name": "r"}]},
       "spec": {"containers": []}, "status": {"ready": True, "startedAt": START, "restarts": 1, "x": None}}
POD_EVENT = {"metadata": {}, "involvedObject": {"kind": "Pod", "name": "a", "namespace": "n"}}


def pods_as_yaml():
    items = [POD, POD | {"metadata": {"name": "b"}}, POD_EVENT, {"metadata": {}, "regarding": {}}]
    return [yaml.dump({"apiVersion": "v1", "items": items}), yaml.dump_all([{"kind": "Pod"} | POD, POD_EVENT])]


def cluster_dump():
    lists = [{"kind": "NodeList", "items": []}, {"kind": "PodList", "items": [POD]}]
    marker = "==== {} logs for container c of pod n/a ====\n"
    log = marker.format("START") + LOG + marker.format("END")
    return "".join(json.dumps(each, indent=1) + "\n" for each in lists) + log


def layouts():
    journal = "".join(json.dumps({key: value}) + "\n" for key, value in MANIFEST.items() if key != "outcome")
    window = {"Timestamp": "2026-03-01 10:00:00 +0000 UTC", "Gauges": [{"Name": "a.b", "Value": 1}]}
    cpu = gzip.decompress(made_up.pprof(["cpu/nanoseconds"], [(["f"], [1])], made_up.START, 1))
    nomad = {
        "cluster/agent-self.json": {"member": {"Name": "s"}, "config": {"Version": {"Version": "1.5"}},
                                    "stats": {"client": {"node_id": "c"}, "nomad": {"leader": "true"}}},
        "cluster/members.json": {"Members": [{"Name": "s", "Tags": {"build": "1.5"}}]},
        "cluster/nodes.json": [{"ID": "c", "Name": "n", "Version": "1.5"}],
        "cluster/cli-flags.json": {"Actual": {"interval": {"Value": "30s"}, "duration": {"Value": "2m"}}},
        "server/s/profile_0000.prof": cpu, "server/s/profile_0001.prof": cpu, "server/s/goroutine_0001.txt": "a;b 1\n",
        "client/c/agent-host.json": {"AgentID": "c"}, "interval/0001/metrics.json": window,
        "interval/0001/jobs.json": [],
    }
    vault = {"index.json": {"vault_address": "https://v:8200", "timestamp": START, "duration_seconds": 60,
                            "errors": [{"target": "pprof", "error": "403"}]},
             "server_status.json": [{"timestamp": START, "seal": {}, "health": {"version": "1.13"}}],
             f"{TIMES[0]}/profile.prof": cpu}
    consul = {"index.json": {"AgentVersion": "1.15.3", "Duration": "2m0s"}, "consul.log": LOG,
              "agent.json": {"Config": {"NodeName": "n", "Datacenter": "d"}}, "1772359200/metrics.json": window}
    return [
        parts({"manifest.json": MANIFEST, "m.prom": METRICS, "included/p": cpu}, "cprof-debug-x/"),
        parts({"manifest.json": journal, "targets/a/m.prom": METRICS, f"targets/b/{TIMES[0]}/p": cpu}),
        parts(nomad, "nomad-debug-x/"), parts(vault, "vault-debug-x/"), parts(consul, "consul-debug-x/"),
        parts({"Manifest.json": {"version": {}, "ops": {}}, "Results.json": {"a": 1},
               "ConsulDebug/index.json": consul["index.json"], "ConsulDebug/p": cpu}, "hcdiag-x/"),
        parts({"pods.yaml": pods_as_yaml()[0], "n/a/logs.txt": LOG, "logs-b-c.log": LOG, "kubelet.log": LOG}),
        parts({"dump.txt": cluster_dump()}),
        parts({"a/cpu-1.prof": cpu, "a/cpu-2.prof": cpu, "b/20260301-100000/m": METRICS, "b/p-1772359200": cpu}),
    ]


def snapshots(files):
    return {f"{time}/{name}": make(step) for step, time in enumerate(TIMES) for name, make in files.items()}


def bundles():
    def system(step):
        return {"time": f"2026-03-01T10:0{step}:00Z", "cpu": {"cores": 2, "user_s": 100 * step, "idle_s": step},
                "process": {"cpu_s": 90 * step, "rss_bytes": step << 28, "descriptors": {"open": 400 * step}},
                "filesystems": [{"mount": "/", "size_bytes": 100, "available_bytes": 1}],
                "busiest": {"processes": [{"pid": 1, "name": "a", "cores": 2}]}}

    def mutex(step):
        return (f"--- mutex:\ncycles/second=1\nsampling period=1\n{90 * step} 3 @ 0x11 0x21\n"
                "#\t0x10\tsync.(*Mutex).Unlock+0x1\t/a.go:3\n#\t0x20\tmain.f+0x1\t/a.go:3\n")

    def goroutines(step):
        return f"goroutine profile: total {900 * step}\n{900 * step} @ 0x11\n#\t0x10\tmain.wait+0x1\t/a.go:3\n"

    return [
        parts(snapshots({"profile.prof": lambda step: profile(made_up.cpu, step)})),
        parts(snapshots({"heap.prof": lambda step: profile(made_up.heap, step)})),
        parts(snapshots({"goroutine.prof": goroutines, "mutex.prof": mutex}) | {"goroutine.txt": made_up.dump()}),
        parts({"manifest.json": MANIFEST, "shop.log": written("log")[-2]}
              | snapshots({"m.prom": made_up.metrics, "system.json": system})),
        parts({"stacks": "net/http.(*conn).serve;main.handle;main.hash 9000\nmain;a 1\n", "b.log": LOG}),
        parts({"trace.out": go_trace_seeds.traces()[-1]}), parts({"a.nettrace": next(nettrace_seeds.traces())}),
    ]


def events():
    later = "2026-03-01T10:00:40Z"
    exited = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": later}}
    pod = {"kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"name": "b"}]}, "status": {
        "conditions": [{"type": "PodScheduled", "status": "False"}],
        "containerStatuses": [{"name": "b", "restartCount": 2, "lastState": exited, "state": {"waiting": {}}}]}}
    warning = {"kind": "Event", "metadata": {"name": "c"}, "type": "Warning", "count": 2, "lastTimestamp": later}
    run = MANIFEST | {
        "targets": [{"name": "a", "service": "go", "address": "a:1", "folder": "", "local": True}],
        "command": {"program": "a", "signal": 11},
        "events": [{"kind": kind, "time": later} for kind in ("stopped", "oom-kill", "resumed", "ended")],
        "failed": [{"file": f"{TIMES[1]}/h", "time": later, "reason": reason}
                   for reason in ("Connection refused", "no answer within 30s", "HTTP 502")],
    }

    def system(step):
        return {"process": {"pid": 1, "state": "STZ"[step % 3], "cpu_s": step, "run_queue_s": 50 * step},
                "memory": {"oom_kills": step}}

    def watch_up(step):
        return f"# TYPE watch_up gauge\nwatch_up {step % 2}\n"

    return [
        parts({"p.json": {"kind": "List", "items": [pod, warning]}}),
        parts({"pod.json": {"namespace": "a", "container": "b", "phase": "Running", "last_state": exited}}),
        parts({"manifest.json": run} | snapshots({"m.prom": watch_up, "system.json": system})),
    ]


def load(pattern):
    return [yaml.load(path.read_text(), yaml.CSafeLoader) for path in sorted(ROOT.glob(pattern))]


def dump(document):
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=999)


def rule_cases():
    return [dump(case) for document in load("rules/tests/*.yaml") for case in document["tests"]]


def logs_to_tail():
    lines = "".join(f"2026-03-01T10:00:0{second}Z [INFO] at {second}\nno time\n" for second in range(10))
    local = lines.replace("T10", " 12").replace("Z", "")
    return [parts({"a": lines, "bc": lines}), parts({"*": lines, "**": lines}), parts({"a": local, "b": local + " "}),
            parts({"a": "x\n", "bc": packed(lines.encode())})]


def replies():
    bodies = [profiles()[0], b"go 1.22 trace\0\0\0", made_up.dump()[:99], {"a": [1]}, METRICS, LOG]
    return [b"%d 200 0\n" % kind + as_bytes(body) for kind, body in enumerate(bodies)] + [
        b"0 200 0\n" + packed(profiles()[0]), "3 403 0\nACL not found: token=abc", "0 500 0\nprofiling already in use",
        "3 302 0 https://ann:pw@[::1]:8200/a?b#c\n", "3 307 0 unix:///a\n", "3 503 0 a:1\n<html>", "0 0 52\n"]


def secrets():
    trace = b"go 1.26 trace\0\0\0\1\1\2\3\x0c\4\5\1\x08pwd=abcd\x34"
    old_trace = b"go 1.19 trace\0\0\0\x41\1\2\x25\1\x08pwd=abcd\xf0\4\1\2\3\4\x08pwd=abcd"
    text = "password=hunter2\n"
    return [profiles()[0], trace, old_trace, packed(text.encode()), text.encode("utf-16"), text.encode("utf-16-be"),
            b"\1" * 40 + text.encode("utf-16-le"), *nettrace_seeds.traces()]


def dotnet_replies():
    texts = [f"{text}\0" for text in ("dotnet Shop.dll", "Linux", "x64", "Shop", "8.0.15+abc")]
    process = bytes(24) + b"".join(len(text).to_bytes(4, "little") + text.encode("utf-16-le") for text in texts)
    return [b"DOTNET_IPC_V1\0" + (20 + len(payload)).to_bytes(2, "little") + outcome + bytes(2) + payload
            for outcome, payload in [(b"\xff\0", process), (b"\xff\xff", b"\x85\x13\x13\x80")]]


def jvm_outputs():
    def entry(name, value):
        kind, data = (b"J", struct.pack("<q", value)) if isinstance(value, int) else (b"B", value + b"\0")
        start = 20 + len(name) + 1
        return struct.pack("<3Ic3xI", start + len(data), 20, 0, kind, start) + name + b"\0" + data

    entries = [entry(b"sun.gc.collector.0.time", 5), entry(b"sun.gc.generation.1.space.0.used", 9),
               entry(b"sun.rt.jvmCapabilities", b"11"), entry(b"java.property.java.version", b"17.0.15")]
    counters = b"\xca\xfe\xc0\xc0\1\2" + struct.pack("<18x2I", 32, len(entries)) + b"".join(entries)
    return [counters, b" num #instances #bytes class name\n   1:  3  48  [I (java.base@17)\nTotal 3 48\n"]


def views():
    lines = ["top5 -cum json -runtime", "top --lines --tagfocus a=1kb:2mb --format tsv", "tree --hide a --show-from b",
             "peek . --profile heap --diff-base @first", "list Put", "traces --snapshot 1 --from 0s", "tags", "folded",
             "flame --inverted -n 3", "flame --profile heap --base @first", "export", "goroutines --state chan",
             "metrics .", "logs --templates --level warn", "ls --format json"]
    files = {"cpu": profile(made_up.cpu), "heap-0": profile(made_up.heap), "heap-1": profile(made_up.heap, 1),
             "dump": made_up.dump(), "metrics": made_up.metrics(0), "log": made_up.log(0, made_up.START)}
    return [f"{line}\n".encode() + parts(files) for line in lines]


def exported_panics():
    lines = (ROOT / "tests/fuzz/seeds/crash/go-recovered").read_text().splitlines()[:5]
    return [text for text in (export(lines) for export in exports.EXPORTS.values()) if len(text) < 4096]


MADE = {
    "envelope": exported_panics,
    "goroutine-dump": lambda: written("crash"),
    "pprof": profiles,
    "perf-data": binary_seeds.perf_files,
    "go-trace": go_trace_seeds.traces,
    "nettrace": nettrace_seeds.traces,
    "archive": archives,
    "layout": layouts,
    "kubernetes-yaml": pods_as_yaml,
    "triage": bundles,
    "events": events,
    "views": views,
    "rule-case": rule_cases,
    "elf": binary_seeds.programs,
    "go-table": binary_seeds.go_programs,
    "service": lambda: map(dump, load("collect/services/*.yaml")),
    "reply": replies,
    "jvm": jvm_outputs,
    "dotnet-reply": dotnet_replies,
    "redact": secrets,
    "rewrite": lambda: [*layouts()[:2], parts({"a.gz": packed(b"token=abc"), "b.zip": zipped({"c": b"pwd=x"})})],
    "pseudonyms": lambda: ["host01\tnode-1\n0.0.0.11\t10.0.0.1\n# host=zeus fd00::1 a.example.com:443 ip-10-1-2-3\n"],
    "log-tail": logs_to_tail,
    "perf-records": binary_seeds.perf_rings,
    "heap-messages": binary_seeds.heap_messages,
}


def of(name):
    return written(name) + [as_bytes(seed) for seed in MADE.get(name, list)()]
