"""What the gate records, and what `passed_spans` gives of it."""

import json
import shutil

import pytest

from recordgate import RecordgateError, Report
from recordgate.report.values import Finding
from tests.support.records import dataset, save

pytest.importorskip("tfx")
from recordgate.components import digests, history
from recordgate.components.artifacts import ReportArtifact, write_report
from recordgate.components.examples import splits_of
from tests.components.running import artifact, drift, gate, opened, rows, span, window

BAD = Finding("out-of-range", "error", "x", 1, ())


@pytest.fixture
def day(tmp_path):
    def run(name, number, *findings, examples=None, **properties):
        """Gives the folders of the last three spans, after a validation with these findings."""
        channel, report = (
            [examples or artifact(span(tmp_path / name), number=number)],
            ReportArtifact(),
        )
        report.uri = str(tmp_path / "report")
        write_report(Report(list(findings), 3), report.uri)
        digests.record_checked(report, channel, splits_of(channel))
        properties["baseline_uri"] = str(tmp_path / "baseline")
        given = window(gate(channel, properties, validation=[report]), 3)
        return "".join(examples.uri.rpartition("/")[2] for examples in given)

    return run


def test_a_span_is_given_once_in_its_last_version_that_passed(day):
    assert [day("a", 1), day("b", 2), day("B", 2)] == ["a", "ab", "aB"]
    for name, number in ("x", 2), ("y", 3):
        with pytest.raises(RecordgateError):
            day(name, number, BAD)
    assert [day("d", 4), day("e", 5), day("A", 1), day("f", 6)] == ["aBd", "Bde", "Ade", "def"]


def test_with_no_number_each_uri_is_a_span(day):
    assert [day("a", None), day("b", 0), day("b", 0), day("c", 0)] == ["a", "ab", "ab", "abc"]


@pytest.mark.parametrize("change", [shutil.rmtree, lambda folder: span(folder, x=-1.0)])
def test_a_span_whose_files_changed_is_left_out(day, tmp_path, caplog, change):
    day("a", 1)
    change(tmp_path / "a")
    assert day("b", 2) == "b"
    assert "leaves out span 1: its files were changed" in caplog.text


def test_a_span_that_a_rerun_stopped_is_left_out_until_it_passes_again(day):
    day("a", 1)
    with pytest.raises(RecordgateError):
        day("a", 1, BAD)
    assert [day("b", 2), day("a", 1), day("c", 3)] == ["b", "ab", "abc"]


def test_a_span_in_the_old_layout_is_given(day, tmp_path):
    old = artifact(dataset(tmp_path / "a", {"train/a.gz": rows([1])}), tfx_version=None)
    assert [day("a", None, examples=old), day("b", None)] == ["a", "ab"]


def test_reruns_push_no_span_out_and_a_reason_outlives_its_span(day, tmp_path, monkeypatch):
    monkeypatch.setattr("recordgate.components.spans.MOST_SPANS", 3)
    day("a", 1, accept="once")
    assert [day(name, n) for name, n in zip("bcddd", (2, 3, 4, 4, 4), strict=True)][-1] == "bcd"
    record = history.Record.read(str(tmp_path / "baseline"))
    assert (len(record.runs), record.reasons) == (3, {"once": 1})


def test_a_record_with_only_runs_and_a_new_baseline_opens(tmp_path):
    def stored(name, x, **custom):
        return [
            {
                "uri": str(span(tmp_path / name, range(50), x)),
                "properties": {"split_names": {"stringValue": '["train"]'}},
                "customProperties": custom,
            }
        ]

    runs = [stored("a", 1.0), stored("b", 9.0, new_baseline={"intValue": "1"})]
    save(tmp_path / "passed.json", json.dumps({"version": 1, "runs": runs}))
    current = [artifact(span(tmp_path / "c", range(50, 100), 9.0))]
    report = drift(
        tmp_path, {"baseline_uri": str(tmp_path), "spans": 7}, 'id: "id"', current=current
    )
    assert (opened(report).findings, opened(report).baseline_records) == ([], 50)


def test_a_reason_excuses_in_a_rerun_only_what_it_first_excused(tmp_path):
    def run(name, reason, *features):
        channel, report = [artifact(span(tmp_path / name), number=1)], ReportArtifact()
        report.uri = str(tmp_path / f"{name}-report")
        write_report(
            Report([Finding("drifted", "error", f, 1, ()) for f in features], 3), report.uri
        )
        digests.record_checked(report, channel, splits_of(channel))
        gate(channel, {"baseline_uri": str(tmp_path / "b"), "accept": reason}, drift=[report])

    (
        run("first", "new prices", "fare"),
        run("clean", "new prices"),
        run("again", "new prices", "fare"),
    )
    with pytest.raises(RecordgateError, match="was not given for drifted label"):
        run("other", "new prices", "fare", "label")
    run("meant", "new labels", "fare", "label")
