"""What each split loses in a repair, and `--max-dropped-fraction`."""

import gzip
import json
import os

import pytest

from recordgate import RecordgateError
from recordgate.api.repair import TooMuchLost, repair
from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.limits import MAX_PIXELS
from tests.conversion import wire
from tests.support import cli
from tests.support.records import counts, dataset, flip, frame, frames, payloads, save, write

RULE = 'feature { name: "x" max: 1 }'
GOOD, BAD = {"x": 1}, {"x": 2}
WHOLE, SIZE = frames([GOOD] * 100), len(frame(GOOD))
ZIPPED = gzip.compress(WHOLE)


def repaired(data, ceiling=None, **inputs):
    """The account, and whether a copy was made."""
    out = data.parent / "out"
    try:
        account, _ = repair(
            str(data), str(out), None, Inputs(**inputs), MAX_PIXELS, JobRunner(1), None, ceiling
        )
    except TooMuchLost as refusal:
        assert os.listdir(data.parent) == [data.name] and not refusal.account.passed
        return refusal.account, False
    return account, out.exists()


@pytest.fixture
def data(tmp_path):
    shards = {"train/a.tfrecord": [BAD] * 3 + [GOOD] * 997, "val/a.tfrecord": [GOOD] * 9 + [BAD]}
    return dataset(tmp_path / "data", shards | {"test/a.tfrecord": [GOOD]}, RULE)


def test_a_small_split_past_the_ceiling_stops_it_all(data, tmp_path):
    files = {flag: tmp_path / f"r.{flag}" for flag in ("json", "html", "junit", "markdown")}
    flags = [f"--{flag}={path}" for flag, path in files.items()]
    result = cli.run("repair", data, tmp_path / "out", "--max-dropped-fraction", 0.05, *flags)
    assert result.returncode == 1 and not (tmp_path / "out").exists()
    for text in result.stdout, *(path.read_text() for path in files.values()):
        assert "out-of-range" in text.replace("\\", "")
    account = json.loads(files["json"].read_text())
    assert (account["verdict"], account["notes"]) == (
        "FAIL",
        [
            "No copy was made: the split val would lose more than 5%. "
            "If that loss is meant, set --max-dropped-fraction to 0.1.",
            "The split val would lose 1 of 10 records (10%); it has out-of-range x (1).",
            "The split train would lose 3 of 1,000 records (0.3%).",
            "The split test would lose 0 of 1 record (0%).",
        ],
    )
    assert all(note in result.stdout for note in account["notes"])


@pytest.mark.parametrize(("ceiling", "is_made"), [(0.1, True), (0.0999, False), (0, False)])
def test_the_ceiling_itself_may_be_lost(data, ceiling, is_made):
    assert repaired(data, ceiling)[1] == is_made


BY_DEFAULT = {
    "5%": (frames([BAD] * 5 + [GOOD] * 95), None),
    "one record of two": (frames([BAD, GOOD]), None),
    "5% and a cut": (frames([BAD] * 5 + [GOOD] * 96)[:-3], None),
    "6%": (frames([BAD] * 6 + [GOOD] * 94), 0.06),
    "two records of 39": (frames([BAD] * 2 + [GOOD] * 37), 0.06),
    "bad checksums": (flip(flip(frames([GOOD] * 10), 14), SIZE + 14), 0.2),
    "6% and a cut": (frames([BAD] * 6 + [GOOD] * 95)[:-3], 1),
}


@pytest.mark.parametrize(("stored", "needed"), BY_DEFAULT.values(), ids=list(BY_DEFAULT))
def test_the_default_ceiling_holds_for_each_split_and_names_one_that_would_do(
    tmp_path, stored, needed
):
    data = dataset(tmp_path / "data", {"train/a.tfrecord": [{"x": 0}] * 1000}, RULE)
    save(data / "val/a.tfrecord", stored)
    account, is_made = repaired(data)
    assert is_made == (needed is None)
    if needed:
        assert account.notes[0].endswith(f"set --max-dropped-fraction to {needed}.")
        assert repaired(data, needed)[1]


def test_a_cut_shard_of_bad_records_is_written_if_its_split_loses_little(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [GOOD] * 1000}, RULE)
    save(data / "b.tfrecord", frames([BAD, BAD, GOOD, GOOD])[:-3])
    assert repaired(data)[1] and len(payloads(tmp_path / "out/b.tfrecord")) == 1


def test_every_split_has_its_share_printed_with_no_ceiling(tmp_path):
    shards = {f"Split-s{n}/a.tfrecord": [GOOD] + [BAD] * n for n in range(9)}
    result = cli.run(
        "repair",
        dataset(tmp_path / "data", shards, RULE),
        tmp_path / "out",
        "--max-dropped-fraction=1",
    )
    assert result.returncode == 0
    assert all(f"The split s{n} lost {n} of {n + 1} record" in result.stdout for n in range(9))


@pytest.mark.parametrize("ceiling", [-0.1, 5, float("nan")])
def test_a_ceiling_that_is_no_fraction_is_refused(data, ceiling):
    with pytest.raises(RecordgateError, match="from 0 to 1"):
        repaired(data, ceiling)


