"""The target tables, and the SQL that makes up a row from a change's `key` and `version`."""

from typing import NamedTuple

from harness.orders import STATUSES


class Column(NamedTuple):
    name: str
    type: str
    expression: str


class Table(NamedTuple):
    columns: tuple[Column, ...]
    constraints: str = "PRIMARY KEY (id)"
    hash_partitions: int = 0

    @property
    def names(self) -> list[str]:
        return [it.name for it in self.columns]

    @property
    def select_list(self) -> str:
        return ", ".join(f"({it.expression})::{it.type} AS {it.name}" for it in self.columns)

    def definition(self, name: str = "target") -> str:
        columns = ", ".join(
            f"{it.name} {it.type}{' NOT NULL' * (it.name == 'version')}" for it in self.columns
        )
        table = f"CREATE TABLE {name} ({', '.join(filter(None, [columns, self.constraints]))})"
        if not self.hash_partitions:
            return table
        return f"{table} PARTITION BY HASH (id);" + "".join(
            f"""CREATE TABLE {name}_{it} PARTITION OF {name}
                FOR VALUES WITH (MODULUS {self.hash_partitions}, REMAINDER {it});"""
            for it in range(self.hash_partitions)
        )

    def with_columns(self, *columns: Column) -> "Table":
        """A column takes the place of one of its name, or else goes last."""
        by_name = {it.name: it for it in (*self.columns, *columns)}
        return self._replace(columns=tuple(by_name.values()))


def noise(of: str, seed: int) -> str:
    """SQL for a number that is not negative, looks random, and is the same in every run."""
    return f"(hashint8extended({of}, {seed}) & {2**63 - 1})"


def _filler(number: int) -> Column:
    chance = noise("version", 100 + number)
    kinds = [
        ("int", f"{chance} % 1000000"),
        ("text", f"to_hex({chance} % {2**32})"),
        ("float8", f"{chance} % 99991 / 100::float8"),
        ("boolean", f"{chance} % 2 = 0"),
    ]
    return Column(f"field_{number}", *kinds[number % len(kinds)])


_CHANCE = noise("version", 1)
# Slices of one random megabyte are quick to make, and do not compress.
_MEGABYTE = "(SELECT string_agg(sha512(int4send(n)), '') FROM generate_series(1, 16384) n)"
_TEN_KILOBYTES = f"encode(substr({_MEGABYTE}, ({_CHANCE} % 1000000)::int + 1, 5000), 'hex')"

ORDERS = Table(
    (
        Column("id", "bigint", "key"),
        Column("version", "bigint", "version"),
        Column("customer", "int", f"{_CHANCE} % 1000000"),
        Column("status", "text", f"(ARRAY{list(STATUSES)})[1 + {_CHANCE} % {len(STATUSES)}]"),
        Column("amount", "float8", f"{_CHANCE} % 99991 / 100::float8"),
        Column("created", "timestamptz", "to_timestamp(1704067200 + version)"),
        Column("paid", "boolean", f"{_CHANCE} % 7 > 1"),
        Column("note", "text", f"'leave at the door, ref ' || to_hex({_CHANCE})"),
    )
)
WIDE = ORDERS.with_columns(*map(_filler, range(len(ORDERS.columns), 100)))
LARGE = ORDERS.with_columns(Column("note", "text", _TEN_KILOBYTES))
UUID_KEYED = ORDERS.with_columns(Column("id", "uuid", "md5(key::text)"))
KEYLESS = ORDERS._replace(constraints="")
PARTITIONED = ORDERS._replace(hash_partitions=8)
CHECKED = ORDERS._replace(constraints="PRIMARY KEY (id), CHECK (amount >= 0)")
