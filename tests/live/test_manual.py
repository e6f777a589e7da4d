"""Every cprof-debug and cprof-triage command in the manual and in the help is run, and every link is followed.

Each command gets a folder of its own, with the files that the examples name. It must exit with 0. It is changed in
these ways only, so that it is brief and reaches nothing but this module's own processes:

- An example's addresses, process ids and placeholders become ours, as does the default target. Absolute paths lead
  into its folder. What surrounds it in a shell (ssh, sudo, kubectl, a pipe) is left out.
- A collection lasts a second, and a watch gets a further condition that holds at once.
- With an option in NEEDS_PRIVILEGE it is a dry run. With one in NEEDS_CLUSTER it is only parsed, by adding --help.
- A command that is only mentioned, with no arguments, shows its help.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from support import helps, made_up, manual, mock, servers, services
from support.collecting import collect
from support.programs import BIN, ROOT, run

pytestmark = pytest.mark.xdist_group("manual")

AT_A_TIME = 4
NEEDS_PRIVILEGE = {"--all-processes", "--trace-allocations", "--unit"}
NEEDS_CLUSTER = {"--members", "--selector", "-l", "--kubeconfig"}
ADDRESS = re.compile(r"^(-[\w-]+=)?(\w+://.*|(?!\d\d:)[\w.-]+:\d+|\[.*\]:\d+)$")
PLACEHOLDERS = {"INPUT": "bundle.tar.gz", "BUNDLE": "bundle.tar.gz", "FILE": "bundle.tar.gz", "RULE": "hot-handler",
                "EXPR": "cpu.cores", "node-1": "all", "(*Cache).Put": "rememberCover", r"main\.search": "handleSearch",
                "~/src/shop": "."}
BUNDLES = ["bad.tar.gz", "huge.tar.gz", "ticket.tar.gz", "node-1.tar.gz", "node-2.tar.gz", "consul-debug.tar.gz",
           "consul-debug-2026-03-01.tar.gz", "bundle.tar.gz.age", "tickets/1.tar.gz", "tickets/2.tar.gz"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def make_go_files(folder):
    """The log is made up, as Bookshelf writes none."""
    request = "2026-03-01T10:00:30.000Z [DEBUG] Request finished: method=GET url=/v1/kv/a from=10.0.0.7:1 latency=5ms\n"
    write(folder / "app.log", made_up.log(2, made_up.START) + request)
    write(folder / "cprof-pseudonyms.tsv", "host01\tnode-1\n")
    with services.start("bookshelf") as healthy:
        collect(folder, healthy.address).path.rename(folder / "good.tar.gz")
    with services.start("bookshelf", *services.BOOKSHELF_FAULTS.values()) as sick:
        bundle = collect(folder, sick.address, "--include", folder / "app.log", duration="3s")
    for name in BUNDLES:
        write(folder / name, bundle.path.read_bytes())
    heaps = bundle.named("*/heap.prof")
    loose = {"cpu.prof": "profile.prof", "trace.out": "trace.out", "heap.prof": heaps[-1], "heap-1.prof": heaps[0],
             "heap-2.prof": heaps[1], "heap-3.prof": heaps[-1], "crash.log": bundle.named("*/goroutine.txt")[0]}
    for name, member in loose.items():
        write(folder / name, bundle.files[member])


def make_native_bundle(folder):
    """Its I/O profile is made up, as a real one takes root and a disk."""
    depot = services.build_native(ROOT / "tests/services/native/depot.cc", "fomit-frame-pointer",
                                  "-fomit-frame-pointer")
    with subprocess.Popen([depot, "contention"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            bundle = collect(folder, "--pid", process.pid, status=(0, 1))
        finally:
            process.kill()
    io = made_up.pprof(["calls/count", "io_time/nanoseconds", "io_bytes/bytes"], [(["save"], [1, 1, 1], {"file": "a"})])
    for name, content in {**bundle.files, "io.prof": io}.items():
        write(folder / "native" / name, content)
    with tarfile.open(folder / "native.tar.gz", "w:gz") as archive:
        archive.add(folder / "native", "native")
    shutil.rmtree(folder / "native")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    make_native_bundle(folder)
    make_go_files(folder)
    texts = {"token": "example-token", "headers.txt": "X-Atlassian-Token: no-check\n", "service.nettrace": nettrace(),
             "perf.txt": "server 42 1.5: 1000 cpu-clock:\n\t401000 main+0x1 (/bin/server)\n\n",
             "var/lib/etcd/profiles/note.txt": "included\n",
             "shop.yaml": manual.blocks(ROOT / "docs/rules.md", "yaml")[-1],
             "team/shop.yaml": manual.blocks(ROOT / "docs/rules.md", "yaml")[0],
             "ca.pem": servers.certificates(tmp_path_factory.mktemp("tls")).ca.read_text()}
    for name, text in texts.items():
        write(folder / name, text)
    (folder / "var/lib/cprof").mkdir()
    (folder / "rules").symlink_to(ROOT / "rules")
    (folder / "server").symlink_to(services.build("bookshelf"))
    (folder / "libstore.so").symlink_to(shutil.which("sleep"))
    return folder


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """One for each command that runs at a time, as a Go service gives one CPU profile at a time."""
    with ExitStack() as stack:
        store = stack.enter_context(mock.serve({"/upload": mock.answer(200)}))
        free = SimpleQueue()
        for number in range(AT_A_TIME):
            service = stack.enter_context(services.start("bookshelf"))
            name = f"cat-{os.getpid()}-{number}"
            program = shutil.copy(shutil.which("cat"), tmp_path_factory.mktemp("bin") / name)
            other = stack.enter_context(subprocess.Popen([program], stdin=subprocess.PIPE))
            free.put(SimpleNamespace(service=service, pids=[service.pid, other.pid], name=name,
                                     upload=f"http://{store.address}/upload"))
        yield free


def nettrace():
    """The fuzzer's seed, which has every event that is read."""
    code = "import nettrace_seeds, sys; sys.stdout.buffer.write(next(nettrace_seeds.traces()))"
    return run("/usr/bin/python3", "-c", code, cwd=ROOT / "tests/fuzz", encoding=None).stdout


