"""Runs cprof-debug, and opens what it wrote. Opening a bundle checks that it is valid and that its manifest is true."""

import gzip
import hashlib
import json
import subprocess
import tarfile
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from support.programs import DEBUG, run
from support.servers import clean_environment


class Bundle:
    def __init__(self, path, messages=""):
        self.path, self.messages = Path(path), messages
        self.files = self.read_folder() if self.path.is_dir() else self.read_archive()
        self.manifest = json.loads(self.files.pop("manifest.json"))
        self.failed, self.absent, self.notes = (self.manifest[key] for key in ("failed", "absent", "notes"))
        self.target = self.manifest["targets"][0]
        listed = {entry["path"]: (entry["size"], entry["sha256"]) for entry in self.manifest["files"]}
        assert len(listed) == len(self.manifest["files"])
        assert listed == {name: (len(data), hashlib.sha256(data).hexdigest()) for name, data in self.files.items()}
        for name in self.named("*.prof"):
            assert gzip.decompress(self.files[name])

    def read_folder(self):
        return {str(file.relative_to(self.path)): file.read_bytes() for file in self.path.rglob("*") if file.is_file()}

    def read_archive(self):
        with tarfile.open(self.path, "r:gz") as archive:
            members = [(member.name.split("/", 1), archive.extractfile(member).read()) for member in archive]
        assert members[0][0][1] == "manifest.json"
        assert len({top for (top, _), _ in members}) == 1
        return {name: data for (_, name), data in members}

    def named(self, pattern):
        return sorted(name for name in self.files if fnmatch(name, pattern))

    def json(self, pattern):
        return json.loads(self.files[self.named(pattern)[0]])

    def entries(self, kind, derived=False):
        return [entry for entry in self.manifest["files"] if (entry["kind"], entry["derived"]) == (kind, derived)]

    def said(self, key, capture):
        """The messages about one capture in the manifest's `failed`, `absent` or `notes`, one on each line."""
        return "\n".join(e.get("reason") or e["text"] for e in self.manifest[key] if e["capture"] == capture)

    def missed_a_snapshot(self):
        return any("was held up" in note["text"] for note in self.notes) or any(
            "still unanswered" in entry["reason"] for entry in self.absent)

    def holds(self, text):
        """Whether `text` occurs in any file (decompressed if necessary), in the manifest, or in the messages."""
        contents = [gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in self.files.values()]
        return any(text.encode() in data for data in [*contents, json.dumps(self.manifest).encode(),
                                                      self.messages.encode()])


def debug(*arguments, env=None, **options):
    """Runs cprof-debug to completion. Of the products' environment variables, only those in `env` are set."""
    return run(DEBUG, *arguments, env=clean_environment(**(env or {})), **options)


def collect(folder, *arguments, duration="1s", **options):
    output = Path(folder) / "bundle.tar.gz"
    done = debug("--duration", duration, "--output", output, "--force", *arguments, **options)
    assert done.stdout == f"{output}\n"
    assert not Path(f"{output}.partial").exists()
    return Bundle(output, done.stderr)


def on_schedule(capture, attempts=5):
    """Repeats `capture` until the bundle that it returns has every snapshot. A busy machine can make a run miss one."""
    for _ in range(attempts):
        bundle = capture()
        if not bundle.missed_a_snapshot():
            return bundle
    raise AssertionError(f"each of {attempts} runs missed a snapshot:\n{bundle.messages}")


class Collection:
    """A running cprof-debug process."""

    def __init__(self, process, output):
        self.process, self.output, self.partial = process, output, Path(f"{output}.partial")
        self.messages = ""

    def wait_for_message(self, words):
        while words not in self.messages:
            line = self.process.stderr.readline()
            assert line, f"it ended without saying {words!r}:\n{self.messages}"
            self.messages += line

    def has(self, pattern):
        return list(self.partial.glob(pattern))

    def finish(self, status=0, signal=None):
        if signal:
            self.process.send_signal(signal)
        self.process.wait(timeout=90)
        self.messages += self.process.stderr.read()
        assert self.process.returncode in (status if isinstance(status, tuple) else (status,)), self.messages
        return Bundle(self.output, self.messages)


@contextmanager
def collecting(folder, *arguments, duration="10m", env=None, **options):
    output = Path(folder) / "bundle.tar.gz"
    command = [str(word) for word in (DEBUG, "--duration", duration, "--output", output, *arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8",
                          env=clean_environment(**(env or {})), **options) as process:
        try:
            yield Collection(process, output)
        finally:
            process.kill()
