"""The whole pipeline, on real Chicago taxi trips."""

import json
import re
import shlex

import pytest

import recordgate
from recordgate.protos.example_pb2 import Example
from tests.support.places import ROOT, real
from tests.support.records import payloads, write

pytest.importorskip("tfx")
import tensorflow as tf
from tfx.components.trainer.executor import GenericExecutor
from tfx.components.transform.executor import Executor

from recordgate.pipelines import local


def taxi(folder, change=None, span=0):
    """300 trips of each split, with a row id. `change` is applied to row 42."""
    row = 600 * span
    for split, source in {"train": "Split-train", "val": "Split-eval"}.items():
        shard = sorted(real(f"tfrecord/tfx/taxi/{source}").iterdir())[span]
        records = []
        for payload in payloads(shard)[:300]:
            record = Example.FromString(payload)
            features = record.features.feature
            features["row"].bytes_list.value.append(b"row-%d" % row)
            if row == 42:
                features["trip_miles"].float_list.value[0] = 0.1
                if change:
                    change(features)
            records.append(record.SerializeToString())
            row += 1
        write(folder / split / "trips.gz", records, "gzip")
    return str(folder)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxi")
    taxi(folder / "good")
    contract = ['id: "row" required_split: ["train", "eval"] allow_unexpected: true']
    contract += [
        f'feature {{ name: "{name}" kind: FLOAT length: 1 }}' for name in ("fare", "trip_miles")
    ]
    (folder / "contract.pbtxt").write_text("\n".join(contract))
    return folder


def run(work, data, *flags):
    """Runs the command in the docs, with its placeholders filled in."""
    page = (ROOT / "docs/tfx.md").read_text()
    [command] = re.findall(r"^```console\n(python -m \S+local .*?)^```", page, re.M | re.S)
    python, option, module, *words = shlex.split(command.replace("\\\n", ""))
    assert (python, option, module) == ("python", "-m", local.__name__)
    values = {"DATA": data, "ROOT": work / "root", "FILE": work / "contract.pbtxt"}
    values |= {"A": "trip_miles", "B": "pickup_latitude", "C": "fare"}
    local.main([*(str(values.get(word, word)) for word in words), *flags])


def outputs(work, pattern):
    return sorted((work / "root").glob(pattern), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="module")
def trained(work):
    run(work, work / "good")
    with pytest.MonkeyPatch.context() as patch:  # The later runs need only show whether they start.
        for executor in Executor, GenericExecutor:
            patch.setattr(executor, "Do", lambda *_: None)
        yield outputs(work, "Trainer/model/*")


def test_the_first_run_has_no_control_says_so_and_trains(work, trained):
    [model] = trained
    serve = tf.saved_model.load(str(model / "Format-Serving")).signatures["serving_default"]
    trips = payloads(work / "good/val/trips.gz")[:5]
    assert serve(examples=tf.constant(trips))["prediction"].shape == (5, 1)
    losses = json.loads(outputs(work, "Trainer/model_run/*/losses.json")[0].read_text())
    assert losses["loss_after"] < losses["loss_before"]
    validation = json.loads(outputs(work, "RecordValidator/report/*/report.json")[0].read_text())
    assert validation["splits"] == {"eval": 300, "train": 300}
    assert "no control" in outputs(work, "RecordDiff/report/*/report.json")[0].read_text()
    assert outputs(work, "RecordGate/checked_examples/*/*") == []


def test_a_removed_feature_stops_trainer_loses_nothing_and_fails_again_from_the_cache(
    work, trained
):
    data = taxi(work / "removed", lambda features: features.pop("fare"))
    for _ in range(2):
        with pytest.raises(SystemExit, match=r"missing-feature fare: 1 record\n.*id row-42"):
            run(work, data)
        assert outputs(work, "Trainer/model/*") == trained
        assert len(outputs(work, "RecordValidator/report/*/report.html")) == 2
        assert len(outputs(work, "RecordDiff/report/*/report.json")) == 2
        for examples in outputs(work, "ImportExampleGen/examples/*"):
            assert recordgate.validate(examples).records == 600


def moved(features):
    features["trip_miles"].float_list.value[0] = 0.4


def test_a_moved_float_is_found_against_the_last_dataset_that_passed(work, trained):
    with pytest.raises(SystemExit) as raised:
        run(work, taxi(work / "moved", moved))
    assert "values-differ trip_miles: 1 pair" in str(raised.value)
    assert "id row-42: 0.1 became 0.4" in str(raised.value)
    assert "feature-added" not in str(raised.value)  # The dataset that failed is not the control.
    assert outputs(work, "Trainer/model/*") == trained


def test_a_cond_on_blessed_skips_trainer_or_lets_it_run(work, trained):
    run(work, taxi(work / "skipped", moved), "--control", str(work / "good"), "--skip")
    assert (
        json.loads(outputs(work, "RecordDiff/report/*/report.json")[-1].read_text())["verdict"]
        == "FAIL"
    )
    assert outputs(work, "Trainer/model/*") == trained
    run(work, work / "good", "--skip")
    assert len(outputs(work, "Trainer/model/*")) == 2


def test_a_new_span_passes_without_the_diff(work, trained):
    before = len(outputs(work, "Trainer/model/*"))
    run(work, taxi(work / "next", span=1), "--no-diff")
    assert len(outputs(work, "Trainer/model/*")) == before + 1
