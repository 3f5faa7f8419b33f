"""The peers that read a file or RabbitMQ."""

import json
import os
import signal
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.lab import Lab
from bench.load import Load
from bench.stopwatch import Started
from harness.database import Database
from harness.polling import eventually
from harness.process import Command, Daemon, run, scratch_directory
from harness.rabbitmq import RabbitQueue
from harness.relay import running_relay


@contextmanager
def _relay(
    lab: Lab, database: Database, load: Load, source: list[str], environment: Mapping[str, str]
) -> Iterator[Started]:
    """A lock holds its first write back until the clock starts."""
    assert load.lines is not None
    with load.lines.open() as lines:
        last_id = json.loads(deque(lines, maxlen=1)[0])["id"]
    database.call("create_sink", "bench", target="target", **load.workload.form.sink_arguments)
    arguments = [f"--dbname={database.name}", "--sink=bench", *source]
    blocked = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'relation'"

    def committed() -> int:
        return load.records * int(
            database.value("SELECT count(*) FROM target WHERE id = %s", last_id)
        )

    with database.session() as gate:
        gate.execute("BEGIN; LOCK target IN SHARE MODE")
        with running_relay(lab.postgres, arguments, environment) as relay:
            [(backend,)] = eventually(lambda: database.rows(blocked))
            yield Started([relay.pid, backend], committed, relay.check_running, gate.close)


@contextmanager
def relay_from_file(lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    """Through a pipe that stays open, so that the relay is still there to be metered."""
    with scratch_directory("pipe") as directory, ExitStack() as stack:
        os.mkfifo(pipe := directory / "lines")
        stack.callback(os.close, os.open(pipe, os.O_RDWR))
        cat = Daemon(["cp", str(load.lines), pipe], directory / "cp.log", signal.SIGKILL)
        stack.callback(cat.stop, signal.SIGKILL)
        yield stack.enter_context(_relay(lab, database, load, [str(pipe)], {}))


@contextmanager
def _full_queue(lab: Lab, load: Load) -> Iterator[tuple[RabbitQueue, Command, Path]]:
    queue = lab.rabbitmq.create_queue()
    with scratch_directory("peer") as directory:
        source = Path(__file__).with_name("rabbitmq_peer.c")
        run(["cc", "-O2", "-o", directory / "peer", source, "-lrabbitmq"])
        peer: Command = [directory / "peer", lab.rabbitmq.url, queue.name]
        run([*peer, "fill", str(load.lines)])
        os.sync()
        yield queue, peer, directory
    queue.delete()


@contextmanager
def relay_from_rabbitmq(lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    with (
        _full_queue(lab, load) as (queue, _, _),
        _relay(lab, database, load, queue.arguments, queue.environment) as started,
    ):
        yield started


@contextmanager
def only_acknowledging(lab: Lab, _database: Database, load: Load) -> Iterator[Started]:
    with _full_queue(lab, load) as (queue, peer, directory):
        program = Daemon([*peer, "drain", str(load.records)], directory / "log", signal.SIGKILL)
        try:
            program.wait_until(lambda: ") T " in Path(f"/proc/{program.pid}/stat").read_text())
            eventually(lambda: queue.ready() < load.records)
            yield Started(
                [program.pid],
                lambda: load.records * ("drained" in program.log()),
                program.check_running,
                lambda: os.kill(program.pid, signal.SIGCONT),
            )
        finally:
            program.stop(signal.SIGKILL)
