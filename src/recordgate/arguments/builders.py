"""Builds the jobs that validate, describe and diff datasets, from plain arguments."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from recordgate import formats, storage
from recordgate.arguments.options import Names
from recordgate.contract.model import Contract, Distinct
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.shards import read_for
from recordgate.errors import RecordgateError
from recordgate.formats.messages import Payload
from recordgate.formats.shard import Container
from recordgate.limits import MAX_PIXELS, positive
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.diffing.job import Diff
    from recordgate.matching.against import Against
    from recordgate.stats.job import Describing
    from recordgate.validation.job import Validation
    from recordgate.validation.python_checks import ChecksLike, SourceFile
    from recordgate.validation.record_check import RecordCheck

PAIR_MODES = ("id", "position", "content")
# On Beam, an uncompressed shard is split into ranges of this size.
RANGE_BYTES = 256 << 20


def names_of(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names or ()))


def _of_tars(datasets: Iterable[Dataset]) -> Container | None:
    """The container of tars if a side has them, going by the name of its first shard."""
    for dataset in (dataset for dataset in datasets if not dataset.reading.container):
        with suppress(RecordgateError):  # The job reports this error when it runs.
            for file in dataset.discover().files[:1]:
                format = dataset.format
                found = formats.of_format(format) if format else formats.guess(file.name)
                if found.has_members:
                    return found
    return None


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
    against: "Against | None" = None,
    on_beam: bool = False,
) -> "Validation":
    from recordgate.datasets.descriptions import is_description
    from recordgate.matching.against import NEEDS_DISTINCT
    from recordgate.validation import python_checks, rules
    from recordgate.validation.defaults.rules import DEFAULTS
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
    if against and keys_only:
        raise RecordgateError("--keys-only compares no records; give it or --against, not both")
    base = contract or DEFAULTS
    if against and against.feature and not base.distincts:  # It may have that name here too.
        rule = Distinct((against.feature,), by_default=True, most_repeats=1 << 62)
        contract = replace(base, distincts=(rule,))
    elif against and not (base.distincts or base.defaults):
        raise RecordgateError(NEEDS_DISTINCT)
    return Validation(
        against=against,
        dataset=dataset and read_for(dataset, contract or (Contract("") if keys_only else None)),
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
    payload: Payload | None,
    split: str | None,
    checks: "ChecksLike | None",
    max_pixels: int,
) -> "RecordCheck":
    """The check of single records. It logs a warning that names the rules that need a dataset."""
    from recordgate.validation.defaults.rules import ANYTHING
    from recordgate.validation.record_check import RecordCheck

    job = validation_job(None, contract or ANYTHING, checks=checks, max_pixels=max_pixels)
    check = RecordCheck(job, split, payload)
    check.warn_of_unchecked()
    return check


def statistics_job(
    dataset: Dataset | None, contract: Contract | None = None, *, on_beam: bool = False
) -> "Describing":
    """The job that computes statistics. It checks only that the records can be read."""
    from recordgate.stats.job import Describing
    from recordgate.validation.defaults.rules import ANYTHING

    job = validation_job(dataset, ANYTHING, on_beam=on_beam)
    if dataset:  # Statistics do not store a contract's kinds, so `drift` could not apply them.
        dataset = read_for(dataset, contract)
        dataset = replace(dataset, reading=replace(dataset.reading, numbers=()))
    return Describing.under(contract, replace(job, dataset=dataset))


def diff_job(
    datasets: tuple[Dataset, Dataset] | None,
    contract: Contract | None,
    *,
    pair: str | None = None,
    id: Names = None,
    ignore: Names = None,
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
    datasets = datasets and (read_for(datasets[0], contract), read_for(datasets[1], contract))
    tars = _of_tars(datasets or ()) if contract is None or not parts else None
    if tars and not parts and pair in (None, "id"):
        parts = tars.default_id
    if pair is None:
        pair = "id" if parts else "content" if datasets is None else "position"
    if pair not in PAIR_MODES:
        raise RecordgateError(f'--pair takes {", ".join(PAIR_MODES)}, not "{pair}"')
    if pair == "id" and not parts:
        raise RecordgateError("--pair id needs an id; give --id FEATURE, or `id` in the contract")
    if pair == "position" and datasets is None:
        raise RecordgateError("a PCollection has no order; pair its records by id or content")
    members = replace(datasets[0].reading, container=tars) if datasets and tars else None
    tolerances = Tolerances(rules, names_of(ignore), rtol, atol, members=members)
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
