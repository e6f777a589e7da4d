"""Each tool's bundle gives its targets, and a time for every file."""

import gzip
import json
import os
import re
import subprocess
import tarfile

import pytest

from support.attachments import (
    START, consul, folder, log, members, points, profile, save, stamp, tar, under, unpacked, window, zipped,
)
from support.programs import ROOT, TRIAGE, report, shared, triage
from support.tables import top

# A batch, a processor's start, the clock's frequency and one empty stack.
GO_TRACE = b"go 1.19 trace\0\0\0" + bytes([0x41, 0, 1, 0x45, 1, 0, 0x02, 100, 0x43, 1, 0])


def listing(tmp_path, files):
    return triage("ls", save(tmp_path / "bundle", tar(files))).stdout


def targets(text):
    return re.findall(r"^target ?(.*?): ", text, re.MULTILINE)


def test_current_consul(tmp_path):
    text = listing(tmp_path, consul())
    assert "node-1 (consul 1.15.3): 1 cpu, 3 heap, 6 series, 2 log lines" in text
    assert points(tmp_path / "bundle", "^up") == [
        ("node-1", "10:00:00.250", 0), ("node-1", "10:00:10.250", 10), ("node-1", "10:00:20.250", 20)]


def test_consuls_table_of_raft_peers_gives_the_voters_and_their_lag(tmp_path):
    """The second server is ahead of the leader, and the fourth's index is unknown. Neither is behind."""
    table = (ROOT / "tests/fuzz/seeds/raft-peers/listpeers").read_text()
    agent = {"Config": {"NodeName": "first", "Datacenter": "east"}}
    bundle = save(tmp_path / "bundle", tar(consul() | {"agent.json": agent, "listpeers.json": table}))
    (finding,) = [each for each in report(bundle)["findings"] if each["rule"] == "consul-follower-behind"]
    assert finding["title"].endswith("behind the leader: third")
    assert [line["text"] for line in finding["evidence"]] == [
        "Commits that they lack: 12000", "The voters are first, second, third"]


def test_old_consul_has_everything_in_folders_named_by_the_second(tmp_path):
    files = {"index.json": {"AgentVersion": "1.7.3", "Duration": "20s"}, "host.json": {"Host": {"hostname": "box"}}}
    for second in (0, 10):
        files |= under(f"{START + second}/", {"profile.prof": profile("cpu", second, seconds=10),
                                              "consul.log": log("a"), "goroutines": "go_goroutines 1\n"})
    assert "box (consul 1.7.3): 2 cpu, 1 series, 2 log lines" in listing(tmp_path, files)
    assert [moment for _, moment, _ in points(tmp_path / "bundle")] == ["10:00:00.000", "10:00:10.000"]


def test_consuls_layout_does_not_make_a_service_consul(tmp_path):
    index = {"index.json": {"AgentVersion": "3.4.23"}}
    assert targets(listing(tmp_path, index | {"m.prom": 'etcd_server_version{a="b"} 1\n'})) == ["(etcd 3.4.23)"]
    assert targets(listing(tmp_path, index | {"billing.log": log("up")})) == ["(billing 3.4.23)"]


def test_a_bundle_that_lost_its_index_is_known_by_its_folder(tmp_path):
    assert "vault layout" in listing(tmp_path, {f"vault-debug-{folder(0)}/{folder(0)}/heap.prof": profile("heap", 0)})


def test_a_window_seen_twice_counts_once_and_a_counter_between_snapshots_is_kept(tmp_path):
    polls = [window(0), window(0), window(10, 7), window(10, 7), window(20), window(30)]
    path = save(tmp_path / "metrics.json", "".join(json.dumps(poll, indent=1) for poll in polls))
    assert [value for _, _, value in points(path, "rpc")] == [0, 7, 0, 0]


def test_vault(tmp_path):
    text = listing(tmp_path, {
        "index.json": {"vault_address": "https://vault:8200", "server_version": "1.14.1", "timestamp": stamp(-1),
                       "duration_seconds": 120, "errors": [{"target": "pprof.trace", "error": "permission denied"}]},
        "server_status.json": [{"timestamp": stamp(second), "seal": {}} for second in (0, 30)],
        "metrics.json": [window(0, 1, "vault"), window(10, 2, "vault")],
        f"{folder(0)}/mutex.prof": profile("mutex", 0, value=0),
    })
    assert "vault layout · 4 files · 2m from 2026-03-01T09:59:59Z" in text
    assert "vault:8200 (vault 1.14.1): 1 mutex, 5 series" in text
    assert "2 records" in text and "pprof.trace: it was not collected: permission denied" in text


def nomad(cluster="cluster", interval="interval/000"):
    files = under(f"{cluster}/", {
        "agent-self.json": {"member": {"Name": "b.global"}},
        "members.json": {"Members": [{"Name": f"{name}.global", "Tags": {"build": "1.7.6"}} for name in "ab"]},
        "nodes.json": [{"ID": "f349460a", "Name": "worker", "Version": "1.6.0"}],
    })
    for number in range(3):
        files[f"{interval}{number}/metrics.json"] = window(number * 10, 1, "nomad")
        files[f"{interval}{number}/operator-raft.json"] = {"Servers": []}
    return files


