"""Clusters of three real servers, and a Kubernetes cluster with pods."""

import ctypes
import json
import os
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone

from support import mock, servers
from support.programs import from_conda, from_debian, need_root, run

NAMES = ("first", "second", "third")


@contextmanager
def consul(folder, config=None):
    """As on three machines, each has an address of its own, and all have the same port for their API."""
    with ExitStack() as stack:
        nodes = []
        api, rpc, lan, wan = servers.free_ports(4)
        for number, name in enumerate(NAMES, 1):
            host = f"127.0.0.{number}"
            file = servers.written(folder / name / "consul.json", {
                "node_name": name, "server": True, "bootstrap_expect": 3, "data_dir": str(folder / name / "data"),
                "bind_addr": host, "client_addr": host, "enable_debug": True, "disable_update_check": True,
                "ports": {"http": api, "server": rpc, "serf_lan": lan, "serf_wan": wan, "dns": -1, "grpc": -1},
                "retry_join": [node.peer_address for node in nodes], "retry_interval": "200ms",
                "performance": {"raft_multiplier": 1}, "autopilot": {"cleanup_dead_servers": False},
                "gossip_lan": {"probe_interval": "300ms", "probe_timeout": "200ms"}, **(config or {}),
            })
            command = [from_conda("consul"), "agent", "-config-file", file]
            nodes.append(stack.enter_context(servers.started(folder / name, command, api, host=host,
                                                             peer_address=f"{host}:{lan}")))
        for node in nodes:
            node.wait_for("/v1/status/leader", "127.0.0.")
        yield nodes


@contextmanager
def nomad(folder):
    """Each server has different ports, so the others can be reached only through the one that is given."""
    with ExitStack() as stack:
        nodes = [stack.enter_context(servers.nomad(folder / name, "-node", name, expect=3)) for name in NAMES]
        for node in nodes[1:]:
            node.json(f"/v1/agent/join?address={nodes[0].peer_address}", method="PUT")
        for node in nodes:
            node.wait_for("/v1/status/leader", "127.0.0.1")
            node.wait_for("/v1/agent/members", "third.global")
        yield nodes


@contextmanager
def vault(folder):
    """Three voters with integrated storage, the active one first. The standbys serve profiles and metrics too."""
    listener = """
        profiling { unauthenticated_pprof_access = true }
        telemetry { unauthenticated_metrics_access = true }
    """
    with ExitStack() as stack:
        nodes = []
        for name in NAMES:
            storage = f"""
                "raft" {{
                    path = "{folder / name}"
                    node_id = "{name}"
                    performance_multiplier = 2
                    autopilot_reconcile_interval = "1s"
                    autopilot_update_interval = "500ms"
                }}"""
            nodes.append(stack.enter_context(servers.new_vault(folder / name, storage.strip(), listener=listener)))
        active = nodes[0]
        unseal = servers.initialise_vault(active)
        active.json("/v1/sys/storage/raft/autopilot/configuration", {"server_stabilization_time": "1s"})
        for standby in nodes[1:]:
            standby.json("/v1/sys/storage/raft/join", {"leader_api_addr": active.url}, "POST")
            standby.json(*unseal)
            standby.token = active.token

        def voters():
            peers = active.json("/v1/sys/storage/raft/configuration")["data"]["config"]["servers"]
            return sum(peer["voter"] for peer in peers)
        servers.wait_until(lambda: voters() == 3, "three voters")
        # Once a later write is committed, so is the list of voters.
        active.json("/v1/sys/policies/acl/none", {"policy": "# nothing"}, "PUT")
        yield nodes


@contextmanager
def etcd(folder):
    """The leader comes first."""
    ports = {name: servers.free_ports(2) for name in NAMES}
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


@contextmanager
def own_network(*addresses):
    """Moves this thread, and what it starts, to a network namespace with only a loopback device and these addresses."""
    need_root("for a network namespace")
    clone_newnet = 0x40000000
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        assert libc.unshare(clone_newnet) == 0, os.strerror(ctypes.get_errno())
        try:
            run(from_debian("ip"), "-batch", "-",
                input="link set lo up\n" + "".join(f"address add {address}/32 dev lo\n" for address in addresses))
            yield
        finally:
            assert libc.setns(home.fileno(), clone_newnet) == 0


