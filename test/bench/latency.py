"""The time from the broker's acknowledgement of a record until another session sees its row."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median, quantiles

from confluent_kafka import Producer

from bench.history import History
from bench.load import Load, check_target, new_target
from bench.peers import PEERS
from bench.report import print_section, with_spread
from bench.session import Session
from bench.workloads import SERIAL_KEYS, Workload
from harness.polling import DEADLINE_SECONDS
from harness.process import HarnessError
from harness.topic import Topic

RATE = 1000
WARMING_RECORDS = RATE
WORKLOAD = Workload("latency", SERIAL_KEYS, peers="lww-1 lww-2")
PRODUCER_SETTINGS = {"linger.ms": 0, "acks": "all", "socket.nagle.disable": True}

# It looks from inside the server, where a look every millisecond costs little.
WATCHER = """
CREATE FUNCTION first_seen(records int) RETURNS float8[] LANGUAGE plpgsql
SET enable_seqscan = off AS $$
DECLARE
    seen float8[] := array_fill(NULL::float8, ARRAY[records]);
    awaited int := 1;
    visible int;
BEGIN
    WHILE awaited <= records LOOP
        FOR visible IN SELECT id FROM target WHERE id >= awaited LOOP
            seen[visible] := coalesce(seen[visible], date_part('epoch', clock_timestamp()));
        END LOOP;
        WHILE seen[awaited] IS NOT NULL LOOP
            awaited := awaited + 1;
        END LOOP;
        PERFORM pg_sleep(0.001);
    END LOOP;
    RETURN seen;
END $$"""


def measure(session: Session) -> None:
    records = WARMING_RECORDS + round(session.window_seconds * RATE)
    peers = session.chosen(WORKLOAD.peers)
    for _round in range(session.repeats):
        for peer in peers:
            delays = _milliseconds(session, peer, records)[WARMING_RECORDS:]
            session.figures[f"median {peer}"].append(median(delays))
            session.figures[f"p99 {peer}"].append(quantiles(delays, n=100)[-1])
    rows = (
        [PEERS[peer].label]
        + [with_spread(session.figures[f"{it} {peer}"], ".1f") for it in ("median", "p99")]
        for peer in peers
    )
    header = ["sink", "median, ms", "99th percentile, ms"]
    print_section(f"latency: at {RATE:,} records/s", header, rows)


def _milliseconds(session: Session, peer: str, records: int) -> list[float]:
    lab = session.lab
    history = History(lab, WORKLOAD, records)
    with history.sent() as stream:
        changes = list(stream)
    with lab.topic() as topic:
        load = Load(WORKLOAD, records, topic, expected=history.expected())
        with (
            new_target(lab.postgres, load) as database,
            PEERS[peer].start(lab, database, load),
            database.session() as watcher,
            ThreadPoolExecutor() as pool,
        ):
            watcher.execute(WATCHER)
            watcher.execute("SET statement_timeout = %s", f"{records / RATE + DEADLINE_SECONDS} s")
            watching = pool.submit(watcher.value, "SELECT first_seen(%s)", records)
            acknowledged = _send_steadily(topic, changes)
            seen = watching.result()
            check_target(database, load, peer)
    return [(at - acknowledged[number]) * 1000 for number, at in enumerate(seen)]


def _send_steadily(topic: Topic, changes: list[list[bytes]]) -> dict[int, float]:
    """Returns when each was acknowledged, by the clock that the server reads too."""
    acknowledged = {}

    def note(number: int, error: object, _message: object) -> None:
        if error is None:
            acknowledged[number] = time.time()

    producer = Producer(PRODUCER_SETTINGS | {"bootstrap.servers": topic.bootstrap_servers})
    producer.list_topics(topic.name, DEADLINE_SECONDS)
    started = time.monotonic()
    for number, (_kind, key, value) in enumerate(changes):
        producer.poll(0)
        while time.monotonic() < started + number / RATE:
            producer.poll(0.001)
        producer.produce(topic.name, value, key, on_delivery=partial(note, number))
    producer.flush(DEADLINE_SECONDS)
    if len(acknowledged) != len(changes):
        raise HarnessError(f"the broker took {len(acknowledged)} of {len(changes)} records")
    return acknowledged
