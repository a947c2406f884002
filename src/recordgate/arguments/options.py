"""Declares, once, the options that say how to read a dataset and how to compare two.

A line here becomes a keyword of each function and Beam transform that takes its group, and a flag
of each such command. `inputs.py` acts on the values.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated, TypedDict

from recordgate.arguments.signatures import Flag
from recordgate.contract.options import OptionsLike
from recordgate.formats.rtp import Listed
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.storage import PathLike

# The flag of an option with one of these two types may be repeated.
Names = str | Iterable[str] | None
Splits = Mapping[str, str | Iterable[str]] | Sequence[str] | None
Text = str | None
File = PathLike | None
Fields = Listed | None
_rtp = partial(Flag, heading="EasyRec RTP rows")
_diff = partial(Flag, heading="Comparing")


class ContractOptions(TypedDict, total=False):
    options: Annotated[
        OptionsLike | None, Flag("FILE", "The generator's options: .pbtxt, .pb, .json or .yaml.")
    ]
    schema: Annotated[
        File,
        Flag(
            "FILE",
            "A TFDV schema, TFDS features.json or label map, as a layer under the contract.",
        ),
    ]


class ShardOptions(TypedDict, total=False):
    pattern: Annotated[Names, Flag("GLOB", "Which files of a folder are shards. Repeatable.")]
    split: Annotated[Splits, Flag("NAME=GLOB", "Put these shards in this split. Repeatable.")]
    config: Annotated[Text, Flag("NAME", "Which config of a Hugging Face dataset to read.")]
    max_record_bytes: Annotated[int, Flag("N", "Refuse a larger record.", MAX_RECORD_BYTES)]


class FormatOptions(ShardOptions, total=False):
    format: Annotated[
        Text,
        Flag(
            "FORMAT",
            "The shards of a folder: tfrecord, recordio, arrayrecord, parquet, arrow, jsonl or "
            "webdataset.",
        ),
    ]


class MessageOptions(TypedDict, total=False):
    message: Annotated[Text, Flag("NAME", "The records' protobuf type, if it is not Example.")]
    descriptors: Annotated[File, Flag("FILE", "A FileDescriptorSet that defines that type.")]
    opaque: Annotated[
        bool, Flag("", "The records are any bytes, as the one feature `payload`.", False)
    ]


class RtpOptions(TypedDict, total=False):
    fg_config: Annotated[File, _rtp("FILE", "Read rows, described by this fg.json.")]
    selected_cols: Annotated[Fields, _rtp("LIST", "The label columns, then the features column.")]
    rtp_layout: Annotated[
        Text, _rtp("LAYOUT", "Positional (the default), keyed-line or keyed-column.")
    ]
    label_fields: Annotated[Fields, _rtp("LIST", "The labels' names; by default fg.json's.")]
    effective_fields: Annotated[
        Fields, _rtp("LIST", "Keep only these fields, in a serving request's order.")
    ]
    unfiltered_requests: Annotated[
        bool, _rtp("", "Requests hold the ineffective fields too.", False)
    ]
    rtp_separator: Annotated[Text, _rtp("CHAR", "Between columns; ';' by default.")]
    field_separator: Annotated[Text, _rtp("CHAR", r"Between positional fields; \x02 by default.")]
    value_separator: Annotated[Text, _rtp("CHAR", r"Between positional values; \x03 by default.")]


class CandidateOptions(TypedDict, total=False):
    candidate_fg_config: Annotated[File, _rtp("FILE", "The candidate's fg.json, if it differs.")]
    candidate_selected_cols: Annotated[
        Fields, _rtp("LIST", "The candidate's columns; 0 for requests.")
    ]
    candidate_rtp_layout: Annotated[Text, _rtp("LAYOUT", "The candidate's layout, if it differs.")]


class ComparisonOptions(TypedDict, total=False):
    pair: Annotated[
        Text, _diff("MODE", "id, position or content; id if there is one, else position.")
    ]
    id: Annotated[Names, _diff("FEATURE", "A feature that identifies a record.")]
    ignore: Annotated[Names, _diff("GLOB", "Features to leave out.")]
    rtol: Annotated[float | None, _diff("X", "Relative tolerance: 1e-5; of doubles, 1e-12.")]
    atol: Annotated[float | None, _diff("X", "Absolute tolerance: 1e-8; of doubles, 1e-15.")]
    expect: Annotated[File, _diff("FILE", "Pass if just the changes in this file were made.")]


class SliceOptions(TypedDict, total=False):
    slice: Annotated[
        Names, Flag("FEATURE", "Also take the records of each of its values alone. Repeatable.")
    ]


class AgainstOptions(TypedDict, total=False):
    against: Annotated[
        File, Flag("DATASET", "Also look for leaks into this dataset, such as a benchmark.")
    ]
    against_feature: Annotated[
        Text, Flag("NAME", "The feature to compare there, if its name differs.")
    ]


class RecordOptions(ContractOptions, MessageOptions):
    """For checking records that are in memory."""


class DatasetOptions(FormatOptions, MessageOptions):
    """For reading files. Beam transforms take these, and do not read RTP rows."""


class ReadingOptions(DatasetOptions, RtpOptions):
    """For reading any dataset with no contract, as `stats` and `infer` do."""


class CheckOptions(ContractOptions, ReadingOptions):
    """For reading any dataset with its contract."""


class SlicedOptions(CheckOptions, SliceOptions):
    """For `validate`, `stats` and `drift`."""


class DiffOptions(ComparisonOptions, CheckOptions, CandidateOptions):
    """For reading two datasets, and comparing them."""


class RepairOptions(CheckOptions, AgainstOptions):
    """For `repair`."""


class ValidateOptions(SlicedOptions, AgainstOptions):
    """For `validate`."""


class AllOptions(DiffOptions, SliceOptions, AgainstOptions):
    """Every option."""
