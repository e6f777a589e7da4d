"""Debian's Redis on a Unix socket in a folder of the test's, and a steady load for it."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.programs import from_debian
from support.servers import wait_until


class Redis:
    def __init__(self, path):
        self.path = path
        wait_until(self.connect, "Redis to listen")
        self.pid = self.info("server", "process_id")

    def connect(self):
        self.connection = socket.socket(socket.AF_UNIX)
        return self.connection.connect_ex(str(self.path)) == 0

    def info(self, section, key):
        self.connection.sendall(f"INFO {section}\r\n".encode())
        with self.connection.makefile("rb") as reply:
            return int(re.search(rf"{key}:(\d+)", reply.read(int(reply.readline()[1:]) + 2).decode())[1])

    def commands(self):
        return self.info("stats", "total_commands_processed")

    def cpu_seconds(self):
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9


@contextmanager
def running(*command, **options):
    """Runs a command, and kills it and its children when the block ends."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, start_new_session=True,
                          **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def server(folder, *wrapper):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "redis.sock"
    with running(*wrapper, from_debian("redis-server"), "--port", 0, "--unixsocket", path, "--save", "", cwd=folder):
        yield Redis(path)


def load(redis, *command):
    """Starts a pipelined load, so that the server is the bottleneck and not the client."""
    return running(from_debian("redis-benchmark"), "-s", redis.path, "-q", "-c", 8, "-P", 16, "-r", 10000,
                   "-n", 2_000_000_000, *(command or ("set", "key:__rand_int__", "x" * 100)))
