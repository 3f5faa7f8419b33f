"""Faults that strike sinks under load, and the checks that they did no harm.

Two take upserts, with two workers each.  One's table is plain, so it is written directly; the
other's logs its writes by a trigger.  A third adds up deltas, and a fourth appends.

A seed fixes the records and the choices; the timing is the machine's.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from harness import ledger, model, orders
from harness.database import Database
from harness.disk import Disk, fillable_disk
from harness.kafka import Kafka, running_kafka
from harness.load import BURST_RECORDS, Load, running_load
from harness.polling import eventually
from harness.postgres import PRELOADED, Postgres, Settings, running_postgres
from harness.topic import Replicas, Topic
from harness.verdict import expect_equal

PLAIN, LOGGED, LEDGER, JOURNAL = SINKS = ("plain", "logged", "ledger", "journal")
PARTITIONS = 6
RECOVERY_SECONDS = 120

# Killing a process does not lose what the kernel holds, so fsync would only cost time.
POSTGRES_SETTINGS: Settings = {**PRELOADED, "fsync": "off"}
KAFKA_SETTINGS = {
    "min.insync.replicas": 2,
    "broker.heartbeat.interval.ms": 500,  # a killed broker is missed, and may return, sooner
    "broker.session.timeout.ms": 3000,
}


class Servers(NamedTuple):
    postgres: Postgres
    kafka: Kafka
    disk: Disk


@contextmanager
def running_servers(bindir: Path) -> Iterator[Servers]:
    with (
        running_kafka(3, KAFKA_SETTINGS) as kafka,
        running_postgres(bindir, POSTGRES_SETTINGS) as postgres,
        fillable_disk(postgres) as disk,
    ):
        yield Servers(postgres, kafka, disk)


class Scene:
    """What a fault can strike, and ways to watch it."""

    def __init__(self, servers: Servers, database: Database, topic: Topic, seed: int) -> None:
        self.postgres, self.kafka, self.disk = servers
        self.database = database
        self.topic = topic
        self.chance = random.Random(seed)

    def status(self, sink: str) -> dict[str, Any]:
        status = self.database.status(sink)
        if status["state"] == "failed":
            raise AssertionError(f"the sink {sink} failed: {status['last_error']}")
        return status

    def writing_worker(self) -> int:
        """The pid of a worker, as soon as one is seen with uncommitted writes."""
        query = """SELECT pid FROM pg_stat_activity
                   WHERE backend_xid IS NOT NULL AND pid IN (SELECT unnest(pids) FROM lww.status)"""
        writing = eventually(lambda: self.database.rows(query), interval=0.001)
        return int(writing[0][0])

    def await_progress(self) -> None:
        """Until each sink has committed more of every partition."""
        before = eventually(self._offsets, lambda it: len(it) == len(SINKS) * PARTITIONS)

        def standing_still() -> list[tuple[str, int, str | None]]:
            errors = {sink: self.status(sink)["last_error"] for sink in SINKS}
            offsets = self._offsets()
            return [
                (sink, partition, errors[sink])
                for (sink, partition), offset in before.items()
                if offsets[sink, partition] <= offset
            ]

        eventually(standing_still, lambda still: not still, timeout=RECOVERY_SECONDS)

    def await_replicas(self, holds: Callable[[Replicas], bool], ask: int = 1) -> list[Replicas]:
        address = self.kafka.brokers[ask - 1].address

        def all_hold(partitions: dict[int, Replicas]) -> bool:
            return len(partitions) == PARTITIONS and all(map(holds, partitions.values()))

        seen = eventually(
            lambda: self.topic.replicas(address), all_hold, timeout=RECOVERY_SECONDS, interval=0.2
        )
        return [seen[partition] for partition in sorted(seen)]

    def await_all_in_sync(self, ask: int = 1) -> list[Replicas]:
        return self.await_replicas(lambda it: len(it.in_sync) == len(self.kafka.brokers), ask)

    def some_leader(self) -> int:
        partitions = self.await_all_in_sync()
        return self.chance.choice(partitions).leader

    def _offsets(self) -> dict[tuple[str, int], int]:
        rows = self.database.rows("SELECT sink, partition, next_offset FROM lww.offsets")
        return {(sink, partition): offset for sink, partition, offset in rows}


def kill_worker(scene: Scene) -> None:
    scene.postgres.kill_process(scene.writing_worker())


def kill_postmaster(scene: Scene) -> None:
    scene.writing_worker()
    scene.postgres.kill_postmaster()
    scene.postgres.start()


def terminate_worker(scene: Scene) -> None:
    gone = scene.database.value("SELECT pg_terminate_backend(%s, 30000)", scene.writing_worker())
    expect_equal("the worker has exited", gone, True)


def fill_disk(scene: Scene) -> None:
    """The disk is full until lww.status says so of each table of upserts on it."""
    struck = (PLAIN, LOGGED) if scene.disk.tablespace != "pg_default" else (LOGGED,)
    with scene.disk.full(scene.database, LOGGED):
        for sink in struck:
            _await_lack_of_space(scene, sink)


def _await_lack_of_space(scene: Scene, sink: str) -> None:
    def lacks_space(status: dict[str, Any]) -> bool:
        return status["state"] == "retrying" and "space" in status["last_error"]

    eventually(lambda: scene.status(sink), lacks_space, timeout=RECOVERY_SECONDS)


def change_leader(scene: Scene) -> None:
    """A leader hands over and shuts down.  It returns once the sinks read from its successors."""
    leader = scene.some_leader()
    other = leader % len(scene.kafka.brokers) + 1
    broker = scene.kafka.brokers[leader - 1]
    scene.kafka.stop(broker)
    scene.await_replicas(lambda it: it.leader > 0 and leader not in it.in_sync, ask=other)
    scene.await_progress()
    scene.kafka.start(broker)
    scene.await_all_in_sync(ask=leader)


def kill_broker(scene: Scene) -> None:
    """A leader dies with no handing over, and is started again at once."""
    leader = scene.some_leader()
    broker = scene.kafka.brokers[leader - 1]
    broker.kill()
    scene.kafka.start(broker)
    scene.await_all_in_sync(ask=leader)


def kill_all_brokers(scene: Scene) -> None:
    for broker in scene.kafka.brokers:
        broker.kill()
    scene.kafka.start()
    scene.await_all_in_sync()


Fault = Callable[[Scene], None]

# How often each is among a soak's faults.  A broker takes far longer to return than PostgreSQL.
FAULT_SHARES: dict[Fault, int] = {
    kill_worker: 12,
    kill_postmaster: 12,
    terminate_worker: 12,
    fill_disk: 9,
    change_leader: 2,
    kill_broker: 2,
    kill_all_brokers: 1,
}


def run_chaos(servers: Servers, faults: Iterable[Fault], seed: int) -> Load:
    """Strike new sinks with each fault in turn, and raise AssertionError if any did harm."""
    log_start = len(servers.postgres.log())
    topic = servers.kafka.create_topic(partitions=PARTITIONS)
    with servers.postgres.new_database() as database:
        _create_sinks(servers, database, topic)
        scene = Scene(servers, database, topic, seed)
        with running_load(topic, seed) as load:
            scene.await_progress()
            for fault in faults:
                _await_records(load, scene.chance.randrange(3 * BURST_RECORDS))
                fault(scene)
                scene.await_progress()
        for sink in SINKS:
            database.wait_for(sink, timeout=f"{RECOVERY_SECONDS} s")
            _check_parked(database, sink, load)
        for sink in (PLAIN, LOGGED):
            _check_upserts(database, sink, load)
        _check_ordered_modes(database, load)
        expect_equal("writes", orders.read_writes(database, LOGGED), model.writes(load.changes))
    topic.delete()
    crashes = re.findall(r".*terminated by signal (?!9:).*", servers.postgres.log()[log_start:])
    expect_equal("crashes that we did not cause", crashes, [])
    return load


def _await_records(load: Load, more: int) -> None:
    goal = len(load) + more
    eventually(lambda: len(load) >= goal)


def _create_sinks(servers: Servers, database: Database, topic: Topic) -> None:
    """lww.parked is not on the disk that fills, or a record could not be parked by mistake."""
    database.create_kafka_server("kafka", servers.kafka.bootstrap_servers)
    with database.transaction():
        database.execute(f"SET LOCAL default_tablespace = {servers.disk.tablespace}")
        for sink in (PLAIN, LOGGED):
            orders.create_sink(database, topic, name=sink, workers=2)
        ledger.create_sink(database, topic, workers=2, max_buffered=10**7)
        database.execute(f"CREATE TABLE {JOURNAL} (version bigint)")
        source = {"server": "kafka", "topics": [topic.name], "merge_by": "timestamp"}
        database.call("create_sink", JOURNAL, target=JOURNAL, mode="append", **source)
        orders.log_writes(database, LOGGED)


def _check_parked(database: Database, sink: str, load: Load) -> None:
    parked = database.rows("SELECT value, attempts FROM lww.parked WHERE sink = %s", sink)
    attempts = {row[0]: row[1] for row in parked}
    expect_equal(f"parked by {sink}", attempts, dict.fromkeys(load.bad_values, 1))


def _check_ordered_modes(database: Database, load: Load) -> None:
    accounts, waiting = ledger.expected(load.deltas)
    expect_equal("accounts", ledger.read(database), accounts)
    expect_equal("deltas behind gaps", database.status(LEDGER)["buffered_now"], waiting)
    appended = Counter(row[0] for row in database.rows(f"TABLE {JOURNAL}"))
    expect_equal("appended", appended, Counter(it.version for it in load.changes))


def _check_upserts(database: Database, sink: str, load: Load) -> None:
    newest = {key: only for key, [only] in model.greatest(load.changes).items()}
    tombstones = {key: it for key, it in newest.items() if it.deleted}
    rows = model.last_writer_wins(load.changes)
    expect_equal(f"rows of {sink}", orders.read_table(database, sink), rows)
    expect_equal(f"tombstones of {sink}", orders.read_tombstones(database, sink), tombstones)

    # A record that is read twice writes nothing the second time, but it is counted.
    status = database.status(sink)
    outcomes = ("inserted", "updated", "deleted", "tombstoned", "stale", "duplicate", "parked")
    expect_equal(f"records counted by {sink}", sum(status[it] for it in outcomes), len(load))
    expect_equal(f"records read by {sink}", database.records_read(sink), len(load))
