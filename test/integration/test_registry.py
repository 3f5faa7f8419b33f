"""A registry that is down or refuses us delays records; only an unknown id parks one."""

import base64
import ssl
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from checks import assert_catches_up, ids, placed, status_once
from harness import certificates, orders
from harness.fake_registry import Answer, fake_registry
from harness.polling import eventually
from harness.process import reserved_port
from harness.topic import Record

FIELDS = [{"name": "id", "type": "long"}, {"name": "version", "type": "long"}]
ORDER = {"type": "record", "name": "Order", "fields": FIELDS}


def order(key, schema=1):
    return b"\0" + schema.to_bytes(4) + bytes([2 * key, 2])


def set_option(db, name, value, action="ADD", on="SERVER kafka"):
    db.execute(f'ALTER {on} OPTIONS ({action} "schema.registry.{name}" %s)', value)


def set_secret(db, name, value, action="ADD"):
    db.execute("CREATE USER MAPPING IF NOT EXISTS FOR PUBLIC SERVER kafka")
    set_option(db, name, value, action, on="USER MAPPING FOR PUBLIC SERVER kafka")


def apply(db, value):
    return db.value("SELECT lww.apply('orders', %s::bytea)", value)


def error_once(db, words):
    def has_words(status):
        return status["state"] == "retrying" and words in status["last_error"]

    return eventually(lambda: db.status("orders"), has_words)


@pytest.fixture
def fake(db):
    with fake_registry() as server:
        server.register(1, ORDER)
        set_option(db, "url", server.url)
        yield server


def test_a_schema_is_fetched_once_and_an_unknown_id_parks_until_it_is_registered(db, topic, fake):
    orders.create_sink(db, topic, format="avro")  # first, or its sample would fetch them too
    topic.produce(Record(order(key, schema=1 + key % 2)) for key in range(40))
    db.wait_for("orders")

    assert ids(db) == list(range(0, 40, 2))
    [(reason, count)] = db.rows("SELECT reason, count(*) FROM lww.parked GROUP BY 1")
    assert (reason, count) == ("record names schema 2, which the registry does not have", 20)
    assert fake.requests.count("/schemas/ids/1") == 1
    assert fake.requests.count("/schemas/ids/2") < 20

    assert db.call("retry", "orders") == [("parked", 20)]
    fake.register(2, ORDER)
    assert db.call("retry", "orders") == [("inserted", 20)]


def test_no_fault_of_the_registry_parks_a_record(db, topic, fake):
    with fake_registry() as elsewhere:
        elsewhere.register(1, ORDER)
        faults = {
            "status 503": Answer(503),
            "status 429": Answer(429),
            "refused us, with status 403": Answer(403),
            "status 404. Is that the URL": Answer(404, {"error_code": 404}),
            "status 302": Answer(302, location=f"{elsewhere.url}/schemas/ids/1"),
            "its answer is not a schema": Answer(200, "<html>Sign in</html>"),
        }
        fake.fault = Answer(500)
        topic.produce([Record(order(1))])
        orders.create_sink(db, topic, format="avro")
        for words, fake.fault in faults.items():
            db.call("resume", "orders")  # which cuts the wait short
            error_once(db, words)
        assert elsewhere.requests == []

    fake.fault = None
    db.call("resume", "orders")
    db.wait_for("orders")
    assert (ids(db), db.status("orders")["parked"]) == ([1], 0)


def test_a_registry_that_is_down_is_named_and_a_second_url_stands_in(db, topic, fake):
    with reserved_port() as port:
        dead = f"http://127.0.0.1:{port}"
        set_option(db, "url", dead, "SET")
        topic.produce([Record(order(1))])
        orders.create_sink(db, topic, format="avro")
        error_once(db, f'the registry of server "kafka" ({dead})')

        set_option(db, "url", f"{dead},{fake.url}/", "SET")
        db.wait_for("orders")
    assert ids(db) == [1]


def test_no_proxy_in_the_environment_is_contacted(own_server, monkeypatch):
    with fake_registry() as fake, fake_registry() as proxy:
        fake.register(1, ORDER)
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        _, db = own_server()
        set_option(db, "url", fake.url)
        orders.create_sink(db, server="kafka", format="avro")
        assert (apply(db, order(1)), proxy.requests) == ("inserted", [])


