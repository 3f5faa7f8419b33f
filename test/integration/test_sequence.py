"""Deltas are applied in order and once, and a gap is dealt with as on_gap says."""

import json
import random

import pytest

from checks import status_once
from harness import ledger
from harness.ledger import Account, Delta, as_record
from harness.polling import eventually, eventually_equals


def send(topic, *numbers, key=1):
    topic.produce(as_record(Delta(key, it, it)) for it in numbers)


def test_a_shuffled_and_duplicated_ledger_ends_with_exact_balances(db, kafka, seed):
    chance = random.Random(seed)
    deltas = [
        Delta(key, seq, chance.randrange(-99, 100), deleted=chance.random() < 0.02)
        for key in range(40)
        for seq in range(1, chance.choice([2, 30, 100]) if key else 1500)
    ]
    arrivals = deltas + chance.choices(deltas, k=len(deltas) // 2)
    chance.shuffle(arrivals)
    topic = kafka.create_topic(partitions=3)
    ledger.create_sink(db, topic, workers=2)
    for part in range(4):
        topic.produce(as_record(it)._replace(key=None) for it in arrivals[part::4])
        db.wait_for("ledger")

    assert (ledger.read(db), 0) == ledger.expected(deltas)
    status = db.status("ledger")
    assert status["inserted"] + status["updated"] + status["deleted"] == len(deltas)
    assert (status["buffered_now"], status["parked"]) == (0, 0)


def test_skip_fires_on_an_idle_topic_and_what_comes_after_it_is_too_late(db, topic):
    ledger.create_sink(db, topic, on_gap="skip", gap_timeout="0.2 s")
    send(topic, 1, 3, 6)
    eventually_equals(lambda: ledger.read(db), {1: Account(6, 10, [1, 3, 6])})
    assert db.value("SELECT skipped::text FROM lww.skips") == "{[2,3),[4,6)}"

    send(topic, 4, 7)
    db.wait_for("ledger")
    assert db.rows("SELECT kind, kafka_offset FROM lww.parked") == [("too_late", 3)]
    assert ledger.read(db)[1].log == [1, 3, 6, 7]


def test_skip_fires_for_a_sink_without_topics_and_not_before_its_time(db):
    ledger.create_sink(db, on_gap="skip", gap_timeout="1.5 s")
    began = db.value("SELECT now()")
    db.value("SELECT lww.apply('ledger', %s)", json.dumps(Delta(1, 2, 5)._asdict()))
    eventually_equals(lambda: ledger.read(db), {1: Account(2, 5, [5])})
    assert db.value("SELECT skipped_at - %s >= '1.5 s' FROM lww.skips", began)


def test_a_gap_is_not_skipped_while_what_fills_it_is_still_unread(db, topic):
    ledger.create_sink(db, topic)
    send(topic, 2)
    db.wait_for("ledger")
    db.call("pause", "ledger")
    topic.produce(as_record(Delta(key, 1, 1)) for key in range(30_000, 0, -1))

    db.call("alter_sink", "ledger", on_gap="skip", gap_timeout="0", paused=False)
    db.wait_for("ledger")
    assert (ledger.read(db)[1].log, db.rows("TABLE lww.skips")) == ([1, 2], [])


def test_stop_names_the_key_and_the_sink_goes_on_once_the_gap_is_filled(db, topic):
    ledger.create_sink(db, topic, on_gap="stop", gap_timeout="0.2 s")
    send(topic, 1, 3, key=7)
    failure = status_once(db, "failed", "ledger")["last_error"]
    assert 'key {"id": 7} has had a gap after 1' in failure

    send(topic, 2, key=7)
    db.call("resume", "ledger")
    db.wait_for("ledger")
    assert ledger.read(db) == {7: Account(3, 6, [1, 2, 3])}


def test_wait_shows_an_overdue_gap_and_a_full_buffer_stops_the_sink(db, topic):
    ledger.create_sink(db, topic, gap_timeout="0.1 s", max_buffered=2)
    send(topic, 2, 5)
    query = "SELECT missing::text FROM lww.gaps WHERE overdue AND age >= '0.1 s'"
    assert eventually(lambda: db.rows(query)) == [("{[1,2),[3,5)}",)]

    send(topic, 4)
    assert "than max_buffered allows (2)" in status_once(db, "failed", "ledger")["last_error"]
    send(topic, 1, 3)
    db.call("alter_sink", "ledger", max_buffered=3)
    db.call("resume", "ledger")
    db.wait_for("ledger")
    assert ledger.read(db)[1].log == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("on_gap", ["skip", "stop"])
def test_a_delta_that_waits_for_another_row_is_no_gap(db, topic, on_gap):
    ledger.create_sink(db, topic, on_gap=on_gap, gap_timeout="0")
    db.execute("CREATE TABLE owners AS SELECT 2::bigint AS id")
    db.execute("ALTER TABLE owners ADD PRIMARY KEY (id)")
    db.execute("ALTER TABLE ledger ADD FOREIGN KEY (id) REFERENCES owners")
    send(topic, 1, 2, 3)
    db.wait_for("ledger")

    # A true gap that comes later shows when on_gap has had its look at both.
    send(topic, 2, key=2)
    if on_gap == "stop":
        assert 'key {"id": 2}' in status_once(db, "failed", "ledger")["last_error"]
        db.call("skip_gap", "ledger", key={"id": 2})
        db.call("resume", "ledger")
    eventually(lambda: 2 in ledger.read(db))
    assert db.rows("SELECT key FROM lww.skips") == [({"id": 2},)]

    db.execute("INSERT INTO owners VALUES (1)")
    eventually_equals(lambda: ledger.read(db).get(1), Account(3, 6, [1, 2, 3]))


def test_a_gap_is_skipped_after_its_key_column_is_renamed(db, topic):
    ledger.create_sink(db, topic)
    send(topic, 2)
    db.wait_for("ledger")
    db.execute("ALTER TABLE ledger RENAME id TO account")
    assert db.value("SELECT key FROM lww.gaps") == {"account": 1}

    db.call("alter_sink", "ledger", on_gap="skip", gap_timeout="0")
    eventually_equals(lambda: ledger.read(db), {1: Account(2, 2, [2])})
