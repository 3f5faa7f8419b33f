"""Starts the servers, runs one of the two demos, and stops the servers."""

import argparse
import os
import signal
import subprocess
from contextlib import ExitStack

from demo.broken_orders import show_broken_orders
from demo.own_topic import Paths, show_own_topic
from harness.installation import staged_installation
from harness.kafka import running_kafka
from harness.postgres import Postgres, running_postgres
from harness.process import exit_with


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make demo", usage="%(prog)s [PSQL=1] [BROKER=host:port TOPIC=name ...]"
    )
    parser.add_argument("--psql", action="store_true", help="end with a psql prompt")
    parser.add_argument("--broker", help="read from this broker, and start none")
    parser.add_argument("--topic", help="the topic to read there")
    for field in Paths._fields:
        parser.add_argument(f"--{field.replace('_', '-')}")
    arguments = parser.parse_args()
    if bool(arguments.broker) != bool(arguments.topic):
        parser.error("BROKER and TOPIC must be given together")
    if given_paths(arguments) and not arguments.broker:
        parser.error("KEY_PATH, VERSION_PATH, VERSION_TYPE and DELETED_WHEN need BROKER and TOPIC")
    return arguments


def given_paths(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: it for name, it in vars(arguments).items() if it and name in Paths._fields}


def open_psql(server: Postgres) -> None:
    print("Try SELECT * FROM lww.status \\gx  Leaving psql stops everything.")
    # At the prompt, Ctrl-C cancels a query; it must not end the demo.
    previous = signal.signal(signal.SIGINT, lambda _number, _frame: None)
    environment = os.environ | server.client_environment
    subprocess.run([server.bindir / "psql", "--no-psqlrc"], env=environment, check=False)
    signal.signal(signal.SIGINT, previous)


def main() -> int:
    arguments = parse_arguments()
    with ExitStack() as stack:
        print("Building lww_sink and starting a private PostgreSQL.")
        server = stack.enter_context(running_postgres(stack.enter_context(staged_installation())))
        database = stack.enter_context(server.connect())
        if arguments.broker:
            paths = Paths(**given_paths(arguments))
            succeeded = show_own_topic(database, arguments.broker, arguments.topic, paths)
        else:
            print("Starting a private Apache Kafka.")
            succeeded = show_broken_orders(database, stack.enter_context(running_kafka()))
        if arguments.psql:
            open_psql(server)
    print("Stopped and removed all that the demo started.")
    return 0 if succeeded else 1


if __name__ == "__main__":
    exit_with(main)
