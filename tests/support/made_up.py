"""Small profiles and a bundle whose every number can be checked by hand."""

import gzip
import time

from support import attachments
from support.attachments import START
from support.protobuf import message

SECOND = 10**9
MIB = 1 << 20


def pprof(types, samples, at=0, seconds=0):
    """`types` are "name/unit". A sample is (frames, values) or (frames, values, labels), with the root first.
    A frame is a name, or (name, file, line)."""
    strings, frames = {"": 0}, {}

    def text(string):
        return strings.setdefault(string, len(strings))

    def label(key, value):
        return message((1, text(key)), (3, value) if isinstance(value, int) else (2, text(value)))

    fields = [(1, message(*zip((1, 2), map(text, kind.split("/"))))) for kind in types]
    for stack, values, *labels in samples:
        ids = [frames.setdefault(frame, len(frames) + 1) for frame in reversed(stack)]
        pairs = labels[0].items() if labels else ()
        fields.append((2, message(*((1, i) for i in ids), *((2, v) for v in values), *((3, label(*p)) for p in pairs))))
    for frame, number in frames.items():
        name, file, line = (frame, "", 0) if isinstance(frame, str) else frame
        fields.append((4, message((1, number), (4, message((1, number), (2, line))))))
        fields.append((5, message((1, number), (2, text(name)), (4, text(file)))))
    fields += [(6, string.encode(errors="surrogateescape")) for string in strings]
    return gzip.compress(message(*fields, (9, at * SECOND), (10, round(seconds * SECOND))), mtime=0)


SERVE = ("net/http.(*conn).serve", "/go/src/net/http/server.go", 2000)
ENCODE = ("encoding/json.Marshal", "/go/src/encoding/json/encode.go", 160)
PUT = ("example.com/shop/cache.(*Cache[go.shape.string,go.shape.[]uint8]).Put", "/build/shop/cache/cache.go", 31)
MALLOC = ("runtime.mallocgc", "/go/src/runtime/malloc.go", 900)
PARK = ("runtime.gopark", "/go/src/runtime/proc.go", 400)
RECEIVE = ("runtime.chanrecv", "/go/src/runtime/chan.go", 600)
LOCK = ("sync.(*Mutex).Lock", "/go/src/sync/mutex.go", 90)
WORKER = ("example.com/shop/mail.worker", "/build/shop/mail/mail.go", 20)


def cart(function, line):
    return (f"example.com/shop/cart.{function}", "/build/shop/cart/cart.go", line)


def cpu(step, at):
    samples = [
        ([SERVE, cart("Show", 6), cart("total", 15), cart("total", 15), cart("total", 13)], 10 + 10 * step, "/cart"),
        ([SERVE, cart("Show", 7), ENCODE], 6, "/cart"),
        ([SERVE, cart("Show", 7), ENCODE, MALLOC], 3, "/cart"),
        ([SERVE, cart("Add", 22), PUT, MALLOC], 1, "/add"),
    ]
    rows = [(stack, [seconds * 100, seconds * SECOND], {"route": route}) for stack, seconds, route in samples]
    return pprof(["samples/count", "cpu/nanoseconds"], rows, at, 30)


def heap(step, at):
    rows = [
        ([SERVE, cart("Add", 22), PUT], [(10 + 20 * step) * MIB, (10 + 20 * step) * MIB], {"bytes": 4096}),
        ([SERVE, cart("Show", 7), ENCODE], [100 * (step + 1) * MIB, (6 - 2 * step) * MIB], {"bytes": 64}),
    ]
    return pprof(["alloc_space/bytes", "inuse_space/bytes"], rows, at)


def goroutines(step, at):
    rows = [([WORKER, RECEIVE, PARK], [50]), ([SERVE, cart("Add", 21), LOCK, PARK], [2 + 19 * step])]
    return pprof(["goroutine/count"], rows, at)


def dump():
    def goroutine(number, state, stack, creator):
        frames = "".join(f"{name}(0x1)\n\t{file}:{line} +0x1d\n" for name, file, line in reversed(stack))
        return f"goroutine {number} [{state}]:\n{frames}created by {creator} in goroutine 1\n\t/build/x.go:9 +0x1\n\n"

    waiting = [SERVE, cart("Add", 21), LOCK]
    return (
        goroutine(5, "chan receive", [WORKER], "example.com/shop/mail.Start")
        + goroutine(6, "sync.Mutex.Lock, 12 minutes", waiting, "net/http.(*Server).Serve")
        + goroutine(7, "sync.Mutex.Lock", waiting, "net/http.(*Server).Serve")
    )


def metrics(step):
    return (
        f"# TYPE go_goroutines gauge\ngo_goroutines {52 + 19 * step}\n"
        f"# TYPE heap_bytes gauge\nheap_bytes {(16 + 18 * step) * MIB}\n"
        f'# TYPE requests_total counter\nrequests_total{{code="200"}} {[900, 1500, 1650][step]}\n'
        f'requests_total{{code="500"}} {[0, 0, 120][step]}\n'
    )


def log(step, at):
    lines = [("INFO", f"cart: saved: items={step + 2}"), ("WARN", f"cache: grown: entries={1000 * (step + 1)}")]
    lines += [("ERROR", f"cart: lock not taken: order={order}") for order in range(step)]
    return "".join(
        time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(at + number)) + f" [{level}] {text}\n"
        for number, (level, text) in enumerate(lines)
    )


def write_shop(folder, steps=3):
    """One process, in snapshots 30s apart: `total` gets hotter, `Put` leaks, and `Add` piles up on a lock."""
    for step in range(steps):
        at = START + 30 * step
        snapshot = folder / attachments.folder(30 * step)
        snapshot.mkdir(parents=True)
        for name, make in (("profile", cpu), ("heap", heap), ("goroutine", goroutines)):
            (snapshot / f"{name}.prof").write_bytes(make(step, at))
        (snapshot / "metrics.prom").write_text(metrics(step))
        (snapshot / "shop.log").write_text(log(step, at))
    (snapshot / "goroutine.txt").write_text(dump())
