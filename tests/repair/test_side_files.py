"""The files that are no shards come along, and the copy opens in the dataset's own reader."""

import hashlib
import json
import os
import shutil
import subprocess

import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from tests.support import cli
from tests.support.containers import parquet, webdataset
from tests.support.records import dataset, flip, frame, frames, save

RULE = 'allow_unexpected: true feature { name: "x" min: 0 }'
GOOD = [{"x": n} for n in range(40)]
ONE_BAD = [{"x": -1}, *GOOD[1:]]


@pytest.fixture
def data(tmp_path):
    return save(tmp_path / "data/contract.pbtxt", RULE).parent


@pytest.fixture
def shards(data):
    return dataset(data, {"train/a.tfrecord": ONE_BAD, "val/a.tfrecord": [{"x": 99}]})


def repair(source, *flags, out="out"):
    """The copy, and what the command printed."""
    result = cli.run("repair", source, out := source.parent / out, *flags)
    assert result.returncode == 0, result.stdout + result.stderr
    return out, result.stdout


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_other_files_come_along_but_for_a_tools_history(shards):
    beside = {
        "LICENSE": b"Free.\r\n",
        "assets/a.png": bytes(9),
        "_SUCCESS": b"",
        ".notes/a": b"\xff",
    }
    beside |= {".gitattributes": b"*.tfrecord filter=lfs\n", "run.sh": b"true\n"}
    for name, contents in (beside | {".git/HEAD": b"ref", "val/.cache/a": b""}).items():
        save(shards / name, contents)
    (shards / "run.sh").chmod(0o755)
    (shards / "LICENSE").chmod(0o600)
    os.mkfifo(shards / "pipe.log")
    out, said = repair(shards)
    assert beside.items() <= files(out).items() and not list(out.rglob(".git"))
    assert "cache of the source: .git, val/.cache." in said and "broken links: pipe.log" in said
    assert os.access(out / "run.sh", os.X_OK) and (out / "LICENSE").stat().st_mode & 0o077 == 0


def test_what_an_earlier_repair_set_aside_is_kept(shards, tmp_path):
    first, _ = repair(shards)
    stricter = save(tmp_path / "c.pbtxt", RULE.replace("0", "2"))
    second, said = repair(first, "--contract", stricter, out="second")
    assert (second / ".rejected/train/a.tfrecord").read_bytes() == frame({"x": 1})
    earlier = files(second / ".rejected/.earlier")
    assert earlier == files(first / ".rejected") | {"repair.json": files(first)["repair.json"]}
    assert (second / "contract.pbtxt").read_text() == RULE and "not the one given" in said


def test_a_contract_whose_includes_come_along_is_not_rewritten(shards):
    save(shards / "rules/base.pbtxt", RULE)
    own = save(shards / "contract.pbtxt", '# Ours.\ninclude: "rules/base.pbtxt"\n')
    assert (repair(shards)[0] / "contract.pbtxt").read_text() == own.read_text()


def test_shards_that_were_not_chosen_stay_behind_with_their_checksums(shards):
    save(shards / "val/a.tfrecord.md5", hashlib.md5(frame({"x": 99})).hexdigest())
    save(shards / "LICENSE", "Free.")
    out, said = repair(shards, "--pattern", "train/*")
    assert (out / "LICENSE").exists() and not (out / "val").exists() and "val/a.tfrecord" in said


def test_a_file_of_records_that_was_not_read_comes_along_and_fails_the_copy(shards, tmp_path):
    save(shards / "train/more.bin", frames(ONE_BAD))
    report = cli.report("repair", shards, tmp_path / "out")
    assert [finding["code"] for finding in report["findings"]] == ["unread-file"]
    assert "unread-file" not in (tmp_path / "out/repair.json").read_text()
    assert (tmp_path / "out/train/more.bin").read_bytes() == frames(ONE_BAD)


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs coreutils")
def test_the_tools_that_wrote_the_checksums_accept_the_copy(shards):
    shutil.move(shards / "train/a.tfrecord", shards / "train/a b.tfrecord")
    written = {
        "MD5SUMS": "md5sum -b */*.tfrecord",
        "train/a b.tfrecord.sha1": "sha1sum train/*.tfrecord",
        "checksums.txt": "sha512sum --tag */*.tfrecord",
        "sha256sums": "sha256sum */*.tfrecord MD5SUMS",
    }
    for name, command in written.items():
        subprocess.run(f"{command} > '{name}'", shell=True, cwd=shards, check=True)
    out, _ = repair(shards)
    for name, command in written.items():
        check = [command.split()[0], "-c", "--strict", name]
        assert subprocess.run(check, cwd=out, capture_output=True).returncode == 0, name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bare_checksum_keeps_its_spelling(shards, encoding):
    def text(folder):
        digest = hashlib.sha256((folder / "train/a.tfrecord").read_bytes()).hexdigest()
        return f"{digest.upper()}\r\n".encode(encoding)

    save(shards / "train/a.tfrecord.sha256", text(shards))
    out, _ = repair(shards)
    assert (out / "train/a.tfrecord.sha256").read_bytes() == text(out)


