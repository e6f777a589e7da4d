"""Each fault of an ASP.NET Core service, from collection to finding, with the kernel's samples and without."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import dotnet
from support.collecting import collect
from support.mill import Stacks
from support.programs import need_root, report

pytestmark = pytest.mark.alone

WAYS = {"8 in a container": (8, dotnet.as_in_a_container), "10 as root": (10, None)}
BUSY = ["hot endpoint", "gc pressure"]
LIGHT = ["healthy", *(name for name in dotnet.FAULTS if name not in BUSY)]


def diagnose(folder, name, way, duration, together=None):
    runtime, limit = WAYS[way]
    if not limit:
        need_root("for perf events")
    folder.mkdir(exist_ok=True)
    loads = dotnet.HEALTHY + (dotnet.FAULTS[name].traffic if name in dotnet.FAULTS else [])
    with dotnet.start("--announcers=12", runtime=runtime) as ferry, dotnet.traffic(ferry, loads):
        if together:
            together.wait(timeout=300)
        time.sleep(1)
        bundle = collect(folder, "--pid", ferry.pid, "--capture=-host", "--patience=60s", duration=duration,
                         preexec_fn=limit)
    return report(bundle.path)


def check(found, name):
    fault, first = dotnet.FAULTS[name], (found["findings"] or [{}])[0]
    assert first.get("kind") in fault.kinds and re.search(fault.culprit, first["culprit"]), found
    assert found["verdict"] in ("warning", "critical") and found["problems"] == []


@pytest.fixture(scope="module", params=WAYS)
def light(request, tmp_path_factory):
    """These take little CPU, so they run side by side."""
    folder = tmp_path_factory.mktemp("light")
    together = threading.Barrier(len(LIGHT))
    with ThreadPoolExecutor(len(LIGHT)) as pool:
        reports = pool.map(lambda name: diagnose(folder / name, name, request.param, "16s", together), LIGHT)
        return dict(zip(LIGHT, reports))


def test_healthy_load_is_quiet(light):
    assert (light["healthy"]["verdict"], light["healthy"]["problems"]) == ("healthy", []), light["healthy"]


@pytest.mark.parametrize("name", LIGHT[1:])
def test_a_fault_is_named_by_its_method(light, name):
    check(light[name], name)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", BUSY)
def test_a_busy_fault_is_named_by_its_method(tmp_path, name, way):
    check(diagnose(tmp_path, name, way, "8s"), name)


@pytest.mark.parametrize("runtime", dotnet.RUNTIMES)
def test_the_kernels_samples_are_within_three_points_of_the_programs_own_clock(tmp_path, runtime):
    need_root("for perf events")
    with dotnet.start(runtime=runtime) as ferry:
        assert "doublemapper" in open(f"/proc/{ferry.pid}/maps").read()  # W^X is on
        dotnet.get(ferry, "/shares/start")
        time.sleep(1)
        before = dotnet.get(ferry, "/shares")
        bundle = collect(tmp_path, "--pid", ferry.pid, "--frequency=997", "--patience=60s", duration="4s")
        spent = {method: after - before[method] for method, after in dotnet.get(ferry, "/shares").items()}
    stacks = Stacks(bundle.path)
    for method, own in spent.items():
        sampled = stacks.share(rf"Ferry\.Shares\.{method}") / stacks.share(r"Ferry\.Shares\.")
        print(f"{method}: {own / sum(spent.values()):.1%} by its own clock, {sampled:.1%} sampled")
        assert sampled == pytest.approx(own / sum(spent.values()), abs=0.03)
    assert stacks.share(r"Ferry\.Shares\.Deflate;.*System\.IO\.Compression\.Deflate\w+\.") > 0  # precompiled