def made_ours(words, world, folder):
    pids = iter(map(str, world.pids))
    words = [part for word in words for part in (word.split("=", 1) if re.match("-+(pid|upload)=", word) else [word])]
    for before, word in zip(["", *words], words):
        if re.fullmatch("-+p(id)?", before):
            yield next(pids)
        elif before == "--name":
            yield world.name
        elif re.fullmatch("-+upload", before):
            yield world.upload
        elif before == "--":
            yield from ("sleep", "60")
            return
        elif address := ADDRESS.match(word):
            yield (address[1] or "") + world.service.url
        elif word.startswith("/"):
            yield f"{folder}{word}"
        else:
            yield from sorted(map(str, folder.glob(word))) if "*.tar" in word else [PLACEHOLDERS.get(word, word)]


def additions(words):
    """What is added to cprof-debug's options. Of an option that is given twice, the last counts."""
    if NEEDS_CLUSTER & set(words):
        return ["--help"]
    watching = ["--when", "up", "--max-bundles", "1"] if {"--watch", "--when"} & set(words) else []
    return ["--duration", "1s", "--force", *watching, *["--dry-run"] * bool(NEEDS_PRIVILEGE & set(words))]


def attempt(example, world, folder, commands):
    """What went wrong, or None."""
    write(folder / "hosts.txt", world.service.address)
    write(folder / "url.txt", world.upload)
    program, *words = made_ours(example, world, folder)
    if len(words) == 1 and words[0] in commands[program] - {"ps", "products"}:
        words.append("--help")
    elif program == "cprof-debug" and words[:1] == ["upload"]:
        words += ["--upload", world.upload]
    elif program == "cprof-debug" and not commands[program] & set(words[:1]):
        end = words.index("--") if "--" in words else len(words)
        words[end:end] = additions(words)
    environment = servers.clean_environment(CPROF_TARGET=world.service.address, CPROF_UPLOAD_URL="", TMPDIR=folder,
                                            HOME=folder)
    with open(folder / "bundle.tar.gz" if "-" in words else os.devnull) as given:
        done = subprocess.run([BIN / program, *words], cwd=folder, env=environment, stdin=given, capture_output=True,
                              timeout=120)
    # A finding may fail --fail-on, and the kernel may refuse to profile for a user who isn't root.
    lenient = "--fail-on" in words or (os.geteuid() != 0 and {"--pid", "--name", "--"} & set(words))
    if done.returncode not in ((0, 1) if lenient else (0,)):
        return f"`{shlex.join(example)}` exited with {done.returncode}: {done.stderr.decode(errors='replace')[-600:]}"


