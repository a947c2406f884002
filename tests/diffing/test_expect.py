"""Intended changes: the rules of an expect file, and the writer of one."""

import copy
import io
import random
import re

import numpy as np
import pytest
from PIL import Image

import recordgate
from recordgate.api.runner import JobRunner
from recordgate.api.write_expect import work_out_expect
from recordgate.arguments.inputs import Inputs
from recordgate.errors import RecordgateError
from tests.support import cli
from tests.support.records import counts, dataset, failing, flip, save, write


def jpeg(seed, quality=95, blot=False):
    coarse = np.random.default_rng(seed).integers(0, 200, (4, 4, 3), np.uint8)
    image = Image.fromarray(coarse).resize((48, 48), Image.Resampling.BICUBIC)
    if blot:
        image.paste((255, 255, 255), (8, 8, 12, 12))
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def sides(folder, before, after, contract='id: "id" allow_unexpected: true'):
    return [
        dataset(folder / name, {"a.tfrecord": records}, contract)
        for name, records in (("old", before), ("new", after))
    ]


def written(old, new, **flags):
    inputs = Inputs(**flags)
    job = inputs.to_diff(inputs.sides(old, new), None, None, 1 << 20, on_beam=False)
    text, _ = work_out_expect(job, "x", JobRunner(1))
    return text


def rules(text):
    """Each on one line, and without its digest."""
    text = re.sub(r'\s+digest: "[-\w]+"', "", text)
    return re.findall(r"^(?:tolerance|budget) \{[^}]*\}", re.sub(r"\n(  |(?=\}))", " ", text), re.M)


def under(folder, text, before, after, **flags):
    return recordgate.diff(*sides(folder, before, after), expect=save(folder / "e", text), **flags)


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("change"), random.Random(1)
    before, after = [], []
    for n in range(200):
        speed, same = rng.uniform(0, 40), {"id": n, "label": n % 7, "name": f"n{n}"}
        yaw = [rng.random(), rng.random()]
        before.append({**same, "speed": speed, "yaw_v1": yaw, "image": jpeg(n)})
        new = {"speed": speed * 3.6, "heading": yaw, "image": jpeg(n, 75), "radar": rng.random()}
        after += [same | new] * (n % 50 != 7)
    old, new = sides(folder, before, after)
    result = cli.run("diff", old, new, "--write-expect", folder / "change.pbtxt")
    assert result.returncode == 0, result.stdout + result.stderr
    return before, after, (folder / "change.pbtxt").read_text(), folder


def test_a_generator_change_is_five_plain_rules(change):
    *_, text, folder = change
    found = rules(text)
    assert re.fullmatch(
        r'tolerance { features: "image" atol: \d+.0 min_psnr: 3\d.\d }', found.pop(1)
    )
    assert found == [
        'tolerance { features: "heading" renamed_from: "yaw_v1" }',
        'tolerance { features: "speed" scale: 3.6 }',
        'budget { codes: "feature-added" features: "radar" max_count: 196 }',
        'budget { codes: "only-in-control" max_count: 4 }',
    ]
    report = cli.report("diff", folder / "old", folder / "new", "--expect", folder / "change.pbtxt")
    assert [f["code"] for f in report["findings"]] == ["feature-added", "only-in-control"]
    assert report["verdict"] == "PASS"


def test_beam_writes_the_same_file(change):
    *_, text, folder = change
    flags = "--write-expect", "-", "--runner", "DirectRunner"
    assert cli.run("diff", folder / "old", folder / "new", *flags).stdout == text


FURTHER = {
    "speed": lambda old, new: new["speed"] * 1.001,
    "speed left as it was": lambda old, new: old["speed"],
    "heading": lambda old, new: [0.5, new["heading"][1]],
    "label": lambda old, new: new["label"] + 1,
    "name": lambda old, new: "other",
    "image": lambda old, new: jpeg(1000, 75),
    "image with a blot": lambda old, new: jpeg(3, 75, blot=True),
}


@pytest.mark.parametrize("case", FURTHER)
def test_one_further_change_fails_at_its_record(change, tmp_path, case):
    before, after, text, _ = change
    after, name = copy.deepcopy(after), case.split()[0]
    after[3][name] = FURTHER[case](before[3], after[3])
    errors = [f for f in under(tmp_path, text, before, after).findings if f.severity == "error"]
    assert [(f.code, f.feature, [s.id for s in f.samples]) for f in errors] == [
        ("values-differ", name, ["3"])
    ]


