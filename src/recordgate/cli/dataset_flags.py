"""Flags of the commands that read datasets. A command passes them on with `keywords`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Context, Option

Dataset = Annotated[str, Argument(help="A file, a quoted glob or a folder; local, gs:// or s3://.")]
Contract = Annotated[
    list[str] | None,
    Option(
        metavar="FILE",
        help="A contract or preset:NAME, in place of the dataset's contract.pbtxt. "
        "Repeat it for layers, the last on top.",
    ),
]
Options = Annotated[
    str | None, Option(metavar="FILE", help="The generator's options: .pbtxt, .json or .yaml.")
]
Schema = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="A TFDV schema, TFDS features.json or label map, as a layer under the contract.",
    ),
]
Checks = Annotated[
    list[str] | None,
    Option(metavar="FILE.py", help="Also run this file's functions named check_NAME. Repeatable."),
]
Pattern = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Which files of a folder are shards. Repeatable.")
]
Split = Annotated[
    list[str] | None,
    Option(metavar="NAME=GLOB", help="Put these shards in this split. Repeatable."),
]
MaxRecordBytes = Annotated[int, Option(metavar="N", min=1, help="Refuse a larger record.")]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help="The shards of a folder: tfrecord, recordio, arrayrecord, parquet or webdataset.",
    ),
]
Message = Annotated[
    str | None, Option(metavar="NAME", help="The records' protobuf type, if it is not Example.")
]
Descriptors = Annotated[
    str | None, Option(metavar="FILE", help="A FileDescriptorSet that defines that type.")
]
Opaque = Annotated[
    bool, Option("--opaque", help="The records are any bytes, as the one feature `payload`.")
]

_rtp = partial(Option, rich_help_panel="EasyRec RTP rows")
FgConfig = Annotated[str | None, _rtp(metavar="FILE", help="Read rows, described by this fg.json.")]
SelectedCols = Annotated[
    str | None, _rtp(metavar="LIST", help="The label columns, then the features column.")
]
RtpLayout = Annotated[
    str | None,
    _rtp(metavar="LAYOUT", help="Positional (the default), keyed-line or keyed-column."),
]
LabelFields = Annotated[
    str | None, _rtp(metavar="LIST", help="The labels' names; by default fg.json's.")
]
EffectiveFields = Annotated[
    str | None,
    _rtp(metavar="LIST", help="Keep only these fields, in a serving request's order."),
]
UnfilteredRequests = Annotated[
    bool,
    _rtp("--unfiltered-requests", help="Requests hold the ineffective fields too."),
]
RtpSeparator = Annotated[str | None, _rtp(metavar="CHAR", help="Between columns; ';' by default.")]
FieldSeparator = Annotated[
    str | None, _rtp(metavar="CHAR", help=r"Between positional fields; \x02 by default.")
]
ValueSeparator = Annotated[
    str | None, _rtp(metavar="CHAR", help=r"Between positional values; \x03 by default.")
]
CandidateFgConfig = Annotated[
    str | None, _rtp(metavar="FILE", help="The candidate's fg.json, if it differs.")
]
CandidateSelectedCols = Annotated[
    str | None, _rtp(metavar="LIST", help="The candidate's columns; 0 for requests.")
]
CandidateRtpLayout = Annotated[
    str | None, _rtp(metavar="LAYOUT", help="The candidate's layout, if it differs.")
]


def keywords(context: Context) -> dict[str, Any]:
    """The command's arguments as the Python API takes them: all but the files for its report."""
    reports = "json", "html", "junit", "markdown"
    own = {name: value for name, value in context.params.items() if name not in reports}
    return own | {"beam_args": context.obj}


def input_files(context: Context) -> list[str | None]:
    """What the command reads, which no report may replace."""
    given = context.params.get
    configs = map(given, ("fg_config", "candidate_fg_config"))
    named = ("dataset", "source", "control", "candidate", "options", "schema")
    unmarked = (path and path.removeprefix("!") for path in configs)
    repeated = (path for name in ("contract", "checks") for path in given(name) or ())
    return [*map(given, (*named, "expect", "descriptors")), *unmarked, *repeated]
