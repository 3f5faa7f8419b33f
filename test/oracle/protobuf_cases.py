"""Random .proto files and records.  Google's library writes each, and says what it holds."""

import base64
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor

from oracle import values
from oracle.protoc import KNOWN_FILES, compile_texts
from oracle.values import FIRST_SECOND, LAST_SECOND, Case, integer

DEEPEST_VALUE = 3

_INTEGERS = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], ("int", -(2**31), 2**31 - 1)),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], ("bigint", -(2**63), 2**63 - 1)),
    **dict.fromkeys(["uint32", "fixed32"], ("bigint", 0, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], ("numeric", 0, 2**64 - 1)),
}
_SCALARS: dict[str, tuple[str, Callable[[Random], Any]]] = {
    "bool": ("boolean", lambda random: random.random() < 0.5),
    "float": ("real", values.float32),
    "double": ("float8", values.float64),
    "string": ("text", values.text),
    "bytes": ("bytea", values.blob),
}
_KINDS = {
    getattr(FieldDescriptor, f"TYPE_{it.upper()}"): it for it in [*_INTEGERS, *_SCALARS, "enum"]
}
_KNOWN_TYPES = [
    it.full_name
    for file in KNOWN_FILES
    for it in [*file.message_types_by_name.values(), *file.enum_types_by_name.values()]
]
_KNOWN_COLUMNS = {
    "google.protobuf.Timestamp": "timestamptz",
    "google.protobuf.Duration": "interval",
    "google.type.Date": "date",
    "google.type.TimeOfDay": "time",
    "confluent.type.Decimal": "numeric",
}


def cases(seed: int, count: int) -> list[Case]:
    randoms = {f"case{it}.proto": Random(f"{seed} {it}") for it in range(count)}
    texts = {name: _File(random).text(name.split(".")[0]) for name, random in randoms.items()}
    pool = compile_texts(texts)
    return [_case(randoms[name], pool.FindFileByName(name), it) for name, it in texts.items()]


def _case(random: Random, file: Any, text: str) -> Case:
    index = random.randrange(len(file.message_types_by_name))
    root = file.message_types_by_name[f"M{index}"]
    message_class = message_factory.GetMessageClass(root)
    columns = {it.name: _column(it) for it in root.fields}

    def written() -> bytes:
        _fill(random, message := message_class(), 0)
        return bytes(message.SerializeToString(deterministic=True))

    # Records laid end to end are one record, whose fields repeat and must merge.
    records = [
        b"".join(written() for _ in range(random.choice([1, 1, 2, 3])))
        for _ in range(values.RECORDS_PER_CASE)
    ]
    return Case(
        schemas=[{"1": text}, {"1": base64.b64encode(file.serialized_pb).decode()}],
        columns=columns,
        records=[bytes([0, 0, 0, 0, 1, 2, 2 * index]) + it for it in records],
        rows=[values.row_json(_read(message_class.FromString(it)), columns) for it in records],
    )


