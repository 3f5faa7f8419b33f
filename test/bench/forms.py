"""The forms that a change takes in a topic.  Each starts from its key and value as plain JSON."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bench import binary, envelopes

Encoded = tuple[bytes, bytes | None, dict[str, str | bytes | None]]  # key, value and headers


class Form(NamedTuple):
    encode: Callable[[bytes, bytes, bytes], Encoded]  # of a change's kind, key and value
    sink_arguments: Mapping[str, object]


def _plain(_kind: bytes, key: bytes, value: bytes) -> Encoded:
    return key, value, {}


def _spoiled(kind: bytes, key: bytes, value: bytes) -> Encoded:
    """A bad record fails in parsing, in conversion or in the table, by turns."""
    if kind != b"bad":
        return key, value, {}
    row = json.loads(value)
    ways = [
        value[: len(value) // 2],
        json.dumps(row | {"customer": "unknown"}).encode(),
        json.dumps(row | {"amount": -1}).encode(),
    ]
    return key, ways[row["version"] % len(ways)], {}


def with_connect_schema(columns: list[str]) -> Form:
    """What the JDBC sink needs: a schema in every record, and a null value for a delete."""
    keys = b'{"schema":%b,"payload":%%b}' % envelopes.KEY_SCHEMA.encode()
    values = b'{"schema":%b,"payload":%%b}' % envelopes.row_schema(columns).encode()

    def encode(kind: bytes, key: bytes, value: bytes) -> Encoded:
        if kind == b"delete":
            return keys % key, None, {"version": str(json.loads(value)["version"])}
        return keys % key, values % value, {}

    paths = {"version": ["value.version", "header.version"]}
    return Form(encode, {"version_columns": ["version"], "columns": paths})


def _debezium(wrap: Callable[[envelopes.Json], tuple[str, str]]) -> Form:
    def encode(_kind: bytes, _key: bytes, value: bytes) -> Encoded:
        key, envelope = wrap(json.loads(value))
        return key.encode(), envelope.encode(), {}

    return Form(encode, {"envelope": "debezium"})


def _binary(
    name: str,
    schemas: Mapping[str, object],
    serialize: Callable[[envelopes.Json], tuple[bytes, bytes]],
) -> Form:
    def encode(_kind: bytes, _key: bytes, value: bytes) -> Encoded:
        return *serialize(json.loads(value)), {}

    return Form(encode, {**PLAIN.sink_arguments, "format": name, "schemas": schemas})


PLAIN = Form(_plain, {"version_columns": ["version"], "deleted_when": "value.deleted"})
APPEND = Form(_plain, {"mode": "append"})
SEQUENCE = Form(
    _plain,
    {**PLAIN.sink_arguments, "mode": "sequence", "columns": {"created": {"combine": "greatest"}}},
)
SPOILED = Form(_spoiled, {**PLAIN.sink_arguments, "max_parked": 10**9})
DEBEZIUM = _debezium(envelopes.without_schema)
DEBEZIUM_WITH_SCHEMA = _debezium(envelopes.with_schema)
AVRO = _binary("avro", binary.AVRO_SCHEMAS, binary.avro)
PROTOBUF = _binary("protobuf", binary.PROTOBUF_SCHEMAS, binary.protobuf)
