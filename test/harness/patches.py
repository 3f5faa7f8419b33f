"""Histories of partial records: patches, and Debezium's records with markers and truncates."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from harness.column_model import BEFORE_ALL, REQUIRED, Write, expected_rows, rivals
from harness.database import Database
from harness.history import BAD, History, Keys, Stored
from harness.topic import Record
from harness.verdict import expect_equal
from harness.witness import Way

MARKER = "__debezium_unavailable_value"
TOASTED = random.Random(0).randbytes(1500).hex()  # too long for a row, and does not compress

COLUMNS = "status text NOT NULL, b text NOT NULL DEFAULT 'b', c text DEFAULT 'c', d text"
DEFAULTS = {"status": REQUIRED, "b": "b", "c": "c", "d": None}
VALUES: dict[str, list[str | None]] = {
    "status": ["", "x", "y", TOASTED],
    "b": ["b", "x", "y"],
    "c": [None, "c", "x", "y"],
    "d": [None, "", "x", "y", TOASTED],
}
LAST_TRUNCATE = 2  # no truncate has a higher version


class Row(NamedTuple):
    version: int
    deleted: bool
    fields: dict[str, object]
    is_whole: bool  # nothing is stored about its columns


def envelope(op: str, position: int, row: Mapping[str, object] | None) -> dict[str, object]:
    """As the PostgreSQL connector writes it."""
    source = {"connector": "postgresql", "sequence": json.dumps([str(position)] * 2)}
    return {"op": op, "source": source, "before" if op == "d" else "after": row}


def patches(chance: random.Random, keys: Keys, soft: bool) -> History:
    def as_value(write: Write) -> object:
        fields = {"deleted": True} if write.fields is None else write.fields
        return dict(fields, id=write.id, version=write.version)

    settings = {"mode": "patch", "deleted_when": "value.deleted"}
    return _history("patches", chance, keys, soft, settings, as_value, truncates=[])


def markers_and_truncates(chance: random.Random, keys: Keys, soft: bool) -> History:
    def as_value(write: Write) -> object:
        if write.fields is None:
            return envelope("d", write.version, {"id": write.id})
        row = {name: write.fields.get(name, MARKER) for name in VALUES}
        return envelope("u", write.version, dict(row, id=write.id))

    truncates = [chance.randint(0, LAST_TRUNCATE) for _ in range(chance.randint(0, 2))]
    return _history("markers", chance, keys, soft, {"envelope": "debezium"}, as_value, truncates)


def _random_writes(chance: random.Random, keys: Sequence[int], top: int) -> list[Write]:
    """Few versions, so that many tie.  Some keys have only whole records."""
    delete_share = chance.uniform(0.1, 0.3)
    writes = []
    for key in keys:
        share = chance.choice((0.3, 0.7, 1))
        for _ in range(chance.randint(1, 10)):
            fields = {it: chance.choice(VALUES[it]) for it in VALUES if chance.random() < share}
            is_delete = chance.random() < delete_share
            writes.append(Write(key, chance.randint(0, top), None if is_delete else fields))
    return writes


def _history(
    name: str,
    chance: random.Random,
    keys: Keys,
    soft: bool,
    settings: Mapping[str, object],
    as_value: Callable[[Write], object],
    truncates: list[int],
) -> History:
    is_debezium = "envelope" in settings
    version_type, version = ("bigint[]", "version[2]") if is_debezium else ("int", "version")
    top = chance.randint(LAST_TRUNCATE + 1, 7)
    busy = _random_writes(chance, keys.busy, top)
    whole = [
        Write(key, chance.randint(LAST_TRUNCATE + 1, top), dict.fromkeys(VALUES, "x"))
        for key in keys.whole
    ]
    # A constraint judges the merged row, so only a whole record is bad in every order.
    bad = [Write(key, top + 1, dict.fromkeys(VALUES, BAD)) for key in keys.bad]
    allowed = expected_rows(busy + whole, DEFAULTS, max(truncates, default=BEFORE_ALL), soft)
    truncate_records = [Record(envelope("t", it, None)) for it in truncates]

    def as_record(write: Write) -> Record:
        return Record(as_value(write), key={"id": write.id})

    def read(database: Database, table: str) -> Stored:
        side = database.value("SELECT tombstone_table::text FROM lww.sinks WHERE name = %s", table)
        rows = database.rows(f"""SELECT id, {version}, gone, partial IS NULL, {", ".join(VALUES)}
                                 FROM {table} LEFT JOIN {side} ON key_1 = id""")
        return {
            key: Row(at, gone, dict(zip(VALUES, values, strict=True)), is_whole)
            for key, at, gone, is_whole, *values in rows
        }

    def judge(stored: Stored, _arrived: list[Record]) -> None:
        expected = {}
        for key, row in allowed.items():
            found = stored[key].fields if key in stored else {}
            fields = {
                name: found.get(name) if found.get(name) in any_of else any_of
                for name, any_of in row.any_of.items()
            }
            expected[key] = Row(row.version, row.deleted, fields, row.is_whole)
        expect_equal("rows", stored, expected)

    return History(
        name=f"{name}, soft deletes" if soft else name,
        columns=f"id int PRIMARY KEY, version {version_type}, {COLUMNS}, gone bool DEFAULT false",
        settings={
            **settings,
            "version_columns": ["version"],
            "soft_delete": "gone" if soft else None,
            "exclude": None if soft else ["gone"],
        },
        ways=frozenset(Way) - {Way.SCREENING},
        busy=truncate_records + [as_record(it) for it in busy],
        whole={it.id: as_record(it) for it in whole},
        bad={it.id: as_record(it) for it in bad},
        read=read,
        judge=judge,
        removals=truncate_records + [as_record(it) for it in busy if it.fields is None],
        rivals=[as_record(it) for it in rivals(busy + whole)],
        keys_in_doubt=[
            key for key, row in allowed.items() if any(len(it) > 1 for it in row.any_of.values())
        ],
    )
