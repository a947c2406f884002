"""A diff by id sends only the features that changed, and reports what whole records would."""

import random

import pytest

import recordgate
from recordgate.diffing import narrowing
from recordgate.diffing.by_key import KeyDiff
from recordgate.jobs import Send
from tests.support import cli
from tests.support.records import KINDLESS, counts, dataset, example, feature, field, save, write


def whole(monkeypatch, *sides, **options):
    with monkeypatch.context() as patch:
        patch.setattr(KeyDiff, "_narrows", False)
        return recordgate.diff(*sides, **options)


def payload(rng, features, lists):
    """With its keys in any order, and now and then in a form that cannot be trimmed."""
    names = rng.sample(sorted(features), len(features))
    if rng.random() < 0.8:
        return example({name: features[name] for name in names}, lists, rng.random() < 0.8)
    if lists:
        return example(features, lists) + field(9, b"")
    backward = (field(2, feature(features[n])) + field(1, n.encode()) for n in names)
    return field(1, b"".join(field(1, entry) for entry in backward))


@pytest.mark.parametrize("seed", range(60))
def test_the_report_is_that_of_whole_records(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    values = [1, 300, 2**40, -1, 0.5, 0.0, "a", "abcdefgh", "abcdefghi", [1, 2], KINDLESS]
    old = [{"k": n} | {name: rng.choice(values) for name in "abcd"} for n in range(20)]
    new = [dict(record) for record in old]
    for name in rng.sample("abcde", rng.randrange(3)):
        for record in rng.sample(new, rng.choice([1, 20])):
            record[name] = rng.choice(values)
            if rng.random() < 0.1:
                del record[name]
    if seed % 3 == 0:  # The feature has the values that it had, in other records.
        new[0]["d"], new[1]["d"] = old[1]["d"], old[0]["d"]
    if seed % 5 == 0:
        new[rng.randrange(20)]["k"] = rng.choice([3, 99])
    sides = []
    for side, records in enumerate([old, new]):
        lists = {"a": [1, 2 + side * (seed % 4 == 1)]} if seed % 2 else None
        made = [payload(rng, record, lists) for record in rng.sample(records, 20)]
        sides.append(
            dataset(tmp_path / str(side), {"a.tfrecord": made[:7], "b.tfrecord": made[7:]})
        )
    options = {"id": "k", "ignore": ["c"][: seed % 7 == 0]}
    if seed % 4 == 2:  # Then a feature that did not change is at fault.
        rules = 'tolerance { features: ["a", "b"] scale: 2 } allow_unexpected: true'
        options["contract"] = save(tmp_path / "contract", rules)
    assert recordgate.diff(*sides, **options) == whole(monkeypatch, *sides, **options)
    if seed % 4 == 3:
        narrow = cli.run("diff", *sides, "--id", "k", "--write-expect", "-")
        monkeypatch.setattr(KeyDiff, "_narrows", False)
        assert narrow.stdout == cli.run("diff", *sides, "--id", "k", "--write-expect", "-").stdout
        assert narrow.returncode < 2


def test_values_that_swap_between_records_of_one_id_are_seen(tmp_path):
    old = write(tmp_path / "old", [{"k": 1, "x": 1, "y": 1}, {"k": 1, "x": 2, "y": 2}])
    new = write(tmp_path / "new", [{"k": 1, "x": 1, "y": 2}, {"k": 1, "x": 2, "y": 1}])
    assert counts(recordgate.diff(old, new, id="k"))["values-differ", "y"] == 2


def test_an_equal_feature_is_not_sent(tmp_path, monkeypatch):
    blobs = [random.Random(n).randbytes(10_000) for n in range(20)]
    sides = [
        write(tmp_path / str(x), [{"k": n, "x": x, "blob": b} for n, b in enumerate(blobs)])
        for x in (1, 2)
    ]
    sent, fetch = [], KeyDiff.fetch

    def watched(*arguments):
        for output in fetch(*arguments):
            if isinstance(output, Send) and isinstance(output.value, bytes):
                sent.append(len(output.value))
            yield output

    monkeypatch.setattr(KeyDiff, "fetch", watched)
    assert counts(recordgate.diff(*sides, id="k")) == {("values-differ", "x"): 20}
    assert 0 < sum(sent) < 5_000
    monkeypatch.setattr(narrowing, "_MOST_FEATURES", 2)
    assert counts(recordgate.diff(*sides, id="k")) == {("values-differ", "x"): 20}
    assert sum(sent) > 400_000
