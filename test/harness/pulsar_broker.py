"""A private Pulsar on loopback, which asks for a token, and its topics."""

import base64
import http.client
import itertools
import os
import secrets
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress

import jwt
import pulsar

from harness import certificates
from harness.broker import JVM_OPTIONS
from harness.jars import jars
from harness.polling import DEADLINE_SECONDS
from harness.process import Daemon, HarnessError, reserved_port, scratch_directory
from harness.relay import as_bytes
from harness.topic import Record

TOKEN_CHECKER = "org.apache.pulsar.broker.authentication.AuthenticationProviderToken"
TOKEN_SENDER = "org.apache.pulsar.client.impl.auth.AuthenticationToken"
OPENED_PACKAGES = (
    "java.base/java.io",
    "java.base/java.nio",
    "java.base/sun.net",
    "java.base/jdk.internal.misc",
)


def signed_token(key: str) -> str:
    return jwt.encode({"sub": "relay"}, key, algorithm="HS256")


class PulsarTopic:
    def __init__(self, broker: "Pulsar", name: str, kind: str) -> None:
        self.broker = broker
        self.name = name
        self.arguments = [f"--queue={name}", *["--key-shared"] * (kind == "key_shared"), broker.url]
        self.environment: Mapping[str, str] = {"LWW_RELAY_PASSWORD": broker.token}

    def send(self, records: Iterable[Record]) -> None:
        results: list[object] = []
        token, quiet = (
            pulsar.AuthenticationToken(self.broker.token),
            pulsar.ConsoleLogger(pulsar.LoggerLevel.Error),
        )
        with closing(pulsar.Client(self.broker.url, token, logger=quiet)) as client:
            producer = client.create_producer(self.name, block_if_queue_full=True)
            for it in records:
                producer.send_async(
                    as_bytes(it.value),
                    lambda result, _id: results.append(result),
                    properties=it.headers,
                    partition_key=as_bytes(it.key).decode() or None,
                    event_timestamp=it.timestamp_ms or None,
                )
            producer.flush()
        if set(results) != {pulsar.Result.Ok}:
            raise HarnessError(f"Pulsar refused a message: {set(results)}")


class Pulsar:
    def __init__(self, stack: ExitStack) -> None:
        self._directory = directory = stack.enter_context(scratch_directory("pulsar"))
        port, tls_port, self._web_port = (stack.enter_context(reserved_port()) for _ in range(3))
        key = secrets.token_hex(16)
        self.url = f"pulsar://127.0.0.1:{port}"
        self.tls_url = f"pulsar+ssl://127.0.0.1:{tls_port}"
        self.token = signed_token(key)
        self.authority = certificates.authority(directory)
        self._serial = itertools.count(1)
        self._daemon: Daemon | None = None
        stack.callback(self.kill)

        identity = certificates.issued(self.authority, "broker")
        settings = {
            "clusterName": "standalone",
            "bindAddress": "127.0.0.1",
            "advertisedAddress": "127.0.0.1",
            "listeningInterface": "lo",
            "allowLoopback": "true",
            "brokerServicePort": port,
            "brokerServicePortTls": tls_port,
            "webServicePort": self._web_port,
            "tlsCertificateFilePath": identity.certificate,
            "tlsKeyFilePath": identity.key,
            "authenticationEnabled": "true",
            "authenticationProviders": TOKEN_CHECKER,
            "tokenSecretKey": f"data:;base64,{base64.b64encode(key.encode()).decode()}",
            "brokerClientAuthenticationPlugin": TOKEN_SENDER,
            "brokerClientAuthenticationParameters": f"token:{self.token}",
            "diskUsageThreshold": 0.999,
            "diskUsageWarnThreshold": 0.99,
        } | {f"managedLedgerDefault{it}": 1 for it in ("EnsembleSize", "WriteQuorum", "AckQuorum")}
        lines = (f"{name}={value}\n" for name, value in settings.items())
        (directory / "standalone.conf").write_text("".join(lines))

    def start(self) -> None:
        opened = [f"--add-opens={it}=ALL-UNNAMED" for it in OPENED_PACKAGES]
        command = [
            *("java", *JVM_OPTIONS, *opened, "-cp", f"{jars('pulsar')}/*"),
            *("org.apache.pulsar.PulsarStandaloneStarter", "-c", "standalone.conf"),
            *("--no-functions-worker", "--no-stream-storage"),
        ]
        self._daemon = Daemon(command, self._directory / "server.log", signal.SIGKILL)
        self._daemon.wait_until(
            lambda: b"public/default" in self._admin("GET", "namespaces/public")
        )

    def kill(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        assert self._daemon is not None
        os.kill(self._daemon.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self._daemon.pid, signal.SIGCONT)

    def create_queue(self, kind: str = "shared") -> PulsarTopic:
        """Two partitions, and the subscription of release 0.1, which keeps all that is sent."""
        topic = PulsarTopic(self, f"topic{next(self._serial)}", kind)
        self._admin("PUT", f"persistent/public/default/{topic.name}/partitions", "2")
        self._admin("PUT", f"persistent/public/default/{topic.name}/subscription/lww_relay.orders")
        return topic

    def _admin(self, method: str, path: str, body: str | None = None) -> bytes:
        connection = http.client.HTTPConnection(
            "127.0.0.1", self._web_port, timeout=DEADLINE_SECONDS
        )
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        with closing(connection), suppress(ConnectionError):
            connection.request(method, f"/admin/v2/{path}", body, headers)
            return connection.getresponse().read()
        return b""


@contextmanager
def running_pulsar() -> Iterator[Pulsar]:
    with ExitStack() as stack:
        broker = Pulsar(stack)
        broker.start()
        yield broker
