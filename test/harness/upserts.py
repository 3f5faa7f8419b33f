"""Histories of whole records: upserts and deletes."""

import random
from collections import Counter

from harness import model, orders
from harness.database import Database
from harness.history import BAD, History, Keys, Stored
from harness.model import Change
from harness.topic import Record
from harness.verdict import expect_equal
from harness.witness import Way


def upserts_and_deletes(chance: random.Random, keys: Keys) -> History:
    """So few versions that many keys end in a tie: of upserts, or of an upsert and a delete."""
    top, delete_share = chance.randint(2, 8), chance.uniform(0.1, 0.4)

    def upsert(key: int) -> Change:
        return Change(key, chance.randint(-1, top), chance.choice((None, "", *orders.STATUSES)))

    busy = [
        Change(key, chance.randint(-1, top), deleted=True)
        if chance.random() < delete_share
        else upsert(key)
        for key in keys.busy
        for _ in range(chance.randint(1, 10))
    ]
    whole = [upsert(key) for key in keys.whole]
    allowed = model.greatest(busy + whole)

    def judge(stored: Stored, _arrived: list[Record]) -> None:
        expected = {
            key: stored[key] if stored.get(key) in any_of else any_of
            for key, any_of in allowed.items()
        }
        expect_equal("rows and tombstones", stored, expected)

    upserts = {it for it in busy + whole if not it.deleted}
    contents = Counter((it.id, it.version) for it in upserts)

    return History(
        name="upserts and deletes",
        columns=orders.COLUMNS,
        settings={"version_columns": ["version"], "deleted_when": "value.deleted"},
        ways=frozenset(Way),
        busy=[orders.as_record(it) for it in busy],
        whole={it.id: orders.as_record(it) for it in whole},
        bad={key: orders.as_record(Change(key, top + 1, BAD)) for key in keys.bad},
        read=_read,
        judge=judge,
        removals=[orders.as_record(it) for it in busy if it.deleted],
        bad_unless_stale=[orders.as_record(upsert(key)._replace(status=BAD)) for key in keys.bad],
        rivals=[orders.as_record(it) for it in upserts if contents[it.id, it.version] > 1],
        keys_in_doubt=[key for key, any_of in allowed.items() if len(any_of) > 1],
    )


def _read(database: Database, sink: str) -> Stored:
    rows, tombstones = orders.read_table(database, sink), orders.read_tombstones(database, sink)
    expect_equal("keys with both a row and a tombstone", rows.keys() & tombstones.keys(), set())
    return rows | tombstones
