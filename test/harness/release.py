"""An earlier release, built from the git history and installed in a private PostgreSQL."""

import hashlib
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.installation import CHECKOUT, Build, build_for, building, install, staged_for
from harness.jars import CACHE
from harness.process import run

COMMITS = {"0.1": "56cd82948cb120563eae56c83a30894fd950d78b"}


def is_in_history(version: str) -> bool:
    """It is not in a source archive, or in a shallow clone."""
    command = ["git", "cat-file", "-e", COMMITS[version]]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, check=False).returncode == 0


def _unpacked(version: str, options: tuple[str, ...]) -> Build:
    """The release's sources stay in the cache, and so does what is built from them."""
    pg_config = build_for().pg_config
    inputs = f"{COMMITS[version]} {pg_config} {run([pg_config])} {options}"
    name = f"release-{version}-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"
    build = Build(pg_config, CACHE / name)
    archive, complete = build.directory / "sources.tar", build.directory / "unpacked"
    with building(build):
        if not complete.exists():
            run(["git", "archive", f"--output={archive}", COMMITS[version]], cwd=CHECKOUT)
            run(["tar", "--extract", f"--file={archive}"], cwd=build.directory)
            archive.unlink()
            complete.touch()
    return build


@contextmanager
def staged_release(version: str, optimized: bool = False) -> Iterator[tuple[Path, Path]]:
    """Yields the root of the installation, and the directory of its programs.

    Unless it is to be measured, it is built without optimisation, which is quicker.
    """
    options = () if optimized else ("COPT=-O0 -g0",)
    with staged_for(build_for()) as (stage, bindir):
        install(_unpacked(version, options), stage, *options)
        yield stage, bindir
