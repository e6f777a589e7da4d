"""Go servers that are misused as post-mortems describe, with ordinary traffic beside the fault, and healthy ones."""

import base64
import json
import os
import socket
import struct
import time
from urllib.parse import urlencode

from accuracy import extra_servers
from accuracy.api import Api
from accuracy.capture import FIVE_SNAPSHOTS, PprofFile, goroutine_dump
from accuracy.case import Fault, Target, registrar
from accuracy.faults import Backend, stall_log
from accuracy.measure import Check, averages, averages_between, ends_above, grows, holds, stays_below

CASES = []
case = registrar(CASES)

WAITING = ["goroutine-pileup", "hang", "dependency"]
BLOCKED = WAITING + ["lock-contention"]
PILEUP_EFFECTS = ["fd-growth", "heap-growth"]
A_THIRD = averages_between(25, 50)


def target_of(server, address=None):
    return Target(server.process.pid, [address or server.address])


# Traefik

ANY_PATH = {"rule": "PathPrefix(`/`)"}


@case("traefik-01", "The forward-auth service takes 2.5 s for each of 40 requests a second. Public routes are fine.",
      Fault(WAITING, r"forwardAuth", [Check("goroutines", "forwardAuth", holds(80))]), capture=FIVE_SNAPSHOTS)
def slow_forward_auth(stage):
    backend = Backend(stage)
    backend.delays["/verify"] = 2.5
    routers = {"public": ANY_PATH, "account": {"rule": "PathPrefix(`/account`)", "middlewares": ["sso"]}}
    server, pprof = extra_servers.traefik(stage, routers, backend.url,
                                          {"sso": {"forwardAuth": {"address": f"{backend.url}/verify"}}})
    api = Api(stage, server)
    stage.steady(80, lambda n: api.get(f"/items/{n % 50}"))
    stage.arrivals(40, lambda n: api.once("GET", "/account"))
    time.sleep(10)
    return target_of(server, pprof)


@case("traefik-02", "Each request is tried against 300 PathRegexp routers for old URLs before it reaches its own.",
      Fault(["cpu-hot"], r"muxer/http\.|regexp\.",
            [Check("cpu", r"regexp\.", A_THIRD), Check("cores", "", averages(0.45))]),
      also_ok=["gc-pressure"], capture=FIVE_SNAPSHOTS)
def regexp_routers(stage):
    backend = extra_servers.nginx(stage, name="backend")
    routers = {f"old-{n}": {"rule": f"PathRegexp(`(?i)/(shop|store)/.*/promo-{n}$`)"} for n in range(300)}
    server, pprof = extra_servers.traefik(stage, {"app": ANY_PATH, **routers}, backend.url)
    stage.wrk(f"{server.url}/catalog/garden/chairs/1234", 22, 3)
    return target_of(server, pprof)


def traefik_with_streams(stage, streams, rate):
    backend = Backend(stage)
    server, pprof = extra_servers.traefik(stage, {"app": ANY_PATH}, backend.url)
    api = Api(stage, server)
    for _ in range(streams):
        api.hold("GET", "/events")
    stage.steady(rate, lambda n: api.get(f"/items/{n % 50}"))
    return backend, api, target_of(server, pprof)


@case("traefik-03", "Nothing: 400 event streams stay open through the proxy, beside 100 requests a second.",
      proof=[Check("goroutines", "copyBuffer", holds(400))], capture=FIVE_SNAPSHOTS)
def open_streams(stage):
    _, _, target = traefik_with_streams(stage, 400, 100)
    time.sleep(150)
    return target


@case("traefik-04", "After two minutes the backend stops answering one path, which is asked for every 8 s. There is no "
      "response timeout. 60 event streams and other requests are fine.",
      Fault(WAITING, r"ReverseProxy|[rR]oundTrip|pkg/proxy/httputil\.",
            [Check("stacks", r"persistConn\)\.roundTrip", averages(25)),
             Check("minutes", r"persistConn\)\.roundTrip", averages(3))]),
      capture=goroutine_dump(after=400), lead_is_enough=True)
