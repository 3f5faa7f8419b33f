"""What a caller is told of a record or a password is kept out of the server's log."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from checks import status_once
from harness import orders
from harness.polling import eventually
from harness.topic import Record

SECRET = "a customer's secret"


def assert_only_the_caller_is_told(postgres, call, message):
    start = len(postgres.log())
    with pytest.raises(psycopg.DatabaseError, match=SECRET):
        call()
    log = postgres.log()[start:]
    assert message in log
    assert SECRET not in log


def test_wait_for_does_not_log_the_record_at_which_a_sink_has_failed(postgres, db, topic):
    orders.create_sink(db, topic, on_error="stop")
    topic.produce([Record({"id": SECRET, "version": 1})])
    status_once(db, "failed")
    assert_only_the_caller_is_told(postgres, lambda: db.wait_for("orders"), '"orders" has failed')


def test_wait_for_does_not_log_the_record_that_a_sink_is_retrying(postgres, db, topic):
    orders.create_sink(db, topic)
    db.execute("""
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE '%', NEW.status USING ERRCODE = '40001'; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION refuse()""")
    topic.produce([Record({"id": 1, "version": 1, "status": SECRET})])
    status_once(db, "retrying")
    assert_only_the_caller_is_told(postgres, lambda: db.wait_for("orders", "10 ms"), "timed out")


def test_wait_for_does_not_log_a_record_that_was_parked(postgres, db, topic):
    orders.create_sink(db, topic)
    topic.produce([Record({"id": SECRET, "version": 1})])
    call = "CALL lww.wait_for('orders', topic => %s, partition => 0, kafka_offset => 0)"
    assert_only_the_caller_is_told(postgres, lambda: db.execute(call, topic.name), "been parked")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (""""sasl.mechanism" 'GSSAPI'""", "is not supported"),
        (""""client.id" 'orders'""", "is required"),
    ],
)
def test_a_server_that_is_refused_does_not_log_its_password(postgres, db, options, message):
    start = len(postgres.log())
    with pytest.raises(psycopg.DatabaseError, match=message):
        db.execute(f"""
            CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka OPTIONS ({options});
            CREATE USER MAPPING FOR PUBLIC SERVER shop OPTIONS ("sasl.password" 'sesame')""")
    log = postgres.log()[start:]
    assert message in log
    assert "sesame" not in log


OPTIONS = """OPTIONS ("sasl.password" 'sesame')"""
FORGETS_SET = f"ALTER USER MAPPING FOR PUBLIC SERVER kafka {OPTIONS}"
TWICE = "provided more than once"
FAILURES = [
    (FORGETS_SET, TWICE),
    (f"CREATE USER MAPPING FOR PUBLIC SERVER kafka {OPTIONS}", "already exists"),
    (f"ALTER USER MAPPING FOR postgres SERVER kafka {OPTIONS}", "does not exist"),
    (f"CREATE USER MAPPING FOR PUBLIC SERVER kafak {OPTIONS}", '"kafak" does not exist'),
    (f"CREATE SERVER kafka FOREIGN DATA WRAPPER lww_kafka {OPTIONS}", "already exists"),
    (f"SET ROLE pg_monitor; {FORGETS_SET}", "must be owner"),
    (f"SET TRANSACTION READ ONLY; {FORGETS_SET}", "read-only transaction"),
    # No secret option is named in these.
    ("CREATE USER MAPPING FOR nobody SERVER kafka OPTIONS (password 'sesame')", "does not exist"),
    ("ALTER SERVER kafka OPTIONS (SET password 'sesame')", "not found"),
    ("SELECT set_password('sesame')", TWICE),
    ("DO $$ BEGIN ALTER SERVER kafka OPTIONS (password 'sesame'); END $$", "is not allowed"),
    # The context quotes the statement.
    (f"DO $$ BEGIN {FORGETS_SET}; END $$", TWICE),
    (f"DO $$ BEGIN {FORGETS_SET}; EXCEPTION WHEN OTHERS THEN RAISE 'no luck'; END $$", "no luck"),
    # Another statement of the string fails, or none runs.
    (f"SELECT 1 / 0; {FORGETS_SET}", "division by zero"),
    (FORGETS_SET.replace("(", "(SET ") + "; SELECT 1 / 0", "division by zero"),
    (FORGETS_SET.replace('"', ""), "syntax error"),
    (FORGETS_SET.replace("'", '"'), "syntax error"),
    (f"DO $$ BEGIN EXECUTE $q$ {FORGETS_SET}) $q$; END $$", "syntax error"),
    (f"DO $$ BEGIN EXECUTE $q$ {FORGETS_SET} $q$ || absent; END $$", '"absent" does not exist'),
]


@pytest.fixture
def mapping(db):
    db.execute("""
        CREATE USER MAPPING FOR PUBLIC SERVER kafka OPTIONS ("sasl.password" 'old');
        CREATE FUNCTION set_password(text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
            EXECUTE format('ALTER USER MAPPING FOR PUBLIC SERVER kafka OPTIONS (%I %L)',
                           'sasl.password', $1);
        END $$""")


def failure_and_log(postgres, db, statement):
    start = len(postgres.log())
    with pytest.raises(psycopg.DatabaseError) as raised:
        db.execute(statement)
    return raised.value, postgres.log()[start:]


@pytest.mark.usefixtures("mapping")
def test_a_statement_that_fails_is_logged_with_its_cause_and_without_its_password(postgres, db):
    for statement, cause in FAILURES:
        with db.session() as session:
            error, log = failure_and_log(postgres, session, statement)
        assert (cause in str(error), cause in log, "sesame" in log) == (True, True, False), log


def test_a_warning_from_a_query_that_names_a_password_is_logged_once_and_without_it(postgres, db):
    start = len(postgres.log())
    db.execute("DO $$ BEGIN PERFORM now()::timestamptz(9), 'sasl.password sesame'; END $$")
    log = postgres.log()[start:]
    assert (log.count("precision reduced"), "sesame" in log) == (1, False), log


@pytest.mark.usefixtures("mapping")
def test_a_password_is_not_logged_from_an_aborted_transaction(postgres, db):
    failure_and_log(postgres, db, "BEGIN; SELECT 1 / 0")
    _, log = failure_and_log(postgres, db, FORGETS_SET)
    db.execute("ROLLBACK")
    assert ("transaction is aborted" in log, "sesame" in log) == (True, False)


@pytest.mark.usefixtures("mapping")
def test_a_password_is_not_logged_by_the_other_session_of_a_deadlock(postgres, db):
    db.execute("CREATE TABLE a (); CREATE TABLE b ()")
    db.execute("BEGIN; LOCK a")
    with db.session() as other, ThreadPoolExecutor() as pool:
        other.execute("SET deadlock_timeout = '1 min'; BEGIN; LOCK b")
        waiting = pool.submit(other.execute, "LOCK a; " + FORGETS_SET.replace("(", "(SET "))
        eventually(
            lambda: db.rows("SELECT FROM pg_locks WHERE relation = 'a'::regclass AND NOT granted")
        )
        _, log = failure_and_log(postgres, db, "LOCK b")
        db.execute("ROLLBACK")
        waiting.result()
    assert ("deadlock detected" in log, "sesame" in log) == (True, False)


@pytest.mark.usefixtures("mapping")
def test_the_client_gets_the_whole_error_and_other_statements_are_still_logged(postgres, db):
    error, _ = failure_and_log(postgres, db, f"DO $$ BEGIN {FORGETS_SET}; END $$")
    assert FORGETS_SET in error.diag.context
    error, _ = failure_and_log(postgres, db, FORGETS_SET.replace("'", '"'))
    assert "sesame" in error.diag.message_primary

    db.execute("CREATE FOREIGN DATA WRAPPER other; CREATE SERVER other FOREIGN DATA WRAPPER other")
    for statement in ("SELECT 1 / 0", "SELEKT 1", "ALTER SERVER other OPTIONS (SET port '1')"):
        assert statement in failure_and_log(postgres, db, statement)[1]


def test_without_preloading_a_session_is_covered_once_it_has_loaded_the_library(own_server):
    server, db = own_server({})
    db.execute(FORGETS_SET.replace("ALTER", "CREATE"))
    _, log = failure_and_log(server, db, FORGETS_SET)
    assert (TWICE in log, "sesame" in log) == (True, False)