class _File:
    """Each message has its own N and E, so a short name depends on its scope."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._is_proto3 = random.random() < 0.6
        self._names = [f"M{it}" for it in range(random.randint(1, 3))]

    def text(self, package: str) -> str:
        types = ["N", "E", *self._names, f".{package}.deep.M0.N", "deep.M0.E"]
        messages = (
            f"""message {name} {{ {self._enum()}
                message N {{ {self._fields(types, 3)} }}
                {self._fields(types, 14)} }}"""
            for name in self._names
        )
        imports = "".join(f'import "{it.name}"; ' for it in KNOWN_FILES)
        syntax = f'syntax = "proto{2 + self._is_proto3}"; package {package}.deep;'
        return "\n".join([syntax, imports, *messages])

    def _enum(self) -> str:
        numbers = [0, *self._random.sample([1, 2, 300, -1, 2**31 - 1, -(2**31)], 3)]
        return f"enum E {{ {' '.join(f'V{at} = {it};' for at, it in enumerate(numbers))} }}"

    def _fields(self, types: list[str], most: int) -> str:
        random = self._random
        numbers = random.sample([*range(1, 20), 2047, 2048, 2**29 - 1], random.randint(1, most))
        lines = []
        while numbers:
            if random.random() < 0.12:
                members = [numbers.pop() for _ in range(min(3, len(numbers)))]
                body = " ".join(f"{self._type(types)} f{it} = {it};" for it in members)
                lines.append(f"oneof o{members[0]} {{ {body} }}")
            else:
                lines.append(self._field(types, numbers.pop()))
        return "\n".join(lines)

    def _field(self, types: list[str], number: int) -> str:
        random, kind = self._random, self._type(types)
        label = random.choice(["optional", "repeated", "" if self._is_proto3 else "optional"])
        if random.random() < 0.15:
            key = random.choice([*_INTEGERS, "bool", *["string"] * 5])
            return f"map<{key}, {kind}> f{number} = {number};"
        if not self._is_proto3 and random.random() < 0.1:
            return f"{label} group G{number} = {number} {{ {self._fields(types, 2)} }}"
        can_pack = label == "repeated" and kind in [*_INTEGERS, "bool", "float", "double", "E"]
        packing = f" [packed = {random.choice(['true', 'false'])}]" * can_pack
        return f"{label} {kind} f{number} = {number}{packing};"

    def _type(self, types: list[str]) -> str:
        choices: list[list[str]] = [
            list(_INTEGERS),
            list(_SCALARS),
            types,
            _KNOWN_TYPES,
            list(_KNOWN_COLUMNS),
        ]
        return self._random.choice(self._random.choice(choices))


def _is_map(field: Any) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def _is_wrapper(descriptor: Any) -> bool:
    return descriptor.file.name in ("google/protobuf/wrappers.proto", "google/type/decimal.proto")


def _column(field: Any) -> str:
    if (message := field.message_type) is None:
        column = (_INTEGERS | _SCALARS | {"enum": ("text",)})[_KINDS[field.type]][0]
    elif _is_wrapper(message):
        column = _column(message.fields[0])
    else:
        column = _KNOWN_COLUMNS.get(message.full_name, "jsonb")
    return f"{column}[]" if field.is_repeated and column != "jsonb" else column


def _scalar(random: Random, field: Any) -> Any:
    kind = _KINDS[field.type]
    if kind == "enum":
        unnamed = [77] * (not field.enum_type.is_closed)
        return random.choice([it.number for it in field.enum_type.values] + unnamed)
    return integer(random, *_INTEGERS[kind][1:]) if kind in _INTEGERS else _SCALARS[kind][1](random)


def _known_fields(random: Random, name: str) -> dict[str, Any]:
    """For the types that do not allow every number in their fields."""
    nanos = 1000 * integer(random, 0, 999999)
    match name:
        case "google.protobuf.Timestamp":
            return {"seconds": integer(random, FIRST_SECOND, LAST_SECOND), "nanos": nanos}
        case "google.protobuf.Duration":
            sign = random.choice([-1, 1])
            return {"seconds": sign * integer(random, 0, 315576000000), "nanos": sign * nanos}
        case "google.type.Date":
            limits = {"year": 9999, "month": 12, "day": 28}
            return {part: integer(random, 1, most) for part, most in limits.items()}
        case "google.type.TimeOfDay":
            limits = {"hours": 23, "minutes": 59, "seconds": 59}
            return {part: integer(random, 0, it) for part, it in limits.items()} | {"nanos": nanos}
        case "confluent.type.Decimal":
            return {
                "value": random.randbytes(random.randint(0, 20)),
                "scale": integer(random, -5, 30),
            }
    return {}


def _fill(random: Random, message: Any, depth: int) -> None:
    message.SetInParent()
    if known := _known_fields(random, message.DESCRIPTOR.full_name):
        message.MergeFrom(type(message)(**known))
        return
    for field in message.DESCRIPTOR.fields:
        if random.random() < 0.3 or (field.message_type is not None and depth >= DEEPEST_VALUE):
            continue
        target = getattr(message, field.name)
        for _ in range(random.randint(1, 3) if field.is_repeated else 1):
            if _is_map(field):
                key, item = field.message_type.fields
                if item.message_type is not None:
                    _fill(random, target[_scalar(random, key)], depth + 1)
                else:
                    target[_scalar(random, key)] = _scalar(random, item)
            elif field.message_type is not None:
                _fill(random, target.add() if field.is_repeated else target, depth + 1)
            elif field.is_repeated:
                target.append(_scalar(random, field))
            else:
                setattr(message, field.name, _scalar(random, field))


def _read(message: Any) -> Any:
    fields = {
        it.name: _read_field(it, getattr(message, it.name))
        for it in message.DESCRIPTOR.fields
        if not it.has_presence or message.HasField(it.name)
    }
    if _is_wrapper(message.DESCRIPTOR) or message.DESCRIPTOR.file.name.endswith("/struct.proto"):
        return next(iter(fields.values()), None)
    match message.DESCRIPTOR.full_name:
        case "google.protobuf.Timestamp":
            return message.ToDatetime()
        case "google.protobuf.Duration":  # merging may have given its parts different signs
            return timedelta(seconds=message.seconds, microseconds=message.nanos // 1000)
        case "google.type.Date":
            return date(**fields)
        case "google.type.TimeOfDay":
            return time(message.hours, message.minutes, message.seconds, message.nanos // 1000)
        case "confluent.type.Decimal":
            return Decimal(f"{int.from_bytes(message.value, signed=True)}e{-message.scale}")
    return fields


def _read_field(field: Any, value: Any) -> Any:
    if _is_map(field):
        item = field.message_type.fields_by_name["value"]
        return {
            key if isinstance(key, str) else str(key).lower(): _read_one(item, value[key])
            for key in value
        }
    return [_read_one(field, it) for it in value] if field.is_repeated else _read_one(field, value)


def _read_one(field: Any, value: Any) -> Any:
    if (enum := field.enum_type) is not None:
        if enum.full_name == "google.protobuf.NullValue":
            return None
        return enum.values_by_number[value].name if value in enum.values_by_number else value
    return value if field.message_type is None else _read(value)
