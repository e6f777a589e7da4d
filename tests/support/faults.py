"""Faults for real servers that a test has started."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from support.programs import from_debian, need_root


@contextmanager
def slow_disk(server, seconds):
    """Each fsync and fdatasync of the server takes that much longer."""
    need_root("to attach strace to a server")
    command = [from_debian("strace"), "--follow-forks", "--output=/dev/null", "--trace=fsync,fdatasync",
               f"--inject=fsync,fdatasync:delay_exit={round(seconds * 1e6)}", f"--attach={server.process.pid}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        try:
            assert "attached" in strace.stderr.readline()
            # It keeps reporting new threads, and must not block on that output.
            threading.Thread(target=strace.stderr.read, daemon=True).start()
            yield
        finally:
            strace.kill()


@contextmanager
def load(request, clients=1, pause=0.02):
    """Each client calls `request(its number)` again and again until the block ends."""
    done = threading.Event()

    def repeat(number):
        while not done.wait(pause):
            request(number)

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(repeat, number) for number in range(clients)]
        try:
            yield
        finally:
            done.set()
    for client in running:
        client.result()
