"""lww.audit says how a topic's order is broken, as a model that knows what was sent does."""

import random
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.rows import dict_row

from harness import disorder, orders
from harness.broker import java
from harness.model import Change, last_arrival_wins, last_writer_wins, wrong_rows
from harness.polling import eventually
from harness.topic import Record

CAUSES = {
    disorder.in_order: None,
    disorder.partitions_added: "partitions were added: keys moved from 6 partitions to 8 (murmur2)",
    disorder.dead_letters_resent: (
        "old versions were sent again, as by a replay or from a dead-letter queue"
    ),
    disorder.lagging_producer: (
        "records overtook others within a partition, as with several producers or with retries"
    ),
    disorder.keys_rerouted: (
        "the partitioner changed: keys moved from murmur2 with 6 partitions to crc32 with 6"
    ),
}


def audit(db, *topics, version="value.version", **more):
    named = "".join(f", {name} => %s" for name in more)
    query = f"SELECT * FROM lww.audit('kafka', %s, %s, 'value.deleted'{named})"
    cursor = db.connection.cursor(row_factory=dict_row)
    return cursor.execute(query, [[it.name for it in topics], version, *more.values()]).fetchall()


def model(sent, received):
    seen, partitions = defaultdict(list), defaultdict(set)
    counts = dict.fromkeys(("out_of_order", "duplicates", "ties"), 0)
    for change in sent:
        earlier = seen[change.id]
        counts["out_of_order"] += any(it.version > change.version for it in earlier)
        counts["duplicates"] += change in earlier
        counts["ties"] += change not in earlier and any(
            it.version == change.version for it in earlier
        )
        earlier.append(change)
    for it in received:
        partitions[orders.as_change(it).id].add(it.partition)
    wrong = wrong_rows(last_arrival_wins(sent), last_writer_wins(sent))
    return counts | {
        "records": len(sent),
        "keys": len(seen),
        "split_keys": sum(len(it) > 1 for it in partitions.values()),
        "stale_rows": wrong.stale,
        "resurrected_rows": wrong.resurrected,
        "missing_rows": wrong.missing,
        "unreadable": 0,
    }


@pytest.mark.parametrize("write", CAUSES)
def test_the_counts_are_the_models_and_the_cause_is_named(db, kafka, seed, monkeypatch, write):
    topic, sent = kafka.create_topic(partitions=6), []

    def produce_and_note(records, produce=topic.produce, **options):
        records = list(records)
        sent.extend(Change(**it.value) for it in records)
        produce(records, **options)

    monkeypatch.setattr(topic, "produce", produce_and_note)
    write(topic, orders.random_history(20_000, 4000, 0.1, seed), random.Random(seed))
    db.execute("SET work_mem = '64kB'")  # so that the topic is larger than memory

    expected = model(sent, topic.consume()) | {"topic": topic.name, "likely_cause": CAUSES[write]}
    assert audit(db, topic) == [expected]


def test_ties_unreadable_records_and_an_empty_topic_are_reported(db, kafka, topic):
    empty = kafka.create_topic()
    orders.send(topic, [Change(1, 1, "a"), Change(1, 1, "b"), Change(1, 1, "a"), Change(2, 5, "a")])
    topic.produce([Record("{", key="3"), Record(None, {"id": 2}, {"version": "4"})])

    rows = {
        it["topic"]: it
        for it in audit(db, topic, empty, version="value.version, header.version", key="key.id")
    }
    found = [
        rows[topic.name][it]
        for it in ("records", "keys", "ties", "duplicates", "unreadable", "missing_rows")
    ]
    assert found == [6, 2, 1, 1, 1, 1]
    assert "some records could not be read" in rows[topic.name]["likely_cause"]
    assert set(rows[empty.name].values()) == {empty.name, 0, None}


