"""Faults and healthy look-alikes in our broker. Every case has light ordinary traffic too."""

import time
from collections import Counter

from accuracy.case import Case, Fault, frames
from accuracy.measure import Check, averages, grows, holds, levels_off, spikes, stays_below, subsides
from accuracy.sluice import Sluice

CASES = []
BLOCKED = ["lock-contention", "goroutine-pileup"]
QUERIES = {
    "bundle": {"count": 40},
    "grep": {"text": r"t=\d*77\d*;$", "count": 200},
    "rank": {"count": 4000},
    "render": {"text": "{{.Topic}}/{{.Key}}: {{len .Payload}}", "count": 1000},
    "replay": {"text": "eu.*.sensor1*", "count": 4000},
    "sign": {"count": 40},
    "tabulate": {"count": 4000},
}


def case(number, induced, *faults, flags="", delays=None, **truth):
    """Registers the decorated function, which adds the case's own load. The two Go versions take turns."""
    def register(add_load):
        def scene(stage):
            broker = Sluice(stage, *flags.split(), toolchain=("conda", "debian")[number % 2], delays=delays)
            ordinary_traffic(stage, broker)
            add_load(stage, broker)
            time.sleep(3)
            return broker.target

        CASES.append(Case(f"sluice-{number:02}", induced, scene, list(faults), **truth))
        return add_load

    return register


def ordinary_traffic(stage, broker):
    verbs = list(QUERIES)
    stage.steady(25, lambda n: broker.send("publish", topic="clicks", key=f"click-{n}", payload="page=home;" * 20))
    stage.steady(15, lambda n: broker.send("fetch", count=n % 40))
    stage.steady(8, lambda n: broker.send("beat", text=f"consumer-{n % 8}"))
    stage.steady(4, lambda n: broker.send("poll", count=3000))
    stage.steady(4, lambda n: broker.send(verbs[n % len(verbs)], **QUERIES[verbs[n % len(verbs)]]))
    stage.steady(3, lambda n: broker.send(("peek", "locate", "commit", "archive")[n % 4], text="daily", count=3))
    stage.steady(1, lambda n: broker.control("Ping"))


def no_more_load(stage, broker):
    pass


def hot(*names, kinds=("cpu-hot",), shape=averages(0.5), proof=()):
    """A CPU fault. In this helper and those below, the first of `names` is the function that is measured."""
    return Fault(list(kinds), frames(*names), [Check("cores", frames(names[0]), shape), *proof])


def piled(*names, kinds=("goroutine-pileup",), proof=()):
    return Fault(list(kinds), frames(*names), [Check("goroutines", frames(names[0]), grows(200)), *proof])


def kept(*names, proof=()):
    return Fault(["heap-growth"], frames(*names), [Check("heap", frames(names[0]), grows(30)), *proof])


def count_of(name, shape):
    return Check("goroutines", frames(name), shape)


# CPU

@case(1, "Two consumers replay with a pattern of many wildcards, which the matcher backtracks over.",
      hot("(*Broker).Replay", "store.Matches"))
def backtracking_pattern(stage, broker):
    stage.flat_out(2, lambda n: broker.call("replay", text="*e*.*s*.*e*x", count=4000))


@case(2, "A monitor calls Control.Verify over net/rpc without a pause.", hot("(*Control).Verify"),
      also_ok=["gc-pressure"])
def hot_rpc_method(stage, broker):
    stage.flat_out(1, lambda n: broker.control("Verify", count=40000))


case(3, "Compaction forgets its progress, and compresses every block again every 20 ms.",
     hot("(*Compactor).Compact", "(*Compactor).squeeze"), flags="-defect recompress-all")(no_more_load)

case(4, "The tailer reads at the end of its file without a pause.", hot("(*Checkpoints).Tail"),
     flags="-defect tail-no-pause")(no_more_load)


@case(5, "For one interval, two clients have whole topics signed without a pause.",
      hot("(*Broker).Sign", shape=spikes(0.8)))
def spike(stage, broker):
    stage.at(9.2, lambda: stage.flat_out(2, lambda n: broker.call("sign", count=2000), until=12))


@case(6, "Bundling makes a new gzip writer for every event.",
      hot("(*Broker).Bundle", "(*Broker).compress", kinds=["gc-pressure", "cpu-hot"], shape=averages(0.25),
          proof=[Check("allocated", frames("(*Broker).compress"), grows(5000)), Check("cores", "", averages(0.5))]),
      flags="-defect writer-per-event")
