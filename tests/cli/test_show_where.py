"""`show --where` and `--count`."""

import json
import struct

import pytest

import recordgate
from tests.conversion import wire
from tests.support import cli
from tests.support.media import blank, photo
from tests.support.records import NO_FLOATS, dataset, example, failing, flip, frames, save, write

RECORDS = [
    {"k": "a", "n": 1, "x": [0.1, 3.0], "raw": struct.pack("<2f", 1, 2), "im": photo(0)},
    {"k": "b", "n": 2, "x": [0.5, 0.7], "raw": struct.pack("<2f", 3, 4), "im": blank()},
    {"k": "c", "n": 3, "x": [9.0, 9.5], "raw": struct.pack("<2f", 5, 6), "im": photo(1), "o": 1},
    {"k": "d", "n": 4, "x": [1.0, 5.0], "raw": struct.pack("<2f", 7, 8), "im": photo(2, 20)},
]
CONTRACT = """id: "k" allow_unexpected: true
feature { name: "n" kind: INT64 length: 1 max: 50 }
feature { name: "raw" kind: BYTES length: 1 encoding: RAW dtype: "float32" }
feature { name: "never" optional: true }
"""


@pytest.fixture
def data(tmp_path):
    return dataset(tmp_path, {"records.0": RECORDS[:3], "records.1": RECORDS[3:]}, CONTRACT)


def ids(*args):
    result = cli.run("show", *args, "--json")
    return "".join(json.loads(line)["id"] for line in result.stdout.splitlines())


def counted(*args):
    result = cli.run("show", *args, "--count")
    return int(result.stdout), result.returncode, result.stderr


@pytest.mark.parametrize(
    ("expr", "matching"),
    [
        ("n % 2 == 0", "bd"),
        ("x > 0.6", "cd"),
        ("any(x > 2)", "acd"),
        ("x[0] == 0.1", "a"),
        ("x < n", "b"),
        ("raw[1] > 5", "cd"),
        ("matches(k, '[a-b]')", "ab"),
        ("spread(im) == 0 or height(im) == 20", "bd"),
        ("not present(o)", "abd"),
    ],
)
def test_it_matches_the_records_that_pass_the_check(data, expr, matching):
    assert ids(data, "--where", expr) == matching
    assert counted(data, "--where", expr) == (len(matching), 0, "")
    save(data / "contract.pbtxt", f'{CONTRACT} check {{ name: "c" expr: "{expr}" }}')
    [finding] = (f for f in recordgate.validate(data).findings if f.code == "check-failed")
    assert {sample.id for sample in finding.samples} == set("abcd") - set(matching)


def test_a_record_that_breaks_a_rule_can_be_found(data):
    write(
        data / "records.2", [RECORDS[0] | {"k": "e", "n": 99}, RECORDS[0] | {"k": "f", "n": 70.0}]
    )
    assert ("out-of-range", "n") in failing(recordgate.validate(data))
    assert ids(data, "--where", "n > 50") == "ef"
    write(data / "records.3", [RECORDS[0] | {"k": "g", "n": [60, 61]}])
    assert ids(data, "--where", "n > 50") == "efg"


@pytest.mark.parametrize(
    ("odd", "expr", "count", "why"),
    [
        ({"x": NO_FLOATS}, "x > 0.6", 2, "1 record in which a list is empty"),
        ({"x": NO_FLOATS}, "not x <= 0.6", 2, "1 record in which a list is empty"),
        ({}, "o == 1 or n < 3", 4, '1 record in which "o" is absent'),
        ({"raw": b"abc"}, "raw > 2", 3, '1 record in which "raw" does not decode'),
        ({"raw": 5}, "raw > 2", 3, '1 record in which "raw" does not decode'),
        ({}, "o == 1", 1, '4 records in which "o" is absent'),
        ({}, "never == 1", 0, '5 records in which "never" is absent'),
        ({}, "x == 'cat'", 0, "5 records in which the result is unknown"),
        ({"x": [1.0] * 3}, "x < raw", 2, "1 record in which the result is unknown"),
    ],
)
def test_it_says_what_it_could_not_judge(data, odd, expr, count, why):
    write(data / "records.00", [RECORDS[0] | odd])
    found, status, remarks = counted(data, "--where", expr)
    assert (found, status) == (count, 0)
    assert remarks.startswith(f"Passed over {why}") and remarks.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--where", "raws > 0", "--count"], 'no record has the feature "raws"; there is "raw"'),
        (["--where", "len(raws) > 0", "--count"], 'no record has the feature "raws"'),
        (["--where", "not present(raws)", "--count"], 'no record has the feature "raws"'),
        (["--where", "raws > 0"], 'no record has the feature "raws"'),
        (["--id", "raws=0", "--count"], 'no record has the feature "raws"'),
        (["--where", "n = 1"], "write == to compare"),
        (["--where", "n == 'a'"], "compares text with numbers"),
        (["--where", "matches(k, '(')"], "--where: "),
        (["--where", "n > 9"], "has no record where n > 9"),
        (["--count", "--limit", 2], "leave out --limit"),
    ],
)
def test_refusals(data, flags, message):
    assert message in cli.refusal("show", data, *flags)


