"""Seeded random histories against the model.  `run_trial` holds the checks, shared with soak."""

import random

from harness import model
from harness.model import Change
from harness.trial import HISTORIES, ROUTES, SHAPES, run_trial

BROKERLESS = [route for route in ROUTES if not route.needs_topic]


def test_apply_apply_batch_and_workers_all_give_the_table_of_the_model(db, kafka, seed):
    for trial in range(3):
        compared = run_trial(db, kafka, ROUTES, seed + trial)
        assert compared == len(HISTORIES) * len(SHAPES) * len(ROUTES)


def test_every_order_of_a_history_picks_the_same_winners(db, kafka, seed):
    orders = BROKERLESS * 3
    for trial in range(5):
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
