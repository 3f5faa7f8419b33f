"""Each way of signing in works, names its faults in lww.status, and takes up a changed secret."""

import shutil

import jwt
import psycopg
import pytest

from checks import ids, needs_micromamba, placed, send_and_wait, status_once
from harness import certificates, orders
from harness.installation import librdkafka_version
from harness.polling import eventually
from harness.process import give_to_server_user, run, scratch_directory
from harness.secured import PASSWORD, SCOPE, SCRAM, USER, running_secured_kafka
from harness.token_endpoint import token_endpoint

SERVER, MAPPING = "SERVER kafka", "USER MAPPING FOR PUBLIC SERVER kafka"


@pytest.fixture(scope="module")
def secured():
    with running_secured_kafka() as cluster:
        yield cluster


@pytest.fixture
def topic(secured):
    topic = secured.create_topic()
    orders.send(topic, placed(1))
    return topic


@pytest.fixture
def stranger(tmp_path):
    return certificates.authority(tmp_path, "stranger")


def alter(db, what, options, verb="SET"):
    clauses = ", ".join(f'{verb} "{name}" %s' for name in options)
    db.execute(f"ALTER {what} OPTIONS ({clauses})", *map(str, options.values()))


def configure(db, server, mapping):
    db.execute(f"CREATE {MAPPING}")
    for what, options in ((SERVER, server), (MAPPING, mapping)):
        if options:
            alter(db, what, options, "ADD")


def start_sink(db, secured, topic, listener, server=None, mapping=None):
    alter(db, SERVER, {"bootstrap.servers": secured.addresses[listener]})
    protocol = "sasl_ssl" if listener == "SASL_SSL" else "ssl"
    defaults = {
        "security.protocol": protocol,
        "ssl.ca.pem": secured.authority.certificate.read_text(),
    }
    configure(db, defaults | (server or {}), mapping)
    orders.create_sink(db, topic)


def await_error(db, words):
    eventually(lambda: db.status("orders")["last_error"], lambda it: words in (it or ""))
    assert (db.status("orders")["state"], ids(db)) == ("retrying", [])


def assert_runs(db):
    db.wait_for("orders")
    assert (ids(db), db.call("verify", "orders")) == ([1], [])


def test_tls_checks_the_brokers_authority_and_name(db, secured, topic, stranger):
    start_sink(db, secured, topic, "TLS", {"ssl.ca.pem": stranger.certificate.read_text()})
    await_error(db, "the broker's certificate is not trusted")

    by_name = secured.addresses["TLS"].replace("127.0.0.1", "localhost")
    alter(
        db,
        SERVER,
        {"ssl.ca.pem": secured.authority.certificate.read_text(), "bootstrap.servers": by_name},
    )
    alter(db, SERVER, {"broker.address.family": "v4"}, "ADD")
    await_error(db, f"({by_name}): the broker's certificate is not trusted, or not for that host")

    alter(db, SERVER, {"bootstrap.servers": secured.addresses["TLS"]})
    assert_runs(db)


def test_mutual_tls_needs_a_certificate_and_its_keys_password(db, secured, topic, stranger):
    ours, theirs = (
        certificates.issued(secured.authority, "client"),
        certificates.issued(stranger, "client"),
    )
    locked = run(["openssl", "pkey", "-in", ours.key, "-aes128", "-passout", f"pass:{PASSWORD}"])
    start_sink(db, secured, topic, "MUTUAL_TLS")
    await_error(db, "the broker wants a client certificate")

    alter(
        db,
        MAPPING,
        {
            "ssl.certificate.pem": ours.certificate.read_text(),
            "ssl.key.pem": locked,
            "ssl.key.password": "wrong",
        },
        "ADD",
    )
    await_error(db, "the key's password is wrong")
    alter(
        db,
        MAPPING,
        {
            "ssl.certificate.pem": theirs.certificate.read_text(),
            "ssl.key.pem": theirs.key.read_text(),
        },
    )
    await_error(db, "the broker wants a client certificate")
    alter(
        db,
        MAPPING,
        {
            "ssl.certificate.pem": ours.certificate.read_text(),
            "ssl.key.pem": locked,
            "ssl.key.password": PASSWORD,
        },
    )
    assert_runs(db)


