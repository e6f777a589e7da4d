"""--selector, through a real API server. support/clusters.py says what stands in for the kubelet."""

import base64
import json
import re
import signal
import time
import sys
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone

import pytest
import yaml

from support import clusters, mock, servers, services
from support.collecting import Bundle, collect, collecting, debug
from support.programs import DEBUG, ROOT, report, run
from support.servers import SERVER_NAME, clean_environment, wait_until

pytestmark = pytest.mark.xdist_group("kubernetes")

MIN_RBAC_RULES = yaml.safe_load(re.search(r"```yaml\n(apiVersion: rbac.*?)```", (ROOT / "docs/fleets.md").read_text(),
                                          re.S)[1])["rules"]
ADDRESSES = clusters.Kubernetes.POD_ADDRESSES
SHOP = ("--selector", "app=shop")
LIGHT = ("--capture=heap",)
PLANTED = "not-a-word-that-redaction-knows"


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    services.build("bookshelf")
    with ExitStack() as stack:
        cluster = stack.enter_context(clusters.kubernetes(tmp_path_factory.mktemp("kube")))
        for number, address in enumerate(ADDRESSES[:3]):
            stack.enter_context(services.start("bookshelf", "-listen", f"{address}:7000",
                                               *(["-goroutine-pileup"] if number else [])))
            cluster.add_pod(f"shop-{number}", {"app": "shop"}, address, {"grpc": 9000, "pprof": 7000},
                            restarts=int(number == 0), environment=[PLANTED])
        cluster.token = cluster.account("least", MIN_RBAC_RULES)
        yield cluster


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def configured(kube, folder, user=None):
    trust = {"certificate-authority-data": encoded(kube.api.certificates.ca), "tls-server-name": SERVER_NAME}
    return {"KUBECONFIG": clusters.kubeconfig(folder / "config", kube.api.url, user or {"token": kube.token}, **trust)}


def lines(bundle, path):
    return [line.split(" ", 1)[1] for line in bundle.files[path].decode().splitlines()]


def test_one_pod_is_chosen_by_its_name(kube, tmp_path):
    bundle = collect(tmp_path, "--pod", "shop-1", *LIGHT, duration="1s", env=configured(kube, tmp_path))
    assert [target["name"] for target in bundle.manifest["targets"]] == ["shop-1"]


def test_the_least_rights_give_profiles_and_logs(kube, tmp_path):
    kube.log("shop-0", "fatal error: out of memory", previous=True, ago=600)
    kube.log("shop-1", "long before", ago=600)
    kube.log("shop-1", f"level=error msg=refused by={kube.token}", ago=5)
    bundle = collect(tmp_path, *SHOP, "--since=1m", duration="4s", env=configured(kube, tmp_path))
    assert [(target["name"], target["service"]) for target in bundle.manifest["targets"]] == [
        (f"shop-{number}", "go") for number in range(3)]
    for number in range(3):
        for file in ("profile.prof", "trace.out", "*/heap.prof", "*/goroutine.txt", "*/metrics.prom"):
            assert bundle.named(f"targets/shop-{number}/{file}")
    assert lines(bundle, "targets/shop-0/pod-previous.log") == ["fatal error: out of memory"]
    assert [line[:23] for line in lines(bundle, "targets/shop-1/pod.log")] == ["level=error msg=refused"]
    assert bundle.json("targets/shop-0/pod.json")["last_state"]["terminated"]["reason"] == "OOMKilled"
    assert not bundle.holds(kube.token[-40:]) and not bundle.holds(PLANTED)

    (pileup,) = [finding for finding in report(bundle.path)["findings"] if finding["kind"] == "goroutine-pileup"]
    assert {finding["target"] for finding in [pileup, *pileup["alike"]]} == {"shop-1", "shop-2"}


@pytest.mark.parametrize("resource, status, words", [
    ("pods", 2, "It takes a Role with list on pods"),
    ("pods/proxy", 1, "shop-0, shop-1 and shop-2: the API server refuses to pass requests on to it"),
    ("pods/log", 1, "it takes get on pods/log"),
])
def test_each_of_those_rights_is_needed_and_named(kube, tmp_path, resource, status, words):
    rules = [{**rule, "resources": kept} for rule in MIN_RBAC_RULES
             if (kept := [name for name in rule["resources"] if name != resource])]
    token = kube.account(f"without-{resource.replace('/', '-')}", rules if resource != "pods" else [
        {**rules[0], "resources": ["services"]}, *rules])
    done = debug(*SHOP, "-d1s", "--capture=heap,logs", "-o", tmp_path / "b.tgz", status=status,
                 env=configured(kube, tmp_path, {"token": token}))
    assert done.stderr.count(words) == 1


