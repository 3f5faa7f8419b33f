"""What is loaded: a table, and the histories of changes to it, and their form as records."""

import random
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from bench import envelopes
from harness import orders
from harness.model import Change
from harness.topic import Record

SEED = 1
COLUMNS = """(
    id bigint PRIMARY KEY, version bigint NOT NULL, customer int, status text,
    amount float8, created timestamptz, paid boolean, note text
)"""
FIRST_CREATED = datetime(2024, 1, 1, tzinfo=UTC)


def inserts(records: int) -> list[Change]:
    """Each record has a new random key."""
    chance = random.Random(SEED)
    keys = chance.sample(range(10**12), records)
    return [
        Change(key, version, chance.choice(orders.STATUSES)) for version, key in enumerate(keys, 1)
    ]


def churn(records: int) -> list[Change]:
    """Five records a key on average, of which one in twenty is a delete."""
    return orders.random_history(records, keys=records // 5, delete_share=0.05, seed=SEED)


def as_row(change: Change) -> dict[str, Any]:
    """An upsert in the table's column order.  The change decides the rest of its row."""
    noise = hash((change.id, change.version)) % 2**64
    return {
        "id": change.id,
        "version": change.version,
        "customer": noise % 1_000_000,
        "status": change.status,
        "amount": noise % 99_991 / 100,
        "created": (FIRST_CREATED + timedelta(seconds=change.version)).isoformat(),
        "paid": noise % 3 > 0,
        "note": f"leave at the door, ref {noise:016x}",
    }


def as_record(change: Change) -> Record:
    record = orders.as_record(change)
    return record if change.deleted else record._replace(value=as_row(change))


class Workload(NamedTuple):
    name: str
    history: Callable[[int], list[Change]]
    as_record: Callable[[Change], Record]
    sink_arguments: Mapping[str, object]


PLAIN = {"version_columns": ["version"], "deleted_when": "value.deleted"}
DEBEZIUM = {"envelope": "debezium"}

INSERTS = Workload("inserts", inserts, as_record, PLAIN)
WORKLOADS = [
    INSERTS,
    Workload("debezium", inserts, lambda it: envelopes.without_schema(as_row(it)), DEBEZIUM),
    Workload("debezium-schema", inserts, lambda it: envelopes.with_schema(as_row(it)), DEBEZIUM),
    Workload("churn", churn, as_record, PLAIN),
]