def test_nomad_has_a_target_for_each_agent_and_metrics_for_the_one_addressed(tmp_path):
    files = nomad() | {"cluster/consul-agent-metrics.json": window(0, 9)}
    for agent in ("server/a.global", "server/b.global", "client/f349460a"):
        for number in range(2):
            files[f"{agent}/heap_000{number}.prof"] = profile("heap", number * 30)
            files[f"{agent}/goroutine-debug2_000{number}.txt"] = "goroutine 1 [select]:\nmain.f()\n\t/a.go:1 +0x1\n"
        files[f"{agent}/monitor.log"] = log(agent)
    assert targets(listing(tmp_path, files)) == [
        "a.global (nomad 1.7.6)", "b.global (nomad 1.7.6)", "worker (nomad 1.6.0)"]
    assert members(tmp_path / "bundle")["server/a.global/goroutine-debug2_0001.txt"].time == stamp(30)
    assert points("--target", "all", tmp_path / "bundle", "rpc") == [
        ("b.global", f"10:00:{second:02}.000", 1) for second in (0, 10, 20)]
    assert re.findall(r"INFO\] +(.*)", triage("logs", "--target", "worker", tmp_path / "bundle").stdout) == [
        "client/f349460a"]


@pytest.mark.parametrize("cluster, interval", [("cluster", "interval/000"), ("version", "nomad/0")])
def test_an_older_nomad_bundle_has_one_snapshot_for_each_agent(cluster, interval, tmp_path):
    files = nomad(cluster, interval)
    for second, agent in enumerate(("a.global", "b.global")):
        files |= under(f"server/{agent}/", {
            "profile_0000.prof": profile("cpu", second, seconds=1), "heap.prof": profile("heap", second + 5),
            "allocs.prof": profile("allocs", second + 5), "goroutine.prof": profile("goroutine", second + 5),
            "trace.prof": GO_TRACE})
    assert listing(tmp_path, files).count("1 cpu, 1 heap, 1 allocs, 1 goroutine") == 2
    found = members(tmp_path / "bundle")
    assert [found[f"server/{name}.global/heap.prof"].time for name in "ab"] == [stamp(5), stamp(6)]
    assert found["server/a.global/trace.prof"].format == "Go trace"
    assert found[f"{interval}2/operator-raft.json"].time == stamp(20)
    assert not top("--target", "a.global", tmp_path / "bundle").said
    skipped = {(each["rule"], each["target"]): each["reason"] for each in report(tmp_path / "bundle")["skipped"]}
    for rule in ("heap-growth", "goroutine-pileup"):
        assert "snapshots" in skipped[rule, "a.global"] and "snapshots" in skipped[rule, "b.global"]


