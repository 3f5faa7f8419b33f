"""What every broker's relay must get through."""

import os
import shlex
import signal
from collections import Counter
from contextlib import contextmanager, suppress

import psycopg

from checks import placed
from harness import orders
from harness.manual import example
from harness.model import last_writer_wins
from harness.polling import eventually, eventually_equals
from harness.relay import counts_in, running_relay
from harness.topic import Record

PART = 300
SMALL_BATCHES = "--batch-size=20"
RELAYS = (
    "FROM pg_stat_activity WHERE application_name = 'lww_relay' AND datname = current_database()"
)


def await_relays(db, count, condition="true"):
    eventually(lambda: db.value(f"SELECT count(*) {RELAYS} AND {condition}") >= count)


@contextmanager
def mid_batch(db, queue, changes, relays=1):
    """That many relays hold messages meanwhile, which cannot commit."""
    with db.session() as other:
        other.execute("BEGIN; LOCK orders IN SHARE MODE")
        queue.send(map(orders.as_record, changes))
        await_relays(db, relays, "wait_event_type = 'Lock'")
        yield


def finish(relay, status=0):
    assert relay.wait() == status, relay.log()
    return counts_in(relay.log())


def part_of_history(number, seed):
    """Each has keys of its own, so what is lost of one stays lost."""
    history = orders.random_history(PART, PART // 6, 0.1, seed + number)
    return [it._replace(id=it.id + number * PART) for it in history]


def part_at_risk(number, seed):
    """A history overwrites its first messages, so their loss would not show.  These come first."""
    only_once = placed(*range(number * PART + PART // 2, (number + 1) * PART))
    return [*only_once, *part_of_history(number, seed)[: PART // 2]]


def race_two_relays(db, start, queue, history, can_reorder):
    """The messages are sent in order and once, so any that is outdated has been overtaken."""
    fast, slow = start(), start()
    await_relays(db, 2)
    with mid_batch(db, queue, history, relays=2 if can_reorder else 1):
        if can_reorder:
            os.kill(slow.pid, signal.SIGSTOP)
            # Or its backend would commit what it holds, and there might be nothing to overtake.
            db.execute(f"SELECT pg_terminate_backend(pid, 10000) {RELAYS}")
    if can_reorder:
        eventually(
            lambda: (
                db.value("SELECT max(version) FROM orders")
                == max(it.version for it in last_writer_wins(history).values())
            )
        )
        os.kill(slow.pid, signal.SIGCONT)
        await_relays(db, 2)
    eventually_equals(lambda: orders.read_table(db), last_writer_wins(history))

    counts = Counter()
    for relay in (fast, slow):
        assert relay.stop(signal.SIGTERM) == 0
        counts += counts_in(relay.log())
    assert (counts["stale"] + counts["tombstoned"] > 0) == can_reorder, counts


def survive_everything(own_server, start_relay, queue, seed, can_reorder=True):
    server, db = own_server()
    orders.create_sink(db)
    parts = [part_of_history(0, seed), *(part_at_risk(number, seed) for number in (1, 2, 3))]

    def start(*options):
        return start_relay(db, queue, SMALL_BATCHES, *options, server=server)

    race_two_relays(db, start, queue, parts[0], can_reorder)

    doomed = start()
    with mid_batch(db, queue, parts[1]):
        # An acknowledgement that came too early needs time to arrive; Pulsar's client groups them.
        await_relays(db, 1, "wait_event_type = 'Lock' AND query_start < now() - interval '0.5 s'")
        doomed.stop(signal.SIGKILL)
        db.execute(f"SELECT pg_terminate_backend(pid, 30000) {RELAYS}")
    relays = [start(), start()]
    await_relays(db, 2)
    with suppress(psycopg.OperationalError), mid_batch(db, queue, parts[2]):
        server.kill()
    server.start()
    with mid_batch(db, queue, parts[3]):
        queue.broker.kill()
    queue.broker.start()

    truth = last_writer_wins(change for part in parts for change in part)
    eventually(lambda: orders.read_table(db) == truth, timeout=90)
    assert "waiting for the database" in "".join(it.log() for it in relays)
    assert "waiting for the input" in "".join(it.log() for it in relays)
    assert [it.stop(signal.SIGTERM) for it in relays] == [0, 0]
    finish(start("--until-empty"))
    assert finish(start("--until-empty")) == {}
    assert (orders.read_table(db), db.status("orders")["parked_now"]) == (truth, 0)


def relay_parts(db, start_relay, queue, *records, options=()):
    """What the paths key, header.h, topic, offset and timestamp give, for ids 1, 2 and so on."""
    db.execute("""CREATE TABLE parts (id int PRIMARY KEY, version int, key text, h text, topic text,
                                      place numeric, at bigint)""")
    columns = {
        "key": "key",
        "h": "header.h",
        "topic": "topic",
        "place": "offset",
        "at": "timestamp",
    }
    db.call("create_sink", "orders", target="parts", version_columns=["version"], columns=columns)
    good = [it._replace(value={"id": n, "version": 1}) for n, it in enumerate(records, 1)]
    queue.send([*good, Record("not JSON", key="bad")])

    counts = finish(start_relay(db, queue, "--until-empty", *options))
    assert counts == {"inserted": len(records), "parked": 1}
    assert db.rows("SELECT value FROM lww.parked") == [(b"not JSON",)]
    return db.rows("SELECT key, h, topic, place, at FROM parts ORDER BY id")


def follow_manual(postgres, db, heading, swaps, environment):
    """Runs that section's command on the manual's sink.  Its input must hold order 1."""
    db.execute(example("relay.md", "RabbitMQ, Pulsar, SQS and files", "sql"))
    command = example("relay.md", heading, "sh")
    for printed, ours in (swaps | {"--dbname shop": f"--dbname {db.name}"}).items():
        assert printed in command
        command = command.replace(printed, ours)
    program, *arguments = shlex.split(command)
    assert program == "lww_relay"
    assert "://" not in command or "127.0.0.1" in arguments[-1]

    with running_relay(postgres, arguments, environment) as relay:
        eventually(lambda: orders.read_table(db) or not relay.is_running())
        if "://" in command:
            relay.stop(signal.SIGTERM)
        assert finish(relay) == {"inserted": 1}
