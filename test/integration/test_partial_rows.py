"""Key updates against a simulated source; and new_epoch and verify, which need a broker."""

import json
import random
from collections import defaultdict
from datetime import UTC, datetime

import pytest

from harness.delivery import add_trigger
from harness.patches import MARKER, envelope
from harness.topic import Record

KEYS = range(6)
APPLY_BATCH = """
SELECT * FROM lww.apply_batch('docs', ARRAY(
    SELECT (convert_to(value::text, 'UTF8'), NULL, headers, NULL, NULL, NULL, NULL)::lww.record
    FROM json_to_recordset(%s) AS given(value json, headers jsonb)))
"""


def create_sink(db, topic=None, body="text", **arguments):
    db.execute(f"CREATE TABLE docs (id int PRIMARY KEY, n int, body {body}, gone boolean)")
    if topic is not None:
        arguments |= {"server": "kafka", "topics": [topic.name]}
    db.call("create_sink", "docs", target="docs", envelope="debezium", **arguments)


def live_rows(db):
    rows = db.rows("SELECT id, n, body FROM docs WHERE gone IS NOT TRUE")
    return {key: (n, body) for key, n, body in rows}


def problems(db):
    return {key["id"]: problem for key, problem in db.call("verify", "docs")}


def upsert(at, key, body=MARKER, headers=None):
    return Record(envelope("u", at, {"id": key, "n": at, "body": body}), headers=headers)


def delete(at, key, headers=None):
    return Record(envelope("d", at, {"id": key}), headers=headers)


def key_update(at, old, new):
    return (
        delete(at, old, {"__debezium.newkey": json.dumps({"id": new})}),
        upsert(at, new, headers={"__debezium.oldkey": json.dumps({"id": old})}),
    )


def simulate_source(chance):
    """The source's last state, and each key's records.  Keys are few, so they are used again."""
    table, records = {}, defaultdict(list)
    for at in range(1, 50):
        key, other = chance.sample(KEYS, 2)
        if key not in table or chance.random() < 0.1:
            table[key] = (at, f"body {at}")
            records[key].append(upsert(at, key, f"body {at}"))
        elif other not in table:
            table[other] = (at, table.pop(key)[1])
            leaving, arriving = key_update(at, key, other)
            records[key].append(leaving)
            records[other].append(arriving)
        elif chance.random() < 0.5:
            del table[key]
            records[key].append(delete(at, key))
        else:
            table[key] = (at, table[key][1])
            records[key].append(upsert(at, key))
    return table, records


def interleave(records, chance):
    """Some keys lag far behind, and records that were read before come again."""
    speeds = {key: chance.choice((1, 30)) for key in records}
    arrivals = []
    while unread := [key for key in records if records[key]]:
        [key] = chance.choices(unread, [speeds[it] for it in unread])
        arrivals.append(records[key].pop(0))
        if chance.random() < 0.2:
            arrivals.append(chance.choice(arrivals))
    return arrivals


@pytest.mark.parametrize("soft_delete", [None, "gone"])
def test_key_updates_keep_their_large_values_if_each_key_is_read_in_order(db, seed, soft_delete):
    for trial in range(seed, seed + 12):
        chance = random.Random(trial)
        source, records = simulate_source(chance)
        arrivals = [it._asdict() for it in interleave(records, chance)]
        with db.transaction(rollback=True):
            create_sink(db, body=chance.choice(("text", "text NOT NULL")), soft_delete=soft_delete)
            if trial % 2:
                add_trigger(db, "docs")
            while arrivals:
                size = chance.choice((1, 5, 30))
                db.rows(APPLY_BATCH, json.dumps(arrivals[:size]))
                del arrivals[:size]

            assert live_rows(db) == source, f"trial {trial}"
            assert db.rows("SELECT reason FROM lww.parked") == [], f"trial {trial}"


def test_new_epoch_reads_again_what_a_failover_made_stale(db, kafka, postgres):
    def made_at(second, record):
        record.value["source"]["ts_ms"] = start_ms + second * 1000
        return record._replace(timestamp_ms=start_ms + second * 1000 + 5)

    start_ms = (int(datetime.now(UTC).timestamp()) - 60) * 1000
    topic = kafka.create_topic(partitions=1)
    create_sink(db, topic)
    topic.produce(made_at(key, upsert(900 + key, key, "old")) for key in range(4))
    failed_over = [upsert(10, 0, "new"), upsert(11, 1), delete(12, 2)]
    topic.produce(made_at(10 + n, it) for n, it in enumerate(failed_over))
    db.wait_for("docs")
    assert live_rows(db) == {key: (900 + key, "old") for key in range(4)}

    _, hint = db.status("docs")["last_error"].split(" run ")
    assert hint in postgres.log()
    db.execute(hint)
    db.wait_for("docs")

    assert live_rows(db) == {0: (10, "new"), 1: (11, "old"), 3: (903, "old")}
    status = db.status("docs")
    assert status["last_error"] is None
    # Of the old records only the last reached Kafka after that time, and it kept its epoch.
    assert (status["stale"], status["duplicate"]) == (3, 1)
    assert problems(db) == {}


def test_verify_judges_a_partial_row_by_all_of_its_records(db, topic):
    create_sink(db, topic, body="text NOT NULL")
    topic.produce(it for key in range(4) for it in (upsert(3, key), upsert(1, key, "first")))
    topic.produce([delete(2, 3), upsert(1, 4), *key_update(4, 2, 5)])
    db.wait_for("docs")
    assert live_rows(db) == {0: (3, "first"), 1: (3, "first"), 5: (4, "first")}
    assert problems(db) == {}

    db.execute("UPDATE docs SET body = 'edited' WHERE id = 0")
    db.execute("DELETE FROM docs WHERE id IN (1, 5)")
    assert problems(db) == {0: "different", 1: "missing", 5: "missing"}


def test_verify_expects_no_value_from_before_a_delete_that_it_cannot_read(db, topic):
    create_sink(db, topic)
    db.rows(APPLY_BATCH, json.dumps([delete(2, 1)._asdict()]))
    topic.produce([upsert(1, 1, "deleted since"), upsert(3, 1)])
    db.wait_for("docs")

    assert live_rows(db) == {1: (3, None)}
    assert problems(db) == {}


def test_verify_expects_no_value_of_a_marked_row_in_one_that_took_its_key(db, kafka):
    topic = kafka.create_topic(partitions=1)
    create_sink(db, topic, soft_delete="gone")
    topic.produce([upsert(1, 1, "moves"), upsert(2, 2, "goes"), delete(3, 2), *key_update(4, 1, 2)])
    db.wait_for("docs")

    assert live_rows(db) == {2: (4, "moves")}
    assert problems(db) == {}
