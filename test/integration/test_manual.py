"""The manual's examples run, and give the results that it shows.  Its links lead somewhere."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.installation import CHECKOUT
from harness.manual import check_example, examples_of
from manual_scenes import SCENES, Stage

MANUAL = {it.name: it for it in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
PAGES = [*MANUAL.values(), CHECKOUT / "test/README.md"]

# These sections need more than one server, or a real connector.  They can show no results.
RUN_BY_OTHER_TESTS = {
    ("backup.md", "pg_dump"): "test_backup.py",
    ("backup.md", "A physical copy"): "test_backup.py",
    ("managed.md", "On the small server"): "test_backup.py",
    ("managed.md", "On the managed service"): "test_backup.py",
    ("debezium.md", "Add the column"): "test_debezium_live.py",
    ("debezium.md", "Create the sink where the connector stopped"): "test_debezium_live.py",
    ("debezium.md", "Set a floor and start"): "test_debezium_live.py",
}

NOISY_FUNCTION = """CREATE FUNCTION pg_temp.noisy() RETURNS int LANGUAGE plpgsql
                    AS $$ BEGIN RAISE WARNING 'hello'; RETURN 1; END $$;"""


def examples_in(page):
    return examples_of(MANUAL[page].read_text())


@pytest.mark.parametrize("page", [it for it in MANUAL if "```sql" in MANUAL[it].read_text()])
def test_the_examples_of_a_page_give_the_results_that_it_shows(postgres, db, kafka, page):
    """They run in order, in one database that has the extension and the server "shop"."""
    db.execute("ALTER SERVER kafka RENAME TO shop")
    scenes = dict(SCENES.get(page, {}))
    with ExitStack() as stack:
        stage = Stage(db, kafka, stack)
        for example in examples_in(page):
            if other_test := RUN_BY_OTHER_TESTS.get((page, example.heading)):
                assert f'"{example.heading}"' in Path(__file__).with_name(other_test).read_text()
                assert not example.output
                assert "--" not in example.statements
                continue
            if scene := scenes.pop(example.heading, None):
                scene(stage)
            check_example(postgres, db.name, stage.with_our_addresses(example))
        assert not scenes, "a scene is for a heading that has no example"
        stage.check_outcome()


def test_every_output_in_the_manual_belongs_to_an_example():
    """`examples_of` raises at one that does not, also on a page that has no SQL."""
    assert [it for page in MANUAL for it in examples_in(page) if it.output]


@pytest.mark.parametrize(
    ("statements", "rest"),
    [
        ("SELECT 1 AS a, 2 AS b;", ""),
        ("SELECT 1 AS a, 2 AS b;", "```text\na | b\n1 | 3\n```"),
        ("SELECT 1 AS a, 2 AS b;", "```text\na | b\n1 | 2\n1 | 2\n```"),
        ("SELECT 1 AS a;", "```text\na\n2\n```"),
        ("SELECT 1 AS a;", "```text\nERROR:  no such luck\n```"),
        ("SELECT 1 AS a;", "It gives:\n\n```text\na\n1\n```"),
        ("SELECT 1 AS a;", "```\n a\n---\n 1\n```"),
        ("SELECT 'one\ntwo' AS a; -- one", ""),
        ("SELECT NULL AS a; -- 1", ""),
        (f"{NOISY_FUNCTION}\nSELECT pg_temp.noisy(); -- 2", ""),
        ("SELECT 1 AS a WHERE false; -- 1", ""),
        ("SELECT NULL AS lag_seconds;", "```text\nlag_seconds\n0.5\n```"),
    ],
)
def test_a_page_fails_if_it_shows_other_results_or_shows_them_amiss(postgres, statements, rest):
    page = f"```sql\n{statements}\n```\n\n{rest}\n"
    with pytest.raises(AssertionError):
        check_example(postgres, "postgres", *examples_of(page))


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
