"""The gate passes on exactly the examples that its reports are about, however many."""

import pytest

from recordgate import RecordgateError
from tests.support.records import counts, dataset

pytest.importorskip("tfx")
from tfx.types.channel_utils import union

from recordgate.components import RecordDiff, RecordGate, RecordValidator, last_passed
from tests.components.running import (
    artifact,
    diff,
    gate,
    importer,
    opened,
    reports,
    rows,
    run,
    span,
    validate,
)


@pytest.fixture(scope="module")
def spans(tmp_path_factory):
    """Three spans, and a report about the first two."""
    folder = tmp_path_factory.mktemp("spans")
    channel = [artifact(span(folder / name, [n])) for n, name in enumerate("abc")]
    return channel, validate(folder, *channel[:2])


def test_the_order_of_the_artifacts_does_not_matter(spans):
    (a, b, _), report = spans
    assert [checked.uri for checked in gate([b, a], validation=[report])] == [b.uri, a.uri]


@pytest.mark.parametrize("chosen", [[0], [2], [0, 2], [0, 1, 2]], ids=str)
def test_a_report_about_other_examples_does_not_open_the_gate(spans, chosen):
    channel, report = spans
    with pytest.raises(RecordgateError, match=r"validation report is about .*/a, .*/b, not"):
        gate([channel[n] for n in chosen], validation=[report])


def test_the_same_folder_read_another_way_is_other_examples(spans):
    (a, b, _), report = spans
    with pytest.raises(RecordgateError, match='not about the split "eval"'):
        gate([a, artifact(b.uri, "train", "eval")], validation=[report])
    with pytest.raises(RecordgateError, match="about other files"):
        gate([a, artifact(b.uri, tfx_version="0.28.0")], validation=[report])


def test_files_that_changed_since_the_report_do_not_pass(tmp_path):
    examples = artifact(span(tmp_path / "data"))
    report = validate(tmp_path, examples)
    span(tmp_path / "data", x=2.0)
    with pytest.raises(RecordgateError, match="about other files"):
        gate([examples], validation=[report])


def test_an_id_may_not_leak_between_artifacts_and_each_needs_its_splits(tmp_path):
    whole = dataset(tmp_path / "1", {"Split-train/a.gz": rows([1]), "Split-eval/a.gz": rows([2])})
    channel = [
        artifact(whole, "train", "eval"),
        artifact(span(tmp_path / "2", [2]), "train", "eval"),
        artifact(span(tmp_path / "3", [3], x=9.0), "train"),
    ]
    contract = 'id: "id" required_split: "eval" feature { name: "id" } feature { name: "x" max: 5 }'
    report = opened(validate(tmp_path, *channel, contract=contract))
    expected = {("empty-split", None): 2, ("out-of-range", "x"): 1, ("split-leak", "id"): 1}
    assert counts(report) == expected
    assert report.findings[1].samples[0].file == "3/Split-train/a.gz"


def test_a_budget_and_a_size_hold_in_each_span_alone_and_a_cache_serves_the_next_window(tmp_path):
    good, ruined = rows(range(19)) + rows([19], 9.0), rows(range(16)) + rows(range(4), 9.0)
    channel = [
        artifact(dataset(tmp_path / "data" / str(n), {"Split-train/a.gz": records}), number=n)
        for n, records in enumerate([good, ruined, rows(range(9))], 1)
    ]
    contract = """allow_unexpected: true feature { name: "x" max: 5 } size { min_records: 10 }
        budget { codes: "out-of-range" max_fraction: 0.15 }"""
    report = opened(validate(tmp_path, *channel, contract=contract, cache=str(tmp_path / "cache")))
    found = {(f.code, f.span): f.severity for f in report.findings}
    errors = {("out-of-range", 2): "error", ("wrong-count", 3): "error"}
    assert (found, report.records) == (errors | {("out-of-range", 1): "warning"}, 49)
    entries = {path: path.stat().st_ino for path in tmp_path.glob("cache/*/*")}
    validate(tmp_path, channel[0], contract=contract, cache=str(tmp_path / "cache"))
    assert {path: path.stat().st_ino for path in tmp_path.glob("cache/*/*")} == entries != {}


def test_a_diff_of_several_spans_pairs_each_with_its_own(tmp_path):
    def channel(name, *values):
        made = enumerate((span(tmp_path / f"{name}{n}", x=x) for n, x in enumerate(values)), 1)
        return [artifact(folder, number=n) for n, folder in made]

    report = opened(
        diff(tmp_path, control=channel("a", 1.0, 2.0), candidate=channel("b", 1.0, 3.0))
    )
    assert [(f.code, f.span, f.count) for f in report.findings] == [("values-differ", 2, 3)]
    assert (report.control_records, report.candidate_records) == (6, 6)


def test_a_channel_of_several_is_passed_on_whole_and_is_the_next_control(tmp_path):
    def gated(*folders):
        sources = [importer(folder, name=f"Span{n}") for n, folder in enumerate(folders)]
        examples, baseline = union([s.outputs["result"] for s in sources]), last_passed()
        differ = RecordDiff(baseline.outputs["control"], examples, id="id")
        passing = RecordGate(examples, diff=differ.outputs["report"])
        reader = RecordValidator(passing.outputs["checked_examples"])
        run(tmp_path, *sources, baseline, differ, passing, reader)

    first = span(tmp_path / "a", [1, 2])
    gated(first, span(tmp_path / "b", [3]))
    assert reports(tmp_path, "RecordValidator")[0].splits == {"train": 3}
    with pytest.raises(RecordgateError, match="values-differ x: 1 pair"):
        gated(first, span(tmp_path / "c", [3], x=2.0))
    assert counts(reports(tmp_path, "RecordDiff")[-1]) == {("values-differ", "x"): 1}
    assert (first / "Split-train/a.gz").exists()
