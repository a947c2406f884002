"""A written budget excuses just the change that was seen, and a budget counts each pair once."""

import math
import random

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recordgate
from recordgate.beam import DiffRecords
from tests.diffing.test_expect import jpeg, rules, sides, under, written
from tests.support import cli
from tests.support.records import dataset, example, save

ID = 'id: "id" allow_unexpected: true'
BEFORE = [{"id": n, "tag": "old", "x": [n / 4, 1.0], "image": jpeg(n % 3)} for n in range(20)]


def setting(ids, **values):
    changed = (record | values if record["id"] in ids else record for record in BEFORE)
    return [{name: v for name, v in record.items() if v is not None} for record in changed]


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


# Each makes its change to the records with these ids, with one of two new values.
CHANGES = {
    "only-in-control": lambda ids, value: [r for r in BEFORE if r["id"] not in ids],
    "only-in-candidate": lambda ids, value: BEFORE + [{"id": 100 + n, "y": value} for n in ids],
    "duplicate-id": lambda ids, value: BEFORE + [BEFORE[n] | {"y": value} for n in ids],
    "feature-removed": lambda ids, value: setting(ids, tag=None),
    "feature-added": lambda ids, value: setting(ids, y=value),
    "kind-differs": lambda ids, value: setting(ids, tag=value),
    "shape-differs": lambda ids, value: setting(ids, x=[float(value)]),
    "values-differ": lambda ids, value: setting(ids, tag=f"new {value}"),
    "decoded": lambda ids, value: setting(ids, image=jpeg(50 + value)),
}


@pytest.mark.parametrize("pair", ["id", "position", "position with no id", "content"])
@pytest.mark.parametrize("code", CHANGES)
def test_only_the_change_that_was_seen_passes(tmp_path, code, pair):
    contract = "allow_unexpected: true" if "no id" in pair else ID
    make, pair = CHANGES[code], pair.split()[0]
    meant = make([17, 19], 1)
    expect = save(tmp_path / "e", written(*sides(tmp_path, BEFORE, meant, contract), pair=pair))

    def diff(after):
        return recordgate.diff(*sides(tmp_path, BEFORE, after, contract), pair=pair, expect=expect)

    assert diff(meant).passed
    for other in make([16, 19], 1), make([17, 19], 2), make([19], 1), BEFORE:
        assert other == meant or not diff(other).passed


@pytest.mark.parametrize("pair", ["id", "position", "content"])
def test_a_digest_holds_whatever_the_shards_and_the_order(tmp_path, pair):
    after = setting([2, 9, 15], tag="new", image=jpeg(7), y=0.5)
    after += [] if pair == "position" else [BEFORE[4] | {"y": 1}, BEFORE[9] | {"y": 2}]
    expect = save(tmp_path / "e", written(*sides(tmp_path, BEFORE, after), pair=pair))
    old, new = (
        dataset(
            tmp_path / name, {"a.tfrecord.gz": records[::-2], "b.tfrecord": records[-2::-2]}, ID
        )
        for name, records in (("before", BEFORE), ("after", after))
    )
    assert recordgate.diff(old, new, pair=pair, expect=expect).passed
    assert recordgate.diff(old, new, pair=pair, expect=expect, runner="DirectRunner").passed


def test_a_digest_holds_in_parquet_and_between_pcollections(tmp_path):
    after = [*setting([2, 9], tag="new")[1:], BEFORE[0] | {"id": 50}]
    old, new = sides(tmp_path, BEFORE, after)
    expect = save(tmp_path / "e", written(old, new))
    pq.write_table(pa.Table.from_pylist(after), tmp_path / "new.parquet")
    assert recordgate.diff(old, tmp_path / "new.parquet", expect=expect).passed

    def check(report):
        assert report.passed and len(report.findings) == 3

    with beam.Pipeline() as pipeline:
        records = {
            side: pipeline | side >> beam.Create(list(map(example, some)))
            for side, some in (("control", BEFORE), ("candidate", after))
        }
        records | DiffRecords(id="id", expect=expect) | beam.Map(check)