def hung_backend_path(stage):
    backend, api, target = traefik_with_streams(stage, 60, 20)
    stage.arrivals(1 / 8, lambda n: api.once("GET", "/export"))
    stage.at(120, lambda: backend.hang("/export"))
    return target


@case("traefik-05", "Nothing: a busy proxy with three routers.",
      proof=[Check("cores", "", averages(0.4))], capture=FIVE_SNAPSHOTS)
def busy_proxy(stage):
    backend = extra_servers.nginx(stage, name="backend")
    routers = {"app": ANY_PATH, "api": {"rule": "PathPrefix(`/api`)"}, "static": {"rule": "PathPrefix(`/static`)"}}
    server, pprof = extra_servers.traefik(stage, routers, backend.url)
    stage.wrk(f"{server.url}/api/items/1234", 40, 3)
    time.sleep(10)
    return target_of(server, pprof)


# CoreDNS

def send_queries(stage, port, rate):
    """Sends DNS queries in batches of ten. Like a stub resolver, it doesn't slow down when answers are missing."""
    client = stage.enter_context(socket.socket(type=socket.SOCK_DGRAM))

    def send_batch(batch):
        for n in range(batch * 10, batch * 10 + 10):
            name = b"".join(bytes([len(label)]) + label for label in (b"host-%d" % (n % 500), b"shop", b"test", b""))
            query = struct.pack(">6H", n % 65536, 0x100, 1, 0, 0, 0) + name + struct.pack(">2H", 1, 1)
            client.sendto(query, ("127.0.0.1", port))

    stage.steady(rate / 10, send_batch)


@case("coredns-01", "The query log goes to a pipe whose reader stops 10 s into the capture, at 100 queries a second.",
      Fault(BLOCKED, r"plugin/log\.|plugin/pkg/log\.|^log\.",
            [Check("goroutines", r"Logger\).Output", ends_above(2000))]),
      also_ok=["heap-growth"], capture=FIVE_SNAPSHOTS)
def stalled_query_log(stage):
    stall_log(stage, 10)
    server, dns = extra_servers.coredns(stage, "log\ncache 30")
    send_queries(stage, dns, 100)
    return target_of(server)


@case("coredns-02", "Every query is tried against 20 rewrite rules with regular expressions.",
      Fault(["cpu-hot"], r"plugin/rewrite\.|regexp\.",
            [Check("cpu", r"regexp\.", A_THIRD), Check("cores", "", averages_between(0.4, 1))]),
      also_ok=["gc-pressure"], capture=PprofFile("cpu.pprof", "profile?seconds=30", after=2), lead_is_enough=True)
def regexp_rewrites(stage):
    rules = [rf"rewrite name regex (.*)\.team{n}\.shop\.test {{1}}.shop.test" for n in range(20)]
    server, dns = extra_servers.coredns(stage, "\n".join(rules))
    send_queries(stage, dns, 15000)
    return target_of(server)


# InfluxDB

LOGIN = "u=admin&p=right"


def influxdb_with_agents(stage, rate, hosts=200, auth=False):
    """Four agents write a point for each host, `rate` times a second in all. A dashboard reads twice a second."""
    server = extra_servers.influxdb(stage, auth)
    api = Api(stage, server)
    for statement in ("CREATE USER admin WITH PASSWORD 'right' WITH ALL PRIVILEGES", "CREATE DATABASE metrics"):
        api.call("POST", f"/query?{LOGIN}&" + urlencode({"q": statement}))
    points = "\n".join(f"cpu,host=web-{n},region=r{n % 4} user={n % 97}.5,system={n % 13}.25" for n in range(hosts))
    for _ in range(4):
        stage.steady(rate / 4, lambda n: api.call("POST", f"/write?db=metrics&{LOGIN}", points))
    query = urlencode({"q": "SELECT mean(system) FROM cpu WHERE host = 'web-7' AND time > now() - 1m"})
    stage.steady(2, lambda n: api.get(f"/query?db=metrics&{LOGIN}&{query}"))
    return api, target_of(server)


