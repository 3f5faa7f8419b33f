"""One Kafka topic: what producers, consumers and administrators do to it."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer
from confluent_kafka import TopicPartition as Position
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from harness.broker import java
from harness.polling import DEADLINE_SECONDS, eventually
from harness.process import HarnessError, run, scratch_directory

ANY_PARTITION = -1
NOW = 0


class Record(NamedTuple):
    """Bytes and text are sent as they are, None as a null, and anything else as JSON."""

    value: object
    key: object = None
    headers: Mapping[str, str | bytes | None] | None = None
    partition: int = ANY_PARTITION
    timestamp_ms: int = NOW


class Received(NamedTuple):
    partition: int
    offset: int
    value: bytes | None


class Replicas(NamedTuple):
    """Brokers are numbered from 1."""

    leader: int
    in_sync: list[int]


class Topic:
    def __init__(self, bootstrap_servers: str, name: str) -> None:
        self.name = name
        self.bootstrap_servers = bootstrap_servers

    def create(self, partitions: int, replicas: int, config: Mapping[str, str]) -> None:
        admin = AdminClient(self._client_settings())
        request = NewTopic(self.name, partitions, replicas, config=dict(config))
        admin.create_topics([request])[self.name].result(DEADLINE_SECONDS)
        self.wait_until_served(partitions)

    def add_partitions(self, more: int) -> None:
        total = len(self.end_offsets()) + more
        admin = AdminClient(self._client_settings())
        request = NewPartitions(self.name, total)
        admin.create_partitions([request])[self.name].result(DEADLINE_SECONDS)
        self.wait_until_served(total)

    def delete(self) -> None:
        admin = AdminClient(self._client_settings())
        admin.delete_topics([self.name])[self.name].result(DEADLINE_SECONDS)
        eventually(lambda: self.name not in admin.list_topics(timeout=DEADLINE_SECONDS).topics)

    def delete_records(self, partition: int, below: int) -> None:
        """Drop the start of a partition, as retention does.  The Python client cannot."""
        request = [{"topic": self.name, "partition": partition, "offset": below}]
        with scratch_directory("request") as directory:
            file = directory / "offsets.json"
            file.write_text(json.dumps({"version": 1, "partitions": request}))
            options = ["--bootstrap-server", self.bootstrap_servers, "--offset-json-file"]
            output = run(java("org.apache.kafka.tools.DeleteRecordsCommand", *options, file))
        if f"low_watermark: {below}" not in output:
            raise HarnessError(f"the records were not deleted:\n{output}")

    def produce(self, records: Iterable[Record], partitioner: str = "murmur2_random") -> None:
        """Send in order, and return once the broker has acknowledged every record."""
        in_order = {"max.in.flight": 1}  # or a retry could reorder
        with self.producer(in_order | {"partitioner": partitioner}) as send:
            for record in records:
                send(record)

    @contextmanager
    def producer(self, settings: Mapping[str, object]) -> Iterator[Callable[[Record], None]]:
        """Yields a function that sends.  The block ends once every record is acknowledged."""
        failures: list[object] = []
        defaults = {
            "partitioner": "murmur2_random",
            "compression.type": "lz4",
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _record: failures.append(error),
        }
        producer = Producer(self._client_settings() | defaults | dict(settings))
        producer.list_topics(self.name, DEADLINE_SECONDS)
        yield lambda record: self._send(producer, record)
        unsent = producer.flush(DEADLINE_SECONDS)
        if unsent or failures:
            raise HarnessError(f"{unsent} records unsent, {len(failures)} refused: {failures[:1]}")

    def consume(self) -> list[Received]:
        """The whole topic, in the order in which an ordinary consumer receives it."""
        unfinished = set(self.end_offsets())
        received = []
        with self._consumer() as consumer:
            consumer.assign([Position(self.name, it, OFFSET_BEGINNING) for it in unfinished])
            while unfinished:
                message = consumer.poll(DEADLINE_SECONDS)
                if message is None:
                    raise HarnessError(f"partitions {unfinished} of {self.name} sent nothing")
                if message.error() is None:
                    where = message.partition(), message.offset()
                    received.append(Received(*where, message.value()))
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(message.error())
        return received

    def end_offsets(self) -> dict[int, int]:
        with self._consumer() as consumer:
            topic = consumer.list_topics(self.name, DEADLINE_SECONDS).topics[self.name]
            return {
                it: consumer.get_watermark_offsets(Position(self.name, it), DEADLINE_SECONDS)[1]
                for it in sorted(topic.partitions)
            }

    def replicas(self, broker_address: str) -> dict[int, Replicas]:
        """Each partition's replicas, asking first at that address; none if there is no answer."""
        admin = AdminClient(self._client_settings() | {"bootstrap.servers": broker_address})
        with suppress(KafkaException):
            partitions = admin.list_topics(self.name, 1).topics[self.name].partitions
            return {number: Replicas(it.leader, it.isrs) for number, it in partitions.items()}
        return {}

    def wait_until_served(self, partitions: int) -> None:
        """The controller acknowledges a change before the partitions' leaders know of it."""

        def all_have_leaders() -> bool:
            with suppress(KafkaException):
                return len(self.end_offsets()) == partitions
            return False

        eventually(all_have_leaders)

    def _send(self, producer: Any, record: Record) -> None:
        while True:
            try:
                producer.produce(
                    self.name,
                    encode(record.value),
                    encode(record.key),
                    partition=record.partition,
                    timestamp=record.timestamp_ms,
                    headers=dict(record.headers or {}),
                )
                return
            except BufferError:
                if producer.flush(DEADLINE_SECONDS):
                    raise

    @contextmanager
    def _consumer(self) -> Iterator[Any]:
        settings = {
            "group.id": "harness",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        with closing(Consumer(self._client_settings() | settings)) as consumer:
            yield consumer

    def _client_settings(self) -> dict[str, object]:
        return {"bootstrap.servers": self.bootstrap_servers, "logger": logging.getLogger("kafka")}


def encode(payload: object) -> bytes | str | None:
    if payload is None or isinstance(payload, bytes | str):
        return payload
    return json.dumps(payload, separators=(",", ":"))
