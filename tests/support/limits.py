"""The limits that --max moves, and a way to run a program under caps on its memory and its time."""

import os
import re
import resource

from support.programs import ROOT, TRIAGE, run


def adjustable():
    """Each limit's name, and its usual value as the manual writes it."""
    rows = re.findall(r'\{"([a-z-]+)", +\w+, +(?:([KMG])IB\()?(\d+)', (ROOT / "bundle/base/limit.c").read_text())
    return {name: f"{number} {unit}iB" if unit else f"{int(number):,}" for name, unit, number in rows}


def capped(*arguments, program=TRIAGE, megabytes=600, cpu_seconds=30, **options):
    """Past either cap the program is ended, which fails the test. CPU time does not grow on a busy machine."""
    sanitized = b"__asan_init" in program.read_bytes()

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        if not sanitized:  # which reserves terabytes, and watches its own resident size
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    asan = f"{os.environ['ASAN_OPTIONS']}:hard_rss_limit_mb={megabytes}:quarantine_size_mb=16"
    return run(program, *arguments, preexec_fn=cap, env={**os.environ, "ASAN_OPTIONS": asan}, **options)
