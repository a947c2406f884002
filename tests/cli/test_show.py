import base64
import json

import pytest

from tests.support import cli
from tests.support.records import example, write

RECORDS = [
    {"tags": ["a", "b"], "n": [10, 2], "x": [0.1, 3.0], "run": 1},
    {"tags": ["ab", "a,b"], "n": 1, "x": 0.5, "run": 1},
    {"tags": [f"tag{n}" for n in range(500)], "n": 7, "x": 3.5, "run": 1},
    {"tags": "c", "n": 0, "x": 30.0, "run": 1},
]


@pytest.fixture
def shard(tmp_path):
    return write(tmp_path / "records.0", RECORDS)


@pytest.mark.parametrize(
    ("query", "records"),
    [
        ("tags=b", [0]),
        ("tags=a,b", [0, 1]),
        ("tags=tag499", [2]),
        ("n=2", [0]),
        ("n=1", [1]),
        ("x=0.1", [0]),
        ("x=3", [0]),
        ("x=30.0", [3]),
        ("n=b", []),
    ],
)
def test_any_one_value_of_a_list_matches(shard, query, records):
    result = cli.run("show", shard, "--id", query, "--json")
    assert [json.loads(line)["record"] for line in result.stdout.splitlines()] == records
    assert "More" not in result.stderr


def test_it_says_when_more_records_match(shard):
    result = cli.run("show", shard, "--id", "run=1", "--json")
    assert (result.stdout.count("\n"), "More records match" in result.stderr) == (3, True)
    result = cli.run("show", shard, "--id", "run=1", "--json", "--limit", 4)
    assert (result.stdout.count("\n"), result.stderr) == (4, "")


@pytest.mark.parametrize("packed", [True, False])
def test_json_is_whole_across_the_pieces_that_it_is_written_in(tmp_path, packed):
    text, blob = "é€😀\n" * 100_000, bytes(range(256)) * 2000
    numbers = list(range(-20_000, 20_000))
    record = {"text": text, "blob": [blob, b""], "n": numbers, "x": [n / 2 for n in numbers]}
    shard = write(tmp_path / "records.0", [example(record, {"steps": [1, [2, 3]]}, packed)])
    shown = json.loads(cli.run("show", shard, "--json").stdout)
    assert {name: feature["values"] for name, feature in shown["features"].items()} == record | {
        "text": [text],
        "blob": [{"base64": base64.b64encode(blob).decode()}, ""],
    }
    assert [step["values"] for step in shown["feature_lists"]["steps"]] == [[1], [2, 3]]
    assert "(40,000 values, from -20000 to 19999)" in cli.run("show", shard).stdout
