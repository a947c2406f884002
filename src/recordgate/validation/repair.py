"""Copies the records that pass, in the same layout and compression, and sets the rest aside."""

import json
import os
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, starmap
from typing import NamedTuple

from recordgate import _native, storage
from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Output, Progress, Send
from recordgate.records import wording
from recordgate.records.listing import tally_listing
from recordgate.records.planning import to_join, to_numbered
from recordgate.records.reader import Reader
from recordgate.records.shard import FILE_INDEX_BITS, Numbered, Shard
from recordgate.records.stream import promised_compression
from recordgate.records.writing import compressing
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part, Totals
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Fault
from recordgate.report.words import plural
from recordgate.validation.job import Validation
from recordgate.validation.shard_check import ShardCheck

ACCOUNT = "repair.json"
REJECTED = ".rejected"  # Hidden, so that nothing takes its files for shards.
_FAULTS_A_BATCH = 1 << 17  # Each is held until its batch is written.


class Copy(NamedTuple):
    account: Report  # The findings that made it leave records out.
    kept: dict[str, int]  # The number of records in each shard.


class _Indexes:
    """A set of record indexes, at one bit a record."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def add(self, index: int) -> None:
        if index >> 3 >= len(self._bits):
            self._bits += bytes((index >> 3) + 1 - len(self._bits))
        self._bits[index >> 3] |= 1 << (index & 7)

    def __contains__(self, index: int) -> bool:
        return index >> 3 < len(self._bits) and self._bits[index >> 3] >> (index & 7) & 1 == 1


@dataclass
class _Copied(Part):
    kept: Counter[str] = field(default_factory=Counter)  # By shard.
    listing_notes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Repair(Job[Copy]):
    """Fills `folder` with the shards. A first pass finds the repeats, if they are errors."""

    validation: Validation
    folder: str

    stages = ("scan", "join", "copy")

    def plan(self) -> Iterator[Output]:
        dataset = self.validation.dataset
        assert dataset
        found, tally = dataset.discover(), Tally()
        tally[Totals].files = len(found.files)
        tally[_Copied].listing_notes = tally_listing(found, None).notes
        yield tally
        for numbered in to_numbered(dataset, found):
            for stage in ("scan", "copy") if _repeat_fault(self.validation) else ("copy",):
                yield Progress(expected=numbered.shard.file.size)
                yield Send(stage, numbered.number, numbered)

    def scan(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            keys = _passing_keys(self.validation, numbered.shard)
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
        shards, repeats = [], _Indexes()
        for value in values:
            if isinstance(value, Numbered):
                shards.append(value.shard)
                continue
            for location in array("Q", value):
                repeats.add(location - (key << FILE_INDEX_BITS))
            yield Progress()
        for shard in shards:
            yield from _copy(self.validation, shard, repeats, self.folder)

    def finish(self, tally: Tally) -> Copy:
        copied, records = tally[_Copied], tally[Totals].records
        note = f"Kept {copied.kept.total():,} of {plural(records, 'readable record')}."
        if rejected := records - copied.kept.total():
            note += f" The other {rejected:,} are in {REJECTED}/, each shard beside its reasons."
        contract = self.validation.contract
        notes = note, *sorted(copied.listing_notes)
        report = tally.report(contract=contract and contract.name, notes=notes)
        budgets = contract.budgets if contract else ()
        errors = [
            replace(f, hint="")
            for f in report.findings
            if f.severity == ERROR and not is_always_warning(budgets, f.code, f.feature)
        ]
        return Copy(replace(report, findings=errors), dict(copied.kept))

    def pack(self, result: Copy) -> str:
        return json.dumps([result.account.to_json(), result.kept])

    def unpack(self, text: str) -> Copy:
        account, kept = json.loads(text)
        return Copy(Report.from_json(account), kept)


def _small_batches(job: Validation, reader: Reader) -> Iterator[_native.Batch]:
    """A tiny record can break every rule, so the more rules, the fewer records a batch."""
    contract, first_record = job.contract, reader.shard.reading.first_record
    rules = len(contract.keys) + len(contract.checks) if contract else len(first_record)
    most = 1 + _FAULTS_A_BATCH // (1 + rules)
    for batch in reader:
        if len(batch) <= most:
            yield batch
            continue
        for start in range(0, len(batch), most):
            positions = range(start, min(start + most, len(batch)))
            records = [(batch.payload(i), batch.index(i), batch.offset(i)) for i in positions]
            yield _native.Batch(batch.parser, records)


def _repeat_fault(job: Validation) -> Fault | None:
    """The finding of a record that is left out as a repeat. Equal records have equal ids."""
    contract = job.contract or Contract("")
    faults: list[Fault] = []
    faults += [("duplicate-id", ",".join(contract.id))] if contract.id else []
    faults += [("duplicate-record", None)] if contract.unique_records else []
    return next((f for f in faults if not is_always_warning(contract.budgets, *f)), None)


def _passing_keys(job: Validation, shard: Shard) -> Iterator[Progress | bytes]:
    """A record that fails does not use up its id, so a good repeat of it stays."""
    rules = job.rules_for(shard)
    is_by_id = _repeat_fault(job) != ("duplicate-record", None)
    id, content = (rules.contract.id, None) if is_by_id else ((), _native.UNIQUE_CONTENT)
    check = ShardCheck(rules, shard, job.max_pixels, id=id, content=content, explain=True)
    reader = Reader(shard)
    for batch in _small_batches(job, reader):
        yield from check.add(batch)
        check.keys.drop(set(check.rejected))
        yield check.keys.take_rows()
        yield reader.progress()


def _send_repeats(locations: list[int]) -> Iterator[Output]:
    for number, run in groupby(sorted(locations), lambda location: location >> FILE_INDEX_BITS):
        yield Send("copy", number, array("Q", run).tobytes())
    yield Progress()


@lru_cache(maxsize=1024)  # Most bad records share their reasons.
def _reason(code: str, feature: str | None) -> str:
    return json.dumps({"code": code, "feature": feature})


def _copy(job: Validation, shard: Shard, repeats: _Indexes, folder: str) -> Iterator[Output]:
    assert shard.name
    check = ShardCheck(job.rules_for(shard), shard, job.max_pixels, explain=True)
    reader = Reader(shard)
    tally = reader.tally
    id = job.contract.id if job.contract else ()
    repeat = _repeat_fault(job)
    with ExitStack() as files:

        def create(*path: str, compression: str | None = None) -> Callable[[bytes], object]:
            file = files.enter_context(storage.write_whole(os.path.join(folder, *path)))
            return files.enter_context(compressing(file, compression or reader.compression))

        keep = reject = explain = None
        for batch in _small_batches(job, reader):
            yield from check.add(batch)
            kept, rejected, reasons, repeated = [], [], [], []
            for position in range(len(batch)):
                index = batch.index(position)
                faults = check.rejected.get(index, [])
                if repeat and index in repeats:
                    faults = [*faults, repeat]
                    repeated.append(position)
                if not faults:
                    kept.append(batch.payload(position))
                    continue
                rejected.append(batch.payload(position))
                place = f'"record": {index}, "offset": {batch.offset(position)}'
                reasons.append(f'{{{place}, "findings": [{", ".join(starmap(_reason, faults))}]}}')
            if repeat and repeated:
                places = batch.places(id, repeated[:MAX_SAMPLES])
                detail = (
                    "an earlier record has the id" if repeat[1] else "an earlier record is equal"
                )
                samples = (wording.at(at, shard.name, None, detail) for at in places)
                tally.add(*repeat, *samples, count=len(repeated))
            tally[_Copied].kept[shard.name] += len(kept)
            keep = keep or create(shard.name)
            keep(reader.container.frame(kept))
            if rejected:
                reject = reject or create(REJECTED, shard.name)
                reject(reader.container.frame(rejected))
                start = ",\n" if explain else "[\n"
                explain = explain or create(REJECTED, f"{shard.name}.json", compression="none")
                explain((start + ",\n".join(reasons)).encode())
            yield reader.progress()
        if explain:
            explain(b"\n]\n")
    if not storage.file_size(copy := os.path.join(folder, shard.name)):
        # Nothing was kept, and zero bytes under a name like `.gz` would be a cut stream.
        with storage.write_whole(copy) as file, compressing(file, promised_compression(copy)):
            pass
    container = shard.container
    if not container.has_checksums and reader.compression != "none" and tally.count("corrupt-data"):
        raise RecordgateError(
            f"cannot repair {shard.file.path}: its compressed stream is damaged, and "
            f"{container.name} has no checksums to tell which records are intact"
        )
    yield tally.merge([check.finish()])
