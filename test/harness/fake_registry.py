"""A stand-in for a schema registry, for the faults and sign-ins that the real one cannot show."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from harness.polling import DEADLINE_SECONDS


class Answer(NamedTuple):
    status: int
    body: object = ""  # anything but text is sent as JSON
    location: str | None = None


UNKNOWN = Answer(404, {"error_code": 40403, "message": "Schema not found"})


class FakeRegistry(ThreadingHTTPServer):
    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.answers: dict[str, Answer] = {}  # by path, without the query
        self.fault: Answer | None = None  # in place of any of those
        self.authorization: str | None = None  # that a request must have
        self.requests: list[str] = []
        self.awake = threading.Event()  # requests hang while this is clear
        self.awake.set()

    def register(self, number: int, schema: object, **more: object) -> None:
        text = schema if isinstance(schema, str) else json.dumps(schema)
        self.answers[f"/schemas/ids/{number}"] = Answer(200, more | {"schema": text})


class _Handler(BaseHTTPRequestHandler):
    server: FakeRegistry

    def do_GET(self) -> None:
        registry, path = self.server, self.path.partition("?")[0]
        registry.requests.append(path)
        registry.awake.wait(DEADLINE_SECONDS)
        answer = registry.answers.get(path, UNKNOWN) if registry.fault is None else registry.fault
        if registry.authorization not in (None, self.headers["Authorization"]):
            answer = Answer(401, {"error_code": 401})
        body = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        with suppress(OSError):  # the client may have given up
            self.send_response(answer.status)
            if answer.location is not None:
                self.send_header("Location", answer.location)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: object) -> None:
        """Requests are in the server's list instead."""


@contextmanager
def fake_registry(tls: ssl.SSLContext | None = None) -> Iterator[FakeRegistry]:
    with FakeRegistry(tls) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.awake.set()
            server.shutdown()
            thread.join()
