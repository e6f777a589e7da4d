"""The frame that a person would name, in code that no list knows."""

import pytest

from support import cases
from support.cases import HTTP, SELECT, alarms, words
from support.programs import report

APP = "example.com/app/"
LOCK = ["sync.(*Mutex).Lock", "runtime.gopark"]
READ = ["net.(*conn).Read", "runtime.gopark"]
GROWING = [100, 200, 300, 400, 500]


def at(name, line):
    return (APP + name, name.split(".")[0] + ".go", line)


def culprits(tmp_path, *parts):
    return [
        (finding["rule"], finding["culprit"].removeprefix(APP))
        for finding in alarms(report(cases.write(tmp_path, *parts)))
    ]


def routed(handler, line):
    """A home-made framework. A table calls every handler from one line, and a switch each from its own."""
    return [at("wire.(*Conn).loop", 10), at("wire.guard", 20), at("wire.(*Mux).route", line), at(f"ops.{handler}", 40)]


def served(seconds, by_switch):
    handlers = [(routed(name, 30 + number * by_switch), spent) for number, (name, spent) in enumerate(seconds.items())]
    connections = cases.goroutines([([at("wire.(*Conn).loop", 8)] + READ, [5, 5, 5])])
    return cases.cpu(30, handlers), connections


@pytest.mark.parametrize("by_switch", [False, True])
def test_the_handler_is_where_the_paths_part(tmp_path, by_switch):
    assert culprits(tmp_path, *served({"scan": 20, "get": 6, "put": 6, "ping": 4}, by_switch)) == [
        ("hot-handler", "ops.scan")
    ]


@pytest.mark.parametrize("by_switch", [False, True])
def test_a_busy_service_with_its_work_spread_out_is_fine(tmp_path, by_switch):
    assert (
        culprits(tmp_path, *served(dict.fromkeys(["scan", "get", "put", "ping", "list", "drop"], 8), by_switch)) == []
    )


def test_most_of_an_idle_process_is_nothing(tmp_path):
    assert culprits(tmp_path, *served({"scan": 0.9, "get": 0.05, "put": 0.05}, False)) == []


def test_a_middleware_is_blamed_for_its_own_work(tmp_path):
    check = HTTP + [at("auth.Require.func1", 12)]
    handlers = [(HTTP + [at("auth.Require.func1", 15), HTTP[-1], at(f"api.{name}", 5)], 1) for name in ("a", "b", "c")]
    samples = [(check + ["golang.org/x/crypto/bcrypt.CompareHashAndPassword"], 25)] + handlers
    assert culprits(tmp_path, cases.cpu(30, samples)) == [("hot-handler", "auth.Require.func1")]


def test_a_choice_inside_a_handler_does_not_take_its_place(tmp_path):
    def stored(backend):
        return HTTP + routed("put", 30) + [at("store.(*View).Put", 7), at(f"store.(*{backend}).Put", 9)]

    others = [(HTTP + routed(name, 30), 1) for name in ("get", "ping")]
    samples = [(stored("Disk"), 24), (stored("Memory"), 1), (stored("Cloud"), 1)] + others
    assert culprits(tmp_path, cases.cpu(30, samples)) == [("hot-handler", "ops.put")]


def test_background_work_is_named_with_its_loop_and_what_its_time_goes_to(tmp_path):
    loop = [at("manager.(*container).housekeeping", 5), at("manager.(*container).updateStats", 9)]
    samples = [(loop + [at("fs.usage", 3), "regexp.MustCompile"], 22), (loop, 2), (HTTP + [at("api.stats", 1)], 6)]
    (finding,) = alarms(report(cases.write(tmp_path, cases.cpu(30, samples))))
    assert (finding["rule"], finding["culprit"]) == ("hot-loop", APP + "fs.usage")
    assert "start in manager.(*container).housekeeping" in words(finding)
    assert "73.3% of CPU" in words(finding) and "compiling regular expressions" in words(finding)


