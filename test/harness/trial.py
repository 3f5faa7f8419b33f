"""Random histories, delivered in many orders by each route, and compared with the model.

A trial is the product of three tables, each of which can grow alone:

- `HISTORIES`: a kind of record, with the sink's mode and the model that judges it;
- `SHAPES`, in delivery.py: a kind of table, or of sink;
- `ROUTES`, there too: a way for records to reach a sink.

Each entry lists the ways of writing that it allows.  A trial fails unless it sees, for every
combination, each way that all three allow.
"""

import itertools
import json
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from harness.database import Database
from harness.delivery import PLAIN, ROUTES, SHAPES, Batch, Route, Shape, new_sinks
from harness.deltas import deltas
from harness.events import events
from harness.history import BAD, History, Keys, Stored
from harness.kafka import Kafka
from harness.patches import markers_and_truncates, patches
from harness.topic import Record
from harness.upserts import upserts_and_deletes
from harness.verdict import expect_equal
from harness.witness import Way, Witness, statistics_of

MakeHistory = Callable[[random.Random, Keys], History]

HISTORIES: list[MakeHistory] = [
    upserts_and_deletes,
    partial(patches, soft=False),
    partial(patches, soft=True),
    partial(markers_and_truncates, soft=False),
    partial(markers_and_truncates, soft=True),
    partial(deltas, soft=False),
    partial(deltas, soft=True),
    partial(events, has_event_id=True),
    partial(events, has_event_id=False),
]

# A snapshot is long, so only one history of each mode that has inserts without a probe gets one.
SNAPSHOT_HISTORIES: list[MakeHistory] = [
    upserts_and_deletes,
    lambda chance, keys: chance.choice((patches, markers_and_truncates))(
        chance, keys, chance.random() < 0.5
    ),
    partial(events, has_event_id=True),
]
SNAPSHOT_WAYS = frozenset({Way.UNPROBED, Way.UNPROBED_UNDONE})

# Where a worker cuts its batches depends on the clock, and what a session has learnt about a sink
# can be dropped at any time.  So a delivery may miss a way, and is then made again.  A wrong table
# fails the trial at once.
MOST_DELIVERIES = 4

# The keys of a scrambled history, beside the busy ones, which count from 0.
DECOYS = range(-5, 0)  # see Witness
OPENERS = range(100, 110)  # their batch has nothing bad
FILLERS = range(200, 550)  # they make a batch long enough to be screened
ONLY_BAD = range(600, 608)
MOST_CUTS = 5
SHORT_BATCH = 30

# The keys of a snapshot's history.  A sink probes the lowest keys of each batch, so those are new.
NEW_WHOLE = range(600)
NEW_BUSY = range(1000, 1120)
SNAPSHOT = range(3000, 23_001)  # the first, and the 20,000 in a row that docs/design.md asks for


class Sighting(NamedTuple):
    history: str
    route: str
    shape: str
    way: Way


