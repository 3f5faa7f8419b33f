"""Plays rounds, and judges how they end.

No row may be wrong, unless a record of its key is parked, its sink has stopped, or the ATTACH of
its partition was refused.  A healthy history must end with nothing parked, and no sink stopped.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from harness.database import Database
from harness.kafka import Kafka
from harness.mixed.design import HIGH_KEYS, KEYS, Table
from harness.mixed.model import true_rows
from harness.mixed.round import Round
from harness.mixed.routes import ByApplyBatch, ByWorkers, Route
from harness.mixed.script import Script
from harness.postgres import Postgres


class MixedTrial:
    """A round depends on nothing but its seed.  Each method raises at the first fault."""

    def __init__(self, postgres: Postgres, database: Database) -> None:
        self.seen: Counter[str] = Counter()  # incidents, features and verdicts
        self._postgres = postgres
        self._database = database

    def by_apply_batch(self, seeds: Iterable[int]) -> None:
        self._play(seeds, lambda script: ByApplyBatch(self._postgres, script))

    def by_workers(self, kafka: Kafka, seeds: Iterable[int]) -> None:
        self._play(seeds, lambda script: ByWorkers(self._postgres, kafka, script))

    def _play(self, seeds: Iterable[int], make_route: Callable[[Script], Route]) -> None:
        for seed in seeds:
            script = Script(self._database)
            played = Round(seed, script, make_route(script))
            try:
                played.play()
                self._settle(played)
                for table in played.tables:
                    self._judge(played, table)
            except Exception as error:
                error.add_note(f"in the round with seed {seed}")
                raise
            played.clear()
            self.seen += played.happened

    def _settle(self, played: Round) -> None:
        """Until all sinks have been retried, and neither that nor a worker has changed anything."""
        sinks = [sink for table in played.tables for sink in table.sinks]
        before = None
        while before != (now := self._database.rows("SELECT id, kind FROM lww.parked ORDER BY id")):
            before = now
            for sink in sinks:
                played.retry(sink)

    def _parked(self, table: Table) -> dict[int, str]:
        query = """SELECT value, taken_row, kind || ': ' || reason FROM lww.parked
                   WHERE sink = ANY (%s)"""
        rows = self._database.rows(query, table.sinks)
        return {int((row or json.loads(value))["id"]): why for value, row, why in rows}

    def _judge(self, played: Round, table: Table) -> None:
        excuses = self._parked(table)
        query = "SELECT last_error FROM lww.status WHERE sink = ANY (%s) AND state = 'failed'"
        for (failure,) in self._database.rows(query, table.sinks):
            excuses |= dict.fromkeys(KEYS, f"stopped: {failure}")
        if played.is_healthy and not any(it.is_detached for it in played.tables):
            for key, excuse in excuses.items():
                raise _fault(played, table, key, f"a false alarm: {excuse}")
        if table.is_detached:
            excuses |= dict.fromkeys(HIGH_KEYS, "detached")

        columns = [*table.judged_columns, "gone"]
        found = defaultdict(list)
        for key, *values in self._database.rows(table.query()):
            found[key].append(tuple(values))
        truth = true_rows(table, played.histories[table].changes)
        for key in KEYS:
            expected = [tuple(row[it] for it in columns) for row in truth.get(key, [])]
            if key not in excuses and Counter(found[key]) != Counter(expected):
                raise _fault(played, table, key, f"{columns} are {found[key]}, not {expected}")
            self.seen["excused key" if key in excuses else "right key"] += 1
        self.seen[table.mode] += 1


def _fault(played: Round, table: Table, key: int, what: str) -> AssertionError:
    """With a script that has the records of that key, and of the keys that those refer to."""
    keys: dict[str, set[int]] = {}
    own = {key}
    for each in reversed(played.tables[: played.tables.index(table) + 1]):
        keys |= dict.fromkeys(each.sinks, own)
        changes = [it for it in played.histories[each].changes if it.key in own]
        own = {it.fields["ref"] for it in changes if it.fields and "ref" in it.fields}
    script = played.script.text(lambda sink, it: it in keys.get(sink, ()))
    return AssertionError(f"key {key} of {table.name}: {what}\n{script}")
