"""A TLS or sign-in option that would be ignored, or a secret that would go in clear, is refused.

No endpoint or registry is ever asked here: no client's secret is given, and no record is applied.
"""

import psycopg
import pytest

from harness import orders

ENDPOINT = "sasl.oauthbearer.token.endpoint.url"
PASSWORD = {"sasl.username": "me", "sasl.password": "sesame"}
LOCAL_ENDPOINT = {ENDPOINT: "http://127.0.0.1:1/token"}
CERTIFICATE = {"ssl.certificate.pem": "x", "ssl.key.pem": "x"}
REMOTE = "http://elsewhere.invalid"


def protocol(name):
    return {"security.protocol": name}


def registry(url, options):
    return {f"schema.registry.{name}": it for name, it in ({"url": url} | options).items()}


def secrets(options):
    return {f"schema.registry.{name}": it for name, it in options.items()}


def verdict(db, topics, server, mapping, **settings):
    """The error of creating a sink with these options, or "accepted".  Nothing is committed."""
    with db.transaction(rollback=True):
        db.execute("CREATE USER MAPPING FOR PUBLIC SERVER kafka")
        for what, options in (("", server), ("USER MAPPING FOR PUBLIC", mapping)):
            for name, value in options.items():
                db.execute(f'ALTER {what} SERVER kafka OPTIONS (ADD "{name}" %s)', value)
        try:
            orders.create_sink(db, *topics, server="kafka", **settings)
        except psycopg.DatabaseError as error:
            return error.diag.message_primary
    return "accepted"


def test_options_for_the_brokers_that_would_be_ignored_are_refused(db, topic):
    for server, mapping, cause in [
        (protocol("plaintext") | {"ssl.ca.pem": "x"}, {}, '"ssl.ca.pem", because "security.'),
        (protocol("SASL_PLAINTEXT"), PASSWORD | CERTIFICATE, "which has no TLS"),
        (protocol("plaintext"), PASSWORD, "does not sign in with SASL"),
        (protocol("ssl"), PASSWORD, "does not sign in with SASL"),
        (protocol("ssl") | {"sasl.mechanisms": "SCRAM-SHA-256"}, {}, '"sasl.mechanisms"'),
        (protocol("ssl") | LOCAL_ENDPOINT, {}, ENDPOINT),
        ({"sasl.mechanism": "OAUTHBEARER"}, PASSWORD, "the SASL mechanism is OAUTHBEARER"),
        ({"sasl.mechanism": "PLAIN"} | LOCAL_ENDPOINT, PASSWORD, "the SASL mechanism is PLAIN"),
        (LOCAL_ENDPOINT, PASSWORD, 'it is for OAuth, and "sasl.username"'),
        ({}, {"ssl.certificate.pem": "x"}, "there is no private key"),
        ({}, {"ssl.key.password": "x"}, "there is no private key"),
        ({}, {"ssl.key.location": "x"}, "there is no client certificate"),
        ({}, CERTIFICATE | {"ssl.key.location": "x"}, '"ssl.key.pem" is given too'),
        ({}, CERTIFICATE | {"ssl.certificate.location": "x"}, "is given too"),
        (LOCAL_ENDPOINT | {"https.ca.pem": "x"}, {}, "the token endpoint's URL is http://"),
        ({"https.ca.pem": "x", "https.ca.location": "x"}, {}, "is given too"),
    ]:
        assert cause in verdict(db, [topic], server, mapping), (server, mapping)


def test_empty_options_and_those_of_the_registry_do_not_count_for_the_brokers(db, topic):
    empty = dict.fromkeys([*PASSWORD, *CERTIFICATE], "")
    assert verdict(db, [topic], protocol("plaintext"), empty) == "accepted"

    server = protocol("plaintext") | registry("https://127.0.0.1:1", {"ssl.ca.pem": "x"})
    mapping = secrets(CERTIFICATE | {"basic.auth.user.info": "me:sesame"})
    assert verdict(db, [topic], server, mapping, format="avro") == "accepted"


def test_a_token_endpoint_without_tls_must_be_on_loopback_unless_plaintext_was_chosen(db, topic):
    for host in ("127.0.0.1:1", "127.1.2.3", "LOCALHOST", "[::1]:1", "[0:0::1]"):
        assert (
            verdict(db, [topic], protocol("sasl_ssl") | {ENDPOINT: f"http://{host}/"}, {})
            == "accepted"
        )
    for url in (REMOTE, "HTTP://127.0.0.1.invalid/", "http://localhost.invalid/127.0.0.1"):
        for server in (protocol("sasl_ssl"), {}):
            assert "in clear" in verdict(db, [topic], server | {ENDPOINT: url}, {}), url
    assert verdict(db, [topic], protocol("sasl_plaintext") | {ENDPOINT: REMOTE}, {}) == "accepted"


def test_options_for_the_registry_that_would_be_ignored_or_go_in_clear_are_refused(db):
    secure, local = "https://127.0.0.1:1", "http://127.0.0.1:2"
    password, token = {"basic.auth.user.info": "me:sesame"}, {"bearer.auth.token": "sesame"}
    for server, mapping, cause in [
        (registry(local, {"ssl.ca.pem": "x"}), {}, f"{local} has no TLS"),
        (registry(f"{secure},{local}", {}), CERTIFICATE, f"{local} has no TLS"),
        (registry(secure, {"ssl.ca.pem": "x", "ssl.ca.location": "x"}), {}, "is given too"),
        (registry(secure, {}), password | token, "is given too"),
        (registry(secure, {}), {"ssl.key.pem": "x"}, "there is no client certificate"),
        (registry(REMOTE, {}), password, 'user.info" in clear'),
        (registry(f"{secure}, {REMOTE}", {}) | protocol("ssl"), token, 'token" in clear'),
        (registry(REMOTE, {}) | protocol("plaintext"), password, "accepted"),
        (registry(REMOTE, {}) | {"ssl.ca.pem": "x"}, {}, "accepted"),
        (registry(local, {}), password, "accepted"),
    ]:
        assert cause in verdict(db, [], server, secrets(mapping), format="avro"), (
            server,
            mapping,
        )


def test_a_malformed_url_or_list_is_refused_when_it_is_given(db):
    urls = ["127.0.0.1:1", "ftp://127.0.0.1", "http://", "http://[::1", "http://127.0.0.1:port"]
    urls += ["http://me@127.0.0.1", "http://127.0.0.1/a b"]
    for name, values in {
        ENDPOINT: urls,
        "schema.registry.url": [*urls, "http://127.0.0.1/?a=b", ","],
        "sasl.oauthbearer.extensions": ["a", "a=b,c", ",".join(["a=b"] * 17)],
    }.items():
        for value in values:
            with pytest.raises(psycopg.DatabaseError, match=f'invalid value for option "{name}"'):
                db.execute(f'ALTER SERVER kafka OPTIONS (ADD "{name}" %s)', value)


def test_empty_items_of_a_list_are_left_out(db):
    """Release 0.1 has stored such lists of URLs, so its dumps have them."""
    lists = {
        "schema.registry.url": "http://127.0.0.1:1,, http://127.0.0.1:2,",
        "sasl.oauthbearer.extensions": "a=b,, c=d e,",
    }
    for name, value in lists.items():
        db.execute(f'ALTER SERVER kafka OPTIONS (ADD "{name}" %s)', value)
    stored = db.rows("SELECT o.* FROM pg_foreign_server, pg_options_to_table(srvoptions) o")
    assert lists.items() <= set(stored)
