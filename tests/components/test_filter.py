"""RecordFilter."""

import json
import math
import os
from pathlib import Path

import pytest

from recordgate import RecordgateError
from tests.support.records import counts, dataset, example, payloads, save, write

pytest.importorskip("tfx")
from tfx import v1 as tfx
from tfx.types.channel import union

from recordgate.components import ContractGen, RecordFilter, RecordGate, RecordValidator
from tests.components.running import (
    artifact,
    filter_examples,
    importer,
    opened,
    reports,
    rows,
    run,
)

CONTRACT = (
    'id: "id" feature { name: "id" } feature { name: "x" kind: FLOAT length: 1 finite: true }'
)


def training(folder, bad):
    train = [{"id": n, "x": math.nan if n in bad else 1.0} for n in range(1000)]
    shards = {"Split-train/a.gz": train, "Split-eval/a.gz": rows(range(1000, 1010))}
    source = importer(dataset(folder / "data", shards), "train", "eval")
    contract = ContractGen(save(folder / "c.pbtxt", CONTRACT))
    kept = RecordFilter(
        examples=source.outputs["result"],
        contract=contract.outputs["contract"],
    )
    trainer = tfx.components.Trainer(
        examples=kept.outputs["filtered_examples"], run_fn="tests.components.counting.run_fn"
    )
    return source, contract, kept, trainer


def test_with_3_bad_records_in_1000_trainer_and_transform_get_997(tmp_path):
    _, contract, kept, _ = nodes = training(tmp_path, bad={5, 50, 500})
    gate = RecordGate(kept.outputs["filtered_examples"], kept.outputs["report"])
    transform = tfx.components.Transform(
        gate.outputs["checked_examples"],
        contract.outputs["parsing_schema"],
        preprocessing_fn="tests.components.preprocessing.double_x",
        disable_analyzer_cache=True,
    )
    after = ContractGen(schema=transform.outputs["post_transform_schema"]).with_id("After")
    second = RecordValidator(transform.outputs["transformed_examples"], after.outputs["contract"])
    store = run(tmp_path, *nodes, gate, transform, after, second)

    [model] = tmp_path.glob("root/Trainer/**/model.json")
    assert json.loads(model.read_text()) == {"records": 997, "mean": 1.0}
    [transformed] = reports(tmp_path, "RecordValidator")
    assert (transformed.verdict, transformed.splits) == ("PASS", {"eval": 10, "train": 997})
    report, _ = store.get_artifacts_by_type("recordgate.ReportArtifact")
    assert report.custom_properties["dropped_records"].int_value == 3
    [folder] = tmp_path.glob("root/RecordFilter/report/*")
    files = {"rejected", "repair.html", "repair.json", "report.html", "report.json"}
    assert set(os.listdir(folder)) == files
    dropped = [example({"id": n, "x": math.nan}) for n in (5, 50, 500)]
    assert payloads(folder / "rejected/Split-train/a.gz") == dropped
    notes = reports(tmp_path, "RecordFilter")[0].notes
    assert "The split train lost 3 of 1,000 records (0.3%)." in notes


def test_with_300_bad_the_run_stops_and_names_them(tmp_path):
    bad = range(0, 900, 3)
    with pytest.raises(RecordgateError, match=r"train would lose 300 of 1,000") as error:
        run(tmp_path, *training(tmp_path, set(bad)))
    assert f"Split-train/a.gz: non-finite x: records {', '.join(map(str, bad))}" in str(error.value)
    assert not (tmp_path / "root/Trainer").exists()


def test_several_spans_are_published_apart_and_filtered_as_one(tmp_path):
    def span(number, ids):
        folder = dataset(tmp_path / f"span-{number}", {"Split-train/a.gz": rows(ids)})
        properties = {"split_names": '["train"]', "span": number, "version": 4}
        node = tfx.dsl.Importer(
            str(folder), tfx.types.standard_artifacts.Examples, False, properties
        )
        return node.with_id(f"Span{number}")

    spans = span(1, [1, 2]), span(2, [2, 3, 4])
    contract = ContractGen(save(tmp_path / "c.pbtxt", CONTRACT))
    both = union([node.outputs["result"] for node in spans])
    kept = RecordFilter(both, contract.outputs["contract"], max_dropped_fraction=0.2)
    gate = RecordGate(kept.outputs["filtered_examples"], kept.outputs["report"])
    store = run(tmp_path, *spans, contract, kept, gate)
    passed = [a for a in store.get_artifacts() if "passed_digests" in a.custom_properties]
    found = {
        (a.properties["span"].int_value, a.properties["version"].int_value): payloads(
            Path(a.uri, "Split-train/a.gz")
        )
        for a in passed
    }
    assert found == {(1, 4): [*map(example, rows([1, 2]))], (2, 4): [*map(example, rows([3, 4]))]}


