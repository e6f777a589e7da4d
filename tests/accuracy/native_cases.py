"""MariaDB and nginx, captured with --pid."""

import time
from functools import partial

from accuracy import extra_servers
from accuracy.api import Api
from accuracy.capture import FIVE_SNAPSHOTS
from accuracy.case import Fault, Target, registrar
from accuracy.faults import stall_log
from accuracy.measure import Check, averages, ends_above, holds
from accuracy.sql import MariaDB

CASES = []
case = registrar(CASES)

LOCK_WAIT = ["lock-contention", "thread-pileup", "hang"]


def target_of(server):
    return Target(server.process.pid, ["--pid", server.process.pid])


def mariadb_with_shop(stage, rate):
    """Four connections read and update the table `items`. Returns a function that connects, and the target."""
    server = extra_servers.mariadb(stage)

    def connect():
        return MariaDB(stage, server.port)

    admin = connect()
    admin.run("CREATE DATABASE shop", "USE shop")
    for table in ("items", "accounts"):
        admin.run(f"CREATE TABLE {table} (id INT PRIMARY KEY, amount INT) SELECT seq id, 0 amount FROM seq_0_to_9999")

    def browse(connection, n):
        item = n * 7919 % 10000
        connection.run(f"SELECT * FROM shop.items WHERE id BETWEEN {item} AND {item + 3}")
        if n % 5 == 0:
            connection.run(f"UPDATE shop.items SET amount = amount + 1 WHERE id = {item}")

    for _ in range(4):
        stage.steady(rate / 4, partial(browse, connect()))
    return connect, target_of(server)


@case("mariadb-01", "A session updates a row and stays idle in its transaction. Twice a second, a new client wants the "
      "row. Other tables are fine.",
      Fault(LOCK_WAIT, r"lock_wait|row_mysql_handle_errors|row_search_mvcc|ha_innobase::|ha_index_read_map|"
            r"read_range_first|mysql_update",
            [Check("threads", "mysql_update", ends_above(90))]),
      also_ok=["lock-contention", "thread-pileup", "fd-growth", "heap-growth"], capture=FIVE_SNAPSHOTS)
def row_lock(stage):
    connect, target = mariadb_with_shop(stage, 200)
    update = "UPDATE shop.accounts SET amount = amount + 1 WHERE id = 1"
    connect().run("BEGIN", update)
    stage.arrivals(2, lambda n: connect().run(update))
    return target


@case("mariadb-02", "An ALTER TABLE waits for the metadata lock of an idle transaction, and a pool of 40 connections "
      "waits behind the ALTER. Other tables are fine.",
      Fault(LOCK_WAIT, r"MDL_|open_table|open_and_lock_tables|mysql_(inplace_)?alter_table",
            [Check("threads", "MDL_context::acquire_lock", holds(40))]),
      also_ok=["lock-contention", "thread-pileup"], capture=FIVE_SNAPSHOTS)
def metadata_lock(stage):
    connect, target = mariadb_with_shop(stage, 200)
    select = "SELECT * FROM shop.accounts WHERE id = 1"
    for _ in range(40):
        stage.steady(1, lambda n, connection=connect(): connection.run(select))
    connect().run("BEGIN", select)
    stage.spawn(lambda: connect().run("ALTER TABLE shop.accounts ADD COLUMN note TEXT"))
    return target


@case("mariadb-03", "Nothing: 1,500 queries a second, beside 200 idle connections of applications' pools.",
      proof=[Check("threads", "vio_io_wait", holds(200))], capture=FIVE_SNAPSHOTS)
def idle_pools(stage):
    connect, target = mariadb_with_shop(stage, 1250)
    for _ in range(200):
        connect().run("SELECT 1")
    time.sleep(10)
    return target


@case("nginx-01", "The access log goes to a pipe whose reader stops 10 s into the capture. There is one worker.",
      Fault(["hang", "dependency", "lock-contention", "thread-pileup"],
            r"ngx_http_(log_|free_request|finalize_)|ngx_write_fd|write$",
            [Check("threads", "pipe_write", ends_above(1))]),
      capture=FIVE_SNAPSHOTS)
def stalled_access_log(stage):
    stall_log(stage, 10)
    server = extra_servers.nginx(stage, "access_log /dev/stdout;")
    api = Api(stage, server)
    for _ in range(10):
        stage.steady(30, lambda n: api.get(f"/items/{n % 50}"))
    return target_of(server)


@case("nginx-02", "Nothing: 300 keep-alive clients fetch a static page.",
      proof=[Check("cores", "", averages(0.2))], capture=FIVE_SNAPSHOTS)
def busy_nginx(stage):
    server = extra_servers.nginx(stage)
    stage.wrk(server.url, 300, 8)
    return target_of(server)
