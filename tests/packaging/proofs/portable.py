"""The portable cprof-debug, alone in a root and run by nobody. `tests/fresh-root portable` gives this a network of its
own, in which it may take port 53."""

import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager

import pytest

from support import servers
from support.collecting import Bundle
from support.programs import ROOT, from_debian, run
from support.servers import SERVER_NAME

KIT = max((ROOT / "build/packages").glob("cprof-debug-*-relink.tar.gz"), key=os.path.getmtime)
PORTABLE = KIT.with_name(KIT.name.removesuffix("-relink.tar.gz"))
TRIAGE = ROOT / "build/release/bin/cprof-triage"
NOBODY = 65534


class Root:
    def __init__(self, path):
        self.path = path
        self.add("/cprof-debug", PORTABLE)
        (path / "out").mkdir()
        os.chown(path / "out", NOBODY, NOBODY)
        path.chmod(0o755)

    def add(self, name, content):
        file = self.path / name.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content.read_bytes())
        file.chmod(0o755)

    @contextmanager
    def with_proc(self):
        (self.path / "proc").mkdir()
        run("mount", "-t", "proc", "proc", self.path / "proc")
        try:
            yield
        finally:
            run("umount", self.path / "proc")

    def debug(self, *arguments, env=None, status=0):
        chroot = [from_debian("chroot"), f"--userspec={NOBODY}:{NOBODY}", self.path]
        return run(*chroot, "/cprof-debug", *arguments, env=env or {}, status=status)

    def collect(self, *arguments, **options):
        done = self.debug("-d", "2s", "-o", "/out/bundle.tar.gz", "--force", *arguments, **options)
        return Bundle(self.path / "out/bundle.tar.gz", done.stderr)

    def reaches(self, *arguments, **options):
        return self.collect("--capture", "heap", *arguments, **options).named("*/heap.prof")

    def refusal(self, *arguments, **options):
        return self.debug("-d", "1s", "-o", "/out/none.tar.gz", *arguments, status=2, **options).stderr


@pytest.fixture
def root(tmp_path):
    return Root(tmp_path / "root")


@pytest.fixture(scope="module", autouse=True)
def own_network():
    assert run("ip", "-oneline", "link", "show", "up").stdout == "", "run this as `tests/fresh-root portable`"
    run("ip", "link", "set", "lo", "up")


@pytest.fixture(scope="module")
def consul(tmp_path_factory):
    with servers.consul(tmp_path_factory.mktemp("consul")) as server:
        yield server


@pytest.fixture(scope="module")
def name_server(tmp_path_factory):
    command = [from_debian("dnsmasq"), "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts",
               "--listen-address=127.0.0.53", "--bind-interfaces", f"--host-record={SERVER_NAME},127.0.0.1"]
    with servers.started(tmp_path_factory.mktemp("dns"), command, 53) as server:
        servers.wait_until(lambda: "started" in server.log.read_text(), "dnsmasq")
        yield "nameserver 127.0.0.53\nsearch test\n"


@contextmanager
def tls_prometheus(folder, made, **settings):
    tls = {"cert_file": str(made.cert), "key_file": str(made.key), **settings}
    web = servers.written(folder / "web.yml", {"tls_server_config": tls})
    (port,) = servers.free_ports(1)
    command = [servers.from_conda("prometheus"), "--config.file", servers.written(folder / "empty.yml", {}),
               "--storage.tsdb.path", folder / "data", "--web.listen-address", f"127.0.0.1:{port}",
               "--web.config.file", web]
    with servers.started(folder, command, port, scheme="https", tls=made) as server:
        server.wait_for("/-/ready")
        yield server


