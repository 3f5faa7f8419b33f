"""Checking a table against its topic, mending it, filling it, and reading one's own write."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from checks import assert_catches_up, counters, ids, offsets, placed, send_and_wait
from harness import orders
from harness.model import Change, last_writer_wins
from harness.polling import eventually
from harness.standby import running_standby
from harness.topic import Record


def problems(db):
    return {key["id"]: problem for key, problem in db.call("verify", "orders")}


def wait_for_record(db, topic, offset, timeout="30 s"):
    db.execute("CALL lww.wait_for('orders', %s, %s, 0, %s)", timeout, topic.name, offset)


def test_verify_names_each_kind_of_damage_and_overwrite_repairs_it(db, topic):
    history = [*placed(1, 2, 3, 4), Change(4, 2, deleted=True), Change(5, 2, "paid"), *placed(6)]
    orders.create_sink(db, topic)
    send_and_wait(db, topic, history)
    assert problems(db) == {}

    db.execute("DELETE FROM orders WHERE id = 1")
    db.execute("UPDATE orders SET status = 'aaaaaa' WHERE id = 2")
    db.execute("UPDATE orders SET status = 'zzzzzz' WHERE id = 3")
    db.execute("UPDATE orders SET version = 1 WHERE id = 5")
    db.execute("INSERT INTO orders VALUES (4, 'ghost', 1), (7, 'local', 1)")
    damaged = orders.read_table(db)

    different = dict.fromkeys((2, 3, 5), "different")
    assert problems(db) == {1: "missing", 4: "extra", 7: "unverifiable"} | different
    assert orders.read_table(db) == damaged

    db.call("seek", "orders", start_from="earliest", overwrite=True)
    assert_catches_up(db, [*history, Change(7, 1, "local")])
    assert problems(db) == {7: "unverifiable"}


def test_a_replay_without_overwrite_leaves_an_edit_that_wins_the_tie(db, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))
    db.execute("UPDATE orders SET status = 'zzzzzz'")

    db.call("seek", "orders", start_from="earliest")

    assert_catches_up(db, [Change(1, 1, "zzzzzz")])


def test_real_ties_end_as_the_rule_says_during_and_after_an_overwrite(db, kafka):
    topic = kafka.create_topic(partitions=3)
    orders.create_sink(db, topic)
    ties = [Change(key, 1, it) for key in range(30) for it in ("aa", "cc", "bb")[:: key % 2 or -1]]
    send_and_wait(db, topic, ties)
    by_the_rule = orders.read_table(db)
    db.execute("UPDATE orders SET status = 'zz' WHERE id < 15")

    db.call("seek", "orders", start_from="earliest", overwrite=True)
    db.wait_for("orders")

    assert orders.read_table(db) == by_the_rule
    assert offsets(db) == topic.end_offsets()
    send_and_wait(db, topic, [Change(key, 1, "aa") for key in range(30)])
    assert orders.read_table(db) == by_the_rule


def test_an_overwrite_with_nothing_to_read_comes_to_its_end(db, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))

    db.call("seek", "orders", start_from="latest", overwrite=True)

    db.wait_for("orders")
    send_and_wait(db, topic, [Change(1, 1, "aaaaaa")])
    assert counters(db) == {"inserted": 1, "tie_lost": 1}


def test_verify_passes_over_what_is_parked_unread_or_newer(db, topic):
    orders.create_sink(db, topic)
    db.execute("ALTER TABLE orders ADD CHECK (status <> 'refused')")
    topic.produce([Record(b"{")])
    send_and_wait(db, topic, [*placed(1, 2), Change(1, 2, "refused")])
    db.call("pause", "orders")

    orders.send(topic, [Change(1, 3, "paid"), *placed(3)])
    db.execute("""SELECT lww.apply('orders', '{"id": 2, "version": 9}')""")

    assert problems(db) == {}
    db.execute("DELETE FROM orders WHERE id = 1")
    assert problems(db) == {1: "missing"}


def test_verify_finds_nothing_while_the_sink_works_through_a_backlog(db, kafka):
    topic = kafka.create_topic(partitions=3)
    history = orders.random_history(records=30_000, keys=2000, delete_share=0.2, seed=4)
    orders.create_sink(db, topic)

    with ThreadPoolExecutor() as pool:
        pool.submit(orders.send, topic, history)
        eventually(lambda: problems(db) or db.records_read("orders") == len(history))
        assert problems(db) == {}


def test_a_backfill_beside_the_running_topic_gives_the_table_of_both(db, topic):
    keys = 25_000
    history = orders.random_history(records=20_000, keys=keys, delete_share=0.3, seed=5)
    history = [it._replace(version=it.version * 2) for it in history]
    dump = [Change(it, 20_001, "dumped") for it in range(keys)]
    orders.create_sink(db, topic)
    db.wait_for("orders")
    query = f"""SELECT id, 'dumped' AS status, 20001 AS version
                FROM generate_series(0, {keys - 1}) id"""

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(orders.send, topic, history)
        eventually(lambda: db.records_read("orders"), interval=0.005)
        db.execute("CALL lww.backfill('orders', %s)", query)
        sending.result()

    db.wait_for("orders")
    assert orders.read_table(db) == last_writer_wins(history + dump)


def test_wait_for_one_record_waits_for_just_that_and_raises_if_it_was_parked(db, topic):
    orders.create_sink(db, topic)
    with pytest.raises(psycopg.DatabaseError, match="timed out"):
        wait_for_record(db, topic, 0, timeout="100 ms")

    topic.produce([Record({"id": "one", "version": 1}), orders.as_record(*placed(2))])

    wait_for_record(db, topic, 1)
    assert ids(db) == [2]
    with pytest.raises(psycopg.DataError, match="has been parked"):
        wait_for_record(db, topic, 0)

    db.call("pause", "orders")
    wait_for_record(db, topic, 1)
    with pytest.raises(psycopg.DatabaseError, match="is paused"):
        wait_for_record(db, topic, 2)


def test_a_standby_can_wait_for_one_record_and_verify_and_runs_no_worker(db, postgres, topic):
    orders.create_sink(db, topic)
    with running_standby(postgres) as standby, standby.connect(db.name) as replica:
        with ThreadPoolExecutor() as pool, replica.session() as waiter:
            waiting = pool.submit(wait_for_record, waiter, topic, 0)
            calls = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'CALL%'"
            eventually(lambda: replica.value(calls))
            assert not waiting.done()
            orders.send(topic, placed(1))
            waiting.result()

        assert ids(replica) == [1]
        assert problems(replica) == {}
        assert replica.status("orders")["pids"] == []
        with pytest.raises(psycopg.DatabaseError, match="can only wait for one record"):
            replica.wait_for("orders")
