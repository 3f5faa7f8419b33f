"""Random scalars that favour the edges, and the JSON that stands for a decoded value."""

import base64
import json
import math
import struct
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random
from typing import Any, TypedDict
from uuid import UUID

RECORDS_PER_CASE = 12
FIRST_SECOND = -62135596800  # of the year 1
LAST_SECOND = 253402300799  # of the year 9999

_ODD_FLOATS = [0.0, -0.0, 1.5, math.nan, math.inf, -math.inf]


class Case(TypedDict):
    schemas: list[dict[str, str]]  # the ways of giving one schema to a sink
    columns: dict[str, str]  # a type for each field
    records: list[bytes]
    rows: list[str]  # as JSON; "whole" is the whole record


def integer(random: Random, least: int, most: int) -> int:
    of_any_length = random.choice([-1, 1]) * random.getrandbits(random.randint(1, 64))
    chosen = random.choice([least, most, 0, of_any_length, random.randint(least, most)])
    return min(max(chosen, least), most)


def text(random: Random) -> str:
    length = random.choice([0, 1, 2, 5, 9, 130, 1100])
    return "".join(random.choices("ab1 {}[],'\"\\\n\t\x01\x7fé€😀", k=length))


def blob(random: Random) -> bytes:
    return random.randbytes(random.choice([0, 1, 2, 3, 200]))


# Two printers may differ on a number that is halfway between two floats.  None of these is.
def float32(random: Random) -> float:
    usual = float(f"{random.randint(-999999, 999999)}e{random.randint(-30, 0)}")
    return random.choice([usual, usual, random.choice([*_ODD_FLOATS, 3.4028234e38, 1e-45])])


def float64(random: Random) -> float:
    usual = random.uniform(-1000, 1000) * 10.0 ** random.randint(-300, 0)
    edges = [*_ODD_FLOATS, 1.7976931348623157e308, 5e-324]
    return random.choice([usual, usual, random.choice(edges)])


def row_json(whole: dict[str, Any], columns: dict[str, str]) -> str:
    """What jsonb_populate_record turns into the expected row."""
    typed = {
        name: _with_hex(whole[name]) if column.startswith("bytea") else whole[name]
        for name, column in columns.items()
        if name in whole
    }
    return _json(typed | {"whole": whole})


def _with_hex(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_hex(it) for it in value]
    return None if value is None else f"\\x{value.hex()}"


def _json(value: object) -> str:
    match value:
        case dict():
            return "{" + ",".join(f"{_json(key)}:{_json(it)}" for key, it in value.items()) + "}"
        case list():
            return "[" + ",".join(map(_json, value)) + "]"
        case float():
            return _float_json(value)
        case Decimal():
            return f"{value:f}"
        case bytes():
            return _json(base64.b64encode(value).decode())
        case datetime():
            seconds = value.replace(microsecond=0, tzinfo=None).isoformat()
            return _json(f"{seconds}{_fraction(value.microsecond)}+00:00")
        case time():
            return _json(datetime.combine(date.min, value) - datetime.min)
        case timedelta():
            seconds_in_all, micros = divmod(abs(value) // timedelta.resolution, 10**6)
            minutes, second = divmod(seconds_in_all, 60)
            sign = "-" * (value < timedelta())
            return _json(f"{sign}{minutes // 60:02}:{minutes % 60:02}:{second:02}.{micros:06}")
        case date() | UUID():
            return _json(str(value))
    return json.dumps(value)


def _fraction(microseconds: int) -> str:
    return f".{microseconds:06}".rstrip(".0")


def _float_json(number: float) -> str:
    """A number that fits 32 bits came from them, and has the fewest digits that give them."""
    if not math.isfinite(number):
        return f'"{json.dumps(number)}"'
    if abs(number) < 3.41e38 and _narrowed(number) == number:
        candidates = (float(f"{number:.{digits}g}") for digits in range(1, 10))
        number = next(it for it in candidates if _narrowed(it) == number)
    return repr(number)


def _narrowed(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])
