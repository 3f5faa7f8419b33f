"""lww.mirror, on topics that are made to look like Debezium's."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka.admin import AdminClient, NewTopic
from psycopg import errors, sql

from harness.fake_registry import fake_registry
from harness.polling import eventually
from harness.process import reserved_port
from harness.topic import Record, Topic

MANY_TOPICS = int(os.environ.get("MIRROR_TOPICS", "12"))
CONNECT_TYPES = {int: "int32", str: "string", bool: "boolean"}
ROW = {"id": 1, "note": "one"}

positions = itertools.count(1)


def struct(row):
    fields = [
        {
            "field": name,
            **(struct(it) if isinstance(it, dict) else {"type": CONNECT_TYPES[type(it)]}),
        }
        for name, it in row.items()
    ]
    return {"type": "struct", "fields": fields}


def with_schema(payload):
    return {"schema": struct(payload), "payload": payload}


def sequence():
    return '["{0}","{0}"]'.format(next(positions))


def envelope(table, row, op="c", connector="postgresql"):
    source = {"connector": connector, "table": table, "sequence": sequence()}
    return {"before" if op == "d" else "after": row, "source": source, "op": op}


def change(table, row=ROW, key=("id",), **details):
    value = envelope(table, row, **details)
    return Record(with_schema(value), with_schema({it: row[it] for it in key}))


def flattened(row, op="c"):
    added = {"__deleted": str(op == "d").lower(), "__op": op, "__source_sequence": sequence()}
    return Record(with_schema(row | added), with_schema({"id": row["id"]}))


@pytest.fixture
def publish(kafka, db):
    """Makes a topic that `mirror` will match."""

    def create(name, *records, partitions=1):
        topic = kafka.create_topic(f"mirror_{db.name}.{name}", partitions)
        topic.produce(records)
        return topic

    return create


def mirror(db, pattern=".*", **arguments):
    """The action, or the reason for skipping, by the topic's name without its prefix."""
    named = "".join(f", {name} => %s" for name in arguments)
    query = f"SELECT topic, coalesce(reason, action) FROM lww.mirror('kafka', %s{named})"
    rows = db.rows(query, rf"mirror_{db.name}\.{pattern}", *arguments.values())
    return {topic.split(".", 1)[1]: outcome for topic, outcome in rows}


def tables(db, schema="public"):
    query = "SELECT tablename FROM pg_tables WHERE schemaname = %s"
    return {name for (name,) in db.rows(query, schema)}


def contents(db, table, schema="public"):
    name = sql.Identifier(schema, table).as_string(db.connection)
    db.wait_for(db.value("SELECT name FROM lww.sinks WHERE target = %s::regclass", name))
    return [row for (row,) in db.rows(f"SELECT to_jsonb(t) - '_version' FROM {name} t ORDER BY 1")]


def test_a_second_call_adds_only_what_is_new(db, publish):
    publish("public.orders", change("orders"))
    late = publish("public.late")
    assert mirror(db)["public.orders"] == "created"
    assert contents(db, "orders") == [ROW]
    db.execute("ALTER TABLE orders RENAME TO renamed")
    late.produce([change("late")])

    assert mirror(db) == {"public.late": "created", "public.orders": "exists"}

    assert tables(db) == {"renamed", "late"}
    assert contents(db, "late") == contents(db, "renamed") == [ROW]


def test_each_skipped_topic_has_its_reason_and_leaves_nothing(db, publish):
    key = with_schema({"id": 1})
    topics = {
        "empty": ([], "it has no records yet"),
        "nulls": ([Record(None, key)], "its latest records are all null"),
        "keyless": ([change("a")._replace(key=None)], "its records have no key"),
        "bare_value": ([Record(envelope("b", ROW), key)], "its values have no schema"),
        "bare_key": ([change("c")._replace(key={"id": 1})], "its keys have no schema"),
        "heartbeat": ([Record(with_schema({"ts_ms": 1}), key)], "not Debezium's changes"),
        "text": ([Record("not JSON")], "JSON"),
        "framed": ([Record(b"\0\0\0\0\1\2")], "schema.registry.url"),
        "taken": ([change("taken")], "public.taken exists"),
        "db2": ([change("d", connector="db2")], 'connector "db2"'),
        "unordered": ([Record(with_schema(ROW | {"__deleted": "false"}), key)], "no position"),
        "as_shipped": ([Record(with_schema(ROW | {"__op": "c"}), key)], "rewrite"),
        "long_table": ([change("t" * 64)], "cannot be a name"),
        "long_column": ([change("e", ROW | {"é" * 32: 1})], "cannot be a name"),
        "system_column": ([change("f", ROW | {"xmin": 1})], '"xmin" conflicts with a system'),
        "version_column": ([change("g", ROW | {"_version": 1})], "_version"),
    }
    for name, (records, _) in topics.items():
        publish(name, *records)
    db.execute("CREATE TABLE taken (id int PRIMARY KEY)")

    report = mirror(db)

    assert {name: it for name, it in report.items() if topics[name][1] not in it} == {}
    assert report.keys() == topics.keys()
    assert tables(db) == {"taken"}
    assert db.rows("SELECT sink FROM lww.status") == []


