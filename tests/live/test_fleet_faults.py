"""Many targets, with the faults and the numbers that real servers won't give on demand."""

import re
import signal
import sys
from contextlib import ExitStack, contextmanager

import pytest

from support import clusters, mock, servers, services
from support.collecting import collect, collecting, debug
from support.programs import report

TOKEN = "a-token-for-the-cluster"


def nomad_relay(count, refuse_above=100, hung=()):
    """One agent that passes requests on to `count` clients, and answers 429 past its limit."""
    def relay(request):
        if request.server.connections > refuse_above:
            request.answer(429, Connection="close")
        elif request.query.get("node_id") in hung:
            mock.hang(request)
        elif request.route.endswith("/monitor"):
            request.wait()
        else:
            mock.GO.get(request.route.replace("/v1/agent", "/debug"), mock.GO["*"])(request)
    nodes = [{"ID": f"id-{n}", "Name": f"client-{n}", "Status": "ready", "Version": "1.9.0"} for n in range(count)]
    return {"*": relay, "/v1/nodes": mock.answer(200, nodes), "/v1/agent/self": mock.answer(200, {})}


NOMAD = ("--service=nomad", "--members=clients")


def collected(bundle, kind):
    return {entry["target"] for entry in bundle.entries(kind)}


def test_two_hundred_agents_behind_one_address_stay_under_its_limit_and_what_is_left_out_is_named(tmp_path):
    with mock.serve(base=nomad_relay(200)) as agent:
        bundle = collect(tmp_path, agent.address, *NOMAD, "--capture=cpu,goroutine,logs", "--interval=4s",
                         duration="4s", status=1)
        assert agent.max_connections <= 60  # 48, and some that the mock has yet to see closed
    names = {target["name"] for target in bundle.manifest["targets"]}
    without_cpu = {entry["target"] for entry in bundle.failed if entry["capture"] == "cpu"}
    assert len(names) == 201 and collected(bundle, "goroutine") == names
    assert collected(bundle, "cpu") and collected(bundle, "cpu") | without_cpu == names
    assert bundle.said("absent", "logs").count("too many targets share the connections") == 201 - 12
    assert "more: cpu: its turn did not come; raise --duration or --connections" in bundle.messages
    assert len(bundle.messages.splitlines()) < 15


def test_cpu_profiles_take_turns_so_that_each_target_has_one(tmp_path):
    with mock.serve(base=nomad_relay(7)) as agent:
        bundle = collect(tmp_path, agent.address, *NOMAD, "--capture=cpu", "--connections=8", "--interval=3s",
                         duration="6s")
    assert len(collected(bundle, "cpu")) == 8 and "CPU profiles take turns, 4 at a time" in bundle.messages


def test_refusals_are_asked_again_after_a_pause(tmp_path):
    routes, refused = nomad_relay(3), set()

    def busy_at_first(request):
        if (request.route, request.query.get("node_id")) in refused:
            return routes.get(request.route, routes["*"])(request)
        refused.add((request.route, request.query.get("node_id")))
        request.answer(429)
    with mock.serve(base={"*": busy_at_first}) as agent:
        bundle = collect(tmp_path, agent.address, *NOMAD, "--capture=heap", "--interval=4s", duration="4s")
    assert len(collected(bundle, "heap")) == 4


def test_targets_that_hang_behind_a_shared_address_cost_only_themselves(tmp_path):
    hung = {f"id-{number}" for number in range(8)}
    with mock.serve(base=nomad_relay(30, hung=hung)) as agent:
        with collecting(tmp_path, agent.address, *NOMAD, "--capture=heap,goroutine,mutex,block",
                        "--interval=10m") as collection:
            servers.wait_until(lambda: len(collection.has("targets/*/*/*.prof")) == 23 * 4, "the others' profiles")
            collection.process.send_signal(signal.SIGINT)
            collection.wait_for_message("interrupted")
            bundle = collection.finish(status=1, signal=signal.SIGINT)
    assert {entry["target"] for entry in bundle.failed} == {f"client-{number}" for number in range(8)}
    assert "no answer within" not in bundle.messages  # the others did not have to wait until those were given up


