"""Situations in which others' diagnoses went wrong, from public bug reports."""

import pytest

from support import cases, made_up
from support.attachments import profile
from support.cases import HTTP, SELECT, alarms, words
from support.programs import report, triage

APP = "example.com/app/"
READ_LOCK = ["sync.(*RWMutex).RLock", "sync.runtime_SemacquireRWMutexR"]
WRITE_LOCK = ["sync.(*RWMutex).Lock", "sync.runtime_SemacquireRWMutex"]
MIB = made_up.MIB


def test_empty_lock_profiles_are_no_evidence_that_locks_are_fine(tmp_path):
    empty = {
        f"{cases.folder(step)}/{name}.prof": profile("mutex", 30 * step, value=0)
        for step in range(3)
        for name in ("mutex", "block")
    }
    bundle = cases.write(tmp_path, empty, cases.heap([([APP + "a.load"], [20, 21, 20])]))
    found = report(bundle)
    assert found["problems"] == []
    assert "profiles are empty" in cases.skipped(found)["lock-contention"]
    fine, unchecked = triage(bundle).stdout.split("Not checked:")
    assert "locks" in unchecked and "locks" not in fine


def test_a_bundle_without_profiles_is_not_called_healthy(tmp_path):
    assert report(cases.write(tmp_path, cases.metrics(process_open_fds=[9, 9, 9])))["verdict"] == "insufficient"


def deep(ending, leaf):
    """The innermost 32 frames of a longer stack."""
    return [f"{APP}plan.step{ending}x{depth}" for depth in range(32 - len(leaf))] + leaf


def test_a_site_under_cut_stacks_is_one_finding_with_its_whole_amount(tmp_path):
    site = APP + "store.(*Table).add"
    (finding,) = alarms(
        report(cases.write(tmp_path, cases.heap([(deep(ending, [site]), [10, 20, 30, 40, 50]) for ending in range(4)])))
    )
    assert (finding["culprit"], finding["trend"][-1]) == (site, 200 * MIB)
    assert "truncated" in words(finding)
    assert "step" not in words(finding)


def test_the_last_frame_of_a_cut_stack_is_no_handler_and_no_creator(tmp_path):
    site = APP + "store.(*Table).await"
    (finding,) = alarms(
        report(
            cases.write(
                tmp_path,
                cases.goroutines([(deep(ending, [site] + SELECT), [50, 100, 150, 200]) for ending in range(3)]),
            )
        )
    )
    assert (finding["culprit"], finding["trend"][-1]) == (site, 600)
    assert "truncated" in words(finding)
    assert "step" not in words(finding)


def test_readers_are_shown_to_queue_behind_the_one_writer(tmp_path):
    accessor, writer = APP + "core.(*Core).Sealed", APP + "core.(*Core).stepDown"
    found = report(
        cases.write(
            tmp_path,
            cases.dump(
                [
                    (2500, "semacquire, 104 minutes", HTTP + [APP + "api.health", accessor] + READ_LOCK),
                    (900, "semacquire, 101 minutes", HTTP + [APP + "api.read", accessor] + READ_LOCK),
                    (1, "semacquire, 104 minutes", [APP + "ha.watchLeader", writer] + WRITE_LOCK),
                ]
            ),
        )
    )
    (finding,) = alarms(found)
    assert (finding["severity"], finding["culprit"]) == ("critical", writer)
    assert "readers queue behind a writer" in words(finding)
    assert "core.(*Core).stepDown ← ha.watchLeader" in words(finding)
    assert finding["stack"][-2:] == [writer, APP + "ha.watchLeader"]


