"""Dependencies point one way. docs/architecture.md draws them."""

import re

from support.programs import ROOT

# What each folder may include, beside itself and whatever those may.
BELOW = {
    "bundle/base": [],
    "bundle/expr": ["bundle/base"],
    "bundle/sandbox": ["bundle/base"],
    "bundle/model": ["bundle/base"],
    "bundle/symbols": ["bundle/model"],
    "bundle/formats": ["bundle/symbols"],
    "bundle/archive": ["bundle/formats"],
    "bundle/redact": ["bundle/archive"],
    "collect": ["bundle/archive", "bundle/redact", "bundle/sandbox", "bundle/expr", "bundle/symbols"],
    "triage/facts/stacks": ["bundle/archive", "bundle/redact", "bundle/expr", "bundle/symbols"],
    "triage/facts/waits": ["triage/facts/stacks"],
    "triage/facts": ["triage/facts/waits"],
    "triage/engine": ["triage/facts"],
    "triage/views": ["triage/facts"],
    "triage/report": ["triage/engine", "triage/views"],
    "triage/commands": ["triage/report", "bundle/sandbox"],
    "triage": ["triage/commands"],
}
# The shared library knows no network and no command line, and triage no network.
FORBIDDEN = {"bundle": r"curl/|getopt\.h|argp\.h|sys/socket\.h", "triage": r"curl/|sys/socket\.h"}
# The sandbox talks to its helper over a pair of sockets, and its filter names that kind.
LOCAL_SOCKETS = [("seccomp.c", "sys/socket.h"), ("channel.c", "sys/socket.h")]


def layer_of(path):
    """The innermost folder around it that BELOW names."""
    return next(str(folder) for folder in path.relative_to(ROOT).parents if str(folder) in BELOW)


def reachable(layer):
    return {layer}.union(*(reachable(below) for below in BELOW[layer]))


def includes(opening):
    for top in ("bundle", "collect", "triage"):
        for path in sorted((ROOT / top).rglob("*.[ch]")):
            for name in re.findall(rf'^#include {opening}(.*)[">]', path.read_text(), re.MULTILINE):
                yield top, path, name


def test_includes_only_point_down():
    edges = [
        (path, (folder / name).resolve())
        for top, path, name in includes('"')
        for folder in (path.parent, ROOT / "bundle", ROOT / "collect", ROOT / "triage")
        if (folder / name).exists()
    ]
    assert edges
    assert [f"{a} includes {b}" for a, b in edges if layer_of(b) not in reachable(layer_of(a))] == []


def test_only_the_collector_knows_the_network():
    found = [(path, name) for top, path, name in includes("<") if top in FORBIDDEN and re.match(FORBIDDEN[top], name)]
    assert [(path.name, name) for path, name in found] == LOCAL_SOCKETS
