"""A log gets each record once, and with merge_by in order across topics."""

import itertools
import random
import re
import time
from datetime import timedelta
from pathlib import Path

import pytest
from confluent_kafka import Producer

from checks import status_once
from harness.clients import Sender
from harness.polling import eventually
from harness.topic import Record

WEEK_MS = 7 * 24 * 3600 * 1000
APPEND_TIME = {"message.timestamp.type": "LogAppendTime"}

# What a trigger does for each row, in seconds.
SLOWNESS = {
    "jittery": "CASE WHEN random() < 0.01 THEN random() * 0.4 ELSE 0 END",
    "outpaced": "0.002",
}


def create_log(db, *topics, name="log", constraint="", **extra):
    db.execute(f"CREATE TABLE {name} (line bigserial, n int {constraint}, at bigint)")
    source = {"server": "kafka", "topics": [it.name for it in topics]}
    db.call(
        "create_sink",
        name,
        target=name,
        mode="append",
        columns={"at": "timestamp"},
        **source,
        **extra,
    )


def numbers(db, name="log"):
    return [n for (n,) in db.rows(f"SELECT n FROM {name} ORDER BY line")]


def jumps(db, count, name="log"):
    """How often the counter goes backwards, other than among records of one timestamp."""
    rows = db.rows(f"SELECT n, at FROM {name} ORDER BY line")
    assert sorted(n for n, _ in rows) == list(range(count))
    return sum(b[0] < a[0] and b[1] != a[1] for a, b in itertools.pairwise(rows))


def timed(n, at=None, **more):
    return Record({"n": n, **more}, timestamp_ms=1000 + (n if at is None else at))


def transactional_producer(topic):
    settings = {"bootstrap.servers": topic.bootstrap_servers, "linger.ms": 0}
    producer = Producer(settings | {"transactional.id": topic.name})
    producer.init_transactions(30)
    producer.list_topics(topic.name, 30)
    return producer


def test_a_locked_table_and_a_killed_worker_leave_each_record_once(own_server, topic):
    server, db = own_server()
    create_log(db, topic)
    with db.session() as other, other.transaction():
        other.execute("LOCK log")
        topic.produce(map(timed, range(100_000)))
        status_once(db, "retrying", "log")

    # Only once some rows are committed could a restart insert them again.
    writing = """SELECT pid FROM pg_stat_activity WHERE backend_xid IS NOT NULL
                 AND application_name = 'lww_sink' AND EXISTS (TABLE log)"""
    server.kill_process(eventually(lambda: db.rows(writing), interval=0.001)[0][0])
    db.wait_for("log")
    assert numbers(db) == list(range(100_000))


def test_a_seek_backwards_says_that_it_inserts_again_unless_there_is_an_event_id(db, topic):
    topic.produce(map(timed, [0, 1, 1]))
    create_log(db, topic)
    create_log(db, topic, name="events", constraint="PRIMARY KEY")
    for name in ("log", "events"):
        db.wait_for(name)
        db.call("seek", name, start_from="earliest")
        db.wait_for(name)

    [warning] = [it for it in db.notices if it.startswith("WARNING")]
    assert 'sink "log" will insert up to 3 records again' in warning
    assert (numbers(db), numbers(db, "events")) == ([0, 1, 1] * 2, [0, 1])


def test_aborted_records_and_an_added_partition_do_not_hold_a_merge_up(db, kafka):
    topics = [kafka.create_topic(), kafka.create_topic()]
    producer = transactional_producer(topics[0])
    for first, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        for n in (2 * first, 2 * first + 1):
            producer.produce(topics[n % 2].name, f'{{"n": {n}}}', timestamp=1000 + n)
        assert producer.flush(30) == 0
        end(30)
    create_log(db, *topics, merge_by="timestamp", merge_wait="0.2 s")
    db.wait_for("log")

    topics[1].add_partitions(1)
    topics[1].produce([timed(8)._replace(partition=1)])
    db.wait_for("log")
    assert numbers(db) == [0, 1, 4, 5, 8]


