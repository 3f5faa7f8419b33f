"""A broker with a second listener, on which clients need a password and obey ACLs."""

import base64
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness.broker import Broker, java
from harness.kafka import Kafka, _node_settings
from harness.process import reserved_port, run, scratch_directory
from harness.topic import Topic

USER = "reader"
PASSWORD = "correct-horse-battery"


class SecuredKafka(Kafka):
    def __init__(self, broker: Broker, sasl_address: str) -> None:
        super().__init__([broker])
        self.sasl_address = sasl_address

    def allow_only_describing(self, topic: Topic) -> None:
        """A topic with no ACL is open to all, so this one takes away the right to read."""
        rule = ["--allow-principal", f"User:{USER}", "--operation", "Describe"]
        options = ["--bootstrap-server", self.bootstrap_servers, "--topic", topic.name]
        run(java("org.apache.kafka.tools.AclCommand", "--add", *rule, *options))


@contextmanager
def running_secured_kafka() -> Iterator[SecuredKafka]:
    with ExitStack() as stack:
        directory = stack.enter_context(scratch_directory("kafka"))
        plain, sasl, quorum = (f"127.0.0.1:{stack.enter_context(reserved_port())}" for _ in "123")
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        settings = _node_settings(1, plain, {1: quorum}) | {
            "listeners": f"PLAINTEXT://{plain},SASL_PLAINTEXT://{sasl},CONTROLLER://{quorum}",
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT"
            ),
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
                f'{module} required user_{USER}="{PASSWORD}";'
            ),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        broker = Broker(directory / "1", plain, settings)
        stack.callback(broker.kill)
        broker.format(base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("="))
        kafka = SecuredKafka(broker, sasl)
        kafka.start()
        yield kafka
