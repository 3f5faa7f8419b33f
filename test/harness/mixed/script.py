"""Runs a round's statements, and keeps them, so that a failure can be repeated in psql."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from psycopg import sql

from harness.database import Database
from harness.mixed.history import Sent

Wanted = Callable[[str, int], bool]  # by a sink's name and a key


class Delivery(NamedTuple):
    sink: str
    topic: str
    records: list[Sent]

    def statement(self) -> str:
        rows = ",".join(
            f"\n  ('{json.dumps(value)}', NULL, NULL, '{self.topic}', {partition}, {offset}, NULL)"
            for partition, offset, value in self.records
        )
        return f"SELECT * FROM lww.apply_batch('{self.sink}', ARRAY[{rows}]::lww.record[])"


class Script:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._lines: list[str | Delivery] = []

    def run(self, statement: str) -> None:
        self.database.execute(statement)
        self.note(statement)

    def note(self, line: str | Delivery) -> None:
        self._lines.append(line)

    def text(self, wanted: Wanted) -> str:
        """With only the records that are wanted."""
        statements = []
        for line in self._lines:
            if isinstance(line, str):
                statements.append(line)
            elif records := [it for it in line.records if wanted(line.sink, it.value["id"])]:
                statements.append(line._replace(records=records).statement())
        return "".join(f"{it};\n" for it in statements)


def call(function: str, sink: str, arguments: Mapping[str, object]) -> str:
    def literal(value: object) -> str:
        return sql.quote(json.dumps(value) if isinstance(value, dict) else value)

    named = "".join(f", {name} => {literal(value)}" for name, value in arguments.items())
    return f"SELECT lww.{function}('{sink}'{named})"