def test_a_leaked_read_lock_is_reported_and_no_bystander_is_blamed(tmp_path):
    writer = APP + "core.(*Core).reload"
    bystanders = [
        (1, "select, 300 minutes", [APP + "core.(*Core).run", APP + "core.(*Core).awaitStop"]),
        (1, "sleep", [APP + "core.(*Core).emitMetrics", "time.Sleep"]),
        (1, "sleep", [APP + "core.(*Core).renewLoop", APP + "core.(*Core).pause", "time.Sleep"]),
        (1, "IO wait", [APP + "core.(*Core).listen", "net.(*TCPListener).Accept", "internal/poll.(*FD).Accept"]),
        (1, "IO wait", [APP + "core.(*Core).follow", APP + "core.(*Core).nextEvent", "net.(*conn).Read"]),
    ]
    (finding,) = alarms(
        report(
            cases.write(
                tmp_path,
                cases.cpu(30, [(["runtime.mcall"], 0.05)]),
                cases.dump(
                    bystanders
                    + [
                        (1, "sync.RWMutex.Lock, 25 minutes", HTTP + [writer] + WRITE_LOCK),
                        (3, "sync.RWMutex.RLock, 24 minutes", HTTP + [APP + "core.(*Core).lookup"] + READ_LOCK),
                    ]
                ),
            )
        )
    )
    assert finding["culprit"] == writer
    assert "No goroutine could be the holder, so the lock was leaked" in words(finding)
    assert not any(name in words(finding) for name in ("awaitStop", "emitMetrics", "pause", "listen", "nextEvent"))


RSS = [size * MIB for size in (500, 1500, 2500, 3500, 4500)]
FLAT_HEAP = cases.heap([([APP + "index.build"], [60, 61, 60, 61, 60])])


def test_a_mapped_database_is_no_leak(tmp_path):
    found = report(cases.write(tmp_path, FLAT_HEAP, cases.process(rss_bytes=RSS, rss_anonymous_bytes=[130 * MIB] * 5)))
    (finding,) = found["findings"]
    assert (found["verdict"], finding["rule"]) == ("insufficient", "mapped-files")


def test_anonymous_memory_outside_the_heap_is_a_warning(tmp_path):
    (finding,) = alarms(report(cases.write(tmp_path, FLAT_HEAP, cases.process(rss_bytes=RSS, rss_anonymous_bytes=RSS))))
    assert (finding["rule"], finding["culprit"]) == ("rss-growth", "")


def test_with_rss_alone_the_unexplained_amount_is_given_and_no_site_is_blamed(tmp_path):
    found = report(cases.write(tmp_path, FLAT_HEAP, cases.metrics(process_resident_memory_bytes=RSS)))
    (finding,) = found["findings"]
    assert (finding["severity"], finding["culprit"]) == ("info", "")
    assert "doesn't explain 3.9 GiB" in finding["title"] and "only RSS" in words(finding)


def test_the_collectors_own_machine_is_never_blamed(tmp_path):
    found = report(cases.write(tmp_path, FLAT_HEAP, cases.process(local=False, rss_bytes=RSS, rss_anonymous_bytes=RSS)))
    assert found["findings"] == []
    assert cases.skipped(found)["host-saturated"] == "the collector ran on another machine than the target"


def watches(counts):
    memdb = "github.com/hashicorp/go-memdb."
    query = HTTP + [APP + "agent.(*Health).ServiceNodes", memdb + "WatchSet.WatchCtx", memdb + "WatchSet.watchMany"]
    return cases.goroutines(
        [
            (query + SELECT, [3000] * len(counts)),
            ([memdb + "WatchSet.watchMany.func1", memdb + "watchFew"] + SELECT, counts),
        ]
    )


def test_a_surge_is_a_pileup_although_it_has_fallen_back(tmp_path):
    (finding,) = alarms(report(cases.write(tmp_path, watches([40_000, 350_000, 700_000, 950_000, 42_000]))))
    assert (finding["kind"], finding["culprit"]) == ("goroutine-pileup", "github.com/hashicorp/go-memdb.watchFew")


def test_the_same_watches_at_a_steady_count_raise_nothing(tmp_path):
    found = report(cases.write(tmp_path, watches([40_000, 40_300, 39_800, 40_400, 40_100])))
    assert (found["verdict"], found["findings"]) == ("insufficient", [])


def test_cores_come_from_the_counter_where_the_profile_undercounts(tmp_path):
    hot, note = report(
        cases.write(
            tmp_path,
            cases.cpu(120, [(HTTP + [APP + "api.render"], 240), (HTTP + [APP + "api.list"], 60)]),
            cases.metrics(process_cpu_seconds_total=[0, 600, 1200, 1800, 2400]),
        )
    )["findings"]
    assert hot["evidence"][0]["text"] == "80.0% of CPU (240.0s of 300.0s, 16 cores)"
    assert note["title"] == "The CPU profile covers only part of the CPU: 2.5 of 20 cores"
    assert "Parallel work is undercounted" in words(note)