def test_dropping_one_more_fails(change, tmp_path):
    before, after, text, _ = change
    report = under(tmp_path, text, before, after[1:])
    errors = [f.code for f in report.findings if f.severity == "error"]
    assert errors == ["feature-added", "only-in-control"]


@pytest.mark.parametrize("pair", ["id", "position"])
def test_a_record_that_missed_the_change_fails(tmp_path, pair):
    before = [{"id": n, "x": n + 1.0, "a": 1} for n in range(3)]
    after = [{"id": 0, "x": 2.0, "b": 1}, before[1], {"id": 2, "x": 6.0, "b": 1}]
    text = 'tolerance { features: "x" scale: 2 } tolerance { features: "b" renamed_from: "a" }'
    assert failing(under(tmp_path, text, before, after, pair=pair)) == {
        ("values-differ", "x"): [1],
        ("feature-added", "a"): [1],
        ("feature-removed", "b"): [1],
    }


NOW = 1_700_000_000_123_456_789
RECOGNISED = {
    "to fahrenheit": (lambda n: n - 20.3, lambda x: x * 1.8 + 32, "scale: 1.8 offset: 32.0"),
    "shifted": (lambda n: n / 7, lambda x: x - 0.5, "offset: -0.5"),
    "labels from 1": (lambda n: n % 5, lambda x: x + 1, "offset: 1.0"),
    "an hour": (lambda n: NOW + n * 977, lambda x: x + 3600 * 10**9, "offset: 3600000000000.0"),
    "to microseconds": (lambda n: 10**12 + n * 977, lambda x: x * 1000, "scale: 1000.0"),
    "to seconds": (lambda n: n * 7919, lambda x: x // 1000, "scale: 0.001 offset: -0.4995"),
    "merged labels": (lambda n: n % 10, lambda x: x // 2, "scale: 0.5 offset: -0.25"),
    "mostly zeros": (lambda n: [0.0] * 300 + [n / 3], lambda x: [v * 2 for v in x], "scale: 2.0"),
    "pixels to floats": (lambda n: n * 3, lambda x: x / 255, "scale: 0.00392157"),
    "a cast": (lambda n: n, float, "scale: 1.0"),
    "rounded too": (lambda n: n * 1.37, lambda x: round(x * 3.6, 1), "atol: 0.049 scale: 3.6"),
}


@pytest.mark.parametrize("case", RECOGNISED)
def test_rescalings_are_recognised_and_are_tight(tmp_path, case):
    make, convert, fields = RECOGNISED[case]
    before = [{"id": n, "x": make(n)} for n in range(80)]
    after = [{"id": r["id"], "x": convert(r["x"])} for r in before]
    text = written(*sides(tmp_path, before, after))
    assert rules(text)[0] == f'tolerance {{ features: "x" {fields} }}'
    assert under(tmp_path, text, before, after).passed
    value = after[9]["x"]
    after[9]["x"] = [1.0, *value[1:]] if isinstance(value, list) else value + 1
    assert failing(under(tmp_path, text, before, after))["values-differ", "x"] == [9]


def test_odd_records_are_counted_and_do_not_loosen_a_rule(tmp_path):
    before = [{"id": n, "x": n + 0.5, "image": jpeg(n)} for n in range(40)]
    after = [{"id": n, "y": (n + 0.5) * 10, "image": jpeg(n, 80)} for n in range(40)]
    after[5] |= {"y": -1.0, "image": jpeg(99)}
    image, renamed, budget = rules(written(*sides(tmp_path, before, after)))
    assert float(re.search(r"min_psnr: (\S+)", image)[1]) > 30
    assert renamed == 'tolerance { features: "y" scale: 10.0 renamed_from: "x" }'
    assert (
        budget == 'budget { codes: "values-differ" features: "image" features: "y" max_count: 1 }'
    )


LOOSE = {
    "permuted": (lambda n, x: float(int(x) * 7 % 30), "^budget.*max_count: 200 }$"),
    "always zero": (lambda n, x: 0.0, "^budget.*max_count: 200 }$"),
    "a curve": (lambda n, x: float(np.log1p(x)), "^budget.*max_count: 200 }$"),
    "in two thirds": (lambda n, x: x * 3.6 if n % 3 else x, "scale: 3.6 }.*max_count: 67"),
    "rounded, and one odd": (
        lambda n, x: float(np.float16(x)) + 500 * (n == 7),
        r"rtol: 0.000\d+ }.*max_count: 1 }",
    ),
}


@pytest.mark.parametrize("case", LOOSE)
def test_only_rounding_and_noise_get_a_slack(tmp_path, case):
    convert, pattern = LOOSE[case]
    before = [{"id": n, "x": 0.1 + n * 0.149} for n in range(200)]
    after = [{"id": row["id"], "x": convert(row["id"], row["x"])} for row in before]
    assert re.search(pattern, " ".join(rules(written(*sides(tmp_path, before, after)))))


def test_nothing_is_written_if_no_records_pair(tmp_path):
    assert written(*sides(tmp_path, [{"id": 1}], [{"id": 2}])) is None


def test_encoded_tensors_rescale_and_keep_the_contracts_rules(tmp_path):
    contract = """id: "id" feature { name: "grid" encoding: RAW dtype: "float32" }
        tolerance { features: "gr*" max_differing_fraction: 0.01 }"""
    grids = np.random.default_rng(0).random((9, 200), np.float32)
    before = [{"id": n, "grid": grid.tobytes()} for n, grid in enumerate(grids)]
    after = [{"id": n, "grid": (grid * 4).tobytes()} for n, grid in enumerate(grids)]
    old, new = sides(tmp_path, before, after, contract)
    text = written(old, new)
    assert rules(text) == ['tolerance { features: "grid" max_differing_fraction: 0.01 scale: 4.0 }']
    expect = save(tmp_path / "e", text)
    assert counts(recordgate.diff(old, new, expect=expect)) == {}
    write(new / "a.tfrecord", [before[0], *after[1:]])
    assert failing(recordgate.diff(old, new, expect=expect)) == {("values-differ", "grid"): [0]}


@pytest.mark.parametrize("pair", ["id", "position", "content"])
def test_names_can_swap_and_the_id_can_be_renamed(tmp_path, pair):
    before = [{"id": n, "a": n, "b": -n} for n in range(4)]
    after = [{"key": n, "a": -n, "b": n} for n in range(3)]
    pairs = ("key", "id"), ("a", "b"), ("b", "a")
    text = "".join(f'tolerance {{ features: "{new}" renamed_from: "{old}" }}' for new, old in pairs)
    [finding] = under(tmp_path, text, before, after, pair=pair).findings
    assert (finding.code, finding.samples[0].id) == ("only-in-control", "3")


@pytest.mark.parametrize("pair", ["id", "position"])
def test_a_rule_that_nothing_needed_is_not_checked(tmp_path, pair):
    before = [{"id": 1, "a": 1.0, "b": 1.0, "c": 1.0, "d": 1.0, "zero": 0.0}]
    after = [{"id": 1, "a": 1.1, "b": 1.000001, "c": 5.0, "d": 1.0, "zero": 0.0, "new": 1}]
    text = """tolerance { features: ["a", "b", "typo"] atol: 0.5 }
        tolerance { features: ["c", "d"] ignore: true }
        tolerance { features: "zero" scale: 2 }
        tolerance { features: "e" renamed_from: "f" }
        budget { codes: "feature-added" features: ["new", "newer"] }
        budget { codes: "only-in-control" max_count: 3 }"""
    report = under(tmp_path, text, before, after, pair=pair)
    unneeded = [f.feature for f in report.findings if f.code == "not-checked"]
    assert report.passed and unneeded == [None, "b", "d", "e", "newer", "typo", "zero"]


def test_damage_is_not_accepted(tmp_path):
    old, new = sides(tmp_path, [{"id": 1}, {"id": 2}], [{"id": 1}, {"id": 2}])
    save(new / "a.tfrecord", flip((new / "a.tfrecord").read_bytes(), 15))
    result = cli.run("diff", old, new, "--write-expect", tmp_path / "e")
    assert result.returncode == 1 and "corrupt-data" in result.stdout
    assert not (tmp_path / "e").exists()


MISTAKES = {
    'budget { codes: "corrupt-data" }': "takes no budget",
    '\nid: "x"': "e:2: an expect file holds tolerances and budgets",
    'tolerance { features: ["a", "b"] renamed_from: "c" }': "needs one feature",
    'tolerance { features: "a" scale: nan }': "must be finite",
    'tolerance { features: "a" scale: 2 min_psnr: 30 }': "takes no scale",
    'tolerance { features: "a" renamed_from: "b" } tolerance { features: "a" renamed_from: "c" }': (
        "two tolerances"
    ),
}


@pytest.mark.parametrize("text", MISTAKES)
def test_mistakes_are_refused(tmp_path, text):
    with pytest.raises(RecordgateError, match=MISTAKES[text]):
        under(tmp_path, text, [{"id": 1}], [{"id": 1}])


def test_only_an_earlier_expect_file_is_replaced(tmp_path):
    old, new = sides(tmp_path, [{"id": 1}], [{"id": 1}])
    assert "not written by" in cli.refusal(
        "diff", old, new, "--write-expect", old / "contract.pbtxt"
    )
    for _ in range(2):
        assert cli.run("diff", old, new, "--write-expect", tmp_path / "e").returncode == 0


def mutate(rng, records):
    name = rng.choice(["f", "i", "s", "image", "list", "we[i]rd*"])
    scale, share = rng.choice([1, -2, 0.1, 1e-3, 1e9]), rng.choice([0.05, 0.6, 1, 1])
    how = rng.choice(["scale", "noise", "rename", "drop", "add", "kind", "length", "nan", "lose"])

    def changed(value):
        if isinstance(value, list):
            return [changed(item) if rng.random() < share else item for item in value]
        if isinstance(value, bytes):
            return jpeg(rng.randrange(3), rng.choice([30, 90]))
        if isinstance(value, str) or how == "kind":
            return "x" if how != "kind" or isinstance(value, float) else 1.5
        if isinstance(value, int):
            return int(value * scale + rng.randrange(3) * (how == "noise")) % (1 << 63)
        if how == "nan":
            return rng.choice([float("nan"), float("inf")])
        return min(value * scale + rng.gauss(0, 1) * (how == "noise"), 1e25) % 1e25

    for record in [r for r in records if name in r and rng.random() < share]:
        if how == "rename":
            record[f"{name}2"] = record.pop(name)
        elif how == "lose":
            del record[name]
        elif how == "drop" and len(records) > 1:
            records.remove(record)
        elif how == "add":
            records.append({**record, "id": rng.randrange(200)})
        elif how == "length":
            record[name] = [1.0] * rng.randrange(1, 4)
        else:
            value = changed(record[name])
            is_mixed = isinstance(value, list) and len(set(map(type, value))) > 1
            record[name] = value[0] if is_mixed else value


@pytest.mark.parametrize("seed", range(60))
def test_what_is_written_always_passes(tmp_path, seed):
    rng = random.Random(seed)
    before = [
        {
            "id": n,
            "f": rng.gauss(0, 100),
            "i": rng.randrange(1 << rng.choice([3, 62])),
            "s": f"s{n % 4}",
            "image": jpeg(n % 3),
            "list": [rng.random() for _ in range(30)],
            "we[i]rd*": n / 3,
        }
        for n in range(rng.choice([1, 5, 40]))
    ]
    after = copy.deepcopy(before)
    for _ in range(rng.randrange(1, 6)):
        mutate(rng, after)
    pair = rng.choice(["id", "id", "position", "content"])
    old, new = sides(tmp_path, before, after)
    if (text := written(old, new, pair=pair)) is None:
        is_spoiled = re.search(r"[ \[](nan|inf)\b", repr(after))
        assert is_spoiled or recordgate.diff(old, new, pair=pair).records == 0
        return
    report = under(tmp_path, text, before, after, pair=pair)
    assert report.passed and "not-checked" not in {f.code for f in report.findings}, text


@pytest.mark.parametrize(("factor", "passes"), [(1e-9, True), (0, False), (2e-9, False)])
def test_a_small_scale_accepts_only_itself(tmp_path, factor, passes):
    old = write(tmp_path / "old.tfrecord", [{"v": 1.0 + n} for n in range(5)])
    new = write(tmp_path / "new.tfrecord", [{"v": (1.0 + n) * factor} for n in range(5)])
    expect = save(tmp_path / "e", 'tolerance { features: "v" scale: 1e-9 }')
    assert recordgate.diff(old, new, expect=expect).passed == passes
    assert ": 1.0 was not rescaled" in cli.run("diff", old, old, "--expect", expect).stdout
