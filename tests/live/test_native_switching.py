"""CPU profiles of processes that a timer for each thread doesn't suit: they switch threads very often, or have
short-lived ones."""

import os
import statistics
import tempfile

import pytest

from support import mill, services
from support.collecting import Bundle, debug
from support.mill import Stacks
from support.programs import DEBUG, ROOT, need_root, raise_priority, refusing, report, run, triage

pytestmark = pytest.mark.alone

CHATTER = """{depot} chatter . >ready & chatter=$!
             until test -s ready; do sleep 0.1; done"""
COLLECT = f"{DEBUG} --capture=cpu --duration=8s --output bundle.tar.gz 2>said --pid"
USED = "cat /proc/$chatter/task/*/schedstat >used"


def in_a_pid_namespace(folder, *lines, **options):
    need_root("to sample the kernel's time too")
    depot = services.build_native(ROOT / "tests/services/native/depot.cc", "plain")
    script = "\n".join(lines).format(depot=depot, mill=mill.build())
    run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script, cwd=folder, **options)
    return Bundle(folder / "bundle.tar.gz")


def total(bundle, index):
    return int(triage("top", bundle.path, "--format=tsv", "--sample-index", index).stdout.split("\n")[0].split()[-1])


def used(folder):
    return sum(int(line.split()[0]) for line in (folder / "used").read_text().splitlines())


def test_each_cpu_is_sampled_throughout_and_no_other_process_is_seen(tmp_path):
    bundle = in_a_pid_namespace(tmp_path, "{mill} spin >/dev/null &", CHATTER, f"{COLLECT} $chatter", USED)
    assert "sampled by a timer on each CPU" in bundle.said("notes", "cpu")
    assert total(bundle, "cpu") == pytest.approx(total(bundle, "samples") * 1e9 / 97)
    assert total(bundle, "cpu") == pytest.approx(used(tmp_path), rel=0.35)
    assert Stacks(bundle.path).share("depot::pass_on") > 0.9
    assert not bundle.holds("await_ready")


def test_a_child_that_is_born_meanwhile_is_sampled_too(tmp_path):
    family = ("mkfifo never; {depot} chatter . >/dev/null & read -t 3 <>never; {mill} hot 2 >/dev/null & "
              "read -t 60 <>never")
    bundle = in_a_pid_namespace(tmp_path, f"bash -c '{family}' &", f"{COLLECT} $!")
    assert "sampled by a timer on each CPU" in bundle.said("notes", "cpu")
    assert Stacks(bundle.path).share("mill::checksum;mill::mix") > 0.03


def test_a_child_is_still_sampled_after_its_parent_has_ended(tmp_path):
    family = "mkfifo never; (read -t 5 <>never; exec {mill} hot 2) >/dev/null & exec {depot} chatter . >/dev/null"
    bundle = in_a_pid_namespace(tmp_path, f"bash -c '{family}' &", "parent=$!; (sleep 3; kill $parent) &",
                                f"{COLLECT} $parent")
    assert "sampled by a timer on each CPU" in bundle.said("notes", "cpu")
    assert Stacks(bundle.path).share("mill::checksum;mill::mix") > 0.1


def test_a_process_that_gets_the_pid_later_is_neither_sampled_nor_described(tmp_path):
    bundle = in_a_pid_namespace(
        tmp_path, CHATTER, f"{COLLECT} $chatter --capture=cpu,host,thread & collector=$!",
        "until grep -qs 'each CPU' bundle.tar.gz.partial/manifest.json; do kill -0 $collector || exit; sleep 0.1; done",
        "kill $chatter; wait $chatter; sleep 2; echo $((chatter - 1)) >/proc/sys/kernel/ns_last_pid",
        "{mill} spin >/dev/null & test $! = $chatter && wait $collector")
    assert "sampled by a timer on each CPU" in bundle.said("notes", "cpu")
    assert not bundle.holds("await_ready")
    assert "process-ended" in [finding["rule"] for finding in report(bundle.path)["findings"]]


