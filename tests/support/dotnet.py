"""Builds and starts tests/services/dotnet, an ASP.NET Core service, and sends it traffic.

    with dotnet.start(runtime=8) as ferry, dotnet.traffic(ferry, dotnet.FAULTS["deadlock"].traffic):
        run(DEBUG, "--pid", ferry.pid, ...)
"""

import asyncio
import fcntl
import json
import os
import subprocess
import tempfile
import threading
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest

from support.programs import CACHE, ROOT, refusing, run
from support.services import BUILT, listening

SOURCES = sorted((ROOT / "tests/services/dotnet").glob("*.cs"))
RUNTIMES = (8, 10)
QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_NOLOGO": "1"}

as_in_a_container = refusing("perf_event_open", "bpf", "openat2")


@dataclass
class Rate:
    """Requests a second, whether or not they are answered."""
    path: str
    per_second: int


@dataclass
class Clients:
    """Closed-loop load: each client sends its next request as soon as it has a response."""
    path: str
    count: int


@dataclass
class Fault:
    traffic: list
    kinds: tuple  # of the finding that should come first
    culprit: str  # a regular expression


HEALTHY = [Rate("/sailings/7", 20)]
FAULTS = {
    "hot endpoint": Fault([Clients("/routes", 2)], ("cpu-hot",), r"RoutePlanner\.Search"),
    "deadlock": Fault([Rate("/berths/assign", 15), Rate("/berths/release", 15)], ("thread-pileup", "lock-contention"),
                      r"Berths\.(Assign|Release)"),
    "blocking on tasks": Fault([Rate("/fares", 70)], ("thread-pileup",), r"Fares\.Quote"),
    "lock contention": Fault([Clients("/passengers", 8)], ("lock-contention",), r"PassengerList\.Append"),
    "heap growth": Fault([Rate("/tickets", 60)], ("heap-growth",), r"Tickets\.Issue"),
    "gc pressure": Fault([Clients("/timetable", 2)], ("gc-pressure",), r"Timetable\.Render"),
    "exception storm": Fault([Rate("/vouchers?code=SUMMER", 50)], ("exception-storm",), r"Vouchers\.Redeem"),
}


def home(runtime):
    found = CACHE / f"dotnet{runtime}/lib/dotnet"
    if not found.exists():
        pytest.skip(f"needs conda-forge's .NET {runtime}, which tests/run fetches where micromamba is installed")
    return found


def build():
    """One program for every runtime: the newest SDK compiles it against the oldest one's libraries."""
    sdk, oldest, program = home(RUNTIMES[-1]), home(RUNTIMES[0]), BUILT / "dotnet/Ferry.dll"
    program.parent.mkdir(parents=True, exist_ok=True)
    with open(program.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists() or program.stat().st_mtime < max(source.stat().st_mtime for source in SOURCES):
            framework = {"name": "Microsoft.AspNetCore.App", "version": f"{RUNTIMES[0]}.0.0"}
            program.with_suffix(".runtimeconfig.json").write_text(
                json.dumps({"runtimeOptions": {"rollForward": "Major", "framework": framework}}))
            run(sdk / "dotnet", next(sdk.glob("sdk/*/Roslyn/bincore/csc.dll")), "-nologo", "-optimize", "-warnaserror",
                "-nullable:enable", f"-out:{program}", *(f"-r:{path}" for path in oldest.glob("shared/*/*/*.dll")),
                *SOURCES, env=os.environ | QUIET, timeout=600)
    return program


@contextmanager
def start(*arguments, runtime=RUNTIMES[-1], env=None, prefix=(), **options):
    """The service, with a TMPDIR of its own. It is killed when the block ends. `prefix` is a command that runs it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(word) for word in (*prefix, home(runtime) / "dotnet", build(), *arguments)]
        environment = QUIET | {"PATH": os.environ["PATH"], "TMPDIR": folder} | (env or {})
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder,
                              env=environment, **options) as process:
            try:
                service = listening(process)
                get(service, "/sailings/1")
                yield service
            finally:
                process.kill()


def get(service, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(service.url + path, timeout=120) as answer:
        return json.loads(answer.read() or "null")


class Caller:
    """Keeps its connections open between requests."""

    def __init__(self, address):
        self.address, self.idle, self.tasks = address.split(":"), [], set()

    def spawn(self, work):
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def ask(self, path):
        with suppress(OSError, EOFError):
            reader, writer = self.idle.pop() if self.idle else await asyncio.open_connection(*self.address)
            writer.write(f"GET {path} HTTP/1.1\r\nHost: ferry\r\n\r\n".encode())
            await reader.readuntil(b"\r\n0\r\n\r\n")
            self.idle.append((reader, writer))
            return True

    async def repeat(self, path):
        while await self.ask(path):
            pass

    async def pace(self, rate):
        due = asyncio.get_running_loop().time()
        while True:
            if len(self.tasks) < 600:  # within the usual limit on descriptors
                self.spawn(self.ask(rate.path))
            due += 1 / rate.per_second
            await asyncio.sleep(due - asyncio.get_running_loop().time())

    async def run(self, loads, over):
        for load in loads:
            for work in [self.pace(load)] if isinstance(load, Rate) else map(self.repeat, [load.path] * load.count):
                self.spawn(work)
        await asyncio.to_thread(over.wait)


@contextmanager
def traffic(service, loads):
    """Sends the loads until the block ends."""
    over = threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[Caller(service.address).run(loads, over)])
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
