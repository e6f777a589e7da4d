"""What can be checked here of the systems and processors that the tests don't run on."""

import json
import re
from pathlib import Path

import pytest

from support.programs import BIN, ROOT, from_debian, run

SOURCES = [path for top in ("bundle", "collect", "triage") for path in (ROOT / top).rglob("*.[ch]")]
LINUX_ONLY = r"linux/|asm/|elfutils/|[gl]elf\.h|sys/(epoll|eventfd|inotify|prctl|signalfd|syscall|timerfd)\.h"


def headers_of(path, seen):
    """The system's headers that a source includes, outside any #if."""
    text = re.sub(r"^#if.*?^#endif", "", path.read_text(), flags=re.MULTILINE | re.DOTALL)
    yield from re.findall(r"^#include <(.*)>", text, re.MULTILINE)
    for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
        for found in (ROOT / "bundle" / name, ROOT / "triage" / name):
            if found.exists() and found not in seen:
                seen.add(found)
                yield from headers_of(found, seen)


def test_a_system_that_is_not_linux_builds_triage_alone_without_linux_headers(tmp_path):
    run("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", "-DHAVE_LINUX=")
    files = [Path(entry["file"]) for entry in json.loads((tmp_path / "compile_commands.json").read_text())]
    files = [path for path in files if path in SOURCES]
    assert {path.relative_to(ROOT).parts[0] for path in files} == {"bundle", "triage"}
    seen = set()
    assert [(path, name) for path in files for name in headers_of(path, seen) if re.match(LINUX_ONLY, name)] == []


def test_one_file_asks_what_the_processor_is():
    """The sandbox's filter does too, as it is made of the system calls of the build's own processor."""
    asking = [path for path in SOURCES if re.search("__(x86_64|aarch64|amd64|arm64)__", path.read_text())]
    assert sorted(asking) == [ROOT / "bundle/sandbox/seccomp.c", ROOT / "bundle/symbols/cpu_arch.c"]


def test_what_is_close_to_the_kernel_or_the_processor_compiles_for_arm64():
    """System calls, their structures and the signedness of char all differ there."""
    headers = Path("/usr/aarch64-linux-gnu/include")
    if not headers.exists():
        pytest.skip("needs Debian's libc6-dev-arm64-cross")
    close = re.compile(f"#include <({LINUX_ONLY})|processor_")
    files = [path for path in SOURCES if path.suffix == ".c" and close.search(path.read_text())]
    assert len(files) > 10
    ours = [f"-I{folder}" for folder in (ROOT / "bundle", ROOT / "collect", ROOT / "triage")]
    libraries = [f"-idirafter{folder}" for folder in (*Path("/usr/include").glob("*-linux-gnu"), "/usr/include")]
    run(
        *(from_debian("clang"), "--target=aarch64-linux-gnu", "-std=gnu17", "-fsyntax-only", "-Wall", "-Werror"),
        *("-D_GNU_SOURCE", '-DCPROF_VERSION=""', "-DCPROF_LINUX", "-DCPROF_SECCOMP", "-DCPROF_LANDLOCK"),
        *("-nostdlibinc", f"-isystem{headers}", *ours, *libraries),
        *(f"-isystem{BIN.parent}/bundle/generated", *files),
    )
