"""Runs a case's clients, each in a thread, and stops them and its servers at the end."""

import itertools
import subprocess
import threading
import time
from contextlib import ExitStack

from support.programs import from_debian


class Stage(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.errors = []  # errors in clients; any error makes the case invalid
        self.began = None
        self._capturing = threading.Event()
        self._over = threading.Event()

    def begin(self):
        """Marks the start of the capture."""
        self.began = time.monotonic()
        self._capturing.set()

    def elapsed(self):
        """Seconds of capture so far."""
        return time.monotonic() - self.began if self.began else 0

    def __exit__(self, *exception):
        self._over.set()
        self._capturing.set()
        return super().__exit__(*exception)

    def spawn(self, work):
        def guarded():
            try:
                work()
            except Exception as error:
                if not self._over.is_set():
                    self.errors.append(error)

        threading.Thread(target=guarded, daemon=True).start()

    def at(self, second, act):
        """Calls act() once, this far into the capture."""
        self.spawn(lambda: self._capturing.wait() and not self._over.wait(second) and act())

    def steady(self, rate, act):
        """Calls act(n) `rate` times a second, and catches up when it is late."""
        def work():
            start = time.monotonic()
            for n in itertools.count():
                if self._over.wait(start + n / rate - time.monotonic()):
                    return
                act(n)

        self.spawn(work)

    def arrivals(self, rate, act):
        """Like steady, but each call has a thread of its own, so a slow one delays no other."""
        self.steady(rate, lambda n: self.spawn(lambda: act(n)))

    def flat_out(self, clients, act, until=float("inf")):
        """Each client calls act(n) without a pause, up to that second of the capture."""
        def work():
            for n in itertools.count():
                if self._over.is_set() or self.elapsed() > until:
                    return
                act(n)

        for _ in range(clients):
            self.spawn(work)

    def wrk(self, url, connections, pause_ms):
        """For more requests than Python can make. Each connection pauses between its requests."""
        script = self.folder / f"pause-{pause_ms}.lua"
        script.write_text(f"function delay() return {pause_ms} end")
        command = [from_debian("wrk"), "--threads=1", f"--connections={connections}", "--duration=1h",
                   f"--script={script}", url]
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        self.callback(process.kill)
