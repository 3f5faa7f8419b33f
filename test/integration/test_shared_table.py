"""lww.verify judges a table by all of its sinks."""

import pytest

from harness.topic import Record


def create_sink(db, name, topic, **settings):
    source = {"server": "kafka", "topics": [topic.name], "version_columns": ["version"]}
    db.call("create_sink", name, target="users", deleted_when="value.deleted", **source, **settings)


def send(topic, *values):
    topic.produce(Record(it, key={"id": it["id"]}) for it in values)


def problems(db, *sinks):
    """Each of the sinks must find the same."""
    found = []
    for sink in sinks:
        db.wait_for(sink)
    for sink in sinks:
        found.append({key["id"]: problem for key, problem in db.call("verify", sink)})
    assert found[1:] == found[:-1]
    return found[0]


@pytest.fixture(autouse=True)
def users(db):
    db.execute("""CREATE TABLE users (id int PRIMARY KEY, version int, name text, city text,
                                      made timestamptz DEFAULT now())""")


@pytest.mark.parametrize("mode", ["patch", "upsert"])
def test_verify_puts_a_row_together_from_sinks_that_share_its_columns(db, kafka, mode):
    names, cities = kafka.create_topic(), kafka.create_topic()
    create_sink(db, "names", names, mode=mode, exclude=["city"])
    create_sink(db, "cities", cities, mode=mode, exclude=["name"])
    send(names, *({"id": it, "version": 1, "name": "Ada"} for it in (1, 2, 3, 4)))
    send(cities, *({"id": it, "version": 3, "city": "Oslo"} for it in (1, 2, 5)))
    send(cities, *({"id": it, "version": 2, "deleted": True} for it in (2, 3)))

    assert problems(db, "names", "cities") == {}
    assert db.rows("SELECT id, name, city FROM users ORDER BY id") == [
        (1, "Ada", "Oslo"),
        (2, None, "Oslo"),
        (4, "Ada", None),
        (5, None, "Oslo"),
    ]

    db.execute("UPDATE users SET name = 'Eve' WHERE id = 1")
    db.execute("DELETE FROM users WHERE id = 5")
    assert problems(db, "names", "cities") == {1: "different", 5: "missing"}


def test_verify_takes_the_records_that_only_when_leaves_to_another_sink(db, topic):
    create_sink(db, "north", topic, only_when="value.city = 'Oslo'")
    create_sink(db, "south", topic, only_when="value.city <> 'Oslo'")
    send(topic, *({"id": it, "version": 1, "city": "Oslo"} for it in (1, 2)))
    send(topic, *({"id": it, "version": 2, "city": "Rome"} for it in (2, 3)))

    assert problems(db, "north", "south") == {}

    db.execute("UPDATE users SET city = 'Bern' WHERE id = 2")
    db.execute("INSERT INTO users VALUES (4, 1)")
    assert problems(db, "north", "south") == {2: "different", 4: "unverifiable"}