def test_a_restart_during_the_run_and_the_pods_events_are_findings(kube, tmp_path):
    kube.add_pod("failing", {"app": "failing"}, ADDRESSES[0], {"pprof": 7000}, environment=[PLANTED])
    variables = configured(kube, tmp_path)
    with collecting(tmp_path, "-l", "app=failing", "--capture=agent,heap", env=variables) as collection:
        wait_until(lambda: collection.has("pod.json"), "the pod's first state")
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
        pod = kube.api.json("/api/v1/namespaces/shop/pods/failing")
        pod["status"]["containerStatuses"][0].update(
            restartCount=1, lastState={"terminated": {"exitCode": 137, "reason": "Error", "finishedAt": now}})
        kube.api.json("/api/v1/namespaces/shop/pods/failing/status", pod, "PUT")
        kube.api.json("/api/v1/namespaces/shop/events", {
            "metadata": {"name": "failing.1"},
            "involvedObject": {"kind": "Pod", "name": "failing", "namespace": "shop"},
            "type": "Warning", "reason": "Unhealthy", "message": "Liveness probe failed", "firstTimestamp": now})
        bundle = collection.finish(signal=signal.SIGINT)
    finding = report(bundle.path)["findings"][0]
    assert (finding["title"], finding["severity"]) == (f"Container failing/app exited at {now[11:19]} UTC", "critical")
    assert [effect["evidence"][0]["text"] for effect in finding["effects"]] == ["Liveness probe failed"]
    assert not bundle.holds(PLANTED)


def test_a_log_has_each_line_once_across_a_restart(kube, tmp_path):
    kube.add_pod("restarting", {"app": "restarting"}, ADDRESSES[0], {"pprof": 7000})
    kube.log("restarting", "first")
    with collecting(tmp_path, "-l", "app=restarting", "--capture=logs", "--since=5m", "--interval=300ms",
                    env=configured(kube, tmp_path)) as collection:
        def polls():
            return kube.kubelet.count("/containerLogs/shop/restarting/app")
        wait_until(lambda: polls() > 3, "a few polls")
        collection.process.send_signal(signal.SIGSTOP)
        kube.log("restarting", "dying")
        kube.logs["restarting", True] = kube.logs.pop(("restarting", False))
        collection.process.send_signal(signal.SIGCONT)
        before = polls()
        wait_until(lambda: polls() > before + 3, "more polls")
        kube.log("restarting", "born again")
        bundle = collection.finish(signal=signal.SIGINT)
    assert lines(bundle, "pod.log") == ["first", "dying", "born again"]


def test_a_port_on_the_pods_loopback_is_told_with_the_way_in_and_the_log_still_comes(kube, tmp_path):
    kube.add_pod("shy", {"app": "shy"}, ADDRESSES[3], {"debug": 6060})
    kube.log("shy", "listening on 127.0.0.1:6060")
    bundle = collect(tmp_path, "-l", "app=shy", "--since=5m", env=configured(kube, tmp_path), status=1)
    assert bundle.messages.count("connection refused") == 1
    assert "`kubectl port-forward -n shop shy 6060`, and then `cprof-debug localhost:6060`" in bundle.messages
    assert bundle.target["service"] == "" and lines(bundle, "pod.log") == ["listening on 127.0.0.1:6060"]


def test_a_pod_that_is_down_gives_its_last_lines_and_its_previous_containers(kube, tmp_path):
    kube.add_pod("crashing", {"app": "crashing"}, ADDRESSES[3], {"debug": 6060}, restarts=3)
    kube.log("crashing", "the last words", ago=3600)
    kube.log("crashing", "the words before", previous=True, ago=7200)
    bundle = collect(tmp_path, "-l", "app=crashing", env=configured(kube, tmp_path), status=1)
    assert lines(bundle, "pod.log") == ["the last words"] and lines(bundle, "pod-previous.log") == ["the words before"]
    assert bundle.json("pod.json")["restarts"] == 3


def test_a_pods_memory_limit_decides_which_profiles_it_gets(kube, tmp_path):
    with services.start("awkward", "-listen", f"{ADDRESSES[3]}:7001", "-goroutines=50000") as service:
        held = int(re.search(rb"# Sys = (\d+)", services.get(service, "/debug/pprof/heap?debug=1"))[1])
        kube.add_pod("tight", {"app": "tight"}, ADDRESSES[3], {"pprof": 7001}, memory=f"{(held >> 20) + 16}Mi")
        bundle = collect(tmp_path, "-l", "app=tight", "--capture=heap,goroutine", "--interval=2s", duration="2s",
                         env=configured(kube, tmp_path))
    assert "is left before its limit" in bundle.said("absent", "goroutine") and not bundle.named("*/goroutine.prof")


def test_a_pod_that_wants_a_bearer_token_gets_none_and_the_proxy_is_blamed(kube, tmp_path):
    kube.add_pod("guarded", {"app": "guarded"}, ADDRESSES[4])
    with mock.serve(base={"*": mock.answer(401)}, host=ADDRESSES[4], port=6060) as pod:
        bundle = collect(tmp_path, "-l", "app=guarded", *LIGHT, env=configured(kube, tmp_path), status=1)
    assert pod.requests and not any(kube.token in f"{request.path} {request.headers}" for request in pod.requests)
    assert "proxy removes the Authorization header. Run kubectl port-forward" in bundle.messages
    assert "kubeconfig" not in bundle.messages


