"""Monitoring servers: mtail, snmp_exporter, vmalert, vmagent and Prometheus."""

import json
import socket
import time
from urllib.parse import urlencode

from accuracy.api import Api
from accuracy.capture import FIVE_SNAPSHOTS, PprofFile, goroutine_dump
from accuracy.case import Fault, registrar
from accuracy.extra_servers import start
from accuracy.faults import Backend
from accuracy.go_cases import BLOCKED, PILEUP_EFFECTS, WAITING, target_of
from accuracy.measure import Check, averages, ends_above, grows, holds
from support import servers
from support.programs import from_debian
from support.servers import free_ports, written

CASES = []
case = registrar(CASES)


def exporter(stage, series):
    backend = Backend(stage)
    samples = "".join(f'requests_total{{route="/r{n // 20}",code="{200 + n % 20}"}} {n}\n' for n in range(series))
    backend.pages["/metrics"] = ("text/plain; version=0.0.4", samples)
    return backend


def scrape_config(backend, targets, interval):
    address = f"127.0.0.1:{backend.server_port}"
    groups = [{"targets": [address], "labels": {"pod": f"shop-{n}"}} for n in range(targets)]
    return {"global": {"scrape_interval": interval}, "scrape_configs": [{"job_name": "shop", "static_configs": groups}]}


# mtail

@case("mtail-01", "A counter has the request's path as a label, and 1,000 paths a second are new.",
      Fault(["heap-growth", "heap-large"], r"metrics\.|datum\.|vm\.\(\*VM\)|logstream\.",
            [Check("heap", r"GetDatum|logstream\.", averages(50))]),
      cause="mtail keeps a label set, and the log line behind it, for every path that it has seen.",
      capture=PprofFile("heap.pprof", "heap", after=240), lead_is_enough=True)
def path_as_label(stage):
    (api,) = free_ports(1)
    program = written(stage.folder / "programs/access.mtail",
                      "counter requests_total by path\n/^GET (?P<path>\\S+)/ {\n  requests_total[$path]++\n}\n")
    log = stage.enter_context(open(stage.folder / "access.log", "ab", buffering=0))
    server = start(stage, [from_debian("mtail"), "-address=127.0.0.1", f"-port={api}", f"-progs={program.parent}",
                           f"-logs={log.name}", "-logtostderr"], api)

    def write_lines(batch):
        lines = (f"GET /orders/{batch:016x}{n:016x} 200 {'Mozilla/5.0 ' * 20}\n" for n in range(200))
        log.write("".join(lines).encode())

    stage.steady(5, write_lines)
    return target_of(server)


# snmp_exporter

@case("snmp-01", "The switches drop SNMP requests, as they do for a wrong community. Each of 6 scrapes a second waits "
      "for four tries of 5 s.",
      Fault(WAITING, r"gosnmp\.|ScrapeTarget|[cC]ollector\)?\.Collect|main\.handler",
            [Check("goroutines", "ScrapeTarget", holds(80))]),
      cause="The SNMP devices don't answer, so every scrape waits until its retries time out.",
      also_ok=PILEUP_EFFECTS, capture=FIVE_SNAPSHOTS)
def silent_switches(stage):
    (api,) = free_ports(1)
    switch = stage.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    switch.bind(("127.0.0.1", 0))
    config = written(stage.folder / "snmp.yml",
                     {"if_mib": {"walk": ["1.3.6.1.2.1.2"], "metrics": [], "timeout": "5s", "retries": 3}})
    server = start(stage, [from_debian("prometheus-snmp-exporter"), f"--config.file={config}",
                           f"--web.listen-address=127.0.0.1:{api}"], api)
    client = Api(stage, server)
    stage.arrivals(6, lambda n: client.once("GET", f"/snmp?target=127.0.0.1:{switch.getsockname()[1]}"))
    time.sleep(25)
    return target_of(server)


# vmalert and vmagent

def vmalert(stage, groups):
    """Each group has one alert, which always fires. Returns the backend, which is datasource and Alertmanager."""
    (api,) = free_ports(1)
    backend = Backend(stage)
    result = {"resultType": "vector", "result": [{"metric": {"job": "shop"}, "value": [time.time(), "1"]}]}
    backend.pages["/api/v1/query"] = ("application/json", json.dumps({"status": "success", "data": result}))
    rules = [{"name": f"team-{n}", "rules": [{"alert": "Down", "expr": "up == 0"}]} for n in range(groups)]
    file = written(stage.folder / "rules.yml", {"groups": rules})
    server = start(stage, [from_debian("vmalert"), f"-httpListenAddr=127.0.0.1:{api}", f"-rule={file}",
                           f"-datasource.url={backend.url}", f"-notifier.url={backend.url}",
                           "-evaluationInterval=15s"], api)
    return backend, target_of(server)


@case("vmalert-01", "After 30 s the datasource accepts queries and never answers. There are 25 rule groups.",
      Fault(WAITING, r"datasource\.|AlertingRule\)\.Exec|executor\)\.exec",
            [Check("stacks", r"VMStorage\)\.do", averages(25)), Check("minutes", r"VMStorage\)\.do", averages(2))]),
      cause="Every rule group waits for a query to the datasource, which has no timeout, so no alert is evaluated.",
      capture=goroutine_dump(after=330), lead_is_enough=True)