def test_the_captures_own_work_is_never_a_finding(tmp_path):
    own = HTTP + ["net/http/pprof.Trace", at("web.(*zipper).Write", 4)]
    assert culprits(tmp_path, cases.cpu(30, [(own, 25)]), cases.goroutines([(own + SELECT, GROWING)])) == []


def test_a_shared_client_is_not_blamed_for_its_callers_slow_dependency(tmp_path):
    def calling(handler, client):
        return HTTP + [at(f"api.{handler}", 1), at(client, 2), at("rest.Do", 3), "net/http.(*Client).do"] + SELECT

    stacks = [(calling("pay", "bank.Charge"), GROWING), (calling("ship", "post.Quote"), [2] * 5)]
    assert culprits(tmp_path, cases.goroutines(stacks)) == [("goroutine-pileup", "bank.Charge")]


def test_whoever_occupies_a_pool_is_blamed_for_the_queue(tmp_path):
    def querying(handler, query):
        return HTTP + [at(f"api.{handler}", 1), at(f"store.{query}", 2), "database/sql.(*DB).QueryContext"]

    waiting = [
        (querying(name, name) + ["database/sql.(*DB).conn"] + SELECT, GROWING) for name in ("user", "cart", "stock")
    ]
    holding = (querying("history", "history") + ["github.com/lib/pq.(*conn).recv"] + READ, [10] * 5)
    assert culprits(tmp_path, cases.goroutines(waiting + [holding])) == [("goroutine-pileup", "store.history")]


def test_two_goroutines_are_enough_for_a_deadlock(tmp_path):
    stacks = [
        ([at("jobs.settle", 1), at("bank.(*Ledger).Post", 20), at("bank.(*Audit).Note", 51)] + LOCK, [1, 1, 1]),
        ([at("jobs.review", 1), at("bank.(*Audit).Scan", 60), at("bank.(*Ledger).Total", 31)] + LOCK, [1, 1, 1]),
    ]
    ((rule, culprit),) = culprits(tmp_path, cases.goroutines(stacks))
    assert rule == "deadlock" and culprit in ("bank.(*Ledger).Post", "bank.(*Audit).Scan")


def test_a_lock_taken_twice_is_a_deadlock(tmp_path):
    stacks = [
        (HTTP + [at("kv.(*Map).Get", 11)] + LOCK, GROWING),
        (HTTP + [at("kv.(*Map).Get", 14), at("kv.(*Map).size", 31)] + LOCK, [1] * 5),
    ]
    assert culprits(tmp_path, cases.goroutines(stacks)) == [("deadlock", "kv.(*Map).Get")]


def test_trends_are_not_drawn_across_a_restart(tmp_path):
    assert culprits(
        tmp_path,
        cases.goroutines([([at("mail.worker", 1)] + SELECT, [100, 100, 100, 400, 800])]),
        cases.metrics(process_start_time_seconds=[5, 5, 5, 900, 900]),
    ) == [("restart", "")]


def test_three_unrelated_faults_in_methods_of_one_type_stay_three_findings(tmp_path):
    search, notify, remember = (f"main.(*server).{name}" for name in ("search", "notify", "remember"))
    found = culprits(
        tmp_path,
        cases.cpu(120, [(HTTP + [search], 100)]),
        cases.heap([(HTTP + [remember], [20, 40, 60, 80, 100])]),
        cases.goroutines(
            [(HTTP + [notify, "runtime.chansend1", "runtime.gopark"], GROWING), (HTTP + [search], [1] * 5)]
        ),
    )
    assert sorted(found) == [("goroutine-pileup", notify), ("heap-growth", remember), ("hot-handler", search)]


