"""A workload made ready before any clock starts: its topic, and the rows that must result."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bench.workloads import COLUMNS, Workload, as_row
from harness.database import Database
from harness.kafka import Kafka
from harness.model import WrongRows, last_writer_wins
from harness.process import give_to_server_user
from harness.topic import Topic

PARTITIONS = 6

COUNT_WRONG_ROWS = """
SELECT count(*) FILTER (WHERE t.id = e.id AND t::text <> e::text),
       count(*) FILTER (WHERE e.id IS NULL),
       count(*) FILTER (WHERE t.id IS NULL)
FROM (SELECT id, version, customer, status, amount, created, paid, note FROM target) t
FULL JOIN expected e ON t.id = e.id
"""


class Load(NamedTuple):
    name: str
    records: int
    topic: Topic
    final_rows: Path  # CSV that the server can read, in the order in which keys first came
    sink_arguments: Mapping[str, object]


def prepare(workload: Workload, records: int, kafka: Kafka, directory: Path) -> Load:
    name, history = workload.name, workload.history(records)
    topic = kafka.create_topic(name, PARTITIONS)
    topic.produce(map(workload.as_record, history))

    table = last_writer_wins(history)
    final_rows = directory / f"{name}.csv"
    with final_rows.open("w", newline="") as file:
        csv.writer(file).writerows(as_row(change).values() for change in table.values())
    give_to_server_user(final_rows)
    return Load(name, len(history), topic, final_rows, workload.sink_arguments)


def wrong_rows_in_target(database: Database, load: Load) -> WrongRows:
    with database.transaction(rollback=True):
        database.execute(f"CREATE TEMPORARY TABLE expected {COLUMNS}")
        database.execute("COPY expected FROM %s (FORMAT csv)", str(load.final_rows))
        return WrongRows(*database.rows(COUNT_WRONG_ROWS)[0])
