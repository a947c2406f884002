"""Copies the records that pass, in the same layout and compression, and sets the rest aside."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import starmap
from typing import NamedTuple

from recordgate import _native, storage
from recordgate.errors import RecordgateError
from recordgate.jobs import Output, Progress, Send
from recordgate.jobs.local import for_each, listener
from recordgate.jobs.spill import Shuffle
from recordgate.records import wording
from recordgate.records.changes import Snapshot
from recordgate.records.discovery import Listing
from recordgate.records.listing import tally_listing
from recordgate.records.planning import to_shards
from recordgate.records.reader import Reader
from recordgate.records.shard import FILE_INDEX_BITS, Shard
from recordgate.records.stream import promised_compression
from recordgate.records.writing import compressing
from recordgate.report.model import Report
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.words import plural
from recordgate.validation.job import Validation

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


def copy_passing(job: Validation, found: Listing, folder: str, jobs: int | None) -> Copy:
    """Fills `folder` with the shards."""
    assert job.dataset
    shards = to_shards(job.dataset, found)
    total = Tally()
    progress = listener.get() or (lambda _: None)
    has_id = bool(job.contract and job.contract.id)
    progress(Progress(expected=sum(shard.size for shard in shards) * (1 + has_id)))
    with closing(Shuffle()) as keys:

        def consume(output: Output) -> None:
            if isinstance(output, Send):
                keys.add(output.key, output.value)
            elif isinstance(output, Tally):
                total.merge([output])
            else:
                progress(output)

        if has_id:
            for_each(shards, partial(_passing_ids, job), consume, jobs)
        repeats = _repeats(keys)
        for_each(shards, lambda s: _copy(job, s, repeats[s.number], folder), consume, jobs)
    Snapshot(found).require_unchanged()
    records, rejected = total.counts["records", None], total.counts["rejected"]
    note = f"Kept {records - rejected:,} of {plural(records, 'readable record')}."
    if rejected:
        note += f" The other {rejected:,} are in {REJECTED}/, each shard beside its reasons."
    notes = note, *sorted(tally_listing(found, None).notes)
    findings = [f for f in total.findings() if f.severity == "error"]
    name = job.contract and job.contract.name
    report = total.report(records=records, contract=name, files=len(shards), notes=notes)
    account = replace(report, findings=[replace(finding, hint="") for finding in findings])
    return Copy(account, {file.name: total.counts["kept", file.name] for file in found.files})


def _small_batches(job: Validation, reader: Reader) -> Iterator[_native.Batch]:
    """A tiny record can break every rule, so the more rules, the fewer records a batch."""
    rules = len(job.contract.keys) if job.contract else len(reader.shard.first_record)
    most = 1 + _FAULTS_A_BATCH // (1 + rules)
    for batch in reader:
        if len(batch) <= most:
            yield batch
            continue
        for start in range(0, len(batch), most):
            positions = range(start, min(start + most, len(batch)))
            records = [(batch.payload(i), batch.index(i), batch.offset(i)) for i in positions]
            yield _native.Batch(batch.format, records)


def _passing_ids(job: Validation, shard: Shard) -> Iterator[Output]:
    """A record that fails does not use up its id, so a good repeat of it stays."""
    check, reader = job.start_check(shard, explain=True), Reader(shard)
    for batch in _small_batches(job, reader):
        yield from check.add(batch)
        check.checker.drop_rows({shard.source + index for index in check.rejected})
        yield from (Send("join", *piece) for piece in check.checker.take_rows(shard.buckets))
        yield reader.progress()


def _repeats(keys: Shuffle) -> dict[int, _Indexes]:
    """By shard number, the records whose id an earlier record of the split has."""
    repeats: dict[int, _Indexes] = defaultdict(_Indexes)

    def collect(join: _native.KeyJoin) -> None:
        for location in join.repeats:
            number, index = divmod(location, 1 << FILE_INDEX_BITS)
            repeats[number].add(index)

    for bucket in keys.keys():  # noqa: SIM118 (not a dict)
        join = _native.KeyJoin(keep_all=True)
        for piece in keys.take(bucket):
            join.add(piece)
            collect(join)
        join.finish()
        collect(join)
    return repeats


@lru_cache(maxsize=1024)  # Most bad records share their reasons.
def _reason(code: str, feature: str | None) -> str:
    return json.dumps({"code": code, "feature": feature})


def _copy(job: Validation, shard: Shard, repeats: _Indexes, folder: str) -> Iterator[Output]:
    assert shard.name
    check, reader = job.start_check(shard, explain=True), Reader(shard)
    tally = reader.tally
    id = job.contract.id if job.contract else ()
    repeat = "duplicate-id", ",".join(id)
    with ExitStack() as files:

        def create(*path: str, compression: str | None = None) -> Callable[[bytes], object]:
            file = files.enter_context(storage.write_whole(os.path.join(folder, *path)))
            return files.enter_context(compressing(file, compression or reader.compression))

        keep = reject = explain = None
        for batch in _small_batches(job, reader):
            yield from check.add(batch)
            check.checker.take_rows(1)
            kept, rejected, reasons, repeated = [], [], [], []
            for position in range(len(batch)):
                index = batch.index(position)
                faults = check.rejected.get(index, [])
                if index in repeats:
                    faults = [*faults, repeat]
                    repeated.append(position)
                if not faults:
                    kept.append(batch.payload(position))
                    continue
                rejected.append(batch.payload(position))
                place = f'"record": {index}, "offset": {batch.offset(position)}'
                reasons.append(f'{{{place}, "findings": [{", ".join(starmap(_reason, faults))}]}}')
            if repeated:
                places = batch.places(id, repeated[:MAX_SAMPLES])
                detail = "an earlier record has the id"
                samples = (wording.at(at, shard.name, None, detail) for at in places)
                tally.add(*repeat, *samples, count=len(repeated))
            tally.counts["kept", shard.name] += len(kept)
            keep = keep or create(shard.name)
            keep(_native.frame(batch.format, kept))
            if rejected:
                reject = reject or create(REJECTED, shard.name)
                reject(_native.frame(batch.format, rejected))
                start = ",\n" if explain else "[\n"
                explain = explain or create(REJECTED, f"{shard.name}.json", compression="none")
                explain((start + ",\n".join(reasons)).encode())
                tally.counts["rejected"] += len(rejected)
            yield reader.progress()
        if explain:
            explain(b"\n]\n")
    if not os.path.getsize(copy := os.path.join(folder, shard.name)):
        # Nothing was kept, and zero bytes under a name like `.gz` would be a cut stream.
        with storage.write_whole(copy) as file, compressing(file, promised_compression(copy)):
            pass
    if shard.format == "RECORDIO" and reader.compression != "none" and tally.count("corrupt-data"):
        raise RecordgateError(
            f"cannot repair {shard.path}: its compressed stream is damaged, and RecordIO has no "
            "checksums to tell which records are intact"
        )
    yield tally.merge([check.finish()])
