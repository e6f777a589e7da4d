"""Seeds in binary formats, far smaller than the real tools would make them."""

import struct
import subprocess
import tempfile
from pathlib import Path

CODE = 0x1000  # the address that targets/symbols.c looks up

PROGRAM = """
namespace shop {
static inline __attribute__((always_inline)) int mix(int a) { return a * a ^ *(volatile int *)8; }
struct Cart { int total(int); };
__attribute__((noinline)) int Cart::total(int n) { volatile int room[4]; room[n] = mix(n); return room[0]; }
}
extern "C" int _start(int n) { return shop::Cart().total(n) + shop::mix(*(volatile char *)__builtin_alloca(n)); }
"""


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *(number % 2**64 for number in numbers))


def ints(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def programs():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.cc").write_text(PROGRAM)
        for options in ("-gdwarf-5", "-gdwarf-4 -ffunction-sections -fno-exceptions -fno-asynchronous-unwind-tables"):
            subprocess.run(["clang", "-O1", *options.split(), f"-ffile-prefix-map={folder}=/src", "-nostdlib",
                            f"-Wl,-n,--build-id,-Ttext={CODE:#x},--section-start=.note.gnu.build-id={CODE - 64:#x}",
                            "-static", "a.cc", "-o", "a"], cwd=folder, check=True)
            yield Path(folder, "a").read_bytes()
        subprocess.run(["llvm-objcopy", "--strip-debug", "--add-gnu-debuglink=a.cc", "a"], cwd=folder, check=True)
        yield Path(folder, "a").read_bytes()
    yield go_programs()[0]


def elf(sections):
    """An ELF file with one segment that covers all of it. A section's address is CODE plus its offset, from 0x80."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name in [*sections, ".shstrtab"])
    body, headers = b"", bytes(64)
    for name, content in {**sections, ".shstrtab": names}.items():
        offset, kind = 0x80 + len(body), 3 if content is names else 1
        address = CODE if name == ".text" else CODE + offset
        headers += ints(names.index(b"\0%s\0" % name.encode()) + 1, kind)
        headers += words(2, address, offset, len(content), 0, 1, 0)
        body += content + bytes(-len(content) % 8)
    start = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 2, 62, 1, CODE, 64, 0x80 + len(body), 0, 64, 56, 1, 64,
                        len(sections) + 2, len(sections) + 1)
    return start + ints(1, 5) + words(0, CODE, CODE, 0x80 + len(body), 0x80 + len(body), 8, 0) + body + headers


def go_program(magic, section=".gopclntab"):
    """A Go executable with one function, whose first bytes are an inlined call of another."""
    relative, newest = magic in (0xfffffff0, 0xfffffff1), magic == 0xfffffff1
    entries, table_at = ints if relative else words, CODE + 0x80 + 24
    call = ints(0, 7, 0x20, 1) if newest else ints(0, 0, 1, 7, 0x20)
    names, units, files = b"main.f\0main.g\0\0\0", ints(0, 0), b"a.go\0\0\0\0"
    values = b"\0" + b"\2\x40\0" + b"\2\x10\1\x30\0" + bytes(7)
    function = entries(0) + ints(0, 0, 0, 1, 1, 1, 3, 0, *[5] * newest, 4 << 24, 0, 0, 4)
    function += entries(0, 0, 0, 0 if relative else CODE + 0x80)
    first = 0 if relative else CODE
    pieces = [names, units, files, values, entries(first, 24 if not relative else 12, first + 0x40) + function]
    header = 8 * (8 + relative)
    offsets = [header + sum(map(len, pieces[:i])) for i in range(5)]
    table = ints(magic) + b"\0\0\1\x08" + words(1, 1, *[CODE] * relative, *offsets) + b"".join(pieces)
    module = [table_at, table_at + header] + [0] * 39
    module[22], module[40 if newest else 38] = CODE, CODE + 0x80
    if magic == 0xfffffffb:
        table = ints(magic) + b"\0\0\1\x08" + words(1, CODE, 48, CODE + 0x40, 0) + function + names
    return elf({".text": call.ljust(24, b"\0"), section: table, ".noptrdata": words(*module),
                ".note.go.buildid": bytes(16) + b"abcd\0"})


def go_programs():
    magics = (0xfffffff1, 0xfffffff0, 0xfffffffa, 0xfffffffb)
    return [*map(go_program, magics), go_program(magics[0], ".data.rel.ro")]


def record(kind, body, misc=2):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, len(body) + 8) + body


# IP, TID, TIME, CALLCHAIN, PERIOD, RAW, REGS_USER, STACK_USER and IDENTIFIER
SAMPLE_TYPE = 1 | 2 | 4 | 32 | 256 | 1024 | 1 << 12 | 1 << 13 | 1 << 16
X86_REGISTERS = 0xff01ff


def sample(time, misc=2, result=0, argument=0x100000, more=0x100000, stack_pointer=0x7000):
    chain = [-128, 0xffffffff81000010, -512, 0x1010, 0x2020]
    registers = [result, 0, 0x22, 3, more, argument, 0x7010, stack_pointer, 0x1010] + [0] * 8
    stack = words(0x2030, 0, 0x7020, 0x2020, 0, 0)
    return record(9, words(7, 0x1010) + ints(1, 1) + words(time, 100, len(chain), *chain) + ints(4, 0)
                  + words(2, *registers, len(stack)) + stack + words(len(stack)), misc)


def side_records():
    def ended(kind, body, misc=2):
        return record(kind, body + bytes(-len(body) % 8) + ints(1, 1) + words(1, 7), misc)

    return (ended(3, ints(1, 1) + b"shop\0", 0x2002)
            + ended(1, ints(2**32 - 1, 0) + words(0xffffffff81000000, 4096, 0) + b"[kernel.kallsyms]_text\0", 1)
            + ended(10, ints(1, 1) + words(0x1000, 0x2000, 0, 1, 9, 0) + ints(5, 2) + b"/shop\0")
            + ended(7, ints(2, 1, 2, 1) + words(1)) + ended(4, ints(2, 1, 2, 1) + words(1)) + ended(2, words(7, 3)))


def perf_files():
    event = (ints(1, 128) + words(0, 100, SAMPLE_TYPE, 0, 1 << 18) + bytes(32) + words(X86_REGISTERS)).ljust(128, b"\0")
    data = side_records() + sample(2) + sample(3)
    build_id = record(67, ints(1) + b"\xab" * 20 + ints(20) + b"/shop\0", 0x8002)
    names = ints(1, 0, 1, 8) + b"cycles\0\0" + words(7)
    end = 256 + len(data) + 32
    header = b"PERFILE2" + words(104, 144, 112, 144, 256, len(data), 0, 0, 1 << 2 | 1 << 12, 0, 0, 0)
    features = words(end, len(build_id), end + len(build_id), len(names)) + build_id + names
    return [header + words(7) + event + words(104, 8) + data + features,
            b"PERFILE2" + words(16) + record(64, event + words(7)) + record(80, words(12) + names) + build_id + data]


def perf_rings():
    """targets/native.c takes the probed function from the top bits of `misc`."""
    def call(function):
        return sample(2, 2 | function << 9) + sample(3, 2 | function << 9 | 256, result=0x100000, stack_pointer=0x7008)

    start = ints(SAMPLE_TYPE, 0)
    return [start + side_records() + sample(2), *(start + call(4) + call(function) for function in range(10))]


def heap_messages():
    def event(kind, address=0, size=0):
        return words(address, size) + struct.pack("<iHH", 1, kind, 0)

    stack = words(0x1010, 0x7000, 0x7010, 64, 0, 0, 0x7020, 0x2020, 0, 0, 0, 0)
    return [words(7) + event(0) + event(1) + event(2, 0x10000, 0x9000) + stack + event(2, 0x30000, 64) + stack
            + event(4, 0x12000, 0x1000) + event(3, 0x30000) + event(0)]
