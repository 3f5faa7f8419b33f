"""What a key's deltas should add up to, worked out with no code from the product."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

OPENING_BALANCE = 100


class Delta(NamedTuple):
    id: int
    number: int
    fields: Mapping[str, Any] | None  # None is a delete


class Account(NamedTuple):
    number: int  # of its last delta
    balance: int = OPENING_BALANCE  # the sum
    notes: list[str] | None = None  # each is appended
    peak: int | None = None  # the greatest
    status: str | None = None  # the last


class Progress(NamedTuple):
    account: Account | None = None
    deleted_at: int | None = None  # the number of a delete that nothing has followed
    buffered: int = 0  # deltas behind a gap


def progress(deltas: Iterable[Delta], first: int, soft: bool) -> Progress:
    """Takes one key's deltas by their numbers, each once, as far as the first that is missing."""
    by_number = {it.number: it.fields for it in deltas}
    account, deleted_at = None, None
    number = first
    while number in by_number:
        fields = by_number.pop(number)
        if fields is None:
            account, deleted_at = account if soft else None, number
        else:
            before = account if account is not None and deleted_at is None else Account(number)
            account, deleted_at = _add(before, number, fields), None
        number += 1
    return Progress(account, deleted_at, len(by_number))


def _add(account: Account, number: int, fields: Mapping[str, Any]) -> Account:
    """An absent field changes nothing.  Nor does a null, but in the status."""
    note, peaks = fields.get("notes"), (account.peak, fields.get("peak"))
    return Account(
        number,
        balance=account.balance + (fields.get("balance") or 0),
        notes=account.notes if note is None else [*(account.notes or ()), note],
        peak=max((it for it in peaks if it is not None), default=None),
        status=fields.get("status", account.status),
    )
