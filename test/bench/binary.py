"""An order in Avro and in Protobuf, framed as by Confluent's serializers."""

import io
import json
import struct
from datetime import datetime
from functools import cache
from typing import Any

from avro.io import BinaryEncoder, DatumWriter
from avro.schema import parse
from google.protobuf import descriptor_pb2, message_factory

from bench.envelopes import Json
from harness.process import run, scratch_directory

_KEY_PREFIX = struct.pack(">bi", 0, 1)
_VALUE_PREFIX = struct.pack(">bi", 0, 2)
_FIRST_MESSAGE = b"\0"

_AVRO_FIELDS = {
    "id": "long",
    "version": "long",
    "customer": "int",
    "status": "string",
    "amount": "double",
    "created": {"type": "long", "logicalType": "timestamp-micros"},
    "paid": "boolean",
    "note": "string",
}
AVRO_SCHEMAS = {
    "1": {"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]},
    "2": {
        "type": "record",
        "name": "Order",
        "fields": [{"name": name, "type": it} for name, it in _AVRO_FIELDS.items()],
    },
}
PROTOBUF_SCHEMAS = {
    "1": 'syntax = "proto3"; message Key { int64 id = 1; }',
    "2": """syntax = "proto3"; import "google/protobuf/timestamp.proto";
        message Order {
            int64 id = 1; int64 version = 2; int32 customer = 3; string status = 4;
            double amount = 5; google.protobuf.Timestamp created = 6; bool paid = 7;
            string note = 8;
        }""",
}


def avro(row: Json) -> tuple[bytes, bytes]:
    order = row | {"created": datetime.fromisoformat(row["created"])}
    return _KEY_PREFIX + _to_avro("1", {"id": row["id"]}), _VALUE_PREFIX + _to_avro("2", order)


def protobuf(row: Json) -> tuple[bytes, bytes]:
    classes = _protobuf_classes()
    key = classes["Key"](id=row["id"])
    order = classes["Order"](**row | {"created": None})
    order.created.FromDatetime(datetime.fromisoformat(row["created"]))
    return (
        _KEY_PREFIX + _FIRST_MESSAGE + key.SerializeToString(),
        _VALUE_PREFIX + _FIRST_MESSAGE + order.SerializeToString(),
    )


@cache
def _avro_writer(schema_id: str) -> DatumWriter:
    return DatumWriter(parse(json.dumps(AVRO_SCHEMAS[schema_id])))


def _to_avro(schema_id: str, record: Json) -> bytes:
    written = io.BytesIO()
    _avro_writer(schema_id).write(record, BinaryEncoder(written))
    return written.getvalue()


@cache
def _protobuf_classes() -> Any:
    """By the names of their messages."""
    with scratch_directory("protoc") as directory:
        for schema_id, text in PROTOBUF_SCHEMAS.items():
            (directory / f"{schema_id}.proto").write_text(text)
        files = [f"{it}.proto" for it in PROTOBUF_SCHEMAS]
        run(["protoc", "--include_imports", "--descriptor_set_out=all", *files], cwd=directory)
        descriptors = descriptor_pb2.FileDescriptorSet.FromString((directory / "all").read_bytes())
    return message_factory.GetMessages(descriptors.file)
