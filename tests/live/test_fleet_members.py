"""--members, on real clusters of three servers."""

import subprocess
import uuid
from contextlib import contextmanager

import pytest

from support import clusters
from support.collecting import collect
from support.programs import from_debian, report, triage
from support.servers import wait_until

PRODUCTS = {
    "consul": (clusters.consul, "", "/v1/catalog/nodes?stale"),
    "nomad": (clusters.nomad, ".global", "/v1/namespaces?stale"),
}


@contextmanager
def under_load(url):
    with subprocess.Popen([from_debian("wrk"), "-t1", "-c8", "-d10m", url], stdout=subprocess.DEVNULL) as load:
        try:
            yield
        finally:
            load.kill()


def with_effects(findings):
    for finding in findings:
        yield finding
        yield from with_effects(finding["effects"] + finding.get("alike", []))


def profiled(bundle):
    return {entry["target"] for entry in bundle.entries("cpu", derived=True)}


@pytest.mark.alone
@pytest.mark.parametrize("product", PRODUCTS)
def test_the_server_under_load_is_named_and_then_the_missing_leader(tmp_path, product):
    start, suffix, path = PRODUCTS[product]
    names = [name + suffix for name in clusters.NAMES]
    with start(tmp_path) as (first, second, third):
        def name_the_busy_one():
            bundle = collect(tmp_path, first.address, "--members", "servers", duration="3s")
            busy = [f["target"] for f in with_effects(report(bundle.path)["findings"]) if f["rule"] == "peer-cpu"]
            return busy and (bundle, busy)
        with under_load(second.url + path):
            bundle, busy = wait_until(name_the_busy_one, "the load to show")
        assert busy == [names[1]]
        assert {(t["name"], t["group"], t["service"]) for t in bundle.manifest["targets"]} == {
            (name, "servers", product) for name in names}
        assert profiled(bundle) == set(names) and all(target["version"] for target in bundle.manifest["targets"])
        assert len({frozenset(file.split("/")[2] for file in bundle.named(f"targets/{name}/*/goroutine.prof"))
                    for name in names}) == 1
        # An agent answers for itself whichever other one is asked for, so none of that may pass for the other's.
        assert {file.split("/")[1] for file in bundle.named("targets/*/agent.json")} == set(
            names if product == "consul" else names[:1])

        second.process.kill()
        third.process.kill()
        wait_until(lambda: "127.0.0" not in first.request("/v1/status/leader?stale")[1], "the leader to go")
        bundle = collect(tmp_path, first.address, "--members", "all", duration="2s", status=1)
    assert profiled(bundle) == {names[0]} and {entry["target"] for entry in bundle.failed} >= set(names[1:])
    found = report(bundle.path)["findings"]
    assert (found[0]["rule"], found[0]["target"]) == (f"{product}-no-leader", names[0])
    assert f"{names[1]} and {names[2]}: The service answered no request" in triage(bundle.path).stdout


def test_a_token_goes_to_members_in_the_clear_only_on_request(tmp_path):
    token = str(uuid.uuid4())
    acl = {"enabled": True, "default_policy": "deny", "tokens": {"master": token, "agent": token}}
    with clusters.consul(tmp_path, {"acl": acl, "primary_datacenter": "dc1"}) as nodes:
        for node in nodes:
            node.token = token
            node.wait_for("/v1/acl/token/self")
        arguments = ("--members", "s*", "--capture=heap")
        environment = {"CONSUL_HTTP_ADDR": nodes[0].address, "CONSUL_HTTP_TOKEN": token}
        wary = collect(tmp_path, *arguments, env=environment, status=1)
        trusting = collect(tmp_path, *arguments, "--trust-discovered", env=environment)
    assert {entry["target"] for entry in wary.failed} == {"second"}
    assert "second: refused (HTTP 403): heap. The token was not sent" in wary.messages
    assert {entry["target"] for entry in trusting.entries("heap")} == {"first", "second"}
    assert not trusting.holds(token)
