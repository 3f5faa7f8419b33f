"""Keys and values from confluent-kafka's serializers, which register their schemas as they go.

Each function takes the registry's URL and the topic's name.
"""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import message_factory

from oracle.protoc import compile_texts

Records = list[tuple[bytes, bytes | None]]

PLACED = datetime(2024, 2, 29, 12, 30, 1, 250000, UTC)
EVOLVING: list[tuple[int, dict[str, Any]]] = [  # which of two schemas writes what
    (0, {"version": 1, "status": "placed"}),
    (1, {"version": 2, "note": "fragile", "status": "paid"}),
    (0, {"version": 3, "status": "sent"}),
]


class _Writer:
    def __init__(self, url: str, topic: str) -> None:
        self.client = SchemaRegistryClient({"url": url})
        self._topic = topic

    def avro(self, schema: object, value: object, is_key: bool = False, *references: Any) -> bytes:
        typed = Schema(json.dumps(schema), "AVRO", list(references))
        return self._write(AvroSerializer(self.client, typed, conf=self._settings()), value, is_key)

    def json(self, types: dict[str, str], value: object, is_key: bool = False) -> bytes:
        properties = {name: {"type": it} for name, it in types.items()}
        schema = json.dumps({"title": "Order", "type": "object", "properties": properties})
        return self._write(
            JSONSerializer(schema, self.client, conf=self._settings()), value, is_key
        )

    def protobuf(self, message: Any, is_key: bool = False) -> bytes:
        serializer = ProtobufSerializer(type(message), self.client, self._settings())
        return self._write(serializer, message, is_key)

    def register(self, name: str, text: str, kind: str, *references: Any) -> Any:
        """Returns a reference to it."""
        subject = f"{self._topic}-{name}"
        self.client.register_schema(subject, Schema(text, kind, list(references)))
        return SchemaReference(name, subject, 1)

    def _settings(self) -> dict[str, object]:
        return {"subject.name.strategy.type": "TOPIC"}

    def _write(self, serializer: Any, value: object, is_key: bool) -> bytes:
        part = MessageField.KEY if is_key else MessageField.VALUE
        return bytes(serializer(value, SerializationContext(self._topic, part)))


def _record(name: str, **fields: object) -> dict[str, object]:
    listed = [{"name": field, "type": it} for field, it in fields.items()]
    return {"type": "record", "name": name, "namespace": "shop", "fields": listed}


def _proto3(body: str) -> str:
    return f'syntax = "proto3"; package shop; {body}'


def _message(pool: Any, name: str, /, **fields: object) -> Any:
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"shop.{name}"))(**fields)


def _evolved(keys: list[bytes], written: list[bytes]) -> Records:
    """A fourth key is written and then deleted."""
    return [*zip(keys, [*written, written[0]], strict=True), (keys[-1], None)]


def evolving_avro(url: str, topic: str) -> Records:
    writer = _Writer(url, topic)
    schemas = [
        _record("Order", version="long", status="string"),
        _record("Order", version="long", note=["null", "string"], status="string"),
    ]
    keys = [writer.avro(_record("Key", id="int"), {"id": it}, True) for it in range(4)]
    return _evolved(keys, [writer.avro(schemas[which], row) for which, row in EVOLVING])


def evolving_json(url: str, topic: str) -> Records:
    writer = _Writer(url, topic)
    schemas = [
        {"version": "integer", "status": "string"},
        {"version": "integer", "note": "string", "status": "string"},
    ]
    keys = [writer.json({"id": "integer"}, {"id": it}, True) for it in range(4)]
    return _evolved(keys, [writer.json(schemas[which], row) for which, row in EVOLVING])


def evolving_protobuf(url: str, topic: str) -> Records:
    """The first key is 0, so its message is empty."""
    writer = _Writer(url, topic)
    bodies = [
        "message Order { int64 version = 1; string status = 3; }",
        "message Order { int64 version = 1; string note = 2; string status = 3; }",
        "message Key { int32 id = 1; }",
    ]
    pools = [compile_texts({"order.proto": _proto3(it)}) for it in bodies]
    keys = [writer.protobuf(_message(pools[2], "Key", id=it), True) for it in range(4)]
    orders = (_message(pools[which], "Order", **row) for which, row in EVOLVING)
    return _evolved(keys, [writer.protobuf(it) for it in orders])


def avro_with_references(url: str, topic: str) -> Records:
    writer = _Writer(url, topic)
    size = {"type": "enum", "name": "Size", "namespace": "shop", "symbols": ["SMALL", "LARGE"]}
    inner = writer.register("shop.Size", json.dumps(size), "AVRO")
    item = json.dumps(_record("Item", size="shop.Size"))
    outer = writer.register("shop.Item", item, "AVRO", inner)
    order = _record(
        "Order",
        items={"type": "array", "items": "shop.Item"},
        placed={"type": "long", "logicalType": "timestamp-millis"},
        due={"type": "int", "logicalType": "date"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    )
    value = {
        "items": [{"size": "LARGE"}, {"size": "SMALL"}],
        "placed": PLACED,
        "due": date(2024, 3, 1),
        "price": Decimal("-12.30"),
    }
    return [(writer.avro({"type": "long"}, 7, True), writer.avro(order, value, False, outer))]


def avro_of_bare_bytes(url: str, topic: str) -> Records:
    """The second key looks like a length and as many bytes."""
    writer = _Writer(url, topic)
    keys = [writer.avro({"type": "bytes"}, it, True) for it in (b"\xff\x00", b"\x02a")]
    return [(it, writer.avro({"type": "string"}, "é")) for it in keys]


_IMPORTING = {
    "size.proto": _proto3("enum Size { SMALL = 0; LARGE = 1; }"),
    "item.proto": _proto3('import "size.proto"; message Item { Size size = 1; }'),
    "order.proto": _proto3("""
        import "item.proto"; import "google/protobuf/timestamp.proto";
        import "google/type/date.proto"; import "confluent/type/decimal.proto";
        message Unused { string items = 1; }
        message Outer {
            message Unused { string items = 1; }
            message Order {
                repeated Item items = 1; google.protobuf.Timestamp placed = 2;
                google.type.Date due = 3; confluent.type.Decimal price = 4;
            }
        }"""),
}


def _nested_order() -> Any:
    return _message(
        compile_texts(_IMPORTING),
        "Outer.Order",
        items=[{"size": "LARGE"}, {}],
        placed=PLACED,
        due={"year": 2024, "month": 3, "day": 1},
        price={"value": (-1230).to_bytes(2, signed=True), "scale": 2},
    )


def protobuf_with_imports(url: str, topic: str) -> Records:
    return [(b"7", _Writer(url, topic).protobuf(_nested_order()))]


def protobuf_registered_as_text(url: str, topic: str) -> Records:
    """This serializer knows only descriptors, so its record is given the id of the text."""
    writer = _Writer(url, topic)
    size = writer.register("size.proto", _IMPORTING["size.proto"], "PROTOBUF")
    item = writer.register("item.proto", _IMPORTING["item.proto"], "PROTOBUF", size)
    order = Schema(_IMPORTING["order.proto"], "PROTOBUF", [item])
    text_id = writer.client.register_schema(f"{topic}-text", order)
    return [(b"7", b"\0" + text_id.to_bytes(4) + writer.protobuf(_nested_order())[5:])]
