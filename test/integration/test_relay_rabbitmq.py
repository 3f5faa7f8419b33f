"""lww_relay against real RabbitMQ, and how it behaves with any broker."""

import os
import signal
import time
from decimal import Decimal

import pytest

from checks import placed
from harness import orders
from harness.model import last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.rabbitmq import PASSWORD, USER, running_rabbitmq
from harness.topic import Record
from relay_checks import (
    await_relays,
    finish,
    follow_manual,
    mid_batch,
    relay_parts,
    survive_everything,
)

HEARTBEAT_SECONDS = 1


@pytest.fixture(scope="module")
def rabbitmq():
    with running_rabbitmq(HEARTBEAT_SECONDS) as broker:
        yield broker


@pytest.fixture
def queue(rabbitmq):
    return rabbitmq.create_queue()


def send(queue, changes):
    queue.send(map(orders.as_record, changes))


@pytest.mark.parametrize("kind", ["classic", "quorum"])
def test_competing_relays_and_kills_leave_the_models_table(
    own_server, start_relay, rabbitmq, kind, seed
):
    survive_everything(own_server, start_relay, rabbitmq.create_queue(kind), seed)


def test_routing_key_headers_and_time_reach_their_paths(db, start_relay, queue):
    headers = ["é", 2**40, True, Decimal("-1.25"), {"a": [1]}, None]
    records = [
        Record(None, "k", {"h": it, "raw": b"\xff\x00"}, timestamp_ms=5000) for it in headers
    ]
    rows = relay_parts(db, start_relay, queue, *records, Record(None))

    assert [it[1] for it in rows] == ["é", str(2**40), "true", "-125e-2", '{"a":[1]}', None, None]
    assert rows[0] == ("k", "é", queue.name, None, 5000)
    assert rows[-1] == (None, None, queue.name, None, None)
    assert queue.ready() == 0


SECONDS, MILLISECONDS, MICROSECONDS = 1_700_000_000, 1_700_000_000_123, 1_700_000_000_123_456


def send_with_timestamps(queue, *numbers):
    """The harness divides timestamp_ms by 1000, so the property holds just these numbers."""
    queue.send(Record({"id": it, "version": 1}, timestamp_ms=it * 1000) for it in numbers)


@pytest.mark.parametrize(
    ("options", "right", "time_ms", "wrong"),
    [
        ([], SECONDS, SECONDS * 1000, [MILLISECONDS, MICROSECONDS]),
        (["--time-unit=ms"], MILLISECONDS, MILLISECONDS, [SECONDS, MICROSECONDS]),
    ],
)
def test_a_time_in_another_unit_is_not_guessed_at(
    db, start_relay, queue, options, right, time_ms, wrong
):
    orders.create_sink(db, columns={"version": "timestamp"})
    send_with_timestamps(queue, right, *wrong)
    relay = start_relay(db, queue, "--until-empty", *options)

    assert finish(relay) == {"inserted": 1, "parked": 2}
    assert db.rows("SELECT id, version FROM orders") == [(right, time_ms)]
    kept = db.rows("SELECT record_time, headers->>'lww.timestamp' FROM lww.parked ORDER BY id")
    assert kept == [(None, str(it)) for it in wrong]
    assert (f"timestamp {wrong[0]}:" in relay.log(), relay.log().count("--time-unit=ms")) == (
        True,
        1,
    )


def test_a_sink_that_does_not_read_the_time_takes_any_timestamp(db, start_relay, queue):
    orders.create_sink(db)
    send_with_timestamps(queue, SECONDS, MILLISECONDS, MICROSECONDS)
    assert finish(start_relay(db, queue, "--until-empty")) == {"inserted": 3}


def test_a_relay_and_a_kafka_worker_feed_one_table(db, start_relay, queue, topic, seed):
    history = orders.random_history(6000, 300, 0.2, seed)
    orders.create_sink(db, topic)
    relay = start_relay(db, queue, "--batch-size=50")
    send(queue, history[::2])
    orders.send(topic, history[1::2])
    eventually_equals(lambda: orders.read_table(db), last_writer_wins(history))
    assert relay.stop(signal.SIGTERM) == 0


