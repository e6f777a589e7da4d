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
    """The long names in the rows of its flag tables."""
    row = r'\{"([\w,-]+)",\s*(?:FLAG_\w+|(?:NULL|"[^"]*"),\s*values_|\w+_argument)'
    rows = [names for path in (ROOT / PROGRAMS[program]).glob("*.c") for names in re.findall(row, path.read_text())]
    assert len(rows) > 40
    return {name for names in rows for name in names.split(",") if len(name) > 1} - VENDORS


def named_in(page):
    return set(re.findall(r"(?<![\w-])--?([a-z][\w-]*)", page))
