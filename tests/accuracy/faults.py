"""Dependencies of a server that can be made to fail: an HTTP backend, and the reader of the server's log."""

import http.server
import os
import threading
import time
from contextlib import suppress


class Backend(http.server.ThreadingHTTPServer):
    """Answers every request, after the seconds that `delays` gives for its path. /events is an endless stream.

    `pages` gives a path's content type and body. Other paths answer "ok".
    """

    request_queue_size = 1024

    def __init__(self, stage):
        super().__init__(("127.0.0.1", 0), BackendHandler)
        self.delays = {}
        self.pages = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        stage.spawn(self.serve_forever)
        stage.callback(self.server_close)
        stage.callback(self.shutdown)

    def hang(self, path):
        self.delays[path] = 3600


class BackendHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        time.sleep(self.server.delays.get(path, 0))
        self.send_response(200)
        if path == "/events":
            self.stream_events()
        else:
            content_type, body = self.server.pages.get(path, ("text/plain", "ok"))
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    do_POST = do_GET

    def stream_events(self):
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        while True:
            self.wfile.write(b"data: ping\n\n")
            time.sleep(15)

    def log_message(self, *arguments):
        pass


def stall_log(stage, second):
    """Call it before the server starts. Its output goes to a pipe whose reader stops at that second of the capture."""
    path = stage.folder / "server/server.log"
    path.parent.mkdir(exist_ok=True)
    os.mkfifo(path)
    pipe = stage.enter_context(open(path, "r+b", buffering=0))
    stalled = threading.Event()

    def read():
        while not stalled.is_set():
            pipe.read(1 << 16)

    stage.spawn(read)
    stage.at(second, stalled.set)
