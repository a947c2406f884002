"""Arrow IPC. test_everywhere.py runs each command on it."""

import pyarrow as pa
import pytest

import recordgate
from recordgate.formats import ipc
from tests.support import cli
from tests.support.containers import arrow, parquet, values
from tests.support.records import counts, flip, save

TABLE = pa.Table.from_pylist(
    [{"n": n, "xs": [[n], []], "s": {"a": None if n % 2 else "é"}} for n in range(50)]
).append_column("d", pa.array(["a", "b"] * 25).dictionary_encode())


@pytest.mark.parametrize("name", ["a.arrow", "a.feather"])
@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("rows_a_batch", [1, 9, 50])
def test_it_equals_its_parquet_twin(tmp_path, monkeypatch, name, compression, rows_a_batch):
    monkeypatch.setattr(ipc, "_MOST_ROWS", 16)
    path = arrow(tmp_path / name, TABLE, rows_a_batch, compression=compression)
    assert values(path) == values(parquet(tmp_path / "a.parquet", TABLE))


def test_a_stream_cut_between_batches_fails_and_keeps_its_rows(tmp_path):
    path = arrow(tmp_path / "data/a.arrow", TABLE)
    save(path, path.read_bytes()[:-8])
    report = recordgate.validate(path)
    assert (report.records, counts(report)) == (50, {("truncated-file", None): 1})
    assert cli.run("repair", path.parent, tmp_path / "out").returncode == 0
    assert (
        pa.ipc.open_stream(str(tmp_path / "out/a.arrow")).read_all().to_pylist()
        == TABLE.to_pylist()
    )


@pytest.mark.parametrize("name", ["a.arrow", "a.feather"])
def test_no_damaged_byte_stops_the_job(tmp_path, name):
    path = arrow(tmp_path / name, TABLE[:4])
    data = path.read_bytes()
    damaged = (save(path, flip(data, at, 1 << at % 8)) for at in range(0, len(data), 7))
    assert {recordgate.validate(path, jobs=1).passed for path in damaged} == {True, False}
