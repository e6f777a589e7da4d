"""Helpers for the tests and the benchmark of the HTML page."""

import fcntl
import functools
import os
import random
import shutil

import pytest

from support.programs import ROOT, TRIAGE, from_debian, run

WEB = ROOT / "triage/report/web"
BUILT = ROOT / "build/web"
BROWSERS = ("chromium", "firefox-esr")


@functools.cache
def need_node():
    """Installs the page's packages where they are missing. Tests that run side by side wait for one install."""
    if not (shutil.which("node") and shutil.which("npm")) or int(run("node", "-v").stdout[1:].split(".")[0]) < 20:
        pytest.skip("needs Node.js 20 or later, with npm")
    BUILT.mkdir(parents=True, exist_ok=True)
    with open(BUILT / "install.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(WEB / "install", timeout=900)


def in_browser(script, pages, browser="chromium"):
    """Runs one of web/test's scripts on the pages in a folder, and returns what it printed."""
    executable = from_debian(browser)
    need_node()
    built = BUILT / f"{script}.cjs"
    run(WEB / "node_modules/.bin/esbuild", f"test/{script}.ts", "--bundle", "--platform=node", "--packages=external",
        f"--outfile={built}", cwd=WEB)
    environment = dict(os.environ, NODE_PATH=WEB / "node_modules", CPROF_PAGES=pages, CPROF_TRIAGE=TRIAGE,
                       CPROF_BROWSER=executable)
    done = run("node", "--test-reporter=tap", built, env=environment, status=(0, 1), timeout=1500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_many_stacks(path, count, depth):
    """Folded stacks that share little more than their first frames."""
    chance = random.Random(1)
    with open(path, "w") as out:
        for number in range(count):
            middle = ";".join(f"pkg{level}.f{chance.randrange(3 + level * level // 4)}" for level in range(depth - 4))
            weight = int(chance.paretovariate(1.5))
            route = f"main.main;main.route{number % 12};main.decode{number % 12}"
            out.write(f"{route};{middle};leaf.f{number % 997} {weight}\n")
