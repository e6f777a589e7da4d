"""The product rules on real servers with real faults, in our bundles and in those of the products' own tools.
test_collect_products.py holds that the rules are quiet at rest."""

import base64
import json
import re
import signal
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import clusters, faults, servers, vendors
from support.collecting import collect, collecting
from support.programs import from_conda, report, run, triage
from support.servers import wait_until

# The rules call 250ms slow.
FSYNC_SECONDS = 0.3
# Nomad's tool reads the JSON windows, and ours the Prometheus text. With these, neither has to wait ten seconds.
NOMAD_TELEMETRY = """telemetry {
    prometheus_metrics = true
    in_memory_collection_interval = "1s"
    in_memory_retention_period = "1m"
}"""


def with_effects(findings):
    for finding in findings:
        yield finding
        yield from with_effects(finding["effects"])


def findings_in(bundle):
    """By rule, the likeliest cause first."""
    return {finding["rule"]: finding for finding in with_effects(report(bundle)["findings"])}


def token_of(server):
    return {"CPROF_TOKEN": server.token} if server.token else {}


def cprof(folder, server, seconds):
    """Collects as the functions in support.vendors do. The state of the machine that runs the tests is left out."""
    return collect(folder, server.url, "--capture=-host", duration=f"{seconds}s", status=(0, 1),
                   env=token_of(server)).path


def new_folder(parent):
    return Path(tempfile.mkdtemp(dir=parent))


def findings(folder, server, tool=cprof, seconds=1):
    return findings_in(tool(new_folder(folder), server, seconds))


def expect(folder, server, rules, tools=(cprof,), seconds=3):
    """Each tool's findings, once all of `rules` are among them. The fault must last: what has to be counted during a
    capture may take a slow machine more than one."""
    def with_tool(tool):
        deadline = time.monotonic() + 120
        while not set(rules) <= set(found := findings(folder, server, tool, seconds)):
            assert time.monotonic() < deadline, f"{tool.__name__} gave only {list(found)}"
        return found
    with ThreadPoolExecutor() as pool:
        return list(pool.map(with_tool, tools))


def expect_critical(folder, server, rule, tools=(cprof,)):
    """The first capture of each tool has `rule` as its first finding."""
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda tool: findings(folder, server, tool), tools))
    for found in results:
        assert (next(iter(found)), found[rule]["severity"]) == (rule, "critical")
    return results


def fail_over(folder, server, leader, has_new_leader, vendor=None):
    """Kills the leader while `server` is being collected, and returns each tool's findings."""
    ours, theirs = new_folder(folder), new_folder(folder)
    with ThreadPoolExecutor() as pool, \
            collecting(ours, server.url, "--capture=-host", "--interval=500ms", env=token_of(server)) as collection:
        def await_snapshots():
            goal = len(collection.has("*/goroutine.prof")) + 2
            wait_until(lambda: len(collection.has("*/goroutine.prof")) >= goal, "two more snapshots")

        collection.wait_for_message("snapshot 1 of")
        if vendor:
            their_bundle = pool.submit(vendor, theirs, server, 10)
            wait_until(lambda: list(theirs.rglob("*.log")), "the vendor's tool to follow the log")
        await_snapshots()
        leader.process.kill()
        wait_until(has_new_leader, "a new leader")
        await_snapshots()
        bundles = [collection.finish(status=(0, 1), signal=signal.SIGTERM).path]
        if vendor:
            bundles.append(their_bundle.result())
    return [findings_in(bundle) for bundle in bundles]


def evidence(finding):
    return "\n".join(line["text"] for line in finding["evidence"])


def leader_first(nodes, is_leader):
    leader = wait_until(lambda: next(filter(is_leader, nodes), None), "a leader")
    return [leader, *(node for node in nodes if node is not leader)]


CONSUL_TOOLS = (cprof, vendors.consul)


def leads_consul(node):
    return node.json("/v1/agent/self")["Stats"]["consul"]["leader"] == "true"


def test_consul_loses_a_server_and_then_its_quorum(tmp_path):
    with clusters.consul(tmp_path) as (first, second, third):
        third.process.kill()
        wait_until(lambda: {"third": 4}.items() <= {m["Name"]: m["Status"]
                                                    for m in first.json("/v1/agent/members")}.items(), "the failure")
        ours, theirs = expect(tmp_path, first, ["consul-failed-members"], CONSUL_TOOLS, seconds=1)
        assert ours["consul-failed-members"]["severity"] == "warning"
        assert "third" in evidence(ours["consul-failed-members"])
        # Consul's own tool lists the WAN pool in place of the LAN's.
        assert theirs["consul-failed-members"]["title"] == "1 of Consul's 3 members failed"

        second.process.kill()
        first.wait_for("/v1/status/leader", '""')
        for found in expect_critical(tmp_path, first, "consul-no-leader", CONSUL_TOOLS):
            assert "consul-failed-members" in [each["rule"] for each in with_effects([found["consul-no-leader"]])]


