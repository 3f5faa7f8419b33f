"""The manual's examples run, and give the results that it shows.  Its links lead somewhere."""

import re

import pytest

from checks import placed, send_and_wait
from harness import orders
from harness.installation import CHECKOUT
from harness.manual import example

# A block of SQL, and the block of text that follows it if it prints anything.
EXAMPLE = re.compile(r"```sql\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
TABLE = re.compile(r"^.*\|.*$", re.MULTILINE)
PAGES = [CHECKOUT / "README.md", CHECKOUT / "test/README.md", *(CHECKOUT / "docs").glob("*.md")]


def examples_of(page):
    found = EXAMPLE.findall((CHECKOUT / "docs" / page).read_text())
    assert found
    return found


def cells(output):
    """Only results of several columns count, so a page need not show that of create_sink."""
    return [[cell.strip() for cell in line.split("|")] for line in TABLE.findall(output)]


@pytest.mark.parametrize(
    "page", ["mapping.md", "tables.md", "formats.md", "order.md", "patches.md"]
)
def test_the_examples_of_a_page_give_the_results_that_it_shows(postgres, db, page):
    for statements, shown in examples_of(page):
        assert cells(postgres.psql(db.name, statements)) == cells(shown), statements


@pytest.mark.parametrize("page", ["connect.md", "operate.md", "monitor.md", "audit.md"])
def test_the_examples_of_a_page_run_beside_a_sink(postgres, db, kafka, page):
    topic = kafka.create_topic(partitions=3)
    db.execute("ALTER SERVER kafka RENAME TO shop")
    orders.create_sink(db, topic, server="shop", global_versions=True)
    orders.create_table(db, "old_orders")
    send_and_wait(db, topic, placed(*range(4000)))
    for statements, _ in examples_of(page):
        script = statements.replace("{orders}", f"{{{topic.name}}}")
        postgres.psql(db.name, script.replace("topic => 'orders'", f"topic => '{topic.name}'"))
    assert len(orders.read_table(db)) == 4000


@pytest.mark.parametrize(
    ("page", "heading"),
    [
        ("debezium.md", "Set up"),
        ("mirror.md", "Mirror a database"),
        ("relay.md", "RabbitMQ, Pulsar, SQS and files"),
    ],
)
def test_the_first_example_of_a_page_runs_in_an_empty_database(postgres, db, page, heading):
    db.execute("ALTER SERVER kafka RENAME TO shop")
    assert "row" in postgres.psql(db.name, example(page, heading, "sql"))


def test_the_examples_of_going_faster_run(postgres, db):
    db.execute("ALTER SERVER kafka RENAME TO shop; CREATE FOREIGN DATA WRAPPER any_wrapper")
    db.execute("CREATE SERVER shard0 FOREIGN DATA WRAPPER any_wrapper")
    orders.create_table(db)
    postgres.psql(db.name, shard := example("scale.md", "Shards", "sql"))
    for statements, _ in examples_of("scale.md"):
        postgres.psql(db.name, statements.replace(shard, ""))
    assert db.rows("SELECT workers, shard FROM lww.sinks") == [(4, "0/2")]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings)}


def test_every_link_leads_to_a_page_and_a_heading():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            assert anchor in anchors_of(page.parent / path if path else page), (
                f"{page.name}: {link}"
            )


def test_the_reference_has_every_public_function_argument_and_view(db):
    public = "obj_description(oid) NOT LIKE 'internal%'"
    names = db.rows(f"""
        SELECT unnest(proname::text || proargnames[:pronargs]) FROM pg_proc
        WHERE pronamespace = 'lww'::regnamespace AND {public}
        UNION SELECT viewname FROM pg_views WHERE schemaname = 'lww'""")
    words = set(re.findall(r"\w+", (CHECKOUT / "docs/reference.md").read_text()))
    assert {name for (name,) in names} - words == set()
