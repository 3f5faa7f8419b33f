"""Waiting for a condition, with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

DEADLINE_SECONDS = 30.0


def eventually(
    probe: Callable[[], T],
    holds: Callable[[T], object] = bool,
    *,
    timeout: float = DEADLINE_SECONDS,
    interval: float = 0.05,
) -> T:
    """Call `probe` until its result `holds` (by default, is true), and return that result."""
    deadline = time.monotonic() + timeout
    while not holds(seen := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {seen!r:.2000} after {timeout:g} s")
        time.sleep(interval)
    return seen


def eventually_equals(probe: Callable[[], T], expected: T) -> None:
    eventually(probe, lambda seen: seen == expected)
