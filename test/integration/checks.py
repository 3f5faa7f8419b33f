"""Steps and checks that several tests share."""

from contextlib import contextmanager

import pytest

from harness import orders
from harness.installation import has_postgres
from harness.model import Change, last_writer_wins
from harness.polling import eventually

needs_micromamba = pytest.mark.skipif(not has_postgres("18"), reason="needs micromamba")


def placed(*ids):
    return [Change(it, 1, "placed") for it in ids]


def assert_catches_up(db, history, sink="orders"):
    """The sink's table, which has the same name, comes to hold what the history should give."""
    db.wait_for(sink)
    assert orders.read_table(db, sink) == last_writer_wins(history)


def send_and_wait(db, topic, changes, sink="orders"):
    orders.send(topic, changes)
    db.wait_for(sink)


def status_once(db, state, sink="orders"):
    """The sink's row of lww.status, once it is in that state."""
    return eventually(lambda: db.status(sink), lambda status: status["state"] == state)


def counters(db, sink="orders"):
    """The outcome counters that are not zero."""
    status = db.status(sink)
    applied = ("inserted", "updated", "deleted", "tie_won")
    set_aside = ("tombstoned", "stale", "duplicate", "tie_lost", "parked", "skipped")
    return {outcome: status[outcome] for outcome in applied + set_aside if status[outcome]}


def offsets(db, sink="orders"):
    query = "SELECT partition, next_offset FROM lww.offsets WHERE sink = %s"
    return dict(db.rows(query, sink))


def ids(db, table="orders"):
    return sorted(orders.read_table(db, table))


@contextmanager
def holding_back(db, worker):
    """That worker commits no records meanwhile, and then forgets those that it has read."""
    with db.session() as other, other.transaction():
        other.execute("SELECT FROM lww.sink_counter WHERE worker = %s FOR UPDATE", worker)
        yield
        db.execute("""SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
                      WHERE backend_type = 'lww_sink worker' AND datname = current_database()""")


def worker_offset(db, worker):
    return db.value("SELECT sum(next_offset) FROM lww.sink_offset WHERE worker = %s", worker)
