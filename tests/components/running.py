"""Runs components: one executor alone, or a pipeline where ML Metadata matters."""

import json
import tempfile

from ml_metadata import MetadataStore
from tfx import v1 as tfx
from tfx.types.artifact import ArtifactState

from recordgate import ContractArtifact, Report, ReportArtifact
from recordgate.components import RecordDiff, RecordDrift, RecordFilter, RecordGate, RecordValidator
from recordgate.components.window import PassedSpans
from recordgate.pipelines.local import BEAM_ARGS
from tests.support.records import dataset, save

Examples = tfx.types.standard_artifacts.Examples


def rows(ids, x=1.0):
    return [{"id": n, "x": x} for n in ids]


def span(folder, ids=range(3), x=1.0):
    return dataset(folder, {"Split-train/a.gz": rows(ids, x)})


def artifact(folder, *splits, tfx_version="1.16.0", number=None, **custom):
    """Examples, as they come out of ML Metadata."""
    examples = Examples()
    examples.uri, examples.state = str(folder), ArtifactState.PUBLISHED
    examples.split_names = json.dumps(splits or ["train"])
    if number is not None:
        examples.set_int_custom_property("span", number)  # As ExampleGen's driver does.
    for key, value in {"tfx_version": tfx_version, **custom}.items():
        if value is not None:
            examples.set_string_custom_property(key, value)
    return examples


def _check(component, folder, inputs, contract, properties, report_uri=None, **outputs):
    output = ReportArtifact()
    output.uri = report_uri or tempfile.mkdtemp(dir=folder)
    if contract is not None:
        inputs["contract"] = [ContractArtifact()]
        inputs["contract"][0].uri = str(save(folder / "rules/contract.pbtxt", contract).parent)
    executor = component.EXECUTOR_SPEC.executor_class
    context = executor.Context(beam_pipeline_args=list(BEAM_ARGS))
    executor(context).Do(inputs, {"report": [output], **outputs}, properties)
    return output


def validate(folder, *examples, contract=None, exclude=(), **properties):
    properties["exclude_splits"] = json.dumps(exclude)
    return _check(RecordValidator, folder, {"examples": list(examples)}, contract, properties)


def filter_examples(folder, channel, contract=None, ceiling=0.5, root=None, **arguments):
    """Gives the filtered examples and the report."""
    node = RecordFilter(
        importer(folder).outputs["result"], max_dropped_fraction=ceiling, **arguments
    )
    kept, root = [Examples()], root or folder
    kept[0].uri = f"{root}/kept"
    inputs, properties = {"examples": channel}, node.exec_properties
    report = _check(
        node, folder, inputs, contract, properties, f"{root}/report", filtered_examples=kept
    )
    return kept, report


def diff(folder, properties=None, **inputs):
    properties = {"settings": '{"id": ["id"]}', **(properties or {})}
    return _check(RecordDiff, folder, inputs, None, properties)


def drift(folder, properties=None, contract=None, **inputs):
    return _check(RecordDrift, folder, inputs, contract, properties or {})


def gate(examples, properties=None, **reports):
    outputs, inputs = {"checked_examples": [Examples()]}, {"examples": examples, **reports}
    RecordGate.EXECUTOR_SPEC.executor_class().Do(inputs, outputs, properties or {})
    return outputs["checked_examples"]


def window(checked, spans):
    outputs = {"examples": [Examples()]}
    executor = PassedSpans.EXECUTOR_SPEC.executor_class()
    executor.Do({"checked_examples": checked}, outputs, {"spans": spans})
    return outputs["examples"]


def opened(report):
    with open(f"{report.uri}/report.json") as file:
        return Report.from_json(file.read())


def importer(folder, *splits, name="Examples", number=7, **arguments):
    properties = {"split_names": json.dumps(splits or ["train"]), "span": number}
    return tfx.dsl.Importer(str(folder), Examples, properties=properties, **arguments).with_id(name)


def pipeline(folder, *nodes, cache=True):
    connect = tfx.orchestration.metadata.sqlite_metadata_connection_config
    return tfx.dsl.Pipeline(
        "test",
        str(folder / "root"),
        connect(str(folder / "mlmd.sqlite")),
        list(nodes),
        enable_cache=cache,
        beam_pipeline_args=list(BEAM_ARGS),
    )


def run(folder, *nodes, cache=True):
    built = pipeline(folder, *nodes, cache=cache)
    tfx.orchestration.LocalDagRunner().run(built)
    return MetadataStore(built.metadata_connection_config)


def reports(folder, node):
    paths = folder.glob(f"root/{node}/report/*/report.json")
    ordered = sorted(paths, key=lambda path: int(path.parent.name))
    return [Report.from_json(path.read_text()) for path in ordered]
