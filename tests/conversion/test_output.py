"""The output appears whole or not at all, replaces no input, and is written as a stream."""

import errno
import gzip
import os
import resource
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import recordgate
from recordgate import RecordgateError, recordio
from tests.conversion import wire
from tests.support.cli import refusal, run
from tests.support.records import frames, save

EARLIER = wire.frames([wire.record([1])])


@pytest.fixture
def source(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((2000, 100)))
    return tmp_path / "x.npy"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("to", ["recordio", "tfrecord"])
def test_gzip_goes_by_the_name_and_runs_repeat(tmp_path, source, to):
    for name in ("plain", "a.gz", "new/b.GZ"):
        recordio.convert(source, tmp_path / name, to=to)
    assert (tmp_path / "a.gz").read_bytes()[:2] == b"\x1f\x8b"
    assert (tmp_path / "a.gz").read_bytes() == (tmp_path / "new/b.GZ").read_bytes()
    report = recordgate.diff(tmp_path / "plain", tmp_path / "a.gz", pair="content")
    assert (report.findings, report.records) == ([], 2000)


@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_a_write_that_runs_out_of_room_keeps_the_earlier_output(tmp_path, source, name):
    out = save(tmp_path / name, EARLIER)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_200_000, 1_200_000))

    assert "cannot write" in refusal("convert", source, out, "--to", "recordio", preexec_fn=limit)
    assert (out.read_bytes(), names(tmp_path)) == (EARLIER, [name, "x.npy"])


def test_a_disk_that_proves_full_only_at_the_end_leaves_nothing(tmp_path, source, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RecordgateError, match="No space left"):
        recordio.convert(source, tmp_path / "out", to="tfrecord")
    assert names(tmp_path) == ["x.npy"]


def test_a_kill_keeps_the_earlier_output(tmp_path):
    source = tmp_path / "x.npy"
    np.lib.format.open_memmap(source, "w+", "float32", (5_000_000, 10))  # A file of holes.
    out = save(tmp_path / "data/part-0", wire.frames([wire.record([1])]))
    command = [sys.executable, "-m", "recordgate", "convert", source, out, "--to", "recordio"]
    with subprocess.Popen(command) as process:
        try:
            while not any(path.stat().st_size for path in out.parent.glob(".*")):
                assert process.poll() is None
                time.sleep(0.01)
        finally:
            process.kill()
    report = recordgate.validate(out.parent)
    assert (report.passed, report.records, report.files_passed_over) == (True, 1, 1)


def test_a_late_bad_row_keeps_the_earlier_output(tmp_path):
    table = pa.table({"features": [[1.0] * 500] * 2000 + [[1.0]]})
    pq.write_table(table, tmp_path / "x.parquet")
    out = save(tmp_path / "out", EARLIER)
    result = run("convert", tmp_path / "x.parquet", out, "--to", "recordio")
    assert (result.returncode, out.read_bytes()) == (1, EARLIER)
    assert "record 2000" in result.stdout
    assert "Nothing was written." in result.stdout
    assert names(tmp_path) == ["out", "x.parquet"]


OVERWRITES = {
    "itself": ("in/part-0", "in/../in/part-0", "is an input"),
    "through_a_link": ("in/part-0", "link", "is an input"),
    "through_a_hard_link": ("in/part-0", "hard", "is an input"),
    "a_shard": ("in", "in/part-0", "is an input"),
    "a_match": ("in/part-*", "in/part-0", "is an input"),
    "the_contract": ("in/part-0", "in/contract.pbtxt", "is an input"),
    "a_new_shard": ("in", "in/part-1", "is inside the source"),
    "a_folder": ("in/part-0", "in", "is not a file"),
    "a_new_folder": ("in/part-0", "new/", "is not a file"),
    "no_name": ("in/part-0", "", "is not a file"),
}


