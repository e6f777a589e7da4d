"""What another user, or the profiled process, can put in the way of a collector that is root. See SECURITY.md."""

import os
import platform
import shutil
import signal
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import mill, mock
from support.collecting import Bundle, collect, collecting, debug
from support.mill import Stacks
from support.programs import from_debian, need_root, run
from support.servers import wait_until

STRANGER = 65534
PRIVATE = "for root alone\n"
CPU = ("--capture=cpu", "--frequency=499")


@pytest.fixture(autouse=True)
def privilege():
    need_root("to give files to another user")


@pytest.fixture
def service():
    with mock.serve() as server:
        yield server.address


@pytest.fixture
def private(tmp_path):
    """A file of root's, in a folder that anyone may enter."""
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc").chmod(0o755)
    (tmp_path / "etc/private").write_text(PRIVATE)
    (tmp_path / "etc/private").chmod(0o600)
    return tmp_path / "etc/private"


def theirs(path):
    os.lchown(path, STRANGER, STRANGER)
    return path


def their_link(path, target):
    path.symlink_to(target)
    return theirs(path)


@contextmanager
def watched_pipe(path):
    """A named pipe that nobody may open for reading: its writer would go on."""
    os.mkfifo(path)
    with subprocess.Popen(["sh", "-c", 'echo; : >"$0"', path], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            yield path
            assert writer.poll() is None, "the pipe was opened"
        finally:
            writer.kill()


@pytest.mark.parametrize("plant, words", [
    (lambda path: (os.mkfifo(path), theirs(path)), "another user's pipe"),
    (lambda path: their_link(path, "/dev/null"), "another user's link"),
], ids=["pipe", "link"])
def test_a_bundle_is_not_written_into_what_another_user_has_put_there(tmp_path, service, private, plant, words):
    with collecting(tmp_path, service) as collection:
        collection.wait_for_message("snapshot 1 of")
        plant(collection.output)
        collection.process.send_signal(signal.SIGTERM)
        collection.wait_for_message(words)
        assert collection.process.wait(timeout=90) == 1
    assert Bundle(collection.partial).named("*/heap.prof")
    assert words in debug(service, "-o", collection.output, "--force", status=2).stderr
    assert words in debug("redact", private, "-o", collection.output, status=2).stderr


def test_the_pipe_of_whoever_ran_sudo_takes_a_bundle(tmp_path, service):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cp", theirs(tmp_path / "pipe"), tmp_path / "copy"]) as reader:
        try:
            debug(service, "-d", "1s", "-o", tmp_path / "pipe", env={"SUDO_UID": str(STRANGER)})
            reader.wait(timeout=90)
        finally:
            reader.kill()
    assert Bundle(tmp_path / "copy").named("*/heap.prof")


def test_a_link_at_the_output_is_replaced_and_not_followed(tmp_path, service, private):
    their_link(tmp_path / "bundle.tar.gz", private)
    assert collect(tmp_path, service).path.lstat().st_mode == stat.S_IFREG | 0o600
    assert private.read_text() == PRIVATE


def test_another_users_link_does_not_choose_the_outputs_folder(tmp_path, service, private):
    output = their_link(tmp_path / "out", private.parent) / "bundle.tar.gz"
    assert "another user's link" in debug(service, "-d", "1s", "-o", output, status=2).stderr
    assert list(private.parent.iterdir()) == [private]


def test_another_users_link_does_not_choose_a_watchs_folder(tmp_path, service, private):
    output = f"{their_link(tmp_path / 'out', private.parent)}/bundles/"
    assert "another user's link" in debug(service, "--watch", "--when", "cpu > 80%", "-o", output, status=2).stderr
    assert list(private.parent.iterdir()) == [private]


def test_another_users_link_does_not_choose_what_is_uploaded(tmp_path, private):
    with mock.serve() as server, watched_pipe(tmp_path / "pipe") as pipe:
        for path, words in (their_link(tmp_path / "bundle.tar.gz", private), "another user's"), (pipe, "not a regular"):
            assert words in debug("upload", path, "--upload", f"http://{server.address}/b", status=2).stderr


def test_a_spool_that_is_swapped_for_a_link_goes_on_where_it_is(tmp_path, service, private):
    with collecting(tmp_path, service) as collection:
        collection.wait_for_message("snapshot 1 of")
        collection.partial.rename(tmp_path / "moved")
        their_link(collection.partial, private.parent)
        assert collection.finish(signal=signal.SIGTERM).named("*/heap.prof")
    assert list(private.parent.iterdir()) == [private]


def test_force_opens_no_pipe_and_follows_no_link_in_an_old_spool(tmp_path, service, private):
    old = tmp_path / "bundle.tar.gz.partial"
    old.mkdir()
    their_link(theirs(old) / "link", private.parent)
    with watched_pipe(old / "manifest.json") as manifest:
        assert "is in the way" in debug(service, "-o", tmp_path / "bundle.tar.gz", "--force", status=2).stderr
    manifest.unlink()
    manifest.write_text('{"tool": {"name": "cprof-debug"}}')
    collect(tmp_path, service)
    assert private.read_text() == PRIVATE


@pytest.mark.parametrize("option, leads_to, rest", [
    ("--log-file", "etc/private", ""), ("--log-file", "etc", "private"), ("--include", "etc/private", ""),
    ("--include", "etc", ""),
])
def test_another_users_link_brings_no_file_of_roots(tmp_path, service, private, option, leads_to, rest):
    bundle = collect(tmp_path, service, option, their_link(tmp_path / "app", leads_to) / rest, "--since=1h",
                     "--log-file", tmp_path / "other.log", status=1)
    assert "another user's link" in bundle.messages and not bundle.holds(PRIVATE)


def test_a_log_is_followed_through_its_owners_link_until_that_leads_elsewhere(tmp_path, service, private):
    (tmp_path / "today.log").write_text("an ordinary line\n")
    theirs(tmp_path / "today.log").chmod(0o600)
    link = their_link(tmp_path / "app.log", "today.log")
    with collecting(tmp_path, service, "--log-file", link, "--since=1h") as collection:
        wait_until(lambda: collection.has("logs/app.log"), "the log")
        their_link(tmp_path / "new", private).rename(link)
        collection.wait_for_message("another user's link")
        bundle = collection.finish(status=1, signal=signal.SIGTERM)
    assert bundle.holds("an ordinary line") and not bundle.holds(PRIVATE)


@pytest.mark.parametrize("option", ["--log-file", "--include"])
def test_a_link_in_a_container_stays_in_it(tmp_path, service, private, option):
    script = f"""mount -t tmpfs none {private.parent} && cd {private.parent} && echo in the container >private &&
                 ln -s {private} app.log && echo ready && exec sleep 600"""
    with mill.start("unshare", "--mount", "sh", "-c", script) as container:
        bundle = collect(tmp_path, service, option, f"/proc/{container.pid}/root{private.parent}/app.log",
                         *(["--since=1h"] if option == "--log-file" else []))
    assert bundle.holds("in the container") and not bundle.holds(PRIVATE)


@pytest.mark.parametrize("owner, mode, used", [(0, 0o755, True), (0, 0o1777, True), (0, 0o777, False),
                                               (STRANGER, 0o755, False)])
def test_the_sampler_is_kept_only_where_nobody_else_can_replace_it(tmp_path, owner, mode, used):
    cache = tmp_path / "home/cache"
    cache.mkdir(parents=True)
    os.chown(cache.parent, owner, 0)
    cache.parent.chmod(mode)
    done = debug("--capture=heap", "-o", tmp_path / "bundle.tar.gz", "--", "printenv", "LD_PRELOAD",
                 env={"XDG_CACHE_HOME": str(cache)})
    assert ".so" in done.stdout
    assert done.stdout.startswith(str(cache)) == bool(list(cache.iterdir())) == used


def stacks_of(folder, program):
    debug(*CPU, "-o", folder / "bundle.tar.gz", "--", program, "hot", 0.3)
    return Stacks(folder / "bundle.tar.gz")


def test_a_pipe_in_place_of_a_debug_file_is_not_opened(tmp_path):
    run("objcopy", "--only-keep-debug", mill.build(), "mill.debug", cwd=tmp_path)
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=mill.debug", mill.build(), "mill", cwd=tmp_path)
    (tmp_path / "mill.debug").unlink()
    with watched_pipe(tmp_path / "mill.debug"):
        assert stacks_of(tmp_path, tmp_path / "mill").share("mill::checksum") > 0.6


@pytest.mark.parametrize("absolute", [False, True])
def test_the_shared_part_of_dwarf_is_read_only_from_a_file(tmp_path, absolute):
    programs = [shutil.copy(mill.build(), tmp_path / name) for name in ("mill", "twin")]
    run(from_debian("dwz"), "-m", tmp_path / "shared" if absolute else "shared", *programs, cwd=tmp_path)
    assert stacks_of(tmp_path, programs[0]).share("mill::checksum;mill::mix") > 0.6
    (tmp_path / "shared").unlink()
    (tmp_path / "bundle.tar.gz").unlink()
    with watched_pipe(tmp_path / "shared"):
        assert stacks_of(tmp_path, programs[0]).share("mill::checksum") > 0.6


def test_a_library_that_is_cut_short_does_not_end_the_collector(tmp_path):
    library = Path(shutil.copy(mill.build("plugin"), tmp_path))
    with mill.start(mill.build(), "plugin", env={"MILL_PLUGIN": library}) as process, \
            collecting(tmp_path, "--pid", process.pid, *CPU) as collection:
        collection.wait_for_message("snapshot 1 of")
        process.stdin.close()
        wait_until(lambda: str(library) in Path(f"/proc/{collection.process.pid}/maps").read_text(), "its symbols")
        collection.process.send_signal(signal.SIGSTOP)
        started = ticks(process.pid)
        wait_until(lambda: ticks(process.pid) > started + 10, "samples that are still to be named")
        process.kill()
        os.truncate(library, 0)
        collection.process.send_signal(signal.SIGCONT)
        assert Stacks(collection.finish(signal=signal.SIGTERM).path).share("plugin") > 0


def ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11])


