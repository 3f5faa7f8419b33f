"""What a DBA watches: metrics, alerts, pg_stat_activity and the log."""

import json
import re
import subprocess

from checks import assert_catches_up, placed, send_and_wait, status_once
from harness import orders
from harness.installation import CHECKOUT
from harness.jars import CACHE
from harness.polling import eventually, eventually_equals
from harness.process import run
from harness.topic import Record

PROMTOOL = CACHE / "prometheus/usr/bin/promtool"
SECRET = "a customer's secret"


def samples(db):
    lines = db.value("SELECT lww.metrics()").splitlines()
    return dict(it.rsplit(" ", 1) for it in lines if not it.startswith("#"))


def test_the_metrics_are_prometheus_text_and_say_what_the_views_do(db, topic):
    orders.create_sink(db, topic)
    topic.produce([Record("not JSON")])
    send_and_wait(db, topic, placed(1, 2))
    db.call("create_sink", 'odd "name"\\\n', target="orders", version_columns=["version"])

    text = db.value("SELECT lww.metrics()")
    checked = subprocess.run(
        [PROMTOOL, "check", "metrics"], input=text, text=True, capture_output=True, check=False
    )
    assert checked.returncode == 0, checked.stderr
    ours, found = f'database="{db.name}",sink="orders"', samples(db)
    assert found[f'lww_sink_records_total{{{ours},outcome="inserted"}}'] == "2"
    assert found[f'lww_sink_state{{{ours},state="running"}}'] == "1"
    assert found[f"lww_sink_parked_records{{{ours}}}"] == "1"
    assert (
        found[f'lww_sink_partition_next_offset{{{ours},topic="{topic.name}",partition="0"}}'] == "3"
    )
    assert r'sink="odd \"name\"\\\n"' in text


def test_each_gauge_of_a_sink_that_is_behind_has_its_own_number(db, topic):
    orders.create_sink(db, topic)
    topic.produce([Record("not JSON")])
    send_and_wait(db, topic, placed(1, 2))
    with db.session() as other, other.transaction():
        other.execute("LOCK orders IN SHARE MODE")
        orders.send(topic, placed(3, 4))
        status = eventually(lambda: db.status("orders"), lambda it: it["lag"] == 2)
        expected = {
            "lag": 2,
            "partition_next_offset": 3,
            "partition_end_offset": 5,
            "partition_lag": 2,
            "parked_records": 1,
            "buffered_records": 0,
            "parked_bytes": status["parked_bytes"],
            "tombstone_bytes": status["tombstone_bytes"],
        }

        def gauges():
            found = {name.split("{")[0]: float(value) for name, value in samples(db).items()}
            return {it: found.get(f"lww_sink_{it}") for it in expected}

        eventually_equals(gauges, expected)
    assert 0 < status["parked_bytes"] < status["tombstone_bytes"]


def test_the_alerts_fire_for_sick_sinks_and_not_for_a_healthy_one(db, kafka, topic, tmp_path):
    old = kafka.create_topic()
    topic.produce([Record("not JSON")])
    orders.create_sink(db, kafka.create_topic(), name="healthy")
    orders.create_sink(db, topic, name="failed", on_error="stop")
    orders.create_sink(db, topic, name="parking")
    orders.create_sink(db, old, name="behind")
    for sink in ("healthy", "parking"):
        db.wait_for(sink)
    status_once(db, "failed", "failed")
    db.execute("""
        CREATE TABLE gapped (id int PRIMARY KEY, n bigint NOT NULL);
        SELECT lww.create_sink('gapped', 'gapped', version_columns => '{n}', mode => 'sequence');
        SELECT lww.apply('gapped', '{"id": 1, "n": 2}');
        CREATE TABLE restarted (LIKE gapped INCLUDING ALL);
        SELECT lww.create_sink('restarted', 'restarted', version_columns => '{n}');
        INSERT INTO lww.sink_source (sink_id, suspects) SELECT id, 3 FROM lww.sink
        WHERE name = 'restarted' ON CONFLICT (sink_id) DO UPDATE SET suspects = 3""")
    old.produce([orders.as_record(*placed(1))._replace(timestamp_ms=1)])
    db.wait_for("behind")
    with db.session() as other, other.transaction():
        other.execute("LOCK behind IN SHARE MODE")
        orders.send(old, placed(2))
        eventually(lambda: db.status("behind"), lambda it: it["state"] == "retrying" and it["lag"])
        found = samples(db)

    # The rules' clock starts at 0.  An hour passes, in which "behind" does not move.
    def series(name):
        if "heartbeat" in name:
            return "0x60" if "behind" in name else "0+60x60"
        return f"{found[name]}{'+60' if 'lag_seconds' in name and 'behind' in name else ''}x60"

    firing = {
        "LwwSinkFailed": "failed",
        "LwwSinkParkedRecords": "parking",
        "LwwSinkGaps": "gapped",
        "LwwSinkDropsRecords": "restarted",
        **dict.fromkeys(("LwwSinkStuck", "LwwSinkSilent", "LwwSinkBehind"), "behind"),
    }
    expected = [
        {"labels": f'{{alertname="{it}",sink="{firing[it]}"}}', "value": 1} for it in firing
    ]
    test = {
        "interval": "1m",
        "input_series": [{"series": it, "values": series(it)} for it in found],
        "promql_expr_test": [
            {
                "expr": "sum by (alertname, sink) (ALERTS)",
                "eval_time": "1h",
                "exp_samples": expected,
            }
        ],
    }
    rules = CHECKOUT / "docs/alerts.yml"
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [test]}))
    assert "SUCCESS" in run([PROMTOOL, "test", "rules", tmp_path / "test.yml"])
    assert set(re.findall(r"alert: (\w+)", rules.read_text())) == set(firing)


