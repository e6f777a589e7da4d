"""docs/inputs.md states what base/limit.c and base/fixed_limits.h set."""

import re

from support.limits import adjustable
from support.programs import ROOT

UNITS = {"10": "KiB", "20": "MiB", "30": "GiB"}
MANUAL = (ROOT / "docs/inputs.md").read_text().partition("\n## Limits\n")[2]


def as_stated(value):
    number, *shift = re.findall(r"\d+", value.partition("/*")[0])
    return f"{number} {UNITS[shift[0]]}" if shift else f"{int(number):,}"


def test_every_adjustable_limit_is_in_the_manual():
    assert dict(re.findall(r"^\| `([a-z-]+)` \|.*?\| (.*?) \|", MANUAL, re.MULTILINE)) == adjustable()


def test_every_fixed_bound_is_in_the_manual():
    header = (ROOT / "bundle/base/fixed_limits.h").read_text().replace("\\\n", "")
    limits = re.findall(r"^#define ([A-Z_]+) (.*)", header, re.MULTILINE)
    stated = re.findall(r"\d+(?:,\d{3})*(?: [KMG]iB)?", MANUAL)
    assert limits
    for name, value in limits:
        assert as_stated(value) in stated, name
        stated.remove(as_stated(value))
