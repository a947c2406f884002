import pytest

import recordgate
from recordgate import RecordgateError, load_contract
from tests.support import cli
from tests.support.records import counts, dataset, save

BASE = """feature { name: "x" kind: INT64 min: 0 max: 5 }
check { name: "even" expr: "x % 2 == 0" }
check { name: "small" expr: "x < 4" }
size { min_records: 1 max_records: 2 }
budget { codes: "out-of-range" max_count: 0 }
"""
TOP = """include: "../shared/base.pbtxt"
feature { name: "x" max: 9 }
check { name: "even" expr: "True" }
size { max_records: 9 }
budget { codes: "out-of-range" max_count: 1 }
"""
EXPECTED = {("check-failed", "small"): 1, ("out-of-range", "x"): 1}


@pytest.fixture
def data(tmp_path):
    save(tmp_path / "shared/base.pbtxt", BASE)
    return dataset(tmp_path / "data", {"a.tfrecord": [{"x": x} for x in (1, 7, -2)]}, TOP)


def test_an_upper_layer_overrides_fields_replaces_checks_and_has_the_first_budget(data):
    report = recordgate.validate(data)
    assert counts(report) == EXPECTED
    assert [finding.severity for finding in report.findings] == ["error", "warning"]


def test_the_printed_contract_stands_alone_and_prints_as_itself(data, tmp_path):
    text = cli.run("contract", data).stdout
    assert "include" not in text
    alone = save(tmp_path / "alone.pbtxt", text)
    assert counts(recordgate.validate(data, alone)) == EXPECTED
    assert cli.run("contract", "--contract", alone).stdout == text


@pytest.mark.parametrize("flags", [[], ["--contract", "preset:rlds"]])
def test_repair_stores_the_contract_with_its_includes_resolved(data, tmp_path, flags):
    if flags:
        (data / "contract.pbtxt").unlink()
    cli.run("repair", data, out := tmp_path / "far/out", "--max-dropped-fraction=1", *flags)
    assert (out / "contract.pbtxt").read_text() == cli.run("contract", data, *flags).stdout


def test_a_file_that_is_included_twice_does_not_undo_a_layer_above_it(tmp_path):
    save(tmp_path / "base", 'feature { name: "x" max: 1 }')
    save(tmp_path / "a", 'include: "base" feature { name: "x" max: 2 }')
    save(tmp_path / "b", 'include: "./base"')
    assert load_contract(save(tmp_path / "top", 'include: ["a", "b"]')).features["x"].max == 2


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ('\ninclude: "top"', 'other:2: "top" includes this file in turn'),
        ('\ninclude: "gone"', "other:2: cannot read .*gone"),
        ('\ninclude: "preset:coco"', 'other:2: there is no preset "coco"; there are chat'),
        ('\ncheck { name: "a" expr: "(" }', 'other:2: check "a"'),
    ],
)
def test_a_mistake_names_the_file_that_has_it(tmp_path, other, message):
    save(tmp_path / "other", other)
    with pytest.raises(RecordgateError, match=message):
        load_contract(save(tmp_path / "top", 'include: "other"'))


def test_the_options_beside_the_data_reach_an_included_block(tmp_path):
    save(tmp_path / "dataset_generator.pbtxt", "")
    save(tmp_path / "contract.pbtxt", 'include: "Preset:SafetyNet" feature { name: "mine" }')
    assert {"mine", "po2_ts"} <= set(cli.run("keys", tmp_path).stdout.split())