def test_a_little_use_of_a_disk_does_not_keep_a_busy_process_traced(tmp_path):
    family = "{depot} chatter . >/dev/null & while echo line >>log; sync log; do sleep 0.5; done"
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as disk:
        bundle = in_a_pid_namespace(tmp_path, f"(cd {disk}; exec bash -c '{family}') &",
                                    f"{COLLECT} $! --capture=cpu,io")
    assert "its reads and writes are not traced" in bundle.said("notes", "io")
    assert len(bundle.named("*/io.prof")) < len(bundle.named("*/profile.prof")) - 1


def test_a_busy_process_that_writes_much_is_traced_with_pauses(tmp_path):
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as disk:
        family = f"{{depot}} chatter . >/dev/null & exec {{depot}} writing {disk} >/dev/null"
        bundle = in_a_pid_namespace(tmp_path, f"bash -c '{family}' &",
                                    f"{COLLECT} $! --capture=io,cpu --duration=5s --interval=5s",
                                    "grep ^write_bytes /proc/$!/io >written")
    assert "traced a part of the time" in bundle.said("notes", "io")
    top = triage("top", bundle.path, "--profile=io", "--sample-index=io_bytes", "--format=tsv").stdout
    assert int(top.split("\n")[0].split()[-1]) > 0.4 * int((tmp_path / "written").read_text().split()[1])


def test_without_bpf_it_is_sampled_in_bursts_and_has_no_timers_between_them(tmp_path):
    count_timers = """sleep 3; for _ in $(seq 40); do
                          ls -l /proc/$collector/fd | grep -c perf_event >>timers; sleep 0.05
                      done; wait $collector"""
    bundle = in_a_pid_namespace(tmp_path, CHATTER, f"{COLLECT} $chatter & collector=$!", count_timers,
                                preexec_fn=refusing("bpf"))
    assert "it is sampled a part of the time" in bundle.said("notes", "cpu")
    assert Stacks(bundle.path).share("depot::pass_on") > 0.6
    rings = os.cpu_count()
    assert statistics.mode((tmp_path / "timers").read_text().split()) == str(rings)


def test_bursts_are_scaled_up_to_the_time_that_was_used(tmp_path):
    """The parent causes the bursts. The child is measured: it has a CPU to itself, and switches too seldom for the
    timers to change how much of it it gets."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    first, second = sorted(os.sched_getaffinity(0))[:2]

    def with_priority_and_without_bpf():
        raise_priority()
        refusing("bpf")()

    family = f"taskset -c {second} {{mill}} hot & echo $! >child; exec taskset -c {first} {{depot}} chatter ."
    bundle = in_a_pid_namespace(tmp_path, f"bash -c '{family}' >/dev/null &", f"{COLLECT} $!",
                                "cat /proc/$(cat child)/task/*/schedstat >used",
                                preexec_fn=with_priority_and_without_bpf)
    assert "it is sampled a part of the time" in bundle.said("notes", "cpu")
    stacks = Stacks(bundle.path)
    assert stacks.share("mill::") * stacks.total == pytest.approx(used(tmp_path), rel=0.2)


@pytest.mark.parametrize("mode, refused, way", [
    ("threads", [], "by a timer on each CPU"), ("threads", ["bpf"], "a part of the time"),
    ("forks", [], "a part of the time"),
])
def test_a_thread_or_a_child_for_each_request_is_sampled(tmp_path, mode, refused, way):
    bundle = in_a_pid_namespace(tmp_path, f"{{mill}} {mode} >/dev/null &", f"{COLLECT} $! --duration=4s",
                                preexec_fn=refusing(*refused))
    assert f"short-lived, so it is sampled {way}" in bundle.said("notes", "cpu")
    assert Stacks(bundle.path).share("mill::handle_request;mill::checksum") > 0.3


def test_time_that_no_sample_caught_is_in_the_profile(tmp_path):
    """The command ends before the collector has first looked at how its threads live, unless the machine is busy."""
    need_root("to sample the kernel's time too")
    output = tmp_path / "bundle.tar.gz"
    debug("--capture=cpu", "--output", output, "--", mill.build(), "threads", 0.15)
    bundle = Bundle(output)
    assert Stacks(bundle.path).values["[too brief to sample];<unknown>"] > 0.03e9
    assert "ran too briefly to be sampled" in bundle.said("notes", "cpu")
