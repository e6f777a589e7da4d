"""Builds and starts our own services, from tests/services.

    with services.start("bookshelf", "-hot-handler") as service:
        run(DEBUG, service.address, ...)
"""

import fcntl
import functools
import os
import subprocess
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass

from support.programs import ROOT, from_conda, from_debian, run

BUILT = ROOT / "build/services"
TOOLCHAINS = {"debian": from_debian, "conda": from_conda}

# Bookshelf's faults: the flag that turns each on, by the kind of finding that it should get.
BOOKSHELF_FAULTS = {"cpu-hot": "-hot-handler", "goroutine-pileup": "-goroutine-pileup", "heap-growth": "-heap-growth"}


@dataclass
class Service:
    process: subprocess.Popen
    address: str  # host:port

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def pid(self):
        return self.process.pid


def go(*arguments, toolchain="debian", **options):
    """Runs the go command, offline and without a C compiler."""
    environment = dict(os.environ, CGO_ENABLED="0", GOPROXY="off", GOTOOLCHAIN="local", GOFLAGS="-buildvcs=false")
    return run(TOOLCHAINS[toolchain]("go"), *arguments, env=environment, timeout=900, **options)


@functools.cache
def build(name, toolchain="debian"):
    """The path of a service's program. Tests that run side by side wait for one build."""
    program = BUILT / toolchain / name
    program.parent.mkdir(parents=True, exist_ok=True)
    with open(program.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        go("build", "-trimpath", "-o", program, f"./{name}", toolchain=toolchain, cwd=ROOT / "tests/services")
    return program


def listening(process, name="the service"):
    """Waits until the process prints its address."""
    address = process.stdout.readline().strip()
    assert address, f"{name} exited with {process.wait()} before it listened"
    return Service(process, address)


@contextmanager
def start(name, *flags, toolchain="debian", **options):
    """A running service, which is killed when the block ends. `options` go to Popen."""
    with subprocess.Popen([build(name, toolchain), *flags], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield listening(process, name)
        finally:
            process.kill()


def get(service, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(service.url + path) as reply:
        return reply.read()


def build_native(source, variant, *flags):
    """A C++ program of ours, optimised. It is built once for all the tests that run at the same time."""
    program = ROOT / "build/services/native" / variant / source.stem
    program.parent.mkdir(parents=True, exist_ok=True)
    with open(program.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            run(from_debian("g++"), "-O2", "-g", "-pthread", *flags, source, "-o", program, timeout=600)
    return program
