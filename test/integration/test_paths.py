"""Every part of a Kafka record can fill a column, and a null value is a delete."""

from datetime import UTC, datetime

import pytest

from checks import counters, ids, placed
from harness import orders
from harness.topic import Record

SENT_AT = datetime(2023, 11, 14, 22, 13, 20, 7000, tzinfo=UTC)
SENT_AT_MS = 1_700_000_000_007


@pytest.fixture
def load(db):
    """Reads a topic into a new table of these columns, and returns its rows."""

    def run(topic, table_columns, **arguments):
        db.execute(f"CREATE TABLE t ({table_columns})")
        arguments.setdefault("version_columns", ["version"])
        db.call("create_sink", "t", target="t", server="kafka", topics=[topic.name], **arguments)
        db.wait_for("t")
        assert db.rows("SELECT reason FROM lww.parked") == []
        return db.rows("SELECT * FROM t ORDER BY 1, 2")

    return run


def test_every_kind_of_path_is_read_from_a_real_record(kafka, load):
    topic = kafka.create_topic(partitions=3)
    value = {"version": 2, "a": {"b": "nested"}, "a.b": "dotted"}
    key, headers = {"id": 7}, {"source": "till", "trace.id": "abc"}
    topic.produce(
        [
            Record({"version": 1}, key, partition=2),
            Record(value, key, headers, partition=2, timestamp_ms=SENT_AT_MS),
        ]
    )
    columns = {
        "id": ("int PRIMARY KEY", "key.id", 7),
        "version": ("int", "value.version", 2),
        "whole_value": ("jsonb", "value", value),
        "nested": ("text", "value.a.b", "nested"),
        "dotted": ("text", 'value."a.b"', "dotted"),
        "whole_key": ("jsonb", "key", key),
        "source": ("text", "header.source", "till"),
        "trace": ("text", 'header."trace.id"', "abc"),
        "from_topic": ("text", "topic", topic.name),
        "from_partition": ("int", "partition", 2),
        "from_offset": ("bigint", "offset", 1),
        "sent_at": ("timestamptz", "timestamp", SENT_AT),
    }

    rows = load(
        topic,
        ", ".join(f"{name} {kind}" for name, (kind, _, _) in columns.items()),
        columns={name: path for name, (_, path, _) in columns.items()},
    )

    assert rows == [tuple(expected for _, _, expected in columns.values())]


def test_a_list_of_paths_takes_the_first_that_the_record_has(topic, load):
    topic.produce(
        [
            Record({"id": 1, "version": 10}, headers={"version": "20"}),
            Record({"id": 2}, headers={"version": "20"}),
            Record({"id": 3}, {"version": 2}),
        ]
    )
    paths = {"version": ["value.version", "header.version", "key.version"]}

    assert load(topic, "id int PRIMARY KEY, version int", columns=paths) == [
        (1, 10),
        (2, 20),
        (3, 2),
    ]


def test_a_key_column_that_the_value_lacks_comes_from_the_key(topic, load):
    topic.produce([Record({"version": 1}, key={"shop": "north", "id": 1})])

    rows = load(topic, "shop text, id int, version int, PRIMARY KEY (shop, id)")

    assert rows == [("north", 1, 1)]


def test_a_key_that_is_plain_text_fills_a_text_column(topic, load):
    topic.produce([Record({"version": 1}, key="order-1")])

    rows = load(topic, "name text PRIMARY KEY, version int", columns={"name": "key"})

    assert rows == [("order-1", 1)]


def test_a_composite_version_can_mix_the_record_time_and_a_field(topic, load):
    sent = [(SENT_AT_MS, 1), (SENT_AT_MS, 3), (SENT_AT_MS, 2), (SENT_AT_MS - 1, 9)]
    topic.produce(Record({"id": 1, "step": step}, timestamp_ms=time) for time, step in sent)

    rows = load(
        topic,
        "id int PRIMARY KEY, at timestamptz, step int",
        version_columns=["at", "step"],
        columns={"at": "timestamp"},
    )

    assert rows == [(1, SENT_AT, 3)]


def test_a_header_can_mark_a_delete(db, topic):
    orders.send(topic, placed(1, 2))
    topic.produce(
        Record({"id": key, "version": 2}, headers={"op": op}) for key, op in [(1, "d"), (2, "u")]
    )

    orders.create_sink(db, topic, deleted_when="header.op = 'd'")
    db.wait_for("orders")

    assert ids(db) == [2]


def test_a_null_value_deletes_at_the_version_in_its_header(db, topic):
    orders.send(topic, placed(1, 2))
    topic.produce(
        Record(None, {"id": key}, {"version": version})
        for key, version in [(1, "2"), (2, "0"), (3, "2")]
    )
    orders.send(topic, placed(3))

    orders.create_sink(db, topic, columns={"version": ["value.version", "header.version"]})
    db.wait_for("orders")

    assert ids(db) == [2]
    assert "parked" not in counters(db)


def test_the_offset_serves_as_version_for_a_compacted_topic_that_has_none(kafka, load):
    topic = kafka.create_topic(config={"cleanup.policy": "compact"})
    sent = [(1, "a"), (2, "b"), (3, "c"), (2, None), (3, None), (3, "d")]
    topic.produce(Record({"v": v} if v else None, {"id": key}) for key, v in sent)

    rows = load(topic, "id int PRIMARY KEY, v text, version bigint", columns={"version": "offset"})

    assert [row[:3] for row in rows] == [(1, "a", 0), (3, "d", 5)]


def test_a_null_value_without_a_version_is_parked_and_deletes_nothing(db, topic):
    orders.send(topic, placed(1))
    topic.produce([Record(None, {"id": 1})])

    orders.create_sink(db, topic)
    db.wait_for("orders")

    assert ids(db) == [1]
    [(value, reason)] = db.rows("SELECT value, reason FROM lww.parked")
    assert value is None
    assert "version" in reason
