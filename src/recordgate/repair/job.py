"""Copies the records that pass, in the same layout and compression, and sets the rest aside."""

import json
import os
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import IO, NamedTuple

from recordgate import _native
from recordgate.contract.budgets import is_always_warning
from recordgate.datasets.concluding import split_records
from recordgate.datasets.listing import Listings, tally_listing
from recordgate.errors import RecordgateError
from recordgate.formats import stream
from recordgate.formats.selection import Indexes, Selection
from recordgate.formats.shard import FILE_INDEX_BITS, File, Numbered, Shard
from recordgate.formats.totals import check_totals
from recordgate.formats.writing import compressing
from recordgate.jobs import Job, Output, Send
from recordgate.jobs.planning import to_join, to_numbered
from recordgate.progress import Progress
from recordgate.repair import losses
from recordgate.repair.leaks import Leaks
from recordgate.repair.losses import UNREADABLE, Loss, Losses
from recordgate.repair.sifting import Sifting, repeat_fault
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Fault
from recordgate.report.words import plural
from recordgate.storage.permissions import audience, write_for
from recordgate.validation.defaults.settling import Settled, settle, to_settle
from recordgate.validation.job import Validation

ACCOUNT = "repair.json"
_REWRITTEN = (*UNREADABLE, "multi-part-record")  # A shard with these is not copied as it is.
# These leave no record out, and the copy's own report has them.
_LOSSLESS = ("bad-metadata", "unread-file", "mixed-compression", "mixed-schemas", "empty-split")


class Copy(NamedTuple):
    account: Report  # The findings that made it leave records out, and each split's loss.
    kept: dict[str, int]  # The number of records in each shard.
    lost: int  # The records that were left out, of those that can be counted.
    is_refused: bool  # A split is past the ceiling, and what was written must not be used.
    rewritten: list[str]  # The shards whose bytes are not the source's.


