"""Starts the servers that `tests/install-servers --accuracy` fetches, on loopback. Each ends with the stage."""

import os
import socket
from pathlib import Path

from support.programs import CACHE, from_conda, from_debian, run
from support.servers import free_ports, started, wait_until, written

DEBIAN = CACHE / "debian"
JARS = DEBIAN / "usr/share/java"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start(stage, command, port, environment=None, name="server"):
    server = stage.enter_context(started(stage.folder / name, command, port, environment))
    wait_until(lambda: server.process.poll() is not None or is_listening(port), command[0])
    assert server.process.poll() is None, f"{command[0]} exited with {server.process.returncode}"
    return server


def traefik(stage, routers, backend_url, middlewares=None):
    """Returns the server, whose port is for traffic, and the address of its pprof port."""
    web, admin = free_ports(2)
    routers = {name: {"service": "app", "entryPoints": ["web"], **router} for name, router in routers.items()}
    http = {"routers": routers, "services": {"app": {"loadBalancer": {"servers": [{"url": backend_url}]}}}}
    if middlewares:
        http["middlewares"] = middlewares
    routes = written(stage.folder / "routes.yml", {"http": http})
    command = [from_conda("traefik", "accuracy"), "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
               f"--entryPoints.web.address=127.0.0.1:{web}", f"--entryPoints.traefik.address=127.0.0.1:{admin}",
               "--api.insecure", "--api.debug", "--metrics.prometheus", f"--providers.file.filename={routes}"]
    server = start(stage, command, web)
    server.wait_for("/")
    return server, f"127.0.0.1:{admin}"


def coredns(stage, plugins):
    """Serves 500 hosts of shop.test and forwards nothing. Returns the server, whose port is pprof's, and DNS's port."""
    dns, pprof = free_ports(2)
    records = "".join(f"host-{n} 60 IN A 127.1.{n // 250}.{n % 250 + 1}\n" for n in range(500))
    zone = written(stage.folder / "shop.zone", "@ 60 IN SOA ns admin 1 7200 3600 86400 60\n" + records)
    corefile = written(stage.folder / "Corefile", f"""shop.test:{dns} {{
        bind 127.0.0.1
        pprof 127.0.0.1:{pprof}
        file {zone}
        {plugins}
    }}""")
    server = start(stage, [from_conda("coredns", "accuracy"), "-conf", corefile], pprof)
    wait_until(lambda: is_listening(dns), "CoreDNS")
    return server, dns


def influxdb(stage, auth=False):
    api, rpc = free_ports(2)
    config = written(stage.folder / "influxdb.conf", f"""
        reporting-enabled = false
        bind-address = "127.0.0.1:{rpc}"
        [meta]
        dir = "{stage.folder}/meta"
        [data]
        dir = "{stage.folder}/data"
        wal-dir = "{stage.folder}/wal"
        max-values-per-tag = 0
        [http]
        bind-address = "127.0.0.1:{api}"
        auth-enabled = {str(auth).lower()}
    """)
    return start(stage, [from_debian("influxd"), "-config", config], api)


def victoria_metrics(stage):
    (api,) = free_ports(1)
    return start(stage, [from_debian("victoria-metrics"), f"-httpListenAddr=127.0.0.1:{api}",
                         f"-storageDataPath={stage.folder}/data"], api)


def alertmanager(stage, webhook_url, group_by):
    (api,) = free_ports(1)
    config = written(stage.folder / "alertmanager.yml", {
        "route": {"receiver": "chat", "group_by": group_by, "group_wait": "5s"},
        "receivers": [{"name": "chat", "webhook_configs": [{"url": webhook_url}]}],
    })
    return start(stage, [from_debian("prometheus-alertmanager"), f"--config.file={config}", "--cluster.listen-address=",
                         f"--storage.path={stage.folder}/data", f"--web.listen-address=127.0.0.1:{api}"], api)


def pushgateway(stage, *arguments):
    (api,) = free_ports(1)
    return start(stage, [from_debian("prometheus-pushgateway"), f"--web.listen-address=127.0.0.1:{api}",
                         "--persistence.file=", *arguments], api)


