"""One database as a user sees it, with shorthands for the calls that every test makes."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

Row = tuple[Any, ...]


class Database:
    """A session in autocommit.  It connects on demand, and again after `close`."""

    def __init__(self, address: dict[str, str], name: str, user: str) -> None:
        self.name = name
        self.user = user
        self.notices: list[str] = []  # "WARNING: message detail hint", oldest first
        self._address = address
        self._connection: psycopg.Connection[Row] | None = None

    @property
    def connection(self) -> psycopg.Connection[Row]:
        if self._connection is None or self._connection.closed:
            conninfo = psycopg.conninfo.make_conninfo(
                "", **self._address, dbname=self.name, user=self.user
            )
            self._connection = psycopg.connect(conninfo, autocommit=True)
            self._connection.add_notice_handler(self._keep_notice)
        return self._connection

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()

    @contextmanager
    def session(self, user: str | None = None) -> Iterator["Database"]:
        """Another session in the same database."""
        other = Database(self._address, self.name, user or self.user)
        try:
            yield other
        finally:
            other.close()

    def transaction(self, rollback: bool = False) -> AbstractContextManager[object]:
        return self.connection.transaction(force_rollback=rollback)

    def execute(self, statement: str, *parameters: object) -> psycopg.Cursor[Row]:
        """Parameters become untyped literals, as if the user had typed them."""
        cursor = psycopg.ClientCursor(self.connection)
        return cursor.execute(statement, parameters or None)

    def render(self, statement: str, values: Mapping[str, object]) -> str:
        """The statement with each %(name)s replaced by a literal."""
        return psycopg.ClientCursor(self.connection).mogrify(statement, values)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return self.execute(query, *parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        [(only,)] = self.rows(query, *parameters)
        return only

    def call(self, function: str, sink: str, **arguments: object) -> list[Row]:
        """SELECT * FROM lww.function(sink, name => value, ...); a dict is sent as jsonb."""
        named = "".join(f", {name} => %s" for name in arguments)
        values = (Jsonb(it) if isinstance(it, dict) else it for it in arguments.values())
        return self.rows(f"SELECT * FROM lww.{function}(%s{named})", sink, *values)

    def create_kafka_server(self, name: str, bootstrap_servers: str) -> None:
        statement = sql.SQL(
            'CREATE SERVER {} FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" {})'
        )
        self.connection.execute(statement.format(sql.Identifier(name), bootstrap_servers))

    def wait_for(self, sink: str, timeout: str = "30 s") -> None:
        self.execute("CALL lww.wait_for(%s, timeout => %s)", sink, timeout)

    def status(self, sink: str) -> dict[str, Any]:
        cursor = self.connection.cursor(row_factory=dict_row)
        [status] = cursor.execute("SELECT * FROM lww.status WHERE sink = %s", [sink])
        return status

    def records_read(self, sink: str) -> int:
        """The sum of the sink's committed offsets."""
        query = "SELECT coalesce(sum(next_offset), 0) FROM lww.offsets WHERE sink = %s"
        return int(self.value(query, sink))

    def _keep_notice(self, notice: psycopg.errors.Diagnostic) -> None:
        parts = (notice.message_primary, notice.message_detail, notice.message_hint)
        self.notices.append(f"{notice.severity}: {' '.join(filter(None, parts))}")
