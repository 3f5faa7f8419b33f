"""Apache Kafka's jars, fetched once by Maven and cached outside the checkout."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from harness.process import run

POM = Path(__file__).with_name("kafka-pom.xml")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lww_sink"


def kafka_jars() -> Path:
    """The directory of jars.  Its name follows the pom, so new pins fetch anew."""
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            print(f"Fetching Apache Kafka with Maven into {jars}")
            _fetch(jars)
    return jars


def _fetch(jars: Path) -> None:
    # Renamed only when whole, so an interrupted download is never taken for a cache.
    partial = jars.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    shutil.copy(POM, partial / "pom.xml")
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=."]
    run(["mvn", "--batch-mode", "--quiet", *goal], cwd=partial)
    partial.rename(jars)
