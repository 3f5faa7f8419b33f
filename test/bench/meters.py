"""What Linux says of processor time and memory."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def cpu_seconds(pids: Iterable[int]) -> float:
    """User and system time, of all threads."""
    stats = (Path(f"/proc/{it}/stat").read_text().rpartition(")")[2].split() for it in pids)
    return sum(int(it[11]) + int(it[12]) for it in stats) / TICKS_PER_SECOND


def machine_cpu_seconds() -> float:
    ticks = map(int, Path("/proc/stat").read_text().split()[1:8])
    user, nice, system, _idle, _waiting, interrupts, soft_interrupts = ticks
    return (user + nice + system + interrupts + soft_interrupts) / TICKS_PER_SECOND


def private_megabytes(pid: int) -> float:
    """Resident memory that is neither shared nor backed by a file."""
    [kilobytes] = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) / 1024
