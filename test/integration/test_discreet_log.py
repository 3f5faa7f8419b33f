"""What a caller is told of a record or a password is kept out of the server's log."""

import psycopg
import pytest

from checks import status_once
from harness import orders
from harness.topic import Record

SECRET = "a customer's secret"


def assert_only_the_caller_is_told(postgres, call, message):
    start = len(postgres.log())
    with pytest.raises(psycopg.DatabaseError, match=SECRET):
        call()
    log = postgres.log()[start:]
    assert message in log
    assert SECRET not in log


def test_wait_for_does_not_log_the_record_at_which_a_sink_has_failed(postgres, db, topic):
    orders.create_sink(db, topic, on_error="stop")
    topic.produce([Record({"id": SECRET, "version": 1})])
    status_once(db, "failed")
    assert_only_the_caller_is_told(postgres, lambda: db.wait_for("orders"), '"orders" has failed')


def test_wait_for_does_not_log_the_record_that_a_sink_is_retrying(postgres, db, topic):
    orders.create_sink(db, topic)
    db.execute("""
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE '%', NEW.status USING ERRCODE = '40001'; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION refuse()""")
    topic.produce([Record({"id": 1, "version": 1, "status": SECRET})])
    status_once(db, "retrying")
    assert_only_the_caller_is_told(postgres, lambda: db.wait_for("orders", "10 ms"), "timed out")


def test_wait_for_does_not_log_a_record_that_was_parked(postgres, db, topic):
    orders.create_sink(db, topic)
    topic.produce([Record({"id": SECRET, "version": 1})])
    call = "CALL lww.wait_for('orders', topic => %s, partition => 0, kafka_offset => 0)"
    assert_only_the_caller_is_told(postgres, lambda: db.execute(call, topic.name), "been parked")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (""""sasl.mechanism" 'GSSAPI'""", "is not supported"),
        (""""client.id" 'orders'""", "is required"),
    ],
)
def test_a_server_that_is_refused_does_not_log_its_password(postgres, db, options, message):
    start = len(postgres.log())
    with pytest.raises(psycopg.DatabaseError, match=message):
        db.execute(f"""
            CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka OPTIONS ({options});
            CREATE USER MAPPING FOR PUBLIC SERVER shop OPTIONS ("sasl.password" 'sesame')""")
    log = postgres.log()[start:]
    assert message in log
    assert "sesame" not in log
