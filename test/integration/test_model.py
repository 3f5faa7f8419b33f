"""Seeded random histories against the model.  `Trial` holds the checks, shared with the soak."""

import random

import pytest

from harness import model
from harness.column_model import REQUIRED, Expected, Write, expected_rows
from harness.delivery import ROUTES
from harness.model import Change, Event
from harness.sequence_model import Account, Delta, Progress, progress
from harness.trial import HISTORIES, SNAPSHOT_HISTORIES, Trial
from harness.witness import Way

BROKERLESS = [route for route in ROUTES if not route.needs_topic]
BATCHING = [route for route in ROUTES if route.name != "apply"]


def ways_by(trial, route):
    return {it.way for it in trial.sightings if it.route == route}


def histories_of(trial):
    return {it.history for it in trial.sightings}


def test_apply_apply_batch_and_workers_all_give_the_table_of_the_model(db, kafka, seed):
    trial = Trial(db, kafka, seed)
    trial.scramble_histories(ROUTES)

    one_by_one = {Way.DIRECT, Way.BY_STATEMENTS}
    in_batches = {*one_by_one, Way.BY_PARTITION, Way.BISECTION, Way.SCREENING}
    assert ways_by(trial, "apply") == one_by_one
    assert ways_by(trial, "apply_batch") == ways_by(trial, "workers") == in_batches
    assert len(histories_of(trial)) == len(HISTORIES)


def test_every_order_of_a_history_picks_the_same_winners(db, kafka, seed):
    trial = Trial(db, kafka, seed + 1)
    trial.scramble_histories(BROKERLESS * 2)

    assert len(histories_of(trial)) == len(HISTORIES)


@pytest.mark.parametrize("route", BATCHING, ids=lambda route: route.name)
def test_inserts_without_a_probe_give_the_table_of_the_model(db, kafka, seed, route):
    trial = Trial(db, kafka, seed)
    trial.follow_snapshots([route])

    assert ways_by(trial, route.name) == {Way.UNPROBED, Way.UNPROBED_UNDONE}
    assert len(trial.sightings) == 2 * len(SNAPSHOT_HISTORIES)


def test_the_model_leaves_open_only_a_tie_of_upserts(seed):
    tied = {Change(1, 2, "paid"), Change(1, 2, None)}
    changes = [
        *(*tied, Change(1, 1, deleted=True)),
        *(Change(2, 2, "paid"), Change(2, 2, deleted=True)),
        *(Change(3, 0, "placed"), Change(3, 0, "placed"), Change(3, -1, "paid")),
    ]
    random.Random(seed).shuffle(changes)

    assert model.greatest(changes) == {
        1: tied,
        2: {Change(2, 2, deleted=True)},
        3: {Change(3, 0, "placed")},
    }


def test_the_model_of_patches_takes_each_column_from_above_the_delete_and_the_floor():
    defaults = {"a": REQUIRED, "b": "default"}
    writes = [
        *(Write(1, 2, {"a": "old", "b": "old"}), Write(1, 2, None)),
        *(Write(1, 3, {"a": "x"}), Write(1, 3, {"a": "y"})),
        *(Write(2, 1, {"a": "at the floor"}), Write(2, 2, {"b": "waits for a"})),
        *(Write(3, 2, {"a": "x", "b": None}), Write(3, 4, None)),
    ]

    assert expected_rows(writes, defaults, floor=1, soft=False) == {
        1: Expected(3, False, {"a": {"x", "y"}, "b": {"default"}}, False)
    }
    assert expected_rows(writes, defaults, floor=1, soft=True) == {
        1: Expected(3, False, {"a": {"x", "y"}, "b": {"old"}}, False),
        3: Expected(2, True, {"a": {"x"}, "b": {None}}, True),
    }


def test_the_model_of_deltas_starts_afresh_after_a_delete_and_stops_at_a_gap():
    deltas = [
        Delta(1, 3, None),
        *(Delta(1, 2, {"balance": 5, "notes": "b", "peak": 1, "status": None}),) * 2,
        Delta(1, 1, {"balance": None, "notes": "a", "peak": 4, "status": "open"}),
        Delta(1, 5, {"balance": 1}),
    ]
    missing = Delta(1, 4, {"notes": "c"})

    assert progress(deltas, first=1, soft=False) == Progress(None, deleted_at=3, buffered=1)
    assert progress(deltas, first=1, soft=True) == Progress(Account(2, 105, ["a", "b"], 4), 3, 1)
    assert progress([*deltas, missing], first=1, soft=True) == Progress(Account(5, 101, ["c"]))


def test_the_model_of_a_log_keeps_the_order_and_the_first_event_of_an_id():
    arrived = [Event(8, "first"), Event(3, None), Event(8, "second")]

    assert model.log(arrived, has_event_id=True) == arrived[:2]
    assert model.log(arrived, has_event_id=False) == arrived
