"""What a new container and a cache of shards' results can rely on."""

import json
from dataclasses import dataclass, replace

import pytest

import recordgate
from recordgate import formats
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.datasets.shards import to_shards
from recordgate.formats.rows import RowContainer, RowEncoder, RowProblem, split_lines
from recordgate.jobs.local import run_local
from recordgate.report.tally import Tally
from tests.support.records import counts, dataset, example, save


class Objects(RowEncoder):
    def encode(self, content):
        try:
            return example(json.loads(content))
        except ValueError:
            self.problems.append(RowProblem("malformed-row", None, "not JSON"))


@dataclass(frozen=True)
class ObjectLines(RowContainer):
    name = "Lines of objects"

    def is_shard(self, name):
        return name.endswith(".objects")

    def recognizes(self, contents):
        return contents.start.startswith(b"{")

    def rows(self, shard, contents):
        return split_lines(contents.chunks(), shard.reading.max_record_bytes)

    def encoder(self):
        return Objects()


@pytest.fixture
def json_lines(monkeypatch):
    registered = [*formats._registered(), ObjectLines()]
    monkeypatch.setattr(formats, "_registered", lambda: registered)


@pytest.mark.parametrize("other", [None, "part-0.objects"])
def test_a_file_with_a_bad_first_row_is_read_as_its_name_says(tmp_path, json_lines, other):
    save(tmp_path / "extra.objects", 'oops\n{"k": 1}\n')
    if other:
        save(tmp_path / other, '{"k": 2}\n')
    report = recordgate.validate(tmp_path)
    assert counts(report)["malformed-row", None] == 1
    assert report.records == (2 if other else 1)


def test_a_registered_container_is_found_checked_and_diffed(tmp_path, json_lines):
    save(tmp_path / "lines/train.objects", '{"k": 1, "x": 5}\n{"k": 2, "x": 6}\n{"k"\n')
    shards = {"train.tfrecord": [{"k": 2, "x": 7}, {"k": 1, "x": 5}]}
    contract = save(tmp_path / "c", 'id: "k" feature { name: "x" max: 5 }')
    report = recordgate.validate(tmp_path / "lines", contract)
    assert counts(report) == {("malformed-row", None): 1, ("out-of-range", "x"): 1}
    assert report.splits == {"train": 2}
    report = recordgate.diff(dataset(tmp_path / "records", shards), tmp_path / "lines", contract)
    assert counts(report) == {("malformed-row", None): 1, ("values-differ", "x"): 1}


def test_a_shards_result_does_not_depend_on_the_other_shards(tmp_path):
    contract = 'id: "k" group: "g" feature { name: "k" max: 5 } feature { name: "g" }'
    dataset(tmp_path, {"val/records.0": [{"k": k, "g": 1} for k in (1, 1, 9)]}, contract)
    data = Inputs().dataset(tmp_path)
    job = validation_job(data, recordgate.load_contract(tmp_path / "contract.pbtxt"))

    def result():
        shard = to_shards(data, data.discover())[-1]
        outputs = list(job.start_check(shard).run())
        tally = Tally().merge(output for output in outputs if isinstance(output, Tally))
        return shard, tally.report(), [output for output in outputs if isinstance(output, bytes)]

    alone = result()
    dataset(tmp_path, {f"{split}/records.0": [{"k": 2, "g": 2}] for split in ("dev", "train")})
    assert result() == alone and alone[1].findings and alone[2]


def by_split(job, code, feature):
    tallies = []

    class Watched(type(job)):
        def finish(self, tally):
            tallies.append(tally)
            return super().finish(tally)

    job = replace(job)
    object.__setattr__(job, "__class__", Watched)
    run_local(job)
    return tallies[0].by_split(code, feature)


SPLITS = {
    "train/records.0": [{"k": 1, "x": 9}, {"k": 2, "x": 9}, {"k": 3, "x": 0}],
    "val/records.0": [{"k": 4, "x": 9}, {"k": 5, "x": 0}, {"k": 5, "x": 0}],
}


def test_validation_counts_by_split(tmp_path):
    dataset(tmp_path, SPLITS, 'id: "k" feature { name: "x" max: 5 }')
    job = validation_job(
        Inputs().dataset(tmp_path), recordgate.load_contract(tmp_path / "contract.pbtxt")
    )
    assert by_split(job, "out-of-range", "x") == {"train": 2, "val": 1}
    assert by_split(job, "duplicate-id", "k") == {"val": 1}


@pytest.mark.parametrize("pair", ["id", "position"])
def test_a_diff_counts_by_split(tmp_path, pair):
    zeros = {name: [record | {"x": 0} for record in records] for name, records in SPLITS.items()}
    sides = dataset(tmp_path / "a", zeros), dataset(tmp_path / "b", SPLITS)
    job = diff_job(tuple(map(Inputs().dataset, sides)), None, pair=pair, id="k")
    assert by_split(job, "values-differ", "x") == {"train": 2, "val": 1}
