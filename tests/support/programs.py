"""Our two programs, and what tests need from outside the repository."""

import ctypes
import errno
import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CPROF_BIN", ROOT / "build/test/bin"))
CACHE = Path(os.environ.get("CPROF_TEST_CACHE", Path.home() / ".cache/cprof-tests"))
TRIAGE = BIN / "cprof-triage"
DEBUG = BIN / "cprof-debug"

# A sanitizer's exit status must differ from those of the programs.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"


def run(*command, status=0, timeout=120, **options):
    """Runs a command to its end and checks its exit status, which may be a tuple of those allowed."""
    options.setdefault("encoding", "utf-8")
    done = subprocess.run([str(word) for word in command], capture_output=True, timeout=timeout, **options)
    allowed = status if isinstance(status, tuple) else (status,)
    assert done.returncode in allowed, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done


def triage(*arguments, **options):
    return run(TRIAGE, *arguments, **options)


def report(*arguments, **options):
    """The JSON report on one bundle."""
    return json.loads(triage("--format", "json", *arguments, **options).stdout)


def shared(path):
    """A path in the folder of incidents and public files, which lies beside the repository."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}")
    return found


def from_conda(name, prefix="conda"):
    found = CACHE / prefix / "bin" / name
    if not found.exists():
        pytest.skip(f"needs conda-forge's {name}, which tests/run fetches where micromamba is installed")
    return found


def from_debian(name):
    folders = f"{CACHE}/debian/usr/bin:{CACHE}/debian/usr/sbin:/usr/bin:/usr/sbin:{os.environ['PATH']}"
    found = shutil.which(name, path=folders)
    if not found:
        pytest.skip(f"needs Debian's {name}")
    return Path(found)


def need_root(reason):
    if os.geteuid() != 0:
        pytest.skip(f"needs root, {reason}")


def raise_priority():
    """For `preexec_fn`: the process gets the CPU time that it asks for, also on a busy machine."""
    if os.geteuid() == 0:
        os.nice(-10)
        # With autogroup scheduling, a nice value applies only within a session.
        os.setsid()
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text("-10")


def refusing(*calls):
    """For `preexec_fn`: refuses those system calls, as a container's filter may."""
    def install():
        allow, refuse = 0x7fff0000, 0x00050000 | errno.EPERM
        seccomp = ctypes.CDLL("libseccomp.so.2")
        seccomp.seccomp_init.restype = ctypes.c_void_p
        rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
        for name in calls:
            seccomp.seccomp_rule_add(rules, refuse, seccomp.seccomp_syscall_resolve_name(name.encode()), 0)
        assert seccomp.seccomp_load(rules) == 0
    return install
