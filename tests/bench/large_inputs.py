"""The large inputs of tests/bench/run. A real Go process writes the profiles, the dump and the trace."""

import json
import random
import re
import shutil
import tarfile
import tempfile
import time
from pathlib import Path

from support import services
from support.made_up import START
from support.programs import ROOT

FUNCTIONS, SNAPSHOTS, LOG_BYTES, SERIES = 4096, 20, 100_000_000, 2500
WORDS = "route lease index batch shard quota cursor ledger token copy table tenant bucket frame signal window".split()


def rooms():
    """Generates the program's functions. One in four makes its call through an inlined function."""
    names = [f"{WORDS[i % 16]}{WORDS[i // 16 % 16].title()}{WORDS[i // 256].title()}" for i in range(FUNCTIONS)]
    yield "package main\n"
    for number, name in enumerate(names):
        call = "t.next()" if number % 4 else f"{name}Inner(t)"
        yield f"//go:noinline\nfunc {name}(t *tour) {{ {call} }}\nfunc {name}Inner(t *tour) {{ t.next() }}\n"
    yield f"func init() {{ rooms = append(rooms, {', '.join(names)}) }}\n"


def clock(seconds, form):
    return time.strftime(form, time.gmtime(START + seconds))


def log_lines(count):
    chance = random.Random(1)
    for number in range(count):
        client = f"10.0.{chance.randrange(16)}.{chance.randrange(250)}:{chance.randrange(30000, 60000)}"
        name = f"{chance.choice(WORDS)}-{chance.randrange(5000)}"
        yield clock(number * 600 // count, "%Y-%m-%dT%H:%M:%S") + f".{number % 1000:03}Z " + chance.choice([
            f"[DEBUG] agent.http: Request finished: method=GET url=/v1/kv/{name}?index={number} from={client} "
            f"latency={chance.random() * 9:.6f}ms\n",
            f"[DEBUG] agent.store: Entry was written: key={name} size={chance.randrange(9999)} peer={client}\n",
            f"[INFO]  agent.leases: Lease was renewed for its holder: lease={name} holder={client} ttl=30s\n",
        ])


def metrics(series, snapshots=SNAPSHOTS):
    for step in range(snapshots):
        gauges = [{"Name": f"consul.{WORDS[i % 16]}.size", "Value": i + step, "Labels": {"shard": str(i)}}
                  for i in range(series)]
        yield json.dumps({"Timestamp": clock(30 * step, "%Y-%m-%d %H:%M:%S +0000 UTC"), "Gauges": gauges,
                          "Points": [], "Counters": [], "Samples": []}) + "\n"


def write(path, pieces):
    with open(path, "w") as file:
        file.writelines(pieces)


def pack(scratch, output):
    top = scratch / "consul-debug"
    for step in range(SNAPSHOTS):
        snapshot = top / clock(30 * step, "%Y-%m-%dT%H-%M-%SZ")
        snapshot.mkdir(parents=True)
        shutil.copy(scratch / f"heap-{step}.prof", snapshot / "heap.prof")
        shutil.copy(scratch / "goroutine.prof", snapshot)
    shutil.copy(snapshot / "heap.prof", output)
    shutil.copy(scratch / "cpu.prof", top / "profile.prof")
    (scratch / "trace.out").rename(top / "trace.out")
    write(top / "consul.log", log_lines(LOG_BYTES // 130))
    write(top / "metrics.json", metrics(SERIES))
    write(top / "index.json", json.dumps({"Version": 2, "AgentVersion": "1.15.3", "Interval": "30s",
                                          "Duration": "10m0s", "Targets": ["metrics", "logs", "pprof"]}))
    with tarfile.open(output / "bundle.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(top, top.name)


def many_series(count):
    chance = random.Random(1)
    for number in range(count):
        name = f"shop_{WORDS[number // 1000 % 16]}_{number // 1000}_total"
        if number % 1000 == 0:
            yield f"# HELP {name} Things.\n# TYPE {name} counter\n"
        labels = f'code="{200 + number % 5}",handler="/api/{WORDS[number // 5 % 10]}",tenant="t{number // 50 % 20}"'
        yield f"{name}{{{labels}}} {chance.random() * 1e6:.3f}\n"


def make(output):
    """Leaves cpu.prof, heap.prof, goroutine.prof, goroutine.txt and bundle.tar.gz in `output`."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copy(ROOT / "tests/services/maze/main.go", scratch)
        write(scratch / "rooms.go", rooms())
        services.go("run", "-trimpath", "main.go", "rooms.go", scratch, cwd=scratch)
        pack(scratch, output)
        for name in ("cpu.prof", "goroutine.prof", "goroutine.txt"):
            shutil.move(scratch / name, output / name)


def multiply_dump(dump, output, goroutines):
    """Enlarges a dump by repeating its goroutines under new ids. The first, which wrote the dump, is not repeated."""
    first, rest = dump.read_bytes().split(b"\n\n", 1)
    count = rest.count(b"\ngoroutine ") + 1
    with open(output, "wb") as file:
        file.write(b"SIGQUIT: quit\n\n" + first + b"\n\n")
        for copy in range(round(goroutines / count)):
            file.write(re.sub(rb"(?m)^goroutine (?=\d)", b"goroutine %d0000" % (copy + 1), rest) + b"\n")
