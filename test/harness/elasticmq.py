"""A private ElasticMQ on loopback, which stands in for SQS, and its queues."""

import base64
import http.client
import itertools
import json
import signal
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from harness.broker import JVM_OPTIONS
from harness.jars import jars
from harness.polling import DEADLINE_SECONDS
from harness.process import Daemon, HarnessError, reserved_port, scratch_directory
from harness.relay import as_bytes
from harness.topic import Record

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test/secret+key"}


class SqsQueue:
    def __init__(self, broker: "ElasticMQ", url: str) -> None:
        self.broker = broker
        self.url = url
        self.name = url.rpartition("/")[2]
        self.arguments = [url]
        self.environment: Mapping[str, str] = CREDENTIALS | {"no_proxy": "*"}

    def send(self, records: Iterable[Record]) -> None:
        entries = map(self._entry, records)
        while some := list(itertools.islice(entries, 10)):
            if self.broker.call("SendMessageBatch", QueueUrl=self.url, Entries=some).get("Failed"):
                raise HarnessError("ElasticMQ refused a message")

    def receive(self, wait_seconds: int) -> list[Any]:
        answer = self.broker.call("ReceiveMessage", QueueUrl=self.url, WaitTimeSeconds=wait_seconds)
        return list(answer.get("Messages") or [])

    def _entry(self, record: Record) -> dict[str, object]:
        unique = uuid.uuid4().hex
        attributes = {
            name: {"DataType": "Binary", "BinaryValue": base64.b64encode(value).decode()}
            if isinstance(value, bytes)
            else {"DataType": "String", "StringValue": str(value)}
            for name, value in (record.headers or {}).items()
        }
        entry = {"Id": unique, "MessageBody": as_bytes(record.value).decode()}
        if self.name.endswith(".fifo"):
            entry |= {
                "MessageGroupId": as_bytes(record.key).decode(),
                "MessageDeduplicationId": unique,
            }
        return {**entry, "MessageAttributes": attributes}


class ElasticMQ:
    def __init__(self, directory: Path, port: int) -> None:
        self._directory = directory
        self._port = port
        self._serial = itertools.count(1)
        self._daemon: Daemon | None = None
        (directory / "emq.conf").write_text(f"""
            include classpath("application.conf")
            node-address {{ host = "127.0.0.1", port = {port} }}
            rest-sqs {{ bind-hostname = "127.0.0.1", bind-port = {port} }}
            rest-stats.enabled = false
            messages-storage.enabled = true
            messages-storage.uri = "jdbc:h2:{directory}/data;WRITE_DELAY=0"
        """)

    def start(self) -> None:
        log = self._directory / "server.log"
        log.unlink(missing_ok=True)
        options = [*JVM_OPTIONS, "-Dconfig.file=emq.conf", "-cp", f"{jars('elasticmq')}/*"]
        command = ["java", *options, "org.elasticmq.server.Main"]
        self._daemon = daemon = Daemon(command, log, orphan_signal=signal.SIGKILL)
        daemon.wait_until(lambda: ") started in" in daemon.log())

    def kill(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)

    def call(self, action: str, **request: object) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=DEADLINE_SECONDS)
        headers = {
            "X-Amz-Target": f"AmazonSQS.{action}",
            "Content-Type": "application/x-amz-json-1.0",
        }
        with closing(connection):
            connection.request("POST", "/", json.dumps(request), headers)
            answer = connection.getresponse()
            if answer.status != http.client.OK:
                raise HarnessError(f"ElasticMQ refused {action}: {answer.read()!r}")
            return json.load(answer)

    def create_queue(self, kind: str = "standard", visibility_seconds: int = 2) -> SqsQueue:
        name = f"queue{next(self._serial)}" + (".fifo" if kind == "fifo" else "")
        attributes = {"VisibilityTimeout": str(visibility_seconds)}
        if kind == "fifo":
            attributes["FifoQueue"] = "true"
        return SqsQueue(
            self, self.call("CreateQueue", QueueName=name, Attributes=attributes)["QueueUrl"]
        )


@contextmanager
def running_elasticmq() -> Iterator[ElasticMQ]:
    with scratch_directory("elasticmq") as directory, reserved_port() as port:
        broker = ElasticMQ(directory, port)
        try:
            broker.start()
            yield broker
        finally:
            broker.kill()
