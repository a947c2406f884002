"""The scanner's summaries of each split, on their way from the shards to the end of a job."""

from typing import Any

from isal import igzip_lib

from recordgate import _native
from recordgate.report.parts import Part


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
