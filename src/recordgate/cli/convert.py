"""`convert`."""

from typing import Annotated

from typer import Argument, Context, Option

from recordgate.cli import dataset_flags as flags
from recordgate.cli.flags import Html, Json, Junit, Markdown
from recordgate.cli.output import check
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.storage import same_file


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
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    markdown: Markdown = None,
    options: flags.Options = None,
    schema: flags.Schema = None,
    pattern: flags.Pattern = None,
    split: flags.Split = None,
    max_record_bytes: flags.MaxRecordBytes = MAX_RECORD_BYTES,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Convert rows to TFRecord or RecordIO. If any row is bad, nothing is written."""
    from recordgate import recordio

    if out == "-":
        raise RecordgateError("convert writes a file, which appears whole; name one in place of -")
    if any(same_file(out, path) for path in (json, html, junit, markdown) if path):
        raise RecordgateError(f"{out} is the output; write the report somewhere else")
    keywords = flags.keywords(context)
    for name, columns in (("features", features), ("label", label)):
        if columns and columns[1:]:
            raise RecordgateError(f"--{name} takes one column; join several into a vector first")
        keywords[name] = columns[0] if columns else None
    inputs = flags.input_files(context)
    check(
        lambda: recordio.convert(**keywords),
        inputs=inputs,
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
    )
