"""Real servers that each take a share of one topic, read as one through postgres_fdw."""

from harness import orders
from harness.model import last_writer_wins


def attach_shard(front, server, name, modulus, remainder):
    front.execute(
        f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host %s, port %s, dbname 'postgres')""",
        server.client_environment["PGHOST"],
        server.client_environment["PGPORT"],
    )
    front.execute(f"""
        CREATE USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE {name} PARTITION OF all_orders
        FOR VALUES WITH (MODULUS {modulus}, REMAINDER {remainder})
        SERVER {name} OPTIONS (table_name 'orders')""")


def assert_reads_as_one(front, history):
    """A lookup asks only the shard that PostgreSQL's own hash names."""
    expected = last_writer_wins(history)
    assert orders.read_table(front, "all_orders") == expected
    assert front.value("SELECT count(*) FROM all_orders") == len(expected)
    for key in list(expected)[:40]:
        assert (
            front.value("SELECT version FROM all_orders WHERE id = %s", key)
            == expected[key].version
        )


def test_two_servers_share_a_topic_and_a_third_takes_half_of_one(db, own_server, kafka, seed):
    topic = kafka.create_topic(partitions=3)
    history = orders.random_history(4000, keys=600, delete_share=0.1, seed=seed)
    (server0, shard0), (server1, shard1), (server2, shard2) = (own_server() for _ in range(3))
    db.execute("""CREATE EXTENSION postgres_fdw;
                  CREATE TABLE all_orders (id bigint, status text, version bigint)
                  PARTITION BY HASH (id)""")

    orders.create_sink(shard0, topic, shard="0/2", workers=2)
    orders.create_sink(shard1, topic, shard="1/2")
    attach_shard(db, server0, "shard0", 2, 0)
    attach_shard(db, server1, "shard1", 2, 1)
    orders.send(topic, history[:2000])
    for shard in (shard0, shard1):
        shard.wait_for("orders")
    assert_reads_as_one(db, history[:2000])
    assert shard0.status("orders")["skipped"] + shard1.status("orders")["skipped"] == 2000

    # The steps of docs/scale.md.
    orders.create_sink(shard2, topic, shard="3/4")
    shard2.wait_for("orders")
    with db.transaction():
        db.execute("ALTER TABLE all_orders DETACH PARTITION shard1")
        db.execute(
            """ALTER TABLE all_orders ATTACH PARTITION shard1
               FOR VALUES WITH (MODULUS 4, REMAINDER 1)"""
        )
        attach_shard(db, server2, "shard2", 4, 3)
    shard1.call("alter_sink", "orders", shard="1/4")
    shard1.execute("""CREATE TEMPORARY TABLE hashed (LIKE orders) PARTITION BY HASH (id);
                      DELETE FROM orders
                      WHERE NOT satisfies_hash_partition('hashed'::regclass, 4, 1, id)""")
    orders.send(topic, history[2000:])
    for shard in (shard0, shard1, shard2):
        shard.wait_for("orders")
    assert_reads_as_one(db, history)
