"""Sinks, topics, owners and databases in numbers."""

import psycopg
import pytest

from checks import assert_catches_up, ids, placed, send_and_wait, status_once
from harness import orders
from harness.model import Change


def history(seed):
    return orders.random_history(records=600, keys=100, delete_share=0.2, seed=seed)


def test_twenty_sinks_share_one_worker_and_each_gets_its_own_topic(db, kafka):
    sinks = {f"orders{number}": history(number) for number in range(20)}
    for name, changes in sinks.items():
        topic = kafka.create_topic()
        orders.send(topic, changes)
        orders.create_sink(db, topic, name=name)

    for name, changes in sinks.items():
        assert_catches_up(db, changes, name)
    assert db.value("SELECT count(DISTINCT pid) FROM lww.status, unnest(pids) pid") == 1


def test_one_sink_merges_several_topics(db, kafka):
    topics = [kafka.create_topic(partitions=count) for count in (1, 2, 3)]
    changes = history(1)
    for first, topic in enumerate(topics):
        orders.send(topic, changes[first::3])

    orders.create_sink(db, *topics)

    assert_catches_up(db, changes)
    read = db.rows("SELECT topic, sum(next_offset) FROM lww.offsets GROUP BY topic")
    assert dict(read) == {topic.name: 200 for topic in topics}


def test_two_sinks_on_one_topic_keep_their_own_positions(db, topic):
    orders.create_sink(db, topic, name="early")
    send_and_wait(db, topic, placed(1, 2), "early")

    orders.create_sink(db, topic, name="late")
    orders.send(topic, placed(3))

    for sink in ("early", "late"):
        assert_catches_up(db, placed(1, 2, 3), sink)
        assert (db.status(sink)["inserted"], db.status(sink)["duplicate"]) == (3, 0)


def test_two_sinks_on_one_table_share_its_tombstones(db, kafka):
    deletes, inserts = kafka.create_topic(), kafka.create_topic()
    orders.create_sink(db, deletes)
    send_and_wait(db, deletes, [Change(1, 2, deleted=True)])

    arguments = {"target": "orders", "server": "kafka", "version_columns": ["version"]}
    db.call("create_sink", "second", topics=[inserts.name], **arguments)
    send_and_wait(db, inserts, placed(1, 2), "second")

    assert ids(db) == [2]


def test_sinks_of_one_name_in_several_databases_are_apart(new_database, kafka):
    databases = [new_database() for _ in range(3)]
    for seed, db in enumerate(databases):
        topic = kafka.create_topic()
        orders.send(topic, history(seed))
        orders.create_sink(db, topic)

    for seed, db in enumerate(databases):
        assert_catches_up(db, history(seed))
    assert len({db.status("orders")["pids"][0] for db in databases}) == 3


def test_each_owner_has_a_worker_that_runs_as_that_owner(db, new_owner, topic):
    owners = [new_owner(db), new_owner(db)]
    for owner in owners:
        orders.create_sink(owner, topic, name=owner.user)
        owner.execute(f"ALTER TABLE {owner.user} ADD writer name DEFAULT session_user")
    orders.send(topic, placed(1))

    for owner in owners:
        owner.wait_for(owner.user)
        assert owner.value(f"SELECT writer FROM {owner.user}") == owner.user
        [pid] = owner.status(owner.user)["pids"]
        assert db.value("SELECT usename FROM pg_stat_activity WHERE pid = %s", pid) == owner.user


def test_an_owner_neither_sees_nor_waits_for_the_sink_of_another(db, new_owner, topic):
    owner, stranger = new_owner(db), new_owner(db)
    orders.create_sink(owner, topic)
    send_and_wait(owner, topic, placed(1))

    for view in ("sinks", "status", "offsets"):
        assert owner.value(f"SELECT count(*) FROM lww.{view}") == 1
        assert stranger.value(f"SELECT count(*) FROM lww.{view}") == 0
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        stranger.wait_for("orders")


def test_a_failed_sink_does_not_hold_up_another_in_its_worker(db, kafka):
    doomed, healthy = kafka.create_topic(), kafka.create_topic()
    orders.create_sink(db, doomed, name="doomed")
    orders.create_sink(db, healthy)
    send_and_wait(db, doomed, placed(1), "doomed")

    db.execute("DROP TABLE doomed")
    orders.send(doomed, placed(2))
    status_once(db, "failed", "doomed")
    orders.send(healthy, placed(3))

    assert_catches_up(db, placed(3))
