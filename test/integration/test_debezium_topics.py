"""Topics that the real connector wrote give the source's table, however they are read."""

import json
import random
from collections import defaultdict
from pathlib import Path

import pytest

from harness.topic import Record

RECORDED = Path(__file__).parents[1] / "debezium"
NAMES = sorted(path.stem for path in RECORDED.glob("*.jsonl"))
ORDERS = 12

APPLY_BATCH = """
SELECT * FROM lww.apply_batch(%s, ARRAY(
    SELECT (convert_to(value, 'UTF8'), convert_to(key, 'UTF8'), headers,
            NULL, NULL, NULL, NULL)::lww.record
    FROM json_to_recordset(%s) AS given(value text, key text, headers jsonb)))
"""


def recorded(name):
    return [json.loads(line) for line in (RECORDED / f"{name}.jsonl").read_text().splitlines()]


def create_table(db, name, **arguments):
    db.execute((RECORDED / f"{name}.sql").read_text())
    db.call("create_sink", name, target=name, envelope="debezium", **arguments)


def differences(db, name):
    """Rows that only one side has.  Debezium sends an interval as microseconds, without days."""
    with db.transaction(rollback=True):
        db.execute(f"CREATE TEMPORARY TABLE source (LIKE {name})")
        db.execute("ALTER TABLE source DROP _version")
        with db.connection.cursor().copy("COPY source FROM STDIN") as copy:
            copy.write((RECORDED / f"{name}.tsv").read_bytes())
        columns = [column.name for column in db.execute("TABLE source").description]
        shown = ", ".join(
            "justify_hours(span)::text" if column == "span" else f'"{column}"::text'
            for column in columns
        )
        ours, theirs = f"SELECT {shown} FROM {name}", f"SELECT {shown} FROM source"
        return db.rows(f"({ours} EXCEPT {theirs}) UNION ALL ({theirs} EXCEPT {ours})")


def disordered(records, chance):
    """Shuffled and partly repeated; a key that moves keeps its order up to the move."""
    moving = {it["key"] for it in records if "__debezium.newkey" in it["headers"]}
    in_order = defaultdict(list)
    for record in records:
        in_order[record["key"]].append(record)

    result = records + chance.choices(records, k=len(records) // 2)
    chance.shuffle(result)
    return [
        in_order[it["key"]].pop(0) if it["key"] in moving and in_order[it["key"]] else it
        for it in result
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_recorded_topic_gives_its_source_table_in_any_order_and_batching(db, name):
    for seed in range(ORDERS):
        chance = random.Random(seed)
        records = disordered(recorded(name), chance)
        create_table(db, name)
        if seed % 3 == 2:
            db.execute(f"CREATE UNIQUE INDEX ON {name} (id, _version)")  # written by statements
        while records:
            size = chance.choice([1, 3, 1000]) if seed else 1
            db.rows(APPLY_BATCH, name, json.dumps(records[:size]))
            del records[:size]

        assert db.rows("SELECT reason FROM lww.parked") == [], f"seed {seed}"
        assert differences(db, name) == [], f"seed {seed}"
        db.call("drop_sink", name)
        db.execute(f"DROP TABLE {name}")


@pytest.mark.parametrize("name", NAMES)
def test_a_worker_makes_the_source_table_of_a_recorded_topic(db, kafka, name):
    topic = kafka.create_topic(partitions=3)
    topic.produce(
        Record(it["value"], it["key"], partition=it["partition"], headers=it["headers"])
        for it in recorded(name)
    )
    create_table(db, name, server="kafka", topics=[topic.name])
    db.wait_for(name)

    assert differences(db, name) == []
    assert db.call("verify", name) == []
    status = db.status(name)
    assert (status["parked_now"], status["last_error"], status["ignored_fields"]) == (0, None, [])
