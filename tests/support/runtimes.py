"""Starts the services in tests/services/runtimes: one each for Java, Node and Python."""

import fcntl
import os
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.programs import CACHE, ROOT, from_conda, from_debian, raise_priority, run
from support.services import BUILT, listening

SOURCES = ROOT / "tests/services/runtimes"
JARS = [*(f"jetty9-{part}" for part in ("server", "servlet", "security", "http", "io", "util")), "servlet-api",
        "commons-pool2"]


def java_program(jdk):
    return from_debian("java") if jdk == "debian" else from_conda("java", "runtimes")


def class_path():
    """The servlet's class path. Debian's JDK compiles it for both JDKs."""
    jars = [CACHE / f"debian/usr/share/java/{name}.jar" for name in JARS]
    if not all(jar.exists() for jar in jars):
        pytest.skip("needs Debian's Jetty and Commons Pool, which tests/run fetches")
    folder, source = BUILT / "java", SOURCES / "Depot.java"
    folder.mkdir(parents=True, exist_ok=True)
    path = ":".join(map(str, [*jars, folder]))
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        built = folder / "com/example/depot/Depot.class"
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            run(from_debian("javac"), "-cp", path, "-d", folder, source)
    return path


def get(service, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(service.url + path, timeout=120) as answer:
        return answer.read().decode()


@contextmanager
def start(*command, preexec_fn=raise_priority, **options):
    """The service is killed when the block ends, and the files that it had in /tmp are removed."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
                          env={"PATH": os.environ["PATH"]}, preexec_fn=preexec_fn, **options) as process:
        try:
            service = listening(process)
            get(service, "/stock")
            yield service
        finally:
            process.kill()
            for pattern in f"perf-{process.pid}.map", f".java_pid{process.pid}", f"hsperfdata_*/{process.pid}":
                for file in Path("/tmp").glob(pattern):
                    file.unlink(missing_ok=True)


def jetty(*flags, jdk="debian", arguments=(), **options):
    return start(java_program(jdk), "-Xmx64m", "-XX:+UseG1GC", *flags, "-cp", class_path(), "com.example.depot.Depot",
                 *arguments, **options)
