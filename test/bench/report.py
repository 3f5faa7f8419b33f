"""Figures as Markdown on standard output.  Progress goes to standard error."""

import sys
from collections.abc import Iterable, Sequence
from statistics import median


def with_spread(values: Sequence[float], style: str) -> str:
    if not values:
        return ""
    middle = f"{median(values):{style}}"
    if len(values) == 1:
        return middle
    return f"{middle} ({min(values):{style}} to {max(values):{style}})"


def print_section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    print(f"\n### {title}\n")
    for line in (header, ["-" * width for width in widths], *cells):
        print(f"| {' | '.join(map(str.ljust, line, widths))} |")
    print()


def print_progress(text: str) -> None:
    print(text, file=sys.stderr)
