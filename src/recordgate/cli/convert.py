"""`recordgate convert`, which writes a dataset as one TFRecord or RecordIO file."""

from typing import Annotated

from typer import Argument, Context, Option

from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ContractOptions, RtpOptions, ShardOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.output import check
from recordgate.errors import RecordgateError
from recordgate.report.model import Report
from recordgate.storage import same_file


class _Options(ContractOptions, ShardOptions, RtpOptions):
    """The reading options of `convert`."""


def convert(
    context: Context,
    source: Annotated[
        str,
        Argument(help="A file, glob or folder of Parquet, .npz, .npy, TFRecord, RecordIO or RTP."),
    ],
    out: Annotated[str, Argument(help="One file; gzip if its name ends in .gz.")],
    to: Annotated[str, Option(metavar="FORMAT", help="tfrecord or recordio.")],
    features: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The features column; `features` by default."),
    ] = None,
    label: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The label; by default `label`, if there is one."),
    ] = None,
    storage: Annotated[
        str | None, Option(metavar="FORM", help="Write the features dense or sparse.")
    ] = None,
    dtype: Annotated[
        str | None, Option(metavar="TYPE", help="Write every number as float32 or float64.")
    ] = None,
    contract: flags.Contract = None,
    *,
    reports: flags.Reports,
    **keywords: Unpack[_Options],
) -> None:
    """Convert rows to TFRecord or RecordIO. If any row is bad, nothing is written."""
    from recordgate import recordio

    if out == "-":
        raise RecordgateError("convert writes a file, which appears whole; name one in place of -")
    if any(same_file(out, path) for path in reports if path):
        raise RecordgateError(f"{out} is the output; write the report somewhere else")
    for name, columns in (("features", features), ("label", label)):
        if columns and columns[1:]:
            raise RecordgateError(f"--{name} takes one column; join several into a vector first")

    def run() -> Report:
        return recordio.convert(
            source,
            out,
            to=to,
            features=features[0] if features else None,
            label=label[0] if label else None,
            storage=storage,
            dtype=dtype,
            contract=contract,
            beam_args=context.obj,
            **keywords,
        )

    check(run, reports, [source, *(contract or ()), *Inputs(**keywords).files])
