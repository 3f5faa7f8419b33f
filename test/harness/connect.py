"""A private Kafka Connect worker on loopback, with real connectors as its plugins."""

import http.client
import json
import signal
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness.broker import JVM_OPTIONS
from harness.jars import jars
from harness.polling import eventually
from harness.process import Daemon, HarnessError, reserved_port, scratch_directory

START_SECONDS = 180
JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"
AVRO_CONVERTER = "io.apicurio.registry.utils.converter.AvroConverter"
UNDECLARED_CONVERTERS = {"apicurio-converter": AVRO_CONVERTER}


class Connect:
    """A standalone worker.  It stores a connector's offsets only when that connector stops."""

    def __init__(
        self,
        directory: Path,
        port: int,
        bootstrap_servers: str,
        overrides: Mapping[str, object],
        jvm_options: Sequence[str],
    ) -> None:
        self._port = port
        self._jvm_options = jvm_options
        self._log = directory / "connect.log"
        self._properties = directory / "worker.properties"
        self._connectors: dict[str, Mapping[str, object]] = {}
        self._daemon: Daemon | None = None
        settings = {
            "bootstrap.servers": bootstrap_servers,
            "listeners": f"http://127.0.0.1:{port}",
            "plugin.path": directory / "plugins",
            "plugin.discovery": "service_load",
            "key.converter": JSON_CONVERTER,
            "value.converter": JSON_CONVERTER,
            "offset.storage.file.filename": directory / "offsets",
            "offset.flush.interval.ms": 24 * 3600 * 1000,  # so a test knows what a kill repeats
            "producer.metadata.max.age.ms": 500,  # so new partitions are soon used
            **overrides,
        }
        self._properties.write_text("".join(f"{name}={it}\n" for name, it in settings.items()))

    def start(self) -> None:
        """Start the worker, and the connectors that it had: a standalone worker forgets them."""
        options = [*self._jvm_options, "-Dlog4j2.level=WARN", "-cp", f"{jars('connect')}/*"]
        main_class = "org.apache.kafka.connect.cli.ConnectStandalone"
        command: list[str | Path] = ["java", *options, main_class, self._properties]
        self._daemon = Daemon(command, self._log, orphan_signal=signal.SIGKILL)
        eventually(self._is_ready, timeout=START_SECONDS, interval=0.2)
        for name, config in self._connectors.items():
            self._create(name, config)

    @property
    def pid(self) -> int:
        assert self._daemon is not None
        return self._daemon.pid

    def kill(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)

    @contextmanager
    def connector(self, name: str, config: Mapping[str, object]) -> Iterator[None]:
        self._create(name, config)
        self._connectors[name] = config
        try:
            yield
        finally:
            del self._connectors[name]
            with suppress(ConnectionError):  # a test may fail while the worker is down
                self._request("DELETE", f"/connectors/{name}")

    def stop(self, name: str) -> None:
        """End the connector's tasks in good order, which stores their offsets."""
        self._request("PUT", f"/connectors/{name}/stop")
        eventually(lambda: self._task_states(name), lambda states: not states)

    def resume(self, name: str) -> None:
        self._request("PUT", f"/connectors/{name}/resume")
        self._wait_until_running(name)

    def offsets(self, name: str) -> list[dict[str, Any]]:
        stored = self._request("GET", f"/connectors/{name}/offsets")["offsets"]
        return [it["offset"] for it in stored]

    def check_running(self, name: str) -> None:
        """Raises with the trace of a task that has failed."""
        self._task_states(name)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def _create(self, name: str, config: Mapping[str, object]) -> None:
        self._request("PUT", f"/connectors/{name}/config", config)
        self._wait_until_running(name)

    def _wait_until_running(self, name: str) -> None:
        eventually(
            lambda: self._task_states(name),
            lambda states: states == {"RUNNING"},
            timeout=START_SECONDS,
            interval=0.2,
        )

    def _task_states(self, name: str) -> set[str]:
        status = self._request("GET", "/connectors?expand=status").get(name, {}).get("status")
        if status is None:
            return set()
        for part in (status["connector"], *status["tasks"]):
            if part["state"] == "FAILED":
                raise HarnessError(f"connector {name} failed:\n{part['trace']}")
        return {task["state"] for task in status["tasks"]}

    def _is_ready(self) -> bool:
        assert self._daemon is not None
        self._daemon.check_running()
        with suppress(ConnectionError, HarnessError):
            return bool(self._request("GET", "/health")["status"] == "healthy")
        return False

    def _request(self, method: str, path: str, body: object = None) -> Any:
        # Not urllib, which would go through a proxy if the environment named one.
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=START_SECONDS)
        with closing(connection):
            content = None if body is None else json.dumps(body)
            connection.request(method, path, content, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read().decode()
        if response.status >= http.client.BAD_REQUEST:
            raise HarnessError(f"{method} {path} gave {response.status}: {answer}")
        return json.loads(answer) if answer else None


def _install_plugin(name: str, directory: Path) -> None:
    directory.mkdir(parents=True)
    for file in jars(name).iterdir():
        (directory / file.name).symlink_to(file)
    if name in UNDECLARED_CONVERTERS:  # it predates the manifests that service_load reads
        with zipfile.ZipFile(directory / "manifest.jar", "w") as jar:
            service = "META-INF/services/org.apache.kafka.connect.storage.Converter"
            jar.writestr(service, UNDECLARED_CONVERTERS[name])


@contextmanager
def running_connect(
    bootstrap_servers: str,
    plugins: Sequence[str],
    settings: Mapping[str, object] | None = None,
    jvm_options: Sequence[str] = JVM_OPTIONS,
) -> Iterator[Connect]:
    """`plugins` are names of files in poms/."""
    with scratch_directory("connect") as directory, reserved_port() as port:
        for name in plugins:
            _install_plugin(name, directory / "plugins" / name)
        connect = Connect(directory, port, bootstrap_servers, settings or {}, jvm_options)
        try:
            connect.start()
            yield connect
        finally:
            connect.kill()
