"""The user's own topic of JSON records, read into a table that fits any such topic."""

import json
from textwrap import shorten
from typing import NamedTuple

import psycopg

from demo.script import show_and_run
from harness.database import Database
from harness.report import print_table

SHOWN_ROWS = 10
CELL_WIDTH = 90
VERSION_TYPES = {"timestamp": "timestamptz", "offset": "bigint"}

STATEMENTS = """
CREATE EXTENSION lww_sink;
CREATE SERVER kafka FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" %(broker)s);
CREATE TABLE latest (key text PRIMARY KEY, version {version_type} NOT NULL, value jsonb);
SELECT lww.create_sink('latest', target => 'latest', server => 'kafka', topics => ARRAY[%(topic)s],
                       version_columns => '{{version}}', deleted_when => %(deleted_when)s,
                       columns => %(columns)s);
CALL lww.wait_for('latest');
"""


class Paths(NamedTuple):
    """The defaults need nothing of a record but a key."""

    key_path: str = "key"
    version_path: str = "timestamp"
    version_type: str | None = None
    deleted_when: str | None = None


def show_query(database: Database, title: str, query: str) -> None:
    cursor = database.execute(f"{query} LIMIT {SHOWN_ROWS}")
    if rows := [[shorten(str(cell), CELL_WIDTH) for cell in row] for row in cursor]:
        print(title)
        print_table([column.name for column in cursor.description or ()], rows)


def show_own_topic(database: Database, broker: str, topic: str, paths: Paths) -> bool:
    version_type = paths.version_type or VERSION_TYPES.get(paths.version_path, "numeric")
    columns = {"key": paths.key_path, "version": paths.version_path, "value": "value"}
    caught_up = True
    try:
        show_and_run(
            database,
            STATEMENTS.format(version_type=version_type),
            broker=broker,
            topic=topic,
            columns=json.dumps(columns),
            deleted_when=paths.deleted_when,
        )
    except psycopg.DatabaseError as error:
        print(f"ERROR: {error}\n")
        caught_up = False
    if not database.rows("SELECT FROM lww.sinks"):
        return False

    newest = "SELECT key, version, value::text FROM latest ORDER BY version DESC"
    counters = "state, lag, inserted, updated, deleted, stale, tombstoned, duplicate, parked"
    reasons = "SELECT count(*), reason FROM lww.parked GROUP BY reason ORDER BY count DESC"
    show_query(database, "The newest rows:", newest)
    show_query(database, "What became of the records:", f"SELECT {counters} FROM lww.status")
    show_query(database, "Why records were parked:", reasons)
    return caught_up
