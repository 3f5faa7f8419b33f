"""A newer librdkafka tells two logs apart even where their records are the same."""

import shutil
from pathlib import Path

import pytest

from checks import placed, status_once
from harness import orders
from harness.installation import librdkafka_version
from harness.kafka import running_kafka

pytestmark = pytest.mark.skipif(
    librdkafka_version() < (2, 3), reason="needs librdkafka 2.3: make test-all"
)


def send(topic, *ids):
    topic.produce(orders.as_record(it)._replace(timestamp_ms=1) for it in placed(*ids))


def test_a_topic_that_was_made_again_is_known_by_its_id(db, kafka, topic):
    send(topic, 1, 2)
    orders.create_sink(db, topic)
    db.wait_for("orders")
    db.call("pause", "orders")
    topic.delete()
    send(kafka.create_topic(topic.name), 1, 2)
    db.call("resume", "orders")
    assert "has another id" in status_once(db, "failed")["last_error"]

    db.call("seek", "orders", start_from="earliest")
    db.call("resume", "orders")
    db.wait_for("orders")


def test_a_log_that_was_cut_back_is_known_by_its_leader_epochs(db, tmp_path):
    with running_kafka() as kafka:
        topic = kafka.create_topic()
        partition = Path(kafka.brokers[0].settings["log.dirs"], f"{topic.name}-0")

        def restart(meanwhile):
            kafka.stop()
            meanwhile()
            kafka.start()
            topic.wait_until_served(partitions=1)

        def cut_back():
            shutil.rmtree(partition)
            shutil.copytree(tmp_path / "copy", partition)

        db.execute(
            'ALTER SERVER kafka OPTIONS (SET "bootstrap.servers" %s)', kafka.bootstrap_servers
        )
        orders.create_sink(db, topic)
        send(topic, 1)
        db.wait_for("orders")
        restart(lambda: shutil.copytree(partition, tmp_path / "copy"))
        send(topic, 2, 3)
        db.wait_for("orders")
        db.call("pause", "orders")

        restart(cut_back)
        send(topic, 4, 3)
        db.call("resume", "orders")
        assert "the log has been cut back" in status_once(db, "failed")["last_error"]
