import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from recordgate.formats import stream
from recordgate.jobs import spill
from tests.support.records import COMPRESS, counts, dataset, example, flip, frames, save, write

MODES = ["position", "id", "content"]
RECORDS = [{"k": k, "x": float(k)} for k in range(5)]


def compare(tmp_path, before, after, contract=None, **flags):
    control = dataset(tmp_path / "control", before, contract)
    return recordgate.diff(control, dataset(tmp_path / "candidate", after), **flags)


def spots(report):
    return {f.code: [(s.side, s.file, s.record) for s in f.samples] for f in report.findings}


@pytest.mark.parametrize("pair", MODES)
def test_a_short_candidate_and_a_surplus_shard_fail(tmp_path, pair):
    after = {"a.tfrecord.gz": RECORDS[:4], "b.tfrecord": [{"k": 9}]}
    report = compare(tmp_path, {"a.tfrecord": RECORDS}, after, id="k", pair=pair)
    assert spots(report) == {
        "only-in-candidate": [("candidate", "b.tfrecord", 0)],
        "only-in-control": [("control", "a.tfrecord", 4)],
    }
    assert [(f.samples[0].id, f.samples[0].offset > 0) for f in report.findings] == [
        ("9", False),
        ("4", True),
    ]
    assert (report.records, report.control_records, report.candidate_records) == (4, 5, 5)