@pytest.mark.parametrize(
    ("option", "right", "header"),
    [
        ("basic.auth.user.info", "me:s3:cret", "Basic " + base64.b64encode(b"me:s3:cret").decode()),
        ("bearer.auth.token", "s3cret", "Bearer s3cret"),
    ],
)
def test_a_wrong_secret_is_named_and_the_right_one_is_picked_up(
    db, postgres, topic, fake, option, right, header
):
    fake.authorization = header
    set_secret(db, option, "me:hunter2")
    topic.produce([Record(order(1))])
    orders.create_sink(db, topic, format="avro")

    assert option in error_once(db, "refused us, with status 401")["last_error"]
    set_secret(db, option, right, "SET")
    db.wait_for("orders")
    assert ids(db) == [1]
    assert "hunter2" not in postgres.log()


def test_tls_checks_the_registry_and_can_prove_who_we_are(db, tmp_path):
    authority = certificates.authority(tmp_path)
    client = certificates.issued(authority, "client")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.certificate)
    tls.load_cert_chain(*certificates.issued(authority, "registry"))
    tls.verify_mode = ssl.CERT_REQUIRED

    with fake_registry(tls) as fake:
        fake.register(1, ORDER)
        set_option(db, "url", fake.url)
        orders.create_sink(db, server="kafka", format="avro")
        with pytest.raises(psycopg.OperationalError, match=r"SSL certificate .*self-signed"):
            apply(db, order(1))

        set_option(db, "ssl.ca.pem", authority.certificate.read_text())
        with pytest.raises(psycopg.OperationalError, match="could not get a schema"):
            apply(db, order(1))

        set_secret(db, "ssl.certificate.pem", client.certificate.read_text())
        set_secret(db, "ssl.key.pem", client.key.read_text())
        assert apply(db, order(1)) == "inserted"

        set_option(db, "url", fake.url.replace("127.0.0.1", "localhost"), "SET")
        with pytest.raises(psycopg.OperationalError, match=r"host ?name"):
            apply(db, order(2))


def test_an_authority_beside_a_url_without_tls_fails_a_running_sink(db, topic, fake):
    orders.create_sink(db, topic, format="avro")
    db.wait_for("orders")
    set_option(db, "ssl.ca.pem", "unused")
    topic.produce([Record(order(1))])

    status = status_once(db, "failed")
    assert f"{fake.url} has no TLS" in status["last_error"]
    assert (status["parked"], fake.requests) == (0, [])


def test_a_request_that_hangs_can_be_cancelled(db, fake):
    set_option(db, "timeout.ms", "600000")
    orders.create_sink(db, server="kafka", format="avro")
    fake.awake.clear()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(apply, db, order(1))
        eventually(lambda: fake.requests)
        db.connection.cancel()
        assert isinstance(call.exception(timeout=10), psycopg.errors.QueryCanceled)

    fake.awake.set()
    assert apply(db, order(1)) == "inserted"


def test_a_registry_that_hangs_holds_up_no_other_sink(db, kafka, topic, fake):
    set_option(db, "timeout.ms", "300")
    fake.awake.clear()
    topic.produce([Record(order(1))])
    orders.create_sink(db, topic, format="avro")
    status_once(db, "retrying")

    plain = kafka.create_topic()
    orders.create_sink(db, plain, name="plain")
    orders.send(plain, placed(1))
    assert_catches_up(db, placed(1), "plain")
    assert db.status("orders")["parked"] == 0


def test_references_are_followed_once_each_and_stay_within_the_path(db, fake):
    def reference(subject):
        return {"name": "n", "subject": subject, "version": 3}

    def publish(path, schema, *subjects):
        entry = {"schema": schema, "references": [reference(it) for it in subjects]}
        fake.answers[f"/subjects/{path}/versions/3"] = Answer(200, entry)

    publish("a%2Fb%3F", '{"type": "enum", "name": "E", "symbols": ["x"]}', "a/b?", "..")
    publish("%2E%2E", '{"type": "fixed", "name": "Empty", "size": 0}')
    fields = [*FIELDS, {"name": "status", "type": "E"}, {"name": "nothing", "type": "Empty"}]
    fake.register(2, ORDER | {"fields": fields}, references=[reference("a/b?"), reference("..")])
    fake.register(3, ORDER, references=[reference("gone")])
    fake.register(4, "x" * 5_000_000)
    orders.create_sink(db, server="kafka", format="avro")

    assert apply(db, order(1, schema=2) + b"\0") == "inserted"
    assert (db.value("SELECT status FROM orders"), len(fake.requests)) == ("x", 3)
    with pytest.raises(psycopg.errors.UndefinedObject, match="subjects/gone"):
        apply(db, order(2, schema=3))
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="schema is too large"):
        apply(db, order(2, schema=4))
