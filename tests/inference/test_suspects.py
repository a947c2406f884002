"""`infer` alone names a fault that is planted in one of 200 records."""

import math
import random

import pytest

import recordgate
from tests.support import cli
from tests.support.media import photo, sound
from tests.support.places import real
from tests.support.records import (
    KINDLESS,
    NO_INTS,
    dataset,
    example,
    failing,
    payloads,
    save,
    write,
)

BAD = 77


def clean(n):
    rng = random.Random(n)
    count, start, rows, bid = 2 + n % 5, rng.uniform(0, 100), 8 + n % 3, rng.randrange(1000)
    return {
        "clicked": n % 2,
        "embedding": [rng.random() for _ in range(4)],
        "city": f"a {n}",
        "tokens": [rng.randrange(9)] * count,
        "words": ["w"] * count,
        "audio": sound(n),
        "start": start,
        "end": start + rng.uniform(0, 9),
        "bid": bid,
        "ask": bid + n % 7 + 1,
        "picture": photo(n, rows, 12),
        "rows": rows,
        "picture_shape": [rows, 12, 3],
        "weight": rng.uniform(1000, 2000),
        "mass": rng.uniform(3000, 4000),
        "frames": [n] * 3,
    }


def serialized(record):
    kept = {name: value for name, value in record.items() if value is not None}
    frames = kept.pop("frames", None)
    return example(kept, frames and {"frames": frames})


USUAL, CLEAN = clean(BAD), [serialized(clean(n)) for n in range(400)]
FAULTS = [
    ({"clicked": 1.0}, "clicked is not INT64"),
    ({"embedding": [0.5] * 3}, "embedding does not have 4 values"),
    ({"tokens": NO_INTS, "words": KINDLESS}, "tokens is empty"),
    ({"city": None}, "city is absent"),
    ({"city": KINDLESS}, "city is absent"),
    ({"frames": None}, "frames is absent"),
    ({"frames": [1, 2]}, "frames does not have 3 steps"),
    ({"debug": 1}, "debug is present"),
    ({"embedding": [0.5, math.inf, 0.5, 0.5]}, "embedding is not finite"),
    ({"picture": USUAL["picture"][:-20]}, "picture does not decode"),
    ({"picture": photo(0, USUAL["rows"], 12, "png")}, "picture is not a JPEG"),
    ({"audio": sound(0, width=4)}, "audio does not decode"),
    ({"words": ["w"] * 5}, "tokens, words differ in length"),
    ({"start": USUAL["end"], "end": USUAL["start"]}, "start is above end"),
    ({"bid": USUAL["ask"], "ask": USUAL["bid"]}, "bid is above ask"),
    ({"mass": -999.0}, "mass is -999, far below the rest"),
    ({"weight": 4000.0}, "weight is 4000, far above the rest"),
    ({"city": "N/A"}, 'city is "N/A", which may stand for no value'),
    ({"rows": 12}, "rows is not the size of picture"),
    ({"picture_shape": [12, USUAL["rows"], 3]}, "picture_shape is not the size of picture"),
    ({"city": "Oslo\n"}, "city starts or ends with whitespace"),
    ({"city": "\ufeffOslo"}, "city starts or ends with whitespace"),
]


@pytest.mark.parametrize(("change", "oddity"), FAULTS, ids=[oddity for _, oddity in FAULTS])
def test_the_record_is_named_and_the_contract_warns_of_it(tmp_path, change, oddity):
    data = write(tmp_path / "a", [*CLEAN[:BAD], serialized(USUAL | change), *CLEAN[BAD + 1 : 200]])
    result = cli.run("infer", data)
    assert result.returncode == 0
    assert result.stderr.splitlines()[1] == f"1. {oddity}, in 1 record"
    assert result.stderr.splitlines()[2].startswith(f"     a, record {BAD}, ")
    report = recordgate.validate(data, contract := save(tmp_path / "c", result.stdout))
    assert report.passed and {tuple(records) for records in failing(report).values()} == {(BAD,)}
    assert not recordgate.validate(write(tmp_path / "tomorrow", CLEAN[200:]), contract).findings


