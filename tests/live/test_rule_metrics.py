"""The metrics that the product rules name, against the real servers."""

import fnmatch
import json
import mmap
import re

import pytest
import yaml
from support import servers
from support.programs import ROOT, from_conda, from_debian, triage

# The servers that can be installed lack these. Each is in the named file of a version that has it.
OTHER_VERSIONS = {
    "consul": {"*rpc.rate_limit.exceeded", "*rpc_rate_limit_exceeded"},  # agent/consul/rate/handler.go, from 1.15
    "prometheus": {  # storage/remote/queue_manager.go, before 2.23
        "prometheus_remote_storage_succeeded_samples_total",
        "prometheus_remote_storage_retried_samples_total",
        "prometheus_remote_storage_failed_samples_total",
    },
}
PROGRAMS = {"kubernetes": "kube-apiserver"}
PRODUCTS = sorted(path.stem for path in (ROOT / "rules/products").glob("*.yaml"))


def series_names(product):
    text = (ROOT / f"rules/products/{product}.yaml").read_text()
    common = yaml.safe_load(text)["metrics"]
    names = {source if isinstance(source, str) else source["name"] for sources in common.values() for source in sources}
    return names | set(re.findall(r'metric\("([^"]+)"', text)) - set(common)


def is_in_binary(name, binary):
    """A program joins a name from several strings. go-metrics takes each part between dots as one, and Prometheus's
    client takes a namespace, a subsystem and a name, of which this looks for the name."""
    name = re.sub(r"[._](sum|count)$", "", name).lstrip("*")
    if "." in name:
        parts = name.split(".")
    else:
        parts = [re.sub(r"^(etcd_debugging|[a-z]+)_(remote_storage|[a-z]+)_", "", name)]
    return all(binary.find(piece.encode()) >= 0 for part in parts for piece in part.split("*"))


def words(name):
    return name.replace(".", "_")


@pytest.mark.parametrize("product", PRODUCTS)
def test_every_metric_is_in_the_server_s_binary(product):
    program = from_debian(product) if product == "etcd" else from_conda(PROGRAMS.get(product, product))
    names = series_names(product) - OTHER_VERSIONS.get(product, set())
    # go-metrics makes the name in Prometheus text from the one with dots.
    dotted = [name for name in names if "." in name]
    derived = {name for name in names - set(dotted) if any(fnmatch.fnmatchcase(words(each), name) for each in dotted)}
    with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as binary:
        assert names and [name for name in names - derived if not is_in_binary(name, binary)] == []


def missing_from_output(product, server):
    served = set(re.findall(r"(?m)^(?:# TYPE )?(\w+)", server.request("/metrics")[1]))
    return {name for name in series_names(product) if not fnmatch.filter(served, name)}


def test_every_etcd_metric_is_in_its_output(tmp_path):
    only_with_peers = {"etcd_network_peer_sent_failures_total", "etcd_network_active_peers"}
    with servers.etcd(tmp_path) as etcd:
        assert missing_from_output("etcd", etcd) == only_with_peers


def test_every_prometheus_metric_is_in_its_output(tmp_path):
    nowhere = f"127.0.0.1:{servers.free_ports(1)[0]}"
    group = {"name": "all", "rules": [{"record": "one", "expr": "vector(1)"}]}
    config = {
        "rule_files": [str(servers.written(tmp_path / "rules.yml", {"groups": [group]}))],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [nowhere]}]}]},
        "remote_write": [{"url": f"http://{nowhere}"}],
    }
    with servers.prometheus(tmp_path / "server", config=config) as prometheus:
        # It discovers its Alertmanagers a few seconds after its start.
        prometheus.wait_for("/metrics", "prometheus_notifications_sent_total")
        assert missing_from_output("prometheus", prometheus) == OTHER_VERSIONS["prometheus"]


def test_a_topic_is_not_fine_while_one_of_its_rules_lacks_its_metric(tmp_path):
    (tmp_path / "index.json").write_text(json.dumps({"AgentVersion": "1.20.0"}))
    (tmp_path / "agent.json").write_text(json.dumps({
        "Config": {"NodeName": "a", "Datacenter": "east"},
        "Stats": {"consul": {"leader_addr": "10.0.0.1:8300"}, "serf_lan": {"members": "3", "failed": "0", "left": "0"}},
    }))
    before, not_checked = " ".join(triage(tmp_path).stdout.split()).split("Not checked:")
    assert "Consul's cluster" in not_checked and "Consul's cluster" not in before

    (tmp_path / "metrics.json").write_text(json.dumps({
        "Timestamp": "2026-01-05 09:00:00 +0000 UTC", "Gauges": [{"Name": "consul.runtime.num_goroutines", "Value": 9}],
    }))
    assert "Fine: Consul's cluster" in triage(tmp_path).stdout
