"""Comparisons that name what differs, for checks that also run outside pytest."""

from collections.abc import Mapping

SHOWN_KEYS = 5


def expect_equal(what: str, found: object, expected: object) -> None:
    if found == expected:
        return
    if isinstance(found, Mapping) and isinstance(expected, Mapping):
        keys = [it for it in {**expected, **found} if found.get(it) != expected.get(it)]
        shown = (f"\n  {it}: {found.get(it)}, not {expected.get(it)}" for it in keys[:SHOWN_KEYS])
        raise AssertionError(f"{what}: {len(keys)} keys differ{''.join(shown)}")
    raise AssertionError(f"{what}: {found!r:.1000}, not {expected!r:.1000}")
