import zlib
from functools import partial

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.transforms import trigger, window
from apache_beam.transforms.periodicsequence import PeriodicImpulse

import recordgate
from recordgate.beam import (
    ComputeStatistics,
    DeriveExpectedKeys,
    DetectDrift,
    DiffRecords,
    ReadRecords,
    ValidateRecords,
)
from recordgate.safetynet import DatasetGeneratorOptions, get_expected_keys
from tests.beam.running import collect, pipeline
from tests.support.records import counts, dataset, example, frames, payloads, save


@pytest.fixture
def run(tmp_path):
    return partial(collect, tmp_path)


@pytest.fixture
def contract(tmp_path):
    return save(tmp_path / "c.pbtxt", 'id: "k" feature { name: "x" finite: true }')


def test_expected_keys_from_arguments_or_from_a_collection_of_options(run, contract):
    options = DatasetGeneratorOptions(use_zrn=True)
    given, derived, own = run(
        lambda p: [
            p | "a" >> DeriveExpectedKeys(options=options),
            p | beam.Create([options]) | "b" >> DeriveExpectedKeys(),
            p | "c" >> DeriveExpectedKeys(contract),
        ]
    )
    assert set(given) == set(derived) == get_expected_keys(options)
    assert sorted(own) == ["k", "x"]


def test_a_generator_checks_its_records_before_it_writes_them(run, contract):
    good = [example({"k": k % 2000, "x": 1.0}) for k in range(2002)]
    bad = [example({"k": -1, "x": float("nan")}), b"text"]

    def build(p):
        checked = p | beam.Create(good + bad) | ValidateRecords(contract, split="train")
        return [checked.valid, checked["invalid"], checked.report]

    valid, invalid, [report] = run(build)
    assert (sorted(valid), sorted(invalid)) == (sorted(good), sorted(bad))
    assert counts(report) == {
        ("duplicate-id", "k"): 2,
        ("non-finite", "x"): 1,
        ("unparsable-record", None): 1,
    }
    assert [{s.id for s in finding.samples} for finding in report.findings] == [
        {"0", "1"},
        {"-1"},
        {None},
    ]
    assert report.splits == {"train": 2004}


def test_no_records_is_no_pass(run, contract):
    [[report]] = run(lambda p: [(p | beam.Create([]) | ValidateRecords(contract)).report])
    assert counts(report) == {("empty-dataset", None): 1}


def test_records_that_were_read_keep_their_places_and_can_be_written(run, contract, tmp_path):
    records = [{"k": k, "x": float("nan") if k == 1500 else 1.0} for k in range(2100)]
    data = dataset(
        tmp_path / "data", {"train/a.tfrecord.gz": records, "val/a.tfrecord": records[:1]}
    )

    def build(p):
        checked = p | ReadRecords(data) | ValidateRecords(contract)
        _ = checked.valid | beam.io.WriteToTFRecord(str(tmp_path / "out"), shard_name_template="")
        return [checked.report]

    [[report]] = run(build)
    local = recordgate.validate(data, contract)
    assert (counts(report), report.splits) == (counts(local), local.splits)
    assert report.findings[0] == local.findings[0]
    assert len(payloads(tmp_path / "out")) == 2100


def test_reading_stops_at_damage(run, tmp_path):
    shard = save(tmp_path / "a.tfrecord", frames([{"a": 1}] * 3)[:-1])
    with pytest.raises(Exception, match=r"truncated-file .* a\.tfrecord, record 2"):
        run(lambda p: [p | ReadRecords(shard)])


@pytest.mark.parametrize("by_id", [True, False])
def test_two_collections_are_compared(run, contract, by_id):
    before = [example({"k": k, "x": 0.1}) for k in range(1500)]
    after = [example({"x": 0.4 if k == 7 else 0.1, "k": k}) for k in range(1500, 0, -1)]

    def build(p):
        sides = p | "a" >> beam.Create(before), p | "b" >> beam.Create(after)
        if by_id:
            return [sides | DiffRecords(contract)]
        return [{"control": sides[0], "candidate": sides[1]} | DiffRecords()]

    [[report]] = run(build)
    found = {finding.code: [sample.id for sample in finding.samples] for finding in report.findings}
    if by_id:
        assert found == {
            "only-in-candidate": ["1500"],
            "only-in-control": ["0"],
            "values-differ": ["7"],
        }
    else:
        assert found == {"only-in-candidate": [None] * 2, "only-in-control": [None] * 2}


