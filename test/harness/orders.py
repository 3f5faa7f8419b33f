"""The running example: changes to orders, as records in a topic and as rows in a table."""

import json
import random
from collections.abc import Iterable

from harness.database import Database
from harness.model import Change, Table
from harness.topic import Received, Record, Topic

STATUSES = ("placed", "paid", "packed", "shipped", "delivered", "returned")


def random_history(records: int, keys: int, delete_share: float, seed: int) -> list[Change]:
    """Changes in the order in which the source made them, so versions rise."""
    chance = random.Random(seed)
    return [
        Change(chance.randrange(keys), version, deleted=True)
        if chance.random() < delete_share
        else Change(chance.randrange(keys), version, chance.choice(STATUSES))
        for version in range(1, records + 1)
    ]


def as_record(change: Change) -> Record:
    value = change._asdict()
    del value["status" if change.deleted else "deleted"]
    return Record(value, key={"id": change.id})


def as_change(received: Received) -> Change:
    assert received.value is not None
    return Change(**json.loads(received.value))


def send(topic: Topic, changes: Iterable[Change]) -> None:
    topic.produce(map(as_record, changes))


def create_table(database: Database, name: str = "orders") -> None:
    database.execute(
        f"CREATE TABLE {name} (id bigint PRIMARY KEY, status text, version bigint NOT NULL)"
    )


def read_table(database: Database, name: str = "orders") -> Table:
    rows = database.rows(f"SELECT id, version, status FROM {name}")
    return {row[0]: Change(*row) for row in rows}


def create_sink(database: Database, *topics: Topic, name: str = "orders", **extra: object) -> None:
    """A table and a sink of that name, reading through the foreign server "kafka"."""
    create_table(database, name)
    arguments = {
        "target": name,
        "server": "kafka",
        "topics": [topic.name for topic in topics],
        "version_columns": ["version"],
        "deleted_when": "value.deleted",
    }
    database.call("create_sink", name, **(arguments | extra))
