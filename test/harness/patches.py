"""Histories of partial records: patches, and Debezium's records with markers and truncates."""

import json
import random
from collections.abc import Mapping
from typing import NamedTuple

from harness.column_model import BEFORE_ALL, REQUIRED, Write, expected_rows
from harness.database import Database
from harness.history import History, Stored
from harness.topic import Record, Topic
from harness.verdict import expect_equal

MARKER = "__debezium_unavailable_value"
TOASTED = random.Random(0).randbytes(1500).hex()  # too long for a row, and does not compress

COLUMNS = "a text NOT NULL, b text NOT NULL DEFAULT 'b', c text DEFAULT 'c', d text"
DEFAULTS = {"a": REQUIRED, "b": "b", "c": "c", "d": None}
VALUES: dict[str, list[str | None]] = {
    "a": ["", "x", "y", TOASTED],
    "b": ["b", "x", "y"],
    "c": [None, "c", "x", "y"],
    "d": [None, "", "x", "y", TOASTED],
}


class Row(NamedTuple):
    version: int
    deleted: bool
    fields: dict[str, object]
    is_whole: bool  # nothing is stored about its columns


def envelope(op: str, position: int, row: Mapping[str, object] | None) -> dict[str, object]:
    """As the PostgreSQL connector writes it."""
    source = {"connector": "postgresql", "sequence": json.dumps([str(position)] * 2)}
    return {"op": op, "source": source, "before" if op == "d" else "after": row}


def patches(chance: random.Random, soft: bool) -> History:
    writes = _random_writes(chance)
    delete: Mapping[str, object] = {"deleted": True}
    records = [
        Record(dict(delete if it is None else it, id=key, version=version))
        for key, version, it in writes
    ]
    sink = {"mode": "patch", "deleted_when": "value.deleted"}
    return _history("patches", records, writes, BEFORE_ALL, soft, sink)


def markers_and_truncates(chance: random.Random, soft: bool) -> History:
    writes = _random_writes(chance)
    truncates = [chance.randint(0, 2) for _ in range(chance.randint(0, 2))]
    records = [Record(envelope("t", version, None)) for version in truncates] + [
        Record(envelope("d", version, {"id": key}))
        if it is None
        else Record(envelope("u", version, {"id": key, **dict.fromkeys(VALUES, MARKER), **it}))
        for key, version, it in writes
    ]
    floor = max(truncates, default=BEFORE_ALL)
    return _history("markers", records, writes, floor, soft, {"envelope": "debezium"})


def _random_writes(chance: random.Random) -> list[Write]:
    """Few versions, so that many tie.  Some keys have only whole records."""
    top, delete_share = chance.randint(3, 7), chance.uniform(0.1, 0.3)
    writes = []
    for key in range(chance.randint(30, 50)):
        share = chance.choice((0.3, 0.7, 1))
        for _ in range(chance.randint(1, 10)):
            fields = {it: chance.choice(VALUES[it]) for it in VALUES if chance.random() < share}
            is_delete = chance.random() < delete_share
            writes.append(Write(key, chance.randint(0, top), None if is_delete else fields))
    return writes


def _history(
    name: str,
    records: list[Record],
    writes: list[Write],
    floor: int,
    soft: bool,
    sink: Mapping[str, object],
) -> History:
    version_type, version = ("bigint[]", "version[2]") if "envelope" in sink else ("int", "version")
    allowed = expected_rows(writes, DEFAULTS, floor, soft)

    def create_sink(database: Database, topics: list[Topic], table: str) -> None:
        database.execute(f"""CREATE TABLE {table} (id int PRIMARY KEY, version {version_type},
                                                   {COLUMNS}, gone boolean DEFAULT false)""")
        database.call(
            "create_sink",
            table,
            target=table,
            server="kafka" if topics else None,
            topics=[it.name for it in topics] or None,
            version_columns=["version"],
            soft_delete="gone" if soft else None,
            exclude=None if soft else ["gone"],
            **sink,
        )

    def read(database: Database, table: str) -> Stored:
        side = database.value(
            "SELECT tombstones::text FROM lww.target WHERE relation = %s::regclass", table
        )
        rows = database.rows(f"""SELECT id, {version}, gone, partial IS NULL, {", ".join(VALUES)}
                                 FROM {table} LEFT JOIN {side} ON key_1 = id""")
        return {
            key: Row(at, gone, dict(zip(VALUES, values, strict=True)), is_whole)
            for key, at, gone, is_whole, *values in rows
        }

    def judge(stored: Stored) -> None:
        expected = {}
        for key, row in allowed.items():
            found = stored[key].fields if key in stored else {}
            fields = {
                name: found.get(name) if found.get(name) in any_of else any_of
                for name, any_of in row.any_of.items()
            }
            expected[key] = Row(row.version, row.deleted, fields, row.is_whole)
        expect_equal("rows", stored, expected)

    return History(f"{name}, soft deletes" if soft else name, records, create_sink, read, judge)
