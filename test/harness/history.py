"""What a trial needs to know about one kind of record."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from harness.database import Database
from harness.topic import Record
from harness.witness import Way

Stored = Mapping[int, Any]  # by key, or in a log by line

# The tables of a trial refuse a row that has this status.
BAD = "bad"


class Keys(NamedTuple):
    """The keys for which a trial wants records.  One key can be in several of these."""

    busy: Sequence[int]  # each gets a few random records
    whole: Sequence[int]  # each gets a record that makes a row by itself
    bad: Sequence[int] = ()  # each gets a last record that the table refuses


class History(NamedTuple):
    """Records, the sink that takes them, and the model that judges its table.

    Each record that is about a row has the row's id as its key, in the form {"id": 7}.
    """

    name: str
    columns: str  # of the table, among them "id" and "status"
    settings: Mapping[str, object]  # arguments of create_sink
    ways: frozenset[Way]  # in which such a sink can write

    busy: list[Record]
    whole: dict[int, Record]
    bad: dict[int, Record]  # these must be parked, and leave no trace in the table

    read: Callable[[Database, str], Stored]

    # Raises unless the model allows what was read, given the good records as they arrived.
    judge: Callable[[Stored, list[Record]], None]

    removals: Sequence[Record] = ()  # those of "busy" that delete or truncate
    bad_unless_stale: Sequence[Record] = ()  # these may be parked, and leave no trace either
    depends_on_order: bool = False

    # Given the good records as they arrived, those that must be parked as ties.
    ties: Callable[[list[Record]], list[Record]] = lambda _arrived: []

    # Which record of a tie between upserts is parked depends on their order.
    rivals: Sequence[Record] = ()  # these disagree with another of their key and version
    keys_in_doubt: Sequence[int] = ()  # a tie decides their rows, so a rival must be parked