def test_a_digest_holds_records_to_their_splits_where_there_are_any(tmp_path):
    def split(name, val, test):
        train = [record for record in BEFORE if record not in val + test]
        return dataset(
            tmp_path / name,
            {"train/a.tfrecord": train, "val/a.tfrecord": val, "test/a.tfrecord": test},
            ID,
        )

    old, extra = split("old", BEFORE[:1], BEFORE[1:2]), {"id": 50}
    new = split("new", [BEFORE[0], BEFORE[5], extra], BEFORE[1:2])
    expect = save(tmp_path / "e", written(old, new))
    assert recordgate.diff(old, new, expect=expect).passed
    other = split("other", [BEFORE[0], BEFORE[6], extra], BEFORE[1:2])
    assert [f.code for f in errors(recordgate.diff(old, other, expect=expect))] == ["split-changed"]
    other = split("other", BEFORE[:1], [BEFORE[1], BEFORE[5], extra])
    found = errors(recordgate.diff(old, other, expect=expect))
    assert ["in other splits" in finding.hint for finding in found] == [True, True]
    text = written(old, split("new", [BEFORE[0], extra], BEFORE[1:2]))
    assert under(tmp_path / "joined", text, BEFORE, [*BEFORE, extra]).passed


def test_the_finding_says_why_its_budget_does_not_excuse_it(tmp_path):
    text = written(*sides(tmp_path, BEFORE, BEFORE[4:]))
    for after, cause in [
        (BEFORE[:-4], "written for other records, or for other new values"),
        (BEFORE[2:], "to 4 records, and this one is to 2"),
        (BEFORE[5:], "to 4 records, and this one is to 5"),
        (BEFORE, "written for 4 records with only-in-control, and there is none"),
    ]:
        report = under(tmp_path, text, BEFORE, after)
        assert len(report.findings) == 1 and not report.passed and cause in str(report)


def test_stored_digests_keep_their_meaning(tmp_path):
    before = [{"id": n, "x": [0.5, n + 0.0], "s": "a"} for n in range(4)]
    after = [before[0] | {"x": [0.0, -7.5], "s": "b"}, *before[2:], {"id": 9, "s": "c"}]
    text = """budget { codes: "only-in-candidate" digest: "94486409319d4b0c" }
        budget { codes: "only-in-control" digest: "ac176ea06f78f13a" }
        budget { codes: "values-differ" digest: "90b4018d5ac80268" }"""
    assert under(tmp_path, text, before, after).passed


def tensor(*values):
    return np.array(values, np.float32).tobytes()


SPOILED = {
    "NaN": ([1.0, 2.0], [1.0, math.nan]),
    "infinite": ([1.0, 2.0], [-math.inf, 2.0]),
    "in another length": ([1.0, 2.0], [math.nan]),
    "in another kind": (1, math.nan),
    "moved": ([math.nan, 2.0], [1.0, math.nan]),
    "decoded": (tensor(1, 2), tensor(1, math.nan)),
    "decoded in another shape": (tensor(1, 2), tensor(math.nan)),
}


@pytest.mark.parametrize("pair", ["id", "position", "content"])
@pytest.mark.parametrize("case", SPOILED)
def test_nothing_is_written_for_a_value_that_became_nan(tmp_path, case, pair):
    was, now = SPOILED[case]
    raw = ' feature { name: "x" encoding: RAW dtype: "float32" }' * ("decoded" in case)
    before = [{"id": n, "x": was} for n in range(9)]
    after = [*before[:8], {"id": 8, "x": now}]
    is_seen = pair != "content" or not (raw or case == "moved")
    assert (written(*sides(tmp_path, before, after, ID + raw), pair=pair) is None) == is_seen


def test_the_command_names_the_renamed_feature_that_became_nan(tmp_path):
    before = [{"id": n, "a": n / 3} for n in range(20)]
    after = [{"id": n, "b": n / 3 if n else math.nan} for n in range(20)]
    result = cli.run("diff", *sides(tmp_path, before, after), "--write-expect", tmp_path / "e")
    assert result.returncode == 1 and not (tmp_path / "e").exists()
    assert "was not written: values of b became NaN or infinite" in result.stderr


@pytest.mark.parametrize("pair", ["id", "position", "content"])
def test_nan_that_was_there_or_is_mended_is_no_damage(tmp_path, pair):
    before = [{"id": n, "x": [math.nan, 1.0]} for n in range(9)]
    after = [*before[:7], {"id": 7, "x": [math.nan, 5.0]}, {"id": 8, "x": [0.0, 1.0]}]
    assert written(*sides(tmp_path, before, after), pair=pair)


