"""An inserted row as Debezium 3.7's PostgreSQL connector and Connect's JSON converter write it."""

import json
from datetime import datetime
from typing import Any

PREFIX = "shop.public.target"
FIRST_LSN = 22_000_000_000
FIRST_TRANSACTION = 1000
WAL_BYTES_PER_TRANSACTION = 256
SNAPSHOT_KINDS = (
    "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"
)

Json = dict[str, Any]


def _text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _fields(kind: str, names: str, optional: bool = True, **more: object) -> list[Json]:
    return [{"type": kind, "optional": optional, **more, "field": it} for it in names.split()]


def _struct(name: str, fields: list[Json], optional: bool = False, **more: object) -> Json:
    return {"type": "struct", "fields": fields, "optional": optional, "name": name, **more}


ROW_FIELDS = [
    *_fields("int64", "id version", optional=False),
    *_fields("int32", "customer"),
    *_fields("string", "status"),
    *_fields("double", "amount"),
    *_fields("string", "created", name="io.debezium.time.ZonedTimestamp", version=1),
    *_fields("boolean", "paid"),
    *_fields("string", "note"),
]
SOURCE_FIELDS = [
    *_fields("string", "version connector name", optional=False),
    *_fields("int64", "ts_ms", optional=False),
    *_fields(
        "string",
        "snapshot",
        name="io.debezium.data.Enum",
        version=1,
        parameters={"allowed": SNAPSHOT_KINDS},
        default="false",
    ),
    *_fields("string", "db", optional=False),
    *_fields("string", "sequence"),
    *_fields("int64", "ts_us ts_ns"),
    *_fields("string", "schema table", optional=False),
    *_fields("int64", "txId lsn xmin"),
    *_fields("string", "origin"),
    *_fields("int64", "origin_lsn"),
]
TRANSACTION_FIELDS = [
    *_fields("string", "id", optional=False),
    *_fields("int64", "total_order data_collection_order", optional=False),
]
ENVELOPE_FIELDS = [
    _struct(f"{PREFIX}.Value", ROW_FIELDS, optional=True, field="before"),
    _struct(f"{PREFIX}.Value", ROW_FIELDS, optional=True, field="after"),
    _struct("io.debezium.connector.postgresql.Source", SOURCE_FIELDS, version=1, field="source"),
    _struct("event.block", TRANSACTION_FIELDS, optional=True, version=1, field="transaction"),
    *_fields("string", "op", optional=False),
    *_fields("int64", "ts_ms ts_us ts_ns"),
]
KEY_SCHEMA = _text(_struct(f"{PREFIX}.Key", ROW_FIELDS[:1]))
VALUE_SCHEMA = _text(_struct(f"{PREFIX}.Envelope", ENVELOPE_FIELDS, version=2))


def row_schema(columns: list[str]) -> str:
    """Of a row without an envelope."""
    return _text(_struct(f"{PREFIX}.Value", [it for it in ROW_FIELDS if it["field"] in columns]))


def without_schema(row: Json) -> tuple[str, str]:
    """Key and value.  The row's `version` numbers the transaction that inserted it."""
    created = datetime.fromisoformat(row["created"])
    committed_us = int(created.timestamp()) * 10**6 + row["id"] % 10**6
    sent_us = committed_us + 20_000 + row["id"] % 9973
    lsn = FIRST_LSN + row["version"] * WAL_BYTES_PER_TRANSACTION
    source = {
        "version": "3.7.1.Final",
        "connector": "postgresql",
        "name": "shop",
        "ts_ms": committed_us // 1000,
        "snapshot": "false",
        "db": "shop",
        "sequence": f'["{lsn}","{lsn}"]',
        "ts_us": committed_us,
        "ts_ns": committed_us * 1000,
        "schema": "public",
        "table": "target",
        "txId": FIRST_TRANSACTION + row["version"],
        "lsn": lsn,
        "xmin": None,
        "origin": None,
        "origin_lsn": None,
    }
    envelope = {
        "before": None,
        "after": row | {"created": f"{created:%Y-%m-%dT%H:%M:%S.%fZ}"},
        "source": source,
        "transaction": None,
        "op": "c",
        "ts_ms": sent_us // 1000,
        "ts_us": sent_us,
        "ts_ns": sent_us * 1000 + row["id"] % 997,
    }
    return _text({"id": row["id"]}), _text(envelope)


def with_schema(row: Json) -> tuple[str, str]:
    key, value = without_schema(row)
    return (
        f'{{"schema":{KEY_SCHEMA},"payload":{key}}}',
        f'{{"schema":{VALUE_SCHEMA},"payload":{value}}}',
    )
