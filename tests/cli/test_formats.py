"""The less usual forms of the profile formats."""

import gzip
import os
import struct

import pytest

from support import made_up, services
from support.attachments import START, members, save, stamp, zipped
from support.programs import triage
from support.protobuf import decode, message
from support.tables import top

# What `perf script -F` writes for each field.
PERF_FIELDS = {
    "comm": "{:>16} ", "tid": "{:5} ", "misc": "{:<5} ", "time": "{:12.6f}: ", "period": "{:10} ", "event": "{}: ",
}


def perf_script(fields, call_graphs):
    text = ""
    for number, (address, symbol) in enumerate([(0x401135, "leaf"), (0x40113A, "leaf"), (0x401200, "other")]):
        values = {"comm": "my shop", "tid": 4711, "misc": "U", "time": 5 + number, "period": 250, "event": "cycles"}
        heading = "".join(form.format(values[field]) for field, form in PERF_FIELDS.items() if field in fields)
        end = " (/srv/shop)\n" if "dso" in fields else "\n"
        frame = f"{address:16x} {symbol}{end}"
        if call_graphs:
            text += f"{heading.lstrip() if 'comm' in fields else heading}\n\t{frame}\t{0x401300:16x} main{end}\n"
        else:
            text += f"{heading} {frame}"
    return text


@pytest.mark.parametrize("call_graphs", [True, False])
@pytest.mark.parametrize("fields", [
    "comm tid time event", "comm tid time period dso", "comm tid time", "comm tid dso", "comm event", "comm", "dso",
    "period", "", "comm tid period", "comm tid misc time period event dso",
])
def test_perf_script_is_read_with_any_fields(fields, call_graphs, tmp_path):
    path = save(tmp_path / "perf", perf_script(fields.split(), call_graphs))
    table = top(path, "--profile", "cpu", *(["--tagfocus", "thread=^my shop$"] if "comm" in fields else []))
    weight = 250 if "period" in fields else 1
    assert (table.flat, table.said) == ({"leaf": 2 * weight, "other": weight}, "")
    assert table.cum.get("main") == (3 * weight if call_graphs else None)


def test_folded_names_are_demangled_but_for_the_table_that_is_compared_with_other_tools(tmp_path):
    path = save(tmp_path / "folded", "main;_ZN4shop3addEi_[k] 3\nmain;_ZN4shop4cart17h0123456789abcdefE 2\n")
    assert sorted(triage("folded", path).stdout.splitlines()) == ["main;shop::add_[k] 3", "main;shop::cart 2"]
    assert "shop::cart" in triage("top", path).stdout
    assert top(path).flat == {"_ZN4shop3addEi_[k]": 3, "_ZN4shop4cart17h0123456789abcdefE": 2}


@pytest.mark.parametrize("record", ["400 3", "2000 15"], ids=["before Go 1.20", "since"])
def test_a_text_mutex_profile_is_scaled_once(record):
    text = f"--- mutex:\ncycles/second=1000000000\nsampling period=5\n{record} @ 0x11\n#\t0x10\tmain.f+0x1\t/a.go:3\n"
    assert [top("-", "--sample-index", kind, input=text).total for kind in ("contentions", "delay")] == [15, 2000]


def test_go_source_that_quotes_a_traceback_is_no_dump(tmp_path):
    traceback = "goroutine 1 [running]:\nmain.f()\n\t/a.go:1 +0x1\n"
    source = save(tmp_path / "a_test.go", f"// Tests.\npackage stack\n\nconst dump = `\n{traceback}`\n")
    pasted = save(tmp_path / "ticket", f"The package crashed:\n\n{traceback}")
    assert [member.format for member in members(source, pasted).values()] == ["", "goroutine dump"]


@pytest.mark.parametrize("written", [5, -9 * 3600, 11 * 3600])
def test_memleak_reports_take_their_date_from_the_file(written, tmp_path):
    path = save(tmp_path / "leaks", "[10:00:00] Top 1 stacks with outstanding allocations:\n"
                                    "\t8 bytes in 1 allocations from stack\n\t\tf+0x1 [x]\n")
    os.utime(path, (START + written, START + written))
    assert [member.time for member in members(path).values()] == [stamp(0)]


def test_a_file_of_a_later_version_is_named_as_such(tmp_path):
    path = save(tmp_path / "t", b"Nettrace\0\0\0\0\x63\0\0\0")
    assert "it is a .NET trace" in triage("top", path, status=2).stderr
    packed = save(tmp_path / "t.zip", zipped({"t": path.read_bytes()}))
    assert "t.zip: t: it is a .NET trace" in triage("top", packed, status=2).stderr


def test_standard_input_is_named_once():
    assert top("-", input="a;b 1\na;c 2\noops\n").said.startswith("cprof-triage: standard input: line 3")


def test_profiles_in_a_row_are_refused_as_such(tmp_path):
    path = save(tmp_path / "both", made_up.cpu(0, START) + made_up.cpu(1, START + 30))
    assert "several profiles in a row" in triage("top", path, status=2).stderr


def test_an_unknown_field_in_a_profile_is_passed_over(tmp_path):
    first, *rest = decode(gzip.decompress(made_up.goroutines(0, START)))
    assert top(save(tmp_path / "later", message(first, (99, b"new"), *rest))).total == 52


