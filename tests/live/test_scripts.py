"""A hot route in Node and in Python: named where their perf maps are on, and not guessed at where they are off."""

import re
import time

import pytest

from support import runtimes
from support.collecting import collect, debug
from support.dotnet import Clients, Rate, traffic
from support.programs import from_conda, from_debian, need_root, raise_priority, report, triage

pytestmark = pytest.mark.alone

FLAGS = {"Node": ["--perf-basic-prof", "--interpreted-frames-native-stack"], "Python": ["-X", "perf"]}
HOT_ROUTE = {"Node": r"(planRoute|distance) \(/.*/depot\.js:\d+\)", "Python": r"plan_route \(/.*/depot\.py\)"}


def capture(folder, runtime, flags):
    need_root("for perf events")
    if runtime == "Node":
        program, script = from_debian("node"), "depot.js"
    else:
        program, script = from_conda("python3", "runtimes"), "depot.py"
    with runtimes.start(program, *flags, runtimes.SOURCES / script, cwd=folder) as service, \
            traffic(service, [Clients("/route", 1), Rate("/stock", 10)]):
        assert re.search(rf"^ *{service.pid} +{runtime} ", debug("ps").stdout, re.M)
        time.sleep(0.5)
        return collect(folder, "--pid", service.pid, "--capture=-host", duration="3s",
                       preexec_fn=raise_priority).path


@pytest.mark.parametrize("runtime", FLAGS)
def test_a_hot_route_is_named_from_the_perf_map(tmp_path, runtime):
    findings = report(capture(tmp_path, runtime, FLAGS[runtime]))["findings"]
    assert findings[0]["kind"] == "cpu-hot" and re.fullmatch(HOT_ROUTE[runtime], findings[0]["culprit"]), findings


@pytest.mark.parametrize("runtime", FLAGS)
def test_without_a_map_nothing_is_blamed_and_the_flag_is_given(tmp_path, runtime):
    bundle = capture(tmp_path, runtime, [])
    found = report(bundle)
    assert found["verdict"] == "insufficient" and [f["rule"] for f in found["findings"]] == ["unnamed-code"], found
    assert re.match(rf"(9\d|100)(\.\d)?% of CPU is in {runtime} code", found["findings"][0]["title"])
    shown = " ".join(triage(bundle).stdout.split())
    assert " ".join(FLAGS[runtime]) in shown and "--binary" not in shown
