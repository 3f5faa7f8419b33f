"""One broker and one server for the session; a database and topics for each test."""

import itertools
import os
import random
from contextlib import ExitStack, contextmanager

import pytest

from harness.installation import staged_installation
from harness.kafka import running_kafka
from harness.postgres import PRELOADED, running_postgres
from harness.registry import running_registry
from harness.relay import running_relay

pytest.register_assert_rewrite("checks", "manual_scenes", "relay_checks")

SHOWN_LOG_CHARACTERS = 6000

role_numbers = itertools.count(1)


@contextmanager
def reporting_log(server):
    """Print what the server logs meanwhile; pytest shows that if the test fails."""
    start = len(server.log())
    try:
        yield
    finally:
        print(server.log()[start:][-SHOWN_LOG_CHARACTERS:])


@pytest.fixture(scope="session")
def bindir():
    with staged_installation() as staged:
        yield staged


@pytest.fixture(scope="session")
def kafka():
    with running_kafka() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def registry():
    with running_registry() as server:
        yield server


@pytest.fixture(scope="session")
def postgres(bindir):
    with running_postgres(bindir, {**PRELOADED, "max_worker_processes": 16}) as server:
        yield server


@pytest.fixture
def new_database(postgres, kafka):
    """Makes databases on the shared server, each with the foreign server "kafka"."""
    start = len(postgres.log())

    def create():
        database = stack.enter_context(postgres.new_database())
        database.create_kafka_server("kafka", kafka.bootstrap_servers)
        return database

    with reporting_log(postgres), ExitStack() as stack:
        yield create
    assert "terminated by signal" not in postgres.log()[start:], "a server process crashed"


@pytest.fixture
def db(new_database):
    return new_database()


@pytest.fixture
def topic(kafka):
    return kafka.create_topic()


@pytest.fixture
def new_owner():
    """Makes sessions of ordinary roles that have just what creating a sink needs."""

    def create(database):
        role = f"owner{next(role_numbers)}"
        database.execute(f"CREATE ROLE {role} LOGIN")
        database.execute(f"GRANT CREATE ON SCHEMA public TO {role}")
        database.execute(f"GRANT USAGE ON FOREIGN SERVER kafka TO {role}")
        return stack.enter_context(database.session(role))

    with ExitStack() as stack:
        yield create


@pytest.fixture
def own_server(bindir, kafka):
    """Makes (server, database) for a test that restarts a server or needs other settings."""

    def create(settings=PRELOADED, major=None):
        programs = stack.enter_context(staged_installation(major)) if major else bindir
        server = stack.enter_context(running_postgres(programs, settings))
        stack.enter_context(reporting_log(server))
        database = stack.enter_context(server.connect())
        database.execute("CREATE EXTENSION lww_sink")
        database.create_kafka_server("kafka", kafka.bootstrap_servers)
        return server, database

    with ExitStack() as stack:
        yield create


@pytest.fixture
def start_relay(postgres):
    """Starts lww_relay on a queue, for the sink "orders" unless the options name another."""

    def start(database, queue, *options, server=postgres, **environment):
        arguments = [f"--dbname={database.name}", "--sink=orders", *options, *queue.arguments]
        relay = stack.enter_context(
            running_relay(server, arguments, {**queue.environment, **environment})
        )
        stack.callback(lambda: print(relay.log()))
        return relay

    with ExitStack() as stack:
        yield start


@pytest.fixture
def seed():
    """A new seed in each run, unless TEST_SEED gives one.  pytest shows it if the test fails."""
    chosen = int(os.environ.get("TEST_SEED") or random.randrange(10**9))
    print(f"To repeat: make test TEST_SEED={chosen}")
    return chosen