def test_a_list_with_dead_targets_tells_of_them_once(tmp_path):
    dead = [f"127.0.0.1:{port}" for port in servers.free_ports(6)]
    with mock.serve() as first, mock.serve() as second:
        text = "\r\n".join(["\ufeff# the shop", first.address, f"http://{second.address}  # new", first.address, *dead])
        bundle = collect(tmp_path, "--targets-file", "-", "--capture=heap,cpu", input=text, status=1)
    assert len(bundle.manifest["targets"]) == 8 and len(collected(bundle, "cpu")) == 2
    (told,) = [line for line in bundle.messages.splitlines() if "connect" in line]
    assert f"{dead[0]}, {dead[1]}, {dead[2]} and 3 more: can't connect" in told


@pytest.mark.parametrize("others, expected", [("bookshelf", 1), ("idle", 0)])
def test_only_the_same_program_is_a_peer(tmp_path, others, expected):
    rule = servers.written(tmp_path / "peers.yaml", "rules: [{id: has-peers, for: peers, when: count == 2, title: x}]")
    with services.start("bookshelf") as one, services.start(others) as two, services.start(others) as three:
        bundle = collect(tmp_path, one.address, two.address, three.address, "--capture=goroutine")
    assert sum(f["rule"] == "has-peers" for f in report(bundle.path, "--rules", rule)["findings"]) == expected


def test_this_machine_is_not_read_again_for_each_of_many_targets_on_it(tmp_path):
    with ExitStack() as stack:
        addresses = [stack.enter_context(services.start("idle")).address for _ in range(10)]
        bundle = collect(tmp_path, *addresses, "--capture=host", "--interval=1s")
    assert len(collected(bundle, "system")) == 8


def consul_members(*members):
    return {"/": mock.answer(200, "Consul Agent"), "/v1/agent/self": mock.answer(200, {"Config": {"NodeName": "a"}}),
            "/v1/agent/members": mock.answer(200, [{"Name": name, "Addr": host, "Status": 1, "Tags": {"role": "consul"}}
                                                   for name, host in members])}


@pytest.mark.parametrize("proven", [True, False])
def test_a_member_gets_the_token_where_the_users_own_ca_vouches_for_it(tmp_path, proven):
    made = servers.certificates(tmp_path)
    trust = ["--ca-file", made.ca, "--tls-server-name", servers.SERVER_NAME] if proven else ["--insecure"]
    routes = consul_members(("a", "127.0.0.1"), ("b", "127.0.0.2"))
    with mock.serve(routes, tls=made) as seed, mock.serve(routes, host="127.0.0.2", tls=made) as member:
        collect(tmp_path, f"https://{seed.address}", "--members=all", "--port", member.server_port, "--capture=heap",
                "--token", TOKEN, *trust)
    assert (TOKEN in {request.headers["X-Consul-Token"] for request in member.requests}) == proven


def test_members_that_have_no_address_of_their_own_are_left_out_by_name(tmp_path):
    with mock.serve(consul_members(("twin", "127.0.0.1"), ("a", "127.0.0.1"), ("odd", "127.0.0.1/x?"))) as seed:
        bundle = collect(tmp_path, seed.address, "--members=all", "--capture=heap", status=1)
    assert [target["name"] for target in bundle.manifest["targets"]] == ["a"]
    assert "twin is left out, as it shares its host" in bundle.messages
    assert "odd is left out, as the list has no usable address" in bundle.messages


def test_a_list_of_pods_is_read_page_by_page_and_again_when_it_has_expired(tmp_path):
    def pods(request):
        page = int(request.query.get("continue", "0 "))
        if request.number == 2:
            return request.answer(410)
        following = "" if page == 2 else f"{page + 1} "
        request.answer(200, {"kind": "PodList", "metadata": {"continue": following}, "items": [
            {"metadata": {"name": f"pod-{page}"}, "spec": {"containers": [{"name": "app"}]}}]})
    with mock.serve({"/api/v1/namespaces/shop/pods": pods}) as api:
        config = clusters.kubeconfig(tmp_path / "config", f"http://{api.address}", {"token": TOKEN})
        plan = debug("-l", "a=b", "--kubeconfig", config, "--service=go", "--dry-run").stdout
    assert [line.split()[2] for line in plan.splitlines() if line.startswith("go at")] == ["pod-0,", "pod-1,", "pod-2,"]
    assert not any(request.headers["Authorization"] for request in api.requests)


