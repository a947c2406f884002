"""Which contract applies: to a part of a dataset, under flags, and from a description."""

import json
import os

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to
from werkzeug import Response

import recordgate
from recordgate import storage
from recordgate.beam import ValidateRecords
from tests.support import cli
from tests.support.buckets import S3, Gcs, serving
from tests.support.records import counts, dataset, save, write

RULES = """
feature { name: "n" max: 100 } feature { name: "label" not_in_split: "test" }
feature { name: "tip" optional: true min_presence: 0.4 }
required_split: ["train", "test"] size { min_records: 5 } size { split: "train" min_records: 3 }
"""
PARTS = "train", "train/", "train/records.1", "train/*", "*/records.1", "t*/records.[01]"
TOO_LARGE = {("out-of-range", "n"): 1}


def errors(report):
    return {(f.code, f.feature): f.count for f in report.findings if f.severity == "error"}


def labelled(*numbers, **more):
    return [{"n": n, "label": 1, **more} for n in numbers]


@pytest.fixture
def data(tmp_path):
    shards = {"train/records.0": labelled(0, 1, tip=1), "train/records.1": labelled(2)}
    shards["test/records.0"] = [{"n": 3, "tip": 1}, {"n": 4}]
    return dataset(tmp_path / "data", shards, RULES)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_is_held_to_the_rules_about_its_records(data, part):
    report = recordgate.validate(f"{data}/{part}")
    assert (report.findings, report.contract) == ([], "contract.pbtxt") and "train" in report.splits
    write(data / "train/records.1", labelled(200))
    assert errors(recordgate.validate(f"{data}/{part}")) == TOO_LARGE


def test_a_part_is_found_from_any_folder_and_through_links(data, monkeypatch):
    write(data / "train/records.1", labelled(200))
    os.symlink(data / "train", data.parent / "link")
    monkeypatch.chdir(data / "train")
    for part in ".", "records.1", "records.*", "../train", "../../link", "../../link/records.1":
        report = recordgate.validate(part)
        assert (errors(report), list(report.splits)) == (TOO_LARGE, ["train"]), part


def test_sizes_and_presence_hold_for_the_splits_that_are_read_whole(data):
    write(data / "train/records.0", labelled(0))
    short = {("wrong-count", None): 1, ("low-presence", "tip"): 1}
    assert errors(recordgate.validate(data / "train")) == short
    assert errors(recordgate.validate(data / "train", data / "contract.pbtxt")) == short
    assert recordgate.validate(data / "test")
    shard = recordgate.validate(data / "train/records.0")
    assert shard.passed and "read whole: none" in str(shard)


def test_a_glob_of_every_shard_is_the_whole_dataset(data):
    (data / "test/records.0").unlink()
    assert errors(recordgate.validate(data / "*/*")) == errors(recordgate.validate(data))
    assert errors(recordgate.validate(data / "train")) == {("wrong-count", None): 1}


def test_the_nearest_contract_applies_if_its_dataset_would_read_the_shards(data):
    save(data.parent / "contract.pbtxt", 'feature { name: "other" }')
    assert recordgate.validate(data / "train")
    for name in "extra/a.bin", ".aside/records.0":
        assert recordgate.validate(write(data / name, labelled(200)))


def test_a_folder_that_is_given_its_contract_stays_a_whole_dataset(tmp_path):
    contract = save(tmp_path / "contract.pbtxt", "allow_unexpected: true size { min_records: 2 }")
    dataset(tmp_path, {"run1/records.0": labelled(1), "run2/records.0": labelled(2)})
    assert errors(recordgate.validate(tmp_path / "run1", contract)) == {("wrong-count", None): 1}


def test_a_broken_link_in_another_split_drops_no_contract(data):
    os.symlink("nowhere", data / "val")
    write(data / "test/records.0", [{"n": 200}])
    assert errors(recordgate.validate(data / "test")) == TOO_LARGE


def test_a_parent_that_may_not_be_listed_is_passed_over(data, monkeypatch):
    def listdir(folder, real=os.listdir):
        if os.path.samefile(folder, data):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    write(data / "train/records.1", labelled(200))
    monkeypatch.setattr(os, "listdir", listdir)
    assert recordgate.validate(data / "train")


