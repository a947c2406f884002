"""RecordDrift, and the gate's `drift`, `accept` and `baseline_uri`."""

import shutil

import pytest

import recordgate
from tests.support.records import counts, save

pytest.importorskip("tfx")
from recordgate.components import (
    ContractGen,
    RecordDiff,
    RecordDrift,
    RecordGate,
    RecordValidator,
    last_passed,
)
from tests.components.running import importer, reports, run, span


@pytest.mark.parametrize("by_uri", [False, True])
def test_the_baseline_is_the_last_spans_that_passed_since_one_was_accepted(tmp_path, by_uri):
    uri = {"baseline_uri": tmp_path / "baseline"} if by_uri else {}

    def day(number, x, accept=None):
        source = importer(span(tmp_path / f"day{number}", range(100), x))
        examples, resolver = source.outputs["result"], last_passed(spans=2)
        contract = ContractGen(save(tmp_path / "c", 'id: "id"'))
        baseline = {**uri, "spans": 2} if by_uri else {"baseline": resolver.outputs["control"]}
        drift = RecordDrift(current=examples, contract=contract.outputs["contract"], **baseline)
        gate = RecordGate(examples, drift=drift.outputs["report"], accept=accept, **uri)
        store = run(
            tmp_path, source, contract, drift, gate.with_id("Mine"), *[resolver] * (not by_uri)
        )
        return store, reports(tmp_path, "RecordDrift")[-1]

    assert list(counts(day(1, 1.0)[1])) == [("not-checked", None)]
    shutil.rmtree(tmp_path / "day1")  # Its statistics were kept.
    assert day(2, 1.0)[1].baseline_records == 100
    with pytest.raises(recordgate.RecordgateError, match="drifted x"):
        day(3, 100.0, accept=" ")
    store, report = day(4, 100.0, accept="fares are in cents now")
    assert (report.passed, report.baseline_records) == (False, 200)
    properties = store.get_artifacts_by_type("recordgate.ReportArtifact")[-1].custom_properties
    assert [properties[name].string_value for name in ("verdict", "error_codes")] == [
        "FAIL",
        "drifted",
    ]
    passed = store.get_artifacts_by_uri(str(tmp_path / "day4"))[-1]
    assert passed.custom_properties["accepted"].string_value == "fares are in cents now"
    assert day(5, 100.0)[1].baseline_records == 100


def test_a_diff_takes_its_control_from_a_uri_and_the_cache_does_not_hide_a_new_one(tmp_path):
    def version(name, x, accept=None):
        source = importer(
            tmp_path / name if (tmp_path / name).exists() else span(tmp_path / name, x=x)
        )
        examples, uri = source.outputs["result"], str(tmp_path / "baseline")
        differ = RecordDiff(candidate=examples, id="id", baseline_uri=uri)
        gate = RecordGate(examples, diff=differ.outputs["report"], accept=accept, baseline_uri=uri)
        run(tmp_path, source, differ, gate)

    version("old", 1.0)
    version("new", 2.0, accept="a new scale")
    with pytest.raises(recordgate.RecordgateError, match="values-differ x"):
        version("old", 1.0)


@pytest.mark.parametrize("fault", ["missing-feature", "truncated-file"])
def test_accept_passes_neither_a_broken_contract_nor_damage(tmp_path, fault):
    source, old = importer(span(tmp_path / "new")), importer(span(tmp_path / "old"), name="Old")
    examples, contract = source.outputs["result"], ContractGen(save(tmp_path / "c", 'id: "y"'))
    if fault == "truncated-file":
        shard = tmp_path / "new/Split-train/a.gz"
        shard.write_bytes(shard.read_bytes()[:-1])
        key, node = "drift", RecordDrift(old.outputs["result"], examples)
    else:
        key, node = "validation", RecordValidator(examples, contract.outputs["contract"])
    gate = RecordGate(examples, **{key: node.outputs["report"]}, accept="please")
    with pytest.raises(recordgate.RecordgateError, match=fault):
        run(tmp_path, source, old, contract, node, gate)
