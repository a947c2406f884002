"""One conversion: from a source, through the checks, to a file that appears only if they pass."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from recordgate.contract.model import Contract
from recordgate.conversion import encoding
from recordgate.conversion.blocks import BlockSource
from recordgate.conversion.converter import Converter
from recordgate.conversion.options import Columns, Options, choose, require
from recordgate.conversion.records import INDICES, SHAPE, Records
from recordgate.conversion.sources import find_files, refuse_as_output, refuse_to_replace
from recordgate.conversion.tables import Tables
from recordgate.conversion.values import Survey
from recordgate.datasets.changes import Snapshot
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.listing import Listings, tally_listing
from recordgate.datasets.shards import read_for, to_shards
from recordgate.errors import RecordgateError
from recordgate.formats.framed import RECORDIO, TFRECORD
from recordgate.formats.writing import compressing
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote
from recordgate.storage.permissions import audience, write_for

_CONTAINERS = {"tfrecord": TFRECORD, "recordio": RECORDIO}
_ENDINGS = {"TFRecord": r"\.tfrec\w*(\.gz)?$", "RecordIO": r"\.(pbr|recordio)(\.gz)?$"}
_NOTHING = "Nothing was written."


def convert_dataset(
    dataset: Dataset,
    out: str,
    options: Options,
    *,
    validate: Callable[[], Report],
    has_contract: bool,
    has_own_contract: bool,
    side_files: Iterable[str],
) -> Report:
    """`validate` checks records, and Parquet with a contract. `side_files` are its other inputs."""
    found, table_format = find_files(dataset)
    refuse_as_output(out, [*(file.path for file in found.files), *side_files, dataset.location])
    refuse_to_replace(out, _CONTAINERS[options.to])
    options = replace(options, readers=audience((file.path for file in found.files), out))
    is_checked = not table_format or (
        table_format == "Parquet" and (has_contract or has_own_contract)
    )
    if has_contract and not is_checked:
        raise RecordgateError(f"a contract is for records, not {table_format}; validate OUT")
    checked = validate() if is_checked else None
    if checked is not None and not checked.passed:
        return replace(checked, notes=(_NOTHING, *checked.notes))
    if table_format:
        tables = Tables(found.files, table_format, options.max_record_bytes)
        report = convert_source(tables, out, options, tally_listing(found, None))
    else:
        tally = Tally()
        tally[Listings].snapshots[None] = Snapshot(found)
        shards = to_shards(read_for(dataset, Contract("")), found)  # A tar's JSON stays as it is.
        report = _convert_records(Records(shards), out, options, tally)
    if checked is not None:
        findings = {(f.severity, f.code, f.feature or ""): f for f in report.findings}
        findings |= {(f.severity, f.code, f.feature or ""): f for f in checked.findings}
        report = replace(
            checked, findings=[findings[key] for key in sorted(findings)], notes=report.notes
        )
    splits = sorted({file.split for file in found.files if file.split})
    if report.passed and len(splits) > 1:
        joined = (
            f"The splits {listing(splits)} are now in one file. Convert each to keep them apart."
        )
        report = replace(report, notes=(*report.notes, joined))
    return report


def _convert_records(records: Records, out: str, options: Options, tally: Tally) -> Report:
    same = records.parser == _CONTAINERS[options.to].parser
    reshaped = options.features is not None or options.storage or options.dtype
    if reshaped or not (same or options.to == "tfrecord"):
        return convert_source(records, out, options, tally)
    if options.label is not None:
        require("--label", options.label, records.survey([options.label], tally).columns)
    if not same:
        return _convert_rows(records, None, Survey(), out, options, tally)
    runs = (list(map(b.payload, range(len(b)))) for _, b in records.batches(tally))
    count = _write(runs, out, options, tally)
    return _report(tally, count, out, options, [])


def convert_source(source: BlockSource, out: str, options: Options, tally: Tally) -> Report:
    """Converts the features and the label."""
    survey = source.survey(options.wanted, tally)
    if _has_errors(tally):
        return tally.report(notes=(_NOTHING,))
    columns = choose(options, survey.columns)
    for name in columns.names:
        if name + INDICES in survey.columns and not survey.laid_out:
            raise RecordgateError(
                f"{quote(name + INDICES)} suggests that {quote(name)} is sparse, and only TFRecord "
                "is read that way; store a Spark ML vector or a scipy matrix, or drop that column"
            )
    return _convert_rows(source, columns, survey, out, options, tally)


def _convert_rows(
    source: BlockSource,
    columns: Columns | None,
    survey: Survey,
    out: str,
    options: Options,
    tally: Tally,
) -> Report:
    converter = Converter(options, columns, survey, tally)
    encode = encoding.to_records if options.to == "recordio" else encoding.to_examples
    blocks = converter.convert(source.blocks(columns.names if columns else None, tally))
    _write(map(encode, blocks), out, options, tally)
    notes = [*converter.caster.losses(), *converter.notes()]
    if columns:
        endings = ("", INDICES, SHAPE) if survey.laid_out else ("",)
        used = {name + ending for name in columns.names for ending in endings}
        if left := sorted(survey.columns - used):
            unlabelled = "" if columns.label else " The rows have no label; --label names one."
            notes.append(f"Columns left out: {listing(left, most=10)}.{unlabelled}")
    return _report(tally, converter.count, out, options, notes)


class _Abandoned(RecordgateError):
    """Leaves the block that writes the output, so that it never appears."""


def _write(runs: Iterable[list[bytes]], out: str, options: Options, tally: Tally) -> int:
    """Returns how many records there were. Reading `runs` adds their findings to `tally`."""
    count = 0
    compression = "gzip" if out.lower().endswith(".gz") else "none"
    try:
        with write_for(options.readers, out) as file, compressing(file, compression) as write:
            for run in runs:
                write(_CONTAINERS[options.to].frame(run))
                count += len(run)
            if not count and not _has_errors(tally):
                tally.add("empty-dataset", None, Sample(detail="the source has no rows"))
            if _has_errors(tally):
                raise _Abandoned
            if snapshot := tally[Listings].snapshots.get(None):
                snapshot.require_unchanged()
            if refuse_to_replace(out, _CONTAINERS[options.to]):
                tally.notes.add("It replaced the file that was there.")
    except _Abandoned:
        pass
    return count


def _has_errors(tally: Tally) -> bool:
    return any(finding.severity == ERROR for finding in tally.findings())


def _report(tally: Tally, count: int, out: str, options: Options, notes: list[str]) -> Report:
    if _has_errors(tally):
        return tally.report(records=count, notes=(_NOTHING,))
    written = plural(count, f"{_CONTAINERS[options.to].name} record")
    wrote = f"Wrote {written} to {os.path.basename(out)}."
    other = next(container.name for to, container in _CONTAINERS.items() if to != options.to)
    if re.search(_ENDINGS[other], out.lower()):
        tally.notes.add(f"Its name says {other}, which it is not.")
    report = tally.report(records=count)
    return replace(report, notes=(wrote, *report.notes, *notes))
