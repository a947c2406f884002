"""What is checked is what TFX's components and a trainer read."""

import json

import pytest

from recordgate import RecordgateError
from tests.support.records import COMPRESS, counts, dataset, frames, save, write

pytest.importorskip("tfx")
import tensorflow as tf
from apache_beam.io.filesystems import FileSystems
from tensorflow_metadata.proto.v0 import schema_pb2
from tfx.components.util import examples_utils, tfxio_utils
from tfx.types import artifact_utils
from tfx_bsl.tfxio.dataset_options import TensorFlowDatasetOptions

from recordgate import _native
from recordgate.components import readability
from recordgate.components.examples import dataset_of, splits_of
from tests.components.running import artifact, diff, gate, opened, rows, span, validate

CONTRACT = 'id: "id" feature { name: "id" } feature { name: "x" max: 5 }'
JUNK = b"this is not a record"


def paths(*channel):
    return sorted(file.path for file in dataset_of(splits_of(channel)).discover().files)


def trainer_files(*channel):
    folders = artifact_utils.get_split_uris(list(channel), "train")
    return sorted(path for folder in folders for path in tf.io.gfile.glob(f"{folder}/*"))


def test_hidden_and_side_files_are_shards(tmp_path):
    examples = artifact(span(tmp_path / "data"))
    for name in (".part.gz", "meta.json"):
        save(tmp_path / "data/Split-train" / name, JUNK)
    assert paths(examples) == trainer_files(examples)
    with pytest.raises(tf.errors.DataLossError):
        list(tf.data.TFRecordDataset(trainer_files(examples), "GZIP"))
    [finding] = opened(validate(tmp_path, examples)).findings
    assert finding.severity == "error"
    assert [s.file for s in finding.samples] == ["Split-train/.part.gz", "Split-train/meta.json"]


def test_a_folder_inside_a_split_is_refused(tmp_path):
    span(tmp_path / "data")
    write(tmp_path / "data/Split-train/beam-temp/b.gz", rows([9]), "gzip")
    with pytest.raises(RecordgateError, match="matches a folder"):
        validate(tmp_path, artifact(tmp_path / "data"))


@pytest.mark.parametrize(
    ("version", "folder"),
    [(None, "train"), ("0.28.0", "train"), ("0.29.0", "Split-train"), ("1.16.0", "Split-train")],
)
def test_the_layout_is_that_of_the_artifacts_version(tmp_path, version, folder):
    dataset(tmp_path, {"train/a.gz": [], "Split-train/a.gz": []})
    examples = artifact(tmp_path, tfx_version=version)
    assert paths(examples) == trainer_files(examples) == [f"{tmp_path}/{folder}/a.gz"]


def test_examples_with_no_version_keep_their_layout_past_the_gate(tmp_path):
    data = dataset(tmp_path / "data", {"train/a.gz": rows([1]), "Split-train/a.gz": [JUNK]})
    examples = artifact(data, tfx_version=None)
    report = validate(tmp_path, examples)
    assert opened(report).findings == []
    [checked] = gate([examples], validation=[report])
    checked.state = examples.state
    assert checked.has_custom_property("tfx_version")  # Or else TFX would write its own.
    assert trainer_files(checked) == [f"{data}/train/a.gz"]


@pytest.mark.parametrize("pattern", ["real/*", "real/a*.gz", "real/**", "*/a.gz", "real/a.gz"])
def test_custom_patterns_name_the_files_that_beam_matches(tmp_path, pattern):
    dataset(tmp_path, {"real/a.gz": [], "real/.b.gz": [], "other/a.gz": []})
    examples = artifact(tmp_path, custom_split_pattern=json.dumps({"train": pattern}))
    [matched] = FileSystems.match(examples_utils.get_split_file_patterns([examples], "train"))
    assert paths(examples) == sorted(file.path for file in matched.metadata_list)


