"""At a glance, and the views behind it: requests, the timeline, histograms and merged logs."""

import json
import os

import pytest

from support import made_up
from support.programs import report, triage
from support.reports import valid_lines


def request_line(second, url, client, latency):
    return (f"2026-03-01T10:00:{second:02}.000Z [DEBUG] agent.http: Request finished: method=GET url={url} "
            f"from={client}:4000 latency={latency}\n")


def write_access_log(path, usual="10ms", url="/v1/kv/config"):
    """100 requests in 50s, of which 2 take a second, and 75 come from 10.0.0.7; and one rare, slow request."""
    lines = [request_line(i // 2, url, "10.0.0.7" if i % 4 else "10.0.0.8", "1s" if i < 2 else usual)
             for i in range(100)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines) + request_line(50, "/v1/snapshot", "10.0.0.9", "1.5s"))
    return path


def write_histogram(folder):
    """In 10s, 90 requests succeed within 0.1s, and 10 fail within 1s."""
    folder.mkdir()
    for step in (1, 2):
        lines = ["# TYPE http_request_seconds histogram"]
        for code, count, fast, seconds in (("200", 90, 90, 4), ("503", 10, 0, 6)):
            labels, at = f'handler="/pay",code="{code}"', 1772359200000 + 10000 * step
            for bound, below in (("0.1", fast), ("1", count), ("+Inf", count)):
                lines.append(f'http_request_seconds_bucket{{{labels},le="{bound}"}} {below * step} {at}')
            lines.append(f"http_request_seconds_sum{{{labels}}} {seconds * step} {at}")
            lines.append(f"http_request_seconds_count{{{labels}}} {count * step} {at}")
        (folder / f"metrics-{step}.prom").write_text("\n".join(lines) + "\n")
    return folder


@pytest.fixture
def fleet(tmp_path):
    for name, second in (("web-1", 30), ("web-2", 20)):
        made_up.write_shop(tmp_path / "fleet" / name, steps=1)
        (tmp_path / "fleet" / name / "raft.log").write_text(
            f"2026-03-01T10:00:{second}.000Z [INFO]  agent.server: New leader elected: payload={name}\n"
            f"2026-03-01T10:00:{second + 15}.000Z [INFO]  agent.server: raft is settled\n")
    return tmp_path / "fleet"


def test_a_log_gives_rates_quantiles_and_clients(tmp_path):
    log = write_access_log(tmp_path / "access.log")
    [whole] = valid_lines(triage(log, "--format=json").stdout)
    busiest, rare = whole["glance"]["requests"]
    assert (busiest["request"], busiest["rate"]) == ("GET /v1/kv/config", 2)
    assert busiest["clients"] == ["10.0.0.7", "10.0.0.8"]
    assert busiest["p50_s"] == pytest.approx(0.01, rel=0.19)
    assert busiest["p99_s"] == pytest.approx(1, rel=0.19)
    assert rare["mean_s"] == 1.5
    assert json.loads(triage("requests", log, "snapshot", "--format=json").stdout) == [rare]
    text = triage(log).stdout
    assert "Busiest   GET /v1/kv/config, 2/s, p50 " in text and "Slowest   GET /v1/snapshot" in text
    assert "- **Busiest:** GET `/v1/kv/config" in triage(log, "--format=markdown").stdout


def test_a_histogram_gives_quantiles_and_errors(tmp_path):
    folder = write_histogram(tmp_path / "metrics")
    [pay] = report(folder)["glance"]["requests"]
    assert (pay["request"], pay["rate"], pay["error_share"], pay["mean_s"]) == ("/pay", 10, 0.1, 0.1)
    assert (pay["p50_s"], pay["p99_s"]) == pytest.approx((0.1 * 50 / 90, 0.91), rel=1e-4)
    last_row = triage("metrics", folder, "503").stdout.splitlines()[-1]
    assert last_row.split() == ["10", "550ms", "910ms", "991ms", 'http_request_seconds{code="503",handler="/pay"}']


def test_a_request_is_masked_and_stays_text(tmp_path):
    log = write_access_log(tmp_path / "access.log", url="/v1/\x1b[2J/kv?token=hunter2hunter2")
    for command in ([], ["--format=markdown"], ["--format=json"], ["requests"]):
        shown = triage(*command, log).stdout
        assert "/kv?token" in shown and "hunter2" not in shown and "\x1b" not in shown


def test_events_and_logs_of_all_targets_are_merged_by_time(fleet):
    events = json.loads(triage("timeline", fleet, "leader", "--format=json").stdout)
    assert [(each["time"][11:19], each["target"]) for each in events] == [("10:00:20", "web-2"), ("10:00:30", "web-1")]
    assert all(each in report(fleet)["glance"]["timeline"] for each in events)
    lines = triage("logs", fleet, "agent.server").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["web-2", "web-1", "web-2", "web-1"]
    assert triage("logs", fleet, "agent.server", "-n", "3").stdout.splitlines()[:3] == lines[1:]


def test_the_shell_shows_the_findings_and_opens_on_their_target(tmp_path):
    made_up.write_shop(tmp_path / "fleet/web-1", steps=1)
    made_up.write_shop(tmp_path / "fleet/web-2", steps=3)
    fleet = tmp_path / "fleet"
    assert report(fleet)["findings"][0]["target"] == "web-2"
    assert triage("shell", fleet, input="findings\n").stdout == triage(fleet).stdout
    assert "of web-2" in triage("shell", fleet, input="top1\n").stdout


def test_a_baseline_names_the_request_that_got_slower(tmp_path):
    before = write_access_log(tmp_path / "before/access.log")
    after = write_access_log(tmp_path / "after/access.log", usual="900ms")
    changes = report(after, "--baseline", before)["changes"]
    assert [each["name"] for each in changes if each["topic"] == "requests"] == ["GET /v1/kv/config"]
    assert report(before, "--baseline", before)["changes"] == []


def test_what_was_not_checked_takes_one_line(tmp_path):
    made_up.write_shop(tmp_path / "shop")
    last = triage(tmp_path / "shop").stdout.splitlines()[-1]
    assert last.startswith("Not checked: ") and last.endswith("run cprof-debug on the service's machine")


def test_a_teams_rules_load_from_the_config_folder_or_the_variable(tmp_path):
    log = write_access_log(tmp_path / "access.log")
    for name in ("cprof/rules", "other"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "team.yaml").write_text(
            f"rules: [{{id: team, kind: team, for: requests, when: rate > 1/s, title: From {name}}}]\n")
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    del environment["CPROF_RULES"]
    assert "From cprof/rules" in triage(log, env=environment).stdout
    assert "From other" in triage(log, env={**environment, "CPROF_RULES": str(tmp_path / "other")}).stdout
    assert "From " not in triage(log, env={**environment, "CPROF_RULES": ""}).stdout


def test_rules_check_reads_a_cases_bundle_outside_its_folder(tmp_path):
    write_access_log(tmp_path / "bundles/access.log")
    (tmp_path / "team").mkdir()
    (tmp_path / "team/cases.yaml").write_text(
        "tests: [{name: it is quiet, bundle: ../bundles/access.log, expect: {alarms: 0}}]\n")
    assert "No mistakes" in triage("rules", "check", tmp_path / "team").stdout
