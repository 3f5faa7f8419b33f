"""A database of an earlier release, updated or restored, is like a fresh one of this version.

The state comes from the scripts in test/releases.  docs/contributing.md says how to add to them.
"""

import hashlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psycopg
import pytest

from harness import ledger, orders, release, state
from harness.installation import CHECKOUT, VERSION, build_for, building, install
from harness.load import running_load
from harness.model import last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.postgres import PRELOADED, Postgres, running_postgres
from harness.process import give_to_server_user, run, scratch_directory
from harness.relay import running_relay
from harness.verdict import expect_equal

RELEASED_SCRIPTS = {
    "lww_sink--0.1.sql": "f68afd2ae3197c98d9caf0f1486b498a4a356f8a6479349b88de49d710dde700",
}
UPDATE = "ALTER EXTENSION lww_sink UPDATE"
WORKERS = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'lww_sink worker'"
DEFAULT_PRIVILEGES = """
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO reporting;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO reporting"""


class Old(NamedTuple):
    """A server that runs an earlier release."""

    server: Postgres
    stage: Path
    brokers: str

    @contextmanager
    def new_database(self):
        with self.server.new_database(with_extension=False) as db:
            db.execute(DEFAULT_PRIVILEGES)
            db.execute("CREATE EXTENSION lww_sink")
            db.create_kafka_server("kafka", self.brokers)
            yield db

    @contextmanager
    def filled_database(self, topic):
        with self.new_database() as db:
            state.fill(self.server, db, topic)
            self.server.psql(db.name, (state.RELEASES / "customize.sql").read_text())
            yield db

    @contextmanager
    def restored(self, dump):
        with self.server.new_database(with_extension=False) as db:
            db.execute(DEFAULT_PRIVILEGES)
            self.server.psql(db.name, dump)
            yield db

    def install_this_version(self):
        install(build_for(), self.stage)


@pytest.fixture(params=release.COMMITS)
def old(request, kafka):
    version = request.param
    if not release.is_in_history(version):
        pytest.skip(f"release {version} is built from the git history, which this checkout lacks")
    settings = {**PRELOADED, "max_worker_processes": 24}
    with (
        release.staged_release(version) as (stage, bindir),
        running_postgres(bindir, settings) as server,
    ):
        server.psql("postgres", "CREATE ROLE reporting; CREATE ROLE makers")
        yield Old(server, stage, kafka.bootstrap_servers)
        print(server.log()[-6000:])
        assert "terminated by signal" not in server.log()


def objects(db):
    return dict(db.rows((state.RELEASES / "describe.sql").read_text()))


def assert_alike(server, fresh, others, topic):
    """In their objects, privileges and stored state, and in what they make of further records."""
    for db in (fresh, *others.values()):
        state.fill_further(server, db)
    for (table,) in fresh.rows("SELECT unnest(extconfig)::regclass::text FROM pg_extension"):
        assert fresh.rows(f"SELECT FROM {table}"), f"the scripts in releases/ leave {table} empty"
    for name, db in others.items():
        expect_equal(f"objects of the {name} database", objects(db), objects(fresh))
        assert state.stored(db) == state.stored(fresh), name
    state.send_later(topic)
    for db in (fresh, *others.values()):
        if db.value("SELECT bool_or(paused) FROM lww.sinks"):
            state.resume_all(db)
        state.check_goes_on(server, db)


