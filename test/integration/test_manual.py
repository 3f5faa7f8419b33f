"""The manual's examples give the results that it shows."""

import re
import subprocess

import pytest

from harness.installation import CHECKOUT

# A block of SQL, and the block of text that follows it if it prints anything.
EXAMPLE = re.compile(r"```sql\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
TABLE = re.compile(r"^.*\|.*$", re.MULTILINE)


def cells(output):
    """Only results of several columns count, so a page need not show that of create_sink."""
    return [[cell.strip() for cell in line.split("|")] for line in TABLE.findall(output)]


@pytest.mark.parametrize("page", ["mapping.md", "tables.md", "formats.md", "order.md"])
def test_the_examples_of_a_page_give_the_results_that_it_shows(postgres, db, page):
    examples = EXAMPLE.findall((CHECKOUT / "docs" / page).read_text())
    psql = [postgres.bindir / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", db.name]
    environment = postgres.client_environment | {"PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}
    assert any(shown for _, shown in examples)

    for statements, shown in examples:
        ran = subprocess.run(
            psql, input=statements, env=environment, capture_output=True, text=True, check=False
        )
        assert ran.returncode == 0, ran.stderr
        assert cells(ran.stdout) == cells(shown), statements
