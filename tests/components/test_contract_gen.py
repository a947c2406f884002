import json
import random

import pytest

import recordgate
from recordgate.contract.load import find_contract
from tests.support.records import dataset, failing, save

pytest.importorskip("tfx")
import apache_beam as beam
from apache_beam.testing.util import assert_that, equal_to
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorSet
from tensorflow_metadata.proto.v0.schema_pb2 import Schema
from tensorflow_transform.tf_metadata.schema_utils import schema_as_feature_spec
from tfx import v1 as tfx

from recordgate.beam import DeriveExpectedKeys
from recordgate.components import ContractGen, RecordDiff, RecordFilter, RecordValidator, parameters
from recordgate.pipelines.local import BEAM_ARGS
from tests.components.running import importer, reports, run

SCHEMA = """
feature { name: "ts" type: INT value_count { min: 1 max: 3 } }
feature { name: "tag" type: BYTES string_domain { value: "a" } }
"""
CONTRACT = """
feature { name: "ts" optional: false length: 2 max: 1700000000000000001 }
feature { name: "tag" allowed: [] }
block { when: "paired" same_length { feature: ["ts", "tag"] } }
"""


def test_a_list_of_contracts_gives_layers(tmp_path):
    lower = save(tmp_path / "lower.pbtxt", 'feature { name: "n" min: 0 max: 5 }')
    upper = save(tmp_path / "upper.pbtxt", 'feature { name: "n" max: 9 }')
    text = ContractGen([lower, upper]).exec_properties["contract_text"]
    assert text.splitlines()[1:] == ['feature { name: "n" min: 0.0 max: 9.0 }']


def test_long_files_are_compressed_and_what_cannot_fit_in_an_argument_is_refused(tmp_path):
    wide = "".join(f'feature {{ name: "camera_{n}/depth" kind: FLOAT }}\n' for n in range(5000))
    node = ContractGen(save(tmp_path / "wide.pbtxt", wide))
    assert len(wide) > 128 << 10 > 10 * len(json.dumps(node.exec_properties))
    assert len(parameters.text(node.exec_properties, "contract_text").splitlines()) == 5001

    noise, examples = (
        random.Random(0).randbytes(120_000).hex(),
        importer(tmp_path).outputs["result"],
    )
    module = save(tmp_path / "checks.py", f"# {noise}\ndef check_all(record): return True")
    contract = save(tmp_path / "c.pbtxt", f'feature {{ name: "x" allowed: "{noise}" }}')
    for build in (
        lambda: ContractGen(contract),
        lambda: RecordValidator(examples, module_file=module),
        lambda: RecordFilter(examples, module_file=module),
        lambda: RecordDiff(examples, examples, ignore=noise),
    ):
        with pytest.raises(recordgate.RecordgateError, match="can pass only 120 KiB"):
            build()


def test_the_contract_goes_over_the_schema_as_on_the_command_line(tmp_path):
    schema = save(tmp_path / "schema.pbtxt", SCHEMA)
    contract = save(tmp_path / "contract.pbtxt", CONTRACT)
    options = save(tmp_path / "o.json", '{"paired": true}')
    imported = tfx.components.ImportSchemaGen(str(schema))
    run(tmp_path, imported, ContractGen(contract, options, imported.outputs["schema"]))

    [stored] = tmp_path.glob("**/ContractGen/contract/*/contract.pbtxt")
    assert recordgate.load_contract(stored) == find_contract(None, contract, options, schema)
    assert stored.read_text().splitlines() == [
        'feature { name: "ts" kind: INT64 length: 2 max: 1700000000000000001 }',
        'feature { name: "tag" kind: BYTES optional: true }',
        'same_length { feature: "ts" feature: "tag" }',
    ]
    with pytest.raises(recordgate.RecordgateError, match="needs contract_path"):
        ContractGen(options_path=options, schema=imported.outputs["schema"])


def test_includes_budgets_and_python_checks_reach_the_validator(tmp_path):
    save(tmp_path / "base.pbtxt", 'check { name: "late" expr: "ts > 1" }')
    top = save(tmp_path / "top.pbtxt", 'include: "base.pbtxt" budget { codes: "check-failed" }')
    odd = "def check_odd(record): return record['ts'] % 2 == 1"
    module = save(tmp_path / "checks.py", odd + "\n# Long enough to be compressed." * 300)
    data = dataset(tmp_path / "data", {"Split-train/a.gz": [{"ts": n} for n in (1, 2, 3)]})
    source = importer(data, "train")
    imported = tfx.components.ImportSchemaGen(str(save(tmp_path / "schema.pbtxt", SCHEMA)))
    contract = ContractGen(top, schema=imported.outputs["schema"])
    rules = contract.outputs["contract"]
    validator = RecordValidator(source.outputs["result"], rules, module_file=module)
    for path in module, top, tmp_path / "base.pbtxt":
        path.unlink()
    run(tmp_path, source, imported, contract, validator)
    [report] = reports(tmp_path, "RecordValidator")
    assert failing(report) == {("check-failed", "late"): [0], ("check-failed", "odd"): [1]}
    assert report.passed and all(finding.budget for finding in report.findings)


def test_options_of_any_message_give_the_keys_the_contract_and_the_parsing_schema(tmp_path):
    message = DescriptorProto(field=[{"name": "left", "number": 2}, {"name": "off"}])
    descriptors = FileDescriptorSet()
    DescriptorProto.DESCRIPTOR.file.CopyToProto(descriptors.file.add())
    save(tmp_path / "types.desc", descriptors.SerializeToString())
    block = """block { for_each { name: "f" option: "field" where: "f.number > 0" }
        feature { name: "{f.name}/x" kind: FLOAT derive { length: "f.number" } } }"""
    typed = 'options { message: "google.protobuf.DescriptorProto" descriptors: "types.desc" }'
    bare, typed = save(tmp_path / "bare", block), save(tmp_path / "typed", typed + block)
    text = save(tmp_path / "o.pbtxt", str(message))
    nodes = ContractGen(bare, message).with_id("Message"), ContractGen(typed, text)
    run(tmp_path, *nodes)
    for node in nodes:
        [path] = tmp_path.glob(f"root/{node.id}/parsing_schema/*/schema.pbtxt")
        spec = schema_as_feature_spec(text_format.Parse(path.read_text(), Schema())).feature_spec
        assert {name: feature.shape for name, feature in spec.items()} == {"left/x": [2]}
    with pytest.raises(recordgate.RecordgateError, match="nmae"):
        ContractGen(typed, save(tmp_path / "slip.pbtxt", 'field { nmae: "left" }'))
    with beam.Pipeline(argv=list(BEAM_ARGS)) as pipeline:
        keys = (
            pipeline | "Message" >> DeriveExpectedKeys(bare, message),
            pipeline | beam.Create([message, str(text)]) | "Each" >> DeriveExpectedKeys(typed),
        )
        assert_that(keys | beam.Flatten(), equal_to(["left/x"] * 3))
