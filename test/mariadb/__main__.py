"""Runs the live replication with MariaDB as the source, and says what the topics held."""

import argparse
import random

from harness.connect import running_connect
from harness.installation import staged_installation
from harness.kafka import running_kafka
from harness.postgres import running_postgres
from harness.process import exit_with
from harness.replica import run_replication
from harness.report import print_table
from harness.source_mariadb import running_mariadb


def main() -> int:
    parser = argparse.ArgumentParser(prog="make test-mariadb", usage="%(prog)s [SEED=n]")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    seed = parser.parse_args().seed
    with (
        staged_installation() as bindir,
        running_postgres(bindir) as server,
        running_kafka() as kafka,
        running_mariadb(kafka.bootstrap_servers) as source,
        running_connect(kafka.bootstrap_servers, ["debezium-mariadb"]) as connect,
        server.new_database() as target,
    ):
        [(version,)] = source.execute("SELECT version()")
        print(f"MariaDB {version}.  To repeat: make test-mariadb SEED={seed}")
        target.create_kafka_server("kafka", kafka.bootstrap_servers)
        try:
            census = run_replication(source, connect, kafka, target, seed)
        except Exception:
            print(connect.log()[-6000:], server.log()[-6000:])
            raise
        census["binary log files"] = len(source.execute("SHOW BINARY LOGS"))
    print_table(["what happened", "count"], sorted(census.items()))
    print("Source and target ended equal.")
    return 0


if __name__ == "__main__":
    exit_with(main)
