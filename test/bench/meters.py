"""What Linux says of processor time and memory."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def _about(pid: int, file: str) -> str:
    """Empty once the process has gone, as the backends of a connection pool may."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/{file}").read_text()
    return ""


def _ticks(pid: int) -> int:
    return sum(map(int, _about(pid, "stat").rpartition(")")[2].split()[11:13]))


def cpu_meter(pids: Iterable[int]) -> Callable[[], float]:
    """Reads the seconds of user and system time that all their threads have used from now on."""
    before = {it: _ticks(it) for it in pids}
    return lambda: sum(max(_ticks(it) - before[it], 0) for it in before) / TICKS_PER_SECOND


def machine_cpu_seconds() -> float:
    ticks = map(int, Path("/proc/stat").read_text().split()[1:8])
    user, nice, system, _idle, _waiting, interrupts, soft_interrupts = ticks
    return (user + nice + system + interrupts + soft_interrupts) / TICKS_PER_SECOND


def private_megabytes(pid: int) -> float:
    """Resident memory that is neither shared nor backed by a file."""
    kilobytes = re.findall(r"RssAnon:\s*(\d+)", _about(pid, "status"))
    return sum(map(int, kilobytes)) / 1024
