"""Several workers share a sink's keys, and each has offsets of its own."""

import random

import psycopg
import pytest

from checks import (
    assert_catches_up,
    counters,
    holding_back,
    offsets,
    placed,
    send_and_wait,
    status_once,
    worker_offset,
)
from harness import orders
from harness.clients import committed_offsets
from harness.load import running_load
from harness.model import Change, last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.postgres import PRELOADED
from harness.topic import Record


def record_writers(db):
    db.execute("ALTER TABLE orders ADD writer int DEFAULT pg_backend_pid()")


def hold_back_one_worker(db, other, topic):
    """Returns new records of which one worker cannot commit its part while `other` is open."""
    send_and_wait(db, topic, placed(1))
    other.execute("BEGIN; SELECT FROM orders WHERE id = 1 FOR UPDATE")
    later = [Change(1, 2, "paid"), *placed(*range(2, 102))]
    orders.send(topic, later)
    status_once(db, "retrying")
    eventually(lambda: len(orders.read_table(db)) > 1)
    return later


def test_one_partition_is_spread_over_the_workers_and_each_record_counts_once(db, topic):
    orders.create_sink(db, topic, workers=3)
    record_writers(db)
    send_and_wait(db, topic, placed(*range(900)))

    shares = dict(db.rows("SELECT writer, count(*) FROM orders GROUP BY writer"))
    assert sorted(shares) == sorted(db.status("orders")["pids"])
    assert len(shares) == 3
    assert min(shares.values()) > 200
    assert counters(db) == {"inserted": 900}
    assert offsets(db) == {0: 900}


def test_a_worker_converts_only_the_key_of_what_is_not_its_own(own_server, topic):
    server, db = own_server()
    db.execute("""CREATE FUNCTION logged(text) RETURNS text LANGUAGE plpgsql STABLE
                  AS $$ BEGIN RAISE LOG 'converting a status'; RETURN $1; END $$""")
    orders.create_sink(db, topic, workers=3, columns={"status": {"expr": "public.logged($1)"}})
    send_and_wait(db, topic, placed(*range(50)))
    assert server.log().count("LOG:  converting a status") == 50


def test_a_bad_record_is_parked_and_counted_once_whether_or_not_it_has_a_key(db, topic):
    orders.create_sink(db, topic, workers=3)
    keyless = ['{"id": 1, "vers', '{"version": 1}', '{"id": "one", "version": 1}']
    keyed = [f'{{"id": {key}, "version": "x"}}' for key in range(10)]
    topic.produce(map(Record, keyless + keyed))
    db.wait_for("orders")

    parked = db.rows("SELECT convert_from(value, 'UTF8'), attempts FROM lww.parked")
    assert sorted(parked) == sorted((value, 1) for value in keyless + keyed)
    assert counters(db) == {"parked": 13}


def test_a_key_that_fits_only_after_its_own_worker_has_passed_it_is_not_lost(db, topic):
    db.execute(
        "CREATE TYPE size AS ENUM ('small'); CREATE TABLE sized (id size PRIMARY KEY, v int)"
    )
    arguments = {"server": "kafka", "topics": [topic.name], "version_columns": ["v"]}
    db.call("create_sink", "sized", target="sized", workers=2, **arguments)
    db.wait_for("sized")
    labels = [f"size{number}" for number in range(20)]

    with holding_back(db, worker=0):
        topic.produce(Record({"id": label, "v": 1}) for label in labels)
        eventually_equals(lambda: worker_offset(db, 1), len(labels))
        for label in labels:
            db.execute(f"ALTER TYPE size ADD VALUE '{label}'")
    db.wait_for("sized")

    db.call("retry", "sized")
    assert db.value("SELECT count(*) FROM sized") == len(labels)


def test_the_number_of_workers_changes_under_load_with_nothing_lost(db, kafka, seed):
    topic = kafka.create_topic(partitions=3)
    orders.create_sink(db, topic)
    with running_load(topic, seed) as load:
        for workers in random.Random(seed).sample([2, 3, 4, 1], 4):
            db.call("alter_sink", "orders", workers=workers)
            db.wait_for("orders")
            assert len(db.status("orders")["pids"]) == workers
    assert_catches_up(db, load.changes)
    assert db.status("orders")["parked_now"] == len(load.bad_values)


