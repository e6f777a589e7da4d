"""Seeds of Go's execution traces, and of .NET's traces and diagnostics replies, with most kinds of event in each."""

import struct

from binary_seeds import ints, words
from support.protobuf import varint


def numbers(*values):
    return b"".join(map(varint, values))


def short(text):
    return varint(len(text)) + text.encode()


def wide(*texts):
    return "".join(text + "\0" for text in texts).encode("utf-16-le")


GO_STRINGS = ["sync", "sync.(*Mutex).Lock", "main.slow", "GC mark termination", "network"]
GO_STACK = (1, 2, 0x10, 2, 3, 7, 0x20, 3, 3, 9)


def go_generation(number, version):
    def batch(thread, body):
        return numbers(1, number, thread, number * 1000, len(body)) + body

    clock = numbers(50, 8, 10**6, 51, 0, 0, 1700000000, number * 10**6) if version >= 25 else numbers(8, 10**6)
    first = [(13, 0, 0, 1), (25, 0, 1, 1, 2), (9, 1, 2, 1), (14, 1, 3, 1, 1), (21, 50, 2, 1, 1), (37, 5, 4096),
             (38, 1, 8192), (29, 1, 1, 1), (26, 1, 4, 1), (27, 9), (35, 1, 1), (36, 9), (30, 1, 2), (22, 1, 1, 1),
             (23, 9), (22, 1, 2, 1), (24, 90), (17, 1)]
    second = [(13, 0, 1, 1), (25, 0, 2, 2, 2), (48, 0, 4, 0, 4, 1), (20, 10, 1, 1), (16, 60, 2, 2), (19, 1, 5, 1),
              (16, 1, 3, 1), (47, 1, 5, 1, 1), (45, 1, 5, 1), (12, 30, 0, 3, 1), (11, 1), (10, 1, 1, 1)]
    third = [(15, 1, 6), (18, 5)]
    threads = [batch(thread, b"".join(numbers(*event) for event in events))
               for thread, events in enumerate((first, second, third), 1)]
    strings = b"\4" + b"".join(numbers(5, id) + short(text) for id, text in enumerate(GO_STRINGS, 1))
    return b"".join([batch(0, clock), *threads, batch(0, numbers(2, 3, *GO_STACK)), batch(0, strings),
                     b"\x34" * (version >= 26)])


def old_go_event(kind, *values):
    body = numbers(*values)
    return bytes([kind | min(len(values) - 1, 3) << 6]) + varint(len(body)) * (len(values) > 3) + body


def go_traces():
    old = [(1, 0, 1000), (13, 0, 1, 1, 0), (13, 0, 2, 1, 0), (31, 0, 2), (14, 0, 1, 1), (4, 0, 2, 0), (21, 1, 2, 2, 1),
           (7, 1, 0, 1), (9, 1, 0), (10, 5), (43, 1, 1), (44, 5), (8, 1), (33, 1, 4096), (28, 50, 1), (28, 50, 1),
           (30, 20), (1, 1, 1500), (29, 0, 1, 2, 1400), (38, 10, 1), (25, 5, 1), (14, 1, 2, 3), (39, 1, 1, 1), (15, 1),
           (2, 10**6), (3, *GO_STACK)]
    strings = b"".join(numbers(37, id) + short(text) for id, text in enumerate(GO_STRINGS, 1))
    return [b"go 1.19 trace\0\0\0" + strings + b"".join(old_go_event(*event) for event in old),
            b"go 1.22 trace\0\0\0" + go_generation(1, 22),
            b"go 1.26 trace\0\0\0" + go_generation(1, 26) + go_generation(2, 26)]


RUNTIME = "Microsoft-Windows-DotNETRuntime"
METHODS = [("Shop.Cart+<Add>d__3`1[A]", "MoveNext"), ("Shop.Cart+<>c", "<Add>b__3_1"),
           ("System.Threading.Monitor", "Enter_Slowpath")]
