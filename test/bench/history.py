"""Has PostgreSQL generate a workload's changes, and work out with plain SQL what must result."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.lab import Lab
from bench.workloads import Workload
from harness.database import Database
from harness.process import HarnessError


class Digest(NamedTuple):
    rows: int
    sum_of_hashes: int


def digest(database: Database, columns: list[str], relation: str = "target") -> Digest:
    """Covers every column of every row, in any order."""
    hashed = f"hash_record_extended(ROW({', '.join(columns)}), 0)"
    [(rows, total)] = database.rows(f"SELECT count(*), sum({hashed}) FROM {relation}")
    return Digest(rows, int(total or 0))


class History:
    """Stores nothing: each query generates the same changes again."""

    def __init__(self, lab: Lab, workload: Workload, records: int) -> None:
        self._lab = lab
        self._workload = workload
        self._with = f"""
            WITH numbers (n) AS NOT MATERIALIZED (SELECT generate_series(1, {records}::bigint)),
                 history (key, version, kind) AS ({workload.history.format(records=records)})"""

    @contextmanager
    def sent(self) -> Iterator[Iterator[list[bytes]]]:
        """Each record's kind, key and value.  They come through psql, which is far quicker."""
        query = f"""{self._with}
            SELECT kind, '{{"id":' || to_json(r.id) || '}}',
                   CASE kind WHEN 'delete' THEN
                       format('{{"id":%s,"version":%s,"deleted":true}}', to_json(r.id), r.version)
                   ELSE row_to_json(r)::text END
            FROM history, LATERAL (SELECT {self._workload.table.select_list}) r
            WHERE kind <> 'stored'"""
        copy = f"COPY ({query}) TO STDOUT (FORMAT csv, DELIMITER E'\\t', QUOTE E'\\b')"
        program = str(self._lab.postgres.bindir / "psql")
        command = [program, "--no-psqlrc", "--command", copy, self._lab.conninfo()]
        with subprocess.Popen(command, bufsize=2**16, stdout=subprocess.PIPE) as psql:
            assert psql.stdout is not None
            yield (line[:-1].split(b"\t") for line in psql.stdout)
        if psql.returncode != 0:
            raise HarnessError(f"the records of {self._workload.name} could not be generated")

    def count(self, kind: str) -> int:
        with self._lab.postgres.connect() as database:
            query = f"{self._with} SELECT count(*) FROM history WHERE kind = '{kind}'"
            return int(database.value(query))

    def write_csv(self, kind: str, file: Path) -> None:
        rows = self._rows(f"SELECT * FROM history WHERE kind = '{kind}'")
        with self._lab.postgres.connect() as database:
            target = database.render("%(file)s", {"file": str(file)})
            database.execute(f"COPY ({rows}) TO {target} (FORMAT csv)")

    def expected(self) -> Digest:
        rows = f"({self._rows(self._workload.model)}) expected"
        with self._lab.postgres.connect() as database:
            return digest(database, self._workload.table.names, rows)

    def _rows(self, changes: str) -> str:
        return f"{self._with} SELECT {self._workload.table.select_list} FROM ({changes}) changes"
