"""Records that a sink should have read are gone: it says so, and only then."""

import os
import signal
from contextlib import contextmanager

import psycopg
import pytest

from checks import (
    assert_catches_up,
    holding_back,
    ids,
    offsets,
    placed,
    send_and_wait,
    status_once,
    worker_offset,
)
from harness import clients, orders
from harness.model import Change
from harness.polling import eventually_equals
from harness.topic import Record

OLD = placed(1, 2, 3)
NEW = placed(*range(11, 17))
FILLER = orders.as_record(Change(99, 1, "placed"))
BY_OFFSET = {"columns": {"version": "offset"}}


@contextmanager
def paused(db):
    db.call("pause", "orders")
    yield
    db.call("resume", "orders")


@contextmanager
def running(db):
    """The worker is held still, so that it never sees the topic absent or short."""
    [pid] = db.status("orders")["pids"]
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def make_again(kafka, topic, changes, partitions=1):
    topic.delete()
    orders.send(kafka.create_topic(topic.name, partitions), changes)


def failure(db):
    return status_once(db, "failed")["last_error"]


@pytest.mark.parametrize("meanwhile", [paused, running])
def test_a_topic_made_again_and_grown_past_the_offset_fails_the_sink(db, kafka, topic, meanwhile):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, OLD)

    with meanwhile(db):
        make_again(kafka, topic, NEW)

    assert "deleted and made again" in failure(db)
    db.call("resume", "orders")
    assert "lww.seek('orders', 'earliest')" in failure(db)

    db.call("seek", "orders", start_from="earliest")
    db.call("resume", "orders")
    assert_catches_up(db, OLD + NEW)


@pytest.mark.parametrize("meanwhile", [paused, running])
def test_with_continue_a_topic_made_again_is_read_from_its_start(db, kafka, topic, meanwhile):
    orders.create_sink(db, topic, on_offset_lost="continue")
    send_and_wait(db, topic, OLD)

    with meanwhile(db):
        make_again(kafka, topic, NEW)

    assert_catches_up(db, OLD + NEW)


def test_wait_for_does_not_take_a_new_topic_of_the_same_length_for_the_old(db, kafka, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, OLD)

    with running(db):
        make_again(kafka, topic, NEW[: len(OLD)])

    with pytest.raises(psycopg.DatabaseError, match="deleted and made again"):
        db.wait_for("orders")


def test_a_sink_that_started_at_the_end_and_read_nothing_still_knows_its_topic(db, kafka, topic):
    orders.send(topic, OLD)
    orders.create_sink(db, topic, start_from="latest", paused=True)

    make_again(kafka, topic, NEW)
    db.call("resume", "orders")

    assert "deleted and made again" in failure(db)
    assert ids(db) == []


def test_with_continue_a_topic_made_again_may_be_shorter_and_have_fewer_partitions(db, kafka):
    topic = kafka.create_topic(partitions=3)
    orders.create_sink(db, topic, on_offset_lost="continue")
    send_and_wait(db, topic, NEW)

    make_again(kafka, topic, placed(1))

    assert_catches_up(db, NEW + placed(1))
    assert offsets(db) == {0: 1}


def test_with_continue_expired_offsets_are_logged_and_all_that_is_left_lands(db, postgres, topic):
    orders.create_sink(db, topic, on_offset_lost="continue")
    send_and_wait(db, topic, OLD)

    with paused(db):
        orders.send(topic, NEW)
        topic.delete_records(0, below=6)

    assert_catches_up(db, OLD + NEW[3:])
    assert f'goes on, though offsets 3 to 5 of topic "{topic.name}"' in postgres.log()


def test_what_was_read_of_the_old_topic_hides_no_loss_in_the_new(db, kafka, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, OLD)

    with paused(db):
        make_again(kafka, topic, NEW)
        db.call("seek", "orders", start_from="earliest")
        topic.delete_records(0, below=2)

    assert "offsets 0 to 1" in failure(db)


@pytest.mark.parametrize("change", ["new partitions", "made again"])
def test_offsets_as_versions_need_a_rebuild_which_nothing_gets_round(db, kafka, topic, change):
    orders.create_sink(db, topic, on_offset_lost="continue", **BY_OFFSET)
    send_and_wait(db, topic, OLD)

    with paused(db):
        if change == "made again":
            make_again(kafka, topic, NEW)
        else:
            topic.add_partitions(1)

    assert change in failure(db)
    for place in ("earliest", "latest"):
        try:
            db.call("seek", "orders", start_from=place)
            db.call("resume", "orders")
            refusal = failure(db)
        except psycopg.errors.ObjectNotInPrerequisiteState as error:
            refusal = str(error)
        assert "Rebuild the table" in refusal
    assert ids(db) == [1, 2, 3]


