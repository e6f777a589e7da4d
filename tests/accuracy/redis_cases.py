"""Redis, captured with --pid."""

import socket
import time

from accuracy.capture import FIVE_SNAPSHOTS
from accuracy.case import Fault, registrar
from accuracy.extra_servers import start
from accuracy.measure import MIB, Check, averages
from accuracy.native_cases import target_of
from support.programs import from_debian
from support.servers import free_ports

CASES = []
case = registrar(CASES)


class Client:
    def __init__(self, stage, server):
        self._socket = stage.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        self._reader = self._socket.makefile("rb")

    def send(self, command):
        self._socket.sendall(f"{command}\r\n".encode())

    def run(self, command):
        self.send(command)
        return self._receive()

    def _receive(self):
        line = self._reader.readline()
        kind, value = line[:1], line[1:].strip()
        assert line and kind != b"-", line or "the server closed the connection"
        if kind == b"*":
            return [self._receive() for _ in range(int(value))]
        if kind == b"$" and int(value) >= 0:
            return self._reader.read(int(value) + 2)[:-2]
        return value


def redis_with_sessions(stage, *arguments):
    """It holds 300,000 sessions, which get 200 reads a second."""
    (port,) = free_ports(1)
    server = start(stage, [from_debian("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "",
                           "--dir", stage.folder, *arguments], port)
    client = Client(stage, server)
    client.run("EVAL \"for n = 1, 300000 do redis.call('SET', 'session:' .. n, n) end\" 0")
    stage.steady(200, lambda n: client.run(f"GET session:{n * 7919 % 300000}"))
    return server


@case("redis-01", "An application finds a user's keys with KEYS, 15 times a second, among 300,000 keys.",
      Fault(["cpu-hot"], r"keysCommand|stringmatchlen|dictNext",
            [Check("cpu", "keysCommand", averages(50)), Check("cores", "", averages(0.3))]),
      cause="KEYS scans the whole keyspace on the only thread that serves commands.", capture=FIVE_SNAPSHOTS)
def keys_command(stage):
    server = redis_with_sessions(stage)
    client = Client(stage, server)
    stage.steady(15, lambda n: client.run(f"KEYS cart:{n}:*"))
    return target_of(server)


@case("redis-02", "A subscriber stops reading a channel of 4 MB a second, and its output buffer has no limit.",
      Fault(["heap-growth", "memory-growth"], r"^$|[aA]ddReply|[pP]ublish|z(try)?malloc", []),
      cause="Messages for a subscriber that doesn't read pile up in its output buffer.", capture=FIVE_SNAPSHOTS)
def stalled_subscriber(stage):
    server = redis_with_sessions(stage, "--client-output-buffer-limit", "pubsub 0 0 0")
    Client(stage, server).run("SUBSCRIBE orders")
    publisher = Client(stage, server)
    stage.steady(100, lambda n: publisher.run(f"PUBLISH orders {'x' * 40_000}"))

    def check_buffer():
        assert int(publisher.run("MEMORY STATS")[1]) > 150 * MIB, "the peak memory is too low"

    stage.at(50, check_buffer)
    return target_of(server)


@case("redis-03", "Nothing: 500 workers wait in BLPOP, beside 200 reads a second.",
      cause="Nothing is wrong: the many connections are idle workers, and their number is level.",
      capture=FIVE_SNAPSHOTS)
def idle_workers(stage):
    server = redis_with_sessions(stage)
    for _ in range(500):
        Client(stage, server).send("BLPOP jobs 0")
    time.sleep(10)
    return target_of(server)
