"""A record that needs another row waits, and lands by itself once it can."""

from checks import counters
from harness.polling import eventually, eventually_equals
from harness.topic import Record


def create_family(db):
    db.execute("CREATE TABLE parents (id int PRIMARY KEY, ver bigint)")
    db.execute("CREATE TABLE children (id int PRIMARY KEY, ver int, parent int REFERENCES parents)")


def create_sink(db, table, topic=None, **extra):
    source = {"server": "kafka", "topics": [topic.name]} if topic else {}
    db.call("create_sink", table, target=table, version_columns=["ver"], **source, **extra)


def parked(db):
    return dict(db.rows("SELECT kind, count(*) FROM lww.parked GROUP BY kind"))


def test_children_read_before_their_parents_land_by_themselves_and_are_not_bad(db, kafka):
    parents, children = kafka.create_topic(), kafka.create_topic()
    count = 1200  # several of the chunks in which waiting records are retried
    children.produce(Record({"id": it, "ver": 1, "parent": it}) for it in range(count))
    children.produce([Record({"id": -1, "ver": 1})])
    create_family(db)
    create_sink(db, "parents", parents)
    create_sink(db, "children", children, on_error="stop", max_parked=0)

    db.wait_for("children")
    assert parked(db) == {"waiting": count}
    assert db.rows("SELECT id FROM children") == [(-1,)]

    parents.produce(Record({"id": it, "ver": 1}) for it in range(count))

    eventually_equals(lambda: parked(db), {})
    assert db.value("SELECT count(*) FROM children WHERE parent = id") == count
    assert counters(db, "children") == {"inserted": count + 1, "parked": count}


def test_a_sink_without_topics_has_its_waiting_records_retried_too(db):
    create_family(db)
    create_sink(db, "children")
    record = """('{"id": 1, "ver": 1, "parent": 7}', NULL, NULL, NULL, NULL, NULL, NULL)"""
    db.execute(f"SELECT lww.apply_batch('children', ARRAY[{record}::lww.record])")
    assert parked(db) == {"waiting": 1}

    db.execute("INSERT INTO parents VALUES (7)")

    eventually_equals(lambda: db.rows("SELECT * FROM children"), [(1, 1, 7)])
    assert parked(db) == {}


def test_a_row_lands_once_its_partition_has_been_created(db, topic):
    db.execute("CREATE TABLE parts (id int PRIMARY KEY, ver bigint) PARTITION BY RANGE (id)")
    db.execute("CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10)")
    topic.produce([Record({"id": 11, "ver": 1}), Record({"id": 1, "ver": 1})])
    create_sink(db, "parts", topic)
    db.wait_for("parts")
    assert parked(db) == {"waiting": 1}

    db.execute("CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (20)")

    eventually_equals(lambda: parked(db), {})
    rows = db.rows("SELECT tableoid::regclass::text, id FROM parts ORDER BY id")
    assert rows == [("low", 1), ("high", 11)]


def test_two_rows_swap_a_unique_value_by_way_of_a_third_that_arrives_last(db, topic):
    db.execute("CREATE TABLE seats (id int PRIMARY KEY, ver bigint, seat text UNIQUE)")
    db.execute("INSERT INTO seats VALUES (1, 1, 'a'), (2, 1, 'b')")
    topic.produce(
        [Record({"id": 1, "ver": 3, "seat": "b"}), Record({"id": 2, "ver": 2, "seat": "a"})]
    )
    create_sink(db, "seats", topic)
    db.wait_for("seats")
    assert parked(db) == {"waiting": 2}

    topic.produce([Record({"id": 1, "ver": 2, "seat": "aisle"})])

    eventually_equals(lambda: parked(db), {})
    assert db.rows("SELECT * FROM seats ORDER BY id") == [(1, 3, "b"), (2, 2, "a")]


def await_bound(db, sink, count):
    """The sink has stopped reading right after the last record that there is room for."""

    def is_at_bound(status):
        says_so = f"than max_buffered allows ({count})" in (status["last_error"] or "")
        return says_so and status["state"] == "retrying" and status["parked_now"] == count

    return eventually(lambda: db.status(sink), is_at_bound)


def test_a_large_child_topic_waits_at_max_buffered_and_loads_as_its_parents_come(db, kafka):
    parents, children = kafka.create_topic(), kafka.create_topic()
    count, bound = 3000, 300
    children.produce(Record({"id": it, "ver": 1, "parent": it % 100}) for it in range(count))
    create_family(db)
    create_sink(db, "parents", parents)
    create_sink(db, "children", children, max_buffered=bound)

    assert await_bound(db, "children", bound)["lag"] == count - bound

    parents.produce(Record({"id": it, "ver": 1}) for it in range(100))

    db.wait_for("children")
    eventually_equals(lambda: db.value("SELECT count(*) FROM children"), count)
    assert (parked(db), db.status("children")["last_error"]) == ({}, None)


def test_a_sink_that_waits_for_its_own_later_records_gives_the_statement_that_makes_room(db, kafka):
    topic = kafka.create_topic(partitions=1)
    db.execute("CREATE TABLE staff (id int PRIMARY KEY, ver int, boss int REFERENCES staff)")
    topic.produce(Record({"id": it, "ver": 1, "boss": 0}) for it in [*range(1, 20), 0])
    create_sink(db, "staff", topic, max_buffered=5)

    db.execute(await_bound(db, "staff", 5)["last_error"].partition("make room: ")[2])

    eventually_equals(lambda: db.value("SELECT count(*) FROM staff"), 20)


def test_records_from_the_future_count_against_max_buffered_and_the_sink_says_so(db, kafka):
    topic = kafka.create_topic(partitions=1)
    db.execute("CREATE TABLE clocks (id int PRIMARY KEY, ver timestamptz)")
    years = (2999, 2001, 2999, 2001, 2999, 2001)
    topic.produce(Record({"id": n, "ver": f"{it}-01-01"}) for n, it in enumerate(years))
    create_sink(db, "clocks", topic, max_buffered=2)

    assert "a time far ahead" in await_bound(db, "clocks", 2)["last_error"]
    assert db.rows("SELECT id FROM clocks ORDER BY id") == [(1,), (3,)]

    db.execute("SELECT lww.discard('clocks', ARRAY(SELECT id FROM lww.parked))")

    eventually_equals(lambda: db.value("SELECT count(*) FROM clocks"), 3)
