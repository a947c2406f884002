"""Builds datasets and jobs from plain arguments, for the Python API, Beam and TFX alike."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from recordgate import storage
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES, positive
from recordgate.records import containers
from recordgate.records.containers.base import Container
from recordgate.records.discovery import Dataset
from recordgate.records.payloads import Payload
from recordgate.records.shard import Reading
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.diffing.job import Diff
    from recordgate.stats.job import Describing
    from recordgate.validation.job import Validation
    from recordgate.validation.python_checks import ChecksLike, SourceFile
    from recordgate.validation.record_check import RecordCheck

Names = str | Iterable[str]
Splits = Mapping[str, Names] | Sequence[str]
PAIR_MODES = ("id", "position", "content")
# On Beam, an uncompressed shard is split into ranges of this size.
RANGE_BYTES = 256 << 20


def names_of(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names or ()))


def _splits(split: Splits | None) -> tuple[tuple[str, str], ...]:
    if isinstance(split, Mapping):
        return tuple((name, glob) for name, globs in split.items() for glob in names_of(globs))
    pairs = []
    for item in names_of(split):
        name, _, glob = item.partition("=")
        if not name or not glob:
            raise RecordgateError(f'--split takes NAME=GLOB, not "{item}"')
        pairs.append((name, glob))
    return tuple(pairs)


def to_dataset(
    location: PathLike,
    pattern: Names | None = None,
    split: Splits | None = None,
    max_record_bytes: int = MAX_RECORD_BYTES,
    container: Container | None = None,
    *,
    format: str | None = None,
    payload: Payload | None = None,
) -> Dataset:
    if container and (format or payload):
        raise RecordgateError("--fg-config reads rows, so takes no --format, --message or --opaque")
    limit = min(positive("max_record_bytes", max_record_bytes), 1 << 40)
    return Dataset(
        os.fspath(location),
        names_of(pattern),
        _splits(split),
        format=format and containers.of_format(format).format,
        reading=Reading(limit, container, payload),
    )


def _default_id(datasets: Iterable[Dataset]) -> tuple[str, ...]:
    """That of either side's container, as far as its first shard's name tells."""
    for dataset in (dataset for dataset in datasets if not dataset.reading.container):
        with suppress(RecordgateError):  # The job will tell of it.
            for file in dataset.discover().files[:1]:
                format = dataset.format
                found = containers.of_format(format) if format else containers.guess(file.name)
                if found.default_id:
                    return found.default_id
    return ()


def _failures_path(failures: PathLike | None, in_memory: bool) -> str | None:
    if failures is None:
        return None
    if in_memory:
        raise RecordgateError("`failures` is for datasets in files; for records, use CheckRecords")
    from recordgate.report.failure_lines import clear_place

    return clear_place(failures)


def validation_job(
    dataset: Dataset | None,
    contract: Contract | None,
    *,
    keys_only: bool = False,
    checks: "ChecksLike | SourceFile | None" = None,
    max_pixels: int = MAX_PIXELS,
    failures: PathLike | None = None,
    on_beam: bool = False,
) -> "Validation":
    from recordgate.records.descriptions import is_description
    from recordgate.validation import python_checks, rules
    from recordgate.validation.job import Validation

    sources = python_checks.to_sources(checks)
    in_python = python_checks.functions_of(sources)
    for check in contract.checks if contract else ():
        if check.name in in_python:
            raise RecordgateError(f'a Python check and one of the contract are both "{check.name}"')
    if keys_only:
        if sources:
            raise RecordgateError("--keys-only runs no checks; give it or --checks, not both")
        # With only a description, such as a features.json, the dataset has no contract.
        is_built = contract is None or (contract.defaults and is_description(contract.name))
        contract = rules.keys_only(contract) if contract and not is_built else None
    return Validation(
        dataset=dataset,
        contract=contract,
        keys_only=keys_only,
        max_pixels=positive("max_pixels", max_pixels),
        python_checks=sources,
        failures=_failures_path(failures, dataset is None),
        in_memory=dataset is None,
        range_bytes=RANGE_BYTES if on_beam and dataset else None,
    )


def record_check(
    contract: Contract | None,
    *,
    split: str | None,
    checks: "ChecksLike | None",
    max_pixels: int,
    payload: Payload | None,
) -> "RecordCheck":
    """Logs the rules that it cannot apply."""
    from recordgate.validation.defaults import ANYTHING
    from recordgate.validation.record_check import RecordCheck

    check = RecordCheck(
        validation_job(None, contract or ANYTHING, checks=checks, max_pixels=max_pixels),
        split,
        payload,
    )
    check.warn_of_unchecked()
    return check


def statistics_job(dataset: Dataset | None, *, on_beam: bool = False) -> "Describing":
    """With no rule but that the records can be read."""
    from recordgate.stats.job import Describing
    from recordgate.validation.defaults import ANYTHING

    return Describing.beside(validation_job(dataset, ANYTHING, on_beam=on_beam))


def diff_job(
    datasets: tuple[Dataset, Dataset] | None,
    contract: Contract | None,
    *,
    pair: str | None = None,
    id: Names | None = None,
    ignore: Names | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    expect: PathLike | None = None,
    max_pixels: int = MAX_PIXELS,
    failures: PathLike | None = None,
    on_beam: bool = False,
) -> "Diff":
    from recordgate.diffing.by_key import KeyDiff
    from recordgate.diffing.by_position import PositionDiff
    from recordgate.diffing.tolerances import Tolerances

    rules = contract or Contract("")
    parts = names_of(id) or rules.id
    if not parts and pair in (None, "id"):
        parts = _default_id(datasets or ())
    if pair is None:
        pair = "id" if parts else "content" if datasets is None else "position"
    if pair not in PAIR_MODES:
        raise RecordgateError(f'--pair takes {", ".join(PAIR_MODES)}, not "{pair}"')
    if pair == "id" and not parts:
        raise RecordgateError("--pair id needs an id; give --id FEATURE, or `id` in the contract")
    if pair == "position" and datasets is None:
        raise RecordgateError("a PCollection has no order; pair its records by id or content")
    tolerances = Tolerances(rules, names_of(ignore), rtol, atol)
    job = (PositionDiff if pair == "position" else KeyDiff)(
        datasets=datasets,
        contract=contract,
        pair=pair,
        id=tuple(tolerances.renames.get(name, name) for name in parts),
        tolerances=tolerances,
        failures=_failures_path(failures, datasets is None),
        max_pixels=positive("max_pixels", max_pixels),
        in_memory=datasets is None,
        range_bytes=RANGE_BYTES if on_beam and datasets else None,
    )
    if expect is None:
        return job
    return job.expecting(os.fspath(expect), storage.read_text(os.fspath(expect)))
