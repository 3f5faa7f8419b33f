"""lww_relay against real Pulsar.  Only "make test-pulsar" runs these."""

import secrets
import time

import pytest

from checks import ids, placed
from harness import orders
from harness.pulsar_broker import running_pulsar, signed_token
from harness.topic import Record
from relay_checks import await_relays, finish, follow_manual, relay_parts, survive_everything

SILENCE_SECONDS = 3


@pytest.fixture(scope="module")
def pulsar():
    with running_pulsar() as broker:
        yield broker


@pytest.mark.parametrize("kind", ["shared", "key_shared"])
def test_competing_relays_and_kills_leave_the_models_table(
    own_server, start_relay, pulsar, kind, seed
):
    topic = pulsar.create_queue(kind)
    survive_everything(own_server, start_relay, topic, seed, can_reorder=kind == "shared")


def test_key_properties_place_and_time_reach_their_paths(db, start_relay, pulsar):
    topic = pulsar.create_queue()
    first, second = relay_parts(
        db, start_relay, topic, Record(None, "k", {"h": "é"}, timestamp_ms=5000), Record(None, "k")
    )

    assert (first[:3], first[4]) == (("k", "é", topic.name), 5000)
    assert first[3] < second[3]
    assert second[4] > 5000


def test_an_empty_payload_is_a_delete(db, start_relay, pulsar):
    topic = pulsar.create_queue()
    orders.create_sink(db, columns={"version": ["value.version", "header.version"]})
    topic.send([Record(None, {"id": 1}, {"version": "2"})])
    assert finish(start_relay(db, topic, "--until-empty")) == {"deleted": 1}


def test_two_databases_with_a_sink_of_one_name_each_get_every_message(
    new_database, start_relay, pulsar
):
    topic = pulsar.create_queue()
    topic.send(map(orders.as_record, placed(*range(200))))
    databases = [new_database(), new_database()]
    for database in databases:
        orders.create_sink(database)
    relays = [start_relay(it, topic, "--until-empty") for it in databases]
    assert [finish(it) for it in relays] == [{"inserted": 200}] * 2
    assert f'the subscription is "lww_relay.orders.{databases[0].name}.' in relays[0].log()
    assert finish(start_relay(databases[0], topic, "--until-empty")) == {}


def test_nothing_is_lost_or_doubled_on_the_way_from_the_old_subscription(db, start_relay, pulsar):
    topic = pulsar.create_queue()
    orders.create_sink(db)
    topic.send(map(orders.as_record, placed(1, 2)))
    old = start_relay(db, topic, "--until-empty", "--subscription=lww_relay.orders")
    assert finish(old) == {"inserted": 2}
    topic.send(map(orders.as_record, placed(3)))
    assert finish(start_relay(db, topic, "--until-empty"))["inserted"] == 1
    assert ids(db) == [1, 2, 3]


def test_tls_and_tokens_work_and_their_faults_are_named(db, start_relay, pulsar):
    topic = pulsar.create_queue()
    orders.create_sink(db)
    topic.send(map(orders.as_record, placed(1)))
    trust = f"--ca-file={pulsar.authority.certificate}"

    for url, options, token, cause in [
        ("pulsar://127.0.0.1:port", [], pulsar.token, "not of the form"),
        ("pulsar://[::1", [], pulsar.token, "not of the form"),
        ("pulsar://127.0.0.1:1/?token=t", [], pulsar.token, "not of the form"),
        ("pulsar://", [], pulsar.token, "not of the form"),
        ("pulsar://127.0.0.1:1,", [], pulsar.token, "not of the form"),
        ("pulsar://127.0.0.1:65536", [], pulsar.token, "not of the form"),
        ("pulsar://me:secret@127.0.0.1:1", [], pulsar.token, "not of the form"),
        (pulsar.tls_url, [], pulsar.token, "certificate verify failed"),
        (pulsar.tls_url, [trust], signed_token(secrets.token_hex(16)), "wrong token"),
    ]:
        topic.arguments[-1] = url
        relay = start_relay(db, topic, "--until-empty", *options, LWW_RELAY_PASSWORD=token)
        assert (relay.wait(), cause in relay.log()) == (1, True), relay.log()
    topic.arguments[-1] = f"{pulsar.tls_url},{pulsar.tls_url.partition('://')[2]}/"
    assert finish(start_relay(db, topic, "--until-empty", trust)) == {"inserted": 1}


def test_a_slow_subscription_is_not_taken_for_silence(db, start_relay, pulsar):
    topic = pulsar.create_queue()
    orders.create_sink(db)
    with pulsar.frozen():
        relay = start_relay(db, topic, "--until-empty")
        await_relays(db, 1, f"state_change < now() - interval '{SILENCE_SECONDS + 0.5} s'")
        thawed_at = time.monotonic()
    assert finish(relay) == {}
    assert time.monotonic() - thawed_at >= SILENCE_SECONDS


def test_the_manuals_command_works(postgres, db, pulsar):
    topic = pulsar.create_queue()
    topic.send(map(orders.as_record, placed(1)))
    swaps = {"default/orders": f"default/{topic.name}", "pulsar://localhost:6650": pulsar.url}
    follow_manual(postgres, db, "Pulsar", swaps, topic.environment)
