"""Seven ways in which a key's records lose their order, though Kafka keeps each partition's.

Each test shows that a consumer that trusts arrival order ends with stale, resurrected and
missing rows, and that the sink ends with none.
"""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import KafkaError

from harness import orders
from harness.disorder import partitions_added
from harness.model import last_arrival_wins, last_writer_wins, wrong_rows
from harness.polling import DEADLINE_SECONDS, eventually_equals
from harness.topic import Record

HISTORY = orders.random_history(records=4000, keys=800, delete_share=0.25, seed=1)
TRUTH = last_writer_wins(HISTORY)
GATE = 1  # an advisory lock


@pytest.fixture
def topic(kafka):
    return kafka.create_topic(partitions=4)


@pytest.fixture
def chance():
    return random.Random(1)


def arrival_order(topic):
    """What a consumer sees if its fetch brings each partition's backlog whole."""
    received = sorted(topic.consume(), key=lambda it: (it.partition, it.offset))
    return [orders.as_change(it) for it in received]


def assert_only_the_sink_is_right(db, arrived):
    assert sorted(arrived, key=lambda it: it.version) == HISTORY
    by_arrival = wrong_rows(last_arrival_wins(arrived), TRUTH)
    assert all(by_arrival), by_arrival
    assert orders.read_table(db) == TRUTH


def assert_only_the_worker_is_right(db, topic):
    db.wait_for("orders")
    assert_only_the_sink_is_right(db, arrival_order(topic))


def batches_of(changes, size):
    return [changes[start : start + size] for start in range(0, len(changes), size)]


def test_arrival_order_is_right_while_nothing_breaks_it(topic):
    orders.send(topic, HISTORY)

    assert last_arrival_wins(arrival_order(topic)) == TRUTH


def test_the_table_is_right_when_the_partition_count_changes(db, topic, chance):
    """The sink starts afterwards: one that kept up would never meet a key's records reversed."""
    partitions_added(topic, HISTORY, chance)

    orders.create_sink(db, topic)

    assert_only_the_worker_is_right(db, topic)


def test_the_table_is_right_when_a_retried_send_lands_after_later_ones(db, kafka, chance):
    """The broker refuses sends with a large header, and the application retries without it."""
    topic = kafka.create_topic(config={"max.message.bytes": "8000"})
    orders.create_sink(db, topic)
    refused = []

    def note_refusal(error, message):
        refused.append((error.code(), message.key(), message.value()))

    for batch in batches_of(HISTORY, 1000):
        with topic.producer({"batch.size": 4000, "on_delivery": note_refusal}) as send:
            for change in batch:
                headers = {"trace": chance.randbytes(8000)} if chance.random() < 0.05 else None
                send(orders.as_record(change)._replace(headers=headers))
        assert {code for code, _key, _value in refused} == {KafkaError.MSG_SIZE_TOO_LARGE}
        with topic.producer({"batch.size": 4000}) as send:
            for _code, key, value in refused:
                send(Record(value, key))
        refused.clear()

    assert_only_the_worker_is_right(db, topic)


def test_the_table_is_right_when_concurrent_consumers_share_a_partition(db, topic):
    """Four consumers each take every fourth offset, and the first falls behind half way."""
    orders.create_sink(db)
    orders.send(topic, HISTORY)
    consumers = 4
    finished = threading.Semaphore(0)
    arrived = []

    def consume(number):
        share = [it for it in topic.consume() if it.offset % consumers == number]
        batches = batches_of([orders.as_change(it) for it in share], 50)
        with db.session() as session:
            for position, batch in enumerate(batches):
                if number == 0 and position == len(batches) // 2:
                    for _ in range(consumers - 1):
                        assert finished.acquire(timeout=DEADLINE_SECONDS)
                orders.apply_batch(session, "orders", map(orders.as_record, batch))
                arrived.extend(batch)
        finished.release()

    with ThreadPoolExecutor(consumers) as pool:
        list(pool.map(consume, range(consumers)))

    assert_only_the_sink_is_right(db, arrived)


def test_the_table_is_right_when_writes_finish_out_of_order(db, topic):
    """One consumer starts its writes in order, and every other one is held up in the server."""
    orders.create_sink(db)
    orders.send(topic, HISTORY)
    batches = batches_of(arrival_order(topic), 500)
    assert last_arrival_wins(itertools.chain(*batches)) == TRUTH
    arrived = []

    def write(batch, held_up):
        with db.session() as session, session.transaction():
            if held_up:
                session.execute("SELECT pg_advisory_xact_lock(%s)", GATE)
            orders.apply_batch(session, "orders", map(orders.as_record, batch))
            arrived.extend(batch)

    waiting = "SELECT count(*) FROM pg_locks WHERE objid = %s AND NOT granted"
    with ThreadPoolExecutor(len(batches)) as pool, db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(%s)", GATE)
        slow = []
        for held, prompt in zip(batches[::2], batches[1::2], strict=True):
            slow.append(pool.submit(write, held, held_up=True))
            eventually_equals(lambda: db.value(waiting, GATE), len(slow))
            write(prompt, held_up=False)
    for it in slow:
        it.result()

    assert_only_the_sink_is_right(db, arrived)


def test_the_table_is_right_when_dead_letters_are_resent(db, kafka, topic, chance):
    orders.create_sink(db, topic)
    dead_letters = kafka.create_topic()
    diverted = set(chance.sample(HISTORY, len(HISTORY) // 10))
    orders.send(topic, (it for it in HISTORY if it not in diverted))
    orders.send(dead_letters, (it for it in HISTORY if it in diverted))
    db.wait_for("orders")

    orders.send(topic, arrival_order(dead_letters))

    assert_only_the_worker_is_right(db, topic)


def test_the_table_is_right_when_several_producers_write_one_key(db, topic, chance):
    """Both are given their records in order, but one lingers over them until it is closed."""
    orders.create_sink(db, topic)

    with topic.producer({"linger.ms": 60_000}) as lingering, topic.producer({}) as prompt:
        for change in HISTORY:
            chance.choice([lingering, prompt])(orders.as_record(change))

    assert_only_the_worker_is_right(db, topic)


def test_the_table_is_right_when_the_routing_key_changes(db, topic):
    """Half way, orders begin to be routed by their customer.  The sink starts afterwards."""
    half = len(HISTORY) // 2
    orders.send(topic, HISTORY[:half])
    topic.produce(
        orders.as_record(it)._replace(key={"customer": it.id % 50}) for it in HISTORY[half:]
    )

    orders.create_sink(db, topic)

    assert_only_the_worker_is_right(db, topic)
