"""--log-file, --unit, --since and --include."""

import gzip
import json
import lzma
import os
import signal
import sys
import tarfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from support import attachments, mock, services
from support.collecting import collecting
from support.leaks import collect, inflated, members, new_secret
from support.programs import DEBUG, from_debian, need_root, run, triage
from support.servers import clean_environment, wait_until


@pytest.fixture(scope="module")
def target():
    with services.start("firehose") as service:
        yield (service.address, "--capture", "logs")


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def test_a_log_is_followed_through_each_kind_of_rotation(tmp_path, target):
    log, secret = tmp_path / "app.log", new_secret()
    log.write_text("before the run\n")

    def rename():
        log.rename(tmp_path / "app.log.1")
        log.touch()
        append(tmp_path / "app.log.1", "still to the old file\n")

    def leave_a_hole():
        with open(log, "w") as file:
            file.seek(100000)
            file.write("after a hole\n")

    steps = [
        (lambda: append(log, f"first password={secret[:5]}"), None),
        (lambda: append(log, f"{secret[5:]}\n"), b"*\n"),
        (rename, b"old file\n"),
        (lambda: append(log, "new file\n"), b"new file\n"),
        (lambda: log.write_text("emptied, and at once longer than before\n"), b"than before\n"),
        (leave_a_hole, b"hole\n"),
    ]
    awaited = [b"started\n"]

    def meanwhile(partial, process):
        copied = partial.get("logs/app.log", b"")
        if not copied:
            append(log, "started\n")
        elif awaited[-1] is None or copied.endswith(awaited[-1]):
            action, ending = steps.pop(0) if steps else (lambda: process.send_signal(signal.SIGTERM), b"never")
            action()
            awaited.append(ending)

    files = collect(tmp_path, *target, "--log-file", log, meanwhile=meanwhile, planted=[secret[5:]], duration="100s")
    assert [line for line in files["logs/app.log"].decode().splitlines() if line != "started"] == [
        f"first password={'*' * len(secret)}", "still to the old file", "new file",
        "emptied, and at once longer than before", "after a hole"]
    assert "was emptied" in str(json.loads(files["manifest.json"])["notes"])


@pytest.mark.parametrize("form, hours", [("%Y-%m-%dT%H:%M:%S%z [INFO] ", 2), ("%Y/%m/%d %H:%M:%S ", -8),
                                         ("I%m%d %H:%M:%S.000000 1 main.go:1] ", 5)])
def test_since_reaches_back_through_rotated_files_in_any_zone(tmp_path, target, form, hours):
    now = datetime.now(timezone(timedelta(hours=hours)))

    def write(name, ages, opener=open):
        with opener(tmp_path / name, "wt") as file:
            for age in ages:
                file.write(f"{(now - timedelta(hours=age)).strftime(form)}age {age}\n\tits second line\n" * 2000)
        os.utime(tmp_path / name, (0, (now - timedelta(hours=ages[-1])).timestamp()))

    write("app.log.3.gz", [9, 8], gzip.open)
    write("app.log.2.gz", [7, 6, 5], gzip.open)
    write("app-1772359200.log", [4, 3])
    write("app.log", [2, 1, 0])
    write("app-2.log", [0.5])
    for since, oldest in [("6h30m", 6), ("3h30m", 3), ("90m", 1)]:
        files = collect(tmp_path, *target, "--log-file", tmp_path / "app.log", "--since", since, duration="1s",
                        TZ=f"ZONE{-hours}")
        ages = [line.rpartition(" ")[2] for line in files["logs/app.log"].decode().splitlines()]
        assert ages == [word for age in range(oldest, -1, -1) for word in [str(age), "line"] * 2000]


def test_a_log_that_cannot_be_followed_is_reported_and_costs_no_other(tmp_path, target):
    os.mkfifo(tmp_path / "pipe")
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "app.log").write_text(f"undated {folder}\n")
    logs = [f"--log-file={tmp_path / name}" for name in ("pipe", "missing.log", "a/app.log", "b/app.log")]
    files = collect(tmp_path, *target, *logs, "--since", "1h", duration="1s", status=1)
    assert (files["logs/app.log"], files["logs/app-2.log"]) == (b"undated a\n", b"undated b\n")
    reasons = [entry["reason"] for entry in json.loads(files["manifest.json"])["failed"]]
    assert len(reasons) == 2 and "not a regular file" in reasons[0] and "no such file" in reasons[1]


def test_included_files_are_redacted_whatever_they_are_packed_in(tmp_path, target):
    secret, folder = new_secret(), tmp_path / "saved"
    line = f"password={secret}\n".encode()
    (folder / "deep").mkdir(parents=True)
    (folder / "deep/app.conf").write_bytes(line)
    (folder / "old.log.gz").write_bytes(gzip.compress(line))
    (folder / "older.log.xz").write_bytes(lzma.compress(line))
    (folder / "link").symlink_to(tmp_path)
    with tarfile.open(folder / "more.tar.gz", "w:gz") as tar:
        tar.add(folder / "deep/app.conf", "../../up.conf")
    # The bundle is written inside what is included.
    files = collect(folder, *target, "--include", folder, "--include", tmp_path / "missing", planted=[secret],
                    duration="1s", status=1)
    included = {name: inflated(content) for name, content in files.items()
                if name.startswith("included/") and not name.endswith("messages")}
    assert included == {f"included/saved/{name}": line.replace(secret.encode(), b"*" * len(secret))
                        for name in ("deep/app.conf", "old.log.gz", "older.log.gz", "more.tar.gz/up.conf")}
    assert gzip.decompress(files["included/saved/older.log.gz"])
    assert "missing: No such file" in str(json.loads(files["manifest.json"])["failed"])


