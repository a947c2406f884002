"""Artifacts of Parquet files, and of messages that are not Examples."""

import pytest

from recordgate import RecordgateError
from tests.support.containers import example_descriptors, parquet, values
from tests.support.records import counts, dataset, save, write

pytest.importorskip("tfx")
from tfx import v1 as tfx
from tfx.proto import example_gen_pb2

from recordgate.components import ContractGen, RecordFilter, RecordGate, RecordValidator
from tests.components.running import artifact, opened, reports, rows, run, validate


def example_gen(folder, payload_format):
    payload = example_gen_pb2.PayloadFormat.Value(payload_format)
    return tfx.components.ImportExampleGen(input_base=str(folder), payload_format=payload)


@pytest.mark.parametrize("payload_format", ["FORMAT_PARQUET", "FORMAT_PROTO"])
def test_a_run_filters_and_gates_what_example_gen_imports(tmp_path, payload_format):
    records = [*rows(range(99)), *rows([99], x=9.0)]
    if payload_format == "FORMAT_PARQUET":
        source, name, arguments = parquet(tmp_path / "in/a.parquet", records), "x", {}
    else:
        source, name = write(tmp_path / "in/a", records), "features/feature/value/float_list/value"
        arguments = example_descriptors(tmp_path / "descriptors")
    rules = save(tmp_path / "c", f'allow_unexpected: true feature {{ name: "{name}" max: 5 }}')
    generator, contract_gen = example_gen(source.parent, payload_format), ContractGen(str(rules))
    examples, contract = generator.outputs["examples"], contract_gen.outputs["contract"]
    kept = RecordFilter(examples, contract, max_dropped_fraction=0.1, **arguments)
    passing = RecordGate(kept.outputs["filtered_examples"], kept.outputs["report"]).with_id("Kept")
    validator = RecordValidator(examples, contract, **arguments)
    gate = RecordGate(examples, validator.outputs["report"])
    gate.add_upstream_node(passing)
    with pytest.raises(RecordgateError, match=f"out-of-range {name}: 1 record"):
        run(tmp_path, generator, contract_gen, kept, passing, validator, gate)
    [report] = reports(tmp_path, "RecordFilter")
    assert (report.findings, report.records) == ([], 99)
    if payload_format == "FORMAT_PARQUET":
        assert len(values(next(tmp_path.glob("root/RecordFilter/filtered_examples/*")))) == 99


def test_messages_of_no_named_type_get_a_warning(tmp_path):
    folder = dataset(tmp_path / "data", {"Split-train/a.gz": [b"\xff"]})
    report = opened(validate(tmp_path, artifact(folder, payload_format="FORMAT_PROTO")))
    assert report.passed and counts(report) == {("not-checked", None): 1}


def test_files_must_be_what_the_artifact_says(tmp_path):
    records = dataset(tmp_path / "a", {"Split-train/a.gz": rows([1])})
    table = parquet(tmp_path / "b/Split-train/a.parquet", rows([1])).parents[1]
    assert not opened(validate(tmp_path, artifact(records, payload_format="FORMAT_PARQUET"))).passed
    assert not opened(validate(tmp_path, artifact(table))).passed
    assert opened(validate(tmp_path, artifact(table, file_format="FILE_FORMAT_PARQUET"))).passed
