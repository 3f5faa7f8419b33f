"""Seeded random histories against the model.  `run_trial` holds the checks, shared with soak."""

import random

from harness import model
from harness.column_model import REQUIRED, Expected, Write, expected_rows
from harness.model import Change
from harness.trial import HISTORIES, ROUTES, SHAPES, run_trial

BROKERLESS = [route for route in ROUTES if not route.needs_topic]


def test_apply_apply_batch_and_workers_all_give_the_table_of_the_model(db, kafka, seed):
    compared = run_trial(db, kafka, ROUTES, seed)
    assert compared == len(HISTORIES) * len(SHAPES) * len(ROUTES)


def test_every_order_of_a_history_picks_the_same_winners(db, kafka, seed):
    orders = BROKERLESS * 2
    for trial in range(2):
        compared = run_trial(db, kafka, orders, seed + trial)
        assert compared == len(HISTORIES) * len(SHAPES) * len(orders)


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
