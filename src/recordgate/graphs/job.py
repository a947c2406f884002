"""`recordgate graph verify` as a job."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from recordgate.errors import RecordgateError
from recordgate.graphs import join
from recordgate.graphs.binary import FORMATS
from recordgate.graphs.comparisons import SKIPPED, Comparisons
from recordgate.graphs.expected import check_assignment_metadata
from recordgate.graphs.files import Damaged, File, local
from recordgate.graphs.layout import Layout, PartFiles, read_layout
from recordgate.graphs.original import read_original
from recordgate.graphs.partition import Partition, PartitionCheck
from recordgate.jobs import Output, ReportJob, Send
from recordgate.report.model import Report
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.report.words import quote

_NO_ORIGINAL = "feature values and edges were not compared with the original; give --original"


class VerifyGraph(ReportJob):
    # The expected side is sent first, so that a block need not hold rows while it waits for it.
    stages = ("check_partition", "reconcile", "send_expected", "send_found", join.STAGE)

    def __init__(
        self,
        config: str,
        *,
        original: str | None = None,
        assignments: str | None = None,
        formats: Sequence[str] | None = None,
    ) -> None:
        if os.path.isdir(local(config)):
            raise RecordgateError(f"{config} is a folder; name the partitions' JSON file")
        self._config = _existing(config, os.path.basename(config))
        self._original = self._assignments = self._formats = None
        if original is not None:
            if os.path.isdir(local(original)):
                original = os.path.join(original, "metadata.json")
            self._original = _existing(original, f"original/{os.path.basename(original)}")
        if assignments is not None:
            if not os.path.isdir(local(assignments)):
                raise RecordgateError(f"--assignments takes a folder, and {assignments} is not one")
            path = os.path.join(os.path.realpath(assignments), "partition_meta.json")
            self._assignments = File(path, "assignments/partition_meta.json")
        if formats is not None:
            self._formats = tuple(dict.fromkeys(name.strip().lower() for name in formats))
            for name in self._formats:
                if name not in FORMATS:
                    raise RecordgateError(f"--formats takes coo, csr and csc, not {quote(name)}")

    def plan(self) -> Iterator[Output]:
        tally = Tally()
        try:
            yield from self._plan(tally)
        except Damaged as damage:
            damage.report(tally)
            tally.notes.add(SKIPPED)
        yield tally

    def _plan(self, tally: Tally) -> Iterator[Output]:
        tally[Totals].files += 1
        layout, files = read_layout(self._config, tally)
        for number, part_files in files.items():
            yield Send("check_partition", number, (layout, part_files))
        original = None
        if self._original is None:
            tally.notes.add(_NO_ORIGINAL)
        else:
            tally[Totals].files += 1
            try:
                original = read_original(self._original, layout, tally)
            except Damaged as damage:
                damage.report(tally)
                tally.notes.add(SKIPPED)
        yield Send("reconcile", 0, (layout, original))
        if self._assignments and self._assignments.exists():
            tally[Totals].files += 1
            try:
                check_assignment_metadata(self._assignments, layout)
            except Damaged as damage:
                damage.report(tally)

    def check_partition(
        self, number: int, values: Iterable[tuple[Layout, PartFiles]]
    ) -> Iterator[Output]:
        for layout, files in values:
            check = PartitionCheck(layout, number, files)
            yield from check.run(self._formats)
            yield check.tally
            yield Send("reconcile", 0, check.partition)

    def reconcile(self, _: int, values: Iterable[Any]) -> Iterator[Output]:
        received = list(values)
        partitions = [value for value in received if isinstance(value, Partition)]
        layout, original = next(value for value in received if isinstance(value, tuple))
        return _reporting(Comparisons(layout, partitions, original, self._assignments).run)

    def send_expected(
        self, _: int, tasks: Iterable[Callable[[], Iterator[Output]]]
    ) -> Iterator[Output]:
        for task in tasks:
            yield from _reporting(task)

    send_found = send_expected

    def compare(self, key: int, messages: Iterable[Any]) -> Iterator[Output]:
        return join.compare(key, messages)

    def finish(self, tally: Tally) -> Report:
        return tally.report(unit="partition")


def _existing(path: str, name: str) -> File:
    folder, base = os.path.split(path)
    file = File(os.path.join(os.path.realpath(folder), base), name)
    if not file.exists():
        raise RecordgateError(f"cannot read {path}: there is no such file")
    return file


def _reporting(task: Callable[[], Iterator[Output]]) -> Iterator[Output]:
    """A file that was sound in an earlier stage may have changed since."""
    try:
        yield from task()
    except Damaged as damage:
        tally = Tally()
        damage.report(tally)
        yield tally
