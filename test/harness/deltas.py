"""Histories of numbered deltas, for mode => 'sequence'."""

import random
from collections.abc import Mapping, Sequence

from harness.database import Database
from harness.history import BAD, History, Keys, Stored
from harness.sequence_model import OPENING_BALANCE, Account, Delta, Progress, progress
from harness.topic import Record
from harness.verdict import expect_equal
from harness.witness import Way

COLUMNS = f"""id int PRIMARY KEY, number bigint, balance numeric DEFAULT {OPENING_BALANCE},
              notes text[], peak int, status text, gone boolean DEFAULT false"""
COMBINES = {"balance": "sum", "notes": "append", "peak": "greatest"}
VALUES: dict[str, Sequence[object]] = {
    "balance": [None, *range(-9, 10)],
    "notes": [None, *"abcdef"],
    "peak": [None, *range(-3, 9)],
    "status": [None, "", "open", "frozen"],
}
GAP_SHARE = 0.15


def deltas(chance: random.Random, keys: Keys, soft: bool) -> History:
    """Some keys lack a number, so that their later deltas stay buffered."""
    first, delete_share = chance.choice((0, 1, 1000)), chance.uniform(0.05, 0.25)

    def fields() -> Mapping[str, object]:
        return {it: chance.choice(VALUES[it]) for it in VALUES if chance.random() < 0.7}

    whole = {key: Delta(key, first, fields()) for key in keys.whole}
    by_key = {key: [delta] for key, delta in whole.items()}
    busy = []
    for key in keys.busy:
        start = first + (key in whole)
        own = [
            Delta(key, number, None if chance.random() < delete_share else fields())
            for number in range(start, start + chance.randint(2, 8))
        ]
        # Behind a gap, a bad record would never be tried.
        if key not in keys.bad and chance.random() < GAP_SHARE:
            del own[chance.randrange(len(own) - 1)]
        by_key.setdefault(key, []).extend(own)
        busy += own
    bad = [Delta(key, first + len(by_key.get(key, ())), {"status": BAD}) for key in keys.bad]
    expected = {key: progress(own, first, soft) for key, own in by_key.items()}

    def judge(stored: Stored, _arrived: list[Record]) -> None:
        expect_equal("rows, tombstones and buffered deltas", stored, expected)

    return History(
        name="deltas, soft deletes" if soft else "deltas",
        columns=COLUMNS,
        settings={
            "mode": "sequence",
            "version_columns": ["number"],
            "first_sequence": first,
            "deleted_when": "value.deleted",
            "columns": {name: {"combine": how} for name, how in COMBINES.items()},
            "soft_delete": "gone" if soft else None,
            "exclude": None if soft else ["gone"],
        },
        ways=frozenset({Way.DIRECT, Way.BY_PARTITION, Way.BY_STATEMENTS, Way.BISECTION}),
        busy=[_as_record(it) for it in busy],
        whole={key: _as_record(it) for key, it in whole.items()},
        bad={it.id: _as_record(it) for it in bad},
        read=_read,
        judge=judge,
    )


def _as_record(delta: Delta) -> Record:
    fields = {"deleted": True} if delta.fields is None else delta.fields
    return Record({**fields, "id": delta.id, "number": delta.number}, key={"id": delta.id})


def _read(database: Database, sink: str) -> Stored:
    rows = database.rows(f"SELECT id, gone, number, balance, notes, peak, status FROM {sink}")
    accounts = {key: Account(*values) for key, _gone, *values in rows}
    tombstones = "SELECT key -> 'id', version -> 'number' FROM lww.tombstones(%s)"
    deleted_at = {row[0]: row[1] for row in database.rows(tombstones, sink)}
    gaps = "SELECT key -> 'id', buffered FROM lww.gaps WHERE sink = %s"
    buffered = {row[0]: row[1] for row in database.rows(gaps, sink)}
    marked = {key for key, gone, *_values in rows if gone}
    expect_equal("rows marked as deleted", marked, accounts.keys() & deleted_at.keys())
    return {
        key: Progress(accounts.get(key), deleted_at.get(key), buffered.get(key, 0))
        for key in accounts.keys() | deleted_at.keys() | buffered.keys()
    }
