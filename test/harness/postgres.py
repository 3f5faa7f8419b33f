"""A private PostgreSQL server.

It trusts every connection to the socket in its own private directory.  If it is given a
loopback port, for clients in Java, it asks for a password there.
"""

import itertools
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from harness.database import Database
from harness.polling import eventually
from harness.process import (
    Daemon,
    give_to_server_user,
    processes,
    run,
    scratch_directory,
    unprivileged,
)

Settings = Mapping[str, str | int]

SUPERUSER = "postgres"
PORT = "5432"  # only part of the socket's name
PRELOADED: Settings = {"shared_preload_libraries": "lww_sink"}


class Postgres:
    def __init__(
        self, bindir: Path, directory: Path, settings: Settings, tcp_port: int | None = None
    ) -> None:
        port = str(tcp_port or PORT)
        self.bindir = bindir
        self.directory = directory
        self.settings = dict(settings)  # read at each start
        self.client_environment = {"PGHOST": str(directory), "PGPORT": port, "PGUSER": SUPERUSER}
        self._address = {"host": str(directory), "port": port}
        self._listening = {"listen_addresses": "127.0.0.1" if tcp_port else "", "port": port}
        self.data = directory / "data"
        self._log = directory / "server.log"
        self._postmaster: Daemon | None = None
        self._sessions: list[Database] = []
        self._serial = itertools.count(1)

    def initdb(self, *more: str) -> None:
        give_to_server_user(self.directory)
        access = [f"--username={SUPERUSER}", "--auth-local=trust", "--auth-host=scram-sha-256"]
        options = [*access, "--encoding=UTF8", "--no-locale", *more]
        command: list[str | Path] = [self.bindir / "initdb", *options, "--no-sync", self.data]
        run(unprivileged(command), cwd=self.directory)

    def start(self) -> None:
        private = self._listening | {"unix_socket_directories": str(self.directory)}
        options = [f"--{name}={value}" for name, value in (self.settings | private).items()]
        self._postmaster = Daemon(
            [self.bindir / "postgres", "-D", self.data, *options],
            self._log,
            orphan_signal=signal.SIGQUIT,
            keep_user=False,
        )
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        eventually(self._accepts_connections, timeout=120)

    def stop(self) -> None:
        """A fast shutdown."""
        self._shut_down(signal.SIGINT)

    def kill(self) -> None:
        """An immediate shutdown: no checkpoint, and recovery at the next start."""
        self._shut_down(signal.SIGQUIT)

    def restart(self, **settings: str | int) -> None:
        self.stop()
        self.settings.update(settings)
        self.start()

    def kill_process(self, pid: int) -> None:
        """SIGKILL one of the server's processes, and wait out the recovery that follows."""
        restarts = self.log().count("reinitializing")
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: self.log().count("reinitializing") > restarts)
        self._close_sessions()
        self.wait_until_ready()

    def kill_postmaster(self) -> None:
        """SIGKILL the postmaster alone.  Its children must notice, and leave by themselves."""
        assert self._postmaster is not None
        os.kill(self._postmaster.pid, signal.SIGSTOP)  # so that it has no more children
        orphans = {pid for pid, parent in processes().items() if parent == self._postmaster.pid}
        self._shut_down(signal.SIGKILL)
        eventually(lambda: orphans & processes().keys(), lambda left: not left)

    def client(self, program: str, *arguments: str | Path) -> str:
        """Runs one of the installation's programs against this server, and returns its output."""
        settings = (f"{name}={value}" for name, value in self.client_environment.items())
        return run(
            [
                "env",
                *settings,
                "PGTZ=UTC",
                "PGCLIENTENCODING=UTF8",
                self.bindir / program,
                *arguments,
            ]
        )

    def psql(self, database: str, script: str) -> str:
        with scratch_directory("script") as directory:
            (directory / "script.sql").write_text(script)
            options = ["--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={directory}/script.sql"]
            return self.client("psql", *options, database)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    @contextmanager
    def connect(self, name: str = "postgres", user: str = SUPERUSER) -> Iterator[Database]:
        """A session that reconnects by itself after this object restarts the server."""
        database = Database(self._address, name, user)
        self._sessions.append(database)
        try:
            yield database
        finally:
            database.close()
            self._sessions.remove(database)

    @contextmanager
    def new_database(self, with_extension: bool = True) -> Iterator[Database]:
        name = f"db{next(self._serial)}"
        with self.connect() as admin:
            admin.execute(f"CREATE DATABASE {name}")
        with self.connect(name) as database:
            try:
                if with_extension:
                    database.execute("CREATE EXTENSION lww_sink")
                yield database
            finally:
                database.close()
                self.wait_until_ready()  # a crash in one test must not fail the next
                with self.connect() as admin:
                    admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _accepts_connections(self) -> bool:
        assert self._postmaster is not None
        self._postmaster.check_running()
        with suppress(psycopg.OperationalError), self.connect() as database:
            return bool(database.value("SELECT true"))
        return False

    def _shut_down(self, how: signal.Signals) -> None:
        self._close_sessions()
        if self._postmaster is not None:
            self._postmaster.stop(how)

    def _close_sessions(self) -> None:
        for database in self._sessions:
            database.close()


@contextmanager
def running_postgres(
    bindir: Path, settings: Settings = PRELOADED, tcp_port: int | None = None
) -> Iterator[Postgres]:
    with scratch_directory("postgres") as directory:
        server = Postgres(bindir, directory, settings, tcp_port)
        try:
            server.initdb()
            server.start()
            yield server
        finally:
            server.kill()