ROWS = wire.frames([wire.record([1])] * 100)
GAPS = {
    "a cut payload": WHOLE[:-3],
    "a cut gzip stream": ZIPPED[: len(ZIPPED) // 2],
    "a cut gzip trailer": ZIPPED[:-4],
    "a broken second member": ZIPPED + flip(ZIPPED, 0),
    "a bad header": flip(WHOLE, 5 * SIZE),
    "bytes cut out of the middle": WHOLE[: 5 * SIZE + 14] + WHOLE[60 * SIZE :],
    "no bytes": b"",
    "a web page": b"<html>Not found</html>",
    "RecordIO in a gzip stream with a bad checksum": flip(gzip.compress(ROWS), -6),
}


@pytest.mark.parametrize("stored", GAPS.values(), ids=list(GAPS))
def test_a_loss_that_cannot_be_counted_is_past_the_ceiling(tmp_path, stored):
    save(tmp_path / "data/train/b.tfrecord.gz", stored)
    write(tmp_path / "data/train/c.tfrecord.gz", [GOOD] * 1000, "gzip")
    account, is_made = repaired(tmp_path / "data", 0.99)
    assert not is_made and "The split train would lose an unknown share" in account.notes[1]


@pytest.mark.parametrize("ceiling", [None, 1])
def test_it_is_copied_by_default_and_said_to_be_unknown(tmp_path, ceiling):
    account, is_made = repaired(save(tmp_path / "data/a.tfrecord", WHOLE[:-3]).parent, ceiling)
    assert is_made and "The dataset lost an unknown share: 0 of 99 records" in account.notes[1]


COUNTED = {
    "a bad checksum": (flip(WHOLE, 5 * SIZE + 14), "1 of 100 records (1%)"),
    "a record past the limit": (WHOLE + frame({"x": bytes(999)}), "1 of 101 records (0.9901%)"),
    "an empty gzip member": (ZIPPED + gzip.compress(b"") + ZIPPED, "0 of 200 records (0%)"),
}


@pytest.mark.parametrize(("stored", "lost"), COUNTED.values(), ids=list(COUNTED))
def test_damage_of_a_known_extent_is_counted(tmp_path, stored, lost):
    data = save(tmp_path / "data/a.tfrecord", stored).parent
    account, is_made = repaired(data, 0.01, max_record_bytes=500)
    assert is_made and account.notes[1] == f"The dataset lost {lost}."


def test_a_gap_in_the_numbering_is_held_against_its_split(tmp_path):
    names = "train/d-00000-of-00001", "val/d-00000-of-00002"
    account, is_made = repaired(dataset(tmp_path / "data", dict.fromkeys(names, (GOOD,))), 0.99)
    assert (is_made, counts(account)) == (False, {("missing-shard", None): 1})
    assert "made: the split val would" in account.notes[0]


LISTED = {
    "short": (WHOLE[: 90 * SIZE], "10 of 200 records (5%)"),
    "cut": (WHOLE[: 90 * SIZE + 5], "10 of 200 records (5%)"),
    "missing": (None, "100 of 200 records (50%)"),
    "longer than listed, and cut": ((WHOLE * 2)[:-3], "an unknown share"),
}


@pytest.mark.parametrize(("stored", "lost"), LISTED.values(), ids=list(LISTED))
def test_dataset_info_says_how_much_is_gone(tmp_path, stored, lost):
    info = {"name": "toy", "splits": [{"name": "train", "shardLengths": ["100", "100"]}]}
    data = save(tmp_path / "data/dataset_info.json", json.dumps(info)).parent
    save(data / "toy-train.tfrecord-00000-of-00002", WHOLE)
    if stored:
        save(data / "toy-train.tfrecord-00001-of-00002", stored)
    account, is_made = repaired(data, 0.04)
    assert not is_made and account.notes[1].startswith(f"The split train would lose {lost}")


def test_a_listing_with_none_of_its_shards_is_all_lost(tmp_path):
    info = {"name": "toy", "splits": [{"name": "train", "shardLengths": ["100"]}]}
    data = save(tmp_path / "data/dataset_info.json", json.dumps(info)).parent
    account, is_made = repaired(data, 0.5)
    assert not is_made and "would lose 100 of 100 records" in account.notes[1]


def test_only_a_shard_with_a_bad_record_is_compressed_again(tmp_path):
    clean = gzip.compress(WHOLE, 1, mtime=7) + gzip.compress(WHOLE, 9, mtime=8)
    data = dataset(tmp_path / "data", {"b.tfrecord.gz": [BAD, GOOD]}, RULE)
    save(data / "a.tfrecord.gz", clean)
    repaired(data)
    assert (tmp_path / "out/a.tfrecord.gz").read_bytes() == clean
    assert len(payloads(tmp_path / "out/b.tfrecord.gz")) == 1
    assert sorted(os.listdir(tmp_path / "out/.rejected")) == ["b.tfrecord.gz", "b.tfrecord.gz.json"]


def test_an_unused_contract_that_cannot_be_parsed_is_just_copied(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [GOOD]}, "include: nonsense")
    given = save(tmp_path / "c.pbtxt", RULE)
    assert cli.run("repair", data, tmp_path / "out", "--contract", given).returncode == 0
    assert (tmp_path / "out/contract.pbtxt").read_text() == "include: nonsense"
