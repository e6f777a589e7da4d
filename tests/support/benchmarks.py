"""What the commands in tests/bench share."""

import os
import subprocess

from support.programs import ROOT, run

BUILD = ROOT / "build/release"


def prepare():
    """Installs what is missing, and builds both programs in Release mode."""
    subprocess.run([ROOT / "packaging/install-deps", "build", "test", "bench"], check=True)
    run("cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release")
    run("ninja", "-C", BUILD, "cprof-debug", "cprof-triage", timeout=1800)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start", flush=True)


def print_table(title, heads, rows):
    rows = [heads, *[[str(cell) for cell in row] for row in rows]]
    widths = [max(len(row[i]) for row in rows) for i in range(len(heads))]
    print(f"\n{title}")
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
