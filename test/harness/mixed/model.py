"""The rows that a source's changes stand for.  It knows nothing of records or their delivery."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from harness.mixed.design import Table

Values = dict[str, Any]


class Change(NamedTuple):
    key: int
    version: int
    fields: Values | None  # None for a delete


def true_rows(table: Table, changes: Iterable[Change]) -> dict[int, list[Values]]:
    """By key.  `changes` are in the order in which the source made them, which settles ties."""
    by_key = defaultdict(list)
    for change in changes:
        by_key[change.key].append(change)
    return {key: rows for key, own in by_key.items() if (rows := rows_of_key(table, own))}


def rows_of_key(table: Table, changes: list[Change]) -> list[Values]:
    if not table.has_key:
        return [_apply(table, None, it) for it in changes]
    if table.mode == "sequence":
        changes = list({it.version: it for it in changes}.values())  # a number counts once
    row = None
    for change in sorted(changes, key=lambda it: (it.version, it.fields is None)):
        if change.fields is not None:
            row = _apply(table, row, change)
        elif row is not None:
            row = row | {"gone": True} if table.is_soft else None
    is_incomplete = row and table.mode == "patch" and table.requires_a and row["a"] is None
    return [] if row is None or is_incomplete else [row]


def _apply(table: Table, row: Values | None, change: Change) -> Values:
    assert change.fields is not None
    goes_on = row and (table.mode == "patch" or (table.mode == "sequence" and not row["gone"]))
    old = row if row and goes_on else dict.fromkeys(("a", "b", "tag", "ref")) | {"tier": "basic"}
    new = old | change.fields | {"ver": change.version, "gone": False}
    if table.mode == "sequence":
        terms = [it for it in (old["b"], change.fields.get("b")) if it is not None]
        new["b"] = sum(terms) if terms else None
    return new