def test_all_that_reports_progress_goes_by_the_slowest_worker(db, topic):
    orders.create_sink(db, topic, workers=2)
    with db.session() as other:
        later = hold_back_one_worker(db, other, topic)

        assert offsets(db) == {0: 1}
        group = db.status("orders")["consumer_group"]
        eventually_equals(lambda: committed_offsets(topic, group), {0: 1})
        assert db.call("verify", "orders") == []
        for place in ("", f", topic => '{topic.name}', partition => 0, kafka_offset => 1"):
            with pytest.raises(psycopg.Error, match="timed out"):
                db.execute(f"CALL lww.wait_for('orders', '0.2 s'{place})")
    assert_catches_up(db, later)


def test_the_keys_of_a_worker_that_is_behind_pass_to_those_that_remain(db, topic):
    orders.create_sink(db, topic, workers=3)
    with db.session() as other:
        later = hold_back_one_worker(db, other, topic)
        db.call("alter_sink", "orders", workers=1)
    assert_catches_up(db, later)

    workers = """SELECT count(*) FROM pg_stat_activity
                 WHERE backend_type = 'lww_sink worker' AND datname = current_database()"""
    eventually_equals(lambda: db.value(workers), 1)


def test_every_worker_reads_new_partitions_and_takes_part_in_a_repair(db, topic, seed):
    history = orders.random_history(600, keys=200, delete_share=0.1, seed=seed)
    orders.create_sink(db, topic, workers=2)
    send_and_wait(db, topic, history[:300])
    topic.add_partitions(2)
    orders.send(topic, history[300:])
    assert_catches_up(db, history)

    db.execute("UPDATE orders SET status = 'zzz'")
    db.call("seek", "orders", start_from="earliest", overwrite=True)
    assert_catches_up(db, history)


def test_a_worker_that_cannot_start_is_named_and_holds_back_only_its_keys(own_server, topic):
    _, db = own_server({**PRELOADED, "max_worker_processes": 4})  # two are launchers
    history = placed(*range(100))
    orders.create_sink(db, topic, workers=3)
    orders.send(topic, history)

    status = eventually(lambda: db.status("orders"), lambda it: it["last_error"] and it["inserted"])
    assert "max_worker_processes" in status["last_error"]
    assert (status["state"], offsets(db)) == ("starting", {0: 0})

    db.call("alter_sink", "orders", workers=2)
    db.wait_for("orders")
    assert orders.read_table(db) == last_writer_wins(history)


def test_a_seek_past_the_record_that_stopped_a_sink_is_refused_if_a_worker_is_behind(db, topic):
    orders.create_sink(db, topic, workers=2, on_error="stop")
    db.wait_for("orders")
    history = placed(*range(20))
    past_it = {"topic": topic.name, "partition": 0, "kafka_offset": 21}
    with holding_back(db, worker=1):
        topic.produce([*map(orders.as_record, history), Record("{")])
        assert "offset 20" in status_once(db, "failed")["last_error"]
        with pytest.raises(psycopg.Error, match="has only come to offset 0"):
            db.call("seek", "orders", **past_it)

    db.call("alter_sink", "orders", workers=1)
    db.call("resume", "orders")
    status_once(db, "failed")
    db.call("seek", "orders", **past_it)
    db.call("resume", "orders")
    assert_catches_up(db, history)


def test_keys_that_hash_otherwise_after_a_pause_are_not_lost(db, topic):
    orders.create_sink(db, topic, workers=2)
    db.wait_for("orders")
    history = placed(*range(100))
    with holding_back(db, worker=1):
        orders.send(topic, history)
        eventually_equals(lambda: worker_offset(db, 0), len(history))
        db.call("pause", "orders")

    db.execute("""ALTER TABLE orders ALTER id TYPE numeric;
                  ALTER TABLE lww.orders_tombstones ALTER key_1 TYPE numeric""")
    db.call("resume", "orders")
    assert_catches_up(db, history)


def test_keys_that_change_their_type_and_so_their_worker_are_not_lost(db, topic):
    orders.create_sink(db, topic, workers=2)
    db.wait_for("orders")
    history = placed(*range(100))
    with holding_back(db, 1):
        orders.send(topic, history)
        eventually_equals(lambda: worker_offset(db, 0), len(history))
        db.execute("""ALTER TABLE orders ALTER id TYPE numeric;
                      ALTER TABLE lww.orders_tombstones ALTER key_1 TYPE numeric""")
    assert_catches_up(db, history)
