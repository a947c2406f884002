"""Carries each shard's statistics, and its read errors, to the end of the job."""

from typing import Any

from isal import igzip_lib

from recordgate import _native
from recordgate.report.codes import ERROR
from recordgate.report.parts import Part
from recordgate.report.tally import Tally


class ReadErrors(Part):
    """What the readers found, apart from the contract's findings, which can have the same codes."""

    def __init__(self) -> None:
        self.tally = Tally()

    def add(self, of_reader: Tally) -> None:
        for found in of_reader.findings():
            if found.severity == ERROR:
                self.tally.add(found.code, found.feature, *found.samples[:1], count=found.count)

    def merge(self, other: Part) -> None:
        assert isinstance(other, ReadErrors)
        self.tally.merge([other.tally])


class Summaries(Part):
    def __init__(self) -> None:
        self.by_split: dict[str | None, _native.Summary] = {}

    def merge(self, other: Part) -> None:
        assert isinstance(other, Summaries)
        for split, theirs in other.by_split.items():
            self.by_split.setdefault(split, _native.Summary()).merge(theirs)

    def __getstate__(self) -> Any:
        return [{split: igzip_lib.compress(s.save(), 1) for split, s in self.by_split.items()}]

    def __setstate__(self, state: Any) -> None:
        self.by_split = {
            split: _native.Summary(igzip_lib.decompress(saved)) for split, saved in state[0].items()
        }