def long_ago(path, content):
    path.write_bytes(content)
    os.utime(path, (0, 1_700_000_000))


def test_included_files_are_there_during_the_run_and_up_to_date_at_its_end(tmp_path, target):
    saved = tmp_path / "saved"
    saved.mkdir()
    for name in ("grows", "same", "vanishes"):
        long_ago(saved / name, b"old\n")
    (saved / "young").write_bytes(b"old\n")
    with collecting(tmp_path, *target, "--include", saved) as collection:
        wait_until(lambda: collection.has("included/saved/young"), "the copies", timeout=60)
        append(saved / "grows", "more\n")
        (saved / "young").write_bytes(b"new\n")
        (saved / "born").write_bytes(b"new\n")
        (saved / "vanishes").unlink()
        long_ago(saved / "same", b"shows that it is not read again"[:4])
        bundle = collection.finish(signal=signal.SIGINT)
    assert {Path(name).name: bundle.files[name] for name in bundle.named("included/*")} == {
        "grows": b"old\nmore\n", "same": b"old\n", "vanishes": b"old\n", "young": b"new\n", "born": b"new\n"}


def test_a_large_included_file_holds_up_neither_snapshots_nor_ctrl_c(tmp_path, target):
    block = gzip.compress(b"level=info msg=hello key=value\n" * (1 << 19))
    long_ago(tmp_path / "large.log.gz", block * 30)
    with collecting(tmp_path, *target, "--capture=host", "--interval=100ms",
                    "--include", tmp_path / "large.log.gz") as collection:
        wait_until(lambda: collection.has("included/*.part") and len(collection.has("*/system.json")) > 1,
                   "a snapshot during the copy", timeout=60)
        collection.process.send_signal(signal.SIGINT)
        collection.wait_for_message("interrupted")
        bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert "--include was still being copied" in bundle.said("failed", "") and not bundle.named("included/*")


def test_included_profiles_stay_out_of_the_target_s_sums_but_can_be_viewed(tmp_path):
    (tmp_path / "saved").mkdir()
    for name, kind in (("cpu.prof", "cpu"), ("heap.prof", "heap")):
        (tmp_path / "saved" / name).write_bytes(attachments.profile(kind, 0, 7 * 10**12, seconds=30 * (kind == "cpu")))
    with mock.serve() as server:
        collect(tmp_path, server.address, "--include", tmp_path / "saved", duration="1s")

    def total(*options):
        return int(triage("top", tmp_path / "bundle.tar.gz", "--format=tsv", *options).stdout.split()[3])
    for choice in (["--profile=cpu"], ["--profile=heap", "--snapshot=first"]):
        assert 0 < total(*choice) < 10**9 and total(*choice, "--target=included") == 7 * 10**12


def test_a_dry_run_lists_them(tmp_path, target):
    plan = run(DEBUG, *target, "--dry-run", "--log-file", "a.log", "--unit", "shop", "--include", "b",
               cwd=tmp_path, env=clean_environment()).stdout
    assert "follow a.log" in plan and "--unit=shop" in plan and "copy b" in plan


def test_a_unit_is_followed_in_a_real_journal(tmp_path):
    need_root("to run journald in namespaces of its own")
    from_debian("journalctl")
    secret, started = new_secret(), time.time()
    run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", sys.executable,
        Path(__file__).with_name("journal_host.py"), DEBUG, secret, cwd=tmp_path, env=clean_environment())

    def messages(bundle):
        lines = members(tmp_path / bundle)["journal.log"].decode().splitlines()
        assert started - 1 < datetime.fromisoformat(lines[0].split()[0]).timestamp() < time.time()
        return [line.partition("]: ")[2] for line in lines]

    during = f"during password={'*' * len(secret)}"
    assert set(messages("now.tar.gz")) == {during}
    assert messages("since.tar.gz")[:3001] == [f"before {i}" for i in range(3000)] + [during]
    assert messages("dead.tar.gz")[:3001] == messages("since.tar.gz")[:3001]
    assert messages("silent.tar.gz") == ["not asked for"]
    assert "no line of that unit" in str(json.loads(members(tmp_path / "wrong.tar.gz")["manifest.json"])["absent"])


def test_a_machine_without_a_journal_is_told_the_way_out(tmp_path, target):
    files = collect(tmp_path, *target, "--unit", "shop", duration="1s", status=1, PATH=tmp_path)
    assert "use --log-file" in json.loads(files["manifest.json"])["failed"][0]["reason"]
