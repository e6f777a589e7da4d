"""Crashes of real Go programs, and the forms in which libraries, other runtimes and the kernel report theirs."""

import json
import os
import resource

import pytest

from support import services
from support.programs import ROOT, run, triage
from support.tables import top

SEEDS = ROOT / "tests/fuzz/seeds/crash"


def alarms(text):
    report = json.loads(triage("--format", "json", "-", input=text).stdout)
    assert report["problems"] == []
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


def assert_finds(text, rule, culprit, says):
    (finding,) = alarms(text)
    assert (finding["rule"], finding["culprit"]) == (rule, culprit)
    assert says in json.dumps([finding["title"], finding["evidence"]])


def crash(way, toolchain, **environment):
    return run(services.build("crasher", toolchain), way, env=os.environ | {"GOMAXPROCS": "2"} | environment,
               status=(0, 2, -6), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))).stderr


@pytest.mark.parametrize("toolchain", services.TOOLCHAINS)
@pytest.mark.parametrize("way, rule, culprit, says", [
    ("nil", "panic", "main.total", "nil pointer dereference"),
    ("nested", "panic", "main.total", "then panic: cleanup failed"),
    ("repanic", "panic", "main.total", "nil pointer dereference"),
    ("logged", "recovered-panic", "main.total", "nil pointer dereference"),
    ("http", "recovered-panic", "main.total", "nil pointer dereference"),
    ("map", "fatal-error", "main.count", "concurrent map writes"),
    ("overflow", "fatal-error", "main.recurse", "exceeds 1048576-byte limit"),
    ("threads", "fatal-error", "main.holdThread", "40-thread limit"),
    ("memory", "go-out-of-memory", "main.allocate", "1.0 TiB"),
    ("deadlock", "fatal-error", "main.send", "all goroutines are asleep"),
])
def test_a_go_crash_names_its_function(way, rule, culprit, says, toolchain):
    assert_finds(crash(way, toolchain), rule, culprit, says)


@pytest.mark.parametrize("toolchain", services.TOOLCHAINS)
@pytest.mark.parametrize("level", ["system", "crash"])
def test_a_longer_traceback_is_the_same_crash_and_still_a_profile(level, toolchain):
    text = crash("nil", toolchain, GOTRACEBACK=level)
    assert [finding["fingerprint"] for finding in alarms(text)] == [alarms(crash("nil", "debian"))[0]["fingerprint"]]
    assert top("-", input=text).total > 2


def test_a_dump_that_was_asked_for_is_no_crash():
    assert alarms(crash("quit", "debian")) == []


@pytest.mark.parametrize("toolchain, flags", [("debian", []), ("conda", ["-json"])])
def test_a_timeout_leads_to_the_test_that_hangs(toolchain, flags):
    done = services.go("test", "-vet=off", "-timeout=1s", *flags, "./crasher", toolchain=toolchain, status=1,
                       cwd=ROOT / "tests/services")
    (finding,) = alarms(done.stdout)
    assert (finding["kind"], finding["culprit"].rpartition(".")[2]) == ("hang", "awaitSave")
    assert "Still running: TestCart" in json.dumps(finding["evidence"])


def test_a_fingerprint_follows_the_bug_and_not_the_occasion():
    def fingerprint(message, function, line=1):
        text = f"panic: {message}\n\ngoroutine {line} [running]:\n{function}(0x{line})\n\t/a.go:{line} +0x1\n"
        return alarms(text)[0]["fingerprint"]

    index = "runtime error: index out of range [{}] with length 2"
    earlier_build = fingerprint(index.format(3), "shop/v2/cart.Add.func1")
    assert earlier_build == fingerprint(index.format(7), "shop/v3/cart.Add.func2", line=9)
    assert fingerprint("no user ann", "cart.Add") == fingerprint("no user bob", "cart.Add")
    assert len({fingerprint(index.format(3), "cart.Add"), fingerprint(index.format(3), "cart.Total"),
                fingerprint("runtime error: integer divide by zero", "cart.Add")}) == 3


