import numpy as np
import pytest

import recordgate
from recordgate import RecordgateError
from tests.conversion import wire
from tests.support import cli
from tests.support.records import dataset, example, failing, payloads, save

SOURCE = """
def check_positive(record):
    return record["x"] > 0

def check_named(record):
    if record["name"] != [b"ok"]:
        return f"the name is {record['name'][0].decode()}"

def helper(record):
    return False
"""


@pytest.fixture
def data(tmp_path):
    records = [(1, "ok"), ([1, -1], "ok"), (2, "odd"), (-100, "odd")]
    shard = [{"x": x, "name": name} for x, name in records]
    contract = 'feature { name: "x" min: -10 } feature { name: "name" }'
    return dataset(tmp_path / "data", {"a.tfrecord": shard}, contract)


def test_the_functions_of_a_file_see_the_records_with_no_other_finding(data, tmp_path):
    path = save(tmp_path / "checks.py", "\ufeff" + SOURCE.replace("\n", "\r\n"))
    report = recordgate.validate(data, checks=path)
    assert failing(report) == {
        ("check-failed", "named"): [2],
        ("check-failed", "positive"): [1],
        ("out-of-range", "x"): [3],
    }
    details = [finding.samples[0].detail for finding in report.findings[:2]]
    assert details == ["the name is odd", "it is false at position 1"]
    for runner in [], ["--runner", "DirectRunner"]:
        result = cli.run("validate", data, "--checks", path, "--json", "-", *runner)
        assert (result.returncode, result.stdout) == (1, report.to_json())
    assert (
        cli.run(
            "repair", data, tmp_path / "out", "--max-dropped-fraction=1", "--checks", path
        ).returncode
        == 0
    )
    assert len(payloads(tmp_path / "out/a.tfrecord")) == 1


def test_what_a_function_is_given(tmp_path):
    seen = []
    record = example({"f": [0.5], "i": [2**62 + 1], "b": ["a", ""]}, {"steps": [[1, 2], [3]]})
    recordgate.validate(dataset(tmp_path / "a", {"a.tfrecord": [record]}), checks=seen.append)
    sparse = wire.record(wire.tensor([5, 6], keys=[1, 3], shape=[4]))
    recordgate.validate(save(tmp_path / "b.pbr", wire.frame(sparse)), checks=[seen.append])
    first, second = seen
    assert list(first) == ["b", "f", "i", "steps"] and first["b"] == [b"a", b""]
    assert (first["f"].dtype, first["i"].tolist()) == (np.float32, [2**62 + 1])
    assert first["steps"].tolist() == [1, 2, 3]
    assert second["features/values"].tolist() == [0, 5, 0, 6]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def check_a(r):\n  r['y']", "raised on a.tfrecord, record 0.*KeyError at line 2: 'y'"),
        ("def check_a(r):\n  raise SystemExit(0)", "raised on a.tfrecord, record 0"),
        ("def check_a(r):\n  return ['a problem']", "returned list for a.tfrecord, record 0"),
        ("def check_a(r):\n  yield False", "returned generator"),
        ("def test_a(r): ...", "no function whose name starts with check_"),
        ("def check_a(r:", "cannot load .*SyntaxError"),
    ],
)
def test_a_check_that_cannot_answer_stops_the_job(data, tmp_path, source, message):
    with pytest.raises(RecordgateError, match=message):
        recordgate.validate(data, checks=save(tmp_path / "checks.py", source))


def test_a_function_that_saw_no_record_is_not_checked(tmp_path):
    def check_mine(record):
        return False

    data = dataset(tmp_path, {"a.tfrecord": [{}]}, 'feature { name: "x" }')
    assert ("not-checked", "mine") in failing(recordgate.validate(data, checks=check_mine))
    with pytest.raises(RecordgateError, match="--keys-only runs no checks"):
        recordgate.validate(data, checks=check_mine, keys_only=True)