def test_a_deadlock_is_found_beside_any_number_of_other_locks(tmp_path):
    lock = ["sync.(*Mutex).Lock"]
    others = [(5, "sync.Mutex.Lock", HTTP + [f"{APP}shard{n}.(*Table).Get"] + lock) for n in range(300)]
    posting = [APP + "api.post", APP + "bank.(*Ledger).Post", APP + "bank.(*Audit).Note"] + lock
    scanning = [APP + "bank.scanner", APP + "bank.(*Audit).Scan", APP + "bank.(*Ledger).Total"] + lock
    cycle = [(1, "sync.Mutex.Lock, 9 minutes", stack) for stack in (HTTP + posting, scanning)]
    (finding,) = alarms(report(cases.write(tmp_path, cases.dump(others + cycle))))
    assert (finding["rule"], finding["severity"]) == ("deadlock", "critical")
    assert "bank.(*Ledger).Post" in words(finding) and "bank.(*Audit).Scan" in words(finding)


def test_a_leak_is_found_behind_any_number_of_larger_sites(tmp_path):
    level = [([f"{APP}load.table{n}"], [90] * 5) for n in range(150)]
    leak = (HTTP + [APP + "api.login", APP + "session.Create"], [0, 20, 40, 60, 80])
    (finding,) = alarms(report(cases.write(tmp_path, cases.heap(level + [leak]))))
    assert (finding["rule"], finding["culprit"]) == ("heap-growth", APP + "session.Create")


@pytest.mark.parametrize("parent, expected", [(HTTP, [("slow-dependency", APP + "probe.receive")]), ([], [])],
                         ids=["of a request", "of a background job"])
def test_a_call_in_a_goroutine_of_its_own_is_judged_by_who_started_it(tmp_path, parent, expected):
    waiting = parent + [APP + "probe.Scrape", "sync.(*WaitGroup).Wait"]
    calling = [APP + "probe.Scrape.func1", APP + "probe.receive", "net/http.(*Client).do"] + SELECT

    def goroutine(number, stack, parent_id):
        frames = "".join(f"{name}()\n\t/src/a.go:1 +0x1\n" for name in reversed(stack))
        return f"goroutine {number} [select]:\n{frames}created by {stack[0]} in goroutine {parent_id}\n\t/a.go:1\n\n"

    dump = "".join(goroutine(n, waiting, 1) + goroutine(100 + n, calling, n) for n in range(2, 42))
    evidence = [cases.goroutines([(waiting, [40] * 5), (calling, [40] * 5)]), cases.cpu(30, [(HTTP, 0.1)]),
                {f"{cases.folder(4)}/goroutine.txt": dump}]
    found = alarms(report(cases.write(tmp_path, *evidence)))
    assert [(finding["rule"], finding["culprit"]) for finding in found] == expected


def test_dumps_without_times_say_no_less_than_the_last_alone(tmp_path):
    stack = [APP + "conn.keepalive"]
    for name, per_minute in (("a", 40), ("b", 60), ("c", 90)):
        groups = [(per_minute, f"chan receive, {minutes} minutes", stack) for minutes in range(1, 8)]
        (text,) = cases.dump(groups).values()
        (tmp_path / f"{name}.txt").write_text(text)
    (finding,) = alarms(report(*sorted(tmp_path.iterdir())))
    assert (finding["rule"], finding["culprit"]) == ("goroutine-buildup", stack[0])


def test_a_lock_is_not_called_leaked_where_its_holder_may_be_unlisted(tmp_path):
    def goroutine(number, wanted, held):
        return (f"goroutine {number} [sync.Mutex.Lock, 5 minutes]:\nsync.(*Mutex).lockSlow({wanted:#x})\n\t/a.go:1\n"
                f"a.(*T).get({wanted:#x})\n\t/a.go:5\na.(*T).move({held:#x})\n\t/a.go:9\n\n")

    first, second = 0xC000100000, 0xC000900000
    waiters = [goroutine(number, first, 0xC010000000 + (number << 16)) for number in range(1, 3001)]
    cycle = [goroutine(3001, second, first), goroutine(3002, first, second)]
    (tmp_path / "dump.txt").write_text("".join(waiters + cycle))
    (finding,) = alarms(report(tmp_path / "dump.txt"))
    assert "deadlock" in finding["title"] and "leaked" not in words(finding)
