"""What a table should hold, worked out with no code from the product."""

from collections.abc import Iterable
from typing import NamedTuple


class Change(NamedTuple):
    id: int
    version: int
    status: str | None = None
    deleted: bool = False


Table = dict[int, Change]


class WrongRows(NamedTuple):
    stale: int = 0
    resurrected: int = 0
    missing: int = 0


def last_arrival_wins(changes: Iterable[Change]) -> Table:
    last = {change.id: change for change in changes}
    return {key: change for key, change in last.items() if not change.deleted}


def last_writer_wins(changes: Iterable[Change]) -> Table:
    """Says nothing of two different upserts with one key and version: either may win."""
    return last_arrival_wins(sorted(changes, key=lambda it: (it.version, it.deleted)))


def wrong_rows(table: Table, truth: Table) -> WrongRows:
    return WrongRows(
        stale=sum(table[key] != truth[key] for key in table.keys() & truth.keys()),
        resurrected=len(table.keys() - truth.keys()),
        missing=len(truth.keys() - table.keys()),
    )
