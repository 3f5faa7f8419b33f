"""One family of tables, with its deliveries and what happens between them."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import psycopg

from harness.mixed.design import HIGH_BOUNDS, Table, random_family
from harness.mixed.history import PARTITIONS, random_histories
from harness.mixed.routes import Route
from harness.mixed.script import Delivery, Script, call

# The classes of SQLSTATE by which a step can be refused.  Any other error fails the trial.
REFUSALS = ("0A", "22", "23", "2B", "55")

SHARE_OF_CRASHES = 0.04
BATCH_SIZES = (1, 2, 5, 12, 40)


class Round:
    def __init__(self, seed: int, script: Script, route: Route) -> None:
        self._chance = chance = random.Random(seed)
        self.script = script
        self.is_healthy = chance.random() < 0.5
        self.tables = random_family(chance, f"r{seed}")
        self.histories = dict(
            zip(self.tables, random_histories(self.tables, self.is_healthy, chance), strict=True)
        )
        self.happened: Counter[str] = Counter()
        self._route = route
        self._next_offsets = {sink: [0] * PARTITIONS for it in self.tables for sink in it.sinks}

    def play(self) -> None:
        """Ends once every record has been delivered, and the partitions are back if they can be."""
        chance = self._chance
        for table in self.tables:
            for statement in table.definition():
                self.script.run(statement)
            for sink in table.sinks:
                self.script.run(self._creation(table, sink))

        incidents = chance.choices(INCIDENTS, k=chance.randint(0, 6))
        while incidents or self._unread():
            if incidents and (not self._unread() or chance.random() < 0.25):
                incidents.pop()(self, chance.choice(self.tables))
            else:
                self._deliver(*chance.choice(self._unread()))
            if chance.random() < 0.15:
                self.retry(chance.choice(chance.choice(self.tables).sinks))
        self._drain()
        for table in self.tables:
            self._attach(table)

    def retry(self, sink: str) -> bool:
        """Does what a worker does by itself.  Returns whether any record has moved on."""
        query = f"SELECT id FROM lww.parked WHERE sink = '{sink}' AND kind = 'waiting'"
        if not self.script.database.rows(query):
            return False
        statement = f"SELECT * FROM lww.retry('{sink}', ARRAY({query}))"
        self.script.note(statement)
        return any(outcome != "parked" for outcome, _ in self._despite_deadlocks(statement))

    def clear(self) -> None:
        for table in reversed(self.tables):
            for sink in table.sinks:
                self.script.database.call("drop_sink", sink, force=True)
            self.script.database.execute(f"DROP TABLE IF EXISTS {table.name}, {table.name}_high")

    def _creation(self, table: Table, sink: str) -> str:
        source = self._route.source(table.topic_of(sink))
        return call("create_sink", sink, table.settings(sink) | source)

    def _unread(self) -> list[tuple[Table, str]]:
        return [
            (table, sink)
            for table, history in self.histories.items()
            for sink in table.sinks
            if sum(self._next_offsets[sink]) < sum(map(len, history.logs[table.topic_of(sink)]))
        ]

    def _deliver(self, table: Table, sink: str) -> None:
        """Partitions go at their own pace, and each in its order."""
        topic = table.topic_of(sink)
        log, offsets = self.histories[table].logs[topic], self._next_offsets[sink]
        turns = [it for it in range(PARTITIONS) for _ in log[it][offsets[it] :]]
        if self._chance.random() < 0.5:
            self._chance.shuffle(turns)
        elif self._chance.random() < 0.5:
            turns.reverse()
        delivery = Delivery(sink, topic, [])
        for partition in turns[: self._chance.choice(BATCH_SIZES)]:
            delivery.records.append(log[partition][offsets[partition]])
            offsets[partition] += 1
        if self._chance.random() < SHARE_OF_CRASHES:
            self.happened["crash"] += 1
            self._route.crash(delivery, random.Random(self._chance.random()))
        else:
            self._route.deliver(delivery)

    def _drain(self) -> None:
        for sink in self._next_offsets:
            self._route.drain(sink)

    def _despite_deadlocks(self, statements: str) -> list[tuple[object, ...]]:
        """A user's statement that meets a worker's transaction may have to be run again."""
        for _ in range(5):
            try:
                cursor = self.script.database.execute(statements)
            except psycopg.errors.DeadlockDetected:
                continue
            return cursor.fetchall() if cursor.description else []
        raise AssertionError(f"one deadlock after another: {statements}")

    def _attempt(self, incident: str, *statements: str) -> bool:
        """In one transaction.  Returns whether it was allowed."""
        text = ";\n".join(statements)
        try:
            self._despite_deadlocks(text)
        except psycopg.Error as error:
            if not (error.sqlstate or "").startswith(REFUSALS):
                error.add_note(text)
                raise
            self.script.note(f"-- refused: {statements[0]}: {error.diag.message_primary}")
            self.happened[f"{incident}, refused"] += 1
            return False
        self.script.note(text)
        self.happened[incident] += 1
        return True

    def _rewind(self, sink: str) -> None:
        self._next_offsets[sink] = [0] * PARTITIONS
        self._route.rewind(sink)

    def replay(self, table: Table) -> None:
        """A log without event ids cannot tell a replay."""
        if table.has_key:
            self.happened["replay"] += 1
            self._rewind(self._chance.choice(table.sinks))

    def add_column(self, table: Table) -> None:
        statement = f"ALTER TABLE {table.name} ADD tier text DEFAULT 'basic'"
        if table.has_tier or table.is_detached or not self._attempt("ADD", statement):
            return
        table.has_tier = True
        for sink in table.sinks if table.has_key else ():
            self._rewind(sink)

    def rename_column(self, table: Table) -> None:
        column = self._chance.choice(("ver", "a", "b", "ref"))
        old, new = table.column(column), f"new_{table.column(column)}"
        statement = f"ALTER TABLE {table.name} RENAME {old} TO {new}"
        if not table.is_detached and self._attempt("RENAME", statement):
            table.names[column] = new

    def rescale_column(self, table: Table) -> None:
        """The stored values get another unit, and so do the records that are read from then on."""
        has_counter = table.takes_greatest and not table.is_timed
        column = self._chance.choice(("b", "ver")) if has_counter else "b"
        name = table.column(column)
        scaled = replace(table, scales=table.scales | {column: table.scales.get(column, 1) * 10})
        statements = [
            f"ALTER TABLE {table.name} ALTER {name} TYPE bigint USING {name} * 10",
            *(
                call("alter_sink", sink, {"columns": scaled.settings(sink)["columns"]})
                for sink in table.sinks
                if table.excluded_by(sink) != column
            ),
        ]
        if not table.is_detached and self._attempt("USING", *statements):
            table.scales = scaled.scales

    def drop_not_null(self, table: Table) -> None:
        statement = f"ALTER TABLE {table.name} ALTER {table.column('a')} DROP NOT NULL"
        if table.requires_a and not table.is_detached and self._attempt("DROP NOT NULL", statement):
            table.requires_a = False

    def detach_or_attach(self, table: Table) -> None:
        """A detached partition has no sink, so what a cascade takes from it would be lost."""
        statement = f"ALTER TABLE {table.name} DETACH PARTITION {table.name}_high"
        if table.is_detached:
            self._attach(table)
        elif table.is_partitioned and table.on_delete in ("NO ACTION", "RESTRICT"):
            table.is_detached = self._attempt("DETACH", statement)

    def _attach(self, table: Table) -> None:
        statement = f"ALTER TABLE {table.name} ATTACH PARTITION {table.name}_high {HIGH_BOUNDS}"
        if table.is_detached:
            table.is_detached = not self._attempt("ATTACH", statement)

    def create_sink_again(self, table: Table) -> None:
        sink = self._chance.choice(table.sinks)
        statements = call("drop_sink", sink, {}), self._creation(table, sink)
        if self._attempt("drop_sink", *statements) and table.has_key:
            self._next_offsets[sink] = [0] * PARTITIONS


INCIDENTS: list[Callable[[Round, Table], None]] = [
    Round.replay,
    Round.add_column,
    Round.rename_column,
    Round.rescale_column,
    Round.drop_not_null,
    Round.detach_or_attach,
    Round.detach_or_attach,
    Round.create_sink_again,
]
