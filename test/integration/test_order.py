"""The table is right whatever happened to the topic's order."""

import random

import pytest

from checks import assert_catches_up, counters, offsets, placed, send_and_wait, status_once
from harness import orders
from harness.disorder import DISORDERS, in_order, partitions_added
from harness.model import Change, WrongRows, last_arrival_wins, last_writer_wins, wrong_rows
from harness.polling import eventually, eventually_equals

SEED = 1


@pytest.fixture(scope="module")
def history():
    return orders.random_history(records=100_000, keys=20_000, delete_share=0.1, seed=SEED)


def test_five_statements_turn_a_topic_into_a_table(postgres, kafka, request):
    history = [*placed(1, 2), Change(1, 3, "shipped"), Change(1, 2, "paid")]
    topic = kafka.create_topic("orders", partitions=3)
    request.addfinalizer(topic.delete)  # the manual's examples use that name too
    orders.send(topic, [Change(2, 2, deleted=True), *history])

    with postgres.new_database(with_extension=False) as db:
        db.execute("CREATE EXTENSION lww_sink")
        db.execute(
            'CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" %s)',
            kafka.bootstrap_servers,
        )
        db.execute(
            "CREATE TABLE orders (id bigint PRIMARY KEY, status text, version bigint NOT NULL)"
        )
        db.execute("""
            SELECT lww.create_sink('orders', target => 'orders', server => 'shop',
                topics => '{orders}', version_columns => '{version}',
                deleted_when => 'value.deleted')""")
        db.execute("CALL lww.wait_for('orders')")

        assert db.rows("SELECT * FROM orders") == [(1, "shipped", 3)]
        assert db.rows("SELECT sink, state, lag, last_error FROM lww.status") == [
            ("orders", "running", 0, None)
        ]
        assert db.notices == []


@pytest.mark.parametrize("write", [in_order, *DISORDERS])
def test_no_row_is_stale_resurrected_or_missing(db, kafka, history, write):
    topic = kafka.create_topic(partitions=6)
    write(topic, history, random.Random(SEED))
    truth = last_writer_wins(history)
    arrived = [orders.as_change(it) for it in topic.consume()]

    orders.create_sink(db, topic)
    db.wait_for("orders")

    assert wrong_rows(orders.read_table(db), truth) == WrongRows(0, 0, 0)
    assert sum(counters(db).values()) == len(arrived)
    by_arrival = wrong_rows(last_arrival_wins(arrived), truth)
    assert not any(by_arrival) if write is in_order else all(by_arrival)


def test_partitions_added_under_a_running_sink_are_read_from_their_start(db, kafka, history):
    topic = kafka.create_topic(partitions=6)
    orders.create_sink(db, topic)
    status_once(db, "running")

    partitions_added(topic, history, random.Random(SEED))

    assert_catches_up(db, history)
    assert offsets(db) == topic.end_offsets()


def test_a_delete_still_blocks_an_insert_that_comes_after_a_restart(own_server, topic):
    server, db = own_server()
    orders.create_sink(db, topic)
    send_and_wait(db, topic, [Change(1, 2, deleted=True)])

    server.restart()
    send_and_wait(db, topic, [Change(1, 1, "ghost")])

    assert orders.read_table(db) == {}
    assert db.rows("SELECT key, version FROM lww.tombstones('orders')") == [
        ({"id": 1}, {"version": 2})
    ]


def test_status_counts_each_record_under_its_outcome(db, topic):
    orders.create_sink(db, topic)
    story = [
        ("inserted", Change(1, 1, "placed")),
        ("updated", Change(1, 3, "shipped")),
        ("duplicate", Change(1, 3, "shipped")),
        ("stale", Change(1, 2, "paid")),
        ("deleted", Change(1, 5, deleted=True)),
        ("tombstoned", Change(1, 4, "returned")),
    ]
    expected = {}
    for outcome, change in story:
        send_and_wait(db, topic, [change])
        expected[outcome] = 1
        assert counters(db) == expected


def test_records_land_though_nobody_calls_wait_for(db, topic):
    orders.create_sink(db, topic)
    status_once(db, "running")

    orders.send(topic, placed(1, 2, 3))

    eventually_equals(lambda: orders.read_table(db), last_writer_wins(placed(1, 2, 3)))
    eventually_equals(lambda: db.rows("SELECT end_offset, lag FROM lww.offsets"), [(3, 0)])


def test_a_worker_and_apply_follow_one_rule_on_one_table(db, topic):
    orders.create_sink(db, topic)
    db.execute("""SELECT lww.apply('orders', '{"id": 1, "version": 2, "deleted": true}')""")

    send_and_wait(db, topic, [Change(1, 1, "ghost"), Change(2, 2, deleted=True)])

    assert db.value("""SELECT lww.apply('orders', '{"id": 2, "version": 1}')""") == "tombstoned"
    assert orders.read_table(db) == {}


def test_old_keys_among_a_long_run_of_new_ones_are_still_compared(db, topic):
    """By then the worker has stopped looking for each key's row."""
    first = [Change(key, 5, "placed") for key in range(100_000, 125_000)]
    buried = Change(200_000, 5, deleted=True)
    orders.create_sink(db, topic)
    orders.apply_batch(db, "orders", [orders.as_record(buried)])
    orders.send(topic, first)
    db.wait_for("orders")

    lower = [Change(key, 1, "placed") for key in range(500)]
    old = [Change(100_000, 6, deleted=True), Change(100_001, 4), Change(100_002, 6, "paid")]
    later = [*lower, *old[1:], Change(200_000, 4, "ghost")]
    # As one batch of the producer's, and so of the worker's, which probes its lowest keys.
    with topic.producer({"linger.ms": 5000}) as send:
        for change in later:
            send(orders.as_record(change)._replace(partition=0))
    db.wait_for("orders")
    orders.send(topic, old[:1])
    db.wait_for("orders")

    assert orders.read_table(db) == last_writer_wins([*first, buried, *later, *old])
    status = db.status("orders")
    assert (status["stale"], status["tombstoned"], status["parked"]) == (1, 1, 0)
    rolled_back = "SELECT n_tup_ins > 25500 FROM pg_stat_user_tables WHERE relname = 'orders'"
    eventually(lambda: db.value(rolled_back))
