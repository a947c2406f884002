import pytest

import recordgate
from tests.support.places import real
from tests.support.records import dataset, save

pytest.importorskip("tfx")
from tfx import v1 as tfx

from recordgate.components import ContractGen, RecordDiff, RecordGate, RecordValidator
from tests.components.running import importer, reports, run


def test_splits_are_honoured_and_the_gate_passes_the_artifact_on(tmp_path):
    good, bad = [{"x": 1.0}, {"x": 2.0}], [{"y": 1}]
    shards = {
        "Split-train/any-name.gz": good,
        "Split-serving/a.gz": bad,
        "Split-unlisted/a.tfrecord": bad,
    }
    source = importer(dataset(tmp_path / "new", shards), "train", "serving")
    control = importer(
        dataset(tmp_path / "old", {"Split-train/b.gz": good[::-1]}), "train", name="Old"
    )
    contract = ContractGen(
        save(tmp_path / "c.pbtxt", 'required_split: "serving" feature { name: "x" }')
    )
    new, rules = source.outputs["result"], contract.outputs["contract"]
    validator = RecordValidator(new, rules, exclude_splits=["serving"])
    strict = RecordValidator(new, rules).with_id("Strict")
    differ = RecordDiff(control.outputs["result"], new, rules, exclude_splits=["serving"])
    gate = RecordGate(new, validator.outputs["report"], differ.outputs["report"])
    with tfx.dsl.Cond(strict.outputs["report"].future()[0].property("blessed") == 1):
        skipped = RecordGate(new, strict.outputs["report"]).with_id("Skipped")
    store = run(tmp_path, source, control, contract, validator, strict, differ, gate, skipped)

    assert reports(tmp_path, "RecordValidator")[0].splits == {"train": 2}
    assert reports(tmp_path, "RecordValidator")[0].findings == []
    assert reports(tmp_path, "Strict")[0].splits == {"serving": 1, "train": 2}
    assert reports(tmp_path, "RecordDiff")[0].pair == "content"
    blessed = {
        a.uri.split("/")[-3]: a.custom_properties["blessed"].int_value
        for a in store.get_artifacts_by_type("recordgate.ReportArtifact")
    }
    assert blessed == {"RecordValidator": 1, "RecordDiff": 1, "Strict": 0}
    imported, checked = store.get_artifacts_by_uri(str(tmp_path / "new"))
    assert dict(checked.properties) == dict(imported.properties)


def test_an_edited_contract_is_not_hidden_by_the_cache(tmp_path):
    data = dataset(tmp_path / "data", {"Split-train/a.gz": [{"x": 1.0}]})

    def gated(text):
        source, contract = importer(data, "train"), ContractGen(save(tmp_path / "c.pbtxt", text))
        validator = RecordValidator(source.outputs["result"], contract.outputs["contract"])
        run(
            tmp_path,
            source,
            contract,
            validator,
            RecordGate(source.outputs["result"], validator.outputs["report"]),
        )

    gated('feature { name: "x" }')
    with pytest.raises(recordgate.RecordgateError, match="out-of-range x"):
        gated('feature { name: "x" max: 0 }')


def test_an_imported_schema_is_the_contract(tmp_path):
    source = importer(real("tfrecord/tfx/taxi"), "train", "eval")
    schema = tfx.components.ImportSchemaGen(str(real("tfrecord/tfx/taxi/schema.pbtxt")))
    contract = ContractGen(schema=schema.outputs["schema"])
    run(
        tmp_path,
        source,
        schema,
        contract,
        RecordValidator(source.outputs["result"], contract.outputs["contract"]),
    )
    [report] = reports(tmp_path, "RecordValidator")
    assert len({f.feature for f in report.findings if f.severity == "error"}) == 7


def test_components_without_what_they_need_are_refused(tmp_path):
    with pytest.raises(recordgate.RecordgateError, match="contract_path"):
        ContractGen()
    with pytest.raises(recordgate.RecordgateError, match="needs a `validation` report"):
        RecordGate(importer(tmp_path, "train").outputs["result"])
