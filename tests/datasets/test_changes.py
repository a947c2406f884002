"""A dataset that changes while it is being read has no verdict."""

import os

import pytest

import recordgate
from recordgate.api.repair import repair
from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.formats.reader import Reader
from recordgate.recordio import convert
from tests.support.records import dataset, frame, save, write


def append(folder):
    with open(folder / "records.0", "ab") as file:
        file.write(frame({"a": 1})[:-1])


def overwrite_and_keep_the_time(folder):
    before = os.stat(folder / "records.0")
    while os.stat(folder / "records.0").st_ctime_ns == before.st_ctime_ns:  # The clock is coarse.
        save(folder / "records.0", bytes(before.st_size))
        os.utime(folder / "records.0", ns=(before.st_atime_ns, before.st_mtime_ns))


def rename_over(folder):
    before = os.stat(folder / "records.1")
    while os.stat(folder / "records.1").st_ctime_ns == before.st_ctime_ns:
        os.replace(save(folder / "new", bytes(before.st_size)), folder / "records.1")


CHANGES = {
    "appended to": append,
    "overwritten": overwrite_and_keep_the_time,
    "replaced": rename_over,
    "added": lambda folder: write(folder / "records.2", [{"a": 1}]),
    "removed": lambda folder: os.unlink(folder / "records.0"),
}
JOBS = {
    "validate": lambda data: recordgate.validate(data, jobs=1),
    "diff": lambda data: recordgate.diff(data.parent / "old", data, jobs=1),
    "repair": lambda data: repair(
        str(data), str(data.parent / "out"), None, Inputs(), 1, JobRunner(1)
    ),
    "convert": lambda data: convert(data, data.parent / "out", to="tfrecord"),
}


@pytest.fixture
def during(tmp_path, monkeypatch):
    """Makes a change once the last shard has been read, and returns the dataset."""
    shards = {"records.0": [{"a": 1}], "records.1": [{"a": 2}]}
    dataset(tmp_path / "old", shards)
    data, read = dataset(tmp_path / "data", shards), Reader.__iter__

    def arrange(change):
        def read_and_change(reader):
            yield from read(reader)
            if reader.shard.file.path == str(data / "records.1"):
                monkeypatch.undo()
                change(data)

        monkeypatch.setattr(Reader, "__iter__", read_and_change)
        return data

    return arrange


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_shards_cannot_run(during, tmp_path, job, change):
    with pytest.raises(recordgate.RecordgateError, match=r"changed|No such file"):
        JOBS[job](during(CHANGES[change]))
    assert not (tmp_path / "out").exists()


def test_a_change_to_another_file_is_none(during):
    assert recordgate.validate(during(lambda data: save(data / "train.log", "step 1")), jobs=1)
