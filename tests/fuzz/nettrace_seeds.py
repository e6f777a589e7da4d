"""One small .NET trace in each framing, with every event that is read."""

import struct

from binary_seeds import ints, words

RUNTIME = "Microsoft-Windows-DotNETRuntime"
METHODS = [("System.Threading.Monitor", "Enter"), ("A.B+<<C>b__0_1>d`1[T]", "MoveNext"),
           ("System.Threading.Tasks.Task", "RunContinuations"), ("dynamicClass", "lambda_method1"), ("A.B", "Invoke")]
STACKS = ints(1, 3, 16) + words(0x101, 0x201) + ints(24) + words(0x201, 0x301, 0x201) + ints(16) + words(0x401, 0x501)
CLOCK = struct.pack("<8H", 2026, 3, 0, 1, 10, 0, 0, 0) + words(0, 10) + ints(8)


def wide(*texts):
    return "".join(text + "\0" for text in texts).encode("utf-16le")


def sized(content, size=1):
    return len(content).to_bytes(size, "little") + content


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])


# Each type's provider, id and name, and the payloads of its events.
TYPES = [
    (RUNTIME, 81, "", [bytes(3) + words(8, 8, 2), bytes(3) + words(9, 9, 1)]),
    ("Microsoft-DotNETCore-SampleProfiler", 0, "", [ints(1)] * 9 + [ints(2)]),
    ("System.Runtime", 1, "EventCounters", [wide("cpu-usage") + struct.pack("<d", 50)] * 3),
    *((RUNTIME, number, "", [ints(1, 2, 0, 6)]) for number in (9, 1, 4, 3, 55, 91)),
    (RUNTIME, 10, "", [ints(9, 0) + bytes(2) + words(9, 0) + wide("T")]),
    (RUNTIME, 80, "", [wide("E", "m")]),
    (RUNTIME + "Rundown", 144, "",
     [words(0, 0, 0x100 * at) + ints(9, 0, 0) + wide(*names) for at, names in enumerate(METHODS, 1)]),
]


def rows(events):
    return struct.pack("<HH", 4, 1) + b"".join(
        bytes([0x8d, number, 1 + at % 2, 1 + at % 3, 3 * bool(number)]) + varint(len(payload)) + payload
        for at, (number, payload) in enumerate(events))


def traces():
    events = rows((number, payload) for number, (*_, payloads) in enumerate(TYPES, 1) for payload in payloads)
    fields = ints(1, 1, 2, 18) + wide("Name") + ints(14) + wide("Mean", "")
    types = rows((0, ints(number) + wide(provider) + ints(event) + wide(name) + bytes(16) + fields * bool(name))
                 for number, (provider, event, name, _) in enumerate(TYPES, 1))
    file = b"Nettrace" + sized(b"!FastSerialization.1", 4)
    for name, body in {b"Trace": CLOCK + ints(1, 2, 0), b"MetadataBlock": types, b"StackBlock": STACKS,
                       b"EventBlock": events, b"SPBlock": b""}.items():
        file += b"\5\5\1" + ints(2, 2) + sized(name, 4) + b"\6"
        file += (b"" if name == b"Trace" else ints(len(body)) + bytes(-len(file) % 4)) + body + b"\6"
    yield file + b"\1"

    fields = b"\1\0" + sized(b"\0\1\2\0" + sized(b"\4Name\x12", 2) + sized(b"\x09Increment\x0e", 2), 2)
    types = b"".join(sized(varint(number) + sized(provider.encode()) + varint(event) + sized(name.encode()) + fields, 2)
                     for number, (provider, event, name, _) in enumerate(TYPES, 1))
    blocks = {1: CLOCK + ints(1) + sized(b"HardwareThreadCount") + sized(b"2"), 3: bytes(2) + types,
              6: sized(b"\1\1\1a\3\7\4\1k\1v", 2), 5: STACKS, 2: events, 4: b"", 0: b""}
    yield b"Nettrace" + ints(0, 6, 0) + b"".join(ints(len(body) | kind << 24) + body for kind, body in blocks.items())
