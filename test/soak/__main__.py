"""Runs rounds of the model and of chaos, until the faults or the minutes are used up."""

import argparse
import logging
import math
import random
import time
from collections import Counter
from collections.abc import Iterator

from harness.chaos import FAULT_SHARES, Fault, Servers, run_chaos, running_servers
from harness.installation import staged_installation
from harness.mixed.trial import MixedTrial
from harness.process import exit_with
from harness.report import print_table
from harness.trial import run_trial

DEFAULT_FAULTS = 200
TRIALS_IN_ROUND = 5
MIXES_IN_ROUND = 200
MIXES_BY_WORKERS = 5
SHOWN_LOG_CHARACTERS = 6000


class Soak:
    def __init__(self, servers: Servers, most_faults: float, most_seconds: float) -> None:
        self.servers = servers
        self.struck: Counter[str] = Counter()
        self.fault_seconds: dict[str, float] = {}
        self.mixes = self.trials = self.tables = self.records = 0
        self._most_faults = most_faults
        self._most_seconds = most_seconds
        self._began = time.monotonic()

    def seconds(self) -> float:
        return time.monotonic() - self._began

    def is_over(self) -> bool:
        return self.struck.total() >= self._most_faults or self.seconds() >= self._most_seconds

    def run_round(self, seed: int) -> None:
        """A round depends on nothing but its seed, so one that failed can be run alone."""
        chance = random.Random(seed)
        postgres, kafka, _disk = self.servers
        with postgres.new_database() as database:
            database.create_kafka_server("kafka", kafka.bootstrap_servers)
            for _ in range(TRIALS_IN_ROUND):
                self.tables += run_trial(database, kafka, chance.getrandbits(32))
                self.trials += 1
            self._mix(MixedTrial(postgres, database), chance)
        self.records += len(run_chaos(self.servers, self._deal_faults(chance), seed))

    def _mix(self, trial: MixedTrial, chance: random.Random) -> None:
        seeds = chance.sample(range(10**9), MIXES_IN_ROUND)
        trial.by_workers(self.servers.kafka, seeds[:MIXES_BY_WORKERS])
        trial.by_apply_batch(seeds[MIXES_BY_WORKERS:])
        self.mixes += len(seeds)

    def _deal_faults(self, chance: random.Random) -> Iterator[Fault]:
        deck = list(Counter(FAULT_SHARES).elements())
        chance.shuffle(deck)
        for fault in deck:
            if self.is_over():
                return
            name, began = fault.__name__, self.seconds()
            print(f"{began:6.0f} s  fault {self.struck.total() + 1}: {name}")
            yield fault
            self.struck[name] += 1
            self.fault_seconds[name] = max(self.fault_seconds.get(name, 0), self.seconds() - began)

    def report(self) -> None:
        print_table(
            ["fault", "times", "longest, until all partitions moved again"],
            ([it, n, f"{self.fault_seconds[it]:.1f} s"] for it, n in self.struck.most_common()),
        )
        print(f"Model: {self.trials} trials, in {self.tables} tables.")
        print(f"Mixed trial: {self.mixes} rounds.")
        print(f"Chaos: {self.struck.total()} faults, under {self.records:,} records.")


def parse_arguments() -> argparse.Namespace:
    usage = "%(prog)s [FAULTS=n] [MINUTES=n] [SEED=n]"
    parser = argparse.ArgumentParser(prog="make soak", usage=usage)
    parser.add_argument("--faults", type=int)
    parser.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    arguments = parser.parse_args()
    if arguments.faults is None:
        arguments.faults = DEFAULT_FAULTS if arguments.minutes == math.inf else math.inf
    if not (arguments.faults > 0 and arguments.minutes > 0):
        parser.error("FAULTS and MINUTES must be above 0")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    logging.getLogger("kafka").disabled = True  # our own clients would report each lost broker
    with staged_installation() as bindir, running_servers(bindir) as servers:
        print(f"The disk that fills is {servers.disk.description}.")
        soak = Soak(servers, arguments.faults, arguments.minutes * 60)
        seed = arguments.seed
        while not soak.is_over():
            print(f"Round with seed {seed}")
            try:
                soak.run_round(seed)
            except Exception:
                print(f"The server's log ends:\n{servers.postgres.log()[-SHOWN_LOG_CHARACTERS:]}")
                print(f"FAILED. To start with this round: make soak SEED={seed}")
                raise
            seed += 1
        soak.report()
        print(f"Passed in {soak.seconds():.0f} s, from seed {arguments.seed}.")
    return 0


if __name__ == "__main__":
    exit_with(main)