def test_what_cannot_be_made_right_is_left_out_only_for_the_shard_that_changed(shards):
    for split in "train", "val":
        save(shards / split / ".a.tfrecord.crc", b"crc\0\0\0\2\0")
        save(shards / split / "a.index", bytes(16))
        whole = (shards / split / "a.tfrecord").read_bytes()
        save(shards / split / "a.tfrecord.md5", hashlib.md5(whole).hexdigest())
    save(shards / "train/a.tfrecord", flip(frames(GOOD), 14))  # Its checksum is from before this.
    save(shards / "counts.csv", "train/a.tfrecord,40\n")
    out, said = repair(shards)
    assert os.listdir(out / "train") == ["a.tfrecord"] and files(out / "val") == files(
        shards / "val"
    )
    assert "anew: train/.a.tfrecord.crc, train/a.index, train/a.tfrecord.md5." in said
    assert "out of date: counts.csv." in said


def test_an_index_of_frames_is_made_anew(data):
    def index(records):
        sizes = [len(frame(record)) for record in records]
        return "".join(f"{sum(sizes[:n])} {size}\n" for n, size in enumerate(sizes))

    save(data / "a.tfrecord", frames(ONE_BAD))
    save(data / "idx_files/a.tfrecord.idx", index(ONE_BAD))
    assert (repair(data)[0] / "idx_files/a.tfrecord.idx").read_text() == index(ONE_BAD[1:])


def test_pyarrow_reads_the_copy_through_its_summary(data):
    footers = []
    for name, records in ("day=1/part-0.parquet", ONE_BAD), ("day=2/part-0.parquet", GOOD):
        footers.append(pq.read_metadata(parquet(data / name, records)))
        footers[-1].set_file_path(name)
    pq.write_metadata(pq.read_schema(data / name), data / "_metadata", footers)
    table = pyarrow.dataset.parquet_dataset(repair(data)[0] / "_metadata").to_table()
    assert table["x"].to_pylist() == [*range(1, 40), *range(40)]


CARD = """\ufeff---
# Ask us first.
language: [en, no]
version: 1.10
dataset_info:
- config_name: default
  splits:
    - {{name: train, num_bytes: {size}.0, num_examples: '{count}'}}   # Counted.
    - name: test
      num_bytes: 80
      num_examples: 40
  download_size: {stored}
  dataset_size: {total}
---
There were 40.
""".replace("\n", "\r\n")
INFOS = '{{"a--b":{{"splits":{{"train":{{"name":"train","num_examples":{count}}}}},"v":1.10}}}}'


def test_a_card_and_its_older_form_change_only_in_their_numbers(data):
    def texts(folder, count):
        stored = sum(path.stat().st_size for path in folder.glob("data/*"))
        card = CARD.format(count=count, size=8 * count, total=8 * count + 80, stored=stored)
        return {
            "README.md": card.encode(),
            "dataset_infos.json": INFOS.format(count=count).encode(),
        }

    parquet(data / "data/train-00000-of-00001.parquet", ONE_BAD)
    parquet(data / "data/test-00000-of-00001.parquet", [{"x": n} for n in range(50, 90)])
    for name, text in texts(data, 40).items():
        save(data / name, text)
    out, _ = repair(data)
    assert texts(out, 39).items() <= files(out).items()


def test_a_count_that_two_splits_share_through_an_alias_is_told_apart(data):
    splits = "[{name: train, num_examples: &n 40}, {name: test, num_examples: *n}]"
    save(data / "README.md", f"---\ndataset_info:\n  splits: {splits}\n---\n")
    parquet(data / "data/train-00000-of-00001.parquet", ONE_BAD)
    parquet(data / "data/test-00000-of-00001.parquet", [{"x": n} for n in range(50, 90)])
    assert cli.report("validate", repair(data)[0])["splits"] == {"test": 40, "train": 39}