def test_an_old_layout_with_python_checks_and_an_excluded_split(tmp_path):
    data = dataset(tmp_path / "data", {"train/a.gz": rows(range(4))})
    unchecked = save(data / "serving/a.gz", b"anything")
    formats = {"payload_format": "FORMAT_TF_EXAMPLE", "file_format": "tfrecords_gzip"}
    examples = artifact(data, "train", "serving", tfx_version=None, accepted="once", **formats)
    checks = save(tmp_path / "checks.py", "def check_small(record):\n return record['id'][0] < 3")
    contract = f'{CONTRACT} required_split: "serving"'
    [kept], report = filter_examples(
        tmp_path, [examples], contract, exclude_splits=["serving"], module_file=checks
    )
    assert (opened(report).splits, report.blessed) == ({"train": 3}, 1)
    assert (tmp_path / "kept/Split-serving/a.gz").read_bytes() == unchecked.read_bytes()
    assert kept.split_names == examples.split_names and not kept.has_custom_property("accepted")
    assert {key: kept.get_string_custom_property(key) for key in formats} == formats


def test_the_files_of_a_custom_pattern_go_where_trainer_reads(tmp_path):
    shards = {"in/1/a.gz": rows([1]), "in/2/a.gz": rows([2]), "Split-train/b.gz": rows([3])}
    pattern = json.dumps({"train": "in/*/*"})
    examples = artifact(dataset(tmp_path / "data", shards), custom_split_pattern=pattern)
    [kept], report = filter_examples(tmp_path, [examples])
    assert sorted(os.listdir(tmp_path / "kept/Split-train")) == ["1-a.gz", "2-a.gz"]
    assert not kept.has_custom_property("custom_split_pattern")
    assert counts(opened(report)) == {("not-checked", None): 1}
    assert "b.gz is outside `custom_split_pattern`" in str(opened(report))


def test_the_default_ceiling_is_that_of_repair(tmp_path):
    data = dataset(tmp_path / "data", {"Split-train/a.gz": rows([1, 2], math.nan) + rows([3, 4])})
    with pytest.raises(RecordgateError, match=r"more than 5%.* set max_dropped_fraction to 0\.5"):
        filter_examples(tmp_path, [artifact(data)], CONTRACT, ceiling=None)


def test_the_copy_of_private_examples_is_private(tmp_path):
    data = dataset(tmp_path / "data", {"Split-train/a.gz": rows([1], math.nan) + rows([2])})
    data.chmod(0o700)
    filter_examples(tmp_path, [artifact(data)], CONTRACT, ceiling=None)
    written = [*tmp_path.glob("kept/*/*"), *tmp_path.glob("report/rejected/*/*")]
    assert [path.stat().st_mode & 0o077 for path in written] == [0, 0, 0]


STOPS = {
    "still have errors.*split-leak": lambda path: write(path, rows([1]), "gzip"),
    "still have errors.*empty-split": lambda path: write(path, rows([2], math.nan), "gzip"),
    "still have errors.*unsupported-format": lambda path: write(path, rows([2]), "zlib"),
}


@pytest.mark.parametrize("message", STOPS)
def test_examples_that_still_have_errors_are_not_handed_on(tmp_path, message):
    data = dataset(tmp_path / "data", {"Split-train/a.gz": rows([1])})
    STOPS[message](data / "Split-eval/a.gz")
    with pytest.raises(RecordgateError, match=f"(?s){message}"):
        filter_examples(tmp_path, [artifact(data, "train", "eval")], CONTRACT, ceiling=1)


def test_what_it_cannot_do_is_refused(tmp_path):
    with pytest.raises(RecordgateError, match="from 0 to 1"):
        RecordFilter(importer(tmp_path).outputs["result"], max_dropped_fraction=5)
    with pytest.raises(RecordgateError, match="their file_format is avro"):
        filter_examples(tmp_path, [artifact(tmp_path, file_format="avro")])
    with pytest.raises(RecordgateError, match="leaves no split"):
        filter_examples(tmp_path, [artifact(tmp_path)], exclude_splits=["train"])