def test_the_newest_row_gives_the_columns_whatever_follows_it(db, publish):
    old = change("orders")._replace(partition=1, timestamp_ms=1000)
    new = change("orders", {"id": 2, "note": "two", "paid": True})._replace(partition=0)
    publish("orders", old, new, Record("not JSON", partition=0), partitions=2)

    assert mirror(db, paused=True) == {"orders": "created"}

    assert db.rows("SELECT id, note, paid FROM orders") == []
    assert db.status("public.orders")["state"] == "paused"


def test_a_row_is_found_behind_the_nulls_of_a_purge(db, publish):
    publish("orders", change("orders"), *[Record(None, with_schema({"id": 9}))] * 50)

    assert mirror(db) == {"orders": "created"}


def test_flattened_records_give_a_table_without_the_added_fields(db, publish):
    publish("public.orders", flattened(ROW), flattened({**ROW, "id": 2}), flattened(ROW, "d"))

    assert mirror(db) == {"public.orders": "created"}

    assert contents(db, "orders") == [{**ROW, "id": 2}]


def test_new_columns_are_followed_and_dropped_ones_stay(db, publish):
    topic = publish("orders", change("orders"))
    mirror(db)
    wider = {"id": 2, "note": "two", "paid": True, "__own": 2}

    topic.produce([change("orders", wider), change("orders", {"id": 1})])

    assert contents(db, "orders") == [dict.fromkeys(wider) | {"id": 1}, wider]


def test_a_value_that_outgrows_its_column_is_parked_until_that_is_widened(db, publish):
    topic = publish("orders", change("orders", {"id": 1, "total": 1}))
    mirror(db)
    widened = change("orders", {"id": 1, "total": 2**40})
    widened.value["schema"]["fields"][0]["fields"][1]["type"] = "int64"
    topic.produce([widened])
    assert contents(db, "orders") == [{"id": 1, "total": 1}]

    db.execute("ALTER TABLE orders ALTER total TYPE bigint")

    assert db.call("retry", "public.orders") == [("updated", 1)]
    assert contents(db, "orders") == [{"id": 1, "total": 2**40}]


def test_a_composite_key_keeps_its_order(db, publish):
    rows = [{"line": line, "note": "", "order": 7} for line in (1, 2)]
    key = ("order", "line")
    inserts = [change("lines", it, key) for it in rows]
    publish("lines", *inserts, change("lines", rows[0], key, op="d"), change("lines", rows[1], key))

    mirror(db)

    definition = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'lines_pkey'"
    assert db.value(definition) == 'PRIMARY KEY ("order", line)'
    assert contents(db, "lines") == rows[1:]


def test_a_key_field_that_the_row_lacks_becomes_a_column(db, publish):
    """As when ByLogicalTableRouter merges the tables of several shards."""
    keys = [{"id": 1, "__dbz__physicalTableIdentifier": it} for it in ("a", "b")]
    publish("merged", *(change("orders")._replace(key=with_schema(it)) for it in keys))

    assert mirror(db) == {"merged": "created"}

    assert contents(db, "orders") == [ROW | it for it in keys]


def test_names_stay_names_whatever_they_hold(db, publish):
    schema = "My \"schema'."
    names = ['x"); DROP TABLE victim; --', "It's \\ $1", "Orders", "orders", "a.b", "select"]
    names += ["é" * 31 + "1", "é" * 31 + "2"]
    row = {name: number for number, name in enumerate(names)}
    db.execute("CREATE TABLE victim ()")
    topics = [
        publish(f"T-{number}.{'x' * 200}", change(name, row, key=names[:2]))
        for number, name in enumerate(names)
    ]

    assert list(mirror(db, schema=schema).values()) == ["created"] * len(names)

    assert (tables(db), tables(db, schema)) == ({"victim"}, set(names))
    assert [contents(db, name, schema) for name in names] == [[row]] * len(names)
    wider = row | {'New"; --': 1}
    topics[0].produce([change(names[0], wider, key=names[:2])])
    assert contents(db, names[0], schema) == [wider]


def test_two_source_tables_of_one_name_need_a_schema_each(db, publish):
    publish("eu.orders", change("orders"))
    publish("us.orders", change("orders", {"id": 2}))

    report = mirror(db)

    assert report["eu.orders"] == "created"
    assert "another schema" in report["us.orders"]
    assert mirror(db, r"us\..*", schema="us") == {"us.orders": "created"}
    assert (contents(db, "orders"), contents(db, "orders", "us")) == ([ROW], [{"id": 2}])


