"""What sinks cost while their topics are silent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka.admin import AdminClient, NewTopic

from bench import forms, meters, tables
from bench.lab import Lab
from bench.report import print_section, with_spread
from bench.session import Session
from harness.database import Database
from harness.polling import eventually
from harness.process import HarnessError
from harness.topic import Record, Topic

SET_UP_SECONDS = 180
# How many sinks, and how many partitions each has.
CASES = {"100 idle sinks": (100, 1), "one idle sink of 1,000 partitions": (1, 1000)}
PROCESSES = "SELECT pid FROM pg_stat_activity WHERE backend_type LIKE 'lww%' ORDER BY pid"


def measure(session: Session) -> None:
    rows = []
    for case, (sinks, partitions) in CASES.items():
        with _caught_up(session.lab, sinks, partitions) as database:
            pids = [pid for (pid,) in database.rows(PROCESSES)]
            shares = [_percent(pids, session.window_seconds) for _ in range(session.repeats)]
            if database.value("SELECT count(*) FROM lww.status WHERE state = 'running'") != sinks:
                raise HarnessError(f"of {case}, not all kept running")
            megabytes = max(map(meters.private_megabytes, pids))
        session.figures[case] = shares
        rows.append([case, with_spread(shares, ".1f"), len(pids), f"{megabytes:.0f}"])
    print_section("idle", ["case", "% of a core", "processes", "private MB"], rows)


def _percent(pids: list[int], seconds: float) -> float:
    cpu_seconds, started = meters.cpu_meter(pids), time.monotonic()
    time.sleep(seconds)  # the span to be measured
    return 100 * cpu_seconds() / (time.monotonic() - started)


@contextmanager
def _caught_up(lab: Lab, sinks: int, partitions: int) -> Iterator[Database]:
    """Each sink has its own table and topic, and has applied a record from every partition."""
    names = [f"idle_{partitions}_{it}" for it in range(sinks)]
    brokers = lab.kafka.bootstrap_servers
    admin = AdminClient({"bootstrap.servers": brokers, "log_level": 4})
    for creation in admin.create_topics([NewTopic(it, partitions, 1) for it in names]).values():
        creation.result(SET_UP_SECONDS)
    with lab.postgres.new_database() as database:
        database.create_kafka_server("kafka", brokers)
        for topic in (Topic(brokers, it) for it in names):
            topic.wait_until_served(partitions)
            topic.produce(
                Record({"id": it, "version": 1}, partition=it) for it in range(partitions)
            )
        with database.transaction():
            for name in names:
                database.execute(tables.ORDERS.definition(name))
                source = {"target": name, "server": "kafka", "topics": [name]}
                database.call("create_sink", name, **source, **forms.PLAIN.sink_arguments)
        applied = "SELECT coalesce(sum(inserted), 0) FROM lww.status WHERE lag = 0"
        eventually(
            lambda: int(database.value(applied)) == sinks * partitions,
            timeout=SET_UP_SECONDS,
            interval=0.2,
        )
        yield database
    for deletion in admin.delete_topics(names).values():
        deletion.result(SET_UP_SECONDS)
