"""Passwords, ACLs and outages, on a broker of this file's own."""

import psycopg
import pytest

from checks import assert_catches_up, counters, placed, send_and_wait, status_once
from harness import orders
from harness.polling import eventually
from harness.secured import PASSWORD, USER, running_secured_kafka

WRONG_PASSWORD = "wrong-donkey-staple"


@pytest.fixture(scope="module")
def secured():
    with running_secured_kafka() as cluster:
        yield cluster


def use_password(db, secured, password=PASSWORD):
    db.execute(
        """ALTER SERVER kafka OPTIONS (SET "bootstrap.servers" %s,
           "security.protocol" 'sasl_plaintext', debug 'all')""",
        secured.addresses["SASL_PLAINTEXT"],
    )
    db.execute(
        """CREATE USER MAPPING FOR PUBLIC SERVER kafka
           OPTIONS ("sasl.username" %s, "sasl.password" %s)""",
        USER,
        password,
    )


def test_a_password_is_in_no_view_log_or_error_though_debugging_is_on(db, postgres, secured):
    topic = secured.create_topic()
    use_password(db, secured, WRONG_PASSWORD)
    orders.create_sink(db, topic)
    shown = [status_once(db, "retrying")["last_error"]]
    with pytest.raises(psycopg.DatabaseError) as raised:
        db.call("verify", "orders")
    shown.append(str(raised.value))
    assert all("uthentication" in it for it in shown), shown

    db.execute(
        'ALTER USER MAPPING FOR PUBLIC SERVER kafka OPTIONS (SET "sasl.password" %s)', PASSWORD
    )
    send_and_wait(db, topic, placed(1))
    db.execute("SET client_min_messages = debug5")
    assert db.call("verify", "orders") == []

    views = db.rows("SELECT viewname FROM pg_views WHERE schemaname = 'lww'")
    shown += [str(db.rows(f"SELECT * FROM lww.{view}")) for (view,) in views]
    everything = "\n".join([*shown, *db.notices, postgres.log()])
    assert "SASL" in postgres.log()
    assert PASSWORD not in everything
    assert WRONG_PASSWORD not in everything


def test_a_topic_that_may_no_longer_be_read_stalls_no_other_sink(db, secured):
    closed, public = secured.create_topic(), secured.create_topic()
    use_password(db, secured)
    orders.create_sink(db, closed, name="closed")
    send_and_wait(db, closed, placed(1), "closed")

    secured.allow_only_describing(closed)
    status_once(db, "retrying", "closed")
    orders.create_sink(db, public)
    orders.send(public, placed(2))

    assert_catches_up(db, placed(2))
    error = status_once(db, "retrying", "closed")["last_error"]
    assert closed.name in error
    assert "authorization failed" in error


def test_three_restarts_of_the_broker_lose_nothing_and_disturb_no_session(db, secured):
    topic = secured.create_topic()
    use_password(db, secured)
    orders.create_sink(db, topic)
    session = db.value("SELECT pg_backend_pid()")

    for number in range(3):
        send_and_wait(db, topic, placed(number))
        secured.stop()
        secured.start()
        topic.wait_until_served(partitions=1)
    orders.send(topic, placed(3))

    assert_catches_up(db, placed(0, 1, 2, 3))
    assert counters(db) == {"inserted": 4}
    assert db.value("SELECT pg_backend_pid()") == session


@pytest.mark.parametrize("broker", ["up", "down"])
def test_every_way_of_stopping_a_sink_returns(own_server, secured, broker):
    server, admin = own_server()
    topic = secured.create_topic()
    orders.send(topic, placed(1))
    use_password(admin, secured)
    orders.create_sink(admin, topic)
    orders.create_sink(admin, topic, name="second")
    admin.execute("ALTER ROLE postgres SET statement_timeout = '20 s'")
    admin.close()

    def workers_in(name):
        query = """SELECT count(*) FROM pg_stat_activity
                   WHERE application_name = 'lww_sink' AND datname = %s"""
        return admin.value(query, name)

    with server.new_database() as source, server.new_database() as plain:
        for db in (source, plain):
            db.create_kafka_server("kafka", secured.bootstrap_servers)
            orders.create_sink(db, topic)
            db.wait_for("orders")
        if broker == "down":
            secured.brokers[0].kill()
            status_once(source, "retrying")
        source.close()

        admin.call("pause", "second")
        admin.call("drop_sink", "second")
        plain.execute("DROP EXTENSION lww_sink CASCADE")
        eventually(lambda: workers_in(plain.name) == 0)
        admin.execute(f"CREATE DATABASE copy TEMPLATE {source.name}")
        eventually(lambda: workers_in(source.name) == 1)
        admin.execute(f"ALTER DATABASE {source.name} RENAME TO doomed")
        eventually(lambda: workers_in("doomed") == 1)
        admin.execute("DROP DATABASE doomed")
        admin.execute(f"ALTER DATABASE copy RENAME TO {source.name}")

    assert workers_in("postgres") == 1
    server.stop()
    assert "database system is shut down" in server.log()
    assert "abnormal" not in server.log()
