"""A stand-in for an OAuth server, which grants unsigned tokens for client credentials."""

import base64
import json
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import jwt

from harness.certificates import Identity


class TokenEndpoint(ThreadingHTTPServer):
    def __init__(self, identity: Identity | None, credentials: str) -> None:
        """Without an identity it speaks plain HTTP."""
        super().__init__(("127.0.0.1", 0), _Handler)
        if identity is not None:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(*identity)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if identity else 'http'}://127.0.0.1:{self.server_port}/token"
        self.credentials = credentials  # "id:secret"
        self.lifetime_seconds = 3600
        self.granted: list[str] = []

    def grant(self, scope: str) -> dict[str, object]:
        now = time.time()
        claims = {
            "sub": "client",
            "scope": scope.split(),
            "iat": now - 1,
            "exp": now + self.lifetime_seconds,
        }
        self.granted.append(jwt.encode(claims, key="", algorithm="none"))
        return {"access_token": self.granted[-1], "expires_in": self.lifetime_seconds}


class _Handler(BaseHTTPRequestHandler):
    server: TokenEndpoint

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        expected = "Basic " + base64.b64encode(self.server.credentials.encode()).decode()
        is_known = self.headers["Authorization"] == expected and form["grant_type"] == [
            "client_credentials"
        ]
        answer = self.server.grant(form["scope"][0]) if is_known else {"error": "invalid_client"}
        body = json.dumps(answer).encode()
        self.send_response(200 if is_known else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """Nothing is logged; tests look at the server's `granted` instead."""


@contextmanager
def token_endpoint(identity: Identity | None, credentials: str) -> Iterator[TokenEndpoint]:
    with TokenEndpoint(identity, credentials) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
