"""The servers that all sections share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from psycopg.conninfo import make_conninfo

from harness.connect import Connect, running_connect
from harness.installation import staged_installation
from harness.kafka import running_kafka
from harness.postgres import PRELOADED, Postgres, Settings, running_postgres
from harness.process import reserved_port
from harness.rabbitmq import RabbitMQ, running_rabbitmq
from harness.release import staged_release
from harness.topic import Topic

PARTITIONS = 6
POSTGRES_SETTINGS: Settings = {
    **PRELOADED,
    "shared_buffers": "2GB",
    "max_wal_size": "16GB",
    "min_wal_size": "16GB",  # or some runs would have to create WAL files, and others not
    "timezone": "UTC",
}
KAFKA_SETTINGS = {"group.initial.rebalance.delay.ms": 1000, "log.segment.delete.delay.ms": 0}
CONNECT_SETTINGS = {"offset.flush.interval.ms": 50}  # its offsets show when it has finished
# The tests' options would deny the JDBC sink the optimising compiler.
CONNECT_JVM_OPTIONS = ["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC", "-XX:-UsePerfData"]


class Lab:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        bindir = stack.enter_context(staged_installation())
        port = stack.enter_context(reserved_port())
        self.postgres = stack.enter_context(running_postgres(bindir, POSTGRES_SETTINGS, port))
        self.kafka = stack.enter_context(running_kafka(settings=KAFKA_SETTINGS))

    @cached_property
    def postgres_with_0_1(self) -> Postgres:
        """A second server, with the same settings and release 0.1.  Started at its first use."""
        _, bindir = self._stack.enter_context(staged_release("0.1", optimized=True))
        return self._stack.enter_context(running_postgres(bindir, POSTGRES_SETTINGS))

    @cached_property
    def connect(self) -> Connect:
        """Started at its first use."""
        return self._stack.enter_context(
            running_connect(
                self.kafka.bootstrap_servers,
                ["debezium-jdbc"],
                CONNECT_SETTINGS,
                CONNECT_JVM_OPTIONS,
            )
        )

    @cached_property
    def rabbitmq(self) -> RabbitMQ:
        return self._stack.enter_context(running_rabbitmq())

    def conninfo(self, database: str = "postgres") -> str:
        """For libpq in another program."""
        known = self.postgres.client_environment
        return make_conninfo(
            host=known["PGHOST"], port=known["PGPORT"], user=known["PGUSER"], dbname=database
        )

    @contextmanager
    def topic(self, partitions: int = PARTITIONS) -> Iterator[Topic]:
        topic = self.kafka.create_topic(partitions=partitions)
        yield topic
        topic.delete()  # after a failure, the whole broker goes
