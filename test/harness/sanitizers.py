"""A copy of this checkout, built with AddressSanitizer and UBSan, and a PostgreSQL to load it.

The server is not rebuilt.  In a private copy of its installation, `postgres` is a script that
preloads the sanitizers' runtime, so no other program is affected.
"""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.installation import CHECKOUT, PG_CONFIG
from harness.process import give_to_server_user, run, scratch_directory

CC = "clang-14"
CXX = "clang++-14"
MEMORY_SOURCE = Path(__file__).with_name("sanitizer_memory.c")
START_SOURCE = Path(__file__).with_name("sanitizer_start.c")

COMPILE_FLAGS = [
    "-O1",
    "-g",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    "-fno-wrapv",  # PostgreSQL's -fwrapv would hide signed overflow
    "-w",  # its other flags are meant for gcc
]
LINK_FLAGS = ["-shared-libasan", "-Wl,--wrap=AllocSetContextCreateInternal"]

# PostgreSQL frees nothing at exit, and reports a failed malloc as an error.
LAUNCHER = """#!/bin/sh
export LD_PRELOAD='{preload}'
export ASAN_OPTIONS='detect_leaks=0:allocator_may_return_null=1:{common}'
export UBSAN_OPTIONS='print_stacktrace=1:{common}'
exec "$0.real" "$@"
"""


@dataclass(frozen=True)
class SanitizedBuild:
    checkout: Path
    pg_config: Path
    reports: Path

    def run_module(self, module: str, arguments: Sequence[str]) -> int:
        """Run one of the copy's programs.  Any sanitizer report is shown, and is a failure."""
        environment = {
            "PG_CONFIG": str(self.pg_config),
            "PYTHONPATH": str(self.checkout / "test"),
            "ASAN_OPTIONS": f"detect_leaks=0:log_path={self.reports}/report",  # for the relay
        }
        command = [sys.executable, "-u", "-m", module, *arguments]
        with subprocess.Popen(command, cwd=self.checkout, env=os.environ | environment) as program:
            try:
                program.wait()
            finally:
                program.terminate()  # if we are interrupted, it stops its servers first
                program.wait()
        reports = sorted(self.reports.iterdir())
        for report in reports:
            print(report.read_text(errors="replace"))
        print(f"{len(reports)} sanitizer reports")
        return 1 if reports or program.returncode else 0


def runtime_library(name: str, suffix: str) -> str:
    return run([CC, f"-print-file-name=libclang_rt.{name}-{platform.machine()}{suffix}"]).strip()


@contextmanager
def sanitized_build(
    sources: Sequence[Path] = (), compile_flags: Sequence[str] = (), link_flags: Sequence[str] = ()
) -> Iterator[SanitizedBuild]:
    """`sources` are compiled into the library, beside the extension's own."""
    with scratch_directory("sanitized") as root:
        root.chmod(0o755)
        reports = root / "reports"
        reports.mkdir()
        give_to_server_user(reports)
        build = SanitizedBuild(root / "checkout", _copy_postgres(root, reports), reports)

        unwanted = shutil.ignore_patterns(
            ".*", "*.o", "*.so", "lww_relay", "__pycache__", "findings"
        )
        shutil.copytree(CHECKOUT, build.checkout, ignore=unwanted)
        added = build.checkout / "extension/testing"
        added.mkdir()
        for source in (MEMORY_SOURCE, *sources):
            shutil.copy(source, added)

        print("Building with sanitizers")
        variables = {
            "PG_CONFIG": str(build.pg_config),
            "CC": CC,
            "CXX": CXX,
            "COPT": " ".join([*COMPILE_FLAGS, *compile_flags]),
        }
        make = ["env", "-u", "MAKEFLAGS", "make", f"-j{os.cpu_count()}"]
        make += (f"{name}={value}" for name, value in variables.items())
        run([*make, "relay-all"], build.checkout)  # a program, with a runtime of its own
        linking = " ".join([*LINK_FLAGS, *link_flags])
        run([*make, f"PG_LDFLAGS={linking}"], build.checkout)
        yield build


def _copy_postgres(root: Path, reports: Path) -> Path:
    """Returns the copy's pg_config, which finds the rest relative to itself."""

    def locate(option: str) -> tuple[Path, Path]:
        original = Path(run([PG_CONFIG, option]).strip())
        return original, root / "postgres" / original.relative_to("/")

    for option in ("--bindir", "--pkglibdir", "--sharedir", "--includedir-server"):
        shutil.copytree(*locate(option), ignore=shutil.ignore_patterns("bitcode", "man"))

    includes, copy = locate("--includedir")
    for header in includes.glob("*.h"):
        (copy / header.name).symlink_to(header)

    _, bindir = locate("--bindir")
    launcher = bindir / "postgres"
    launcher.rename(bindir / "postgres.real")
    common = f"log_path={reports}/report:abort_on_error=1"
    starter = root / "start.so"
    run([CC, "-shared", "-fPIC", "-Wl,-z,initfirst", START_SOURCE, "-o", starter])
    preload = f"{runtime_library('asan', '.so')} {starter}"
    launcher.write_text(LAUNCHER.format(preload=preload, common=common))
    launcher.chmod(0o755)
    return bindir / "pg_config"
