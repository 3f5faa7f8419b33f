"""What the manual's examples take for granted, such as a topic with records, or a running sink.

A page needs no entry in `SCENES` if its examples make all that they use.
"""

import time

from checks import ids, placed
from harness import orders
from harness.model import Change
from harness.polling import eventually
from harness.process import reserved_port
from harness.topic import Record
from test_mirror import change, with_schema

ORDERS = 4000


class Stage:
    """A page's database and topics.  The topics have the manual's names, so they end with it."""

    def __init__(self, db, kafka, stack):
        self.db = db
        self.topics = {}
        self.expectations = []  # of what the examples do but cannot show
        self._kafka = kafka
        self._stack = stack
        self._addresses = {
            "localhost:9092": kafka.bootstrap_servers,
            "registry.example:8081": f"127.0.0.1:{stack.enter_context(reserved_port())}",
        }

    def publish(self, name, records, partitions=1):
        if name not in self.topics:
            self.topics[name] = self._kafka.create_topic(name, partitions)
            self._stack.callback(self.topics[name].delete)
        self.topics[name].produce(records)
        return self.topics[name]

    def with_our_addresses(self, example):
        statements = example.statements
        for printed, ours in self._addresses.items():
            statements = statements.replace(printed, ours)
        return example._replace(statements=statements)

    def expect(self, probe, expected):
        """Once all of the page's examples have run."""
        self.expectations.append((probe, expected))

    def check_outcome(self):
        for probe, expected in self.expectations:
            assert probe() == expected


def running_sink(stage, *more_records):
    db = stage.db
    records = [*map(orders.as_record, placed(*range(ORDERS))), *more_records]
    topic = stage.publish("orders", records, partitions=3)
    orders.create_sink(db, topic, server="shop", global_versions=True)
    db.wait_for("orders")
    eventually(lambda: db.status("orders"), lambda it: (it["state"], it["lag"]) == ("running", 0))


def nothing_installed(stage):
    stage.db.execute("DROP EXTENSION lww_sink CASCADE")
    stage.publish(
        "orders", map(orders.as_record, [Change(7, 2, "paid"), Change(7, 3, deleted=True)])
    )


def keys_in_two_partitions(stage):
    """Key 7 ends with a stale row, and key 8 comes back after its delete."""
    first = [Change(7, 1), Change(7, 3), Change(8, 2, deleted=True), Change(9, 1), Change(9, 2)]
    late = [Change(7, 2), Change(8, 1)]
    now_ms = int(time.time() * 1000)
    records = [
        orders.as_record(it)._replace(partition=int(it in late), timestamp_ms=now_ms + n)
        for n, it in enumerate(first + late)
    ]
    stage.publish("orders", records, partitions=2)


def application_role(stage):
    stage.db.execute("CREATE ROLE app")
    orders.create_table(stage.db)
    stage.publish("orders", [])


def debezium_value(row, previous_commit, position):
    source = {"connector": "postgresql", "sequence": f'["{previous_commit}","{position}"]'}
    return {"op": "c", "source": source, "after": row}


def debezium_topic(stage):
    value = debezium_value({"id": 7, "status": "paid", "total": "12.50"}, 24023128, 24023184)
    stage.publish("shop.public.orders", [Record(with_schema(value), with_schema({"id": 7}))])


def record_without_a_schema(stage):
    db = stage.db
    db.execute("ALTER TABLE orders ADD placed timestamp")
    row = {"id": 8, "status": "placed", "total": "BNI=", "placed": 1_700_000_000_000_000}
    value = debezium_value(row, 24023232, 24023288)
    stage.publish("shop.public.orders", [Record(value, {"id": 8})])
    db.wait_for("orders")
    assert db.status("orders")["parked_now"] == 1


def restarted_positions(stage):
    """The record has a lower position than the row, and wins only by its epoch."""
    value = debezium_value({"id": 7, "status": "shipped"}, 100, 200)
    value["source"]["ts_ms"] = 1_740_801_600_000  # 2025-03-01 04:00 UTC
    stage.publish("shop.public.orders", [Record(value, {"id": 7})])
    stage.db.wait_for("orders")
    assert stage.db.value("SELECT status FROM orders WHERE id = 7") == "paid"


def pgbench_topics(stage):
    for table in ("pgbench_accounts", "pgbench_branches", "pgbench_tellers"):
        stage.publish(f"bank.public.{table}", [change(table)])
    stage.publish("bank.public.pgbench_history", [change("pgbench_history")._replace(key=None)])


def young_tombstone_and_parked_record(stage):
    running_sink(stage, orders.as_record(Change(1, 2, deleted=True)), Record("not JSON"))
    stage.expect(lambda: list(orders.read_tombstones(stage.db)), [1])
    stage.expect(lambda: stage.db.status("orders")["parked_now"], 1)


def damaged_row(stage):
    stage.db.execute("UPDATE orders SET status = 'damaged' WHERE id = 5")
    stage.expect(lambda: stage.db.value("SELECT status FROM orders WHERE id = 5"), "placed")


def old_orders(stage):
    orders.create_table(stage.db, "old_orders")
    stage.db.execute("INSERT INTO old_orders VALUES (%s, 'archived', 1)", ORDERS)
    stage.expect(lambda: ids(stage.db), list(range(ORDERS + 1)))


def empty_shard(stage):
    db = stage.db
    assert db.value("SELECT workers FROM lww.sinks") == 4  # by the example before
    db.call("drop_sink", "orders", force=True)
    db.execute("TRUNCATE orders; CREATE FOREIGN DATA WRAPPER any_wrapper")
    db.execute("CREATE SERVER shard0 FOREIGN DATA WRAPPER any_wrapper")


def shard_to_split(stage):
    """What is left of shard 1/2 must be what a new sink of shard 1/4 takes."""
    db = stage.db
    db.call("drop_sink", "orders")
    db.execute("DROP TABLE orders")
    for name, shard in {"orders": "1/2", "quarter": "1/4"}.items():
        orders.create_sink(db, stage.topics["orders"], name=name, server="shop", shard=shard)
        db.wait_for(name)
    db.call("alter_sink", "orders", shard="1/4")
    stage.expect(lambda: ids(db), ids(db, "quarter"))


# By page and heading.  A scene is set just before the first example under its heading.
SCENES = {
    "README.md": {"Example": nothing_installed},
    "audit.md": {"Audit a topic": keys_in_two_partitions},
    "debezium.md": {
        "Set up": debezium_topic,
        "Types without a schema": record_without_a_schema,
        "After a failover or a fresh snapshot": restarted_positions,
    },
    "formats.md": {"Avro, Protobuf and schema registries": application_role},
    "mirror.md": {"Mirror a database": pgbench_topics},
    "monitor.md": {"Monitor": young_tombstone_and_parked_record},
    "operate.md": {
        "States and errors": running_sink,
        "Verify and repair": damaged_row,
        "Backfill": old_orders,
    },
    "scale.md": {
        "Going faster": running_sink,
        "Shards": empty_shard,
        "Adding a server": shard_to_split,
    },
}
