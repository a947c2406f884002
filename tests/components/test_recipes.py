"""Runs the pipelines that docs/tfx.md builds."""

import re
import shutil

import pytest

from recordgate import RecordgateError
from tests.support.places import ROOT
from tests.support.records import counts, dataset, payloads, save, write

pytest.importorskip("tfx")
from tfx import v1 as tfx

from recordgate.components import ContractGen, RecordValidator
from tests.components.running import importer, reports, run

PAGE = (ROOT / "docs/tfx.md").read_text()
NEW_SPANS, _, AGAIN, _, SCHEMA, *_ = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)


def built(*blocks):
    names = {}
    for block in blocks:
        exec(block, names)
    return names


def test_new_spans_pass_the_first_recipe_and_only_the_same_span_passes_the_second(
    demo, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    options = "control/dataset_generator.pbtxt"
    save(tmp_path / "demo" / options, (demo / options).read_bytes())
    records = [p for shard in sorted((demo / "control/train").iterdir()) for p in payloads(shard)]
    spans = records[::2], records[1::2]

    def gated(span, *blocks):
        shutil.rmtree(tmp_path / "demo/control/train", ignore_errors=True)
        write(tmp_path / "demo/control/train/span.tfrecord", span)
        names = built(*blocks)
        run(tmp_path, *(n for n in names["components"] if n is not names["trainer"]), cache=False)

    for span in spans:
        gated(span, NEW_SPANS)
    gated(spans[1][::-1], NEW_SPANS, AGAIN)
    assert reports(tmp_path, "RecordDiff")[0].records == 20
    with pytest.raises(RecordgateError, match="only-in-candidate"):
        gated(spans[0], NEW_SPANS, AGAIN)


def test_a_reviewed_schema_catches_what_one_from_the_same_span_lets_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema = 'feature { name: "%s" type: FLOAT presence { min_fraction: 1 } }\n'
    save(tmp_path / "schema.pbtxt", schema % "x" + schema % "y")
    records = [{"x": 1.0, "y": 1.0}, {"x": 2.0}]
    source = importer(dataset(tmp_path / "data", {"Split-train/a.gz": records}))
    names = built("from tfx import v1 as tfx; from recordgate.components import *", SCHEMA)
    statistics = tfx.components.StatisticsGen(source.outputs["result"])
    inferred = tfx.components.SchemaGen(statistics.outputs["statistics"])
    lax = ContractGen(schema=inferred.outputs["schema"]).with_id("Lax")
    validators = [
        RecordValidator(source.outputs["result"], node.outputs["contract"]).with_id(name)
        for name, node in {"Reviewed": names["schema_contract"], "Inferred": lax}.items()
    ]
    reviewed = names["reviewed"], names["schema_contract"]
    run(tmp_path, source, statistics, inferred, lax, *reviewed, *validators)
    assert counts(reports(tmp_path, "Reviewed")[0]) == {("missing-feature", "y"): 1}
    assert reports(tmp_path, "Inferred")[0].passed
