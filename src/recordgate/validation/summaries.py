"""Carries each shard's statistics, and its read errors, to the end of the job."""

from collections.abc import Iterator, Sequence
from typing import Any

from isal import igzip_lib

from recordgate import _native
from recordgate.contract.model import Rule
from recordgate.progress import Progress
from recordgate.report.codes import ERROR
from recordgate.report.parts import Part
from recordgate.report.tally import Tally


class Summarizer:
    """The scanner's, and the decoding of tensors that it leaves to Python."""

    def __init__(
        self,
        scan: _native.Scan,
        slicer: _native.Slicer | None,
        tensors: Sequence[Rule],
        max_pixels: int,
    ) -> None:
        self._rules, self._max_pixels = {rule.name: rule for rule in tensors}, max_pixels
        self.native = _native.Summarizer(scan, slicer, list(self._rules))

    def decode(self) -> Iterator[Progress]:
        if not (encoded := self.native.take_encoded()):
            return
        from recordgate.validation.encoded import elements  # Imports numpy.

        for turn, (name, values) in enumerate(encoded):
            self.native.add_tensors(turn, elements(self._rules[name], values, self._max_pixels))
            if turn % 64 == 0:
                yield Progress()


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
