"""Records of one key and version, as workers meet them in Kafka."""

from checks import counters
from harness.topic import Record

SECOND = "2024-02-01T09:30:00Z"
KEYS = range(100)


def payment(key, status, partition, **more):
    value = {"id": key, "changed": SECOND, "status": status, **more}
    return Record(key=str(key), value=value, partition=partition)


def create_sink(db, topic, **settings):
    db.execute("CREATE TABLE payments (id int PRIMARY KEY, changed timestamptz, status text)")
    settings = {"version_columns": ["changed"], "topics": [topic.name], **settings}
    db.call("create_sink", "payments", target="payments", server="kafka", **settings)
    db.wait_for("payments")


def statuses(db):
    return dict(db.rows("SELECT status, count(*) FROM payments GROUP BY status"))


def parked(db):
    return dict(db.rows("SELECT kind, count(*) FROM lww.parked GROUP BY kind"))


def replay(db):
    db.call("seek", "payments", start_from="earliest")
    db.wait_for("payments")


def test_the_later_of_two_changes_in_one_second_wins_through_repeats_and_replays(db, kafka):
    topic = kafka.create_topic(partitions=3)
    changes = [payment(key, status, key % 3) for status in ("pending", "paid") for key in KEYS]
    topic.produce(changes)
    create_sink(db, topic, workers=2)
    assert (statuses(db), parked(db)) == ({"paid": 100}, {})
    assert counters(db, "payments") == {"inserted": 100, "tie_won": 100}

    topic.produce(changes)
    db.wait_for("payments")
    assert (statuses(db), parked(db)) == ({"paid": 100}, {})

    replay(db)
    assert (statuses(db), parked(db)) == ({"paid": 100}, {})
    assert db.call("verify", "payments") == []


def test_a_tie_across_partitions_is_parked_until_its_key_has_a_newer_record(db, kafka):
    topic = kafka.create_topic(partitions=2)
    topic.produce([payment(key, "pending", 0) for key in KEYS])
    create_sink(db, topic)
    topic.produce([payment(key, "paid", 1) for key in KEYS])
    db.wait_for("payments")
    assert (statuses(db), parked(db)) == ({"paid": 100}, {"tie": 100})
    assert db.call("verify", "payments") == []

    topic.produce([payment(key, "sent", 0, changed="2024-02-01T09:30:01Z") for key in KEYS[:60]])
    db.wait_for("payments")
    assert (statuses(db), parked(db)) == ({"sent": 60, "paid": 40}, {"tie": 40})


def test_a_replay_fills_a_column_that_was_added_with_a_default(db, topic):
    topic.produce([Record(key=str(it), value={"id": it, "n": 1, "tier": "admin"}) for it in KEYS])
    db.execute("CREATE TABLE payments (id int PRIMARY KEY, n int)")
    settings = {"server": "kafka", "topics": [topic.name], "version_columns": ["n"]}
    db.call("create_sink", "payments", target="payments", **settings)
    db.wait_for("payments")

    db.execute("ALTER TABLE payments ADD tier text DEFAULT 'basic'")
    replay(db)

    assert db.rows("SELECT tier, count(*) FROM payments GROUP BY tier") == [("admin", 100)]
    assert parked(db) == {}