@pytest.mark.parametrize("cloud", [S3, Gcs])
def test_a_part_in_object_storage_takes_its_contract_unless_listing_is_denied(data, cloud):
    write(data / "test/records.0", [{"n": 200, "tip": 1}])
    with serving(cloud) as server:
        server.put_folder(data, "team/data")
        for part in "test", "test/", "test/records.0", "t[e]*/*":
            assert errors(recordgate.validate(f"{server.root}/team/data/{part}")) == TOO_LARGE

        def deny_parents(request):
            is_own = request.args.get("prefix", "").startswith("team/data/test")
            return Response(status=403) if server.is_listing(request) and not is_own else None

        server.hook = deny_parents
        assert recordgate.validate(f"{server.root}/team/data/test")


def test_no_parent_is_walked_unless_it_holds_a_contract(tmp_path, monkeypatch):
    def list_files(folder, real=storage.list_files):
        if folder == str(tmp_path):
            raise AssertionError("the parent was walked")
        return real(folder)

    save(tmp_path / "features.json", '{"of": "another tool"}')
    monkeypatch.setattr(storage, "list_files", list_files)
    assert recordgate.validate(write(tmp_path / "data/a.tfrecord", labelled(1)))


def test_comparisons_of_parts_take_the_contract_and_no_split(data):
    save(data / "contract.pbtxt", 'id: "n" size { split: "train" min_ratio: 2 }')
    other = write(data.parent / "other/records.0", labelled(2) + labelled(1, 0, tip=1)).parent
    report = recordgate.diff(data / "train", other)
    assert (report.passed, report.pair) == (True, "id")
    assert ("size-changed", None) in errors(recordgate.drift(other, data / "train"))


def test_beam_gives_a_part_the_same_report(data):
    write(data / "test/records.0", [{"n": 200, "tip": 1}])
    top = save(data.parent / "top", 'feature { name: "n" max: 150 }')
    with beam.Pipeline() as pipeline:
        for name, given in ("own", None), ("layers", [data / "contract.pbtxt", top]):
            expected = recordgate.validate(data / "test", given)
            assert errors(expected) == TOO_LARGE
            checked = pipeline | name >> ValidateRecords(given, dataset=data / "test")
            assert_that(checked.report, equal_to([expected]), label=f"Same {name}")


def test_a_schema_goes_under_the_folders_contract(data):
    schema = save(
        data.parent / "s", 'feature { name: "n" type: INT int_domain { min: 1 max: 999 } }'
    )
    write(data / "train/records.1", labelled(200))
    assert errors(recordgate.validate(data, schema=schema)) == {("out-of-range", "n"): 2}


def test_repeated_contracts_are_layers_and_share_their_includes(tmp_path):
    save(tmp_path / "base", 'feature { name: "n" max: 100 }')
    team = save(tmp_path / "team", 'include: "base" feature { name: "n" max: 10 }')
    mine = save(tmp_path / "mine", 'include: "base" feature { name: "n" min: 1 }')
    data = write(tmp_path / "a.tfrecord", [{"n": 0}, {"n": 5}, {"n": 50}])
    [finding] = cli.report("validate", data, "--contract", team, "--contract", mine)["findings"]
    assert (finding["code"], finding["count"]) == ("out-of-range", 2)
    loose = recordgate.load_contract(save(tmp_path / "loose", 'feature { name: "n" max: 99 }'))
    assert recordgate.validate(data, [team, loose]) and not recordgate.validate(data, [loose, team])


def test_rtp_rows_take_the_folders_contract(tmp_path):
    fg = {"label_fields": ["y"], "features": [{"feature_name": "n", "feature_type": "raw_feature"}]}
    save(tmp_path / "rows/contract.pbtxt", 'feature { name: "n" max: 100 }')
    shard = save(tmp_path / "rows/train/a.txt", "1;5\n0;200\n")
    for location in tmp_path / "rows", shard:
        report = recordgate.validate(location, fg_config=save(tmp_path / "fg.json", json.dumps(fg)))
        assert counts(report) == TOO_LARGE


