"""The ways in which a round's records reach their sinks, and in which that is cut short."""

import random
from collections import Counter
from typing import Protocol

from harness.kafka import Kafka
from harness.mixed.history import PARTITIONS
from harness.mixed.script import Delivery, Script
from harness.polling import eventually
from harness.postgres import Postgres
from harness.topic import Record, Topic

SHARE_OF_SIGKILLS = 0.04  # each takes a recovery


class Route(Protocol):
    def source(self, topic: str) -> dict[str, object]:
        """The arguments by which create_sink reads that topic."""

    def deliver(self, delivery: Delivery) -> None:
        """Records that have been delivered before are being replayed."""

    def crash(self, delivery: Delivery, chance: random.Random) -> None:
        """Delivers, with a crash in the middle of the transaction."""

    def rewind(self, sink: str) -> None:
        """The sink will be given all its records again."""

    def drain(self, sink: str) -> None:
        """Returns once the sink has read all that was delivered, or has stopped."""


class ByApplyBatch:
    """With the records' places.  If the library is not preloaded, the seed fixes everything."""

    def __init__(self, postgres: Postgres, script: Script) -> None:
        self._postgres = postgres
        self._script = script

    def source(self, topic: str) -> dict[str, object]:
        return {}

    def deliver(self, delivery: Delivery) -> None:
        self._script.note(delivery)
        self._script.database.execute(delivery.statement())

    def crash(self, delivery: Delivery, chance: random.Random) -> None:
        database = self._script.database
        with database.session() as doomed:
            doomed.execute("BEGIN")
            doomed.execute(delivery.statement())
            pid = doomed.value("SELECT pg_backend_pid()")
            if chance.random() < SHARE_OF_SIGKILLS:
                self._postgres.kill_process(pid)
            else:
                database.execute("SELECT pg_terminate_backend(%s)", pid)
        self.deliver(delivery)

    def rewind(self, sink: str) -> None:
        pass

    def drain(self, sink: str) -> None:
        pass


class ByWorkers:
    """Records are produced when they are first delivered, and workers read them as they like."""

    def __init__(self, postgres: Postgres, kafka: Kafka, script: Script) -> None:
        self._postgres = postgres
        self._kafka = kafka
        self._script = script
        self._topics: dict[str, Topic] = {}
        self._ends: Counter[tuple[str, int]] = Counter()

    def source(self, topic: str) -> dict[str, object]:
        if topic not in self._topics:
            self._topics[topic] = self._kafka.create_topic(partitions=PARTITIONS)
        return {"server": "kafka", "topics": [self._topics[topic].name]}

    def deliver(self, delivery: Delivery) -> None:
        topic = delivery.topic
        new = [it for it in delivery.records if it.offset >= self._ends[topic, it.partition]]
        self._script.note(delivery)
        if new:
            self._topics[topic].produce(Record(it.value, partition=it.partition) for it in new)
            self._ends.update((topic, it.partition) for it in new)

    def crash(self, delivery: Delivery, chance: random.Random) -> None:
        """A lock holds the worker after it has written its rows, and before it can commit."""
        database = self._script.database
        self.drain(delivery.sink)
        ends = self._ends.copy()
        with database.session() as holder:
            holder.execute("BEGIN; LOCK lww.sink_offset IN SHARE MODE")
            self.deliver(delivery)
            if self._ends == ends or database.status(delivery.sink)["state"] == "failed":
                return
            query = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
            holders_pid = holder.value("SELECT pg_backend_pid()")
            (pid,), *_ = eventually(lambda: database.rows(query, holders_pid))
            if chance.random() < 0.5:
                self._postgres.kill_process(pid)
            else:
                database.execute("SELECT pg_terminate_backend(%s, 30000)", pid)

    def rewind(self, sink: str) -> None:
        self._script.database.call("seek", sink, start_from="earliest")

    def drain(self, sink: str) -> None:
        database = self._script.database
        try:
            database.wait_for(sink)
        except Exception:
            if database.status(sink)["state"] != "failed":
                raise
