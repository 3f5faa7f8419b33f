"""lww_relay as a process, and what its inputs have in common."""

import re
import signal
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

from harness.postgres import Postgres
from harness.process import Daemon, scratch_directory
from harness.topic import Record, encode


class Queue(Protocol):
    arguments: list[str]  # that have a relay read it
    environment: Mapping[str, str]

    def send(self, records: Iterable[Record]) -> None:
        """In order; returns once the broker has them all safe."""


def as_bytes(payload: object) -> bytes:
    encoded = encode(payload) or b""
    return encoded if isinstance(encoded, bytes) else encoded.encode()


def counts_in(output: str) -> Counter[str]:
    """The totals that a relay prints as it ends."""
    *_, totals = re.findall(r"^(?:no messages|\d+ \w+(?:, \d+ \w+)*)$", output, re.MULTILINE)
    return Counter({outcome: int(n) for n, outcome in re.findall(r"(\d+) (\w+)", totals)})


@contextmanager
def running_relay(
    server: Postgres, arguments: Iterable[str], environment: Mapping[str, str]
) -> Iterator[Daemon]:
    with scratch_directory("relay") as directory:
        relay = Daemon(
            [server.bindir / "lww_relay", *arguments],
            directory / "relay.log",
            orphan_signal=signal.SIGKILL,
            environment={**server.client_environment, **environment},
        )
        try:
            yield relay
        finally:
            relay.stop(signal.SIGKILL)
