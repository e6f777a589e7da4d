"""Minimal MariaDB and PostgreSQL clients. They run statements and discard the rows."""

import socket
import struct


class MariaDB:
    """For a server with --skip-grant-tables."""

    PROTOCOL_41_AND_SECURE_CONNECTION = 0x8200
    UTF8 = 33

    def __init__(self, stage, port):
        self._socket = stage.enter_context(socket.create_connection(("127.0.0.1", port)))
        self._reader = self._socket.makefile("rb")
        self._receive()
        self._send(1, struct.pack("<IIB23x", self.PROTOCOL_41_AND_SECURE_CONNECTION, 1 << 24, self.UTF8) + b"app\0\0")
        self._receive()

    def run(self, *statements):
        for statement in statements:
            self._send(0, b"\x03" + statement.encode())
            has_rows = self._receive()[0] != 0
            if has_rows:
                self._skip_to_eof()  # the columns
                self._skip_to_eof()  # the rows

    def _skip_to_eof(self):
        while self._receive()[0] != 0xfe:
            pass

    def _send(self, sequence, payload):
        self._socket.sendall(struct.pack("<I", len(payload) | sequence << 24) + payload)

    def _receive(self):
        length = int.from_bytes(self._reader.read(4)[:3], "little")
        payload = self._reader.read(length)
        assert payload and payload[0] != 0xff, payload or "the server closed the connection"
        return payload


class Postgres:
    """For H2's PostgreSQL port, which asks for a password in clear text."""

    VERSION_3 = 3 << 16

    def __init__(self, stage, port):
        self._socket = stage.enter_context(socket.create_connection(("127.0.0.1", port)))
        self._reader = self._socket.makefile("rb")
        self._send(b"", struct.pack(">I", self.VERSION_3) + b"user\0app\0database\0shop\0\0")
        self._skip_to(b"R")
        self._send(b"p", b"app\0")
        self._skip_to(b"Z")

    def run(self, *statements):
        for statement in statements:
            self._send(b"Q", statement.encode() + b"\0")
            self._skip_to(b"Z")

    def _send(self, kind, payload):
        self._socket.sendall(kind + struct.pack(">I", len(payload) + 4) + payload)

    def _skip_to(self, wanted):
        while True:
            kind, length = struct.unpack(">cI", self._reader.read(5))
            payload = self._reader.read(length - 4)
            assert kind != b"E", payload
            if kind == wanted:
                return
