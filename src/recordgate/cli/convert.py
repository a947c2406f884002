"""`convert`."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from recordgate.cli.dataset_flags import (
    Contract,
    contract_flags,
    input_files,
    reading_flags,
    rtp_flags,
    taking,
)
from recordgate.cli.flags import Html, Json, Junit
from recordgate.cli.output import check
from recordgate.errors import RecordgateError
from recordgate.storage import same_file


@taking(contract_flags, reading_flags, rtp_flags)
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
    contract: Contract = None,
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    **flags: Any,
) -> None:
    """Convert rows to TFRecord or RecordIO. If any row is bad, nothing is written."""
    from recordgate import recordio

    if out == "-":
        raise RecordgateError("convert writes a file, which appears whole; name one in place of -")
    if any(same_file(out, path) for path in (json, html, junit) if path):
        raise RecordgateError(f"{out} is the output; write the report somewhere else")
    inputs = [source, *input_files(contract, flags)]
    for name, columns in (("features", features), ("label", label)):
        if columns and columns[1:]:
            raise RecordgateError(f"--{name} takes one column; join several into a vector first")
        flags[name] = columns[0] if columns else None
    flags |= {"storage": storage, "dtype": dtype}
    check(
        lambda: recordio.convert(
            source, out, to=to, contract=contract, beam_args=context.obj, **flags
        ),
        inputs=inputs,
        json=json,
        html=html,
        junit=junit,
    )
