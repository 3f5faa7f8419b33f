"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    print()
    for line in (header, ["-" * width for width in widths], *cells):
        print("  " + "   ".join(map(str.ljust, line, widths)).rstrip())
    print()
