"""After each way of copying a database, its sinks go on from the position that its data holds."""

import psycopg
import pytest

from checks import assert_catches_up, needs_micromamba, status_once
from harness import orders, state
from harness.installation import staged_installation
from harness.manual import example
from harness.model import last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.postgres import PRELOADED, SUPERUSER, Postgres, running_postgres
from harness.process import run, scratch_directory, unprivileged
from harness.standby import running_standby

WORKERS = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'lww_sink worker'"


@pytest.fixture
def original(own_server, topic):
    server, db = own_server()
    state.send_early(topic)
    state.fill(server, db, topic)
    return server, db


def go_ahead(db, topic):
    """The original reads on, so a copy that went by anything but its own data would miss that."""
    state.send_later(topic)
    db.wait_for("orders")


@pytest.mark.parametrize("form", ["plain", "parallel"])
def test_a_restored_dump_is_paused_until_it_is_resumed(original, postgres, topic, tmp_path, form):
    server, db = original
    stored = state.stored(db)
    options = ["--format=directory", "--jobs=4"] if form == "parallel" else []
    server.client("pg_dump", *options, f"--file={tmp_path}/dump", db.name)
    go_ahead(db, topic)

    with postgres.new_database(with_extension=False) as copy:
        if form == "plain":
            postgres.psql(copy.name, (tmp_path / "dump").read_text())
        else:
            postgres.client(
                "pg_restore",
                "--exit-on-error",
                "--jobs=4",
                f"--dbname={copy.name}",
                tmp_path / "dump",
            )
        assert copy.rows("SELECT DISTINCT state FROM lww.status") == [("paused",)]
        assert state.stored(copy) == stored
        copy.execute(example("backup.md", "pg_dump", "sql"))
        state.check_goes_on(postgres, copy)

        # A new sink, on a new table, must not be given the number of a restored one.
        orders.create_sink(copy, topic, name="newcomer")
        assert_catches_up(copy, state.EARLY + state.LATER, "newcomer")

        copy.execute("DROP TABLE orders")
        assert copy.value("SELECT to_regclass('lww.orders_tombstones')") is None


def test_a_restore_that_lacks_a_table_and_a_role_keeps_the_other_sinks(original, postgres, topic):
    server, db = original
    db.execute("CREATE ROLE elsewhere LOGIN SUPERUSER")
    db.execute("SELECT lww.alter_sink('orders', owner => 'elsewhere')")
    for name in ("left_out", "left_out_too"):
        orders.create_sink(db, topic, name=name)
    dump = server.client("pg_dump", "--exclude-table=public.left_out*", db.name)
    go_ahead(db, topic)

    with postgres.new_database(with_extension=False) as copy:
        postgres.psql(copy.name, dump)
        assert copy.value("SELECT owner::text FROM lww.sinks WHERE name = 'orders'") == SUPERUSER
        with pytest.raises(psycopg.errors.UndefinedTable, match='sink "left_out"'):
            copy.execute("SELECT lww.resume('left_out')")
        copy.execute(
            "SELECT lww.drop_sink(name, force => true) FROM lww.sinks WHERE target IS NULL"
        )
        assert copy.value("SELECT to_regclass('lww.left_out_tombstones')") is None
        state.resume_all(copy)
        state.check_goes_on(postgres, copy)


def pg_upgrade(old, new):
    preload = "-c shared_preload_libraries=lww_sink"
    command = [
        *(new.bindir / "pg_upgrade", "--no-sync", f"--username={SUPERUSER}"),
        *(f"--old-bindir={old.bindir}", f"--old-datadir={old.data}", f"--new-datadir={new.data}"),
        *(f"--old-options={preload}", f"--new-options={preload}"),
    ]
    run(unprivileged(command), cwd=new.directory)


@needs_micromamba
def test_sinks_run_on_after_pg_upgrade_from_15_to_18(own_server, topic):
    """Both are conda-forge's: pg_upgrade fails from a minor release that is newer than its own."""
    old, db = own_server(major="15")
    state.send_early(topic)
    state.fill(old, db, topic)
    stored = state.stored(db)
    old.stop()
    state.send_later(topic)

    with staged_installation("18") as bindir, scratch_directory("postgres") as directory:
        new = Postgres(bindir, directory, {**PRELOADED, "lww.enabled": "off"})
        new.initdb("--no-data-checksums")
        pg_upgrade(old, new)
        try:
            new.start()
            with new.connect() as upgraded:
                assert state.stored(upgraded) == stored
                new.restart(**{"lww.enabled": "on"})
                state.check_goes_on(new, upgraded)
                upgraded.execute("DROP TABLE orders")
                assert upgraded.value("SELECT to_regclass('lww.orders_tombstones')") is None
        finally:
            new.kill()


def test_a_clone_reads_nothing_until_it_is_enabled(original, topic):
    server, db = original
    with running_standby(server) as clone, clone.connect() as copy:
        for statement in example("backup.md", "A physical copy", "sql").splitlines():
            copy.execute(statement)
        copy.execute("SELECT pg_promote()")
        go_ahead(db, topic)
        with pytest.raises(psycopg.DatabaseError, match=r"lww\.enabled is off"):
            copy.wait_for("orders")
        assert (copy.value(WORKERS), copy.status("orders")["last_error"]) == (
            0,
            "lww.enabled is off.",
        )
        assert orders.read_table(copy) == last_writer_wins(state.EARLY)

        copy.execute("ALTER SYSTEM RESET lww.enabled")
        copy.execute("SELECT pg_reload_conf()")
        status_once(copy, "running")
        state.check_goes_on(clone, copy)
        state.check_goes_on(server, db)

        copy.execute("ALTER SYSTEM SET lww.enabled = off")
        copy.execute("SELECT pg_reload_conf()")
        eventually_equals(lambda: copy.value(WORKERS), 0)


def test_a_standby_that_was_behind_reads_again_what_it_missed(original, topic):
    server, db = original
    with running_standby(server) as standby, standby.connect() as copy:
        assert "standby" in copy.status("orders")["last_error"]
        standby.stop()
        go_ahead(db, topic)
        server.kill()

        standby.start()
        assert orders.read_table(copy) == last_writer_wins(state.EARLY)
        copy.execute("SELECT pg_promote()")
        state.check_goes_on(standby, copy)


def test_a_server_without_the_extension_gets_the_table_by_logical_replication(
    own_server, bindir, topic, seed
):
    small, db = own_server({**PRELOADED, "wal_level": "logical"})
    history = orders.random_history(4000, 300, 0.2, seed)
    orders.create_sink(db, topic)
    orders.send(topic, reversed(history[::2]))
    db.wait_for("orders")

    with running_postgres(bindir, {}) as managed, managed.connect() as target:
        small.psql(db.name, example("managed.md", "On the small server", "sql"))
        script = example("managed.md", "On the managed service", "sql")
        managed.psql(
            target.name,
            script.replace(
                "host=sink.example.com dbname=shop", f"host={small.directory} dbname={db.name}"
            ),
        )
        # PostgreSQL's first copy of a table does not always outlive a crash of the publisher.
        eventually_equals(lambda: target.value("SELECT srsubstate FROM pg_subscription_rel"), "r")
        orders.send(topic, reversed(history[1::2]))
        small.kill()
        small.start()
        assert_catches_up(db, history)
        eventually(lambda: orders.read_table(target) == last_writer_wins(history))
