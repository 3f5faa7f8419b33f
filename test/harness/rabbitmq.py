"""A private RabbitMQ node on loopback, and its queues."""

import itertools
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pika

from harness import certificates
from harness.jars import CACHE
from harness.polling import eventually
from harness.process import Daemon, reserved_port, scratch_directory
from harness.relay import as_bytes
from harness.topic import Record

USER = "relay"
PASSWORD = "correct-horse-battery"


class RabbitQueue:
    def __init__(self, broker: "RabbitMQ", name: str) -> None:
        self.broker = broker
        self.name = name
        self.arguments = [f"--queue={name}", f"amqp://{USER}@127.0.0.1:{broker.port}/"]
        self.environment: Mapping[str, str] = {"LWW_RELAY_PASSWORD": PASSWORD}

    def send(self, records: Iterable[Record]) -> None:
        with self.broker.channel() as channel:
            channel.tx_select()
            for it in records:
                properties = pika.BasicProperties(
                    delivery_mode=2, headers=it.headers, timestamp=it.timestamp_ms // 1000 or None
                )
                channel.basic_publish(self.name, as_bytes(it.key), as_bytes(it.value), properties)
            channel.tx_commit()

    def ready(self) -> int:
        """The messages that no consumer holds."""
        with self.broker.channel() as channel:
            return int(channel.queue_declare(self.name, passive=True).method.message_count)

    def delete(self) -> None:
        with self.broker.channel() as channel:
            channel.queue_delete(self.name)


class RabbitMQ:
    def __init__(self, stack: ExitStack, heartbeat_seconds: int) -> None:
        self._directory = directory = stack.enter_context(scratch_directory("rabbitmq"))
        self.port, self.tls_port, self._epmd_port, self._erlang_port = (
            stack.enter_context(reserved_port()) for _ in range(4)
        )
        self.url = f"amqp://{USER}:{PASSWORD}@127.0.0.1:{self.port}/%2F"
        self.authority = certificates.authority(directory)
        self._serial = itertools.count(1)
        identity = certificates.issued(self.authority, "broker", "DNS:localhost")
        (directory / "plugins").write_text("[].")
        (directory / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            f"listeners.ssl.1 = 127.0.0.1:{self.tls_port}\n"
            f"ssl_options.certfile = {identity.certificate}\n"
            f"ssl_options.keyfile = {identity.key}\n"
            "distribution.listener.interface = 127.0.0.1\n"
            f"default_user = {USER}\ndefault_pass = {PASSWORD}\n"
            f"heartbeat = {heartbeat_seconds}\nlog.console = true\n"
        )
        command = ["epmd", "-address", "127.0.0.1", "-port", str(self._epmd_port)]
        epmd = Daemon(command, directory / "epmd.log", orphan_signal=signal.SIGKILL)
        stack.callback(epmd.stop, signal.SIGKILL)
        self._daemon: Daemon | None = None
        stack.callback(self.kill)

    def start(self) -> None:
        [program] = (CACHE / "rabbitmq").glob("usr/lib/rabbitmq/lib/*/sbin/rabbitmq-server")
        log = self._directory / "server.log"
        log.unlink(missing_ok=True)
        self._daemon = daemon = Daemon(
            [program], log, signal.SIGKILL, environment=self._environment(self._directory)
        )
        daemon.wait_until(lambda: "Server startup complete" in daemon.log())

    def kill(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)

    def log(self) -> str:
        assert self._daemon is not None
        return self._daemon.log()

    @contextmanager
    def channel(self) -> Iterator[Any]:
        with pika.BlockingConnection(pika.URLParameters(f"{self.url}?heartbeat=0")) as connection:
            yield connection.channel()

    def create_queue(self, kind: str = "classic") -> RabbitQueue:
        """With an exchange of its own, so that a message can have any routing key."""
        queue = RabbitQueue(self, f"queue{next(self._serial)}")
        with self.channel() as channel:
            channel.queue_declare(queue.name, durable=True, arguments={"x-queue-type": kind})
            channel.exchange_declare(queue.name, "fanout", durable=True)
            channel.queue_bind(queue.name, queue.name)
        eventually(lambda: queue.ready() == 0)
        return queue

    def _environment(self, directory: Path) -> dict[str, str]:
        return {
            "HOME": str(directory),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self._epmd_port),
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(self._erlang_port),
            "RABBITMQ_CONFIG_FILE": str(directory / "rabbitmq.conf"),
            "RABBITMQ_CONF_ENV_FILE": str(directory / "none"),
            "RABBITMQ_MNESIA_BASE": str(directory / "data"),
            "RABBITMQ_LOG_BASE": str(directory / "log"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(directory / "plugins"),
            "RUNNING_UNDER_SYSTEMD": "true",  # so that the script becomes the server
        }


@contextmanager
def running_rabbitmq(heartbeat_seconds: int = 60) -> Iterator[RabbitMQ]:
    with ExitStack() as stack:
        broker = RabbitMQ(stack, heartbeat_seconds)
        broker.start()
        yield broker
