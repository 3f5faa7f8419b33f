"""A topic of a few orders whose order breaks in three ways, and what comes of it."""

from demo.script import show_and_run
from harness import orders
from harness.database import Database
from harness.kafka import Kafka
from harness.model import Change, Table, last_arrival_wins, last_writer_wins, wrong_rows
from harness.report import print_table
from harness.topic import Topic

FIVE_STATEMENTS = """
CREATE EXTENSION lww_sink;
CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" %(broker)s);
CREATE TABLE orders (id bigint PRIMARY KEY, status text, version bigint NOT NULL);
SELECT lww.create_sink('orders', target => 'orders', server => 'shop', topics => '{orders}',
                       version_columns => '{version}', deleted_when => 'value.deleted');
CALL lww.wait_for('orders');
"""

WHAT_HAPPENED = {
    1: "nothing",
    2: "an old update was resent",
    3: "an old delete was resent",
    4: "a partition was added",
    5: "the insert came after its delete",
}


def write_history(topic: Topic) -> list[Change]:
    """Returns all that was sent."""
    sent: list[Change] = []

    def step(description: str, *changes: Change) -> None:
        print(f"  {description}")
        orders.send(topic, changes)
        sent.extend(changes)

    paid, cancelled = Change(2, 2, "paid"), Change(3, 2, deleted=True)
    step("Four orders are placed.", *(Change(order, 1, "placed") for order in (1, 2, 3, 4)))
    step("Three are paid.", Change(1, 2, "paid"), paid, Change(4, 2, "paid"))
    step("Order 2 is shipped.", Change(2, 3, "shipped"))
    step("Order 3 is cancelled, and placed again.", cancelled, Change(3, 3, "placed"))
    step("Two old records are resent from a dead-letter queue.", paid, cancelled)
    step("Order 5's delete overtakes its insert.", Change(5, 2, deleted=True), Change(5, 1, "new"))
    topic.add_partitions(1)
    # Kafka's partitioner sends this key to the third partition as soon as there is one.
    step("A partition is added, and order 4 moves to it as it ships.", Change(4, 3, "shipped"))
    return sent


def arrival_order(topic: Topic) -> list[Change]:
    """What a consumer sees if it takes a record from each partition in turn."""
    received = sorted(topic.consume(), key=lambda it: (it.offset, it.partition))
    return [orders.as_change(it) for it in received]


def describe(table: Table, order: int, truth: Table) -> str:
    row = table.get(order)
    text = f"{row.status} (v{row.version})" if row else "no row"
    return text if row == truth.get(order) else f"{text} WRONG"


def show_broken_orders(database: Database, kafka: Kafka) -> bool:
    print('\nWriting the topic "orders", which has two partitions:\n')
    topic = kafka.create_topic("orders", partitions=2)
    truth = last_writer_wins(write_history(topic))

    print("\nReading it into a table:")
    show_and_run(database, FIVE_STATEMENTS, broker=kafka.bootstrap_servers)

    trusting = last_arrival_wins(arrival_order(topic))
    ours = orders.read_table(database)
    print_table(
        ["order", "what happened", "the source", "by arrival order", "lww_sink"],
        (
            [order, event, *(describe(table, order, truth) for table in (truth, trusting, ours))]
            for order, event in WHAT_HAPPENED.items()
        ),
    )
    wrong_by_arrival, wrong_here = (sum(wrong_rows(table, truth)) for table in (trusting, ours))
    print(f"Wrong rows: {wrong_by_arrival} by arrival order, {wrong_here} with lww_sink.")
    return ours == truth