def test_a_certificate_that_is_renewed_in_its_file_is_picked_up(db, secured, topic, stranger):
    with scratch_directory("keys") as directory:

        def put_in_place(authority):
            made = certificates.issued(authority, "client")
            files = [shutil.copy(it, directory) for it in made]
            give_to_server_user(directory)
            return dict(zip(("ssl.certificate.location", "ssl.key.location"), files, strict=True))

        start_sink(db, secured, topic, "MUTUAL_TLS", mapping=put_in_place(secured.authority))
        db.wait_for("orders")
        put_in_place(stranger)
        eventually(lambda: "client certificate" in (db.status("orders")["last_error"] or ""))
        put_in_place(secured.authority)
        send_and_wait(db, topic, placed(2))
    assert ids(db) == [1, 2]


def change_password(db, secured, topic, mechanism):
    start_sink(
        db,
        secured,
        topic,
        "SASL_SSL",
        {"sasl.mechanism": mechanism},
        {"sasl.username": USER, "sasl.password": "wrong"},
    )
    await_error(db, "the broker refused the user name and password")
    pids = db.status("orders")["pids"]
    alter(db, MAPPING, {"sasl.password": PASSWORD})
    assert_runs(db)
    assert db.status("orders")["pids"] == pids


def test_a_wrong_password_is_named_and_the_right_one_picked_up(db, secured, topic):
    change_password(db, secured, topic, "PLAIN")


@needs_micromamba
@pytest.mark.parametrize("mechanism", SCRAM)
def test_so_it_is_with_scram_and_a_current_librdkafka(own_server, secured, topic, mechanism):
    _, db = own_server(major="18")
    change_password(db, secured, topic, mechanism)


@pytest.mark.skipif(librdkafka_version() >= (2, 6, 1), reason="needs an older librdkafka")
def test_an_older_librdkafka_is_named_when_kafka_4_refuses_its_scram(db, secured, topic):
    mapping = {"sasl.username": USER, "sasl.password": PASSWORD}
    start_sink(db, secured, topic, "SASL_SSL", {"sasl.mechanism": SCRAM[0]}, mapping)
    await_error(db, "Kafka 4 needs librdkafka 2.6.1")


@pytest.fixture
def oauth(db, secured, topic):
    """Yields the endpoint, and a function that starts the sink."""
    with token_endpoint(
        certificates.issued(secured.authority, "oauth"), f"sink:{PASSWORD}"
    ) as endpoint:

        def start(secret=PASSWORD, scope=f"other {SCOPE}"):
            server = {
                "sasl.mechanism": "OAUTHBEARER",
                "sasl.oauthbearer.token.endpoint.url": endpoint.url,
                "sasl.oauthbearer.scope": scope,
                "sasl.oauthbearer.extensions": "logicalCluster=one, identityPoolId=two",
                "https.ca.pem": secured.authority.certificate.read_text(),
            }
            mapping = {
                "sasl.oauthbearer.client.id": "sink",
                "sasl.oauthbearer.client.secret": secret,
            }
            start_sink(db, secured, topic, "SASL_SSL", server, mapping)

        yield endpoint, start


def test_oauth_names_a_wrong_secret_and_a_refused_token(postgres, db, oauth):
    endpoint, start = oauth
    start(secret="wrong", scope="other")
    await_error(db, "refused the client's id, secret or scope (invalid_client)")
    alter(db, MAPPING, {"sasl.oauthbearer.client.secret": PASSWORD})
    await_error(db, "the broker refused the user name and password, or the token")
    alter(db, SERVER, {"sasl.oauthbearer.scope": SCOPE})
    assert_runs(db)
    assert not any(it in postgres.log() for it in (PASSWORD, *endpoint.granted))


def claims(token):
    return jwt.decode(token, options={"verify_signature": False})


def test_a_token_is_renewed_before_it_expires(db, topic, oauth):
    endpoint, start = oauth
    endpoint.lifetime_seconds = 10
    start()
    db.wait_for("orders")
    granted = len(endpoint.granted)
    eventually(lambda: len(endpoint.granted) >= granted + 2)
    old, new = map(claims, endpoint.granted[granted : granted + 2])
    assert new["exp"] - old["exp"] < endpoint.lifetime_seconds
    send_and_wait(db, topic, placed(2))
    assert ids(db) == [1, 2]


