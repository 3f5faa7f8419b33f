"""Rows, tombstones, parked records and offsets commit together, so a crash loses nothing."""

import pytest

from checks import assert_catches_up, counters, placed, send_and_wait, status_once
from harness import orders
from harness.model import last_writer_wins
from harness.polling import eventually
from harness.topic import Record

RECORDS = 60_000
BAD_EVERY = 1000
GATE = 1  # an advisory lock


def restart_server(server, _pid):
    server.restart()


def crash_server(server, _pid):
    server.kill()
    server.start()


def kill_worker(server, pid):
    server.kill_process(pid)


def terminate_worker(server, pid):
    with server.connect() as db:
        assert db.value("SELECT pg_terminate_backend(%s, 30000)", pid)


@pytest.fixture(scope="module")
def backlog(kafka):
    """A topic, and the change at each of its offsets; None stands for a bad record."""
    changes = orders.random_history(RECORDS, keys=RECORDS, delete_share=0.1, seed=1)
    changes[::BAD_EVERY] = [None] * (RECORDS // BAD_EVERY)
    topic = kafka.create_topic()
    topic.produce(orders.as_record(it) if it else Record("not JSON") for it in changes)
    return topic, changes


def hold_worker_at_version(db, version):
    """Until the gate's lock is released, a worker that writes a later row waits in mid-batch."""
    db.execute(f"""
        CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared({GATE}); RETURN NULL; END';
        CREATE TRIGGER gate AFTER INSERT ON orders FOR EACH ROW
        WHEN (NEW.version > {version}) EXECUTE FUNCTION wait_at_gate();
        SELECT pg_advisory_lock({GATE})""")


@pytest.mark.parametrize("fault", [restart_server, crash_server, kill_worker, terminate_worker])
def test_a_fault_in_mid_batch_loses_nothing_and_applies_nothing_twice(own_server, backlog, fault):
    server, db = own_server()
    topic, changes = backlog
    with db.transaction():
        orders.create_sink(db, topic)
        hold_worker_at_version(db, RECORDS - 100)
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = %s AND NOT granted"
    [(pid,)] = eventually(lambda: db.rows(waiting, GATE))

    read = db.records_read("orders")
    assert read < RECORDS
    assert orders.read_table(db) == last_writer_wins(filter(None, changes[:read]))
    assert db.status("orders")["parked_now"] == changes[:read].count(None)

    fault(server, pid)
    db.execute("SELECT pg_advisory_unlock_all()")

    assert_catches_up(db, filter(None, changes))
    assert sum(counters(db).values()) == RECORDS
    assert counters(db).keys() == {"inserted", "updated", "deleted", "parked"}
    assert db.status("orders")["parked_now"] == changes.count(None)


def test_after_a_restart_sinks_run_in_a_database_that_nobody_has_opened(own_server, kafka, topic):
    server, _ = own_server()
    with server.new_database() as db:
        db.create_kafka_server("kafka", kafka.bootstrap_servers)
        orders.create_sink(db, topic)
        send_and_wait(db, topic, placed(1))
        [old_pid] = db.status("orders")["pids"]

        server.stop()
        orders.send(topic, placed(2))
        server.start()

        with server.connect() as elsewhere:
            working = "SELECT pid FROM pg_stat_activity WHERE datname = %s"
            eventually(lambda: elsewhere.rows(working, db.name))
        assert_catches_up(db, placed(1, 2))
        assert db.status("orders")["pids"] != [old_pid]


def test_paused_and_failed_sinks_stay_so_across_a_restart(own_server, topic):
    server, db = own_server()
    topic.produce([Record("not JSON")])
    orders.create_sink(db, topic, name="paused", paused=True)
    orders.create_sink(db, topic, name="failed", on_error="stop")
    error = status_once(db, "failed", "failed")["last_error"]

    server.restart()

    assert db.status("paused")["state"] == "paused"
    assert (db.status("failed")["state"], db.status("failed")["last_error"]) == ("failed", error)
