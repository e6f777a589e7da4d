"""A crash or a dump gives the same finding however it was exported, and a part of one is never healthy."""

import json
import random

import pytest

from support import exports
from support.programs import ROOT, triage
from support.tables import top

SEEDS = ROOT / "tests/fuzz/seeds/crash"


def waiting(number):
    return [f"goroutine {number} [sync.Mutex.Lock, 30 minutes]:",
            "sync.(*Mutex).Lock(...)", "\t/go/src/sync/mutex.go:90",
            "shop/cart.(*Store).Get(0xc000010000, {0x1, 0x2})", "\t/src/cart/store.go:31 +0x2f",
            "created by shop/cart.Serve in goroutine 1", "\t/src/cart/serve.go:8 +0x70", ""]


def dump(count):
    return ["goroutine 1 [select]:", "main.main()", "\t/src/main.go:9 +0x1d", "",
            *(line for number in range(count) for line in waiting(number + 10))]


def java_thread(name, number, wanted, held):
    return [f'"{name}" #{number} prio=5 os_prio=0 tid=0x00007f0{number} nid=0x{number} waiting for monitor entry',
            "   java.lang.Thread.State: BLOCKED (on object monitor)", "\tat com.shop.Bank.credit(Bank.java:9)",
            f"\t- waiting to lock <0x00000000c000{wanted}> (a shop.Account)", "\tat com.shop.Bank.move(Bank.java:4)",
            f"\t- locked <0x00000000c000{held}> (a shop.Account)", "\tat java.lang.Thread.run(Thread.java:840)", ""]


# Each text, with the culprit of its first finding.
TEXTS = {
    "dump": (dump(40), "shop/cart.(*Store)"),
    "java-deadlock": (java_thread("a", 11, 1000, 2000) + java_thread("b", 12, 2000, 1000), "com.shop."),
    **{name: ((SEEDS / name).read_text().splitlines(), culprit) for name, culprit in {
        "go-panic": "shop/cart.Apply", "go-recovered": "shop/cart.Parse", "go-race": "shop/cart.Add",
        "go-cgo": "shop/image._Cfunc_resize", "java-oom": "shop.Export.build", "dotnet": "Shop.Cart.Load",
    }.items()},
}


def reports(folder, files):
    for number, content in enumerate(files):
        (folder / f"{number:04}.log").write_text(content)
    done = triage("--batch", folder, "--format", "json", status=(0, 2), timeout=600)
    found = {report["bundle"]["path"]: report for report in map(json.loads, done.stdout.splitlines())}
    return [found.get(str(folder / f"{number:04}.log")) for number in range(len(files))]


def essence(report):
    if not report:
        return "unreadable"
    alarms = [(found["rule"], found["culprit"], found["fingerprint"]) for found in report["findings"]
              if found["severity"] != "info"]
    return report["verdict"], alarms, report["problems"]


def differences(folder, name, forms):
    lines, culprit = TEXTS[name]
    plain, *others = reports(folder, [exports.text(lines), *(exports.EXPORTS[form](lines) for form in forms)])
    assert plain["findings"][0]["culprit"].startswith(culprit)
    return {form: essence(report) for form, report in zip(forms, others) if essence(report) != essence(plain)}


@pytest.mark.parametrize("name", TEXTS)
def test_the_finding_is_the_same_in_any_export(name, tmp_path):
    """A panic goes through every form, and each of the other texts through a share of them."""
    share = list(TEXTS).index(name) % 3
    forms = list(exports.EXPORTS) if name == "go-panic" else list(exports.EXPORTS)[share::3]
    assert differences(tmp_path, name, forms) == {}


def test_a_crash_that_is_cut_anywhere_is_still_an_alarm_once_its_first_line_is_whole(tmp_path):
    whole = exports.text(TEXTS["go-panic"][0])
    first_line_end = whole.index("\n", whole.index("panic: "))
    lengths = sorted(random.Random(1).sample(range(1, len(whole)), 16))
    for length, report in zip(lengths, reports(tmp_path, [whole[:length] for length in lengths])):
        verdict = report and report["verdict"]
        assert verdict == "critical" or (length < first_line_end and verdict != "healthy"), whole[:length]


def test_a_dump_that_is_cut_inside_a_stack_says_so(tmp_path):
    lines = dump(40)
    head, tail = exports.text(lines[:-8]), exports.text(lines[-8:])
    files = [head + tail[:tail.index(end)] for end in ("Mutex.Lock,", "Mutex).Lock", "/sync/mutex", "{0x1", "store.go")]
    for report in reports(tmp_path, [*files, exports.text(lines[7:])]):
        assert report["verdict"] == "critical" and "what is there was used" in report["problems"][0]["message"]


@pytest.mark.parametrize("form", ["long preamble", "text between all lines", "stern", "logcli", "Google Cloud CSV"])
def test_a_dump_larger_than_what_is_read_at_once_loses_no_goroutine(form, tmp_path):
    (tmp_path / "log").write_text(exports.EXPORTS[form](dump(1500)))
    table = top(tmp_path / "log")
    assert (table.total, table.cum["shop/cart.(*Store).Get"], table.said) == (1501, 1500, "")


def test_dumps_of_different_processes_are_judged_apart(tmp_path):
    restarts = [line for count in (100, 200, 300) for line in ["SIGQUIT: quit", "", *dump(count)]]
    pods = [f"web-{pod} app {line}" for pod in (1, 2, 3) for line in dump(100 * pod)]
    one_process = [line for count in (100, 200, 300) for line in dump(count)]
    found = reports(tmp_path, [exports.text(lines) for lines in (restarts, pods, one_process)])
    assert [[target["name"] for target in report["bundle"]["targets"]] for report in found] == [
        ["run 1", "run 2", "run 3"], ["web-1 app", "web-2 app", "web-3 app"], [""]]


def test_thread_dumps_of_different_pods_are_judged_apart(tmp_path):
    lines = [f"web-{pod} app {line}" for pod in (1, 2) for line in TEXTS["java-deadlock"][0]]
    (report,) = reports(tmp_path, [exports.text(lines)])
    assert [target["name"] for target in report["bundle"]["targets"]] == ["web-1 app", "web-2 app"]


@pytest.mark.parametrize("entry", [
    "2026-03-01T10:00:{:02}.000Z [ERROR] raft: no leader: n={}",
    "E0301 10:00:{:02}.000000       1 raft.go:9] no leader n={}",
    'time="2026-03-01T10:00:{:02}Z" level=error msg="no leader" n={}',
    '{{"ts":"2026-03-01T10:00:{:02}Z","level":"error","msg":"no leader","n":{}}}',
], ids=["hclog", "klog", "logfmt", "JSON"])
def test_an_error_storm_is_the_same_in_any_export(entry, tmp_path):
    lines = [entry.format(number // 20, number) for number in range(400)]
    forms = ["copytruncate", "stern", "aws logs tail", "logcli", "CloudWatch events", "Google Cloud CSV"]
    found = reports(tmp_path, ["".join(lines), *(exports.EXPORTS[form](lines) for form in forms)])
    assert [report["findings"][0]["title"].split(",")[0] for report in found] == ["Error storm: 400 lines"] * 7
