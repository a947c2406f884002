"""RecordDrift, and the gate's `drift`, `accept` and `baseline_uri`."""

import shutil

import pytest

import recordgate
from tests.support.records import counts, dataset, save

pytest.importorskip("tfx")
from recordgate.components import (
    ContractGen,
    RecordDiff,
    RecordDrift,
    RecordGate,
    last_passed,
    passed_spans,
)
from tests.components.running import (
    artifact,
    drift,
    gate,
    importer,
    opened,
    reports,
    rows,
    run,
    span,
    validate,
)


def test_a_week_through_ml_metadata(tmp_path):
    def day(number, x, accept=None):
        data = span(tmp_path / f"day{number}", range(100 * number, 100 * number + 100), x)
        source, resolver = importer(data, number=number), last_passed(spans=2)
        examples, contract = source.outputs["result"], ContractGen(save(tmp_path / "c", 'id: "id"'))
        drifter = RecordDrift(resolver.outputs["control"], examples, contract.outputs["contract"])
        passing = RecordGate(examples, drift=drifter.outputs["report"], accept=accept)
        week = passed_spans(passing.with_id("Mine"), spans=3)
        store = run(tmp_path, source, contract, resolver, drifter, passing, week)
        events = store.get_events_by_execution_ids([store.get_executions()[-1].id])
        given = store.get_artifacts_by_id([e.artifact_id for e in events if e.type == e.OUTPUT])
        numbers = sorted(a.properties["span"].int_value for a in given)
        return store, reports(tmp_path, "RecordDrift")[-1], numbers

    assert list(counts(day(1, 1.0)[1])) == [("not-checked", None)]
    shutil.rmtree(tmp_path / "day1")  # Its statistics were kept.
    assert day(2, 1.0)[1].baseline_records == 100
    with pytest.raises(recordgate.RecordgateError, match="drifted x"):
        day(3, 100.0, accept=" ")
    store, report, trained_on = day(4, 100.0, accept="fares are in cents now")
    assert (report.passed, report.baseline_records, trained_on) == (False, 200, [2, 4])
    properties = store.get_artifacts_by_type("recordgate.ReportArtifact")[-1].custom_properties
    verdict, codes = (properties[name].string_value for name in ("verdict", "error_codes"))
    assert (verdict, codes) == ("FAIL", "drifted")
    passed = store.get_artifacts_by_uri(str(tmp_path / "day4"))[1]
    assert passed.custom_properties["accepted"].string_value == "fares are in cents now"
    assert day(5, 100.0)[2] == [2, 4, 5]
    with pytest.raises(recordgate.RecordgateError, match="was given for span 4, and accepts no"):
        day(6, 1.0, accept="fares are in cents now")


def test_the_gate_takes_the_uri_of_its_reports_and_refuses_another(tmp_path):
    examples = importer(tmp_path).outputs["result"]
    report = RecordDrift(current=examples, baseline_uri=tmp_path).outputs["report"]
    for own in None, f"file://{tmp_path}/":
        properties = RecordGate(examples, drift=report, baseline_uri=own).exec_properties
        assert str(tmp_path) in properties["baseline_uri"]
    with pytest.raises(recordgate.RecordgateError, match="must have one `baseline_uri`"):
        RecordGate(examples, drift=report, baseline_uri=tmp_path / "other")
    with pytest.raises(recordgate.RecordgateError, match='"False" is none'):
        RecordGate(examples, drift=report, accept="False")


def test_each_span_of_a_channel_is_compared_alone_and_the_first_may_not_hide_the_next(tmp_path):
    channel = [
        artifact(span(tmp_path / str(n), range(50 * n, 50 * n + 50), x), number=n)
        for n, x in enumerate([1.0, 9.0, 1.0], 1)
    ]
    uri = {"baseline_uri": str(tmp_path / "baseline"), "spans": 7, "cache": str(tmp_path / "cache")}
    report = drift(tmp_path, uri, 'id: "id"', current=channel[::-1])
    errors = [(f.code, f.feature, f.span) for f in opened(report).findings if f.severity == "error"]
    assert (errors, opened(report).records) == ([("drifted", "x", 2)], 150)
    assert len(list(tmp_path.glob("cache/recordgate-cache/*"))) == 3
    checked = gate(channel, uri | {"accept": "a holiday"}, drift=[report])
    assert [c.has_custom_property("accepted") for c in checked] == [False, True, False]


def test_a_diff_takes_its_control_from_a_uri_and_the_cache_does_not_hide_a_new_one(tmp_path):
    def version(name, x, accept=None):
        source = importer(
            tmp_path / name if (tmp_path / name).exists() else span(tmp_path / name, x=x)
        )
        examples, uri = source.outputs["result"], str(tmp_path / "baseline")
        differ = RecordDiff(candidate=examples, id="id", baseline_uri=uri)
        passing = RecordGate(examples, diff=differ.outputs["report"], accept=accept)
        run(tmp_path, source, differ, passing)

    version("old", 1.0)
    version("new", 2.0, accept="a new scale")
    with pytest.raises(recordgate.RecordgateError, match="values-differ x"):
        version("old", 1.0)


@pytest.mark.parametrize("fault", ["missing-feature", "truncated-file"])
def test_accept_passes_neither_a_broken_contract_nor_damage(tmp_path, fault):
    new = [artifact(dataset(tmp_path / "new", {"Split-train/a.gz": rows(range(3))}))]
    if fault == "truncated-file":
        shard = tmp_path / "new/Split-train/a.gz"
        shard.write_bytes(shard.read_bytes()[:-1])
        old = artifact(span(tmp_path / "old"))
        given = {"drift": [drift(tmp_path, baseline=[old], current=new)]}
    else:
        given = {"validation": [validate(tmp_path, *new, contract='id: "y"')]}
    with pytest.raises(recordgate.RecordgateError, match=fault):
        gate(new, {"accept": "please"}, **given)
