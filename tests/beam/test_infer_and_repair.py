"""`infer` and `repair` give the same output on threads and on Beam."""

import math

import pytest

from tests.support import cli
from tests.support.records import dataset

ON_BEAM = "--runner", "DirectRunner"
CONTRACT = 'id: "k" feature { name: "x" finite: true } allow_unexpected: true'


@pytest.fixture
def data(tmp_path):
    def record(k):
        rare = {"tags": [b"a"] * (1 + k % 3)} if k % 7 else {}
        return {"k": k % 230, "x": math.nan if k % 50 == 3 else 1.0} | rare

    shards = {f"train/records.{n}.gz": list(map(record, range(n, 300, 3))) for n in range(3)}
    shards["val/records.0"] = [{"k": 1000, "x": 2.0, "label": 1}]
    return dataset(tmp_path / "data", shards, CONTRACT)


def test_infer(data):
    local, on_beam = cli.run("infer", data), cli.run("infer", data, *ON_BEAM)
    assert (on_beam.returncode, on_beam.stdout) == (0, local.stdout)
    assert (
        'not_in_split: "train"' in local.stdout and "x is not finite, in 6 records" in local.stdout
    )


def test_repair(data, tmp_path):
    def repaired(name, *flags):
        result = cli.run("repair", data, out := tmp_path / name, "--max-dropped-fraction=1", *flags)
        files = {p.relative_to(out): p.read_bytes() for p in out.rglob("*") if p.is_file()}
        return result.returncode, result.stdout, files

    local = repaired("local")
    assert repaired("beam", *ON_BEAM) == local
    assert local[0] == 0 and "duplicate-id" in local[1] and "non-finite" in local[1]


def test_repair_refuses_workers_that_cannot_reach_its_folder(data, tmp_path):
    result = cli.run("repair", data, tmp_path / "out", "--runner", "DataflowRunner")
    assert result.returncode == 2 and "cannot reach" in result.stderr
    assert not (tmp_path / "out").exists()
