"""Creates real cgroups below this process's own. Each context yields the file that a pid is written to, to join it."""

import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.programs import need_root


@contextmanager
def limited(controller, file_in_1, file_in_2, limit):
    need_root("for a cgroup of its own")
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    version_1 = [name for name in own if controller in name.split(",")]
    controllers = version_1[0] if version_1 else ""
    group = Path(f"/sys/fs/cgroup/{controllers}{own[controllers]}/cprof-test-{os.getpid()}")
    with ExitStack() as stack:
        try:
            group.mkdir()
            stack.callback(group.rmdir)
            if limit is not None:
                (group / (file_in_1 if version_1 else file_in_2)).write_text(str(limit))
        except OSError as error:
            pytest.skip(f"needs a cgroup with a limit on {controller}: {error}")
        yield group / "cgroup.procs"


def cpu_quota(cores):
    return limited("cpu", "cpu.cfs_quota_us", "cpu.max", round(cores * 100_000))


def memory_limit(size):
    return limited("memory", "memory.limit_in_bytes", "memory.max", size)


def leave_headroom(procs, size):
    """Lowers the limit of a memory_limit to that much above what is in use."""
    usage, limit = "memory.current", "memory.max"
    if not procs.with_name(usage).exists():
        usage, limit = "memory.usage_in_bytes", "memory.limit_in_bytes"
    procs.with_name(limit).write_text(str(int(procs.with_name(usage).read_text()) + size))


@contextmanager
def freezer(pid):
    """Moves the process to a cgroup of its own, and yields a context that freezes it as `docker pause` does."""
    with limited("freezer", "freezer.state", "cgroup.freeze", None) as members:
        version_1 = members.with_name("freezer.state").exists()
        switch = members.with_name("freezer.state" if version_1 else "cgroup.freeze")

        @contextmanager
        def frozen():
            switch.write_text("FROZEN" if version_1 else "1")
            try:
                yield
            finally:
                switch.write_text("THAWED" if version_1 else "0")

        members.write_text(str(pid))
        try:
            yield frozen
        finally:
            (members.parent.parent / members.name).write_text(str(pid))
