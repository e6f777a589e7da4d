"""Transforms a real bundle in ways that must not change its findings."""

import datetime
import gzip
import hashlib
import re
import tarfile

from support.protobuf import decode, message

SAMPLE, STRING, TIME = 2, 6, 9


def read(path):
    with tarfile.open(path) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}


def change(files, in_profile, in_text=lambda text: text):
    """Applies one function to each profile's fields, and another to the goroutine dumps, logs and JSON."""

    def changed(content):
        if content.startswith(b"\x1f\x8b"):
            return gzip.compress(message(*in_profile(decode(gzip.decompress(content)))), 1)
        return in_text(content)

    return {path: changed(content) for path, content in files.items() if not content.startswith(b"go 1.")}


def renamer(module):
    """Gives every folder, type and function under `module` a meaningless name, and keeps the compiler's marks.

    `Do` stays too: a function with the name of the library's that it calls is taken for a thin wrapper.
    """

    def word(match):
        kept = re.fullmatch(r"(func|gowrap|deferwrap)\d+|fm|Do", match[0])
        return match[0] if kept else "z" + hashlib.sha256(match[0].encode()).hexdigest()[:7]

    def name(match):
        return "unheard.of/program" + re.sub(r"[A-Za-z_]\w*", word, match[1])

    return lambda text: re.sub(re.escape(module) + r"(/(?:[\w/.-]|\(\*\w+\))+)", name, text)


def renamed(files, rename):
    def in_bytes(text):
        return rename(text.decode("latin-1")).encode("latin-1")

    return change(files, lambda fields: [(n, in_bytes(v) if n == STRING else v) for n, v in fields], in_bytes)


def shifted(files, days):
    def date(match):
        return str(datetime.date.fromisoformat(match[0].decode()) + datetime.timedelta(days)).encode()

    def in_text(text):
        return re.sub(rb"20\d\d-[01]\d-[0-3]\d", date, text)

    def in_path(path):
        return re.sub(
            r"\b1\d{9}\b", lambda seconds: str(int(seconds[0]) + days * 86400), in_text(path.encode()).decode()
        )

    moved = change(
        files, lambda fields: [(n, v + days * 86400 * 10**9 if n == TIME else v) for n, v in fields], in_text
    )
    return {in_path(path): content for path, content in moved.items()}


def shuffled(files, random):
    def in_profile(fields):
        samples = [field for field in fields if field[0] == SAMPLE]
        random.shuffle(samples)
        return [field for field in fields if field[0] != SAMPLE] + samples

    members = list(change(files, in_profile).items())
    random.shuffle(members)
    return dict(members)
