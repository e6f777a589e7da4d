"""Which targets are sent a token. Every token here is made up."""

import sys

import pytest

from support import mock
from support.collecting import collect, debug
from support.programs import DEBUG, ROOT, need_root, run
from support.servers import clean_environment

TOKEN = "correct-horse-battery"
LIGHT = ("--capture=heap", "--interval=1s")
AS_CONSUL = {"/": mock.answer(200, "Consul Agent"), "/debug/pprof/heap": mock.answer(403)}
AS_VAULT = {"/v1/sys/seal-status": mock.answer(200, {"sealed": False}), "*": mock.answer(403)}
NOBODY, VAULT_UID = 65534, 4242


def url(server):
    return f"http://{server.address}"


def got(server, token=TOKEN):
    return any(token in str(request.headers) for request in server.requests)


def test_a_given_token_goes_to_the_product_that_takes_one_and_not_to_a_go_service_beside_it(tmp_path):
    with mock.serve(AS_CONSUL) as consul, mock.serve() as go:
        collect(tmp_path, go.address, consul.address, "--token", TOKEN, *LIGHT, status=1)
        assert got(consul) and not got(go)


def test_a_given_token_goes_to_every_target_of_one_product(tmp_path):
    with mock.serve() as first, mock.serve() as second:
        collect(tmp_path, first.address, second.address, "--token", TOKEN, *LIGHT)
        assert got(first) and got(second)


@pytest.mark.parametrize("other", [AS_VAULT, {"/debug/pprof/": mock.answer(401)}], ids=["vault", "guarded"])
def test_a_token_that_could_be_for_either_of_two_products_goes_to_neither(tmp_path, other):
    with mock.serve(AS_CONSUL) as consul, mock.serve(other) as second:
        bundle = collect(tmp_path, consul.address, second.address, "--token", TOKEN, *LIGHT, status=1)
        assert not got(consul) and not got(second)
    assert "in CONSUL_HTTP_TOKEN" in bundle.messages
    assert "not sent, because it could be for consul or for" in bundle.messages


def test_a_token_s_form_says_whose_it_is_and_the_other_product_gets_its_own(tmp_path):
    token = "hvs.MadeUpForThisTest"
    with mock.serve(AS_CONSUL) as consul, mock.serve(AS_VAULT) as vault:
        collect(tmp_path, consul.address, vault.address, *LIGHT, status=1,
                env={"CPROF_TOKEN": token, "CONSUL_HTTP_TOKEN": TOKEN})
        assert got(vault, token) and not got(vault)
        assert got(consul) and not got(consul, token)


def test_a_password_goes_only_to_the_product_that_asks_for_one(tmp_path):
    with mock.serve(AS_CONSUL) as consul, mock.serve(base={"*": mock.answer(401)}) as guarded:
        collect(tmp_path, consul.address, guarded.address, "--basic-auth", "ann:made-up", *LIGHT, status=1)
        assert got(guarded, "Basic") and not got(consul, "Basic")


