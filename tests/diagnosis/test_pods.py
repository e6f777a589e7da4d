"""The output of `kubectl get -o json`, by itself."""

import json

import pytest

from support.cases import alarms, words
from support.programs import report

RUNNING = {"name": "app", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": "2026-03-01T09:00:00Z"}}}
OOM_KILLED = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": "2026-03-01T09:58:07Z"}}
CRASH_LOOP = RUNNING | {"ready": False, "restartCount": 6, "lastState": OOM_KILLED,
                        "state": {"waiting": {"reason": "CrashLoopBackOff"}}}


def pod(name="web-1", **status):
    spec = {"containers": [{"name": "app", "resources": {"limits": {"memory": "256Mi"}}}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec, "status": status}


def listed(*items):
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


def diagnose(tmp_path, document, encoding="utf-8", indent=4):
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(document, indent=indent), encoding=encoding)
    return report(path)


@pytest.mark.parametrize("encoding, indent", [("utf-8", 4), ("utf-8", None), ("utf-16", 4)])
@pytest.mark.parametrize("others", [None, 1, 200])
def test_an_oom_killed_container_is_critical(tmp_path, encoding, indent, others):
    document = pod(containerStatuses=[CRASH_LOOP])
    if others:
        document = listed(*(pod(f"ok-{number}", containerStatuses=[RUNNING]) for number in range(others)), document)
    (finding,) = alarms(diagnose(tmp_path, document, encoding, indent))
    assert (finding["kind"], finding["severity"]) == ("oom-kill", "critical")
    assert words(finding).splitlines() == ["Container web-1/app was OOMKilled at 2026-03-01 09:58:07 UTC",
                                           "Restarts: 6", "It is now CrashLoopBackOff", "Its memory limit is 256Mi"]


@pytest.mark.parametrize("status, title", [
    ({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."},
     "web-1 is not running: Evicted"),
    ({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]},
     "web-1 is not running: Unschedulable"),
    ({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]},
     "web-1/app is not running: ImagePullBackOff"),
    ({"containerStatuses": [RUNNING | {"ready": False}]}, "web-1/app is not ready"),
    ({"initContainerStatuses": [{"name": "migrate", "state": {"terminated": {"exitCode": 1, "reason": "Error"}}}]},
     "Container web-1/migrate exited at an unknown time"),
])
def test_a_pod_that_does_not_run_is_an_alarm(tmp_path, status, title):
    assert [finding["title"] for finding in alarms(diagnose(tmp_path, pod(**status)))] == [title]


def test_a_running_pod_is_no_alarm_and_no_proof_of_health(tmp_path):
    done = {"name": "migrate", "ready": True, "state": {"terminated": {"exitCode": 0, "reason": "Completed"}}}
    found = diagnose(tmp_path, pod(containerStatuses=[RUNNING], initContainerStatuses=[done]))
    assert (found["verdict"], found["findings"]) == ("insufficient", [])


@pytest.mark.parametrize("fields", [
    {"involvedObject": {"name": "web-1"}, "message": "Back-off restarting", "count": 9, "eventTime": None,
     "firstTimestamp": "2026-03-01T09:00:00Z", "lastTimestamp": "2026-03-01T09:30:00Z"},
    {"regarding": {"name": "web-1"}, "note": "Back-off restarting", "eventTime": "2026-03-01T09:00:00.000000Z",
     "series": {"count": 9, "lastObservedTime": "2026-03-01T09:30:00.000000Z"}},
])
def test_warning_events_of_both_apis_are_read(tmp_path, fields):
    events = [{"kind": "Event", "metadata": {"name": kind}, "type": kind, "reason": "BackOff"} | fields
              for kind in ("Normal", "Warning")]
    (finding,) = alarms(diagnose(tmp_path, listed(*events)))
    assert words(finding).splitlines() == ["Kubernetes warns of web-1: BackOff, at 2026-03-01 09:00:00 UTC",
                                           "Back-off restarting", "9 times, until 2026-03-01 09:30:00 UTC"]