def test_compaction_that_dropped_an_unread_delete_fails_the_sink_or_is_logged(db, postgres, kafka):
    topic = kafka.create_topic(config=clients.EAGERLY_COMPACTED | {"delete.retention.ms": "100"})
    by_header = {"columns": {"version": ["value.version", "header.version"]}}
    orders.create_sink(db, topic, **by_header)
    send_and_wait(db, topic, OLD)

    with paused(db):
        topic.produce([Record(None, {"id": 1}, {"version": "2"})])
        clients.compact_away(topic, 3, FILLER)

    assert "compaction may have dropped a delete among offsets 3 to" in failure(db)
    assert offsets(db) == {0: 3}

    db.call("alter_sink", "orders", on_offset_lost="continue")
    db.call("resume", "orders")
    db.wait_for("orders")
    assert ids(db) == [1, 2, 3, 99]
    assert "goes on, though compaction may have dropped" in postgres.log()
    assert db.call("verify", "orders") == [({"id": 1}, "unverifiable")]


def change(op, key, lsn):
    source = {"connector": "postgresql", "sequence": f'["{lsn}","{lsn}"]'}
    side = "before" if op == "d" else "after"
    return Record({"op": op, "source": source, side: {"id": key}}, {"id": key})


def delete_and_null(key, lsn):
    return [change("d", key, lsn), Record(None, {"id": key})]


def compacted_debezium_topic(db, kafka, keys, **settings):
    """Its sink has read a row for each key."""
    topic = kafka.create_topic(config=clients.EAGERLY_COMPACTED)
    db.execute("CREATE TABLE orders (id int PRIMARY KEY)")
    arguments = {"server": "kafka", "topics": [topic.name], "envelope": "debezium"}
    db.call("create_sink", "orders", target="orders", **arguments, **settings)
    topic.produce(change("c", key, 1) for key in keys)
    db.wait_for("orders")
    return topic


def test_a_debezium_delete_that_compaction_replaced_with_its_null_is_reported(db, kafka):
    topic = compacted_debezium_topic(db, kafka, [1])

    # The sink never sees key 2, so that null is of no concern.
    with paused(db):
        topic.produce([change("c", 2, 2), *delete_and_null(2, 3), *delete_and_null(1, 4)])
        clients.compact_away(topic, 4, change("c", 99, 5))
    db.wait_for("orders")

    [(key, reason)] = db.rows("SELECT key, reason FROM lww.parked")
    assert key == b'{"id":1}'
    assert reason.startswith("compaction has removed the delete")

    assert db.call("retry", "orders") == [("parked", 1)]
    db.call("forget", "orders", key={"id": 1})
    assert db.status("orders")["parked_now"] == 0


def test_a_debezium_delete_that_compaction_removed_stops_a_sink_that_parks_nothing(db, kafka):
    topic = compacted_debezium_topic(db, kafka, [1], on_error="stop")
    with paused(db):
        topic.produce(delete_and_null(1, 2))
        clients.compact_away(topic, 1, change("c", 99, 3))

    assert "offset 2: compaction has removed the delete" in failure(db)
    db.call("forget", "orders", key={"id": 1})
    db.call("resume", "orders")
    db.wait_for("orders")
    assert db.rows("SELECT id FROM orders") == [(99,)]


def test_a_debezium_delete_that_only_its_own_worker_has_missed_is_reported(db, kafka):
    topic = compacted_debezium_topic(db, kafka, range(10), workers=2)
    with holding_back(db, worker=1):
        topic.produce(it for key in range(10) for it in delete_and_null(key, 2))
        eventually_equals(lambda: worker_offset(db, 0), 30)
        clients.compact_away(topic, 28, change("c", 99, 3))
    db.wait_for("orders")

    left = db.rows("SELECT id FROM orders WHERE id < 10 ORDER BY id")
    reported = "SELECT (convert_from(key, 'UTF8')::json ->> 'id')::int FROM lww.parked ORDER BY 1"
    assert left
    assert db.rows(reported) == left


def test_ordinary_compaction_of_records_read_and_unread_is_no_loss(db, kafka):
    topic = kafka.create_topic(config=clients.EAGERLY_COMPACTED)
    orders.create_sink(db, topic)
    send_and_wait(db, topic, OLD)
    later = [Change(it, version, "paid") for version in (2, 3) for it in (1, 2, 3)]

    with paused(db):
        orders.send(topic, later)
        clients.compact_away(topic, 5, FILLER)
    orders.create_sink(db, topic, name="newcomer")

    assert_catches_up(db, later + placed(99))
    assert_catches_up(db, later + placed(99), "newcomer")


def test_a_topic_that_becomes_compacted_under_a_running_sink_is_the_same_topic(db, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, OLD)
    later = [Change(it, 2, "paid") for it in (1, 2, 3)]

    with running(db):
        clients.configure(topic, clients.EAGERLY_COMPACTED)
        orders.send(topic, later)
        clients.compact_away(topic, 2, FILLER)

    assert_catches_up(db, later + placed(99))


def test_transaction_markers_in_a_compacted_topic_are_no_loss(db, kafka):
    topic = kafka.create_topic(config={"cleanup.policy": "compact", "delete.retention.ms": "1"})
    sender = clients.TransactionalSender(topic)
    orders.create_sink(db, topic)
    db.wait_for("orders")

    for change in OLD:
        with sender.transaction(abort=change.id == 2):
            sender.send([change])
        db.wait_for("orders")

    eventually_equals(lambda: offsets(db), {0: 6})
    assert_catches_up(db, placed(1, 3))
