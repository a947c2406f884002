"""Finds a feature that is in every record of one shard, and in no record of another."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import or_

from recordgate.formats.shard import File
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample
from recordgate.validation.defaults.survey import Survey

_FEWEST_RECORDS = 100  # A smaller shard may lack a feature by chance.


@dataclass
class _Shard:
    """Each set of features is a number with a bit for each name, as there may be many shards."""

    records: int = 0
    in_all: int = -1
    in_some: int = 0


class LopsidedFeatures:
    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._splits: dict[str | None, dict[str, _Shard]] = defaultdict(dict)

    def add(self, file: File, survey: Survey) -> None:
        """`survey` is of the file, or of one of its spans."""
        if not (records := survey.records.total()):
            return
        shard = self._splits[file.split].setdefault(file.name, _Shard())
        in_all = 0
        for (_, name), facts in survey.facts().items():
            bit = 1 << self._bits.setdefault(name, len(self._bits))
            shard.in_some |= bit if facts.held else 0
            in_all |= bit if facts.held == records else 0
        shard.records += records
        shard.in_all &= in_all

    def add_findings(self, tally: Tally) -> None:
        for split, shards in self._splits.items():
            large = {n: s for n, s in sorted(shards.items()) if s.records >= _FEWEST_RECORDS}
            in_all = reduce(or_, (shard.in_all for shard in large.values()), 0)
            lopsided = reduce(or_, (in_all & ~shard.in_some for shard in large.values()), 0)
            for feature, bit in self._bits.items() if lopsided else ():
                if lopsided >> bit & 1:
                    having = next(name for name, shard in large.items() if shard.in_all >> bit & 1)
                    lacking = [n for n, shard in large.items() if not shard.in_some >> bit & 1]
                    detail = f"no record of this shard has it, and every record of {having} does"
                    samples = (Sample(name, detail=detail) for name in lacking[:MAX_SAMPLES])
                    details = {"count": len(lacking), "severity": WARNING}
                    tally.add_in(split, "mixed-schemas", feature, *samples, **details)
