"""A database with every kind of stored state, and the check that a copy of it goes on rightly."""

from collections.abc import Iterable

from harness import orders
from harness.database import Database, Row
from harness.installation import CHECKOUT
from harness.model import Change, last_writer_wins
from harness.postgres import Postgres
from harness.topic import Record, Topic
from harness.verdict import expect_equal

RELEASES = CHECKOUT / "test" / "releases"

# The later ones are right only if the tombstone of 1 and the version of 2 have been kept.
EARLY = [Change(1, 5, deleted=True), Change(2, 7, "paid"), Change(3, 6, "placed")]
LATER = [
    Change(1, 4, "late"),
    Change(2, 3, "late"),
    Change(3, 8, deleted=True),
    Change(4, 9, "new"),
]

GOES_ON = [
    *("stale", "parked", "tombstoned", "tombstoned"),
    *("updated", "inserted", "tombstoned"),
    *("parked", "updated"),
    *("inserted", "t"),
    *("1|3|second|third||f", "2|5|whole|aside||f", "3|1|child||9|f", "4|2|marked|late||t"),
    *("1|5|13", "2|kept|{1,1,1,20}"),
]

# All that does not depend on the time, or on the server.
VIEWS = (
    "SELECT to_jsonb(s) - 'paused' FROM lww.sinks s",
    "SELECT sink, topic, partition, next_offset FROM lww.offsets",
    "SELECT sink, kind, key, value, headers, kafka_offset, sqlstate FROM lww.parked",
    "SELECT sink, key, missing, buffered FROM lww.gaps",
    "SELECT sink, key, skipped FROM lww.skips",
    "SELECT sink, ignored_fields, inserted, deleted, parked, late FROM lww.status",
    "SELECT name, t.key, t.version FROM lww.sinks, lww.tombstones(name) t",
)


def _records(changes: Iterable[Change]) -> list[Record]:
    """A release's dump has the hashes of these very bytes and times."""
    return [orders.as_record(it)._replace(timestamp_ms=1000 + it.version) for it in changes]


def send_early(topic: Topic) -> None:
    topic.produce([*_records(EARLY), Record("not JSON", timestamp_ms=1)])


def send_later(topic: Topic) -> None:
    topic.produce(_records(LATER))


def fill(server: Postgres, database: Database, topic: Topic) -> None:
    server.psql(database.name, f"\\set topic {topic.name}\n" + (RELEASES / "fill.sql").read_text())


def fill_further(server: Postgres, database: Database) -> None:
    """Once the database has this checkout's version."""
    server.psql(database.name, (RELEASES / "fill_further.sql").read_text())


def stored(database: Database) -> list[list[Row]]:
    """As the views show it, but for whether the sinks are paused."""
    database.execute("SET TimeZone = UTC")
    return [sorted(database.rows(query), key=repr) for query in VIEWS]


def resume_all(database: Database) -> None:
    database.execute("SELECT lww.resume(name) FROM lww.sinks")


def check_goes_on(server: Postgres, database: Database) -> None:
    """Once the topic has the later records.  The log would show any that were read twice."""
    for sink in ("orders", "journal"):
        database.wait_for(sink)
    expect_equal("orders", orders.read_table(database), last_writer_wins(EARLY + LATER))
    logged = [row[0] for row in database.rows("SELECT version FROM journal ORDER BY line")]
    expect_equal("journal", logged, [it.version for it in EARLY + LATER])
    printed = server.psql(database.name, (RELEASES / "go_on.sql").read_text()).splitlines()
    expect_equal("go_on.sql", printed[-len(GOES_ON) :], GOES_ON)
