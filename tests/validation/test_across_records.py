import random
from collections import Counter, defaultdict

import pytest

import recordgate
from tests.support.records import counts, dataset, example

ANY = "allow_unexpected: true "


def check(tmp_path, contract, **splits):
    shards = {f"{split}/a.tfrecord": records for split, records in splits.items()}
    return recordgate.validate(dataset(tmp_path, shards, ANY + contract))


def test_duplicates_count_the_records_beyond_the_first(tmp_path):
    records = [{"k": "a"}, {"k": "b"}, {"k": "a"}, {"k": "a"}]
    [finding] = check(tmp_path, 'id: "k"', train=records).findings
    assert (finding.code, finding.feature, finding.count) == ("duplicate-id", "k", 2)
    assert [(s.record, s.offset, s.id) for s in finding.samples] == [(2, 60, "a"), (3, 90, "a")]
    assert "train/a.tfrecord, record 0" in finding.samples[0].detail


def test_the_parts_of_an_id_do_not_run_together(tmp_path):
    parts = [("a,b", "c"), ("a", "b,c"), ("c", "a,b"), (1, 2), (2, 1), ("1", 2), ([1, 2], 1)]
    records = [{"x": x, "y": y} for x, y in parts] + [example({"y": 2, "x": 1}, packed=False)]
    [finding] = check(tmp_path, 'id: "x" id: "y"', train=records).findings
    assert (finding.feature, finding.count, finding.samples[0].id) == ("x,y", 1, "1,2")


def test_leaks_count_values_and_name_both_splits(tmp_path):
    train = [{"k": n, "run": "r1"} for n in range(3)]
    test = [{"k": 2, "run": "r2"}, {"k": 7, "run": ["r3", "r1"]}, {"k": 8, "run": "r1"}]
    report = check(tmp_path, 'id: "k" group: "run"', train=train, test=test, val=train[:1])
    assert counts(report) == {("split-leak", "k"): 2, ("split-leak", "run"): 1}
    detail = report.findings[1].samples[0].detail
    assert detail == '"r1" is in split train, and in split test at test/a.tfrecord, record 1'


def test_a_group_that_is_the_id_is_counted_once(tmp_path):
    report = check(tmp_path, 'id: "k" group: "k"', train=[{"k": 1}], test=[{"k": 1}])
    assert counts(report) == {("split-leak", "k"): 1}


def test_rules_that_cannot_apply_warn(tmp_path):
    report = check(tmp_path, 'group: "run"', train=[{"run": 1}], test=[])
    assert counts(report)["not-checked", "run"] == counts(report)["empty-split", None] == 1
    (tmp_path / "contract.pbtxt").unlink()
    contract = tmp_path / "other.pbtxt"
    contract.write_text('feature { name: "run" not_in_split: "test" }')
    assert counts(recordgate.validate(tmp_path / "train/a.tfrecord", contract)) == {
        ("not-checked", "run"): 1
    }


def test_a_feature_that_is_not_in_one_split(tmp_path):
    both = [{"label": 1}, {}]
    report = check(
        tmp_path, 'feature { name: "label" not_in_split: "test" }', train=both, test=both
    )
    found = [(f.code, f.count, f.samples[0].file, f.samples[0].record) for f in report.findings]
    assert found == [
        ("missing-feature", 1, "train/a.tfrecord", 1),
        ("unexpected-feature", 1, "test/a.tfrecord", 0),
    ]


def test_required_splits_must_exist_and_hold_records(tmp_path):
    report = check(tmp_path, 'required_split: ["train", "val", "test"]', train=[{}], val=[])
    assert counts(report) == {("empty-split", None): 2, ("empty-file", None): 1}


@pytest.mark.parametrize("seed", range(5))
def test_counts_match_a_plain_count_with_hot_keys_and_many_flushes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("recordgate.validation.shard_check.ROWS_A_FLUSH", 1)
    rng = random.Random(seed)
    names = [f"{split}/{n}.tfrecord" for split in ("test", "train", "val") for n in range(2)]
    shards = {
        name: [
            {"k": rng.choice([0, rng.randrange(900)]), "g": rng.randrange(600)} for _ in range(200)
        ]
        for name in names
    }
    seen, repeats, splits = Counter(), [], defaultdict(set)
    for name, records in shards.items():
        for index, record in enumerate(records):
            split = name.partition("/")[0]
            seen[split, record["k"]] += 1
            repeats += [(name, index)] * (seen[split, record["k"]] > 1)
            for feature, value in record.items():
                splits[feature, value].add(split)
    report = recordgate.validate(dataset(tmp_path, shards, 'id: "k" group: "g"'))
    leaks = Counter(
        ("split-leak", feature) for (feature, _), found in splits.items() if len(found) > 1
    )
    assert counts(report) == {("duplicate-id", "k"): len(repeats), **leaks}
    assert [(s.file, s.record) for s in report.findings[0].samples] == repeats[:10]


# The splits that `not_in_split` names, the rest of the contract, and those that are warned of.
NAMED_SPLITS = [
    ('"eval"', "", []),
    ('"evl"', "", ["evl"]),
    ('"Eval"', "", ["Eval"]),
    ('["eval", "serving"]', "", ["serving"]),
    ('["eval", "EVAL"]', "", []),
    ('"serving"', 'optional_split: "serving"', []),
]


@pytest.mark.parametrize("keys_only", [False, True])
@pytest.mark.parametrize(("names", "more", "unknown"), NAMED_SPLITS)
def test_not_in_split_that_names_no_split_is_not_checked(tmp_path, names, more, unknown, keys_only):
    contract = f'{more} feature {{ name: "y" optional: true not_in_split: {names} }}'
    data = dataset(tmp_path, {"train/a.tfrecord": [{"y": 1}], "eval/a.tfrecord": [{}]}, contract)
    report = recordgate.validate(data, keys_only=keys_only)
    assert [(f.code, f.feature, f.samples[0].detail) for f in report.findings] == [
        ("not-checked", "y", f'`not_in_split` names "{name}", and the splits are eval, train')
        for name in unknown
    ]
    assert any("not here: serving" in note for note in report.notes) == bool(more)


def test_min_records_holds_in_each_split_over_all_its_shards(tmp_path):
    contract = 'feature { name: "y" optional: true min_records: 2 not_in_split: "test" }'
    shards = {
        "train/a.tfrecord": [{"y": 1}, {}],
        "train/b.tfrecord": [{"y": 1}],
        "eval/a.tfrecord": [{"y": 1}, {}, {}],
        "test/a.tfrecord": [{}],
    }
    [finding] = recordgate.validate(dataset(tmp_path, shards, contract)).findings
    assert (finding.code, finding.feature, finding.count) == ("missing-feature", "y", 1)
    assert '1 record of the split "eval", and must be in at least 2' in finding.samples[0].detail
    assert recordgate.validate(tmp_path, keys_only=True).passed