class Trial:
    """The seed fixes the records and their orders.  Each method raises at the first fault."""

    def __init__(self, database: Database, kafka: Kafka, seed: int) -> None:
        self.tables = 0  # how many were compared with the model
        self.sightings: set[Sighting] = set()
        self._database = database
        self._kafka = kafka
        self._seed = seed

    def scramble_histories(self, routes: list[Route]) -> None:
        """Each of `routes` delivers its own order of each history, to a table of each shape.

        The model lets any of the tied upserts win, but it must be the same one in every table.
        """
        chance = random.Random(self._seed)
        for make_history in HISTORIES:
            busy = range(chance.randint(30, 70))
            bad = [*chance.sample(busy, 4), *ONLY_BAD]
            history = make_history(chance, Keys(busy, [*DECOYS, *OPENERS, *FILLERS], bad))
            shapes = [it for it in SHAPES if it.workers == 1 or not history.depends_on_order]
            tables: list[Stored] = []
            for route in routes:
                deliver = partial(self._deliver_scrambled, history, shapes, route, tables)
                self._reach(history.ways - SNAPSHOT_WAYS, history, shapes, route, deliver, chance)

    def follow_snapshots(self, routes: list[Route]) -> None:
        """After a snapshot comes a batch in which no key has a row, or else one where some do."""
        chance = random.Random(self._seed)
        for make_history in SNAPSHOT_HISTORIES:
            for way, old_keys in ((Way.UNPROBED, ()), (Way.UNPROBED_UNDONE, SNAPSHOT[500::500])):
                keys = Keys([*NEW_BUSY, *old_keys], [*NEW_WHOLE, *SNAPSHOT])
                history = make_history(chance, keys)
                for route in (it for it in routes if way in it.ways):
                    deliver = partial(self._deliver_snapshot, history, route, bool(old_keys))
                    self._reach(frozenset({way}), history, [PLAIN], route, deliver, chance)

    def _reach(
        self,
        ways: frozenset[Way],
        history: History,
        shapes: list[Shape],
        route: Route,
        deliver: Callable[[random.Random], set[tuple[str, Way]]],
        chance: random.Random,
    ) -> None:
        """Calls `deliver` until it has seen each of those ways that the route and a shape allow."""
        own_chance = random.Random(chance.random())  # so that a repeat shifts nothing after it
        wanted = {(it.name, way) for it in shapes for way in ways & it.ways & route.ways}
        seen: set[tuple[str, Way]] = set()
        with _noting(f"seed {self._seed}: {history.name}, by {route.name}"):
            for _ in range(MOST_DELIVERIES):
                seen |= deliver(own_chance)
                if wanted <= seen:
                    break
            missed = sorted(f"the {shape} table {way.value}" for shape, way in wanted - seen)
            expect_equal("never seen to be written", missed, [])
        self.sightings |= {Sighting(history.name, route.name, *it) for it in wanted}

    def _deliver_scrambled(
        self,
        history: History,
        shapes: list[Shape],
        route: Route,
        tables: list[Stored],
        chance: random.Random,
    ) -> set[tuple[str, Way]]:
        """Adds what each table ends with to `tables`."""
        bad = [*history.bad.values(), *history.bad_unless_stale]
        batches = _scramble(history, chance, with_bad=route.parks)
        arrived = [it for batch in batches for it in batch.records if it not in bad]
        sinks = [shape.name for shape in shapes]
        seen = set()
        with new_sinks(self._database, self._kafka, history, shapes, route) as deliver:
            witness = Witness(self._database, sinks, BAD)
            for batch in batches:
                deliver(batch)
                bad_records = sum(it in bad for it in batch.records)
                for sink in sinks:
                    seen |= {(sink, way) for way in witness.ways_of_batch(sink, bad_records)}
            for sink in sinks:
                with _noting(f"in the {sink} table"):
                    must_park = list(history.bad.values()) if route.parks else []
                    tables.append(self._judge(history, sink, arrived, must_park))
                    if not history.depends_on_order:
                        expect_equal("compared with the first order", tables[-1], tables[0])
        witness.remove()
        return seen

    def _deliver_snapshot(
        self, history: History, route: Route, has_old_keys: bool, chance: random.Random
    ) -> set[tuple[str, Way]]:
        batches = _around_snapshot(history, has_old_keys, chance)
        *earlier, last = batches
        with new_sinks(self._database, self._kafka, history, [PLAIN], route) as deliver:
            for batch in earlier:
                deliver(batch)
            before = statistics_of(self._database, PLAIN.name)
            deliver(last)
            after = statistics_of(self._database, PLAIN.name)
            self._judge(history, PLAIN.name, [it for each in batches for it in each.records], [])

        # Few probes mean something only if the snapshot's own probes showed in the statistics.
        probes_show = before.probes > len(SNAPSHOT) / 2
        half_the_new_keys = len(NEW_WHOLE) / 2
        if after.undone_inserts - before.undone_inserts > half_the_new_keys:
            return {(PLAIN.name, Way.UNPROBED_UNDONE)}
        if probes_show and after.probes - before.probes < half_the_new_keys:
            return {(PLAIN.name, Way.UNPROBED)}
        return set()

    def _judge(
        self, history: History, sink: str, arrived: list[Record], must_park: list[Record]
    ) -> Stored:
        stored = history.read(self._database, sink)
        history.judge(stored, arrived)

        query = "SELECT value, kind || ' ' || sqlstate FROM lww.parked WHERE sink = %s"
        parked = {_canonical(json.loads(it)): why for it, why in self._database.rows(query, sink)}
        may_park = {_canonical(it.value) for it in history.bad_unless_stale}
        rivals = {_canonical(it.value): it for it in (*history.rivals, *history.bad_unless_stale)}
        tied = [rivals[it] for it, why in parked.items() if why == "tie 21000" and it in rivals]
        unreported = [it for it in history.keys_in_doubt if {"id": it} not in (t.key for t in tied)]
        expect_equal("keys whose tie is not parked", unreported, [])
        for record in tied:
            del parked[_canonical(record.value)]
        expected = {_canonical(it.value) for it in must_park} | (may_park & parked.keys())
        ties = {_canonical(it.value): "tie 23505" for it in history.ties(arrived)}
        expect_equal("parked records", parked, dict.fromkeys(expected, "bad 23514") | ties)
        self.tables += 1
        return stored