JAVA_NAMES = b"""
 0x00000003 com.example.Cart.add (Cart.java:12)
 0x00000004 com.example.Shop.main (Shop.java:-1)
 0x00000005 jni_Call (/usr/lib/libjvm.so)
 0x00000006 [generated stub/JIT]
 0x00000000 GC
"""
JAVA_RECORDS = b"   7048   2 @ 0x00000003 0x00000004\n 900000   1 @ 0x00000006 0x00000005 0x00000004\n 64 1 @ 0x0\n"


@pytest.mark.parametrize("start, unit", [
    (b"--- heapz 1 ---\nformat = java\nresolution = bytes\n" + JAVA_RECORDS, "bytes"),
    (b"--- contentionz 1 ---\nformat = java\nresolution = microseconds\nsampling period = 100\n" + JAVA_RECORDS,
     "microseconds"),
    (struct.pack("<20Q", 0, 3, 1, 10000, 0, 7, 2, 3, 4, 2, 3, 6, 4, 5, 1, 1, 0, 0, 1, 0), "nanoseconds"),
], ids=["heap", "contention", "cpu"])
def test_legacy_java_profiles_agree_with_pprof(start, unit, tmp_path):
    path = save(tmp_path / "java", start + JAVA_NAMES)
    theirs = services.go("tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none", f"-unit={unit}", path).stdout
    rows = [row.split() for row in theirs.partition("cum%\n")[2].splitlines()]
    ours = top(path)
    assert (ours.unit, ours.said, len(ours.cum)) == (unit, "", 5)
    assert ours.cum == {row[5]: int(row[3].rstrip("Bnsu")) for row in rows}


def test_folded_stacks_with_two_counts_are_before_and_after():
    text = "main;a 10 1\nmain;b 2 20\n"
    assert top("-", input=text).flat == {"a": 1, "b": 20}
    assert top("-", "--sample-index", "before", input=text).flat == {"a": 10, "b": 2}
    assert top("-", input="main;worker 1 5\nmain;b 2\n").flat == {"worker 1": 5, "b": 2}


@pytest.mark.parametrize("text", [
    "worker 3 span: 00f067aa0ba902b7 started\nworker 4 span: 00f067aa0ba902b8 started\n",
    "node-1                  dc1\nnode-2                  dc1\n",
    "Cached:               12345 kB\nActive:               23456 kB\n",
])
def test_other_columns_are_not_taken_for_addresses(text):
    assert "not a bundle" in triage("top", "-", input=text, status=2).stderr


def test_a_thread_listing_counts_threads_with_the_same_stack():
    table = top("-", input="""--- threadz 1 ---

--- Thread 7f01 (name: main/7) stack: ---
  PC:  0x401000: wait
  0x7f0010: start
--- Thread 7f02 (name: pool/8) stack: ---
  PC: 0x7f0020 0x402000
--- Thread 7f03 (name: pool/9) stack: ---
  [same as previous thread]
--- Memory map: ---
  00400000-00500000: /srv/shop
  007f0000-00800000: /lib/libc.so.6
""")
    assert (table.type, table.flat, table.said) == ("thread", {"[shop]": 1, "[libc.so.6]": 2}, "")


def test_openmetrics_2_gives_the_series_of_the_older_form():
    types = "# TYPE calls counter\n# TYPE wait histogram\n# TYPE pause summary\n"
    new = """calls_total 3 1772359200 st@1772359100
wait{a="b"} {count:6,sum:2.5,schema:0,positive_spans:[0:2],bucket:[0.5:1,+Inf:6]} st@1772359100
pause {count:2,sum:4,quantile:[0.9:3]}
"""
    old = """calls_total 3 1772359200
wait_count{a="b"} 6
wait_sum{a="b"} 2.5
wait_bucket{a="b",le="0.5"} 1
wait_bucket{a="b",le="+Inf"} 6
pause_count 2
pause_sum 4
pause{quantile="0.9"} 3
"""
    ours, wanted = (triage("metrics", "--format", "tsv", "-", input=types + text) for text in (new, old))
    assert (ours.stdout, ours.stderr) == (wanted.stdout, "")
    assert ours.stdout.count("\n") == 8


def test_profiles_whose_sample_types_differ_are_compared_and_added_on_those_they_share(tmp_path):
    def write(name, types, values, at):
        return save(tmp_path / name, made_up.pprof(types, [(["main.work"], values)], at, 30))

    both = write("both", ["samples/count", "cpu/nanoseconds"], [5, 50], START)
    one = write("one", ["cpu/nanoseconds"], [20], START + 30)
    assert top(both, "--diff-base", one).flat == {"main.work": 30}
    assert top(both, one).flat == {"main.work": 70}
    assert "samples" in triage("top", both, "--diff-base", one, "--sample-index", "samples", status=2).stderr


def test_a_plain_log_is_not_taken_for_a_profile():
    text = "".join(f"2027/01/02 10:08:39 GET /cart 200 {number}.901183ms\n" for number in range(221, 999))
    assert "/cart" in triage("logs", "-", input=text).stdout
