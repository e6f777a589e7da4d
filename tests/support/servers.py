"""Starts real servers on loopback, each on free ports and with its data in a folder of the test's.

    with servers.consul(tmp_path, acl=True) as consul:
        run(DEBUG, consul.url, env=clean_environment(CONSUL_HTTP_TOKEN=consul.token))

Each takes more configuration or arguments, and is killed when its block ends. Its output is in `server.log`.
"""

import json
import os
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.programs import from_conda, from_debian, run

SERVER_NAME = "server.test"


def clean_environment(**variables):
    """This environment without the addresses, tokens and proxies of whoever runs the tests."""
    foreign = ("CONSUL_", "VAULT_", "NOMAD_", "ETCD", "CPROF_TARGET", "CPROF_TOKEN", "CPROF_BASIC_AUTH", "KUBE",
               "CPROF_UPLOAD")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(foreign) and not k.lower().endswith("_proxy")}
    return {**kept, "HOME": "/nonexistent", **{name: str(value) for name, value in variables.items()}}


def free_ports(count):
    """Free ports below the kernel's ephemeral range, from a block that is reserved for this process."""
    ports = []
    while len(ports) < count:
        free_ports.next = getattr(free_ports, "next", -1) + 1
        port = 10000 + (os.getpid() % 220) * 100 + free_ports.next % 100
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                ports.append(port)
            except OSError:
                continue
    return ports


def wait_until(condition, what, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


@dataclass
class Certificates:
    ca: Path
    cert: Path  # valid only for SERVER_NAME; also usable as a client certificate
    key: Path


def certificates(folder):
    made = Certificates(folder / "ca.pem", folder / "cert.pem", folder / "key.pem")
    request = [from_debian("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    run(*request, "-subj", "/CN=test CA", "-keyout", folder / "ca.key", "-out", made.ca)
    run(*request, "-subj", f"/CN={SERVER_NAME}", "-keyout", made.key, "-out", made.cert, "-CA", made.ca,
        "-CAkey", folder / "ca.key", "-addext", f"subjectAltName=DNS:{SERVER_NAME}",
        "-addext", "basicConstraints=CA:false")
    return made


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log: Path
    scheme: str = "http"
    token: str = None  # has all permissions
    tls: Certificates = None
    peer_address: str = None  # what another server of the cluster joins
    host: str = "127.0.0.1"

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    @property
    def url(self):
        return f"{self.scheme}://{self.address}"

    def request(self, path, body=None, method=None):
        """The status and the text of the reply, or 0 and the error. A `body` is sent as JSON."""
        context = ssl._create_unverified_context()
        if self.tls:
            context.load_cert_chain(self.tls.cert, self.tls.key)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=context))
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with opener.open(request, timeout=60) as reply:
                return reply.status, reply.read().decode(errors="replace")
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode(errors="replace")
        except OSError as error:
            return 0, str(error)

    def json(self, path, body=None, method=None):
        status, text = self.request(path, body, method)
        assert status // 100 == 2, f"{path}: {status} {text}"
        return json.loads(text) if text else None

    def wait_for(self, path, words=""):
        def ready():
            assert self.process.poll() is None, f"the server exited:\n{self.log.read_text()[-3000:]}"
            status, text = self.request(path)
            return status == 200 and words in text
        wait_until(ready, f"{self.url}{path}")


@contextmanager
def started(folder, command, port, environment=None, **facts):
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "server.log"
    variables = clean_environment(CHECKPOINT_DISABLE=1, HOME=folder, **(environment or {}))
    with open(log, "ab") as output, subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                                     stdout=output, stderr=output, env=variables) as process:
        try:
            yield Server(process, port, log, **facts)
        finally:
            process.kill()


def written(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(settings if isinstance(settings, str) else json.dumps(settings))
    return path


@contextmanager
def consul(folder, *arguments, config=None, acl=False, tls=False, leader=True, environment=None):
    """`agent -dev`. With `tls` it has only HTTPS, and wants a client's certificate."""
    api, rpc, lan, wan = free_ports(4)
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "node_name": f"node-{api}", "bind_addr": "127.0.0.1", "enable_debug": True, "disable_update_check": True,
        "ports": {"http": api, "server": rpc, "serf_lan": lan, "serf_wan": wan, "dns": -1, "grpc": -1},
        "telemetry": {"prometheus_retention_time": "60s"}, "connect": {"enabled": False}, "log_level": "info",
    }
    facts = {"peer_address": f"127.0.0.1:{lan}"}
    if acl:
        facts["token"] = str(uuid.uuid4())
        settings["acl"] = {"enabled": True, "default_policy": "deny",
                           "tokens": {"master": facts["token"], "agent": facts["token"]}}
    if tls:
        made = certificates(folder)
        facts.update(scheme="https", tls=made)
        settings["ports"].update(http=-1, https=api)
        settings.update(ca_file=str(made.ca), cert_file=str(made.cert), key_file=str(made.key),
                        verify_incoming_https=True, limits={"https_handshake_timeout": "120s"})
    file = written(folder / "consul.json", {**settings, **(config or {})})
    command = [from_conda("consul"), "agent", "-dev", "-config-file", file, *arguments]
    with started(folder, command, api, environment, **facts) as server:
        server.wait_for("/v1/status/leader", "127.0.0.1" if leader else "")
        if acl and leader:
            server.wait_for("/v1/acl/token/self")
        yield server


