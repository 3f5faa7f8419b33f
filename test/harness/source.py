"""A database whose changes Debezium captures, and the sessions that write to it meanwhile."""

import json
import random
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from harness.database import Database, Row
from harness.manual import example
from harness.polling import eventually

KEYS = 300  # writers keep to the keys from 0 to below this
WRITERS = 3
PAUSE_SECONDS = 0.05  # between a writer's transactions
TOASTED_TYPES = ("text", "jsonb", "bytea", "text[]")
SIGNALS = "debezium_signal"
SIGNAL_COLUMNS = "(id varchar(42) PRIMARY KEY, type varchar(32) NOT NULL, data varchar(2048))"

Statement = tuple[str, Sequence[object]]
Transact = Callable[[Sequence[Statement]], bool]  # false if it lost to another transaction


class Column(NamedTuple):
    name: str
    source_type: str
    target_type: str
    draw: Callable[[random.Random], object]


class Source(Protocol):
    """Its tables have the key `id` and then some of `columns`."""

    namespace: str  # what Debezium puts before a table's name
    columns: Sequence[Column]
    settings: Mapping[str, object]  # where the connector's differ from those in the manual

    def create_table(self, table: str, columns: Sequence[Column]) -> None: ...

    def execute(self, statement: str, *parameters: object) -> object: ...

    def session(self) -> AbstractContextManager[Transact]: ...

    def rows(self, table: str, columns: Sequence[Column]) -> list[Row]: ...

    def copied_rows(self, target: Database, table: str, columns: Sequence[Column]) -> list[Row]:
        """The target's rows, in the form in which `rows` gives the source's."""


def connector_config(source: Source, prefix: str, tables: Sequence[str]) -> dict[str, object]:
    """The manual's configuration, pointed at this source."""
    config: dict[str, object] = json.loads(example("debezium.md", "Set up", "json"))
    captured = {
        "topic.prefix": prefix,
        "table.include.list": ",".join(f"{source.namespace}.{it}" for it in tables),
        "signal.data.collection": f"{source.namespace}.{SIGNALS}",
        "topic.creation.default.replication.factor": 1,
        "incremental.snapshot.chunk.size": 50,  # several chunks, with changes between them
    }
    return config | captured | dict(source.settings)


def insert(table: str, columns: Sequence[Column], key: int, chance: random.Random) -> Statement:
    values = [key, *(_draw(it, chance) for it in columns)]
    return f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(values))})", values


def update(table: str, columns: Sequence[Column], key: int, chance: random.Random) -> Statement:
    """Sets two columns, so the large ones mostly stay as they are."""
    changed = chance.sample(columns, 2)
    assignments = ", ".join(f"{it.name} = %s" for it in changed)
    values = [*(_draw(it, chance) for it in changed), key]
    return f"UPDATE {table} SET {assignments} WHERE id = %s", values


def change_key(table: str, _: Sequence[Column], key: int, chance: random.Random) -> Statement:
    return f"UPDATE {table} SET id = %s WHERE id = %s", [chance.randrange(KEYS), key]


def delete(table: str, _: Sequence[Column], key: int, _chance: random.Random) -> Statement:
    return f"DELETE FROM {table} WHERE id = %s", [key]


def _draw(column: Column, chance: random.Random) -> object:
    return None if chance.random() < 0.1 else column.draw(chance)


CHANGE_SHARES = {insert: 3, update: 8, change_key: 2, delete: 1}


class Writers:
    """Sessions that run random transactions on the same few keys."""

    def __init__(self, source: Source, tables: Mapping[str, Sequence[Column]]) -> None:
        self._stop = threading.Event()
        self.running: list[Future[None]] = []
        self._source = source
        self._tables = tables
        self._commits = [0] * WRITERS

    def write(self, number: int, chance: random.Random) -> None:
        with self._source.session() as transact:
            while not self._stop.wait(PAUSE_SECONDS):
                statements = [self._draw_statement(chance) for _ in range(chance.randint(1, 4))]
                self._commits[number] += transact(statements)

    def wait_for_commits(self, more: int) -> None:
        goal = self._count_commits() + more
        eventually(self._count_commits, lambda commits: commits >= goal, timeout=120)

    def finish(self) -> None:
        self._stop.set()
        for writer in self.running:
            writer.result()

    def _count_commits(self) -> int:
        for writer in filter(Future.done, self.running):
            writer.result()  # raises what ended it
        return sum(self._commits)

    def _draw_statement(self, chance: random.Random) -> Statement:
        table = chance.choice(list(self._tables))
        [change] = chance.choices(list(CHANGE_SHARES), list(CHANGE_SHARES.values()))
        return change(table, self._tables[table], chance.randrange(KEYS), chance)


@contextmanager
def running_writers(
    source: Source, tables: Mapping[str, Sequence[Column]], chance: random.Random
) -> Iterator[Writers]:
    writers = Writers(source, tables)
    with ThreadPoolExecutor(WRITERS) as threads:
        try:
            for number in range(WRITERS):
                own_chance = random.Random(chance.random())
                writers.running.append(threads.submit(writers.write, number, own_chance))
            yield writers
        finally:
            writers.finish()


def large_text(chance: random.Random) -> str:
    """Half of these are too large for PostgreSQL to keep in the row."""
    return 'naïve "✓" \\ ' + chance.randbytes(chance.choice([4, 1200])).hex()


def decimal_text(chance: random.Random, digits: int, scale: int) -> str:
    return f"{chance.randrange(1 - 10**digits, 10**digits)}e-{scale}"


def date_text(chance: random.Random, first_year: int = 1900, last_year: int = 2200) -> str:
    year = chance.randint(first_year, last_year)
    return f"{year}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"


def time_text(chance: random.Random) -> str:
    hour, minute, second = (chance.randrange(it) for it in (24, 60, 60))
    return f"{hour:02}:{minute:02}:{second:02}.{chance.randrange(10**6):06}"