def test_consul_fails_over(tmp_path):
    with clusters.consul(tmp_path) as nodes:
        leader, *followers = leader_first(nodes, leads_consul)
        # A current `consul debug` saves this table.
        table = run(from_conda("consul"), "operator", "raft", "list-peers", "-http-addr", leader.address,
                    env=servers.clean_environment()).stdout
        results = fail_over(tmp_path, followers[0], leader, lambda: any(map(leads_consul, followers)), vendors.consul)
    for found in results:
        assert found["leader-changed"]["severity"] == "warning" and "consul-no-leader" not in found
    servers.written(tmp_path / "table/listpeers.json", table)
    servers.written(tmp_path / "table/consul.log", leader.log.read_text())
    assert re.search(r"listpeers.json +1 record", triage("ls", tmp_path / "table").stdout)


def test_consul_on_a_slow_disk(tmp_path):
    with clusters.consul(tmp_path, {"performance": {"raft_multiplier": 5}}) as nodes:
        leader = leader_first(nodes, leads_consul)[0]
        with faults.slow_disk(leader, FSYNC_SECONDS), \
                faults.load(lambda client: leader.request(f"/v1/kv/{client}", "value", "PUT"), clients=10):
            expect(tmp_path, leader, ["consul-slow-commits"], CONSUL_TOOLS, seconds=10)


def test_consul_s_rate_limit_is_found_under_another_metrics_prefix(tmp_path):
    """The limit is so low that the collector's own probe is refused too."""
    config = {"telemetry": {"metrics_prefix": "acme", "prometheus_retention_time": "60s"}}
    with servers.consul(tmp_path / "server", config=config) as server:
        client_config = {**config, "server": False, "retry_join": [server.peer_address],
                         "data_dir": str(tmp_path / "client/data"), "limits": {"rpc_rate": 1, "rpc_max_burst": 1}}
        with servers.consul(tmp_path / "client", config=client_config) as client, \
                faults.load(lambda _: client.request("/v1/kv/key")):
            assert report(cprof(new_folder(tmp_path), client, 1))["bundle"]["targets"][0]["service"] == "consul"
            for found in expect(tmp_path, client, ["consul-rate-limited"], CONSUL_TOOLS):
                assert "limits.rpc_rate" in found["consul-rate-limited"]["advice"]


def put_in_etcd(server, key, size=3):
    pair = {"key": base64.b64encode(str(key).encode()).decode(), "value": base64.b64encode(bytes(size)).decode()}
    return server.request("/v3/kv/put", pair)


def test_etcd_fails_over_and_then_loses_its_quorum(tmp_path):
    def leads(node):
        return "\netcd_server_is_leader 1" in node.request("/metrics")[1]

    with clusters.etcd(tmp_path) as (old, *others):
        (found,) = fail_over(tmp_path, others[0], old, lambda: any(map(leads, others)))
        assert found["leader-changed"]["severity"] == "warning" and "etcd-no-leader" not in found

        leader, follower = leader_first(others, leads)
        expect(tmp_path, leader, ["etcd-member-unreachable"])

        follower.process.kill()
        leader.wait_for("/metrics", "\netcd_server_has_leader 0")
        expect_critical(tmp_path, leader, "etcd-no-leader")


def test_etcd_on_a_slow_disk(tmp_path):
    with servers.etcd(tmp_path) as etcd, faults.slow_disk(etcd, FSYNC_SECONDS), \
            faults.load(lambda client: put_in_etcd(etcd, client), clients=4):
        expect(tmp_path, etcd, ["etcd-slow-fsync"], seconds=12)


def test_etcd_refuses_writes_at_its_quota_and_until_the_alarm_is_disarmed(tmp_path):
    with servers.etcd(tmp_path, "--quota-backend-bytes", 16 << 20) as etcd:
        while "database space exceeded" not in (reply := put_in_etcd(etcd, "key", 100_000))[1]:
            assert reply[0] == 200, reply
        expect_critical(tmp_path, etcd, "etcd-database-full")

        _, deleted = etcd.request("/v3/kv/deleterange", {"key": base64.b64encode(b"key").decode()})
        revision = json.loads(deleted)["header"]["revision"]
        assert etcd.request("/v3/kv/compaction", {"revision": revision, "physical": True})[0] == 200
        assert etcd.request("/v3/maintenance/defragment", {})[0] == 200
        with faults.load(lambda client: put_in_etcd(etcd, client), clients=1):
            (found,) = expect(tmp_path, etcd, ["etcd-refused-writes"])
        assert found["etcd-refused-writes"]["severity"] == "critical" and "etcd-database-full" not in found


NOMAD_TOOLS = (cprof, vendors.nomad)


