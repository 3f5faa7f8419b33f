"""What a source does to a table, and the topics that a producer makes of that.

A *healthy* history has a last state that the table accepts, and its ties are in one partition,
under a version that is a time.  It still has late records, repeats, and rows that have to wait.
"""

import dataclasses
import itertools
import random
from collections import defaultdict
from typing import NamedTuple

from harness.mixed.design import BY_CONDITION, KEYS, START, Table
from harness.mixed.model import Change, Values, rows_of_key, true_rows

PARTITIONS = 3
MOST_CHANGES = 6


class Sent(NamedTuple):
    partition: int
    offset: int
    value: Values


Log = list[list[Sent]]  # by partition


class History:
    def __init__(
        self, table: Table, parent: "History | None", is_healthy: bool, chance: random.Random
    ) -> None:
        self.table = table
        self._chance = chance
        self._serial = itertools.count()
        self._lasting_parents = list(true_rows(parent.table, parent.changes)) if parent else []
        self._deletes = table.mode != "append"
        self._troubled = set() if is_healthy else set(chance.sample(KEYS, len(KEYS) // 3))
        self.changes: list[Change] = []
        self.logs: dict[str, Log] = {
            table.topic_of(it): [[] for _ in range(PARTITIONS)] for it in table.sinks
        }

    def make(self, has_children: bool) -> None:
        # A delta cannot step past its key's delete, and a child can hold that back for ever.
        if self.table.mode == "sequence" and has_children and not self.table.is_soft:
            self._deletes = False
        for key in KEYS:
            self.changes += self._changes_of(key)
        self._produce()

    def _happens(self, share: float) -> bool:
        return self._chance.random() < share

    def _changes_of(self, key: int) -> list[Change]:
        table, is_troubled = self.table, key in self._troubled
        may_tie = is_troubled or table.is_timed
        is_event = table.mode == "append" and table.has_key
        changes: list[Change] = []
        version = 0
        for _ in range(1 + is_troubled if is_event else self._chance.randint(1, MOST_CHANGES)):
            follows_delete = bool(changes) and changes[-1].fields is None
            deletes = self._deletes and not follows_delete and self._happens(0.25)
            if not changes:
                ties = False
            elif deletes and table.takes_greatest:
                ties = self._happens(0.3)  # it carries its row's version
            else:
                ties = may_tie and (is_troubled or not follows_delete) and self._happens(0.35)
            version += not ties
            fields = None if deletes else self._fields(key, changes)
            if fields and table.mode == "patch" and not is_troubled:
                fields = _without_returns(fields, [it for it in changes if it.version == version])
            changes.append(Change(key, version, fields))
        # A row that waits aside counts too, since DROP NOT NULL may bring it in.
        rows = rows_of_key(dataclasses.replace(table, requires_a=False), changes)
        if not is_troubled and not all(self._is_valid(key, it) for it in rows):
            mend = {"a": self._text(), "tag": f"t{key}", "ref": self._lasting_parent()}
            changes.append(Change(key, version + 1, mend))
        return changes

    def _is_valid(self, key: int, row: Values) -> bool:
        has_parent = self.table.parent is None or row["ref"] in (None, *self._lasting_parents)
        return has_parent and row["tag"] in (None, f"t{key}")

    def _text(self) -> str:
        """No two are alike, and their order says nothing."""
        return f"{self._chance.choice('pqrstuvw')}{next(self._serial)}"

    def _lasting_parent(self) -> int | None:
        return self._chance.choice([None, *self._lasting_parents])

    def _fields(self, key: int, earlier: list[Change]) -> Values:
        table, chance, is_troubled = self.table, self._chance, key in self._troubled
        contents = [it.fields for it in earlier if it.fields is not None]
        if is_troubled and contents and self._happens(0.25):
            return chance.choice(contents)
        can_be_overtaken = table.takes_greatest or is_troubled
        fields: Values = {
            "a": self._text(),
            "b": -5 if is_troubled and self._happens(0.15) else chance.choice([None, *range(9)]),
            # A tag is only ever borrowed from the next key, so no two rows wait for each other.
            "tag": f"t{key + (table.takes_greatest and self._happens(0.3))}",
            "ref": chance.choice(KEYS) if can_be_overtaken else self._lasting_parent(),
            "tier": chance.choice(("admin", "gold")),
        }
        needs_a = table.requires_a and table.mode != "patch" and not is_troubled
        share = 0.5 if table.mode == "patch" else 0.85
        return {
            name: value
            for name, value in fields.items()
            if self._happens(share) or (name == "a" and (needs_a or table.is_timed))
        }

    def _produce(self) -> None:
        """Versions overtake each other, but the changes of one version keep their order."""
        groups = defaultdict(list)
        for change in self.changes:
            groups[change.key, change.version].append(change)
        queues = [self._sendings(it) for it in groups.values()]
        while queues:
            queue = self._chance.choice(queues)
            sink, partition, change = queue.pop(0)
            log = self.logs[self.table.topic_of(sink)][partition]
            log.append(Sent(partition, len(log), self._value(change, sink)))
            queues = [it for it in queues if it]

    def _sendings(self, tied: list[Change]) -> list[tuple[str, int, Change]]:
        """A producer that retries sends a record twice in a row.  One that restarts goes back."""

        def somewhere() -> tuple[str, int]:
            return self._chance.choice(self.table.sinks), self._chance.randrange(PARTITIONS)

        is_troubled = tied[0].key in self._troubled
        home = somewhere()
        sendings = []
        for change in tied:
            sending = (*(somewhere() if is_troubled and self._happens(0.4) else home), change)
            sendings += [sending] * (1 + (self.table.has_key and self._happens(0.15)))
        # After A, B and A, a repeat of B is just what a change to B would be.
        if self.table.has_key and len(tied) <= 1 + is_troubled and self._happens(0.2):
            sendings.append((*self._chance.choice((home, somewhere())), self._chance.choice(tied)))
        return sendings

    def _value(self, change: Change, sink: str) -> Values:
        table = self.table
        version = f"{START}:{change.version:02}Z" if table.is_timed else change.version
        value: Values = {"id": change.key, "ver": version}
        if table.sharing == BY_CONDITION:
            value["lane"] = table.sinks.index(sink)
        return value | ({"deleted": True} if change.fields is None else change.fields)


def _without_returns(fields: Values, tied: list[Change]) -> Values:
    """Patches tie by column, so there a single value that comes back is a content that does."""

    def comes_back(name: str) -> bool:
        earlier = [it.fields[name] for it in tied if it.fields and name in it.fields]
        return fields[name] in earlier and fields[name] != earlier[-1]

    return {name: value for name, value in fields.items() if not comes_back(name)}


def random_histories(tables: list[Table], is_healthy: bool, chance: random.Random) -> list[History]:
    histories: list[History] = []
    for table in tables:
        histories.append(History(table, histories[-1] if histories else None, is_healthy, chance))
        histories[-1].make(has_children=table is not tables[-1])
    return histories
