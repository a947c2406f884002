"""Copies the records that pass, in the same layout and compression, and sets the rest aside."""

import json
import os
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from recordgate import _native, storage
from recordgate.errors import RecordgateError
from recordgate.jobs import Output, Progress, Send
from recordgate.jobs.local import for_each, listener
from recordgate.jobs.spill import Shuffle
from recordgate.records import wording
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


def copy_passing(job: Validation, found: Listing, folder: str, jobs: int | None) -> Report:
    """Fills `folder`, and returns the findings that made it leave records out."""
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
        for_each(
            shards, lambda s: _copy(job, s, set(repeats.get(s.number, ())), folder), consume, jobs
        )
    records, rejected = total.counts["records", None], total.counts["rejected"]
    note = f"Kept {records - rejected:,} of {plural(records, 'readable record')}."
    if rejected:
        note += f" The other {rejected:,} are in {REJECTED}/, each shard beside its reasons."
    notes = note, *sorted(tally_listing(found, None).notes)
    findings = [f for f in total.findings() if f.severity == "error"]
    name = job.contract and job.contract.name
    report = total.report(records=records, contract=name, files=len(shards), notes=notes)
    return replace(report, findings=[replace(finding, hint="") for finding in findings])


def _passing_ids(job: Validation, shard: Shard) -> Iterator[Output]:
    """A record that fails does not use up its id, so a good repeat of it stays."""
    check, reader = job.start_check(shard, explain=True), Reader(shard)
    for batch in reader:
        yield from check.add(batch)
        check.checker.drop_rows({shard.source + index for index in check.rejected})
        yield from (Send("join", *piece) for piece in check.checker.take_rows(shard.buckets))
        yield reader.progress()


def _repeats(keys: Shuffle) -> dict[int, "array[int]"]:
    """By shard number, the indexes of the records whose id an earlier record of the split has."""
    repeats: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for bucket in keys.keys():  # noqa: SIM118 (not a dict)
        join = _native.KeyJoin(keep_all=True)
        for piece in keys.take(bucket):
            join.add(piece)
        join.finish()
        for location in join.repeats:
            number, index = divmod(location, 1 << FILE_INDEX_BITS)
            repeats[number].append(index)
    return repeats


def _copy(job: Validation, shard: Shard, repeats: set[int], folder: str) -> Iterator[Output]:
    assert shard.name
    check, reader = job.start_check(shard, explain=True), Reader(shard)
    tally = reader.tally
    id = job.contract.id if job.contract else ()
    with ExitStack() as files:

        def create(*path: str, compression: str | None = None) -> Callable[[bytes], object]:
            file = files.enter_context(storage.write_whole(os.path.join(folder, *path)))
            return files.enter_context(compressing(file, compression or reader.compression))

        keep = reject = explain = None
        for batch in reader:
            yield from check.add(batch)
            check.checker.take_rows(1)
            kept, rejected, reasons = [], [], []
            for position in range(len(batch)):
                index = batch.index(position)
                if index in repeats:
                    check.rejected[index].append(("duplicate-id", ",".join(id)))
                    _add_repeat(tally, shard, batch, position, id)
                if index in check.rejected:
                    rejected.append(batch.payload(position))
                    why = [{"code": code, "feature": name} for code, name in check.rejected[index]]
                    reasons.append(
                        {"record": index, "offset": batch.offset(position), "findings": why}
                    )
                else:
                    kept.append(batch.payload(position))
            keep = keep or create(shard.name)
            keep(_native.frame(batch.format, kept))
            if rejected:
                reject = reject or create(REJECTED, shard.name)
                reject(_native.frame(batch.format, rejected))
                start = ",\n" if explain else "[\n"
                explain = explain or create(REJECTED, f"{shard.name}.json", compression="none")
                explain((start + ",\n".join(map(json.dumps, reasons))).encode())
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


def _add_repeat(
    tally: Tally, shard: Shard, batch: _native.Batch, position: int, id: tuple[str, ...]
) -> None:
    feature = ",".join(id)
    places = (
        batch.places(id, [position]) if tally.count("duplicate-id", feature) < MAX_SAMPLES else []
    )
    samples = (
        wording.at(place, shard.name, None, "an earlier record has the id") for place in places
    )
    tally.add("duplicate-id", feature, *samples)
