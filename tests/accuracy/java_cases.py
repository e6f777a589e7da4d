"""Jetty and H2, captured with jstack."""

from accuracy import extra_servers
from accuracy.api import Api
from accuracy.capture import Jstack
from accuracy.case import Fault, Target, registrar
from accuracy.faults import Backend, stall_log
from accuracy.measure import Check, averages, stays_below
from accuracy.sql import Postgres

CASES = []
case = registrar(CASES)

WAITING = ["thread-pileup", "hang", "dependency"]
BLOCKED = WAITING + ["lock-contention"]


def shop_with_visitors(stage, **rates):
    """`rates` gives the requests a second for each path."""
    backend = Backend(stage)
    server = extra_servers.jetty(stage, backend.url)
    api = Api(stage, server)
    for path, rate in rates.items():
        stage.arrivals(rate, lambda n, path=path: api.once("GET", f"/{path}"))
    return backend, Target(server.process.pid, [])


@case("jetty-01", "The shipping service stops answering, and the call to it has no read timeout. Three dumps.",
      Fault(WAITING, r"Shop\.(quoteShipping|fetch)", [Check("stacks", "quoteShipping", averages(120))]),
      capture=Jstack(after=170, count=3))
def hung_dependency(stage):
    backend, target = shop_with_visitors(stage, price=10, order=2, shipping=1)
    stage.at(120, lambda: backend.hang("/rates"))
    return target


@case("jetty-02", "A scheduled reload holds a write lock across an HTTP call that hangs, and readers wait for it.",
      Fault(BLOCKED, r"Shop\.(reloadPrices|lookUpPrice|fetch)",
            [Check("stacks", "lookUpPrice", averages(40)), Check("stacks", "reloadPrices", averages(1))]),
      also_ok=["thread-pileup"], capture=Jstack(after=190))
def call_under_write_lock(stage):
    backend, target = shop_with_visitors(stage, price=1, order=5, shipping=5)
    stage.at(120, lambda: backend.hang("/prices"))
    return target


@case("jetty-03", "The reader of stderr stops, and java.util.logging's console handler blocks every order.",
      Fault(BLOCKED, r"Shop\.placeOrder|java\.util\.logging\.",
            [Check("stacks", "BLOCKED.*StreamHandler", averages(20)),
             Check("stacks", "FileOutputStream.writeBytes", averages(1))]),
      also_ok=["thread-pileup"], capture=Jstack(after=240))
def stalled_console_log(stage):
    stall_log(stage, 60)
    return shop_with_visitors(stage, price=5, order=6, shipping=2)[1]


@case("jetty-04", "Nothing: five minutes of traffic. The shipping service takes 100 ms. Three dumps.",
      proof=[Check("stacks", r"Shop\.", stays_below(12))], capture=Jstack(after=290, count=3))
def steady_shop(stage):
    backend, target = shop_with_visitors(stage, price=10, order=2, shipping=10)
    backend.delays["/rates"] = 0.1
    return target


def h2_with_pool(stage):
    """30 connections each update a row of their own, and 12 share one. Returns the first connection and the target."""
    server = extra_servers.h2(stage)
    admin = Postgres(stage, server.port)
    admin.run("SET DEFAULT_LOCK_TIMEOUT 3600000", "CREATE TABLE stock (id INT PRIMARY KEY, amount INT)",
              "INSERT INTO stock SELECT id, 0 FROM SYSTEM_RANGE(0, 99) AS ids(id)")
    for row in [*range(1, 31), *[0] * 12]:
        update = f"UPDATE stock SET amount = amount + 1 WHERE id = {row}"
        stage.steady(0.5, lambda n, connection=Postgres(stage, server.port), update=update: connection.run(update))
    return admin, Target(server.process.pid, [])


@case("h2-01", "A session updates a row and stays idle in its transaction. 12 of 42 connections wait for the row.",
      Fault(["lock-contention", "thread-pileup", "hang"], r"Transaction\.wait|TransactionMap\.|[lL]ockRow|dml\.Update",
            [Check("stacks", r"Transaction\.waitFor", averages(36))]),
      capture=Jstack(after=200, count=3), lead_is_enough=True)
def row_lock(stage):
    admin, target = h2_with_pool(stage)
    stage.at(120, lambda: admin.run("BEGIN", "UPDATE stock SET amount = 0 WHERE id = 0"))
    return target


@case("h2-02", "Nothing: 43 pooled connections, each with a thread that reads its socket between statements.",
      proof=[Check("stacks", "PgServerThread.run", averages(43))], capture=Jstack(after=280))
def idle_connections(stage):
    return h2_with_pool(stage)[1]