def test_nomad_fails_over_and_then_loses_its_quorum(tmp_path):
    def leads(node):
        return node.json("/v1/agent/self")["stats"]["nomad"]["leader"] == "true"

    with clusters.nomad(tmp_path) as nodes:
        for node in nodes:
            wait_until(lambda: node.request("/v1/operator/raft/configuration")[1].count('"Voter":true') == 3, "voters")
        old, *others = leader_first(nodes, leads)
        for found in fail_over(tmp_path, others[0], old, lambda: any(map(leads, others)), vendors.nomad):
            assert found["leader-changed"]["severity"] == "warning" and "nomad-no-leader" not in found

        leader, follower = leader_first(others, leads)
        leader.wait_for("/v1/agent/members", '"failed"')
        for found in expect(tmp_path, leader, ["nomad-failed-servers"], NOMAD_TOOLS, seconds=1):
            assert found["nomad-failed-servers"]["title"] == "1 of Nomad's 3 servers failed"

        leader.process.kill()
        wait_until(lambda: follower.json("/v1/agent/self")["stats"]["nomad"]["leader_addr"] == "", "no leader")
        expect_critical(tmp_path, follower, "nomad-no-leader", NOMAD_TOOLS)


def test_nomad_on_a_slow_disk(tmp_path):
    def write(client):
        nomad.request(f"/v1/var/{client}", {"Items": {"time": str(time.time())}}, "PUT")

    with servers.nomad(tmp_path, config=NOMAD_TELEMETRY) as nomad, faults.slow_disk(nomad, FSYNC_SECONDS), \
            faults.load(write, clients=10):
        expect(tmp_path, nomad, ["nomad-slow-commits"], NOMAD_TOOLS, seconds=5)


def test_nomad_refuses_a_client_with_too_many_connections(tmp_path):
    """The client has an address of its own, so the limit leaves the tools alone."""
    def connect():
        return socket.create_connection((nomad.host, nomad.port), source_address=("127.0.0.2", 0))

    config = "limits { http_max_conns_per_client = 30 }\n" + NOMAD_TELEMETRY
    with servers.nomad(tmp_path, config=config) as nomad:
        held = [connect() for _ in range(30)]
        with faults.load(lambda _: connect().close()):
            expect(tmp_path, nomad, ["nomad-connections-refused"], NOMAD_TOOLS)
    for connection in held:
        connection.close()


VAULT_TOOLS = (cprof, vendors.vault)


def health(node):
    return node.request("/v1/sys/health")[0]


def test_vault_fails_over_and_then_loses_its_quorum(tmp_path):
    def has_failed_over():
        return sorted(map(health, others)) == [200, 429] and old.url not in others[0].request("/v1/sys/leader")[1]

    with clusters.vault(tmp_path) as (old, *others):
        (found,) = fail_over(tmp_path, others[0], old, has_failed_over)
        assert found["leader-changed"]["severity"] == "warning" and "vault-no-active-node" not in found

        active, standby = leader_first(others, lambda node: health(node) == 200)
        for found in expect(tmp_path, active, ["peer-unreachable"], VAULT_TOOLS):
            assert found["peer-unreachable"]["severity"] == "warning"

        active.process.kill()
        wait_until(lambda: health(standby) == 474, "the status 474")
        assert "HTTP 474" not in triage("ls", cprof(new_folder(tmp_path), standby, 1)).stdout
        expect_critical(tmp_path, standby, "vault-no-active-node", VAULT_TOOLS)


def test_vault_steps_down_without_waiting_for_the_collector(tmp_path):
    """The log stream and the CPU profile would each hold it up for a minute or more."""
    with servers.new_vault(tmp_path, f'"raft" {{ path = "{tmp_path}" }}') as vault:
        servers.initialise_vault(vault)
        with collecting(tmp_path, vault.url, "--capture=logs,cpu", "--interval=1m", env=token_of(vault)) as collection:
            def running():
                return vault.request("/v1/sys/in-flight-req")[1]

            wait_until(lambda: "sys/monitor" in running() and "pprof/profile" in running(), "the long requests")
            start = len(vault.log.read_text())
            vault.json("/v1/sys/step-down", method="PUT")
            wait_until(lambda: "pre-seal teardown complete" in vault.log.read_text()[start:], "Vault", timeout=40)
            bundle = collection.finish(status=(0, 1), signal=signal.SIGTERM)
    assert "cut short" in bundle.said("notes", "logs") and bundle.named("*/profile.prof")


def test_vault_on_a_slow_disk(tmp_path):
    with servers.new_vault(tmp_path, f'"raft" {{ path = "{tmp_path}" }}') as vault:
        servers.initialise_vault(vault)
        with faults.slow_disk(vault, FSYNC_SECONDS), \
                faults.load(lambda client: vault.request(f"/v1/cubbyhole/{client}", {"a": "b"}, "PUT"), clients=10):
            expect(tmp_path, vault, ["vault-slow-storage"], VAULT_TOOLS, seconds=10)


def test_vault_refuses_requests_over_a_quota(tmp_path):
    with servers.vault(tmp_path) as vault:
        vault.json("/v1/sys/quotas/rate-limit/cubbyhole", {"rate": 1, "path": "cubbyhole/"})
        with faults.load(lambda _: vault.request("/v1/cubbyhole/key")):
            expect(tmp_path, vault, ["vault-rate-limited"], VAULT_TOOLS, seconds=5)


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
        expect(tmp_path, prometheus, ["prometheus-bad-configuration", "prometheus-rules-failing",
                                      "prometheus-remote-write-failing", "prometheus-alerts-undelivered"])