LABEL = "image/object/class/label"
LABEL_MAP = 'item { id: 1 name: "cat" }'
CORE = "tensorflow_datasets.core.features."
CLASSES = {
    "pythonClassName": f"{CORE}class_label_feature.ClassLabel",
    "classLabel": {"numClasses": 3},
}
FEATURES = json.dumps(
    {
        "pythonClassName": f"{CORE}features_dict.FeaturesDict",
        "featuresDict": {"features": {"n": CLASSES}},
    }
)
INFO = json.dumps({"name": "d", "splits": [{"name": "train", "shardLengths": ["2"]}]})
SHARD = "d-train.tfrecord-00000-of-00001"


@pytest.mark.parametrize("part", ["", "1.0.0", f"1.0.0/{SHARD}"])
@pytest.mark.parametrize("info", [True, False])
def test_a_features_json_applies_where_there_is_no_contract(tmp_path, part, info):
    folder = dataset(tmp_path / "1.0.0", {SHARD: [{"n": 2}, {"n": 3}]})
    save(folder / "features.json", FEATURES)
    if info:
        save(folder / "dataset_info.json", INFO)
    assert errors(recordgate.validate(tmp_path / part)) == TOO_LARGE
    assert recordgate.diff(tmp_path / part, tmp_path / part).contract is None
    save(tmp_path / "contract.pbtxt", 'feature { name: "n" }')
    assert recordgate.validate(tmp_path / part)


def test_a_features_json_of_other_records_does_not_apply(tmp_path):
    save(dataset(tmp_path, {"a.tfrecord": [{"other": 1}]}) / "features.json", FEATURES)
    assert recordgate.validate(tmp_path).findings == []
    write(tmp_path / SHARD, [{"n": 0}, {"n": 1}])
    save(tmp_path / "dataset_info.json", INFO)
    assert recordgate.validate(write(tmp_path / "a.tfrecord", [{"n": 9}]))


@pytest.mark.parametrize(
    ("name", "text", "warns"),
    [
        ("features.json", '["of another tool"]', False),
        ("features.json", FEATURES[:-30], True),
        ("label_map.pbtxt", "item { id: }", True),
    ],
)
def test_a_description_that_cannot_be_converted_stops_nothing(tmp_path, name, text, warns):
    save(dataset(tmp_path, {"a.tfrecord": [{"n": 1}]}) / name, text)
    report = recordgate.validate(tmp_path)
    assert report.passed and counts(report) == ({("not-checked", None): 1} if warns else {})


@pytest.mark.parametrize("folders", [[""], ["train", "val"]])
def test_a_label_map_applies_where_there_is_no_contract(tmp_path, folders):
    dataset(tmp_path, {"train/a.tfrecord": [{LABEL: 2}], "val/a.tfrecord": [{LABEL: 1}]})
    for folder in folders:
        save(tmp_path / folder / "label_map.pbtxt", LABEL_MAP)
    for part in "", "train", "train/a.tfrecord":
        assert errors(recordgate.validate(tmp_path / part))["not-allowed", LABEL] == 1
    assert "defaults: true" in cli.run("contract", tmp_path).stdout


@pytest.mark.parametrize("part", ["test", "test/records.0", "*/records.0"])
def test_the_repaired_copy_of_a_part_keeps_its_rules_and_passes_them(data, part):
    write(data / "test/records.0", [{"n": 3, "tip": 1}, {"n": 200}])
    out = data.parent / "out"
    assert cli.run("repair", data / part, out).returncode == 0
    assert recordgate.validate(out)
    write(next(out.glob("[rt]*/records.0"), out / "records.0"), labelled(200, tip=1))
    assert ("out-of-range", "n") in errors(recordgate.validate(out))


def test_a_glob_holds_to_presence_only_the_split_that_it_reads_whole(data):
    write(data / "train/records.0", labelled(0, 1))
    assert recordgate.validate(data / "*/records.0")
    write(data / "test/records.0", [{"n": 3}])
    assert errors(recordgate.validate(data / "*/records.0")) == {("low-presence", "tip"): 1}
