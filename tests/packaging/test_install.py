"""`cmake --install`, and the manual pages and completions that it puts in place."""

import os
import pty
import re
import select
import subprocess

import pytest

from support import helps
from support.programs import BIN, from_debian, run

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "any prefix"
    run("cmake", "--install", BIN.parent, "--prefix", folder)
    return folder


def manual(prefix, program):
    page = run(from_debian("mandoc"), "-T", "utf8", "-O", "width=200", prefix / f"share/man/man1/{program}.1").stdout
    return re.sub(".\b", "", page)


def test_the_installed_programs_run(prefix):
    for program in ("cprof-debug", "cprof-triage"):
        assert run(prefix / "bin" / program, "--version").stdout.startswith(program)
    assert "hot-handler" in run(prefix / "bin/cprof-triage", "rules", "list", cwd="/").stdout
    assert (prefix / "share/doc/cprof/docs/collecting.md").is_file()


@pytest.mark.parametrize("program", helps.PROGRAMS)
def test_the_manual_page_has_every_option_of_the_flag_tables(prefix, program):
    assert helps.declared(program) - helps.named_in(manual(prefix, program)) == set()


@pytest.mark.parametrize("program, command", [("cprof-debug", "redact"), ("cprof-triage", "flame")])
def test_the_manual_page_is_well_formed_and_describes_the_commands(prefix, program, command):
    run(from_debian("mandoc"), "-T", "lint", "-W", "error", prefix / f"share/man/man1/{program}.1")
    page = manual(prefix, program)
    assert re.search(rf"^ +{command}\n+ +{program} {command} IN", page, re.MULTILINE)
    assert not re.search("@[A-Z]+@", page)


class Shell:
    """An interactive shell on a terminal, in which our programs only print their arguments."""

    def __init__(self, command, setup, folder):
        self.terminal, inner = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": folder, "TERM": "vt100", "LANG": "C.UTF-8"},
        )
        os.close(inner)
        self.type("show() { printf '<%s>' \"$@\"; echo; }; PS1=READY$((1+1))")
        self.type('cprof-debug() { show "$@"; }; cprof-triage() { show "$@"; }')
        self.type(setup)

    def type(self, keys):
        os.write(self.terminal, keys.encode() + b"; echo DONE$((1+1))\n")
        seen = b""
        while not re.search(b"DONE2.*READY2", seen, re.DOTALL):
            assert select.select([self.terminal], [], [], 60)[0], seen
            seen += os.read(self.terminal, 1 << 16)
        return seen.decode(errors="replace")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "my bundle.tar.gz").touch()
    if request.param == "bash":
        started = Shell(["bash", "--norc"], f"for f in '{prefix}'/share/bash-completion/*/*; do . \"$f\"; done", folder)
    else:
        setup = f"fpath+=('{prefix}/share/zsh/site-functions'); autoload compinit; compinit -u -D"
        started = Shell([from_debian("zsh"), "-f"], setup, folder)
    yield started
    started.close()


@pytest.mark.parametrize(
    "keys, arguments",
    [
        ("cprof-debug --tls-s\tweb", ["--tls-server-name", "web"]),
        ("cprof-debug --ca-file my\t", ["--ca-file", "my bundle.tar.gz"]),
        ("cprof-debug --duration my\t", ["--duration", "my"]),
        ("cprof-debug red\tmy\t--fo\t", ["redact", "my bundle.tar.gz", "--force"]),
        ("cprof-triage my\t--fail-on c\t", ["my bundle.tar.gz", "--fail-on", "critical"]),
        ("cprof-triage --format=ma\t", ["--format=markdown"]),
        ("cprof-triage fla\tmy\t--inv\t", ["flame", "my bundle.tar.gz", "--inverted"]),
        ("cprof-triage top --inv\t", ["top", "--inv"]),
        ("cprof-triage top --diff\tmy\t", ["top", "--diff-base", "my bundle.tar.gz"]),
        ("cprof-triage rules ex\t", ["rules", "explain"]),
    ],
)
def test_tab_completes(shell, keys, arguments):
    """zsh joins an option and its value with "=", and bash with a space."""
    got = re.findall("<(.*?)>", shell.type(keys + " "))
    assert "=".join(got) == "=".join(arguments)
