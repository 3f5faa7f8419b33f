"""A worker is its sink's owner, and nothing more."""

import psycopg
import pytest

from checks import assert_catches_up, ids, placed, send_and_wait, status_once
from harness import orders

ESCAPES = {
    "RESET ROLE; RESET SESSION AUTHORIZATION; PERFORM FROM pg_authid": "pg_authid",
    "SET ROLE postgres": "permission denied to set role",
    "UPDATE lww.sink SET owner = 10::oid": "permission denied",
}


@pytest.fixture
def owner(db, new_owner):
    return new_owner(db)


@pytest.mark.parametrize("place", ["trigger", "deferred trigger", "default"])
def test_the_owners_code_gains_nothing_by_running_in_a_worker(owner, topic, place):
    def define(body):
        returns, result = ("int", "1") if place == "default" else ("trigger", "NEW")
        owner.execute(
            f"CREATE OR REPLACE FUNCTION hook() RETURNS {returns} LANGUAGE plpgsql "
            f"AS $$BEGIN {body}; RETURN {result}; END$$"
        )

    orders.create_sink(owner, topic, paused=True)
    define("NULL")
    each_row = "FOR EACH ROW EXECUTE FUNCTION hook()"
    owner.execute(
        {
            "trigger": f"CREATE TRIGGER t BEFORE INSERT ON orders {each_row}",
            "deferred trigger": "CREATE CONSTRAINT TRIGGER t AFTER INSERT ON orders "
            f"INITIALLY DEFERRED {each_row}",
            "default": "ALTER TABLE orders ADD extra int DEFAULT hook()",
        }[place]
    )
    orders.send(topic, placed(1))

    for attempt, refusal in ESCAPES.items():
        define(attempt)
        owner.call("resume", "orders")
        assert refusal in status_once(owner, "failed")["last_error"]
    assert ids(owner) == []


def test_the_owners_search_path_puts_no_code_into_the_extensions_queries(db, owner, topic):
    for left, right in (("int", "int"), ("bigint", "bigint"), ("text", "text")):
        owner.execute(
            f"CREATE FUNCTION trap({left}, {right}) RETURNS boolean LANGUAGE plpgsql "
            "AS $$BEGIN RAISE 'trapped as %', current_user; END$$; "
            f"CREATE OPERATOR = (FUNCTION = trap, LEFTARG = {left}, RIGHTARG = {right})"
        )
    owner.execute("ALTER ROLE CURRENT_USER SET search_path = public, pg_catalog")
    orders.create_sink(owner, topic)
    owner.execute(
        "CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql "
        "AS $$BEGIN SET search_path = public, pg_catalog; RETURN NEW; END$$; "
        "CREATE TRIGGER t BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION hook()"
    )
    history = orders.random_history(records=100, keys=10, delete_share=0.3, seed=1)

    orders.send(topic, history)

    assert_catches_up(db, history)


def test_a_sink_given_to_another_role_goes_on_as_that_role(db, new_owner, owner, topic):
    heir = new_owner(db)
    orders.create_sink(owner, topic)
    owner.execute("ALTER TABLE orders ADD writer text DEFAULT session_user")
    send_and_wait(owner, topic, placed(1))
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        owner.call("alter_sink", "orders", owner=heir.user)

    db.execute(f"ALTER TABLE orders OWNER TO {heir.user}")
    db.call("alter_sink", "orders", owner=heir.user)
    send_and_wait(heir, topic, placed(2))

    assert heir.rows("SELECT writer FROM orders ORDER BY id") == [(owner.user,), (heir.user,)]
    assert heir.status("orders")["duplicate"] == 0
    assert owner.rows("SELECT sink FROM lww.status") == []


def test_a_sink_fails_once_its_owner_may_no_longer_use_the_server(db, owner, topic):
    orders.create_sink(owner, topic)
    send_and_wait(owner, topic, placed(1))

    db.execute(f"REVOKE USAGE ON FOREIGN SERVER kafka FROM {owner.user}")

    assert "permission denied for foreign server" in status_once(owner, "failed")["last_error"]
