"""Where a sink starts, and what it does when its place in the topic is gone."""

import re

import psycopg
import pytest

from checks import assert_catches_up, ids, offsets, placed, send_and_wait, status_once
from harness import orders


@pytest.fixture
def expired(db, topic):
    """Offsets 0 to 2 are applied; the broker has since dropped all below 6, and holds 6 and 7."""
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(0, 1, 2))
    db.call("pause", "orders")
    orders.send(topic, placed(3, 4, 5, 6, 7))
    topic.delete_records(partition=0, below=6)
    db.call("resume", "orders")


def test_start_from_latest_is_fixed_inside_the_call(db, topic):
    orders.send(topic, placed(1))

    with db.transaction():
        orders.create_sink(db, topic, start_from="latest")
        orders.send(topic, placed(2))

    assert_catches_up(db, placed(2))


def test_start_from_latest_reads_what_came_while_the_server_was_down(own_server, topic):
    server, db = own_server()
    orders.send(topic, placed(1))
    orders.create_sink(db, topic, start_from="latest")
    status_once(db, "running")

    server.stop()
    orders.send(topic, placed(2))
    server.start()

    assert_catches_up(db, placed(2))


def test_start_from_earliest_begins_at_the_first_record_that_is_left(db, topic):
    orders.send(topic, placed(0, 1, 2))
    topic.delete_records(partition=0, below=2)

    orders.create_sink(db, topic)

    assert_catches_up(db, placed(2))


def test_a_lost_offset_fails_the_sink_and_names_what_is_missing(db, topic, expired):
    error = status_once(db, "failed")["last_error"]

    assert topic.name in error
    assert "partition 0" in error
    assert re.search(r"\b3 (to|through) 5\b", error)
    assert (ids(db), offsets(db)) == ([0, 1, 2], {0: 3})
    with pytest.raises(psycopg.DatabaseError, match=r"\b3 (to|through) 5\b"):
        db.wait_for("orders")


def test_a_lost_offset_is_passed_by_seek_and_never_by_resume_alone(db, expired):
    status_once(db, "failed")
    db.call("resume", "orders")
    with pytest.raises(psycopg.DatabaseError):
        db.wait_for("orders")
    status_once(db, "failed")

    db.call("seek", "orders", start_from="earliest")
    db.call("resume", "orders")

    assert_catches_up(db, placed(0, 1, 2, 6, 7))


def test_a_topic_that_is_shorter_than_the_stored_offset_fails_the_sink(db, kafka, topic):
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1, 2, 3))
    db.call("pause", "orders")
    topic.delete()
    orders.send(kafka.create_topic(topic.name), placed(4))

    db.call("resume", "orders")

    assert topic.name in status_once(db, "failed")["last_error"]
    assert (ids(db), offsets(db)) == ([1, 2, 3], {0: 3})
