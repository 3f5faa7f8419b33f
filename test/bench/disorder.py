"""The wrong rows that each sink is left with when a topic's order breaks."""

import json
import random
from collections.abc import Iterable

from bench import forms, tables
from bench.load import Load, new_target
from bench.peers import PEERS
from bench.report import print_section
from bench.session import Session
from bench.stopwatch import wait_until
from bench.workloads import Workload
from harness import disorder, orders
from harness.model import Change, Table, WrongRows, last_writer_wins, wrong_rows
from harness.process import HarnessError
from harness.topic import Record, Topic

SEED = 1
EVENTS = {
    "nothing": disorder.in_order,
    "two partitions were added half way": disorder.partitions_added,
    "1% of the records were sent again at the end": disorder.dead_letters_resent,
    "two producers, one a tenth of the run behind": disorder.lagging_producer,
    "keys were routed differently from half way": disorder.keys_rerouted,
}
TABLE = tables.Table(tuple(it for it in tables.ORDERS.columns if it.name in Change._fields))
WITH_SCHEMA = forms.with_connect_schema(TABLE.names)
WORKLOADS = [
    Workload("disorder", table=TABLE, form=WITH_SCHEMA, peers="jdbc-2 lww-1 lww-2"),
    Workload("disorder", table=TABLE, peers="consumer"),
]


class _TopicInForm(Topic):
    """Rewrites the plain records that the harness's writers send."""

    def __init__(self, topic: Topic, form: forms.Form) -> None:
        super().__init__(topic.bootstrap_servers, topic.name)
        self._form = form

    def produce(self, records: Iterable[Record], partitioner: str = "murmur2_random") -> None:
        super().produce(map(self._rewrite, records), partitioner)

    def _rewrite(self, record: Record) -> Record:
        assert isinstance(record.value, dict)
        kind = b"delete" if "deleted" in record.value else b"upsert"
        plain = json.dumps(record.key).encode(), json.dumps(record.value).encode()
        key, value, headers = self._form.encode(kind, *plain)
        return Record(value, key, headers)


def measure(session: Session) -> None:
    records = session.records // 10
    history = orders.random_history(records, keys=records // 5, delete_share=0.1, seed=SEED)
    truth = last_writer_wins(history)
    rows = []
    for event, write in EVENTS.items():
        for workload in (it for it in WORKLOADS if session.chosen(it.peers)):
            with session.lab.topic() as topic:
                write(_TopicInForm(topic, workload.form), history, random.Random(SEED))
                load = Load(workload, sum(topic.end_offsets().values()), topic)
                for peer in session.chosen(workload.peers):
                    wrong = _wrong_rows(session, load, peer, truth)
                    if any(wrong) and (PEERS[peer].compares_versions or write is disorder.in_order):
                        raise HarnessError(f"{peer} left {wrong} after this happened: {event}")
                    rows.append([event, PEERS[peer].label, *(f"{it:,}" for it in wrong)])
    title = f"disorder: wrong rows after {records:,} records, with {len(truth):,} rows to be live"
    print_section(title, ["what happened to the topic", "sink", *WrongRows._fields], rows)


def _wrong_rows(session: Session, load: Load, peer: str, truth: Table) -> WrongRows:
    lab = session.lab
    with (
        new_target(lab.postgres, load) as database,
        PEERS[peer].start(lab, database, load) as started,
    ):
        started.go()
        wait_until(load.records, started)
        return wrong_rows(orders.read_table(database, "target"), truth)
