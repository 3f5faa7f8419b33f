"""Debezium's own PostgreSQL connector and JDBC sink, in a real Kafka Connect worker."""

import json
import os
import random
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest
from psycopg.errors import AssertFailure, DatabaseError, ObjectInUse

from harness.connect import AVRO_CONVERTER, running_connect
from harness.manual import example
from harness.polling import eventually
from harness.postgres import running_postgres
from harness.process import reserved_port
from harness.replica import QUIET_KEYS, Replica, run_replication, topic_prefix
from harness.source import KEYS, connector_config, insert, running_writers
from harness.source_postgres import SOURCE_SETTINGS, PostgresSource, new_login
from harness.topic import Record

SHOWN_LOG_CHARACTERS = 3000


@pytest.fixture(scope="module")
def connect(kafka):
    plugins = ["debezium-postgres", "debezium-jdbc", "apicurio-converter"]
    with running_connect(kafka.bootstrap_servers, plugins) as worker:
        yield worker


@pytest.fixture(scope="module")
def server(bindir):
    with reserved_port() as port, running_postgres(bindir, SOURCE_SETTINGS, port) as postgres:
        yield postgres


@pytest.fixture
def databases(server, kafka, connect):
    """A source, and a target with the foreign server "kafka"."""
    with ExitStack() as stack:
        source = stack.enter_context(server.new_database(with_extension=False))
        target = stack.enter_context(server.new_database())
        target.create_kafka_server("kafka", kafka.bootstrap_servers)
        yield PostgresSource(source), target
        print(connect.log()[-SHOWN_LOG_CHARACTERS:], server.log()[-SHOWN_LOG_CHARACTERS:])
    assert "terminated by signal" not in server.log(), "a server process crashed"


def test_a_replica_ends_equal_through_new_partitions_a_kill_and_an_incremental_snapshot(
    databases, connect, kafka, seed
):
    source, target = databases

    census = run_replication(source, connect, kafka, target, seed)

    assert census.keys() >= {"unchanged values", "key updates with unchanged values"}


def columns_named(source, *names):
    return [it for it in source.columns if it.name in names]


