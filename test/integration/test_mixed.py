"""Features combined at random never leave a wrong row in silence.  The soak runs more rounds."""

import os

from harness.mixed.design import Table
from harness.mixed.model import Change, true_rows
from harness.mixed.trial import MixedTrial
from harness.postgres import PRELOADED

ROUNDS = int(os.environ.get("TEST_ROUNDS") or 100)
ROUNDS_FOR_ONE_BY_WORKERS = 50

# Not random, since about one round in 600 still raises a false tie: see test/README.md.
FIRST = int(os.environ.get("TEST_SEED") or 1)

FAST = {"fsync": "off"}  # only processes are killed


def test_no_mix_of_features_ends_with_a_wrong_row_or_a_false_alarm(own_server):
    trial = MixedTrial(*own_server(FAST))
    trial.by_apply_batch(range(FIRST, FIRST + ROUNDS))

    assert trial.seen["right key"] > 3 * trial.seen["excused key"]
    if ROUNDS >= 100:
        assert {"upsert", "patch", "sequence", "append", "crash", "replay"} <= trial.seen.keys()
        assert {"ADD", "RENAME", "USING", "DETACH", "ATTACH", "drop_sink"} <= trial.seen.keys()


def test_nor_does_any_mix_that_workers_read(own_server, kafka):
    trial = MixedTrial(*own_server(PRELOADED | FAST))
    trial.by_workers(kafka, range(FIRST, FIRST + max(ROUNDS // ROUNDS_FOR_ONE_BY_WORKERS, 1)))

    assert trial.seen["right key"] > 0


def test_the_model_lets_the_later_of_a_tie_win_but_a_delete_above_all():
    def end(mode, *changes, is_soft=False):
        rows = true_rows(Table("t", mode, is_soft=is_soft), [Change(1, *it) for it in changes])
        return [(it["ver"], it["a"], it["b"], it["gone"]) for it in rows.get(1, [])]

    paid = (1, {"a": "pending", "b": 5}), (1, {"a": "paid"})

    assert end("upsert", *paid) == [(1, "paid", None, False)]
    assert end("patch", *paid) == [(1, "paid", 5, False)]
    assert end("upsert", (1, None), *paid) == []
    assert end("patch", (1, None), *paid, is_soft=True) == [(1, "paid", 5, True)]
    assert end("patch", (3, {"b": 1}), (2, None), *paid) == [(3, None, 1, False)]
    assert end("sequence", (2, {"b": 2}), (1, {"a": "x", "b": 1})) == [(2, "x", 3, False)]
