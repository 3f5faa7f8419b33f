"""Other users of a topic: transactional producers, consumer groups and the log cleaner."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource

from harness.model import Change
from harness.orders import as_record
from harness.polling import DEADLINE_SECONDS, eventually
from harness.topic import Record, Topic

# Each send closes a segment, and the cleaner takes any segment that is closed.
EAGERLY_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": "1",
    "min.cleanable.dirty.ratio": "0",
}
LARGEST_RECORD = 100_000_000


def _settings(topic: Topic) -> dict[str, object]:
    return {"bootstrap.servers": topic.bootstrap_servers, "logger": logging.getLogger("kafka")}


class Sender:
    """A producer with settings of its own.  Each call returns once the broker has answered."""

    def __init__(self, topic: Topic, settings: Mapping[str, object]) -> None:
        self._topic = topic
        self._failures: list[object] = []
        own = {
            "message.max.bytes": LARGEST_RECORD,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _record: self._failures.append(error),
        }
        self.producer = Producer(_settings(topic) | own | dict(settings))
        self.producer.list_topics(topic.name, DEADLINE_SECONDS)

    def send_values(self, values: Iterable[str]) -> None:
        for value in values:
            self.producer.produce(self._topic.name, value)
        self._flush()

    def send(self, changes: Iterable[Change]) -> None:
        for record in map(as_record, changes):
            self.producer.produce(self._topic.name, *map(json.dumps, (record.value, record.key)))
        self._flush()

    def _flush(self) -> None:
        assert self.producer.flush(DEADLINE_SECONDS) == 0
        assert self._failures == []


class TransactionalSender(Sender):
    def __init__(self, topic: Topic) -> None:
        super().__init__(topic, {"transactional.id": topic.name})
        self.producer.init_transactions(DEADLINE_SECONDS)

    @contextmanager
    def transaction(self, abort: bool = False) -> Iterator[None]:
        self.producer.begin_transaction()
        yield
        end = self.producer.abort_transaction if abort else self.producer.commit_transaction
        end(DEADLINE_SECONDS)


@contextmanager
def group_client(topic: Topic, group: str) -> Iterator[Any]:
    own = {"group.id": group, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    with closing(Consumer(_settings(topic) | own)) as consumer:
        yield consumer


def commit_offsets(topic: Topic, group: str, offsets: Mapping[int, int]) -> None:
    positions = [TopicPartition(topic.name, *it) for it in offsets.items()]
    with group_client(topic, group) as consumer:
        consumer.commit(offsets=positions, asynchronous=False)


def committed_offsets(topic: Topic, group: str) -> dict[int, int]:
    """What a lag tool sees."""
    partitions = [TopicPartition(topic.name, it) for it in topic.end_offsets()]
    with group_client(topic, group) as consumer:
        found = consumer.committed(partitions, DEADLINE_SECONDS)
    return {it.partition: it.offset for it in found if it.offset >= 0}


def configure(topic: Topic, config: Mapping[str, str]) -> None:
    _alter(topic, ConfigResource("topic", topic.name, dict(config)))


def compact_away(topic: Topic, offset: int, filler: Record) -> None:
    """Send the filler until the cleaner has removed that offset from the only partition."""
    _alter(topic, ConfigResource("broker", "1", {"log.cleaner.backoff.ms": "100"}))

    def is_gone() -> bool:
        topic.produce([filler])
        return all(it.offset != offset for it in topic.consume())

    eventually(is_gone)


def _alter(topic: Topic, resource: Any) -> None:
    admin = AdminClient(_settings(topic))
    admin.alter_configs([resource])[resource].result(DEADLINE_SECONDS)