@dataclass
class _Copied(Part):
    kept: Counter[str] = field(default_factory=Counter)  # By shard.
    rewritten: set[str] = field(default_factory=set)
    listing_notes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Repair(Job[Copy]):
    """Fills `folder` with the shards, and `rejected` with the dropped records and their reasons.

    A first pass finds the repeats, if they are errors.
    """

    validation: Validation
    folder: str
    rejected: str
    max_dropped_fraction: float | None = None  # None is the default ceiling.
    names: Mapping[File, str] | None = None  # Each shard's name in the copy, if not its own.
    option: str = "--max-dropped-fraction"  # What the user calls the ceiling.
    leaks: Leaks | None = None  # These are dropped too.

    stages = ("survey", "settle", "scan", "join", "copy")

    def plan(self) -> Iterator[Output]:
        dataset = self.validation.dataset
        assert dataset
        found = dataset.discover()
        if self.names is not None and self.names.keys() != set(found.files):
            raise RecordgateError(f"the files of {dataset.location} changed as the job started")
        tally = tally_listing(found, None)
        tally[_Copied].listing_notes = set(tally.notes)
        losses.add_missing(tally, found)
        yield tally
        for numbered in to_numbered(dataset, found):
            if self.validation.needs_norms(numbered.shard):
                yield Send("survey", numbered.number, numbered)
            else:
                yield from self._dispatch(numbered)

    def _dispatch(self, numbered: Numbered) -> Iterator[Output]:
        for stage in ("scan", "copy") if repeat_fault(self.validation) else ("copy",):
            yield Progress(expected=numbered.shard.file.size)
            yield Send(stage, numbered.number, numbered)

    def survey(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            yield from to_settle(numbered, self.validation.only_survey(numbered.shard))

    def settle(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        for item in settle(pieces, defaults=self.validation.base.defaults):
            yield from self._dispatch(item.numbered) if isinstance(item, Settled) else [item]

    def scan(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            keys = Sifting(self.validation, numbered.shard).passing_keys()
            yield from to_join(_native.deal_key_rows, keys, numbered)

    def join(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        join = _native.KeyJoin(keep_all=True)
        for piece in pieces:
            join.add(piece)
            yield from _send_repeats(join.repeats)
        join.finish()
        yield from _send_repeats(join.repeats)

    def copy(self, key: int, values: Iterable[Numbered | bytes]) -> Iterator[Output]:
        """The bytes are the locations of records that repeat an earlier one of the split."""
        shards, repeats = [], Indexes()
        for value in values:
            if isinstance(value, Numbered):
                shards.append(value.shard)
                continue
            for location in array("Q", value):
                repeats.add(location - (key << FILE_INDEX_BITS))
            yield Progress()
        for shard in shards:
            leaked = self.leaks.of_shard(key, shard.file.split) if self.leaks else {}
            yield from self._copy(shard, repeats, leaked)

    def _copy(
        self, shard: Shard, repeats: Indexes, leaked: Mapping[Fault, set[int]]
    ) -> Iterator[Output]:
        name = shard.file.name if self.names is None else self.names[shard.file]
        path, rejected = os.path.join(self.folder, name), os.path.join(self.rejected, name)
        sifting = Sifting(self.validation, shard)
        readers = audience([shard.file.path], path) & audience([shard.file.path], rejected)
        with _json_list(f"{rejected}.json", readers) as explain:
            yield from sifting.run(repeats, leaked, explain)
        tally = sifting.tally
        loss = losses.loss_of_shard(sifting.reader, len(sifting.kept), len(sifting.dropped))
        tally[Losses].add(shard.file.split, loss)
        tally[_Copied].kept[name] = loss.kept
        # A gap alone puts its split past the ceiling, and such a shard may be past writing.
        if not Loss(gaps=loss.gaps).exceeds(self.max_dropped_fraction):
            if loss.dropped or any(map(tally.count, _REWRITTEN)):
                tally[_Copied].rewritten.add(name)
                yield from _rewrite(sifting, path, rejected, readers)
            else:
                yield from copy_file(shard.file, path)
        yield tally

    def finish(self, tally: Tally) -> Copy:
        tally[Listings].snapshots[None].require_unchanged()
        for split, lacking in check_totals(tally, None).items():
            tally[Losses].add(split, Loss(unread=lacking))
        contract, ceiling = self.validation.contract, self.max_dropped_fraction
        budgets = contract.budgets if contract else ()
        errors = [
            replace(f, hint="")
            for f in tally.report().findings
            if f.severity == ERROR
            and f.code not in _LOSSLESS
            and not is_always_warning(budgets, f.code, f.feature)
        ]
        copied, splits = tally[_Copied], tally[Losses].by_split.values()
        is_refused = any(loss.exceeds(ceiling) for loss in splits)
        notes = [
            *losses.in_words(tally, errors, ceiling, self.option),
            *sorted(copied.listing_notes),
        ]
        if not is_refused:
            notes.insert(0, self._kept(copied.kept.total(), sum(s.dropped for s in splits)))
        report = tally.report(
            findings=errors,
            contract=contract and contract.name,
            splits=split_records(tally, None),
            notes=tuple(notes),
        )
        lost = sum(loss.lost for loss in splits)
        return Copy(report, dict(copied.kept), lost, is_refused, sorted(copied.rewritten))

    def _kept(self, kept: int, dropped: int) -> str:
        note = f"Kept {kept:,} of {plural(kept + dropped, 'readable record')}."
        if dropped:
            where = os.path.basename(self.rejected)
            note += f" The rest are in {where}/, each shard beside its reasons."
        return note

    def pack(self, result: Copy) -> str:
        return json.dumps([result.account.to_json(), *result[1:]])

    def unpack(self, text: str) -> Copy:
        account, *rest = json.loads(text)
        return Copy(Report.from_json(account), *rest)


def _send_repeats(locations: list[int]) -> Iterator[Output]:
    for number, run in groupby(sorted(locations), lambda location: location >> FILE_INDEX_BITS):
        yield Send("copy", number, array("Q", run).tobytes())
    yield Progress()


@contextmanager
def _json_list(path: str, readers: int) -> Iterator[Callable[[list[str]], None]]:
    """A function that adds items, one a line. With none, no file is written."""
    file: IO[bytes] | None = None
    with ExitStack() as stack:

        def add(items: list[str]) -> None:
            nonlocal file
            start = ",\n" if file else "[\n"
            file = file or stack.enter_context(write_for(readers, path))
            file.write((start + ",\n".join(items)).encode())

        yield add
        if file:
            file.write(b"\n]\n")


def copy_file(file: File, path: str) -> Iterator[Progress]:
    """Byte for byte."""
    readers = audience([file.path], path)
    with stream.OpenFile(file.path, file.size) as source, write_for(readers, path) as copy:
        while data := source.read(stream.CHUNK):
            copy.write(data)
            yield Progress()


def _rewrite(sifting: Sifting, path: str, rejected: str, readers: int) -> Iterator[Progress]:
    shard = sifting.reader.shard
    if sifting.tally.count("unsupported-format"):
        raise RecordgateError(
            f"cannot repair {shard.file.path}: its format is not one that is read"
        )
    with ExitStack() as files:
        source = files.enter_context(stream.OpenFile(shard.file.path, shard.file.size))
        copy = files.enter_context(write_for(readers, path))
        selections = [Selection(sifting.kept, copy)]
        if sifting.dropped:
            aside = files.enter_context(write_for(readers, rejected))
            selections.append(Selection(sifting.dropped, aside))
        due = len(sifting.kept) + len(sifting.dropped)
        for written in sifting.reader.container.copy(shard, stream.Contents(source), selections):
            due -= written
            yield Progress()
        if due:
            raise RecordgateError(f"{shard.file.path} held other records when it was read again")
        if not copy.tell():  # Zero bytes under a name like `.gz` would be a cut stream.
            with compressing(copy, stream.promised_compression(path)):
                pass
