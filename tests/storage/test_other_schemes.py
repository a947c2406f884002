"""A file system that only Beam knows."""

import os

import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.localfilesystem import LocalFileSystem

import recordgate
from recordgate import storage
from tests.support.faulty import run_check
from tests.support.records import dataset


def local(url):
    return url.removeprefix("shallow://host")


class Shallow(LocalFileSystem):
    """Local files, shown as Beam shows HDFS: one level a listing, and folders as empty files."""

    @classmethod
    def scheme(cls):
        return "shallow"

    def _list(self, url):
        if url.endswith("/shut"):
            raise PermissionError(url)
        return [self.metadata(f"{url}/{name}") for name in os.listdir(local(url))]

    def metadata(self, url):
        status = os.stat(local(url))
        return FileMetadata(url, status.st_size * os.path.isfile(local(url)), status.st_mtime)

    def checksum(self, url):
        with open(local(url), "rb") as file:
            return file.read()

    def exists(self, url):
        return os.path.exists(local(url))

    def open(self, url, **options):
        return super().open(local(url), **options)

    def create(self, url, **options):
        return super().create(local(url), **options)

    def rename(self, sources, targets):
        super().rename([*map(local, sources)], [*map(local, targets)])


def test_folders_are_listed_at_every_depth(faulty):
    assert run_check("id", f"shallow://host{faulty}") == run_check("id", faulty)


def test_empty_files_and_writes(tmp_path):
    data = dataset(tmp_path, {"a/b/c.tfrecord": [{"a": 1}], "a/d.tfrecord": []})
    storage.write_text(f"shallow://host{data}/a/notes.txt", "text")
    sizes = {name: stat.size for name, stat in storage.list_files(f"shallow://host{data}")}
    assert sizes == {name: stat.size for name, stat in storage.list_files(str(data))}
    assert sizes["a/notes.txt"] == 4


def test_a_folder_that_cannot_be_listed_could_not_run(tmp_path):
    dataset(tmp_path, {"a.tfrecord": [{"a": 1}], "shut/b.tfrecord": [{"a": 1}]})
    with pytest.raises(recordgate.RecordgateError, match=r"cannot list .*/shut"):
        recordgate.validate(f"shallow://host{tmp_path}")


def test_a_folder_with_a_wildcard_in_its_name_is_never_passed_over(tmp_path):
    dataset(tmp_path, {"a.tfrecord": [{"a": 1}], "odd[1]/b.tfrecord": [{"a": 2}]})
    try:
        assert recordgate.validate(f"shallow://host{tmp_path}").records == 2
    except recordgate.RecordgateError as error:  # Only recent versions of Beam can list it.
        assert f"cannot list shallow://host{tmp_path}/odd" in str(error)


def test_an_unknown_scheme_could_not_run():
    with pytest.raises(recordgate.RecordgateError, match="no file system opens ftp://"):
        recordgate.validate("ftp://127.0.0.1/data")