@pytest.mark.parametrize(
    ("shards", "bad"),
    [
        ({"real/a.gz": rows([1])}, None),
        ({"real/a.gz": rows([1]), "Split-train/a.gz": rows([1])}, None),
        ({"real/a.gz": rows([1], 9.0), "Split-train/a.gz": rows([1])}, "real/a.gz"),
        ({"real/a.gz": rows([1]), "Split-train/a.gz": rows([1], 9.0)}, "Split-train/a.gz"),
    ],
)
def test_a_custom_pattern_and_the_folder_that_trainer_reads_must_both_pass(tmp_path, shards, bad):
    data = dataset(tmp_path / "da[t]a", shards)
    examples = artifact(data, custom_split_pattern='{"train": "real/*"}')
    report = opened(validate(tmp_path, examples, contract=CONTRACT))
    assert [f.samples[0].file for f in report.findings] == ([bad] if bad else [])
    assert report.splits == {"train": 1}


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"custom_split_pattern": '{"eval": "a/*"}'}, 'no pattern for the split "train"'),
        ({"custom_split_pattern": "real/*"}, "must be a JSON object"),
        ({"payload_format": "FORMAT_OTHER"}, "payload_format is FORMAT_OTHER"),
        ({"file_format": "avro"}, "file_format is avro"),
    ],
)
def test_an_artifact_that_cannot_be_checked_is_refused(tmp_path, custom, message):
    good, odd = artifact(span(tmp_path / "good")), artifact(span(tmp_path / "odd"), **custom)
    with pytest.raises(RecordgateError, match=message):
        validate(tmp_path, odd)
    with pytest.raises(RecordgateError, match=message):
        diff(tmp_path, control=[odd], candidate=[good])


def test_split_names_that_are_not_a_list_are_refused(tmp_path):
    examples = artifact(span(tmp_path / "data"))
    examples.split_names = "train"
    with pytest.raises(RecordgateError, match="must be a JSON list"):
        validate(tmp_path, examples)


def test_a_declared_split_with_no_files_fails_and_a_mistyped_exclusion_is_named(tmp_path):
    examples = artifact(span(tmp_path / "data"), "train", "eval")
    report = opened(validate(tmp_path, examples, exclude=["evl"]))
    assert counts(report) == {("empty-split", None): 1, ("not-checked", None): 1}
    assert '`exclude_splits` names "evl"' in str(report)


def test_a_rule_may_name_an_excluded_split(tmp_path):
    examples = artifact(span(tmp_path / "data"), "train", "eval")
    contract = CONTRACT + ' feature { name: "debug" optional: true not_in_split: "eval" }'
    assert not opened(validate(tmp_path, examples, contract=contract, exclude=["eval"])).findings


def reads(make):
    try:
        return len(list(make())) > 0
    except tf.errors.OpError:
        return False


@pytest.mark.parametrize(
    "shards",
    [
        {"a.gz": "gzip", "b.gz": "gzip"},
        {"a": "none", "b": "none"},
        {"a": "gzip"},
        {"a.gz": "none"},
        {"a.gz": "zlib"},
        {"a.gz": "gzip", "b": "none"},
        {"a.gz": "gzip", "_SUCCESS": None},
        {"a": "recordio"},
    ],
    ids=str,
)
def test_compression_is_judged_as_trainers_find_it(tmp_path, shards):
    contents = {kind: compress(frames(rows([1]))) for kind, compress in COMPRESS.items()}
    contents |= {None: b"", "recordio": _native.frame("recordio", [b"abcd"] * 4)}
    for name, kind in shards.items():
        save(tmp_path / "Split-train" / name, contents[kind])
    examples = artifact(tmp_path)
    schema = schema_pb2.Schema(feature=[{"name": "x", "type": "FLOAT"}])
    options = TensorFlowDatasetOptions(batch_size=1, num_epochs=1, shuffle=False)
    accessor = tfxio_utils.get_tf_dataset_factory_from_artifact([examples], ["test"])
    by_name = reads(lambda: accessor([f"{tmp_path}/Split-train/*"], options, schema))
    as_gzip = reads(lambda: tf.data.TFRecordDataset(trainer_files(examples), "GZIP"))

    tally = readability.tally_unreadable([examples], splits_of([examples]))
    expected = [] if by_name else ["warning" if as_gzip else "error"]
    assert [finding.severity for finding in tally.findings()] == expected
    assert bool(tally.notes) == (by_name and not as_gzip)


def test_an_artifact_that_promises_gzip_and_is_not_fails_both_checks(tmp_path):
    data = dataset(tmp_path / "data", {"Split-train/a": rows([1])})
    examples = artifact(data, file_format="tfrecords_gzip")
    for report in validate(tmp_path, examples), diff(tmp_path, candidate=[examples]):
        assert ("unsupported-format", None) in counts(opened(report))
        assert report.blessed == 0


def test_with_no_contract_the_defaults_apply(tmp_path):
    examples = artifact(span(tmp_path / "data", range(30)))
    write(tmp_path / "data/Split-train/more.gz", [{"id": 99, "x": "1.0"}, {}], "gzip")
    found = counts(opened(validate(tmp_path, examples)))
    assert found == {("empty-record", None): 1, ("wrong-kind", "x"): 1}