def test_a_cache_that_filled_before_collections_stopped_is_no_leak(tmp_path):
    filling = cases.heap([([at("cache.fill", 1)], [100, 200, 300])])
    stale = {
        f"{cases.folder(step)}/heap.prof": cases.retimed(filling[f"{cases.folder(2)}/heap.prof"], step)
        for step in range(3, 7)
    }
    for name, sizes, expected in (
        ("level", [300, 301, 302, 303], []),
        ("rising", [400, 500, 600, 700], [("heap-growth", "cache.fill")]),
    ):
        in_use = cases.metrics(go_memstats_heap_alloc_bytes=[size << 20 for size in [100, 200, 300] + sizes])
        assert culprits(tmp_path / name, filling, stale, in_use) == expected


def test_a_recursion_of_any_depth_keeps_its_handler_and_its_site(tmp_path):
    stack = HTTP + [at("api.parse", 1)] + [at("tree.walk", 2), at("tree.visit", 3)] * 30_000 + [at("tree.leaf", 4)]
    (finding,) = alarms(report(cases.write(tmp_path, cases.cpu(30, [(stack, 25), (HTTP + [at("api.ping", 1)], 1)]))))
    assert finding["culprit"] == APP + "api.parse"
    assert "Most of it is in tree.leaf" in words(finding)


def test_data_that_is_kept_again_in_the_background_is_one_finding(tmp_path):
    sizes = [20, 40, 60, 80, 100]
    stored = (HTTP + [at("api.put", 1), at("log.Append", 2)], [size + size // 4 for size in sizes])
    applied = ([at("fsm.run", 1), at("index.Insert", 2)], sizes)
    unrelated = (HTTP + [at("api.login", 1), at("session.Create", 2)], sizes)
    assert culprits(tmp_path, cases.heap([stored, applied, unrelated])) == [
        ("heap-growth", "log.Append"),
        ("heap-growth", "session.Create"),
    ]


@pytest.mark.parametrize("wrapped", [False, True], ids=["as cprof-debug stores it", "as vault debug does"])
def test_the_request_is_named_from_those_in_flight(tmp_path, wrapped):
    in_flight = {
        str(number): {"request_method": "POST", "request_path": path, "client_remote_address": f"10.0.0.7:{number}"}
        for number, path in enumerate(["/v1/login/1001", "/v1/login/1002", "/v1/sys/pprof/profile"])
    }
    record = {"requests.json": {"in_flight_requests": in_flight} if wrapped else in_flight}
    (finding,) = alarms(report(cases.write(tmp_path, record, cases.cpu(30, [(HTTP + [at("api.login", 1)], 25)]))))
    assert "Busiest request: POST /v1/login/<*>, 2 in flight, from 10.0.0.7" in words(finding)


def test_a_slice_that_grows_in_leaps_is_growth_and_one_leap_is_not(tmp_path):
    site = HTTP + [at("audit.Record", 1)]
    assert culprits(tmp_path / "leaps", cases.heap([(site, [16, 32, 32, 64, 64, 128])])) == [
        ("heap-growth", "audit.Record")
    ]
    assert culprits(tmp_path / "once", cases.heap([(site, [16, 16, 16, 16, 128, 128])])) == []


def test_a_small_cpp_namespace_is_as_much_the_programs_as_a_large_one(tmp_path):
    start = ["_start", "__libc_start_main", "main"]
    others = [(start + [f"render::step{number}()"], [1] * 5) for number in range(4)]
    leak = (start + ["sessions::remember()", "malloc"], [20, 40, 60, 80, 100])
    assert culprits(tmp_path, cases.heap(others + [leak])) == [("heap-growth", "sessions::remember()")]


def test_a_native_handler_with_many_helpers_is_no_dispatcher(tmp_path):
    call = [("main", "server.c", 5), ("call", "server.c", 20)]
    helpers = {"next_key": 13, "match": 12, "reply": 1, "expired": 1, "release": 1}
    samples = [(call + [("list_keys", "keys.c", 10 + line), (name, "keys.c", 90)], seconds)
               for line, (name, seconds) in enumerate(helpers.items())]
    samples.append((call + [("set_key", "keys.c", 50)], 1))
    assert culprits(tmp_path, cases.cpu(30, samples)) == [("hot-loop", "list_keys")]