def help_lines(program, commands):
    """An example may be followed by a remark, after two spaces or more."""
    for words in [[], *([command] for command in commands)]:
        for line in helps.text(program, *words, "--help").split("usage:")[0].splitlines():
            if line.startswith("  "):
                yield line.strip().split("  ")[0]


def test_every_command_runs(files, worlds, tmp_path):
    commands = {program: set(helps.commands(program)) for program in helps.PROGRAMS}
    lines = [line for page in manual.PAGES for line in manual.shell_lines(page)]
    lines += [line for program in commands for line in help_lines(program, commands[program])]
    examples = sorted({tuple(words) for line in lines for words in manual.commands_in(line)})
    assert len(examples) > 100

    def in_a_free_world(number, example):
        world = worlds.get()
        try:
            return attempt(example, world, shutil.copytree(files, tmp_path / str(number), symlinks=True), commands)
        finally:
            worlds.put(world)

    with ThreadPoolExecutor(AT_A_TIME) as pool:
        faults = [fault for fault in pool.map(in_a_free_world, range(len(examples)), examples) if fault]
    assert not faults, "\n".join(faults)


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in manual.PAGES:
        for link in manual.links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in manual.anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in manual.links(ROOT / "README.md")}
    assert set(manual.PAGES) - linked == {ROOT / "README.md"}


def test_every_path_that_is_named_exists():
    named = {path for page in manual.PAGES for path in
             re.findall(r"`((?:bundle|collect|triage|rules|tests|packaging)/[a-z\d_./*-]+)[` ]", manual.prose(page))}
    assert len(named) > 40 and {path for path in named if not any(ROOT.glob(path.rstrip("/")))} == set()


def test_the_contributors_examples_compile(tmp_path):
    """Each with the options of a file in the folder that its first line names."""
    builds = json.loads((BIN.parent / "compile_commands.json").read_text())
    examples = manual.blocks(ROOT / "CONTRIBUTING.md", "c")
    assert len(examples) == 3
    for code in examples:
        folder = (ROOT / re.match(r"/\* (\S+):", code)[1]).parent
        build = next(entry for entry in builds if os.path.dirname(entry["file"]) == str(folder))
        write(tmp_path / "example.c", code)
        compiler = shlex.split(build["command"].split(" -o ")[0])
        run(*compiler, "-Werror", "-fsyntax-only", tmp_path / "example.c", cwd=build["directory"])


def test_the_developers_pages_name_every_folder():
    folders = {str(path.parent.relative_to(ROOT)) for top in ("bundle", "collect", "triage", "tests")
               for path in ROOT.glob(f"{top}/*/*") if "__pycache__" not in path.parts}
    pages = (ROOT / "docs/architecture.md").read_text() + (ROOT / "CONTRIBUTING.md").read_text()
    assert {folder for folder in folders if not re.search(f"`{folder}[`/]", pages)} == set()
