"""Places to upload to: a real S3-compatible server, and a relay that drops connections."""

import hashlib
import hmac
import select
import socket
import socketserver
import struct
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlencode

from support import servers
from support.programs import from_conda

KEY_ID, KEY = "support", "not-a-real-key"


def presign(method, host, path, expires=600, age=0, headers=None):
    """A presigned URL, with AWS Signature Version 4 in the query."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age))
    scope = f"{now[:8]}/us-east-1/s3/aws4_request"
    signed = dict(sorted({"host": host, **(headers or {})}.items()))
    query = urlencode({"X-Amz-Algorithm": "AWS4-HMAC-SHA256", "X-Amz-Credential": f"{KEY_ID}/{scope}",
                       "X-Amz-Date": now, "X-Amz-Expires": expires, "X-Amz-SignedHeaders": ";".join(signed)})
    request = "\n".join([method, quote(path), query, *(f"{name}:{value}" for name, value in signed.items()), "",
                         ";".join(signed), "UNSIGNED-PAYLOAD"])
    text = "\n".join(["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(request.encode()).hexdigest()])
    signature = f"AWS4{KEY}".encode()
    for part in [*scope.split("/"), text]:
        signature = hmac.digest(signature, part.encode(), "sha256")
    return f"http://{host}{quote(path)}?{query}&X-Amz-Signature={signature.hex()}"


def send(server, method, path, body=None):
    request = urllib.request.Request(presign(method, server.address, path), body, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return reply.read()


@contextmanager
def seaweedfs(folder):
    """Starts SeaweedFS with one bucket, "tickets", that accepts only signed requests."""
    ports = dict(zip((f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")),
                     servers.free_ports(8)))
    identity = {"name": KEY_ID, "credentials": [{"accessKey": KEY_ID, "secretKey": KEY}], "actions": ["Admin"]}
    command = [from_conda("weed", prefix="seaweedfs"), f"-logdir={folder}", "server", f"-dir={folder}", "-s3",
               f"-s3.config={servers.written(folder / 's3.json', {'identities': [identity]})}",
               "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false",
               "-s3.port.iceberg=0", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=20",
               "-volume.minFreeSpace=1MiB", f"-filer.localSocket={folder}/f", f"-s3.localSocket={folder}/s",
               *(f"{flag}={port}" for flag, port in ports.items())]
    with servers.started(folder, command, ports["-s3.port"]) as server:
        def stores():
            assert server.process.poll() is None, server.log.read_text()[-3000:]
            with suppress(OSError):
                send(server, "PUT", "/tickets")
            with suppress(OSError):
                return send(server, "PUT", "/tickets/ready", b"ready" * 1000) is not None
        servers.wait_until(stores, "seaweedfs")
        yield server


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        allowance = self.server.drops.pop(0) if self.server.drops else float("inf")
        with socket.create_connection(("127.0.0.1", self.server.onward)) as onward, suppress(OSError):
            while allowance > 0:
                source = select.select([self.request, onward], [], [])[0][0]
                if not (data := source.recv(4096)):
                    return
                (onward if source is self.request else self.request).sendall(data)
                allowance -= len(data)
            self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.request.close()


@contextmanager
def dropping(port, drops):
    """Starts a relay to `port` and yields its address. Its nth connection is reset after `drops[n]` bytes."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.onward, relay.drops, relay.daemon_threads = port, list(drops), True
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{relay.server_address[1]}"
        finally:
            relay.shutdown()
