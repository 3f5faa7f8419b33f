"""A private Apache Kafka cluster on loopback."""

import base64
import itertools
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from harness.broker import Broker
from harness.polling import eventually
from harness.process import reserved_port, scratch_directory
from harness.topic import Topic

START_SECONDS = 120


class Kafka:
    def __init__(self, brokers: list[Broker]) -> None:
        self.brokers = brokers
        self.bootstrap_servers = ",".join(broker.address for broker in brokers)
        self._serial = itertools.count(1)

    def start(self, *brokers: Broker) -> None:
        """Start these brokers, or all.  None is ready before a majority has been launched."""
        for broker in brokers or self.brokers:
            broker.launch()
        for broker in brokers or self.brokers:
            eventually(broker.is_ready, timeout=START_SECONDS)

    def stop(self, *brokers: Broker) -> None:
        for broker in brokers or self.brokers:
            broker.stop()

    def create_topic(
        self, name: str | None = None, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> Topic:
        """A topic with a replica on every broker, and a new name unless one is given."""
        topic = Topic(self.bootstrap_servers, name or f"topic{next(self._serial)}")
        topic.create(partitions, len(self.brokers), config or {})
        return topic


@contextmanager
def running_kafka(
    brokers: int = 1, settings: Mapping[str, object] | None = None
) -> Iterator[Kafka]:
    with ExitStack() as stack:
        directory = stack.enter_context(scratch_directory("kafka"))
        nodes = range(1, brokers + 1)
        clients = {node: f"127.0.0.1:{stack.enter_context(reserved_port())}" for node in nodes}
        quorum = {node: f"127.0.0.1:{stack.enter_context(reserved_port())}" for node in nodes}
        cluster_id = new_cluster_id()
        members = []
        for node in nodes:
            own_settings = node_settings(node, clients[node], quorum) | dict(settings or {})
            broker = Broker(directory / str(node), clients[node], own_settings)
            stack.callback(broker.kill)
            broker.format(cluster_id)
            members.append(broker)
        kafka = Kafka(members)
        kafka.start()
        yield kafka


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


def node_settings(node: int, address: str, quorum: dict[int, str]) -> dict[str, object]:
    return {
        "node.id": node,
        "process.roles": "broker,controller",
        "listeners": f"PLAINTEXT://{address},CONTROLLER://{quorum[node]}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": ",".join(f"{it}@{where}" for it, where in quorum.items()),
        "auto.create.topics.enable": "false",
        "log.retention.ms": -1,  # records with old timestamps must not expire under a test
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": len(quorum),
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": len(quorum),
        "transaction.state.log.min.isr": 1,
    }
