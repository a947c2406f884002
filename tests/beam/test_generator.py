"""What a generator's own pipeline uses: a dict of splits, and GateRecords."""

import apache_beam as beam
import pytest
from apache_beam.transforms import window

import recordgate
from recordgate.beam import ComputeStatistics, GateRecords, ValidateRecords
from tests.beam.running import collect, pipeline
from tests.support import cli
from tests.support.records import counts, dataset, example, save

CONTRACT = """
id: "k"  group: "car"  required_split: "test"
size { split: "holdout" min_records: 1 }
feature { name: "k" }
feature { name: "car" }
feature { name: "y" max: 5 not_in_split: "val" }
"""
SPLITS = {
    "train": [{"k": k, "car": k, "y": k} for k in range(7)],
    "val": [{"k": 0, "car": 9}, {"k": 11, "car": 1}, {"k": 12, "car": 9, "y": 1}],
    "extra": [],
}


def created(started, splits):
    return {
        name: started | name >> beam.Create([example(record) for record in records])
        for name, records in splits.items()
    }


def as_files(folder, splits):
    return dataset(folder, {f"{name}/a.tfrecord": records for name, records in splits.items()})


def test_a_dict_of_splits_is_judged_and_described_as_its_files_are(tmp_path):
    contract, files = save(tmp_path / "c.pbtxt", CONTRACT), as_files(tmp_path / "data", SPLITS)

    def build(started):
        splits = created(started, SPLITS)
        checked = splits | ValidateRecords(contract)
        sorted_out = [checked.valid["train"], checked.invalid["train"], checked.invalid["val"]]
        return [checked.report, splits | ComputeStatistics(), *sorted_out]

    [report], [statistics], *sorted_out = collect(tmp_path, build)
    assert counts(report) | {("empty-file", None): 1} == counts(
        recordgate.validate(files, contract)
    )
    assert {"split-leak", "empty-split", "wrong-count"} <= {f.code for f in report.findings}
    assert report.splits == {"extra": 0, "train": 7, "val": 3}
    assert list(map(len, sorted_out)) == [6, 1, 1]
    assert statistics.to_json() == recordgate.statistics(files).to_json()


@pytest.mark.parametrize("larger", ["train", "trainval"])
def test_with_no_contract_a_dict_is_searched_for_leaks(tmp_path, larger):
    rows = [{"text": f"{n} " * 99} for n in range(9)]
    splits = {larger: rows, "val": rows[:4]}
    [[report]] = collect(tmp_path, lambda p: [(created(p, splits) | ValidateRecords()).report])
    assert {(f.code, f.count) for f in report.findings} == {("leaked-record", 4)}
    assert report.passed == (larger == "trainval")


def test_mistaken_inputs_are_refused_as_the_pipeline_is_built(tmp_path):
    records = pipeline() | beam.Create([b""])
    for mistake, words in [
        (lambda: {"a": records} | "a" >> ValidateRecords(split="b"), "give no `split`"),
        (lambda: {1: records} | "b" >> ComputeStatistics(), "by split name"),
        (lambda: {"a": records} | "c" >> ValidateRecords(dataset=tmp_path), "not both"),
        (lambda: ValidateRecords(cache="kept"), "a cache is for files"),
        (lambda: GateRecords(records | "d" >> ValidateRecords()), "`report`"),
    ]:
        with pytest.raises(recordgate.RecordgateError, match=words):
            mistake()


def test_a_gate_passes_everything_on_in_its_own_window(tmp_path):
    def build(started):
        splits = created(started, {"train": [{"x": 1}, {"x": 2}], "val": [{"x": 3}]})
        splits["val"] |= beam.Map(window.TimestampedValue, 70)
        splits["val"] |= beam.WindowInto(window.FixedWindows(60))
        passed = splits | GateRecords((splits | ValidateRecords()).report)
        starts = passed["val"] | beam.Map(lambda _, at=beam.DoFn.WindowParam: int(at.start))
        return [passed["train"], starts]

    train, starts = collect(tmp_path, build)
    assert (sorted(train), starts) == ([example({"x": 1}), example({"x": 2})], [60])


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (
            [{"x": 1}] * 3000 + [{"x": 0.5}],
            ["--direct_running_mode=multi_processing", "--direct_num_workers=2"],
            "wrong-kind",
        ),
        ([], [], "empty-dataset"),
    ],
)
def test_a_failing_report_leaves_no_shard(tmp_path, rows, flags, words):
    with pytest.raises(Exception, match=words), pipeline(*flags) as started:
        records = created(started, {"train": rows})["train"]
        report = (records | ValidateRecords()).report
        _ = records | GateRecords(report) | beam.io.WriteToTFRecord(f"{tmp_path}/out")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_the_same_records_can_wait_at_two_gates(tmp_path):
    def build(started):
        records = created(started, {"train": [{"x": 1}]})["train"]
        first = records | "First" >> GateRecords((records | "Once" >> ValidateRecords()).report)
        return [records | "Second" >> GateRecords((first | "Again" >> ValidateRecords()).report)]

    assert collect(tmp_path, build) == [[example({"x": 1})]]


def test_a_gate_whose_report_was_filtered_away_stays_shut(tmp_path):
    def build(started):
        records = created(started, {"train": [{"x": 1}]})["train"]
        return [records | GateRecords(records | beam.Filter(lambda _: False))]

    with pytest.raises(Exception, match="needs a Report"):
        collect(tmp_path, build)


def test_transforms_on_files_share_the_commands_cache(tmp_path):
    files, cache = as_files(tmp_path / "data", {"train": SPLITS["train"]}), tmp_path / "cache"
    [report], [statistics] = collect(
        tmp_path,
        lambda p: [
            (p | ValidateRecords(dataset=files, cache=cache)).report,
            p | ComputeStatistics(files, cache=cache),
        ],
    )
    assert report.passed and statistics.splits["train"].records == 7
    for command in "validate", "stats":
        assert "Reused 1 of 1 shard" in cli.run(command, files, "--cache", cache).stderr
