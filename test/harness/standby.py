"""A streaming standby of a private server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.postgres import PORT, SUPERUSER, Postgres
from harness.process import give_to_server_user, run, scratch_directory, unprivileged


@contextmanager
def running_standby(primary: Postgres) -> Iterator[Postgres]:
    with scratch_directory("standby") as directory:
        standby = Postgres(primary.bindir, directory, primary.settings)
        give_to_server_user(directory)
        command: list[str | Path] = [
            primary.bindir / "pg_basebackup",
            *(f"--host={primary.directory}", f"--port={PORT}", f"--username={SUPERUSER}"),
            *("--write-recovery-conf", "--checkpoint=fast", "--no-sync"),
            f"--pgdata={directory / 'data'}",
        ]
        run(unprivileged(command), cwd=directory)
        try:
            standby.start()
            yield standby
        finally:
            standby.kill()
