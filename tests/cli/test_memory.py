"""Small files that unpack to very many faults or values, under a cap on memory."""

import gzip
import resource
import subprocess
import sys
from functools import partial

import pytest

from tests.support import cli
from tests.support.oversized import cap_memory
from tests.support.records import Raw, field, frame, save


@pytest.fixture(autouse=True)
def _one_numpy_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Each reserves address space.


def repair(folder, record, count, contract):
    save(folder / "data/records.0.gz", gzip.compress(frame(record) * count, 1))
    save(folder / "data/contract.pbtxt", contract)
    return cli.run(
        "repair",
        folder / "data",
        folder / "out",
        "--max-dropped-fraction=1",
        "--jobs",
        1,
        preexec_fn=cap_memory,
    )


def test_repair_of_tiny_records_that_break_every_rule(tmp_path):
    rules = "".join(f'feature {{ name: "f{n}" }}' for n in range(50))
    result = repair(tmp_path, {}, 60_000, rules)
    assert "Kept 0 of 60,000" in result.stdout, result.stderr


def test_repair_of_one_id_repeated_past_what_a_join_holds(tmp_path):
    result = repair(tmp_path, {"id": 1}, 1_200_000, 'id: "id"')
    assert "Kept 1 of 1,200,000" in result.stdout, result.stderr
    assert "duplicate-id id: 1,199,999 records" in result.stdout


def test_failures_of_tiny_records_that_break_every_rule(tmp_path):
    shard = save(tmp_path / "records.0.gz", gzip.compress(frame({}) * 10_000, 1))
    rules = save(tmp_path / "c", "".join(f'feature {{ name: "f{n}" }}' for n in range(50)))
    flags = "--contract", rules, "--failures", tmp_path / "f", "--jobs", 1
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (200 << 20, 200 << 20))
    result = cli.run("validate", shard, *flags, preexec_fn=cap)
    assert (tmp_path / "f").read_bytes().count(b"\n") == 500_000, result.stderr


def _list(kind, values):
    return Raw(field(kind, values))


LARGE = 40_000_000
RECORDS = {
    "floats": lambda: {"x": _list(2, field(1, bytes(LARGE)))},
    "small integers": lambda: {"x": _list(3, field(1, b"\x7f" * (LARGE // 2)))},
    "one string of control characters": lambda: {"x": bytes(LARGE)},
    "one value that is not text": lambda: {"x": b"\xff" * LARGE},
}


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize("name", RECORDS)
def test_show_of_one_large_record(tmp_path, name, flags):
    shard = save(tmp_path / "records.0", frame(RECORDS[name]()))
    command = [sys.executable, "-m", "recordgate", "show", shard, *flags]
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (300 << 20, 300 << 20))
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=cap) as process:
        size = sum(map(len, iter(partial(process.stdout.read, 1 << 20), b"")))
    assert process.returncode == 0
    assert size > LARGE if flags else 0 < size < 1000
