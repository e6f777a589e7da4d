"""A client for loading a real server's HTTP API."""

import http.client
import json
import socket
import ssl
import threading
from contextlib import closing, suppress


def disconnect(connection):
    """close() alone would wait for a thread that is blocked in reading an answer."""
    with suppress(OSError):
        if open_socket := connection.sock:
            open_socket.shutdown(socket.SHUT_RDWR)
    connection.close()


class Api:
    def __init__(self, stage, server):
        self._stage = stage
        self._server = server
        self._headers = {"Content-Type": "application/json"}
        if server.token:
            self._headers["Authorization"] = f"Bearer {server.token}"
        self._mine = threading.local()

    def call(self, method, path, body=None, headers=None):
        """The body of the answer. Each thread keeps its own connection."""
        if not hasattr(self._mine, "connection"):
            self._mine.connection = self._connect()
        self._send(self._mine.connection, method, path, body, headers)
        response = self._mine.connection.getresponse()
        answer = response.read()
        assert response.status < 300, f"{method} {path}: {response.status} {answer[:200]}"
        return answer

    def get(self, path, headers=None):
        return self.call("GET", path, headers=headers)

    def once(self, method, path, body=None):
        """Makes a request on a new connection, and closes it after the answer."""
        with closing(self._connect()) as connection:
            self._send(connection, method, path, body)
            response = connection.getresponse()
            response.read()
            return response.status

    def hold(self, method, path, body=None, headers=None):
        """Makes a request on a new connection, which stays open to the end of the case."""
        self._send(self._connect(), method, path, body, headers)

    def abandon(self, method, path, headers=None):
        """Makes a request on a new connection, and closes it after the headers of the answer."""
        with closing(self._connect()) as connection:
            self._send(connection, method, path, None, headers)
            connection.getresponse().close()

    def _connect(self):
        if self._server.tls:
            context = ssl.create_default_context(cafile=self._server.tls.ca)
            context.check_hostname = False
            connection = http.client.HTTPSConnection(self._server.address, context=context)
        else:
            connection = http.client.HTTPConnection(self._server.address)
        self._stage.callback(disconnect, connection)
        return connection

    def _send(self, connection, method, path, body, headers=None):
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, content, {**self._headers, **(headers or {})})
