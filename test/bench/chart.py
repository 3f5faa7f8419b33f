"""The chart that the README shows."""

from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from bench.peers import IN_RELEASE, PEERS
from bench.stopwatch import Run
from bench.workloads import CHURN, INSERTS, JDBC_CHURN, JDBC_INSERTS, Workload

PANELS = [
    (INSERTS, "Inserts"),
    (CHURN, "Updates and deletes"),
    (JDBC_INSERTS, "Inserts, with a schema in each record"),
    (JDBC_CHURN, "Updates and deletes, with a schema"),
]
# Middle tones on no background, which read on white and on black.
INK, OURS, THEIRS = "#767e89", "#2f81f7", "#9aa3ad"
STYLE = {
    "font.size": 10,
    "text.color": INK,
    "ytick.labelcolor": INK,
    "svg.hashsalt": "lww_sink",  # so the same figures give the same file
}


def shown_peers(workload: Workload) -> list[str]:
    return [it for it in workload.peers.split() if it not in IN_RELEASE.values()]


def draw(runs: Mapping[tuple[str, str], list[Run]], file: Path) -> None:
    panels = {
        title: {
            peer: [it.rate / 1000 for it in runs[load.name, peer]] for peer in shown_peers(load)
        }
        for load, title in PANELS
    }
    greatest = max(max(rates) for panel in panels.values() for rates in panel.values())
    most_bars = max(map(len, panels.values()))
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 4.4), layout="constrained")
        for axes, (title, panel) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
            _draw_bars(axes, panel)
            axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
            axes.set(xlim=(0, greatest * 1.15), ylim=(most_bars - 0.4, -0.6))
        figure.supxlabel("Thousand records a second: median, least and greatest", fontsize=10)
        figure.savefig(file, transparent=True, metadata={"Date": None, "Creator": None})


def _draw_bars(axes: Any, panel: Mapping[str, list[float]]) -> None:
    for place, (peer, rates) in enumerate(panel.items()):
        axes.barh(place, median(rates), 0.7, color=OURS if peer.startswith("lww") else THEIRS)
        axes.hlines(place, min(rates), max(rates), color=INK)
        axes.text(max(rates), place, f"  {median(rates):.0f}", va="center", fontweight="bold")
    axes.set_yticks(range(len(panel)), [PEERS[it].label for it in panel])
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.set_frame_on(False)