@pytest.mark.parametrize("change, named", [
    ("true", True), (f"chown {STRANGER} $0", False), ("mv $0 $0.real; ln -s ${0##*/}.real $0", False),
    ("rm $0; mkfifo $0", False), ("truncate -s 1T $0", False), ("touch -d yesterday $0", False),
], ids=["its own", "another user's", "link", "pipe", "huge", "an earlier process's"])
def test_a_perf_map_must_be_a_file_of_the_process(tmp_path, change, named):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64, whose code the program generates")
    script = f"exec 3<{mill.build()}; mount -t tmpfs none /tmp && exec /proc/self/fd/3 jit"
    with mill.start("unshare", "--mount", "sh", "-c", script) as process:
        perf_map = Path(f"/proc/{process.pid}/root/tmp/perf-{process.pid}.map")
        wait_until(lambda: perf_map.exists() and perf_map.stat().st_size, "the map")
        run("sh", "-c", change, perf_map)
        with collecting(tmp_path, "--pid", process.pid, *CPU) as collection:
            collection.wait_for_message("snapshot 1 of")
            started = ticks(process.pid)
            wait_until(lambda: ticks(process.pid) > started + 10, "samples")
            bundle = collection.finish(signal=signal.SIGTERM)
    assert Stacks(bundle.path).share("mill::jit;") > 0.5 and bundle.holds("orders.js") == named


def test_a_perf_map_that_only_root_may_read_is_not_another_users(tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64, whose code the program generates")
    script = (f"exec 3<{mill.build()}; mount -t tmpfs none /tmp && cp /proc/self/fd/3 /tmp/mill && chmod 755 /tmp/mill "
              f"&& exec setpriv --reuid={STRANGER} /tmp/mill jit")
    with mill.start("unshare", "--mount", "sh", "-c", script) as process:
        perf_map = Path(f"/proc/{process.pid}/root/tmp/perf-{process.pid}.map")
        wait_until(lambda: perf_map.exists() and perf_map.stat().st_size, "the map")
        os.chown(perf_map, 0, 0)
        for mode, named in (0o644, True), (0o600, False):
            perf_map.chmod(mode)
            bundle = collect(tmp_path, "--pid", process.pid, *CPU, "--force")
            assert Stacks(bundle.path).share("mill::jit;") > 0.5 and bundle.holds("orders.js") == named
