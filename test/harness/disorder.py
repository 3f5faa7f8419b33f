"""Ways to write a history to a topic.  All but the first break the order of a key's records."""

import random
from collections.abc import Callable

from harness.model import Change
from harness.orders import as_record, send
from harness.topic import Topic

Writer = Callable[[Topic, list[Change], random.Random], None]


def in_order(topic: Topic, history: list[Change], _chance: random.Random) -> None:
    send(topic, history)


def partitions_added(topic: Topic, history: list[Change], _chance: random.Random) -> None:
    """Two partitions are added half way, which moves most keys."""
    half = len(history) // 2
    send(topic, history[:half])
    topic.add_partitions(2)
    send(topic, history[half:])


def dead_letters_resent(topic: Topic, history: list[Change], chance: random.Random) -> None:
    """One record in a hundred is sent again at the end."""
    resent = sorted(chance.sample(history, len(history) // 100), key=lambda it: it.version)
    send(topic, history + resent)


def lagging_producer(topic: Topic, history: list[Change], chance: random.Random) -> None:
    """Two producers share the records, and one is a tenth of the run behind."""
    delays = (0, len(history) // 10)
    timed = [(position + chance.choice(delays), it) for position, it in enumerate(history)]
    send(topic, (change for _time, change in sorted(timed)))


def keys_rerouted(topic: Topic, history: list[Change], _chance: random.Random) -> None:
    """Half way, a producer that hashes keys as Java does gives way to librdkafka's CRC32."""
    half = len(history) // 2
    send(topic, history[:half])
    topic.produce(map(as_record, history[half:]), partitioner="consistent_random")


DISORDERS: list[Writer] = [partitions_added, dead_letters_resent, lagging_producer, keys_rerouted]