@pytest.mark.parametrize("pair", ["id", "position"])
def test_an_added_nan_is_damage_unless_its_feature_is_new_and_has_numbers_too(tmp_path, pair):
    def is_written(before, after):
        return written(*sides(tmp_path, before, after), pair=pair) is not None

    mixed = [*setting([0], y=1.0)[:1], *setting([1], y=math.nan)[1:]]
    assert is_written(BEFORE, mixed)
    assert not is_written(setting([0], y=1.0), mixed)
    assert not is_written(BEFORE, setting(range(20), y=math.nan))


def test_by_content_a_rescaling_that_did_not_happen_fails(tmp_path):
    text = 'tolerance { features: "x" scale: 2 }'
    assert not under(tmp_path, text, BEFORE, BEFORE, pair="content").passed


def test_features_share_a_written_budget_only_if_they_share_its_pairs(tmp_path):
    after = setting([1], tag="new", image=jpeg(9))
    after[2] = after[2] | {"x": [9.0, 9.0]}
    assert rules(written(*sides(tmp_path, BEFORE, after))) == [
        'budget { codes: "values-differ" features: "image" features: "tag" max_count: 1 }',
        'budget { codes: "values-differ" features: "x" max_count: 1 }',
    ]


def test_a_file_that_an_earlier_release_wrote_limits_each_finding_by_itself(tmp_path):
    start = (
        "# What a change is meant to do to the data. Check it with `recordgate diff --expect`.\n"
    )
    budget = 'budget { codes: "values-differ" features: "tag" features: "x" max_count: 1 }'
    after = setting([1], tag="new")
    after[2] = after[2] | {"x": [9.0, 9.0]}
    assert under(tmp_path, start + budget, BEFORE, after).passed
    assert not under(tmp_path, budget, BEFORE, after).passed
    assert not under(tmp_path, start + budget, BEFORE, setting([1, 2], tag="new")).passed


@pytest.mark.parametrize("seed", range(30))
def test_a_budget_counts_each_pair_once(tmp_path, seed):
    rng = random.Random(seed)
    pair = rng.choice(["id", "position"])
    edits = [
        ("values-differ", {"tag": "new"}),
        ("values-differ", {"image": jpeg(9)}),
        ("values-differ", {"second": jpeg(9)}),
        ("shape-differs", {"x": [1.0]}),
        ("feature-added", {"y": 1}),
        ("missing-feature", {"city": None}),
    ]
    codes = rng.sample([*dict(edits), "split-changed", "feature-removed"], rng.randrange(2, 7))
    before = [record | {"second": jpeg(1), "city": "Oslo"} for record in BEFORE]
    after, count = {"train/a.tfrecord": [], "val/a.tfrecord": []}, 0
    for record in before:
        moves = pair == "id" and rng.random() < 0.3
        made = [edit for edit in edits if rng.random() < 0.3]
        for _, values in made:
            record = {name: v for name, v in (record | values).items() if v is not None}
        after["val/a.tfrecord" if moves else "train/a.tfrecord"].append(record)
        found = [
            *dict(made),
            *["split-changed"] * moves,
            *["feature-removed"] * ("city" not in record),
        ]
        count += not set(found).isdisjoint(codes)
    old = dataset(tmp_path / "old", {"train/a.tfrecord": before}, ID + ' group: "city"')
    new = dataset(tmp_path / "new", {name: some for name, some in after.items() if some})
    expect = save(tmp_path / "e", f"budget {{ codes: {codes} max_count: 99 }}")
    report = recordgate.diff(old, new, pair=pair, expect=expect)
    assert {f.budget.count or f.count for f in report.findings if f.budget} == {count}


def test_a_repeat_with_no_partner_counts_once(tmp_path):
    text = 'budget { codes: ["duplicate-id", "only-in-candidate"] max_count: 2 }'
    assert under(tmp_path, text, BEFORE, BEFORE + BEFORE[:2]).passed
    assert not under(tmp_path, text, BEFORE, BEFORE + BEFORE[:3]).passed
