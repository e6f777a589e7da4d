"""Folders of pods, arranged as each tool arranges them. tests/live/test_cluster_dump.py has kubectl's own."""

import json
import textwrap

import pytest
import yaml

from support import made_up
from support.cases import alarms
from support.programs import report, triage

NOW = "2026-03-01T10:00:00Z"
QUIET = "2026-03-01T09:59:00Z [INFO] listening\n" * 3
PANIC = QUIET + """panic: assignment to entry in nil map

goroutine 7 [running]:
main.(*Cart).Add(0xc000010000)
\t/src/cart.go:12 +0x2d
"""


def pod(namespace, name, exit_reason=None, exited=NOW):
    status = {"name": "app", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": exited}}}
    if exit_reason:
        status |= {"restartCount": 1,
                   "lastState": {"terminated": {"exitCode": 2, "reason": exit_reason, "finishedAt": exited}}}
    return {"metadata": {"name": name, "namespace": namespace}, "spec": {"containers": [{"name": "app"}]},
            "status": {"containerStatuses": [status]}}


def event(kind, name, message):
    return {"metadata": {"name": f"{name}.1", "namespace": "shop"}, "type": "Warning", "reason": "Unhealthy",
            "message": message, "lastTimestamp": NOW,
            "involvedObject": {"kind": kind, "name": name, "namespace": "shop"}}


def listed(kind, items):
    return {"apiVersion": "v1", "items": items, "kind": kind, "metadata": {}}


# One pod's name starts another's, and one pod is named like its namespace.
PODS = [pod("shop", "web-1"), pod("shop", "web-1-canary", "Error"), pod("shop", "shop")]
EVENTS = [event("Pod", "web-1-canary", "Liveness probe failed")]
TYPED = [{"apiVersion": "v1", "kind": "Pod"} | each for each in PODS]
# Each tool's lists, and its paths for a pod's log and its previous log.
TOOLS = {
    "must-gather": (
        {"namespaces/shop/core/pods.yaml": "---\n" + yaml.dump(listed("PodList", TYPED)),
         "namespaces/shop/core/events.yaml": "---\n" + yaml.dump(listed("EventList", EVENTS)),
         "namespaces/shop/pods/web-1/web-1.yaml": "---\n" + yaml.dump(TYPED[0])},
        "namespaces/shop/pods/{}/app/app/logs/current.log", "namespaces/shop/pods/{}/app/app/logs/previous.log"),
    "bug-report": (
        {"cluster/k8s-resources": yaml.dump(listed("List", [{"kind": "Service", "metadata": {}}, *TYPED, *EVENTS]))},
        "proxies/shop/{}/istio-proxy.log", "istio/shop/{}/discovery.log"),
    "sysdump": (
        {"k8s-pods-20260301-100000.yaml": yaml.dump(listed("PodList", PODS)),
         "k8s-events-20260301-100000.yaml": yaml.dump(listed("EventList", EVENTS))},
        "logs-{}-app-20260301-100000.log", "logs-{}-app-20260301-100000-prev.log"),
    "support-bundle": (
        {"cluster-resources/pods/shop.json": json.dumps(listed("PodList", TYPED)),
         "cluster-resources/events/shop.json": json.dumps(EVENTS)},
        "cluster-resources/pods/logs/shop/{}/app.log", "collected/{}/app-previous.log"),
}


def diagnose(folder, files, encoding="utf-8", newline="\n"):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / path).write_bytes(content)
        else:
            (folder / path).write_text(content, encoding=encoding, newline=newline)
    return report(folder)


def target_names(found):
    return [target["name"] for target in found["bundle"]["targets"]]


def with_effects(findings):
    return [each for finding in findings for each in (finding, *with_effects(finding["effects"]))]


@pytest.mark.parametrize("tool, encoding, newline",
                         [*((tool, "utf-8", "\n") for tool in TOOLS), ("sysdump", "utf-16", "\r\n")])
def test_each_pod_is_a_target_with_its_logs_status_and_events(tmp_path, tool, encoding, newline):
    lists, log, previous_log = TOOLS[tool]
    files = lists | {log.format(each["metadata"]["name"]): QUIET for each in PODS}
    found = diagnose(tmp_path, files | {previous_log.format("web-1-canary"): PANIC}, encoding, newline)
    assert found["bundle"]["layout"] == "kubernetes"
    assert target_names(found) == ["shop/shop", "shop/web-1", "shop/web-1-canary"]
    (cause,) = alarms(found)
    assert (cause["target"], cause["kind"], cause["culprit"]) == ("shop/web-1-canary", "panic", "main.(*Cart).Add")
    assert {"pod-crashed", "pod-event"} <= {finding["rule"] for finding in with_effects([cause])}