def test_the_pattern_matches_from_the_start_of_the_name(db, publish):
    for name in ("orders", "orders_old", "lines"):
        publish(name, change(name))

    assert mirror(db, "orders$|lines") == {"orders": "created"}
    assert mirror(db, "absent") == {}
    assert "no topic matches" in db.notices[-1]


def test_an_ordinary_role_mirrors_where_it_may_create(db, publish, new_owner):
    topic = publish("orders", change("orders"))
    owner = new_owner(db)
    db.execute("CREATE SCHEMA closed")
    for schema in ("closed", "absent"):
        with pytest.raises(errors.InsufficientPrivilege):
            mirror(owner, schema=schema)

    assert mirror(owner) == {"orders": "created"}

    topic.produce([change("orders", ROW | {"paid": True})])
    assert contents(owner, "orders") == [ROW | {"paid": True}]
    assert db.value("SELECT tableowner FROM pg_tables WHERE tablename = 'orders'") == owner.user
    db.execute(f"REVOKE USAGE ON FOREIGN SERVER kafka FROM {owner.user}")
    with pytest.raises(errors.InsufficientPrivilege):
        mirror(owner)


def test_a_rollback_leaves_nothing(db, publish):
    publish("orders", change("orders"))

    with db.transaction(rollback=True):
        assert mirror(db, schema="copy") == {"orders": "created"}

    assert db.value("SELECT to_regnamespace('copy')") is None
    assert db.rows("SELECT sink FROM lww.status") == []


def test_a_call_waits_for_another_and_finds_its_sinks(db, publish):
    publish("orders", change("orders"))
    with db.session() as other, ThreadPoolExecutor(1) as threads:
        with db.transaction():
            mirror(db)
            second = threads.submit(mirror, other)
            eventually(lambda: db.rows("SELECT FROM pg_locks WHERE NOT granted"))

        assert second.result() == {"orders": "exists"}


def test_a_registry_that_is_down_fails_the_whole_call(db, publish):
    publish("a", change("a"))
    publish("b", Record(b"\0\0\0\0\1\2"))
    with reserved_port() as port:
        url = f"http://127.0.0.1:{port}"
        db.execute('ALTER SERVER kafka OPTIONS (ADD "schema.registry.url" %s)', url)

        with pytest.raises(errors.ConnectionFailure, match="could not get a schema"):
            mirror(db)

    assert tables(db) == set()


def test_many_topics_are_mirrored_in_one_call(db, kafka):
    names = {f"mirror_{db.name}.t{it}": f"t{it}" for it in range(MANY_TOPICS)}
    admin = AdminClient({"bootstrap.servers": kafka.bootstrap_servers})
    for created in admin.create_topics([NewTopic(it, 3, 1) for it in names]).values():
        created.result()
    for name, table in names.items():
        topic = Topic(kafka.bootstrap_servers, name)
        topic.wait_until_served(3)
        topic.produce(change(table, {**ROW, "id": it}) for it in range(30))
    began = time.monotonic()

    with db.transaction():
        assert mirror(db) == dict.fromkeys(names.values(), "created")
        locks = db.value("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()")

    called = time.monotonic() - began
    assert {len(contents(db, it)) for it in names.values()} == {30}
    print(f"call {called:.1f} s, filled after {time.monotonic() - began:.1f} s, {locks} locks")
    assert locks < 30 * MANY_TOPICS, "the default lock table would not hold 200 topics"


def test_a_protobuf_topic_gets_its_columns_from_the_descriptor(db, publish):
    def sized(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    value = """syntax = "proto3";
        message Envelope { Row after = 1; Source source = 2; string op = 3; }
        message Row { int32 id = 1; google.protobuf.Timestamp at = 2; repeated string tags = 3; }
        message Source { string table = 1; string sequence = 2; }"""
    row = sized(1, b"\x08\x07" + sized(2, b"\x08\x01") + sized(3, b"a"))
    source = sized(2, sized(1, b"items") + sized(2, sequence().encode()))
    publish(
        "items", Record(b"\0\0\0\0\2\0" + row + source + sized(3, b"c"), b"\0\0\0\0\1\0\x08\x07")
    )

    with fake_registry() as registry:
        key = 'syntax = "proto3"; message Key { int32 id = 1; }'
        registry.register(1, key, schemaType="PROTOBUF")
        registry.register(2, value, schemaType="PROTOBUF")
        db.execute('ALTER SERVER kafka OPTIONS (ADD "schema.registry.url" %s)', registry.url)
        assert mirror(db) == {"items": "created"}
        db.wait_for("public.items")

    assert db.value("SELECT format FROM lww.sinks") == "protobuf"
    assert db.rows("SELECT id, extract(epoch FROM at), tags FROM items") == [(7, 1, ["a"])]