def churn(stage, broker):
    stage.flat_out(1, lambda n: broker.call("bundle", count=200))


# Goroutines

@case(7, "Every peek leaves its subscription's goroutine ranging over a channel that is never closed.",
      piled("(*subscription).pump", "broker.subscribe", "(*Broker).Peek"), flags="-defect feed-left-open")
def open_feeds(stage, broker):
    stage.steady(35, lambda n: broker.send("peek", count=3))


@case(8, "A webhook is gone, and each delivery to it sleeps and tries again for good.",
      piled("(*Broker).deliver", "(*Broker).Notify"), flags="-defect retry-forever")
def endless_retries(stage, broker):
    stage.steady(60, lambda n: broker.send("notify", text=("gone", "billing")[n % 2]))


@case(9, "The journal is locked while the peer mirrors an event, which takes 120 ms; 45 come a second.",
      piled("(*Journal).Append", "(*Journal).replicate", "(*Broker).Publish", kinds=BLOCKED,
            proof=[count_of("(*Journal).replicate", stays_below(1))]),
      flags="-defect mirror-in-lock -profile-locks", delays={"Peer.Mirror": lambda second: 0.12})
def mutex_held_over_a_call(stage, broker):
    stage.steady(20, lambda n: broker.send("publish", topic="sensors", key=f"reading-{n}", payload="t=20;"))


@case(10, "An export hangs in the peer with the schemas read-locked. The reload then waits to write, and every "
      "publish waits behind it. The readers in Check are the symptom, and are not accepted.",
      Fault(BLOCKED, frames("(*Catalog).Export", "(*Broker).Export", "(*Catalog).Reload"),
            [count_of("(*Catalog).Check", grows(200)), count_of("(*Catalog).Export", holds(1)),
             count_of("(*Catalog).Reload", holds(1))]),
      flags="-defect export-in-lock", delays={"Peer.Import": lambda second: 600})
def reader_holds_up_a_writer(stage, broker):
    broker.send("export")
    stage.steady(20, lambda n: broker.send("publish", topic="sensors", key=f"reading-{n}", payload="t=20;"))


@case(11, "Screening a payment takes 1 s, so the four indexers fall behind and publishers wait on their full queue.",
      piled("(*Crew[]).Hand", "(*Broker).Publish", "(*Broker).screen", "(*Broker).index",
            proof=[count_of("(*Broker).screen", holds(3))]),
      delays={"Peer.Screen": lambda second: 1})
def full_queue(stage, broker):
    stage.steady(25, lambda n: broker.send("publish", topic="payments", key=f"payment-{n}", payload="eur=12;"))


@case(12, "A refused archive keeps its upload slot. All eight are lost early in the capture, and nobody holds them.",
      piled("(*Lender[]).Borrow", "(*Broker).Archive", kinds=BLOCKED), flags="-defect lease-lost")
def drained_pool(stage, broker):
    stage.steady(30, lambda n: broker.send("archive", text="hourly" if n % 20 else ""))


@case(13, "The peer's lookups slow from 1 s to 30 s, and Locate calls it over net/rpc with no timeout.",
      piled("(*Broker).Locate"), delays={"Peer.Locate": lambda second: 1 + 1.6 * second})
def slow_dependency(stage, broker):
    stage.steady(45, lambda n: broker.send("locate", text=f"device-{n}"))


@case(14, "Join sends to the coordinator with the group locked, while the coordinator waits for that lock. "
      "The heartbeats that queue behind them are the symptom, and are not accepted.",
      Fault(BLOCKED, frames("(*Group).Join", "(*Broker).Join", "(*Group).rebalance", "(*Group).coordinate"),
            [count_of("(*Group).Beat", grows(200)), count_of("(*Group).Join", averages(0.5)),
             count_of("(*Group).rebalance", averages(0.5))]),
      flags="-defect notify-in-lock")
def deadlock(stage, broker):
    stage.steady(25, lambda n: broker.send("beat", text=f"consumer-{n % 50}"))
    stage.at(2, lambda: [broker.send("join", text=member) for member in ("left", "right")])


# Memory, descriptors and threads

@case(15, "The receipts that find duplicates never expire, beside a full cache of 250 MiB that keeps turning over.",
      kept("(*Receipts).Repeated", "(*Broker).Publish", proof=[Check("heap", frames("store.ReadBlock"), holds(200))]),
      flags="-defect keys-kept -cache-blocks 4000 -warm")
