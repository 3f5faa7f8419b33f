"""A token that the brokers refuse is replaced, long before it would expire."""

import pytest

from checks import ids, placed, send_and_wait
from harness import certificates, orders
from harness.polling import eventually
from harness.secured import PASSWORD, SCOPE, running_secured_kafka
from harness.token_endpoint import token_endpoint


@pytest.fixture(scope="module")
def secured():
    with running_secured_kafka() as cluster:
        yield cluster


@pytest.fixture
def endpoint(db, secured):
    """The server "kafka" signs in with this endpoint's tokens."""
    identity = certificates.issued(secured.authority, "oauth")
    with token_endpoint(identity, f"sink:{PASSWORD}") as endpoint:
        authority = secured.authority.certificate.read_text()
        db.execute(
            """ALTER SERVER kafka OPTIONS (
                   SET "bootstrap.servers" %s, "security.protocol" 'sasl_ssl', "ssl.ca.pem" %s,
                   "sasl.mechanism" 'OAUTHBEARER', "sasl.oauthbearer.token.endpoint.url" %s,
                   "sasl.oauthbearer.scope" %s, "https.ca.pem" %s);
               CREATE USER MAPPING FOR PUBLIC SERVER kafka OPTIONS (
                   "sasl.oauthbearer.client.id" 'sink', "sasl.oauthbearer.client.secret" %s)""",
            secured.addresses["SASL_SSL"],
            authority,
            endpoint.url,
            SCOPE,
            authority,
            PASSWORD,
        )
        yield endpoint


def test_a_sink_starts_once_the_endpoint_grants_what_the_brokers_want(db, secured, endpoint):
    topic, grant = secured.create_topic(), endpoint.grant
    endpoint.grant = lambda _scope: grant("other")
    orders.create_sink(db, topic)
    eventually(lambda: "the broker refused" in (db.status("orders")["last_error"] or ""))

    endpoint.grant = grant
    send_and_wait(db, topic, placed(1))
    assert ids(db) == [1]


def test_a_running_sink_goes_on_when_its_token_ends_before_its_time(db, secured, endpoint):
    topic, grant = secured.create_topic(), endpoint.grant
    orders.create_sink(db, topic, paused=True)
    endpoint.lifetime_seconds = 4
    endpoint.grant = lambda scope: grant(scope) | {"expires_in": 3600}
    db.call("resume", "orders")
    send_and_wait(db, topic, placed(1))

    endpoint.lifetime_seconds, granted = 3600, len(endpoint.granted)
    eventually(lambda: len(endpoint.granted) > granted)
    send_and_wait(db, topic, placed(2))
    assert ids(db) == [1, 2]