def test_heartbeats_go_on_while_the_database_is_stuck_and_sigterm_drains(db, start_relay, queue):
    orders.create_sink(db)
    relay = start_relay(db, queue, "--batch-size=5")
    with mid_batch(db, queue, placed(*range(30))):
        eventually_equals(queue.ready, 20)
        until = time.monotonic() + 4 * HEARTBEAT_SECONDS
        assert (
            eventually(queue.ready, lambda it: it != 20 or time.monotonic() > until, interval=0.5)
            == 20
        )
        os.kill(relay.pid, signal.SIGTERM)

    # The batch that was stuck has what had arrived, and the one behind it is full.
    [(outcome, count)] = finish(relay).items()
    assert outcome == "inserted"
    assert 5 < count <= 10
    assert len(orders.read_table(db)) == count
    assert "waiting" not in relay.log()
    eventually_equals(queue.ready, 30 - count)


def test_a_batch_that_the_sink_refuses_stays_in_the_queue(db, start_relay, queue):
    orders.create_sink(db, on_error="stop")
    queue.send([Record("not JSON")])
    relay = start_relay(db, queue)
    assert finish(relay, status=1) == {}
    assert "JSON" in relay.log()
    eventually_equals(queue.ready, 1)


def test_a_commit_that_fails_is_not_acknowledged(db, start_relay, queue):
    orders.create_sink(db)
    db.execute("""
        CREATE TABLE once (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
        CREATE FUNCTION twice() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO public.once VALUES (1), (1); RETURN NULL; END';
        CREATE TRIGGER twice AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION twice()""")
    send(queue, placed(1))
    assert finish(start_relay(db, queue, "--until-empty"), status=1) == {}
    eventually_equals(queue.ready, 1)


def test_a_paused_sink_holds_its_relay_back(db, start_relay, queue):
    orders.create_sink(db, paused=True)
    send(queue, placed(1))
    relay = start_relay(db, queue, "--until-empty")
    eventually(lambda: 'sink "orders" is paused' in relay.log())
    assert orders.read_table(db) == {}
    db.call("resume", "orders")
    assert finish(relay) == {"inserted": 1}


def test_a_queue_that_is_deleted_is_reported(db, start_relay, queue):
    orders.create_sink(db)
    send(queue, placed(1))
    relay = start_relay(db, queue)
    await_relays(db, 1, "query LIKE '%apply_batch%'")
    queue.delete()
    eventually(lambda: f"no queue '{queue.name}'" in relay.log())


def test_tls_and_passwords_work_and_their_faults_are_named(
    db, start_relay, rabbitmq, queue, tmp_path
):
    orders.create_sink(db)
    send(queue, placed(1))
    (tmp_path / "password").write_text(PASSWORD + "\r\n")
    trust = f"--ca-file={rabbitmq.authority.certificate}"

    def run(host, *options):
        queue.arguments[-1] = f"amqps://{USER}@{host}:{rabbitmq.tls_port}"
        relay = start_relay(db, queue, "--until-empty", *options, LWW_RELAY_PASSWORD="wrong")
        return relay.wait(), relay.log()

    for host, options, cause in [
        ("localhost", [], "--ca-file"),
        ("127.0.0.1", [trust], "hostname verification failed"),
        ("localhost", [trust], "ACCESS_REFUSED"),
    ]:
        status, output = run(host, *options)
        assert (status, cause in output) == (1, True), output
    assert run("localhost", trust, f"--password-file={tmp_path}/password") == (0, "1 inserted\n")


def test_the_manuals_command_works(postgres, db, rabbitmq, queue):
    send(queue, placed(1))
    swaps = {
        "--queue orders": f"--queue {queue.name}",
        "localhost:5672": f"127.0.0.1:{rabbitmq.port}",
    }
    follow_manual(postgres, db, "RabbitMQ", swaps, queue.environment)
