"""Topics come, grow and are written in many ways; a sink reads what a consumer should."""

import psycopg
import pytest

from checks import assert_catches_up, counters, ids, offsets, placed, send_and_wait, status_once
from harness import clients, orders
from harness.model import Change
from harness.polling import eventually, eventually_equals

NOON_MS = 1_700_049_600_000  # 2023-11-15 12:00 UTC


def in_partition(partition, changes, **fields):
    return [orders.as_record(it)._replace(partition=partition, **fields) for it in changes]


def test_a_pattern_finds_topics_and_partitions_that_come_later_unasked(db, kafka):
    orders.send(kafka.create_topic("shop.eu"), placed(1))
    orders.send(kafka.create_topic("workshop.eu"), placed(2))
    orders.create_sink(db, topics=[r"^shop\."], start_from="latest")
    db.wait_for("orders")

    later = kafka.create_topic("shop.us")
    orders.send(later, placed(3))
    eventually_equals(lambda: ids(db), [3])

    later.add_partitions(1)
    later.produce(in_partition(1, placed(4)))
    eventually_equals(lambda: ids(db), [3, 4])


def test_wait_for_covers_a_topic_that_has_only_just_come_to_match(db, kafka):
    orders.create_sink(db, topics=["^fresh"])
    assert "NOTICE: no topic matches yet" in db.notices
    db.wait_for("orders")

    orders.send(kafka.create_topic("fresh1"), placed(1))

    assert_catches_up(db, placed(1))


def test_a_pattern_goes_on_when_one_of_its_topics_is_deleted(db, kafka):
    doomed, kept = kafka.create_topic("brief1"), kafka.create_topic("brief2")
    orders.create_sink(db, topics=["^brief"])
    send_and_wait(db, doomed, placed(1))

    doomed.delete()
    orders.send(kept, placed(2))

    assert_catches_up(db, placed(1, 2))
    assert status_once(db, "running")["lag"] == 0


def test_start_from_a_time_begins_at_the_first_record_that_late_in_each_partition(db, kafka):
    topic = kafka.create_topic(partitions=2)
    topic.produce(
        in_partition(0, placed(1), timestamp_ms=NOON_MS - 1)
        + in_partition(0, placed(2), timestamp_ms=NOON_MS)
        + in_partition(1, placed(3), timestamp_ms=NOON_MS - 1)
    )

    orders.create_sink(db, topic, start_from="2023-11-15 13:00+01", paused=True)

    assert offsets(db) == {0: 1, 1: 1}
    db.call("resume", "orders")
    assert_catches_up(db, placed(2))


def test_start_from_a_group_takes_over_where_it_stopped_and_leaves_it_alone(db, kafka):
    topic = kafka.create_topic(partitions=2)
    topic.produce(in_partition(0, placed(1, 2, 3)) + in_partition(1, placed(4)))
    clients.commit_offsets(topic, "connect-old", {0: 2})

    orders.create_sink(db, topic, start_from="group:connect-old")

    assert_catches_up(db, placed(3, 4))
    assert clients.committed_offsets(topic, "connect-old") == {0: 2}


def test_start_from_a_group_is_refused_while_it_has_members_or_has_no_offsets(db, topic):
    orders.send(topic, placed(1))
    with pytest.raises(psycopg.errors.UndefinedObject, match="has no offsets"):
        orders.create_sink(db, topic, name="typo", start_from="group:conect-busy")

    with clients.group_client(topic, "connect-busy") as member:
        member.subscribe([topic.name])
        member.commit(eventually(lambda: member.poll(0.1)), asynchronous=False)
        with pytest.raises(psycopg.errors.ObjectInUse, match="still has members"):
            orders.create_sink(db, topic, name="early", start_from="group:connect-busy")

    orders.create_sink(db, topic, start_from="group:connect-busy")
    assert offsets(db) == {0: 1}


def test_only_committed_transactions_land_and_lag_reaches_zero_past_their_markers(db, topic):
    sender = clients.TransactionalSender(topic)
    orders.create_sink(db, topic)

    with sender.transaction():
        sender.send(placed(1))
        assert_catches_up(db, [])
    with sender.transaction(abort=True):
        sender.send([Change(1, 2, deleted=True), *placed(2)])

    eventually_equals(lambda: offsets(db), {0: 5})
    assert_catches_up(db, placed(1))
    assert db.status("orders")["lag"] == 0
    assert db.call("verify", "orders") == []

    # Markers and aborted records lie where a sink looks to recognise the log.
    db.call("pause", "orders")
    orders.create_sink(db, topic, name="late", start_from="latest")
    with sender.transaction():
        sender.send(placed(3))
    db.call("resume", "orders")
    eventually_equals(topic.end_offsets, {0: 7})
    assert_catches_up(db, placed(1, 3))
    assert_catches_up(db, placed(3), "late")


def test_all_four_codecs_are_read(db, topic):
    history = []
    for number, codec in enumerate(("gzip", "snappy", "lz4", "zstd")):
        changes = [Change(number * 100 + it, 1, codec * 100) for it in range(100)]
        clients.Sender(topic, {"compression.type": codec}).send(changes)
        history += changes

    orders.create_sink(db, topic)

    assert_catches_up(db, history)


def test_lag_tools_see_the_offsets_in_a_private_group_which_the_sink_never_reads(db, kafka):
    topic = kafka.create_topic(partitions=2)
    orders.create_sink(db, topic)
    topic.produce(in_partition(0, placed(1, 2)) + in_partition(1, placed(3)))
    group = status_once(db, "running")["consumer_group"]

    assert group.startswith("lww_sink.")
    eventually_equals(lambda: clients.committed_offsets(topic, group), {0: 2, 1: 1})

    db.call("pause", "orders")
    topic.produce(in_partition(0, placed(4)))
    clients.commit_offsets(topic, group, {0: 3, 1: 0})
    db.call("resume", "orders")
    assert_catches_up(db, placed(1, 2, 3, 4))
    assert counters(db) == {"inserted": 4}