def blackbox_exporter(stage, modules):
    (api,) = free_ports(1)
    config = written(stage.folder / "blackbox.yml", {"modules": modules})
    return start(stage, [from_debian("prometheus-blackbox-exporter"), f"--config.file={config}",
                         f"--web.listen-address=127.0.0.1:{api}"], api)


GITEA_PPROF_PORT = 6060  # Gitea has no setting for it
GITEA_USER = "dev"
GITEA_PASSWORD = "not-a-secret-1"


def gitea(stage, settings=""):
    (web,) = free_ports(1)
    config = written(stage.folder / "app.ini", f"""
        WORK_PATH = {stage.folder}/gitea
        I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
        [server]
        HTTP_ADDR = 127.0.0.1
        HTTP_PORT = {web}
        DISABLE_SSH = true
        OFFLINE_MODE = true
        ENABLE_PPROF = true
        [database]
        DB_TYPE = sqlite3
        [security]
        INSTALL_LOCK = true
        [cron.update_checker]
        ENABLED = false
        {settings}
    """)
    program = [from_conda("gitea", "accuracy"), "--config", config]
    environment = {**os.environ, "HOME": str(stage.folder)}
    run(*program, "migrate", env=environment)
    run(*program, "admin", "user", "create", "--username", GITEA_USER, "--password", GITEA_PASSWORD,
        "--email", "dev@shop.test", "--must-change-password=false", env=environment)
    server = start(stage, [*program, "web"], web)
    server.token = run(*program, "admin", "user", "generate-access-token", "--username", GITEA_USER, "--raw",
                       "--scopes", "all", env=environment).stdout.split()[-1]
    return server


def nginx(stage, settings="access_log off;", name="server"):
    """One process, which serves a page of 4 kB at every path."""
    (web,) = free_ports(1)
    folder = stage.folder / name
    written(folder / "index.html", "".join(f"<li>Item {n} costs {n * 37 % 101}</li>\n" for n in range(160)))
    temp_paths = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = written(folder / "nginx.conf", f"""
        daemon off;
        master_process off;
        pid nginx.pid;
        events {{ worker_connections 4096; }}
        http {{
            {temp_paths}
            {settings}
            keepalive_requests 1000000;
            server {{ listen 127.0.0.1:{web}; root {folder}; try_files /index.html =404; }}
        }}
    """)
    return start(stage, [DEBIAN / "usr/sbin/nginx", "-p", folder, "-c", config, "-e", "stderr"], web, name=name)


def mariadb(stage):
    (port,) = free_ports(1)
    data = stage.folder / "data"
    data.mkdir()
    libraries = ":".join(str(folder) for folder in DEBIAN.glob("**/lib/*-linux-gnu"))
    command = [DEBIAN / "usr/sbin/mariadbd", "--no-defaults", f"--basedir={DEBIAN}/usr", f"--datadir={data}",
               f"--user={os.getuid()}", "--skip-grant-tables", "--bind-address=127.0.0.1", f"--port={port}",
               f"--socket={stage.folder}/socket", "--max-connections=1000", "--innodb-lock-wait-timeout=3600",
               "--innodb-flush-log-at-trx-commit=2"]
    return start(stage, command, port, {"LD_LIBRARY_PATH": libraries})


def h2(stage):
    (port,) = free_ports(1)
    return start(stage, [from_debian("java"), "-Dh2.bindAddress=127.0.0.1", "-cp", JARS / "h2.jar",
                         "org.h2.tools.Server", "-pg", "-pgPort", port, "-baseDir", stage.folder, "-ifNotExists"], port)


def jetty(stage, backend_url):
    (web,) = free_ports(1)
    jars = [JARS / f"jetty9-{part}.jar" for part in ("server", "servlet", "security", "http", "io", "util")]
    class_path = ":".join(map(str, [*jars, JARS / "servlet-api.jar", stage.folder]))
    run(from_debian("javac"), "-cp", class_path, "-d", stage.folder, Path(__file__).with_name("Shop.java"))
    return start(stage, [from_debian("java"), "-cp", class_path, "Shop", web, backend_url], web)
