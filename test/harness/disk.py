"""Disks that can be full.  With either kind, it is the kernel that refuses the write."""

import errno
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

from harness.database import Database
from harness.postgres import Postgres
from harness.process import HarnessError, give_to_server_user, run, scratch_directory

MEGABYTES = 128


class Disk(Protocol):
    description: str
    tablespace: str

    def full(self, database: Database, table: str) -> AbstractContextManager[None]:
        """Within the block, writes to that table, at least, soon fail for lack of space."""


class SmallDisk:
    """A tablespace on a file system of its own, which a file of zeros fills."""

    description = f"a tmpfs of {MEGABYTES} MB"
    tablespace = "small"

    def __init__(self, directory: Path) -> None:
        self._ballast = directory / "ballast"

    @contextmanager
    def full(self, database: Database, table: str) -> Iterator[None]:
        try:
            self._fill()
            yield
        finally:
            self._ballast.unlink()

    def _fill(self) -> None:
        with self._ballast.open("wb", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise


class FullDevice:
    """For where nothing can be mounted: each write also goes to a table stored in /dev/full."""

    description = "/dev/full, since no tmpfs could be mounted"
    tablespace = "pg_default"

    @contextmanager
    def full(self, database: Database, table: str) -> Iterator[None]:
        database.execute("CREATE TABLE spill ()")
        data = database.value("SHOW data_directory")
        file = Path(data, database.value("SELECT pg_relation_filepath('spill')"))
        empty = file.rename(file.with_suffix(".empty"))
        file.symlink_to("/dev/full")
        try:
            database.execute(f"""
                CREATE FUNCTION spill() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO public.spill DEFAULT VALUES; RETURN NULL; END';
                CREATE TRIGGER spill AFTER INSERT ON {table} EXECUTE FUNCTION spill()""")
            yield
        finally:
            database.execute("DROP FUNCTION IF EXISTS spill CASCADE")
            empty.replace(file)
            database.execute("DROP TABLE spill")


@contextmanager
def fillable_disk(server: Postgres) -> Iterator[Disk]:
    """A small disk if we may mount one.  The server must not be used after the block."""
    with scratch_directory("disk") as directory:
        if not _mount_tmpfs(directory):
            yield FullDevice()
            return
        try:
            give_to_server_user(directory)
            with server.connect() as admin:
                statement = f"CREATE TABLESPACE {SmallDisk.tablespace} LOCATION %s"
                admin.execute(statement, str(directory))
            yield SmallDisk(directory)
        finally:
            run(["umount", "--lazy", directory])


def _mount_tmpfs(directory: Path) -> bool:
    if os.geteuid() != 0:
        return False
    try:
        run(["mount", "--types=tmpfs", f"--options=size={MEGABYTES}m,mode=700", "lww", directory])
    except HarnessError:
        return False
    return True