def hung_datasource(stage):
    backend, target = vmalert(stage, 25)
    stage.at(30, lambda: backend.hang("/api/v1/query"))
    return target


@case("vmalert-02", "Nothing: 150 rule groups are evaluated every 15 s.",
      cause="Nothing is wrong: each rule group has a goroutine that waits for its next evaluation.",
      proof=[Check("stacks", r"Group\)\.start\(", averages(150))], capture=goroutine_dump(after=300))
def many_rule_groups(stage):
    return vmalert(stage, 150)[1]


@case("vmagent-01", "Nothing: 400 targets are scraped every 15 s, and the remote storage keeps up.",
      cause="Nothing is wrong: each target has a goroutine that waits for its next scrape.",
      proof=[Check("goroutines", r"scrapeWork\).run", holds(400))], capture=FIVE_SNAPSHOTS)
def many_targets(stage):
    (api,) = free_ports(1)
    backend = exporter(stage, 100)
    config = written(stage.folder / "scrape.yml", scrape_config(backend, 400, "15s"))
    server = start(stage, [from_debian("vmagent"), f"-httpListenAddr=127.0.0.1:{api}", f"-promscrape.config={config}",
                           f"-remoteWrite.url={backend.url}/write", f"-remoteWrite.tmpDataPath={stage.folder}/queue"],
                   api)
    time.sleep(100)
    return target_of(server)


# Prometheus

def prometheus_with_targets(stage, targets, settings=None, environment=None):
    """Each target has 1,000 series. A dashboard reads twice a second."""
    config = {**scrape_config(exporter(stage, 1000), targets, "5s"), **(settings or {})}
    server = stage.enter_context(servers.prometheus(stage.folder / "server", config=config, environment=environment))
    api = Api(stage, server)
    query = urlencode({"query": 'sum(rate(requests_total{route="/r7"}[1m]))'})
    stage.arrivals(2, lambda n: api.once("GET", f"/api/v1/query?{query}"))
    return api, target_of(server)


@case("prometheus-21", "15 s into the capture the remote read endpoint stops answering. Queries that need it take all "
      "20 query slots, and the others queue.",
      Fault(BLOCKED, r"storage/remote\.|remote\.\(\*|ActiveQueryTracker|[mM]ergeQuerier|promql\.\(\*Engine\)\.exec",
            [Check("goroutines", r"remote\.\(\*Client\)\.Read", ends_above(15)),
             Check("goroutines", "ActiveQueryTracker", ends_above(100))]),
      cause="The remote read endpoint hangs, and the queries that wait for it hold every query slot.",
      also_ok=PILEUP_EFFECTS + ["goroutine-pileup"], capture=FIVE_SNAPSHOTS)
def hung_remote_read(stage):
    archive = Backend(stage)
    archive.pages["/read"] = ("application/x-protobuf", "\x02\x04\x0a\x00")  # one empty result, in Snappy
    remote = {"url": f"{archive.url}/read", "read_recent": True, "required_matchers": {"job": "archive"}}
    api, target = prometheus_with_targets(stage, 3, {"remote_read": [remote]})
    stage.arrivals(3, lambda n: api.once("GET", "/api/v1/query?" + urlencode({"query": 'up{job="archive"}'})))
    stage.at(15, lambda: archive.hang("/read"))
    time.sleep(20)
    return target


@case("prometheus-22", "Another Prometheus federates all 20,000 series, three times a second.",
      Fault(["cpu-hot"], r"[fF]ederation", [Check("cpu", "federation", averages(40))]),
      cause="Requests to /federate that match every series take most of the CPU.",
      also_ok=["gc-pressure"], capture=PprofFile("cpu.pprof", "profile?seconds=20", after=20), lead_is_enough=True)
def federate_everything(stage):
    api, target = prometheus_with_targets(stage, 20)
    stage.steady(3, lambda n: api.get("/federate?" + urlencode({"match[]": '{job="shop"}'})))
    return target


@case("prometheus-23", "Nothing: 30,000 series that don't change, and a dashboard.",
      cause="Nothing is wrong: the heap holds the head block and the scrape caches of a fixed set of series.",
      proof=[Check("heap", r"scrape\.", averages(15))], capture=PprofFile("heap.pprof", "heap", after=150))
def steady_prometheus(stage):
    return prometheus_with_targets(stage, 30)[1]


@case("prometheus-24", "A client asks for the rate of a counter 5 times a second, each time on a new connection. It "
      "never reads the answer or closes the connection.",
      Fault(["fd-growth", "goroutine-pileup"],
            r"^$|net/http\.\(\*(conn|Server|connReader)\)|[sS]ocket|connection|[lL]imitListener|conntrack",
            [Check("metric", "process_open_fds", grows(250))]),
      cause="A client leaks its connections, which will soon reach --web.max-connections.",
      also_ok=["fd-growth", "goroutine-pileup", "heap-growth"], capture=FIVE_SNAPSHOTS)
def leaked_connections(stage):
    api, target = prometheus_with_targets(stage, 2)
    query = urlencode({"query": 'sum(rate(requests_total{route="/r3"}[1m]))'})
    time.sleep(15)
    stage.steady(5, lambda n: api.hold("GET", f"/api/v1/query?{query}"))
    return target