def grow_the_scripts(stage, tmp_path):
    """Installs the scripts of a version that also has one of each thing that may be added."""
    build, since = build_for(), f"-- since {VERSION}"
    with building(build):
        text = run(build.make("--silent", "--eval=show: ; @$(DEFINITIONS)", "show"))

    def extend(start, end, addition):
        nonlocal text
        text, count = re.subn(
            rf"({start}.*?)\s*({end})",
            rf"\1\n{addition}\n\2",
            text,
            count=1,
            flags=re.DOTALL | re.MULTILINE,
        )
        assert count == 1, start

    for name in ("create_sink", "alter_sink", "drop_sink", "wait_for", "mirror"):
        # The comma has a line of its own, since the line before may end in a comment.
        extend(
            rf"CREATE \w+ lww\.{name}\(",
            r"\)\s+(RETURNS|LANGUAGE)",
            f",\nextra text[] DEFAULT '{{}}', {since}\nsecond int DEFAULT 2 {since}",
        )
    extend(r"CREATE TABLE lww\.sink \(", r"^\);", f",\nextra int NOT NULL DEFAULT 7 {since}")
    extend(r"CREATE VIEW lww\.sinks ", "^FROM ", ", s.extra")
    text += f"{since}\nCREATE TABLE lww.extra (id serial);\n\n"
    text += "CREATE VIEW lww.extras WITH (security_barrier) AS TABLE lww.extra;\n\n"
    (tmp_path / "grown.sql").write_text(text)

    [created] = stage.rglob(f"lww_sink--{VERSION}.sql")
    [updated] = stage.rglob(f"lww_sink--*--{VERSION}.sql")
    settings = (f"CREATE_SQL={created}", f"UPDATE_SQL={updated}")
    with building(build):
        source = f"DEFINITIONS=cat {tmp_path}/grown.sql"
        run(build.make("--always-make", source, *settings, str(created), str(updated)))


@pytest.mark.parametrize("name", RELEASED_SCRIPTS)
def test_a_released_script_is_never_edited(name):
    script = (CHECKOUT / "extension" / name).read_bytes()
    assert hashlib.sha256(script).hexdigest() == RELEASED_SCRIPTS[name]


@pytest.mark.parametrize("scripts", ["as they are", "grown"])
def test_an_updated_and_a_restored_database_are_like_a_fresh_one(old, topic, tmp_path, scripts):
    server = old.server
    state.send_early(topic)
    with old.filled_database(topic) as updated:
        assert updated.value(
            "SELECT has_table_privilege('reporting', 'lww.parked_record', 'SELECT')"
        )
        dump_of_release = server.client("pg_dump", updated.name)
        old.install_this_version()
        if scripts == "grown":
            grow_the_scripts(old.stage, tmp_path)
        server.restart()
        dump_while_waiting = server.client("pg_dump", updated.name)
        updated.execute(UPDATE)

        with (
            old.filled_database(topic) as fresh,
            old.restored(dump_of_release) as restored,
            old.restored(dump_while_waiting) as waiting,
            old.restored(server.client("pg_dump", updated.name)) as again,
        ):
            others = {
                "updated": updated,
                "restored": restored,
                "waiting and restored": waiting,
                "updated and restored": again,
            }
            assert "reporting" not in str(objects(fresh))
            assert_alike(server, fresh, others, topic)
            for db in others.values():
                db.execute("SELECT make_and_drop('parents')")
                assert sorted(db.rows("TABLE dashboard")) == sorted(fresh.rows("TABLE dashboard"))


def test_the_dump_that_release_0_1_made_restores_unedited(postgres, db, kafka):
    """This needs no git history."""
    topic = kafka.create_topic("release")
    state.send_early(topic)
    state.fill(postgres, db, topic)
    with postgres.new_database(with_extension=False) as copy:
        postgres.psql(copy.name, (state.RELEASES / "dump-0.1.sql").read_text())
        copy.execute(
            'ALTER SERVER kafka OPTIONS (SET "bootstrap.servers" %s)', kafka.bootstrap_servers
        )
        assert_alike(postgres, db, {"restored": copy}, topic)


