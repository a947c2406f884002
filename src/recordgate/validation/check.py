"""Checks the records of one shard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recordgate import _native
from recordgate.jobs import Progress
from recordgate.records import wording
from recordgate.records.planning import ROWS_A_FLUSH
from recordgate.records.reader import Reader
from recordgate.records.shard import Shard
from recordgate.report.codes import WARNING
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.validation.census import add_census
from recordgate.validation.rules import Rules

if TYPE_CHECKING:
    from recordgate._native import _Place

_UNLIKE_FIRST = "Every record must be like the first. Fix the writer, or give a contract."
_NAN_POLICY = "RecordIO allows these. To refuse them, set `finite: true` in a contract."


@dataclass
class Checked(Part):
    all_zero_rows: int = 0
    shards_held_to_first_record: int = 0


class ShardCheck:
    """With `explain`, `rejected` has the codes and features of the last batch's bad records.

    `keys` gathers a row for each value of these `id` and `group` features.
    """

    def __init__(
        self,
        rules: Rules,
        shard: Shard,
        max_pixels: int,
        *,
        id: Sequence[str] = (),
        group: Sequence[str] = (),
        explain: bool = False,
    ) -> None:
        self._scan = _native.Scan(rules.native)
        explain = explain or rules.has_value_rules  # They may share a code with a native rule.
        self._checker = _native.Checker(self._scan, rules.native, shard.file.split, explain)
        self.keys = _native.KeyCollector(self._scan, id, group)
        self._visitors = [self._checker, *([self.keys] if id or group else [])]
        self._value_rules = None
        if rules.has_value_rules:
            from recordgate.validation.value_rules import ValueRules  # Imports numpy.

            self._value_rules = ValueRules(self._scan, rules.contract)
            self._visitors.append(self._value_rules.visitor)
        self.rejected: dict[int, list[tuple[str, str | None]]] = defaultdict(list)
        self._rules, self._shard, self._max_pixels, self._id = rules, shard, max_pixels, id
        self._tally = Tally(shard.file.split)

    def run(self) -> Iterator[Tally | Progress | bytes]:
        """Reads the shard. The bytes are key rows. Nothing here depends on any other shard."""
        reader = Reader(self._shard)
        for batch in reader:
            yield from self.add(batch)
            yield reader.progress()
            if self.keys.row_count >= ROWS_A_FLUSH:
                yield self._take_key_rows()
        if self.keys.row_count:
            yield self._take_key_rows()
        yield self.finish().merge([reader.tally])

    def _take_key_rows(self) -> bytes:
        if repeats := self.keys.compact():
            self._tally.add("duplicate-id", ",".join(self._id), count=repeats)
        return self.keys.take_rows()

    def add(self, batch: _native.Batch) -> Iterator[Progress]:
        """Yields between decodings, which can be slow."""
        self._scan.feed(batch, self._visitors)
        self.rejected.clear()
        for index, code, feature in self._checker.take_failures():
            if not self._is_warning(code):
                self.rejected[index].append((code, feature))
        if self._value_rules and (breaches := self._value_rules.breaches()):
            places = {place[1]: place for place in batch.places(self._rules.contract.id)}
            for (index, code, feature), detail in sorted(breaches.items()):
                if (code, feature) not in self.rejected[index]:
                    self._reject(places[index], code, feature, detail)
        if not (encoded := self._checker.take_encoded()):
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
                self._reject(place, code, rule.name, detail)

    def _reject(self, place: "_Place", code: str, feature: str, detail: str) -> None:
        self.rejected[place[1]].append((code, feature))
        wanted = self._tally.wants_sample(code, feature)
        samples = [wording.at(place, self._shard.name, None, detail)] if wanted else []
        self._tally.add(code, feature, *samples)

    def _is_warning(self, code: str) -> bool:
        return self._rules.implied and code == "non-finite"

    def finish(self) -> Tally:
        tally = self._tally
        for code, feature, count, occurrences in self._checker.hits():
            samples = (wording.sample(o, self._shard.name, None) for o in occurrences)
            if self._is_warning(code):
                tally.add(code, feature, *samples, count=count, severity=WARNING, hint=_NAN_POLICY)
            else:
                drift = self._rules.implied and code not in ("unparsable-record", "bad-tensor")
                tally.add(
                    code, feature, *samples, count=count, hint=_UNLIKE_FIRST if drift else None
                )
        add_census(tally, self._rules.contract, self._shard.file.split, self._checker.census())
        tally[Checked].all_zero_rows = self._checker.all_zero_rows
        tally[Checked].shards_held_to_first_record = int(self._rules.implied)
        return tally
