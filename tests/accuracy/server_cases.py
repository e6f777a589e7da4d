"""Real servers under loads that hurt them, and under some that only look as if they might."""

import base64
import http.server
import json
import os
import time
from urllib.parse import urlencode

from accuracy.api import Api
from accuracy.case import Fault, Target, frames, registrar
from accuracy.measure import Check, averages, grows, holds, stays_below
from support import servers

CASES = []
case = registrar(CASES)


def hot(*names):
    return Fault(["cpu-hot"], frames(*names), [Check("cores", frames(*names), averages(0.5))])


def piled(*names):
    return Fault(["goroutine-pileup"], frames(*names), [Check("goroutines", frames(*names), grows(300))])


def kept(*names):
    return Fault(["heap-growth"], frames(*names), [Check("heap", frames(*names), grows(40))])


def start(stage, product, **options):
    """A client of a new server, and how to collect from it."""
    server = stage.enter_context(product(stage.folder / "server", **options))
    arguments = [server.url]
    if server.token:
        arguments += ["--token-file", servers.written(stage.folder / "token", server.token)]
    if server.tls:
        arguments += ["--ca-file", server.tls.ca, "--tls-server-name", servers.SERVER_NAME]
    return Api(stage, server), Target(server.process.pid, arguments)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@case("consul-11", "Two clients ask for one service's 1,500 instances with a filter of 40 terms that none passes.",
      hot("(*HTTPServer).CatalogServiceNodes", "(*HTTPServer).catalogServiceNodes", "(*Catalog).ServiceNodes",
          "go-bexpr.(*Filter).Execute"), also_ok=["gc-pressure"])
def costly_filter(stage):
    api, target = start(stage, servers.consul)
    for n in range(1500):
        service = {"Service": "web", "Port": 80, "Meta": {"version": f"1.{n % 9}"}}
        api.call("PUT", "/v1/catalog/register", {"Node": f"web-{n}", "Address": "127.0.0.1", "Service": service})
    query = urlencode({"filter": " or ".join(f'ServiceMeta.version == "2.{n}"' for n in range(40))})
    stage.flat_out(2, lambda n: api.get(f"/v1/catalog/service/web?{query}"))
    return target


@case("consul-12", "A client stores 25 new values of 128 KiB a second in the KV store.",
      kept("(*HTTPServer).KVSEndpoint", "(*HTTPServer).KVSPut", "(*KVS).Apply", "(*FSM).applyKVSOperation",
           "(*Server).raftApply", "(*Server).raftApplyWithEncoder", "structs.Decode", "structs.Encode"))
def kv_as_a_file_store(stage):
    api, target = start(stage, servers.consul)
    stage.steady(25, lambda n: api.call("PUT", f"/v1/kv/reports/{n}", os.urandom(128 << 10)))
    return target


@case("etcd-11", "A client opens 30 watch streams a second through the JSON gateway, and closes none.",
      piled("_Watch_Watch_Handler", "(*watchServer).Watch", "(*serverWatchStream).sendLoop",
            "(*serverWatchStream).recvLoop", "request_Watch_Watch_0", "RegisterWatchHandlerClient"),
      also_ok=["heap-growth", "fd-growth"])
def leaked_watches(stage):
    api, target = start(stage, servers.etcd)
    stage.steady(30, lambda n: api.hold("POST", "/v3/watch", {"create_request": {"key": encoded(f"job/{n}")}}))
    return target


@case("etcd-12", "Two clients log in with a password before every read, and each login runs bcrypt.",
      hot("_Auth_Authenticate_Handler", "(*AuthServer).Authenticate", "(*EtcdServer).Authenticate",
          "(*authStore).CheckPassword"))
def login_for_every_read(stage):
    api, target = start(stage, servers.etcd)
    user = {"name": "root", "password": "correct horse"}
    api.call("POST", "/v3/auth/user/add", user)
    api.call("POST", "/v3/auth/role/add", {"name": "root"})
    api.call("POST", "/v3/auth/user/grant", {"user": "root", "role": "root"})
    api.call("POST", "/v3/auth/enable", {})
    stage.flat_out(2, lambda n: api.call("POST", "/v3/auth/authenticate", user))
    return target


@case("vault-11", "30 transit encryptions, 30 secret reads and 10 token lookups a second.",
      proof=[Check("cores", "", stays_below(0.4))])
def everyday_secrets(stage):
    api, target = start(stage, servers.vault)
    api.call("POST", "/v1/sys/mounts/transit", {"type": "transit"})
    api.call("POST", "/v1/sys/mounts/apps", {"type": "kv"})
    api.call("POST", "/v1/transit/keys/cards", {})
    api.call("POST", "/v1/apps/web", {"colour": "blue"})
    stage.steady(30, lambda n: api.call("POST", "/v1/transit/encrypt/cards", {"plaintext": encoded(f"card {n}")}))
    stage.steady(30, lambda n: api.get("/v1/apps/web"))
    stage.steady(10, lambda n: api.get("/v1/auth/token/lookup-self"))
    return target