def write_unique_tags(stage, api, rate):
    def write(n):
        points = "\n".join(f"request,path=/cart,request_id={n:016x}{i:016x} ms={i}" for i in range(rate // 5))
        api.call("POST", "/write?db=metrics", points)

    stage.steady(5, write)


@case("influxdb-01", "One agent has an old password and retries four times a second. Only the check of a right "
      "password is cached.",
      Fault(["cpu-hot"], r"[aA]uthenticate|bcrypt\.",
            [Check("cpu", r"bcrypt\.", A_THIRD), Check("cores", "", averages(0.4))]),
      also_ok=["gc-pressure", "heap-growth"], capture=FIVE_SNAPSHOTS)  # the write cache fills during the capture
def old_password(stage):
    api, target = influxdb_with_agents(stage, 240, hosts=500, auth=True)
    stage.steady(4, lambda n: api.once("POST", "/write?db=metrics&u=admin&p=old", "cpu,host=db-1 user=1"))
    time.sleep(20)
    return target


SERIES_INDEX = r"inmem\.|CreateSeries(List)?IfNotExists|SeriesIndex|validateSeriesAndFields"


@case("influxdb-02", "A request id is written as a tag, so the in-memory index holds 600,000 series.",
      Fault(["heap-growth", "heap-large"], SERIES_INDEX, [Check("heap", SERIES_INDEX, averages(250))]),
      capture=PprofFile("heap.pprof", "heap", after=200), lead_is_enough=True)
def high_cardinality(stage):
    api, target = influxdb_with_agents(stage, 4)
    write_unique_tags(stage, api, 3000)
    return target


@case("influxdb-03", "After two minutes the reader of stderr, where the access log goes, stops. A new client "
      "connects every 2 s.",
      Fault(BLOCKED, r"httpd\.\(\*Handler\)\.logging|^log\.",
            [Check("stacks", r"log\.\(\*Logger\)\.Output", averages(50)),
             Check("minutes", r"log\.\(\*Logger\)\.Output", averages(2))]),
      capture=goroutine_dump(after=400))
def stalled_access_log(stage):
    stall_log(stage, 120)
    api, target = influxdb_with_agents(stage, 12, hosts=20)
    stage.arrivals(0.5, lambda n: api.once("POST", "/write?db=metrics", "cpu,host=db-1 user=1"))
    return target


@case("influxdb-04", "Nothing: five minutes of steady writes and queries.",
      proof=[Check("minutes", "", averages(4))], capture=goroutine_dump(after=320))
def steady_influxdb(stage):
    api, target = influxdb_with_agents(stage, 8)
    for _ in range(80):
        api.hold("GET", "/ping")
    return target


# VictoriaMetrics

IMPORT = "/api/v1/import/prometheus"


def victoria_with_dashboard(stage):
    server = extra_servers.victoria_metrics(stage)
    api = Api(stage, server)
    stage.steady(2, lambda n: api.get("/api/v1/query?" + urlencode({"query": 'rate(requests{host="web-7"}[1m])'})))
    return api, target_of(server)


def samples(n, count):
    return "".join(f'requests{{host="web-{host}",job="shop"}} {n * (host % 7)}\n' for host in range(count))


@case("victoria-01", "15 s into the capture, clients stall in the middle of their uploads and keep every insert slot. "
      "Other writers queue for a slot.",
      Fault(BLOCKED, r"writeconcurrencylimiter\.|prometheusimport\.|prometheus\.(ParseStream|\(\*streamContext)|"
            r"ReadLinesBlock",
            [Check("goroutines", "writeconcurrencylimiter", ends_above(300)),
             Check("goroutines", "ReadLinesBlock", ends_above(4))]),
      also_ok=PILEUP_EFFECTS, capture=FIVE_SNAPSHOTS)
def stalled_uploads(stage):
    api, target = victoria_with_dashboard(stage)
    stage.arrivals(12, lambda n: api.once("POST", IMPORT, samples(n, 100)))

    def stall():
        for _ in range(4 * os.cpu_count()):  # the default of -maxConcurrentInserts
            api.hold("POST", IMPORT, "requests", {"Content-Length": "100000"})

    stage.at(15, stall)
    time.sleep(20)
    return target


@case("victoria-02", "Nothing: 40,000 samples a second for the same 2,000 series, and a dashboard.",
      proof=[Check("goroutines", "", stays_below(100))], capture=FIVE_SNAPSHOTS)
def steady_victoria(stage):
    api, target = victoria_with_dashboard(stage)
    stage.steady(20, lambda n: api.call("POST", IMPORT, samples(n, 2000)))
    time.sleep(90)
    return target


# Alertmanager

def alertmanager_with_alerts(stage, group_by):
    """300 alerts of as many services keep firing."""
    server = extra_servers.alertmanager(stage, f"{Backend(stage).url}/hook", group_by)
    api = Api(stage, server)

    def fire(**labels):
        api.call("POST", "/api/v2/alerts", json.dumps([{"labels": labels}]))

    stage.steady(20, lambda n: fire(alertname="HighLatency", service=f"service-{n % 300}"))
    stage.steady(0.2, lambda n: api.get("/api/v2/status"))
    return fire, target_of(server)


@case("alertmanager-01", "An alert has a request id as a label, and alerts are grouped by all labels: 30 new groups a "
      "second.",
      Fault(["goroutine-pileup", "heap-growth"], r"dispatch\.", [Check("goroutines", r"aggrGroup\).run", grows(1000))]),
      also_ok=["goroutine-pileup", "heap-growth"], capture=FIVE_SNAPSHOTS)
def group_for_each_alert(stage):
    fire, target = alertmanager_with_alerts(stage, ["..."])
    time.sleep(15)
    stage.steady(30, lambda n: fire(alertname="RequestFailed", request_id=f"{n:032x}"))
    return target


@case("alertmanager-02", "Nothing: 300 alert groups, each with its goroutine, for five minutes.",
      proof=[Check("stacks", r"aggrGroup\)\.run\(", averages(300))], capture=goroutine_dump(after=320))
def level_groups(stage):
    return alertmanager_with_alerts(stage, ["service"])[1]


# Pushgateway

def job_metrics(count):
    return "".join(f'job_step_seconds{{step="step-{n}",stage="load"}} {n}\n' for n in range(count))


def pushgateway_with_jobs(stage):
    server = extra_servers.pushgateway(stage, "--push.disable-consistency-check")
    api = Api(stage, server)
    stage.steady(20, lambda n: api.call("PUT", f"/metrics/job/backup/instance/db-{n % 30}", job_metrics(20)))
    return api, target_of(server)


@case("pushgateway-01", "A job pushes under a new instance id on every run, and nothing deletes the old groups.",
      Fault(["heap-growth"], r"handler\.Push|expfmt\.\(\*TextParser\)|storage\.",
            [Check("heap", r"handler\.Push|storage\.", grows(20))]),
      also_ok=["gc-pressure"], capture=FIVE_SNAPSHOTS)
def group_for_each_run(stage):
    api, target = pushgateway_with_jobs(stage)
    stage.steady(30, lambda n: api.call("PUT", f"/metrics/job/etl/instance/run-{n}", job_metrics(60)))
    return target


@case("pushgateway-02", "A client opens a new keep-alive connection for each push, 15 a second, and never closes one.",
      Fault(["fd-growth", "goroutine-pileup"], r"^$|net/http\.\(\*(conn|Server|connReader)\)|[sS]ocket|connection",
            [Check("metric", "process_open_fds", grows(700))]),
      also_ok=["fd-growth", "goroutine-pileup", "heap-growth"], capture=FIVE_SNAPSHOTS)
def unclosed_connections(stage):
    api, target = pushgateway_with_jobs(stage)
    stage.steady(15, lambda n: api.hold("PUT", "/metrics/job/cron", job_metrics(5)))
    return target


# blackbox_exporter

@case("blackbox-01", "A third of the probed hosts accept a connection and never send their banner, so their probes run "
      "to the timeout of 9 s.",
      Fault(WAITING, r"prober\.ProbeTCP", [Check("goroutines", "ProbeTCP", holds(70))]), capture=FIVE_SNAPSHOTS)
def silent_probe_targets(stage):
    backend = Backend(stage)
    modules = {
        "http": {"prober": "http", "http": {"preferred_ip_protocol": "ip4"}},
        "banner": {"prober": "tcp", "timeout": "9s",
                   "tcp": {"preferred_ip_protocol": "ip4", "query_response": [{"expect": "^220"}]}},
    }
    server = extra_servers.blackbox_exporter(stage, modules)
    api = Api(stage, server)
    stage.steady(20, lambda n: api.get(f"/probe?module=http&target={backend.url}"))
    stage.arrivals(10, lambda n: api.once("GET", f"/probe?module=banner&target=127.0.0.1:{backend.server_port}"))
    time.sleep(15)
    return target_of(server)


# Gitea

REPO = f"/{extra_servers.GITEA_USER}/shop"


def gitea_with_visitors(stage, rate, settings=""):
    server = extra_servers.gitea(stage, settings)
    api = Api(stage, server)
    api.call("POST", "/api/v1/user/repos", {"name": "shop", "auto_init": True})
    for n in range(20):
        api.call("POST", f"/api/v1/repos{REPO}/issues", {"title": f"Bug {n}", "body": "It *fails*."})
    server.token = None
    visitor = Api(stage, server)
    pages = [f"{REPO}/issues", f"{REPO}/issues/3", "/explore/repos", f"/api/v1/repos{REPO}/issues?limit=5"]
    for _ in range(2):
        stage.steady(rate / 2, lambda n: visitor.get(pages[n % len(pages)]))
    return api, visitor, target_of(server, f"127.0.0.1:{extra_servers.GITEA_PPROF_PORT}")


@case("gitea-01", "A CI job polls the API with a password and not a token, so each call hashes it with PBKDF2.",
      Fault(["cpu-hot"], r"pbkdf2|PBKDF2|password/hash\.|ValidatePassword|UserSignIn|Authenticate|auth\.\(\*Basic\)",
            [Check("cpu", "pbkdf2", A_THIRD), Check("cores", "", averages(0.4))]),
      also_ok=["gc-pressure"], capture=FIVE_SNAPSHOTS)
def password_on_each_call(stage):
    _, visitor, target = gitea_with_visitors(stage, 60)
    login = base64.b64encode(f"{extra_servers.GITEA_USER}:{extra_servers.GITEA_PASSWORD}".encode()).decode()
    stage.steady(12, lambda n: visitor.get(f"/api/v1/repos{REPO}", {"Authorization": f"Basic {login}"}))
    time.sleep(10)
    return target


@case("gitea-02", "After two minutes, five visitors open a file whose external renderer never ends.",
      Fault(WAITING, r"markup(/external)?\.|markupRender|handleFileViewRenderMarkup",
            [Check("stacks", r"external\.\(\*Renderer\)\.Render", averages(5)),
             Check("minutes", r"external\.\(\*Renderer\)\.Render", averages(3))]),
      also_ok=["thread-pileup"], capture=goroutine_dump(after=400), lead_is_enough=True)
def hung_renderer(stage):
    fifo = stage.folder / "renderer.fifo"
    os.mkfifo(fifo)
    stage.enter_context(open(fifo, "r+b", buffering=0))  # the renderers end when this closes
    settings = f"[markup.asciidoc]\nENABLED = true\nFILE_EXTENSIONS = .adoc\nRENDER_COMMAND = cat {fifo}"
    api, visitor, target = gitea_with_visitors(stage, 2, settings)
    api.call("POST", f"/api/v1/repos{REPO}/contents/guide.adoc", {"content": base64.b64encode(b"= Guide").decode()})
    for second in (120, 131, 150, 185, 240):
        stage.at(second, lambda: visitor.hold("GET", f"{REPO}/src/branch/main/guide.adoc"))
    return target


@case("gitea-03", "Nothing: five minutes of visitors, with the queues and cron jobs idle.",
      proof=[Check("minutes", "", averages(4))], capture=goroutine_dump(after=320))
def quiet_gitea(stage):
    return gitea_with_visitors(stage, 3)[2]