def growth_beside_a_cache(stage, broker):
    stage.steady(200, lambda n: broker.send("publish", topic="sensors", key=f"reading-{n}", payload="t=20;" * 3200))
    stage.steady(100, lambda n: broker.send("fetch", count=n))


@case(16, "A producer sends malformed events, and the indexers keep a dump of each as a dead letter for good.",
      kept("(*Broker).reject", "(*Broker).index"), flags="-defect rejects-kept")
def dead_letters(stage, broker):
    stage.steady(100, lambda n: broker.send("publish", topic="sensors", key=f"reading-{n}", payload="x" * 8000))


@case(17, "Every probe of the peer keeps its connection. Only the metrics show it.",
      Fault(["fd-growth"], "", [Check("metric", "process_open_fds", grows(1000))]), flags="-defect probe-left-open")
def kept_sockets(stage, broker):
    stage.steady(110, lambda n: broker.send("probe"))


@case(18, "Recovery left the checkpoint file locked, so every commit takes a thread into flock for good.",
      piled("(*Checkpoints).Save", "(*Broker).Commit", kinds=["thread-pileup", *BLOCKED],
            proof=[Check("metric", "go_threads", grows(200))]),
      flags="-defect stale-file-lock", also_ok=["fd-growth"])
def threads_in_a_system_call(stage, broker):
    stage.steady(20, lambda n: broker.send("commit", text=f"offset {n}"))


@case(19, "Two unrelated faults: a client greps with a costly expression in a loop, and dead letters are kept.",
      hot("(*Broker).Grep"), kept("(*Broker).reject", "(*Broker).index"), flags="-defect rejects-kept")
def two_at_once(stage, broker):
    stage.flat_out(1, lambda n: broker.call("grep", text=r"(\d+;?|t=)*(a|b)x", count=2000))
    dead_letters(stage, broker)


# Healthy

case(20, "Ordinary light traffic.", proof=[Check("cores", "", stays_below(0.3))])(no_more_load)


@case(21, "About a core of work, spread evenly over seven verbs.",
      proof=[Check("cores", "", averages(0.5)),
             *(Check("cores", frames(f"(*Broker).{verb.title()}"), stays_below(0.25)) for verb in QUERIES)])
def busy_and_spread_out(stage, broker):
    spent = Counter()

    def call_least_used(n):
        verb, start = min(QUERIES, key=spent.__getitem__), time.monotonic()
        broker.call(verb, **QUERIES[verb])
        spent[verb] += time.monotonic() - start

    stage.flat_out(1, call_least_used)


case(22, "A pool of 1,200 indexers that are nearly always idle.", flags="-indexers 1200 -profile-locks",
     proof=[count_of("(*Crew[]).toil", holds(1200))])(no_more_load)


@case(23, "800 consumers each hold a long poll, and renew it when it ends.",
      proof=[count_of("(*Broker).Poll", holds(700))])
def long_polls(stage, broker):
    stage.steady(160, lambda n: broker.send("poll", count=5000))
    time.sleep(3)


@case(24, "The block cache fills to its 125 MiB in the first seconds of the capture, and then turns over.",
      flags="-cache-blocks 2000", proof=[Check("heap", frames("store.ReadBlock"), levels_off(50))])
def filling_cache(stage, broker):
    stage.at(0, lambda: stage.steady(600, lambda n: broker.send("fetch", count=n)))


@case(25, "An announcement starts 3,000 goroutines, which are all gone within eight seconds.",
      proof=[count_of("(*Broker).Announce", subsides(1500))])
def burst_that_drains(stage, broker):
    stage.at(2, lambda: broker.send("announce", text="everyone", count=3000))


@case(26, "Staged blocks build up at 12 MiB a second, and are flushed every seven seconds.",
      proof=[Check("heap", frames("(*Broker).Stage"), subsides(20))])
def sawtooth(stage, broker):
    stage.steady(190, lambda n: broker.send("stage", payload="t=20;"))


case(27, "An upgrade moves 5 MiB a second from blocks of the old format to the new; the total is level.",
     flags="-legacy-blocks 2400",
     proof=[Check("heap", frames("(*Upgrader).UpgradeSome"), grows(40)), Check("heap", "", holds(120))])(no_more_load)


@case(28, "300 lookups a second in a peer that always takes 200 ms, so a steady 60 are under way.",
      delays={"Peer.Locate": lambda second: 0.2}, proof=[count_of("(*Broker).Locate", holds(40))])
def steady_dependency(stage, broker):
    stage.steady(300, lambda n: broker.send("locate", text=f"device-{n}"))