class Kubernetes:
    """A real API server, which authorises and proxies. What a kubelet would do is done here: a pod is a process
    that the test starts on the pod's address, its status is written through the API, and a mock serves its logs."""

    POD_ADDRESSES = [f"198.51.100.{number}" for number in range(1, 9)]  # the proxy refuses loopback

    def __init__(self, api, kubelet):
        self.api, self.kubelet = api, kubelet
        self.logs = {}  # by (pod, whether it is the previous container's): lines as (time, text)
        kubelet.routes["*"] = self.serve_log
        self.api.json("/api/v1/namespaces", {"metadata": {"name": "shop"}})
        self.api.json("/api/v1/namespaces/shop/serviceaccounts", {"metadata": {"name": "default"}})
        self.api.json("/api/v1/nodes", {"metadata": {"name": "node"}, "status": {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.server_port}}}})

    def add_pod(self, name, labels, address, ports=None, restarts=0, environment=(), memory=None):
        container = {"name": "app", "image": "shop", "env": [{"name": "A", "value": value} for value in environment],
                     "ports": [{"name": key, "containerPort": port} for key, port in (ports or {}).items()],
                     "resources": {"limits": {"memory": memory}} if memory else {}}
        pod = self.api.json("/api/v1/namespaces/shop/pods", {
            "metadata": {"name": name, "labels": labels},
            "spec": {"nodeName": "node", "containers": [{"name": "sidecar", "image": "mesh"}, container]}})
        ended = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}} if restarts else {}
        pod["status"].update(phase="Running", podIP=address, podIPs=[{"ip": address}], containerStatuses=[
            {"name": "app", "image": "shop", "imageID": "", "ready": True, "restartCount": restarts,
             "state": {"running": {}}, "lastState": ended}])
        self.api.json(f"/api/v1/namespaces/shop/pods/{name}/status", pod, "PUT")

    def log(self, pod, text, previous=False, ago=0):
        self.logs.setdefault((pod, previous), []).append((time.time() - ago, text))

    def serve_log(self, request):
        _, _, _, pod, container = request.route.split("/")
        previous = request.query.get("previous") == "true"
        if previous and (pod, True) not in self.logs:
            return request.answer(400, f'previous terminated container "{container}" in pod "{pod}" not found')
        since = time.time() - int(request.query.get("sinceSeconds", 10**9))
        if "sinceTime" in request.query:
            since = datetime.fromisoformat(request.query["sinceTime"].replace("Z", "+00:00")).timestamp()
        request.answer(200, "".join(
            f"{datetime.fromtimestamp(when, timezone.utc):%Y-%m-%dT%H:%M:%S.%f}000Z {text}\n"
            for when, text in self.logs.get((pod, previous), []) if when >= since and container == "app"))

    def account(self, name, rules):
        """The token of a new service account that has a Role with those rules."""
        rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/shop"
        self.api.json("/api/v1/namespaces/shop/serviceaccounts", {"metadata": {"name": name}})
        self.api.json(f"{rbac}/roles", {"metadata": {"name": name}, "rules": rules})
        self.api.json(f"{rbac}/rolebindings", {
            "metadata": {"name": name}, "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": "shop"}],
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}})
        review = {"spec": {"user": f"system:serviceaccount:shop:{name}", "resourceAttributes": {
            "namespace": "shop", "verb": rules[0]["verbs"][0], "resource": rules[0]["resources"][0]}}}
        servers.wait_until(lambda: self.api.json("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
                           ["status"]["allowed"], "the Role to take effect")
        return self.api.json(f"/api/v1/namespaces/shop/serviceaccounts/{name}/token", {"spec": {}})["status"]["token"]


def kubeconfig(path, server, user, **cluster):
    return servers.written(path, json.dumps({
        "current-context": "test", "users": [{"name": "me", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "ours", "user": "me", "namespace": "shop"}}],
        "clusters": [{"name": "ours", "cluster": {"server": server, **cluster}}]}))


@contextmanager
def kubernetes(folder):
    """Starts a cluster in its own network namespace. The API server identifies a client certificate by its common
    name."""
    with own_network(*Kubernetes.POD_ADDRESSES):
        with servers.kube_apiserver(folder, "--client-ca-file", folder / "ca.pem") as api:
            with mock.serve(tls=api.tls) as kubelet:
                api.certificates, api.tls = api.tls, None  # our own requests authenticate with the token
                yield Kubernetes(api, kubelet)
