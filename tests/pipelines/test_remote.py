"""What can be shown of Dataflow and Kubeflow without them: that the jobs build."""

import json
import socket

import pytest
from apache_beam.options.pipeline_options import PipelineOptions

import recordgate
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.beam.runner import build
from recordgate.contract.load import SAFETYNET

pytest.importorskip("tfx")
from recordgate.pipelines import dataflow, gated

OPTIONS = SAFETYNET.replace("safetynet.pbtxt", "dataset_generator.pbtxt")
OWN = [
    "--project=some-project",
    "--region=us-central1",
    "--temp_location=gs://bucket/temp",
    "--sdk_container_image=i",
]


@pytest.fixture
def attempts(monkeypatch):
    """Refuses every connection and look-up, and lists them."""
    made = []

    def refuse(*args, **_):
        made.append(args)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    return made


@pytest.mark.parametrize("check", ["validate", "id", "position", "content"])
def test_the_dataflow_job_builds_in_a_dry_run(attempts, check):
    contract = recordgate.load_contract(SAFETYNET, OPTIONS)
    datasets = Inputs().dataset("gs://bucket/old"), Inputs().dataset("gs://bucket/new")
    if check == "validate":
        job = validation_job(datasets[1], contract, on_beam=True)
    else:
        job = diff_job(datasets, contract, pair=check, on_beam=True)
    flags = dataflow.beam_args(
        [*OWN, "--dry_run=True", "--no_auth", "--staging_location=gs://bucket/s"]
    )
    result = build(job, PipelineOptions(flags), "gs://bucket/report.json").run()
    steps = {t.unique_name for t in result.job.proto_pipeline.components.transforms.values()}
    assert {"Plan", "Finish", "Store", *(stage.title() for stage in job.stages)} <= steps
    assert attempts == []


def test_dataflow_names_the_flags_that_are_missing():
    with pytest.raises(recordgate.RecordgateError, match="--region, --temp_location"):
        dataflow.beam_args(OWN[:1])


def for_kubeflow(folder, **settings):
    from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow

    paths = {"data": "gs://bucket/new", "root": "gs://bucket/root", "options": OPTIONS}
    pipeline = gated.create_pipeline(
        gated.Settings(**paths, **settings), dataflow.beam_args(OWN), None
    )
    config = kubeflow.KubeflowV2DagRunnerConfig()
    return kubeflow.KubeflowV2DagRunner(config, output_dir=str(folder)).run(pipeline)[
        "pipelineSpec"
    ]


@pytest.mark.parametrize("skip", [False, True])
def test_the_pipeline_compiles_for_kubeflow(attempts, tmp_path, skip):
    tasks = for_kubeflow(tmp_path, control="gs://bucket/old", skip=skip)["root"]["dag"]["tasks"]
    assert {"RecordValidator", "RecordDiff"} <= set(tasks["RecordGate"]["dependentTasks"])
    assert "RecordGate" in tasks["Trainer"]["dependentTasks"]
    assert ("blessed" in json.dumps(tasks["Trainer"])) == skip
    assert attempts == []


def test_the_pipeline_for_new_spans_compiles_for_kubeflow(attempts, tmp_path):
    tasks = for_kubeflow(tmp_path, diff=False)["root"]["dag"]["tasks"]
    assert tasks["RecordGate"]["dependentTasks"] == ["ImportExampleGen", "RecordValidator"]


def test_kubeflow_refuses_the_resolver_that_it_would_get_wrong(attempts, tmp_path):
    with pytest.raises(TypeError, match="LastPassedStrategy"):
        for_kubeflow(tmp_path)
