"""The jars of the servers that tests run, fetched once by Maven and cached outside the checkout."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from harness.process import run

POMS = Path(__file__).with_name("poms")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lww_sink"


def jars(name: str) -> Path:
    """The directory of the jars that poms/NAME.xml pins.  New pins fetch anew."""
    pom = POMS / f"{name}.xml"
    directory = CACHE / f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            print(f"Fetching the jars of {name} with Maven into {directory}")
            _fetch(pom, directory)
    return directory


def kafka_jars() -> Path:
    return jars("kafka")


def _fetch(pom: Path, directory: Path) -> None:
    # Renamed only when whole, so an interrupted download is never taken for a cache.
    partial = directory.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    shutil.copy(pom, partial / "pom.xml")
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=."]
    run(["mvn", "--batch-mode", "--quiet", *goal], cwd=partial)
    for archive in list(partial.glob("*.tar.gz")):
        tops = {it.split("/")[0] for it in run(["tar", "--list", "--file", archive]).splitlines()}
        strip = f"--strip-components={int(len(tops) == 1)}"
        run(["tar", "--extract", strip, "--file", archive], cwd=partial)
        archive.unlink()
    partial.rename(directory)
