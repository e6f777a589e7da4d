"""`cprof-triage rules`, and a team's own rule files."""

import json
import re

import pytest

from support import made_up
from support.programs import report, triage

HOT_CART = "example.com/shop/cart.Show"
CASE = "tests:\n  - name: a case\n    %s\n"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made_up.write_shop(tmp_path / "shop")
    (tmp_path / "shop/index.json").write_text('{"Version": 1, "AgentVersion": "2.4.0"}')
    return tmp_path


def rules(here, verb, text, *arguments, **options):
    (here / "team.yaml").write_text(text)
    return triage("rules", verb, "--rules", "team.yaml", *arguments, **options)


def with_effects(findings):
    return [each for finding in findings for each in (finding, *with_effects(finding["effects"]))]


def found(here, *texts):
    """The findings on the shop, by rule, with each text as a rule file."""
    options = []
    for number, text in enumerate(texts):
        (here / f"{number}.yaml").write_text(text)
        options += ["--rules", f"{number}.yaml"]
    return {finding["rule"]: finding for finding in with_effects(report("shop", *options)["findings"])}


def test_a_team_disables_a_rule(here):
    assert "hot-handler" in found(here)
    disabled = "rules: [{id: hot-handler, enabled: false}]"
    assert "hot-handler" not in found(here, disabled)
    assert re.search(r"^hot-handler +disabled .* team\.yaml ", rules(here, "list", disabled).stdout, re.M)
    assert "hot-handler" in found(here, disabled, "rules: [{id: hot-handler, enabled: true}]")


def test_a_team_overrides_some_keys_and_the_others_stay(here):
    before = found(here)["hot-handler"]
    after = found(here, "rules: [{id: hot-handler, severity: critical, advice: 'Page us about {function}.'}]")
    assert after["hot-handler"] == {**before, "severity": "critical", "advice": "Page us about cart.Show."}


@pytest.mark.parametrize("text, fires", [
    ("rules: [{id: hot-handler, let: {hot_share: 99%}}]", True),  # the rule's other threshold is as it was
    ("rules: [{id: hot-handler, let: {hot_share: 99%, large_share: 99%}}]", False),
    ("rules: [{id: hot-handler, let: {ours: 99%, hot_share: ours, large_share: ours}}]", False),
    ("let: {noticeable: 2}", False),
    ("let: {noticeable: 0.1}", True),
])
def test_a_team_retunes_names_one_by_one(here, text, fires):
    assert ("hot-handler" in found(here, text)) == fires


def test_a_rules_own_name_hides_a_shared_one(here):
    text = "rules: [{id: ours, let: {capacity: 77}, when: true, title: '{capacity}'}]"
    assert found(here, text)["ours"]["title"] == "77"


def test_a_team_adds_to_a_frame_role_and_takes_out_of_one(here):
    plumbing = r"frames: {roles: {framework: ['shop/cart\.']}}"
    assert found(here)["hot-handler"]["culprit"] == HOT_CART
    assert HOT_CART not in [finding["culprit"] for finding in found(here, plumbing).values()]
    assert found(here, plumbing, r"frames: {roles: {framework: ['!cart\.Show']}}")["hot-handler"]["culprit"] == HOT_CART

    sites = "rules: [{id: ours, for: heap.sites, when: site =~ 'json', title: '{site:full}'}]\n"
    assert "ours" not in found(here, sites)
    assert found(here, sites + "frames: {roles: {library: ['!^encoding/json']}}")["ours"]["title"] == \
        "encoding/json.Marshal"


def test_a_teams_source_of_a_metric_goes_first(here):
    assert "fd-growth" not in found(here)
    assert "open" in found(here, "metrics: {descriptors: {name: go_goroutines, scale: 10}}")["fd-growth"]["title"]


@pytest.mark.parametrize("table, condition", [
    ("goroutines.groups", r"stack =~ 'cart\.Add$' and last >= 30"),
    ("logs.templates", "text =~ 'lock not taken'"),
    ("target", "increase(metric('requests_total', 'code=500')) > 100"),
])
def test_a_known_issue_holds_within_its_versions_and_shows_its_link(here, table, condition):
    def issue(fixed):
        return json.dumps({"rules": [{
            "id": "ours", "applies": f"version >= '2.3' and version < '{fixed}'", "for": table, "when": condition,
            "severity": "critical", "title": "A known issue", "link": "https://kb.example.com/7"}]})
    assert "ours" not in found(here, issue("2.4"))
    finding = found(here, issue("2.10"))["ours"]
    assert (finding["kind"], finding["link"]) == ("known-issue", "https://kb.example.com/7")
    assert "Read: https://kb.example.com/7" in triage("shop", "--rules", "0.yaml").stdout

    (here / "shop/index.json").unlink()
    assert "ours" in [skipped["rule"] for skipped in report("shop", "--rules", "0.yaml")["skipped"]]


