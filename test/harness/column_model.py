"""What partial records should give, worked out from the whole history with no product code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

REQUIRED = object()  # in place of a default: NOT NULL, and none
BEFORE_ALL = -1


class Write(NamedTuple):
    id: int
    version: int
    fields: Mapping[str, object] | None  # None is a delete


class Expected(NamedTuple):
    version: int
    deleted: bool
    any_of: dict[str, set[object]]  # by column; several if its greatest writes tie
    is_whole: bool  # one version wrote every column


def expected_rows(
    writes: Iterable[Write], defaults: Mapping[str, object], floor: int, soft: bool
) -> dict[int, Expected]:
    """Each column takes its greatest write above the floor and, unless soft, the last delete."""
    by_key = defaultdict(list)
    for write in writes:
        if write.version > floor:
            by_key[write.id].append(write)

    rows = {}
    for key, history in by_key.items():
        deleted_at = max((it.version for it in history if it.fields is None), default=BEFORE_ALL)
        counted = [
            (it.version, it.fields)
            for it in history
            if it.fields is not None and (soft or it.version > deleted_at)
        ]
        if not counted:
            continue
        version = max(at for at, _fields in counted)
        written_at = {
            name: max((at for at, fields in counted if name in fields), default=BEFORE_ALL)
            for name in defaults
        }
        any_of = {
            name: {it[name] for at, it in counted if at == written_at[name] and name in it}
            or {default}
            for name, default in defaults.items()
        }
        if {REQUIRED} not in any_of.values():
            is_whole = set(written_at.values()) == {version}
            rows[key] = Expected(version, deleted_at >= version, any_of, is_whole)
    return rows


def rivals(writes: Sequence[Write]) -> list[Write]:
    """Those that disagree in a column with another of their key and version."""
    values = defaultdict(set)
    for write in writes:
        for name, value in (write.fields or {}).items():
            values[write.id, write.version, name].add(value)
    return [
        it
        for it in writes
        if any(len(values[it.id, it.version, name]) > 1 for name in it.fields or {})
    ]
