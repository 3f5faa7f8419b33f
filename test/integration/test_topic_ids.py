"""A sink does not forget which topic its offsets belong to."""

import pytest

from checks import placed, status_once
from harness import orders
from harness.installation import librdkafka_version


@pytest.mark.skipif(librdkafka_version() < (2, 3), reason="needs librdkafka 2.3: make test-all")
def test_a_seek_to_an_offset_keeps_the_topics_id(db, kafka, topic):
    records = [orders.as_record(it)._replace(timestamp_ms=1) for it in placed(1, 2, 3)]
    topic.produce(records)
    orders.create_sink(db, topic, paused=True)
    db.call("seek", "orders", topic=topic.name, partition=0, kafka_offset=2)
    topic.delete()
    kafka.create_topic(topic.name).produce(records)
    db.call("resume", "orders")
    assert "has another id" in status_once(db, "failed")["last_error"]
