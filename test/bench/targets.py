"""The project's targets, each beside what this run measured."""

from statistics import median
from typing import NamedTuple

from bench import idle
from bench.report import print_section, with_spread
from bench.session import Session


class Target(NamedTuple):
    what: str
    measured: list[float]  # empty if this run left it out
    bound: float
    is_ceiling: bool = False

    def as_row(self) -> list[str]:
        middle = median(self.measured)
        met = middle <= self.bound if self.is_ceiling else middle >= self.bound
        bound = f"at {'most' if self.is_ceiling else 'least'} {self.bound:g}"
        return [self.what, bound, with_spread(self.measured, ".2f"), "met" if met else "missed"]


def print_targets(session: Session) -> None:
    targets = [*_of_throughput(session), *_of_scale(session), *_of_steady_states(session)]
    if rows := [it.as_row() for it in targets if it.measured]:
        print_section("targets", ["what", "target", "measured", "result"], rows)


def _of_throughput(session: Session) -> list[Target]:
    ratios = session.ratios
    to_copy = ratios("inserts", "lww-1", "copy")
    return [
        Target("inserts, 1 worker, times COPY", to_copy, 1),
        Target("the same, the least acceptable", to_copy, 0.85),
        *(
            Target(
                f"{workload}, {workers}, times release 0.1",
                ratios(workload, f"lww-{count}", f"v0.1-{count}"),
                1,
            )
            for workload in ("inserts", "churn")
            for count, workers in enumerate(("1 worker", "2 workers"), 1)
        ),
        Target("churn, 1 worker, times the consumer", ratios("churn", "lww-1", "consumer"), 2),
        *(
            Target(
                f"{workload}, {workers}, times the JDBC sink with as many tasks",
                ratios(workload, f"lww-{count}", f"jdbc-{count}"),
                4,
            )
            for workload in ("jdbc-inserts", "jdbc-churn")
            for count, workers in enumerate(("1 worker", "2 workers"), 1)
        ),
        Target("churn, 2 workers, times 1", ratios("churn", "lww-2", "lww-1"), 1.4),
        Target("1% bad records, times clean", ratios("bad", "lww-1", "lww-1", on="inserts"), 0.5),
        *(
            Target(f"{it}, 1 worker, times JSON", ratios(it, "lww-1", "lww-1", on="inserts"), 1)
            for it in ("avro", "protobuf")
        ),
        *(
            Target(f"{it}, times COPY", ratios(it, "lww-1", "copy"), 1)
            for it in ("append", "append-keyless")
        ),
        Target("sequence, times upsert", ratios("sequence", "lww-1", "lww-1", on="counted"), 0.7),
        Target("a file, times Kafka", ratios("file", "relay-file", "lww-1"), 0.6),
        Target(
            "RabbitMQ, times only acknowledging",
            ratios("rabbitmq", "relay-rabbitmq", "acknowledger"),
            0.7,
        ),
    ]


def _of_scale(session: Session) -> list[Target]:
    if not (ratios := session.ratios("scale", "lww-1", "copy")):
        return []
    usual_ratio = median(session.ratios("inserts", "lww-1", "copy"))
    usual_peak = max(it.private_megabytes for it in session.runs["inserts", "lww-1"])
    peak = max(it.private_megabytes for it in session.runs["scale", "lww-1"])
    large, usual = "10 times the inserts", f"that at {session.records:,}"
    return [
        Target(f"{large}, ratio to COPY, times {usual}", [it / usual_ratio for it in ratios], 0.8),
        Target(f"{large}, private memory, times {usual}", [peak / usual_peak], 1.1, True),
        Target(f"{large}, private memory, MB", [peak], 256, True),
    ]


def _of_steady_states(session: Session) -> list[Target]:
    figures = session.figures
    return [
        Target("latency, median, ms", figures["median lww-1"], 10, True),
        Target("latency, 99th percentile, ms", figures["p99 lww-1"], 50, True),
        *(Target(f"{case}, % of a core", figures[case], 2, True) for case in idle.CASES),
    ]
