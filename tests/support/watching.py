"""Runs `cprof-debug --watch`, and looks at the process from outside."""

import os
import queue
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support.collecting import Bundle
from support.programs import DEBUG
from support.servers import clean_environment


class Watch:
    def __init__(self, process, folder):
        self.process, self.folder, self.messages, self.paths = process, Path(folder), "", queue.Queue()
        self.readers = [threading.Thread(target=work, daemon=True) for work in (self.read_paths, self.read_messages)]
        for reader in self.readers:
            reader.start()

    def read_paths(self):
        for line in self.process.stdout:
            self.paths.put(line.strip())
        self.paths.put(None)

    def read_messages(self):
        for line in self.process.stderr:
            self.messages += line

    def wait_until(self, happened):
        deadline = time.monotonic() + 90
        while not happened():
            assert time.monotonic() < deadline and self.readers[1].is_alive() or happened(), self.messages
            time.sleep(0.05)

    def wait_for_message(self, words):
        self.wait_until(lambda: words in self.messages)

    def snapshots(self):
        """The names of the snapshots that are currently kept."""
        return sorted(name for spool in self.folder.glob("*.partial") for name in os.listdir(spool) if name[0] == "2")

    def wait_for_snapshots(self, count):
        """Waits until `count` snapshots have been taken."""
        seen = set()
        self.wait_until(lambda: seen.update(self.snapshots()) or len(seen) >= count)

    def next_bundle(self):
        path = self.paths.get(timeout=90)
        assert path, self.messages
        return Bundle(path, self.messages)

    def finish(self, status=0, signal=None):
        if signal:
            self.process.send_signal(signal)
        self.process.wait(timeout=90)
        for reader in self.readers:
            reader.join()
        assert self.process.returncode in (status if isinstance(status, tuple) else (status,)), self.messages
        assert not list(self.folder.glob("*.partial"))

    def cpu_seconds(self):
        """The process's CPU time: its own to the nanosecond, plus that of its reaped children in clock ticks."""
        own = int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e9
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return own + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def memory(self, key="VmRSS"):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(key))

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


@contextmanager
def watching(folder, *arguments, program=DEBUG, env=None):
    """Starts a watch that writes its bundles to `folder`, and waits until it is running."""
    command = [str(word) for word in (program, "--watch", "--output", f"{folder}/", *arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                          env=clean_environment(**(env or {}))) as process:
        try:
            watch = Watch(process, folder)
            watch.wait_for_message("watching ")
            yield watch
        finally:
            process.kill()


def spike(service, kind, seconds):
    """Causes a spike in tests/services/squall."""
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{service.url}/spike/{kind}?seconds={seconds}", timeout=60).close()


def from_afar(address):
    """A target URL that counts as remote: with a query in it, the collector does not look for a local process."""
    return f"http://{address}?from=afar"