@pytest.mark.parametrize("plugin, words", [
    ({"command": "./absent", "installHint": "brew install it"}, "(No such file or directory); brew install it"),
    ({"command": "false"}, "plugin false: it failed; log in"),
    ({"command": "echo", "args": [TOKEN]}, "it printed no ExecCredential"),
    ({"command": "yes"}, "it printed more than 4.0 MiB"),
])
def test_a_plugin_that_gives_nothing_is_one_sentence(tmp_path, plugin, words):
    with mock.serve() as api:
        config = clusters.kubeconfig(tmp_path / "config", f"https://{api.address}",
                                     {"exec": {"apiVersion": "v1", "env": None, **plugin}})
        (message,) = debug("-l", "a=b", "--kubeconfig", config, status=2, cwd=tmp_path).stderr.splitlines()
    assert words in message and TOKEN not in message


SLOW_PLUGIN = """
import json, sys, time
from datetime import datetime, timedelta, timezone
from pathlib import Path

folder, lifetime = Path(sys.argv[1]), timedelta(seconds=int(sys.argv[2]))
if not (folder / "logged-in").exists():
    (folder / "logged-in").touch()
    status = {"token": "the-first-credential",
              "expirationTimestamp": (datetime.now(timezone.utc) + lifetime).isoformat()}
else:
    (folder / "renewing").touch()
    while not (folder / "may-finish").exists():
        time.sleep(0.05)
    status = {"token": "the-second-credential"}
print(json.dumps({"status": status}))
"""


@contextmanager
def slow_renewal(folder, lifetime):
    """Collects from a pod with a token that lasts `lifetime` seconds. The plugin's second run lasts until the `with`
    block ends. Yields the collection, and a function that counts the heap requests with the first token."""
    pod = "/api/v1/namespaces/shop/pods"
    heap = f"{pod}/web:6060/proxy/debug/pprof/heap"
    routes = {heap: mock.GO["/debug/pprof/heap"], pod: mock.answer(200, {"kind": "PodList", "items": [
        {"metadata": {"name": "web"}, "spec": {"containers": [{"name": "app"}]}}]})}
    plugin = {"apiVersion": "v1", "command": sys.executable, "args": ["-c", SLOW_PLUGIN, str(folder), str(lifetime)]}
    with mock.serve(routes, tls=servers.certificates(folder)) as api:
        def count(token="the-first-credential"):
            return sum(request.route == heap and request.headers["Authorization"] == f"Bearer {token}"
                       for request in list(api.requests))
        config = clusters.kubeconfig(folder / "config", f"https://{api.address}", {"exec": plugin},
                                     **{"insecure-skip-tls-verify": True})
        with collecting(folder, "-l", "a=b", "--kubeconfig", config, "--service=go", "--port=6060", "--capture=heap",
                        "--interval=1s") as collection:
            try:
                servers.wait_until((folder / "renewing").exists, "the renewal")
                yield collection, count
            finally:
                (folder / "may-finish").touch()
            servers.wait_until(lambda: count("the-second-credential"), "a request with the new token", timeout=30)
            bundle = collection.finish(signal=signal.SIGINT)
    assert "not renewed" not in bundle.messages


def test_requests_go_on_while_a_plugin_renews_a_valid_token(tmp_path):
    with slow_renewal(tmp_path, lifetime=12) as (_, count):
        before = count()
        servers.wait_until(lambda: count() >= before + 2, "two more requests", timeout=30)


def test_requests_wait_while_a_plugin_renews_an_expired_token(tmp_path):
    with slow_renewal(tmp_path, lifetime=3) as (collection, count):
        before, snapshot = count(), 0
        while snapshot < before + 4:
            progress = re.search(r"snapshot (\d+) of", collection.process.stderr.readline())
            assert collection.process.poll() is None
            if progress:
                snapshot = int(progress[1])
        assert count() <= before + 1  # one may have been on its way


@pytest.mark.parametrize("routes, arguments, words", [
    ({}, ["--members=all"], "go does not list its members"),
    (consul_members(("a", "127.0.0.1")), ["--members=server"], '"server" matches none of its members'),
    (consul_members(), ["--members=servers"], "A token sees those where it has node:read"),
    ({**consul_members(), "/v1/agent/self": mock.answer(403)}, ["--members=all"], "Pass a token with agent:read"),
    (nomad_relay(1000), NOMAD, "one run takes 1000 targets at most"),
    ({}, ["--namespace=shop"], "go with --selector"),
    ({}, ["--selector=a=b"], "no kubeconfig was found, and this is no pod"),
    ({}, ["--connections=2"], "--connections must be from 8"),
])
def test_a_fleet_that_cannot_be_listed_is_one_sentence(tmp_path, routes, arguments, words):
    with mock.serve(routes) as seed:
        (message,) = debug(seed.address, *arguments, status=2, cwd=tmp_path).stderr.splitlines()
    assert words in message