def test_no_cause_is_named_that_the_topic_does_not_show(db, kafka):
    def cause(records, **more):
        topic = kafka.create_topic(partitions=3)
        topic.produce(records)
        return audit(db, topic, **more)[0]["likely_cause"]

    def change(key, version, partition, **more):
        return Record({"id": key, "version": version, **more}, str(key), None, partition, version)

    assert "too few" in cause([change("é", 1, 1), change("é", 2, 2)])
    keyless = [change(key, n, n)._replace(key=None) for key in range(20) for n in (1, 2)]
    assert "have no Kafka key" in cause(keyless, key="value.id")
    query = "SELECT lww.partition_for(%s::text, %s)"
    narrowed = [
        change(key, version, db.value(query, str(key), count))
        for version, count in ((1, 3), (2, 2))
        for key in range(60)
    ]
    assert "uses only some partitions: keys moved from 3 partitions to 2" in cause(narrowed)
    assert "share a version" in cause([change(1, 1, 0, deleted=True), change(1, 1, 0)])


def test_a_topic_that_had_one_partition_is_not_said_to_have_changed_its_partitioner(db, topic):
    for version in (1, 2):
        records = (Record({"version": version}, key=str(it)) for it in range(100))
        topic.produce(records, partitioner="consistent")
        topic.add_partitions(2)
    cause = "partitions were added: keys moved from 1 partition to 3 (crc32)"
    assert audit(db, topic)[0]["likely_cause"] == cause


def test_jumps_are_not_silent_about_records_that_cannot_be_read(db, topic):
    orders.send(topic, [Change(1, 2), Change(1, 1)])
    assert db.rows("SELECT * FROM lww.audit_jumps('kafka', %s, 'value.typo')", [topic.name]) == []
    [warning] = db.notices
    assert f'2 of the 2 records of topic "{topic.name}"' in warning
    assert "no value.typo" in warning


def test_the_offending_records_are_listed_with_their_jumps(db, topic):
    orders.send(
        topic, [Change(1, it) for it in (10, 30, 20, 40, 40)] + [Change(2, 1), Change(2, 9)]
    )
    query = """SELECT kafka_offset, row_key, jump, direction
               FROM lww.audit_jumps('kafka', %s, 'value.version')"""
    assert db.rows(query, [topic.name]) == [
        (1, '{"id":1}', 20, "forwards"),
        (2, '{"id":1}', -10, "backwards"),
        (3, '{"id":1}', 20, "forwards"),
    ]


def test_an_audit_reports_its_progress_and_can_be_cancelled(db, topic):
    orders.send(topic, orders.random_history(150_000, 30_000, 0.1, seed=1))
    with ThreadPoolExecutor() as pool:
        call = pool.submit(audit, db, topic)
        eventually(lambda: db.notices, interval=0.005)
        db.connection.cancel()
        assert isinstance(call.exception(timeout=10), psycopg.errors.QueryCanceled)
    assert "NOTICE: audit: read " in db.notices[0]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("murmur2", "murmur2"), ("crc32", "consistent"), ("fnv1a", "fnv1a")]
)
def test_partition_for_says_where_a_producer_sends_each_key(db, kafka, ours, theirs):
    topic = kafka.create_topic(partitions=7)
    topic.produce((Record("", key="é" * (n % 9) + str(n)) for n in range(300)), partitioner=theirs)
    query = """SELECT count(*) FROM lww.peek('kafka', %s, NULL)
               WHERE partition = lww.partition_for(key_text, 7, %s)"""
    assert db.value(query, topic.name, ours) == 300


def test_murmur2_is_the_java_clients_partitioner(db, kafka):
    topic = kafka.create_topic(partitions=7)
    lines = "".join(f"{'k' * (n % 9)}{n}\tv\n" for n in range(300))
    options = ["--bootstrap-server", topic.bootstrap_servers, "--topic", topic.name]
    command = java(
        "org.apache.kafka.tools.ConsoleProducer", *options, "--reader-property", "parse.key=true"
    )
    subprocess.run(command, input=lines, text=True, check=True, capture_output=True)
    query = """SELECT count(*) FROM lww.peek('kafka', %s, NULL)
               WHERE partition = lww.partition_for(key, 7)"""
    assert db.value(query, topic.name) == 300
