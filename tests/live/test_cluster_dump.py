"""`kubectl cluster-info dump`, by the real kubectl from a real API server."""

import re

import pytest

from support import clusters
from support.cases import alarms
from support.programs import TRIAGE, from_conda, report, run
from support.servers import SERVER_NAME, clean_environment

PODS = ["shop/web-0", "shop/web-1", "shop/web-2"]
PANIC = ["panic: assignment to entry in nil map", "", "goroutine 7 [running]:", "main.(*Cart).Add(0xc000010000)",
         "\t/src/cart.go:12 +0x2d"]

pytestmark = pytest.mark.xdist_group("cluster-dump")


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    kubectl = from_conda("kubectl", prefix="kubectl")
    with clusters.kubernetes(folder) as cluster:
        for number in range(3):
            cluster.add_pod(f"web-{number}", {}, cluster.POD_ADDRESSES[number], restarts=int(number == 2))
            for _ in range(3):
                cluster.log(f"web-{number}", f"level=info msg=listening replica={number}")
        for line in PANIC:
            cluster.log("web-1", line)
        trust = {"certificate-authority": str(cluster.api.certificates.ca), "tls-server-name": SERVER_NAME}
        config = clusters.kubeconfig(folder / "config", cluster.api.url, {"token": cluster.api.token}, **trust)
        # Not `default`, where the API server sometimes records a warning of its own as it starts.
        dump = [kubectl, "cluster-info", "dump", "--namespaces=kube-system,shop", "--cache-dir", folder / "cache"]
        environment = clean_environment(KUBECONFIG=config)
        run(*dump, "--output-directory", folder / "json", env=environment)
        run(*dump, "--output-directory", folder / "yaml", "--output", "yaml", env=environment)
        text = run(*dump, env=environment).stdout
    (folder / "stdout").write_text(text)
    (folder / "powershell").write_text(text, encoding="utf-16", newline="\r\n")
    (folder / "trailing-spaces").write_text(text.replace("\n", "  \n"))
    (folder / "cr").write_text(text, newline="\r")
    (folder / "no-end-marker").write_text(re.sub(r"==== END logs .*/web-0 ====\n", "", text))
    return folder


@pytest.mark.parametrize("form", ["json", "yaml", "stdout", "powershell", "trailing-spaces", "cr", "no-end-marker"])
def test_each_pod_is_a_target(dumps, form):
    found = report(dumps / form)
    assert [target["name"] for target in found["bundle"]["targets"]] == PODS
    assert {(finding["target"], finding["kind"]) for finding in alarms(found)} == {
        ("shop/web-1", "panic"), ("shop/web-2", "oom-kill")}
    assert found["problems"] == []
    lines = run(TRIAGE, "logs", dumps / form, "--target", "shop/web-0").stdout
    assert lines.count("replica=") == lines.count("replica=0") == 3


def test_a_truncated_dump_says_so_and_keeps_what_came_before(dumps, tmp_path):
    text = (dumps / "stdout").read_text()
    (tmp_path / "dump.txt").write_text(text[:text.index("replica=2")])
    found = report(tmp_path / "dump.txt")
    assert "panic" in [finding["kind"] for finding in alarms(found)]
    assert [problem["message"] for problem in found["problems"]] == [
        "the dump ends inside shop/web-2/app.log; run kubectl cluster-info dump again for the rest"]