@case("nomad-11", "A dashboard subscribes to the event stream 25 times a second, and never hangs up.",
      piled("(*HTTPServer).EventStream", "(*Event).stream", "(*Subscription).Next", "(*JsonStream).heartbeat",
            "stream.NewJsonStream"),
      also_ok=["heap-growth", "fd-growth"])
def leaked_event_streams(stage):
    api, target = start(stage, servers.nomad)
    stage.steady(25, lambda n: api.hold("GET", "/v1/event/stream?topic=Job"))
    return target


def scraping_prometheus(stage, page):
    """A Prometheus that scrapes the lines of page(second), once a second."""
    class Exporter(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("".join(f"{line}\n" for line in page(int(time.monotonic() - born))).encode())

        def log_message(self, *arguments):
            pass

    born = time.monotonic()
    exporter = stage.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Exporter))
    stage.spawn(exporter.serve_forever)
    stage.callback(exporter.shutdown)
    job = {"job_name": "web", "static_configs": [{"targets": ["%s:%d" % exporter.server_address]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    api, target = start(stage, servers.prometheus, config=config)
    servers.wait_until(lambda: json.loads(api.get("/api/v1/query?query=up==1"))["data"]["result"], "the first scrape")
    return api, target


def steady_series(second):
    return (f'requests_total{{path="/page/{n}",code="{200 + n % 5}"}} {second * n}' for n in range(2000))


@case("prometheus-11", "Two dashboards ask for a quantile of rates over 2,000 series, at a 50 ms step, in a loop.",
      hot("(*API).queryRange", "promql.(*query).Exec", "promql.(*Engine).exec", "promql.(*Engine).execEvalStmt",
          "promql.(*evaluator).Eval", "promql.(*evaluator).eval", "promql.(*evaluator).rangeEval"),
      also_ok=["gc-pressure"])
def costly_range_query(stage):
    api, target = scraping_prometheus(stage, steady_series)
    query = {"query": "quantile by (code) (0.9, rate(requests_total[10s]))", "step": 0.05}
    stage.flat_out(2, lambda n: api.get(
        "/api/v1/query_range?" + urlencode({**query, "start": time.time() - 5, "end": time.time()})))
    return target


@case("prometheus-12", "An exporter puts a request id in a label, so each second's scrape brings 5,000 new series.",
      kept("(*scrapeLoop).append", "(*scrapeLoop).scrapeAndReport", "(*headAppender).Append", "(*Head).getOrCreate",
           "(*Head).getOrCreateWithID", "tsdb.newMemSeries", "(*MemPostings).Add", "(*MemPostings).addFor",
           "(*PromParser).Metric", "(*stripeSeries).getOrSet", "scrape.mutateSampleLabels", "(*scrapeLoop).run",
           "(*headAppender).Commit", "(*memSeries).append", "(*memSeries).cutNewHeadChunk", "chunkenc.NewXORChunk"))
def cardinality_explosion(stage):
    return scraping_prometheus(
        stage, lambda second: (f'request_seconds{{path="/pay",id="{second}-{n}"}} 0.1' for n in range(5000)))[1]


CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"


def kubernetes_with_config_maps(stage, count):
    api, target = start(stage, servers.kube_apiserver)
    for n in range(count):
        settings = {f"setting-{key}": "value " * 10 for key in range(30)}
        api.call("POST", CONFIG_MAPS, {"metadata": {"name": f"app-{n}"}, "data": settings})
    return api, target


@case("kubernetes-11", "Two controllers list all 600 config maps as JSON in a loop, instead of watching them.",
      hot("handlers.ListResource", "restfulListResource",
          "handlers.transformResponseObject", "responsewriters.WriteObjectNegotiated",
          "responsewriters.SerializeObject"), also_ok=["gc-pressure"])
def list_instead_of_watch(stage):
    api, target = kubernetes_with_config_maps(stage, 600)
    stage.flat_out(2, lambda n: api.get(f"{CONFIG_MAPS}?resourceVersion=0", {"Accept-Encoding": "gzip"}))
    return target


@case("kubernetes-12", "A constant 300 watches on secrets, and 20 reads of config maps a second.",
      proof=[Check("goroutines", frames("(*WatchServer).HandleHTTP"), holds(300))])
def steady_watches(stage):
    api, target = kubernetes_with_config_maps(stage, 20)
    for _ in range(300):
        api.hold("GET", "/api/v1/namespaces/default/secrets?watch=true&resourceVersion=0")
    stage.steady(20, lambda n: api.get(f"{CONFIG_MAPS}/app-{n % 20}"))
    return target