def test_profiles_go_to_their_pod(tmp_path):
    files = {"pods.yaml": yaml.dump(listed("PodList", [pod("shop", "web-1"), pod("shop", "web-2")])),
             "bugtool-web-2-20260301/cmd/pprof-cpu": made_up.cpu(0, made_up.START)}
    found = diagnose(tmp_path, files)
    assert {finding["target"] for finding in alarms(found)} == {"shop/web-2"}


def test_one_name_in_two_namespaces_is_two_pods(tmp_path):
    files = {"pods.json": json.dumps([pod("test", "db-0"), pod("live", "db-0")]),
             "test/db-0/logs.txt": QUIET, "live/db-0/logs.txt": PANIC}
    found = diagnose(tmp_path, files)
    assert target_names(found) == ["live/db-0", "test/db-0"]
    assert [finding["target"] for finding in alarms(found)] == ["live/db-0"]


def test_what_belongs_to_no_pod_is_still_judged(tmp_path):
    files = {"pods.json": json.dumps([pod("shop", "web-1"), pod("shop", "web-2")]), "shop/web-1/logs.txt": QUIET,
             "events.json": json.dumps([event("Node", "node-7", "disk pressure")]), "host/kubelet.log": PANIC}
    found = diagnose(tmp_path, {f"web-1-ticket/{path}": content for path, content in files.items()})
    assert [(finding["target"], finding["kind"]) for finding in alarms(found)] == [
        ("files", "panic"), ("cluster", "pod-event")]


def test_an_oom_kill_of_months_ago_is_no_alarm(tmp_path):
    pods = [pod("shop", "web-1", "OOMKilled", exited="2025-11-01T10:00:00Z"), pod("shop", "web-2")]
    found = diagnose(tmp_path, {"pods.json": json.dumps(pods), "shop/web-1/logs.txt": QUIET})
    assert (found["verdict"], alarms(found)) == ("insufficient", [])


def test_yaml_in_a_markdown_code_block_is_read(tmp_path):
    text = "```yaml\n" + yaml.dump(listed("PodList", [pod("shop", "web-1"), pod("shop", "web-2")])) + "```\n"
    found = diagnose(tmp_path, {"pods.yaml": text, "shop/web-1/logs.txt": QUIET, "shop/web-2/logs.txt": PANIC})
    assert (target_names(found), found["problems"]) == (["shop/web-1", "shop/web-2"], [])


def test_a_broken_object_costs_only_itself(tmp_path):
    text = yaml.dump(listed("PodList", PODS)).replace("name: web-1\n", "name: [web-1\n")
    found = diagnose(tmp_path, {"pods.yaml": text, "shop/shop/logs.txt": QUIET})
    assert target_names(found) == ["shop/shop", "shop/web-1-canary"]
    assert [problem["message"] for problem in found["problems"]] == [
        "the object that ends at line 16 is not valid YAML, and was skipped"]


def test_a_pod_that_is_not_listed_is_not_taken_for_one_that_is(tmp_path):
    files = {"pods.json": json.dumps([pod("shop", "web-1"), pod("shop", "web-2")]), "shop/web-1/logs.txt": QUIET,
             "shop/web-1-canary/logs.txt": PANIC}
    found = diagnose(tmp_path, files)
    assert [finding["target"] for finding in alarms(found)] == ["files"]


def test_containers_of_one_name_keep_their_logs_without_a_list_of_pods(tmp_path):
    marker = "==== {} logs for container app of pod shop/{} ====\n"
    text = "".join(marker.format("START", name) + log + marker.format("END", name)
                   for name, log in [("web-1", PANIC), ("web-2", QUIET)])
    assert [finding["kind"] for finding in alarms(diagnose(tmp_path, {"dump.txt": text}))] == ["panic"]


def test_a_pod_that_was_pasted_before_a_log_does_not_hide_it(tmp_path):
    path = tmp_path / "pasted.txt"
    path.write_text(yaml.dump(TYPED[0]) + "ERROR: 2026/03/01 09:59:00 db timeout\n" * 50)
    assert triage("logs", path).stdout.count("db timeout") == 50


def test_an_object_that_aliases_blow_up_is_skipped(tmp_path):
    aliases = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
        f"{name}: &{name} [{', '.join([f'*{before}'] * 8)}]\n" for before, name in zip("abcd", "bcde"))
    found = diagnose(tmp_path, {"pod.yaml": yaml.dump(TYPED[0]) + "more:\n" + textwrap.indent(aliases, "  "),
                                "app.log": QUIET})
    assert ["too many aliases" in problem["message"] for problem in found["problems"]] == [True]
