"""Large and deep records."""

import json
import random
import re
from pathlib import Path

import pytest

from checks import counters, ids
from harness import clients, orders

MB = 1024 * 1024


@pytest.fixture
def topic(kafka):
    return kafka.create_topic(config={"max.message.bytes": str(clients.LARGEST_RECORD)})


def order(number, status, version=1):
    return json.dumps({"id": number, "version": version, "status": status})


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def test_a_record_past_the_limits_is_parked_whole_and_its_neighbours_land(db, topic):
    def nested(number, levels):
        return order(number, "X").replace('"X"', '"x", "more": ' + "[" * levels + "]" * levels)

    values = [order(1, "x" * 64 * MB), nested(2, 255), nested(3, 256), nested(4, 100_000)]
    clients.Sender(topic, {"compression.type": "lz4"}).send_values([*values, order(5, "small")])

    orders.create_sink(db, topic)
    db.wait_for("orders")

    assert ids(db) == [2, 5]
    parked = db.rows("SELECT kafka_offset, length(value), sqlstate FROM lww.parked ORDER BY 1")
    assert [it[:2] for it in parked] == [(it, len(values[it])) for it in (0, 2, 3)]
    assert {it[2][:2] for it in parked} == {"54"}


def test_a_backlog_of_16_mb_records_lands_in_far_less_memory_than_its_size(db, topic):
    count = 40
    text = random.Random(1).randbytes(8 * MB).hex()
    sender = clients.Sender(topic, {})
    for number in range(count):
        sender.send_values([order(number % 4, text, version=count - number)])

    orders.create_sink(db, topic)
    db.wait_for("orders", timeout="2 min")

    assert db.rows("SELECT status FROM orders") == [(text,)] * 4
    assert counters(db) == {"inserted": 4, "stale": count - 4}
    peak = peak_memory(*db.status("orders")["pids"])
    print(f"peak of the worker: {peak // MB} MB")
    assert peak < count * len(text) / 2
    topic.delete()


def test_small_fetches_bound_the_memory_of_records_that_shrink_enormously(db, topic):
    count, text = 100, "x" * 4 * MB
    sender = clients.Sender(topic, {"compression.type": "zstd"})
    for _ in range(count):
        sender.send_values([order(1, text)])
    db.execute("""ALTER SERVER kafka OPTIONS ("max.partition.fetch.bytes" '1')""")

    orders.create_sink(db, topic)
    db.wait_for("orders", timeout="2 min")

    assert db.rows("SELECT status FROM orders") == [(text,)]
    peak = peak_memory(*db.status("orders")["pids"])
    print(f"peak of the worker: {peak // MB} MB")
    assert peak < count * len(text) / 2
