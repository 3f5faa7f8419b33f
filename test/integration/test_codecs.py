"""Seeded random schemas and values agree with fastavro and with Google's Protobuf library."""

import json
import os

import pytest

from harness.oracle import ask_oracle

SCHEMAS = int(os.environ.get("TEST_SCHEMAS") or 60)


def check(db, format_name, schemas, case):
    columns = "".join(f", {name} {it}" for name, it in case["columns"].items())
    db.execute(f"CREATE TABLE landed (id int PRIMARY KEY, ver int, whole jsonb{columns})")
    db.call(
        "create_sink",
        "landed",
        target="landed",
        version_columns=["ver"],
        format=format_name,
        schemas=schemas,
        columns={"id": "offset", "ver": "offset", "whole": "value"},
    )
    db.execute("ALTER TABLE landed DROP _place")
    db.execute(
        """SELECT lww.apply_batch('landed', array_agg(
                      (decode(value, 'hex'), NULL, NULL, NULL, NULL, n, NULL)::lww.record))
           FROM unnest(%s::text[]) WITH ORDINALITY records (value, n)""",
        case["records"],
    )
    assert db.rows("SELECT reason FROM lww.parked") == [], schemas
    differing = db.rows(
        """SELECT to_jsonb(landed)::text, to_jsonb(expected)::text
           FROM unnest(%s::jsonb[]) WITH ORDINALITY rows (fields, n)
           CROSS JOIN jsonb_populate_record(
               NULL::landed, fields || jsonb_build_object('id', n, 'ver', n)) expected
           LEFT JOIN landed ON landed.id = n
           WHERE landed IS DISTINCT FROM expected LIMIT 1""",
        case["rows"],
    )
    for landed, expected in differing:
        assert json.loads(landed or "null") == json.loads(expected), schemas
    assert differing == [], schemas


@pytest.mark.parametrize("format_name", ["avro", "protobuf"])
def test_random_records_land_as_the_formats_own_library_reads_them(db, seed, format_name):
    db.execute("SET TimeZone = 'UTC'")
    cases = ask_oracle(f"{format_name}_cases.cases", seed, SCHEMAS)
    assert len(cases) == SCHEMAS
    for case in cases:
        for schemas in case["schemas"]:
            with db.transaction(rollback=True):
                check(db, format_name, schemas, case)