def raise_for_each_row(db, sqlstate):
    db.execute(f"""
        CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE '%', NEW.status USING ERRCODE = '{sqlstate}'; END $$;
        CREATE OR REPLACE TRIGGER refuse BEFORE INSERT ON orders
        FOR EACH ROW EXECUTE FUNCTION refuse()""")


def test_neither_pg_monitor_nor_the_log_is_shown_a_record(postgres, db, topic, new_owner):
    start, monitor = len(postgres.log()), new_owner(db)
    orders.create_sink(db, topic)
    assert monitor.rows("TABLE lww.status") == []
    sink_id = db.value("SELECT id FROM lww.sink")
    assert monitor.value("SELECT state FROM lww.activity(%s)", sink_id) is None
    db.execute(f"GRANT pg_monitor TO {monitor.user}")
    seen = []

    topic.produce(
        [
            Record({"id": SECRET, "version": 1, SECRET: 1}),
            Record({"id": 0, "version": 1, SECRET: 1}),
        ]
    )
    db.wait_for("orders")
    for sqlstate, state in (("40001", "retrying"), ("42P01", "failed")):
        raise_for_each_row(db, sqlstate)
        topic.produce([Record({"id": 1, "version": 1, "status": SECRET})])
        assert SECRET in status_once(db, state)["last_error"]
        assert (monitor.status("orders")["state"], monitor.status("orders")["parked_now"]) == (
            state,
            1,
        )
        views = db.rows("SELECT viewname FROM pg_views WHERE schemaname = 'lww'")
        seen += [monitor.rows(f"TABLE lww.{view}") for (view,) in views]
        seen += [samples(monitor), monitor.rows("TABLE pg_stat_activity")]

    log = postgres.log()[start:]
    assert "secret" not in str(seen) + log
    assert len(monitor.rows("TABLE lww.offsets")) == 1
    assert 'sink "orders" is retrying after SQLSTATE 40001' in log
    assert 'sink "orders" has failed with SQLSTATE 42P01' in log


def test_trouble_that_comes_and_goes_is_logged_once_a_minute(postgres, db, topic):
    start = len(postgres.log())
    orders.create_sink(db, topic)
    for number in range(3):
        with db.session() as other, other.transaction():
            other.execute("LOCK orders IN SHARE MODE")
            orders.send(topic, placed(number))
            status_once(db, "retrying")
        db.wait_for("orders")
    assert re.findall(r'sink "orders" is (\w+)', postgres.log()[start:]) == ["retrying", "running"]


def test_pg_stat_activity_shows_what_a_worker_does_and_waits_for(db, topic):
    orders.create_sink(db, topic)
    [pid] = status_once(db, "running")["pids"]
    query = """SELECT backend_type, state, wait_event_type, wait_event
               FROM pg_stat_activity WHERE pid = %s"""
    idle = "LwwWorkerMain" if db.connection.info.server_version >= 170000 else "Extension"
    eventually_equals(lambda: db.rows(query, pid), [("lww_sink worker", "idle", "Extension", idle)])

    with db.session() as other, other.transaction():
        other.execute("LOCK orders IN SHARE MODE")
        orders.send(topic, placed(1))
        query = "SELECT query FROM pg_stat_activity WHERE pid = %s AND wait_event_type = 'Lock'"
        assert eventually(lambda: db.rows(query, pid)) == [('applying records for sink "orders"',)]


def test_a_sink_whose_owner_is_dropped_says_so(own_server, topic, new_owner):
    server, db = own_server()
    owner = new_owner(db)
    orders.create_sink(owner, topic)
    server.restart(**{"lww.enabled": "off"})
    # Release 0.1 did not keep a sink's owner, and pg_upgrade forgets to until the sink runs.
    db.execute(f"""REASSIGN OWNED BY {owner.user} TO postgres;
                   REVOKE ALL ON SCHEMA public FROM {owner.user};
                   REVOKE ALL ON FOREIGN SERVER kafka FROM {owner.user};
                   DELETE FROM pg_shdepend WHERE objid = 'lww.sink'::regclass""")
    db.execute(f"DROP ROLE {owner.user}")
    server.restart(**{"lww.enabled": "on"})
    assert "has been dropped" in db.status("orders")["last_error"]

    db.call("alter_sink", "orders", owner="postgres")
    orders.send(topic, placed(1))
    assert_catches_up(db, placed(1))


def test_a_timed_task_that_cannot_be_done_fails_a_sink_without_topics(db):
    orders.create_sink(db)
    db.execute("CREATE UNIQUE INDEX ON orders (status)")
    assert orders.apply_batch(db, "orders", map(orders.as_record, placed(1, 2)))["parked"] == 1
    raise_for_each_row(db, "42P01")
    assert "placed" in status_once(db, "failed")["last_error"]
