"""Checks the records of one shard."""

from collections import defaultdict
from collections.abc import Iterator

from recordgate import _native
from recordgate.jobs import Progress
from recordgate.records import wording
from recordgate.records.shard import Shard
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.validation.census import add_census
from recordgate.validation.rules import Rules

_UNLIKE_FIRST = "Every record must be like the first. Fix the writer, or give a contract."
_NAN_POLICY = "RecordIO allows these. To refuse them, set `finite: true` in a contract."


class ShardCheck:
    """With `explain`, `rejected` has the codes and features of the last batch's bad records."""

    def __init__(self, rules: Rules, shard: Shard, max_pixels: int, explain: bool = False) -> None:
        self.checker = _native.Checker(
            rules.native, shard.split, shard.split_number, shard.source, explain
        )
        self.rejected: dict[int, list[tuple[str, str | None]]] = defaultdict(list)
        self._rules, self._shard, self._max_pixels = rules, shard, max_pixels
        self._tally = Tally()

    def add(self, batch: _native.Batch) -> Iterator[Progress]:
        """Yields between decodings, which can be slow."""
        encoded = self.checker.check(batch)
        self.rejected.clear()
        for index, code, feature in self.checker.faults():
            if not self._is_warning(code):
                self.rejected[index].append((code, feature))
        if not encoded:
            return
        from recordgate.validation.encoded import faults  # Imports numpy.

        for position, place, values, shape in encoded:
            rule = self._rules.rules[position]
            found: dict[str, str] = {}
            for number, value in enumerate(values):
                for code, detail in faults(rule, value, shape, self._max_pixels):
                    found.setdefault(code, f"value {number}: {detail}" if values[1:] else detail)
                yield Progress()
            for code, detail in found.items():
                self.rejected[place[1]].append((code, rule.name))
                wanted = self._tally.count(code, rule.name) < MAX_SAMPLES
                samples = [wording.at(place, self._shard.name, None, detail)] if wanted else []
                self._tally.add(code, rule.name, *samples)

    def _is_warning(self, code: str) -> bool:
        return self._rules.implied and code == "non-finite"

    def finish(self) -> Tally:
        tally = self._tally
        for code, feature, count, occurrences in self.checker.hits():
            samples = (wording.sample(o, self._shard.name, None) for o in occurrences)
            if self._is_warning(code):
                tally.add(code, feature, *samples, count=count, severity=WARNING, hint=_NAN_POLICY)
            else:
                drift = self._rules.implied and code not in ("unparsable-record", "bad-tensor")
                tally.add(
                    code, feature, *samples, count=count, hint=_UNLIKE_FIRST if drift else None
                )
        add_census(tally, self._rules.contract, self._shard.split, self.checker.census())
        tally.counts["all_zero_rows"] = self.checker.all_zero_rows
        tally.counts["like_first"] = self._rules.implied
        return tally