@pytest.mark.parametrize("text, message", [
    ("rules:\n  - id: a\n    for: cpu.operations\n    title: t\n    when: >-\n      request and\n      shaer > 5%",
     '7:7: unknown column "shaer"; did you mean "share"?'),
    ("rules: [{id: a, when: true, title: 'é {nmae}'}]", '1:40: unknown column "nmae"; did you mean "name"?'),
    ("rules: [{id: a, for: cpu.operation}]", '1:22: unknown table "cpu.operation"; did you mean "cpu.operations"?'),
    ("rules: [{id: a, wen: true}]", '1:17: unknown key "wen"; did you mean "when"?'),
    ("rules: [{id: hot-handlr, enabled: false}]", '1:14: unknown rule "hot-handlr"; did you mean "hot-handler"?'),
    ("rules: [{id: ours, when: true}]", '1:9: a new rule needs the key "title"'),
    ("rules: [{id: hot-loop, link: [a]}]", "1:30: expected a single value"),
    ("rules: [{id: hot-loop, let: {hot_share: 60}}]", "network_part is a share; did you mean 60%?"),
    ("rules: [{id: hot-loop, when: 5}]", "1:30: this is of type number, where a condition is needed"),
    ("rules: [{id: hot-loop}, {id: hot-loop}]", '1:25: "hot-loop" is already on line 1'),
    ("rules: [{id: hot-loop, when: share\u00a0> 5%}]", "that is a no-break space"),
    ("rules: [{id: hot-loop, when: service == “shop”}]", "write straight quotes"),
    ("rules:\n\t- id: a", "indent with spaces, not tabs"),
    ("rules:\n  - id:\u00a0a\n    when: true", "the file has a no-break space"),
    ("```yaml\nrules: []\n```", "take out the lines with ```"),
    ("frames: {roles: {library: ['(']}}", "1:28: "),
    ("let: {n0: 1, " + ", ".join(f"n{i + 1}: n{i} + n{i}" for i in range(60)) + "}", "limit of 2000 parts"),
    ("let: {" + ", ".join(f"n{i}: 1" for i in range(2001)) + "}", "1:6: this is past the limit of 2000 entries"),
    (CASE % "expect: {}", '2:5: a case needs a "name", and under "expect"'),
    (CASE % "expect: {quiet: hot-lop}", '3:21: unknown rule "hot-lop"; did you mean "hot-loop"?'),
    (CASE % "cpu: [{stack: a, cores: [1, 2]}]", "3:29: expected a list with a value for each of the 5 snapshots"),
    (CASE % "cpu: [{stack: a}]", '3:11: this needs the key "cores"'),
    (CASE % "cpu: [{cores: 1}]", '3:11: this needs a "stack"'),
    (CASE % "cpu: [{stack: a, cores: 1e30}]", "3:29: this is negative, or too large"),
    (CASE % "heap: [{stack: a, in_use: 5s}]", "3:31: expected an amount such as 64MiB"),
    (CASE % "metrics: {'a{b=c}': 1}", "3:15: a series is written as name{key="),
    (CASE % "logs: [{line: a, repeat: 100001}]", "3:30: expected a number from 1 to 100000"),
    (CASE % f"logs: [{{line: {'a' * 9000}, repeat: 100000}}]", "3:19: this is past the limit of 100000 log lines"),
    (CASE % f"snapshots: 100\n    records: {{a: &a [{'1, ' * 200}], b: [{'*a, ' * 200}]}}",
     "2:5: over all its snapshots"),
    (f"anchors: [&a {'a' * 100000}, {'*a, ' * 1000}]", "too many values (the limit is 1,000,000; --max yaml-values=N"),
    (CASE % "bundle: nowhere", "3:13: nowhere: No such file"),
], ids=lambda value: value[:40])
def test_check_names_a_mistake_and_its_place(here, text, message):
    said = rules(here, "check", text, status=2).stderr
    assert (f"team.yaml:{message}" if message[0].isdigit() else message) in said


@pytest.mark.parametrize("rule, message", [
    ("{id: hot-loop, explains: {kind: gc-presure}}", 'unknown kind "gc-presure"; did you mean "gc-pressure"?'),
    ("{id: hot-loop, explains: {kind: cpu-hot, rule: panic}}", "it explains nothing"),
    ("{id: hot-loop, let: {hot_shar: 60%}}", 'nothing uses "hot_shar"; did you mean "hot_share"?'),
    ("{id: a, title: t, when: last(metric('descriptor')) > 5}", 'did you mean "descriptors"?'),
    ("{id: a, title: t, when: true, warning: restarted}", "the rule's severity is warning already"),
    ("{id: a, title: t, when: true, reproduce: [peak]}", 'cprof-triage has no command "peak"'),
])
def test_check_warns_of_what_can_only_be_a_slip(here, rule, message):
    (warning,) = rules(here, "check", f"rules: [{rule}]", status=1).stderr.splitlines()
    assert "team.yaml:1:" in warning and message in warning