@pytest.fixture(scope="module")
def tls13(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    with tls_prometheus(folder, servers.certificates(folder), min_version="TLS13") as server:
        yield server


def test_it_is_under_five_million_bytes():
    assert PORTABLE.stat().st_size < 5_000_000


def test_it_collects_from_consul_with_nothing_beside_it(root, consul):
    bundle = root.collect(consul.address, status=(0, 1))
    assert bundle.target["service"] == "consul"
    assert {entry["capture"] for entry in bundle.failed} <= {"host"}
    assert run(TRIAGE, bundle.path).stdout.startswith("consul 1.")
    assert "consul/agent" in run(TRIAGE, "top", bundle.path, "--profile", "goroutine", "--full-names", "--cum").stdout


def test_it_names_the_functions_of_a_process_outside_its_root(root):
    busy = subprocess.Popen(["bash", "-c", "while :; do :; done"], user=NOBODY, group=NOBODY, cwd="/")
    try:
        with root.with_proc():
            bundle = root.collect("--pid", busy.pid)
    finally:
        busy.kill()
    assert "execute_command" in run(TRIAGE, "top", bundle.path, "--profile", "cpu", "--cum").stdout


def test_it_samples_the_allocations_of_a_command(tmp_path):
    keep = "import time; kept = [bytes(4000) + b'x' for _ in range(20000)]; time.sleep(3)"
    run(PORTABLE, "-o", tmp_path / "out.tar.gz", "--", sys.executable, "-c", keep, env={"XDG_CACHE_HOME": tmp_path})
    assert "Py" in run(TRIAGE, "top", tmp_path / "out.tar.gz", "--profile", "allocs", "--cum").stdout


def test_a_name_is_found_in_the_hosts_file(root, consul):
    assert "consul.test" in root.refusal(f"consul.test:{consul.port}")
    root.add("/etc/hosts", "127.0.0.1 consul.test\n")
    assert root.reaches(f"consul.test:{consul.port}")


@pytest.mark.parametrize("name", [SERVER_NAME, SERVER_NAME.removesuffix(".test")])
def test_a_name_is_found_by_dns_whatever_modules_the_host_names(root, consul, name_server, name):
    root.add("/etc/resolv.conf", name_server)
    root.add("/etc/nsswitch.conf", "hosts: mdns4_minimal [NOTFOUND=return] resolve myhostname\n")
    assert root.reaches(f"{name}:{consul.port}")


@pytest.mark.parametrize("store", ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                   "/etc/ssl/ca-bundle.pem"])
def test_tls_13_is_checked_against_the_systems_store(root, tls13, name_server, store):
    root.add("/etc/resolv.conf", name_server)
    url = f"https://{SERVER_NAME}:{tls13.port}"
    with open("/etc/ssl/certs/ca-certificates.crt") as public:
        others = public.read()
    root.add(store, others)
    assert "--ca-file" in root.refusal(url)
    root.add(store, others + tls13.tls.ca.read_text())
    assert root.reaches(url)


def test_a_certificate_must_bear_the_name_and_without_a_store_none_is_trusted(root, tls13):
    root.add("/ca/ours.pem", tls13.tls.ca)
    named = (tls13.url, "--tls-server-name", SERVER_NAME)
    assert "certificate" in root.refusal(tls13.url, "--ca-file", "/ca/ours.pem")
    assert "certificate" in root.refusal(*named)
    assert root.reaches(*named, "--ca-path", "/ca")
    assert root.reaches(*named, env={"SSL_CERT_FILE": "/ca/ours.pem"})
    assert root.reaches(tls13.url, "--insecure")


@pytest.mark.parametrize("version", ["TLS12", "TLS13"])
def test_rsa_keys_a_clients_certificate_and_an_address_in_the_servers(root, tmp_path, version):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    run(from_debian("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=ours", "-keyout", key,
        "-out", cert, "-addext", "subjectAltName=IP:127.0.0.1")
    root.add("/cert.pem", cert)
    root.add("/key.pem", key)
    with tls_prometheus(tmp_path, servers.Certificates(cert, cert, key), min_version=version, max_version=version,
                        client_auth_type="RequireAndVerifyClientCert", client_ca_file=str(cert)) as server:
        assert "--client-cert" in root.refusal(server.url, "--ca-file", "/cert.pem")
        ours = ("--client-cert", "/cert.pem", "--client-key", "/key.pem")
        assert root.reaches(server.url, "--ca-file", "/cert.pem", *ours)


def test_it_loads_nothing_of_a_host_that_has_libraries(tmp_path):
    wide = tmp_path / "headers"
    wide.write_text("Name: value", encoding="utf-16")
    done = run(PORTABLE, "--upload-header-file", wide, "--version", status=2)
    assert "save the file as UTF-8" in done.stderr


@pytest.mark.parametrize("packer", ["gzip", "xz", "bzip2", "zstd"])
def test_it_masks_an_archive_however_it_is_packed(root, tmp_path, packer):
    servers.written(tmp_path / "dump/ünï.log", "password=hunter2hunter2\n")
    run("tar", "--create", f"--{packer}", "--file", root.path / "in", "--directory", tmp_path, "dump")
    root.debug("redact", "/in", "-o", "/out/masked.tar.gz")
    with tarfile.open(root.path / "out/masked.tar.gz") as masked:
        text = masked.extractfile("dump/ünï.log").read()
    assert text.startswith(b"password=") and b"hunter2" not in text


def test_the_kit_links_the_same_file_and_has_the_source_of_each_lgpl_library(tmp_path):
    shutil.unpack_archive(KIT, tmp_path)
    (kit,) = tmp_path.iterdir()
    run("./link", "again", cwd=kit)
    assert (kit / "again").read_bytes() == PORTABLE.read_bytes()
    for origin, source, licence in map(str.split, (kit / "VERSIONS").read_text().splitlines()):
        assert (kit / "licences" / origin).stat().st_size
        assert (kit / "sources" / f"{source.replace('=', '_')}.dsc").exists() == licence.startswith("LGPL")
