"""Every finding code. docs/findings.md is checked against this table."""

from typing import NamedTuple

ERROR = "error"
WARNING = "warning"
# A trainer cannot read past these, so nothing can accept them.
DAMAGE = (
    *("corrupt-data", "truncated-file", "unparsable-record", "bad-tensor", "missing-shard"),
    *("mixed-formats", "count-mismatch", "empty-dataset", "empty-split", "empty-file"),
    *("unsupported-format", "unread-file"),
)


class Code(NamedTuple):
    meaning: str
    hint: str
    unit: str = "record"  # What `count` counts.
    severity: str = ERROR


_REGENERATE = "Fix the generator, or drop these records with `recordgate repair`."
_INTENDED = "If the change is intended, `diff --write-expect FILE` describes it for review."
_REPARTITION = "Partition the graph again, and keep the files of one run together."

# fmt: off
CODES: dict[str, Code] = {
    # Files and framing
    "corrupt-data": Code(
        "A bad checksum, frame or compressed stream.",
        "Copy or regenerate the file, or keep its good records with `recordgate repair`.",
        "place"),
    "truncated-file": Code(
        "A file that ends early, even if only its gzip trailer is cut.",
        "A write or copy stopped early. Copy or regenerate the file.", "file"),
    "unparsable-record": Code(
        "An intact frame whose payload is not the expected message.",
        "If the writer serializes another message type than Example, give --message NAME "
        "--descriptors FILE, or --opaque for any bytes. If not, fix the writer."),
    "unknown-field": Code(
        "A message has a field that its descriptor lacks. The feature is `#` and its number.",
        "Give the writer's own descriptors, and check that --message names the right type.",
        severity=WARNING),
    "scattered-sample": Code(
        "The files of one WebDataset key lie apart in a shard, or the key is used twice.",
        "Write each key's files together, as `tar --sort=name` does."),
    "empty-dataset": Code(
        "No records at all.",
        "Check the path. RTP rows need --fg-config, and graphs and videos have their own "
        "commands.", "dataset"),
    "empty-split": Code(
        "A split whose shards hold no record, or one that is required and has no shard.",
        "Generate the split, or say which files are in it with --split NAME=GLOB.", "split"),
    "missing-shard": Code(
        "A gap in the numbers of shards, or a shard that a side file lists is absent.",
        "Wait for the writer to finish, or copy the missing shards.", "file"),
    "unread-file": Code(
        "A file holds records of the dataset's format, and is not named as a shard.",
        "Rename it as the shards are named, move it out, or name the shards with --pattern.",
        "file"),
    "mixed-formats": Code(
        "A shard in another format than the dataset's first.",
        "Move the shard out, or leave it out with --pattern.", "file"),
    "mixed-compression": Code(
        "The TFRecord shards of one split differ in compression. A warning for RecordIO.",
        "Compress them alike: a trainer is told one compression for all of a split.", "split"),
    "mixed-schemas": Code(
        "Shards store different columns, types or class names. A warning for a feature that is "
        "in every record of one shard, and in none of another of its split.",
        "Write every shard with one version of the generator.", "file"),
    "empty-file": Code(
        "A shard with no records.",
        "Beam writes such shards. If you expected records, check the writer.", "file", WARNING),
    "not-checked": Code(
        "A rule that could not apply, such as `group` with one split.",
        "Check this another way, or remove the rule.", "rule", WARNING),
    # Structure
    "empty-record": Code("A record with no feature.", _REGENERATE),
    "missing-feature": Code(
        "A required feature is absent.",
        "Write the feature, or mark it `optional: true` in the contract."),
    "unexpected-feature": Code(
        "A feature that the contract does not list, or forbids in this split.",
        "Stop writing the feature, or list it in the contract."),
    "wrong-kind": Code(
        "A feature holds another kind of value.",
        "Write the expected kind, or change `kind` in the contract."),
    "wrong-length": Code(
        "A feature holds too few or too many values.",
        "Write the expected number of values, or change the length in the contract."),
    # Values
    "non-finite": Code("A NaN or an infinity.", _REGENERATE),
    "out-of-range": Code(
        "A value below `min` or above `max`.",
        "Fix the values, or widen `min` and `max` in the contract."),
    "not-allowed": Code(
        "A value that is not in `allowed`.",
        "Fix the values, or add them to `allowed` in the contract."),
    "length-mismatch": Code("Features in a `same_length` rule differ in length.", _REGENERATE),
    "undecodable": Code("An encoded image, sound or tensor that cannot be decoded.", _REGENERATE),
    "wrong-shape": Code("An image, sound, tensor or list has another shape.", _REGENERATE),
    "check-failed": Code(
        "A record for which a check does not hold. The finding's feature is the check's name.",
        "Fix the generator, correct the check, or give it a `budget` in the contract."),
    # Across records
    "low-presence": Code(
        "An optional feature is in fewer of a split's records than `min_presence`.",
        "Find out why the feature is missing, or lower `min_presence`.", "split"),
    "wrong-count": Code(
        "A split or the dataset has more or fewer records than its `size` allows.",
        "Check that the generator read all of its input, and once; or change `size`.", "rule"),
    "duplicate-record": Code(
        "A record beyond the first with the same content, or `distinct` features, in one split.",
        "Look for input that was read twice, or keep the first of each with `recordgate repair`."),
    "leaked-record": Code(
        "A record whose content, or `distinct` features, another split has too. It counts in every "
        "split but the largest that holds it.",
        "Remove duplicates before you assign splits, or drop one side of each with "
        "`recordgate repair --drop-leaks-from SPLIT`."),
    "conflicting-labels": Code(
        "A record that matches an earlier one in its `distinct` features, and has another `label`.",
        "Decide which label is right, and correct or drop the other record.", "record", WARNING),
    "unseen-label": Code(
        "A class of the `label` that is in another split and not in `train`.",
        "Check that the splits spell and number their classes alike, or split within each class.",
        "value"),
    "unshuffled": Code(
        "`train` is so sorted by its `label` that a shuffle buffer would not mix it.",
        "Shuffle the records before you write them.", "rule", WARNING),
    "duplicate-id": Code(
        "A record beyond the first with one id in one split.",
        "Make the ids unique, or keep the first of each with `recordgate repair`."),
    "split-leak": Code(
        "An id, or a value of a `group` feature, is in more than one split.",
        "Assign splits by this feature, so that evaluation sees only unseen data.", "value"),
    # Diff
    "only-in-control": Code(
        "A control record without a partner.",
        "Find out why the candidate lacks these records, or pair another way with --pair."),
    "only-in-candidate": Code(
        "A candidate record without a partner.",
        "Find out why the control lacks these records, or pair another way with --pair."),
    "split-changed": Code(
        "A record's partner is in another split.",
        "Assign splits by a stable id (in ExampleGen, set `partition_feature_name`).", "pair"),
    "feature-removed": Code("A feature is only in the control or baseline.", _INTENDED, "pair"),
    "feature-added": Code("A feature is only in the newer data.", _INTENDED, "pair"),
    "kind-differs": Code("A feature changed kind.", _INTENDED, "pair"),
    "shape-differs": Code("A feature changed length or decoded shape.", _INTENDED, "pair"),
    "values-differ": Code(
        "A feature's values differ by more than its tolerance.", _INTENDED, "pair"),
    # Drift
    "drifted": Code(
        "A feature's values or lengths moved by more than `max_distance`, or a share of them "
        "threefold. Or its times are from before the baseline's.",
        "Find out what changed upstream.", "split"),
    "presence-changed": Code(
        "The share of records that hold a feature moved by more than `max_distance`, or threefold.",
        "Find out what changed upstream.", "split"),
    "crept": Code(
        "A feature is like its baseline, and has drifted from the oldest span.",
        "Look at its trend on the page of --html, and find out what is slowly changing.",
        "split", WARNING),
    "repeated-span": Code(
        "Nearly every record is in earlier spans too. The `drift` command only warns.",
        "Check that the generator read the new input, and not an earlier day's.", "span"),
    "size-changed": Code(
        "A split or a slice grew or shrank past its ratio to the baseline, or is gone.",
        "Check that the generator read all of its input, or set `size { min_ratio: ... }`.",
        "split"),
    # RecordIO
    "bad-tensor": Code(
        "A RecordIO value is unset, or its values, keys and shape contradict each other.",
        _REGENERATE),
    "multi-part-record": Code(
        "A RecordIO record is written in several frames.",
        "The SageMaker SDKs and the XGBoost container cannot read these; "
        "`recordgate repair` rewrites them whole.", severity=WARNING),
    # RTP rows
    "wrong-column-count": Code(
        "An RTP row has too few or too many columns.",
        "Look for the column separator inside a value, and check --selected-cols."),
    "wrong-field-count": Code(
        "A positional RTP row does not have one field for each feature of fg.json.",
        "Use the fg.json that generated the rows, and look for the separator inside a value."),
    "malformed-row": Code(
        "A keyed RTP row does not split into keys and values.",
        "Look for an empty value or a separator inside one, and check --rtp-layout."),
    # Graph partitions
    "missing-file": Code(
        "A file or folder that the dataset needs is absent.",
        "Copy the dataset again, or correct the path that names the file.", "file"),
    "unsupported-format": Code(
        "A file is in a format that recordgate does not read, such as Avro or a pickle.",
        "Save it in a supported format.", "file"),
    "bad-metadata": Code(
        "Metadata contradicts itself, or the data that it describes.",
        "Write the metadata and the data in one run.", "fault"),
    "wrong-dtype": Code("A graph field or feature has the wrong dtype.", _REPARTITION, "partition"),
    "missing-format": Code(
        "A partition does not store the graph in a format asked for.",
        "Partition again with that format in `graph_formats`.", "partition"),
    "bad-graph": Code(
        "A partition's indices are out of range, or its stored formats disagree.",
        _REPARTITION, "fault"),
    "count-mismatch": Code(
        "A shard has another number of records than its metadata says; or a partition, of nodes, "
        "edges or feature rows. Also a shard that an earlier run left, as its number shows.",
        _REPARTITION, "file"),
    "wrong-partition": Code(
        "A node or edge is outside its partition's range or type, or its assigned partition.",
        _REPARTITION, "item"),
    "not-owned-once": Code(
        "An original node or edge is owned by no partition, or more than once.",
        _REPARTITION, "item"),
    "feature-mismatch": Code(
        "A node's or edge's feature is not the original's.", _REPARTITION, "item"),
    "edge-mismatch": Code(
        "An edge joins other nodes than in the original.", _REPARTITION, "edge"),
    "bad-assignment": Code(
        "An assignments file does not give one valid partition for each node.",
        "Use the assignments that this graph was partitioned with.", "file"),
    # Videos
    "too-few-frames": Code(
        "A video has fewer annotated frames than a clip needs.",
        "Leave the video out, or lower --frames.", "video"),
    "no-visible-object": Code(
        "No clip of the video starts with a visible object.",
        "Annotate the video, or leave it out.", "video"),
    "empty-first-frame": Code(
        "A video's first frame has no object, so evaluation fails on it.",
        "Annotate the first frame, or trim the video.", "video"),
    "missing-frame": Code(
        "A mask has no frame, or a video has no frames that a trainer lists.",
        "Extract the frames again, as numbered .jpg files.", "video"),
    "missing-mask": Code(
        "A listed frame has no mask.",
        "Add the masks, or set the annotation step to match them.", "video"),
    "bad-frame-name": Code(
        "A file name gives no frame number, or the wrong number or order.",
        "Name frames and masks by zero-padded number, such as 00000.jpg.", "video"),
    "size-mismatch": Code(
        "A video's frames and masks are not all one size.",
        "Resize them to one size, the masks by nearest neighbour.", "video"),
    "not-palette": Code(
        "A mask is not a palette image, so its object ids are not what they seem.",
        "Save the masks as palette PNGs whose index is the object id.", "video"),
    "void-label": Code(
        "A mask holds the void label 255, which SAM 2 samples as an object.",
        "Set void pixels to 0 if your trainer does not know the label.", "video", WARNING),
    "object-id-gap": Code(
        "A video's object ids are not consecutive.",
        "Renumber the objects from 1: the DAVIS evaluator scores every id up to the largest.",
        "video", WARNING),
}
# fmt: on
