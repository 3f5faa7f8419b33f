"""A sink that does not fit its records says so early, and loses none of them."""

import time

import pytest

from checks import counters, ids, offsets, placed, status_once
from harness import orders
from harness.polling import eventually_equals
from harness.process import reserved_port
from harness.topic import Record


def warnings(db):
    return [it for it in db.notices if it.startswith("WARNING")]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_mistyped_only_when_stops_the_sink_and_what_it_skipped_is_read_again(db, kafka, workers):
    topic = kafka.create_topic(partitions=2)
    orders.send(topic, placed(-1, -2, -3))
    orders.create_sink(
        db, topic, only_when="value.state = 'placed'", start_from="latest", workers=workers
    )
    start = offsets(db)
    orders.send(topic, placed(*range(600)))
    db.wait_for("orders")
    db.call("pause", "orders")
    db.call("resume", "orders")

    orders.send(topic, placed(*range(600, 1200)))

    assert "only_when tests value.state, which is absent" in status_once(db, "failed")["last_error"]
    assert offsets(db) == start
    db.call("alter_sink", "orders", only_when="value.status = 'placed'")
    db.call("resume", "orders")
    db.wait_for("orders")
    assert ids(db) == list(range(1200))


def test_a_record_from_the_future_lands_by_itself_when_its_time_has_come(db, topic):
    db.execute("CREATE TABLE clocks (id int PRIMARY KEY, at timestamptz)")
    source = {"server": "kafka", "topics": [topic.name], "version_columns": ["at"]}
    db.call("create_sink", "clocks", target="clocks", max_future="1 s", on_error="stop", **source)
    db.wait_for("clocks")

    topic.produce([Record({"id": 1, "at": db.value("SELECT (now() + '8 s')::text")})])

    eventually_equals(lambda: counters(db, "clocks"), {"parked": 1, "inserted": 1})
    assert db.rows("SELECT at <= now() + '1 s' FROM clocks") == [(True,)]
    assert db.status("clocks")["parked_now"] == 0


def test_create_sink_and_alter_sink_say_what_they_would_park_but_not_in_the_log(
    db, postgres, topic
):
    orders.send(topic, placed(1, 2))
    topic.produce([Record({"id": 1, "version": 2, "deleted": True})])
    topic.produce([Record({"id": "unheard-of", "version": 1})])

    orders.create_sink(db, topic, deleted_when=None, paused=True)
    db.call("alter_sink", "orders", deleted_when="value.deleted")
    db.call("alter_sink", "orders", only_when="value.staus = 'placed'")
    db.call("alter_sink", "orders", only_when="value.status = 'placed'")

    created, mended, delete_mistyped, mistyped, delete_untested = warnings(db)
    assert "would park 2 of 4" in created
    assert "looks like a delete" in created
    assert "would park 1 of 4" in mended
    assert "offset 3" in mended
    assert "unheard-of" in mended
    assert "would take none" in mistyped
    assert "beside value.status" in mistyped
    for warning in (delete_mistyped, delete_untested):  # it lacks the field of only_when
        assert "would park 1 of 4" in warning
        assert "offset 2" in warning
    assert "unheard-of" not in postgres.log()
    assert (ids(db), db.status("orders")["parked_now"]) == ([], 0)


def test_alter_sink_does_not_wait_for_a_broker_that_is_gone(db, topic):
    orders.create_sink(db, topic, paused=True)
    with reserved_port() as port:
        db.execute(f"""ALTER SERVER kafka OPTIONS (SET "bootstrap.servers" '127.0.0.1:{port}')""")
        began = time.monotonic()
        db.call("alter_sink", "orders", max_parked=1)

        assert time.monotonic() - began < 5
    assert warnings(db) == []
