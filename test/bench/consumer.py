"""What a careful engineer would write instead of using lww_sink.

Usage: consumer.py BROKERS TOPIC CONNINFO

It parses nothing itself.  Each transaction copies a batch of raw records into jsonb, applies
them with one statement, and stores the offsets.  Order and repeats make no difference to it.
"""

import sys
from typing import Any

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

BATCH = 20_000
CONSUMER_SETTINGS = {
    "group.id": "hand-written",
    "enable.auto.commit": False,
    "fetch.wait.max.ms": 10,
    # A full queue pauses fetching for a second, so it must hold more than a second's work.
    "queued.min.messages": 500_000,
    "queued.max.messages.kbytes": 256 * 1024,
}

SET_UP = """
SET work_mem = '64MB';
SET jit = off;
SET enable_hashjoin = off;  -- or a batch's few deletes may scan the whole table
SET enable_mergejoin = off;
CREATE TABLE tombstones AS SELECT id, version FROM target WITH NO DATA;
ALTER TABLE tombstones ADD PRIMARY KEY (id);
CREATE TABLE offsets (partition int PRIMARY KEY, next_offset bigint NOT NULL);
CREATE TEMPORARY TABLE batch (value jsonb) ON COMMIT DELETE ROWS;
"""
COLUMNS = """SELECT attname FROM pg_attribute
             WHERE attrelid = 'target'::regclass AND attnum > 0 ORDER BY attnum"""
# Compact JSON has neither of these control characters, so it needs no escaping.
COPY = r"COPY batch FROM STDIN (FORMAT csv, DELIMITER E'\x01', QUOTE E'\x02')"
APPLY = """
WITH newest AS (
    SELECT DISTINCT ON (r.id) r.*, value @> '{{"deleted": true}}' AS deleted
    FROM batch, jsonb_populate_record(NULL::target, value) r
    ORDER BY r.id, r.version DESC, deleted DESC
), buried AS (
    INSERT INTO tombstones SELECT id, version FROM newest WHERE deleted
    ON CONFLICT (id) DO UPDATE SET version = excluded.version
    WHERE tombstones.version < excluded.version
), removed AS (
    DELETE FROM target t USING newest n
    WHERE n.deleted AND t.id = n.id AND t.version <= n.version
)
INSERT INTO target SELECT {columns} FROM newest n
WHERE NOT deleted AND NOT EXISTS (
    SELECT FROM tombstones d WHERE d.id = n.id AND d.version >= n.version)
ON CONFLICT (id) DO UPDATE SET {assignments} WHERE target.version < excluded.version
"""
STORE_OFFSETS = "UPDATE offsets SET next_offset = greatest(0, (%s::bigint[])[partition + 1])"


def apply_statement(connection: psycopg.Connection[Any]) -> str:
    names = [name for (name,) in connection.execute(COLUMNS)]
    assignments = (f"{it} = excluded.{it}" for it in names if it != "id")
    return APPLY.format(columns=", ".join(names), assignments=", ".join(assignments))


def main(brokers: str, topic: str, conninfo: str) -> None:
    consumer = Consumer(CONSUMER_SETTINGS | {"bootstrap.servers": brokers})
    numbers = sorted(consumer.list_topics(topic, 30).topics[topic].partitions)
    partitions = [TopicPartition(topic, it, OFFSET_BEGINNING) for it in numbers]
    connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
    connection.execute(SET_UP)
    connection.execute("INSERT INTO offsets SELECT unnest(%s::int[]), 0", [numbers])
    apply = apply_statement(connection)
    consumer.assign(partitions)
    messages = consumer.consume(1, 30)
    connection.execute("SET application_name = 'consuming'")  # start-up is over
    while True:
        messages += consumer.consume(BATCH - len(messages), 0.05)
        if error := next(filter(None, (it.error() for it in messages)), None):
            raise KafkaException(error)
        if messages:
            with connection.transaction():
                with connection.cursor().copy(COPY) as copy:
                    copy.write(b"\n".join([it.value() for it in messages]))
                connection.execute(apply)
                positions = [it.offset for it in consumer.position(partitions)]
                connection.execute(STORE_OFFSETS, [positions])
        messages = []


if __name__ == "__main__":
    main(*sys.argv[1:])