def run_trial(database: Database, kafka: Kafka, seed: int) -> int:
    """All of a trial.  Returns how many tables were compared."""
    trial = Trial(database, kafka, seed)
    trial.scramble_histories(ROUTES)
    trial.follow_snapshots(ROUTES)
    return trial.tables


def _scramble(history: History, chance: random.Random, with_bad: bool) -> list[Batch]:
    """Repeats some records, shuffles all, and cuts them into batches.

    Whatever chance does, one batch has no bad record, and both a short and a long one have some.
    """

    def whole(keys: Sequence[int]) -> list[Record]:
        return [history.whole[key] for key in keys]

    def bad(keys: Sequence[int]) -> list[Record]:
        return [history.bad[key] for key in keys if with_bad]

    records = history.busy + bad([key for key in history.bad if key not in ONLY_BAD])
    records += history.bad_unless_stale if with_bad else []
    arrivals = _with_repeats(records, chance)
    short, arrivals = arrivals[:SHORT_BATCH], arrivals[SHORT_BATCH:]
    cuts = sorted(chance.sample(range(1, len(arrivals)), chance.randint(0, MOST_CUTS)))
    long, *others = (arrivals[a:b] for a, b in itertools.pairwise([0, *cuts, len(arrivals)]))

    batches = [
        Batch(_shuffled(short + whole(DECOYS) + bad(ONLY_BAD[:1]), chance)),
        Batch(_shuffled(long + whole(DECOYS) + whole(FILLERS) + bad(ONLY_BAD[1:]), chance)),
        *(Batch(it, is_spread=not history.depends_on_order) for it in others),
    ]
    chance.shuffle(batches)
    return [Batch(whole(DECOYS) + whole(OPENERS)), *batches]


def _around_snapshot(history: History, has_old_keys: bool, chance: random.Random) -> list[Batch]:
    """A first row and some removals, the rest of the snapshot, and then all else in one batch.

    So the last batch meets tombstones, which no unique index would point out.
    """
    # A truncate would cut the last batch, and a delete of one of the snapshot's keys the snapshot.
    new_keys = [{"id": key} for key in NEW_BUSY]
    early = [
        it
        for it in history.removals
        if it.key is None or (it.key in new_keys and chance.random() < 0.5)
    ]
    first, *snapshot = (history.whole[key] for key in SNAPSHOT)
    late = [it for it in history.busy if it not in early]
    late += chance.sample(late, len(late) // 10)
    late += (history.whole[key] for key in NEW_WHOLE)
    # The lowest old key has just one whole record, so nothing but the unique index finds it out.
    repeat = [first] if has_old_keys else []
    return [Batch([first, *early]), Batch(snapshot), Batch(repeat + _shuffled(late, chance))]


def _with_repeats(records: list[Record], chance: random.Random) -> list[Record]:
    return _shuffled(records + chance.choices(records, k=chance.randrange(len(records))), chance)


def _shuffled(records: list[Record], chance: random.Random) -> list[Record]:
    return chance.sample(records, len(records))


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)


@contextmanager
def _noting(circumstances: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(circumstances)
        raise