def test_a_products_token_reaches_a_pod_only_on_request_and_the_clusters_never(kube, tmp_path):
    kube.add_pod("agent", {"app": "agent"}, ADDRESSES[5], {"http": 8500})

    def tokens_seen(*arguments, **variables):
        pod.requests.clear()
        collect(tmp_path, "-l", "app=agent", *LIGHT, *arguments, env={**configured(kube, tmp_path), **variables})
        return {request.headers["X-Consul-Token"] for request in pod.requests}
    with mock.serve({"/": mock.answer(200, "Consul Agent")}, host=ADDRESSES[5], port=8500) as pod:
        assert tokens_seen("--token=the-products", CONSUL_HTTP_TOKEN="for-another") == {None}
        assert tokens_seen("--trust-discovered", "--token=the-products") == {None, "the-products"}
        assert tokens_seen("--trust-discovered", CPROF_TOKEN=kube.token, CONSUL_HTTP_TOKEN="for-another") == {None}


def test_a_plugin_is_run_again_when_its_token_expires(kube, tmp_path):
    expiry = f"{datetime.now(timezone.utc) + timedelta(seconds=8):%Y-%m-%dT%H:%M:%SZ}"
    servers.written(tmp_path / "login.py", f"""if True:
        import json, os
        print(os.environ["KUBERNETES_EXEC_INFO"], file=open({str(tmp_path / "calls")!r}, "a"))
        print(json.dumps({{"status": {{"token": os.environ["GIVE"], "expirationTimestamp": "{expiry}"}}}}))""")
    user = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable,
                     "args": [str(tmp_path / "login.py")], "env": [{"name": "GIVE", "value": kube.token}],
                     "provideClusterInfo": True}}
    with collecting(tmp_path, *SHOP, *LIGHT, env=configured(kube, tmp_path, user)) as collection:
        collection.wait_for_message("collecting for")
        wait_until(lambda: len((tmp_path / "calls").read_text().splitlines()) > 1, "the renewal")
        bundle = collection.finish(signal=signal.SIGINT)
    spec = json.loads((tmp_path / "calls").read_text().splitlines()[0])["spec"]
    assert spec["cluster"]["server"] == kube.api.url and bundle.entries("heap") and not bundle.holds(kube.token)


def test_a_client_certificate_and_impersonation(kube, tmp_path):
    kube.api.json("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
        "metadata": {"name": "certified"}, "subjects": [{"kind": "User", "name": SERVER_NAME}],
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}})
    made = kube.api.certificates
    user = {"client-certificate-data": encoded(made.cert), "client-key-data": encoded(made.key)}
    environment = configured(kube, tmp_path, user)
    wait_until(lambda: debug(*SHOP, "--dry-run", env=environment, status=(0, 2)).returncode == 0, "the binding")
    bundle = collect(tmp_path, *SHOP, *LIGHT, "--include", environment["KUBECONFIG"], env=environment)
    assert len(bundle.entries("heap")) >= 3 and not bundle.holds(user["client-key-data"][100:140])
    lowly = configured(kube, tmp_path, {**user, "as": "nobody"})
    assert "refused (HTTP 403)" in debug(*SHOP, env=lowly, status=2).stderr


def test_inside_a_pod_its_service_account_is_used(kube, tmp_path):
    files = {"token": kube.token, "namespace": "shop", "ca.crt": kube.api.certificates.ca.read_text()}
    for name, text in files.items():
        servers.written(tmp_path / "kubernetes.io/serviceaccount" / name, text)
    script = 'mount -t tmpfs none /var/run && mkdir /var/run/secrets && cp -r kubernetes.io /var/run/secrets && "$@"'
    done = run("unshare", "--mount", "sh", "-c", script, "-", DEBUG, *SHOP, *LIGHT, "-d1s", "-o", "b.tgz",
               "--tls-server-name", SERVER_NAME, cwd=tmp_path,
               env=clean_environment(KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=kube.api.port))
    bundle = Bundle(tmp_path / "b.tgz", done.stderr)
    assert len({entry["target"] for entry in bundle.entries("heap")}) == 3 and not bundle.holds(kube.token)


@pytest.mark.parametrize("arguments, words", [
    (["-l", "app=shoe"], "no pod in the namespace shop matches app=shoe"),
    (["-l", "app in (shop"], "unable to parse requirement"),
    ([*SHOP, "--port", "admin"], 'none of the pods that match has a port called "admin"'),
    ([*SHOP, "--container", "ap"], 'none of the pods that match has a container called "ap"'),
    ([*SHOP, "--context", "tset"], 'no context is called "tset"'),
])
def test_a_wrong_choice_is_one_sentence(kube, tmp_path, arguments, words):
    (message,) = debug(*arguments, env=configured(kube, tmp_path), status=2, cwd=tmp_path).stderr.splitlines()
    assert words in message
