"""Work that is done by the clock does not fail in silence."""

from checks import placed, status_once
from harness import orders


def test_a_waiting_record_that_can_never_commit_fails_the_sink(db):
    orders.create_sink(db)
    db.execute("CREATE UNIQUE INDEX one_a_status ON orders (status)")
    assert orders.apply_batch(db, "orders", map(orders.as_record, placed(1, 2)))["parked"] == 1
    db.execute("""
        CREATE TABLE statuses (status text PRIMARY KEY);
        CREATE TABLE seen (status text REFERENCES statuses DEFERRABLE);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            SET CONSTRAINTS ALL DEFERRED;
            INSERT INTO public.seen VALUES (NEW.status);
            RETURN NULL;
        END $$;
        CREATE TRIGGER see AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION see();
        DROP INDEX one_a_status""")
    assert "violates foreign key constraint" in status_once(db, "failed")["last_error"]