@pytest.mark.parametrize("pair", MODES)
@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty-dataset"),
        (COMPRESS["gzip"](frames(RECORDS))[:-2], "truncated-file"),
        (flip(frames(RECORDS), 60), "corrupt-data"),
        (frames([*RECORDS, b"text"]), "unparsable-record"),
        (frames([*RECORDS, {"x": 1.0}]), "missing-feature"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_the_same_damage_on_both_sides_still_fails(tmp_path, pair, data, code):
    report = recordgate.diff(
        save(tmp_path / "a", data), save(tmp_path / "b", data), id="k", pair=pair
    )
    [finding] = [finding for finding in report.findings if finding.severity == "error"]
    assert (finding.code, {sample.side for sample in finding.samples}) == (
        code,
        {"control", "candidate"},
    )


def test_by_position_records_after_damage_keep_their_partners(tmp_path):
    changed = frames([*RECORDS[:4], {"k": 4, "x": 9.0}])
    report = recordgate.diff(
        write(tmp_path / "a", RECORDS), save(tmp_path / "b", flip(changed, 60))
    )
    assert spots(report) == {
        "corrupt-data": [("candidate", "b", 1)],
        "values-differ": [("candidate", "b", 4)],
    }


def test_by_position_a_shard_and_its_gzip_twin_are_both_compared(tmp_path):
    twins = {"a.tfrecord": RECORDS, "a.tfrecord.gz": RECORDS}
    assert counts(compare(tmp_path, {"a.tfrecord": RECORDS}, twins)) == {
        ("only-in-candidate", None): 5
    }


@pytest.mark.parametrize(("contract", "flag"), [(None, "--pair content"), ('id: "k"', "--pair id")])
def test_a_reshuffle_by_position_names_the_flag(tmp_path, contract, flag):
    before = {"a.tfrecord": RECORDS}
    assert flag in str(
        compare(tmp_path, before, {"a.tfrecord": RECORDS[::-1]}, contract, pair="position")
    )
    changed = {"a.tfrecord": [record | {"x": -1.0} for record in RECORDS]}
    assert compare(tmp_path, before, changed, contract, pair="position").notes == ()


def test_equal_repeats_pair_off_first(tmp_path):
    a, b, c, d = ({"k": 1, "j": 2, "x": x} for x in "abcd")
    report = compare(tmp_path, {"a.tfrecord": [a, b, c]}, {"a.tfrecord": [d, c, a]}, id=["k", "j"])
    assert counts(report) == {("duplicate-id", "k,j"): 4, ("values-differ", "x"): 1}
    sample = report.findings[1].samples[0]
    assert (sample.id, sample.record, sample.control.record) == ("1,2", 0, 1)


@pytest.mark.parametrize("pair", ["id", "content"])
def test_records_pair_within_a_split_and_then_across(tmp_path, pair):
    one, two = RECORDS[:2]
    before = {"train/a.tfrecord": [one, two], "val/a.tfrecord": [one]}
    after = {"train/a.tfrecord": [one], "val/a.tfrecord": [one, two]}
    report = compare(tmp_path, before, after, id="k", pair=pair)
    assert spots(report) == {"split-changed": [("candidate", "val/a.tfrecord", 1)]}
    assert report.findings[0].samples[0].control.file == "train/a.tfrecord"
    assert report.splits == {"train": 1, "val": 2}
    unsplit = write(tmp_path / "all", [two, one, one])
    assert "split-changed" not in spots(
        recordgate.diff(tmp_path / "control", unsplit, id="k", pair=pair)
    )


def test_a_pair_that_changed_split_is_still_compared(tmp_path):
    report = compare(
        tmp_path,
        {"train/a.tfrecord": RECORDS[:1]},
        {"val/a.tfrecord": [{"k": 0, "x": 5.0}]},
        id="k",
    )
    assert list(spots(report)) == ["split-changed", "values-differ"]


def test_by_content_records_are_exact_multisets(tmp_path):
    zero, nan = {"x": [0.0, float("nan")]}, {"x": [-0.0, -float("nan")]}
    before, after = (
        [zero, zero, {"x": 1.0}, {"a": 1, "b": 2}],
        [nan, {"x": 1.000001}, {"a": 2, "b": 1}],
    )
    contract = 'tolerance { features: "x" atol: 1 }'
    report = compare(
        tmp_path, {"a.tfrecord": before}, {"a.tfrecord": after}, contract, pair="content"
    )
    assert counts(report) == {
        ("only-in-candidate", None): 2,
        ("only-in-control", None): 3,
        ("not-checked", "x"): 1,
    }


def test_pairing_by_id_needs_an_id(tmp_path):
    for pair, message in (("id", "needs an id"), ("name", "takes id, position, content")):
        with pytest.raises(recordgate.RecordgateError, match=message):
            compare(tmp_path, {}, {}, pair=pair)


def scatter(folder, records, rng):
    """Shuffles, reshards, recompresses and repacks. Returns the place of each id."""
    shards = [[] for _ in range(rng.randint(1, 4))]
    where = {}
    for record in rng.sample(records, len(records)):
        number = rng.randrange(len(shards))
        where[record["k"]] = f"{number}.tfrecord", len(shards[number])
        shuffled = dict(rng.sample(list(record.items()), len(record)))
        shards[number].append(example(shuffled, packed=rng.random() < 0.5))
    for number, payloads in enumerate(shards):
        if payloads:
            write(folder / f"{number}.tfrecord", payloads, rng.choice(list(COMPRESS)))
    return where


CHANGES = {
    ("values-differ", "f"): lambda r: r | {"f": [*r["f"][:-1], 7.5]},
    ("values-differ", "i"): lambda r: r | {"i": [r["i"][0] + 1, *r["i"][1:]]},
    ("values-differ", "s"): lambda r: r | {"s": r["s"] + b"\0"},
    ("shape-differs", "f"): lambda r: r | {"f": [*r["f"], 0.0]},
    ("kind-differs", "s"): lambda r: r | {"s": 1},
    ("feature-added", "new"): lambda r: r | {"new": 1},
    ("feature-removed", "i"): lambda r: {name: value for name, value in r.items() if name != "i"},
}


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.lists(st.sampled_from(list(CHANGES)), max_size=8))
def test_only_planted_changes_are_reported_each_once_at_its_record(tmp_path_factory, seed, planted):
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("scattered")
    records = [
        {
            "k": f"id{k}",
            "f": [rng.choice([rng.random(), float("nan")]) for _ in range(rng.randint(1, 50))],
            "i": [rng.randrange(-(2**62), 2**62) for _ in range(rng.randint(1, 20))],
            "s": rng.randbytes(rng.randrange(300)),
        }
        for k in range(30)
    ]
    changed = [CHANGES[change](record) for change, record in zip(planted, records, strict=False)]
    before = scatter(folder / "a", records, rng)
    after = scatter(folder / "b", changed + records[len(planted) :], rng)
    keys = [f"id{k}" for k in range(len(planted))]

    report = recordgate.diff(folder / "a", folder / "b", id="k")
    assert counts(report) == Counter(planted)
    found = {
        s.id: ((f.code, f.feature), (s.file, s.record), (s.control.file, s.control.record))
        for f in report.findings
        for s in f.samples
    }
    assert found == {
        key: (change, after[key], before[key]) for key, change in zip(keys, planted, strict=True)
    }

    report = recordgate.diff(folder / "a", folder / "b", pair="content")
    sides = {"control": before, "candidate": after} if planted else {}
    assert spots(report) == {
        f"only-in-{s}": sorted((s, *at[key]) for key in keys) for s, at in sides.items()
    }


def test_spilling_changes_nothing_and_no_shard_is_inflated_more_than_twice(tmp_path, monkeypatch):
    rng = random.Random(0)
    records = [{"k": k, "x": rng.random(), "pad": rng.randbytes(2000)} for k in range(6000)]
    scatter(tmp_path / "a", [*records, records[0]], rng)
    scatter(tmp_path / "b", [record | {"x": 2.0} for record in records[1:]], rng)
    expected = recordgate.diff(tmp_path / "a", tmp_path / "b", id="k").to_json()

    read, real_read = Counter(), stream.OpenFile.read

    def counting(source, size):
        data = real_read(source, size)
        read[source.path, source.size] += len(data)
        return data

    monkeypatch.setattr(stream.OpenFile, "read", counting)
    monkeypatch.setattr(spill, "MEMORY_BUDGET", 1000)
    report = recordgate.diff(tmp_path / "a", tmp_path / "b", id="k", jobs=2)
    assert report.to_json() == expected
    assert counts(report)["values-differ", "x"] == 5999
    # The first chunk of a side's first shard is also read to learn its format.
    assert all(total <= 2 * size + stream.CHUNK for (_, size), total in read.items())