def test_until_the_update_only_what_concerns_sinks_is_refused(old, topic):
    state.send_early(topic)
    with old.filled_database(topic) as db:
        db.call("pause", "things")
        stored = state.stored(db)
        old.install_this_version()
        with pytest.raises(psycopg.DatabaseError, match="Restart the server"):
            db.execute(UPDATE)
        old.server.restart()

        statuses = db.rows("SELECT sink, state, last_error FROM lww.status")
        assert all(UPDATE in error for _, _, error in statuses)
        assert {sink for sink, it, _ in statuses if it != "starting"} == {"things"}
        assert 'lww_sink_error{database="db1",sink="orders"} 1' in db.value("SELECT lww.metrics()")
        with db.transaction():
            db.execute("SET LOCAL ROLE makers")
            assert db.value("SELECT state FROM lww.activity(1)") is None

        for statement in (
            "SELECT lww.create_sink('new', 'parents', envelope => 'debezium')",
            "SELECT lww.alter_sink('orders', max_parked => 1)",
            "SELECT lww.drop_sink('orders')",
            "SELECT lww.pause('orders')",
            "SELECT lww.apply('orders', '{}')",
            "SELECT lww.tombstones('orders')",
            f"SELECT lww.peek('kafka', '{topic.name}')",
            f"SELECT lww.audit('kafka', '{{{topic.name}}}', 'value.version')",
            "SELECT lww.mirror('kafka', 'none')",
            "CALL lww.wait_for('orders')",
            "CALL lww.backfill('orders', 'TABLE orders')",
            "ALTER TABLE orders RENAME version TO revision",
            "ALTER TABLE journal DROP version",
            "DROP TABLE orders",
            "DROP TABLE lww.orders_tombstones",
        ):
            with pytest.raises(psycopg.DatabaseError, match=UPDATE):
                db.execute(statement)
        db.execute("""
            CREATE TABLE unrelated (a int);
            ALTER TABLE unrelated RENAME a TO b;
            GRANT SELECT ON unrelated TO makers;
            DROP TABLE unrelated;
            ALTER SERVER kafka OPTIONS (ADD "client.id" 'waiting');
            UPDATE orders SET status = status""")

        with db.transaction(rollback=True):
            db.execute(UPDATE)
            db.call("pause", "orders")
        with pytest.raises(psycopg.DatabaseError, match=UPDATE):
            db.call("pause", "orders")

        with db.session() as other:
            other.execute(UPDATE)
        # A later version may add columns to lww.sinks, which is the first of these.
        assert state.stored(db)[1:] == stored[1:]
        db.execute("ALTER TABLE orders RENAME version TO revision")
        versions = "SELECT version_columns FROM lww.sinks WHERE name = 'orders'"
        assert db.value(versions) == ["revision"]


def test_the_update_calls_no_function_that_a_user_has_put_in_our_schema(old):
    with old.new_database() as db:
        db.execute("""
            GRANT CREATE ON SCHEMA lww TO makers;
            SET ROLE makers;
            CREATE FUNCTION lww.set_privileges(oid, aclitem[]) RETURNS void LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'ran as %', current_user; END $$;
            RESET ROLE""")
        old.install_this_version()
        old.server.restart()
        with pytest.raises(psycopg.DatabaseError, match="is not part of the extension"):
            db.execute(UPDATE)
        db.execute("ALTER FUNCTION lww.set_privileges SET SCHEMA public")
        db.execute(UPDATE)


def test_a_dump_in_which_grants_on_our_tables_were_passed_on_restores(old):
    with old.new_database() as db:
        orders.create_sink(db)
        db.execute("""
            GRANT SELECT ON ALL TABLES IN SCHEMA lww TO reporting WITH GRANT OPTION;
            SET ROLE reporting;
            GRANT SELECT ON lww.orders_tombstones, lww.parked_record, lww.status TO makers;
            RESET ROLE""")
        dump = old.server.client("pg_dump", db.name)
    old.install_this_version()
    old.server.restart()
    with old.restored(dump) as restored:
        granted = """SELECT relname FROM pg_class, aclexplode(relacl)
                     WHERE grantee = 'makers'::regrole"""
        assert restored.rows(granted) == [("status",)]


