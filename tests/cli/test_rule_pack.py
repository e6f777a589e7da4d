"""The built-in rules, their schema and their guide."""

import json
import re
import shlex
import tarfile

import jsonschema
import pytest
import yaml

from support import made_up
from support.programs import ROOT, report, triage

RULES = ROOT / "rules"
GUIDE = (ROOT / "docs/rules.md").read_text("utf-8")
GUIDE_FILES = {name: text for text, name in re.findall(r"```yaml\n(# (team/\S+)\n.*?)```", GUIDE, re.S)}
SCHEMA = json.loads((RULES / "schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def load(path):
    return yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)


def listed(value):
    return value if isinstance(value, list) else [value]


@pytest.mark.parametrize("folder", ["tests", "tests/weights"])
def test_the_rules_have_no_mistakes_and_pass_their_cases(folder):
    triage("rules", "check")
    done = triage("rules", "test", *sorted((RULES / folder).glob("*.yaml")), status=(0, 1))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("outcome", ["fires", "quiet"])
def test_every_rule_has_a_case_in_which_it(outcome):
    rules = {line.split()[0] for line in triage("rules", "list").stdout.splitlines()[1:]}
    covered = {entry["rule"] if isinstance(entry, dict) else entry
               for path in RULES.glob("tests/**/*.yaml") for case in load(path)["tests"]
               for entry in listed(case["expect"].get(outcome, []))}
    assert "hot-handler" in rules and rules - covered == set()


def test_every_product_rule_keeps_to_its_product_and_links_to_its_documentation():
    for path in RULES.glob("products/*.yaml"):
        assert load(ROOT / "collect/services" / path.name)["name"] == path.stem
        for rule in load(path)["rules"]:
            assert rule["applies"].startswith(f'service == "{path.stem}"') and rule["link"].startswith("https://")


def test_the_schema_accepts_every_built_in_file_and_the_guides():
    VALIDATOR.check_schema(SCHEMA)
    documents = {str(path): load(path) for path in RULES.rglob("*.yaml")}
    documents.update({name: yaml.safe_load(text) for name, text in GUIDE_FILES.items()})
    assert [f"{name}: {error.json_path}" for name, document in documents.items()
            for error in VALIDATOR.iter_errors(document)] == []


@pytest.mark.parametrize("text, properties", [
    ("zzzzzz: 1", SCHEMA["properties"]),
    ("rules: [{id: a, zzzzzz: 1}]", SCHEMA["$defs"]["rule"]["properties"]),
    ("frames: {roles: {zzzzzz: a}}", SCHEMA["$defs"]["frames"]["properties"]["roles"]["properties"]),
    ("tests: [{name: a, expect: {alarms: 0}, zzzzzz: 1}]", SCHEMA["$defs"]["case"]["properties"]),
    ("tests: [{name: a, expect: {zzzzzz: 1}}]", SCHEMA["$defs"]["expect"]["properties"]),
])
def test_the_schema_has_the_keys_that_the_program_has(tmp_path, text, properties):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
    (tmp_path / "team.yaml").write_text(text)
    refusal = triage("rules", "check", tmp_path / "team.yaml", status=2).stderr
    assert set(refusal.split("the keys here are ")[1].strip().split(", ")) == set(properties)


def test_the_guide_has_every_function_and_key():
    functions = re.findall(r"^(\w+)\(", triage("rules", "explain").stdout, re.M)
    assert "quantile" in functions and [name for name in functions if f"`{name}(" not in GUIDE] == []
    keys = [key for part in ("rule", "case", "expect") for key in SCHEMA["$defs"][part]["properties"]]
    assert [key for key in keys if f"`{key}`" not in GUIDE] == []


@pytest.fixture
def ticket(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made_up.write_shop(tmp_path / "shop")
    (tmp_path / "shop/index.json").write_text('{"Version": 1, "AgentVersion": "2.4.0"}')
    with tarfile.open("ticket.tar.gz", "w:gz") as archive:
        archive.add("shop")
    (tmp_path / "team").mkdir()
    return tmp_path


def test_the_guides_example_runs_as_printed(ticket):
    (ticket / "team/shop.yaml").write_text(GUIDE_FILES["team/shop.yaml"])
    steps = "".join(re.findall(r"```console\n(.*?)```", GUIDE, re.S)).split("$ cprof-triage ")[1:]
    assert steps
    for step in steps:
        command, printed = step.split("\n", 1)
        pattern = ".*".join(re.escape(part) for part in re.split("…\n?", printed))
        actual = triage(*shlex.split(command)).stdout
        assert re.fullmatch(pattern, actual, re.S), f"{command}\n{actual}"


def test_the_guides_other_files_do_what_it_says(ticket):
    for name in ("team/more.yaml", "team/tuning.yaml"):
        (ticket / name).write_text(GUIDE_FILES[name])
    triage("rules", "check", "team")
    fired = {finding["rule"] for finding in report("ticket.tar.gz", "--rules", "team")["findings"]}
    assert fired >= {"shop-stuck-adding", "shop-lock-timeouts", "shop-errors"} and "hot-handler" not in fired


def texts_in(node):
    if isinstance(node, dict):
        node = list(node.values())
    return [text for item in node for text in texts_in(item)] if isinstance(node, list) else [str(node)]


def max_nesting(text, function):
    """How many calls of the function stand inside each other."""
    calls, deepest = [], 0
    for name, bracket in re.findall(r"(\w*)([()])", re.sub(r'"[^"]*"', "", text)):
        calls = [*calls, name] if bracket == "(" else calls[:-1]
        deepest = max(deepest, calls.count(function))
    return deepest


@pytest.mark.parametrize("function, allowed", [("if", 2), ("otherwise", 1)])
def test_no_built_in_rule_nests_deeply(function, allowed):
    assert max_nesting('if(a, ")", if(b, min(1, if(c, 1, 2)), 3))', "if") == 3
    files = [path for path in RULES.rglob("*.yaml") if "tests" not in path.relative_to(RULES).parts]
    assert [text for path in files for text in texts_in(load(path)) if max_nesting(text, function) > allowed] == []


@pytest.mark.parametrize("language", ["go", "native", "dotnet", "java"])
def test_every_built_in_pattern_compiles(tmp_path, language):
    """The built-in ones are compiled only when a function of their language is met, and a team's at once."""
    (tmp_path / "copy.yaml").write_text((RULES / "languages" / f"{language}.yaml").read_text("utf-8"))
    assert triage("rules", "check", tmp_path / "copy.yaml").stdout.startswith("No mistakes")