def test_clean_data_has_no_suspect_and_a_guess_allows_few_exceptions(tmp_path):
    result = cli.run("infer", write(tmp_path / "a", CLEAN[:200]))
    assert result.stderr == ""
    odd = serialized(USUAL | {"start": 200.0, "city": " ", "words": "w"})
    for count in 1, 20:
        later = write(tmp_path / f"b{count}", [odd] * count + CLEAN[:200])
        report = recordgate.validate(later, save(tmp_path / "c", result.stdout))
        assert report.passed == (count == 1) and len(report.findings) == 3


def test_strict_leaves_the_budgets_out(tmp_path):
    data = write(tmp_path / "a", [*CLEAN[:199], serialized(USUAL | {"city": None})])
    result = cli.run("infer", data, "--strict", "-o", tmp_path / "c")
    assert result.returncode == 0 and "budget" not in (tmp_path / "c").read_text()
    report = recordgate.validate(data, tmp_path / "c")
    assert not report.passed and failing(report) == {("missing-feature", "city"): [199]}


def test_a_rare_fault_is_not_accepted_in_every_record(tmp_path):
    lacking = serialized(USUAL | {"city": None})
    cli.run("infer", write(tmp_path / "a", [*CLEAN[:199], lacking]), "-o", tmp_path / "c")
    assert not recordgate.validate(write(tmp_path / "b", [lacking] * 9), tmp_path / "c").passed


def test_a_leak_and_a_feature_that_never_varies(tmp_path):
    records = [{"k": n, "dead": 0.0} for n in range(200)]
    shards = {"train/a.tfrecord": records[:150], "val/a.tfrecord": [records[BAD], *records[150:]]}
    lines = cli.run("infer", dataset(tmp_path, shards)).stderr.splitlines()
    assert lines[1] == "1. an equal record is in two splits, in 1 record"
    assert "val/a.tfrecord, record 0" in lines[2] and f"a.tfrecord, record {BAD}" in lines[2]
    assert lines[3] == "2. dead never varies, in 201 records"


def test_what_the_first_records_do_and_many_later_ones_do_not_is_no_suspect(tmp_path):
    records = [
        {"x": [n] * (1 if n < 500 else 2), "s": f"{n}" + " " * (n >= 500)} for n in range(600)
    ]
    result = cli.run("infer", write(tmp_path / "a", records))
    assert result.stderr == "" and "guessed/" not in result.stdout


@pytest.mark.parametrize(
    "name",
    [
        *("lingvo/wmt14_ende_wpm_32k_test.tfrecord", "tensor2robot/pose_env_test_data.tfrecord"),
        *(f"tfx/{name}" for name in ("cifar10", "mnist", "next_page", "penguin", "sequence")),
        *("tfx/taxi", "tfx/taxi_transformed"),
    ],
)
def test_clean_real_data_has_few_suspects(name):
    result = cli.run("infer", real(f"tfrecord/{name}"))
    faults = result.stderr.count("trip_miles is 1710, far")  # No taxi drove that far.
    assert result.returncode == 0 and f"\n{4 + faults}. " not in result.stderr


@pytest.mark.parametrize("first", [0, 1])
def test_half_of_the_taxi_records_give_a_contract_that_the_other_half_passes(tmp_path, first):
    shards = sorted(real("tfrecord/tfx/taxi/Split-train").iterdir())
    records = [payload for shard in shards for payload in payloads(shard)]
    cli.run("infer", write(tmp_path / "a", records[first::2]), "-o", tmp_path / "c")
    assert recordgate.validate(
        write(tmp_path / "b", records[1 - first :: 2]), tmp_path / "c"
    ).passed