def test_flattened_records_without_a_schema_are_parked_until_their_units_are_given(
    databases, connect, kafka, seed
):
    source, target = databases
    chance = random.Random(seed)
    readings = {
        "placed": {"as": "epoch_us"},
        "due": {"as": "epoch_days"},
        "opens": {"as": "microseconds"},
        "price": {"as": "decimal", "scale": 3},
        "image": {"as": "base64"},
        "flags": {"as": "bits"},
    }
    orders = Replica(source, kafka, target, "orders", columns_named(source, *readings))
    orders.insert(range(0, KEYS, 2), chance)
    orders.create_sink()
    prefix = topic_prefix(target)
    config = {
        **connector_config(source, prefix, ["orders"]),
        **json.loads("{" + example("debezium.md", "Flattened records", "json") + "}"),
        "key.converter.schemas.enable": "false",
        "value.converter.schemas.enable": "false",
    }

    with connect.connector(prefix, config):
        eventually(lambda: target.status("orders")["parked_now"] == KEYS // 2, timeout=120)
        target.call("alter_sink", "orders", columns=readings)
        assert target.call("retry", "orders") == [("inserted", KEYS // 2)]
        with running_writers(source, {"orders": orders.columns}, chance) as writers:
            writers.wait_for_commits(60)
        orders.assert_ends_equal()


def test_a_fresh_snapshot_takes_effect_in_a_new_epoch(databases, connect, kafka, seed):
    source, target = databases
    orders = Replica(source, kafka, target, "orders", columns_named(source, "quantity"))
    orders.insert(QUIET_KEYS, random.Random(seed))
    orders.create_sink()
    prefix = topic_prefix(target)
    config = connector_config(source, prefix, ["orders"])
    with connect.connector(prefix, config):
        orders.catch_up()
        orders.catch_up()  # the first transaction after a snapshot ranks only just above it
        source.execute("UPDATE orders SET quantity = 1")
        orders.assert_ends_equal()
    source.execute("UPDATE orders SET quantity = 2")
    source.execute("DELETE FROM orders WHERE id = -1")
    rows = len(source.rows("orders", orders.columns))
    since = target.value("SELECT clock_timestamp()")

    # Under another name the connector has no offsets, and starts over.
    with connect.connector(f"{prefix}_again", config | {"slot.name": f"{prefix}_again"}):
        eventually(
            lambda: "lww.new_epoch" in str(target.status("orders")["last_error"]), timeout=120
        )
        target.call("new_epoch", "orders", since=since)
        orders.wait_for_rows("quantity = 2", rows)
        assert orders.differences() == ["-1 is extra"]
        target.call("set_floor", "orders", version={"_version": [1]}, delete_rows=True)
        orders.assert_ends_equal()
    assert target.status("orders")["last_error"] is None


def jdbc_sink(target, replica):
    user, password = new_login(target)
    port = target.value("SHOW port")
    return {
        "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
        "topics": replica.topic.name,
        "connection.url": f"jdbc:postgresql://127.0.0.1:{port}/{target.name}",
        "connection.username": user,
        "connection.password": password,
        "collection.name.format": replica.table,
        "insert.mode": "upsert",
        "primary.key.mode": "record_key",
        "delete.enabled": "true",
    }


def test_after_a_takeover_from_the_jdbc_sink_an_old_record_changes_nothing(
    databases, connect, kafka, seed
):
    source, target = databases
    chance = random.Random(seed)
    columns = columns_named(source, "quantity", "total", "paid", "price")
    orders = Replica(source, kafka, target, "orders", columns)
    orders.insert([*QUIET_KEYS, *range(0, KEYS, 2)], chance)
    prefix = topic_prefix(target)

    def step(heading):
        """Runs a step of the manual.  False if it says to try again."""
        statements = example("debezium.md", heading, "sql")
        with suppress(AssertFailure):
            ours = statements.replace("shop.public.orders", orders.topic.name)
            return target.execute(ours.replace("'shop'", "'kafka'")) is not None
        return False

    table_file = "SELECT pg_relation_filenode('orders')"
    file_before = target.value(table_file)

    with (
        connect.connector(prefix, connector_config(source, prefix, ["orders"])),
        connect.connector("orders-jdbc", jdbc_sink(target, orders)),
        running_writers(source, {"orders": columns}, chance) as writers,
    ):
        # The JDBC sink applies an update and a delete, of which it keeps no version.
        orders.wait_for_rows("id < 0", len(QUIET_KEYS))
        source.execute("UPDATE orders SET quantity = 7 WHERE id = -1")
        source.execute("DELETE FROM orders WHERE id = -2")
        orders.wait_for_rows("id = -1 AND quantity = 7", 1)
        orders.wait_for_rows("id = -2", 0)
        assert step("Add the column")
        with pytest.raises(ObjectInUse, match="still has members"):
            step("Create the sink where the connector stopped")

        connect.stop("orders-jdbc")
        with target.session() as reader, reader.transaction():
            reader.execute("SELECT FROM orders")  # an exclusive lock would now time out
            assert step("Create the sink where the connector stopped")
            eventually(lambda: step("Set a floor and start"), interval=1)

        writers.wait_for_commits(60)
        writers.finish()
        orders.assert_ends_equal()

    assert target.value(table_file) == file_before, "the table was rewritten"
    assert target.rows("SELECT _version FROM orders WHERE id = -1") == [(None,)]
    untouched = "SELECT xmin::text, * FROM orders ORDER BY id"
    before = target.rows(untouched)
    old_records = [Record(it.value) for it in orders.topic.consume() if it.value]
    read_before = target.records_read("orders")

    orders.topic.produce(old_records)
    target.wait_for("orders")

    assert target.records_read("orders") == read_before + len(old_records)
    assert target.status("orders")["parked_now"] == 0
    assert target.rows(untouched) == before


PGBENCH_KEYED = ["pgbench_accounts", "pgbench_branches", "pgbench_tellers"]
APICURIO_MODES = {
    "avro with ids in headers": {},
    "avro with ids of 8 bytes": {"headers.enabled": False},
    "avro as confluent": {"as-confluent": True, "use-id": "contentId", "headers.enabled": False},
}
# A type at the source, a value, and the type that the mirror chooses.
RARER_TYPES = [
    ("smallint", "-7", "smallint"),
    ("real", "1.5", "real"),
    ("timetz", "10:00+00", "time with time zone"),
    ("varchar(5)", "five", "text"),
    ("json", '{"a": 1}', "jsonb"),
    ("point", "(1,2)", "point"),
    ("int[]", "{1,NULL}", "integer[]"),
]
COLUMN_TYPES = (
    "SELECT attname, atttypid::regtype::text FROM pg_attribute"
    " WHERE attrelid = %s::regclass AND attnum > 0 AND attname <> '_version' ORDER BY attnum"
)


def avro_converters(registry, mode):
    options = {"url": registry.native_url, "auto-register": True, **mode}
    config = {"schema.name.adjustment.mode": "avro"}
    for converter in ("key.converter", "value.converter"):
        config[converter] = AVRO_CONVERTER
        config |= {f"{converter}.apicurio.registry.{name}": it for name, it in options.items()}
    return config


@contextmanager
def running_pgbench(server, source):
    """At scale 1, but with only the first 2,000 accounts."""
    command = [server.bindir / "pgbench", source.settings["database.dbname"]]
    environment = os.environ | server.client_environment
    subprocess.run([*command, "--initialize", "--init-steps=dtp"], env=environment, check=True)
    source.execute("INSERT INTO pgbench_branches VALUES (1, 0)")
    source.execute("INSERT INTO pgbench_tellers SELECT generate_series(1, 10), 1, 0")
    source.execute("INSERT INTO pgbench_accounts SELECT generate_series(1, 2000), 1, 0, ''")
    load = ["--no-vacuum", "--client=2", "--rate=100", "--time=600"]
    with subprocess.Popen([*command, *load], env=environment) as pgbench:
        try:
            yield
            assert pgbench.poll() is None, "pgbench stopped early"
        finally:
            pgbench.kill()


@pytest.mark.parametrize("converter", ["json", *APICURIO_MODES])
def test_one_call_mirrors_a_database_while_pgbench_runs(
    converter, databases, server, connect, registry, seed
):
    source, target = databases
    chance = random.Random(seed)
    prefix = topic_prefix(target)
    keyed = ["kinds", *PGBENCH_KEYED]
    config = connector_config(source, prefix, [*keyed, "pgbench_history"])
    if converter != "json":
        config |= avro_converters(registry, APICURIO_MODES[converter])
        target.execute('ALTER SERVER kafka OPTIONS (ADD "schema.registry.url" %s)', registry.url)
    source.create_table("kinds", source.columns)

    def add_kinds(keys):
        for key in keys:
            statement, values = insert("kinds", source.columns, key, chance)
            source.execute(statement, *values)

    def has_records(table):
        connect.check_running(prefix)
        with suppress(DatabaseError):  # the topic is yet to be created
            return target.rows("SELECT FROM lww.peek('kafka', %s, 1)", f"{prefix}.public.{table}")
        return False

    def differences():
        found = target.rows(
            "SELECT sink, last_error FROM lww.status WHERE state = 'failed'"
            " UNION SELECT sink, reason FROM lww.parked"
        )
        for table in keyed:
            query = f"SELECT (to_jsonb(t) - '_version')::text FROM {table} t"
            found += set(source.execute(query)) ^ set(target.rows(query))
        return found

    for number, (sql_type, value, _) in enumerate(RARER_TYPES):
        source.execute(f"ALTER TABLE kinds ADD rare{number} {sql_type} DEFAULT %s", value)
    add_kinds(range(20))
    with ExitStack() as stack:
        with running_pgbench(server, source):
            stack.enter_context(connect.connector(prefix, config))
            for table in [*keyed, "pgbench_history"]:
                eventually(lambda table=table: has_records(table), timeout=120, interval=0.2)

            report = target.rows(
                "SELECT target::text, reason FROM lww.mirror('kafka', %s)", rf"{prefix}\..*"
            )

            assert [table for table, _ in report if table] == keyed, report
            [reason] = [reason for _, reason in report if reason]
            assert reason.startswith("its records have no key")
            add_kinds(range(20, 40))
            source.execute("UPDATE kinds SET id = id + 100 WHERE id % 2 = 0")
            source.execute("DELETE FROM kinds WHERE id % 5 = 0")
            source.execute("ALTER TABLE pgbench_tellers ADD hired date, ADD wage numeric(8,2)")
            source.execute("UPDATE pgbench_tellers SET hired = '2020-02-29' WHERE tid = 1")
            goal = "SELECT count(*) + 100 FROM pgbench_history"
            [(commits,)] = source.execute(goal)
            eventually(lambda: source.execute(goal).fetchone()[0] >= commits + 100)
            source.execute("UPDATE pgbench_tellers SET wage = 12.5 WHERE tid = 2")
        eventually(differences, lambda left: not left, timeout=60, interval=0.2)

    assert target.rows(COLUMN_TYPES, "pgbench_tellers")[-2:] == [
        ("hired", "date"),
        ("wage", "numeric"),
    ]
    assert dict(target.rows(COLUMN_TYPES, "kinds")) == {
        **dict(source.execute(COLUMN_TYPES, "kinds")),
        "client": "text",
        "flags": "bit varying",
        **{f"rare{number}": chosen for number, (*_, chosen) in enumerate(RARER_TYPES)},
    }
