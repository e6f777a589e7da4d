"""`cprof-debug ps` and `--name`, on a .NET, a Go and a native process of ours."""

import os
import shutil
import subprocess

from support import dotnet, services
from support.collecting import collect, debug
from support.programs import report


def rows():
    head, *lines = debug("ps").stdout.splitlines()
    assert head.split()[:5] == ["PID", "KIND", "CPU", "MEMORY", "PROGRAM"]
    return {int(line.split()[0]): line for line in lines}


def test_each_kind_is_listed_with_its_command_and_without_its_arguments(tmp_path):
    hostile = shutil.copy("/bin/sh", tmp_path / "a\x1b[2Jb")
    with dotnet.start("--unusual", "hunter2") as ferry, services.start("bookshelf") as shelf, \
            subprocess.Popen([hostile, "-c", "while :; do :; done", "hunter2"]) as busy:
        try:
            listed = rows()
        finally:
            busy.kill()
    for pid, kind, program in (ferry.pid, ".NET", "Ferry.dll"), (shelf.pid, "Go", "bookshelf"), \
            (busy.pid, "native", r"a\x1b[2Jb"):
        _, shown_kind, _, memory, _, shown_program, *command = listed[pid].split()
        assert (shown_kind, shown_program, command) == (kind, program, ["cprof-debug", "--pid", str(pid)])
        assert float(memory) > 0 and "hunter2" not in listed[pid]
    shares = [int(line.split()[2].rstrip("%")) for line in listed.values()]
    assert shares == sorted(shares, reverse=True) and listed[busy.pid].split()[2] != "0%"


def test_it_takes_no_arguments():
    assert "usage: cprof-debug ps" in debug("ps", "aux", status=2).stderr
    assert "one core" in debug("ps", "--help").stdout


def test_a_process_is_chosen_by_its_name(tmp_path):
    name = f"{os.getpid()}-with-a-long-name"
    with subprocess.Popen([shutil.copy("/bin/sleep", tmp_path / name), "60"]) as sleeper:
        try:
            bundle = collect(tmp_path, "--name", name, duration="1s")
        finally:
            sleeper.kill()
    assert [each["pid"] for each in report(bundle.path)["glance"]["processes"]] == [sleeper.pid]
    assert "no process is called" in debug("--name", name, status=2).stderr
    assert "--namespace NAME" in debug("--name", "shop", "--selector", "app=shop", status=2).stderr
