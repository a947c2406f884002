"""The components, as Kubeflow V2 and Vertex AI start them: by TFX's container entry point."""

import json
import subprocess
import sys

import pytest

import recordgate
from tests.support.records import save

pytest.importorskip("tfx")
from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow
from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_entrypoint_utils
from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_run_executor as entry_point

from recordgate.components import ContractGen, RecordDiff, RecordFilter, RecordGate, RecordValidator
from tests.components.running import artifact, gate, importer, pipeline, span, validate


def in_this_process(arguments):
    entry_point.main(entry_point._parse_flags(["entry_point", *arguments]))


def in_a_fresh_process(arguments):
    command = [sys.executable, "-m", entry_point.__name__, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


class Orchestrator:
    """Does Kubeflow's part: gives each task of a compiled pipeline its inputs and outputs."""

    def __init__(self, folder, x, spec_2_1):
        old = importer(span(folder / "old"), name="Old")
        new = importer(span(folder / "new", x=x), name="New")
        text = 'id: "id" feature { name: "id" } feature { name: "x" max: 5 }'
        contract = ContractGen(save(folder / "c.pbtxt", text))
        examples, rules = new.outputs["result"], contract.outputs["contract"]
        validator = RecordValidator(examples, rules)
        differ = RecordDiff(old.outputs["result"], examples, rules)
        gate = RecordGate(examples, validator.outputs["report"], differ.outputs["report"])
        after = RecordValidator(gate.outputs["checked_examples"], rules).with_id("After")
        kept = RecordFilter(examples, rules, max_dropped_fraction=0)
        config = kubeflow.KubeflowV2DagRunnerConfig(use_pipeline_spec_2_1=spec_2_1)
        built = pipeline(folder, old, new, contract, validator, differ, gate, after, kept)
        job = kubeflow.KubeflowV2DagRunner(config, output_dir=str(folder)).run(built)
        self.folder, self.spec, self.outputs = folder, job["pipelineSpec"], {}
        for name in ("Old", "New"):
            imported = self.executor(name)["importer"]
            self.outputs[name, "result"] = {
                "name": name,
                "type": imported["typeSchema"],
                "uri": str(folder / name.lower()),
                "metadata": imported["metadata"],
            }

    def executor(self, name):
        label = self.spec["components"][name]["executorLabel"]
        return self.spec["deploymentSpec"]["executors"][label]

    def run(self, name, start=in_this_process):
        """Gives the task's first output, by name."""
        given = self.spec["root"]["dag"]["tasks"][name]["inputs"]
        inputs = {"artifacts": {}, "parameters": {}, "parameterValues": {}}
        for key, source in given.get("artifacts", {}).items():
            link = source["taskOutputArtifact"]
            produced = self.outputs[link["producerTask"], link["outputArtifactKey"]]
            inputs["artifacts"][key] = {"artifacts": [produced]}
        for key, parameter in given.get("parameters", {}).items():
            [(form, value)] = parameter["runtimeValue"].items()
            inputs["parameterValues" if form == "constant" else "parameters"][key] = value
        declared = self.spec["components"][name]["outputDefinitions"]["artifacts"]
        task = self.folder / "tasks" / name
        empty = {
            key: {"name": f"{name}/{key}", "type": kind["artifactType"], "uri": str(task / key)}
            for key, kind in declared.items()
        }
        listed = {key: {"artifacts": [output]} for key, output in empty.items()}
        outputs = {"artifacts": listed, "outputFile": f"{task}/out.json"}
        invocation = json.dumps({"inputs": inputs, "outputs": outputs})
        start([invocation if a == "{{$}}" else a for a in self.executor(name)["container"]["args"]])
        for key, output in empty.items():
            [written] = json.loads((task / "out.json").read_text())["artifacts"][key]["artifacts"]
            self.outputs[name, key] = output | written
        return self.outputs[name, min(empty)]


def test_good_examples_are_passed_on_with_their_metadata(tmp_path):
    tasks = Orchestrator(tmp_path, x=1.0, spec_2_1=False)
    tasks.run("ContractGen")
    for name in ("RecordValidator", "RecordDiff"):
        metadata = tasks.run(name)["metadata"]
        assert (metadata["blessed"], metadata["records"]) == (1, 3)
    checked = tasks.run("RecordGate", in_a_fresh_process)
    assert checked["uri"] == str(tmp_path / "new")
    assert (checked["metadata"]["split_names"], checked["metadata"]["span"]) == ('["train"]', 7)
    assert tasks.run("After")["metadata"]["records"] == 3
    kept = tasks.run("RecordFilter")
    assert (kept["metadata"]["split_names"], kept["metadata"]["span"]) == ('["train"]', 7)
    assert tasks.outputs["RecordFilter", "report"]["metadata"]["records"] == 3


def test_bad_examples_are_not_blessed_and_fail_the_gate(tmp_path):
    tasks = Orchestrator(tmp_path, x=9.0, spec_2_1=True)
    tasks.run("ContractGen")
    for name in ("RecordValidator", "RecordDiff"):
        assert tasks.run(name)["metadata"]["blessed"] == 0
    with pytest.raises(recordgate.RecordgateError, match=r"(?s)out-of-range x.*values-differ x"):
        tasks.run("RecordGate")
    with pytest.raises(recordgate.RecordgateError, match="would lose 3 of 3"):
        tasks.run("RecordFilter")


def test_the_package_serves_only_the_artifact_types():
    for name in ("ContractArtifact", "ReportArtifact"):
        assert f"recordgate.{name}" == getattr(recordgate, name).TYPE_NAME
    assert not hasattr(recordgate, "OtherArtifact")


def test_the_entry_point_fails_a_gate_on_several_artifacts_and_drops_none(tmp_path):
    channel = [artifact(span(tmp_path / name)) for name in "ab"]
    checked = gate(channel, validation=[validate(tmp_path, *channel)])
    with pytest.raises(ValueError, match="length of one but got 2"):
        kubeflow_v2_entrypoint_utils.translate_executor_output({"checked_examples": checked}, {})
