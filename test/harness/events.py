"""Histories of events, for mode => 'append'."""

import random

from harness import model
from harness.database import Database
from harness.history import BAD, History, Keys, Stored
from harness.model import Event
from harness.topic import Record
from harness.verdict import expect_equal
from harness.witness import Way

STATUSES = (None, "", "seen", "clicked", "bought")


def events(chance: random.Random, keys: Keys, has_event_id: bool) -> History:
    """Events of one id differ, so the table shows which came first, and the others tie."""

    def event(key: int) -> Record:
        return _as_record(Event(key, chance.choice(STATUSES)))

    def judge(stored: Stored, arrived: list[Record]) -> None:
        lines = model.log(map(_as_event, arrived), has_event_id)
        expect_equal("lines", stored, dict(enumerate(lines)))

    def ties(arrived: list[Record]) -> list[Record]:
        lines = set(model.log(map(_as_event, arrived), has_event_id))
        return [it for it in arrived if _as_event(it) not in lines]

    # Without an event id there is nothing to probe for.  And every repeat is written, so the
    # witness could not tell screening from bisection.
    storing = frozenset({Way.DIRECT, Way.BY_PARTITION, Way.BY_STATEMENTS})
    return History(
        name="events with an id" if has_event_id else "events without an id",
        columns=f"line bigserial, id int {'PRIMARY KEY' if has_event_id else ''}, status text",
        settings={"mode": "append"},
        ways=frozenset(Way) if has_event_id else storing,
        busy=[event(key) for key in keys.busy for _ in range(chance.randint(1, 4))],
        whole={key: event(key) for key in keys.whole},
        # An event whose id has a row is a tie however bad it is, so these have ids apart.
        bad={key: _as_record(Event(key + 10**6, BAD)) for key in keys.bad},
        read=_read,
        judge=judge,
        depends_on_order=True,
        ties=ties,
    )


def _as_record(event: Event) -> Record:
    return Record(event._asdict(), key={"id": event.id})


def _as_event(record: Record) -> Event:
    assert isinstance(record.value, dict)
    return Event(**record.value)


def _read(database: Database, sink: str) -> Stored:
    rows = database.rows(f"SELECT id, status FROM {sink} ORDER BY line")
    return {line: Event(*row) for line, row in enumerate(rows)}