def test_consul_s_token_file_goes_before_its_variable(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    with mock.serve(AS_CONSUL) as consul:
        collect(tmp_path, consul.address, *LIGHT, status=1,
                env={"CONSUL_HTTP_TOKEN": "stale-token", "CONSUL_HTTP_TOKEN_FILE": tmp_path / "token"})
        assert got(consul) and not got(consul, "stale-token")


def test_vault_s_agent_is_used_before_its_server_and_the_token_is_for_both(tmp_path):
    with mock.serve(AS_VAULT) as agent, mock.serve(AS_VAULT) as server, mock.serve(AS_VAULT) as other:
        variables = {"VAULT_AGENT_ADDR": url(agent), "VAULT_ADDR": url(server), "VAULT_TOKEN": TOKEN}
        collect(tmp_path, *LIGHT, status=1, env=variables)
        assert got(agent) and not server.requests
        collect(tmp_path, url(server), url(other), *LIGHT, status=1, env=variables)
        assert got(server) and not got(other)


@pytest.mark.parametrize("newer_is_set", [False, True])
def test_vault_s_older_proxy_variable_counts_unless_the_newer_is_set(tmp_path, newer_is_set):
    with mock.serve(AS_VAULT) as vault, mock.serve() as older, mock.serve() as newer:
        variables = {"VAULT_HTTP_PROXY": url(older), "VAULT_PROXY_ADDR": url(newer) if newer_is_set else ""}
        debug("--duration=1s", "--output", tmp_path / "bundle.tar.gz", *LIGHT, status=(0, 1, 2),
              env={"VAULT_ADDR": url(vault), **variables})
        assert (bool(older.requests), bool(newer.requests), vault.requests) == (not newer_is_set, newer_is_set, [])


@pytest.mark.parametrize("address_is_set", [False, True])
def test_vault_s_headers_go_only_to_vault_and_are_masked(tmp_path, address_is_set):
    echo = {**AS_VAULT, "/v1/sys/pprof/heap": mock.answer(500, f"the gateway saw {TOKEN}")}
    with mock.serve(echo) as vault, mock.serve() as go:
        variables = {"VAULT_HEADERS": f'{{"X-Gateway": "Key {TOKEN}"}}', "VAULT_ADDR": url(vault) * address_is_set}
        bundle = collect(tmp_path, url(vault), go.address, *LIGHT, status=1, env=variables)
        assert got(vault) and not got(go)
        probe = next(request for request in vault.requests if request.path == "/v1/sys/seal-status")
        assert (TOKEN in str(probe.headers)) == address_is_set
    assert bundle.holds("the gateway saw") and not bundle.holds(TOKEN)


@pytest.mark.parametrize("headers", [f"X-Key: {TOKEN}", f'{{"X-Key": "{TOKEN}\\r\\nHost: b"}}', f'{{"a {TOKEN}": ""}}',
                                     '{"X-Key": 1}'])
def test_invalid_vault_headers_are_refused_without_being_shown(tmp_path, headers):
    with mock.serve(AS_VAULT) as vault:
        done = debug("--output", tmp_path / "bundle.tar.gz", status=2,
                     env={"VAULT_ADDR": url(vault), "VAULT_HEADERS": headers})
        assert not got(vault)
    assert "VAULT_HEADERS: " in done.stderr and TOKEN not in done.stderr


# Listens on Vault's port as each of the given users in turn, and prints "UID TOKEN" for each request. The next user
# takes the port over after the first request that has a token.
LISTENER = """
import functools, os, sys, threading
from support import mock

def answer(uid, request):
    os.write(1, f"{uid} {request.headers['X-Vault-Token']}\\n".encode())
    request.answer(200 if "seal-status" in request.path else 403, {"sealed": False}, Connection="close")
    if request.headers["X-Vault-Token"] and uid != uids[-1]:
        moved.set()

uids = [int(word) for word in sys.argv[1:]]
for uid in uids:
    moved = threading.Event()
    os.seteuid(0 if os.environ["BIND_AS_ROOT"] else uid)
    with mock.serve(base={"*": functools.partial(answer, uid)}, port=8200):
        os.seteuid(uid)
        os.write(1, f"{uid} ready\\n".encode())
        moved.wait()
    os.seteuid(0)
"""


def discover(folder, uids, *arguments, bind_as_root=""):
    """Runs the collector in a network of its own. Returns its messages, and the listener's lines."""
    need_root("for a network of its own, and listeners of other users")
    (folder / ".vault-token").write_text(TOKEN)
    (folder / "passwd").write_text(f"root:x:0:0::/:\nvault:x:{VAULT_UID}:{VAULT_UID}::/:\n")
    script = f"""
        ip link set lo up
        mount --bind passwd /etc/passwd
        {sys.executable} -c "$LISTENER" {" ".join(map(str, uids))} >seen &
        until [ -s seen ]; do sleep 0.1; done
        "$@" """
    done = run("unshare", "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script, "sh",
               DEBUG, "--capture=agent", "-o", "b.tgz", *arguments, cwd=folder, status=1,
               env=clean_environment(HOME=folder, LISTENER=LISTENER, PYTHONPATH=ROOT / "tests", SUDO_UID=0,
                                     BIND_AS_ROOT=bind_as_root))
    return done.stderr, set((folder / "seen").read_text().splitlines())


@pytest.mark.parametrize("uid", [0, VAULT_UID])
def test_a_found_token_goes_to_a_found_port_of_root_or_of_the_product_s_account(tmp_path, uid):
    _, seen = discover(tmp_path, [uid], "-d1s")
    assert f"{uid} {TOKEN}" in seen


@pytest.mark.parametrize("arguments, bind_as_root", [([], ""), ([], "yes"), (["--token", TOKEN], "")])
def test_no_token_goes_to_a_found_port_of_another_user(tmp_path, arguments, bind_as_root):
    messages, seen = discover(tmp_path, [NOBODY], "-d1s", *arguments, bind_as_root=bind_as_root)
    assert seen == {f"{NOBODY} ready", f"{NOBODY} None"}
    assert "the port belongs to another user; if you trust it, name 127.0.0.1:8200" in messages


def test_naming_another_user_s_port_sends_the_token(tmp_path):
    _, seen = discover(tmp_path, [NOBODY], "-d1s", "127.0.0.1:8200")
    assert f"{NOBODY} {TOKEN}" in seen


def test_a_user_who_takes_a_found_port_over_during_the_run_gets_no_token(tmp_path):
    _, seen = discover(tmp_path, [0, NOBODY], "-d3s", "-i1s")
    assert {f"0 {TOKEN}", f"{NOBODY} ready"} <= seen and f"{NOBODY} {TOKEN}" not in seen
