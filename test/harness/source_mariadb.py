"""A private MariaDB server on loopback, as the source of Debezium."""

import secrets
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import ER, FIELD_TYPE
from pymysql.converters import conversions, convert_time

from harness.database import Database, Row
from harness.polling import eventually
from harness.process import (
    Daemon,
    give_to_server_user,
    reserved_port,
    run,
    scratch_directory,
    unprivileged,
)
from harness.source import (
    Column,
    Statement,
    Transact,
    date_text,
    decimal_text,
    large_text,
    time_text,
)

DATABASE = "shop"
USER = "debezium"
STATUSES = ("placed", "paid", "shipped")

COLUMNS = [
    Column("quantity", "int unsigned", "bigint", lambda it: it.getrandbits(32)),
    Column("total", "bigint", "bigint", lambda it: it.randrange(-(2**63), 2**63)),
    Column("paid", "boolean", "boolean", lambda it: it.random() < 0.5),
    Column("status", f"enum{STATUSES}", "text", lambda it: it.choice(STATUSES)),
    Column("body", "text", "text", large_text),
    Column("image", "blob", "bytea", lambda it: it.randbytes(it.choice([0, 4, 2400]))),
    Column("price", "decimal(12,3)", "numeric(12,3)", lambda it: decimal_text(it, 12, 3)),
    Column("weight", "double", "float8", lambda it: it.gauss(0, 1e9)),
    Column("vintage", "year", "int", lambda it: it.randint(1901, 2155)),
    Column("due", "date", "date", date_text),
    Column("opens", "time(6)", "time", time_text),
    Column("placed", "datetime(6)", "timestamp", lambda it: f"{date_text(it)} {time_text(it)}"),
    Column("packed", "datetime", "timestamp", lambda it: f"{date_text(it)} {time_text(it)}"),
    Column(
        "shipped",
        "timestamp(6) NULL",
        "timestamptz",
        lambda it: f"{date_text(it, 1971, 2037)} {time_text(it)}",
    ),
]

# So that values read from MariaDB have the Python types of those read from PostgreSQL.
CONVERSIONS = conversions | {
    FIELD_TYPE.TIME: convert_time,
    FIELD_TYPE.TIMESTAMP: lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
}


class MariaDBSource:
    namespace = DATABASE
    columns: Sequence[Column] = COLUMNS

    def __init__(self, port: int, password: str, bootstrap_servers: str) -> None:
        self._login: dict[str, Any] = {
            "host": "127.0.0.1",
            "port": port,
            "user": USER,
            "password": password,
        }
        self.settings: Mapping[str, object] = {
            "connector.class": "io.debezium.connector.mariadb.MariaDbConnector",
            "database.hostname": "127.0.0.1",
            "database.port": port,
            "database.user": USER,
            "database.password": password,
            "database.server.id": 2,
            "database.include.list": DATABASE,
            "schema.history.internal.kafka.bootstrap.servers": bootstrap_servers,
            "schema.history.internal.kafka.topic": "schema_history",
        }

    def create_table(self, table: str, columns: Sequence[Column]) -> None:
        listed = ", ".join(f"{it.name} {it.source_type}" for it in columns)
        self.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {listed})")

    def execute(self, statement: str, *parameters: object) -> list[Row]:
        with closing(self._connect()) as connection, connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            connection.commit()
            return list(cursor.fetchall())

    @contextmanager
    def session(self) -> Iterator[Transact]:
        def transact(statements: Sequence[Statement]) -> bool:
            try:
                for statement, parameters in statements:
                    connection.cursor().execute(statement, parameters)
            except pymysql.MySQLError as error:
                if error.args[0] not in (ER.DUP_ENTRY, ER.LOCK_DEADLOCK):
                    raise
                connection.rollback()
                return False
            connection.commit()
            return True

        with closing(self._connect()) as connection:
            yield transact

    def rows(self, table: str, columns: Sequence[Column]) -> list[Row]:
        return self.execute(_select(table, columns))

    def copied_rows(self, target: Database, table: str, columns: Sequence[Column]) -> list[Row]:
        return target.rows(_select(table, columns))

    def _connect(self) -> Any:
        return pymysql.connect(**self._login, database=DATABASE, conv=CONVERSIONS)


def _select(table: str, columns: Sequence[Column]) -> str:
    return f"SELECT id, {', '.join(it.name for it in columns)} FROM {table}"


@contextmanager
def running_mariadb(bootstrap_servers: str) -> Iterator[MariaDBSource]:
    with scratch_directory("mariadb") as directory, reserved_port() as port:
        password = secrets.token_hex()
        source = MariaDBSource(port, password, bootstrap_servers)
        daemon = _launch(directory, port, password)

        def is_ready() -> bool:
            daemon.check_running()
            with suppress(pymysql.OperationalError):
                return bool(source.execute("SELECT 1"))
            return False

        try:
            eventually(is_ready, timeout=120)
            yield source
        finally:
            daemon.stop(signal.SIGKILL)


def _launch(directory: Path, port: int, password: str) -> Daemon:
    (directory / "init.sql").write_text(
        f"CREATE DATABASE {DATABASE};\n"
        f"GRANT ALL ON *.* TO '{USER}'@'127.0.0.1' IDENTIFIED BY '{password}';\n"
    )
    give_to_server_user(directory)
    # --no-defaults: the system's option files could name the user's own server and its data.
    private = ["--no-defaults", f"--datadir={directory}/data", "--skip-name-resolve"]
    run(unprivileged(["mariadb-install-db", *private, "--skip-test-db"]), cwd=directory)
    settings = {
        "bind-address": "127.0.0.1",
        "port": port,
        "socket": directory / "socket",
        "init-file": directory / "init.sql",
        "character-set-server": "utf8mb4",
        "default-time-zone": "+00:00",
        "server-id": 1,
        "log-bin": "binlog",
        "binlog-format": "ROW",
        "max-binlog-size": "1M",  # so that positions start again in many files
    }
    command = ["/usr/sbin/mariadbd", *private, *(f"--{name}={it}" for name, it in settings.items())]
    return Daemon(command, directory / "server.log", signal.SIGKILL, keep_user=False)
