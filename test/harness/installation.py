"""A private copy of a PostgreSQL installation, with this checkout installed in it.

PostgreSQL finds its libraries and shared files relative to its own executable, so a
copy that keeps the layout works anywhere, and the system's directories are only read.
"""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.jars import CACHE
from harness.process import give_to_server_user, run, scratch_directory

CHECKOUT = Path(__file__).resolve().parents[2]
PG_CONFIG = os.environ.get("PG_CONFIG") or "pg_config"
CONTROL = (CHECKOUT / "extension/lww_sink.control").read_text()
[VERSION] = re.findall(r"default_version = '(.*)'", CONTROL)

# As in tools.sh.
CONDA_FORGE = Path("/var/cache/lww_sink") if os.geteuid() == 0 else CACHE

BUILD_INPUTS = ("Makefile", "extension", "worker", "sql", "expected", "test/specs", "test/expected")
BUILD_OUTPUTS = ("*.o", "*.so", "lww_relay", ".clients", f"lww_sink--*{VERSION}.sql")


class Build(NamedTuple):
    pg_config: str
    directory: Path
    links_sources: bool = False  # the directory holds links to the checkout's files

    def make(self, *arguments: str) -> list[str]:
        options = ["--no-print-directory", f"--directory={self.directory}"]
        return ["make", *options, f"PG_CONFIG={self.pg_config}", *arguments]


def has_postgres(major: str) -> bool:
    return (CONDA_FORGE / f"postgresql-{major}" / "complete").exists()


def build_for(major: str | None = None) -> Build:
    """For that PostgreSQL from conda-forge, or the one in TEST_POSTGRES, or else PG_CONFIG's."""
    major = major or os.environ.get("TEST_POSTGRES")
    if not major:
        return Build(PG_CONFIG, CHECKOUT)
    checkout = hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12]
    pg_config = CONDA_FORGE / f"postgresql-{major}" / "bin" / "pg_config"
    return Build(str(pg_config), CACHE / f"build-{major}-{checkout}", links_sources=True)


def librdkafka_version() -> tuple[int, ...]:
    """That beside the PostgreSQL under test, or else the system's."""
    includes = (run([build_for().pg_config, "--includedir"]).strip(), "/usr/include")
    header = next(filter(Path.exists, (Path(it, "librdkafka/rdkafka.h") for it in includes)))
    [digits] = re.findall(r"define RD_KAFKA_VERSION +0x(\w{6})", header.read_text())
    return tuple(bytes.fromhex(digits))


@contextmanager
def staged_postgres(pg_config: str = PG_CONFIG) -> Iterator[tuple[Path, Path]]:
    """Yields the root of a copy without the extension, and the directory of its programs."""
    _forget_inherited_settings()
    with scratch_directory("install") as stage:
        bindir = _copy_directory(pg_config, "--bindir", stage)
        _copy_directory(pg_config, "--pkglibdir", stage)
        _copy_directory(pg_config, "--sharedir", stage)
        give_to_server_user(stage)
        yield stage, bindir


def staged_for(build: Build) -> AbstractContextManager[tuple[Path, Path]]:
    """As staged_postgres, of the PostgreSQL that the build is for."""
    if build.pg_config == PG_CONFIG:
        return staged_postgres(PG_CONFIG)
    return _cloned_environment(build.pg_config)


def install(build: Build, stage: Path, *options: str) -> None:
    """Builds what is out of date, and installs it over whatever the stage has."""
    with building(build):
        run(
            build.make(
                "--silent", f"--jobs={os.cpu_count()}", *options, f"DESTDIR={stage}", "install"
            )
        )
    run(["chmod", "--recursive", "a+rX", stage])


@contextmanager
def staged_installation(major: str | None = None) -> Iterator[Path]:
    """Build and stage the extension; yields the directory of the staged programs."""
    build = build_for(major)
    with staged_for(build) as (stage, bindir):
        install(build, stage)
        yield bindir


@contextmanager
def _cloned_environment(pg_config: str) -> Iterator[tuple[Path, Path]]:
    """As staged_postgres.  conda-forge's programs have their paths built in, so no copy will do."""
    _forget_inherited_settings()
    original = Path(pg_config).parents[1]
    with scratch_directory("install") as stage:
        clone = stage / original.relative_to("/")
        options = ["--yes", "--offline", f"--clone={original}", f"--prefix={clone}"]
        run(["env", "MAMBA_REGISTER_ENVS=false", "micromamba", "create", *options])
        yield stage, clone / "bin"


@contextmanager
def building(build: Build) -> Iterator[None]:
    """Tests that run at once take turns at a build directory."""
    build.directory.mkdir(parents=True, exist_ok=True)
    lock = os.open(build.directory, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if build.links_sources:
            _link_sources(build.directory)
        yield
    finally:
        os.close(lock)


def _link_sources(directory: Path) -> None:
    """So that each version has object files of its own."""
    for link in filter(Path.is_symlink, list(directory.rglob("*"))):
        link.unlink()
    for name in BUILD_INPUTS:
        for source in (CHECKOUT / name, *(CHECKOUT / name).rglob("*")):
            if source.is_file() and not any(map(source.match, BUILD_OUTPUTS)):
                link = directory / source.relative_to(CHECKOUT)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)


def _forget_inherited_settings() -> None:
    """PGHOSTADDR and its kin could send a client to the user's own cluster."""
    for name in list(os.environ):
        if name == "MAKEFLAGS" or (name.startswith("PG") and not name.startswith("PG_")):
            del os.environ[name]


def _copy_directory(pg_config: str, option: str, stage: Path) -> Path:
    source = Path(run([pg_config, option]).strip())
    copy = stage / source.relative_to("/")
    # An lww_sink that is installed on the system must not stand in for ours.
    unwanted = shutil.ignore_patterns("lww_*", "bitcode", "man")
    shutil.copytree(source, copy, ignore=unwanted, dirs_exist_ok=True)
    return copy
