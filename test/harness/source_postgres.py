"""PostgreSQL as the source of Debezium."""

import json
import random
import secrets
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from psycopg.errors import DeadlockDetected, UniqueViolation

from harness.database import Database, Row
from harness.postgres import PRELOADED, Settings
from harness.source import (
    TOASTED_TYPES,
    Column,
    Statement,
    Transact,
    date_text,
    decimal_text,
    large_text,
    time_text,
)

SOURCE_SETTINGS: Settings = {**PRELOADED, "wal_level": "logical", "deadlock_timeout": "100ms"}


def _column(name: str, sql_type: str, draw: Callable[[random.Random], object]) -> Column:
    return Column(name, sql_type, sql_type, draw)


def _moment(chance: random.Random) -> str:
    ordinary = f"{date_text(chance)} {time_text(chance)}"
    return chance.choices([ordinary, "infinity", "-infinity"], [18, 1, 1])[0]


def _free_decimal(chance: random.Random) -> str:
    """Debezium drops trailing zeros where the column has no scale, so these have none."""
    return f"{chance.randrange(-(10**29), 10**29)}{chance.randint(1, 9)}e-{chance.randrange(20)}"


def _interval(chance: random.Random) -> str:
    return f"{chance.randint(-30, 30)} months {chance.randint(-40, 40)} days {time_text(chance)}"


COLUMNS = [
    _column("quantity", "int", lambda it: it.randrange(-(2**31), 2**31)),
    _column("total", "bigint", lambda it: it.randrange(-(2**63), 2**63)),
    _column("paid", "boolean", lambda it: it.random() < 0.5),
    _column("body", "text", large_text),
    _column("document", "jsonb", lambda it: json.dumps({"a": [1, None], "b": large_text(it)})),
    _column("image", "bytea", lambda it: it.randbytes(it.choice([0, 4, 2400]))),
    _column("tags", "text[]", lambda it: [large_text(it), None, "a,b"]),
    _column("price", "numeric(12,3)", lambda it: decimal_text(it, 12, 3)),
    _column("ratio", "numeric", _free_decimal),
    _column("weight", "float8", lambda it: it.choice([repr(it.gauss(0, 1e9)), "NaN", "1e-300"])),
    _column("token", "uuid", lambda it: str(uuid.UUID(bytes=it.randbytes(16)))),
    _column("due", "date", date_text),
    _column("opens", "time", time_text),
    _column("placed", "timestamp", _moment),
    _column("shipped", "timestamptz", _moment),
    _column("warranty", "interval", _interval),
    _column("client", "inet", lambda it: f"192.0.2.{it.randrange(256)}"),
    _column("flags", "bit(10)", lambda it: f"{it.getrandbits(10):010b}"),
]


def new_login(database: Database) -> tuple[str, str]:
    """A role and its password, for a connector that comes in by TCP."""
    role, password = f"connector_{database.name}", secrets.token_hex()
    database.execute(f"CREATE ROLE {role} LOGIN SUPERUSER REPLICATION PASSWORD %s", password)
    return role, password


class PostgresSource:
    namespace = "public"
    columns: Sequence[Column] = COLUMNS

    def __init__(self, database: Database) -> None:
        self._database = database
        role, password = new_login(database)
        self.settings: Mapping[str, object] = {
            "database.hostname": "127.0.0.1",
            "database.port": database.value("SHOW port"),
            "database.dbname": database.name,
            "database.user": role,
            "database.password": password,
            "slot.name": database.name,
        }

    def create_table(self, table: str, columns: Sequence[Column]) -> None:
        listed = ", ".join(f"{it.name} {it.source_type}" for it in columns)
        self.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {listed})")
        for column in columns:
            if column.source_type in TOASTED_TYPES:
                self.execute(f"ALTER TABLE {table} ALTER {column.name} SET STORAGE EXTERNAL")

    def execute(self, statement: str, *parameters: object) -> object:
        return self._database.execute(statement, *parameters)

    @contextmanager
    def session(self) -> Iterator[Transact]:
        def transact(statements: Sequence[Statement]) -> bool:
            try:
                with session.transaction():
                    for statement, parameters in statements:
                        session.execute(statement, *parameters)
            except (DeadlockDetected, UniqueViolation):
                return False
            return True

        with self._database.session() as session:
            session.execute("SET log_min_messages = fatal")  # losing is no news
            yield transact

    def rows(self, table: str, columns: Sequence[Column]) -> list[Row]:
        return self.copied_rows(self._database, table, columns)

    def copied_rows(self, target: Database, table: str, columns: Sequence[Column]) -> list[Row]:
        """As text, which also tells 1.0 from 1.00, and a month from 30 days."""
        return target.rows(
            f"SELECT id, {', '.join(f'{it.name}::text' for it in columns)} FROM {table}"
        )
