"""lww_relay on files and pipes, and its command line."""

import bz2
import gzip
import json
import lzma
import os
import pty
import signal
import subprocess
from contextlib import ExitStack

import pytest

from checks import placed
from harness import orders
from harness.model import last_writer_wins
from harness.polling import eventually
from harness.process import run
from harness.relay import as_bytes, counts_in
from harness.topic import Record
from relay_checks import await_relays, follow_manual

ROW = b'{"id": 1, "version": 1}'
ENVELOPE = {"topic": "t", "partition": 0, "offset": 0, "key": None, "payload": ROW.decode()}


@pytest.fixture
def relay(postgres, db):
    """Starts the relay with pipes to it."""

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | postgres.client_environment | {"PGDATABASE": db.name}
        command = [postgres.bindir / "lww_relay", *arguments]
        process = subprocess.Popen(command, env=environment, **(pipes | options))
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def load(relay):
    def feed(data, *arguments):
        process = relay(*(arguments or ["--sink=orders", "-"]))
        output, errors = process.communicate(data, timeout=30)
        return process.returncode, output.decode(), errors.decode()

    return feed


def lines(changes):
    return [as_bytes(orders.as_record(it).value) for it in changes]


def test_a_file_in_any_order_gives_the_models_table(db, load, tmp_path, seed):
    history = orders.random_history(25_000, 3000, 0.1, seed)
    (tmp_path / "orders.jsonl").write_bytes(b"\n".join(lines(reversed(history))))
    orders.create_sink(db, paused=True)
    status, output, _ = load(b"", "--sink=orders", tmp_path / "orders.jsonl")
    assert (status, counts_in(output).total()) == (0, len(history))
    assert orders.read_table(db) == last_writer_wins(history)


def test_a_file_of_only_bad_records_is_a_failure_and_one_of_waiting_records_is_not(db, load):
    orders.create_sink(db)
    in_twos = ("--sink=orders", "--batch-size=2", "-")
    bad = [b'{"id": %d}' % it for it in range(5)]
    for _ in range(2):
        status, output, errors = load(b"\n".join(bad), *in_twos)
        assert (status, output) == (1, "5 parked\n")
        assert "no record could be applied" in errors
        assert "record has no version" in errors
    assert load(b"\n".join([*bad, ROW]), *in_twos)[::2] == (0, "")
    assert load(b"") == (0, "no messages\n", "")

    db.execute("CREATE TABLE known (id bigint PRIMARY KEY); INSERT INTO known VALUES (1)")
    db.execute("ALTER TABLE orders ADD FOREIGN KEY (id) REFERENCES known")
    assert load(b"\n".join([bad[0], *lines(placed(7))])) == (0, "2 parked\n", "")


def test_crlf_blank_lines_and_marks_are_read_and_a_bad_line_is_parked_with_its_number(db, load):
    orders.create_sink(db)
    one, two = lines(placed(1, 2))
    data = b"\xef\xbb\xbf\r\n" + one + b"\r\n \t\r\n\nnot\x00JSON\xff\r\n\xef\xbb\xbf" + two
    assert load(data) == (0, "2 inserted, 1 parked\n", "")
    assert db.rows("SELECT topic, kafka_offset, value FROM lww.parked") == [
        ("stdin", 5, b"not\x00JSON\xff")
    ]


def test_a_dump_by_kcat_gives_the_records_that_the_topic_has(db, load, topic):
    topic.produce(
        [
            Record({"id": 1, "version": 1, "status": "é\n"}),
            Record(None, {"id": 2}, {"version": "3"}),
            Record(b'\x00\xff"bad', b"\xfe", {"raw": b"\xff\x00", "none": None}, timestamp_ms=5),
        ]
    )
    dump = subprocess.check_output(
        ["kcat", "-b", topic.bootstrap_servers, "-t", topic.name, "-CJeq"]
    )
    columns = {"version": ["value.version", "header.version"]}
    orders.create_sink(db, columns=columns)
    orders.create_sink(db, topic, name="direct", columns=columns)
    db.wait_for("direct")

    assert load(dump) == (0, "1 inserted, 1 deleted, 1 parked\n", "")
    assert orders.read_table(db) == orders.read_table(db, "direct")
    assert orders.read_tombstones(db) == orders.read_tombstones(db, "direct")
    ours, theirs = db.rows(
        "SELECT topic, partition, kafka_offset, key, value, headers, record_time FROM lww.parked"
    )
    assert ours == theirs


