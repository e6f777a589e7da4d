"""Looks inside bundles for secrets that a test has planted."""

import hashlib
import json
import secrets
import subprocess
import tarfile
import time
import zlib
from pathlib import Path

from support.programs import DEBUG
from support.servers import clean_environment


def new_secret():
    """A secret with no recognisable format, so that redaction can find it only by its context."""
    return "x" + secrets.token_hex(9)


def inflated(content):
    """Decompresses as much as possible, since the file may still be being written."""
    while content.startswith(b"\x1f\x8b"):
        content = zlib.decompressobj(wbits=31).decompress(content)
    return content


def members(archive):
    """Each file as it is stored, by its path under the top folder."""
    with tarfile.open(archive) as tar:
        return {entry.name.partition("/")[2]: tar.extractfile(entry).read() for entry in tar if entry.isfile()}


def assert_clean(files, planted):
    assert files and planted
    assert [(name, secret) for name, content in files.items() for secret in planted
            if secret.encode() in inflated(content) or secret in name] == []


def assert_manifest_true(files):
    manifest = json.loads(files["manifest.json"])
    assert {entry["path"]: (entry["size"], entry["sha256"]) for entry in manifest["files"]} == {
        name: (len(content), hashlib.sha256(content).hexdigest())
        for name, content in files.items() if name != "manifest.json"}
    return manifest


def folder_now(folder):
    found = {}
    try:
        for path in folder.rglob("*"):
            if path.is_file() and path.name != "archive.part":
                found[str(path.relative_to(folder))] = path.read_bytes()
    except FileNotFoundError:
        pass  # the collector has just renamed or removed it
    return found


def collect(folder, *arguments, planted=(), meanwhile=None, status=0, duration="2s", **variables):
    """Collects a bundle and returns its members. No planted secret may be in it, in the messages, or at any time in
    the partial folder. `meanwhile` is given that folder's files and the process, again and again."""
    bundle, messages = folder / "bundle.tar.gz", folder / "messages"
    command = [str(word) for word in (DEBUG, *arguments, "--duration", duration, "--output", bundle, "--force")]
    deadline, checked = time.monotonic() + 120, {}
    with open(messages, "wb") as output, subprocess.Popen(command, stdout=output, stderr=output,
                                                          env=clean_environment(**variables)) as process:
        try:
            while process.poll() is None:
                assert time.monotonic() < deadline, "the collector hangs"
                partial = folder_now(Path(f"{bundle}.partial"))
                changed = {name: content for name, content in partial.items() if checked.get(name) != content}
                if changed and planted:
                    assert_clean(changed, planted)
                checked = partial
                if partial and meanwhile:
                    meanwhile(partial, process)
                time.sleep(0.1)
        finally:
            process.kill()
    assert process.returncode == status, messages.read_text()
    files = members(bundle)
    assert_manifest_true(files)
    if planted:
        assert_clean({**files, "messages": messages.read_bytes()}, planted)
    return files