@pytest.mark.parametrize("consumer", ["steady", "jittery", "outpaced"])
@pytest.mark.parametrize("ratio", [1, 10])
def test_a_counter_over_two_live_topics_shows_no_jump(db, kafka, ratio, consumer):
    count = 800
    topics = [kafka.create_topic(partitions=2, config=APPEND_TIME) for _ in range(2)]
    create_log(db, *topics, merge_by="timestamp", merge_wait="2 s")
    if consumer in SLOWNESS:
        db.execute(f"""
            CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_sleep({SLOWNESS[consumer]}); RETURN NULL; END $$;
            CREATE TRIGGER slow AFTER INSERT ON log FOR EACH ROW EXECUTE FUNCTION slow()""")
    db.wait_for("log")

    # Each is acknowledged before the next, so the broker's times follow the counter.  Those of the
    # second topic show only at a commit, or they would arrive in order without any merge.
    producers = [Sender(topics[0], {"linger.ms": 0}).producer, transactional_producer(topics[1])]
    for first in range(0, count, 50):
        producers[1].begin_transaction()
        for n in range(first, first + 50):
            which = n % (ratio + 1) == 0
            producers[which].produce(topics[which].name, f'{{"n": {n}}}', partition=n // 7 % 2)
            assert producers[which].flush(30) == 0
        producers[1].commit_transaction(30)
    db.wait_for("log")
    assert (jumps(db, count), db.status("log")["late"]) == (0, 0)


def test_a_replay_shows_jumps_only_without_merge_by(db, kafka):
    count = 120_000
    topics = [kafka.create_topic(partitions=3) for _ in range(2)]
    for is_rare, topic in enumerate(topics):
        topic.produce(timed(n)._replace(key=n) for n in range(count) if (n % 11 == 0) == is_rare)
    merges = {"log": None, "by_time": "timestamp", "by_field": "value.n"}
    for name, merge_by in merges.items():
        create_log(db, *topics, name=name, merge_by=merge_by)
    for name in merges:
        db.wait_for(name)

    assert jumps(db, count) > 0
    assert numbers(db, "by_time") == numbers(db, "by_field") == list(range(count))


def test_an_idle_partition_is_waited_for_and_what_still_comes_late_is_counted(db, kafka):
    busy, idle = kafka.create_topic(), kafka.create_topic()
    create_log(db, busy, idle, merge_by="value.n", merge_wait="1.5 s")
    db.wait_for("log")
    began = time.monotonic()
    busy.produce([timed(5), Record("not JSON"), timed(6)])
    idle.produce([timed(4)])
    db.wait_for("log")
    assert time.monotonic() - began >= 1.5

    db.call("alter_sink", "log", merge_wait="0")
    idle.produce([timed(3), timed(7)])
    db.wait_for("log")
    assert numbers(db) == [4, 5, 6, 3, 7]
    assert (db.status("log")["late"], db.status("log")["parked"]) == (1, 1)


def test_memory_stays_bounded_while_one_topic_is_a_week_ahead(db, kafka):
    count, padding = 30_000, random.Random(1).randbytes(2**20).hex()
    ahead, behind = kafka.create_topic(), kafka.create_topic()
    ahead.produce(
        timed(n, WEEK_MS + n, pad=padding[n * 61 : n * 61 + 10_000]) for n in range(1, count)
    )
    create_log(db, ahead, behind, merge_by="timestamp", merge_wait="1 hour")
    started = status_once(db, "running", "log")

    later = started["heartbeat_at"] + timedelta(seconds=3)
    eventually(lambda: db.status("log")["heartbeat_at"] > later)
    memory = Path(f"/proc/{started['pids'][0]}/status").read_text()
    assert int(re.findall(r"RssAnon:\s*(\d+)", memory)[0]) < 150_000  # kB; the topic has 300 MB

    behind.produce([timed(0), timed(count, 2 * WEEK_MS)])
    eventually(lambda: db.status("log")["inserted"] == count)
    assert numbers(db) == list(range(count))
