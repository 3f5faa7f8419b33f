"""A bad record is set aside or stops the sink.  It is never lost, nor are its neighbours."""

import re

import psycopg
import pytest

from checks import assert_catches_up, counters, ids, offsets, placed, send_and_wait, status_once
from harness import orders
from harness.model import Change
from harness.topic import Record

CUT_OFF = Record(b'{"id": 9, "ver')


def parked_ids(db):
    return [row[0] for row in db.rows("SELECT id FROM lww.parked ORDER BY kafka_offset")]


def forbid_status(db, status):
    db.execute("ALTER TABLE orders ADD CONSTRAINT known_status CHECK (status <> %s)", status)


def test_bad_records_are_parked_with_their_raw_bytes_while_their_neighbours_land(db, topic):
    bad_values = [CUT_OFF.value, b'{"id": 9, "version": 1, "status": "\xff\xfe"}', b"", b"[1]"]
    for number, value in enumerate(bad_values):
        orders.send(topic, placed(number))
        topic.produce([Record(value, key=b"\x00\xff", headers={"source": "till"})])
    orders.send(topic, placed(4))

    orders.create_sink(db, topic)

    assert_catches_up(db, placed(0, 1, 2, 3, 4))
    parked = db.rows("""
        SELECT kind, topic, partition, kafka_offset, value, key, headers
        FROM lww.parked ORDER BY kafka_offset""")
    assert parked == [
        ("bad", topic.name, 0, 2 * number + 1, value, b"\x00\xff", {"source": "till"})
        for number, value in enumerate(bad_values)
    ]
    assert counters(db) == {"inserted": 5, "parked": 4}
    assert db.status("orders")["parked_now"] == 4


def test_a_record_with_binary_and_null_headers_can_be_parked(db, topic):
    topic.produce([CUT_OFF._replace(headers={"binary": b"\x00\xff", "nothing": None})])
    orders.send(topic, placed(1))

    orders.create_sink(db, topic)

    assert_catches_up(db, placed(1))
    assert db.value("SELECT headers FROM lww.parked").keys() == {"binary", "nothing"}


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ({"id": 1, "version": "soon"}, "version"),
        ({"id": 1, "status": "placed"}, "version"),
        ({"id": 10**30, "version": 1}, "id"),
        ({"id": 1, "version": 1, "status": "ab\0cd"}, "status"),
    ],
    ids=["wrong type", "no version", "out of range", "zero byte"],
)
def test_the_reason_for_parking_names_the_field(db, topic, value, field):
    topic.produce([Record(value)])

    orders.create_sink(db, topic)

    assert_catches_up(db, [])
    assert f'"{field}"' in db.value("SELECT reason FROM lww.parked")


def test_a_constraint_parks_only_its_culprits_in_a_large_backlog(db, topic):
    history = orders.random_history(records=30_000, keys=5000, delete_share=0.1, seed=1)
    culprits = [Change(key, 10**6, "lost") for key in (1, 2, 3)]
    orders.send(topic, [culprits[0], *history[:15_000], culprits[1], *history[15_000:]])
    orders.send(topic, culprits[2:])

    with db.transaction():
        orders.create_sink(db, topic)
        forbid_status(db, "lost")

    assert_catches_up(db, history)
    parked = db.rows("SELECT kafka_offset, sqlstate FROM lww.parked ORDER BY 1")
    assert parked == [(0, "23514"), (15_001, "23514"), (30_002, "23514")]


def test_on_error_stop_fails_the_sink_at_the_bad_record(db, topic):
    topic.produce([*map(orders.as_record, placed(1, 2)), CUT_OFF, orders.as_record(*placed(3))])

    orders.create_sink(db, topic, on_error="stop")

    assert "offset 2" in status_once(db, "failed")["last_error"]
    with pytest.raises(psycopg.DatabaseError, match="offset 2"):
        db.wait_for("orders")
    assert parked_ids(db) == []
    assert ids(db) == [1, 2][: offsets(db)[0]]


