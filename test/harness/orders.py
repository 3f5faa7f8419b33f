"""The running example: changes to orders, as records in a topic and as rows in a table."""

import json
import random
from collections.abc import Iterable

from harness.database import Database
from harness.model import Change, Table
from harness.topic import Received, Record, Topic

COLUMNS = "id bigint PRIMARY KEY, status text, version bigint NOT NULL"
STATUSES = ("placed", "paid", "packed", "shipped", "delivered", "returned")


def random_history(records: int, keys: int, delete_share: float, seed: int) -> list[Change]:
    """Changes in the order in which the source made them, so versions rise."""
    chance = random.Random(seed)
    return [
        Change(chance.randrange(keys), version, deleted=True)
        if chance.random() < delete_share
        else Change(chance.randrange(keys), version, chance.choice(STATUSES))
        for version in range(1, records + 1)
    ]


def as_record(change: Change) -> Record:
    value = change._asdict()
    del value["status" if change.deleted else "deleted"]
    return Record(value, key={"id": change.id})


def as_change(received: Received) -> Change:
    assert received.value is not None
    return Change(**json.loads(received.value))


def send(topic: Topic, changes: Iterable[Change]) -> None:
    topic.produce(map(as_record, changes))


def apply_batch(database: Database, sink: str, records: Iterable[Record]) -> dict[str, int]:
    """Pass the records' values to lww.apply_batch, and return its count of each outcome."""
    query = """SELECT * FROM lww.apply_batch(%s, ARRAY(
                   SELECT (value, NULL, NULL, NULL, NULL, NULL, NULL)::lww.record
                   FROM unnest(%s::bytea[]) value))"""
    values = [json.dumps(it.value).encode() for it in records]
    return {row[0]: row[1] for row in database.rows(query, sink, values)}


def create_table(database: Database, name: str = "orders") -> None:
    database.execute(f"CREATE TABLE {name} ({COLUMNS})")


def read_table(database: Database, name: str = "orders") -> Table:
    rows = database.rows(f"SELECT id, version, status FROM {name}")
    return {row[0]: Change(*row) for row in rows}


def read_tombstones(database: Database, sink: str = "orders") -> Table:
    rows = database.rows("SELECT key -> 'id', version -> 'version' FROM lww.tombstones(%s)", sink)
    return {key: Change(key, version, deleted=True) for key, version in rows}


def log_writes(database: Database, name: str = "orders") -> None:
    """Add a row trigger that logs each write.  The sink then writes by SQL statements."""
    database.execute(f"""
        CREATE TABLE {name}_writes (serial bigserial, LIKE {name}, deleted boolean);
        CREATE FUNCTION log_{name}() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            written record := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
        BEGIN
            INSERT INTO public.{name}_writes (id, status, version, deleted)
            VALUES (written.id, written.status, written.version, TG_OP = 'DELETE');
            RETURN NULL;
        END $$;
        CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON {name}
        FOR EACH ROW EXECUTE FUNCTION log_{name}()""")


def read_writes(database: Database, name: str = "orders") -> dict[int, list[Change]]:
    """What `log_writes` has logged for each key, oldest first."""
    logged: dict[int, list[Change]] = {}
    query = f"SELECT id, version, status, deleted FROM {name}_writes ORDER BY serial"
    for row in database.rows(query):
        logged.setdefault(row[0], []).append(Change(*row))
    return logged


def create_sink(database: Database, *topics: Topic, name: str = "orders", **extra: object) -> None:
    """A table and a sink of that name, reading through the foreign server "kafka"."""
    create_table(database, name)
    arguments = {
        "target": name,
        "server": "kafka" if topics or "topics" in extra else None,
        "topics": [topic.name for topic in topics] or None,
        "version_columns": ["version"],
        "deleted_when": "value.deleted",
    }
    database.call("create_sink", name, **(arguments | extra))