COUNTER = ("System.Runtime", 3)
# The type, the thread, the stack and the payload.
DOTNET_THREADS = [
    ((RUNTIME, 81), 2, 2, bytes(3) + words(64, 0, 1)),
    *[(("Microsoft-DotNETCore-SampleProfiler", 0), thread, thread, ints(3 - thread)) for thread in (1, 2)] * 8,
    ((RUNTIME, 91), 2, 0, b""),
]
DOTNET_HEAP = [
    ((RUNTIME, 9), 1, 0, ints(1)), ((RUNTIME, 1), 1, 0, ints(1, 2)), ((RUNTIME, 4), 1, 0, words(4096)),
    ((RUNTIME, 3), 1, 0, b""), ((RUNTIME, 10), 1, 1, ints(9, 0) + bytes(2) + words(9, 0) + wide("A")),
    ((RUNTIME, 55), 1, 0, words(0) + ints(0, 6)), ((RUNTIME, 80), 1, 1, wide("Oops", "password=hunter2")),
]
DOTNET_END = [
    *[(COUNTER, 1, 0, wide("cpu-usage") + struct.pack("<d", 25))] * 3,
    *[((RUNTIME + "Rundown", 144), 1, 0, words(0, 0, 256 * number) + ints(100, 0, 0) + wide(*name))
      for number, name in enumerate(METHODS, 1)],
    ((RUNTIME + "Rundown", 146), 1, 0, b""),
]
DOTNET_CLOCK = struct.pack("<8H", 2026, 3, 0, 1, 10, 0, 0, 0) + words(0, 1000) + ints(8)
DOTNET_STACKS = ints(1, 2, 16) + words(256 + 9, 512 + 9) + ints(16) + words(768 + 9, 256 + 9)


def dotnet_rows(rows):
    """Compressed, 120 ms apart."""
    return struct.pack("<HH", 4, 1) + b"".join(
        b"\x8d" + numbers(kind, thread, stack, 120, len(payload)) + payload for kind, thread, stack, payload in rows)


def nettrace(version, events):
    types = list(dict.fromkeys(kind for kind, *_ in events))
    rows = dotnet_rows((types.index(kind) + 1, *rest) for kind, *rest in events)
    return (nettrace_6 if version == 6 else nettrace_4)(types, rows)


def nettrace_4(types, rows):
    def describe(number, kind):
        fields = ints(1, 1, 2, 18) + wide("Name") + ints(14) + wide("Mean", "Payload") if kind == COUNTER else ints(0)
        return (ints(number) + wide(kind[0]) + ints(kind[1]) + wide("EventCounters" * (kind == COUNTER)) + bytes(16)
                + fields)

    out = b"Nettrace" + ints(20) + b"!FastSerialization.1"
    metadata = dotnet_rows((0, 0, 0, describe(*each)) for each in enumerate(types, 1))
    for name, body in (("Trace", DOTNET_CLOCK + ints(1, 4, 0)), ("MetadataBlock", metadata),
                       ("StackBlock", DOTNET_STACKS), ("EventBlock", rows), ("SPBlock", words(0) + ints(0))):
        out += b"\5\5\1" + ints(2, 2, len(name)) + name.encode() + b"\6"
        out += (ints(len(body)) + bytes(-len(out) % 4)) * (name != "Trace") + body + b"\6"
    return out + b"\1"


def nettrace_6(types, rows):
    def sized(row):
        return struct.pack("<H", len(row)) + row

    def describe(number, kind):
        fields = b"\1\0\x1b\0\7Payload\1\2\0\6\0\4Name\x12\6\0\4Mean\x0e" if kind == COUNTER else bytes(2)
        return varint(number) + short(kind[0]) + varint(kind[1]) + short("EventCounters" * (kind == COUNTER)) + fields

    blocks = [(1, DOTNET_CLOCK + ints(1) + short("HardwareThreadCount") + short("4")),
              (3, bytes(2) + b"".join(sized(describe(*each)) for each in enumerate(types, 1))),
              (6, sized(b"\1\1\4main\3\1")), (5, DOTNET_STACKS), (2, rows), (4, words(0) + ints(3, 0)), (0, b"")]
    return b"Nettrace" + ints(0, 6, 0) + b"".join(ints(len(body) | kind << 24) + body for kind, body in blocks)


def nettraces():
    return [nettrace(version, events + DOTNET_END) for version in (4, 6) for events in (DOTNET_THREADS, DOTNET_HEAP)]


def dotnet_replies():
    def reply(outcome, payload):
        return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 0xff, outcome, 0) + payload

    process = bytes(24) + b"".join(ints(len(text) + 1) + wide(text) for text in ("a", "b", "c", "Shop", "8.0.15+abc"))
    return [reply(0, process), reply(0xff, ints(0x80131385)),
            b"void [Shop] Shop.Cart+<>c`1[A]::<Add>g__Check|3_0(int32)[Optimized]"]
