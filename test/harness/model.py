"""What a table should hold, worked out with no code from the product."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple


class Change(NamedTuple):
    id: int
    version: int
    status: str | None = None
    deleted: bool = False


class Event(NamedTuple):
    id: int
    status: str | None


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


def greatest(changes: Iterable[Change]) -> dict[int, set[Change]]:
    """For each key the changes that may win: one delete, or all upserts of the top version."""
    by_rank = groupby(sorted(changes, key=_key_and_rank), key=_key_and_rank)
    return {key: set(equals) for (key, *_rank), equals in by_rank}


def writes(arrived: Iterable[Change]) -> dict[int, list[Change]]:
    """What a row trigger sees for each key, if there are no ties.

    A delete shows as the version of the row that it removes.
    """
    newest: dict[int, Change] = {}
    seen = defaultdict(list)
    for change in arrived:
        stored = newest.get(change.id)
        if stored is None or change.version > stored.version:
            newest[change.id] = change
            if not change.deleted:
                seen[change.id].append(change)
            elif stored is not None and not stored.deleted:
                seen[change.id].append(stored._replace(deleted=True))
    return dict(seen)


def log(arrived: Iterable[Event], has_event_id: bool) -> list[Event]:
    """The events in the order in which they came; with an event id, only the first of each."""
    if not has_event_id:
        return list(arrived)
    first: dict[int, Event] = {}
    for event in arrived:
        first.setdefault(event.id, event)
    return list(first.values())


def wrong_rows(table: Table, truth: Table) -> WrongRows:
    return WrongRows(
        stale=sum(table[key] != truth[key] for key in table.keys() & truth.keys()),
        resurrected=len(table.keys() - truth.keys()),
        missing=len(truth.keys() - table.keys()),
    )


def _key_and_rank(change: Change) -> tuple[int, int, bool]:
    return change.id, change.version, change.deleted
