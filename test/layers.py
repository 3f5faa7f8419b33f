#!/usr/bin/python3
"""Checks that the C code forms layers.  Run it after "make": test/layers.py [built checkout]

A file uses another if it includes it, or if its object needs a symbol that the other's defines.
x.c and x.h count as one file.  No folder may use a later one, and no files may form a circle.
"""

import re
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

# A folder may use itself and those before it.  One that ends in "/" includes its subfolders.
LAYERS = [
    "extension",
    "worker/relay",
    "extension/decode",
    "extension/catalog",
    "extension/registry",
    "extension/convert",
    "extension/path",
    "extension/envelope",
    "extension/map",
    "extension/store",
    "extension/rule/",
    "extension/pipeline",
    "extension/commands",
    "worker/kafka",
    "worker/runtime",
    "worker/reader",
    "worker/gate",
    "worker/committer",
    "worker/runner",
    "worker/tasks",
    "worker/commands",
    "worker",
]

ROOTS = (Path("extension"), Path("worker"))  # which are also the compiler's include paths
RELAY = Path("worker/relay")
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)

# For each file the files that it uses, each with one reason.  Both are paths without a suffix.
Uses = dict[Path, dict[Path, str]]


def find_sources(checkout: Path) -> list[Path]:
    found = (it for root in ROOTS for it in (checkout / root).rglob("*"))
    return sorted(it.relative_to(checkout) for it in found if it.suffix in (".c", ".cpp", ".h"))


def uses_by_include(checkout: Path, sources: list[Path]) -> Iterator[tuple[Path, Path, str]]:
    for source in sources:
        for name in INCLUDE.findall((checkout / source).read_text()):
            places = ((checkout / folder / name).resolve() for folder in (source.parent, *ROOTS))
            if header := next(filter(Path.exists, places), None):
                yield source, header.relative_to(checkout), f'includes "{name}"'


def symbols(object_file: Path, option: str) -> list[str]:
    command = ["nm", "--extern-only", "--no-weak", "--just-symbols", option, str(object_file)]
    return subprocess.check_output(command, text=True).split()


def uses_by_symbol(checkout: Path, program: list[Path]) -> Iterator[tuple[Path, Path, str]]:
    """Of the sources of one program.  Those that the build has left out have no object."""
    objects = {it: checkout / it.with_suffix(".o") for it in program if it.suffix != ".h"}
    built = {source: it for source, it in objects.items() if it.exists()}
    homes = {name: source for source, it in built.items() for name in symbols(it, "--defined-only")}
    for source, object_file in built.items():
        for name in symbols(object_file, "--undefined-only"):
            if name in homes:
                yield source, homes[name], f"needs {name}"


def find_uses(checkout: Path, sources: list[Path]) -> Uses:
    relay = [it for it in sources if it.is_relative_to(RELAY)]
    library = [it for it in sources if it not in relay]
    uses: Uses = defaultdict(dict)
    for user, used, how in (
        *uses_by_symbol(checkout, library),
        *uses_by_symbol(checkout, relay),
        *uses_by_include(checkout, sources),
    ):
        if user.with_suffix("") != used.with_suffix(""):
            uses[user.with_suffix("")].setdefault(used.with_suffix(""), f"{user} {how}")
    return dict(uses)


def layer_of(folder: Path, layers: Sequence[str]) -> int | None:
    for number, name in enumerate(layers):
        if folder == Path(name) or (name.endswith("/") and folder.is_relative_to(name)):
            return number
    return None


def faults_of_folders(sources: list[Path], uses: Uses, layers: Sequence[str]) -> Iterator[str]:
    numbers = {it.parent: layer_of(it.parent, layers) for it in sources}
    for folder, number in numbers.items():
        if number is None:
            yield f"{folder} is missing from LAYERS in test/layers.py"
    for user, reasons in sorted(uses.items()):
        for used, reason in reasons.items():
            own, other = numbers[user.parent], numbers[used.parent]
            if own is not None and other is not None and own < other:
                yield f"{user.parent} uses the later layer {used.parent}: {reason}"


def shortest_circle(start: Path, uses: Uses) -> list[Path]:
    """The files on the shortest way from this one back to itself; none if there is no way."""
    ways = deque([[start]])
    seen = {start}
    while ways:
        way = ways.popleft()
        for used in uses.get(way[-1], {}):
            if used == start:
                return way
            if used not in seen:
                seen.add(used)
                ways.append([*way, used])
    return []


def faults_of_files(uses: Uses) -> Iterator[str]:
    """Shows every file that is in a circle at least once."""
    shown: set[Path] = set()
    for circle in sorted((shortest_circle(it, uses) for it in sorted(uses)), key=len):
        if not shown.issuperset(circle):
            shown.update(circle)
            steps = zip(circle, [*circle[1:], circle[0]], strict=True)
            reasons = "".join(f"\n    {uses[user][used]} ({used.name})" for user, used in steps)
            yield f"these files use each other in a circle:{reasons}"


def find_faults(checkout: Path, layers: Sequence[str]) -> list[str]:
    sources = find_sources(checkout)
    # The relay's build leaves out each queue whose client library is not installed.
    for source in sources:
        is_required = source.suffix != ".h" and not source.is_relative_to(RELAY)
        if is_required and not (checkout / source.with_suffix(".o")).exists():
            return [f'{source} has not been compiled: run "make" first']
    uses = find_uses(checkout, sources)
    return [*faults_of_folders(sources, uses, layers), *faults_of_files(uses)]


def main() -> int:
    checkout = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / ".."
    faults = find_faults(checkout.resolve(), LAYERS)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
