import io

from PIL import Image

from tests.support import cli
from tests.support.places import ROOT
from tests.support.records import KINDLESS, dataset, example, frames, save


def png():
    file = io.BytesIO()
    Image.new("L", (4, 4)).save(file, "png")
    return file.getvalue()


def test_the_contract_has_structure_but_no_ranges_or_vocabularies(tmp_path):
    def record(n, **more):
        features = {"fixed": [1.0, 2.0], "tokens": list(range(n + 1)), "image": png(), **more}
        return example(features, {"steps": [["a"]] * n})

    train = [
        record(1, label=1, nan=float("nan"), mixed=1, cut=png()),
        record(2, label=0, cut=png()),
    ]
    test = [record(3, nan=KINDLESS, mixed="a", cut=png()[:-9])]
    data = dataset(tmp_path, {"train/a.tfrecord": train, "test/a.tfrecord": test})
    result = cli.run("infer", data)
    assert result.returncode == 1  # A cut image, two kinds, and a feature that is always NaN.
    assert [line for line in result.stdout.splitlines() if line.startswith("feature")] == [
        'feature { name: "cut" kind: BYTES length: 1 encoding: IMAGE }',
        'feature { name: "fixed" kind: FLOAT length: 2 finite: true }',
        'feature { name: "image" kind: BYTES length: 1 encoding: IMAGE }',
        'feature { name: "label" kind: INT64 not_in_split: "test" length: 1 }',
        'feature { name: "mixed" kind: INT64 optional: true length: 1 }',
        'feature { name: "nan" kind: FLOAT optional: true length: 1 finite: true }',
        'feature { name: "tokens" kind: INT64 min_length: 1 }',
        'feature_list { name: "steps" kind: BYTES length: 1 }',
    ]
    for remark in (
        "cut does not decode, in 1 record",
        "nan is not finite, in 1 record",
        "mixed is not INT64, in 1 record",
    ):
        assert remark in result.stdout


def test_odd_names_survive_and_the_contract_is_found_in_the_folder(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{'a"\n#é{n}': 0.5, "": 1}]})
    for _ in range(2):
        assert cli.run("infer", data, "-o", data / "contract.pbtxt").returncode == 0
    report = cli.report("validate", data)
    assert (report["contract"], report["findings"]) == ("contract.pbtxt", [])
    with open(data / "contract.pbtxt", "a") as contract:
        contract.write('id: "key"\n')
    for name in ("a.tfrecord", "contract.pbtxt"):
        assert "name a new file" in cli.refusal("infer", data, "-o", data / name)


def test_damaged_data_fails_and_data_without_records_gives_no_contract(tmp_path):
    result = cli.run("infer", save(tmp_path / "cut", frames([{"a": 1}] * 2)[:-1]))
    assert (result.returncode, 'name: "a"' in result.stdout) == (1, True)
    assert "truncated-file" in result.stderr
    result = cli.run("infer", save(tmp_path / "other", frames([b"text"])), "-o", tmp_path / "out")
    assert (result.returncode, (tmp_path / "out").exists()) == (1, False)


def test_rare_exceptions_and_unlike_splits_are_pointed_out(tmp_path):
    usual = [{"label": 1, "x": [1.0], "tokens": [1] * (1 + n % 5)} for n in range(100)]
    shards = {
        "train/a.tfrecord": [*usual, {"x": [1.0, 2.0], "tokens": 1}],
        "train/b.tfrecord": usual,
    }
    result = cli.run("infer", dataset(tmp_path, {**shards, "eval/a.tfrecord": [{"label": 1}]}))
    assert [line for line in result.stderr.splitlines() if not line.startswith(" ")][1:] == [
        "1. label is absent, in 1 record",
        "2. x does not have 1 value, in 1 record",
        "3. label never varies, in 201 records",
        "note: No record of the split eval has tokens, x.",
    ]


def test_control_and_invisible_characters_are_escaped_and_the_data_passes(tmp_path):
    names = ["a\x1b[2J", "b\x85", "c\u2066d", "e\u200b", "f\u2028", "g\U000e0041", "é"]
    record = dict.fromkeys(names, 0.5)
    data = dataset(tmp_path, {"Split-\u202d/a.tfrecord": [{"k": 1}], "train/a.tfrecord": [record]})
    text = cli.run("infer", data).stdout
    assert text.replace("\n", "").isprintable()
    assert 'name: "é"' in text
    save(data / "contract.pbtxt", text)
    assert cli.report("validate", data)["findings"] == []


def test_a_step_with_no_kind_is_an_empty_step(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [example({}, {"s": [1, KINDLESS]})]})
    result = cli.run("infer", data)
    assert result.returncode == 0
    assert 'feature_list { name: "s" kind: INT64 }\n' in result.stdout


def test_a_contract_that_the_first_release_inferred_may_be_replaced(tmp_path):
    earlier = (ROOT / "tests/releases/v0.1.0/contracts/inferred.pbtxt").read_text()
    data, path = dataset(tmp_path, {"a.tfrecord": [{"x": 1}]}), save(tmp_path / "c", earlier)
    assert cli.run("infer", data, "-o", path).returncode == 0
    assert "name a new file" in cli.refusal("infer", data, "-o", save(path, earlier + 'id: "k"'))
