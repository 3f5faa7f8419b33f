"""The manual's examples, so that tests run just what it prints, and expect just what it shows."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from harness.installation import CHECKOUT
from harness.postgres import Postgres
from harness.verdict import expect_equal

T = TypeVar("T")
Table = list[list[str]]  # the header, and then the rows

HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]*)|^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
RULE = re.compile(r"^ *-{3,}(\+-+)*\n", re.MULTILINE)
ROW_COUNT = re.compile(r"^\(\d+ rows?\)\n", re.MULTILINE)
FINAL_COMMENT = re.compile(r"; *-- *(.*)\n\Z")

# The values of these columns differ from run to run, so only their form is compared.
CLOCK_COLUMN = re.compile(r"\w+_seconds|(heartbeat|parked|deleted|skipped)_at")
NUMBER = re.compile(r"\d+(\.\d+)?(e-\d+)?")

# psql is to part its results by control characters, which no value holds.  A notice would come
# between a statement and its result.
END_OF_CELL, END_OF_ROW, NULL = "\x1f", "\x1e", "\x1a"
PSQL_SETTINGS = f"""\\set QUIET on
\\pset format unaligned
\\pset fieldsep '{END_OF_CELL}'
\\pset recordsep '{END_OF_ROW}'
\\pset null '{NULL}'
SET client_min_messages = error;
\\set ECHO all
"""
RESULT = re.compile(
    rf"^(?P<rows>[^\n{END_OF_ROW}]*({END_OF_ROW}.*?)??){END_OF_ROW}\(\d+ rows?\)$",
    re.MULTILINE | re.DOTALL,
)


def example(page: str, heading: str, language: str) -> str:
    """The first block of code in that language after the heading."""
    text = (CHECKOUT / "docs" / page).read_text()
    _, section = text.split(f"# {heading}\n")
    block: str = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)[0]
    return block


class Example(NamedTuple):
    heading: str  # the last one before it
    statements: str
    output: str  # the block of text that follows it, if one does


class Result(NamedTuple):
    """What a statement gave."""

    table: Table
    comment: str | None  # that ends the statement's last line


def examples_of(text: str) -> list[Example]:
    """A page's blocks of SQL.  Raises if it shows output that belongs to none of them."""
    examples: list[Example] = []
    heading, end_of_sql = "", None
    for part in HEADING_OR_BLOCK.finditer(text):
        follows_sql = end_of_sql is not None and not text[end_of_sql : part.start()].strip()
        end_of_sql = part.end() if part["language"] == "sql" else None
        if part["heading"]:
            heading = part["heading"]
        elif part["language"] == "sql":
            examples.append(Example(heading, part["code"], ""))
        elif part["language"] == "text" and follows_sql:
            examples[-1] = examples[-1]._replace(output=part["code"])
        elif part["language"] == "text" or RULE.search(part["code"]):
            raise AssertionError(f"output that is no text block right after SQL:\n{part[0]}")
    return examples


def check_example(postgres: Postgres, database: str, example: Example) -> None:
    """Runs the statements in psql, and raises unless they give just what the page shows.

    A result of several columns must be in the output.  A result of one column may be there, or in
    a comment at the end of its statement.  Other comments are remarks.
    """
    shown = _tables_in(example.output)
    headers = [table[0] for table in shown]
    given = []
    for table, comment in _results_of(postgres, database, example.statements):
        header, *rows = table
        is_void = rows == [[""]]
        if len(header) > 1 or header in headers:
            given.append([["" if cell == NULL else cell for cell in row] for row in table])
        if len(header) == 1 and comment is not None and not is_void:
            values = ", ".join("NULL" if value == NULL else value for (value,) in rows)
            expect_equal(f"the result in a comment of\n{example.statements}", values, comment)
    if not _all_match(given, shown, _table_matches):
        printed = "\n\n".join("\n".join(map(" | ".join, table)) for table in given)
        raise AssertionError(f"{example.statements}\ngives\n{printed}\n\nnot\n{example.output}")


def _results_of(postgres: Postgres, database: str, statements: str) -> Iterator[Result]:
    """psql echoes each line that it reads, so a result comes right after its statement's end."""
    printed = postgres.psql(database, PSQL_SETTINGS + statements)
    for result in RESULT.finditer(printed):
        comment = FINAL_COMMENT.search(printed[: result.start()])
        table = [row.split(END_OF_CELL) for row in result["rows"].split(END_OF_ROW)]
        yield Result(table, comment[1] if comment else None)


def _tables_in(output: str) -> list[Table]:
    """psql's tables, with an empty line between them.  Rules and counts of rows are optional."""
    paragraphs = RULE.sub("", ROW_COUNT.sub("", output)).split("\n\n")
    return [
        [[cell.strip() for cell in line.split("|")] for line in paragraph.splitlines()]
        for paragraph in paragraphs
        if paragraph.strip()
    ]


def _table_matches(given: Table, shown: Table) -> bool:
    header = given[0]

    def row_matches(row: list[str], shown_row: list[str]) -> bool:
        return len(row) == len(shown_row) and all(map(_cell_matches, header, row, shown_row))

    return _all_match(given, shown, row_matches)


def _cell_matches(column: str, given: str, shown: str) -> bool:
    if CLOCK_COLUMN.fullmatch(column):
        return NUMBER.sub("0", given) == NUMBER.sub("0", shown)
    return given.startswith(shown[:-3]) if shown.endswith(" ...") else given == shown


def _all_match(given: list[T], shown: list[T], matches: Callable[[T, T], bool]) -> bool:
    return len(given) == len(shown) and all(map(matches, given, shown))
