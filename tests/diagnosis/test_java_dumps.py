"""Java thread dumps go through the same wait graph and rules as goroutine dumps."""

import pytest

from support.programs import report

PARK = "jdk.internal.misc.Unsafe.park"
POOL = ["java.util.concurrent.ThreadPoolExecutor.runWorker", "java.util.concurrent.ThreadPoolExecutor$Worker.run"]
LOCKING = [PARK, "- parking to wait for  <0x10> (a Sync)", "java.util.concurrent.locks.ReentrantLock.lock"]
TAKING = [PARK, "- parking to wait for  <0x90> (a Condition)", "java.util.concurrent.LinkedBlockingQueue.take"]


def thread(number, state, lines, owns=None):
    """The lines are innermost first: functions, and those about locks."""
    text = f'"t{number}" #{number} prio=5 cpu=1.00ms tid=0x1 nid={number}\n   java.lang.Thread.State: {state}\n'
    for line in [*lines, "java.lang.Thread.run"]:
        text += f"\t{line}\n" if line.startswith("-") else f"\tat {line}(Source.java:7)\n"
    return text + (f"\n   Locked ownable synchronizers:\n\t- <{owns}> (a Sync)\n\n" if owns else "\n")


def findings(tmp_path, threads):
    """Of three dumps, half a minute apart, in which nothing moves."""
    times = ["10:00:00", "10:00:30", "10:01:00"]
    dumps = [f"2026-03-01 {time}\nFull thread dump OpenJDK (17):\n\n{''.join(threads)}" for time in times]
    (tmp_path / "jstack.txt").write_text("".join(dumps))
    return report(tmp_path / "jstack.txt")["findings"]


@pytest.mark.parametrize("package", ["", "shop.", "com.example.shop."])
def test_a_deadlock_is_found_whatever_the_package(tmp_path, package):
    def blocked(number, name, wanted, held):
        lines = [f"{package}Bank.{name}", f"- waiting to lock <{wanted}> (a A)", f"- locked <{held}> (a A)"]
        return thread(number, "BLOCKED (on object monitor)", lines)

    first = findings(tmp_path, [blocked(1, "post", "0x10", "0x20"), blocked(2, "scan", "0x20", "0x10")])[0]
    assert (first["rule"], first["severity"]) == ("thread-deadlock", "critical")


def test_a_lock_that_an_idle_pool_thread_owns_was_leaked(tmp_path):
    idle = thread(1, "WAITING (parking)", [*TAKING, "java.util.concurrent.ThreadPoolExecutor.getTask", *POOL], "0x10")
    waiters = [thread(n, "WAITING (parking)", [*LOCKING, "com.example.Store.get", *POOL]) for n in range(2, 6)]
    first = findings(tmp_path, [idle, *waiters])[0]
    assert first["title"].startswith("Leaked lock") and first["culprit"] == "com.example.Store.get"


def test_consumers_that_take_turns_at_an_empty_queue_raise_no_alarm(tmp_path):
    holder = thread(1, "WAITING (parking)", [*TAKING, "com.example.Mail.consume"], "0x10")
    waiters = [thread(n, "WAITING (parking)", [*LOCKING, "com.example.Mail.consume"]) for n in range(2, 12)]
    assert {finding["severity"] for finding in findings(tmp_path, [holder, *waiters])} <= {"info"}


def test_a_class_whose_initialization_never_ends_is_stuck(tmp_path):
    first = findings(tmp_path, [thread(1, "RUNNABLE", ["com.example.Rates.<clinit>", "com.example.Main.start"])])[0]
    assert (first["rule"], first["culprit"]) == ("stuck", "com.example.Rates.<clinit>")


def test_tasks_that_wait_for_other_tasks_are_a_lead(tmp_path):
    lines = [PARK, "java.util.concurrent.FutureTask.get", "com.example.Report.build", *POOL]
    first = findings(tmp_path, [thread(n, "WAITING (parking)", lines) for n in range(1, 5)])[0]
    assert (first["rule"], first["culprit"]) == ("suspicious-wait", "com.example.Report.build")
