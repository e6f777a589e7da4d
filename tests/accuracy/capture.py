"""The ways to capture a case. Each saves one file under `folder`, at its path within the case, and returns that
path."""

import time
import urllib.request
from dataclasses import dataclass

from support.programs import DEBUG, from_debian, run
from support.servers import clean_environment


@dataclass
class Bundle:
    options: tuple = ("--duration", "18s", "--interval", "3s", "--capture=-host,-trace")

    def describe(self):
        return " ".join([run(DEBUG, "--version").stdout.splitlines()[0], *self.options])

    def save(self, target, folder):
        file = folder / "bundle.tar.gz"
        # 1: something was not collected, as when an endpoint hangs. The case's checks decide whether it is enough.
        run(DEBUG, *target.arguments, *self.options, "--quiet", "--output", file, env=clean_environment(),
            status=(0, 1))
        return file


FIVE_SNAPSHOTS = Bundle(("--duration", "60s"))


@dataclass
class PprofFile:
    name: str
    endpoint: str
    after: int  # seconds

    def describe(self):
        return f"GET /debug/pprof/{self.endpoint} after {self.after} s"

    def save(self, target, folder):
        time.sleep(self.after)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{target.arguments[0]}/debug/pprof/{self.endpoint}", timeout=120) as reply:
            return save_input(folder, self.name, reply.read())


def goroutine_dump(after):
    return PprofFile("goroutines.txt", "goroutine?debug=2", after)


@dataclass
class Jstack:
    after: int  # seconds
    count: int = 1  # of dumps, 10 s apart, in one file

    def describe(self):
        return f"{self.count} of jstack -l after {self.after} s"

    def save(self, target, folder):
        dumps = []
        for pause in [self.after] + [10] * (self.count - 1):
            time.sleep(pause)
            dumps.append(run(from_debian("jstack"), "-l", target.pid).stdout)
        return save_input(folder, "jstack.txt", "".join(dumps).encode())


def save_input(folder, name, content):
    file = folder / "input" / name
    file.parent.mkdir()
    file.write_bytes(content)
    return file
