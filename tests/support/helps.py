"""The two programs' commands and options, as their help and their flag tables give them."""

import re

from support.programs import BIN, ROOT, run

PROGRAMS = {"cprof-debug": "collect/command", "cprof-triage": "triage/commands"}
# Hidden on purpose, and named in docs/migrating.md: it is how `consul debug` takes a target.
VENDORS = {"http-addr"}


def text(program, *words):
    return run(BIN / program, *words).stdout


def commands(program):
    listing = re.split(r"Commands:|its own --help:", text(program, "--help"))[1]
    return listing.split() if program == "cprof-triage" else [line.split()[0] for line in listing.strip().splitlines()]


def declared(program):
    """The long option names in the program's flag tables."""
    sources = [path.read_text() for path in (ROOT / PROGRAMS[program]).rglob("*.c")]
    rows = [names for source in sources for names in re.findall(r'\bFLAG_[A-Z]+\(\s*"([\w,-]+)"', source)]
    assert len(rows) > 40
    return {name for names in rows for name in names.split(",") if len(name) > 1} - VENDORS


def named_in(page):
    return set(re.findall(r"(?<![\w-])--?([a-z][\w-]*)", page))
