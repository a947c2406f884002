"""Turns the rows of one bucket into cases: the records that leak, repeat or conflict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recordgate.contract.model import Distinct
from recordgate.expressions.lists import Array
from recordgate.jobs import Output, Send, cases
from recordgate.jobs.failures import CONFLICT, IN_TWO_SPLITS, REPEAT
from recordgate.matching import AGAINST_SPLIT, texts
from recordgate.matching import rows as table
from recordgate.matching.findings import FIRST_FIELD, Matched, topic_of
from recordgate.matching.rows import CASE, EQUAL, RUN, SHARED, VIEW, changes
from recordgate.progress import Progress
from recordgate.report.tally import MAX_SAMPLES, Tally

SAME, EDITED, PLACEHOLDER = range(3)  # How two records match.
_LOGGED = np.dtype("u8, u8, u4, u2, u2")  # As CaseLog in native/rows.h.
_CASES_A_PIECE = 1 << 14


@dataclass(frozen=True)
class Pairing:
    rules: Sequence[Distinct]
    splits: Sequence[int]  # From the largest. A leak counts in the later of its two splits.
    buckets: int
    logs: bool  # Whether to yield every case, as the bytes that the scanner's join logs.

    def run(self, pieces: Iterable[bytes]) -> Iterator[Output | bytes]:
        """Each of the stages "join", "score" and "judge" is this, for the rows that it gets."""
        for number, kind, rows in table.gathered(pieces):
            rule = self.rules[number]
            if kind == RUN:
                for shared in texts.shared_runs(rows):
                    yield from self._send("score", number, SHARED, shared)
            elif kind == CASE:
                yield from self._report(number, self._once_each(rows))
            elif rule.is_similar:  # Other buckets may have more about the same records.
                for found in self._match(rule, kind, rows):
                    yield from self._send("judge", number, CASE, found)
            elif parts := list(self._match(rule, kind, rows)):
                yield from self._report(number, self._once_each(np.concatenate(parts)))
            yield Progress()

    def _send(self, stage: str, number: int, kind: int, rows: Array) -> Iterator[Output]:
        yield from (Send(stage, *piece) for piece in table.deal(number, kind, rows, self.buckets))
        yield Progress()

    def _match(self, rule: Distinct, kind: int, rows: Array) -> Iterator[Array]:
        if kind == SHARED:
            yield self._cases(rule, table.make(CASE, texts.contained(rows), how=EDITED))
            return
        from recordgate.matching.images import similar_views

        for this, other in similar_views(rows) if kind == VIEW else ():
            yield self._cases(rule, table.make(CASE, this, **table.as_other(other), how=EDITED))
        for pairs in self._equal(rule, rows) if kind == EQUAL else ():
            yield self._cases(rule, pairs)

    def _equal(self, rule: Distinct, rows: Array) -> Iterator[Array]:
        """Pairs each row with the first that equals it in each split."""
        rows = table.in_groups(rows, "content", "split", "location")
        in_largest = table.totals(changes(rows["key"]), rows["split"] == self.splits[0])
        how = np.where(in_largest > rule.most_repeats, PLACEHOLDER, SAME)
        if rule.by_default:
            rows, how = rows[how == SAME], how[how == SAME]
        starts = changes(rows["key"], rows["content"])
        for a, b in table.pairs(starts, starts | changes(rows["split"])):
            yield table.make(CASE, rows.take(a), **table.as_other(rows.take(b)), how=how[a])

    def _rank(self, splits: Array) -> Array:
        numbers = np.array([AGAINST_SPLIT, *self.splits])
        order = np.argsort(numbers)
        return np.asarray(order[np.searchsorted(numbers[order], splits)])

    def _cases(self, rule: Distinct, pairs: Array) -> Array:
        """Lays each pair's finding to its later record, or to the one in the smaller split."""
        turned = pairs.copy()
        for a, b in ("location", "other"), ("split", "other_split"), ("label", "other_label"):
            turned[a], turned[b] = pairs[b], pairs[a]
        rows = np.concatenate([pairs, turned])
        rows = rows[rows["split"] != AGAINST_SPLIT]
        is_later, labels = rows["location"] > rows["other"], (rows["label"], rows["other_label"])
        masks = {
            IN_TWO_SPLITS: self._rank(rows["split"]) > self._rank(rows["other_split"]),
            REPEAT: is_later & (rows["split"] == rows["other_split"]) & rule.within_splits,
            CONFLICT: is_later & (labels[0] != labels[1]) & (np.minimum(*labels) > 0),
        }
        found = [table.make(CASE, rows[mask], what=what) for what, mask in masks.items()]
        return self._once_each(np.concatenate(found))

    def _once_each(self, rows: Array) -> Array:
        """For each record and finding, the case with its best partner."""
        keys = rows["other"], rows["how"], self._rank(rows["other_split"])
        rows = rows.take(np.lexsort([*keys, rows["location"], rows["what"]]))
        rows["key"] = rows["location"]
        return np.compress(changes(rows["what"], rows["location"]), rows)

    def _report(self, number: int, rows: Array) -> Iterator[Output | bytes]:
        rule, tally = self.rules[number], Tally()
        for what in np.unique(rows["what"]).tolist():
            own = rows[rows["what"] == what]
            first = own[["location", "other", "split", "other_split", "how"]][:MAX_SAMPLES]
            yield from cases.offer(topic_of(rule, what), (_by_split(own), first.tolist()))
        leaks = rows[rows["what"] == IN_TWO_SPLITS]
        equal = _by_split(leaks[leaks["how"] == SAME])
        tally[Matched].equal.update({(rule.name, split): n for split, n in equal.items()})
        if (leaks["other_split"] == AGAINST_SPLIT).any():
            tally[Matched].against.add(rule.name)
        yield tally
        for start in range(0, len(rows) if self.logs else 0, _CASES_A_PIECE):
            own = rows[start : start + _CASES_A_PIECE]
            about = np.full(len(own), FIRST_FIELD + number)
            columns = own["location"], own["other"], own["what"], about, own["how"]
            yield np.rec.fromarrays(columns, _LOGGED).tobytes()


def _by_split(rows: Array) -> dict[int, int]:
    splits, counts = np.unique(rows["split"], return_counts=True)
    return dict(zip(splits.tolist(), counts.tolist(), strict=True))
