"""When a sink cannot run, it says what is lacking, and runs once that is mended."""

import psycopg
import pytest

from checks import assert_catches_up, counters, ids, placed, send_and_wait, status_once
from harness import orders
from harness.kafka import running_kafka
from harness.polling import eventually
from harness.postgres import PRELOADED
from harness.process import reserved_port


@pytest.fixture
def dead_broker():
    with reserved_port() as port:
        yield f"127.0.0.1:{port}"


def assert_warned(db, words):
    assert any(it.startswith("WARNING") and words in it for it in db.notices), db.notices


def assert_status_and_wait_for_say(db, words, sink="orders"):
    eventually(lambda: db.status(sink), lambda status: words in (status["last_error"] or ""))
    with pytest.raises(psycopg.DatabaseError) as raised:
        db.wait_for(sink, timeout="1 s")
    assert words in str(raised.value)


def test_an_unreachable_broker_is_named_until_the_address_is_mended(db, kafka, topic, dead_broker):
    orders.send(topic, placed(1))
    db.create_kafka_server("typo", dead_broker)

    orders.create_sink(db, topic, server="typo")

    assert_warned(db, dead_broker)
    status_once(db, "retrying")
    assert_status_and_wait_for_say(db, dead_broker)

    db.execute('ALTER SERVER typo OPTIONS (SET "bootstrap.servers" %s)', kafka.bootstrap_servers)
    assert_catches_up(db, placed(1))


def test_start_from_latest_is_refused_when_no_broker_can_say_where_that_is(db, topic, dead_broker):
    db.create_kafka_server("typo", dead_broker)

    with pytest.raises(psycopg.DatabaseError, match=dead_broker):
        orders.create_sink(db, topic, server="typo", start_from="latest")

    assert db.rows("SELECT name FROM lww.sinks") == []


def test_a_sink_outlasts_a_broker_that_goes_away_and_comes_back(db):
    with running_kafka() as kafka:
        topic = kafka.create_topic()
        db.create_kafka_server("fickle", kafka.bootstrap_servers)
        orders.create_sink(db, topic, server="fickle")
        send_and_wait(db, topic, placed(1))

        kafka.stop()
        status_once(db, "retrying")
        assert_status_and_wait_for_say(db, kafka.bootstrap_servers)

        kafka.start()
        topic.wait_until_served(partitions=1)
        orders.send(topic, placed(2))
        assert_catches_up(db, placed(1, 2))
        assert status_once(db, "running")["last_error"] is None
        assert counters(db) == {"inserted": 2}


def test_a_consumer_that_fetches_nothing_is_replaced_and_a_slow_one_gets_more_time(
    db, postgres, topic
):
    """The broker holds each fetch back for longer than the worker's first patience."""
    db.execute("""ALTER SERVER kafka OPTIONS (
                  ADD "fetch.min.bytes" '1000000', ADD "fetch.wait.max.ms" '18000')""")
    orders.send(topic, placed(1))
    orders.create_sink(db, topic, name="starved")
    db.wait_for("starved", timeout="90 s")
    assert postgres.log().count('sink "starved" is behind and has fetched nothing for 10 s') == 1
    assert counters(db, "starved") == {"inserted": 1}


def test_a_sink_goes_on_when_one_broker_of_three_stops(db):
    history = orders.random_history(records=2000, keys=300, delete_share=0.1, seed=1)
    with running_kafka(brokers=3) as kafka:
        topic = kafka.create_topic(partitions=6)
        db.create_kafka_server("three", kafka.bootstrap_servers)
        orders.create_sink(db, topic, server="three")
        send_and_wait(db, topic, history[:1000])

        kafka.stop(kafka.brokers[0])
        orders.send(topic, history[1000:])

        assert_catches_up(db, history)


def test_an_absent_topic_is_named_and_is_read_once_it_exists(db, kafka):
    topic = kafka.create_topic()
    topic.delete()

    orders.create_sink(db, topic)

    assert_warned(db, topic.name)
    assert_status_and_wait_for_say(db, topic.name)

    orders.send(kafka.create_topic(topic.name), placed(1))
    assert_catches_up(db, placed(1))


def test_without_preloading_apply_works_and_a_sink_says_what_to_set(own_server, topic):
    server, db = own_server({})
    orders.send(topic, placed(2))

    orders.create_sink(db, topic)

    assert_warned(db, "shared_preload_libraries")
    assert_status_and_wait_for_say(db, "shared_preload_libraries")
    assert db.value("""SELECT lww.apply('orders', '{"id": 1, "version": 1}')""") == "inserted"

    server.restart(**PRELOADED)
    db.wait_for("orders")
    assert ids(db) == [1, 2]


def test_with_no_free_slot_a_sink_names_max_worker_processes(own_server, new_owner, topic):
    # One slot for the launcher, and one for the first owner's worker.
    _, db = own_server(
        {**PRELOADED, "max_worker_processes": 2, "max_logical_replication_workers": 0}
    )
    first, second = new_owner(db), new_owner(db)
    orders.create_sink(first, topic, name="lucky")
    send_and_wait(first, topic, placed(1), "lucky")

    orders.create_sink(second, topic)

    assert_status_and_wait_for_say(second, "max_worker_processes")

    first.call("drop_sink", "lucky")
    assert_catches_up(second, placed(1))
