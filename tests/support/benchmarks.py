"""Helpers for the commands in tests/bench and tests/soak."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from support.programs import ROOT, from_debian, run

BUILD = ROOT / "build/release"
DEBUG, TRIAGE = BUILD / "bin/cprof-debug", BUILD / "bin/cprof-triage"


def release_build(program):
    """Builds DEBUG or TRIAGE, optimised and without sanitizers, and returns it."""
    run("cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release")
    run("ninja", "-C", BUILD, program.name, timeout=1800)
    return program


def prepare():
    """Installs what is missing, and builds both programs."""
    subprocess.run([ROOT / "packaging/install-deps", "build", "test", "bench"], check=True)
    for program in DEBUG, TRIAGE:
        release_build(program)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start", flush=True)


@dataclass
class Cost:
    rss_mb: float
    cpu_s: float
    wall_s: float
    status: int


def measure(*command, status=(0,), stdout=subprocess.DEVNULL, **options):
    """Runs a command under GNU time, since a direct child would inherit Python's peak RSS. Prints the command's
    messages if it does not exit with 0."""
    with tempfile.NamedTemporaryFile("r") as usage, tempfile.TemporaryFile("w+", errors="replace") as messages:
        words = [from_debian("time"), "-o", usage.name, "-f", "%M %U %S", *map(str, command)]
        started = time.perf_counter()
        ended = subprocess.run(words, stdout=stdout, stderr=messages, **options).returncode
        wall = time.perf_counter() - started
        if ended:
            messages.seek(0)
            print(messages.read(), end="", file=sys.stderr)
        assert ended in status, f"{command} exited with {ended}"
        rss, user, system = map(float, usage.read().split()[-3:])
    return Cost(rss * 1024 / 1e6, user + system, wall, ended)


def take_turns(urls, seconds, servers=()):
    """Saturates two URLs alternately, for 0.1 s each, so that other load on the machine affects both equally. If
    `servers` are given, each is stopped while its load is. Returns the number of requests that each served."""
    loads = [subprocess.Popen([from_debian("wrk"), "-t1", "-c32", f"-d{seconds}s", url], stdout=subprocess.PIPE,
                              text=True) for url in urls]
    sides = list(zip(servers, loads) if servers else zip(loads))
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end:
            for running, resting in (sides, sides[::-1]):
                for processes, number in (resting, signal.SIGSTOP), (running, signal.SIGCONT):
                    for process in processes:
                        process.send_signal(number)
                time.sleep(0.1)
    finally:
        for process in (*servers, *loads):
            process.send_signal(signal.SIGCONT)
    reports = [load.communicate()[0] for load in loads]
    assert "Non-2xx" not in "".join(reports), reports
    return [int(re.search(r"(\d+) requests in", said)[1]) for said in reports]


def print_table(title, heads, rows):
    rows = [heads, *[[str(cell) for cell in row] for row in rows]]
    widths = [max(len(row[i]) for row in rows) for i in range(len(heads))]
    print(f"\n{title}")
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
