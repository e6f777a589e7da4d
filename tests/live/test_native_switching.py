"""CPU profiles of a process that switches threads so often that a timer for each thread would slow it down."""

import pytest

from support import mill, services
from support.collecting import Bundle
from support.mill import Stacks
from support.programs import DEBUG, ROOT, need_root, refusing, run, triage

pytestmark = pytest.mark.alone

CHATTER = """{depot} chatter . >ready & chatter=$!
             until test -s ready; do sleep 0.1; done"""
COLLECT = f"{DEBUG} --capture=cpu --duration=8s --output bundle.tar.gz 2>said --pid"
USED = "cat /proc/$chatter/task/*/schedstat >used"


def in_a_pid_namespace(folder, *lines, **options):
    need_root("to sample the kernel's time too")
    depot = services.build_native(ROOT / "tests/services/native/depot.cc", "fomit-frame-pointer", "-fomit-frame-pointer")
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


def test_without_bpf_it_is_sampled_in_turns_and_scaled_up(tmp_path):
    bundle = in_a_pid_namespace(tmp_path, CHATTER, f"{COLLECT} $chatter", USED, preexec_fn=refusing("bpf"))
    assert "it is sampled a part of the time" in bundle.said("notes", "cpu")
    assert total(bundle, "samples") * 1e9 / 97 < total(bundle, "cpu") / 1.5
    assert used(tmp_path) / 3 < total(bundle, "cpu") < used(tmp_path) * 2