def envelope(**more):
    return json.dumps(ENVELOPE | more).encode()


REFUSED = {
    "UTF-16": ROW.decode().encode("utf-16"),
    "through iconv": ROW.decode().encode("utf-16-le"),
    "compressed": gzip.compress(ROW),
    "through zcat": bz2.compress(ROW),
    "not UTF-8 text": lzma.compress(ROW),
    "zcat or the like": b"PK\x03\x04\n\0",
    "must be integers": envelope(broker=1, ts="2024-02-01T09:30:00Z"),
    "carriage return alone": ROW + b"\r" + ROW + b"\r",
    "JSON array": b"[" + ROW + b"]",
    "jq -c '.[]'": b" [ " + ROW + b" ]",
    "-c '.[]'": json.dumps([{"id": 1}], indent=2).encode(),
    "several lines": json.dumps({"id": 1}, indent=2).encode(),
    "--format=lines or --format=kcat": envelope(),
    "could not decode": envelope(broker=1, payload=None, payload_error="unknown schema"),
    "more than 64 bits": envelope(broker=1, payload={"id": 1, "version": 2**70}),
    "longer than 64 MB": b"x" * (64 * 2**20 + 1),
}


def test_what_would_be_misread_is_refused_with_its_cause(db, load):
    orders.create_sink(db)
    for cause, data in REFUSED.items():
        status, _, errors = load(data)
        assert (status, "stdin, line 1" in errors, cause in errors) == (1, True, True), errors
    assert db.status("orders")["parked_now"] == 0
    assert load(envelope(), "--sink=orders", "--format=kcat", "-")[:2] == (0, "1 inserted\n")


def test_a_first_row_with_a_stray_byte_is_parked_like_any_other(db, load):
    orders.create_sink(db)
    latin1 = b'{"id": 2, "version": 1, "status": "caf\xe9"}'
    assert load(latin1 + b"\n" + ROW) == (0, "1 inserted, 1 parked\n", "")


def test_a_pipe_is_applied_as_it_comes_and_a_signal_before_its_end_is_no_success(db, relay):
    orders.create_sink(db)
    process = relay("--sink=orders", "-")
    process.stdin.write(ROW + b"\n")
    process.stdin.flush()
    eventually(lambda: orders.read_table(db))
    process.send_signal(signal.SIGTERM)
    assert (process.wait(30), process.stdout.read()) == (3, b"1 inserted\n")


def test_a_named_pipe_is_waited_for_until_a_writer_or_a_signal_comes(db, relay, tmp_path):
    orders.create_sink(db)
    for name in ("idle", "fed"):
        os.mkfifo(tmp_path / name)
    idle, fed = (relay("--sink=orders", tmp_path / name) for name in ("idle", "fed"))
    await_relays(db, 2, "state = 'idle' AND query LIKE '%lww.sinks%'")
    idle.send_signal(signal.SIGTERM)
    assert idle.wait(10) == 3
    assert fed.poll() is None
    (tmp_path / "fed").write_bytes(ROW)
    assert (fed.wait(10), fed.stdout.read()) == (0, b"1 inserted\n")


def test_a_closed_standard_input_is_an_error(db, relay):
    orders.create_sink(db)
    process = relay("--sink=orders", "-", preexec_fn=lambda: os.close(0))
    assert process.wait(10) == 1
    assert b"Bad file descriptor" in process.stderr.read()


def test_a_trigger_has_the_sessions_search_path(db, load):
    orders.create_sink(db)
    db.execute("""
        CREATE TABLE audit (id int);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO audit VALUES (NEW.id); RETURN NULL; END';
        CREATE TRIGGER note AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION note()""")
    assert load(ROW) == (0, "1 inserted\n", "")
    assert db.rows("SELECT id FROM audit") == [(1,)]


def test_the_manuals_command_works(postgres, db, tmp_path):
    (tmp_path / "rows").write_bytes(ROW)
    follow_manual(postgres, db, "Files", {"orders.jsonl": f"{tmp_path}/rows"}, {})


