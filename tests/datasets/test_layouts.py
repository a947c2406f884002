"""Random folder layouts, held to a plain model of what is read."""

import os
import random
from collections import Counter

import pytest

import recordgate
from tests.support.records import counts, save, write

# Each folder, with the split that it gives. A folder with none takes its first part's name.
FOLDERS = {
    "": None,
    "train": "train",
    "data/testing": "testing",
    "data/valid/deep": "valid",
    "Split-odd": "odd",
    "2026-01-01": None,
    "contest/latest": "contest",
}
NUMBERINGS = [
    "a-{:05}-of-{:05}",
    "b.tfrecord-{:04}-of-{:04}",
    "c_{}_of_{}.tfrecord",
    "d.{:02}of{:02}",
]
PLAIN = ["records.0", "x.tfrecord", "part-00000", "Y.TFRECORDS"]
SIDE = [
    *("README.md", "make_tfrecords.py", "x.tfrecord.log", "x.tfrecord.dvc", "part-00000.csv"),
    *("x.tfrecord.json", ".x.tfrecord", ".cache/x.tfrecord", "page_1_of_3.png", "_SUCCESS"),
]


class Layout:
    """Writes a dataset in which every shard has one record, with an id of its own."""

    def __init__(self, seed, place):
        self.rng, self.place, self.root = random.Random(seed), place, place / "dataset"
        self.splits, self.names, self.passed_over, self.missing = Counter(), [], 0, 0
        folders = self.rng.sample(list(FOLDERS), self.rng.randint(1, 4))
        self.root.mkdir()
        for number, folder in enumerate(folders):
            if folder and self.rng.random() < 0.3:  # The folder is on another volume.
                (place / f"volume{number}").mkdir()
                (self.root / folder).parent.mkdir(exist_ok=True, parents=True)
                os.symlink(place / f"volume{number}", self.root / folder)
            files = self.fill(folder)
            if self.rng.random() < 0.3:
                os.symlink(self.root, self.root / folder / "loop")
            if folder and self.rng.random() < 0.3:
                os.symlink(self.root / folder, self.root / f"zz-again{number}")
                self.passed_over += files

    def fill(self, folder):
        rng = self.rng
        shards = rng.sample(PLAIN, rng.randint(1, 2))
        for numbering in rng.sample(NUMBERINGS, rng.randint(0, 2)):
            total = rng.randint(1, 11)
            present = rng.sample(range(total), max(1, total - rng.choice([0, 0, 1, 3])))
            shards += [numbering.format(number, total) for number in present]
            self.missing += total - len(present)
        for shard in shards:
            name = os.path.join(folder, shard)
            self.names.append(name)
            self.splits[FOLDERS[folder]] += 1
            record = {"id": len(self.names), "name": name}
            if rng.random() < 0.2:  # As in a cache of blobs.
                blob = write(self.place / f"blobs/{len(self.names)}", [record])
                (self.root / folder).mkdir(parents=True, exist_ok=True)
                os.symlink(blob, self.root / name)
            else:
                write(self.root / name, [record])
        side = rng.sample(SIDE, rng.randint(0, 5))
        for name in side:
            save(self.root / folder / name, "some text\n")
        self.passed_over += len(side)
        return len(shards) + len(side)


@pytest.mark.parametrize("seed", range(150))
def test_every_file_is_read_once_or_counted_as_passed_over(tmp_path, seed):
    layout = Layout(seed, tmp_path)
    allowed = ", ".join(f'"{name}"' for name in layout.names)
    contract = save(tmp_path / "c", f'id: "id" feature {{ name: "name" allowed: [{allowed}] }}')
    for location in (layout.root, layout.root / "**"):
        report = recordgate.validate(location, contract)
        # No id came twice, so with this many records, each shard was read once.
        assert counts(report) == (
            {("missing-shard", None): layout.missing} if layout.missing else {}
        )
        assert report.records == report.files == len(layout.names)
        assert report.files_passed_over == layout.passed_over
        assert report.splits == {split: n for split, n in layout.splits.items() if split}
