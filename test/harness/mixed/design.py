"""A table with features that are chosen at random, and its sinks.

Every table has the columns id, ver, a, b, tag and ref, which records have as fields.  They also
have the field tier, whose column may be added later.
"""

import random
from dataclasses import dataclass, field

KEYS = range(12)
HIGH_KEYS = range(6, 12)  # those of the partition that may be detached
LOW_BOUNDS = f"FOR VALUES FROM ({KEYS.start}) TO ({HIGH_KEYS.start})"
HIGH_BOUNDS = f"FOR VALUES FROM ({HIGH_KEYS.start}) TO ({HIGH_KEYS.stop})"
COLUMNS = ("ver", "a", "b", "tag", "ref")
START = "2024-01-01T00:00"  # a version that is a time is so many seconds after this
ACTIONS = ("CASCADE", "CASCADE", "CASCADE", "SET NULL", "NO ACTION", "RESTRICT")

# How two sinks share a table.
BY_TOPIC = "each has a topic"
BY_CONDITION = "only_when splits one topic"
BY_COLUMN = "each excludes the other's column"


@dataclass(eq=False)
class Table:
    name: str
    mode: str
    has_key: bool = True  # only a log may lack one
    is_timed: bool = False  # the version is a time in whole seconds, and else a counter
    is_soft: bool = False
    is_partitioned: bool = False
    checks_b: bool = False
    requires_a: bool = False
    has_unique_tag: bool = False
    parent: "Table | None" = None
    on_delete: str = "NO ACTION"
    sharing: str | None = None

    # What DDL has done so far.  Columns go by their first names.
    names: dict[str, str] = field(default_factory=dict)
    scales: dict[str, int] = field(default_factory=dict)
    has_tier: bool = False
    is_detached: bool = False

    @property
    def takes_greatest(self) -> bool:
        return self.mode in ("upsert", "patch")

    @property
    def sinks(self) -> list[str]:
        return [f"{self.name}_{it}" for it in ("first", "second")[: 2 if self.sharing else 1]]

    @property
    def judged_columns(self) -> list[str]:
        """A replay fills a new column, unless what it brings counts only once."""
        return [*COLUMNS, *["tier"] * (self.has_tier and self.takes_greatest)]

    def topic_of(self, sink: str) -> str:
        return sink if self.sharing == BY_TOPIC else self.sinks[0]

    def column(self, first_name: str) -> str:
        return self.names.get(first_name, first_name)

    def definition(self) -> list[str]:
        parent = self.parent
        columns = [
            "id int" + " PRIMARY KEY" * self.has_key,
            "ver timestamptz" if self.is_timed else "ver int",
            "a text" + " NOT NULL" * self.requires_a,
            "b int" + " CHECK (b >= 0)" * self.checks_b,
            "tag text" + " UNIQUE" * self.has_unique_tag,
            f"ref int REFERENCES {parent.name} ON DELETE {self.on_delete}" if parent else "ref int",
            *["gone boolean"] * self.is_soft,
        ]
        table = f"CREATE TABLE {self.name} ({', '.join(columns)})"
        if not self.is_partitioned:
            return [table]
        return [
            f"{table} PARTITION BY RANGE (id)",
            f"CREATE TABLE {self.name}_low PARTITION OF {self.name} {LOW_BOUNDS}",
            f"CREATE TABLE {self.name}_high PARTITION OF {self.name} {HIGH_BOUNDS}",
        ]

    def entry(self, first_name: str) -> dict[str, str]:
        """The column's entry in `columns`, as the table is now."""
        entry = {"path": f"value.{first_name}"}
        if first_name in self.scales:
            entry["expr"] = f"$1::bigint * {self.scales[first_name]}"
        if first_name == "b" and self.mode == "sequence":
            entry["combine"] = "sum"
        return entry

    def excluded_by(self, sink: str) -> str | None:
        return ("b", "a")[self.sinks.index(sink)] if self.sharing == BY_COLUMN else None

    def settings(self, sink: str) -> dict[str, object]:
        """The arguments of create_sink, as the table is now."""
        excluded = self.excluded_by(sink)
        settings: dict[str, object] = {"target": self.name, "mode": self.mode}
        entries = {
            self.column(it): self.entry(it)
            for it in COLUMNS
            if it != excluded and self.entry(it) != {"path": f"value.{self.column(it)}"}
        }
        if entries:
            settings["columns"] = entries
        if self.mode != "append":
            settings |= {"version_columns": [self.column("ver")], "deleted_when": "value.deleted"}
        if self.is_soft:
            settings["soft_delete"] = "gone"
        if excluded:
            settings["exclude"] = [self.column(excluded)]
        if self.sharing == BY_CONDITION:
            settings["only_when"] = f"value.lane = {self.sinks.index(sink)}"
        return settings

    def query(self) -> str:
        """For the key, the judged columns in the records' own terms, and the soft delete."""

        def read(first_name: str) -> str:
            name = self.column(first_name)
            if first_name == "ver" and self.is_timed:
                return f"extract(epoch FROM {name} - '{START}Z')"
            return f"{name} / {self.scales[first_name]}.0" if first_name in self.scales else name

        columns = ", ".join(map(read, self.judged_columns))
        return f"SELECT id, {columns}, {'gone' if self.is_soft else 'false'} FROM {self.name}"


def random_family(chance: random.Random, prefix: str) -> list[Table]:
    """One to three tables, each a child of the one before."""
    names = ("top", "child", "grandchild")[: chance.choice((1, 1, 2, 2, 3))]
    tables: list[Table] = []
    for name in names:
        table = _random_table(chance, f"{prefix}_{name}", is_last=name == names[-1])
        if tables:
            table.parent, table.on_delete = tables[-1], chance.choice(ACTIONS)
        tables.append(table)
    return tables


def _random_table(chance: random.Random, name: str, is_last: bool) -> Table:
    """Only the last has a unique column: with children too, waits could run in a circle."""

    def one_in(n: int) -> bool:
        return chance.randrange(n) == 0

    modes = ("upsert", "upsert", "upsert", "patch", "patch", "sequence", *["append"] * is_last)
    table = Table(name, chance.choice(modes), checks_b=one_in(2), is_partitioned=one_in(3))
    table.has_key = table.mode != "append" or one_in(2)
    table.is_soft = table.mode != "append" and one_in(4)
    if table.takes_greatest:
        table.is_timed = one_in(2)
        table.has_unique_tag = is_last and not table.is_partitioned and one_in(3)
        if one_in(3):
            table.sharing = chance.choice(
                (BY_TOPIC, BY_CONDITION, *[BY_COLUMN] * (table.mode == "patch"))
            )
    table.requires_a = table.sharing != BY_COLUMN and one_in(3)
    return table