def test_a_relay_waits_for_the_update(old):
    with old.new_database() as db, scratch_directory("records") as directory:
        orders.create_sink(db)
        old.install_this_version()
        old.server.restart()
        records = directory / "records.jsonl"
        records.write_text('{"id": 1, "version": 1}\n')
        give_to_server_user(directory)
        arguments = [f"--dbname={db.name}", "--sink=orders", str(records)]
        with running_relay(old.server, arguments, {}) as relay:
            eventually(lambda: UPDATE in relay.log())
            db.execute(UPDATE)
            eventually_equals(lambda: db.rows("SELECT id FROM orders"), [(1,)])


def test_the_updated_sinks_keep_their_owner(old):
    with old.new_database() as db:
        db.execute("CREATE ROLE keeper SUPERUSER")
        for name in ("first", "second"):
            orders.create_sink(db, name=name)
            db.call("alter_sink", name, owner="keeper")
        old.install_this_version()
        old.server.restart()
        db.execute(UPDATE)
        for name in ("first", "second"):
            with pytest.raises(psycopg.errors.DependentObjectsStillExist):
                db.execute("DROP ROLE keeper")
            db.call("drop_sink", name)
        db.execute("DROP ROLE keeper")


def test_the_extension_can_be_dropped_instead_of_updated(old):
    with old.new_database() as db:
        orders.create_sink(db)
        old.install_this_version()
        old.server.restart()
        db.execute("DROP EXTENSION lww_sink CASCADE")
        db.execute("CREATE EXTENSION lww_sink")
        db.execute("SELECT lww.create_sink('orders', 'orders', version_columns => '{version}')")
        assert db.value("SELECT tombstone_table::text FROM lww.sinks") == "lww.orders_tombstones"


@contextmanager
def watched(db):
    """A monitor reads the views meanwhile, and must meet no error."""
    stop = threading.Event()

    def watch():
        with db.session() as monitor:
            while not stop.is_set():
                monitor.execute("SELECT lww.metrics()")

    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(watch)
        try:
            yield
        finally:
            stop.set()
            watching.result()


def test_sinks_under_load_wait_for_the_update_and_then_go_on_by_themselves(old, kafka, seed):
    topic = kafka.create_topic(partitions=3)
    sinks = ("orders", "patches", "ledger", "log")

    def progress():
        return [db.records_read(it) for it in sinks]

    def wait_for_progress():
        before = progress()
        eventually(lambda: all(now > then for now, then in zip(progress(), before, strict=True)))

    with old.new_database() as db:
        db.execute("ALTER ROLE makers LOGIN; GRANT CREATE ON SCHEMA public TO makers")
        db.execute("GRANT USAGE ON FOREIGN SERVER kafka TO makers")
        orders.create_sink(db, topic, workers=2)
        orders.create_sink(db, topic, name="patches", mode="patch")
        with db.session("makers") as maker:
            ledger.create_sink(maker, topic)
        db.execute("CREATE TABLE log (id bigint, version bigint)")
        db.call(
            "create_sink", "log", target="log", server="kafka", topics=[topic.name], mode="append"
        )

        with running_load(topic, seed) as load:
            wait_for_progress()
            old.install_this_version()
            wait_for_progress()
            old.server.restart()

            stopped_at, sent = progress(), len(load)
            eventually(lambda: len(load) > sent + 2000)
            assert (progress(), db.value(WORKERS)) == (stopped_at, 0)

            with watched(db):
                db.execute(UPDATE)
                wait_for_progress()
        # Not by lww.wait_for, which would itself ask for the workers.
        eventually_equals(progress, [len(load)] * len(sinks))

        for name in ("orders", "patches"):
            expect_equal(name, orders.read_table(db, name), last_writer_wins(load.changes))
        accounts, buffered = ledger.expected(load.deltas)
        expect_equal("ledger", ledger.read(db), accounts)
        assert db.status("ledger")["buffered_now"] == buffered
        assert sorted(db.rows("TABLE log")) == sorted((it.id, it.version) for it in load.changes)
        for name in sinks:
            assert db.status(name)["parked_now"] == len(load.bad_values)
