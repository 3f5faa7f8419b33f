"""The process of one Apache Kafka node, which is both broker and controller."""

import signal
from collections.abc import Mapping
from pathlib import Path

from harness.jars import kafka_jars
from harness.process import Daemon, run

# The quick compiler and the simple collector: a broker starts sooner, and leaves
# more of a small machine to PostgreSQL.
JVM_OPTIONS = ["-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def java(main_class: str, *arguments: str | Path, log_level: str = "WARN") -> list[str | Path]:
    options = [*JVM_OPTIONS, f"-Dlog4j2.level={log_level}", "-cp", f"{kafka_jars()}/*"]
    return ["java", *options, main_class, *arguments]


class Broker:
    def __init__(self, directory: Path, address: str, settings: Mapping[str, object]) -> None:
        self.address = address
        self.settings = dict(settings) | {"log.dirs": directory / "data"}  # read at each start
        self._properties = directory / "server.properties"
        self._log = directory / "server.log"
        self._daemon: Daemon | None = None
        directory.mkdir()

    def format(self, cluster_id: str, *more: str) -> None:
        self._write_properties()
        arguments = [f"--cluster-id={cluster_id}", f"--config={self._properties}"]
        run(java("kafka.tools.StorageTool", "format", *arguments, *more))

    def launch(self) -> None:
        self._write_properties()
        self._log.unlink(missing_ok=True)
        command = java("kafka.Kafka", self._properties, log_level="INFO")
        self._daemon = Daemon(command, self._log, orphan_signal=signal.SIGKILL)

    def is_ready(self) -> bool:
        assert self._daemon is not None
        self._daemon.check_running()
        return "Kafka Server started" in self.log()

    def stop(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGTERM)

    def kill(self) -> None:
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def _write_properties(self) -> None:
        lines = (f"{name}={value}\n" for name, value in self.settings.items())
        self._properties.write_text("".join(lines))
