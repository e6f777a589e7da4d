"""Finding a target, getting to it, and keeping tokens to the one that they are for."""

import base64
import re
import signal
import socket
from pathlib import Path

import pytest

from support import mock, services
from support.collecting import Bundle, collect, collecting, debug
from support.programs import DEBUG, ROOT, from_conda, need_root, run
from support.servers import clean_environment, free_ports

TOKEN = "correct-horse-battery"
LIGHT = ("--capture=heap", "--interval=1s")
AS_CONSUL = {"/": mock.answer(200, "Consul Agent")}


def sent(server, header):
    return {request.headers[header] for request in server.requests if request.route == "/debug/pprof/heap"}


def was_sent(server, text):
    return any(text in f"{request.path} {request.headers}" for request in server.requests)


def test_a_unix_socket(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unix")
    with services.start("awkward", "-network=unix", f"-listen={folder}/s") as service:
        bundle = collect(folder, f"unix://{folder}/s")
        assert bundle.json("*/system.json")["process"]["pid"] == service.pid
    assert bundle.entries("cpu")


def test_ipv6(tmp_path):
    in_own_network(tmp_path, awkward_on(7000, "[::1]") + '"$@"', "[::1]:7000", *LIGHT)
    assert Bundle(tmp_path / "b.tgz").target["address"] == "[::1]:7000"


@pytest.mark.parametrize("path", ["/admin", "/admin/", "/admin/debug/pprof/heap?debug=1"])
def test_a_path_prefix(tmp_path, path):
    with services.start("awkward", "-prefix=/admin") as service:
        bundle = collect(tmp_path, service.url + path, *LIGHT)
    assert bundle.target["address"] == f"{service.address}/admin" and bundle.entries("heap")


@pytest.mark.parametrize("by_flag", [True, False])
def test_a_proxy(tmp_path, by_flag):
    with mock.serve() as proxy:
        url = f"http://me:{TOKEN}@{proxy.address}"
        bundle = collect(tmp_path, "service.invalid:6060", *LIGHT, *(["--proxy", url] if by_flag else []),
                         env={} if by_flag else {"http_proxy": url})
        assert {request.path.split("/")[2] for request in proxy.requests} == {"service.invalid:6060"}
        assert sent(proxy, "Proxy-Authorization") == {"Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode()}
    assert bundle.entries("heap") and not bundle.target["local"] and not bundle.holds(TOKEN)


def test_the_environment_s_proxy_is_not_used_for_loopback(tmp_path):
    with mock.serve() as proxy, mock.serve() as server:
        collect(tmp_path, server.address, *LIGHT, env={"http_proxy": proxy.address})
        assert proxy.requests == []
        assert re.fullmatch(r"cprof-debug/\d+\.\d+\.\d+", *sent(server, "User-Agent"))


def test_a_closed_port_is_exit_2_and_leaves_nothing(tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert debug(address, status=2, cwd=tmp_path).stderr == (
        f"cprof-debug: {address}: can't connect: Connection refused; "
        "check the address, and that the service is running. If it has died, --log-file, --unit or --include collect "
        "what is left\n")
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_does_not_speak_http_is_exit_2_where_its_process_is_out_of_sight(tmp_path):
    with mock.serve() as server:
        server.finish_request = lambda connection, _: connection.sendall(b"SSH-2.0-x\r\n") or connection.recv(9999)
        assert "does not speak HTTP" in debug(f"http://{server.address}/proxied", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("way", ["flag", "file", "variable"])
def test_a_bearer_token(tmp_path, way):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    flags = {"flag": ["--token", TOKEN], "file": ["--token-file", tmp_path / "token"], "variable": []}[way]
    echo = {"/debug/vars": lambda request: request.answer(200, {"heard": request.headers["Authorization"][7:]}),
            "/metrics": lambda request: request.answer(200, "up 1\n"),
            "/debug/pprof/mutex": lambda request: request.answer(500, f"what is {TOKEN}?")}
    with mock.serve(echo) as server:
        bundle = collect(tmp_path, server.address, *flags, env={} if flags else {"CPROF_TOKEN": TOKEN}, status=1)
        assert sent(server, "Authorization") == {f"Bearer {TOKEN}"}
    assert bundle.json("*/expvar.json")["heard"] and "what is" in bundle.messages and not bundle.holds(TOKEN)


@pytest.mark.parametrize("in_url", [True, False])
def test_a_product_is_detected_behind_basic_auth(tmp_path, in_url):
    expected = "Basic " + base64.b64encode(f"me:{TOKEN}@".encode()).decode()

    def guarded(request):
        routes = {**mock.GO, **AS_CONSUL}
        allowed = request.headers["Authorization"] == expected
        (routes.get(request.route, routes["*"]) if allowed else mock.answer(401))(request)
    with mock.serve(base={"*": guarded}) as server:
        target = f"http://me:{TOKEN}%40@{server.address}" if in_url else server.address
        bundle = collect(tmp_path, target, *LIGHT, env={} if in_url else {"CPROF_BASIC_AUTH": f"me:{TOKEN}@"})
    assert bundle.target["service"] == "consul" and bundle.entries("heap") and not bundle.holds(TOKEN)


def test_secrets_are_wiped_from_the_process_s_arguments(tmp_path):
    with mock.serve() as server:
        with collecting(tmp_path, f"http://me:{TOKEN}@{server.address}", f"-token={TOKEN}", "--basic-auth",
                        f"me:{TOKEN}") as collection:
            collection.wait_for_message("snapshot 1 of")
            arguments = Path(f"/proc/{collection.process.pid}/cmdline").read_text()
            assert not collection.finish(signal=signal.SIGINT).holds(TOKEN)
    assert TOKEN not in arguments and server.address in arguments


def test_a_token_does_not_follow_a_redirect(tmp_path):
    with mock.serve() as elsewhere:
        away = mock.answer(307, Location=f"http://{elsewhere.address}/debug/pprof/heap")
        with mock.serve({**AS_CONSUL, "/debug/pprof/heap": away}) as server:
            collect(tmp_path, server.address, *LIGHT, env={"CONSUL_HTTP_TOKEN": TOKEN}, status=1)
            assert sent(server, "X-Consul-Token") == {TOKEN}
        assert elsewhere.requests == []


def test_a_product_s_token_goes_to_no_other_product(tmp_path):
    (tmp_path / ".vault-token").write_text(TOKEN)
    with mock.serve() as server:
        collect(tmp_path, server.address, *LIGHT, env={
            "CONSUL_HTTP_TOKEN": TOKEN, "NOMAD_TOKEN": TOKEN, "HOME": tmp_path, "CONSUL_HTTP_AUTH": "me:secret"})
        assert not was_sent(server, TOKEN) and not was_sent(server, "Authorization")


def test_a_product_s_token_goes_to_no_other_address_than_its_own(tmp_path):
    with mock.serve({**AS_CONSUL, "/debug/pprof/heap": mock.answer(403)}) as other, mock.serve(AS_CONSUL) as own:
        bundle = collect(tmp_path, other.address, own.address, *LIGHT, status=1,
                         env={"CONSUL_HTTP_TOKEN": TOKEN, "CONSUL_HTTP_ADDR": f"localhost:{own.server_port}"})
        assert not was_sent(other, TOKEN) and sent(own, "X-Consul-Token") == {TOKEN}
    assert "not sent, because CONSUL_HTTP_ADDR names another address" in bundle.messages


def test_a_pod_that_wants_a_token_behind_the_api_server_s_proxy(tmp_path):
    prefix = "/api/v1/namespaces/shop/pods/web:8500/proxy"
    with mock.serve(base={"*": mock.answer(401)}) as server:
        bundle = collect(tmp_path, f"http://{server.address}{prefix}", "--service=consul", "--token", TOKEN, *LIGHT,
                         status=1)
        assert {name for request in server.requests for name, value in request.headers.items() if TOKEN in value} == {
            "Authorization"}
    assert "proxy removes the Authorization header. Run kubectl port-forward" in bundle.messages


def test_variables_name_the_target_in_their_order(tmp_path):
    names = ["CPROF_TARGET", "CONSUL_HTTP_ADDR", "VAULT_ADDR", "NOMAD_ADDR"]
    with mock.serve() as server:
        for first, service in enumerate(["a service", "consul", "vault", "nomad"]):
            done = debug("--dry-run", env={name: f"http://{server.address}/{name}" for name in names[first:]})
            assert f"taken from {names[first]}" in done.stderr
            assert f"{service} at {server.address}/{names[first]}:" in done.stdout


def in_own_network(folder, script, *arguments):
    """Runs a shell script where nothing else listens or runs. In it, "$@" is a short collection into b.tgz."""
    need_root("for a network of its own")
    collection = [DEBUG, "-d", "1s", "-o", "b.tgz", *arguments]
    return run("unshare", "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", f"ip link set lo up; {script}",
               "sh", *collection, cwd=folder, env=clean_environment(CHECKPOINT_DISABLE=1))


def awkward_on(port, host="127.0.0.1"):
    return f'{services.build("awkward")} -listen "{host}:{port}" >{port} & until [ -s {port} ]; do sleep 0.1; done; '


def test_with_no_target_the_usual_ports_are_tried(tmp_path):
    consul = (f"{from_conda('consul')} agent -dev -hcl 'disable_update_check = true' >consul.log & "
              "until grep -q 'Synced node info' consul.log; do sleep 0.1; done; ")
    done = in_own_network(tmp_path, consul + awkward_on(6060) + awkward_on(7000) + '"$@"', *LIGHT)
    assert "127.0.0.1:8500 is listening, the usual port of consul" in done.stderr
    assert [(target["address"], target["service"]) for target in Bundle(tmp_path / "b.tgz").manifest["targets"]] == [
        ("127.0.0.1:8500", "consul"), ("127.0.0.1:6060", "go")]
    assert (tmp_path / "7000").read_text() == "127.0.0.1:7000\n"


def test_a_stranger_on_a_usual_port_is_left_alone_and_gets_no_token(tmp_path):
    stranger = awkward_on(9090).replace("-listen", "-prefix=/elsewhere -listen")
    done = in_own_network(tmp_path, stranger + '"$@"', "--token", TOKEN)
    assert "127.0.0.1:9090 is no product that is known here" in done.stderr
    assert "/heap" not in (tmp_path / "9090").read_text() and Bundle(tmp_path / "b.tgz").target["service"] == ""


def test_with_nothing_listening_the_machine_alone_is_collected(tmp_path):
    assert "from this machine alone" in in_own_network(tmp_path, '"$@"').stderr
    bundle = Bundle(tmp_path / "b.tgz")
    assert bundle.target["local"] and bundle.target["name"] == socket.gethostname() and bundle.named("*/system.json")


def test_pid_says_which_process_is_behind_the_address(tmp_path):
    with mock.serve() as server, services.start("awkward") as service:
        bundle = collect(tmp_path, server.address, "--pid", service.pid, "--capture=heap,host")
        assert bundle.target["local"] and bundle.json("*/system.json")["process"]["pid"] == service.pid


def test_a_user_s_file_adds_a_product(tmp_path):
    (tmp_path / "shop.yaml").write_text("""
        name: shop
        environment: {token: SHOP_KEY}
        token: {header: X-Shop-Key}
        profiles: {path: /debug/pprof, lacks: [trace]}
        documents:
          - {capture: agent, path: /about, file: about.json, version: build.number}
        redact: ['card-(\\d+)']
    """)
    with mock.serve({"/about": mock.answer(200, {"build": {"number": "7.1"}, "last": "card-4111"})}) as server:
        bundle = collect(tmp_path, server.address, "--service", tmp_path / "shop.yaml", env={"SHOP_KEY": TOKEN})
        assert sent(server, "X-Shop-Key") == {TOKEN} and not was_sent(server, "/trace")
    assert (bundle.target["service"], bundle.target["version"]) == ("shop", "7.1")
    assert bundle.json("about.json")["last"] == "card-****"
    assert bundle.said("absent", "trace") == "shop does not offer it"


@pytest.mark.parametrize("service", sorted(path.stem for path in (ROOT / "collect/services").glob("*.yaml")))
def test_a_dry_run_sends_nothing_and_lists_every_request(tmp_path, service):
    def anything(request):
        route = "/debug/pprof/" + request.route.split("/")[-1]
        mock.GO.get(route, mock.answer(200, {}))(request)
    with mock.serve(base={"*": anything}) as server:
        options = [server.address, "--service", service, "--since=1h", "--interval=1s"]
        plan = debug(*options, "--duration=1s", "--dry-run", cwd=tmp_path).stdout
        assert server.requests == [] and list(tmp_path.iterdir()) == []
        bundle = collect(tmp_path, *options, status=(0, 1))
    assert {request.path for request in server.requests} <= set(re.findall(r" GET (\S+)", plan))
    assert {re.sub(r".*/", "<snapshot>/", name) for name in bundle.files} <= set(re.findall(r"^  (\S+)", plan, re.M))