def test_a_terminal_is_shown_the_progress(db, relay, tmp_path):
    orders.create_sink(db)
    (tmp_path / "rows").write_bytes(ROW)
    screen, terminal = pty.openpty()
    assert relay("--sink=orders", tmp_path / "rows", stderr=terminal).wait(30) == 0
    os.close(terminal)
    assert b"100%: 1 inserted" in os.read(screen, 1000)
    os.close(screen)


def test_a_log_needs_an_event_id(db, load):
    db.execute("CREATE TABLE log (id int); CREATE TABLE events (id int PRIMARY KEY)")
    for name in ("log", "events"):
        db.call("create_sink", name, target=name, mode="append")
    status, _, errors = load(ROW, "--sink=log", "-")
    assert (status, "without an event id" in errors) == (1, True)
    assert load(ROW + b"\n" + ROW, "--sink=events", "-")[:2] == (0, "1 inserted, 1 duplicate\n")


def test_a_sessions_defaults_cannot_weaken_the_commit(db, load):
    orders.create_sink(db)
    db.execute(f"""
        ALTER DATABASE {db.name} SET synchronous_commit = off;
        ALTER DATABASE {db.name} SET default_transaction_isolation = serializable;
        ALTER TABLE orders ADD durable text DEFAULT current_setting('synchronous_commit')""")
    assert load(ROW)[0] == 0
    assert db.value("SELECT durable FROM orders") == "on"


def test_the_command_line_follows_libpq_and_names_its_mistakes(postgres, db, load, tmp_path):
    orders.create_sink(db)
    for arguments, expected, cause in [
        ("--sink=orders", 2, "no input"),
        ("-", 2, "--sink is required"),
        ("--sink=orders amqp://127.0.0.1", 2, "needs --queue"),
        ("--sink=orders kafka://127.0.0.1", 2, 'no input of the kind "kafka"'),
        ("--sink=orders --batch-size=0 -", 2, "--batch-size"),
        ("--sink=orders --batch-size=1k -", 2, 'invalid value "1k" for option --batch-size'),
        ("--sink=orders --time-unit=ms -", 2, "only for RabbitMQ"),
        ("--sink=orders -qq --time-unit=us amqp://127.0.0.1:1", 2, "can be s or ms"),
        ("--sink=orders -qq amqp://127.0.0.1:1/?cacertfile=f", 1, "not of the form"),
        ("--sink=orders --password-file=f -", 2, "--password-file is only for"),
        ("--sink=orders -qq --key-shared amqp://127.0.0.1:1", 2, "only for Pulsar"),
        ("--sink=orders -qq --ca-file=f amqp://127.0.0.1:1", 2, "does not use TLS"),
        ("--sink=orders --cert-file=f --key-file=f https://127.0.0.1:1/1/q", 2, "only for"),
        ("--sink=nope -", 1, 'no sink "nope"'),
        (f"--sink=orders {tmp_path}/absent", 1, "No such file"),
        (f"--sink=orders {tmp_path}", 1, "Is a directory"),
        ("--sink=orders --dbname=postgres -", 1, "does not have the extension"),
        ("--sink=orders --dbname=absent -", 1, '"absent" does not exist'),
    ]:
        status, _, errors = load(b"", *arguments.split())
        assert (status, cause in errors) == (expected, True), errors
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'lww_sink'")
    assert load(b"", "--version")[:2] == (0, f"lww_relay {version}\n")
    assert "--until-empty" in load(b"", "--help")[1]

    services = tmp_path / "services"
    services.write_text(f"[shop]\nhost={postgres.directory}\nuser=postgres\ndbname={db.name}\n")
    command = [postgres.bindir / "lww_relay", "--dbname=service=shop", "--sink=orders", os.devnull]
    assert run(["env", f"PGSERVICEFILE={services}", *command]) == "no messages\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "-qq --password=hunter2 amqp://127.0.0.1:1",
        "-qq amqp://relay:hunter2@127.0.0.1:1/",
        "amqp:/relay:hunter2@127.0.0.1:1/",
    ],
)
def test_a_password_in_the_wrong_place_is_not_printed(db, load, arguments):
    orders.create_sink(db)
    status, output, errors = load(b"", "--sink=orders", *arguments.split())
    assert (status in (1, 2), "error" in errors, "hunter2" in output + errors) == (
        True,
        True,
        False,
    )
