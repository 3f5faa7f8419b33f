"""A producer that goes on sending, whatever happens to the servers."""

import itertools
import random
import threading
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness.ledger import Delta
from harness.model import Change
from harness.orders import STATUSES
from harness.topic import Record, Topic

BURST_RECORDS = 200
BURST_SECONDS = 0.1
BAD_EVERY = 1000
ACTIVE_KEYS = 2000

# Each record is in the topic once and each key's are in the order sent, so `Load` knows the topic.
EXACTLY_ONCE = {
    "enable.idempotence": True,
    "message.timeout.ms": 0,
    "queue.buffering.max.messages": 1_000_000,
    "reconnect.backoff.max.ms": 500,
}


def endless_changes(chance: random.Random) -> Iterator[tuple[Change, int]]:
    """Changes, each with its number within its key, of which some come late and some twice.

    The range of keys moves on, so that the table keeps growing and a lost write stays lost.
    """
    delayed: deque[tuple[Change, int]] = deque()
    counts: Counter[int] = Counter()
    for version in itertools.count(1):
        key = version // 4 + chance.randrange(ACTIVE_KEYS)
        if chance.random() < 0.15:
            change = Change(key, version, deleted=True)
        else:
            change = Change(key, version, chance.choice(STATUSES))
        counts[key] += 1
        now, later = chance.choices([(True, False), (False, True), (True, True)], [8, 1, 1])[0]
        if now:
            yield change, counts[key]
        if later:
            delayed.append((change, counts[key]))
        if len(delayed) > ACTIVE_KEYS // 4:
            yield delayed.popleft()


class Load:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self.deltas: list[Delta] = []  # the same, as a ledger sees them
        self.bad_values: list[bytes] = []

    def __len__(self) -> int:
        return len(self.changes) + len(self.bad_values)

    def produce(self, topic: Topic, chance: random.Random, stop: threading.Event) -> None:
        source = endless_changes(chance)
        with topic.producer(EXACTLY_ONCE) as send:
            while not stop.wait(BURST_SECONDS):
                for change, seq in itertools.islice(source, BURST_RECORDS):
                    self.changes.append(change)
                    self.deltas.append(Delta(change.id, seq, change.version, change.deleted))
                    value = change._asdict() | {"seq": seq}
                    send(Record(value, key={"id": change.id}))
                    if len(self.changes) % BAD_EVERY == 0:
                        self.bad_values.append(b"not JSON %d" % len(self.changes))
                        send(Record(self.bad_values[-1], key=change.id))


@contextmanager
def running_load(topic: Topic, seed: int) -> Iterator[Load]:
    """After the block, the topic holds just what the load lists."""
    load, stop = Load(), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        producing = thread.submit(load.produce, topic, random.Random(seed), stop)
        try:
            yield load
        finally:
            stop.set()
            producing.result()
