"""What a release has stored opens whole in this one.  See docs/contributing.md."""

import hashlib
import re

from harness import state
from harness.installation import CHECKOUT

MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
           CASE classid WHEN 'pg_proc'::regclass THEN pg_get_functiondef(objid)
                        WHEN 'pg_class'::regclass THEN pg_get_viewdef(objid) END,
           (SELECT relacl::text FROM pg_class WHERE oid = objid),
           ARRAY(SELECT (attname, atttypid::regtype, attnotnull, atthasdef)::text FROM pg_attribute
                 WHERE attrelid = objid AND NOT attisdropped AND attnum > 0 ORDER BY attnum),
           ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index
                 WHERE indrelid = objid ORDER BY 1),
           objid = ANY (extconfig)
    FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE deptype = 'e' AND extname = 'lww_sink' ORDER BY 1"""


def fingerprint(version):
    """Of the script that makes that version, or leads to it."""
    [script] = (CHECKOUT / "extension").glob(f"lww_sink*--{version}.sql")
    return f"-- {script.name}: {hashlib.sha256(script.read_bytes()).hexdigest()}\n"


def dump(postgres, db, kafka):
    text = postgres.client("pg_dump", db.name).replace(kafka.bootstrap_servers, "BROKERS")
    return re.sub(
        r"^(--|\\(un)?restrict|SET transaction_timeout|$).*\n", "", text, flags=re.MULTILINE
    )


def test_a_fresh_an_upgraded_and_a_restored_database_are_alike(postgres, db, kafka):
    topic = kafka.create_topic("release")
    state.send_early(topic)
    state.fill(postgres, db, topic)
    for (table,) in db.rows("SELECT unnest(extconfig)::regclass::text FROM pg_extension"):
        assert db.rows(f"SELECT FROM {table}"), f"releases/fill.sql leaves {table} empty"

    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'lww_sink'")
    dumps = {None: dump(postgres, db, kafka)}
    if not (frozen := state.RELEASES / f"dump-{version}.sql").exists():
        frozen.write_text(fingerprint(version) + dumps[None])
        raise AssertionError(f"{frozen} has been written; commit it")
    for path in state.RELEASES.glob("dump-*.sql"):
        release = path.stem.removeprefix("dump-")
        assert path.read_text().startswith(fingerprint(release)), "a released script was edited"
        dumps[release] = path.read_text().replace(
            "WITH SCHEMA lww", f"WITH SCHEMA lww VERSION '{release}'"
        )

    members, stored = db.rows(MEMBERS), state.stored(db)
    state.send_later(topic)
    state.check_goes_on(postgres, db)
    for release, script in dumps.items():
        with postgres.new_database(with_extension=False) as copy:
            postgres.psql(copy.name, script.replace("BROKERS", kafka.bootstrap_servers))
            copy.execute("ALTER EXTENSION lww_sink UPDATE")
            assert (copy.rows(MEMBERS), state.stored(copy)) == (members, stored), release
            state.resume_all(copy)
            state.check_goes_on(postgres, copy)