def peak_memory(*arguments):
    with subprocess.Popen([TRIAGE, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert status == 0
    return usage.ru_maxrss * 1024


def test_a_nomad_list_of_gigabytes_is_passed_over_in_flat_memory(tmp_path):
    block = (b'{"ID":"a"}'.ljust(63) + b"\n") * (1 << 18)
    entry = tarfile.TarInfo("interval/0000/allocations.json")
    entry.size = 130 * len(block)
    packed = gzip.compress(entry.tobuf()) + gzip.compress(block) * 130 + gzip.compress(tar(nomad()))
    path = save(tmp_path / "large", packed)
    assert peak_memory("ls", path) < peak_memory("ls", save(tmp_path / "small", tar(nomad()))) + (32 << 20)


def test_hcdiag_wraps_other_bundles(tmp_path):
    text = listing(tmp_path, under("hcdiag2026-03-01T100000Z/", {
        "manifest.json": {"started_at": stamp(0), "configuration": {}},
        "results.json": {"host": {}},
        "ConsulDebug1/ConsulDebug.tar.gz": gzip.compress(tar(under("ConsulDebug/", consul()))),
        **under("NomadDebug2/nomad-debug-2026-03-01-100000Z/", nomad()),
    }))
    assert "hcdiag layout" in text
    assert targets(text) == ["b.global (nomad 1.7.6)", "node-1 (consul 1.15.3)"]


def test_two_bundles_of_one_node_stay_apart(tmp_path):
    path = save(tmp_path / "both", zipped(under("x/monday/", consul()) | under("x/tuesday/", consul())))
    assert {member.target for member in members(path).values()} == {"node-1 (monday)", "node-1 (tuesday)"}


@pytest.mark.parametrize("paths, expected", [
    (["node-1/heap", "node-2/heap"], ["node-1", "node-2"]),
    ([f"web/{folder(0)}/heap", f"db/{folder(9)}/heap"], ["db", "web"]),
    (["before/heap", "after/heap"], [""]),
    (["snapshot-1/heap", "snapshot-2/heap"], [""]),
])
def test_another_tree_is_split_by_process_and_not_by_moment(paths, expected, tmp_path):
    found = members(unpacked(tmp_path, {path: profile("heap", second) for second, path in enumerate(paths)}))
    assert sorted({member.target for member in found.values()}) == expected


def test_loose_scrapes_are_timed_by_name_by_neighbour_or_else_by_date(tmp_path):
    named = {f"m-{folder(0)}.prom": "go_goroutines 1\n", f"m-{START + 7}.prom": "go_goroutines 2\n"}
    numbered = {"m1.prom": "go_goroutines 1\n", "heap1": profile("heap", 0),
                "m2.prom": "go_goroutines 2\n", "heap2": profile("heap", 7)}
    dated = unpacked(tmp_path / "dated", {"a.prom": "go_goroutines 1\n", "b.prom": "go_goroutines 2\n"})
    os.utime(dated / "a.prom", (START, START))
    os.utime(dated / "b.prom", (START + 7, START + 7))
    for path in (unpacked(tmp_path / "named", named), unpacked(tmp_path / "numbered", numbered), dated):
        assert points(path) == [("", "10:00:00.000", 1), ("", "10:00:07.000", 2)]


HEAD = {"format": 1, "tool": {"name": "cprof-debug"}, "start": stamp(0), "duration_s": 60}
OWN_FILES = {
    "targets/a/index.json": {"AgentVersion": "9"},
    "targets/a/profile.prof": profile("cpu", 0, value=5, seconds=10),
    f"targets/a/{folder(0)}/profile.prof": profile("cpu", 0, value=7, seconds=30),
    f"targets/a/{folder(0)}/metrics.prom": "go_goroutines 1\n",
    f"targets/b/{folder(0)}/locks": profile("mutex", 0, value=0),
}
OWN_PARTS = [
    {"targets": [{"name": name, "service": "go", "folder": f"targets/{name}"} for name in "ab"]},
    {"files": [{"path": "targets/a/profile.prof", "kind": "cpu", "derived": True},
               {"path": f"targets/a/{folder(0)}/metrics.prom", "kind": "metrics", "start": stamp(3)},
               {"path": f"targets/b/{folder(0)}/locks", "kind": "mutex"}]},
    {"failed": [{"target": "b", "capture": "heap", "reason": "HTTP 403"}] * 2},
]


def own_manifest(**more):
    return {**HEAD, **OWN_PARTS[0], **OWN_PARTS[1], **OWN_PARTS[2], "outcome": "complete", **more}


def test_our_manifest_gives_targets_kinds_times_and_failures(tmp_path):
    text = listing(tmp_path, under("x/", {"manifest.json": own_manifest(), **OWN_FILES}))
    assert "cprof layout · 6 files · 1m from 2026-03-01T10:00:00Z" in text
    assert targets(text) == ["a (go)", "b (go)"] and "b (go): 1 mutex" in text
    assert text.count("heap: it was not collected: HTTP 403") == 1
    assert top("--target", "a", tmp_path / "bundle").total == 7
    assert points("--target", "a", tmp_path / "bundle") == [("a", "10:00:03.000", 1)]


def test_the_folder_of_a_killed_collector_is_read(tmp_path):
    later = {"targets": [{"name": "a", "service": "etcd", "version": "3", "folder": "targets/a"}]}
    manifest = "".join(json.dumps(part) + "\n" for part in (HEAD, *OWN_PARTS, later)) + '{"files": [{"pa'
    text = triage("ls", unpacked(tmp_path / "out.partial", {"manifest.json": manifest, **OWN_FILES})).stdout
    assert targets(text) == ["a (etcd 3)", "b (go)"] and "1 mutex" in text
    assert "30s from" in text and "the collector did not finish" in text


def test_a_later_format_and_a_missing_file_are_said(tmp_path):
    files = {"manifest.json": own_manifest(format=2), **OWN_FILES}
    del files["targets/a/profile.prof"]
    table = top("--target", "a", save(tmp_path / "bundle", tar(files)))
    assert table.total == 7
    assert "has format 2 and was read as format 1" in table.said
    assert "targets/a/profile.prof: the manifest lists it, but it is not in the bundle" in table.said


def test_nothing_of_use_in_an_incident_is_unrecognised():
    bundles = sorted(shared("incidents").glob("*/bundle.tar.gz"))
    assert bundles
    of_no_use = re.compile(r'it is empty|404 page not found|Nomad\'s (lists|event stream)|it is a web page')
    for bundle in bundles:
        for path, member in members(bundle).items():
            assert member.time and (member.format or of_no_use.search(member.note)), f"{bundle}: {path}"
            assert not (member.content and member.note), f"{bundle}: {path}"


@pytest.mark.parametrize("name, lines", [
    ("node-exporter.prom", 3027), ("prometheus.prom", 1857), ("prometheus-no-metadata.prom", 1857),
    ("openmetrics.txt", 53),
])
def test_every_sample_line_of_public_metrics_is_accounted_for(name, lines):
    (member,) = members(shared(f"public/metrics/{name}")).values()
    values = int(re.search(r"([\d,]+) values", member.content)[1].replace(",", ""))
    not_numbers = int(member.note.removeprefix("values left out as NaN or infinite: ") or 0)
    assert values + not_numbers == lines
