"""What profiles cost a real Go service, and what a leak is said to be when its heap profiles lag."""

import os
import re
import time
from datetime import datetime
from pathlib import Path

import pytest

from support import cgroups, services
from support.collecting import collect
from support.programs import report
from support.servers import wait_until

MIB = 1 << 20


def memory_of(service, key="VmRSS"):
    return int(re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{service.pid}/status").read_text())[1]) << 10


def memstat(service, name):
    return int(re.search(rf"# {name} = (\d+)", services.get(service, "/debug/pprof/heap?debug=1").decode())[1])


def alarms(bundle):
    """Without those about the machine, which other tests keep busy."""
    return [finding for finding in report(bundle.path)["findings"]
            if finding["severity"] != "info" and re.search("heap|memory|gc", finding["kind"])]


@pytest.mark.parametrize("toolchain", ["debian", "conda"])
@pytest.mark.parametrize("goroutines, depth, headroom, profiles", [
    (60_000, 20, 24 * MIB, {0}), (5_000, 120, 60 * MIB, {1, 2, 3, 4, 5})], ids=["many", "deep"])
def test_a_service_near_its_memory_limit_survives(tmp_path, toolchain, goroutines, depth, headroom, profiles):
    with cgroups.memory_limit(1 << 30) as procs:
        with services.start("awkward", f"-goroutines={goroutines}", f"-depth={depth}", "-quiet-heap",
                            toolchain=toolchain, preexec_fn=lambda: procs.write_text(str(os.getpid()))) as service:
            cgroups.leave_headroom(procs, headroom)
            bundle = collect(tmp_path, service.address, duration="2s")
            assert service.process.poll() is None
    assert len(bundle.named("*/goroutine.prof")) in profiles and not bundle.named("*/goroutine.txt")
    assert bundle.json("*/goroutine-count.json")["goroutines"] > goroutines
    assert "fewer were taken" in str(bundle.notes) and "spare the service's memory" in bundle.messages
    assert bundle.entries("cpu") and bundle.entries("heap")


def test_with_no_limit_many_goroutines_are_profiled_once_and_counted_at_each_snapshot(tmp_path):
    with services.start("awkward", "-goroutines=100000", "-depth=20", "-quiet-heap", toolchain="conda") as service:
        before = memory_of(service)
        bundle = collect(tmp_path, service.address, "--interval=1s", "--no-gc", duration="3s")
        assert memory_of(service, "VmHWM") < 1.5 * before
    assert len(bundle.named("*/goroutine.prof")) == 1 and len(bundle.named("*/goroutine-count.json")) >= 2
    assert not alarms(bundle)


def test_where_collections_are_cheap_a_trend_of_profiles_reuses_one_s_memory(tmp_path):
    with services.start("awkward", "-goroutines=60000", "-depth=8", "-quiet-heap") as service:
        before = memory_of(service)
        bundle = collect(tmp_path, service.address, "--capture=goroutine,heap", duration="8s")
        assert memory_of(service, "VmHWM") < 1.5 * before
    assert len(bundle.named("*/goroutine.prof")) >= 3


def test_a_dump_under_the_limit_is_left_out_where_its_stacks_are_deep(tmp_path):
    with services.start("awkward", "-goroutines=9900", "-depth=120") as service:
        bundle = collect(tmp_path, service.address, "--capture=dump")
    assert re.search(r"with 9,9\d\d goroutines it could take", bundle.said("absent", "dump"))
    assert bundle.named("*/goroutine.prof") and not bundle.named("*/goroutine.txt")


def test_a_large_idle_heap_is_collected_once_at_most_and_not_blamed_for_it(tmp_path):
    with services.start("awkward", "-objects=10000000") as service:
        bundle = collect(tmp_path, service.address, duration="4s")
        assert memstat(service, "NumForcedGC") <= 1
    assert "fewer garbage collections were forced" in bundle.said("notes", "heap")
    assert "too much CPU" in bundle.said("absent", "goroutineleak")
    assert not alarms(bundle)


def test_a_heap_that_is_collected_often_is_never_forced(tmp_path):
    with services.start("awkward", "-garbage=200") as service:
        wait_until(lambda: memstat(service, "NumGC") > 2, "some collections")
        collect(tmp_path, service.address, "--capture=heap", "--interval=5s", duration="10s")
        assert memstat(service, "NumForcedGC") == 0


@pytest.mark.parametrize("toolchain", ["debian", "conda"])
@pytest.mark.parametrize("flags", [[], ["--no-gc"]], ids=["default", "no-gc"])
def test_a_leak_s_rate_and_size_are_right_although_its_profiles_lag(tmp_path, toolchain, flags):
    rate = 10
    with services.start("awkward", f"-leak={rate}", "-metrics=false", toolchain=toolchain) as service:
        start = time.time()
        time.sleep(8)
        bundle = collect(tmp_path, service.address, "--capture=heap", *flags, duration="8s")
    (finding,) = alarms(bundle)
    assert finding["culprit"] == "main.leak"
    assert float(re.search(r"([\d.]+) MiB/s", finding["title"])[1]) == pytest.approx(rate, rel=0.2)
    elapsed = datetime.fromisoformat(bundle.entries("heap")[-1]["start"].replace("Z", "+00:00")).timestamp() - start
    assert finding["trend"][-1] / MIB == pytest.approx(rate * elapsed, rel=0.2)


def test_data_that_was_loaded_at_the_start_is_no_leak_when_only_garbage_follows(tmp_path):
    with services.start("awkward", "-objects=3000000", "-garbage=8") as service:
        bundle = collect(tmp_path, service.address, "--capture=heap", "--no-gc", duration="6s")
    assert not alarms(bundle)
