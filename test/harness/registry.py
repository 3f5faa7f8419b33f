"""A private schema registry on loopback: Apicurio, which keeps its schemas in memory."""

import http.client
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from harness.broker import JVM_OPTIONS
from harness.jars import jars
from harness.polling import DEADLINE_SECONDS
from harness.process import Daemon, reserved_port, scratch_directory

CONFLUENT_PATH = "/apis/ccompat/v6"


class Registry:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}{CONFLUENT_PATH}"
        self.native_url = f"http://127.0.0.1:{port}/apis/registry/v2"

    def answers(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE_SECONDS)
        with closing(connection), suppress(ConnectionError):
            connection.request("GET", f"{CONFLUENT_PATH}/subjects")
            return connection.getresponse().status == http.client.OK
        return False


@contextmanager
def running_registry() -> Iterator[Registry]:
    [runner] = jars("apicurio").glob("*runner.jar")
    with scratch_directory("registry") as directory, reserved_port() as port:
        listening = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
        command = ["java", *JVM_OPTIONS, *listening, "-jar", str(runner)]
        daemon = Daemon(command, directory / "registry.log", orphan_signal=signal.SIGKILL)
        registry = Registry(port)

        try:
            daemon.wait_until(registry.answers)
            yield registry
        finally:
            daemon.stop(signal.SIGKILL)
