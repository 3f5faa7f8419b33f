"""A broker with a listener for each way of signing in, whose clients obey ACLs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import certificates
from harness.broker import Broker, java
from harness.kafka import Kafka, new_cluster_id, node_settings
from harness.process import reserved_port, run, scratch_directory
from harness.topic import Topic

USER = "reader"
PASSWORD = "correct-horse-battery"
SCOPE = "read-orders"
SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")

PROTOCOLS = {
    "PLAINTEXT": "PLAINTEXT",
    "CONTROLLER": "PLAINTEXT",
    "SASL_PLAINTEXT": "SASL_PLAINTEXT",
    "TLS": "SSL",
    "MUTUAL_TLS": "SSL",
    "SASL_SSL": "SASL_SSL",
}


class SecuredKafka(Kafka):
    def __init__(
        self, broker: Broker, addresses: dict[str, str], authority: certificates.Identity
    ) -> None:
        super().__init__([broker])
        self.addresses = addresses  # by listener
        self.authority = authority

    def allow_only_describing(self, topic: Topic) -> None:
        """A topic with no ACL is open to all, so this one takes away the right to read."""
        rule = ["--allow-principal", f"User:{USER}", "--operation", "Describe"]
        options = ["--bootstrap-server", self.bootstrap_servers, "--topic", topic.name]
        run(java("org.apache.kafka.tools.AclCommand", "--add", *rule, *options))


def _tls_settings(directory: Path, authority: certificates.Identity) -> dict[str, object]:
    identity = certificates.issued(authority, "broker")
    (directory / "keystore.pem").write_text(
        identity.key.read_text() + identity.certificate.read_text()
    )
    return {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": directory / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.certificate,
        "listener.name.mutual_tls.ssl.client.auth": "required",
    }


def _sasl_settings() -> dict[str, object]:
    """Kafka's own validator takes any unsigned token that has the scope and has not expired."""
    package = "org.apache.kafka.common.security"
    plain = f'{package}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
    modules = {
        "PLAIN": plain,
        **dict.fromkeys(SCRAM, f"{package}.scram.ScramLoginModule required;"),
        "OAUTHBEARER": f"{package}.oauthbearer.OAuthBearerLoginModule required"
        f' unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="{SCOPE}";',
    }
    return {
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": plain,
        "listener.name.sasl_ssl.sasl.enabled.mechanisms": ",".join(modules),
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 60_000,
        **{f"listener.name.sasl_ssl.{it.lower()}.sasl.jaas.config": modules[it] for it in modules},
    }


@contextmanager
def running_secured_kafka() -> Iterator[SecuredKafka]:
    with ExitStack() as stack:
        directory = stack.enter_context(scratch_directory("kafka"))
        addresses = {it: f"127.0.0.1:{stack.enter_context(reserved_port())}" for it in PROTOCOLS}
        authority = certificates.authority(directory)
        settings: dict[str, object] = {
            **node_settings(1, addresses["PLAINTEXT"], {1: addresses["CONTROLLER"]}),
            **_tls_settings(directory, authority),
            **_sasl_settings(),
            "listeners": ",".join(f"{it}://{addresses[it]}" for it in PROTOCOLS),
            "listener.security.protocol.map": ",".join(f"{it}:{PROTOCOLS[it]}" for it in PROTOCOLS),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        broker = Broker(directory / "1", addresses["PLAINTEXT"], settings)
        stack.callback(broker.kill)
        users = (f"--add-scram={it}=[name={USER},password={PASSWORD}]" for it in SCRAM)
        broker.format(new_cluster_id(), *users)
        kafka = SecuredKafka(broker, addresses, authority)
        kafka.start()
        yield kafka