@contextmanager
def new_vault(folder, storage, config="", listener="", environment=None):
    api, cluster = free_ports(2)
    file = written(folder / "vault.hcl", f"""
        storage {storage}
        listener "tcp" {{
            address = "127.0.0.1:{api}"
            cluster_address = "127.0.0.1:{cluster}"
            tls_disable = true
            {listener}
        }}
        api_addr = "http://127.0.0.1:{api}"
        cluster_addr = "https://127.0.0.1:{cluster}"
        disable_mlock = true
        {config}
    """)
    with started(folder, [from_conda("vault"), "server", "-config", file], api, environment) as server:
        server.wait_for("/v1/sys/seal-status")
        yield server


def initialise_vault(server):
    """Leaves it unsealed and active, and returns the request that unseals it."""
    keys = server.json("/v1/sys/init", {"secret_shares": 1, "secret_threshold": 1}, "PUT")
    unseal = ("/v1/sys/unseal", {"key": keys["keys"][0]}, "PUT")
    server.json(*unseal)
    server.token = keys["root_token"]
    server.wait_for("/v1/sys/health")
    return unseal


@contextmanager
def vault(folder, config="", listener="", environment=None):
    """Initialised and unsealed. `config` and `listener` are lines of HCL."""
    with new_vault(folder, '"inmem" {}', config, listener, environment) as server:
        initialise_vault(server)
        yield server


@contextmanager
def vault_pair(folder, listener=""):
    """An active node, whose listener has those lines, and its standby."""
    def node(name, lines):
        return new_vault(folder / name, f'"raft" {{ path = "{folder / name}" }}', listener=lines)
    with node("active", listener) as active, node("standby", "") as standby:
        unseal = initialise_vault(active)
        standby.json("/v1/sys/storage/raft/join", {"leader_api_addr": active.url}, "POST")
        standby.json(*unseal)
        standby.wait_for("/v1/sys/leader", active.url)
        yield active, standby


@contextmanager
def nomad(folder, *arguments, config="", acl=False, debug=True, expect=1, environment=None):
    """A server with no client, so it looks at no cloud. With `expect` above 1 it does not wait for a leader."""
    api, rpc, serf, nowhere = free_ports(4)
    file = written(folder / "nomad.hcl", f"""
        name = "node-{api}"
        data_dir = "{folder}/data"
        bind_addr = "127.0.0.1"
        enable_debug = {json.dumps(debug)}
        disable_update_check = true
        ports {{ http = {api}, rpc = {rpc}, serf = {serf} }}
        advertise {{ http = "127.0.0.1", rpc = "127.0.0.1", serf = "127.0.0.1" }}
        server {{ enabled = true, bootstrap_expect = {expect} }}
        acl {{ enabled = {json.dumps(acl)} }}
        consul {{
            address = "127.0.0.1:{nowhere}"
            auto_advertise = false
            server_auto_join = false
            client_auto_join = false
        }}
        vault {{ address = "http://127.0.0.1:{nowhere}" }}
        {config}
    """)
    command = [from_conda("nomad"), "agent", "-config", file, *arguments]
    with started(folder, command, api, environment, peer_address=f"127.0.0.1:{serf}") as server:
        server.wait_for(*(("/v1/status/leader", "127.0.0.1") if expect == 1 else ("/v1/metrics",)))
        if acl:
            server.token = server.json("/v1/acl/bootstrap", method="POST")["SecretID"]
        yield server


@contextmanager
def etcd(folder, *arguments, pprof=True, environment=None):
    api, peer = free_ports(2)
    client_url, peer_url = f"http://127.0.0.1:{api}", f"http://127.0.0.1:{peer}"
    command = [from_debian("etcd"), "--data-dir", folder / "data", "--logger", "zap",
               "--listen-client-urls", client_url, "--advertise-client-urls", client_url,
               "--listen-peer-urls", peer_url, "--initial-advertise-peer-urls", peer_url,
               "--initial-cluster", f"default={peer_url}", *(["--enable-pprof"] if pprof else []), *arguments]
    with started(folder, command, api, environment) as server:
        server.wait_for("/health", "true")
        yield server


@contextmanager
def prometheus(folder, *arguments, config=None, environment=None):
    (api,) = free_ports(1)
    file = written(folder / "prometheus.yml", config or {"global": {"scrape_interval": "15s"}})
    command = [from_conda("prometheus"), "--config.file", file, "--storage.tsdb.path", folder / "data",
               "--web.listen-address", f"127.0.0.1:{api}", *arguments]
    with started(folder, command, api, environment) as server:
        server.wait_for("/-/ready")
        yield server


@contextmanager
def kube_apiserver(folder, *arguments, environment=None):
    """With an etcd of its own. Its certificate is `tls.cert`, and its token an administrator's."""
    program = from_conda("kube-apiserver")
    (api,) = free_ports(1)
    token = uuid.uuid4().hex
    tokens = written(folder / "tokens.csv", f"{token},admin,1,system:masters\n")
    made = certificates(folder)
    with ExitStack() as stack:
        store = stack.enter_context(etcd(folder / "etcd"))
        command = [program, "--etcd-servers", store.url, "--secure-port", api, "--bind-address", "127.0.0.1",
                   "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
                   "--tls-cert-file", made.cert, "--tls-private-key-file", made.key, "--token-auth-file", tokens,
                   "--authorization-mode", "RBAC", "--service-cluster-ip-range", "10.0.0.0/24",
                   "--service-account-key-file", made.cert, "--service-account-signing-key-file", made.key,
                   "--service-account-issuer", f"https://127.0.0.1:{api}", *arguments]
        server = stack.enter_context(started(folder, command, api, environment, scheme="https", token=token, tls=made))
        server.wait_for("/readyz", "ok")
        yield server