@pytest.mark.parametrize(("given", "out", "said"), OVERWRITES.values(), ids=list(OVERWRITES))
def test_no_input_is_replaced(tmp_path, monkeypatch, given, out, said):
    shard = wire.write(tmp_path / "in/part-0", [wire.record([1])])
    save(tmp_path / "in/contract.pbtxt", "allow_unexpected: true")
    (tmp_path / "link").symlink_to(shard)
    os.link(shard, tmp_path / "hard")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RecordgateError, match=said):
        recordio.convert(given, out, to="tfrecord")
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_report_replaces_neither_the_source_nor_the_output(tmp_path, source):
    command = ("convert", source, tmp_path / "out", "--to", "recordio", "--json")
    assert "is the output" in refusal(*command, tmp_path / "out")
    assert "is an input" in refusal(*command, source)
    assert names(tmp_path) == ["x.npy"]


def save_parquet(path, array):
    lists = pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1])
    table = pa.table({"features": lists})
    # These versions hold a row group as it is stored. The others must do with a single large one.
    rows = 200 if pa.__version__.startswith(("17.", "18.")) else None
    pq.write_table(table, path, rows, compression="none", use_dictionary=False)


SAVERS = {
    "x.npy": np.save,
    "by_column.npy": lambda path, array: np.save(path, np.asfortranarray(array)),
    "x.npz": lambda path, array: np.savez(path, features=array),
    "csr.npz": lambda path, array: scipy.sparse.save_npz(
        path, scipy.sparse.csr_matrix(array), False
    ),
    "x.parquet": save_parquet,
    "x.pbr": recordio.write,
}
# VmHWM starts anew in a child. The peak in getrusage would be that of the tests' own process.
PEAKS = """
import sys
from recordgate import recordio
for source in sys.argv[2:]:
    assert recordio.convert(source, sys.argv[1], to="tfrecord", storage="dense").passed
    print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", SAVERS)
def test_memory_does_not_grow_with_the_source(tmp_path, name):
    """The second source has 48 MB more than the first."""
    paths = [tmp_path / f"{rows}{name}" for rows in (1000, 2200)]
    for path, rows in zip(paths, (1000, 2200), strict=True):
        SAVERS[name](path, np.ones((rows, 5000)))
    printed = subprocess.check_output([sys.executable, "-c", PEAKS, tmp_path / "out", *paths])
    small, large = map(int, printed.split())
    for path in tmp_path.iterdir():
        path.unlink()
    assert large - small < 24_000


OTHER_FILES = {
    "text": ("tfrecord", b"A year of notes."),
    "zipped text": ("tfrecord", gzip.compress(b"A year of notes.")),
    "the other format": ("tfrecord", EARLIER),
    "other messages": ("tfrecord", frames([b"\x09" + bytes(8) + b"\x1a\x0dbrain.Event:2"])),
    "MXNet's RecordIO": ("recordio", wire.frames([bytes(24) + b"\xff\xd8\xff\xe0" + bytes(20)])),
}


@pytest.mark.parametrize(("to", "there"), OTHER_FILES.values(), ids=list(OTHER_FILES))
def test_a_file_that_convert_would_not_write_is_not_replaced(tmp_path, source, to, there):
    out = save(tmp_path / "out", there)
    with pytest.raises(RecordgateError, match="already there"):
        recordio.convert(source, out, to=to)
    with pytest.raises(RecordgateError, match="already there"):
        recordio.write(out, [[1.0]], to=to)
    assert (out.read_bytes(), names(tmp_path)) == (there, ["out", "x.npy"])


@pytest.mark.parametrize("there", [b"", EARLIER, gzip.compress(EARLIER, mtime=0)])
def test_an_empty_file_or_an_earlier_output_is_replaced(tmp_path, there):
    recordio.write(out := save(tmp_path / "out", there), [[1.0], [2.0]])
    assert recordgate.validate(out).records == 2


def test_the_rows_that_are_unlike_most_are_blamed_though_they_come_first(tmp_path):
    pq.write_table(pa.table({"features": [[1.0]] * 2 + [[1.0, 2.0]] * 30}), tmp_path / "x.parquet")
    [finding] = recordio.convert(tmp_path / "x.parquet", tmp_path / "out", to="recordio").findings
    assert (finding.count, [sample.record for sample in finding.samples]) == (2, [0, 1])
    assert finding.samples[0].detail == "the shape is [1], and [2] in most rows"