def test_dataset_info_changes_only_in_its_numbers(data):
    def text(count, size):
        split = f'{{"name":"train", "numBytes":"{size}",\r\n\t"shardLengths":[ "{count}" ]}}'
        return f'{{"name":"toy", "citation":"Müller \\/ 1e3", "splits":[{split}]}}'.encode()

    save(data / "toy-train.tfrecord-00000-of-00001", frames(ONE_BAD))
    save(data / "dataset_info.json", text(40, 1))
    assert files(repair(data)[0])["dataset_info.json"] == text(39, len(frames(GOOD[1:])))


def test_the_index_of_tars_is_true_of_the_copy(data):
    reader = pytest.importorskip("webdataset")

    def index(folder, count):
        stored = (folder / "0.tar").read_bytes()
        shard = {"url": "0.tar", "md5sum": hashlib.md5(stored).hexdigest(), "nsamples": count}
        return json.dumps({"wids_version": 1, "shardlist": [shard | {"filesize": len(stored)}]})

    webdataset(
        data / "0.tar", [{"__key__": n, "y.cls" if n == 3 else "cls": b"1"} for n in range(40)]
    )
    save(data / "contract.pbtxt", 'allow_unexpected: true feature { name: "cls" }')
    save(data / "index.json", index(data, 40))
    out, _ = repair(data)
    assert (out / "index.json").read_text() == index(out, 39)
    assert len(list(reader.WebDataset(str(out / "0.tar"), shardshuffle=False))) == 39


LOGS = {
    "Delta": "_delta_log/0.json",
    "Hudi": ".hoodie/hoodie.properties",
    "Iceberg": "metadata/v1.metadata.json",
    "Spark stream": "_spark_metadata/0",
}


@pytest.mark.parametrize("source", [".", "table", "table/data", "table/data/*.parquet"])
@pytest.mark.parametrize("kind", LOGS)
def test_a_table_with_a_log_is_refused(data, tmp_path, kind, source):
    parquet(data / "table/data/part-0.parquet", ONE_BAD)
    save(data / "table" / LOGS[kind], "{}")
    assert kind in cli.refusal("repair", data / source, tmp_path / "out")
    assert os.listdir(tmp_path) == ["data"]


def test_a_lerobot_dataset_is_copied_whole_or_refused(data, tmp_path):
    save(data / "meta/info.json", '{"codebase_version": "v3.0", "total_frames": 40}')
    parquet(data / "meta/episodes/chunk-000/file-000.parquet", [{"length": 40}])
    save(data / "videos/top/chunk-000/file-000.mp4", bytes(99))
    parquet(data / "data/chunk-000/file-000.parquet", GOOD)
    assert files(data).items() <= files(repair(data)[0]).items()
    parquet(data / "data/chunk-000/file-000.parquet", ONE_BAD)
    for source in data, data / "data":
        message = cli.refusal(
            "repair", source, tmp_path / "holed", "--contract", data / "contract.pbtxt"
        )
        assert "chunk-000/file-000.parquet, and a LeRobot episode with a hole" in message
    assert not (tmp_path / "holed").exists()


@pytest.mark.parametrize("part", ["train", "train/a.tfrecord", "t*", "*/a.tf*"])
def test_the_copy_of_a_part_has_the_contract_of_the_whole(shards, tmp_path, part):
    save(shards / "contract.pbtxt", f'{RULE} required_split: "val"')
    out = tmp_path / "out"
    assert cli.report("repair", shards / part, out)["verdict"] == "PASS"
    assert cli.report("validate", out)["verdict"] == "PASS"
    save(next(out.glob("[!.]*/a.tfrecord"), out / "a.tfrecord"), frames(ONE_BAD))
    assert "out-of-range" in cli.run("validate", out).stdout


def test_several_contracts_are_merged_for_a_copy_that_has_none(shards, tmp_path):
    lower = shutil.move(shards / "contract.pbtxt", tmp_path)
    flags = (
        "--contract",
        lower,
        "--contract",
        save(tmp_path / "top", 'feature { name: "x" max: 99 }'),
    )
    text = (repair(shards, *flags)[0] / "contract.pbtxt").read_text()
    assert "min: 0" in text and "max: 99" in text