def test_tables_within_tables_make_a_rule_skipped_and_not_slow(here):
    logs = [f"2026-01-05T09:00:00.000Z [INFO] {first}{second}: {second}{first}"
            for first in "abcdefghijklmnopqrst" for second in "abcdefghijklmnopqrst"]
    nested = {"id": "ours", "title": "t", "when": "any(logs.templates, " * 5 + "false" + ")" * 5}
    text = json.dumps({"rules": [nested], "tests": [{"name": "n", "logs": logs, "expect": {"quiet": "ours"}}]})
    assert "ours is skipped: it takes too many steps" in rules(here, "test", text, status=1).stdout


@pytest.mark.parametrize("expect, words", [
    ("{quiet: fd-limit}", ["fd-limit should stay quiet, but fired", "yes  used >= 90%   with used = 0.95"]),
    ("{fires: thread-growth}", ["should fire, but was skipped", "thread-growth is skipped: no metric threads"]),
    ("{skipped: restart}", ["restart should be skipped, but stayed quiet", "events has no rows"]),
    ("{fires: {rule: fd-limit, severity: critical}}", ['the severity of fd-limit is "warning", not "critical"']),
    ("{fires: {rule: fd-limit, culprit: main}}", ['the culprit of fd-limit is "", not "main"']),
    ("{fires: {rule: fd-limit, says: [950, hello]}}", ['fd-limit does not say "hello"']),
    ("{fires: {rule: fd-limit, first: true}}", ["the first finding is from fd-growth", "Folded under fd-growth"]),
    ("{fires: {rule: fd-growth, under: fd-limit}}", ["fd-growth is not folded under fd-limit"]),
    ("{verdict: healthy, alarms: 2}", ["the verdict is critical, not healthy", "the number of alarms is 1, not 2"]),
])
def test_a_failing_case_says_why(here, expect, words):
    case = CASE % f"metrics: {{process_open_fds: 890..950, process_max_fds: 1000}}\n    expect: {expect}"
    said = rules(here, "test", case, status=1).stdout
    assert said.startswith("FAIL  a case\n  team.yaml:4:") and said.endswith("0 of 1 case passed\n")
    assert [each for each in words if each not in said] == []


def test_a_case_finds_its_bundle_from_its_own_folder(here):
    (here / "team").mkdir()
    (here / "team/shop.yml").write_text(CASE % "bundle: ../shop\n    expect: {fires: hot-handler}")
    assert triage("rules", "test", "team").stdout == "1 of 1 case passed\n"


def test_having_no_cases_is_no_pass(here):
    assert "nothing to test" in rules(here, "test", "rules: []", status=2).stderr


def test_explain_shows_a_table_with_and_without_a_bundle(here):
    assert re.search(r"^rate +bytes/s +\w", triage("rules", "explain", "heap.growth").stdout, re.M)
    rows = triage("rules", "explain", "cpu.operations", "shop", "-n", "1").stdout
    for words in (f"Row 1 of cpu.operations: {HOT_CART}", "share = 96.7%", "hot-handler fires",
                  "hot-loop does not fire", "no   not request   with request = true", "and 1 more"):
        assert words in rows
    assert "has no rows: no mutex" in triage("rules", "explain", "locks.contention", "shop").stdout


def test_a_rule_as_explain_prints_it_can_be_loaded_again(here):
    (here / "copy.yaml").write_text(triage("rules", "explain", "lock-held").stdout)
    assert "lock-held" in found(here)
    assert report("shop", "--rules", "copy.yaml") == report("shop")


def test_explain_keeps_a_bundles_text_from_steering_the_terminal(here):
    (here / "evil.folded").write_text("main;\x1b[2Jwork 5\n")
    said = triage("rules", "explain", "cpu.functions", "evil.folded").stdout
    assert "\\x1b[2Jwork" in said and "\x1b" not in said


@pytest.mark.parametrize("arguments, message", [
    ([], "takes list, check, test or explain"),
    (["chek"], "did you mean check?"),
    (["explain", "hot-handlr"], "did you mean hot-handler?"),
    (["explain", "cpu.cores > shaer"], 'at character 13: unknown column "shaer"'),
])
def test_wrong_usage_names_the_way_out(arguments, message):
    assert message in triage("rules", *arguments, status=2).stderr


def test_a_types_share_of_cumulative_allocations_counts_only_what_was_allocated_meanwhile(tmp_path):
    (tmp_path / "heaps").mkdir()
    for step in range(3):
        samples = [([made_up.SERVE, made_up.cart("Add", 22)], [size << 20, 1 << 20], {"type": name})
                   for name, size in (("Old", 900 + 10 * step), ("New", 30 * step))]
        heap = made_up.pprof(["alloc_space/bytes", "inuse_space/bytes"], samples, made_up.START + 30 * step)
        (tmp_path / f"heaps/heap-{step}.prof").write_bytes(heap)
    (tmp_path / "types.yaml").write_text(
        'rules: [{id: types, for: allocations.sites, when: "amount > 0", title: "{type} has {type_share}"}]')
    assert "New has 75.0%" in triage(tmp_path / "heaps", "--rules", tmp_path / "types.yaml").stdout
