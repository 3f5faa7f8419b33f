"""Random Avro schemas and records.  fastavro writes each, and says what it holds."""

import io
import itertools
import json
from collections.abc import Callable
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple
from uuid import UUID

import fastavro

from oracle import values
from oracle.values import FIRST_SECOND, LAST_SECOND, Case, integer

DEEPEST_SCHEMA = 3
DEEPEST_VALUE = 6


class Type(NamedTuple):
    schema: Any
    branch: str  # what a union knows it by
    column: str
    make: Callable[[int], Any]  # of the depth, where a recursive type must end


def cases(seed: int, count: int) -> list[Case]:
    return [_case(Random(f"{seed} {it}")) for it in range(count)]


def _case(random: Random) -> Case:
    root, fields = _Types(random).record("", 0, random.randint(1, 12))
    parsed = fastavro.parse_schema(root.schema)
    columns = {name: it.column for name, it in fields.items()}
    records = []
    for _ in range(values.RECORDS_PER_CASE):
        fastavro.schemaless_writer(written := io.BytesIO(), parsed, root.make(0))
        records.append(written.getvalue())
    read = (fastavro.schemaless_reader(io.BytesIO(it), parsed) for it in records)
    return Case(
        schemas=[{"1": json.dumps(root.schema)}],
        columns=columns,
        records=[b"\0\0\0\0\1" + it for it in records],
        rows=[values.row_json(it, columns) for it in read],
    )


