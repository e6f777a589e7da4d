"""Dependencies point one way, and a struct tag means one thing. docs/architecture.md lists the folders."""

import re
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter

import pytest
from support.programs import ROOT

# What each folder may include, beside itself and whatever those may. A subfolder that is not listed is part of the
# folder around it.
BELOW = {
    "bundle/base": [],
    "bundle/cli": ["bundle/base"],
    "bundle/sandbox": ["bundle/base"],
    "bundle/os": ["bundle/base"],
    "bundle/io": ["bundle/os"],
    "bundle/archive": ["bundle/io"],
    "bundle/parse": ["bundle/io"],
    "bundle/expr": ["bundle/parse"],
    "bundle/model": ["bundle/parse"],
    "bundle/symbols": ["bundle/model"],
    "bundle/formats": ["bundle/symbols"],
    "bundle/layouts": ["bundle/formats"],
    "bundle/loader": ["bundle/layouts", "bundle/archive"],
    "bundle/redact/classify": ["bundle/base"],
    "bundle/redact/scan": ["bundle/redact/classify", "bundle/parse"],
    "bundle/redact/detect": ["bundle/redact/scan"],
    "bundle/redact/stages": ["bundle/redact/detect", "bundle/formats"],
    "bundle/redact": ["bundle/redact/stages", "bundle/loader"],
    "collect/net": ["bundle/parse"],
    "collect/paths": ["bundle/os"],
    "collect/system": ["collect/net", "collect/paths"],
    "collect/pseudonyms": ["collect/paths", "bundle/redact"],
    "collect/rewrite": ["collect/pseudonyms", "bundle/sandbox"],
    "collect/store": ["collect/paths", "bundle/redact"],
    "collect/options": ["collect/store", "collect/net"],
    "collect/services": ["collect/options"],
    "collect/core": ["collect/services", "collect/system"],
    "collect/connect": ["collect/core"],
    "collect/fleet": ["collect/connect"],
    "collect/upload": ["collect/connect"],
    "collect/sources": ["collect/core"],
    "collect/sources/disk": ["collect/sources", "collect/rewrite"],
    "collect/sources/dotnet": ["collect/sources", "collect/connect"],
    "collect/sources/http": ["collect/sources", "collect/fleet"],
    "collect/sources/jvm": ["collect/sources"],
    "collect/sources/native": ["collect/sources"],
    "collect/run": [
        "collect/sources/disk",
        "collect/sources/dotnet",
        "collect/sources/http",
        "collect/sources/jvm",
        "collect/sources/native",
        "collect/upload",
    ],
    "collect/watch": ["collect/run", "bundle/expr"],
    "collect/command": ["collect/watch", "bundle/cli"],
    "collect": ["collect/command"],
    "triage/facts/stacks": ["bundle/redact", "bundle/expr"],
    "triage/facts/waits": ["triage/facts/stacks"],
    "triage/facts": ["triage/facts/waits"],
    "triage/engine": ["triage/facts"],
    "triage/views": ["triage/facts"],
    "triage/report": ["triage/engine", "triage/views"],
    "triage/commands": ["triage/report", "bundle/cli", "bundle/sandbox"],
    "triage": ["triage/commands"],
}
# The shared library knows no network and no command line, and triage no network.
FORBIDDEN = {"bundle": r"curl/|getopt\.h|argp\.h|sys/socket\.h", "triage": r"curl/|sys/socket\.h"}
EXCEPTIONS = [
    ("flags.c", "getopt.h"),  # the option parser of both programs
    ("seccomp.c", "sys/socket.h"),  # the filter names the kind of socket that leads to the sandbox's broker
    ("channel.c", "sys/socket.h"),  # that socket
]


@cache
def sources():
    """The text of each C file, by its path from the root."""
    paths = [path for top in ("bundle", "collect", "triage") for path in sorted((ROOT / top).rglob("*.[ch]"))]
    return {path.relative_to(ROOT): path.read_text() for path in paths if "node_modules" not in path.parts}


def without_comments_and_strings(text):
    return re.sub(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", " ", text, flags=re.DOTALL)


@cache
def includes():
    """Pairs of a file and one of our headers that it includes."""
    pairs = []
    for path, text in sources().items():
        folders = [path.parent, "bundle", "collect", "triage"]
        for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            found = [(ROOT / folder / name).resolve() for folder in folders if (ROOT / folder / name).exists()]
            if found:  # or else the build generates it
                pairs.append((path, found[0].relative_to(ROOT)))
    assert pairs
    return pairs


def layer_of(path):
    """The innermost folder around it that BELOW names."""
    return next(str(folder) for folder in path.parents if str(folder) in BELOW)


@cache
def reachable(layer):
    return {layer}.union(*(reachable(below) for below in BELOW[layer]))


def test_includes_only_point_down():
    assert [f"{a} includes {b}" for a, b in includes() if layer_of(b) not in reachable(layer_of(a))] == []


def test_no_folders_include_each_other():
    graph = defaultdict(set)
    example = {}
    for path, header in includes():
        if path.parent != header.parent:
            graph[path.parent].add(header.parent)
            example[path.parent, header.parent] = f"{path} includes {header}"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        pytest.fail("\n".join(example[pair] for pair in zip(cycle, cycle[1:], strict=False)))


def test_a_source_sees_only_its_own_target_and_the_context():
    pattern = r"\b(?:struct (?:run|reporter|target_list|manifest)\b|reporter\b|target_list_\w+)"
    files = {path: text for path, text in sources().items() if path.parts[:2] == ("collect", "sources")}
    assert files
    found = {str(path): re.findall(pattern, without_comments_and_strings(text)) for path, text in files.items()}
    assert {path: names for path, names in found.items() if names} == {}


def test_no_tag_is_defined_twice():
    places = defaultdict(list)
    for path, text in sources().items():
        for tag in re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", without_comments_and_strings(text)):
            places[tag].append(str(path))
    assert places
    assert {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}


def test_only_the_collector_knows_the_network():
    found = [
        (path.name, name)
        for path, text in sources().items()
        for name in re.findall(r"^#include <(.*)>", text, re.MULTILINE)
        if path.parts[0] in FORBIDDEN and re.match(FORBIDDEN[path.parts[0]], name)
    ]
    assert found == EXCEPTIONS
