"""One history, split over two topics, gives one table however fast each is written and read."""

import random

import pytest

from checks import counters
from harness import orders
from harness.model import last_writer_wins
from harness.polling import eventually

HISTORY = orders.random_history(records=6000, keys=1000, delete_share=0.2, seed=1)
TRUTH = last_writer_wins(HISTORY)
TICKS = 6
BRAKE = 1  # an advisory lock


@pytest.fixture
def topics(db, kafka):
    both = [kafka.create_topic(partitions=2), kafka.create_topic(partitions=3)]
    orders.create_sink(db, *both)
    return both


def produce(topics, rates):
    """Each step sends the next stretch of the history, and yields how much is sent by then."""
    chance = random.Random(1)
    size = len(HISTORY) // TICKS
    for start in range(0, len(HISTORY), size):
        stretch = HISTORY[start : start + size]
        routed = list(zip(stretch, chance.choices(topics, rates, k=size), strict=True))
        for topic in topics:
            orders.send(topic, (change for change, to in routed if to is topic))
        yield start + size


def steady(db, ticks):
    for sent in ticks:
        db.wait_for("orders")
        assert orders.read_table(db) == last_writer_wins(HISTORY[:sent])


def jittery(db, ticks):
    """It stops wherever it has got to, stays away for one tick or two, and starts again."""
    for _sent, step in zip(ticks, ["pause", "resume", "pause", None, "resume", None], strict=True):
        read = db.records_read("orders")
        if step is not None:
            db.call(step, "orders")
        if step == "resume":
            eventually(lambda read=read: db.records_read("orders") > read, interval=0.002)


def outpaced(db, ticks):
    """Until the producers have finished, each row takes it 20 ms."""
    db.execute(f"""
        CREATE FUNCTION brake() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF NOT pg_try_advisory_xact_lock_shared({BRAKE}) THEN PERFORM pg_sleep(0.02); END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER brake AFTER INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION brake();
        SELECT pg_advisory_lock({BRAKE})""")
    braking = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
    *_, sent = ticks
    eventually(lambda: db.rows(braking, db.name))
    assert db.records_read("orders") < sent // 2
    db.execute("SELECT pg_advisory_unlock_all()")


@pytest.mark.parametrize("consumer", [steady, jittery, outpaced])
@pytest.mark.parametrize("rates", [(1, 1), (10, 1)], ids=["equal", "10:1"])
def test_two_topics_give_the_same_table_at_any_pace(db, topics, rates, consumer):
    consumer(db, produce(topics, rates))
    db.wait_for("orders")

    assert orders.read_table(db) == TRUTH
    assert sum(counters(db).values()) == len(HISTORY)
    query = "SELECT sum(next_offset)::int FROM lww.offsets WHERE topic = %s"
    first, second = (db.value(query, topic.name) for topic in topics)
    assert first / second == pytest.approx(rates[0] / rates[1], rel=0.2)


def test_a_replay_of_two_topics_from_the_start_gives_the_same_table_and_writes_no_row(db, topics):
    steady(db, produce(topics, (10, 1)))
    stored = "SELECT id, xmin::text, ctid::text FROM orders ORDER BY id"
    before = db.rows(stored)

    db.call("seek", "orders", start_from="earliest")
    db.wait_for("orders")

    assert sum(counters(db).values()) == 2 * len(HISTORY)
    assert orders.read_table(db) == TRUTH
    assert db.rows(stored) == before
