"""A change to the table or to the records is followed, or fails the sink with its cause."""

from checks import ids, placed, send_and_wait, status_once
from harness import orders
from harness.topic import Record

COLOURED = Record({"id": 2, "version": 1, "status": "paid", "colour": "red"})


def start(db, topic, **extra):
    orders.create_sink(db, topic, **extra)
    send_and_wait(db, topic, placed(1))


def test_columns_are_dropped_added_renamed_and_retyped_with_no_restart(db, topic):
    start(db, topic)
    worker = db.status("orders")["pids"]

    db.execute("ALTER TABLE orders DROP status, ADD colour text, ADD size int")
    topic.produce([COLOURED])
    db.wait_for("orders")
    db.execute("ALTER TABLE orders RENAME version TO revision")
    db.execute("ALTER TABLE orders ALTER size TYPE numeric")
    db.execute("ALTER TABLE orders RENAME TO purchases")
    topic.produce([Record({"id": 3, "version": 4, "size": 1.5})])
    db.wait_for("orders")

    rows = db.rows("SELECT id, revision, colour, size FROM purchases ORDER BY id")
    assert rows == [(1, 1, None, None), (2, 1, "red", None), (3, 4, None, 1.5)]
    assert db.status("orders")["pids"] == worker


def test_a_sink_goes_on_after_a_truncate_and_fails_with_the_cause_after_a_drop(db, topic):
    start(db, topic)

    db.execute("TRUNCATE orders")
    send_and_wait(db, topic, placed(2))
    assert ids(db) == [2]

    db.execute("DROP TABLE orders")
    assert "table has been dropped" in status_once(db, "failed")["last_error"]


def test_a_new_field_is_listed_until_it_has_a_column_which_a_replay_then_fills(db, topic):
    start(db, topic)
    topic.produce([COLOURED])
    db.wait_for("orders")
    assert db.status("orders")["ignored_fields"] == ["colour"]

    db.execute("ALTER TABLE orders ADD colour text")
    db.call("seek", "orders", start_from="earliest")
    db.wait_for("orders")

    assert db.rows("SELECT id, colour FROM orders ORDER BY id") == [(1, None), (2, "red")]
    assert db.status("orders")["ignored_fields"] == []


def test_a_new_field_can_stop_the_sink_until_it_has_a_column(db, topic):
    start(db, topic, on_new_field="stop")
    topic.produce([COLOURED])
    assert 'new field, "colour"' in status_once(db, "failed")["last_error"]
    assert ids(db) == [1]

    db.execute("ALTER TABLE orders ADD colour text")
    db.call("resume", "orders")
    db.wait_for("orders")

    assert db.value("SELECT colour FROM orders WHERE id = 2") == "red"


def test_the_worker_of_an_ordinary_role_can_add_a_column_for_a_new_field(db, topic, new_owner):
    owner = new_owner(db)
    start(owner, topic, on_new_field="add")

    topic.produce([COLOURED])
    owner.wait_for("orders")

    assert db.rows("SELECT id, colour FROM orders ORDER BY id") == [(1, None), (2, "red")]
