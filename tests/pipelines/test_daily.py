"""The daily pipeline, over five spans."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from recordgate.formats import stream
from tests.support.days import day, to_records, with_fault
from tests.support.places import ROOT
from tests.support.records import payloads, save, write

pytest.importorskip("tfx")
from tfx.components.trainer.executor import GenericExecutor

from recordgate.pipelines import daily, local
from tests.components.running import reports

CONTRACT = 'id: "key" allow_unexpected: true'


def test_a_stopped_span_is_never_trained_on_nor_a_baseline(tmp_path, monkeypatch):
    [command] = re.findall(
        r"python -m recordgate.pipelines.daily (.*)", (ROOT / "docs/tfx.md").read_text()
    )
    values = {
        "DATA": tmp_path / "data",
        "ROOT": tmp_path / "root",
        "FILE": save(tmp_path / "c", CONTRACT),
    }
    values |= {"A": "speed", "B": "grid", "C": "fare"}
    arguments = [str(values.get(word, word)) for word in shlex.split(command)]
    shown, train = [], GenericExecutor.Do

    def count_and_train_last(executor, inputs, *rest):
        files = (f for e in inputs["examples"] for f in Path(e.uri, "Split-train").iterdir())
        shown.append(sum(len(payloads(file)) for file in files))
        return train(executor, inputs, *rest) if len(shown) == 3 else None

    monkeypatch.setattr(GenericExecutor, "Do", count_and_train_last)
    inflated, inflate = Counter(), stream._inflate

    def count_and_inflate(file, *rest):
        yield from inflate(file, *rest)
        if file.size > 10_000:  # Else a mere look at its first bytes gets here too.
            inflated[file.path] += 1

    monkeypatch.setattr(stream, "_inflate", count_and_inflate)
    spans = [
        (day(1, 600), None),
        (with_fault(day(2, 600), "a unit change"), "drifted fare"),
        (day(3, 600), None),
        (day(4, 6), "size-changed"),
        (day(5, 600), None),
    ]
    for number, (columns, finding) in enumerate(spans, 1):
        records = to_records(columns)
        for split, part in ("train", records[::2]), ("val", records[1::2]):
            write(tmp_path / f"data/span-{number}/{split}/a.gz", part, "gzip")
        if finding:
            with pytest.raises(SystemExit, match=finding):
                daily.main(arguments)
        else:
            daily.main(arguments)
    assert shown == [300, 600, 900]
    assert list(inflated.values()) == [2] * 8
    [losses] = (
        json.loads(path.read_text()) for path in tmp_path.glob("root/Trainer/**/losses.json")
    )
    assert losses["loss_after"] < losses["loss_before"]
    assert [r.baseline_records for r in reports(tmp_path, "RecordDrift")] == [
        0,
        600,
        600,
        1200,
        1200,
    ]


def test_it_compiles_for_kubeflow(tmp_path):
    from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow

    paths = {
        "data": "gs://b/data",
        "root": "gs://b/root",
        "contract": save(tmp_path / "c", CONTRACT),
    }
    settings = daily.Settings(**paths, features=["speed"], label="fare")
    pipeline = daily.create_pipeline(settings, local.BEAM_ARGS, None)
    runner = kubeflow.KubeflowV2DagRunner(kubeflow.KubeflowV2DagRunnerConfig(), str(tmp_path))
    root = runner.run(pipeline)["pipelineSpec"]["root"]
    assert {"RecordDrift", "RecordValidator"} <= set(
        root["dag"]["tasks"]["RecordGate"]["dependentTasks"]
    )
    assert "PassedSpans" in root["dag"]["tasks"]["Trainer"]["dependentTasks"]
    assert '"accept"' in json.dumps(root["inputDefinitions"])


def test_the_simulated_year_runs_and_stops_its_first_fault(tmp_path):
    from benchmarks import year

    pipeline = year.Pipeline(tmp_path)
    days = year.simulate(pipeline, 8, seed=0)
    assert [day.number for day in days if day.errors] == [day.number for day in days if day.fault]
    assert pipeline.trained == set(range(1, 8))
