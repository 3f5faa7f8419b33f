"""Real Debezium feeds sinks while the source is written to and the pipeline is disturbed."""

import copy
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from harness.connect import Connect
from harness.database import Database
from harness.kafka import Kafka
from harness.polling import eventually
from harness.source import (
    KEYS,
    SIGNAL_COLUMNS,
    SIGNALS,
    TOASTED_TYPES,
    Column,
    Source,
    connector_config,
    insert,
    running_writers,
)
from harness.topic import Topic

PARTITIONS = 2
ADDED_PARTITIONS = 3
COMMITS_PER_STEP = 100
CATCH_UP_SECONDS = 120
QUIET_KEYS = range(-20, 0)  # no writer touches these
UNCHANGED_MARKER = "__debezium_unavailable_value"
DISTURBANCES = {
    "initial snapshot rows",
    "incremental snapshot rows",
    "key updates",
    "truncates",
    "keys in several partitions",
    "changes sent twice",
}


class Event(NamedTuple):
    partition: int
    envelope: dict[str, Any]


class Replica:
    """A table of the source, its topic, and the table of the same name in the target."""

    def __init__(
        self, source: Source, kafka: Kafka, target: Database, table: str, columns: Sequence[Column]
    ) -> None:
        self.table = self._source_table = table
        self.columns = columns
        self._source = source
        self._target = target
        self._last_key = KEYS
        self.topic: Topic = kafka.create_topic(
            f"{topic_prefix(target)}.{source.namespace}.{table}", PARTITIONS
        )
        source.create_table(table, columns)
        self._create_target_table()

    def create_sink(self) -> None:
        reading = {"server": "kafka", "topics": [self.topic.name], "envelope": "debezium"}
        self._target.call("create_sink", self.table, target=self.table, **reading)

    def read_again(self, columns: Sequence[Column]) -> "Replica":
        """A second table and sink, which meet the partitions as a backlog, in no common order."""
        late = copy.copy(self)
        late.table, late.columns = f"{self.table}_late", columns
        late._create_target_table()
        late.create_sink()
        return late

    def insert(self, keys: Sequence[int], chance: random.Random) -> None:
        with self._source.session() as transact:
            assert transact([insert(self._source_table, self.columns, key, chance) for key in keys])

    def catch_up(self) -> None:
        """Insert a row at the source, and wait until the target has it."""
        self._last_key += 1
        self._source.execute(f"INSERT INTO {self._source_table} (id) VALUES (%s)", self._last_key)
        self.wait_for_rows(f"id = {self._last_key}", 1)

    def wait_for_rows(self, condition: str, count: int) -> None:
        query = f"SELECT count(*) FROM {self.table} WHERE {condition}"
        self._wait(lambda: count - self._target.value(query))

    def assert_ends_equal(self) -> None:
        self.catch_up()
        self._target.wait_for(self.table)
        self._wait(lambda: self.differences() or self._parked(), timeout=20)

    def differences(self) -> list[str]:
        source = {it[0]: it[1:] for it in self._source.rows(self._source_table, self.columns)}
        copied = self._source.copied_rows(self._target, self.table, self.columns)
        target = {it[0]: it[1:] for it in copied}
        return [
            *(f"{key} is missing" for key in source.keys() - target.keys()),
            *(f"{key} is extra" for key in target.keys() - source.keys()),
            *(
                f"{key} has {column.name} {got!r:.60}, not {wanted!r:.60}"
                for key in source.keys() & target.keys()
                for column, wanted, got in zip(self.columns, source[key], target[key], strict=True)
                if got != wanted
            ),
        ]

    def events(self) -> list[Event]:
        records = self.topic.consume()
        return [Event(it.partition, json.loads(it.value)["payload"]) for it in records if it.value]

    def _create_target_table(self) -> None:
        listed = ", ".join(f"{it.name} {it.target_type}" for it in self.columns)
        self._target.execute(f"CREATE TABLE {self.table} (id int PRIMARY KEY, {listed})")

    def _parked(self) -> list[object]:
        query = (
            "SELECT kind, reason, count(*) FROM lww.parked WHERE sink = %s GROUP BY 1, 2 LIMIT 5"
        )
        return [*self._target.rows(query, self.table)]

    def _wait(self, outstanding: Callable[[], object], timeout: float = CATCH_UP_SECONDS) -> None:
        try:
            eventually(outstanding, lambda left: not left, timeout=timeout, interval=0.2)
        except TimeoutError as error:
            query = "SELECT state, last_error FROM lww.status WHERE sink = %s"
            error.add_note(f"{self.table}: {self._target.rows(query, self.table)}")
            error.add_note(f"parked: {self._parked()}")
            raise