STACK = "".join((SEEDS / "go-recovered").read_text().splitlines(keepends=True)[1:])
PANIC = (SEEDS / "go-panic").read_text().partition("\n")[2]
ZAP_STACK = """shop/web.Recover.func1
\t/src/web.go:30
runtime.gopanic
\t/go/panic.go:7
shop/cart.Parse
\t/src/parse.go:39"""
ENTRY = {"time": "2026-03-01T10:00:00Z", "level": "error"}
GIN = """2026/03/01 10:00:01 [Recovery] 2026/03/01 - 10:00:01 panic recovered:
GET /cart HTTP/1.1
Accept: */*

runtime error: integer divide by zero
/usr/local/go/src/runtime/panic.go:240 (0x44f8b7)
\tpanicdivide: panic(divideError)
/go/pkg/mod/example.com/shop@v1.2.0/cart/cart.go:11 (0x7a1b2c)
\tAverage: return total / count
"""
KESTREL = """fail: Microsoft.AspNetCore.Server.Kestrel[13]
      Connection id "0H", Request id "0H:1": An unhandled exception was thrown by the application.
      System.NullReferenceException: Object reference not set to an instance of an object.
         at Shop.Cart.Get(Int32 id) in /src/Cart.cs:line 4
"""
JAVA = """Exception in thread "main" java.lang.IllegalStateException: cannot start
\tat shop.Main.main(Main.java:4)
Caused by: java.io.IOException: no cart
\tat app//shop.Cart.load(Cart.java:3)
\t... 1 more
java.io.IOException: logged later
\tat shop.Other.run(Other.java:1)
"""
REPORTS = {
    "slog": (json.dumps(ENTRY | {"msg": "failed", "recover": "no cart", "stack": STACK}),
             "recovered-panic", "shop/cart.Parse", "panic: no cart"),
    "zap": (json.dumps(ENTRY | {"msg": "panic", "error": "no cart", "stacktrace": ZAP_STACK}),
            "recovered-panic", "shop/cart.Parse", "panic: no cart"),
    "klog": (f'E0301 10:00:00.1 1 runtime.go:79] Observed a panic: "no cart" (no cart)\n{STACK}',
             "recovered-panic", "shop/cart.Parse", "panic: no cart"),
    "Gin": (GIN, "recovered-panic", "example.com/shop/cart.Average", "divide by zero"),
    "after unfinished output": ("progress 50%panic: no cart\n\ngoroutine 1 [running]:\nmain.load()\n\t/a.go:1 +0x1\n",
                                "panic", "main.load", "Crash in main.load: panic: no cart"),
    "pasted as one line": (" ".join(STACK.split()), "recovered-panic", "shop/cart.Parse", "parse.go:39"),
    "a plugin's": ("".join(f"2026-03-01T10:00:00Z [DEBUG] plugin.aws: {line}\n" for line in PANIC.splitlines()),
                   "panic", "shop/cart.Apply", "nil pointer"),
    "Java": (JAVA, "unhandled-exception", "shop.Cart.load", "caused by java.io.IOException: no cart"),
    "the JVM": ("#  SIGSEGV (0xb) at pc=0x00007f3a, pid=1, tid=7\n", "fatal-signal", "", "SIGSEGV"),
    "Node": ((SEEDS / "node").read_text().rpartition("FATAL")[0], "unhandled-exception", "price", "TypeError: no cart"),
    "Node's heap": ("FATAL" + (SEEDS / "node").read_text().rpartition("FATAL")[2], "out-of-memory", "", "heap limit"),
    "Kestrel": (KESTREL, "survived-exception", "Shop.Cart.Get", "Cart.cs:4"),
    ".NET's heap": ("Out of memory.\n", "out-of-memory", "", "Out of memory"),
    ".NET's stack": ("Stack overflow.\nRepeat 9 times:\n---\n   at Shop.Cart.Sum(Int32)\n", "unhandled-exception",
                     "Shop.Cart.Sum", "Stack overflow"),
    "Linux 4": ("[1.1] Out of memory: Kill process 99 (java) score 900 or sacrifice child\n"
                "[1.2] Killed process 99 (java) total-vm:800kB, anon-rss:2048kB, file-rss:0kB\n",
                "oom-in-log", "", "2.0 MiB"),
    "kubectl describe": ("    Last State:     Terminated\n      Reason:       OOMKilled\n",
                         "oom-in-log", "", "a container"),
}


@pytest.mark.parametrize("name", REPORTS)
def test_each_kind_of_report_is_one_finding(name):
    assert_finds(*REPORTS[name])


KILL = [line.partition("] ")[2] for line in (SEEDS / "kernel").read_text().splitlines()[:4]]


@pytest.mark.parametrize("form, timed", [
    ("[81234.120001] {}", False), ("[Sun Mar  1 10:00:00 2026] {}", True), ("kern  :err   : [  12.1] {}", False),
    ("<3>[ 12.1] {}", False), ("[  +0.000012] {}", False), ("2026-03-01T10:00:00,123456+00:00 {}", True),
    ("3,812,1200000,-;{}", False), ("{}", False), ("2026-03-01T10:00:00+0000 node-1 kernel: {}", True),
    ("PRIORITY=3\nMESSAGE={}\n", False), ('{{"__REALTIME_TIMESTAMP":"1772359200000000","MESSAGE":"{}"}}', True),
])
def test_an_oom_kill_in_each_form_of_the_kernels_log(form, timed):
    (finding,) = alarms("".join(form.format(line) + "\n" for line in KILL))
    evidence = json.dumps(finding["evidence"])
    assert (finding["kind"], finding["severity"]) == ("oom-kill", "critical")
    assert "shop was killed" in finding["title"] and "limit 8kB" in evidence
    assert ("At 2026-03-01T10:00:00Z" in evidence) == timed


def test_an_oom_kill_whose_lines_are_newest_first_is_one_finding():
    assert_finds("\n".join(reversed(KILL)), "oom-in-log", "", "shop was killed")
