"""V8's .cpuprofile, speedscope's format, and the message for a JFR recording."""

import json

import pytest

from support import made_up
from support.programs import report, triage
from support.tables import top

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
MS = 1_000_000


def node(number, name, url="", line=-1, **more):
    return {"id": number, "callFrame": {"functionName": name, "url": url, "lineNumber": line}, **more}


def cpuprofile(**changes):
    nodes = [node(1, "(root)", children=[2, 4]), node(2, "", "file:///srv/app.js", 4, children=[3], hitCount=1),
             node(3, "render", "file:///srv/page.js", 11, hitCount=2), node(4, "(idle)", hitCount=1)]
    return {"nodes": nodes, "startTime": 5000, "endTime": 13000, "samples": [3, 4, 2, 3],
            "timeDeltas": [0, 1000, 4000, 1000], **changes}


def speedscope(frames, *profiles, **more):
    return {"$schema": SCHEMA, **more, "shared": {"frames": frames}, "profiles": list(profiles)}


def sampled(samples, weights, name="MainThread"):
    return {"type": "sampled", "name": name, "unit": "seconds", "samples": samples, "weights": weights}


def evented(*events):
    return {"type": "evented", "name": "Thread (7)", "unit": "milliseconds", "startValue": 0, "endValue": 9,
            "events": [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]}


@pytest.fixture
def save(tmp_path):
    def write(document, encoding="utf-8", **layout):
        path = tmp_path / "profile"
        path.write_text(json.dumps(document, **layout), encoding=encoding)
        return path
    return write


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"encoding": "utf-16"}, {"encoding": "utf-8-sig"}])
def test_a_cpuprofile_gives_each_sample_the_time_until_the_next_and_leaves_idle_time_out(save, layout):
    assert top(save(cpuprofile(), **layout)).flat == {"render (/srv/page.js:12)": 3 * MS,
                                                      "(anonymous) (/srv/app.js:5)": 1 * MS}


def test_a_cpuprofile_without_samples_is_read_from_its_hit_counts(save):
    assert top(save(cpuprofile(samples=[]))).flat["render (/srv/page.js:12)"] == 4 * MS


def test_the_threads_of_a_py_spy_file_are_added_and_a_functions_lines_are_one_function(save):
    frames = [{"name": "main", "file": "app.py", "line": 3}, {"name": "total", "file": "cart.py", "line": 8},
              {"name": "total", "file": "cart.py", "line": 9}]
    path = save(speedscope(frames, sampled([[0, 1], [0]], [0.01, 0.01]), sampled([[0, 2]], [0.02], "Worker")))
    assert top(path).flat == {"total (cart.py)": 30 * MS, "main (app.py)": 10 * MS}


def test_a_dotnet_trace_file_gives_its_time_to_methods(save):
    frames = [{"name": name} for name in ("Threads", "Shop!Shop.Cart.Add(int32)", "Shop!Shop.Line..ctor()", "CPU_TIME")]
    events = [("O", 0, 0), ("O", 1, 0), ("O", 2, 2), ("O", 3, 2), ("C", 3, 9), ("C", 2, 9), ("C", 1, 9), ("C", 0, 9)]
    path = save(speedscope(frames, evented(*events), exporter="Microsoft.Diagnostics.Tracing.TraceEvent"))
    assert top(path).flat == {"Shop.Line.ctor": 7 * MS, "Shop.Cart.Add": 2 * MS}


def test_our_own_speedscope_export_reads_back(tmp_path):
    original, exported = tmp_path / "cpu.prof", tmp_path / "cpu.json"
    original.write_bytes(made_up.cpu(1, made_up.START))
    triage("export", original, "--format", "speedscope", "-o", exported)
    assert top(exported).flat == top(original).flat


@pytest.mark.parametrize("view", [["tree"], ["traces"], ["peek", "render"], ["flame"], ["export", "--format=folded"]])
def test_a_cpuprofile_opens_in_the_other_views(save, tmp_path, view):
    output = ["-o", tmp_path / "flame.svg"] if view == ["flame"] else []
    shown = triage(view[0], save(cpuprofile()), *view[1:], *output).stdout
    assert "render" in (output[1].read_text() if output else shown)


@pytest.mark.parametrize("busy, culprits", [(9, ["render (/srv/page.js:12)"]), (3, [])])
def test_a_function_is_hot_where_it_takes_most_of_the_event_loops_time(save, busy, culprits):
    samples = ([3] * busy + [4] * (10 - busy)) * 1000
    found = report(save(cpuprofile(samples=samples, timeDeltas=[1000] * len(samples), startTime=0, endTime=10**7)))
    assert [finding["culprit"] for finding in found["findings"] if finding["severity"] != "info"] == culprits


DEEP_CHAIN = [node(number, "f", parent=number - 1, hitCount=1) for number in range(1, 20000)]


@pytest.mark.parametrize("document, cause", [
    (cpuprofile(samples=[9]), "don't match its call tree"),
    (cpuprofile(nodes=[node(1, "a", children=[2]), node(2, "b", children=[1])], samples=[1]), "has a cycle"),
    (cpuprofile(nodes=[node(1, "a"), node(1, "b")]), "no id of its own"),
    (cpuprofile(nodes=DEEP_CHAIN, samples=[]), "--max profile-growth"),
    (speedscope([]), "holds no profile"),
    (speedscope([], sampled([[0]], [1])), "not in its table of frames"),
    (speedscope([{"name": "f"}], sampled([[0]], [])), "fewer weights"),
    (speedscope([{"name": "f"}], evented(("C", 0, 1))), "not open"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_damaged_file_is_refused_with_the_cause(save, document, cause):
    assert cause in triage("top", save(document), "--max", "profile-growth=4", status=2).stderr


def test_a_jfr_recording_is_refused_with_the_way_to_convert_it(tmp_path):
    (tmp_path / "recording").write_bytes(b"FLR\0\0\2\0\1" + bytes(200))
    assert "jfrconv --cpu -o collapsed" in triage("top", tmp_path / "recording", status=2).stderr
