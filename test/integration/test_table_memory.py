"""What a table has read stays with it, and what it lacks is read again."""

import psycopg
import pytest

from checks import ids, placed, status_once
from harness import orders
from harness.model import Change
from harness.topic import Record

BY_OFFSET = {"columns": {"version": "offset"}}


def create_log_sink(db, *topics, name="log", **extra):
    db.execute("CREATE TABLE IF NOT EXISTS log (line bigserial, n int)")
    source = {"server": "kafka", "topics": [it.name for it in topics]}
    db.call("create_sink", name, target="log", mode="append", **(source | extra))


def send(topic, *numbers):
    topic.produce(Record({"n": n}) for n in numbers)


def logged(db, sink="log"):
    db.wait_for(sink)
    return [n for (n,) in db.rows("SELECT n FROM log ORDER BY n")]


def create_next_sink(db, topic, **extra):
    source = {"server": "kafka", "topics": [topic.name]}
    db.call(
        "create_sink", "orders", target="orders", version_columns=["version"], **source, **extra
    )


@pytest.mark.parametrize("start_from", ["earliest", "2000-01-01"])
def test_the_next_sink_of_a_log_goes_on_where_the_last_one_stopped(db, topic, start_from):
    send(topic, 1, 2)
    create_log_sink(db, topic)
    assert logged(db) == [1, 2]

    db.call("drop_sink", "log")
    send(topic, 3)
    create_log_sink(db, name="heir", topics=[f"^{topic.name}$"], start_from=start_from)
    assert logged(db, "heir") == [1, 2, 3]


def test_the_next_sink_of_a_log_can_skip_ahead_and_force_starts_afresh(db, topic):
    send(topic, 1)
    create_log_sink(db, topic)
    assert logged(db) == [1]

    db.call("drop_sink", "log")
    send(topic, 2)
    create_log_sink(db, topic, start_from="latest")
    assert logged(db) == [1]

    db.call("drop_sink", "log", force=True)
    db.execute("TRUNCATE log")
    create_log_sink(db, topic)
    assert logged(db) == [1, 2]


def test_a_topic_that_is_removed_and_added_again_is_not_inserted_again(db, kafka, topic):
    other = kafka.create_topic(partitions=2)
    send(other, 1, 2)
    create_log_sink(db, topic, other)
    assert logged(db) == [1, 2]

    db.call("alter_sink", "log", topics=[topic.name])
    send(other, 3)
    assert logged(db) == [1, 2]
    db.call("alter_sink", "log", topics=[topic.name, other.name])
    assert logged(db) == [1, 2, 3]
    assert not [it for it in db.notices if it.startswith("WARNING")]


def test_a_table_without_sinks_remembers_through_a_dump(db, postgres, kafka, topic):
    changes = kafka.create_topic()
    send(topic, 1)
    create_log_sink(db, topic)
    orders.create_sink(db, changes)
    db.execute("""SELECT lww.apply('orders', '{"id": 1, "version": 9, "deleted": true}')""")
    assert logged(db) == [1]
    db.execute("SELECT lww.drop_sink(name) FROM lww.sinks")
    send(topic, 2)
    orders.send(changes, placed(1, 2))

    with postgres.new_database(with_extension=False) as copy:
        postgres.psql(copy.name, postgres.client("pg_dump", db.name))
        create_log_sink(copy, topic)
        create_next_sink(copy, changes)
        copy.wait_for("orders")
        assert (logged(copy), ids(copy)) == ([1, 2], [2])


@pytest.mark.parametrize("change", ["new partitions", "made again", None])
def test_the_next_sink_knows_the_log_whose_offsets_are_the_versions(db, kafka, topic, change):
    orders.create_sink(db, topic, **BY_OFFSET)
    orders.send(topic, placed(1, 2, 3))
    db.wait_for("orders")
    db.call("drop_sink", "orders")

    if change == "made again":
        topic.delete()
        topic = kafka.create_topic(topic.name)
    elif change == "new partitions":
        topic.add_partitions(1)
    orders.send(topic, placed(4, 5, 6, 7))
    create_next_sink(db, topic, **BY_OFFSET)

    if change is None:
        db.wait_for("orders")
        assert ids(db) == [1, 2, 3, 4, 5, 6, 7]
    else:
        assert change in status_once(db, "failed")["last_error"]
        assert ids(db) == [1, 2, 3]


@pytest.mark.parametrize("wider", ["1/2", ""])
def test_a_shard_that_is_widened_reads_what_it_has_skipped(db, topic, wider):
    orders.send(topic, placed(*range(100)))
    orders.create_sink(db, topic, shard="1/4", workers=2)
    orders.create_sink(db, topic, name="model", shard=wider)
    for sink in ("orders", "model"):
        db.wait_for(sink)
    assert len(ids(db)) < len(ids(db, "model"))

    db.call("alter_sink", "orders", shard=wider)
    db.wait_for("orders")
    assert ids(db) == ids(db, "model")


def test_a_sink_that_moves_fills_its_new_table(db, topic):
    orders.create_sink(db, topic)
    orders.send(topic, [*placed(1, 2), Change(2, 9, deleted=True)])
    db.wait_for("orders")

    orders.create_table(db, "rebuilt")
    db.call("alter_sink", "orders", target="rebuilt")
    db.wait_for("orders")
    assert ids(db, "rebuilt") == [1]


def test_a_restored_sink_keeps_its_owner_and_its_server(db, postgres, topic):
    db.execute("CREATE ROLE restored_owner LOGIN SUPERUSER")
    orders.create_sink(db, topic, paused=True)
    db.call("alter_sink", "orders", owner="restored_owner")
    dump = postgres.client("pg_dump", db.name)
    db.call("drop_sink", "orders")

    with postgres.new_database(with_extension=False) as copy:
        postgres.psql(copy.name, dump)
        with pytest.raises(psycopg.errors.DependentObjectsStillExist):
            db.execute("DROP ROLE restored_owner")
        with pytest.raises(psycopg.errors.DependentObjectsStillExist):
            copy.execute("DROP SERVER kafka CASCADE")
        copy.execute("DROP EXTENSION lww_sink CASCADE")
        db.execute("DROP ROLE restored_owner")
