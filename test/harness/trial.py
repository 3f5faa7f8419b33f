"""One random history, delivered in many orders by each route, and compared with the model.

A trial is the product of three tables, each of which can grow alone:

- `HISTORIES`: a kind of record, with the sink's mode and the model that judges it;
- `SHAPES`: a kind of table, or of sink;
- `ROUTES`: a way for records to reach a sink.
"""

import itertools
import json
import random
from collections.abc import Callable, Mapping
from typing import NamedTuple

from harness import model, orders
from harness.database import Database
from harness.kafka import Kafka
from harness.model import Change, Table
from harness.topic import Record, Topic
from harness.verdict import expect_equal

PARTITIONS = 3
MOST_BATCHES = 6

Batch = list[Record]


class History(NamedTuple):
    records: list[Record]
    sink_arguments: Mapping[str, object]
    judge: Callable[[Table], None]  # raises unless the model allows these rows and tombstones


def upserts_and_deletes(chance: random.Random) -> History:
    """So few versions that many keys end in a tie: of upserts, or of an upsert and a delete."""
    keys, top = chance.randint(40, 80), chance.randint(2, 8)
    delete_share = chance.uniform(0.1, 0.4)
    changes = [
        Change(key, chance.randint(-1, top), deleted=True)
        if chance.random() < delete_share
        else Change(key, chance.randint(-1, top), chance.choice((None, "", *orders.STATUSES)))
        for key in range(keys)
        for _ in range(chance.randint(1, 10))
    ]
    allowed = model.greatest(changes)

    def judge(stored: Table) -> None:
        expected = {
            key: stored[key] if stored.get(key) in any_of else any_of
            for key, any_of in allowed.items()
        }
        expect_equal("rows and tombstones", stored, expected)

    return History([orders.as_record(it) for it in changes], {}, judge)


HISTORIES = [upserts_and_deletes]


class Shape(NamedTuple):
    name: str
    prepare_table: Callable[[Database, str], None] | None
    sink_arguments: Mapping[str, object]


SHAPES = [Shape("plain", None, {}), Shape("triggered", orders.log_writes, {})]


def by_apply(database: Database, _topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    query = "SELECT lww.apply(%s, value) FROM unnest(%s::text[]) value"
    for sink in sinks:
        database.execute(query, sink, [json.dumps(it.value) for it in batch])


def by_apply_batch(
    database: Database, _topic: Topic | None, sinks: list[str], batch: Batch
) -> None:
    for sink in sinks:
        outcomes = orders.apply_batch(database, sink, batch)
        expect_equal("outcomes", sum(outcomes.values()), len(batch))


def by_workers(database: Database, topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    """A key's records are spread over the partitions, so the worker shuffles them again."""
    assert topic is not None
    topic.produce(it._replace(partition=n % PARTITIONS) for n, it in enumerate(batch))
    for sink in sinks:
        database.wait_for(sink)


class Route(NamedTuple):
    name: str
    deliver: Callable[[Database, Topic | None, list[str], Batch], None]
    needs_topic: bool = False


ROUTES = [
    Route("apply", by_apply),
    Route("apply_batch", by_apply_batch),
    Route("workers", by_workers, needs_topic=True),
]


def scramble(records: list[Record], chance: random.Random) -> list[Batch]:
    """Duplicate some, shuffle all, and cut them into batches."""
    arrivals = records + chance.choices(records, k=chance.randrange(len(records)))
    chance.shuffle(arrivals)
    cuts = sorted(chance.sample(range(1, len(arrivals)), chance.randrange(MOST_BATCHES)))
    return [arrivals[start:end] for start, end in itertools.pairwise([0, *cuts, len(arrivals)])]


def run_trial(database: Database, kafka: Kafka, routes: list[Route], seed: int) -> int:
    """Each of `routes` delivers its own order.  Returns how many tables were compared.

    The model lets any of the tied upserts win, but it must be the same one in every table.
    """
    chance = random.Random(seed)
    compared = 0
    for make_history in HISTORIES:
        history = make_history(chance)
        first = None
        for route in routes:
            batches = scramble(history.records, chance)
            for shape, stored in _deliver(database, kafka, route, history, batches).items():
                first = stored if first is None else first
                try:
                    history.judge(stored)
                    expect_equal("compared with the first order", stored, first)
                except AssertionError as error:
                    error.add_note(f"seed {seed}, by {route.name}, into the {shape} table")
                    raise
                compared += 1
    return compared


def _deliver(
    database: Database, kafka: Kafka, route: Route, history: History, batches: list[Batch]
) -> dict[str, Table]:
    """The rows and tombstones that a new table of each shape ends with."""
    topic = kafka.create_topic(partitions=PARTITIONS) if route.needs_topic else None
    sinks = [shape.name for shape in SHAPES]
    with database.transaction():
        for shape in SHAPES:
            arguments = {**history.sink_arguments, **shape.sink_arguments}
            orders.create_sink(database, *filter(None, [topic]), name=shape.name, **arguments)
            if shape.prepare_table is not None:
                shape.prepare_table(database, shape.name)
    for batch in batches:
        route.deliver(database, topic, sinks, batch)
    expect_equal("parked", database.rows("SELECT sink, reason FROM lww.parked"), [])

    stored = {sink: _read_and_drop(database, sink) for sink in sinks}
    if topic is not None:
        topic.delete()
    return stored


def _read_and_drop(database: Database, sink: str) -> Table:
    rows, tombstones = orders.read_table(database, sink), orders.read_tombstones(database, sink)
    expect_equal("keys with both a row and a tombstone", rows.keys() & tombstones.keys(), set())
    database.call("drop_sink", sink)
    database.execute(f"""DROP TABLE IF EXISTS {sink}, {sink}_writes;
                         DROP FUNCTION IF EXISTS log_{sink}""")
    return rows | tombstones
