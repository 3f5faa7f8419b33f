"""What a trial needs to know about one kind of record."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from harness.database import Database
from harness.topic import Record, Topic

Stored = Mapping[int, Any]  # by key


class History(NamedTuple):
    name: str
    records: list[Record]
    create_sink: Callable[[Database, list[Topic], str], None]  # and a table of that name
    read: Callable[[Database, str], Stored]
    judge: Callable[[Stored], None]  # raises unless the model allows what was read
