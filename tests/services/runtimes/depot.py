"""A service with one hot route, /route. It prints its address."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def plan_route():
    length = 0
    for stop in range(2000):
        length += sum(stop * step % 97 for step in range(200))
    return length


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = str(plan_route() if self.path == "/route" else 7).encode()
        head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        self.wfile.write(head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
