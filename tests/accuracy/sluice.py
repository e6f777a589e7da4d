"""Starts the broker in tests/services/sluice, and simulates its clients and its peer."""

import json
import socket
import socketserver
import struct
import threading
from contextlib import suppress

from accuracy.case import Target
from support import services


class Peer(socketserver.TCPServer):
    """A JSON-RPC server. `delays` gives a method's seconds to answer, as a function of the capture's second."""

    request_queue_size = 4096  # The broker's link is the only connection that is accepted; its probes wait here.

    def __init__(self, stage, delays):
        super().__init__(("127.0.0.1", 0), PeerLink)
        self.delay = lambda method: delays[method](stage.elapsed()) if method in delays else 0
        self.address = "%s:%d" % self.server_address
        stage.spawn(self.handle_request)


class PeerLink(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            for call in map(json.loads, self.rfile):
                if delay := self.server.delay(call["method"]):
                    timer = threading.Timer(delay, self.answer, [call])
                    timer.daemon = True
                    timer.start()
                else:
                    self.answer(call)

    def answer(self, call):
        answer = {"error": "it is gone"} if call["params"] == ["gone"] else {"result": "done"}
        with suppress(OSError):
            self.request.sendall(json.dumps({"id": call["id"], **answer}).encode())


class Sluice:
    def __init__(self, stage, *flags, toolchain, delays=None):
        self.stage = stage
        peer = stage.enter_context(Peer(stage, delays or {}))
        service = stage.enter_context(
            services.start("sluice", "-peer", peer.address, "-folder", stage.folder, *flags, toolchain=toolchain))
        self.target = Target(service.pid, [service.address])
        self._frames, self._control = (service.process.stdout.readline().strip() for _ in range(2))
        self._mine = threading.local()
        self._shared = self._connect(self._frames)
        self._sending = threading.Lock()
        stage.spawn(self._discard_replies)

    def send(self, verb, **body):
        """Makes a call and doesn't wait for the reply."""
        with self._sending:
            write_frame(self._shared, verb, body)

    def call(self, verb, **body):
        link = self._own_link(self._frames)
        write_frame(link, verb, body)
        return result_of(link.read(*struct.unpack(">I", link.read(4))))

    def control(self, method, **body):
        link = self._own_link(self._control)
        link.write(json.dumps({"id": 1, "method": f"Control.{method}", "params": [body]}).encode())
        link.flush()
        return result_of(link.readline())

    def _discard_replies(self):
        while self._shared.read1():
            pass

    def _own_link(self, address):
        links = vars(self._mine)
        if address not in links:
            links[address] = self._connect(address)
        return links[address]

    def _connect(self, address):
        connection = self.stage.enter_context(socket.create_connection(address.split(":")))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection.makefile("rwb")


def write_frame(link, verb, body):
    frame = json.dumps({"verb": verb, "body": body}).encode()
    link.write(struct.pack(">I", len(frame)) + frame)
    link.flush()


def result_of(text):
    reply = json.loads(text)
    assert not reply.get("error"), reply["error"]
    return reply["result"]
