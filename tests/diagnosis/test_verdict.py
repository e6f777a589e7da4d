"""`healthy` is a positive claim. Whatever falls short of it is `insufficient`, and says what would settle it."""

import gzip
import json
from datetime import datetime, timezone

import pytest

from support import cases, made_up
from support.attachments import save, tar, unpacked
from support.cases import HTTP, SELECT, alarms
from support.programs import report, triage

STEPS = 5
CPU = cases.cpu(120, [([*HTTP, "main.serve"], 2)])
GOROUTINES = cases.goroutines([(["main.worker", *SELECT], [8] * STEPS)])
HEAP = cases.heap([(["main.load"], [20] * STEPS)])
WHOLE = CPU | GOROUTINES | HEAP
REFUSED = "can't connect: Connection refused"


def at(seconds):
    return datetime.fromtimestamp(made_up.START + seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def ours(files, *, address="10.0.0.1:6060", failed=(), **more):
    """A bundle of cprof-debug's. `failed` has (snapshot, file, seconds after it, reason)."""
    steps = {cases.folder(step): step for step in range(STEPS)}
    manifest = {
        "format": 1, "tool": {"name": "cprof-debug"}, "outcome": "complete", "start": at(0), "end": at(120),
        "duration_s": 120, "targets": [{"name": "one", "service": "go", "address": address, "folder": ""}],
        "files": [{"path": path, "start": at(30 * steps.get(path.split("/")[0], 0))} for path in files],
        "failed": [{"target": "one", "capture": name, "file": f"{cases.folder(step)}/{name}.prof",
                    "time": at(30 * step + delay), "reason": reason} for step, name, delay, reason in failed],
    }  # fmt: skip
    return {"manifest.json": json.dumps(manifest | more)} | files


def without(files, *steps):
    return {path: content for path, content in files.items() if path.split("/")[0] not in map(cases.folder, steps)}


def diagnose(tmp_path, files):
    return report(cases.write(tmp_path, files))


def fine(path):
    """The topics that the report lists as fine."""
    lines = [line for line in triage(path, "--format=markdown").stdout.splitlines() if line.startswith("**Fine:**")]
    return [topic.split(" (")[0].split(" `")[0] for line in lines for topic in line[len("**Fine:** "):].split(", ")]


def test_cpu_memory_and_goroutines_over_time_are_healthy(tmp_path):
    found = diagnose(tmp_path, ours(WHOLE))
    assert (found["verdict"], found["problems"]) == ("healthy", []) and "follow_up" not in found


@pytest.mark.parametrize("files, uncovered", [
    (GOROUTINES | HEAP, ["CPU"]),
    (CPU | HEAP, ["goroutines or threads"]),
    (CPU | GOROUTINES, ["memory"]),
    (CPU | GOROUTINES | cases.metrics(process_resident_memory_bytes=[10**8] * STEPS), ["memory"]),
    (without(WHOLE, 1, 2, 3), ["goroutines or threads", "memory"]),
])
def test_each_part_is_needed(tmp_path, files, uncovered):
    found = diagnose(tmp_path, ours(files))
    assert (found["verdict"], found["uncovered"]) == ("insufficient", uncovered)
    assert found["follow_up"] == "cprof-debug 10.0.0.1:6060"


@pytest.mark.parametrize("types, seconds", [
    (["contentions/count", "delay/nanoseconds"], 0),
    (["samples/count", "wall/nanoseconds"], 30),
    (["alloc_space/bytes", "inuse_space/bytes"], 30),
    (["alloc_space/bytes", "inuse_space/bytes"], 0),
    (["samples/count", "cpu/nanoseconds"], 30),
])
def test_a_lone_profile_is_insufficient_and_is_not_denied(tmp_path, types, seconds):
    profile = made_up.pprof(types, [(["main.main", "sync.(*Mutex).Unlock"], [3, 4000])], made_up.START, seconds)
    path = save(tmp_path / "one.prof", profile)
    text = " ".join(triage(path).stdout.split())
    assert "INSUFFICIENT" in text and "To settle it: cprof-debug HOST:PORT" in text and "no profile" not in text
    assert set(fine(path)) <= {"CPU"}
    if "inuse_space/bytes" in types:
        assert "no heap profile" not in text


def test_no_prefix_of_a_healthy_bundle_is_healthy(tmp_path):
    packed = gzip.compress(tar({f"bundle/{path}": content for path, content in WHOLE.items()}), 0)
    assert report(save(tmp_path / "whole.tgz", packed))["verdict"] == "healthy"
    content_end = len(packed[:-8].rstrip(b"\0"))
    for length in range(2000, content_end, 1500):
        found = report(save(tmp_path / "cut.tgz", packed[:length]))
        assert found["verdict"] == "insufficient" and "truncated" in [each["kind"] for each in found["problems"]]


def test_a_vendors_bundle_whose_profiles_end_early_is_insufficient(tmp_path):
    index = {"index.json": json.dumps({"Version": 1, "AgentVersion": "1.9.0", "Interval": "30s", "Duration": "10m0s",
                                       "Targets": ["pprof"]})}
    assert diagnose(tmp_path, WHOLE | index)["uncovered"] == ["uptime"]


def test_an_address_that_is_no_address_is_not_offered_in_a_command(tmp_path):
    assert diagnose(tmp_path, ours(CPU, address="--upload=https://example.com"))["follow_up"] == "cprof-debug HOST:PORT"


def test_refusals_are_one_problem_and_ask_for_a_token(tmp_path):
    failed = [(step, "heap", 0, "refused (HTTP 403)") for step in range(STEPS)]
    found = diagnose(tmp_path, ours(CPU | GOROUTINES, failed=failed))
    assert [each["message"] for each in found["problems"]] == ["this and 4 more requests failed: refused (HTTP 403)"]
    assert found["follow_up"] == "cprof-debug 10.0.0.1:6060 --token-file TOKEN_FILE"


def test_cpu_without_names_is_not_fine(tmp_path):
    path = cases.write(tmp_path, WHOLE, cases.cpu(120, [([], 110), ([*HTTP, "main.serve"], 2)]))
    found = report(path)
    assert found["uncovered"] == ["CPU"] and found["follow_up"].startswith(f"cprof-triage {path} --binary ")
    assert "CPU" not in fine(path)


def test_threads_too_brief_to_sample_take_root(tmp_path):
    brief = cases.cpu(120, [([], 70), (["[too brief to sample]"], 45)])
    assert diagnose(tmp_path, WHOLE | brief)["follow_up"] == "sudo cprof-debug --pid PID"


def test_a_topic_that_a_finding_concerns_is_not_fine(tmp_path):
    assert {"CPU", "goroutines", "heap"} <= set(fine(cases.write(tmp_path / "calm", ours(WHOLE))))
    killed = ours(WHOLE, events=[{"target": "one", "kind": "oom-kill", "time": at(50)}])
    topics = fine(cases.write(tmp_path / "killed", killed))
    assert "goroutines" in topics and "heap" not in topics
    crashed = ours(WHOLE | {"app.log": "fatal error: runtime: out of memory\n"})
    assert "heap" not in fine(cases.write(tmp_path / "crashed", crashed))


def test_a_team_can_turn_a_rule_off_or_ask_for_more(tmp_path):
    path = cases.write(tmp_path, ours(WHOLE))
    off = save(tmp_path / "off.yaml", b"rules: [{id: heap-growth, enabled: false}]")
    assert report(path, "--rules", off)["verdict"] == "healthy"
    more = save(tmp_path / "more.yaml",
                b"checks: [{name: logs, covers: logs}]\nfollow_up: [{run: [runbook, '{name}']}]")
    found = report(path, "--rules", more)
    assert (found["uncovered"], found["follow_up"]) == (["logs"], "runbook one")


@pytest.mark.parametrize("files, fail_on, status", [
    (WHOLE, "insufficient", 0), (CPU, "insufficient", 1), (CPU, "warning", 0), (CPU, "healthy", 2),
    (ours(WHOLE, command={"program": "app", "exit_status": 3}), "insufficient", 1),
])
def test_fail_on(tmp_path, files, fail_on, status):
    path = cases.write(tmp_path, files)
    assert triage(path, f"--fail-on={fail_on}", status=status).returncode == status
    assert triage("--batch", tmp_path, f"--fail-on={fail_on}", status=status).returncode == status


def test_the_index_marks_a_damaged_bundle_and_shows_leads(tmp_path):
    unpacked(tmp_path / "a", ours(WHOLE))
    unpacked(tmp_path / "b", without(ours(WHOLE), 4))
    unpacked(tmp_path / "c", cases.heap([(["main.load"], [3000])]))
    groups = [json.loads(line) for line in triage("--batch", tmp_path, "--format=json", "--index").stdout.splitlines()]
    listed = {each["path"][-1]: (group["group"], "damaged" in each, "lead" in each)
              for group in groups for each in group["bundles"]}
    assert listed == {"a": ("healthy", False, False), "b": ("insufficient", True, False),
                      "c": ("insufficient", False, True)}
    text = triage("--batch", tmp_path).stdout
    assert "; 1 damaged" in text and "b · go, damaged" in text


@pytest.mark.parametrize("files, words", [
    (cases.cpu(120, [([*HTTP, "main.serve"], 120 * 45_000_000)]), "45,000,000 cores"),
    (cases.heap([(["main.load"], [2**30 * (step + 1) for step in range(STEPS)])]), "a heap of"),
    (cases.metrics(process_open_fds=[10**12 * (step + 1) for step in range(STEPS)]), "process_open_fds"),
    (cases.metrics(process_cpu_seconds_total=[10**9 * step for step in range(STEPS)]), "process_cpu_seconds_total"),
])
def test_an_impossible_figure_is_a_problem_and_no_finding(tmp_path, files, words):
    found = diagnose(tmp_path, WHOLE | files)
    assert alarms(found) == []
    assert {each["kind"] for each in found["problems"]} == {"impossible"} and words in found["problems"][0]["message"]


@pytest.mark.parametrize("reason, delay", [(REFUSED, 0), ("no answer within 30s", 30), ("HTTP 502: Bad Gateway", 0)])
def test_a_snapshot_at_which_nothing_was_answered_is_an_outage(tmp_path, reason, delay):
    failed = [(2, name, delay, reason) for name in ("goroutine", "heap")]
    found = diagnose(tmp_path, ours(without(WHOLE, 2), failed=failed))
    (finding,) = alarms(found)
    assert finding["title"] == f"The service stopped answering at {at(60)[11:19]} UTC"
    assert f"It answered again by {at(90)[11:19]} UTC" in cases.words(finding) and len(found["problems"]) == 1


@pytest.mark.parametrize("reason, delay", [
    ("no answer within 30s", 30), ("the connection was closed with no answer", 10), ("HTTP 503", 0),
])
def test_endpoints_that_fail_while_others_answer_are_no_outage(tmp_path, reason, delay):
    failed = [(step, name, delay, reason) for step in range(STEPS) for name in ("mutex", "block")]
    found = diagnose(tmp_path, ours(WHOLE, failed=failed))
    assert (found["verdict"], len(found["problems"])) == ("healthy", 1)


def test_an_outage_that_a_watch_saw_counts_although_the_service_is_back(tmp_path):
    readings = "".join(f"watch_up {int(not 20 <= second < 35)} {(made_up.START + second) * 1000}\n"
                       for second in range(120))
    (finding,) = alarms(diagnose(tmp_path, ours(WHOLE | {"watch.prom": f"# TYPE watch_up gauge\n{readings}"})))
    assert finding["severity"] == "critical"
    assert finding["title"] == f"The service stopped answering at {at(20)[11:19]} UTC"


@pytest.mark.parametrize("ruled_out, rule", [(False, "oom-kill"), (True, "process-ended")])
def test_the_machines_oom_kill_explains_a_death_unless_the_cgroup_denies_it(tmp_path, ruled_out, rule):
    snapshots = {f"{cases.folder(step)}/system.json": json.dumps({"memory": {"oom_kills": step}}) for step in range(2)}
    files = ours(snapshots, targets=[{"name": "one", "local": True, "folder": ""}],
                 events=[{"kind": "ended", "time": at(20), "oom_ruled_out": ruled_out}])
    assert [finding["rule"] for finding in alarms(diagnose(tmp_path, files))] == [rule]


@pytest.mark.parametrize("reason, rules", [(REFUSED, ["unreachable"]), ("HTTP 503: Vault is sealed", [])])
def test_a_target_that_gave_nothing_is_unreachable_unless_it_said_so_itself(tmp_path, reason, rules):
    found = diagnose(tmp_path, ours({}, failed=[(step, "heap", 0, reason) for step in range(STEPS)]))
    assert [finding["rule"] for finding in alarms(found)] == rules and found["verdict"] != "healthy"


def test_vault_debugs_errors_show_an_outage(tmp_path):
    errors = [{"target": name, "timestamp": at(95), "error": "dial tcp 127.0.0.1:8200: connect: connection refused"}
              for name in ("metrics", "pprof.heap")]
    index = json.dumps({"vault_address": "http://127.0.0.1:8200", "timestamp": at(0), "errors": errors})
    (finding,) = alarms(diagnose(tmp_path, without(WHOLE, 4) | {"index.json": index}))
    assert (finding["rule"], finding["severity"]) == ("not-answering", "critical")


@pytest.mark.parametrize("offsets, rules", [
    ([3600, 3600, 3608, 3600, 3600], ["late-answer"]),
    ([0, 0, 0, 0, 8], ["late-answer"]),
    ([0, 0, 40, 40, 40], []),
    ([40, 40, 0, 0, 0], []),
])
def test_a_late_profile_is_a_freeze_and_a_clock_that_differs_or_is_set_is_not(tmp_path, offsets, rules):
    goroutines = {f"{cases.folder(step)}/goroutine.prof": made_up.pprof(
        ["goroutine/count"], [(["main.worker", *SELECT], [8])], made_up.START + 30 * step + offset)
        for step, offset in enumerate(offsets)}
    assert [finding["rule"] for finding in alarms(diagnose(tmp_path, ours(WHOLE | goroutines)))] == rules
