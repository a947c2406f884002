"""Wraps a job so that it also says how many shards came from the cache."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from recordgate.caching.cache import Cache, Reuse
from recordgate.jobs import Job, Output, Result
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.report.words import plural


@dataclass(frozen=True)
class Reusing(Job[tuple[Result, str]]):
    """Its result is that of `job`, and a line for the user about the cache."""

    job: Job[Result]
    cache: Cache | str  # Or why none is used.

    @property
    def failures(self) -> str | None:
        return getattr(self.job, "failures", None)

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.job.stages

    def plan(self) -> Iterator[Output]:
        return self.job.plan()

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self.job.run_stage(stage, key, values)

    def finish(self, tally: Tally) -> tuple[Result, str]:
        if isinstance(self.cache, str):
            return self.job.finish(tally), f"The cache {self.cache}, so every shard is read."
        reuse, files = tally[Reuse], tally[Totals].files
        self.cache.trim(reuse)
        count = f"Reused {files - len(reuse.read):,} of {plural(files, 'shard')} from the cache."
        return self.job.finish(tally), " ".join([count, *sorted(reuse.troubles)[:3]])

    def pack(self, result: tuple[Result, str]) -> str:
        return json.dumps([self.job.pack(result[0]), result[1]])

    def unpack(self, text: str) -> tuple[Result, str]:
        packed, line = json.loads(text)
        return self.job.unpack(packed), line
