"""Kills the collector at seeded random times, and checks the files that it leaves."""

import gzip
import hashlib
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import mill, services
from support.collecting import Bundle
from support.programs import DEBUG, triage
from support.servers import clean_environment

DURATION = 1
# Each delay starts when the spool appears or the last step begins, so that a slow machine reaches every phase too.
PHASES = {"starting": ("", 0.01), "collecting": ("manifest.json", DURATION), "finishing": ("index.json", 0.01)}


def moments(seed, count):
    chance = random.Random(seed)
    phases = ["collecting", "finishing", "collecting", "starting", "collecting"]
    return [(phases[i % len(phases)], chance.random() * PHASES[phases[i % len(phases)]][1]) for i in range(count)]


def journal(folder):
    """The file entries of a partly written manifest. A truncated last line is ignored."""
    path = folder / "manifest.json"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return {entry["path"]: entry for line in lines for entry in json.loads(line).get("files", [])}


def check_read(path, complete):
    """Checks that cprof-triage reads each of the `complete` files, and gives a verdict."""
    rows = [line.split("\t") for line in triage("ls", "--format=tsv", path).stdout.splitlines()]
    read = {name: content for name, _, _, _, _, content, *_ in rows}
    for name in complete:
        assert any(word in read.get(name, "") for word in (" profile", " record", " series", " dump")), (name, read)
    assert json.loads(triage("--format=json", path).stdout)["verdict"]


def check_spool(folder):
    for name, entry in journal(folder).items():
        content = (folder / name).read_bytes()[:entry["size"]]
        assert hashlib.sha256(content).hexdigest() == entry["sha256"] or name == "metrics.json", name
    complete = [file for pattern in ("*.prof", "system.json", "metrics.prom") for file in folder.rglob(pattern)]
    assert all(gzip.decompress(file.read_bytes()) for file in complete if file.suffix == ".prof")
    if complete:
        check_read(folder, [str(file.relative_to(folder)) for file in complete])
    else:
        triage(folder, status=(0, 2))
    return len(complete)


def check_bundle(path):
    bundle = Bundle(path)
    complete = [name for pattern in ("*.prof", "*/system.json", "*/metrics.prom") for name in bundle.named(pattern)]
    check_read(path, complete)
    return len(complete)


def kill_once(target, phase, delay):
    """Kills one run. Returns what it left, and the number of complete files in that."""
    with tempfile.TemporaryDirectory() as folder:
        output, spool = Path(folder, "bundle.tar.gz"), Path(folder, "bundle.tar.gz.partial")
        command = [DEBUG, *target, f"--duration={DURATION}s", "--interval=250ms", "--output", output]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              env=clean_environment()) as process:
            while process.poll() is None and not (spool / PHASES[phase][0]).exists():
                time.sleep(0.002)
            time.sleep(delay)
            process.kill()
        assert process.returncode in (-9, 0, 1)
        return ("a bundle", check_bundle(output)) if output.exists() else ("a spool", check_spool(spool))


def check_untouched(pid):
    for task in Path(f"/proc/{pid}/task").iterdir():
        status = dict(line.split(":\t", 1) for line in (task / "status").read_text().splitlines() if ":\t" in line)
        assert status["State"][0] in "RSD" and status["TracerPid"] == "0"


def soak(seed, count, jobs):
    """Half of the runs are on a Go service, and half on a native process. Returns a tally."""
    def attempt(number, moment):
        try:
            if number % 2:
                with mill.start(mill.build(), "idle") as process:
                    left = kill_once(["--pid", str(process.pid)], *moment)
                    check_untouched(process.pid)
            else:
                with services.start("bookshelf") as service:
                    left = kill_once([service.address], *moment)
                    check_untouched(service.pid)
            return Counter({left[0]: 1, "complete files": left[1]})
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, moment {number}, {moment[1]:.3f}s into {moment[0]}") from error

    with ThreadPoolExecutor(jobs) as pool:
        return sum(pool.map(attempt, range(count), moments(seed, count)), Counter())
