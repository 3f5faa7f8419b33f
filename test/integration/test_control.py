"""create_sink, pause, resume, seek, alter_sink and drop_sink take effect when they commit."""

import psycopg
import pytest

from checks import assert_catches_up, counters, ids, offsets, placed, send_and_wait, status_once
from harness import orders
from harness.model import Change, last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.topic import Record


@pytest.fixture
def running(db, topic):
    """The sink "orders" has read one record."""
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))


@pytest.fixture
def send_past_worker(db, topic):
    """Sends records and waits until another sink of the same worker has applied them.

    That gives "orders" its chance to apply them too, without a guess at how long it needs.
    """
    orders.create_sink(db, topic, name="witness")
    return lambda changes: send_and_wait(db, topic, changes, "witness")


def test_a_sink_starts_when_its_transaction_commits(db, topic):
    orders.send(topic, placed(1))

    with db.transaction():
        orders.create_sink(db, topic)
        with pytest.raises(psycopg.DatabaseError, match="commit"), db.transaction():
            db.wait_for("orders")

    eventually_equals(lambda: ids(db), [1])


def test_a_sink_created_paused_reads_nothing_until_it_is_resumed(db, topic, send_past_worker):
    orders.create_sink(db, topic, paused=True)
    send_past_worker(placed(1))
    assert (db.status("orders")["state"], ids(db)) == ("paused", [])

    db.call("resume", "orders")

    assert_catches_up(db, placed(1))


def test_a_paused_sink_keeps_its_place_and_wait_for_says_so(db, running, send_past_worker):
    db.call("pause", "orders")
    send_past_worker(placed(2))

    assert (db.status("orders")["state"], ids(db), offsets(db)) == ("paused", [1], {0: 1})
    with pytest.raises(psycopg.DatabaseError, match="paused"):
        db.wait_for("orders")

    db.call("resume", "orders")
    assert_catches_up(db, placed(1, 2))
    assert counters(db) == {"inserted": 2}


def test_nothing_is_written_after_a_pause_in_mid_backlog_commits(db, topic, send_past_worker):
    history = orders.random_history(records=200_000, keys=50_000, delete_share=0.1, seed=1)
    orders.send(topic, history)
    orders.create_sink(db, topic)
    eventually(lambda: db.records_read("orders"), interval=0.005)

    db.call("pause", "orders")
    read = db.records_read("orders")
    send_past_worker([])

    assert db.records_read("orders") == read
    assert orders.read_table(db) == last_writer_wins(history[:read])


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("pause", {}),
        ("seek", {"start_from": "earliest"}),
        ("alter_sink", {"columns": {"status": "topic"}}),
        ("drop_sink", {}),
    ],
    ids=["pause", "seek", "alter_sink", "drop_sink"],
)
def test_a_call_that_is_rolled_back_changes_nothing(db, topic, running, function, arguments):
    with db.transaction(rollback=True):
        db.call(function, "orders", **arguments)
        orders.send(topic, placed(2))

    assert_catches_up(db, placed(1, 2))
    assert counters(db) == {"inserted": 2}


def test_seeking_to_earliest_replays_the_topic(db, topic, running):
    send_and_wait(db, topic, placed(2))
    db.execute("DELETE FROM orders WHERE id = 1")

    db.call("seek", "orders", start_from="earliest")

    assert_catches_up(db, placed(1, 2))
    assert counters(db) == {"inserted": 3, "duplicate": 1}


def test_seeking_to_latest_skips_what_is_there_and_no_more(db, topic, running):
    db.call("pause", "orders")
    orders.send(topic, placed(2))

    db.call("seek", "orders", start_from="latest")
    orders.send(topic, placed(3))
    db.call("resume", "orders")

    assert_catches_up(db, placed(1, 3))


def test_seeking_one_partition_leaves_the_others(db, kafka):
    topic = kafka.create_topic(partitions=2)
    topic.produce(orders.as_record(it)._replace(partition=it.id // 3) for it in placed(*range(6)))
    orders.create_sink(db, topic)
    db.wait_for("orders")
    db.execute("DELETE FROM orders")

    db.call("seek", "orders", topic=topic.name, partition=1, kafka_offset=1)

    assert_catches_up(db, placed(4, 5))


def test_an_altered_mapping_applies_to_the_next_record(db, topic, running):
    db.call("alter_sink", "orders", columns={"status": "value.state"})
    topic.produce([Record({"id": 2, "version": 1, "status": "old field", "state": "new field"})])

    assert_catches_up(db, [*placed(1), Change(2, 1, "new field")])


def test_altering_the_topics_starts_the_new_and_stops_the_old(db, kafka, running, send_past_worker):
    new_topic = kafka.create_topic()
    orders.send(new_topic, placed(2))

    db.call("alter_sink", "orders", topics=[new_topic.name])
    send_past_worker(placed(3))

    assert_catches_up(db, placed(1, 2))


def test_a_column_dropped_and_another_added_are_followed(db, topic, running):
    db.execute("ALTER TABLE orders DROP status, ADD amount int")
    topic.produce([Record({"id": 2, "version": 1, "status": "placed", "amount": 12})])
    db.wait_for("orders")

    assert db.rows("SELECT * FROM orders ORDER BY id") == [(1, 1, None), (2, 1, 12)]


def test_a_dropped_sink_writes_no_more_and_leaves_its_table(db, running, send_past_worker):
    db.call("drop_sink", "orders")
    send_past_worker(placed(2))

    assert ids(db) == [1]
    assert db.rows("SELECT sink FROM lww.status UNION SELECT sink FROM lww.offsets") == [
        ("witness",)
    ]


@pytest.mark.parametrize("function", ["pause", "drop_sink"])
def test_a_worker_with_no_sink_left_to_run_exits(db, running, function):
    [pid] = status_once(db, "running")["pids"]

    db.call(function, "orders")

    eventually_equals(lambda: db.rows("SELECT pid FROM pg_stat_activity WHERE pid = %s", pid), [])