def topic_prefix(target: Database) -> str:
    return f"live_{target.name}"


def run_replication(
    source: Source, connect: Connect, kafka: Kafka, target: Database, seed: int
) -> Counter[str]:
    """Checks that source and target end equal, and returns what the topics hold.

    A truncate and a snapshot hide whatever went wrong before, so each has a table of its own.
    """
    chance = random.Random(seed)
    kept, truncated, resent = replicas = [
        Replica(source, kafka, target, table, source.columns)
        for table in ("kept", "truncated", "resent")
    ]
    tables = {it.table: it.columns for it in replicas}
    source.execute(f"CREATE TABLE {SIGNALS} {SIGNAL_COLUMNS}")
    for replica in replicas:
        replica.insert([*QUIET_KEYS, *range(0, KEYS, 2)], chance)
        replica.create_sink()

    name = topic_prefix(target)
    with (
        running_writers(source, tables, chance) as writers,
        connect.connector(name, connector_config(source, name, list(tables))),
    ):

        def go_on() -> None:
            writers.wait_for_commits(COMMITS_PER_STEP)
            kept.catch_up()

        for replica in replicas:
            replica.wait_for_rows("id < 0", len(QUIET_KEYS))
        go_on()
        connect.stop(name)  # all that follows is sent again after the kill
        eventually(lambda: connect.offsets(name))
        connect.resume(name)
        go_on()

        for replica in replicas:
            replica.topic.add_partitions(ADDED_PARTITIONS)
        go_on()
        source.execute("TRUNCATE TABLE truncated")
        truncated.insert(QUIET_KEYS[::2], chance)
        go_on()

        connect.kill()
        connect.start()
        go_on()

        target.execute("DELETE FROM resent WHERE id < 0")  # only the snapshot can bring them back
        request = json.dumps({"data-collections": [f"{source.namespace}.resent"]})
        source.execute(f"INSERT INTO {SIGNALS} VALUES ('again', 'execute-snapshot', %s)", request)
        resent.wait_for_rows("id < 0", len(QUIET_KEYS))
        go_on()

        writers.finish()
        for replica in replicas:
            replica.assert_ends_equal()

        # A key update moves TOASTed values only if the old key's records are in order.  In a
        # backlog that holds since the truncate, but not across the adding of partitions.
        truncated.read_again(source.columns).assert_ends_equal()
        small = [it for it in source.columns if it.target_type not in TOASTED_TYPES]
        kept.read_again(small).assert_ends_equal()

    census = sum((_census(it.events()) for it in replicas), Counter[str]())
    assert census.keys() >= DISTURBANCES, f"the topics lack {DISTURBANCES - census.keys()}"
    return census


def _census(events: list[Event]) -> Counter[str]:
    """What happened to a topic, read from its records with no help from the product."""
    census: Counter[str] = Counter()
    partitions: dict[int, set[int]] = defaultdict(set)
    streamed: dict[object, Counter[str]] = defaultdict(Counter)
    for partition, envelope in events:
        source, row = envelope["source"], envelope["after"] or envelope["before"]
        if envelope["op"] == "t":
            census["truncates"] += 1
            continue
        partitions[row["id"]].add(partition)
        if envelope["op"] == "r":
            kind = "incremental" if source["snapshot"] == "incremental" else "initial"
            census[f"{kind} snapshot rows"] += 1
            continue
        position = tuple(source.get(it) for it in ("lsn", "file", "pos", "row"))
        streamed[position][envelope["op"]] += 1
        if UNCHANGED_MARKER in row.values():
            moved = envelope["op"] == "c"
            census["key updates with unchanged values" if moved else "unchanged values"] += 1
    census["keys in several partitions"] = sum(len(it) > 1 for it in partitions.values())
    census["changes"] = len(streamed)
    census["key updates"] = sum(it.keys() == {"c", "d"} for it in streamed.values())
    census["changes sent twice"] = sum(max(it.values()) > 1 for it in streamed.values())
    return census
