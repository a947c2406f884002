"""Writes arrays as SageMaker Records in RecordIO frames, and converts datasets between formats."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from recordgate.api.runner import storage_flags
from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import CandidateOptions, ContractOptions, RtpOptions, ShardOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE, Contracts, beside, each_contract
from recordgate.conversion import encoding
from recordgate.conversion.arrays import Arrays
from recordgate.conversion.converter import Converter
from recordgate.conversion.options import Options, choose
from recordgate.conversion.pipeline import convert_dataset, convert_source
from recordgate.conversion.sources import refuse_as_output
from recordgate.errors import RecordgateError
from recordgate.formats.writing import frame_recordio
from recordgate.jobs.local import run_local
from recordgate.protos.sagemaker_pb2 import Record
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.storage import PathLike
from recordgate.storage.permissions import audience

__all__ = ["Record", "convert", "to_frames", "to_records", "write"]


class _Options(ContractOptions, ShardOptions, RtpOptions, CandidateOptions):
    """The reading options of `convert`."""


def to_records(
    features: Any, labels: Any = None, *, storage: str | None = None, dtype: str | None = None
) -> Iterator[Record]:
    """A Record for each row of a numpy array, a scipy sparse matrix or a list of lists.

    `storage` is "dense" or "sparse", and `dtype` is "float32" or "float64"; by default both are
    the source's. Raises RecordgateError at a value that a Record cannot hold, and warns after the
    last row if any were rounded.
    """
    options, source = Options(to="recordio", storage=storage, dtype=dtype), Arrays(features, labels)

    def records() -> Iterator[Record]:
        tally = Tally()
        survey = source.survey(options.wanted, tally)
        converter = Converter(options, choose(options, survey.columns), survey, tally)
        for block in converter.convert(source.blocks(None, tally)):
            yield from map(Record.FromString, encoding.to_records(block))
        if converter.failed:
            raise RecordgateError(str(tally.report(records=converter.count)))
        for loss in converter.caster.losses():
            warnings.warn(loss, stacklevel=2)

    return records()


def to_frames(records: Iterable[Record]) -> Iterator[bytes]:
    """The RecordIO frame of each Record, ours or the SageMaker SDK's. Joined, they are a file."""
    return (frame_recordio(record.SerializeToString(deterministic=True)) for record in records)


def write(
    out: PathLike,
    features: Any,
    labels: Any = None,
    *,
    to: str = "recordio",
    storage: str | None = None,
    dtype: str | None = None,
) -> Report:
    """Writes arrays, as `to_records` takes them, to one "recordio" or "tfrecord" file.

    The file appears whole or not at all. Raises RecordgateError if it was not written; the
    report's notes say what was rounded.
    """
    path = os.fspath(out)
    mapped = [array.filename for array in (features, labels) if isinstance(array, np.memmap)]
    sources = [os.fspath(name) for name in mapped if name and os.path.exists(name)]
    refuse_as_output(path, sources)
    options = Options(to=to, storage=storage, dtype=dtype, readers=audience(sources, path))
    report = convert_source(Arrays(features, labels), path, options, Tally())
    if not report.passed:
        raise RecordgateError(str(report))
    return report


@takes_options
def convert(
    source: PathLike,
    out: PathLike,
    *,
    to: str,
    features: str | None = None,
    label: str | None = None,
    storage: str | None = None,
    dtype: str | None = None,
    contract: Contracts | None = None,
    beam_args: Sequence[str] = (),
    **keywords: Unpack[_Options],
) -> Report:
    """Converts a file, a glob or a folder to one "recordio" or "tfrecord" file.

    Every flag of the command is a keyword argument. If the report did not pass, nothing was
    written. Raises RecordgateError if it cannot run.
    """
    inputs = Inputs(**keywords)
    with storage_flags(beam_args):
        dataset, rules = inputs.to_check(source, contract)
        wanted = Options(
            to=to,
            features=features,
            label=label,
            storage=storage,
            dtype=dtype,
            max_record_bytes=dataset.reading.max_record_bytes,
        )
        contracts = each_contract(contract)
        given = [*contracts, inputs.values["options"], inputs.values["schema"]]
        implied = [beside(dataset.home, name) for name in (CONTRACT_FILE, OPTIONS_FILE)]
        side_files = [*contracts, *implied, *inputs.files]
        return convert_dataset(
            dataset,
            os.fspath(out),
            wanted,
            validate=lambda: run_local(validation_job(dataset, rules)),
            has_contract=any(item is not None for item in given),
            has_own_contract=any(implied),
            side_files=[
                os.fspath(path) for path in side_files if isinstance(path, str | os.PathLike)
            ],
        )
