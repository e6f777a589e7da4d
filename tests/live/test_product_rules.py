"""The product packs on real servers with real faults. test_collect_products.py holds that they are quiet at rest."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from support import clusters, servers
from support.collecting import collect
from support.programs import from_conda, from_debian, report, run
from support.servers import wait_until


def with_effects(findings):
    for finding in findings:
        yield finding
        yield from with_effects(finding["effects"])


def findings(folder, server, duration="1s"):
    """By rule, the likeliest cause first."""
    bundle = collect(folder, server.url, duration=duration, status=(0, 1),
                     env={"CPROF_TOKEN": server.token} if server.token else {})
    return {finding["rule"]: finding for finding in with_effects(report(bundle.path)["findings"])}


def wait_for_rules(folder, server, *rules):
    """What has to be counted during a capture may take a slow machine more than one."""
    def all_fire():
        found = findings(folder, server, "3s")
        return found if set(rules) <= set(found) else None
    return wait_until(all_fire, f"the rules {rules}")


def evidence(finding):
    return "\n".join(line["text"] for line in finding["evidence"])


def test_consul_loses_a_server_and_then_its_leader(tmp_path):
    with clusters.consul(tmp_path) as (first, second, third):
        third.process.kill()
        wait_until(lambda: {"third": 4}.items() <= {m["Name"]: m["Status"]
                                                    for m in first.json("/v1/agent/members")}.items(), "the failure")
        failed = findings(tmp_path, first)["consul-failed-members"]
        assert failed["severity"] == "warning" and "third" in evidence(failed)

        # Consul's own tool lists the WAN pool in place of the LAN's.
        run(from_conda("consul"), "debug", "-http-addr", first.address, "-duration=10s", "-interval=5s",
            "-capture=agent", "-capture=cluster", "-output", tmp_path / "theirs", env=servers.clean_environment())
        titles = [finding["title"] for finding in with_effects(report(tmp_path / "theirs.tar.gz")["findings"])]
        assert "1 of Consul's 3 members failed" in titles

        second.process.kill()
        first.wait_for("/v1/status/leader", '""')
        cause = next(iter(findings(tmp_path, first).values()))
    assert (cause["rule"], cause["severity"]) == ("consul-no-leader", "critical")
    assert "consul-failed-members" in [effect["rule"] for effect in with_effects(cause["effects"])]


@contextmanager
def etcd_cluster(folder):
    ports = {name: servers.free_ports(2) for name in ("first", "second", "third")}
    members = ",".join(f"{name}=http://127.0.0.1:{peer}" for name, (_, peer) in ports.items())
    with ExitStack() as stack:
        nodes = []
        for name, (api, peer) in ports.items():
            client_url, peer_url = f"http://127.0.0.1:{api}", f"http://127.0.0.1:{peer}"
            command = [from_debian("etcd"), "--name", name, "--data-dir", folder / name / "data", "--enable-pprof",
                       "--listen-client-urls", client_url, "--advertise-client-urls", client_url,
                       "--listen-peer-urls", peer_url, "--initial-advertise-peer-urls", peer_url,
                       "--initial-cluster", members]
            nodes.append(stack.enter_context(servers.started(folder / name, command, api)))
        for node in nodes:
            node.wait_for("/health", "true")
        yield sorted(nodes, key=lambda node: "\netcd_server_is_leader 1" not in node.request("/metrics")[1])


def test_etcd_loses_a_member_and_then_its_leader(tmp_path):
    with etcd_cluster(tmp_path) as (leader, second, third):
        third.process.kill()
        wait_for_rules(tmp_path, leader, "etcd-member-unreachable")

        second.process.kill()
        leader.wait_for("/metrics", "\netcd_server_has_leader 0")
        cause = next(iter(findings(tmp_path, leader).values()))
    assert (cause["rule"], cause["severity"]) == ("etcd-no-leader", "critical")


def test_consul_s_rate_limit_is_found_under_another_metrics_prefix(tmp_path):
    config = {"telemetry": {"metrics_prefix": "acme", "prometheus_retention_time": "60s"}}
    with servers.consul(tmp_path / "server", config=config) as server:
        client_config = {**config, "server": False, "retry_join": [server.peer_address],
                         "data_dir": str(tmp_path / "client/data"),
                         "limits": {"rpc_rate": 5, "rpc_max_burst": 5}}
        with servers.consul(tmp_path / "client", config=client_config) as client, ThreadPoolExecutor() as pool:
            found = pool.submit(wait_for_rules, tmp_path, client, "consul-rate-limited")
            while not found.done():
                client.request("/v1/kv/key")
                time.sleep(0.02)
    assert "limits.rpc_rate" in found.result()["consul-rate-limited"]["advice"]


def test_nomad_fails_over_and_then_loses_its_quorum(tmp_path):
    def is_leader(node):
        return node.json("/v1/agent/self")["stats"]["nomad"]["leader"] == "true"

    with clusters.nomad(tmp_path) as nodes:
        for node in nodes:
            wait_until(lambda: node.request("/v1/operator/raft/configuration")[1].count('"Voter":true') == 3, "voters")
        old = wait_until(lambda: next(filter(is_leader, nodes), None), "a leader")
        old.process.kill()
        nodes.remove(old)
        new = wait_until(lambda: next(filter(is_leader, nodes), None), "a new leader")
        assert "nomad-no-leader" not in findings(tmp_path, new)

        new.process.kill()
        nodes.remove(new)
        wait_until(lambda: nodes[0].json("/v1/agent/self")["stats"]["nomad"]["leader_addr"] == "", "no leader")
        cause = next(iter(findings(tmp_path, nodes[0]).values()))
    assert (cause["rule"], cause["severity"]) == ("nomad-no-leader", "critical")


def test_vault_fails_over_and_then_loses_its_quorum(tmp_path):
    def with_health(nodes, status):
        return wait_until(lambda: next((node for node in nodes if node.request("/v1/sys/health")[0] == status), None),
                          f"the status {status}")

    with clusters.vault(tmp_path) as (old, *others):
        old.process.kill()
        active = with_health(others, 200)
        (standby,) = [node for node in others if node is not active]
        standby.wait_for("/v1/sys/leader", active.url)
        with_health([standby], 429)
        assert "vault-no-active-node" not in findings(tmp_path, standby)

        active.process.kill()
        with_health([standby], 474)
        bundle = collect(tmp_path, standby.url, duration="1s", status=(0, 1))
        run(from_conda("vault"), "debug", "-duration=5s", "-interval=5s", "-target=server-status",
            "-output", tmp_path / "theirs.tar.gz",
            env=servers.clean_environment(VAULT_ADDR=standby.url, VAULT_TOKEN=standby.token))
    assert "HTTP 474" not in json.dumps(bundle.manifest)
    for path in bundle.path, tmp_path / "theirs.tar.gz":
        cause = report(path)["findings"][0]
        assert (cause["rule"], cause["severity"]) == ("vault-no-active-node", "critical")


def test_a_sealed_vault_is_the_finding_although_it_gives_no_profile(tmp_path):
    with servers.vault(tmp_path / "vault") as vault:
        vault.json("/v1/sys/seal", method="PUT")
        cause = next(iter(findings(tmp_path, vault).values()))
    assert (cause["title"], cause["severity"]) == ("Vault is sealed", "critical")
    assert "vault operator unseal" in cause["advice"]


def test_prometheus_with_many_mistakes(tmp_path):
    nowhere = f"127.0.0.1:{servers.free_ports(1)[0]}"
    rules = servers.written(tmp_path / "rules.yml", {"groups": [
        {"name": "failing", "rules": [{"record": "clash", "expr": "vector(1) or vector(2) * on() {__name__=~'.+'}"}]},
        {"name": "firing", "rules": [{"alert": "Always", "expr": "vector(1)"}, {"record": "one", "expr": "vector(1)"}]},
    ]})
    config = {
        "global": {"evaluation_interval": "100ms"}, "rule_files": [str(rules)],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [nowhere]}]}]},
        "remote_write": [{"url": f"http://{nowhere}",
                          "queue_config": {"max_samples_per_send": 5, "max_backoff": "50ms"}}],
    }
    with servers.prometheus(tmp_path / "server", "--rules.alert.resend-delay", "100ms", config=config) as prometheus:
        (tmp_path / "server/prometheus.yml").write_text("global: [")
        prometheus.process.send_signal(signal.SIGHUP)
        wait_for_rules(tmp_path, prometheus, "prometheus-bad-configuration", "prometheus-rules-failing",
                       "prometheus-remote-write-failing", "prometheus-alerts-undelivered")
