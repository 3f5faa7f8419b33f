"""lww.peek and lww.preview look at a topic, and change nothing."""

import psycopg
import pytest

from checks import ids, offsets, placed
from harness import orders
from harness.topic import Record


def test_peek_shows_records_as_text_where_they_are_text_and_always_as_bytes(db, topic):
    topic.produce([Record({"a": 1}, "é", {"h": "x"}), Record(b"\xff", b"\x00"), Record(None, "k")])

    query = """SELECT kafka_offset, key_text, value_text, headers ->> 'h', key, value
               FROM lww.peek('kafka', %s)"""
    assert db.rows(query, topic.name) == [
        (0, "é", '{"a":1}', "x", "é".encode(), b'{"a":1}'),
        (1, None, None, None, b"\x00", b"\xff"),
        (2, "k", None, None, b"k", None),
    ]


def test_peek_reads_from_either_end_or_from_an_offset(db, kafka):
    topic = kafka.create_topic(partitions=3)
    topic.produce(Record(it, partition=it % 2) for it in range(8))

    def peek(**arguments):
        rows = db.call("peek", "kafka", topic=topic.name, **arguments)
        return sorted(int(value) for *_, value in rows)

    assert peek(max_records=None) == list(range(8))
    assert peek(partition=1, max_records=2) == [1, 3]
    assert peek(start_from="latest", max_records=1) == [6, 7]
    assert peek(partition=0, kafka_offset=2) == [4, 6]
    assert peek(partition=2) == []
    with pytest.raises(psycopg.Error, match="no partition 3"):
        peek(partition=3)


def test_preview_shows_a_sinks_next_records_or_else_its_last_and_writes_nothing(db, topic):
    topic.produce([Record({"id": 1, "version": 1, "colour": "red"}), Record({"id": 2})])
    orders.send(topic, placed(3))
    orders.create_sink(db, topic, paused=True)
    query = """SELECT kafka_offset, action, "row" -> 'id', ignored_fields
               FROM lww.preview('orders', max_records => 2)"""

    assert db.rows(query) == [(0, "upsert", 1, ["colour"]), (1, "bad", None, [])]
    assert (ids(db), offsets(db), db.status("orders")["parked_now"]) == ([], {0: 0}, 0)

    db.call("resume", "orders")
    db.wait_for("orders")
    assert db.rows(query) == [(1, "bad", None, []), (2, "upsert", 3, [])]
