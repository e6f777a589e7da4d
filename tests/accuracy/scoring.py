"""Judges a report against a case's truth. tests/accuracy/score says what the marks mean."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

TRIAGE = Path(os.environ.get("CPROF_BIN", Path(__file__).resolve().parents[2] / "build/test/bin")) / "cprof-triage"


class Score(NamedTuple):
    marks: dict
    verdict: str
    alarms: list


def kinds_of(cause):
    return [cause["kind"]] if isinstance(cause["kind"], str) else cause["kind"]


def names(alarm, cause):
    if alarm["kind"] not in kinds_of(cause) or not re.search(cause["culprit"], alarm.get("culprit") or ""):
        return False
    return "says" not in cause or re.search(cause["says"], alarm["title"]) is not None


def alarms_of(truth, findings):
    alarms = [finding for finding in findings if finding["severity"] in ("warning", "critical")]
    if not alarms and truth.get("lead_is_enough"):
        return findings[:1]
    return alarms


def inputs_of(case):
    """The case's input files: the bundle and the files in input/, or else the other files beside truth.json."""
    inputs = [*case.glob("bundle.tar.gz"), *sorted(case.glob("input/*"))]
    return inputs or sorted(path for path in case.iterdir() if path.name != "truth.json")


def judge(truth, verdict, alarms, is_bundle):
    """Each mark that applies to the case, and whether it was earned."""
    if truth["healthy"]:
        quiet_verdicts = ["healthy"] if is_bundle else ["healthy", "insufficient"]
        return {"quiet": verdict in quiet_verdicts and not alarms}
    causes = truth["expect"]
    fair = set(truth.get("also_ok", [])).union(*map(kinds_of, causes))
    return {
        "first": bool(alarms) and any(names(alarms[0], cause) for cause in causes),
        "found": all(any(names(alarm, cause) for alarm in alarms) for cause in causes),
        "clean": all(alarm["kind"] in fair for alarm in alarms),
    }


def diagnose(program, case, options):
    """Returns the verdict and the findings. If the run fails, its error message replaces the verdict."""
    command = [program, "--format", "json", *options, *inputs_of(case)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr.strip()}", []
    report = json.loads(done.stdout)
    return report["verdict"], report["findings"]


def find_cases(folders):
    cases = (truth.parent for folder in folders for truth in folder.glob("**/truth.json"))
    return sorted(case for case in cases if inputs_of(case))


def truth_of(case):
    return json.loads((case / "truth.json").read_text())


def score(program, case, *options):
    truth = truth_of(case)
    verdict, findings = diagnose(program, case, options)
    alarms = alarms_of(truth, findings)
    return Score(judge(truth, verdict, alarms, is_bundle=(case / "bundle.tar.gz").exists()), verdict, alarms)
