"""Tells in which ways a sink has written a table, from what any user could observe.

The ways are those of docs/design.md.  Nothing here knows how the extension is built.
"""

from collections import Counter
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from harness.database import Database, Row
from harness.polling import eventually


class Way(Enum):
    DIRECT = "directly"
    BY_PARTITION = "directly into partitions"
    BY_STATEMENTS = "by statements"
    BISECTION = "by bisecting a batch"
    SCREENING = "after screening a batch"
    UNPROBED = "by inserts without a probe"
    UNPROBED_UNDONE = "by inserts without a probe that had to be undone"


class Witness:
    """A CHECK constraint that refuses rows with the bad status, and counts the rows that it sees.

    It counts in sequences, which workers share with us and which no rollback resets.  A row with
    a negative id is a decoy: once it is stored, the trial sends only exact repeats of it.
    """

    SIGHTS = ("bad", "decoy", "in_statement", "in_partition", "in_table")

    def __init__(self, database: Database, tables: Iterable[str], bad_status: str) -> None:
        self._database = database
        self._counted: Counter[str] = Counter()
        database.execute("""
            CREATE SCHEMA witness;
            CREATE FUNCTION witness.accepts(target text, holder oid, id bigint, is_bad boolean)
            RETURNS boolean LANGUAGE plpgsql AS $$
            DECLARE
                callers text;
            BEGIN
                GET DIAGNOSTICS callers = PG_CONTEXT;
                PERFORM nextval(format('witness.%s_%s', target, CASE
                    WHEN is_bad THEN 'bad'
                    WHEN id < 0 THEN 'decoy'
                    WHEN callers LIKE '%SQL statement%' THEN 'in_statement'
                    WHEN holder <> ('public.' || target)::regclass THEN 'in_partition'
                    ELSE 'in_table' END));
                RETURN is_bad IS NOT TRUE;
            END $$""")
        for table in tables:
            for sight in self.SIGHTS:
                database.execute(f"CREATE SEQUENCE witness.{table}_{sight}")
            check = "witness.accepts(%s, tableoid, id, status = %s)"
            database.execute(f"ALTER TABLE {table} ADD CHECK ({check})", table, bad_status)

    def remove(self) -> None:
        self._database.execute("DROP SCHEMA witness CASCADE")

    def ways_of_batch(self, table: str, bad_records: int) -> set[Way]:
        """How the table was written since the last call, by a batch with so many bad records."""
        seen = self._sights_since_last_call(table)
        ways = set()
        if seen["in_statement"]:
            ways.add(Way.BY_STATEMENTS)
        elif seen["in_partition"]:
            ways.add(Way.BY_PARTITION)
        elif seen["in_table"]:
            ways.add(Way.DIRECT)

        # A bad row is seen twice if it failed among others before it failed alone.  A repeat is
        # never written, so only screening, which looks at every record, shows it to a constraint.
        if seen["bad"] > bad_records > 0:
            ways.add(Way.SCREENING if seen["decoy"] else Way.BISECTION)
        return ways

    def _sights_since_last_call(self, table: str) -> dict[str, int]:
        query = """SELECT sequencename, coalesce(last_value, 0) FROM pg_sequences
                   WHERE schemaname = 'witness'"""
        totals = {row[0]: row[1] for row in self._database.rows(query)}
        seen = {}
        for sight in self.SIGHTS:
            name = f"{table}_{sight}"
            seen[sight] = totals[name] - self._counted[name]
            self._counted[name] = totals[name]
        return seen


class Statistics(NamedTuple):
    """From pg_stat_user_tables, since the table was created."""

    probes: int
    undone_inserts: int


def statistics_of(database: Database, table: str) -> Statistics:
    """Waits until they account for all rows, since a writer reports them only now and then."""
    rows = database.value(f"SELECT count(*) FROM {table}")
    database.execute("SELECT pg_stat_force_next_flush()")
    query = """SELECT n_live_tup, idx_scan, n_tup_ins - n_tup_del - n_live_tup
               FROM pg_stat_user_tables WHERE relid = %s::regclass"""

    def is_complete(statistics: Row) -> bool:
        return bool(statistics[0] == rows)

    _live, *counts = eventually(lambda: database.rows(query, table)[0], is_complete)
    return Statistics(*counts)
