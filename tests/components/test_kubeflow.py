"""The components, as Kubeflow V2 and Vertex AI start them: by TFX's container entry point."""

import json
from pathlib import Path

import pytest

import recordgate
from tests.support.records import payloads, save

pytest.importorskip("tfx")
from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow
from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_run_executor as entry_point

from recordgate.components import (
    ContractGen,
    RecordDiff,
    RecordDrift,
    RecordFilter,
    RecordGate,
    RecordStatistics,
    RecordValidator,
    passed_spans,
)
from tests.components.running import importer, pipeline, span


class Orchestrator:
    """Does Kubeflow's part: gives each task of a compiled pipeline its inputs and outputs."""

    def __init__(self, folder, nodes, spec_2_1):
        config = kubeflow.KubeflowV2DagRunnerConfig(use_pipeline_spec_2_1=spec_2_1)
        built = pipeline(folder, *nodes)
        job = kubeflow.KubeflowV2DagRunner(config, output_dir=str(folder)).run(built)
        self.folder, self.spec, self.outputs = folder, job["pipelineSpec"], {}
        for name in (node.id for node in nodes if "result" in node.outputs):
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

    def run(self, name):
        """Gives the task's first output, by name."""
        given = self.spec["root"]["dag"]["tasks"][name]["inputs"]
        inputs = {"artifacts": {}, "parameters": {}, "parameterValues": {}}
        for key, source in given.get("artifacts", {}).items():
            link = source["taskOutputArtifact"]
            produced = self.outputs[link["producerTask"], link["outputArtifactKey"]]
            listed = produced if isinstance(produced, list) else [produced]
            inputs["artifacts"][key] = {"artifacts": listed}
        for key, parameter in given.get("parameters", {}).items():
            [(form, value)] = parameter.get("runtimeValue", {"constant": "unset"}).items()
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
        arguments = [
            invocation if a == "{{$}}" else a for a in self.executor(name)["container"]["args"]
        ]
        assert max(map(len, arguments)) < 128 << 10
        entry_point.main(entry_point._parse_flags(["entry_point", *arguments]))
        for key, output in empty.items():
            [written] = json.loads((task / "out.json").read_text())["artifacts"][key]["artifacts"]
            self.outputs[name, key] = output | written
        return self.outputs[name, min(empty)]


def versions(folder, x, spec_2_1):
    old = importer(span(folder / "old"), name="Old")
    new = importer(span(folder / "new", x=x), name="New")
    text = 'id: "id" feature { name: "id" } feature { name: "x" max: 5 }'
    text += f' feature {{ name: "{"long" * 40_000}" optional: true }}'
    contract = ContractGen(save(folder / "c.pbtxt", text))
    examples, rules = new.outputs["result"], contract.outputs["contract"]
    validator = RecordValidator(examples, rules)
    differ = RecordDiff(old.outputs["result"], examples, rules)
    gate = RecordGate(examples, validator.outputs["report"], differ.outputs["report"])
    after = RecordValidator(gate.outputs["checked_examples"], rules).with_id("After")
    kept = RecordFilter(examples, rules, max_dropped_fraction=0)
    nodes = old, new, contract, validator, differ, gate, after, kept, passed_spans(gate)
    return Orchestrator(folder, nodes, spec_2_1)


def test_good_examples_are_passed_on_with_their_metadata(tmp_path):
    tasks = versions(tmp_path, x=1.0, spec_2_1=False)
    tasks.run("ContractGen")
    for name in ("RecordValidator", "RecordDiff"):
        metadata = tasks.run(name)["metadata"]
        assert (metadata["blessed"], metadata["records"]) == (1, 3)
    checked = tasks.run("RecordGate")
    assert checked["uri"] == str(tmp_path / "new")
    assert (checked["metadata"]["split_names"], checked["metadata"]["span"]) == ('["train"]', 7)
    with pytest.raises(recordgate.RecordgateError, match=r"give .* a `baseline_uri`"):
        tasks.run("PassedSpans")
    assert tasks.run("After")["metadata"]["records"] == 3
    kept = tasks.run("RecordFilter")
    assert (kept["metadata"]["split_names"], kept["metadata"]["span"]) == ('["train"]', 7)
    assert tasks.outputs["RecordFilter", "report"]["metadata"]["records"] == 3


def test_bad_examples_are_not_blessed_and_fail_the_gate(tmp_path):
    tasks = versions(tmp_path, x=9.0, spec_2_1=True)
    tasks.run("ContractGen")
    for name in ("RecordValidator", "RecordDiff"):
        assert tasks.run(name)["metadata"]["blessed"] == 0
    with pytest.raises(recordgate.RecordgateError, match=r"(?s)out-of-range x.*values-differ x"):
        tasks.run("RecordGate")
    with pytest.raises(recordgate.RecordgateError, match="would lose 3 of 3"):
        tasks.run("RecordFilter")


def test_the_package_serves_only_the_artifact_types():
    for name in ("ContractArtifact", "ReportArtifact"):
        vars(recordgate).pop(name, None)  # As in a container, where nothing has asked for it yet.
        assert f"recordgate.{name}" == getattr(recordgate, name).TYPE_NAME
    assert not hasattr(recordgate, "OtherArtifact")


def test_days_are_remembered_at_a_uri_and_several_spans_are_given_as_one_artifact(tmp_path):
    def day(name, spec_2_1, spans, accept=None):
        source, contract = (
            importer(tmp_path, name="Span"),
            ContractGen(save(tmp_path / "c.pbtxt", 'id: "id"')),
        )
        examples = source.outputs["result"]
        statistics = RecordStatistics(examples)
        uri = {"baseline_uri": tmp_path / "baseline", "spans": 7}
        drift = RecordDrift(
            None, statistics.outputs["statistics"], contract.outputs["contract"], **uri
        )
        gate = RecordGate(examples, drift=drift.outputs["report"], accept=accept)
        nodes = [source, contract, statistics, drift, gate, passed_spans(gate, 3)]
        tasks = Orchestrator(tmp_path / name, nodes, spec_2_1)
        for node in nodes[3:]:  # Kubeflow fills this in before it looks in its cache.
            assert "{{$.pipeline_job_uuid}}" in str(tasks.spec["root"]["dag"]["tasks"][node.id])
        tasks.outputs["Span", "result"] = [
            {
                "name": f"span{n}",
                "type": tasks.outputs["Span", "result"]["type"],
                "uri": str(span(tmp_path / f"span{n}", range(50 * n, 50 * n + 50), x)),
                "metadata": {"split_names": '["train"]', "custom:span": n},
            }
            for n, x in spans.items()
        ]
        for node in nodes[1:]:
            tasks.run(node.id)
        folders = (tasks.outputs[key]["uri"] for key in list(tasks.outputs)[-2:])
        return [
            sum(len(payloads(f)) for f in Path(uri).glob("Split-train/*.gz")) for uri in folders
        ]

    assert day("a", False, {1: 1.0, 2: 1.0}) == [100, 100]
    with pytest.raises(recordgate.RecordgateError, match=r"(?s)drifted x.*span 3.* span 4 failed"):
        day("b", True, {3: 9.0, 4: 9.0}, "cents")
    assert day("c", True, {5: 9.0}, "cents") == [50, 150]
