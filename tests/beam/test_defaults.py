"""With no contract, threads and Beam apply the same rules."""

import math

import apache_beam as beam
from apache_beam.testing.util import assert_that, equal_to

import recordgate
from recordgate.arguments import builders
from recordgate.beam import ReadRecords, ValidateRecords
from tests.support.media import photo, words
from tests.support.records import counts, dataset, example, save

GOOD = [{"image": photo(n), "y": n, "x": math.nan if n == 9 else 0.5} for n in range(120)]
BAD = [{"image": photo(200), "y": "0"}, {"image": photo(201)[:300], "y": 1}, {}]
SHARDS = {
    "train/a.tfrecord": BAD + GOOD[:110],
    "train/b.tfrecord": [{"y": n, "x": 0.5} for n in range(100)],
    "val/a.tfrecord": GOOD[105:],
}
EXPECTED = {
    ("empty-record", None): 1,
    ("leaked-record", None): 5,
    ("leaked-record", "image"): 5,
    ("undecodable", "image"): 1,
    ("wrong-kind", "y"): 1,
    ("non-finite", "x"): 1,
}


def test_files_give_one_report_even_in_spans(tmp_path, monkeypatch):
    data = dataset(tmp_path, SHARDS)
    local = recordgate.validate(data)
    monkeypatch.setattr(builders, "RANGE_BYTES", 20_000)
    assert recordgate.validate(data, runner="DirectRunner").to_json() == local.to_json()
    assert counts(local) == EXPECTED


def test_a_pcollection_is_judged_by_all_of_its_records(tmp_path):
    with beam.Pipeline("FnApiRunner") as pipeline:
        checked = pipeline | ReadRecords(dataset(tmp_path, SHARDS)) | ValidateRecords()
        assert_that(checked.invalid, equal_to(list(map(example, BAD))), label="Invalid")
        assert_that(checked.report | beam.Map(counts), equal_to([EXPECTED]), label="Report")


def test_similar_texts_are_found_between_pcollections(tmp_path):
    rules = 'allow_unexpected: true label: "y" distinct { of: "x" match: SIMILAR }'
    train = [example({"x": words(n, 30), "y": n % 2}) for n in range(20)]
    val = [example({"x": words(4, 25), "y": 2}), example({"x": words(99, 25), "y": 0})]
    expected = {("leaked-record", "x"): 1, ("conflicting-labels", "x"): 1, ("unseen-label", "y"): 1}
    with beam.Pipeline("FnApiRunner") as pipeline:
        splits = {
            "train": pipeline | "A" >> beam.Create(train),
            "val": pipeline | "B" >> beam.Create(val),
        }
        checked = splits | ValidateRecords(save(tmp_path / "c", rules))
        assert_that(checked.report | beam.Map(counts), equal_to([expected]))
