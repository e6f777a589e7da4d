"""A stand-in for a Go service, for the faults that a real one won't produce on demand.

    with mock.serve({"/debug/pprof/heap": mock.answer(500, "broken")}) as server:
        ...
        assert server.count("/debug/pprof/heap") == 5

A route is a function that takes the request, and calls one of its methods to answer.
"""

import copy
import gzip
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from support.protobuf import message


def profile(sample_type, unit="count", values=(1,), seconds=0):
    """A pprof file with a sample in main.work for each of `values`."""
    return gzip.compress(message(
        (1, message((1, 1), (2, 2))), *[(2, message((1, 1), (2, value))) for value in values],
        (4, message((1, 1), (4, message((1, 1))))), (5, message((1, 1), (2, 3))),
        *[(6, text.encode()) for text in ("", sample_type, unit, "main.work")],
        (9, time.time_ns()), (10, int(seconds * 1e9)), (11, message((1, 1), (2, 2)))))


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        self.route, self.query = url.path, dict(parse_qsl(url.query))
        with self.server.lock:
            self.server.requests.append(copy.copy(self))  # the connection's next request reuses the object
            self.server.counts[self.route] += 1
            self.number = self.server.count(self.route)  # from 1
        self.server.routes.get(self.route, self.server.routes["*"])(self)

    def do_PUT(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    do_POST = do_PUT

    def handle(self):
        with self.server.counted(), suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def answer_until_close(self, body):
        """Answers without Content-Length and closes the connection, as an HTTP/1.0 server or proxy does."""
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else body.encode())

    def stream(self, chunks):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def wait(self, seconds=600):
        """Waits until the time is up or the client disconnects, as Go does. Returns whether the client disconnected."""
        return bool(select.select([self.connection], [], [], seconds)[0])

    def hang_up(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)


def answer(status, body=b"", **options):
    return lambda request: request.answer(status, body, **options)


def hang(request):
    request.server.closing.wait()


def cpu_profile(request, values=(10_000_000,)):
    start = time.monotonic()
    request.wait(int(request.query["seconds"]))
    request.answer(200, profile("cpu", "nanoseconds", values, time.monotonic() - start))


def goroutines(request):
    dump = "goroutine 1 [running]:\nmain.work()\n\t/main.go:1 +0x1\n"
    request.answer(200, dump if request.query.get("debug") == "2" else profile("goroutine"))


GO = {
    "*": answer(404, "404 page not found\n"),
    "/debug/pprof/": answer(200, "<html><title>/debug/pprof/</title></html>"),
    "/debug/pprof/profile": cpu_profile,
    "/debug/pprof/goroutine": goroutines,
    "/debug/pprof/heap": lambda request: request.answer(200, profile("inuse_space", "bytes", [request.number])),
    "/debug/pprof/mutex": answer(200, profile("delay", "nanoseconds", [])),
    "/debug/pprof/block": answer(200, profile("delay", "nanoseconds", [])),
}


class Mock(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, routes, host, port):
        super().__init__((host, port), Request)
        self.routes, self.requests, self.counts, self.closing = routes, [], Counter(), threading.Event()
        self.address = f"{host}:{self.server_port}"
        self.lock, self.connections, self.max_connections = threading.Lock(), 0, 0

    def server_bind(self):
        """Binds without HTTPServer's DNS lookup of its own name."""
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    @contextmanager
    def counted(self):
        with self.lock:
            self.connections += 1
            self.max_connections = max(self.max_connections, self.connections)
        yield
        with self.lock:
            self.connections -= 1

    def count(self, route):
        return self.counts[route]


@contextmanager
def serve(routes=None, base=GO, host="127.0.0.1", port=0, tls=None):
    """`tls` has the paths of a `cert` and its `key`."""
    with Mock({**base, **(routes or {})}, host, port) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.cert, tls.key)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
