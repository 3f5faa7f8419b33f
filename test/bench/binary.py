"""An order in Avro and in Protobuf, framed as by Confluent's serializers, which are far slower."""

import struct
from datetime import datetime

from bench.envelopes import Json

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
    """No number is negative, so its zigzag form is its double."""
    key = _varint(2 * row["id"])
    status, note = row["status"].encode(), row["note"].encode()
    value = (
        _VALUE_PREFIX,
        key,
        _varint(2 * row["version"]),
        _varint(2 * row["customer"]),
        _varint(2 * len(status)) + status,
        struct.pack("<d", row["amount"]),
        _varint(2 * 10**6 * _seconds(row["created"])),
        b"\1" if row["paid"] else b"\0",
        _varint(2 * len(note)) + note,
    )
    return _KEY_PREFIX + key, b"".join(value)


def protobuf(row: Json) -> tuple[bytes, bytes]:
    """Each field starts with its tag: eight times its number, plus its wire type."""
    key = _FIRST_MESSAGE + b"\x08" + _varint(row["id"])
    value = (
        _VALUE_PREFIX,
        key,
        b"\x10" + _varint(row["version"]),
        b"\x18" + _varint(row["customer"]),
        b"\x22" + _sized(row["status"].encode()),
        b"\x29" + struct.pack("<d", row["amount"]),
        b"\x32" + _sized(b"\x08" + _varint(_seconds(row["created"]))),
        b"\x38\1" if row["paid"] else b"",
        b"\x42" + _sized(row["note"].encode()),
    )
    return _KEY_PREFIX + key, b"".join(value)


def _varint(number: int) -> bytes:
    digits = []
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def _sized(content: bytes) -> bytes:
    return _varint(len(content)) + content


def _seconds(iso: str) -> int:
    return int(datetime.fromisoformat(iso).timestamp())