def test_datasets_and_their_records_give_one_diff(run, demo):
    control, candidate = demo / "control", demo / "candidate"
    options = control / "dataset_generator.pbtxt"

    def build(p):
        sides = p | "a" >> ReadRecords(control), p | "b" >> ReadRecords(candidate)
        return [
            p | "c" >> DiffRecords(control=control, candidate=candidate),
            sides | DiffRecords(options=options),
        ]

    [from_files], [from_records] = run(build)
    assert from_files == recordgate.diff(control, candidate)
    assert from_records.findings == from_files.findings


def test_misuse_is_refused_when_the_pipeline_is_built(contract, tmp_path):
    for apply in (
        lambda p: p | ValidateRecords(contract),
        lambda p: p | beam.Create([b""]) | ValidateRecords(contract, dataset=tmp_path),
        lambda p: p | DiffRecords(contract, control=tmp_path),
        lambda p: p | beam.Create([b""]) | DiffRecords(contract),
        lambda p: DiffRecords(contract, pair="position"),
    ):
        with pytest.raises(recordgate.RecordgateError):
            apply(pipeline())


def test_a_record_larger_than_a_batch(run):
    def build(p):
        large = p | beam.Create([17 << 20]) | beam.Map(lambda size: example({"x": bytes(size)}))
        return [(large | ValidateRecords()).report]

    [[report]] = run(build)
    assert (report.records, report.passed) == (1, True)


WINDOWS = {
    "global": window.GlobalWindows(),
    "fixed": window.FixedWindows(100),
    "sliding": window.SlidingWindows(100, 40),
    "sessions": window.Sessions(10),
}


def timed(record):
    return window.TimestampedValue(record, zlib.crc32(record) % 1000 + 0.5)


def with_time_and_window(collection, label):
    """All the elements as one list, each once for every window that it is in."""

    def note(element, time=beam.DoFn.TimestampParam, within=beam.DoFn.WindowParam):
        return element, time.micros, repr(within)

    return (
        collection
        | f"Note{label}" >> beam.Map(note)
        | f"Gather{label}" >> beam.WindowInto(window.GlobalWindows())
        | f"List{label}" >> beam.combiners.ToList()
    )


@pytest.mark.parametrize(
    ("windows", "read"), [*((name, False) for name in WINDOWS), ("sliding", True), (None, True)]
)
def test_records_keep_their_times_and_windows_and_count_once(
    run, contract, tmp_path, windows, read
):
    # More than a batch, so that some leave in the middle of a bundle and some at its end.
    records = [{"k": k, "x": float("nan") if k % 100 == 0 else 1.0} for k in range(1100)]
    data = dataset(tmp_path / "data", {"a.tfrecord": records})

    def build(p):
        given = p | (ReadRecords(data) if read else beam.Create(payloads(data / "a.tfrecord")))
        if windows:
            given = given | beam.Map(timed) | beam.WindowInto(WINDOWS[windows])
        checked = given | ValidateRecords(contract)
        assert checked.valid.windowing == checked.invalid.windowing == given.windowing
        outputs = {"given": given, **checked}
        return [
            with_time_and_window(outputs[n], n) for n in ("given", "valid", "invalid", "report")
        ]

    [given], [valid], [invalid], [[(report, _, within)]] = run(build)
    assert sorted(valid + invalid) == sorted(given)
    assert {record for record, *_ in invalid} == set(payloads(data / "a.tfrecord")[::100])
    assert (report.records, counts(report)) == (1100, {("non-finite", "x"): 11})
    assert within == repr(window.GlobalWindow())


def test_a_diff_pairs_records_across_windows(run, contract):
    def side(p, name, changed):
        records = [example({"k": k, "x": float(k == changed)}) for k in range(1100)]
        stamped = p | f"Make{name}" >> beam.Create(records) | f"Time{name}" >> beam.Map(timed)
        return stamped | name >> beam.WindowInto(WINDOWS[name])

    [[report]] = run(
        lambda p: [(side(p, "sliding", None), side(p, "sessions", 7)) | DiffRecords(contract)]
    )
    assert counts(report) == {("values-differ", "x"): 1}