class _Types:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._defined: list[Type] = []
        self._open: list[Type] = []  # the records whose fields are being chosen
        self._numbers = itertools.count()
        self._taken: set[str] = set()

    def record(self, space: str, depth: int, width: int) -> tuple[Type, dict[str, Type]]:
        naming, full_name = self._name(space)
        fields: dict[str, Type] = {}

        def make(at: int) -> dict[str, Any]:
            return {name: it.make(at + 1) for name, it in fields.items()}

        record = Type({"type": "record", **naming}, full_name, "jsonb", make)
        self._open.append(record)
        for number in range(width):
            fields[f"f{number}"] = self._any(full_name.rpartition(".")[0], depth + 1)
        record.schema["fields"] = [{"name": name, "type": it.schema} for name, it in fields.items()]
        self._defined.append(self._open.pop())
        return record, fields

    def _any(self, space: str, depth: int) -> Type:
        kind = self._random.random()
        if kind < 0.08 and (records := self._visible(self._open, space)):
            return self._union([self._null(), self._random.choice(records)])
        if kind < 0.3:
            return self._union(self._branches(space, depth))
        return self._not_union(space, depth)

    def _not_union(self, space: str, depth: int) -> Type:
        random = self._random
        kind = random.choice(["record", "array", "map", "again", "named", *["scalar"] * 5])
        if kind == "again" and (earlier := self._visible(self._defined, space)):
            return random.choice(earlier)
        if kind == "named":
            self._defined.append(self._enum_or_fixed(space))
            return self._defined[-1]
        if kind in ("again", "scalar") or depth > DEEPEST_SCHEMA:
            return self._scalar()
        if kind == "record":
            return self.record(space, depth, random.randint(0, 4))[0]
        item = self._any(space, depth + 1)

        def items(at: int) -> list[Any]:
            return [item.make(at + 1) for _ in range(random.randint(0, 3) * (at < DEEPEST_VALUE))]

        if kind == "array":
            column = "jsonb" if item.column == "jsonb" or "[" in item.column else f"{item.column}[]"
            return Type({"type": kind, "items": item.schema}, kind, column, items)
        schema = {"type": kind, "values": item.schema}
        return Type(schema, kind, "jsonb", lambda at: {values.text(random): it for it in items(at)})

    def _branches(self, space: str, depth: int) -> list[Type]:
        """No two may go by one name.  One that is dropped takes along the types that it defines."""
        branches = {"null": self._null()} if self._random.random() < 0.5 else {}
        for _ in range(self._random.choice([1, 1, 2, 4])):
            before = len(self._defined)
            branch = self._not_union(space, depth + 1)
            if branches.setdefault(branch.branch, branch) is not branch:
                del self._defined[before:]
        return list(branches.values())

    def _union(self, branches: list[Type]) -> Type:
        def make(at: int) -> tuple[str, Any]:
            chosen = self._random.choice(branches) if at < DEEPEST_VALUE else branches[0]
            return chosen.branch, chosen.make(at)

        others = [it for it in branches if it.branch != "null"]
        column = others[0].column if len(others) == 1 else "jsonb"
        return Type([it.schema for it in branches], "", column, make)

    def _name(self, space: str) -> tuple[dict[str, str], str]:
        """The same short name is used in several namespaces."""
        own = self._random.choice([space, space, "a", "a.b", "c"])
        name = "T" if f"{own}.T" not in self._taken else f"T{next(self._numbers)}"
        self._taken.add(f"{own}.{name}")
        full_name = f"{own}.{name}".lstrip(".")
        ways = [{"name": name, "namespace": own}, {"name": full_name}]
        return self._random.choice(ways + [{"name": name}] * (own == space)), full_name

    def _visible(self, types: list[Type], space: str) -> list[Type]:
        """References to them.  From within a namespace, a name that has none cannot be written."""
        references = []
        for it in types:
            own, _, short = it.branch.rpartition(".")
            names = [it.branch] * bool(own) + [short] * (own == space)
            references += [it._replace(schema=name) for name in names]
        return references

    def _enum_or_fixed(self, space: str) -> Type:
        random = self._random
        naming, name = self._name(space)
        size = random.choice([0, 1, 7, 70])
        if random.random() < 0.4:
            symbols = [f"S{it}" for it in range(size + 1)]
            enum = {"type": "enum", "symbols": symbols, **naming}
            return Type(enum, name, "text", lambda _: random.choice(symbols))
        fixed = {"type": "fixed", "size": size, **naming}
        if size > 0 and random.random() < 0.5:
            return self._decimal(fixed, name, 2 * size)
        return Type(fixed, name, "bytea", lambda _: random.randbytes(size))

    def _decimal(self, base: dict[str, Any], branch: str, precision: int) -> Type:
        scale, most = self._random.randint(0, precision), 10**precision - 1
        schema = base | {"logicalType": "decimal", "precision": precision, "scale": scale}
        return Type(
            schema,
            branch,
            "numeric",
            lambda _: Decimal(f"{integer(self._random, -most, most)}e-{scale}"),
        )

    def _null(self) -> Type:
        return Type("null", "null", "text", lambda _: None)

    def _scalar(self) -> Type:
        random = self._random

        def plain(name: str, column: str, make: Callable[[], Any]) -> Type:
            return Type(random.choice([name, {"type": name}]), name, column, lambda _: make())

        def count(base: str, logical: str, column: str, least: int, beyond: int) -> Type:
            schema = {"type": base, "logicalType": logical}
            return Type(schema, base, column, lambda _: integer(random, least, beyond - 1))

        day, end = 86400, LAST_SECOND + 1
        uuid = {"type": "string", "logicalType": "uuid"}
        choices = [
            self._null(),
            plain("boolean", "boolean", lambda: random.random() < 0.5),
            plain("int", "int", lambda: integer(random, -(2**31), 2**31 - 1)),
            plain("long", "bigint", lambda: integer(random, -(2**63), 2**63 - 1)),
            plain("float", "real", lambda: values.float32(random)),
            plain("double", "float8", lambda: values.float64(random)),
            plain("bytes", "bytea", lambda: values.blob(random)),
            plain("string", "text", lambda: values.text(random)),
            count("long", "unheard-of", "bigint", -5, 5),
            count("int", "date", "date", FIRST_SECOND // day, end // day),
            count("int", "time-millis", "time", 0, day * 10**3),
            count("long", "time-micros", "time", 0, day * 10**6),
            *(
                count("long", f"{kind}-{unit}", column, FIRST_SECOND * per, end * per)
                for kind, column in [("timestamp", "timestamptz"), ("local-timestamp", "timestamp")]
                for unit, per in [("millis", 10**3), ("micros", 10**6)]
            ),
            Type(uuid, "string", "uuid", lambda _: str(UUID(bytes=random.randbytes(16)))),
            self._decimal({"type": "bytes"}, "bytes", random.randint(1, 60)),
        ]
        return random.choice(choices)