def test_seeking_past_the_record_that_stopped_a_sink_loses_no_other(db, topic):
    topic.produce([*map(orders.as_record, placed(1, 2)), CUT_OFF, orders.as_record(*placed(3))])
    orders.create_sink(db, topic, on_error="stop")
    status_once(db, "failed")

    db.call("seek", "orders", topic=topic.name, partition=0, kafka_offset=3)
    db.call("resume", "orders")

    assert_catches_up(db, placed(1, 2, 3))


def test_a_sink_that_stopped_can_be_told_to_park_instead(db, topic):
    topic.produce([CUT_OFF, orders.as_record(*placed(1))])
    orders.create_sink(db, topic, on_error="stop")
    status_once(db, "failed")

    db.call("alter_sink", "orders", on_error="park")
    db.call("resume", "orders")

    assert_catches_up(db, placed(1))
    assert db.value("SELECT value FROM lww.parked") == CUT_OFF.value
    assert db.status("orders")["last_error"] is None


def test_one_bad_record_more_than_max_parked_stops_the_sink_until_there_is_room(db, topic):
    orders.create_sink(db, topic, max_parked=2)
    topic.produce([CUT_OFF, CUT_OFF])
    send_and_wait(db, topic, placed(1))

    topic.produce([CUT_OFF])
    orders.send(topic, placed(2))
    assert "max_parked" in status_once(db, "failed")["last_error"]
    assert ids(db) == [1]

    assert db.call("discard", "orders", ids=parked_ids(db)) == [(2,)]
    db.call("resume", "orders")
    assert_catches_up(db, placed(1, 2))
    assert db.rows("SELECT kafka_offset FROM lww.parked") == [(3,)]


def test_retry_applies_parked_records_by_the_rule_once_the_cause_is_gone(db, topic):
    orders.create_sink(db, topic)
    forbid_status(db, "lost")
    history = [Change(1, 1, "lost"), Change(2, 1, "lost"), Change(2, 2, "found")]
    for change in history:
        send_and_wait(db, topic, [change])
    assert db.call("retry", "orders", ids=parked_ids(db)[:1]) == [("parked", 1)]
    assert db.rows("SELECT attempts FROM lww.parked ORDER BY kafka_offset") == [(2,), (1,)]

    db.execute("ALTER TABLE orders DROP CONSTRAINT known_status")

    assert dict(db.call("retry", "orders")) == {"inserted": 1, "stale": 1}
    assert parked_ids(db) == []
    assert_catches_up(db, history)


def test_a_retried_record_still_has_its_key_headers_and_position(db, topic):
    topic.produce([Record({}, key={"id": 7}, headers={"revision": "5"})])
    orders.create_sink(db, topic)
    assert_catches_up(db, [])

    db.call("alter_sink", "orders", columns={"version": "header.revision", "status": "topic"})

    assert db.call("retry", "orders") == [("inserted", 1)]
    assert orders.read_table(db) == {7: Change(7, 5, topic.name)}


def test_discard_removes_only_the_records_named(db, topic):
    topic.produce([CUT_OFF] * 3)
    orders.create_sink(db, topic)
    db.wait_for("orders")
    first, second, third = parked_ids(db)

    db.call("discard", "orders", ids=[first, third])

    assert parked_ids(db) == [second]
    assert db.status("orders")["parked_now"] == 1


def test_a_replay_does_not_park_a_record_twice(db, topic):
    topic.produce([CUT_OFF])
    orders.create_sink(db, topic)
    send_and_wait(db, topic, placed(1))

    db.call("seek", "orders", start_from="earliest")
    db.wait_for("orders")

    assert counters(db)["duplicate"] == 1
    assert len(parked_ids(db)) == 1


def test_debugging_messages_name_only_records_that_exist(db, postgres, topic):
    """PostgreSQL reports the end of each subtransaction, when a batch has no record left."""
    orders.create_sink(db, topic)
    start = len(postgres.log())
    db.execute("SET log_min_messages = debug5")
    for key in range(1, 9):
        send_and_wait(db, topic, placed(key))
        assert db.call("verify", "orders") == []
    named = re.findall(r'CONTEXT:  sink "orders", (.*)', postgres.log()[start:])
    assert named
    for place in named:
        assert re.fullmatch(rf'topic "{topic.name}", partition \d, offset [0-7]', place)
