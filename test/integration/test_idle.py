"""A sink with nothing to do costs the database nothing."""

from checks import placed, send_and_wait
from harness import orders
from harness.polling import eventually
from harness.postgres import PRELOADED

HEARTBEATS = 4

# Autovacuum writes WAL, and so does the background writer, which notes running transactions.
# Reading can too, by pruning pages, so the watching session reads all once before it measures.
QUIET = {**PRELOADED, "autovacuum": "off", "wal_level": "minimal", "max_wal_senders": 0}
POSITIONS = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text, pg_current_wal_insert_lsn()"


def next_heartbeat(db):
    last = db.status("orders")["heartbeat_at"]
    eventually(lambda: db.status("orders")["heartbeat_at"] > last)


def test_an_idle_worker_uses_no_transaction_ids_and_writes_no_wal(own_server, topic):
    _, db = own_server(QUIET)
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))
    next_heartbeat(db)
    before = db.rows(POSITIONS)

    for _ in range(HEARTBEATS):
        next_heartbeat(db)
    db.wait_for("orders")

    assert db.rows(POSITIONS) == before


def test_an_idle_worker_holds_no_snapshot_that_would_hold_back_vacuum(db, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))
    [pid] = db.status("orders")["pids"]

    activity = "SELECT backend_xid, backend_xmin, xact_start FROM pg_stat_activity WHERE pid = %s"
    eventually(lambda: db.rows(activity, pid), lambda rows: rows == [(None, None, None)])
