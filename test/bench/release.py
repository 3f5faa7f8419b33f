"""An earlier release to measure against.

The tests build it without optimisation, to be quick.  This builds it with the same flags as the
checkout, and so needs a directory of its own in the cache.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.installation import CHECKOUT, Build, build_for, building, install, staged_for
from harness.jars import CACHE
from harness.process import run
from harness.release import COMMITS


@contextmanager
def optimized_release(version: str) -> Iterator[Path]:
    """Yields the directory of the staged programs."""
    pg_config = build_for().pg_config
    inputs = hashlib.sha256(f"{COMMITS[version]} {run([pg_config])}".encode()).hexdigest()[:12]
    build = Build(pg_config, CACHE / f"bench-{version}-{inputs}")
    with staged_for(build) as (stage, bindir):
        # The files get their commit's time, so what was built before stays up to date.
        with building(build):
            archive = stage / "sources.tar"
            run(["git", "archive", f"--output={archive}", COMMITS[version]], cwd=CHECKOUT)
            run(["tar", "--extract", f"--file={archive}"], cwd=build.directory)
        install(build, stage)
        yield bindir
