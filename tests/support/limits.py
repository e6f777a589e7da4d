"""The limits that --max changes, and a way to run a program with memory and CPU limits."""

import os
import re
import resource

from support.programs import ROOT, TRIAGE, run


def adjustable():
    """Each limit's name, and its default as the manual writes it."""
    rows = re.findall(r'\{"([a-z-]+)", +\w+, +(?:([KMG])IB\()?(\d+)', (ROOT / "bundle/base/limit.c").read_text())
    return {name: f"{number} {unit}iB" if unit else f"{int(number):,}" for name, unit, number in rows}


def capped(*arguments, program=TRIAGE, megabytes=600, cpu_seconds=30, **options):
    """Exceeding either limit kills the program and fails the test. Unlike wall time, CPU time is independent of
    load."""
    sanitized = b"__asan_init" in program.read_bytes()

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        if not sanitized:  # ASan reserves terabytes of address space, and limits its own RSS
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    asan = f"{os.environ['ASAN_OPTIONS']}:hard_rss_limit_mb={megabytes}:quarantine_size_mb=16"
    return run(program, *arguments, preexec_fn=cap, env={**os.environ, "ASAN_OPTIONS": asan}, **options)