CREDENTIALS = {"sasl.username": USER, "sasl.password": PASSWORD}


@pytest.mark.parametrize("listener", ["TLS", "MUTUAL_TLS", "SASL_SSL"])
def test_without_a_protocol_what_was_given_is_used(db, secured, topic, listener):
    client = certificates.issued(secured.authority, "client")
    mappings = {
        "TLS": {},
        "MUTUAL_TLS": {
            "ssl.certificate.pem": client.certificate.read_text(),
            "ssl.key.pem": client.key.read_text(),
        },
        "SASL_SSL": CREDENTIALS,
    }
    alter(db, SERVER, {"bootstrap.servers": secured.addresses[listener]})
    configure(db, {"ssl.ca.pem": secured.authority.certificate.read_text()}, mappings[listener])
    orders.create_sink(db, topic)
    assert_runs(db)


@pytest.mark.parametrize("listener", ["PLAINTEXT", "SASL_PLAINTEXT"])
@pytest.mark.parametrize("has_authority", [True, False])
def test_without_a_protocol_a_password_never_meets_a_port_in_clear(
    db, secured, topic, listener, has_authority
):
    alter(db, SERVER, {"bootstrap.servers": secured.addresses[listener]})
    authority = {"ssl.ca.pem": secured.authority.certificate.read_text()}
    configure(db, authority if has_authority else {}, CREDENTIALS)
    orders.create_sink(db, topic)
    await_error(db, "SSL handshake failed")


def test_oauth_needs_neither_protocol_nor_mechanism_nor_tls_to_loopback(db, secured, topic):
    with token_endpoint(None, f"sink:{PASSWORD}") as endpoint:
        alter(db, SERVER, {"bootstrap.servers": secured.addresses["SASL_SSL"]})
        server = {
            "ssl.ca.pem": secured.authority.certificate.read_text(),
            "sasl.oauthbearer.token.endpoint.url": endpoint.url,
            "sasl.oauthbearer.scope": f"a&b=c+d {SCOPE}",
        }
        mapping = {"sasl.oauthbearer.client.id": "sink", "sasl.oauthbearer.client.secret": PASSWORD}
        configure(db, server, mapping)
        orders.create_sink(db, topic)
        assert_runs(db)
    assert claims(endpoint.granted[0])["scope"] == ["a&b=c+d", SCOPE]


def test_a_lifetime_that_is_no_number_is_named(db, oauth):
    endpoint, start = oauth
    grant = endpoint.grant
    endpoint.grant = lambda scope: grant(scope) | {"expires_in": "an hour"}
    start()
    await_error(db, '"expires_in" that is not a number')


def test_an_authority_as_text_and_one_in_a_file_are_both_trusted(db, secured, topic, stranger):
    with scratch_directory("keys") as directory:
        ours, theirs = (
            shutil.copy(it.certificate, directory) for it in (secured.authority, stranger)
        )
        give_to_server_user(directory)
        start_sink(db, secured, topic, "TLS", {"ssl.ca.location": theirs})
        assert_runs(db)
        alter(db, SERVER, {"ssl.ca.pem": stranger.certificate.read_text(), "ssl.ca.location": ours})
        assert db.call("verify", "orders") == []


def test_a_running_sink_fails_at_a_contradiction_and_can_resume_without_it(db, secured, topic):
    alter(db, SERVER, {"bootstrap.servers": secured.addresses["PLAINTEXT"]})
    alter(db, SERVER, {"security.protocol": "plaintext"}, "ADD")
    orders.create_sink(db, topic)
    assert_runs(db)

    configure(db, {}, CREDENTIALS)
    cause = 'cannot use option "sasl.username", because "security.protocol" is plaintext'
    assert cause in status_once(db, "failed")["last_error"]
    with pytest.raises(psycopg.DatabaseError, match=cause):
        db.call("verify", "orders")

    orders.send(topic, placed(2))
    address = secured.addresses["SASL_PLAINTEXT"]
    alter(db, SERVER, {"bootstrap.servers": address, "security.protocol": "sasl_plaintext"})
    db.call("resume", "orders")
    db.wait_for("orders")
    assert ids(db) == [1, 2]
