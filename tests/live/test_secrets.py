"""Secrets are planted in real servers. Their masks show that they did reach the collector."""

import base64
import json
import os
import re
import urllib.request

import pytest

from support import servers, services
from support.leaks import assert_clean, collect, inflated, members, new_secret
from support.programs import DEBUG, from_conda, need_root, run, triage

MASK = "*" * len(new_secret())


def text_of(files, ending):
    return b"".join(inflated(content) for name, content in files.items() if name.endswith(ending)).decode()


def assert_json_is_valid(files):
    documents = [content for name, content in files.items() if name.endswith(".json") and name != "metrics.json"]
    assert len(documents) > 2
    for content in documents:
        json.loads(content)


def command_of(files):
    return json.loads(files[min(name for name in files if name.endswith("system.json"))])["process"]["command"]


def test_consul(tmp_path):
    join, header, meta, query, environment = planted = [new_secret() for _ in range(5)]
    gossip_key = base64.b64encode(os.urandom(32)).decode()
    config = {"http_config": {"response_headers": {"X-Api-Key": header}},
              "node_meta": {"database": f"postgres://ann:{meta}@db/shop"}}
    with servers.consul(tmp_path, "-encrypt", gossip_key, "-retry-join", f"provider=none user=ann password={join}",
                        config=config, acl=True, environment={"DB": environment}) as consul:
        def ask(*_):
            consul.request(f"/v1/kv/a?password={query}")
            consul.request(f"/v1/kv/{consul.token}")

        files = collect(tmp_path, consul.url, "--log-file", consul.log, "--since", "1h", meanwhile=ask,
                        planted=[*planted, gossip_key, consul.token], CONSUL_HTTP_TOKEN=consul.token)
    assert f"postgres://ann:{MASK}@db/shop" in text_of(files, "agent.json")
    assert f"/v1/kv/a?password={MASK}" in text_of(files, "consul.log")
    assert f"provider=none user=ann password={MASK}" in command_of(files)
    assert_json_is_valid(files)


def test_vault(tmp_path):
    address, header, environment = planted = [new_secret() for _ in range(3)]
    with servers.vault(tmp_path, config=f'cluster_name = "https://ann:{address}@vault.test"',
                       listener=f'custom_response_headers {{ "default" = {{ "X-Api-Key" = ["{header}"] }} }}',
                       environment={"DB": environment}) as vault:
        child = vault.json("/v1/auth/token/create", {})["auth"]["client_token"]
        vault.json("/v1/sys/audit/file", {"type": "file", "options": {"file_path": "stdout", "log_raw": "true"}})
        files = collect(tmp_path, vault.url, "--log-file", vault.log, "--since", "1h",
                        meanwhile=lambda *_: vault.json("/v1/auth/token/lookup", {"token": child}),
                        planted=[*planted, child, vault.token], VAULT_TOKEN=vault.token)
    assert f"https://ann:{MASK}@vault.test" in text_of(files, ".json")
    assert f'"token":"{"*" * len(child)}"' in text_of(files, "server.log")
    assert "vault.(*Core)" in text_of(files, "goroutine.txt")
    assert_json_is_valid(files)


def test_nomad(tmp_path):
    flag, header, query, environment = planted = [new_secret() for _ in range(4)]
    with servers.nomad(tmp_path, "-consul-token", flag, acl=True, environment={"DB": environment},
                       config=f'http_api_response_headers {{ "X-Api-Key" = "{header}" }}') as nomad:
        files = collect(tmp_path, nomad.url, meanwhile=lambda *_: nomad.request(f"/v1/jobs?token={query}"),
                        planted=[*planted, nomad.token], NOMAD_TOKEN=nomad.token)
        host = nomad.request("/v1/agent/host")[1]
    assert f'"X-Api-Key":"{MASK}"' in text_of(files, "agent.json")
    assert f"/v1/jobs?token={MASK}" in text_of(files, "nomad.log")
    assert command_of(files)[-2:] == ["-consul-token", MASK]
    assert_json_is_valid(files)

    masked = json.loads(run(DEBUG, "redact", "-", "-o", "-", input=host).stdout)
    assert json.loads(host)["Environment"]["DB"] == environment
    assert masked["Environment"]["DB"] == MASK


def test_etcd(tmp_path):
    cluster, proxy, environment = planted = [new_secret() for _ in range(3)]
    with servers.etcd(tmp_path, "--initial-cluster-token", cluster,
                      environment={"DB": environment, "ETCD_UPSTREAM": proxy}) as etcd:
        files = collect(tmp_path, etcd.url, "--log-file", etcd.log, "--since", "1h", planted=planted)
    assert f'"--initial-cluster-token","{MASK}"' in text_of(files, "expvar.json")
    assert f"ETCD_UPSTREAM={MASK}" in text_of(files, "server.log")
    assert_json_is_valid(files)


def test_prometheus(tmp_path):
    login, parameter, remote, environment = planted = [new_secret() for _ in range(4)]
    (nowhere,) = servers.free_ports(1)
    config = {"scrape_configs": [{"job_name": "shop", "params": {"api_key": [parameter]},
                                  "basic_auth": {"username": "ann", "password": login}}],
              "remote_write": [{"url": f"http://127.0.0.1:{nowhere}/write?token={remote}"}]}
    with servers.prometheus(tmp_path, config=config, environment={"DB": environment}) as prometheus:
        files = collect(tmp_path, prometheus.url, "--log-file", prometheus.log, "--since", "1h",
                        "--include", tmp_path / "prometheus.yml", planted=planted)
    assert f'/write?token={MASK}"' in text_of(files, "metrics.prom")
    assert re.search(rf"api_key:\\n +- {re.escape(MASK)}\\n", text_of(files, ".json"))
    assert f'"password": "{MASK}"' in text_of(files, "prometheus.yml")
    assert_json_is_valid(files)


