"""The three kinds of error, and how a sink's trouble stays its own."""

import itertools

import pytest

from checks import assert_catches_up, counters, ids, offsets, placed, send_and_wait, status_once
from harness import orders
from harness.polling import eventually


def add_trigger(db, body, table="orders"):
    db.execute(
        f"CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; "
        "RETURN NEW; END$$"
    )
    db.execute(f"CREATE TRIGGER hook BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION hook()")


def worker_waits_on(db, kind):
    query = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
               AND application_name = 'lww_sink' AND %s IN (wait_event_type, wait_event)"""
    return db.value(query, kind)


@pytest.fixture
def bystander(db, kafka):
    """Checks that another sink of the same worker still gets its records."""
    topic = kafka.create_topic()
    orders.create_sink(db, topic, name="bystander")
    numbers = itertools.count()

    def check():
        number = next(numbers)
        send_and_wait(db, topic, placed(number), "bystander")
        assert number in ids(db, "bystander")

    return check


@pytest.mark.parametrize(
    ("sqlstate", "state", "parked"),
    [("22003", "running", 1), ("40P01", "retrying", 0), ("42P01", "failed", 0)],
)
def test_an_errors_class_decides_between_parking_retrying_and_failing(
    db, topic, bystander, sqlstate, state, parked
):
    orders.create_sink(db, topic)
    add_trigger(db, f"IF NEW.id = 2 THEN RAISE 'no luck' USING ERRCODE = '{sqlstate}'; END IF")

    orders.send(topic, placed(1, 2, 3))

    eventually(lambda: db.status("orders"), lambda it: it["parked_now"] or it["last_error"])
    assert status_once(db, state)["parked_now"] == parked
    bystander()

    db.execute("DROP TRIGGER hook ON orders")
    db.call("resume", "orders")
    db.call("retry", "orders")
    assert_catches_up(db, placed(1, 2, 3))


def test_the_wait_before_a_retry_doubles_each_time(db, topic):
    orders.create_sink(db, topic)
    db.execute("CREATE SEQUENCE attempts; CREATE SEQUENCE before_ms; CREATE SEQUENCE after_ms")
    now_ms = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
    add_trigger(
        db,
        f"""CASE nextval('attempts') WHEN 5 THEN PERFORM setval('before_ms', {now_ms});
                WHEN 6 THEN PERFORM setval('after_ms', {now_ms}); RETURN NEW; ELSE END CASE;
            RAISE 'full' USING ERRCODE = 'disk_full'""",
    )

    send_and_wait(db, topic, placed(1))

    waited = db.value("SELECT b.last_value - a.last_value FROM before_ms a, after_ms b")
    assert waited >= 100 * 2**4
    assert counters(db) == {"inserted": 1}


def test_in_a_deadlock_the_worker_yields_and_parks_nothing(db, topic):
    orders.create_sink(db, topic)
    add_trigger(db, "PERFORM pg_advisory_xact_lock(NEW.id)")

    with db.session() as user, user.transaction():
        user.execute("SELECT pg_advisory_xact_lock(2)")
        orders.send(topic, placed(1, 2))
        eventually(lambda: worker_waits_on(db, "Lock"), interval=0.005)
        user.execute("LOCK orders")

    assert_catches_up(db, placed(1, 2))
    assert counters(db) == {"inserted": 2}


@pytest.mark.parametrize("lock", ["LOCK orders", "INSERT INTO orders VALUES (1, 'mine', 0)"])
def test_a_locked_sink_names_who_is_in_its_way_and_stalls_no_other(db, topic, bystander, lock):
    orders.create_sink(db, topic)
    db.wait_for("orders")

    with db.session() as user, user.transaction():
        user.execute(lock)
        orders.send(topic, placed(1))

        assert status_once(db, "retrying")["blocked_by"] == [user.value("SELECT pg_backend_pid()")]
        bystander()
        assert offsets(db) == {0: 0}
        db.call("pause", "orders")

    db.call("resume", "orders")
    assert_catches_up(db, placed(1))
    assert db.status("orders")["blocked_by"] == []


def test_a_sink_that_turns_slow_stalls_no_other_and_can_be_paused(db, topic, bystander):
    orders.create_sink(db, topic)
    add_trigger(db, "PERFORM pg_sleep(0.5)")

    orders.send(topic, placed(*range(500)))
    eventually(lambda: worker_waits_on(db, "PgSleep"))

    bystander()
    eventually(lambda: ids(db))
    assert db.status("orders")["state"] == "running"
    db.execute("SET lock_timeout = '30 s'")
    db.call("pause", "orders")

    db.execute("DROP TRIGGER hook ON orders")
    db.call("resume", "orders")
    db.wait_for("orders")
    assert counters(db) == {"inserted": 500}
