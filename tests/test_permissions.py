"""A copy or a conversion follows the umask, and is no more readable than its source."""

import os

import pytest
from PIL import Image

from recordgate import recordio
from recordgate.storage import local
from recordgate.storage.permissions import EVERYONE, OWNER, OWNER_AND_GROUP, audience
from tests.support import cli
from tests.support.records import dataset, save

SHARD = "data/train/a.tfrecord"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    records = [{"x": 2}, *[{"x": 1}] * 30]
    dataset(tmp_path / "data", {"train/a.tfrecord": records})
    save(tmp_path / "c.pbtxt", 'feature { name: "x" max: 1 }')
    yield
    os.umask(before)


def mode(path):
    return os.stat(path).st_mode & 0o777


CLOSED = {
    "nothing": (SHARD, 0o644, 0o644),
    "the file": (SHARD, 0o600, 0o600),
    "the file, but for its group": (SHARD, 0o640, 0o640),
    "its folder": ("data/train", 0o700, 0o600),
    "the dataset": ("data", 0o750, 0o640),
    "a folder that also holds the copy": (".", 0o700, 0o644),
}


@pytest.mark.parametrize(("path", "closed", "expected"), CLOSED.values(), ids=list(CLOSED))
def test_the_mode_of_a_copy(path, closed, expected):
    os.chmod(path, closed)
    assert cli.run("repair", "data", "out", "--contract", "c.pbtxt").returncode == 0
    assert recordio.convert(SHARD, "one", to="tfrecord").passed
    rejected = "out/.rejected/train/a.tfrecord"
    written = "one", "out/train/a.tfrecord", rejected, f"{rejected}.json", "out/repair.json"
    assert set(map(mode, written)) == {expected}
    assert mode("out") & 0o666 == expected


@pytest.mark.parametrize(("umask", "expected"), [(0o077, 0o600), (0o002, 0o664)])
def test_a_copy_follows_the_umask(umask, expected):
    os.umask(umask)
    assert cli.run("repair", "data", "out").returncode == 0
    assert recordio.convert("data", "one", to="tfrecord").passed
    assert mode("one") == mode("out/train/a.tfrecord") == expected


def test_what_is_still_being_written_is_closed_too(monkeypatch):
    os.chmod("data", 0o700)
    made, create = [], os.open

    def spy(path, flags, *args, **options):
        descriptor = create(path, flags, *args, **options)
        made.extend([mode(descriptor)] if flags & os.O_CREAT else [])
        return descriptor

    monkeypatch.setattr(os, "open", spy)
    assert recordio.convert("data", "one", to="tfrecord").passed
    assert made == [0o600]


def test_a_closed_file_or_folder_stays_closed_when_it_is_replaced(tmp_path):
    os.mkdir("out", 0o700)
    save(tmp_path / "one", "").chmod(0o600)
    with local.folder_whole("out"), local.write_whole("one"):
        pass
    assert (mode("out"), mode("one")) == (0o700, 0o600)


@pytest.mark.parametrize(("closed", "expected"), [(0o644, 0o644), (0o600, 0o600)])
def test_clips_are_as_closed_as_any_of_their_frames(closed, expected):
    for folder, ending, kind in ("JPEGImages", "jpg", "RGB"), ("Annotations", "png", "P"):
        os.makedirs(f"videos/{folder}/a")
        Image.new(kind, (8, 8), 1).save(f"videos/{folder}/a/00000.{ending}")
    os.chmod("videos/JPEGImages/a/00000.jpg", closed)
    assert cli.run("video", "sample", "videos", "--eval", "--tfrecord", "out").returncode == 0
    assert mode("out/clips.tfrecord") == mode("out") & 0o666 == expected


def test_links_buckets_and_other_groups(monkeypatch):
    os.symlink(SHARD, "link")
    assert (audience(["link"], "out"), audience(["gs://b/a"], "out")) == (EVERYONE, OWNER)
    os.chmod("data", 0o750)
    assert audience(["link"], "out") == OWNER_AND_GROUP
    monkeypatch.setattr(os, "getegid", lambda: os.stat("data").st_gid + 1)
    assert audience(["link"], "out") == OWNER
