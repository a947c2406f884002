import pytest

import recordgate
from recordgate.contract.load import find_contract
from tests.support.records import save

pytest.importorskip("tfx")
from tfx import v1 as tfx

from recordgate.components import ContractGen
from tests.components.running import run

SCHEMA = """
feature { name: "ts" type: INT value_count { min: 1 max: 3 } }
feature { name: "tag" type: BYTES string_domain { value: "a" } }
"""
CONTRACT = """
feature { name: "ts" optional: false length: 2 max: 1700000000000000001 }
feature { name: "tag" allowed: [] }
block { when: "paired" same_length { feature: ["ts", "tag"] } }
"""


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
