"""Builds and starts tests/services/native/mill.cc, and reads the stacks that were taken of it."""

import os
import re
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress

from support import services
from support.programs import ROOT, triage

SOURCE = ROOT / "tests/services/native/mill.cc"
BUILDS = {"bare": ["-fomit-frame-pointer"], "framed": ["-fno-omit-frame-pointer"],
          "plugin": ["-DPLUGIN", "-shared", "-fPIC"]}
WHOLE = ("_start", "clone3", "__clone3", "__GI___clone3", "clone", "__clone", "__GI___clone")


def build(kind="bare"):
    return services.build_native(SOURCE, kind, *BUILDS[kind])


@contextmanager
def start(*command, **options):
    """The process, once it is ready. It and its children are killed when the block ends."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          start_new_session=True, **options) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Stacks:
    """A CPU profile's stacks, root first, and their values."""

    def __init__(self, *arguments, **options):
        done = triage("folded", *arguments, "--profile=cpu", **options)
        self.messages = done.stderr
        self.values = {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in done.stdout.splitlines())}
        self.total = sum(self.values.values())

    def share(self, pattern):
        return sum(value for stack, value in self.values.items() if re.search(pattern, stack)) / self.total

    def whole(self):
        return self.share(f"^({'|'.join(WHOLE)})(;|$)")

    def leaves(self):
        found = Counter()
        for stack, value in self.values.items():
            found[stack.rsplit(";", 1)[-1]] += value
        return found


def canonical(counts):
    """Normalises function names: a libc address can have several aliases, and a template several spellings."""
    found = Counter()
    for name, count in counts.items():
        plain = re.sub(r"^_*(GI_+)?(libc_)?|<.*>", "", name)
        found[plain.replace("memmove", "memcpy").replace("cfree", "free")] += count
    return found
