"""Finds the features that differ in any pair, so that a diff by id need send no others.

Each side sums, for each feature, its hash times the hash of the record's id. If every id is once on
each side, then equal sums mean equal values in every pair. If not, whole records are sent.
"""

import marshal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from recordgate.jobs import Send

KEY = 1  # Of the call of "select" that takes the sums.
_MOST_FEATURES = 2000  # Past that, the sums would cost more than they save.
_MODULUS = 1 << 128


class Joined(NamedTuple):
    """Of one bucket of the join."""

    has_differing_pairs: bool
    is_one_to_one: bool


class Changed(NamedTuple):
    names: tuple[str, ...]


def offer_sums(shard_number: int, sums: list[tuple[str, int, int]]) -> Send:
    """They go as bytes, which can spill."""
    fit = sums if len(sums) <= _MOST_FEATURES else None
    return Send("select", KEY, marshal.dumps((shard_number, fit)))


def tell_shards(
    offers: Iterable[bytes | Joined], must_change: Callable[[str], bool]
) -> Iterator[Send]:
    """Sends each shard's "fetch" the features that changed or had to, if they are known."""
    balance: Counter[str] = Counter()
    shards, is_known, is_needed = set(), True, False
    for offer in offers:
        if isinstance(offer, Joined):
            is_known &= offer.is_one_to_one
            is_needed |= offer.has_differing_pairs
            continue
        number, sums = marshal.loads(offer)
        shards.add(number)
        is_known &= sums is not None and len(balance) <= _MOST_FEATURES
        for name, low, high in sums if is_known else ():
            balance[name] += (high << 64 | low) * (1 if number % 2 else -1)
    if is_known and is_needed:
        names = (name for name, left in balance.items() if left % _MODULUS or must_change(name))
        changed = Changed(tuple(sorted(names)))
        yield from (Send("fetch", number, changed) for number in shards)
