"""One run of the benchmark: what was asked for, and what has been measured so far."""

from collections import defaultdict
from dataclasses import dataclass, field

from bench.lab import Lab
from bench.stopwatch import Run


@dataclass
class Session:
    lab: Lab
    records: int
    repeats: int
    peers: list[str]
    # By workload and peer, and by the name of a figure.  Each list has an entry for each round.
    runs: dict[tuple[str, str], list[Run]] = field(default_factory=lambda: defaultdict(list))
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def chosen(self, peers: str) -> list[str]:
        return [it for it in peers.split() if it in self.peers]

    def ratios(self, workload: str, peer: str, other: str, on: str | None = None) -> list[float]:
        """The peer's rate over the other's in each round; none unless both have run."""
        ours = self.runs.get((workload, peer), [])
        theirs = self.runs.get((on or workload, other), [])
        return [run.rate / it.rate for run, it in zip(ours, theirs, strict=False)]

    @property
    def window_seconds(self) -> float:
        """How long a steady state is watched; a quick look gets a short one."""
        return min(max(self.records / 200_000, 1), 5)
