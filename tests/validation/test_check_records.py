"""`check_records`."""

import itertools

import pytest

import recordgate
from tests.support.records import example, save

CONTRACT = """
id: "id" unique_records: true size { min_records: 5 }
feature { name: "x" kind: FLOAT length: 1 min: 0 }
feature { name: "y" optional: true max: 1 not_in_split: "test" }
check { name: "small" expr: "x < 10" }
budget { codes: "out-of-range" features: "y" }
budget { codes: "out-of-range" max_fraction: 0.9 }
"""


@pytest.fixture
def contract(tmp_path):
    return save(tmp_path / "contract.pbtxt", CONTRACT)


def test_each_record_gets_its_own_findings(contract, caplog):
    rows = [{"x": 1.0}, {"x": -1.0, "z": 1}, {"x": 11.0}, {"x": 1.0, "y": 2}]
    records = [example({"id": n, **row}) for n, row in enumerate(rows)] + [b"\xff"]
    found = list(recordgate.check_records(records * 600, contract))
    assert [[(f.code, f.feature, f.severity) for f in some] for some in found] == [
        [],
        [("out-of-range", "x", "error"), ("unexpected-feature", "z", "error")],
        [("check-failed", "small", "error")],
        [("out-of-range", "y", "warning")],
        [("unparsable-record", None, "error")],
    ] * 600
    [sample] = found[2996][0].samples
    assert (sample.record, sample.id) == (2996, "1") and "below the min of 0" in sample.detail
    [warning] = caplog.messages
    for rule in "`id` is unique", "unique_records", "size", "not_in_split", "budgets with a limit":
        assert rule in warning


def test_it_reads_no_further_ahead_than_asked(contract):
    numbers = itertools.count()
    endless = (example({"id": n, "x": 1.0, "y": 0}) for n in numbers)
    found = recordgate.check_records(endless, contract, split="test", batch_size=1)
    assert [next(found)[0].code for _ in range(5)] == ["unexpected-feature"] * 5
    assert next(numbers) == 5


def test_records_are_answered_before_their_source_fails():
    def source():
        yield from [b"\xff"] * 500
        raise OSError("gone")

    answers = []
    with pytest.raises(OSError, match="gone"):
        answers.extend(recordgate.check_records(source()))
    assert len(answers) == 500


def test_names_that_hold_data_do_not_stop_a_stream(tmp_path):
    records = [example({f"{n}/{k}": 1 for k in range(250)}) for n in range(1023)]
    found = recordgate.check_records(records, save(tmp_path / "c", 'feature { name: "a" }'))
    assert [len(some) for some in found] == [251] * 1023


@pytest.mark.parametrize("records", [b"one record", ["text"]])
def test_other_input_is_refused(records):
    with pytest.raises(recordgate.RecordgateError, match="serialized"):
        list(recordgate.check_records(records))


def test_a_loaded_contract_answers_each_call_afresh(contract, caplog):
    loaded = recordgate.load_contract(contract)

    def codes(split=None, **row):
        [found] = recordgate.check_records([example({"id": 1, **row})], loaded, split=split)
        return [(finding.code, finding.samples[0].record) for finding in found]

    for _ in range(20):
        assert codes(x=1.0) == codes(x=2.0, y=1) == []
        assert codes(x=11.0) == [("check-failed", 0)]
        assert codes(x=1.0, y=1, split="test") == [("unexpected-feature", 0)]
    assert caplog.text.count("checked one by one") == 2
