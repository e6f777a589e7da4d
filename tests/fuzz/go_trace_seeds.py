"""Seeds of Go's execution traces, with most kinds of event in each."""

from support.protobuf import varint


def numbers(*values):
    return b"".join(map(varint, values))


def short(text):
    return varint(len(text)) + text.encode()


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


def traces():
    old = [(1, 0, 1000), (13, 0, 1, 1, 0), (13, 0, 2, 1, 0), (31, 0, 2), (14, 0, 1, 1), (4, 0, 2, 0), (21, 1, 2, 2, 1),
           (7, 1, 0, 1), (9, 1, 0), (10, 5), (43, 1, 1), (44, 5), (8, 1), (33, 1, 4096), (28, 50, 1), (28, 50, 1),
           (30, 20), (1, 1, 1500), (29, 0, 1, 2, 1400), (38, 10, 1), (25, 5, 1), (14, 1, 2, 3), (39, 1, 1, 1), (15, 1),
           (2, 10**6), (3, *GO_STACK)]
    strings = b"".join(numbers(37, id) + short(text) for id, text in enumerate(GO_STRINGS, 1))
    return [b"go 1.19 trace\0\0\0" + strings + b"".join(old_go_event(*event) for event in old),
            b"go 1.22 trace\0\0\0" + go_generation(1, 22),
            b"go 1.26 trace\0\0\0" + go_generation(1, 26) + go_generation(2, 26)]
