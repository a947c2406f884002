"""RTP rows as a source. test_tensorflow.py has the real layouts."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recordgate import RecordgateError, recordio
from tests.conversion.wire import examples, logical
from tests.support import cli
from tests.support.records import counts, places, save

ID = {"feature_type": "id_feature", "hash_bucket_size": 10}
RAW = {"feature_type": "raw_feature"}
FEATURES = [
    {"feature_name": "user", **ID},
    {"feature_name": "price", **RAW},
    {"feature_name": "place", "value_dimension": 2, **RAW},
    {
        "sequence_name": "seen",
        "sequence_length": 5,
        "features": [
            {"feature_name": "item", **ID},
            {"feature_name": "at", "value_dimension": 2, **RAW},
        ],
    },
]
ROWS = [(1, "u1|0.1|1,2|a,b|1,2,3,4"), (0, "||3,4||")]
EXAMPLES = [
    {
        "label": [1],
        "user": [b"u1"],
        "price": [0.10000000149011612],
        "place": [1, 2],
        "seen_item": [b"a", b"b"],
        "seen_at": [1, 2, 3, 4],
        "seen_at/shape": [2, 2],
    },
    {"label": [0], "price": [0], "place": [3, 4]},
]
FLAGS = {"selected_cols": "0,1", "field_separator": "|", "value_separator": ","}


@pytest.fixture
def config(tmp_path):
    return save(tmp_path / "fg.json", json.dumps({"features": FEATURES}))


def text(tmp_path, rows):
    return save(tmp_path / "rows.txt", "".join(f"{label};{fields}\n" for label, fields in rows))


def convert(source, config, to="tfrecord", **flags):
    out = config.with_name("out")
    report = recordio.convert(source, out, to=to, fg_config=config, **FLAGS | flags)
    assert out.exists() == report.passed
    return report


def test_every_field_becomes_a_plain_feature(tmp_path, config):
    report = convert(text(tmp_path, ROWS), config)
    assert examples(tmp_path / "out") == EXAMPLES
    [_, defaults, loss] = report.notes
    assert "took their default: " in defaults
    assert loss.startswith("Precision was lost in price: 1 of 2 float64 values")


def test_a_parquet_export_is_rows_too(tmp_path, config):
    labels, fields = zip(*ROWS, strict=True)
    pq.write_table(pa.table({"label": labels, "features": fields}), tmp_path / "rows.parquet")
    convert(tmp_path / "rows.parquet", config, selected_cols="label,features")
    assert examples(tmp_path / "out") == EXAMPLES


def test_one_field_goes_to_recordio(tmp_path, config):
    convert(text(tmp_path, ROWS), config, "recordio", features="place")
    assert logical(tmp_path / "out") == [[1, 2], [3, 4]]
    assert logical(tmp_path / "out", "label/values") == [[1], [0]]


BAD = {
    "field_count": ((1, "u1|0.1|1,2|a"), "wrong-field-count", None),
    "not_a_number": ((1, "u1|cheap|1,2||"), "wrong-kind", "price"),
    "label": (("1.0", "u1|1|1,2||"), "wrong-kind", "label"),
    "nan": ((1, "u1|nan|1,2||"), "non-finite", "price"),
    "vector_length": ((1, "u1|1|1,2,3||"), "wrong-length", "place"),
    "sequence_lengths": ((1, "u1|1|1,2|a,b|1,2"), "length-mismatch", "seen_item,seen_at"),
}


@pytest.mark.parametrize(("row", "code", "feature"), BAD.values(), ids=list(BAD))
def test_a_bad_row_stops_the_conversion(tmp_path, config, row, code, feature):
    assert places(convert(text(tmp_path, [*ROWS, row]), config)) == [(code, feature, 2)]


def test_a_warning_is_counted_once_and_does_not_stop_it(tmp_path, config):
    long = (1, f"u1|1|1,2|{','.join('abcdef')}|{','.join('1' * 12)}")
    report = convert(text(tmp_path, [long]), config)
    assert report.passed
    assert counts(report) == {("wrong-length", "seen_item"): 1, ("wrong-length", "seen_at"): 1}


def test_a_value_that_is_only_doubted_but_cannot_be_read_is_not_dropped(tmp_path):
    weighted = {"feature_name": "tag", "is_multi": True, "kv_separator": ":", **ID}
    config = save(tmp_path / "fg.json", json.dumps({"features": [weighted]}))
    source = text(tmp_path, [(1, "tag\3a:1"), (1, "tag\3a:b")])
    report = convert(source, config, rtp_layout="keyed-column")
    assert places(report) == [("missing-feature", "tag", 1), ("wrong-kind", "tag", 1)]


def test_a_price_past_float32_is_refused(tmp_path, config):
    with pytest.raises(RecordgateError, match="price holds 1e\\+39, which float32 cannot hold"):
        convert(text(tmp_path, [(1, "u1|1e39|1,2||")]), config)


def test_the_command_keeps_off_the_config(tmp_path, config):
    flags = ["--to", "tfrecord", "--fg-config", f"!{config}", "--selected-cols", "0,1"]
    flags += ["--field-separator", "|", "--value-separator", ","]
    source = text(tmp_path, ROWS)
    assert "is an input" in cli.refusal("convert", source, config, *flags)
    assert cli.report("convert", source, tmp_path / "out", *flags)["records"] == 2
