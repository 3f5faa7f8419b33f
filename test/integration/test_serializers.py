"""What confluent-kafka's serializers write, through Kafka and a real registry, lands exactly."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from harness.oracle import ask_oracle
from harness.topic import Record


@pytest.fixture
def land(db, topic, registry):
    """Sends what a function of oracle/serializers.py writes, and returns the rows."""

    def send(writer, format_name, columns, **paths):
        records = ask_oracle(f"serializers.{writer}", registry.url, topic.name)
        topic.produce(
            Record(value and bytes.fromhex(value), bytes.fromhex(key)) for key, value in records
        )
        db.execute("""ALTER SERVER kafka OPTIONS ("schema.registry.url" %s)""", registry.url)
        db.execute(f"CREATE TABLE orders ({columns}, position bigint, PRIMARY KEY (id))")
        db.call(
            "create_sink",
            "orders",
            target="orders",
            server="kafka",
            topics=[topic.name],
            format=format_name,
            version_columns=["position"],
            columns={"position": "offset", **paths},
        )
        db.wait_for("orders")
        assert db.rows("SELECT reason FROM lww.parked") == []
        db.execute("ALTER TABLE orders DROP _place")
        return [it[:-1] for it in db.rows("SELECT * FROM orders ORDER BY id")]

    return send


@pytest.mark.parametrize("format_name", ["avro", "protobuf", "json"])
def test_each_serialized_record_is_read_by_the_schema_that_wrote_it(land, format_name):
    columns = "id int, version bigint, note text, status text"
    assert land(f"evolving_{format_name}", format_name, columns) == [
        (0, 1, None, "placed"),
        (1, 2, "fragile", "paid"),
        (2, 3, None, "sent"),
    ]


@pytest.mark.parametrize(
    "writer", ["avro_with_references", "protobuf_with_imports", "protobuf_registered_as_text"]
)
def test_a_serialized_record_finds_its_types_through_references_of_references(land, writer):
    columns = "id bigint, items jsonb, placed timestamptz, due date, price numeric"
    assert land(writer, writer.split("_")[0], columns, id="key") == [
        (
            7,
            [{"size": "LARGE"}, {"size": "SMALL"}],
            datetime(2024, 2, 29, 12, 30, 1, 250000, UTC),
            date(2024, 3, 1),
            Decimal("-12.30"),
        )
    ]


def test_serialized_avro_bytes_have_no_length_when_they_are_the_whole_key(land):
    rows = land("avro_of_bare_bytes", "avro", "id bytea, body text", id="key", body="value")
    assert rows == [(b"\x02a", "é"), (b"\xff\x00", "é")]