def test_an_early_trigger_on_the_input_still_gives_one_report(run, contract):
    early = beam.WindowInto(
        window.GlobalWindows(),
        trigger=trigger.Repeatedly(trigger.AfterCount(1)),
        accumulation_mode=trigger.AccumulationMode.DISCARDING,
    )
    records = [example({"k": k, "x": 1.0}) for k in range(1100)]
    [[report]] = run(
        lambda p: [(p | beam.Create(records) | early | ValidateRecords(contract)).report]
    )
    assert (report.records, report.passed) == (1100, True)


def test_unbounded_input_is_refused_when_the_pipeline_is_built():
    p = pipeline()
    endless = p | PeriodicImpulse() | beam.Map(lambda _: b"")
    with pytest.raises(recordgate.RecordgateError, match="must be bounded"):
        endless | ValidateRecords()
    with pytest.raises(recordgate.RecordgateError, match="must be bounded"):
        (p | beam.Create([b""]), endless) | DiffRecords()


def test_dask_is_refused_the_collections_whose_records_it_would_lose():
    from apache_beam.runners.dask.dask_runner import DaskRunner

    records = beam.Pipeline(DaskRunner(), PipelineOptions([])) | beam.Create([b""])
    with pytest.raises(recordgate.RecordgateError, match="DaskRunner cannot run"):
        records | ValidateRecords()


def test_checks_of_both_kinds_sort_the_records_and_a_mere_warning_does_not(run, tmp_path):
    def check_not_three(record):
        return record["x"] != 3

    text = """feature { name: "x" } unique_records: true
      check { name: "small" expr: "x < 5" } check { name: "even" expr: "x % 2 == 0" }
      budget { codes: "check-failed" features: "even" }"""
    records = [example({"x": x}) for x in (0, 1, 3, 6, 0)]
    transform = ValidateRecords(save(tmp_path / "c", text), checks=check_not_three)

    def build(started):
        checked = started | beam.Create(records) | transform
        return checked.invalid, checked.report

    invalid, [report] = run(build)
    assert sorted(invalid) == records[2:4]
    assert counts(report) == {
        ("check-failed", "small"): 1,
        ("check-failed", "not_three"): 1,
        ("check-failed", "even"): 2,
        ("duplicate-record", None): 1,
    }


def test_statistics_of_files_and_of_records_and_their_drift(run, tmp_path):
    records = [example({"x": n * n, "s": f"v{n % 3}"}) for n in range(2500)]
    old = dataset(tmp_path / "old", {"train/a.tfrecord": records[:1500]})
    new = dataset(tmp_path / "new", {"train/a.tfrecord": records})

    def build(started):
        baseline = started | "Files" >> ComputeStatistics(old)
        current = started | beam.Create(records) | ComputeStatistics(split="train")
        return current, (baseline, current) | DetectDrift()

    [statistics], [report] = run(build)
    assert statistics.to_json() == recordgate.statistics(new).to_json()
    assert report == recordgate.drift(old, new) and counts(report) == {("drifted", "x"): 1}


def test_slices_of_files_and_of_records_are_those_of_the_functions(run, tmp_path):
    records = [example({"shop": n % 10, "x": -1 if n % 30 == 3 else 1}) for n in range(1500)]
    rules = 'feature { name: "shop" } feature { name: "x" min: 0 }'
    rules += 'budget { codes: "out-of-range" max_fraction: 0.05 }'
    data = dataset(tmp_path / "data", {"a.tfrecord": records}, rules)
    contract = data / "contract.pbtxt"

    def build(started):
        given = started | beam.Create(records)
        return (
            (started | "Files" >> ValidateRecords(dataset=data, slice="shop")).report,
            (given | "Records" >> ValidateRecords(contract, slice="shop")).report,
            (given | "Defaults" >> ValidateRecords(slice="shoop")).report,
            given | ComputeStatistics(contract=contract, slice="shop"),
        )

    [of_files], [of_records], [misspelt], [statistics] = run(build)
    for report in of_files, of_records:
        assert [(f.slice, f.count) for f in report.findings if f.slice] == [("shop=3", 50)]
    assert ("not-checked", "shoop") in counts(misspelt)
    assert statistics.to_json() == recordgate.statistics(data, slice="shop").to_json()
