"""A private copy of the PostgreSQL installation, with this checkout installed in it.

PostgreSQL finds its libraries and shared files relative to its own executable, so a
copy that keeps the layout works anywhere, and the system's directories are only read.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.process import give_to_server_user, run, scratch_directory

CHECKOUT = Path(__file__).resolve().parents[2]
PG_CONFIG = os.environ.get("PG_CONFIG") or "pg_config"
MAKE = ["make", "--no-print-directory", f"--directory={CHECKOUT}", f"PG_CONFIG={PG_CONFIG}"]


@contextmanager
def staged_installation() -> Iterator[Path]:
    """Build and stage the extension; yields the directory of the staged programs."""
    _forget_inherited_settings()
    with scratch_directory("install") as stage:
        bindir = _copy_directory("--bindir", stage)
        _copy_directory("--pkglibdir", stage)
        _copy_directory("--sharedir", stage)
        run([*MAKE, f"--jobs={os.cpu_count()}", "install", f"DESTDIR={stage}"])
        give_to_server_user(stage)
        yield bindir


def _forget_inherited_settings() -> None:
    """PGHOSTADDR and its kin could send a client to the user's own cluster."""
    for name in list(os.environ):
        if name == "MAKEFLAGS" or (name.startswith("PG") and not name.startswith("PG_")):
            del os.environ[name]


def _copy_directory(pg_config_option: str, stage: Path) -> Path:
    source = Path(run([PG_CONFIG, pg_config_option]).strip())
    copy = stage / source.relative_to("/")
    # An lww_sink that is installed on the system must not stand in for ours.
    unwanted = shutil.ignore_patterns("lww_sink*", "bitcode", "man")
    shutil.copytree(source, copy, ignore=unwanted, dirs_exist_ok=True)
    return copy