def test_a_search_that_stops_early_names_the_feature_that_it_never_met(data):
    result = cli.run("show", data, "--where", "not present(raws)", "--limit", 1)
    assert result.returncode == 0
    assert result.stderr.startswith('No record that was read has the feature "raws"')


def test_a_name_with_a_slash_needs_backticks_even_with_no_contract(tmp_path):
    shard = write(tmp_path / "records.0", [example({"box/x": 1}, {"steps": [1, [2, 3]]})])
    assert "in backticks" in cli.refusal("show", shard, "--where", "box/x > 0", "--count")
    assert counted(shard, "--where", "`box/x` > 0 and sum(steps) == 6") == (1, 0, "")


def test_it_combines_with_the_other_flags(data):
    assert ids(data, "--where", "n > 1", "--limit", 2) == "bc"
    assert ids(data, "--where", "n != 3", "--record", 2) == "d"
    assert ids(data, "--where", "n > 1", "--id", "c") == "c"
    assert counted(data)[0] == 4
    assert counted(data, "--record", 1)[0] == 3
    assert counted(data, "--id", "x=9")[0] == 1
    assert counted(data, "--where", "n > 1", "--id", "a") == (0, 0, "")
    assert "More records match" in cli.run("show", data, "--where", "n > 0").stderr
    assert cli.run("show", data, "--where", "n > 1").stderr == ""


def test_the_count_is_exact_over_many_batches(tmp_path):
    shard = save(tmp_path / "records.0", frames({"n": n, "p": "p" * 90} for n in range(7)) * 9000)
    assert counted(shard, "--where", "n in [2, 5]") == (18_000, 0, "")
    result = cli.run("show", shard, "--where", "n == 5", "--record", 50_000, "--json")
    assert json.loads(result.stdout)["record"] == 50_006


THREE = frames([{"n": 1}] * 3)


@pytest.mark.parametrize(
    ("name", "content", "count", "code"),
    [
        ("records.0", flip(THREE, 45), 2, "corrupt-data"),
        ("records.0", THREE[:-1], 2, "truncated-file"),
        ("records.0", frames([b"\xff"]) + THREE, 3, "unparsable-record"),
        ("a-00000-of-00002", THREE, 3, "missing-shard"),
        ("notes.txt", b"", 0, "empty-dataset"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_gives_the_count_of_what_was_read_and_status_1(tmp_path, name, content, count, code):
    save(tmp_path / name, content)
    for flags in ([], ["--where", "n == 1"]):
        found, status, remarks = counted(tmp_path, *flags)
        assert (found, status) == (count, 1)
        assert f"error {code}" in remarks
    result = cli.run("show", tmp_path, "--where", "n == 2")
    assert (result.returncode, result.stdout) == (1, "")


def test_recordio(tmp_path):
    values = [wire.tensor([0, 7, 0]), wire.tensor([7], keys=[1], shape=[3]), wire.tensor([1, 2, 3])]
    path = wire.write(tmp_path / "a.pbr", [wire.record(value) for value in [*values, b""]])
    found, status, remarks = counted(path, "--where", "`features/values` == [0, 7, 0]")
    assert (found, status) == (2, 1)
    assert "error bad-tensor" in remarks


def test_rtp_rows(tmp_path):
    price = {"feature_name": "price", "feature_type": "raw_feature", "value_type": "Double"}
    config = save(tmp_path / "fg.json", json.dumps({"features": [price]}))
    rows = save(tmp_path / "rows.txt", "1;0.1\n\n0;0.1\n1;7\n")
    flags = [rows, "--fg-config", config, "--selected-cols", "0,1", "--label-fields", "clk"]
    assert counted(*flags, "--where", "price == 0.1") == (2, 0, "")
    result = cli.run("show", *flags, "--where", "clk == 1 and price > 1", "--json")
    assert json.loads(result.stdout)["record"] == 3
