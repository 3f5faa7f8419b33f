"""Deltas for `mode => 'sequence'`, and the rows that they should give, with no product code."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from harness.database import Database
from harness.topic import Record, Topic


class Delta(NamedTuple):
    id: int
    seq: int
    version: int  # the amount, which is also what the log gets
    deleted: bool = False


class Account(NamedTuple):
    seq: int
    balance: int
    log: list[int]


def as_record(delta: Delta) -> Record:
    return Record(delta._asdict(), key={"id": delta.id})


def create_sink(database: Database, *topics: Topic, **extra: object) -> None:
    database.execute(
        "CREATE TABLE ledger (id bigint PRIMARY KEY, seq int, balance bigint, log int[])"
    )
    combines = {"balance": "sum", "log": "append"}
    database.call(
        "create_sink",
        "ledger",
        target="ledger",
        server="kafka" if topics else None,
        topics=[it.name for it in topics] or None,
        mode="sequence",
        version_columns=["seq"],
        deleted_when="value.deleted",
        columns={name: {"path": "value.version", "combine": it} for name, it in combines.items()},
        **extra,
    )


def read(database: Database) -> dict[int, Account]:
    return {row[0]: Account(*row[1:]) for row in database.rows("TABLE ledger")}


def expected(deltas: Iterable[Delta]) -> tuple[dict[int, Account], int]:
    """The accounts, and how many records are left behind gaps."""
    by_key: dict[int, dict[int, Delta]] = defaultdict(dict)
    for delta in deltas:
        by_key[delta.id][delta.seq] = delta
    accounts, waiting = {}, 0
    for key, numbered in by_key.items():
        seq = 0
        log: list[int] = []
        while seq + 1 in numbered:
            seq += 1
            log = [] if numbered[seq].deleted else [*log, numbered[seq].version]
        waiting += len(numbered) - seq
        if log:
            accounts[key] = Account(seq, sum(log), log)
    return accounts, waiting
