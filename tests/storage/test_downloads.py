"""A pass downloads at most 1.5 times a shard's size, with every look at its first bytes."""

import gzip

import numpy as np
import pyarrow as pa
import pytest

import recordgate
from recordgate.formats import adapters
from recordgate.storage import read_ahead
from tests.support import containers
from tests.support.buckets import S3, Gcs, serving
from tests.support.records import frames, save


def noise(count, size):
    rng = np.random.default_rng(0)
    return [{"__key__": f"k{n:05}", "bin": rng.bytes(size)} for n in range(count)]


def table(columns, rows, **options):
    rng = np.random.default_rng(0)
    data = pa.table({f"c{n}": rng.random(rows) for n in range(columns)})
    return lambda folder: containers.parquet(folder / "a.parquet", data, **options)


def small_shards(name):
    def write(folder):
        for n in range(3):
            save(folder / name.format(n), gzip.compress(frames(noise(20, 500 + n))))

    return write


def gzip_members(folder):
    members = (gzip.compress(frames([record])) for record in noise(1500, 3000))
    save(folder / "a.tfrecord.gz", b"".join(members))


def bad_gzip_trailer(folder):
    save(folder / "a.tfrecord.gz", gzip.compress(frames(noise(30, 100_000)))[:-8] + bytes(8))


DATASETS = {
    "small row groups": table(10, 40_000, row_group_size=800),
    "mostly footer": table(100, 300, row_group_size=5),
    "wide table": table(300, 2000),
    "large row group": table(4, 200_000, data_page_size=20_000),
    "tiny table": table(2, 10),
    "ArrayRecord": lambda to: containers.array_record(to / "a.array_record", noise(30, 50_000)),
    "Arrow": lambda to: containers.arrow(to / "a.arrow", noise(60, 50_000)),
    "Feather": lambda to: containers.arrow(to / "a.feather", noise(60, 50_000)),
    "JSON Lines": lambda to: containers.json_lines(to / "a.jsonl", containers.rows(range(60_000))),
    "tar": lambda to: containers.webdataset(to / "a.tar", noise(30, 100_000)),
    "small tar.gz": lambda to: containers.webdataset(to / "a.tar.gz", noise(30, 1000)),
    "TFRecord": lambda to: save(to / "a.tfrecord", frames(noise(50, 100_000))),
    "small gzip shards": small_shards("a-{}.tfrecord.gz"),
    "shards known by their bytes": small_shards("records.{}.gz"),
    "gzip members": gzip_members,
    "bad gzip trailer": bad_gzip_trailer,
}


@pytest.fixture(scope="module", params=[S3, Gcs], ids=["s3", "gs"])
def server(request):
    with serving(request.param) as server:
        yield server


@pytest.mark.parametrize("name", DATASETS)
def test_a_shard_is_downloaded_about_once(server, tmp_path, monkeypatch, name):
    if name == "large row group":  # Larger than all that is held in memory.
        monkeypatch.setattr(adapters, "_MOST_IN_MEMORY", 1 << 20)
        monkeypatch.setattr(read_ahead, "MOST_HELD", 2 << 20)
        monkeypatch.setattr(read_ahead, "MOST_AHEAD", 1 << 18)
    DATASETS[name](tmp_path)
    prefix, sent = name.replace(" ", "-"), dict.fromkeys(tmp_path.iterdir(), 0)
    server.put_folder(tmp_path, prefix)

    def count(request):
        answer = server.answer(request)
        if "Range" in request.headers:
            size = len(answer.get_data())
            sent[tmp_path / request.path.rpartition("/")[2]] += size
        return answer

    monkeypatch.setattr(server, "hook", count)
    report = recordgate.validate(f"{server.root}/{prefix}")
    assert report.records and report == recordgate.validate(tmp_path)
    ratios = [size / path.stat().st_size for path, size in sent.items()]
    assert all(0.9 <= ratio <= 1.5 for ratio in ratios), ratios