def test_kube_apiserver(tmp_path):
    prefix, query, environment = planted = [new_secret() for _ in range(3)]
    with servers.kube_apiserver(tmp_path, "--etcd-prefix", f"/registry?password={prefix}", "-v", "3",
                                environment={"DB": environment}) as kube:
        key_line = kube.tls.key.read_text().splitlines()[1]
        files = collect(tmp_path, kube.url, "--ca-file", kube.tls.ca, "--tls-server-name", servers.SERVER_NAME,
                        "--log-file", kube.log, "--since", "1h", "--include", kube.tls.key,
                        "--include", tmp_path / "tokens.csv", meanwhile=lambda *_: kube.request(f"/api?token={query}"),
                        planted=[*planted, kube.token, key_line], CPROF_TOKEN=kube.token)
    assert f"/registry?password={MASK}" in command_of(files)
    assert f"/api?token={MASK}" in text_of(files, "server.log")
    assert text_of(files, "key.pem").splitlines()[:2] == ["-----BEGIN PRIVATE KEY-----", "*" * 64]
    assert_json_is_valid(files)


@pytest.mark.parametrize("way", ["--token={}", "CPROF_TOKEN={}"])
def test_neither_our_token_nor_a_password_on_a_command_line_is_kept(tmp_path, way):
    need_root("for a PID namespace, in which the process list is this test's alone")
    token, password = new_secret(), new_secret()
    before, after = ("", way.format(token)) if way.startswith("-") else (way.format(token), "")
    script = f"""
        {services.build("gossip")} -retry-join "provider=os user=ann password={password}" >address &
        until [ -s address ]; do :; done
        for ((i = 0; i < 20000; i++)); do :; done
        {before} {DEBUG} "$(cat address)" {after} --duration 1s --output bundle.tar.gz
        exit"""
    done = run("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script, cwd=tmp_path,
               env=servers.clean_environment(GOSSIP=new_secret()))
    files = members(tmp_path / "bundle.tar.gz")
    assert_clean({**files, "messages": done.stderr.encode()}, [token, password])
    kept = f"provider=os user=ann password={MASK}"
    assert command_of(files)[1:] == ["-retry-join", kept]
    assert kept in text_of(files, "expvar.json")
    assert ">address" not in text_of(files, "system.json")


@pytest.mark.parametrize("toolchain", ["debian", "conda"])
def test_profiles_and_traces_lose_their_secrets_and_nothing_else(tmp_path, toolchain):
    secret = new_secret()
    raw, masked = tmp_path / "raw", tmp_path / "masked"
    raw.mkdir()
    masked.mkdir()
    environment = servers.clean_environment(GOSSIP=secret, GODEBUG="tracebacklabels=1")
    with services.start("gossip", toolchain=toolchain, env=environment) as gossip:
        collected = collect(tmp_path, gossip.address, planted=[secret])
        for name, path in {"cpu.prof": "profile?seconds=1", "goroutine.prof": "goroutine", "heap.prof": "heap",
                           "trace.out": "trace?seconds=1", "goroutine.txt": "goroutine?debug=1"}.items():
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            (raw / name).write_bytes(opener.open(f"{gossip.url}/debug/pprof/{path}").read())
    assert f'token_count{{api_key="{MASK}",tenant="north"}} 31337' in text_of(collected, "metrics.prom")

    run(DEBUG, "redact", raw, "-o", tmp_path / "masked.tar.gz")
    for name, content in members(tmp_path / "masked.tar.gz").items():
        before = (raw / name).read_bytes()
        assert content[:2] == before[:2]
        assert inflated(content) == inflated(before).replace(secret.encode(), MASK.encode())
        (masked / name).write_bytes(content)
    assert MASK.encode() in inflated((masked / "goroutine.prof").read_bytes())

    def pprof(*arguments):
        return services.go("tool", "pprof", *arguments).stdout

    for name in ("cpu.prof", "goroutine.prof"):
        assert pprof("-top", masked / name) == pprof("-top", raw / name)
    assert "north" in pprof("-tags", masked / "goroutine.prof")
    before, after = (triage("folded", folder / "trace.out", "--profile=sched") for folder in (raw, masked))
    assert after.stdout == before.stdout != "" and after.stderr == ""
    if toolchain == "debian":  # later versions build their trace tool first, which takes a minute
        assert "user=ann password=" + MASK in services.go("tool", "trace", "-d", masked / "trace.out").stdout


def test_a_bundle_from_consul_debug_is_redacted_afterwards(tmp_path):
    secret = new_secret()
    with servers.consul(tmp_path, config={"node_meta": {"database": f"postgres://ann:{secret}@db"}}) as consul:
        run(from_conda("consul"), "debug", f"-http-addr={consul.address}", "-duration=10s", "-interval=5s",
            "-output=theirs", cwd=tmp_path, env=servers.clean_environment())
    run(DEBUG, "redact", tmp_path / "theirs.tar.gz", "-o", tmp_path / "masked.tar.gz")
    before, after = members(tmp_path / "theirs.tar.gz"), members(tmp_path / "masked.tar.gz")
    assert secret.encode() in before["agent.json"]
    assert {name: inflated(content) for name, content in after.items()} == {
        name: inflated(content).replace(secret.encode(), MASK.encode()) for name, content in before.items()}
