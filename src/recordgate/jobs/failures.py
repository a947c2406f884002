"""Lists every finding of every record, for `--failures`.

A stage that reads records sends its failures straight on. A join knows only locations, so its cases
go through two more stages, keyed by shard:

1. `cite`: the shard of the record that a case is compared with adds its name and split.
2. `locate`: the case's own shard is read again, for the offset and the id.

Then `write` sorts all the lines on disk, and writes the file.
"""

import pickle
import struct
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.rows import with_lines
from recordgate.formats.shard import FILE_INDEX_BITS, Numbered, Shard
from recordgate.jobs import Output, Send, cases
from recordgate.jobs.planning import DatasetJob
from recordgate.jobs.spill import Shuffle
from recordgate.progress import Progress
from recordgate.report import failure_lines, wording
from recordgate.report.codes import CODES
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample

# As CaseLog in native/rows.h has them.
_CASE = struct.Struct("<QQIHH")
REPEAT, IN_TWO_SPLITS, UNPAIRED, CONFLICT = range(4)
_INDEX = (1 << FILE_INDEX_BITS) - 1
_LINES_A_PIECE = 1 << 12
_RUNS_A_WRITE = 32


def with_failures(
    outputs: Iterable[Output], failures: list[Finding] | None, shard: Shard | None = None
) -> Iterator[Output]:
    """Passes on `outputs`, and sends to "write" what they add to `failures` about `shard`."""
    counted = lines = 0
    for output in outputs:
        yield output
        if failures:
            counted, lines = len(failures), lines + sum(f.count for f in failures[counted:])
            if lines >= _LINES_A_PIECE:
                yield _sent(failures, shard)
                counted = lines = 0
    if failures:
        yield _sent(failures, shard)


def _sent(failures: list[Finding], shard: Shard | None) -> Send:
    piece = failure_lines.pack(with_lines(failures, shard))
    failures.clear()
    return Send("write", 0, piece)


def cases_in(piece: bytes) -> Iterator[tuple[int, int, int, int, int]]:
    """What a join logged: two locations, what the case is, about what, and a position."""
    return _CASE.iter_unpack(piece)


def send_cases(pieces: Iterable[bytes]) -> Iterator[Output]:
    """Sends on what a join logged."""
    for piece in pieces:
        by_shard = defaultdict(list)
        for case in cases_in(piece):
            by_shard[case[1] >> FILE_INDEX_BITS].append(case)
        yield from (Send("cite", key, pickle.dumps(some)) for key, some in by_shard.items())


@dataclass(frozen=True, kw_only=True)
class ListingJob(DatasetJob):
    """A job that can list its failures. Its plan starts with `open_list`."""

    failures: str | None = None  # Where to write them.

    @abstractmethod
    def topic_of(self, what: int, about: int) -> cases.Topic | None:
        """The finding that a join's case belongs to, if it belongs to one."""

    @abstractmethod
    def id_of(self, side: str | None) -> tuple[str, ...]: ...

    @abstractmethod
    def conclude(self, tally: Tally) -> Report: ...

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        joined = ("cite", "locate") if "join" in self.own_stages else ()
        return (*super().stages, *((*joined, "write") if self.failures else ()))

    def for_shard(self, shard: Shard) -> "ListingJob":
        """This job, with the rules that only the shard's norms tell."""
        return self

    def new_list(self) -> list[Finding] | None:
        """For a stage's tallies to add their failures to."""
        return [] if self.failures else None

    def open_list(self) -> Iterator[Output]:
        if self.failures:  # The file is written even if nothing fails.
            yield Send("write", 0, failure_lines.pack([]))

    def send_for_cases(self, numbered: Numbered) -> Iterator[Output]:
        for stage in ("cite", "locate") if self.failures else ():
            yield Send(stage, numbered.number, numbered)

    def cite(self, key: int, values: Iterable[Numbered | bytes]) -> Iterator[Output]:
        with Shuffle() as waiting:  # The shard may come last.
            for value in values:
                if isinstance(value, Numbered):
                    file = value.shard.file
                else:
                    waiting.add(0, value)
            for piece in waiting.take_all():
                by_shard = defaultdict(list)
                for location, other, *details in pickle.loads(piece):
                    row = location & _INDEX, other & _INDEX, *details
                    by_shard[location >> FILE_INDEX_BITS].append(row)
                for shard, rows in by_shard.items():
                    yield Send("locate", shard, pickle.dumps((file.name, file.split, rows)))

    def locate(self, key: int, values: Iterable[Numbered | bytes]) -> Iterator[Output]:
        from recordgate.jobs.sorting import sorter

        others: dict[tuple[str, str | None], int] = {}  # Files with their splits, numbered.
        with sorter(6) as wanted:
            for value in values:
                if isinstance(value, Numbered):
                    numbered = value
                    continue
                name, split, rows = pickle.loads(value)
                number = others.setdefault((name, split), len(others))
                wanted.add([(*row, number) for row in rows])
                yield Progress()
            failures: list[Finding] = []
            job = self.for_shard(numbered.shard)
            outputs = job._describe(numbered, wanted.rows(), list(others), failures)
            yield from with_failures(outputs, failures, numbered.shard)

    def _describe(
        self,
        numbered: Numbered,
        wanted: Iterator[Any],
        others: list[tuple[str, str | None]],
        failures: list[Finding],
    ) -> Iterator[Output]:
        shard, row = numbered.shard, next(wanted, None)
        for batch in Reader(shard) if row else ():
            yield Progress()
            positions = {batch.index(position): position for position in range(len(batch))}
            places = None
            while row and row[0] in positions:
                index, other_index, what, about, value, number = row
                if topic := self.topic_of(what, about):
                    places = places or batch.places(self.id_of(shard.side))
                    at, (name, split) = positions[index], others[number]
                    quoted = cases.quote(batch, at, topic.feature, value) if topic.quotes else ""
                    this = wording.at(places[at], shard.name, shard.side, quoted)
                    other = Sample(name, other_index)
                    sample = cases.describe(topic, this, other, shard.file.split, split, value)
                    severity = CODES[topic.code].severity
                    failures.append(Finding(topic.code, severity, topic.feature, 1, (sample,)))
                    yield Progress()
                row = next(wanted, None)
            if not row:
                return
        if row:
            raise RecordgateError(f"{shard.file.path} changed while it was being read")

    def write(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        from recordgate.jobs.sorting import sorter

        assert self.failures
        with sorter(3) as lines:
            for piece in pieces:
                lines.add(failure_lines.unpack(piece))
                yield Progress()
            texts = failure_lines.to_texts(lines.rows())
            with storage.write_whole(self.failures) as file:
                while text := "".join(islice(texts, _RUNS_A_WRITE)):
                    file.write(text.encode())
                    yield Progress()

    def finish(self, tally: Tally) -> Report:
        try:
            return self.conclude(tally)
        except BaseException:
            if self.failures:  # With no report, an empty list would look like a pass.
                with suppress(RecordgateError):
                    storage.delete(self.failures)
            raise
